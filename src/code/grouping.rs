//! Tells whether an expression that was moved is still one piece, or needs parentheses.

use std::ops::Range;

use tree_sitter::Tree;

use crate::plain::is_listed;

/// Words in the kinds of the nodes that what stands beside them can take apart.
const LOOSE: &str = "binary unary operator ternary conditional lambda arrow closure await yield range cast as \
    satisfies sequence comma reference pointer update instanceof union intersection assignment named";
/// The last words of the kinds that have such a word and are no expression.
const NOT_EXPRESSIONS: &str = "statement declarator specifier pattern imports clause";
/// The kinds that start with an operand and go on with a member, arguments or an index.
const POSTFIX: &str = "attribute member_expression field_expression selector_expression field_access \
    method_invocation call call_expression subscript subscript_expression index_expression slice_expression \
    element_reference array_access try_expression non_null_expression new_expression";

fn has_operator(kind: &str) -> bool {
    let is_other = is_listed(NOT_EXPRESSIONS, kind.rsplit('_').next().unwrap_or(kind));
    !is_other && kind.split('_').any(|word| is_listed(LOOSE, word))
}

/// Whether a node of this kind may need parentheses in another place.
pub fn is_loose(kind: &str) -> bool {
    has_operator(kind)
        || is_listed("expression_list object function_expression integer number", kind)
}

/// Whether a node of this kind is a call, a member or an index.
pub fn is_postfix(kind: &str) -> bool {
    is_listed(POSTFIX, kind)
}

/// Whether each child of a node of this kind has to stay one expression.
pub fn takes_operands(kind: &str) -> bool {
    has_operator(kind) && !kind.contains("assignment")
        || is_postfix(kind)
        || is_listed("for_in_clause if_clause", kind)
}

/// Whether the code at `place` is one node, or is only text.
pub fn is_whole(tree: &Tree, source: &str, place: &Range<usize>) -> bool {
    let Some(text) = source.get(place.clone()) else { return true };
    let (ahead, behind) = (source[..place.start].trim_end(), source[place.end..].trim_start());
    let (start, end) = (place.end - text.trim_start().len(), place.start + text.trim_end().len());
    let node = tree.root_node().descendant_for_byte_range(start, end).filter(|_| start < end);
    node.is_none_or(|node| match node.kind() {
        // An object after `=>` has become a body.
        "statement_block" => false,
        "object" if ahead.ends_with("=>") => false,
        _ if node.byte_range() == (start..end) => !node.has_error(),
        _ if node.child_count() == 0 => true,
        // The arguments of a Rust macro are not parsed.
        "token_tree" => {
            ahead.ends_with([',', ';', '(', '[', '{'])
                && behind.starts_with([',', ';', ')', ']', '}'])
        }
        kind => kind.contains("string") || kind.ends_with("comment"),
    })
}
