# Other agents: those that stepglass runs, and the logs that it imports.

agent-not-installed = --agent { $name } needs the program { $program }, which is not on the PATH. Install it with: npm install -g { $package }
agent-unknown = there is no agent or program called { $name }. Give claude, codex, gemini, opencode, or the command of an agent that speaks ACP.
agent-masked-command = the command of that session's agent had a secret in it, which was not saved. Give it again with --agent.
agent-no-such-setting = { $flag } needs the built-in loop, and cannot hold for another agent. Leave it out, also of your settings, or leave out --agent.
agent-no-sandbox = The sandbox cannot confine the commands of another agent, so each one that it asks about needs approval.
agent-cannot = The agent asks its model by itself, so stepglass cannot stop, change or summarise its requests.
agent-no-request = Step { $step } is { $agent }'s, which does not tell stepglass what it sends to its model.
agent-no-replay = that session is { $agent }'s, and only the replies to stepglass's own requests can be replayed.
agent-no-pictures = The agent takes no pictures, so it gets only their names.
agent-not-started = { $name } could not be started: { $cause }.
agent-ended = { $name } has ended unexpectedly. Send the prompt again to restart it.
agent-garbled = { $name } was stopped, as it wrote something that is not ACP: “{ $line }”. Check that the command starts it in its ACP mode.
agent-too-large = { $name } was stopped, as it sent more than any turn needs: a message of 64 MiB, a reply of 8 MiB, or 1,000 calls at once.
agent-silent = { $name } was stopped, as it had been silent for { $seconds } s; timeouts.first_token sets that wait. If it never answers, check that the command starts it in its ACP mode.
agent-not-signed-in = { $name } says: “{ $words }”. If you are not signed in, do that in its own program, or set its key in the environment.
agent-refused = { $name } has failed, and says: { $words }
agent-other-version = { $name } speaks version { $version } of ACP, and stepglass speaks 1.
agent-no-such-model = { $name } does not take the model { $model }. { $count ->
    [0] Leave out --model.
   *[other] It has: { $models }.
}
agent-last-output = Its last output:
agent-killed = The agent did not stop when it was told to, and has been ended. The next prompt starts it again.
agent-stray-line = The agent wrote a line that is not ACP, and went on: “{ $line }”
agent-no-checkpoint = The agent was stopped, as its changes could not be saved for undo: { $cause }. Free some space in stepglass's data folder.
agent-unwatched = Undo covers only the edits that the agent asks about: { $why }
agent-unplaced-edit = It has not said enough to show this in the file, so it is all or nothing. The trace will have what it wrote.
agent-guarded-edit = It may change settings, a whole folder, or what is outside the project, where undo does not reach.
agent-file-deleted = { $path } is deleted
agent-file-unshown = { $path } is changed, moved or deleted
agent-tokens = { $input } tokens of context
run-by-agent = carried out by the agent itself
diff-title-call = Call
decision-not-asked = without asking
decision-imported = as the log has it
decider-imported = the log does not say
cause-unasked = without asking, the agent
stopped-by-agent = the agent has broken off its turn, as some do after a rejection
status-starting-agent = STARTING AGENT
event-model-of-agent = { $name } in { $agent }
event-agent-window = , with a window of { $window } tokens
page-growth = The tokens of each request, as the agent reports them
    .unknown = The agent has not said how full its context is.
welcome-agent =
    Say what you want `{ $agent }` to do in `{ $project }`.

    - What it asks permission for is reviewed here, hunk by hunk.
    - **It may also write without asking.** The trace marks that, and `/undo` takes it back.
    - It keeps its requests to itself, so these do not work: their bytes, pauses and breakpoints, `/model`, `/compact`, `/profile`, `/resample` and replay.
trust-agent-files = The agent would run what these files of the project say, or take permissions from them, with your rights and without asking. It starts only if you trust them, until they change.
trust-agent-files-in-brief = Another agent, under --agent, would run what these files say. `stepglass trust --agent NAME` shows them.
trust-agent-files-title = Files of other agents
trust-agent-withheld = The agent does not start, as it would run files of this project that are not trusted: { $files }. To see them, type /trust or run `stepglass trust --agent { $agent }`.
import-read-only = Session { $id } is imported from { $agent }, so it is read-only.
import-skipped = { $count ->
    [one] 1 line was
   *[other] { $count } lines were
} skipped: { $kinds }.
import-summary = Read { $steps ->
    [one] 1 step
   *[other] { $steps } steps
} of { $agent }.
import-other-kind = { $file } is { $kind }. `import` reads the logs of Claude Code, Codex and pi, and ATIF files.
import-no-conversation = { $file } is a log of { $agent }, but has no prompt and no reply.
remark-excerpt = the log has only these lines
patch-partial = Left out, as the log has only some of their lines: { $paths }.
browser-log = log
browser-not-imported = That log is the agent's own, and stepglass has no copy of it.
