//! The change log on a real folder, with no agent.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use proptest::prelude::*;

use super::keep::Reason;
use super::plan::RestorePlan;
use super::record::Record;
use super::{Activity, ApplyError, Cause, ChangeLog, Origin, Program, ProjectId, RestoreKind};
use crate::locale::Language;
use crate::workspace::{Change, FileChange, Limits, Text, Workspace};

const PATHS: [&str; 4] = ["a", "b", "src/c", "src/deep/d"];

struct Project {
    _folder: tempfile::TempDir,
    workspace: Arc<Workspace>,
    log: ChangeLog,
}

fn origin(turn: u32) -> Origin {
    Origin { session: "test".into(), turn, ..Origin::default() }
}

impl Project {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [root, data] = ["project", "data"].map(|name| folder.path().join(name));
        fs::create_dir(&root).unwrap();
        let workspace = Arc::new(Workspace::open(&root).unwrap());
        let id = ProjectId::find(&data, &workspace);
        let log = ChangeLog::new(&workspace, id, &data, Limits::default()).unwrap();
        Self { _folder: folder, workspace, log }
    }

    /// Writes or deletes a file behind the log's back, as the user or a program would.
    fn save(&self, path: &str, content: Option<&str>) {
        let path = self.workspace.root().join(path);
        match content {
            Some(content) => {
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, content).unwrap();
            }
            None => _ = fs::remove_file(path),
        }
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.workspace.root().join(path)).unwrap()
    }

    /// The change that gives `path` this content, or deletes it.
    fn change(&self, path: &str, content: Option<&str>) -> FileChange {
        let path = self.workspace.resolve(path).unwrap();
        let before = self.workspace.read_if_present(&path).unwrap();
        match content.and_then(|content| Text::decode(content.as_bytes())) {
            Some(after) => self.workspace.change(path, before.as_ref(), &after).unwrap(),
            None => FileChange::between(path.clone(), self.workspace.version(&path).unwrap(), None),
        }
    }

    fn edit(&self, turn: u32, path: &str, content: Option<&str>) {
        let change = Change { files: vec![self.change(path, content)] };
        self.log.apply(&origin(turn), Cause::Edit, &change).unwrap();
    }

    /// Makes the same change as a watched command.
    fn command(&self, turn: u32, path: &str, content: Option<&str>) {
        let program = Program {
            origin: origin(turn),
            cause: Cause::Command,
            command: None,
            activity: Activity::default(),
        };
        let watch = self.log.watch(program, self.log.checkpoints().take().unwrap()).unwrap();
        self.save(path, content);
        self.log.close(watch, &Change::default()).unwrap();
    }

    fn restore(&self, kind: RestoreKind) {
        let plan = self.log.plan(kind).unwrap();
        assert_eq!((plan.conflicts.len(), plan.kept.len()), (0, 0));
        self.log.execute(&plan).unwrap();
    }

    /// Every folder, and every file with its content.
    fn tree(&self) -> BTreeMap<PathBuf, Option<String>> {
        let entries =
            ignore::WalkBuilder::new(self.workspace.root()).standard_filters(false).build();
        entries
            .flatten()
            .map(|entry| (entry.path().into(), fs::read_to_string(entry.path()).ok()))
            .collect()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, ..crate::testing::seeded() })]

    #[test]
    fn undo_passes_back_through_every_tree_and_redo_forward_again(
        turns in prop::collection::vec(
            prop::collection::vec((0..PATHS.len(), any::<bool>(), any::<bool>()), 1..4),
            1..4,
        )
    ) {
        let project = Project::new();
        project.save("a", Some("the user's\n"));
        let mut trees = vec![project.tree()];
        for (turn, steps) in (1..).zip(turns) {
            for (step, (path, deletes, by_command)) in steps.into_iter().enumerate() {
                let path = PATHS[path];
                let deletes = deletes && project.workspace.root().join(path).exists();
                let content = (!deletes).then(|| format!("turn {turn}\nstep {step}\n"));
                let make = if by_command { Project::command } else { Project::edit };
                make(&project, turn, path, content.as_deref());
            }
            trees.push(project.tree());
        }
        for earlier in trees.iter().rev().skip(1) {
            project.restore(RestoreKind::Undo);
            prop_assert_eq!(&project.tree(), earlier);
        }
        prop_assert!(project.log.plan(RestoreKind::Undo).is_err());
        for later in &trees[1..] {
            project.restore(RestoreKind::Redo);
            prop_assert_eq!(&project.tree(), later);
        }
        prop_assert!(project.log.plan(RestoreKind::Redo).is_err());
    }
}

#[test]
fn an_undo_keeps_the_users_edit_to_other_lines() {
    let project = Project::new();
    project.save("a", Some("1\n2\n3\n"));
    project.edit(1, "a", Some("one\n2\n3\n"));
    project.save("a", Some("one\n2\nthree\n"));
    project.restore(RestoreKind::Undo);
    assert_eq!(project.read("a"), "1\n2\nthree\n");
}

#[test]
fn a_forced_undo_replaces_a_conflict_and_a_redo_brings_it_back() {
    let project = Project::new();
    project.save("a", Some("1\n"));
    project.edit(1, "a", Some("model\n"));
    project.save("a", Some("user\n"));
    let plan = project.log.plan(RestoreKind::Undo).unwrap();
    assert_eq!((plan.conflicts, plan.change.files.len()), (vec!["a".into()], 0));

    project.restore(RestoreKind::ForcedUndo);
    assert_eq!(project.read("a"), "1\n");
    project.restore(RestoreKind::Redo);
    assert_eq!(project.read("a"), "user\n");
}

#[test]
fn a_conflict_in_one_file_stops_the_whole_change() {
    let project = Project::new();
    project.save("b", Some("1\n"));
    let files = ["a", "b"].map(|path| project.change(path, Some("model\n"))).into();
    project.save("b", Some("user\n"));
    let before = project.tree();
    let result = project.log.apply(&origin(1), Cause::Edit, &Change { files });
    assert!(matches!(result, Err(ApplyError::Conflict(_))));
    assert_eq!(project.tree(), before);
}

#[test]
fn a_write_that_a_crash_cut_short_can_be_finished_or_undone() {
    for (kind, expected) in [(RestoreKind::Finish, "new\n"), (RestoreKind::Undo, "old\n")] {
        let project = Project::new();
        let files = ["a", "b"].map(|path| {
            project.save(path, Some("old\n"));
            project.change(path, Some("new\n"))
        });
        project.log.store.save(&files).unwrap();
        // A process that dies leaves its note behind, unlocked.
        let mut record = Record::new(&origin(1), Cause::Edit);
        record.set_files(&files);
        let note = project.log.folder.join(format!("pending/{}.json", record.id));
        crate::workspace::write_private(&note, &serde_json::to_vec(&record).unwrap()).unwrap();
        project.save("a", Some("new\n"));

        assert_eq!(project.log.recover("/").unwrap().len(), 1);
        project.restore(kind);
        assert_eq!([project.read("a"), project.read("b")], [expected; 2]);
        assert!(project.log.recover("/").unwrap().is_empty());
    }
}

#[test]
fn all_that_a_plan_leaves_alone_has_words_in_each_language() {
    let kinds = "new changed removed rebuildable built unchecked after_crash everything new_files";
    let uncovered = kinds.split(' ').chain(["described"]);
    let uncovered = uncovered.map(|kind| serde_json::json!({"kind": kind, "path": "a"}));
    let reasons = [
        Reason::OtherWriter,
        Reason::MovedIn,
        Reason::LastCopy("b".into()),
        Reason::Stash,
        Reason::ChangedSince,
        Reason::Database,
    ];
    let plan = RestorePlan {
        conflicts: vec!["a".into()],
        in_use: vec!["a".into()],
        kept: reasons.map(|reason| (reason, vec!["a".into()])).into(),
        uncovered: serde_json::from_value(uncovered.collect()).unwrap(),
        ..RestorePlan::nothing(Cause::Undo)
    };
    // A message that is missing, or lacks an argument, panics in a test.
    for (language, is_ascii) in [(Language::English, true), (Language::Chinese, false)] {
        let lines = plan.left_alone(language);
        assert_eq!(lines.len(), 9);
        assert!(lines.iter().all(|line| line.is_ascii() == is_ascii), "{lines:?}");
    }
}
