//! Whether a prompt asks for a change in one place. In doubt it does not, and the model gets the conversation.

use itertools::Itertools;

use crate::focus::task::{ARROWS, Task, Token};
use crate::locate;
use crate::plain::{self, is_listed};

/// A prompt that wants something changed has a verb of change, or one of these.
const WISHES: &str = "should must shall need needs has instead not never always wrong wrongly bug broken \
    crash crashes fails failing error raise raises throw throws return returns gives ignores missing lacks \
    default defaults use give let allow accept support handle keep lower increase decrease reduce limit \
    mark decorate derive import reword turn swap switch drop skip please want shouldn doesn isn won \
    mustn cannot expect expected rather ought prefer become becomes treat cap append restore \
    disable enable stop prevent ensure validate reject strip trim clamp put undefined";
/// A first prompt of so many words that is no question reports a fault, unless it has one of those that follow.
/// A name from the code counts as several.
const REPORT_WORDS: usize = 9;
const PLEASANTRIES: &str = "thanks thank hello wonder wondering curious understand know";
/// A clause that begins with one of these is about more than one place.
const WIDE_VERBS: &str = "move split extract commit install refactor port translate";
const UNITS: &str = "function functions method methods class classes file files module modules";
const ELSEWHERE: &str = "docs documentation changelog readme tests callers";
const ASKING: &str =
    "what why how which where when who is are was does do did should would will any";
/// A prompt with one of these refers to an earlier turn.
const REFERRING: &str = "same again too previous earlier undo revert back";

pub fn is_one_change(task: &Task, is_first_turn: bool) -> bool {
    let is_wish =
        |token: &Token| locate::is_change_verb(&token.text) || token.text.ends_with("Error");
    let length: usize = task.tokens.iter().map(|it| if it.is_marked { 3 } else { 1 }).sum();
    let has_wish = task.says(WISHES)
        || task.tokens.iter().any(is_wish)
        || locate::is_polite_request(&task.prose)
        || !task.frames.is_empty()
        || ARROWS.iter().any(|arrow| task.prose.contains(arrow))
        || !task.prose.is_ascii()
        || is_first_turn && length >= REPORT_WORDS && !task.says(PLEASANTRIES);
    let lower = task.prose.to_lowercase();
    let is_forbidden = ["n't change anything", "not change anything", "tell me"]
        .iter()
        .any(|it| lower.contains(it));
    let is_referring = !is_first_turn && task.says(REFERRING);
    has_wish
        && !is_forbidden
        && (ends_in_remark(task) || !locate::is_question(&task.prose))
        && !is_referring
        && !is_wide(task)
}

/// Whether the only question in `task` is a remark behind a report, such as "Missing import?" or "Can you take a look?".
fn ends_in_remark(task: &Task) -> bool {
    let Some((report, last)) =
        task.prose.strip_suffix('?').and_then(|it| it.rsplit_once(". ").or(it.rsplit_once('\n')))
    else {
        return false;
    };
    let last = last.to_lowercase();
    let words = Vec::from_iter(plain::words(&last));
    let has_error =
        !task.frames.is_empty() || task.tokens.iter().any(|it| it.text.ends_with("Error"));
    let is_remark = match words.as_slice() {
        ["can" | "could", .., "look" | "too"] => true,
        ["can" | "could", rest @ ..] => rest.contains(&"instead"),
        [first, ..] => has_error && !is_listed(ASKING, first),
        [] => false,
    };
    is_remark && !locate::is_question(report)
}

fn is_wide(task: &Task) -> bool {
    let is_word =
        |token: &Token, list: &str| !token.is_quoted && is_listed(list, &token.text.to_lowercase());
    let follows = |leads: &str, reach: usize, nouns: &str| {
        let leads = task.tokens.iter().positions(|token| is_word(token, leads));
        let mut objects = leads.flat_map(|index| task.tokens.iter().skip(index + 1).take(reach));
        objects.any(|object| is_word(object, nouns))
    };
    let opens_clause = |token: &&Token| {
        !token.is_marked && is_listed("and then please now", &token.before)
            || token.before.is_empty() && !token.is_called
    };
    let is_command =
        |token: &Token| !is_listed("should must fails returns raises is", &token.after);
    let deletes_whole = task.tokens.iter().any(|token| {
        is_listed("delete remove", &token.before) && token.is_marked && !task.says("from in")
    });
    task.tokens
        .iter()
        .filter(opens_clause)
        .any(|token| is_word(token, WIDE_VERBS) && is_command(token))
        || task.says("everywhere throughout rid")
        || deletes_whole
        || follows("all every each", 2, UNITS)
        || follows("replace", 1, "all every")
        || follows("delete remove", 2, UNITS)
        || follows("add write create run", 3, "test tests")
        || follows("add write create", 2, "class file module")
        || follows("update write", 2, ELSEWHERE) && !task.prose.contains(".md")
        || locate::mentions(&task.prose).len() > 1
}

/// The tokens of a later clause that begins with a verb, as in "… and return it from parse".
pub fn second_clause(task: &Task) -> &[Token] {
    let is_verb = |token: &Token| {
        is_listed("and then", &token.before)
            && (locate::is_change_verb(&token.text) || is_listed("pass return", &token.text))
    };
    &task.tokens[task.tokens.iter().position(is_verb).unwrap_or(task.tokens.len())..]
}
