//! These hold the source and the catalogues of every language to each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use ast_grep_language::{LanguageExt, SupportLang};
use fluent_syntax::ast::{Entry, Pattern};
use regex::Regex;

use super::*;

/// The variables of each message, and of each attribute as `message.attribute`.
type Catalogue = BTreeMap<String, BTreeSet<String>>;

fn files(folder: &str) -> Vec<String> {
    let walk = ignore::Walk::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).flatten();
    let paths = walk.map(ignore::DirEntry::into_path);
    let paths = paths.filter(|path| path.is_file() && !path.ends_with("locale/tests.rs"));
    paths.map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

fn catalogue(tag: &str) -> Catalogue {
    let variable = Regex::new(r#"VariableReference \{ id: Identifier \{ name: "(\w+)""#).unwrap();
    let variables = |pattern: &Pattern<&str>| {
        variable.captures_iter(&format!("{pattern:?}")).map(|found| found[1].to_owned()).collect()
    };
    let source = files(&format!("assets/locales/{tag}")).join("\n");
    let resource = fluent_syntax::parser::parse(source.as_str()).map_err(|(_, errors)| errors);
    let (mut catalogue, mut ids) = (Catalogue::new(), BTreeSet::new());
    for entry in resource.unwrap().body {
        let Entry::Message(message) = entry else { continue };
        let id = message.id.name;
        assert!(ids.insert(id), "{tag} has {id} twice");
        catalogue.extend(message.value.map(|value| (id.into(), variables(&value))));
        for attribute in message.attributes {
            catalogue.insert(format!("{id}.{}", attribute.id.name), variables(&attribute.value));
        }
    }
    catalogue
}

/// The id and the names of the arguments of each `t!` in `source`, also within other macros.
fn uses(source: &str) -> Vec<(String, BTreeSet<String>)> {
    let tree = SupportLang::Rust.ast_grep(source);
    let root = tree.root();
    let calls = root.dfs().filter(|node| {
        let before = Vec::from_iter(std::iter::successors(node.prev(), |node| node.prev()).take(2));
        node.kind() == "token_tree" && before.iter().map(|node| node.text()).eq(["!", "t"])
    });
    let read = calls.filter_map(|call| {
        let tokens = Vec::from_iter(call.children().map(|token| token.text().into_owned()));
        let id = tokens[1].strip_prefix('"')?.trim_end_matches('"').to_owned();
        let names = tokens.windows(2).filter(|pair| pair[0] == "," && pair[1] != ")");
        Some((id, names.map(|pair| pair[1].clone()).collect()))
    });
    read.collect()
}

#[test]
fn every_message_is_translated_and_takes_no_other_arguments() {
    let (english, chinese) = (catalogue("en"), catalogue("zh-CN"));
    let missing = Vec::from_iter(english.keys().filter(|id| !chinese.contains_key(*id)));
    assert!(missing.is_empty(), "not translated: {missing:?}");
    for (id, variables) in &chinese {
        assert!(english.get(id).is_some_and(|given| variables.is_subset(given)), "{id}");
    }
}

#[test]
fn every_message_in_the_source_exists_and_gets_its_arguments() {
    let english = catalogue("en");
    let used = Vec::from_iter(files("src").iter().flat_map(|source| uses(source)));
    let wrong = Vec::from_iter(used.iter().filter(|(id, names)| english.get(id) != Some(names)));
    assert!(!used.is_empty() && wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_message_is_used_and_built_in() {
    let source = files("src").concat();
    for id in catalogue("en").keys().filter_map(|id| id.split('.').next()) {
        let is_used =
            [format!("\"{id}\""), format!("\"{id}.")].iter().any(|id| source.contains(id));
        assert!(is_used, "nothing uses {id}");
        assert!(ENGLISH.has_message(id) && CHINESE.has_message(id), "{id} is not built in");
    }
}

#[test]
fn the_scan_finds_a_message_within_another_macro() {
    let found = uses(r#"fn f() { bail!(t!("a-b", path = g(x, y), count)); }"#);
    assert_eq!(found, [("a-b".into(), BTreeSet::from(["path".into(), "count".into()]))]);
}

#[test]
fn an_argument_stays_text() {
    let arguments = FluentArgs::from_iter([("path", "{ $x } accepted")]);
    let text = Language::Chinese.format("event-loaded", Some(&arguments));
    assert_eq!(text, "已加载 { $x } accepted");
}

#[test]
fn a_job_that_was_stopped_is_reported_wholly_in_chinese() {
    for (how, wanted) in [("stopped", "已停止"), ("exit status 1", "exit status 1")] {
        let arguments = FluentArgs::from_iter([("id", "2"), ("how", how)]);
        let text = Language::Chinese.format("event-job-ended", Some(&arguments));
        assert_eq!(text, format!("任务 2 已结束：{wanted}。"));
    }
}
