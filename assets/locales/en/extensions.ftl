# Instructions, skills, commands, hooks and MCP servers.

page-extensions = Extensions
extensions-note = what is loaded, where it comes from, and about what it costs
extensions-none = There are no instructions, skills, commands, hooks or MCP servers.
    .where = stepglass reads AGENTS.md, CLAUDE.md, .agents/skills, .claude and .mcp.json, in the project and at home.
extensions-instructions = Instructions
extensions-skills = Skills
extensions-commands = Commands
extensions-hooks = Hooks
extensions-servers = MCP servers
extensions-other = Not used
extension-hook = Hook
extension-server = MCP server
extension-tokens = { $tokens } tokens
extension-tokens-used = { $used } tokens when used
extension-tokens-both = { $tokens } tokens, and { $used } when used
extension-untrusted = not trusted: see /trust, or `stepglass trust`
extension-skipped = skipped: { $why }
extension-starting = still starting
extension-server-failed = it { $cause }
extension-tools = { $count ->
    [one] 1 tool
   *[other] { $count } tools
}
extension-resources = resources
extension-imported-by = imported by { $importer }
extension-for-paths = for { $paths }
extension-ignored-fields = has no effect: { $fields }
extension-renamed = sent as /{ $name }, as { $other } has its name
extension-in-skip = the setting `skip` has it
extension-disabled = it is disabled
extension-from = from { $source }
extension-broken = cannot be loaded
extension-script-changed = its script has changed
extension-stray-skill = a skill is a folder with a file called SKILL.md
extension-no-such-tool = its matcher names no tool that stepglass has. Case counts, and a rule such as Bash(rm:*) belongs in `if`
extension-shadowed = { $other } takes its place
extension-same = it is the same as { $other }
extension-no-such-feature = stepglass has nothing like it
extension-no-widening = only stepglass's own settings can allow a command
extension-hook-event = stepglass runs only SessionStart, UserPromptSubmit, PreToolUse, PostToolUse and Stop
extension-hook-type = its type is { $kind }, and stepglass runs only commands
extension-server-type = its type is { $kind }, and stepglass speaks only stdio, http and sse
extension-hook-timeout = its timeout is no positive number of seconds
extension-bad-matcher = its matcher { $matcher } is no regular expression that stepglass can read
extension-no-command = it has no command
extension-no-url = it has no url
extension-no-object = it has no object `{ $key }`
extension-not-json = it is not JSON
extension-link = it is a link that leads out of the project, or to a likely secret
extension-open-front-matter = its front matter has no closing line of three dashes
extension-no-description = it has no description, so only /{ $name } can load it
extension-too-many = there are over { $most } of its kind
extension-no-file = there is no such file
extension-circle = the imports go in a circle, { $files }
extension-too-deep = it is over { $most } imports deep
extension-import-untrusted = it is { $why }. To allow that, type /trust or run `stepglass trust`
extension-more-faults = { $count } more are not loaded. /extensions and `stepglass doctor` list them.
extension-unsupported = Not used: { $names }. /extensions and `stepglass doctor` say why.
instructions-no-room = { $path } is not sent, as the other instructions leave it no room in the model's window.
skills-cut = The model's window is too small for the whole list of skills. It has { $offered } of { $count }, with short descriptions. /NAME loads any of them.
page-trust = Trust this project?
page-trust-import = Send this file to the model?
trust-nothing = Nothing in this project waits for trust.
trust-count = { $count ->
    [one] 1 item
   *[other] { $count } items
}
trust-programs = This project has hooks or MCP servers. If you trust them, they run with your rights and without asking, until they or their scripts change.
trust-programs-withheld = Some hooks or MCP servers in { $files } do not run, as they are not trusted. To see them, type /trust or run `stepglass trust`.
trust-import = { $importer } imports this file. If you trust that, the model gets it with every prompt.
trust-given = The project's hooks and MCP servers are trusted, until they change.
key-trust = trust all of this
    .hint = trust
key-distrust = do not trust it, and do not ask again
    .hint = don't ask again
label-hook = Hook
status-hooks = HOOK { $names }
cause-hook = a hook
read-guarded = guarded by a hook
event-hook = { $event } hook `{ $name }` { $verdict } ({ $ms } ms)
hook-passed = passed
hook-changed = changed the input
hook-asked = wants you asked
hook-blocked = blocked it
hook-objected = objected
hook-stopped = ended the turn
hook-failed = failed
hook-failed-to-guard = failed, and blocked nothing
hook-crlf = { $name } has the line endings of Windows (CRLF), which a shell cannot run. Save it with LF
hook-exports-unused = A hook has written variables to $CLAUDE_ENV_FILE, which commands do not get. Set them before you start stepglass.
hook-not-json = its output is not valid JSON: { $cause }
hook-script-changed = its script has changed since you trusted it, and is not run until you do so again with /trust
hook-no-sandbox = it did not run, as this system has no sandbox for it
hook-blocked-prompt = The prompt was not sent, as a hook blocked it: { $why }
hook-too-many-objections = Stop hooks have sent the model back { $count } times, which is the limit, so the turn ends here.
stopped-by-hook = a hook ended it: { $why }
event-expanded = filled in the saved prompt
event-skills = { $count ->
    [one] offered 1 skill
   *[other] offered { $count } skills
}
event-skill = loaded the skill { $name }
warning-mcp-unset = The MCP server { $server } gets { $variable } as text, as that variable is not set.
warning-mcp-key-withheld = The MCP server { $server } gets { $variable } as text, as a project's file is given no provider's key.
warning-mcp-partial = The MCP server { $server } broke off its list of tools. Those that it has listed are offered.
