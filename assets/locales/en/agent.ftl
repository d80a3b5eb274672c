# The labels of events.
label-you = You
label-setting = Setting
label-model = Model
label-context = Context
label-plan = Plan
label-warning = Warning
label-retry = Retry
label-adapted = Adapted
label-repaired = Repaired
label-asked = Asked
label-thought = Thought
label-action = Action
label-stopped = Stopped
label-decision = Decision
label-changed = Changed
label-output = Output
label-observed = Observed
label-failed = Failed
label-told = Told
label-answer = Answer
label-outcome = Outcome
label-as-sent = As sent

# What events say.
event-cancelled = cancelled
event-allowed-always = commands that start with `{ $prefix }` always run without approval
event-host-allowed-always = pages of { $host } are always fetched without approval
event-host-allowed-for-session = pages of { $host } are fetched without approval in this session
event-surroundings = told where it is
event-steps-left = told of the steps that are left: { $left }
event-allowed-for-session = commands that start with `{ $prefix }` run without approval in this session
event-plan-mode-on = plan mode: the model may only read
event-plan-mode-off = plan mode is off
event-model = { $name }, { $protocol } protocol: { $reason }
event-model-on-provider = { $name } on { $provider }, { $protocol } protocol ({ $reason })
event-map = sent a map of the project
event-file-list = sent the list of files
event-file-list-and-texts = sent the list of files, and the text of { $files }
event-part-of-file = a part of { $path }
event-loaded = loaded { $path }
event-mcp-instructions = the instructions of the MCP server { $server }
event-unloaded = no longer sends { $path }
event-built-in-prompt = the system prompt is the built-in one
event-system-prompt = the system prompt is { $path }
event-attached = attached { $path }
event-pictures-masked = masked the pictures up to number { $through }
event-reasoning-masked = the reasoning up to step { $through } is no longer sent back
thinking-hidden = (hidden by the server: { $time })
thinking-hidden-estimated = (hidden by the server: { $time }, about { $tokens } tokens)
thinking-hidden-counted = (hidden by the server: { $time }, { $tokens } tokens)
adapted = For this session, { $change }.
adapted-omit = { $field } is left out
adapted-omit-all = all optional fields are left out, those for reasoning and caching too
adapted-avoid = { $field } is not set to { $value }, but to the nearest other value
adapted-rename-limit = the limit on a reply goes by its other name
adapted-limit-output = a reply is limited to { $tokens } tokens
adapted-limit-tools = only the first { $count } tools are offered; choose them with `tools` under [mcp.NAME]
adapted-omit-tool = the tool { $name } is not offered, as the server refuses it
adapted-omit-mcp-tools = no MCP tool is offered, as the server refuses the schema of one
adapted-no-reasoning = reasoning is off, as this endpoint takes no tools with it; --provider openai-responses takes both
adapted-return-reasoning = each of the model's messages has reasoning_content
adapted-sign-calls = a call with no signature gets a stand-in
adapted-shorten-ids = call ids have nine characters
adapted-no-system-message = the instructions go with the first prompt
event-think-nearest = think { $level }, which is { $nearest } for this model
event-retry-after = After { $wait }: { $cause }
event-masked = masked the results up to step { $through }
event-summarised = summarised the steps up to { $through }:
event-summary-failed = The summary failed: { $cause }.
event-restored = told the model: { $text }
event-job-ended = Job { $id } has ended: { $how }.
event-content-asked = for the content of { $path }
event-changed = { $who } changed { $files }
event-changed-ignored = { $who } changed { $ignored } (ignored)
event-changed-and-ignored = { $who } changed { $files }, and { $ignored } (ignored)
cause-command = the command
cause-job = a job
cause-formatter = the formatter
cause-linter = the linter
cause-edit = the edit
count-of-files = { $count ->
        [one] { $count } file
       *[other] { $count } files
    }
outcome-no-file = This turn changed no file.
outcome-files = This turn changed { $names }.
outcome-many-files = This turn changed { $count } files, among them { $names }.
outcome-unchanged = Named in the prompt, but not changed: { $names }.
fork-at-end = the end
fork-before-step = before step { $step }
fork-of-both = files and conversation rewound to { $place } of session { $from }
fork-of-files = files rewound to { $place } of session { $from }
fork-of-conversation = conversation rewound to { $place } of session { $from }
intervention-call = edited the call
intervention-observation = edited the observation
intervention-note = added a note
intervention-skip = skipped the action
intervention-withdrew = withdrew this reply, and asked again
intervention-again = asked again
intervention-switch = switched to { $to }
arguments-not-json = Not JSON: { $cause }
arguments-not-toml = Line { $line } is not TOML: { $cause }

# Proposals and decisions.
run-as-job = in { $folder }, as a job until it is stopped
run-with-limit = in { $folder }, for up to { $seconds } s
run-in = in { $folder }
run-job-input = typed into job { $id }, `{ $command }`
run-on-server = given to { $tool } of the MCP server { $server }, for up to { $seconds } s
run-sandboxed = { $setting }, in the sandbox
run-job-prefix = job { $id } ←
proposal-read = read { $path }
decision-accepted = accepted
decision-partial = accepted { $taken } of { $all }
decision-edited = { $verdict }, as edited
decision-rejected = rejected
decision-unasked = not asked
decision-never-made = never decided
decision-by-mode = { $verdict } (--approve)
decision-by-rule = { $verdict } (an allowed prefix)
decision-by-reading = { $verdict } (it only reads)
decision-by-reviewer = { $verdict } (the reviewer command)
decision-by-plan-mode = refused (plan mode)
decision-by-dry-run = only shown (--dry-run)
decision-by-read-only = refused: a subagent only reads
decider-read-only = the rule that a subagent only reads
fetch-from = The whole address is sent to { $host }.
fetch-redirected = { $from } redirects here, to { $host }.
fetch-link-local = This is a link-local address, where a cloud machine gets its credentials.
fetch-private-redirect = A public host has redirected to this machine or to your private network.
decision-by-nobody = refused (nobody to ask; see --approve)
decider-user = the user
decider-mode = the mode
decider-rule = an allowed prefix or tool
decider-reading = nobody, as the command only reads
decider-reviewer = the reviewer command
decider-dry-run = --dry-run
decider-plan-mode = plan mode
decider-nobody = nobody, as nobody was there to ask

# Why a turn has stopped.
stopped-at-step-limit = it has reached the step limit (--max-steps)
stopped-at-length-limit = the answer was cut off at the length limit (--context, max_output)
stopped-by-filter = the provider's content filter ended the reply; reword the prompt
stopped-by-filter-because = the provider's content filter ended the reply ({ $detail }); reword the prompt
stopped-at-cost-limit = the turn has cost { $spent }, and the limit is { $limit } (--max-cost)
stopped-without-price = --max-cost cannot be kept to, as no price is known for { $model }; give one under [prices."{ $model }"] in the config file
stopped-by-empty-replies = { $count } replies in a row were empty; the prompt may not fit the context window that the server has loaded, so raise that, or try another model
stopped-by-cut-off-replies = { $count } replies in a row reached the length limit before their thinking or their call was done; lower --think, or raise --context or max_output
stopped-by-unusable-replies = { $count } replies in a row could not be used; try another --protocol, or a stronger model
stopped-by-repeats = the model kept repeating the same calls with the same results
stopped-by-failures = { $count } steps in a row ended in errors
stopped-by-low-memory = only { $free } of memory is free; free some, or lower min_free_memory

# The end of a turn.
turn-none-open = There is no unanswered turn to go on with. Send a prompt.
turn-earlier-calls = { $count ->
        [one] { $count } earlier call
       *[other] { $count } earlier calls
    }
turn-nothing = {" "}nothing
turn-no-file = no file
turn-given-up = The model gave up: { $reason }
    It tried:{ $tried }
    It changed:{ $changed }
turn-stopped = Stopped: { $reason }. In { $steps ->
        [one] 1 step
       *[other] { $steps } steps
    } it changed { $changed } and ran { $commands ->
        [one] 1 command
       *[other] { $commands } commands
    }. To go on, send another prompt (headless: --continue).
turn-last-words = Where the model says it stands: { $words }

# Breakpoints and commands.
breakpoint-usage = Give a tool, repair, error, red, or path:GLOB.
breakpoint-no-such-tool = There is no tool "{ $name }". { breakpoint-usage }
breakpoint-no-such-kind = There is no kind of breakpoint "{ $kind }". { breakpoint-usage }
breakpoint-not-set = There is no breakpoint on { $name }.
breakpoint-hit = breakpoint on { $name }
breakpoint-hit-by = breakpoint on { $name }: { $what }
stop-in-step-mode = step mode
stop-while-stepping = stepping
command-not-now = That cannot be done just now.
command-not-at-this-stop = That cannot be done at this stop.
command-cancelled = Cancelled.

# Warnings and errors.
warning-edits-failed = No file was changed, and an edit of the model's has failed.
warning-no-mcp-server = This session goes without the MCP server { $server }, which { $cause }
lsp-failed = The language server { $name } { $cause }. Changes go unchecked by it until you turn it on again with /lsp.
lsp-not-started = could not be started ({ $program }: { $cause })
lsp-ended = has stopped
lsp-ended-saying = has failed ({ $said })
lsp-garbled = does not speak the protocol; it may need an argument such as --stdio
lsp-timed-out = gave no answer in { $seconds } s
lsp-late = The language server { $name } gave no answer in { $seconds } s, so the turn goes on without it. /lsp turns it off.
lsp-unknown = There is no language server called { $name }.
lsp-not-saved = The choice holds for this session only, as it could not be saved: { $cause }
event-diagnostics = { $count ->
        [one] The edits add 1 error
       *[other] The edits add { $count } errors
    }
warning-mcp-no-room = stepglass takes { $most } MCP tools in all, so these of the server { $server } are left out: { $tools }. To choose, list the ones that you want in `tools` under [mcp.{ $server }].
warning-mcp-schema-too-large = These tools of the MCP server { $server } are left out, as the schema of each is over { $size }: { $tools }.
warning-mcp-instructions-cut = Only the first { $size } of the instructions of the MCP server { $server } are sent.
warning-not-recorded = What that changed could not be recorded for undo: { $cause }. Free some space, and the next start records it.
warning-own-shell = The start-up files of { $shell } exited, started another program or took over { $seconds } s, so this runs in a plain shell, without your aliases. Have them skip that part when STEPGLASS_COMMAND is set.
warning-allowed-for-session = Allowed for this session only: { $cause }
warning-model-too-large = The model needs over { $needed } of memory, and { $free } is free. Unless it fits on a GPU, close other programs, or use a smaller model or quantization.
warning-reasoning-cut-off = The model reached the length limit while it was still thinking. If that goes on, lower --think, or raise --context or max_output.
warning-no-reasoning-with-tools = { $model } does not reason while it has tools at this endpoint. Use --provider openai-responses to have both.
warning-low-memory = Paused: only { $free } of memory is free. Close other programs, and it goes on.
warning-no-sandbox = There is no sandbox: it needs Linux 6.2 or later with Landlock switched on. So no command runs unasked.
warning-other-folder = This session works in { $folder }.
error-no-model = No model is set up. Choose one with /setup.
error-log = Cannot save the session to { $path }: { $cause }. Nothing more was run or written. Free some space there, or point XDG_DATA_HOME at a folder that you can write to.
error-masking = Cannot mask the secrets in this step ({ $kind } error), so it was neither logged nor sent. Start a new session.
error-prompt-too-large = The prompt and the instructions take about { $tokens } tokens, and the window holds { $window }. Shorten the prompt, or raise --context.

# Attachments, instructions and summaries.
attachment-too-many = @{ $first } and those after it are not attached: a prompt takes { $most }.
attachment-missing = @{ $path } is not attached: there is no such file.
attachment-needs-approval = @{ $path } is not attached: it is { $reason }. The model can ask to read it.
attachment-unreadable = @{ $path } is not attached: { $cause }
attachment-ascii-only = The model can read only the ASCII in @{ $path }: { $cause }.
picture = { $name } (a picture, { $size } px)
picture-scaled = { $name } (a picture, { $size } px, scaled down from { $original })
picture-refused = { $name } is not sent as a picture: { $cause }
picture-other-type = its content is not PNG, JPEG, GIF or WebP. Convert it to one of those.
picture-corrupt = it is corrupt or cut short ({ $cause }). Save it again.
picture-too-many-bytes = it is too large ({ $size }; the limit is { $limit }). Scale it down or crop it.
picture-too-many-pixels = it is too large ({ $size } px; the limit is { $limit } megapixels). Scale it down or crop it.
picture-too-much-memory = it is too large to decode. Scale it down or crop it.
picture-unreadable = it cannot be read ({ $cause }).
picture-needs-approval = { $path } is not attached: it is { $reason }. The model can ask to read it.
picture-piped = { $path } is not attached: it is outside the project, and piped text names it. To send it, put an @ ahead of the path.
picture-hard-to-read = { $picture } may now be too small to read. To have its text read, crop it into parts.
picture-too-many = { $first } and the pictures after it are not attached: a prompt takes { $most }.
picture-no-room = Not sent, as so many pictures do not fit in one request: { $names }. Send fewer at a time.
picture-not-stored = Not sent, as the store no longer has these pictures: { $names }. Attach them again.
picture-cannot-see = { $model } cannot see pictures, so it gets only a note in place of { $names }. Choose a model that can, with /model or --model.
error-picture-masked = A picture could not be put into the request, as a secret was masked in its place. Send the prompt again.
instructions-not-loaded = { $path } is not loaded: { $cause }.
instructions-cut = Only the first { $size } of { $path } are sent. Shorten it.
summary-no-steps = There is no step to summarise.
summary-empty = The model wrote no notes
summary-cuts-prompts = Your earlier prompts do not all fit in the window, so the longest and oldest are cut. Say again what still matters.
summary-cut-off = The notes were cut off
summary-filtered = The provider's content filter ended the notes
summary-not-made = Nothing was summarised, and the conversation is as it was. Try again later.
summary-replaced-by-record = The steps up to { $through } no longer fit, so the model gets a shortened record of them in place of a summary. Tell it again what it must not forget.
store-usage = The store takes { $size } ({ $files }) in { $folder }, for all your projects. Nothing is deleted automatically: `stepglass store prune` offers to remove what the last 30 days do not need.
