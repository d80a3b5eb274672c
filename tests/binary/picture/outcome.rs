//! The end of a turn says what changed by the record, whatever the model says.

use super::run;
use crate::support::*;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("shop/cart.py", "def add_item():\n    return 1\n");
    sandbox
}

fn outcomes(task: &str, script: impl Into<Vec<Reply>>) -> Value {
    let server = Server::start(Wire::OpenAi, script);
    let run = run(&project(), &server, &[task, "--approve", "all", "--json"]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let lists = |outcome: Value| json!([outcome["changed"], outcome["unchanged"]]);
    run.of_type("outcome").into_iter().map(lists).collect()
}

#[test]
fn a_named_file_that_did_not_change_is_stated_however_it_was_named() {
    for name in
        ["shop/cart.py", "@shop/cart.py", "cart.py", "shop.cart", "the cart module", "add_item"]
    {
        let task = format!("Make {name} give 2.");
        assert_eq!(outcomes(&task, [edit()]), json!([[[USER_PY], ["shop/cart.py"]]]), "{name}");
    }
    assert_eq!(outcomes("Why is cart.py slow?", [edit()]), json!([[[USER_PY], ["shop/cart.py"]]]));
    assert_eq!(outcomes("Fix cart.py", [say("Fixed!")]), json!([[[], ["shop/cart.py"]]]));
}

#[test]
fn only_what_differs_in_the_end_counts_as_changed() {
    let there_and_back = [shell("echo x >> shop/cart.py"), shell("sed -i '$d' shop/cart.py")];
    assert_eq!(outcomes("Fix cart.py", there_and_back), json!([[[], ["shop/cart.py"]]]));
    assert_eq!(outcomes("Delete cart.py", [shell("rm shop/cart.py")])[0][1], json!([]));
    assert_eq!(outcomes(TASK, [edit()]), json!([[[USER_PY], []]]));
}

#[test]
fn a_change_to_an_ignored_file_counts() {
    let script = [write(".gitignore", "notes.txt\n"), shell("echo new > notes.txt")];
    assert_eq!(outcomes("Create notes.txt", script), json!([[[".gitignore", "notes.txt"], []]]));
}

#[test]
fn a_question_and_piped_text_make_no_noise() {
    for task in ["What does cart.py do?", "explain add_item", "hello", "Fix it\n```\ncart.py\n```"]
    {
        assert_eq!(outcomes(task, [say("So.")]), json!([]), "{task}");
    }
}

#[test]
fn it_is_printed_and_shown_on_the_screen() {
    let said = ["This turn changed service/user.py.", "but not changed: shop/cart.py."];
    let server = Server::repeating(Wire::OpenAi, [edit(), say("I fixed cart.py.")]);
    let printed = run(&project(), &server, &["Fix cart.py", "--approve", "edits"]);
    assert_eq!((printed.status, &*printed.stdout), (Some(0), "I fixed cart.py.\n"));
    assert_has(&printed.stderr, &said);
    let sandbox = project();
    let mut pty = Pty::open_with(&sandbox, &server, &["--approve", "edits"]);
    pty.go("Fix cart.py\r", said[0]);
    pty.expect(said[1]);
}
