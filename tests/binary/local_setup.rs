//! `setup local` and the first screen, with a scripted engine, a hub and a mirror on loopback.

use std::fs;

use crate::support::engine::{Engine, gguf, model_with_tools, write_program};
use crate::support::*;

const LOCAL: [&str; 3] = ["setup", "local", "--yes"];

fn sha256(bytes: &[u8]) -> String {
    let sum = ring::digest::digest(&ring::digest::SHA256, bytes);
    sum.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A hub that refuses the repositories with `refused` in their names, and has one GGUF file in each other.
/// The name of a repository can make that file huge or corrupt.
fn hub(refused: &'static str) -> Site {
    Site::start(move |line, _| {
        let model = model_with_tools();
        let size = if line.contains("huge") { 1 << 50 } else { model.len() as u64 };
        let listing =
            json!([{"path": "M-UD-Q4_K_M.gguf", "size": size, "lfs": {"oid": sha256(&model)}}]);
        match line {
            _ if line.contains(refused) => response(403, "", "No."),
            _ if line.starts_with("get /api/models/") => response(200, "", listing.to_string()),
            _ if line.contains("corrupt") => response(200, "", &model[..model.len() - 1]),
            _ => response(200, "", model),
        }
    })
}

/// An empty home, with `engine` on the `PATH` if there is one.
fn newcomer(engine: Option<&Engine>, hub: &Site) -> Sandbox {
    let mut sandbox = Sandbox::with_bare_path();
    engine
        .inspect(|engine| write_program(&sandbox.home.join("bin/llama-server"), &engine.script()));
    sandbox.set("HF_ENDPOINT", &hub.url);
    sandbox
}

/// A release of llama.cpp whose program is `script`.
fn archive(script: &str) -> Vec<u8> {
    let mut builder =
        tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    let (mut header, program) = (tar::Header::new_gnu(), format!("#!/bin/sh\n{script}\n"));
    header.set_size(program.len() as u64);
    builder.append_data(&mut header, "llama-b1/llama-server", program.as_bytes()).unwrap();
    builder.into_inner().unwrap().finish().unwrap()
}

fn mirror(sandbox: &mut Sandbox, archive: Vec<u8>) -> Site {
    let mirror = Site::start(move |_, _| response(200, "", &archive));
    sandbox.set("STEPGLASS_ENGINE_MIRROR", &mirror.url);
    mirror
}

#[track_caller]
fn set_up(sandbox: &Sandbox, flags: &[&str], status: i32, words: &[&str]) {
    let run = sandbox.stepglass(&[&LOCAL, flags].concat());
    let said = run.stderr + &run.stdout;
    assert_has(&said, words);
    assert_eq!(run.status, Some(status), "{said}");
}

#[test]
fn one_enter_on_the_first_screen_gets_engine_and_model_and_leads_to_a_reviewed_edit() {
    let (engine, hub) =
        (Engine::start([say("OK"), read(USER_PY), edit(), say("Done.")]), hub("nothing"));
    let (mut sandbox, release) = (newcomer(None, &hub), archive(&engine.script()));
    sandbox.set("STEPGLASS_ENGINE_SHA256", &sha256(&release));
    let mirror = mirror(&mut sandbox, release);
    let mut pty = Pty::with(&sandbox, &[], (160, 45));
    pty.expect("Other models to run here");
    assert_has(&pty.text(), &["downloads the model (", "GiB", "the engine", "llama.cpp"]);
    assert_eq!((hub.requests("").len(), mirror.requests("").len()), (0, 0));
    pty.go("\r", "answered in");
    assert_has(&mirror.requests("get /b")[0].head, &["/llama-b", "-bin-", ".tar.gz"]);
    pty.send(TASK);
    pty.expect("y accept");
    assert_eq!(sandbox.read(USER_PY), BEFORE);
    pty.go("y", "Done.");
    assert_eq!(sandbox.read(USER_PY), after());
    assert_has(&sandbox.config(), &["provider = \"local\"", "model = \"Qwen3."]);
}

#[test]
fn nothing_is_fetched_without_a_yes_or_in_a_dry_run() {
    let hub = hub("nothing");
    let sandbox = newcomer(None, &hub);
    for arguments in
        [&["setup", "local"][..], &["setup", "--provider", "local", "--model", "Qwen3.5-2B"]]
    {
        let run = sandbox.stepglass(arguments);
        assert_has(&(run.stdout + &run.stderr), &["downloads the model (", "setup local --yes"]);
        assert_eq!((run.status, hub.requests("").len()), (Some(2), 0));
    }
    set_up(&sandbox, &["--dry-run"], 1, &["Nothing is downloaded in a dry run"]);
    assert!(!sandbox.data().join("local").exists());
}

#[test]
fn a_refused_model_gives_way_to_the_next_that_is_served_which_only_yes_takes_unasked() {
    let (engine, hub) = (Engine::start([]), hub("qwen"));
    let sandbox = newcomer(Some(&engine), &hub);
    let mut pty = Pty::with(&sandbox, &[], (160, 45));
    pty.expect("Other models to run here");
    pty.go("\r", "SmolLM2-1.7B-Instruct is the next");
    assert!(!sandbox.data().join("local/downloads").exists());
    set_up(
        &sandbox,
        &[],
        0,
        &["The hub refuses Qwen3.", "403", "Taking SmolLM2-1.7B-Instruct", "answered in"],
    );
    let fetched = hub.requests("").len();
    set_up(&sandbox, &[], 0, &["SmolLM2-1.7B-Instruct answered in"]);
    assert_eq!(hub.requests("").len(), fetched);
    assert_eq!(engine.posts("/v1")[0]["top_p"], 0.9);
    set_up(&sandbox, &["--model", "own/qwen"], 1, &["cannot list own/qwen", "403"]);
}

#[test]
fn a_model_that_is_too_large_or_corrupt_is_never_used() {
    let (engine, hub) = (Engine::start([]), hub("nothing"));
    let sandbox = newcomer(Some(&engine), &hub);
    set_up(
        &sandbox,
        &["--model", "own/huge"],
        1,
        &["own/huge needs", " fits: stepglass setup local --model "],
    );
    assert!(hub.requests("get /own/huge").iter().all(|request| request.head.contains("bytes=0-0")));
    set_up(
        &sandbox,
        &["--model", "own/corrupt"],
        1,
        &["its checksum is", "The download is deleted"],
    );
    assert_eq!(
        sandbox.stepglass(&["setup", "local", "--list"]).stdout,
        "Nothing has been downloaded.\n"
    );
    assert_eq!(engine.starts().len(), 0);
}

#[test]
fn an_archive_that_is_unchecked_changed_or_broken_gives_way_to_conda() {
    let (engine, hub) = (Engine::start([]), hub("nothing"));
    let mut sandbox = newcomer(None, &hub);
    let lacking = "echo 'error while loading shared libraries: libssl.so.3: no' >&2; exit 127";
    let release = archive(&format!(": >{}; {lacking}", engine.path("ran").display()));
    let (sum, mirror) = (sha256(&release), mirror(&mut sandbox, release));
    set_up(
        &sandbox,
        &[],
        1,
        &["STEPGLASS_ENGINE_SHA256", "neither micromamba nor conda", "--engine FILE"],
    );
    assert_eq!(mirror.requests("").len(), 0);
    set_up(&sandbox, &["--sha256", &"0".repeat(64)], 1, &["its checksum is", &sum]);
    assert!(!engine.path("ran").exists());

    write_program(&engine.path("llama-server"), &engine.script());
    let install = format!(
        r#"for it; do :; done; mkdir -p "$it/bin"; cp {} "$it/bin""#,
        engine.path("llama-server").display()
    );
    write_program(&sandbox.home.join("bin/micromamba"), &install);
    set_up(
        &sandbox,
        &["--sha256", &sum],
        0,
        &["libssl3", "llama-conda-forge/bin/llama-server", "answered in"],
    );
    assert!(!sandbox.stepglass(&["setup", "local", "--list"]).stdout.contains("llama-b"));
}

#[test]
fn an_archive_and_a_file_from_disk_need_no_network_and_are_found_from_any_folder() {
    let engine = Engine::start([]);
    let mut sandbox = Sandbox::with_bare_path();
    sandbox.write("llama-b1-bin.tar.gz", archive(&engine.script()));
    sandbox.write("my model.gguf", model_with_tools());
    set_up(
        &sandbox,
        &["--engine", "llama-b1-bin.tar.gz", "--model", "my model.gguf"],
        0,
        &["answered in"],
    );
    let wrong = ["--engine", "llama-b1-bin.tar.gz", "--sha256", &"0".repeat(64)];
    sandbox.set("STEPGLASS_ENGINE_SHA256", &sha256(&sandbox.bytes("llama-b1-bin.tar.gz")));
    set_up(&sandbox, &["--engine", "/bin/sh"], 1, &["/bin/sh does not work"]);
    set_up(&sandbox, &wrong, 1, &["its checksum is"]);
    sandbox.project = sandbox.project.join("service");
    assert_eq!(sandbox.stepglass(&["run", "hello"]).stdout, "OK\n");
    assert_has(&sandbox.config(), &["engine = "]);
    sandbox.stepglass(&["setup", "local", "--remove", "all"]);
    assert!(!sandbox.config().contains("engine = ") && sandbox.has("../my model.gguf"));
}

#[test]
fn models_on_the_disk_come_first_unless_they_are_partial_or_cannot_chat() {
    let (engine, hub) = (Engine::start([]), hub("nothing"));
    let sandbox = newcomer(Some(&engine), &hub);
    let put =
        |path: &str, bytes: &[u8]| sandbox.write(sandbox.home.join(path).to_str().unwrap(), bytes);
    let (model, snapshot) =
        (model_with_tools(), ".cache/huggingface/hub/models--own--Cached-GGUF/snapshots/1");
    put(&format!("{snapshot}/cached-Q8_0.gguf"), &[&model[..], &[0; 99]].concat());
    put(&format!("{snapshot}/split-00001-of-00002.gguf"), &model);
    put(".lmstudio/models/own/studio/studio.gguf", &model);
    put(".lmstudio/models/own/other/half.gguf", &model[..100]);
    put(".lmstudio/models/own/other/embedder.gguf", &gguf(None));
    put(".ollama/models/blobs/sha256-12", &model);
    let manifest = json!({"layers": [{"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:12"}]});
    put(
        ".ollama/models/manifests/registry.ollama.ai/library/coder/3b",
        manifest.to_string().as_bytes(),
    );
    let form = sandbox.stepglass(&["setup"]).stdout;
    assert_has(&form, &["1  cached-Q8_0", "2  studio", "LM Studio", "3  coder:3b", "4  Qwen3."]);
    set_up(&sandbox, &[], 0, &["cached-Q8_0.gguf answered in"]);
    for name in ["coder:3b", "own/cached-GGUF:q8_0"] {
        assert_eq!(sandbox.stepglass(&["run", "hello", "--model", name]).stdout, "OK\n");
    }
    assert_eq!(hub.requests("").len(), 0);
}

#[test]
fn what_was_downloaded_is_listed_and_removed_and_then_offered_again() {
    let (engine, hub) = (Engine::start([]), hub("nothing"));
    let sandbox = newcomer(Some(&engine), &hub);
    set_up(&sandbox, &["--model", "own/Model"], 0, &["own/Model answered in"]);
    let local = |flags: &[&str]| sandbox.stepglass(&[&["setup", "local"], flags].concat());
    assert_has(&local(&["--remove", "own/model", "--dry-run"]).stdout, &["would be removed"]);
    assert_has(&local(&["--list"]).stdout, &["own/Model ", "bytes"]);
    assert_eq!(local(&["--remove", "../sessions"]).status, Some(2));
    assert_has(&local(&["--remove", "own/model"]).stdout, &["Removed own/Model"]);
    assert_eq!(fs::read_dir(sandbox.data().join("local/models")).unwrap().count(), 0);
    assert_has(
        &sandbox.stepglass(&["doctor"]).stdout,
        &["✗ model", "setup local --model own/Model"],
    );
    Pty::with(&sandbox, &[], (80, 24)).expect("own/Model");
}

#[test]
fn an_engine_or_a_file_that_does_not_load_gives_way_to_the_next() {
    let (engine, hub) = (Engine::start([]), hub("nothing"));
    let mut sandbox = newcomer(None, &hub);
    sandbox.write("old.tar.gz", archive("[ $1 = --help ] || { echo 'error: too new'; exit 1; }"));
    sandbox.write(
        sandbox.home.join(".lmstudio/models/a/b/odd.gguf").to_str().unwrap(),
        model_with_tools(),
    );
    let release = archive(&format!("case $* in *odd.gguf*) exit 1;; esac\n{}", engine.script()));
    let sums = format!("{} {}", sha256(&release), sha256(&sandbox.bytes("old.tar.gz")));
    let _mirror = mirror(&mut sandbox, release);
    let flags = ["--engine", "old.tar.gz", "--sha256", &sums];
    set_up(&sandbox, &flags, 0, &["Taking odd", "error: too new", "Taking Qwen3.", "answered in"]);
}

#[test]
fn a_path_that_is_typed_into_the_form_is_no_command() {
    let (engine, hub) = (Engine::start([]), hub("nothing"));
    let sandbox = newcomer(Some(&engine), &hub);
    sandbox.write("model.gguf", model_with_tools());
    let mut pty = Pty::with(&sandbox, &[], (160, 45));
    pty.expect("Other models to run here");
    pty.go("\x1b[B\r", "You can also give a GGUF file");
    pty.send(sandbox.project.join("model.gguf").to_str().unwrap());
    pty.expect("answered in");
}
