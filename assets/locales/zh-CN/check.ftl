## The user's own check, and the tries.

label-check = 检查
check-passed = 通过
check-failed = 失败（{ $how }）
check-no-sandbox = 检查未运行：本系统没有可用的沙箱。请去掉 --sandbox。
check-not-run = 无法运行检查：{ $cause }。请更正 --check 的命令。
event-checked = 检查{ $verdict }：{ $command }
stopped-by-check = 检查运行 { $runs } 次后仍然失败
stopped-without-winner = { $tries } 次尝试均未通过原有的检查，项目保持原样。第 { $closest } 次最接近：stepglass trace { $session }
trace-of-try = 第 { $number } 次尝试
try-result = 第 { $number } 次尝试：{ $verdict } · { $change }
try-no-change = 没有改动
try-unchecked = 在检查之前结束
try-tampered = { $verdict }，但改动了检查自身的 { $files }
try-not-written = 第 { $number } 次尝试通过了检查，但其改动没有原样写入。
try-consent = 最多 { $tries } 次尝试将在临时副本中运行它，所用代码无人审阅。只有通过的那次会提交审阅。
try-unconfined = 本系统没有沙箱，无法把尝试的命令限制在副本之内。
copy-unconfined = 本系统没有沙箱，只能靠工作目录把检查限制在副本之内。
try-no-copy = 尝试所用的临时副本出错：{ $cause }。其位置由 TMPDIR 决定。
