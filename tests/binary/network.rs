//! Proxies and private certificate authorities.

use std::io::Write;
use std::net::TcpListener;
use std::sync::Arc;

use crate::support::*;

fn hello() -> Vec<u8> {
    let chunk = json!({"choices": [{"delta": {"content": "Hello."}, "finish_reason": "stop"}]});
    response(200, "", format!("data: {chunk}\n\ndata: [DONE]\n\n"))
}

fn run(sandbox: &Sandbox, address: &str) -> Run {
    sandbox.configure("retries = 0");
    sandbox.stepglass(&["run", "hi", "--model", "m", "--base-url", address])
}

#[test]
fn a_server_elsewhere_is_reached_through_the_proxy() {
    for variable in ["http_proxy", "HTTP_PROXY", "all_proxy"] {
        let (mut sandbox, proxy) = (Sandbox::new(), Site::start(|_, _| hello()));
        sandbox.set(variable, &proxy.url.replace("//", "//me:pw@"));
        assert_eq!(run(&sandbox, "http://model.invalid/api/v3/").stdout, "Hello.\n");
        assert_has(
            &proxy.requests("post http://model.invalid/api/v3/chat/completions ")[0].head,
            &["proxy-authorization: basic"],
        );
    }
}

#[test]
fn a_private_certificate_counts_once_it_is_named() {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    #[allow(deprecated, reason = "it is the one that the crate is built with")]
    let provider = rustls::crypto::ring::default_provider();
    let config = rustls::ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap();
    let config = Arc::new(
        config
            .with_no_client_auth()
            .with_single_cert(vec![made.cert.der().clone()], made.signing_key.into())
            .unwrap(),
    );
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("https://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut stream = rustls::StreamOwned::new(
                rustls::ServerConnection::new(Arc::clone(&config)).unwrap(),
                stream,
            );
            let _ = read_request(&mut stream).and_then(|_| stream.write_all(&hello()));
        }
    });
    let stranger = rcgen::generate_simple_self_signed(["other".into()]).unwrap().cert.pem();
    for (variable, pem, exit, words) in [
        ("CURL_CA_BUNDLE", made.cert.pem(), 0, "Hello."),
        ("SSL_CERT_FILE", made.cert.pem(), 0, "Hello."),
        ("CURL_CA_BUNDLE", stranger, 1, "CURL_CA_BUNDLE"),
        ("SSL_CERT_FILE", "text".into(), 1, "holds no PEM certificate"),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.write("ca.pem", pem);
        sandbox.set(variable, "ca.pem");
        let run = run(&sandbox, &address);
        assert_has(&(run.stdout + &run.stderr), &[words]);
        assert_eq!(run.status, Some(exit));
    }
}
