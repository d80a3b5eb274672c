//! Tells a member's name that only this project would choose from one that any library might have.

use crate::plain::{is_listed, name_words};

/// The words of which libraries and data formats build their members' names.
const COMMON_WORDS: &str = "abort absolute access add address after agent all and any append arg args array async \
    attr attribute attributes auth base before begin bind bit block body bool buffer build byte bytes cache call \
    called can cancel case change char check child children class clear click client close code column columns \
    command commit config connect connection content context copy count create created current cursor data date \
    day days debug decode default delete dict dir directory document done drop dump element elements empty enable \
    enabled encode end entry env equal error errors event exc exec execute exists exit fetch field fields file files \
    filter find first flag flags float flush for format frame from full get group handle handler has hash head \
    header headers height help host html index info init inner input insert int into item items iter join json \
    key keys kind last left len length level line lines link list listen listener load local locale lock log \
    lower make many map match max message meta method min mode model modified module mtime mut name names new next \
    node nodes none not now nsec num number object offset once one open option options outer output page param \
    params parent parse part path peer point pop port pos position prefix prevent process propagation property \
    push put query queue raise range raw read ready ref relative remote remove replace request reset resolve \
    response result return right root row rows run save scroll search sec seconds select selector send server \
    session set size socket some sort source split stack start starts state status stop str stream string style \
    suffix symbolic symlink sync table tag target task text thread time timeout timestamp token top total type \
    update updated upper uri url usec user utc valid value values version view wait width window with write zone";

/// Whether `name` has several words, and one of them is the project's own.
pub fn is_distinctive(name: &str) -> bool {
    let words = name_words(name);
    words.len() > 1 && words.iter().any(|word| word.len() > 2 && !is_listed(COMMON_WORDS, word))
}

/// Whether `source` has `name` as data or as a command's option, whose parsed form has such a field.
pub fn is_data(source: &str, name: &str) -> bool {
    let option = format!("--{}", name.replace('_', "-"));
    let forms = [format!("\"{name}\""), format!("'{name}'"), format!("--{name}"), option];
    forms.iter().any(|form| source.contains(form))
}
