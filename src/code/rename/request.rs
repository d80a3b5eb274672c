//! The two names of a rename.

use crate::code::names::is_name_character;
use crate::plain;

const LONGEST_NAME: usize = 1000;

/// The old and the new name of a rename.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The type in `Type.old`.
    pub owner: Option<&'a str>,
    pub old: &'a str,
    pub new: &'a str,
}

impl<'a> Request<'a> {
    /// Parses and checks the two names. The error is for the model.
    pub fn new(query: &'a str, replacement: &'a str) -> Result<Self, String> {
        let (owner, old) = split_owner(query);
        let (new_owner, member) = split_owner(replacement);
        let new = if new_owner == owner { member } else { replacement };
        if old.len().max(new.len()) > LONGEST_NAME {
            Err(format!("The name is too large: the limit is {LONGEST_NAME} bytes."))
        } else if !is_name(old) || !owner.is_none_or(is_name) {
            Err("In mode symbol the query is one bare name, or `Type.member`.".into())
        } else if !is_name(new) {
            let new = plain::one_line(new, 80);
            Err(format!(
                "`{new}` is not a name. To put other code in a name's place, use mode ast."
            ))
        } else if old == new {
            Err("The new name is the same as the old one.".into())
        } else {
            Ok(Self { owner, old, new })
        }
    }
}

/// Splits `Type.member` or `Type::member`. A bare name has no owner.
fn split_owner(name: &str) -> (Option<&str>, &str) {
    let (owner, member) = name.split_once("::").or(name.split_once('.')).unzip();
    (owner, member.unwrap_or(name))
}

fn is_name(name: &str) -> bool {
    name.chars().all(is_name_character) && name.starts_with(|first: char| !first.is_numeric())
}
