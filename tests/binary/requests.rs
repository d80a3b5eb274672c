//! Three requests from start to finish, with a scripted model and real programs.

use crate::jobs::{background, job};
use crate::support::*;

#[test]
fn find_every_rejection_that_has_no_catch() {
    let sandbox = Sandbox::new();
    sandbox.write("a.js", "Promise.reject(1).catch(log);\n// Promise.reject(2)\nlog('Promise.reject(3)');\nPromise.reject();\n");
    sandbox.write("src/b.ts", "Promise.reject<never>;\nPromise.reject(4)\n  .then(log)\n  .catch(log);\nconst p = Promise.reject(new Error('x')).then(log);\n");
    let (_, found) = sandbox.observe(call(
        "search_code",
        json!({"query": "Promise.reject($$$)", "mode": "ast", "not_inside": "$P.catch($$$)"}),
    ));
    let search = |outer| {
        sandbox
            .tool("search_code", json!({"query": "Promise.reject($$$)", "not_inside": outer}))
            .stdout
    };
    assert_eq!(search(".catch($$$)").trim_end(), found);
    assert!(!search("catch catch").contains("a.js:1"));
    assert_has(&found, &["2 matches in 2 files", "a.js:4\n", "src/b.ts:5\n", "5 > const p"]);
}

#[test]
#[ignore = "needs Node and its packages"]
fn create_an_express_server_start_it_and_check_that_it_answers() {
    let (mut sandbox, (reserved, url)) = (Sandbox::new(), deaf_address());
    let port = reserved.local_addr().unwrap().port();
    drop(reserved);
    sandbox.set("NODE_PATH", &node_modules());
    let source = format!(
        "const app = require('express')();\napp.get('/', (_, reply) => {{ console.log('asked'); reply.send('hello'); }});\n\
         app.listen({port}, '127.0.0.1', () => require('fs').writeFileSync('pid', process.pid + '\\n'));\n"
    );
    let ask = format!(
        "until [ -s pid ]; do sleep 0.1; done; node -e \"fetch('{url}').then(it => it.text()).then(console.log)\""
    );
    let observed = sandbox.observe_all([
        write("server.js", &source),
        background("node server.js"),
        shell(&ask),
        job("output", None),
    ]);
    assert_eq!(
        (&*observed[2].1, &*observed[3].1),
        ("Exit status 0\nhello", "Job 1 is running\nasked")
    );
    sandbox.assert_ends(&sandbox.await_pid());
}

#[test]
fn rename_a_function_everywhere_and_run_the_tests() {
    let sandbox = Sandbox::new();
    sandbox.write("sums.rs", "/// The total.\npub fn total(all: &[u8]) -> u8 { all.iter().sum() }\npub fn subtotal() -> u8 { total(&[]) }\n");
    sandbox.write("lib.rs", "mod sums;\nuse sums::total;\n#[test]\nfn adds() { assert_eq!(total(&[1, 2]) + sums::subtotal(), 3, \"total\"); }\n");
    let rustc = std::path::Path::new(env!("CARGO")).with_file_name("rustc");
    let script = [
        call("search_code", json!({"query": "total", "mode": "symbol"})),
        call(
            "replace_pattern",
            json!({"query": "total", "replacement": "sum_of", "mode": "symbol"}),
        ),
        shell(&format!("'{}' --test lib.rs -o ../tests && ../tests", rustc.display())),
    ];
    let observed = sandbox.observe_all(script);
    assert_has(&observed[0].1, &["4 matches in 2 files"]);
    assert_has(&observed[1].1, &["left the name in strings, comments or prose", "lib.rs, sums.rs"]);
    assert_has(&observed[2].1, &["Exit status 0", "test adds ... ok", "1 passed"]);
    assert_has(
        &(sandbox.read("sums.rs") + &sandbox.read("lib.rs")),
        &["The total.", "fn sum_of(", "fn subtotal", "use sums::sum_of", "\"total\""],
    );
}
