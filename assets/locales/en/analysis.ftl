# Blame
blame-title = Blame { $path }
blame-page = Why line { $line }
blame-step = step { $step }
blame-author = { $session } step { $step }
blame-as-of = as step { $step } left it
blame-summary = An agent wrote { $count } of { $lines } lines.
blame-why = Add --line N to see why one was written.
blame-nothing = No agent wrote a line of { $path } as it is now.
blame-not-agents = No agent wrote this line.
blame-no-such-line = { $path } has { $count } lines, counted from 1.
blame-gone = There is no file { $path }.
blame-no-diff = The diff shows no line of a file. Select an edit, or use /blame PATH.
story-call = Written in step { $step } of session { $session }
story-prompt = Prompt
story-thought = Thought
story-reads = { $earlier ->
    [0] What it had seen
    *[other] What it had seen, after { $earlier } more
    }
story-no-reads = It had read nothing in this turn.
story-tests = Next test run, in step { $step }
story-untested = Next test run
    .text = No test has run since, in this session.
fork-before-call = before call { $call } of step { $step }
rewind-menu-preface-call = Rewind to just before call { $call } of step { $step }, in a new session. Session { $session } is kept. You can review the changes before they are written.

# Watch and bisect
label-watch = Watch
status-watching = watching
watch-result = After step { $step }, `{ $command }` { $verdict }
watch-unrunnable = `{ $command }` cannot be run: { $why }
watch-none-for-red = `red` cannot be told, as no command is watched; give one with /watch or --watch
watch-turned-red = Step { $step } turned it red: `{ $command }` { $verdict }
watch-red-at = the watched command fails since step { $step }
watch-on = `{ $command }` runs in a scratch copy after each change. `/break red` stops the turn when it begins to fail.
watch-off = No command is watched.
watch-usage = Give the command to run after each change, as in /watch cargo test.
outcome-untested = No test has seen the latest edits.
bisect-title = Bisect
bisect-no-check = Name the command that fails: `stepglass bisect ID --check COMMAND`, or `/bisect COMMAND`.
bisect-other-project = That session belongs to another project, which was in { $project }. Start stepglass there to bisect it.
bisect-copying = Copying the project…
bisect-no-copy = cannot make a scratch copy of the project; TMPDIR says where
bisect-no-files = cannot run the check on the files { $when }; the store may have been pruned
bisect-after = after step { $step }
bisect-before = before step { $step }
bisect-running = Run { $run } of about { $runs }: the files { $when }
bisect-stopped = The bisection was stopped.
bisect-hangs = The check hangs on the files { $when }: it timed out after { $seconds } s, and was stopped. Raise `timeouts.check` if it is only slow, or put `timeout 10` ahead of it to count a hang as a failure.
bisect-no-change = No step of that session changed a file.
bisect-passes = The check passes at the end, after step { $step }, so that session did not break it.
bisect-fails-from-start = The check already fails at the start, before that session changed a file: it { $verdict }. Use one that passed then.
bisect-between = No step broke it. The check passes after step { $earlier } and fails before step { $step }, so the cause is a change from outside the session in between.
bisect-found = The check passed before step { $step }, and { $verdict } after it. That took { $runs } runs, for { $steps } steps with changes.

# The profiler
item-result = the result { $name }
item-attachments = the files sent with the prompt of step { $step }
item-map = map of the project
intervention-drop = dropped { $item }
intervention-pin = pinned { $item }
intervention-unpin = unpinned { $item }
intervention-sample = chose a sample as the reply
profile-title = Context profile
profile-page = Selected
profile-counted = The request of step { $step }: { $tokens } tokens{ $size }
profile-estimated = The request of step { $step }: about { $tokens } tokens{ $size }
profile-next = The next request: about { $tokens } tokens{ $size }
profile-of-window = {" "}of { $window }
profile-summed = All requests so far: { $tokens } tokens
profile-system = system prompt
profile-tools = descriptions of the tools
profile-skills = list of skills
profile-summary = summary of earlier steps
profile-questions = short questions
profile-attachments = sent with the prompt
profile-prompt = your prompt before step { $step }
profile-reply = the reply of step { $step }
profile-others = { $count } smaller items
profile-stale = stale since step { $step }
profile-repeated = repeated
profile-pinned = pinned
profile-dropped = dropped
profile-to-drop = to drop
profile-to-pin = to pin
profile-to-unpin = to unpin
profile-now = In this request
profile-so-far = In the session
profile-marks = Marks
profile-start = Its text
profile-tokens = { $tokens } tokens
profile-in-requests = { $tokens } tokens in { $count ->
    [1] one request
    *[other] { $count } requests
    }
profile-marked = { $count } marked
profile-no-marks = Mark an item first, to be dropped or pinned.
profile-cannot-drop = Only a result, attached files, instructions or the map can be dropped.
profile-cannot-pin = Only a result that is in the window can be pinned.
profile-not-live = That session is not the live one. Ask again, which forks it.
profile-applied = The marks hold from the next request on.
profile-breaks = Breaks of the prompt cache: { $count }
profile-no-breaks = Nothing changed the start of a request, and the server reported no miss.
profile-read-again = { $tokens } tokens were not cached
cache-model = the model changed to { $name }
cache-tools = the tools or the protocol changed
cache-think = the level of reasoning changed
cache-pause = no request went out for { $time }, so the cache may have expired
cache-unknown = the server missed its cache, for no cause in the session

# Samples
sample-title = Step { $step } again
sample-page = Reply
sample-nothing-runs = nothing runs, and the session stays as it is
sample-estimate = This sends the request of step { $step } to { $model } { $count ->
    [1] once
    *[other] { $count } times
    }: about { $tokens } tokens in all.
sample-price = That costs about { $dollars }, or less where the server caches.
sample-free = The server is your own, so that costs only time.
sample-no-price = The model's price is not known.
sample-over-limit = That would cost about { $dollars }, which is over the limit of { $limit }. Ask for fewer samples, or raise --max-cost.
sample-rebuilt = Each request is made anew from the conversation:
    {"  "}{ $what }
sample-greedy = The step took the likeliest token each time. The samples are taken at temperature { $temperature }.
sample-running = Sample { $number } of { $total }
sample-stopped = The sampling was stopped.
sample-spent = { $count ->
    [1] One sample
    *[other] { $count } samples
    } took { $tokens } tokens
sample-no-such-item = The request of step { $step } has no item "{ $item }". `stepglass profile ID --step { $step }` lists its items.
sample-nothing-to-rank = The request of step { $step } has no large item that could be left out.
sample-whole = The whole request
sample-without = Without { $items }
sample-also-without = Also without { $items }
sample-chance = a shift this large comes by chance once in { $odds }
sample-may-be-chance = any difference may be chance
sample-count = { $count } of { $samples }  { $action }
sample-as-recorded = { $what }  (as in the session)
sample-like-recorded = { $what }  (the session's too; { $same } exactly)
sample-ways = , in { $count } ways
sample-discarded = a sample that { $defect }
sample-variant = { $count ->
    [1] one sample
    *[other] { $count } samples alike
    }
sample-recorded = In the session: { $action }
sample-none-recorded = No sample does what the session did: { $action }
sample-tokens = Its tokens, with the unsure ones marked
sample-doubts = The least sure tokens, and their alternatives

# Keys
key-blame = show which step wrote each line
    .hint = blame
key-profile = rank what fills the request
    .hint = profile
key-resample = send the request again, to see what else the model would do
    .hint = resample
key-details-down = scroll the details down
    .hint = details
key-details-up = scroll the details up
    .hint = details
key-go-to-call = go to the call that wrote the line
    .hint = go to the call
key-next-written = go to the next lines that an agent wrote
    .hint = next
key-previous-written = go to the previous lines that an agent wrote
    .hint = previous
key-order = rank by size, or by cost over the session
    .hint = by cost
key-drop = mark the item to be dropped
    .hint = drop
key-pin = mark the result to be kept whole
    .hint = pin
key-apply-marks = apply the marks from the next request on
    .hint = apply
key-ask-with-marks = fork before the step, and ask again with the marks
    .hint = ask again
key-sample = sample the step without the items that are marked to be dropped
    .hint = sample
key-rank = sample without each large item in turn, and rank them
    .hint = what matters
key-take-samples = take the samples
    .hint = go
key-more-samples = ask for one sample more
    .hint = more
key-fewer-samples = ask for one sample fewer
    .hint = fewer
key-fork = fork the session from this reply
    .hint = fork from it
