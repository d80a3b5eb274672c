## Shared by all panes.

pane-more-below = ↓ more

## The chat and the welcome text.

chat-title = Chat
chat-you = you
chat-intervened = You { $what }.
chat-forked = The session forks here: { $fork }.
chat-attached = attached { $path }
chat-picture = read { $picture }
chat-read = { $more ->
        [0] read { $names }
       *[other] read { $names } and { $more } more
    }
chat-searched = { $count ->
        [one] searched for { $query }
       *[other] { $count } searches
    }
chat-listed = { $count ->
        [one] listed files
       *[other] { $count } listings
    }
chat-queued = The model gets this with its next request.
chat-corrected = The reply could not be used, and the model was told why.
chat-summarised = The steps up to { $step } are summarised.
chat-allowed = From now on { $rule }.
chat-exit-status = { $bytes ->
        [0] Exit status { $code }. No output.
       *[other] Exit status { $code }
    }
chat-cancelled = Cancelled.
chat-go-on = Press { $key } to let it go on with no new prompt.
chat-subagent-task = The task of subagent { $number }: { $task }
chat-conflict = not written: you changed the same lines meanwhile. The diff pane shows both.
chat-job-running = job { $id } is running
chat-job-waiting = job { $id } is waiting for input
chat-job-ended = job { $id } has ended
chat-log-ends = The log ends here, in the middle of the turn.
proposal-undecided = undecided
proposal-conflict = conflict, not written
proposal-unwritten = not written
welcome-tour = This is the tour. The line at the top says what to do.
welcome-start = Say what you want done in `{ $project }`.
welcome-no-model = No model is set up yet. `/setup` chooses one.
welcome-dry-run = This is a **dry run**: changes and commands are only shown.
welcome-approve-none = Nothing is changed until you approve it.
welcome-approve-mode = In this mode **{ $meaning }**.
welcome-text =
    { $start }

    You see each step as it happens. { $promise } `/undo` reverts a turn.

    `/` lists the commands, `@` attaches a file, and `!` runs a shell command.

    `{ $send }` sends, `{ $pause }` pauses, `{ $inspect }` inspects a step, and `{ $cancel }` cancels.

    New here? `/tour` takes two minutes.

## The prompt and its completions.

prompt-paste = [Pasted text #{ $number }: { $lines ->
        [one] { $size }
       *[other] { $lines } lines
    }]
completion-commands = Commands
completion-paths = Attach a file
completion-history = Earlier prompts
completion-no-match = No match

## The trace pane.

trace-title = Trace
trace-of-subagent = Subagent { $number }
trace-subagent-earlier = { $count } more above
trace-subagent-steps = { $steps ->
        [one] 1 step
       *[other] { $steps } steps
    }
trace-empty = Each thought, action and observation appears here.
trace-reasoning-unseen = (reasoning; the server has shown none of it so far)
trace-waiting = waiting for the model…
trace-plan = Plan { $done }/{ $total }
trace-step-in-full = step { $step } in full
trace-cost = { $input } tok in, { $output } out, { $seconds }s
trace-call-edited = edited the call into this:
trace-call-in-full = step { $step }, call { $call } of { $calls }
trace-in-review = { $count ->
        [one] 1 edit is in review
       *[other] { $count } edits are in review
    }
trace-no-error = Nothing has failed in this session.
call-asking = waits for you
call-skipped = not run
call-interrupted = interrupted
call-exit = exit { $code }
call-lines = { $count ->
        [one] 1 line
       *[other] { $count } lines
    }
call-some-lines = lines { $first }–{ $last } of { $total }
tests-failed = { $count } failed
tests-passed = { $count } passed
tests-skipped = { $count } skipped
tests-none = no tests ran
tests-of-packages = packages: { $counts }
fate-undone = undone
fate-partly-undone = partly undone
trace-stopped = unfinished: see the chat
trace-failed = failed: see the chat

## The diff pane.

diff-title = Diff
diff-title-command = Command
diff-title-fetch = Fetch
diff-title-read = Read
diff-title-commit = Commit
call-no-output = no output
chat-declined = Rejected, so nothing was run.
diff-title-undo = Undo
diff-title-redo = Redo
diff-title-finish = Finish
diff-title-rewind = Rewind
diff-empty = Changes and commands appear here before they happen.
diff-no-change = Nothing was changed here.
diff-writing = writing…
diff-why = Why
diff-read-warning = This is { $reason }. What is read goes to the model, and into the session's log.
diff-command-lines = { $lines } lines
diff-only-enter = Only Enter
diff-new-file = new file
diff-moved-file = moved
diff-deleted-file = delete the file
diff-more-files = { $count ->
        [one] and 1 more file
       *[other] and { $count } more files
    }
diff-more-new = { $count } new
diff-more-deleted = { $count } deleted: { $names }
diff-edits-failed = { $count ->
        [one] 1 more edit has failed: { $reasons }
       *[other] { $count } more edits have failed: { $reasons }
    }
tests-unknown = no verdict
chat-committed = Committed.
chat-not-committed = Nothing was committed. If a hook has changed a file, /commit again includes that.
chat-many-changed = This turn changed { $count } files. /diff shows them.
diff-content-missing = Its content is missing from the store.
diff-syntax-error = syntax error
diff-new-errors = { $count ->
        [one] 1 new error
       *[other] { $count } new errors
    }
diff-more-errors = and { $count } more
diff-checking = { $names } is checking…
diff-checked-in-part = { $names }: no errors in what it can check
diff-no-new-errors = ✓ { $names }: no new errors
diff-offer = { $name } can show new errors here. It may run the project's code.
diff-syntax-error-at = { $path }: new syntax error at line { $line }
diff-guarded = This writes to .git or to settings, which can run programs, so it always needs approval.
diff-conflict = Conflict, so nothing was written. You saved this meanwhile in { $path }:
diff-conflict-proposed = It touches what was proposed:
diff-then = Then { $what }
diff-hunk = hunk { $number }/{ $total }
diff-hunk-accepted = accepted
diff-hunk-edited = accepted as edited
diff-hunk-rejected = rejected
diff-hunk-comment = rejected: { $text }
diff-hunk-kept = kept
diff-hunk-reverted = to be taken back
diff-entry-comment = Tell the model why you reject this
diff-entry-hunk = Edit these lines
diff-entry-message = The commit's message
diff-entry-command = The command to run
diff-entry-address = The address to fetch
diff-long-address = { $count } characters
diff-entry-prefix = Allow commands that start with (one rule for each part of a chain)

## The pane at a stop.

stop-pane-title = Before { $next }
stop-pane-step = step { $step }
stop-pane-in-subagent = { $next } in subagent { $number }
review-of-subagent = Subagent { $number } asks, for “{ $task }”.
stop-pane-next-request = the next request
stop-pane-call = { $edited ->
        [1] About to run { $tool }, as you edited it
       *[other] About to run { $tool }
    }
stop-pane-result = { $edited ->
        [1] The model will get this from { $tool }, as you edited it
       *[other] The model will get this from { $tool }
    }
stop-pane-feedback = The model will be told
stop-pane-red = The watched command; the model is not told, unless you add a note
stop-pane-note = The model will get this from you
stop-pane-request = The request has not gone out
    .text = It holds the conversation so far.

## The inspector's pages, which the exports also use.

page-name-when-copied = this page
page-unknown = Not known
page-step = Step { $step }
page-step-about = Step { $step }: { $about }
page-subject-answer = answer
page-subject-unusable = unusable reply
page-subject-asked = asked for
page-subject-none = no reply
page-figures = { $tokens } tokens, { $time }
page-more-lines = { $count ->
        [one] … 1 more line
       *[other] … { $count } more lines
    }
page-task = Task
page-sent = Sent
page-model = Model
page-tokens = Tokens
    .value = { $input } in ({ $cached } of them cached), { $output } out
    .unknown = the server gave no count
    .bar = { $input } in, { $output } out
    .turn = Its tokens: { $tokens }{ $cost }   ░ cached  ▒ other input  █ output
page-cost = Cost
    .unknown = no price is set
page-spent = What each turn has taken
    .steps = steps
    .input = in
    .cached = cached
    .output = out
    .cost = cost
    .time = time
    .all = In all
    .unpriced = { $model } has no known price. A local model has none; for a hosted one, set [prices] in your config.
    .uncounted = The server gave no count of tokens for { $count } of the requests.
page-time = Time
    .value = { $total }: waiting { $waiting }, first token { $first }, generation { $generation }, tool { $tool }
    .waiting = waiting
    .first = first token
    .generation = generation
    .tool = tool
    .turn = The turn: { $time }   ░ waiting  ▒ first token  █ generation  ▓ tool
page-loaded = Loaded
page-cost-with-subagents = { $cost }, with its subagents
page-subagent = Subagent { $number }, whose own trace is { $id }
    .tokens = { $input } in, { $output } out
page-attached = Attached: { $path }
page-picture = Picture
    .missing = { $picture }, which the store no longer has
page-rewind = ◆ Rewind
page-intervention = ◆ You stepped in
page-thinking = Thinking
page-repairs = Repairs
page-correction = The model was corrected
page-end = End
page-call = Call { $tool }
page-proposed = Proposed
page-review = Reviewed together
page-edited = As edited
page-conflict = Not written, as this was saved meanwhile
page-changed = Then changed
page-command = { $title }, { $setting }
page-diff = { $title }: { $files }
page-read = to read { $path }, which is { $reason }
page-withheld = { $path }: not shown, as it is likely to hold secrets
page-decision = Decision
    .verdict = Verdict
    .by = By
    .at = At
    .comment = Comment
page-written = Written
    .file = File
    .before = before
    .after = after
    .none = none
page-output = The whole output
    .missing = It is missing from the store.
page-observation = Observation
    .failed = Observation of a failure
    .edited = ◆ Observation, edited by you
    .original = { $name }, as the tool gave it
    .sent = { $name }, as the model got it
    .masked = { $keep ->
            [0] ; from step { $step } on, only its first line
           *[other] ; from step { $step } on, only its first { $keep } bytes
        }
    .summarised = ; from step { $step } on, only a summary
page-no-diff = No diff
    .text = This step proposed and changed no file.
page-failed-attempt = An attempt that failed
page-text = Text
page-raw-call = Call { $tool }, id { $id }
page-opaque = What the provider wants back
page-finish = Finish
page-request-bytes-and-pictures = The body as it was sent, with [picture HASH] in place of each picture: { $bytes } bytes without them
page-request-bytes = The body, exactly as it was sent: { $bytes } bytes
page-request-settings = Settings
page-request-tools = { $count ->
        [one] { $count } tool
       *[other] { $count } tools
    }
page-request-first = The first request
    .text = There is none before it to compare it with.
page-request-against = Against the request of step { $step }
page-request-size = Size
    .value = { $bytes } bytes, after { $before }
page-request-start = Same start
    .value = { $shared } bytes, { $percent }% of this request
page-request-diff = What differs
    .none = Nothing.
page-window = The window
    .no-request = The log holds no request for this step.
    .title = { $tokens } tokens of { $size }: { $percent }% ({ $method })
    .title-without-size = { $tokens } tokens; the window's size is not known ({ $method })
    .counted = the total is the server's, the parts are estimates
    .estimated = all estimates
    .instructions = instructions
    .conventions = conventions
    .tools = tools
    .map = map
    .history = history
    .observations = observations
    .pictures = pictures
    .free = free
page-compactions = Masked or summarised
    .line = For step { $step }: { $what }
    .none = Nothing: the conversation is sent whole.
page-conventions = Conventions: { $path }
page-system-prompt = System prompt: { $path }
page-map = The map
page-briefing = Sent with the prompt

## Two sessions side by side, and the outline of one.

page-compare-unrelated = They share no step.
page-compare-same = Neither has a step of its own yet.
page-compare-diverge = The sessions diverge after step { $step }.
page-compare-session = Session { $id }
page-compare-totals = { $steps } { $steps ->
        [one] step
       *[other] steps
    }, { $repairs } { $repairs ->
        [one] repair
       *[other] repairs
    }, { $errors } { $errors ->
        [one] error
       *[other] errors
    }, { $tokens } tokens, { $time }
outline-prompt = you: { $text }
outline-answer = answer: { $text }

## Rewinding.

rewind-forgets = { $later ->
        [0] The model forgets step { $last }. Session { $id } stays as it is.
       *[other] The model forgets steps { $first } to { $last }. Session { $id } stays as it is.
    }
rewind-writes-nothing = No file is written.
rewind-done = This is the new session { $id }.
rewind-done-with-files = This is the new session { $id }. These files were rewound: { $files }. An undo reverses that.

## Notices on an exported patch.

patch-withheld = Left out, as likely to hold secrets: { $paths }
patch-quoted = Make the change to { $paths } by hand: it is in or next to a secret, so the patch only quotes it, masked.
patch-unlisted = The patch lacks { $count } { $count ->
        [one] file
       *[other] files
    } that a command changed: the log lists only the first ones.
patch-mixed = It also holds your own edits to the same lines of { $paths }.
patch-empty = The patch is empty: nothing that a checkpoint covers is changed.
