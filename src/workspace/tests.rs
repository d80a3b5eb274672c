//! Properties of a change, over files in every encoding that is kept.

use proptest::prelude::*;

use super::*;

fn encoded(text: &str, encoding: usize) -> Vec<u8> {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
    };
    match encoding {
        0 => text.into(),
        1 => format!("\u{feff}{text}").into(),
        2 => utf16(u16::to_le_bytes),
        3 => utf16(u16::to_be_bytes),
        4 => text.replace("\r\n", "\n").replace('\n', "\r").into(),
        // Windows-1252
        _ => text.chars().map(|ch| ch as u8).collect(),
    }
}

fn version(bytes: Vec<u8>) -> Option<Version> {
    Some(Version::file(Blob::new(bytes), 0o644))
}

fn change(before: Vec<u8>, after: Vec<u8>) -> Change {
    let file = FileChange::between(ProjectPath::new("a.txt"), version(before), version(after));
    Change { files: vec![file.compared()] }
}

/// A block of lines, what it may become, and whether it does.
type Block = (String, String, bool);

/// Blocks that differ, each after eight lines that no other block has.
fn blocks() -> impl Strategy<Value = Vec<Block>> {
    let block = ("([aé]{1,2}\r?\n){0,3}", "([bé]b\r?\n){0,3}", any::<bool>());
    prop::collection::vec(block.prop_filter("they differ", |(old, new, _)| old != new), 1..6)
}

fn joined(blocks: &[Block], is_new: impl Fn(&Block) -> bool, ends_open: bool) -> String {
    let spell = |(index, block): (usize, &Block)| {
        let fence: String = (0..8).map(|line| format!("{index}.{line}\n")).collect();
        fence + if is_new(block) { &block.1 } else { &block.0 }
    };
    blocks.iter().enumerate().map(spell).collect::<String>() + if ends_open { "end" } else { "" }
}

fn result(change: &Change, before: &[u8]) -> Vec<u8> {
    let after = change.files.first().and_then(|file| file.after.as_ref()?.content.bytes());
    after.unwrap_or(before).to_vec()
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_subset_of_hunks_gives_exactly_that_subset(blocks in blocks(), encoding in 0..6usize, open: bool) {
        let file = |is_new: fn(&Block) -> bool| encoded(&joined(&blocks, is_new, open), encoding);
        let (before, after) = (file(|_| false), file(|_| true));
        let change = change(before.clone(), after.clone());
        let taken: Vec<bool> = blocks.iter().map(|block| block.2).collect();
        prop_assert_eq!(change.parts().len(), blocks.len());
        prop_assert_eq!(result(&change.only(&taken), &before), file(|block| block.2));
        prop_assert_eq!(result(&change.reversed().only(&taken), &after), file(|block| !block.2));
    }

    #[test]
    fn changes_that_do_not_touch_merge_and_come_apart_again(blocks in blocks(), encoding in 0..6usize, open: bool) {
        let file = |is_new: fn(&Block) -> bool| encoded(&joined(&blocks, is_new, open), encoding);
        let ours = change(file(|_| false), file(|block| block.2)).files.remove(0);
        let (theirs, store) = (version(file(|block| !block.2)), Store::at("/absent".as_ref()));
        let both = ours.merged_into(theirs.as_ref(), &store).unwrap();
        prop_assert_eq!(&both, &version(file(|_| true)));
        prop_assert_eq!(ours.reversed().merged_into(both.as_ref(), &store).unwrap(), theirs);
    }

    #[test]
    fn an_edited_hunk_leaves_the_others_as_they_were(mut blocks in blocks(), encoding in 0..6usize, pick: prop::sample::Index) {
        let pick = pick.index(blocks.len());
        let file = |blocks: &[Block], is_new: fn(&Block) -> bool| encoded(&joined(blocks, is_new, true), encoding);
        let before = file(&blocks, |_| false);
        let mut change = change(before.clone(), file(&blocks, |_| true));
        let last = format!("{pick}.7\n");
        let draft = change.files[0].draft(pick).unwrap().replace(&last, &format!("{last}mine\n"));
        change.files[0] = change.files[0].redrafted(pick, &draft).unwrap().unwrap();
        blocks[pick].1.insert_str(0, "mine\n");
        let taken: Vec<bool> = blocks.iter().map(|block| block.2).collect();
        // A new line takes the ending of its neighbour, which may be either.
        let unix = |bytes: Vec<u8>| Text::decode(&bytes).unwrap().without_returns().0;
        prop_assert_eq!(unix(result(&change.only(&taken), &before)), unix(file(&blocks, |block| block.2)));
    }

    #[test]
    fn split_or_not_all_hunks_give_after_and_context_is_shown_once(
        before in "([abc]?\r?\n){0,40}[ab]?",
        after in "([abc]?\r?\n){0,40}[ab]?",
        context in prop::sample::select(vec![0, 3, 10, usize::MAX]),
    ) {
        let mut file = change(before.clone().into(), after.clone().into()).files.remove(0);
        file.split(0);
        prop_assert_eq!(file.with_hunks(|_| true).unwrap().after, file.after.clone());
        let [old, new] = [&before, &after].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let mut shown = Vec::new();
        for row in file.rows(context, old.len(), new.len()) {
            match row {
                DiffRow::Same { old: left, new: right } => {
                    prop_assert_eq!(old[left], new[right]);
                    shown.push(left);
                }
                DiffRow::Removed { old } => shown.push(old),
                DiffRow::Hunk(_) | DiffRow::Added { .. } => {}
            }
        }
        prop_assert!(shown.is_sorted_by(|one, next| one < next));
        prop_assert!(context < usize::MAX || before == after || shown.len() == old.len());
    }
}

#[test]
fn changes_to_neighbouring_lines_conflict() {
    let ours = change("a\nb\nc\n".into(), "A\nb\nc\n".into()).files.remove(0);
    let merged = |theirs: &str| {
        ours.merged_into(version(theirs.into()).as_ref(), &Store::at("/absent".as_ref())).ok()
    };
    assert_eq!(merged("a\nb\nC\n"), Some(version("A\nb\nC\n".into())));
    assert_eq!(merged("A\nb\nC\n"), Some(version("A\nb\nC\n".into())));
    for theirs in ["a\nB\nc\n", "x\nb\nc\n", "a\nnew\nb\nc\n", "\u{feff}a\nb\nc\n", "\0"] {
        assert_eq!(merged(theirs), None, "{theirs:?}");
    }
}

#[test]
fn both_forms_of_a_patch_number_their_hunks_alike() {
    let before: String = (1..=20).map(|line| format!("{line}\n")).collect();
    let after = format!("0\n{}", before.replace("\n15\n", "\n"));
    let change = change(before.into(), after.into());
    let expected = "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n\
        @@ -1,3 +1,4 @@\n+0\n 1\n 2\n 3\n\
        @@ -12,7 +13,6 @@\n 12\n 13\n 14\n-15\n 16\n 17\n 18\n";
    assert_eq!(change.patch(), expected);
    assert_eq!(change.files[0].git_patch(), expected.as_bytes());
}
