//! One place where a name is written, with the syntax round it.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::modules::Modules;
use super::occurrence::{Receiver, TOP};
use crate::plain::is_listed;

/// A name inside more nodes than this is not looked at.
const MAX_DEPTH: usize = 500;

/// One occurrence of a name, with the path to it in the syntax tree.
pub struct Site<'a> {
    pub source: &'a str,
    pub modules: &'a Modules,
    pub place: Range<usize>,
    /// The innermost node that holds the name, and then each node round it, with the field that it
    /// fills in the next. An index into this is called a level.
    path: Vec<(Node<'a>, &'a str)>,
}

impl<'a> Site<'a> {
    /// The site at `place`, or `None` if it is nested too deep.
    pub fn find(
        tree: &'a Tree,
        source: &'a str,
        modules: &'a Modules,
        place: Range<usize>,
    ) -> Option<Self> {
        let mut cursor = tree.walk();
        let mut path = vec![(cursor.node(), "")];
        while cursor.goto_first_child_for_byte(place.start).is_some() {
            while cursor.node().end_byte() <= place.start && cursor.goto_next_sibling() {}
            if !cursor.node().byte_range().contains(&place.start) {
                break;
            } else if path.len() > MAX_DEPTH {
                return None;
            }
            path.push((cursor.node(), cursor.field_name().unwrap_or("")));
        }
        path.reverse();
        Some(Self { source, modules, place, path })
    }

    pub fn name(&self) -> &'a str {
        &self.source[self.place.clone()]
    }

    /// Whether the name is all of its node, and not a word in a string or a part of a longer name.
    pub fn is_token(&self) -> bool {
        self.range(0) == self.place
    }

    /// The node at `level`, or the root if there are fewer levels.
    pub fn node(&self, level: usize) -> Node<'a> {
        self.path[level.min(self.path.len() - 1)].0
    }

    pub fn kind(&self, level: usize) -> &'a str {
        self.path.get(level).map_or("", |(node, _)| node.kind())
    }

    pub fn range(&self, level: usize) -> Range<usize> {
        self.node(level).byte_range()
    }

    pub fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or("")
    }

    pub fn child(&self, level: usize, field: &str) -> Option<Node<'a>> {
        self.node(level).child_by_field_name(field)
    }

    /// The text of a child, or nothing if there is no such child.
    pub fn child_text(&self, level: usize, field: &str) -> &'a str {
        self.child(level, field).map_or("", |child| self.text(child))
    }

    /// The text of the node at `level` ahead of the name.
    pub fn head(&self, level: usize) -> &'a str {
        self.source.get(self.range(level).start..self.place.start).unwrap_or("")
    }

    pub fn before(&self) -> &'a str {
        self.source[..self.place.start].trim_end()
    }

    pub fn after(&self) -> &'a str {
        self.source[self.place.end..].trim_start()
    }

    /// Whether the node at `level` stands in one of `slots`, each a parent's `kind` or `kind.field`.
    pub fn is_in(&self, level: usize, slots: &str) -> bool {
        let parent = self.kind(level + 1);
        let field = self.path.get(level).map_or("", |step| step.1);
        !parent.is_empty()
            && slots.contains(parent)
            && slots.split(' ').any(|slot| match slot.split_once('.') {
                Some(slot) => slot == (parent, field),
                None => slot == parent,
            })
    }

    /// The level of the outermost node that is reached from the name through `slots` alone.
    pub fn climb(&self, slots: &str) -> usize {
        (0..).take_while(|&level| self.is_in(level, slots)).count()
    }

    /// The lowest level from `level` on whose node stands in one of `slots`.
    pub fn inside(&self, level: usize, slots: &str) -> Option<usize> {
        (level..self.path.len()).find(|&level| self.is_in(level, slots))
    }

    /// The lowest level from `level` on whose node is of one of `kinds`.
    pub fn enclosing(&self, level: usize, kinds: &str) -> Option<usize> {
        (level..self.path.len()).find(|&level| is_listed(kinds, self.kind(level)))
    }

    /// All of the nearest node of one of `kinds` from `level` on, or else the top of the file.
    pub fn scope(&self, level: usize, kinds: &str) -> Range<usize> {
        self.enclosing(level, kinds).map_or(TOP, |level| self.range(level))
    }

    /// Like [`Self::scope`], but only from `start` on.
    pub fn scope_from(&self, start: usize, level: usize, kinds: &str) -> Range<usize> {
        self.enclosing(level, kinds).map_or(TOP, |level| start..self.range(level).end)
    }

    /// The expression in a field of the node at `level`.
    pub fn expression(&self, level: usize, field: &str) -> Receiver {
        self.child(level, field)
            .map_or(Receiver::Unknown, |node| Receiver::Expression(node.byte_range()))
    }

    /// What the node at `level` declares: by its type, or else by the expression in `field`.
    pub fn declared(&self, level: usize, field: &str) -> Receiver {
        match self.child(level, "type").filter(|node| !is_listed("var auto", self.text(*node))) {
            Some(annotation) => Receiver::Annotation(annotation.byte_range()),
            None => self.expression(level, field),
        }
    }

    /// Whether the name is among the arguments of a call of one of `functions`. The nearest node of
    /// the kind `call` is that call, and it has its function in `field`.
    pub fn is_passed_to(&self, call: &str, field: &str, functions: &str) -> bool {
        let callee = self
            .enclosing(1, call)
            .filter(|&level| level <= 4)
            .and_then(|level| self.child(level, field));
        callee.is_some_and(|callee| {
            callee.end_byte() <= self.place.start
                && is_listed(functions, last_part(self.text(callee)))
        })
    }
}

pub fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || "_$".contains(character)
}

/// The last name in a path: `c` in `a.b.c` or `a::b::c`.
pub fn last_part(path: &str) -> &str {
    path.rsplit(|ch| !is_name_character(ch) && ch != '?').next().unwrap_or("")
}

/// The name that `text` starts with.
pub fn first_part(text: &str) -> &str {
    text.split(|ch| !is_name_character(ch)).next().unwrap_or("")
}

pub fn is_capitalised(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

pub fn has_word(text: &str, word: &str) -> bool {
    text.split(|ch| !is_name_character(ch)).any(|found| found == word)
}
