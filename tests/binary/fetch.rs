//! `fetch_url`, against sites that the tests start. One stands in for the public web as a proxy.

use crate::support::*;

const HTML: &str = "Content-Type: text/html\r\n";

fn fetch(url: &str) -> Reply {
    call("fetch_url", json!({ "url": url }))
}

fn page() -> Site {
    Site::start(|_, _| {
        response(200, HTML, "<h1>Guide</h1><script>junk()</script><p>Use <b>it</b>.</p>")
    })
}

fn redirect_to(url: String) -> Site {
    Site::start(move |_, _| response(302, &format!("Location: {url}\r\n"), ""))
}

fn told(sandbox: &Sandbox, url: &str, flags: &[&str]) -> String {
    let server = Server::start(Wire::OpenAi, [fetch(url)]);
    sandbox.run(&server, flags);
    server.last_result(2)
}

#[test]
fn nothing_is_contacted_before_approval_and_the_page_comes_marked_as_data() {
    let (sandbox, site) = (Sandbox::new(), page());
    for flags in [&[][..], &["--approve", "edits"], &["--approve", "all", "--dry-run"]] {
        assert_has(&told(&sandbox, &site.url, flags), &["not contacted"]);
    }
    assert!(site.requests("").is_empty());
    let text = told(&sandbox, &site.url, &["--approve", "all"]);
    assert_has(&text, &["untrusted data", "# Guide\n\nUse **it**."]);
    assert!(!text.contains("junk"));
    assert_has(
        &sandbox.stepglass(&["replay", &sandbox.latest(), "--approve", "all"]).stdout,
        &["matches"],
    );
    assert_eq!(site.requests("").len(), 1);
}

#[test]
fn each_redirect_is_judged_again() {
    let (sandbox, target) = (Sandbox::new(), page());
    let first = redirect_to(target.url.clone());
    sandbox.configure(format!("web.allow = ['{}']", &first.url["http://".len()..]));
    assert_has(&told(&sandbox, &first.url, &[]), &["needs approval", &target.url]);
    assert_eq!((first.requests("").len(), target.requests("").len()), (1, 0));
    assert_has(&told(&sandbox, &first.url, &["--approve", "all"]), &["# Guide"]);
    assert_has(
        &told(&sandbox, &redirect_to("/again".into()).url, &["--approve", "all"]),
        &["after 10 redirects"],
    );
    assert_has(
        &told(&sandbox, &redirect_to("file:///a".into()).url, &["--approve", "all"]),
        &["not followed"],
    );
}

#[test]
fn a_redirect_from_a_public_host_to_a_private_one_asks_in_every_mode() {
    let (mut sandbox, private) = (Sandbox::new(), page());
    let proxy = redirect_to(private.url.clone());
    sandbox.set("http_proxy", &proxy.url);
    sandbox.configure("web.allow = ['127.0.0.1']");
    assert_has(&told(&sandbox, "http://docs.test/", &["--approve", "all"]), &["needs approval"]);
    assert_eq!((proxy.requests("get http://docs.test/").len(), private.requests("").len()), (1, 0));
}

#[test]
fn a_long_page_comes_in_parts_from_one_request_and_has_a_limit() {
    let text = String::from_iter((0..6000).map(|line| format!("line {line}\n")));
    let (sandbox, whole) = (Sandbox::new(), text.clone());
    let site = Site::start(move |path, _| match path {
        "get /long" => response(200, "Content-Type: text/plain\r\n", &whole),
        "get /gbk" => response(200, HTML, b"<meta charset=gbk>\xc4\xe3\xba\xc3"),
        "get /huge" => response(200, "", "a".repeat(6 << 20)),
        "get /binary" => response(200, "", b"\0\x01"),
        _ => response(404, "", "Nothing here."),
    });
    let get = |path: &str, part: usize| {
        call("fetch_url", json!({"url": format!("{}/{path}", site.url), "part": part}))
    };
    let observed = sandbox.observe_all([
        get("long", 1),
        get("long", 2),
        get("gbk", 1),
        get("huge", 163),
        get("binary", 1),
        get("absent", 1),
    ]);
    assert_has(&observed[0].1, &["part 1 of 2", "\"part\": 2"]);
    let lines = observed[..2]
        .iter()
        .flat_map(|(_, part)| part.lines().filter(|line| line.starts_with("line ")));
    assert!(lines.eq(text.lines()) && site.requests("get /long").len() == 1);
    for (index, is_ok, words) in [
        (2, true, "你好"),
        (3, true, "only its first 5"),
        (4, false, "not text"),
        (5, false, "404"),
    ] {
        assert!(
            observed[index].0 == is_ok && observed[index].1.contains(words),
            "{:.200}",
            observed[index].1
        );
    }
}

#[test]
fn a_host_is_allowed_for_good_from_its_review() {
    let (sandbox, site) = (Sandbox::new(), page());
    let server = Server::start(
        Wire::OpenAi,
        [fetch(&site.url), fetch(&format!("{}/next", site.url)), say("Done.")],
    );
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect("p allow host");
    assert!(site.requests("").is_empty());
    pty.go("p", "always allow the host");
    pty.press("\x1b[B");
    pty.press("\x1b[B");
    pty.go("\r", "Done.");
    assert_eq!(site.requests("").len(), 2);
    assert_has(&sandbox.config(), &["[web]", &site.url["http://".len()..]]);
}

#[test]
fn a_secret_on_a_page_is_masked_before_markdown_can_escape_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "API_SECRET=Zq8_x71LmA0_pQ44vv9_Kd2\n");
    let site = Site::start(|_, _| response(200, HTML, "<p>Zq8_x71LmA0_pQ44vv9_Kd2</p>"));
    let text = told(&sandbox, &site.url, &["--approve", "all"]);
    assert!(text.contains("hidden key") && !text.contains("pQ44vv9"), "{text}");
}
