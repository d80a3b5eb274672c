//! A loopback server for all that is not a chat: files, a hub, a proxy, Ollama's library.

use std::io::Write;
use std::sync::{Arc, Mutex};

use super::deaf_address;
use super::server::{Request, read_request};

pub struct Site {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Site {
    /// `answer` gets the method and path, in lower case, and gives the bytes of the whole response.
    pub fn start(answer: impl Fn(&str, &Request) -> Vec<u8> + Send + 'static) -> Self {
        let (listener, requests) = (deaf_address().0, Arc::new(Mutex::new(Vec::new())));
        rustix::net::listen(&listener, 64).unwrap();
        let (url, seen) =
            (format!("http://{}", listener.local_addr().unwrap()), Arc::clone(&requests));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok(request) = read_request(&stream) else { continue };
                seen.lock().unwrap().push(request.clone());
                let _ = stream
                    .write_all(&answer(request.head.split(" http/").next().unwrap(), &request));
            }
        });
        Self { url, requests }
    }

    /// Those whose first line starts with `start`.
    pub fn requests(&self, start: &str) -> Vec<Request> {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .filter(|request| request.head.starts_with(start))
            .cloned()
            .collect()
    }
}

pub fn response(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let length = body.as_ref().len();
    let head = format!(
        "HTTP/1.1 {status} -\r\nConnection: close\r\n{headers}Content-Length: {length}\r\n\r\n"
    );
    [head.as_bytes(), body.as_ref()].concat()
}
