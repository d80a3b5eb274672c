
# The labels of events.
label-you = You
label-setting = Setting
label-model = Model
label-context = Context
label-plan = Plan
label-warning = Warning
label-retry = Retry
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
event-unloaded = no longer sends { $path }
event-built-in-prompt = the system prompt is the built-in one
event-system-prompt = the system prompt is { $path }
event-attached = attached { $path }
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
run-job-input = typed into job { $id }, `{ $command }`
run-on-server = given to { $tool } of the MCP server { $server }, for up to { $seconds } s
run-sandboxed = { $setting }, in the sandbox
run-job-prefix = job { $id } ←
proposal-read = read { $path }
decision-accepted = accepted
decision-partial = accepted { $taken } of { $all }
decision-edited = { $verdict }, as edited
decision-rejected = rejected
decision-never-made = never decided
decision-by-mode = { $verdict } (--approve)
decision-by-rule = { $verdict } (an allowed prefix)
decision-by-reviewer = { $verdict } (the reviewer command)
decision-by-plan-mode = refused (plan mode)
decision-by-dry-run = only shown (--dry-run)
decision-by-nobody = refused (nobody to ask; see --approve)
decider-user = the user
decider-mode = the mode
decider-rule = an allowed prefix or tool
decider-reviewer = the reviewer command
decider-dry-run = --dry-run
decider-plan-mode = plan mode
decider-nobody = nobody, as nobody was there to ask

# Why a turn has stopped.
stopped-at-step-limit = there was no answer within the step limit (--max-steps)
stopped-at-length-limit = the answer was cut off at the length limit (--context, max_output)
stopped-by-filter = the provider's content filter ended the reply; reword the prompt
stopped-by-unusable-replies = { $count } replies in a row could not be used; try another --protocol, or a stronger model
stopped-by-repeats = the model kept repeating the same calls with the same results
stopped-by-failures = { $count } steps in a row ended in errors
stopped-by-low-memory = only { $free } of memory is free; free some, or lower min_free_memory
