# Keys. The message is the description in the help, and `hint` is the label in a row of hints.
key-step = run to the next stop
    .hint = step
key-add-note = add this note
    .hint = add this note
key-send = send
    .hint = send
key-new-line = add a line
    .hint = add a line
key-focus-stop = edit, skip or ask again
    .hint = intervene
key-previous-prompt = previous prompt
    .hint = previous prompt
key-next-prompt = next prompt
    .hint = next prompt
key-history = search the prompt history
    .hint = search the prompt history
key-editor = write the prompt in your editor (also Ctrl+X Ctrl+E)
    .hint = write the prompt in your editor (also Ctrl+X Ctrl+E)
key-search = search this pane
    .hint = search
key-top = go to the start
    .hint = go to the start
key-bottom = go to the end
    .hint = go to the end
key-help = show this help
    .hint = show this help
key-close-review = close without changing anything
    .hint = close
key-cancel = cancel
    .hint = cancel
key-interrupt = interrupt the turn, and keep the prompt
    .hint = interrupt
key-to-breakpoint = continue to the next breakpoint
    .hint = continue
key-continue = continue
    .hint = continue
key-continue-turn = continue the unanswered turn
    .hint = continue
key-step-turn = step through the unanswered turn
    .hint = step
key-pause = pause before the next request or action
    .hint = pause
key-focus-review = review the waiting proposal
    .hint = review the waiting proposal
key-answer-job = type into the command that is waiting
    .hint = type into it
key-jobs = show jobs and the running command
    .hint = jobs
key-next-pane = next pane
    .hint = next pane
key-previous-pane = previous pane
    .hint = previous pane
key-zoom = zoom in or out
    .hint = zoom in or out
key-approval-mode = choose the approval mode
    .hint = choose the approval mode
key-inspect = inspect the step
    .hint = inspect
key-sessions = browse past sessions
    .hint = browse past sessions
key-exit = quit (or type exit)
    .hint = quit (or type exit)
key-clear = clear the prompt (↑ brings it back)
    .hint = clear the prompt (↑ brings it back)
key-suspend = suspend (fg resumes)
    .hint = suspend (fg resumes)
key-redraw = redraw the screen
    .hint = redraw the screen
key-to-live = back to the live session
    .hint = back to the live session
key-to-prompt = back to the prompt
    .hint = back to the prompt
key-rewind = rewind to before the step
    .hint = rewind
key-collapse = back to all steps
    .hint = back to all steps
key-expand = show the step in full
    .hint = in full
key-select-previous = select the previous step
    .hint = select the previous step
key-select-next = select the next step
    .hint = select the next step
key-previous-step = previous step
    .hint = previous step
key-next-step = next step
    .hint = next
key-sides = switch between side by side and unified
    .hint = sides
key-more-context = more context
    .hint = context
key-less-context = less context
    .hint = less context
key-copy = copy the step or its change
    .hint = copy
key-scroll-up = scroll up
    .hint = scroll up
key-scroll-down = scroll down
    .hint = scroll down
key-ten-up = scroll up ten rows
    .hint = scroll up ten rows
key-ten-down = scroll down ten rows
    .hint = scroll down ten rows
key-page-up = page up
    .hint = page up
key-page-down = page down
    .hint = page down
key-up = up
    .hint = up
key-down = down
    .hint = down
key-close = close
    .hint = close
key-accept = accept
    .hint = accept
key-reject = reject
    .hint = reject
key-accept-rest = accept all remaining hunks
    .hint = accept all
key-reject-rest = reject all remaining hunks
    .hint = reject all
key-allow = allow commands with this prefix
    .hint = allow…
key-keep-hunk = keep this hunk
    .hint = keep
key-revert-hunk = revert this hunk
    .hint = revert
key-keep-rest = keep all remaining hunks and finish
    .hint = keep the rest
key-revert-rest = revert all remaining hunks
    .hint = revert the rest
key-apply = apply
    .hint = apply
key-edit = edit in your editor, then accept
    .hint = edit
key-edit-without-editor = edit here, then accept
    .hint = edit
key-edit-here = edit here, then accept
    .hint = edit here
key-comment = reject and tell the model why
    .hint = comment
key-split = split the hunk into smaller ones
    .hint = split
key-next-hunk = next hunk
    .hint = next
key-previous-hunk = previous hunk (you can change its decision)
    .hint = back
key-next-file = next file
    .hint = file
key-previous-file = previous file
    .hint = previous file
key-back = back
    .hint = back
key-accept-edit = accept as edited
    .hint = accept as edited
key-commit = commit with this message
    .hint = commit
key-run = run it
    .hint = run it
key-send-comment = reject with this comment
    .hint = reject with this comment
key-send-comment-now = send the comment now, and leave the undecided hunks unasked
    .hint = send now
key-save-comment = reject this hunk with the comment, and go on reviewing
    .hint = keep reviewing
key-edit-call = edit the call's arguments
    .hint = edit call
key-edit-observation = edit an observation before the model gets it
    .hint = edit observation
key-skip = skip this action
    .hint = skip
key-ask-again = discard the latest reply and ask again
    .hint = ask again
key-note = add a note for the model
    .hint = note
key-model = switch the model or protocol
    .hint = model
key-choose = choose
    .hint = choose
key-complete = complete
    .hint = complete
key-open-session = open the session, read only
    .hint = open
key-resume = resume the session
    .hint = resume
key-filter = filter by errors, repairs or changes
    .hint = filter
key-scope = switch between this project and all projects
    .hint = projects
key-compare = compare two sessions side by side
    .hint = compare
key-copy-id = copy the session's id
    .hint = copy id
key-delete-session = delete the session (asks first)
    .hint = delete
key-delete = delete
    .hint = delete
key-keep = keep
    .hint = keep
key-next-page = next page
    .hint = next page
key-previous-page = previous page
    .hint = previous page
key-next-part = next part
    .hint = part
key-previous-part = previous part
    .hint = previous part
key-copy-part = copy the marked part
    .hint = copy
key-copy-page = copy the page
    .hint = copy the page
key-rewind-here = rewind to before this step
    .hint = rewind
key-show-step = show the whole step
    .hint = show the whole step
key-show-request = show the request
    .hint = show the request
key-show-bytes = show the request's exact bytes
    .hint = show the request's exact bytes
key-show-changes = compare with the previous request
    .hint = compare with the previous request
key-show-reply = show the raw reply
    .hint = show the raw reply
key-show-diff = show the diff
    .hint = show the diff
key-show-context = show what fills the context window
    .hint = show what fills the context window
key-show-time = show time and token use
    .hint = show time and token use
key-attach = attach and type into it
    .hint = attach
key-stop = stop
    .hint = stop
key-leave-running = leave running on exit
    .hint = leave running on exit
key-waiting-job = go to the command that is waiting
    .hint = go to the command that is waiting
key-detach = detach; all other keys go to the command
    .hint = detach; all other keys go to the command
key-save = save
    .hint = save
key-done = done
    .hint = done
key-next = next
    .hint = next
key-previous = previous
    .hint = previous
key-quit = quit
    .hint = quit

# Slash commands.
slash-help =
    .help = show the keys that are active
    .model = switch the model or protocol
    .plan = turn plan mode (read only) on or off
    .new = start a new session
    .diff = review the turn's changes and revert some
    .undo = preview and undo a turn
    .redo = restore what was undone
    .approve = choose the approval mode
    .think = choose how much the model reasons
    .resume = browse or resume past sessions
    .inspect = inspect a step
    .context = show what fills the context window
    .time = show time and token use
    .rewind = rewind to before a step, in a new session
    .compare = compare this session with another
    .step = turn step mode on or off
    .break = break on a tool, path:GLOB, repair or error
    .unbreak = remove one breakpoint, or all
    .commit = commit what the latest turn changed, after a review
    .compact = summarise the conversation now
    .copy = copy the latest answer
    .search = search the chat
    .history = search the prompt history
    .editor = write the prompt in your editor
    .jobs = show jobs and their output
    .zoom = zoom in or out
    .theme = set the theme: dark, light or colour-blind
    .language = English or 简体中文
    .mouse = turn mouse support on or off
    .setup = choose, pull or import the default model
    .tour = take a two-minute tour with recorded replies
    .trust = trust this project's config (after a restart)
    .finish = finish a write that a crash interrupted
    .store = show the disk space that checkpoints use
    .exit = quit
    .init = have the model write an AGENTS.md for this project
    .review = have the model review the uncommitted changes
slash-no-arguments = That command takes no arguments.
slash-unknown = No such command. Type / to list them.
slash-shell-empty = Type a command after the !.
slash-shell-cd = Each command starts in the project's folder. Add the rest: !cd DIR && COMMAND
slash-no-breakpoints = No breakpoints. /break takes a tool, path:GLOB, repair or error.
slash-breakpoints = Breakpoints: { $list }
slash-step-number = The argument must be a step number.
slash-only-force = The only option is --force.
slash-diff-scopes = Type /diff, or /diff session.
slash-no-request = No request has been sent yet. AGENTS.md is read with your first prompt.
slash-think-levels = The levels are auto, off, low, medium, high and max.
slash-modes = The modes are none, edits and all.
slash-not-a-fork = This session is not a fork. Name another session, or pick two in /resume.
slash-step-on = Step mode is on: the agent stops before each request and action.
slash-step-off = Step mode is off.
slash-model-usage = Name a model, a protocol (auto, native, text, schema), or both.
slash-plan-on = Plan mode is on: the model may only read. /plan turns it off.
slash-plan-off = Plan mode is off.
slash-themes = The themes are dark, light and colour-blind.
slash-languages = The languages are en and zh-CN.
slash-mouse-on = The mouse is on. Hold Shift to select text.
slash-mouse-off = The mouse is off.

# The status bar and the frame.
status-past = PAST
status-review = REVIEW
status-idle = IDLE
status-retry = RETRY { $seconds } s
status-loading = LOADING
status-summarising = SUMMARISING
status-starting-mcp = STARTING MCP
status-getting-key = GETTING KEY
status-question = QUESTION
status-checkpoint = CHECKPOINT
status-thinking = THINKING
status-input = INPUT
status-running = RUNNING
status-paused = PAUSED
status-plan-mode = plan mode (reads only)
status-dry-run = dry run
status-asks = approve: none (asks)
status-approves = approve: { $mode } (auto)
status-help = help
status-no-model = no model
status-step = step { $nth }/{ $limit }
status-context = context { $used }
status-ctx = ctx { $used }
status-think = think { $level }
status-cached = cached { $percent }%
status-step-mode = step mode
status-will-pause = will pause
status-breaks = breaks { $breaks }
status-jobs = jobs { $jobs }
screen-too-small = Window too small
screen-past = Past session { $id }, read only
screen-tab =
    { $name ->
        [Chat] Chat
        [Trace] Trace
        [Stop] Stop
       *[Diff] Diff
    }

# The prompt's title, notices and notifications.
hint-input = A command waits for input:
hint-answer = Your answer
hint-before = Before { $next }:
hint-paused = Paused. What you type is a note for the model.
hint-shell = This runs in your shell without approval
hint-queued = Next:
hint-draft = your draft from last time
composer-no-editor = Set EDITOR or VISUAL first.
composer-draft-restored = Restored the draft from your last run.
composer-cleared = Cleared. ↑ brings it back.
notice-interrupted = The turn has been interrupted.
notice-busy = A turn is running. Wait for it, or cancel it.
notice-no-model = No model is set up.
notice-resume-no-model = Set up a model before you resume a session.
notice-paste-limit = Not pasted: over { $limit }. Name a file instead.
notice-password = Not sent. Ctrl+T answers the command; Ctrl+Y restores this.
ring-proposal = A proposal is waiting for review
ring-question = The model has a question
ring-stopped = The turn has ended or paused
ring-input = A command waits for input
copy-nothing = There is nothing to copy.
copy-done = Copied { $name }, with { $tool }.
copy-asked = Asked the terminal to copy { $name }; not every terminal allows that.
copy-too-long = Not copied: too long for a terminal, and there is no clipboard tool.
copy-answer = the answer
copy-step = the step
copy-change = the change
copy-session-id = the session's id

# Deciding a review.
decide-cannot-split = This hunk cannot be split further.
decide-no-text = There is no text here to edit.
decide-unedited = Nothing was edited, so the proposal is unchanged.
decide-empty = The text is empty. Press Esc to go back.
decide-nothing-changed = Nothing was changed.
decide-dry-run = This is a dry run, so nothing was written.
decide-discard = Press it again to discard your decisions.
decide-gone = { $title }: none of them is still on disk.
decide-unwritable = Nothing can be written. { $caveats }
decide-skip-turn = No file would change. Accept to skip this turn.

# Menus.
menu-keys = ↑↓ then Enter, or Esc
think-title = Reasoning
think-preface = More reasoning takes more time and tokens. A model that lacks a level gets the nearest that it has.
think-set = think { $level }: { $meaning }
think-auto = the model's own level, with all that it can show
think-off = none, or the least that the model allows
think-low = a little, for quick steps
think-medium = a fair amount
think-high = much, for hard problems
think-max = the most that the model can do
approval-title = Approval mode
approval-preface = Every mode asks before writing to .git or to stepglass's settings, and before reading a likely secret or a file outside the project.
approval-set = From now on { $meaning }.
allow-title = Allow it?
allow-preface = Every command that starts with `{ $prefix }` will run without approval, unless its other arguments write a file, run another program or lead out of the project.
allow-no = No, go back
allow-session = Run this one, and allow them for this session
allow-always = Run this one, and always allow them in every project
allow-impossible = A command with $, > or similar shell syntax cannot be allowed by prefix.
allow-mismatch = The command does not start with these words.
rewind-menu = Rewind
rewind-menu-preface = Rewind to just before step { $step }, in a new session. Session { $session } is kept. You can review the changes before they are written.
rewind-menu-both = Files and conversation
rewind-menu-files = Only the files
rewind-menu-conversation = Only the conversation
rewind-menu-busy = A turn is running. Pause it or cancel it first.

# The debugger and the inspector.
debugger-name-model = Name a model or a protocol; Enter alone lists the models.
debugger-which = Edit which?
    .preface = None of these observations has been sent to the model yet.
debugger-no-such-step = The steps go from 1 to { $last }.
debugger-no-step = There is no step yet.
rewrite-call = Edit the call's arguments, as TOML or JSON
rewrite-observation = Edit the observation that the model will get
rewrite-empty = The observation cannot be empty, because servers reject that.
rewrite-unchanged = Nothing was edited.
inspector-title = Step { $step } of { $last }
inspector-session = session { $session }
inspector-page =
    { $page ->
       *[Step] Step
        [Request] Request
        [Bytes] Bytes
        [Changes] Changes
        [Reply] Reply
        [Diff] Diff
        [Context] Context
        [Time] Time
    }
inspector-thinking = Thinking, so far
inspector-reply = Reply, so far
inspector-failed = This page cannot be shown

# The other layers.
layer-looking = Looking…
help-title = Keys
    .note = Esc closes this
help-slash = list the commands
help-at = attach a file
help-bang = run a command in your own shell
search-lead = Search:
search-no-match = No match
browser-title = Sessions
    .note = type to search tasks, files and traces
browser-count =
    { $scope ->
        [all] { $count } in all projects
       *[project] { $count } in this project
    }
browser-filter =
    { $filter ->
       *[Errors] , with errors
        [Repairs] , with repairs
        [Changes] , with changes
    }
browser-open = (open)
browser-marked = (to compare)
browser-forked = from { $place }:
browser-mark = Now press Ctrl+K on the other session.
browser-mark-fork = Now press Ctrl+K on the other session, or here to compare with its parent.
browser-no-match = No session matches.
browser-empty = No sessions in this project yet.
browser-preview = Preview
browser-project = Project
browser-fork = Fork
browser-in-all = In all
browser-totals =
    { $steps ->
        [one] 1 step
       *[other] { $steps } steps
    }, { $repairs ->
        [one] 1 repair
       *[other] { $repairs } repairs
    }, { $errors ->
        [one] 1 error
       *[other] { $errors } errors
    }
browser-changed = Changed
browser-delete = Delete session { $id }?
browser-deleted = Deleted session { $id }.
comparison-title = { $one } and { $other }
jobs-title = Jobs
jobs-empty = No jobs. Servers and other long-running commands appear here.
jobs-job = Job { $id }
jobs-command = Command
jobs-process = process { $pid }
jobs-running = running
jobs-waiting = waiting for input
jobs-waiting-hidden = waiting for hidden input
jobs-stays = stays after stepglass
jobs-ended = Job { $id } has ended: { $how }. Ctrl+T shows it.
form-as-typed = as typed
form-not-sent = Not sent yet. Choose a model first, and your text stays in the prompt.

# The tour's guide.
guide-stage = TOUR { $stage }/5
guide-task = The cart's total is wrong. Fix it.
guide-send = No model runs here: the replies are recorded. The screen and the tools are real, on a scratch project. Press { $send } to send the task.
guide-watch = Each thought, action and observation appears in the trace as it happens.
guide-tab = A change is waiting for you. Press Tab to review it.
guide-decide = Nothing is written until you decide. Press { $accept } to accept this change, or { $reject } to reject it.
guide-inspect = Tab goes to the trace, where ↑ and ↓ select a step. Then press { $inspect } to inspect it.
guide-inspector = 1 to 8 turn the pages, and 3 is the request byte for byte. ← and → change the step. Esc closes this.
guide-to-prompt = Press Esc to go back to the prompt.
guide-undo = Now type /undo and press Enter.
guide-accept-undo = An undo is previewed like any change. Press { $accept } to put the file back.
guide-end = That is all: trace, review, inspector and undo. { $quit } ends the tour.
