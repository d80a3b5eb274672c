//! Whether a call that stands in prose is meant, or only shown.

use super::text::head;

// Each of these is a list of phrases with a bar between them.
const ANNOUNCES: &str = "i'll |i will |let me |let's |i need to |i'm going to |我来|让我";
const SHOWS: &str = "show|explain|demonstrat";
const EXAMPLE: &str = "for example|for instance|an example|example:|e.g.|illustrat|例如|示例|比如";
const MAYBE_EXAMPLE: &str =
    "would|could|like|such as|format|syntax|as follows|do not|don't|never|avoid|格式";
/// How a made-up result starts, besides the protocol's own marker.
const RESULTS: &str = "result:|output:|response:|tool result|tool output|tool response|结果|输出|\
    <tool_re|<tool_out|<result|<output|<observation|<function_result|[tool_result|<｜tool▁output";

/// The last line of prose ahead of a call, in lower case.
pub struct LeadIn {
    line: String,
    /// Whether the call goes on in the same sentence.
    runs_on: bool,
}

impl LeadIn {
    /// The lead-in at the end of `prose`, unless that is blank.
    pub fn of(prose: &str) -> Option<Self> {
        let near = &prose[prose.floor_char_boundary(prose.len().saturating_sub(300))..];
        let end = near.trim_end();
        let runs_on =
            !near[end.len()..].contains('\n') && !end.ends_with(['.', '!', '。', ':', '：']);
        let line = end.rsplit('\n').next().filter(|line| !line.is_empty())?;
        Some(Self { line: line.to_lowercase().replace('’', "'"), runs_on })
    }

    fn has(&self, signs: &str) -> bool {
        signs.split('|').any(|sign| self.line.contains(sign))
    }

    /// Whether it leads straight into what follows.
    pub fn introduces(&self) -> bool {
        self.runs_on || self.line.ends_with([':', '：'])
    }

    /// Whether it says that the model is about to act.
    pub fn announces(&self) -> bool {
        self.has(ANNOUNCES) && !self.has(SHOWS) && !(self.has(EXAMPLE) && self.introduces())
    }

    /// Whether the call is only an example. `followed` says that prose goes on after it. In doubt a
    /// read is run, and a call that `proposes` is not.
    pub fn shows_example(&self, followed: bool, proposes: bool) -> bool {
        let is_hinted = self.has(MAYBE_EXAMPLE) && (followed || proposes);
        let is_embedded = followed && (proposes || self.runs_on);
        self.introduces() && !self.announces() && (self.has(EXAMPLE) || is_hinted || is_embedded)
    }
}

/// Whether `text` starts like the result of a call.
pub fn is_result(text: &str) -> bool {
    let start = head(text, 40).trim_start_matches(['*', '#', ' ']).to_lowercase().replace('*', "");
    RESULTS.split('|').any(|sign| start.starts_with(sign))
}
