//! One place where a name is written, with the syntax round it.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::modules::Modules;
use super::occurrence::{Receiver, Role, TOP};
use crate::code::names::last_part;
use crate::plain::is_listed;
use crate::syntax;

/// A name inside more nodes than this is not looked at.
const MAX_DEPTH: usize = 500;
/// The kinds of node that call a function or a method.
pub const CALLS: &str = "call call_expression method_invocation";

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

    /// The text of the node at `level`.
    pub fn text(&self, level: usize) -> &'a str {
        self.text_of(self.node(level))
    }

    pub fn text_of(&self, node: Node) -> &'a str {
        syntax::text(node, self.source)
    }

    pub fn child(&self, level: usize, field: &str) -> Option<Node<'a>> {
        self.node(level).child_by_field_name(field)
    }

    /// The text of a child, or nothing if there is no such child.
    pub fn child_text(&self, level: usize, field: &str) -> &'a str {
        self.child(level, field).map_or("", |child| self.text_of(child))
    }

    /// The range of the body of the node at `level`, or of all of it if it has none.
    pub fn body(&self, level: usize) -> Range<usize> {
        self.child(level, "body").unwrap_or(self.node(level)).byte_range()
    }

    /// The text of the node at `level` ahead of the name.
    pub fn head(&self, level: usize) -> &'a str {
        self.source.get(self.range(level).start..self.place.start).unwrap_or("")
    }

    /// The file up to the name, without the blanks next to it.
    pub fn before(&self) -> &'a str {
        self.source[..self.place.start].trim_end()
    }

    /// The file after the name, without the blanks next to it.
    pub fn after(&self) -> &'a str {
        self.source[self.place.end..].trim_start()
    }

    /// Where the node at `level` stands: the kind of its parent, and the field that it fills there.
    pub fn slot(&self, level: usize) -> (&'a str, &'a str) {
        (self.kind(level + 1), self.path.get(level).map_or("", |(_, field)| field))
    }

    /// Whether the node at `level` stands in one of `slots`, each a parent's `kind` or `kind.field`.
    pub fn is_in(&self, level: usize, slots: &str) -> bool {
        let (parent, field) = self.slot(level);
        let fits = |slot: &str| slot == parent || slot.split_once('.') == Some((parent, field));
        slots.contains(parent) && slots.split(' ').any(fits)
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
        Receiver::expression(self.child(level, field))
    }

    /// The type that the node at `level` is declared with.
    pub fn written_type(&self, level: usize) -> Receiver {
        let is_inferred = matches!(self.child_text(level, "type"), "var" | "auto");
        Receiver::annotation(self.child(level, "type").filter(|_| !is_inferred))
    }

    /// What the node at `level` declares: by its type, or else by the expression in `field`.
    pub fn declared(&self, level: usize, field: &str) -> Receiver {
        self.written_type(level).or(self.expression(level, field))
    }

    /// The role of a name that only refers to something.
    pub fn reference(&self) -> Role {
        if self.kind(0) == "type_identifier" { Role::TypeUse } else { Role::Use }
    }

    /// Whether the name is among the arguments of a call of one of `functions`.
    pub fn is_passed_to(&self, functions: &str) -> bool {
        let call = self.enclosing(1, CALLS).filter(|&level| level <= 4);
        let callee = call.and_then(|level| syntax::field(self.node(level), "function method name"));
        let callee = callee.filter(|callee| callee.end_byte() <= self.place.start);
        callee.is_some_and(|callee| is_listed(functions, last_part(self.text_of(callee))))
    }
}
