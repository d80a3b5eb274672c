//! What a release stored opens whole in every later one.
//!
//! `fixtures/release-0.1.0` is a data folder as that release wrote it (log 3, ledger 1 and their store), with
//! its project as it was left. One session made an edit, ran a command, and wrote a file that was then
//! undone. A second began in the subfolder `api`, which that release took for a project of its own.

use std::fs;

use crate::support::*;

const AT_THE_TOP: &str = "d5f59b45";
const IN_API: &str = "5da3e0be";
const RECORDED_IN: &str = "/tmp/example/shop";
const CART: &str = "def total(prices):\n    return sum(prices)\n";

/// The project is moved to the sandbox, as if the release had run there.
fn release() -> Sandbox {
    let sandbox = Sandbox::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/release-0.1.0");
    let (data, project) = (sandbox.data(), sandbox.project.to_str().unwrap());
    fs::create_dir_all(&data).unwrap();
    sandbox.sh(&format!(
        "rm -r service; mkdir .git; cp -R '{fixture}/shop/.' .; cp -R '{fixture}/data/.' '{}'",
        data.display()
    ));
    for (id, subfolder) in [(AT_THE_TOP, ""), (IN_API, "/api")] {
        let folder = |top: &str| {
            let key = blake3::hash(format!("{top}{subfolder}").as_bytes()).to_hex();
            data.join("projects").join(&key[..16])
        };
        fs::rename(folder(RECORDED_IN), folder(project)).unwrap();
        let log = fs::read_to_string(sandbox.log(id)).unwrap();
        fs::write(sandbox.log(id), log.replacen(RECORDED_IN, project, 1)).unwrap();
    }
    sandbox
}

fn has_all_rows(sandbox: &Sandbox) -> bool {
    sandbox.read("rows.csv")
        == (0..12000).map(|row| format!("{row},{}\n", row * row)).collect::<String>()
}

#[test]
fn its_sessions_are_listed_traced_and_resumed() {
    let sandbox = release();
    let listed = sandbox.stepglass(&["sessions"]).stdout;
    assert_has(&listed, &[AT_THE_TOP, "round the total", IN_API, "use port 8080"]);
    let trace = sandbox.stepglass(&["trace", AT_THE_TOP]).stdout;
    assert_has(&trace, &["+    return round(sum(prices), 2)", "-the only copy", "add a draft"]);
    let request = sandbox.stepglass(&["trace", AT_THE_TOP, "--request", "--step", "7"]).stdout;
    assert_has(&request, &["\"messages\"", "draft.py"]);
    assert_has(
        &sandbox.stepglass(&["trace", IN_API, "--format", "patch"]).stdout,
        &["a/api/routes.py"],
    );

    let server = Server::start(Wire::OpenAi, [say("Still here.")]);
    assert_eq!(sandbox.run(&server, &["--resume", AT_THE_TOP]).status, Some(0));
    assert_has(
        &server.request(1).body.to_string(),
        &["round the total", "undid the changes to draft.py"],
    );
    let server = Server::start(Wire::OpenAi, [read("routes.py")]);
    sandbox.run(&server, &["--resume", IN_API]);
    assert_has(&server.last_result(2), &["PORT = 8080"]);
}

#[test]
fn its_turns_are_undone_and_redone_in_order_also_after_a_prune_and_a_rename() {
    let mut sandbox = release();
    sandbox.stepglass(&["store", "prune", "--keep", "60000", "--yes"]);
    assert_has(&sandbox.stepglass(&["undo"]).stdout, &["Undid “use port 8080”: api/routes.py"]);
    assert_eq!(sandbox.read("api/routes.py"), "PORT = 80\n");
    sandbox.rename_project("renamed");
    assert_has(&sandbox.stepglass(&["undo"]).stdout, &["Undid “tidy up”"]);
    assert!(has_all_rows(&sandbox) && sandbox.has("notes.txt") && !sandbox.has("docs"));
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.read("cart.py"), CART);
    for _ in 0..4 {
        assert_eq!(sandbox.stepglass(&["redo"]).status, Some(0));
    }
    assert_eq!(
        ["api/routes.py", "draft.py"].map(|path| sandbox.read(path)),
        ["PORT = 8080\n", "pass\n"]
    );
}

#[test]
fn its_sessions_are_rewound() {
    let sandbox = release();
    let rewound = sandbox.stepglass(&["rewind", AT_THE_TOP, "--step", "2"]);
    assert_eq!(rewound.status, Some(0), "{}", rewound.stderr);
    assert!(has_all_rows(&sandbox) && sandbox.read("cart.py") == CART && !sandbox.has("docs"));
    assert_has(&sandbox.stepglass(&["trace", rewound.stdout.trim()]).stdout, &["round the total"]);
}

#[test]
fn its_turns_are_not_undone_in_another_project_at_the_same_path() {
    let sandbox = release();
    sandbox.sh("cd ..; rm -r 'my project'; sleep 0.05; mkdir -p 'my project/.git'; echo other > 'my project/README'");
    assert_has(&sandbox.stepglass(&["undo"]).stderr, &["nothing to undo"]);
}
