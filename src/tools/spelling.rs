//! The other names that models give to tools and arguments, and the other types they give values.

use serde_json::Value;

use crate::plain::is_listed;

/// Each tool with its other names, in lower case and with no separators.
const TOOLS: &[(&str, &str)] = &[
    (
        "read_file",
        "read readtextfile openfile viewfile view cat getfile notebookread readnotebook viewimage",
    ),
    ("list_files", "ls list listdir listdirectory glob findfiles find filesearch globfilesearch"),
    (
        "search_code",
        "search grep searchcodebase codebasesearch searchfiles grepsearch codesearch rg ripgrep searchfilecontent grepfiles",
    ),
    ("explain_concept", "explain finddefinition"),
    ("write_file", "write createfile writetofile savefile"),
    (
        "edit_file",
        "edit strreplace replaceinfile searchreplace multiedit replace replacestringinfile strreplaceeditor strreplacebasededittool texteditor notebookedit editnotebook",
    ),
    ("replace_pattern", "replaceall findandreplace"),
    ("delete_file", "removefile"),
    ("move_file", "move mv rename renamefile movepath"),
    ("apply_patch", "patch applydiff patchfile"),
    ("revert_change", "revert"),
    (
        "execute_command",
        "bash shell exec execute runcommand runshell runshellcommand runterminalcmd execcommand terminal shellcommand localshell executebash runinterminal",
    ),
    ("job", "jobs bashoutput killshell killbash writestdin taskoutput taskstop"),
    ("fetch_url", "webfetch fetch fetchwebpage readurl"),
    ("skill", "loadskill useskill activateskill"),
    ("subagent", "task agent spawnagent runsubagent"),
    ("update_plan", "todowrite setplan writetodos"),
    ("ask_user", "askfollowupquestion askuserquestion question"),
    ("give_up", "abort"),
];

/// Each argument with its other names, in lower case and with no separators.
const ARGUMENTS: &[(&str, &str)] = &[
    (
        "path",
        "filepath file filename targetfile absolutepath relativepath dir directory dirpath folder notebookpath targetdirectory relativeworkspacepath source src from oldpath sourcepath",
    ),
    ("to", "destination dest dst newpath target destinationpath targetpath"),
    ("offset", "startline start linestart fromline startlineoneindexed"),
    ("limit", "numlines maxlines linecount lines"),
    ("glob", "pattern include filepattern globpattern fileglob includepattern"),
    ("query", "pattern search text term keyword q searchterm searchquery"),
    ("context", "c contextlines"),
    ("before", "b beforecontext"),
    ("after", "a aftercontext"),
    ("ignore_case", "i caseinsensitive"),
    ("content", "contents text filetext filecontent newcontent code data body"),
    ("old", "oldstring oldstr oldtext oldcontent oldcode search find"),
    ("new", "newstring newstr newtext newcontent newcode replace replacement newsource inserttext"),
    ("all", "replaceall alloccurrences allowmultiple"),
    ("edits", "changes replacements"),
    ("count", "expectedreplacements"),
    ("cell", "cellid"),
    ("cell_action", "editmode"),
    ("start_line", "start linestart fromline firstline"),
    ("end_line", "end lineend toline lastline endlineoneindexedinclusive"),
    ("patch", "input patchtext diff content"),
    ("replacement", "replace new replacewith"),
    ("name", "symbol concept query identifier skill skillname"),
    ("id", "jobid job bashid shellid sessionid taskid"),
    ("text", "input chars"),
    ("items", "plan steps todos tasks goals"),
    ("question", "prompt text message"),
    ("reason", "message text explanation"),
    ("task", "prompt message query question"),
    ("url", "uri link address"),
    ("part", "page"),
    ("command", "cmd commandline shellcommand script"),
    ("cwd", "workingdirectory workingdir workdir directory dir dirpath"),
    ("background", "runinbackground isbackground"),
    ("timeout", "timeoutseconds timeoutsecs timeoutsec"),
];

/// Arguments that only comment on a call, or say how to show its result. Leaving one out cannot
/// change what the call does.
const HARMLESS: &str = "description explanation reason thought justification comment instructions \
    instruction prompt format requiresapproval yieldtimems maxoutputtokens maxlength \
    login taskprogress block";

/// `name` in lower case and with no separators.
pub(super) fn squashed(name: &str) -> String {
    name.chars().filter(|letter| !"_- ".contains(*letter)).flat_map(char::to_lowercase).collect()
}

/// The other names of the built-in tool `name`.
pub(super) fn tool_aliases(name: &str) -> &'static str {
    aliases(TOOLS, name)
}

/// Whether `given` is a name for `argument`.
pub(super) fn names(argument: &str, given: &str) -> bool {
    let given = squashed(given);
    squashed(argument) == given
        || !given.is_empty() && is_listed(aliases(ARGUMENTS, argument), &given)
}

fn aliases(table: &[(&str, &'static str)], name: &str) -> &'static str {
    table.iter().find(|(own, _)| *own == name).map_or("", |(_, others)| others)
}

/// Whether a call does the same without the argument `given`.
pub(super) fn is_harmless(given: &str) -> bool {
    is_listed(HARMLESS, &squashed(given))
}

/// `value` in the type that `field` asks for, if it was in another and can mean only one thing.
pub(super) fn converted(value: &Value, field: &Value) -> Option<Value> {
    let word = value.as_str().map(|text| text.trim().to_lowercase());
    match (field["type"].as_str()?, value, word.as_deref()) {
        ("string", Value::Number(number), _) if !number.is_f64() => Some(number.to_string().into()),
        ("string", _, Some(word)) => {
            let choices = field["enum"].as_array().filter(|choices| !choices.contains(value))?;
            choices.iter().find(|choice| *choice == word).cloned()
        }
        ("string", ..) => None,
        ("array" | "object", Value::String(text), _) if text.starts_with(['[', '{']) => {
            serde_json::from_str(text).ok()
        }
        (_, _, Some("" | "none" | "null")) => Some(Value::Null),
        ("boolean", _, Some(word)) => word.parse::<bool>().ok().map(Value::from),
        ("integer" | "number", _, Some(word)) => word.parse().ok().map(Value::Number),
        ("integer", Value::Number(number), _) if number.is_f64() => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0 && *float >= 0.0)?;
            Some((whole as u64).into())
        }
        _ => None,
    }
}
