## The forms of the set-up.

setup-title = 选择模型
setup-switch-title = 切换模型
setup-which-model = 哪个模型？
setup-which-source = 从哪里导入？
setup-which-address = 哪个地址？
setup-pull = 拉取模型
    .detail = 来自 Ollama 模型库
    .notes =
        ollama.com/library 中的名称，如 qwen3:8b（5 GB）或 qwen3:4b（2.5 GB）。
        { setup-quantizations }
setup-import = 导入模型
    .detail = 来自文件、文件夹、URL 或 Hugging Face
    .notes =
        GGUF 文件、safetensors 文件夹、GGUF 文件的 URL，或 Hugging Face 仓库（OWNER/NAME 或 OWNER/NAME:Q4_K_M）。
        可用 HF_ENDPOINT 指定镜像。
setup-another-server = 其他服务器
    .detail = DeepSeek、豆包、vLLM 或别处的 Ollama
    .notes =
        例如 https://api.deepseek.com/v1 或 http://192.168.1.5:11434
        密钥从 API_KEY 读取。
setup-tour = 观看导览
    .detail = 两分钟，回复为预先录制，无需模型
setup-search = 在本机查找
    .detail = Ollama、llama-server 和 LM Studio
setup-search-again = 重新查找
    .detail = { setup-search.detail }
setup-other-servers = 其他服务器
    .detail = {""}
setup-hosted-with-key = 云端付费；已设置 { $variable }
setup-hosted-needs-key = 云端付费；需要 { $variable }
setup-fits = 内存足够
setup-fits-once-freed = 关闭其他程序后内存足够
setup-too-large = 内存不足
setup-forwarded = 云端：代码会离开本机
setup-window = 上下文 { $thousands }K
setup-quantizations = Q4 最小最快但最易出错；Q5、Q6 出错更少；Q8 近乎无损，体积是 Q4 的两倍。
setup-type-a-name = 也可以输入未列出的名称。
setup-prompt = 输入编号或名称 [1]：

## What the set-up has found and done.

setup-ollama-has = { $address } 上的 Ollama 有 { $count } 个模型。
setup-server-has = { $address } 上的服务器有 { $count } 个模型。
setup-no-server = 本机没有模型服务器响应。
setup-ollama-absent = { $address } 上的 Ollama 没有响应。
setup-start-ollama = Ollama 已安装：请在另一个终端运行 `ollama serve`。
setup-install-ollama = 要用本地模型，请从 https://ollama.com/download 获取 Ollama，并用 `ollama serve` 启动。
setup-problem = { $problem }{ $fix }
setup-listing = 正在向 { $address } 查询模型
setup-testing = 正在用一次请求测试 { $model }，加载可能需要一分钟。
setup-downloading = 正在下载 { $name }
setup-checking = 正在校验 { $name }
setup-uploading = 正在把 { $name } 交给 Ollama
setup-answered = { $model } 在 { $time } 内作出了回应。
setup-saved = { $model } 在 { $time } 内作出了回应。已保存到 { $file }。
setup-not-saved = { $model } 在 { $time } 内作出了回应。试运行不会保存任何内容。
setup-switched = 现在由 { $model } 回答。用 /setup 可保存选择。
setup-added = Ollama 已有 { $model }。要使用它：stepglass setup --provider ollama --model { $model }
setup-now-start = 现在请在项目文件夹中启动 stepglass。
setup-no-name = 请输入模型名称。
setup-no-download = 试运行不会下载任何内容。
setup-stopped = 已停止。下次下载会从这里继续。

## stepglass doctor

doctor-config = 配置
doctor-key = 密钥
doctor-server = 服务器
doctor-engine = 引擎
    .fix = 可以不管，因为下一个能用。若配置文件中设置了 local.engine，则最先尝试它。
doctor-model = 模型
doctor-agent = 智能体
    .found = { $command }，发出提示后才会启动
doctor-context = 上下文
doctor-memory = 内存
doctor-storage = 存储
    .fix = 请把 XDG_DATA_HOME 指向可写入的文件夹。
doctor-terminal = 终端
doctor-sandbox = 沙箱
doctor-fix = 解决：
doctor-try-conversation = 要同时检查工具调用、推理和缓存，请运行：stepglass doctor --conversation
doctor-first-prompt = 提示 1
doctor-second-prompt = 提示 2
doctor-call = 工具调用
doctor-reasoning = 推理
doctor-caching = 缓存
doctor-adapted = 已适配
doctor-trace = 记录
doctor-answered = 已回答：{ $answer }
doctor-read-trace = 下面给出的记录中有每个请求和回复。
doctor-called = { $call }，使用 { $protocol } 协议
doctor-no-call = 模型没有成功调用任何工具
    .fix = 请换一种 --protocol，或换更强的模型。
doctor-reasoning-shown = { $replies } 条回复中有 { $shown } 条显示了推理
doctor-reasoning-hidden = 模型有推理，但服务器没有显示
    .fix = OpenAI 只通过 --provider openai-responses 向已验证的组织显示推理。
doctor-reasoning-off = 已按设置关闭
doctor-reasoning-unable = 此模型不做推理
doctor-no-reasoning = 没有收到推理
    .fix = 模型可能不做推理，或这么简单的任务不需要推理。请试试 --think high。
doctor-cached = 单个请求最多有 { $percent }% 读自缓存
doctor-caching-untried = 未检查，因为没有第二个请求
doctor-caching-unreported = 服务器自带缓存，但不报告使用情况
doctor-no-counts = 服务器不提供 token 计数
doctor-not-cached = 没有任何内容读自缓存
    .fix = 这样每一步都可能为整个对话付费。如果此服务器有缓存用的字段或请求头，请加在 [extra_body] 或 [headers] 下。
doctor-run-again = 请改正后再次运行 stepglass doctor。
doctor-no-config = { $file } 不存在，也不是必需的
doctor-server-answers = { $address } 有响应
doctor-no-model = 没有设置模型。
doctor-no-server = `stepglass setup local` 可获取无需服务器的模型。
doctor-engine-shared = 与另一个 stepglass 共用
doctor-too-large = { $model } 需要 { $size }，超过了本机内存
    .fix = 除非 GPU 放得下，否则请选择更小的模型或量化版本：stepglass setup
doctor-window = { $window } 个 token
doctor-window-unknown = 服务器未说明，将在首次溢出时得知
doctor-window-useless = { $window } 个 token 不够用
doctor-window-small = { $window } 个 token 只够处理小文件
doctor-window-less = 设置了 { $wanted } 个 token，而模型只有 { $window } 个
    .fix = 请调低 `context`，或去掉该设置。
doctor-raise-context = 请在配置文件中设置 `context = 16384`，或去掉该设置。
doctor-raise-window = 请以更大的窗口启动服务器，或选择窗口更大的模型。
doctor-memory-unknown = 系统未说明
doctor-memory-free = 共 { $total }，可用 { $free }
    .fix = 请关闭其他程序，或调低 min_free_memory。
doctor-no-terminal = 输出不是终端
    .fix = 全屏界面需要终端；`stepglass run` 不需要。
doctor-unset-terminal = 未设置 TERM
doctor-dumb-terminal = TERM 为 { $name }
    .fix = 请换一个终端，或设置 TERM=xterm-256color。
doctor-enlarge-terminal = 请把窗口调到 80×24 或更大。
doctor-true-colour = 真彩色
doctor-colours = { $count } 色
doctor-no-colour = 无颜色
doctor-copies-by-osc = 仅通过 OSC 52 复制
doctor-copies-with = 通过 { $tool } 和 OSC 52 复制
doctor-not-utf8 = 区域设置不是 UTF-8，tmux 可能显示乱码
doctor-sandbox-on = Landlock 会限制未经询问运行的命令
doctor-sandbox-off = Landlock 可用，用 --sandbox 开启
doctor-no-sandbox = 不可用，命令将以你的全部权限运行
    .fix = 需要开启了 Landlock 的 Linux 6.2 或更高版本。

## Why a request to a model failed.

model-error = { $cause }。{ $advice }
model-unreachable = 无法连接 { $server }：{ $cause }
model-ollama-unreachable = 无法连接 { $server } 上的 Ollama：{ $cause }
    .advice = 请用 `ollama serve` 启动，或检查 OLLAMA_HOST、--base-url 和 --provider。
model-answered = { $server } 返回了 { $status }
model-reported = { $server } 报告了错误
model-cut-short = { $server } 的回复提前中断：{ $cause }
    .advice = 其中的内容都没有执行。请重试；如果一再发生，请查看服务器日志。
model-garbled = { $server } 返回的不是 { $format } 格式的流，而是：{ $start }
    .advice = 请检查 --provider 和 --base-url。
model-silent = { $server } 已有 { $seconds } 秒没有发送任何内容
    .advice = 请重试，或在配置文件中调高 timeouts.{ $setting }。
model-bad-call = { $server } 无法解析模型的调用：{ $reason }
model-stalled = { $server } 保持连接 { $minutes } 分钟却没有输出
model-empty-reply = 服务器返回了空回复
model-too-long = 回复超过了上限（{ $limit }），其中的内容都没有执行
    .advice = 请每次少要求一些。

## What to try after that.

model-try-again = 请重试。
model-wait = 请稍后重试。
model-name-the-ca = 如使用私有 CA，请在 SSL_CERT_FILE 或 CURL_CA_BUNDLE 中指定其 PEM 文件。
model-check-server = 请检查服务器是否在运行、--base-url 是否正确。
model-check-network = 请检查网络、代理变量和 --base-url。
model-check-key = 请检查 { $variable } 中的密钥。
model-no-key = 没有发送密钥：请设置 { $variable }。
model-generic-key-withheld = 没有发送密钥：API_KEY 只用于 BASE_URL 中的地址。请在配置文件的 base_url 旁用 api_key_env 指定此服务器的密钥。
model-key-withheld = 没有发送密钥：{ $variable } 只用于另一个地址。请把此服务器的密钥放入 API_KEY，或在配置文件的 base_url 旁用 api_key_env 指定其变量。
model-pull-it = 用 `ollama pull { $model }` 获取，或用 `stepglass setup` 另选一个。
model-check-name = 请确认此服务器上有 --model { $model } 这个名称。
model-use-text-protocol = 请使用 --protocol text 或 auto。
model-use-responses = 请使用 --provider openai-responses。
model-overflow = 对话放不下了：请调高 --context，或开始新会话。
model-check-address = 请检查 --base-url、--provider 和 --model { $model }。
model-check-credit = 请检查账户余额。有些服务器按最长可能的回复核算余额，调低 max_output 也许就够了。
model-check-extra-body = 请检查配置文件中 [extra_body] 下的 { $field }。
model-check-max-output = 请检查配置文件中的 max_output。
model-wait-as-asked = 服务器要求等待 { $wait }，即到 { $time }，请届时重试。stepglass 最多自动等待 timeouts.rate_limit。
model-check-flags = 请检查 --provider、--model 和 --protocol。
model-check-registry = 请在 ollama.com/library 核对名称。
model-pull-again = 请重试，会从中断处继续。如果模型库很慢或无法访问，请改用导入：stepglass setup import SOURCE
model-prefer-gguf = Ollama 只能转换部分类型的模型，GGUF 文件最可靠。

## Saved prompts.

template-unreadable = 未发送 { $name }：{ $cause }。
template-empty = 它的文件中没有提示
template-needs-file = { $name } 后面需要一个文件名。
template-outside-picture = 未发送 { $name }：项目的命令不能附加 { $path }。请在命令后自行给出该路径。
template-too-long = 未发送 { $name }：加上参数后超过了 { $size }。请改用 @ 附加文件。

## After the screen has closed.

exit-session-saved = 会话已保存。继续：stepglass --resume { $id }
exit-dumb-terminal = { $cause }，这个终端无法显示全屏界面。请使用：stepglass run "任务"。如果终端其实支持，请设置 TERM=xterm-256color。
exit-tour-over = 导览结束。要处理你自己的代码，请在其文件夹中启动 stepglass。

## What each approval mode means.

approve-mode-none = 每处修改和每条命令都先询问
approve-mode-edits = 修改不询问，命令先询问
approve-mode-all = 修改和命令都不询问
