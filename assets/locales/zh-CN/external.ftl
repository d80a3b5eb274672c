# Other agents: those that stepglass runs, and the logs that it imports.

agent-not-installed = --agent { $name } 需要程序 { $program }，但它不在 PATH 中。安装方法：npm install -g { $package }
agent-unknown = 没有名为 { $name } 的智能体或程序。请给出 claude、codex、gemini、opencode，或支持 ACP 的智能体的命令。
agent-masked-command = 该会话的智能体命令含有密钥，而密钥没有保存。请用 --agent 重新给出。
agent-no-such-setting = { $flag } 需要内置循环，对其他智能体无效。请去掉它（包括设置文件里的），或者去掉 --agent。
agent-no-sandbox = 沙箱无法限制其他智能体的命令，所以它请求的每条命令都需要批准。
agent-cannot = 该智能体自己向模型发请求，stepglass 无法暂停、修改或总结这些请求。
agent-no-request = 第 { $step } 步来自 { $agent }，它不会把发给模型的内容告诉 stepglass。
agent-no-replay = 该会话来自 { $agent }，只有对 stepglass 自己的请求的回复才能重放。
agent-no-pictures = 该智能体不接收图片，只会得到图片的名字。
agent-not-started = 无法启动 { $name }：{ $cause }。
agent-ended = { $name } 意外退出。再次发送提示即可重新启动它。
agent-garbled = { $name } 输出了不属于 ACP 的内容，已被停止：“{ $line }”。请确认命令以 ACP 模式启动它。
agent-too-large = { $name } 发送的内容过多，已被停止：一条 64 MiB 的消息、一个 8 MiB 的回复，或同时 1,000 个调用。
agent-silent = { $name } 已有 { $seconds } 秒没有响应，已被停止；等待时间由 timeouts.first_token 设置。如果它从不响应，请确认命令以 ACP 模式启动它。
agent-not-signed-in = { $name } 说：“{ $words }”。如果尚未登录，请在它自己的程序里登录，或在环境变量中设置密钥。
agent-refused = { $name } 失败了，它说：{ $words }
agent-other-version = { $name } 使用 ACP 第 { $version } 版，而 stepglass 使用第 1 版。
agent-no-such-model = { $name } 不接受模型 { $model }。{ $count ->
    [0] 请去掉 --model。
   *[other] 可选：{ $models }。
}
agent-last-output = 它最后的输出：
agent-killed = 智能体没有按要求停下，已被结束。下一条提示会重新启动它。
agent-stray-line = 智能体输出了一行不属于 ACP 的内容，然后继续：“{ $line }”
agent-no-checkpoint = 无法为撤销保存智能体的修改，已将其停止：{ $cause }。请在 stepglass 的数据目录中腾出空间。
agent-unwatched = 撤销只覆盖智能体请求过的修改：{ $why }
agent-unplaced-edit = 它给出的信息不足以在文件中显示这处修改，只能全部接受或拒绝。轨迹中会有它实际写入的内容。
agent-guarded-edit = 它可能改动设置、整个文件夹或项目之外的内容，而撤销管不到项目之外。
agent-file-deleted = 删除 { $path }
agent-file-unshown = 修改、移动或删除 { $path }
agent-tokens = 上下文 { $input } 个 token
run-by-agent = 由智能体自己执行
diff-title-call = 调用
decision-not-asked = 未经询问
decision-imported = 据日志记载
decider-imported = 日志未说明
cause-unasked = 智能体未经询问
stopped-by-agent = 智能体中断了这一轮，有些智能体在被拒绝后会这样做
status-starting-agent = 正在启动智能体
event-model-of-agent = { $agent } 中的 { $name }
event-agent-window = ，窗口为 { $window } 个 token
page-growth = 每次请求的 token 数（由智能体报告）
    .unknown = 智能体没有说明上下文的用量。
welcome-agent =
    说出你想让 `{ $agent }` 在 `{ $project }` 里做什么。

    - 它请求许可的操作会在这里逐块审阅。
    - **它也可能不经询问就写入。** 轨迹会标出这类写入，`/undo` 可以撤销。
    - 它不公开自己的请求，所以这些不可用：请求的字节、暂停和断点、`/model`、`/compact`、`/profile`、`/resample` 和重放。
trust-agent-files = 智能体会以你的权限、不经询问地运行项目中这些文件所写的内容，或从中获得权限。只有你信任它们，它才会启动；文件改变后需重新信任。
trust-agent-files-in-brief = 通过 --agent 运行的其他智能体会执行这些文件所写的内容。`stepglass trust --agent NAME` 会显示它们。
trust-agent-files-title = 其他智能体的文件
trust-agent-withheld = 智能体不会启动，因为它会运行本项目中未被信任的文件：{ $files }。输入 /trust 或运行 `stepglass trust --agent { $agent }` 查看。
import-read-only = 会话 { $id } 从 { $agent } 导入，是只读的。
import-skipped = 跳过了 { $count } 行：{ $kinds }。
import-summary = 已读取 { $agent } 的 { $steps } 个步骤。
import-other-kind = { $file } 是{ $kind }。`import` 可读取 Claude Code、Codex 和 pi 的日志，以及 ATIF 文件。
import-no-conversation = { $file } 是 { $agent } 的日志，但其中没有提示和回复。
remark-excerpt = 日志中只有这些行
patch-partial = 已省略，因为日志中只有部分行：{ $paths }。
browser-log = 日志
browser-not-imported = 那是该智能体自己的日志，stepglass 没有它的副本。
