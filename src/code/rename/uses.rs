//! Adds what is known of types to the occurrences of a name: each one's class and receiver.

use std::collections::HashSet;

use super::infer::{STEPS, VAGUE_TYPES, type_head};
use super::occurrence::{Class, Occurrence, Receiver, Role};
use super::scan::Scanner;
use super::scopes::Uses;
use super::site::Site;
use crate::code::names::{is_capitalised, last_part, leading_path};
use crate::plain::is_listed;
use crate::syntax;

pub const CLASSES: &str = "class_definition class_declaration abstract_class_declaration class module \
    interface_declaration enum_declaration record_declaration annotation_type_declaration impl_item \
    trait_item struct_item enum_item union_item type_spec class_specifier struct_specifier union_specifier \
    type_alias_declaration type_definition";
/// Functions that hand their keyword arguments on to a function or a class that they are given.
const FORWARDERS: &str = "partial partialmethod replace call";

impl Scanner<'_> {
    /// The occurrences of `name` with their receivers. `None` past the limits of time, number or
    /// depth.
    pub fn uses(&self, name: &str) -> Option<Uses> {
        let mut uses = self.collect(name, |site| self.class(site))?;
        for occurrence in &mut uses.occurrences {
            if let Role::Access(receiver) | Role::DataKey(receiver) = &mut occurrence.role {
                *receiver = self.infer(receiver, STEPS);
            }
            if (self.stop)() {
                return None;
            }
        }
        // In `sum = sum(all)` the second is still the built-in one.
        let top = uses.top().filter(|_| is_listed(self.language.built_ins, name));
        let ready = top.and_then(|top| top.bindings.iter().map(|binding| binding.ready).min());
        let is_early = |found: &Occurrence| found.function == 0 && Some(found.place.start) < ready;
        uses.occurrences.retain(|found| !(matches!(found.role, Role::Use) && is_early(found)));
        Some(uses)
    }

    /// The functions from outside the project that are given the name of `uses` as a keyword.
    pub fn outside_callees(&self, uses: &Uses) -> HashSet<String> {
        let outside = |found: &Occurrence| {
            let callee = found.callee().filter(|callee| !is_listed(FORWARDERS, callee))?;
            let function = self.site(&found.place)?.child_text(3, "function");
            (self.path(function, found.place.start, STEPS) == Receiver::Library)
                .then(|| callee.into())
        };
        uses.occurrences.iter().filter_map(outside).collect()
    }

    /// The type that `site` belongs to.
    pub fn class(&self, site: &Site) -> Option<Class> {
        let named = |name| Class { name: last_part(type_head(name)).into(), ..Class::default() };
        if let Some(owner) = (self.language.detached_owner)(site) {
            return Some(named(owner));
        }
        let with_name =
            |level| Some((level, syntax::field(site.node(level), "name declarator type")?));
        let (level, name) =
            (1..).map_while(|level| site.enclosing(level, CLASSES)).find_map(with_name)?;
        let body = site.child(level, "body").map_or(name.end_byte(), |body| body.start_byte());
        let header =
            site.child(level, "trait").map_or(name.end_byte()..body, |base| base.byte_range());
        let mut class = named(site.text_of(name));
        for path in base_paths(self.text(header.clone())) {
            let is_outside = self.path(path, header.start, 1) == Receiver::Library;
            let base = last_part(path);
            if (is_outside || is_capitalised(base)) && !is_listed(VAGUE_TYPES, base) {
                class.has_outside_base |= is_outside;
                class.bases.push(base.into());
            }
        }
        Some(class)
    }
}

/// The names in a class's header that are not inside the brackets of a generic type.
fn base_paths(header: &str) -> Vec<&str> {
    // Ruby writes `< Base`, and nothing closes that.
    let mut rest = header.trim_start().strip_prefix("< ").unwrap_or(header);
    let (mut paths, mut depth) = (Vec::new(), 0usize);
    while !rest.is_empty() && paths.len() < 32 {
        let written = leading_path(rest, ".:");
        let path = written.trim_matches([':', '.']);
        paths.extend((depth == 0 && !path.is_empty()).then_some(path));
        let mut others = rest[written.len()..].chars();
        match others.next() {
            Some('<' | '[') => depth += 1,
            Some('>' | ']') => depth = depth.saturating_sub(1),
            Some('#') => break,
            _ => {}
        }
        rest = others.as_str();
    }
    paths
}
