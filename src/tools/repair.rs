//! The mistakes of a model that stepglass fixes, because they can mean only one thing.

use crate::plain;

/// The most repairs that are recorded for one reply.
const MAX_REPAIRS: usize = 32;
/// The most bytes that are kept of a name that the model wrote.
const MAX_NAME_BYTES: usize = 80;

/// One fix to a reply or to an edit. `Display` gives the phrase for the log and for the model.
#[derive(Clone, Debug, PartialEq, strum::Display)]
pub enum Repair {
    // In the form of a reply.
    #[strum(to_string = "read a call that came as text")]
    CallAsText,
    #[strum(to_string = "read a call in the model's own tags")]
    ModelTags,
    #[strum(to_string = "split a step written on one line")]
    StepOnOneLine,
    #[strum(to_string = "read a marker in another style")]
    MarkerStyle,
    #[strum(to_string = "dropped a result that the model made up")]
    InventedResult,
    #[strum(to_string = "took the step out of a code fence")]
    FencedStep,
    #[strum(to_string = "took the input out of a code fence")]
    FencedInput,
    #[strum(to_string = "read a JSON action")]
    JsonAction,
    #[strum(to_string = "read an input with no marker")]
    UnmarkedInput,
    #[strum(to_string = "read function-call syntax")]
    FunctionSyntax,
    #[strum(to_string = "read key=value pairs")]
    KeyValuePairs,

    // In the JSON of a call.
    #[strum(to_string = "quoted a key")]
    UnquotedKey,
    #[strum(to_string = "quoted a value")]
    UnquotedValue,
    #[strum(to_string = "closed a brace at the closing tag")]
    UnclosedBrace,
    #[strum(to_string = "dropped a trailing comma")]
    TrailingComma,
    #[strum(to_string = "read a Python literal")]
    PythonLiteral,
    #[strum(to_string = "read a string in other quotes")]
    OtherQuotes,
    #[strum(to_string = "dropped a comment")]
    Comment,
    #[strum(to_string = "kept raw line breaks or tabs in a string")]
    RawWhitespace,
    #[strum(to_string = "kept a backslash that escapes nothing")]
    StrayBackslash,
    #[strum(to_string = "decoded arguments that were encoded twice")]
    DoubleEncoded,
    #[strum(to_string = "unwrapped the arguments")]
    WrappedArguments,

    // In the names and types of a call.
    #[strum(to_string = "read {given} as {name}")]
    Alias { given: String, name: String },
    #[strum(to_string = "left out the unknown argument {given}")]
    UnknownArgument { given: String },
    #[strum(to_string = "took a bare value for {name}")]
    BareValue { name: String },
    #[strum(to_string = "converted {name} to its type")]
    Converted { name: String },

    // In the shape of a call, which is another agent's.
    #[strum(to_string = "read a patch")]
    Patch,
    #[strum(to_string = "read search and replace blocks as edits")]
    SearchBlocks,
    #[strum(to_string = "read a list of words as a command line")]
    Argv,
    #[strum(to_string = "read the timeout as milliseconds")]
    Milliseconds,
    #[strum(to_string = "read the pattern as a regex")]
    PatternAsRegex,

    // In the text of an edit.
    #[strum(to_string = "left out pasted line numbers")]
    LineNumbers,
    #[strum(to_string = "undid a second layer of escapes")]
    DoubleEscaped,
    #[strum(to_string = "fitted the indentation to the file")]
    Reindented,
    #[strum(to_string = "kept the file without a final newline")]
    NoFinalNewline,
    #[strum(to_string = "overlooked blanks at the ends of lines")]
    TrailingBlanks,
    #[strum(to_string = "took the file's own kind of quotes")]
    Requoted,
    #[strum(to_string = "kept the bytes that are not UTF-8")]
    KeptInvalidUtf8,
    #[strum(to_string = "kept the definitions that the model left out of the file")]
    KeptDefinitions,
    #[strum(to_string = "put the definition in its place in the file")]
    PlacedDefinition,
    #[strum(to_string = "matched `old` in the excerpt that the model was shown")]
    LocatedByExcerpt,

    // What a replacement across files left out. Each holds a short list of places.
    #[strum(to_string = "passed over as secret, too large or unreadable: {places}")]
    SkippedFiles { places: String },
    #[strum(
        to_string = "a pattern cannot see into macros, so use edit_file for what may match at {places}"
    )]
    SkippedMacros { places: String },
    #[strum(
        to_string = "cannot match text that is not ASCII in files that are not UTF-8: {places}"
    )]
    SkippedNonUtf8 { places: String },
    #[strum(
        to_string = "left the name in strings, comments or prose, or as something else's, in {places}"
    )]
    SkippedMentions { places: String },
}

impl Repair {
    /// The model wrote `given` for the tool or argument `name`.
    pub fn alias(given: &str, name: &str) -> Self {
        Self::Alias { given: short(given), name: short(name) }
    }

    pub(super) fn unknown_argument(given: &str) -> Self {
        Self::UnknownArgument { given: short(given) }
    }
}

fn short(name: &str) -> String {
    plain::one_line(name, MAX_NAME_BYTES)
}

/// The repairs that one reply or one edit needed, in order and without repeats.
#[derive(Debug, Default)]
pub struct Repairs(Vec<Repair>);

impl Repairs {
    pub fn note(&mut self, repair: Repair) {
        if self.0.len() < MAX_REPAIRS && !self.0.contains(&repair) {
            self.0.push(repair);
        }
    }

    /// Notes `repair` if it `applies`.
    pub fn note_if(&mut self, applies: bool, repair: Repair) {
        if applies {
            self.note(repair);
        }
    }

    pub fn remove(&mut self, repair: &Repair) {
        self.0.retain(|noted| noted != repair);
    }

    /// The phrase for each repair, as the `repaired` event holds them.
    pub fn phrases(&self) -> Vec<String> {
        self.0.iter().map(Repair::to_string).collect()
    }

    pub fn extend(&mut self, more: Self) {
        more.0.into_iter().for_each(|repair| self.note(repair));
    }
}

impl FromIterator<Repair> for Repairs {
    fn from_iter<I: IntoIterator<Item = Repair>>(all: I) -> Self {
        let mut repairs = Self::default();
        for repair in all {
            repairs.note(repair);
        }
        repairs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repair_is_noted_once_and_a_long_name_in_it_is_clipped() {
        let repair = Repair::alias(&"a".repeat(500), "path");
        let phrases = Repairs::from_iter([repair.clone(), repair]).phrases();
        assert_eq!(phrases, [format!("read {}… as path", "a".repeat(MAX_NAME_BYTES))]);
    }
}
