### Simplified Chinese, model-written.

## Shared by all panes.

pane-more-below = ↓ 更多

## The chat and the welcome text.

chat-title = 对话
chat-you = 你
chat-intervened = 你{ $what }。
chat-forked = 从这里开始分支：{ $fork }。
chat-attached = 已附加 { $path }
chat-picture = 已读取 { $picture }
chat-read = { $more ->
        [0] 读取了 { $names }
       *[other] 读取了 { $names } 及另外 { $more } 个文件
    }
chat-searched = { $count ->
        [1] 搜索了 { $query }
       *[other] 搜索了 { $count } 次
    }
chat-listed = 列出文件 { $count } 次
chat-queued = 模型会在下一次请求时收到。
chat-corrected = 这条回复无法使用，已告知模型原因。
chat-summarised = 已总结到第 { $step } 步。
chat-allowed = 从现在起，{ $rule }。
chat-exit-status = { $bytes ->
        [0] 退出状态 { $code }。没有输出。
       *[other] 退出状态 { $code }
    }
chat-cancelled = 已取消。
chat-go-on = 按 { $key } 让它直接继续。
chat-subagent-task = 子代理 { $number } 的任务：{ $task }
chat-conflict = 未写入：你同时改了相同的行。差异窗格显示了两者。
chat-job-running = 任务 { $id } 正在运行
chat-job-waiting = 任务 { $id } 正在等待输入
chat-job-ended = 任务 { $id } 已结束
chat-log-ends = 日志到此为止，本轮尚未结束。
proposal-undecided = 未决定
proposal-conflict = 冲突，未写入
proposal-unwritten = 未写入
welcome-tour = 这是导览。顶部一行会告诉你该做什么。
welcome-start = 说说你想在 `{ $project }` 里做什么。
welcome-no-model = 还没有设置模型。用 `/setup` 选择一个。
welcome-dry-run = 这是**演练**：修改和命令只显示，不执行。
welcome-approve-none = 未经你批准，不会做任何修改。
welcome-approve-mode = 在此模式下，**{ $meaning }**。
welcome-text =
    { $start }

    每一步都实时可见。{ $promise }`/undo` 可撤销一轮。

    `/` 列出命令，`@` 附加文件，`!` 运行你自己的命令。

    `{ $send }` 发送，`{ $pause }` 暂停，`{ $inspect }` 检查步骤，`{ $cancel }` 取消。

    第一次用？`/tour` 只需两分钟。

## The prompt and its completions.

prompt-paste = [粘贴文本 #{ $number }：{ $lines ->
        [1] { $size }
       *[other] { $lines } 行
    }]
completion-commands = 命令
completion-paths = 附加文件
completion-history = 历史输入
completion-no-match = 无匹配

## The trace pane.

trace-title = 轨迹
trace-of-subagent = 子代理 { $number }
trace-subagent-earlier = 上面还有 { $count } 项
trace-subagent-steps = { $steps } 步
trace-empty = 每次思考、行动和观察都显示在这里。
trace-reasoning-unseen = （正在推理；服务器尚未显示任何内容）
trace-waiting = 等待模型…
trace-plan = 计划 { $done }/{ $total }
trace-step-in-full = 步骤 { $step } 全文
trace-cost = 输入 { $input } tok，输出 { $output }，{ $seconds }s
trace-call-edited = 把调用改为：
trace-call-in-full = 第 { $step } 步，第 { $call }/{ $calls } 个调用
trace-in-review = { $count } 处编辑正在审阅
trace-no-error = 本会话中没有出错的地方。
call-asking = 等待你决定
call-skipped = 未执行
call-interrupted = 已中断
call-exit = 退出码 { $code }
call-lines = { $count } 行
call-some-lines = 第 { $first }–{ $last } 行，共 { $total } 行
tests-failed = { $count } 个失败
tests-passed = { $count } 个通过
tests-skipped = { $count } 个跳过
tests-none = 没有运行任何测试
tests-of-packages = 包：{ $counts }
fate-undone = 已撤销
fate-partly-undone = 已部分撤销
trace-stopped = 未完成：见对话
trace-failed = 失败：见对话

## The diff pane.

diff-title = 差异
diff-title-command = 命令
diff-title-fetch = 获取网页
diff-title-read = 读取
diff-title-commit = 提交
call-no-output = 没有输出
chat-declined = 已拒绝，没有运行任何内容。
diff-title-undo = 撤销
diff-title-redo = 重做
diff-title-finish = 完成
diff-title-rewind = 回退
diff-empty = 修改和命令在执行前显示在这里。
diff-no-change = 这里没有任何修改。
diff-writing = 写入中…
diff-why = 原因
diff-read-warning = 它{ $reason }。读取的内容会发给模型并记入会话日志。
diff-command-lines = { $lines } 行
diff-only-enter = 仅回车
diff-new-file = 新文件
diff-moved-file = 移动
diff-deleted-file = 删除文件
diff-more-files = 还有 { $count } 个文件
diff-more-new = { $count } 个新文件
diff-more-deleted = 删除 { $count } 个：{ $names }
diff-edits-failed = 另有 { $count } 处编辑失败：{ $reasons }
tests-unknown = 没有测试结论
chat-committed = 已提交。
chat-not-committed = 没有提交。如果钩子修改了文件，再次 /commit 会包含该修改。
chat-many-changed = 本轮修改了 { $count } 个文件。输入 /diff 查看。
diff-content-missing = 存储中缺少其内容。
diff-syntax-error = 语法错误
diff-new-errors = { $count } 个新错误
diff-more-errors = 还有 { $count } 个
diff-checking = { $names } 正在检查…
diff-checked-in-part = { $names }：能检查的部分没有错误
diff-no-new-errors = ✓ { $names }：没有新错误
diff-offer = { $name } 可以在此显示新错误。它可能会运行项目中的代码。
diff-syntax-error-at = { $path }：第 { $line } 行有新的语法错误
diff-guarded = 这会写入 .git 或设置，可能导致程序运行，所以总是询问。
diff-conflict = 有冲突，未写入任何内容。你同时在 { $path } 中保存了：
diff-conflict-proposed = 它与提议的修改重叠：
diff-then = 随后{ $what }
diff-hunk = 块 { $number }/{ $total }
diff-hunk-accepted = 已接受
diff-hunk-edited = 按修改接受
diff-hunk-rejected = 已拒绝
diff-hunk-comment = 已拒绝：{ $text }
diff-hunk-kept = 已保留
diff-hunk-reverted = 将撤回
diff-entry-comment = 为什么不行？会告诉模型
diff-entry-hunk = 这些行应有的样子
diff-entry-message = 提交说明
diff-entry-command = 要运行的命令
diff-entry-address = 要获取的地址
diff-long-address = { $count } 个字符
diff-entry-prefix = 允许以此开头的命令（命令链的每一段各需一条规则）

## The pane at a stop.

stop-pane-title = 即将执行：{ $next }
stop-pane-step = 步骤 { $step }
stop-pane-in-subagent = 子代理 { $number } 的 { $next }
review-of-subagent = 子代理 { $number } 为“{ $task }”提出请求。
stop-pane-next-request = 下一次请求
stop-pane-call = { $edited ->
        [1] 即将运行 { $tool }（经你修改）
       *[other] 即将运行 { $tool }
    }
stop-pane-result = { $edited ->
        [1] 模型将从 { $tool } 得到（经你修改）
       *[other] 模型将从 { $tool } 得到
    }
stop-pane-feedback = 将告知模型
stop-pane-red = 监视的命令；除非你添加备注，模型不会得知
stop-pane-note = 模型将从你这里得到
stop-pane-request = 请求尚未发出
    .text = 它包含到目前为止的对话。

## The inspector's pages, which the exports also use.

page-name-when-copied = 本页
page-unknown = 未知
page-step = 步骤 { $step }
page-step-about = 步骤 { $step }：{ $about }
page-subject-answer = 回答
page-subject-unusable = 无法使用的回复
page-subject-asked = 追问
page-subject-none = 无回复
page-figures = { $tokens } 个 token，{ $time }
page-more-lines = … 还有 { $count } 行
page-task = 任务
page-sent = 发送于
page-model = 模型
page-tokens = Token
    .value = 输入 { $input }（缓存 { $cached }），输出 { $output }
    .unknown = 服务器未给出数量
    .bar = 输入 { $input }，输出 { $output }
    .turn = 本轮的 token：{ $tokens }{ $cost }   ░ 缓存  ▒ 其他输入  █ 输出
page-cost = 费用
    .unknown = 未设置价格
page-spent = 各轮的用量
    .steps = 步数
    .input = 输入
    .cached = 缓存
    .output = 输出
    .cost = 费用
    .time = 用时
    .all = 合计
    .unpriced = { $model } 没有已知价格。本地模型不计费；托管模型请在配置中设置 [prices]。
    .uncounted = 有 { $count } 次请求服务器没有给出 token 数。
page-time = 时间
    .value = { $total }：等待 { $waiting }，首个 token { $first }，生成 { $generation }，工具 { $tool }
    .waiting = 等待
    .first = 首个 token
    .generation = 生成
    .tool = 工具
    .turn = 本轮：{ $time }   ░ 等待  ▒ 首个 token  █ 生成  ▓ 工具
page-loaded = 已加载
page-cost-with-subagents = { $cost }，含其子代理
page-subagent = 子代理 { $number }，它自己的轨迹是 { $id }
    .tokens = 输入 { $input }，输出 { $output }
page-attached = 附件：{ $path }
page-picture = 图片
    .missing = { $picture }，存储中已没有它
page-rewind = ◆ 回退
page-intervention = ◆ 你介入了
page-thinking = 思考
page-repairs = 修复
page-correction = 已纠正模型
page-end = 结束
page-call = 调用 { $tool }
page-proposed = 提议
page-review = 合并审查
page-edited = 经修改
page-conflict = 未写入，因为同时保存了这些修改
page-changed = 随后修改
page-command = { $title }，{ $setting }
page-diff = { $title }：{ $files }
page-read = 读取 { $path }，它{ $reason }
page-withheld = { $path }：可能含有机密，不予显示
page-decision = 决定
    .verdict = 结论
    .by = 决定者
    .at = 时间
    .comment = 评论
page-written = 已写入
    .file = 文件
    .before = 之前
    .after = 之后
    .none = 无
page-output = 完整输出
    .missing = 存储中缺少此内容。
page-observation = 观察
    .failed = 失败的观察
    .edited = ◆ 你修改后的观察
    .original = { $name }（工具所给）
    .sent = { $name }（模型所见）
    .masked = { $keep ->
            [0] ；从步骤 { $step } 起只保留第一行
           *[other] ；从步骤 { $step } 起只保留前 { $keep } 字节
        }
    .summarised = ；从步骤 { $step } 起只保留摘要
page-no-diff = 没有差异
    .text = 此步骤没有提议或修改任何文件。
page-failed-attempt = 一次失败的尝试
page-text = 文本
page-raw-call = 调用 { $tool }，id { $id }
page-opaque = 服务商要求回传的内容
page-finish = 结束原因
page-request-bytes-and-pictures = 发送的请求体，每张图片以 [picture HASH] 代替：不含图片共 { $bytes } 字节
page-request-bytes = 发送的原始请求体：{ $bytes } 字节
page-request-settings = 设置
page-request-tools = { $count } 个工具
page-request-first = 第一次请求
    .text = 之前没有可对比的请求。
page-request-against = 与步骤 { $step } 的请求相比
page-request-size = 大小
    .value = { $bytes } 字节，之前为 { $before }
page-request-start = 相同开头
    .value = { $shared } 字节，占本次请求的 { $percent }%
page-request-diff = 差异
    .none = 无。
page-window = 上下文窗口
    .no-request = 日志中没有这一步的请求。
    .title = { $tokens }/{ $size } 个 token，占 { $percent }%（{ $method }）
    .title-without-size = { $tokens } 个 token；窗口大小未知（{ $method }）
    .counted = 总数来自服务器，各部分为估算
    .estimated = 均为估算
    .instructions = 指令
    .conventions = 约定
    .tools = 工具
    .map = 地图
    .history = 历史
    .observations = 观察
    .pictures = 图片
    .free = 空闲
page-compactions = 已遮蔽或总结
    .line = 步骤 { $step }：{ $what }
    .none = 无：对话完整发送。
page-conventions = 约定：{ $path }
page-system-prompt = 系统提示：{ $path }
page-map = 项目地图
page-briefing = 随提示发送

## Two sessions side by side, and the outline of one.

page-compare-unrelated = 它们没有共同的步骤。
page-compare-same = 两者都还没有自己的步骤。
page-compare-diverge = 它们在步骤 { $step } 之后分开。
page-compare-session = 会话 { $id }
page-compare-totals = { $steps } 步，{ $repairs } 次修复，{ $errors } 个错误，{ $tokens } 个 token，{ $time }
outline-prompt = 你：{ $text }
outline-answer = 回答：{ $text }

## Rewinding.

rewind-forgets = { $later ->
        [0] 模型将忘记步骤 { $last }。会话 { $id } 保持不变。
       *[other] 模型将忘记步骤 { $first } 到 { $last }。会话 { $id } 保持不变。
    }
rewind-writes-nothing = 不写入任何文件。
rewind-done = 这是新会话 { $id }。
rewind-done-with-files = 这是新会话 { $id }。已回退的文件：{ $files }。可以撤销。

## Notices on an exported patch.

patch-withheld = 可能含有机密，已略去：{ $paths }
patch-quoted = 请手动修改 { $paths }：修改位于机密之中或旁边，补丁只以遮蔽后的形式引用它。
patch-unlisted = 补丁缺少命令修改过的 { $count } 个文件：日志只列出了前面的文件。
patch-mixed = 它还包含你自己对 { $paths } 中相同行的修改。
patch-empty = 补丁为空：检查点涵盖的内容都没有改动。
