//! Adds what is known of types to the occurrences of a name: each one's class and receiver.

use std::collections::HashSet;

use super::infer::{STEPS, VAGUE_TYPES, type_head};
use super::occurrence::{Class, Occurrence, Receiver, Role};
use super::scan::{Scanner, Uses};
use super::site::{Site, is_capitalised, is_name_character, last_part};
use crate::plain::is_listed;

pub const CLASSES: &str = "class_definition class_declaration abstract_class_declaration class module \
    interface_declaration enum_declaration record_declaration annotation_type_declaration impl_item \
    trait_item struct_item enum_item union_item type_spec class_specifier struct_specifier union_specifier \
    type_alias_declaration type_definition";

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
        let top = uses.scopes.top().filter(|_| is_listed(self.language.built_ins, name));
        if let Some(ready) =
            top.and_then(|top| top.bindings.iter().map(|binding| binding.ready).min())
        {
            uses.occurrences.retain(|found| {
                !matches!(found.role, Role::Use) || found.function > 0 || found.place.start >= ready
            });
        }
        Some(uses)
    }

    /// The functions from outside the project that are given the name of `uses` as a keyword.
    pub fn outside_callees(&self, uses: &Uses) -> HashSet<String> {
        let outside = |found: &Occurrence| {
            let Role::Argument(callee) = &found.role else { return None };
            let site = self.site(found)?;
            let function = self.path(site.child_text(3, "function"), found.place.start, STEPS);
            // These hand their keywords on to a function or a class that they are given.
            let forwards = is_listed("partial partialmethod replace call", callee);
            (function == Receiver::Library && !forwards).then(|| callee.clone())
        };
        uses.occurrences.iter().filter_map(outside).collect()
    }

    pub fn class(&self, site: &Site) -> Option<Class> {
        let alone = |name: &str| Class {
            name: last_part(type_head(name)).into(),
            bases: Vec::new(),
            has_outside_base: false,
        };
        if let Some(owner) = (self.language.detached_owner)(site) {
            return Some(alone(owner));
        }
        let named = |level| {
            let name =
                ["name", "declarator", "type"].iter().find_map(|field| site.child(level, field));
            Some((level, name?))
        };
        let (level, name) =
            (1..).map_while(|level| site.enclosing(level, CLASSES)).find_map(named)?;
        let header = match site.child(level, "trait") {
            Some(implemented) => implemented.byte_range(),
            None => {
                name.end_byte()
                    ..site.child(level, "body").map_or(name.end_byte(), |body| body.start_byte())
            }
        };
        let mut class = alone(site.text(name));
        for base in base_paths(self.source.get(header.clone()).unwrap_or("")) {
            let is_outside = matches!(self.path(base, header.start, 1), Receiver::Library);
            if (is_outside || is_capitalised(last_part(base)))
                && !is_listed(VAGUE_TYPES, last_part(base))
            {
                class.has_outside_base |= is_outside;
                class.bases.push(last_part(base).into());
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
        let end = rest
            .find(|next| !is_name_character(next) && !".:".contains(next))
            .unwrap_or(rest.len());
        let path = rest[..end].trim_matches([':', '.']);
        paths.extend((depth == 0 && !path.is_empty()).then_some(path));
        let mut others = rest[end..].chars();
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
