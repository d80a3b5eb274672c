## The heading of a preview

undo-title = Undo “{ $task }”
undo-title-redo = Redo “{ $task }”
undo-title-finish = Finish “{ $task }”
undo-title-rewind = New session: { $fork }
undo-title-changes = Changes of “{ $task }”

## What a plan leaves alone. The model is given the English of these two when a revert is refused.

undo-left =
    .conflict = Changed since in a way that conflicts, so left alone: { $files }
    .edited = Shown as it was written; the hunks that you have edited since cannot be taken back: { $files }
    .in-use = A program has this database open, so it is left alone: { $files }
    .other-writer = Kept, as another program seems to have written it: { $files }
    .moved-in = Kept, as it was moved in from elsewhere and has no other copy: { $files }
    .last-copy = Kept, as it may be all that is left of { $source }: { $files }
    .stash = Kept, as it came from a stash that is gone: { $files }
    .changed-since = Kept, as it is an ignored file that has changed since: { $files }
    .database = Kept, as the database has changed since or was not saved whole: { $files }
    .uncovered = No checkpoint covers this, so it is not taken back: { $files }
undo-uncovered =
    .new = { $path } (new)
    .changed = { $path }
    .removed = { $path } (removed or moved)
    .rebuildable = { $path }
    .built = { $path }
    .unchecked = { $path } (too large to check)
    .after-crash = { $path } (changed after the crash)
    .everything = what commands did with no checkpoint
    .new-files = any new files, as no second checkpoint could be taken
    .described = { $path }

## Further notes on a plan

undo-head-stays = git's HEAD moved from { $from } to { $to } while a command ran. That stays: only files go back.
undo-stash-stays = A command added an entry to git's stash. That stays.
undo-stays-staged = A command staged changes in git's index. They stay staged: see `git status`.
undo-later-turns = During later turns only build output changed, or files that another program wrote. That stays: { $files }
undo-other-sessions = It also takes back what other sessions have changed since: { $sessions }

## Results

undo-undid = Undid “{ $task }”: { $files }
undo-and-caches = { $files }, and { $count ->
        [one] 1 file of a cache
       *[other] { $count } files of caches
    }
undo-redid = Redid “{ $task }”: { $files }
undo-finished = Finished “{ $task }”: { $files }
undo-took-back = Took back from “{ $task }”: { $files }
undo-skipped = Nothing to restore for “{ $task }”; skipped.

## Why nothing is written

undo-no-turn = no turn in this project has changes that are still in place
undo-nothing = nothing to undo: { undo-no-turn }
undo-nothing-here = { undo-nothing }. Turns from before this folder had its own .git are undone from { $top }
undo-nothing-to-redo = nothing to redo: no turn is undone
undo-nothing-to-finish = no change was cut short here, so there is nothing to finish
undo-ledger-damaged = the last line of { $path } is damaged, so the latest change is not known. Remove that line to use the earlier records.
undo-refused = nothing was written: { $reason }, or use `{ $command } --force` to go ahead anyway.
undo-rewind-refused = the files cannot be rewound: { $reason }, or rewind only the conversation.
# The reasons for those two. The model is given the English when a revert is refused.
undo-git =
    .branch = branch { $name }
    .commit = commit { $name }
    .unfinished = a git { $command } is under way. Finish it, or run `git { $command } --abort`, first
    .switched = git switched away from { $there } while a command ran, so that would put its files on { $here }. Switch back first
    .other-branch = those changes were made on { $there }, and you are now on { $here }. Switch back first
    .stashed = the changes to { $files } are not in the files, and seem to be in git's stash. Run `git stash pop` first
    .left-behind = the changes to { $files } were made on { $there }, and are not on { $here }. Switch back first
    .reset = the changes to { $files } are no longer in the files, after a git reset or a commit on another branch. Bring them back first if you still want them
undo-obstacle-conflict = because of a conflict: { $files } changed since, at the same lines. Resolve that by hand
undo-obstacle-in-use = because a program has the database { $files } open. Close that program

## After a crash. $prefix is "/" on the screen, and "stepglass " on the command line.

undo-crash-command = stepglass was stopped while a command ran, which changed { $files }. `{ $prefix }undo` takes that turn back.
undo-crash-write =
    { $cause ->
        [undo] An undo
        [redo] A redo
       *[change] A change
    } was cut short after { $written } of { $count ->
        [one] 1 file
       *[other] { $count } files
    }; each is wholly old or wholly new. `{ $prefix }finish` writes the rest, and `{ $prefix }{ $back }` takes it back.

## What a command's checkpoint leaves out

coverage-none = No checkpoint: this folder holds over { $size } or { $files } files, so undo cannot take back what a command does.
coverage-gaps = Undo does not cover { $gaps }.
coverage-large = what is too large
coverage-history = git's history
coverage-outside = what this changes outside the project
coverage-private = hidden and secret files in your home folder
coverage-elsewhere = the rest of this large repository
coverage-unreadable = unreadable or special files

## What the lines of a diff do not show

hunk-too-long = too many lines change to show them all
hunk-only-line-endings = only line endings change
hunk-only-whitespace = only whitespace changes
remark-file = a file
remark-folder = a folder
remark-link = a link
remark-nothing = nothing
remark-becomes = { $old } becomes { $new }
remark-mode = mode { $old } becomes { $new }
remark-binary = binary or large: { $old } becomes { $new }
remark-no-lines = no lines
remark-unavailable = too large to show, or missing from the store
remark-links-change = its hard links change with it: { $files }
remark-link-cut = its hard link to a file elsewhere is cut, and that file stays as it is
remark-moved = moved from { $path }
encoding-unmarked = text with no byte-order mark
encoding-utf8-marked = UTF-8 with a byte-order mark
encoding-with-returns = { $name } and CR line endings

# /commit

commit-no-repository = The project is not in a git repository. Run !git init first.
commit-unreadable = git cannot read this repository. !git status says why.
commit-unfinished = A { $command } is in progress, and a commit now would become a part of it. Finish it, or run !git { $command } --abort.
commit-unmerged = { $path } has a conflict in git. Resolve it and stage it first.
commit-in-plan-mode = Nothing is committed in plan mode. /plan turns it off.
commit-no-turn = Nothing to commit: the model has not changed a file yet.
commit-undone = Nothing to commit: “{ $task }” has been undone. /redo brings it back, and /commit session takes what earlier turns changed.
commit-nothing-left = Nothing is left to commit of “{ $task }”: its changes are committed, taken back or ignored by git. /commit session takes what earlier turns changed.
commit-no-message = The model wrote no commit message, so here is a plain one: { $cause }
commit-no-words = its reply was empty or cut off
commit-outdated = Nothing was committed: the files or the branch changed during the review. Run /commit again.
commit-no-scratch = Nothing was committed, as no temporary file could be written: { $cause }. Free some space, or set TMPDIR.
commit-detached = a detached HEAD
commit-of-turn = commits “{ $task }” to { $branch }
commit-of-turns = commits { $count } turns to { $branch }
commit-mixed = This also commits your own uncommitted changes, which cannot be told apart from the model's, in:
commit-secret = These new files are likely to hold secrets:
commit-partial = Other changes to these files stay uncommitted:
commit-left-out = Left out, as ignored, built or in another repository:
