## The forms of the set-up. An offer has a .detail, and the .notes of a question are one to a line.

setup-title = Choose a model
setup-switch-title = Switch model
setup-which-model = Which model?
setup-which-source = From where?
setup-which-address = Which address?
setup-pull = Pull a model
    .detail = from Ollama's registry
    .notes =
        A name from ollama.com/library, such as qwen3:8b (5 GB) or qwen3:4b (2.5 GB).
        { setup-quantizations }
setup-import = Import a model
    .detail = from a file, a folder, a URL or Hugging Face
    .notes =
        A GGUF file, a folder of safetensors, the URL of a GGUF file, or a Hugging Face repository as OWNER/NAME or OWNER/NAME:Q4_K_M.
        HF_ENDPOINT names a mirror.
setup-another-server = Another server
    .detail = DeepSeek, Doubao, vLLM, or Ollama elsewhere
    .notes =
        Such as https://api.deepseek.com/v1 or http://192.168.1.5:11434
        Its key is read from API_KEY.
setup-tour = Take the tour
    .detail = two minutes, with recorded replies; needs no model
setup-search = Look on this machine
    .detail = for Ollama, llama-server and LM Studio
setup-search-again = Look again
    .detail = { setup-search.detail }
setup-other-servers = Other servers
    .detail = {""}
setup-hosted-with-key = hosted and paid; { $variable } is set
setup-hosted-needs-key = hosted and paid; needs { $variable }
setup-fits = fits in RAM
setup-fits-once-freed = fits if you free some RAM
setup-too-large = too large for this RAM
setup-forwarded = hosted: your code leaves this machine
setup-window = context { $thousands }K
setup-quantizations = Q4 is the smallest and fastest but errs most; Q5 and Q6 err less; Q8 is near lossless at twice Q4's size.
setup-type-a-name = You can also type a name that is not listed.
setup-prompt = Type a number or a name [1]:

## What the set-up has found and done.

setup-ollama-has =
    Ollama at { $address } has { $count ->
        [one] 1 model
       *[other] { $count } models
    }.
setup-server-has =
    A server at { $address } has { $count ->
        [one] 1 model
       *[other] { $count } models
    }.
setup-no-server = No model server answers on this machine.
setup-ollama-absent = Ollama does not answer at { $address }.
setup-start-ollama = Ollama is installed: start it with `ollama serve` in another terminal.
setup-install-ollama = For a local model, get Ollama from https://ollama.com/download and start it with `ollama serve`.
# $problem and $fix are each one of the sentences above.
setup-problem = { $problem } { $fix }
setup-listing = Asking { $address } for its models
setup-testing = Testing { $model } with one request. Loading it may take a minute.
setup-downloading = Downloading { $name }
setup-checking = Checking { $name }
setup-uploading = Handing { $name } to Ollama
setup-answered = { $model } answered in { $time }.
setup-saved = { $model } answered in { $time }. Saved in { $file }.
setup-not-saved = { $model } answered in { $time }. Nothing is saved in a dry run.
setup-switched = { $model } answers from here on. To save a choice, use /setup.
setup-added = Ollama now has { $model }. To use it: stepglass setup --provider ollama --model { $model }
setup-now-start = Now start stepglass in your project's folder.
setup-no-name = Give a model's name.
setup-no-download = Nothing is downloaded in a dry run.
setup-stopped = Stopped. A download goes on from here next time.

## stepglass doctor

doctor-config = config
doctor-key = key
doctor-server = server
doctor-engine = engine
    .fix = You can leave that, as the next one works. The first is the one in local.engine in the config file, if that is set.
doctor-model = model
doctor-agent = agent
    .found = { $command }, which only a prompt starts
doctor-context = context
doctor-memory = memory
doctor-storage = storage
    .fix = Point XDG_DATA_HOME at a folder that you can write to.
doctor-terminal = terminal
doctor-sandbox = sandbox
doctor-fix = Fix:
doctor-try-conversation = To check tool calls, reasoning and caching too, run: stepglass doctor --conversation
doctor-first-prompt = prompt 1
doctor-second-prompt = prompt 2
doctor-call = tool call
doctor-reasoning = reasoning
doctor-caching = caching
doctor-adapted = adapted
doctor-trace = trace
doctor-answered = answered: { $answer }
doctor-read-trace = The trace named below has each request and reply.
doctor-called = { $call }, by the { $protocol } protocol
doctor-no-call = the model made no call that worked
    .fix = Try another --protocol, or a stronger model.
doctor-reasoning-shown = shown in { $shown } of { $replies } replies
doctor-reasoning-hidden = the model reasons, but the server shows none of it
    .fix = OpenAI shows it only through --provider openai-responses, and to a verified organisation.
doctor-reasoning-off = off, as set
doctor-reasoning-unable = this model does not reason
doctor-no-reasoning = none came
    .fix = The model may not reason, or not on so easy a task. Try --think high.
doctor-cached = up to { $percent }% of a request was read from the cache
doctor-caching-untried = not tried, as there was no second request
doctor-caching-unreported = the server keeps its own cache, and does not report on it
doctor-no-counts = the server gives no token counts
doctor-not-cached = nothing was read from a cache
    .fix = Each step may then pay for the whole conversation. If this server has a field or header for caching, add it under [extra_body] or [headers].
doctor-run-again = Correct that, and run stepglass doctor again.
doctor-no-config = there is no { $file }, and none is needed
doctor-server-answers = { $address } answers
doctor-no-model = No model is set up.
doctor-no-server = `stepglass setup local` gets a model that needs no server.
doctor-engine-shared = it is shared with another stepglass
doctor-too-large = { $model } takes { $size }, more than this machine has
    .fix = Unless it fits on a GPU, choose a smaller model or quantization: stepglass setup
doctor-window = { $window } tokens
doctor-window-unknown = the server does not say, so it is learnt from the first overflow
doctor-window-useless = { $window } tokens leave no room for work
doctor-window-small = { $window } tokens hold only small files
doctor-window-less = { $wanted } tokens are set, and the model has { $window }
    .fix = Lower `context`, or leave it out.
doctor-raise-context = Set `context = 16384` in the config file, or leave that setting out.
doctor-raise-window = Start the server with a larger window, or choose a model that has one.
doctor-memory-unknown = the system does not say
doctor-memory-free = { $free } free of { $total }
    .fix = Close other programs, or lower min_free_memory.
doctor-no-terminal = the output is not a terminal
    .fix = The full screen needs one; `stepglass run` does not.
doctor-unset-terminal = TERM is not set
doctor-dumb-terminal = TERM is { $name }
    .fix = Use another terminal, or set TERM=xterm-256color.
doctor-enlarge-terminal = Make the window 80×24 or larger.
doctor-true-colour = true colour
doctor-colours = { $count } colours
doctor-no-colour = no colour
doctor-copies-by-osc = copies by OSC 52 alone
doctor-copies-with = copies with { $tool } and OSC 52
doctor-not-utf8 = the locale is not UTF-8, so tmux may garble the screen
doctor-sandbox-on = Landlock confines the commands that run without approval
doctor-sandbox-off = Landlock is available, and --sandbox turns it on
doctor-no-sandbox = there is none, so a command runs with all your rights
    .fix = It needs Linux 6.2 or later with Landlock switched on.

## Why a request to a model failed. A cause has no full stop.

model-error = { $cause }. { $advice }
model-unreachable = Cannot reach { $server }: { $cause }
model-ollama-unreachable = Cannot reach Ollama at { $server }: { $cause }
    .advice = Start it with `ollama serve`, or check OLLAMA_HOST, --base-url and --provider.
model-answered = { $server } answered { $status }
model-reported = { $server } reported an error
model-cut-short = The reply from { $server } ended early: { $cause }
    .advice = Nothing in it was run. Try again; if it keeps happening, look at the server's log.
model-garbled = { $server } did not answer with a stream in the { $format } format, but with: { $start }
    .advice = Check --provider and --base-url.
model-silent = { $server } sent nothing for { $seconds } s
    .advice = Try again, or raise timeouts.{ $setting } in the config file.
model-bad-call = { $server } could not read the model's call: { $reason }
model-stalled = { $server } kept the connection open for { $minutes } minutes with no output
model-empty-reply = The server sent an empty reply
model-too-long = The reply went past the limit of { $limit }, and nothing in it was run
    .advice = Ask for less at a time.

## What to try after that.

model-try-again = Try again.
model-wait = Wait a moment and try again.
model-name-the-ca = For a private CA, name its PEM file in SSL_CERT_FILE or CURL_CA_BUNDLE.
model-check-server = Check that the server is running and that --base-url is right.
model-check-network = Check the network, any proxy variables, and --base-url.
model-check-key = Check the key in { $variable }.
model-no-key = No key was sent: set { $variable }.
model-generic-key-withheld = No key was sent: API_KEY is meant for the address in BASE_URL. Name this server's key with api_key_env beside base_url in the config file.
model-key-withheld = No key was sent: { $variable } is meant for another address. Put this server's key in API_KEY, or name its variable with api_key_env beside base_url in the config file.
model-pull-it = Get it with `ollama pull { $model }`, or choose another with `stepglass setup`.
model-check-name = Check that --model { $model } is a name that this server has.
model-use-text-protocol = Use --protocol text or auto.
model-use-responses = Use --provider openai-responses.
model-overflow = The conversation does not fit: raise --context, or start a new session.
model-check-address = Check --base-url, --provider and --model { $model }.
model-check-credit = Check the account's credit. Some servers hold it against the longest possible reply, so a lower max_output may do.
model-check-extra-body = Check { $field } under [extra_body] in the config file.
model-check-max-output = Check max_output in the config file.
model-wait-as-asked = It asks for a wait of { $wait }, until { $time }: try again then. stepglass waits by itself for up to timeouts.rate_limit.
model-check-flags = Check --provider, --model and --protocol.
model-check-registry = Check the name at ollama.com/library.
model-pull-again = Try again, and it goes on from there. Where the registry is slow or blocked, import the model instead: stepglass setup import SOURCE
model-prefer-gguf = Ollama converts only some kinds of model: a GGUF file is the surest.

## Saved prompts, which are sent as /NAME.

template-unreadable = { $name } is not sent: { $cause }.
template-empty = its file holds no prompt
template-needs-file = { $name } needs a file's name after it.
template-outside-picture = { $name } is not sent: a project's command may not attach { $path }. Give that path after the command yourself.
template-too-long = { $name } is not sent: with its arguments it is over { $size }. Attach a file with @ instead.

## After the screen has closed.

exit-session-saved = Session saved. To go on with it: stepglass --resume { $id }
exit-dumb-terminal = { $cause }, so this terminal cannot show the full screen. Use: stepglass run "TASK". If the terminal can do more, set TERM=xterm-256color.
exit-tour-over = That was the tour. To work on your own code, start stepglass in its folder.

## What each approval mode means. These are clauses of other messages.

approve-mode-none = every change and command needs approval
approve-mode-edits = changes are approved automatically, and commands need approval
approve-mode-all = changes and commands are approved automatically
