### The Chinese in this folder is model-written.

# The labels of events.
label-you = 你
label-setting = 设置
label-model = 模型
label-context = 上下文
label-plan = 计划
label-warning = 警告
label-retry = 重试
label-adapted = 已适配
label-repaired = 已修复
label-asked = 追问
label-thought = 思考
label-action = 行动
label-stopped = 已停止
label-decision = 决定
label-changed = 已更改
label-output = 输出
label-observed = 观察
label-failed = 失败
label-told = 告知
label-answer = 回答
label-outcome = 结果
label-as-sent = 原文

# What events say.
event-cancelled = 已取消
event-allowed-always = 以 `{ $prefix }` 开头的命令永久免询问
event-host-allowed-always = 以后获取 { $host } 的网页都无需批准
event-host-allowed-for-session = 本次会话中获取 { $host } 的网页无需批准
event-surroundings = 已告知所处环境
event-steps-left = 已告知剩余步数：{ $left }
event-allowed-for-session = 以 `{ $prefix }` 开头的命令在本会话中免询问
event-plan-mode-on = 计划模式：模型只能读取
event-plan-mode-off = 计划模式已关闭
event-model = { $name }，{ $protocol } 协议：{ $reason }
event-model-on-provider = { $provider } 上的 { $name }，{ $protocol } 协议（{ $reason }）
event-map = 已发送项目地图
event-file-list = 已发送文件列表
event-file-list-and-texts = 已发送文件列表和 { $files } 的内容
event-part-of-file = { $path } 的一部分
event-loaded = 已加载 { $path }
event-mcp-instructions = MCP 服务器 { $server } 的说明
event-unloaded = 不再发送 { $path }
event-built-in-prompt = 使用内置的系统提示词
event-system-prompt = 系统提示词为 { $path }
event-attached = 已附加 { $path }
event-pictures-masked = 已遮蔽第 { $through } 张及之前的图片
event-reasoning-masked = 不再回传第 { $through } 步及之前的推理
thinking-hidden = （服务器未显示：{ $time }）
thinking-hidden-estimated = （服务器未显示：{ $time }，约 { $tokens } 个 token）
thinking-hidden-counted = （服务器未显示：{ $time }，{ $tokens } 个 token）
adapted = 本次会话中，{ $change }。
adapted-omit = 不再发送 { $field }
adapted-omit-all = 不再发送任何可选字段，包括推理和缓存字段
adapted-avoid = { $field } 不再设为 { $value }，改用最接近的值
adapted-rename-limit = 回复上限改用另一个字段名
adapted-limit-output = 回复上限为 { $tokens } 个 token
adapted-limit-tools = 只提供前 { $count } 个工具；可用 [mcp.NAME] 下的 `tools` 选择
adapted-omit-tool = 不再提供工具 { $name }，因为服务器拒绝了它
adapted-omit-mcp-tools = 不再提供 MCP 工具，因为服务器拒绝了其中某个的 schema
adapted-no-reasoning = 推理已关闭，因为此接口不能同时使用推理和工具；--provider openai-responses 两者都支持
adapted-return-reasoning = 模型的每条消息都带上 reasoning_content
adapted-sign-calls = 没有签名的调用会带上占位签名
adapted-shorten-ids = 调用 id 改为九个字符
adapted-no-system-message = 指令随第一条提示发送
event-think-nearest = 思考 { $level }，在此模型上为 { $nearest }
event-retry-after = { $wait } 后重试：{ $cause }
event-masked = 已遮蔽第 { $through } 步及之前的结果
event-summarised = 已总结到第 { $through } 步：
event-summary-failed = 摘要失败：{ $cause }。
event-restored = 已告知模型：{ $text }
# $how is the English that the model is told.
event-job-ended =
    { $how ->
        [stopped] 任务 { $id } 已结束：已停止。
       *[other] 任务 { $id } 已结束：{ $how }。
    }
event-content-asked = 索取 { $path } 的内容
event-changed = { $who }修改了 { $files }
event-changed-ignored = { $who }修改了 { $ignored }（被忽略的文件）
event-changed-and-ignored = { $who }修改了 { $files }，以及 { $ignored }（被忽略的文件）
cause-command = 命令
cause-job = 后台任务
cause-formatter = 格式化程序
cause-linter = 代码检查程序
cause-edit = 编辑
count-of-files = { $count } 个文件
outcome-no-file = 本轮没有修改任何文件。
outcome-files = 本轮修改了 { $names }。
outcome-many-files = 本轮修改了 { $count } 个文件，其中有 { $names }。
outcome-unchanged = 提示中提到但未修改：{ $names }。
fork-at-end = 结尾
fork-before-step = 步骤 { $step } 之前
fork-of-both = 文件和对话已回退到会话 { $from } 的{ $place }
fork-of-files = 文件已回退到会话 { $from } 的{ $place }
fork-of-conversation = 对话已回退到会话 { $from } 的{ $place }
intervention-call = 修改了调用
intervention-observation = 修改了观察
intervention-note = 添加了备注
intervention-skip = 跳过了此行动
intervention-withdrew = 撤回此回复并重新提问
intervention-again = 重新提问
intervention-switch = 切换到 { $to }
arguments-not-json = 不是 JSON：{ $cause }
arguments-not-toml = 第 { $line } 行不是 TOML：{ $cause }

# Proposals and decisions.
run-as-job = 在 { $folder } 中作为后台任务运行，直到被停止
run-with-limit = 在 { $folder } 中运行，最长 { $seconds } 秒
run-in = 在 { $folder } 中
run-job-input = 输入到任务 { $id }：`{ $command }`
run-on-server = 交给 MCP 服务器 { $server } 的 { $tool }，最长 { $seconds } 秒
run-sandboxed = { $setting }，在沙箱中
run-job-prefix = 任务 { $id } ←
proposal-read = 读取 { $path }
decision-accepted = 已接受
decision-partial = 已接受 { $taken }/{ $all }
decision-edited = { $verdict }（经修改）
decision-rejected = 已拒绝
decision-unasked = 未询问
decision-never-made = 未作决定
decision-by-mode = { $verdict }（--approve）
decision-by-rule = { $verdict }（已允许的前缀）
decision-by-reading = { $verdict }（只读命令）
decision-by-reviewer = { $verdict }（审阅命令）
decision-by-plan-mode = 已拒绝（计划模式）
decision-by-dry-run = 仅显示（--dry-run）
decision-by-read-only = 已拒绝：子代理只能读取
decider-read-only = 子代理只能读取的规则
fetch-from = 整个地址都会发给 { $host }。
fetch-redirected = { $from } 重定向到这里，即 { $host }。
fetch-link-local = 这是链路本地地址，云主机的凭据就从这里获取。
fetch-private-redirect = 一个公网主机重定向到了本机或你的内网。
decision-by-nobody = 已拒绝（无人可问，见 --approve）
decider-user = 用户
decider-mode = 审批模式
decider-rule = 已允许的前缀或工具
decider-reading = 无需决定（该命令只读）
decider-reviewer = 审阅命令
decider-dry-run = --dry-run
decider-plan-mode = 计划模式
decider-nobody = 无人（当时无人可问）

# Why a turn has stopped.
stopped-at-step-limit = 已达到步数上限（--max-steps）
stopped-at-length-limit = 回答在长度上限处被截断（--context、max_output）
stopped-by-filter = 服务商的内容过滤中止了回复；请换个说法
stopped-by-filter-because = 服务商的内容过滤终止了回复（{ $detail }）；请换一种说法
stopped-at-cost-limit = 本轮已花费 { $spent }，上限是 { $limit }（--max-cost）
stopped-without-price = 不知道 { $model } 的价格，无法遵守 --max-cost；请在配置文件的 [prices."{ $model }"] 下给出
stopped-by-empty-replies = 连续 { $count } 条回复为空；提示可能超出了服务器加载的上下文窗口，请调大它，或换一个模型
stopped-by-cut-off-replies = 连续 { $count } 条回复在思考或调用完成前就达到了长度上限；请调低 --think，或调高 --context、max_output
stopped-by-unusable-replies = 连续 { $count } 次回复无法使用；请换一个 --protocol 或更强的模型
stopped-by-repeats = 模型一直重复相同的调用和结果
stopped-by-failures = 连续 { $count } 步以错误结束
stopped-by-low-memory = 可用内存只有 { $free }；请释放一些，或调低 min_free_memory

# The end of a turn.
turn-none-open = 没有可以继续的未回答轮次。请发送一条提示。
turn-earlier-calls = 更早的 { $count } 次调用
turn-nothing = 无
turn-no-file = 0 个文件
turn-given-up = 模型放弃了：{ $reason }
    它尝试了：{ $tried }
    它修改了：{ $changed }
turn-stopped = 已停止：{ $reason }。在 { $steps } 步中修改了 { $changed }，运行了 { $commands } 条命令。要继续，请再发一条消息。
turn-last-words = 模型对当前进展的说明：{ $words }

# Breakpoints and commands.
breakpoint-usage = 请给出工具名、repair、error、red 或 path:GLOB。
breakpoint-no-such-tool = 没有工具“{ $name }”。{ breakpoint-usage }
breakpoint-no-such-kind = 没有“{ $kind }”这种断点。{ breakpoint-usage }
breakpoint-not-set = { $name } 上没有断点。
breakpoint-hit = 断点：{ $name }
breakpoint-hit-by = 断点：{ $name }：{ $what }
stop-in-step-mode = 单步模式
stop-while-stepping = 单步执行
command-not-now = 现在无法执行此操作。
command-not-at-this-stop = 在此暂停处无法执行此操作。
command-cancelled = 已取消。

# Warnings and errors.
warning-edits-failed = 没有文件被修改，且模型有一处编辑失败。
warning-no-mcp-server = 本会话不使用 MCP 服务器 { $server }：{ $cause }
lsp-failed = 语言服务器 { $name } { $cause }。在用 /lsp 重新启用之前，它不再检查更改。
lsp-not-started = 无法启动（{ $program }：{ $cause }）
lsp-ended = 已停止
lsp-ended-saying = 出错（{ $said }）
lsp-garbled = 未按协议通信，可能需要 --stdio 之类的参数
lsp-timed-out = 在 { $seconds } 秒内没有回应
lsp-late = 语言服务器 { $name } 在 { $seconds } 秒内没有回应，本轮不再等待。可用 /lsp 停用它。
lsp-unknown = 没有名为 { $name } 的语言服务器。
lsp-not-saved = 该选择无法保存，仅对本会话有效：{ $cause }
event-diagnostics = 这些编辑新增了 { $count } 个错误
warning-mcp-no-room = stepglass 最多接受 { $most } 个 MCP 工具，因此未提供服务器 { $server } 的这些工具：{ $tools }。如需自选，请在 [mcp.{ $server }] 的 `tools` 中列出想要的工具。
warning-mcp-schema-too-large = MCP 服务器 { $server } 的这些工具的 schema 超过 { $size }，因此未提供：{ $tools }。
warning-mcp-instructions-cut = 只发送了 MCP 服务器 { $server } 的说明的前 { $size }。
warning-not-recorded = 无法为撤销记录这次修改：{ $cause }。请释放一些空间，下次启动时会补记。
warning-own-shell = { $shell } 的启动文件退出了、启动了别的程序，或用时超过 { $seconds } 秒，因此这条命令在普通 shell 中运行，没有你的别名。请让它们在设置了 STEPGLASS_COMMAND 时跳过那一部分。
warning-allowed-for-session = 仅在本会话中允许：{ $cause }
warning-model-too-large = 模型需要 { $needed } 以上的内存，而可用内存为 { $free }。除非能放入 GPU，否则请关闭其他程序，或改用更小的模型或量化。
warning-reasoning-cut-off = 模型在思考时就达到了长度上限。如果一再发生，请调低 --think，或调高 --context、max_output。
warning-no-reasoning-with-tools = 在此接口上，{ $model } 带工具时不能推理。使用 --provider openai-responses 可两者兼得。
warning-low-memory = 已暂停：可用内存只有 { $free }。关闭其他程序后会继续。
warning-no-sandbox = 沙箱不可用：它需要开启了 Landlock 的 Linux 6.2 或更高版本。因此每条命令都会先询问。
warning-other-folder = 此会话在 { $folder } 中工作。
error-no-model = 没有设置模型。请用 /setup 选择。
error-log = 无法把会话保存到 { $path }：{ $cause }。此后没有运行或写入任何内容。请在那里释放空间，或把 XDG_DATA_HOME 指向可写的文件夹。
error-masking = 无法遮蔽此步骤中的机密（{ $kind } 错误），因此既未记录也未发送。请开始新会话。
error-prompt-too-large = 提示和指令约占 { $tokens } 个 token，而窗口只有 { $window } 个。请缩短提示，或调高 --context。

# Attachments, instructions and summaries.
attachment-too-many = 未附加 @{ $first } 及其后的文件：每条提示最多 { $most } 个。
attachment-missing = 未附加 @{ $path }：没有这个文件。
attachment-needs-approval = 未附加 @{ $path }：它{ $reason }。模型可以请求读取。
attachment-unreadable = 未附加 @{ $path }：{ $cause }
attachment-ascii-only = 模型只能读取 @{ $path } 中的 ASCII 字符：{ $cause }。
picture = { $name }（图片，{ $size } 像素）
picture-scaled = { $name }（图片，{ $size } 像素，由 { $original } 缩小）
picture-refused = 未将 { $name } 作为图片发送：{ $cause }
picture-other-type = 其内容不是 PNG、JPEG、GIF 或 WebP。请转换为其中一种格式。
picture-corrupt = 它已损坏或不完整（{ $cause }）。请重新保存。
picture-too-many-bytes = 它太大了（{ $size }，上限为 { $limit }）。请缩小或裁剪。
picture-too-many-pixels = 它太大了（{ $size } 像素，上限为 { $limit } 百万像素）。请缩小或裁剪。
picture-too-much-memory = 它太大了，无法解码。请缩小或裁剪。
picture-unreadable = 无法读取（{ $cause }）。
picture-needs-approval = 未附加 { $path }：它{ $reason }。模型可以请求读取。
picture-piped = 未附加 { $path }：它在项目之外，且路径来自管道输入。如需发送，请在路径前加上 @。
picture-hard-to-read = { $picture }现在可能小得无法辨认。如需识别其中的文字，请把它裁成几部分。
picture-too-many = 未附加 { $first } 及其后的图片：每条提示最多 { $most } 张。
picture-no-room = 一次请求容纳不下这么多图片，未发送：{ $names }。请每次少发几张。
picture-not-stored = 存储中已没有这些图片，未发送：{ $names }。请重新附加。
picture-cannot-see = { $model } 无法识别图片，因此只会收到一条代替 { $names } 的说明。请用 /model 或 --model 选择能识别图片的模型。
error-picture-masked = 无法把图片放入请求，因为其位置上有内容被当作密钥遮蔽了。请重新发送提示。
instructions-not-loaded = 未加载 { $path }：{ $cause }。
instructions-cut = 只发送了 { $path } 的前 { $size }。请缩短它。
summary-no-steps = 没有可总结的步骤。
summary-empty = 模型没有写出摘要
summary-cuts-prompts = 你之前的消息无法全部放进上下文窗口，因此最长和最早的已被截短。请重述仍然重要的内容。
summary-cut-off = 摘要被截断
summary-filtered = 服务商的内容过滤中止了摘要
summary-not-made = 没有生成摘要，对话保持原样。请稍后再试。
summary-replaced-by-record = 第 { $through } 步及之前的步骤已放不下，模型只会得到缩短的记录而不是摘要。请把不能忘的事再告诉它一次。
store-usage = 存储区位于 { $folder }，所有项目共占用 { $size }（{ $files }）。不会自动删除任何内容：`stepglass store prune` 可以清理最近 30 天用不到的内容。
