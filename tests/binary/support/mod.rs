mod acp;
pub mod engine;
mod language_server;
mod pty;
mod rules;
mod sandbox;
mod script;
mod server;
mod site;

use std::net::{Ipv4Addr, SocketAddrV4, TcpListener};
use std::time::{Duration, Instant};

use rustix::net;

pub use acp::{Agent, Editor, thirty_lines};
pub use language_server::{LanguageServer, Manner};
pub use pty::Pty;
pub use rules::{Vendor, claude_record};
pub use sandbox::{Run, Sandbox};
pub use script::{Reply, Wire, call, raw, say, status};
pub use serde_json::{Value, json};
pub use server::{Server, read_request};
pub use site::{Site, response};

pub const F4: &str = "\x1bOS";
pub const F5: &str = "\x1b[15~";

pub const TASK: &str = "add a lookup by email to UserService";
pub const USER_PY: &str = "service/user.py";
pub const BEFORE: &str = "\
class UserService:
    # 根据用户编号查询用户
    def get_user_by_id(self, user_id):
        return {\"id\": user_id}
";
pub const ADDITION: &str = "
    def get_user_by_email(self, email):
        return {\"email\": email}  # 按邮箱查询
";

pub fn after() -> String {
    format!("{BEFORE}{ADDITION}")
}

pub fn edit() -> Reply {
    let old = "        return {\"id\": user_id}\n";
    call("edit_file", json!({"path": USER_PY, "old": old, "new": format!("{old}{ADDITION}")}))
}

pub fn shell(command: &str) -> Reply {
    call("execute_command", json!({ "command": command }))
}

pub fn read(path: &str) -> Reply {
    call("read_file", json!({ "path": path }))
}

pub fn write(path: &str, content: &str) -> Reply {
    call("write_file", json!({"path": path, "content": content}))
}

/// The main job: search, read, edit, answer.
pub fn scenario() -> Vec<Reply> {
    vec![
        call("search_code", json!({"query": "UserService"})).thinking("Find the class first."),
        call("read_file", json!({"path": USER_PY})),
        edit().saying("Adding it beside `get_user_by_id`, 风格一致。"),
        say("That is **all**. 完成 🎉"),
    ]
}

/// Waits until `condition` holds. The deadline is only there so that a failure ends.
pub fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// What Ollama says of a model with no tools of its own.
pub fn small_model() -> Value {
    let about = json!({"general.architecture": "llama", "llama.context_length": 8192});
    json!({"/api/show": {"capabilities": ["completion"], "model_info": about}})
}

/// A socket that holds an address and does not listen on it, and that address as a URL.
pub fn deaf_address() -> (TcpListener, String) {
    let socket = net::socket(net::AddressFamily::INET, net::SocketType::STREAM, None).unwrap();
    net::bind(&socket, &SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0)).unwrap();
    let socket = TcpListener::from(socket);
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

/// Where Express and the filesystem server are installed.
pub fn node_modules() -> String {
    std::env::var("STEPGLASS_TEST_NODE_MODULES").expect("run this through .ci/servers")
}
