//! Kubeconfigs as people have them.

use std::io::{self, BufRead as _, BufReader, Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use crate::credentials::admin_token;
use crate::support::checks::{NEEDS_KUBECTL, PLAIN};
use crate::support::{Cluster, CommandExt as _, KUBESEM, Sandbox};

/// Fails if its made-up user has more rights than it gave that user.
const NEEDS_A_USER: &str = "apply::creation::creating-needs-the-create-permission";

pub fn shared_kubeconfig() -> Value {
    serde_json::from_str(&Cluster::shared().file("kubeconfig")).unwrap()
}

#[test]
fn one_from_a_pipe_serves_kubectl_too() {
    let sandbox = Sandbox::new();
    sandbox.write("config", &shared_kubeconfig().to_string());
    let script =
        format!(r#"cat config | "$0" run {NEEDS_KUBECTL} --strict --kubeconfig /dev/stdin"#);

    sandbox.command("sh").args(["-c", &script, KUBESEM]).exits(0).stdout_has("1 passed");
}

#[test]
fn a_context_whose_user_is_missing_is_wrong_usage() {
    let (sandbox, mut config) = (Sandbox::new(), shared_kubeconfig());
    config["contexts"][0]["context"]["user"] = json!("nobody");
    sandbox.write("config", &config.to_string());

    sandbox.kubesem("run --kubeconfig config").exits(2).stderr_has("names the user `nobody`");
}

#[test]
fn a_password_in_a_url_is_refused_and_not_quoted() {
    let run = Sandbox::new().kubesem("run --server http://me:sesame@127.0.0.1:1").exits(2);

    run.stderr_has("no credentials").never_says("sesame");
}

/// The shared cluster's kubeconfig, in which `changes` replace the user and amend the rest.
fn write_changed(sandbox: &Sandbox, changes: &Value) {
    let mut config = shared_kubeconfig();
    if let Some(user) = changes.get("user") {
        config["users"][0]["user"] = user.clone();
    }
    for (field, value) in changes["cluster"].as_object().into_iter().flatten() {
        config["clusters"][0]["cluster"][field] = value.clone();
    }
    for list in ["contexts", "clusters", "users"] {
        config[list].as_array_mut().unwrap().extend(changes.get(list).cloned());
    }
    let rest = changes["then"].as_str().unwrap_or_default();
    sandbox.write("folder/config", &format!("{config}\n{rest}"));
}

#[test]
fn what_kubectl_takes_is_taken_with_the_same_meaning() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    let token = admin_token(cluster, "as-kubectl");
    let (certificate, key) = (cluster.file("admin.crt"), cluster.file("admin.key"));
    sandbox.write("folder/token", &format!("{token}\n"));
    sandbox.write("folder/both.pem", &format!("{certificate}{key}"));
    let wrapped = |pem: &str| BASE64_STANDARD.encode(pem).replace('S', "S\r\n");
    let server = shared_kubeconfig()["clusters"][0]["cluster"]["server"].clone();
    let absent =
        json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "./absent"});
    let no_authority = |more: Value| {
        let mut fields = json!({"certificate-authority": "", "certificate-authority-data": ""});
        json_patch::merge(&mut fields, &more);
        json!({"cluster": fields})
    };

    for changes in [
        json!({"user": {"tokenFile": "token"}}),
        json!({"user": {"tokenFile": "token", "token": "the-file-wins"}}),
        json!({"user": {"tokenFile": "absent", "token": token}}),
        json!({"user": {"token": token, "client-certificate-data": "", "client-key-data": ""}}),
        json!({"user": {"token": token, "username": "", "password": "", "as": "", "exec": absent}}),
        json!({"user": {"token": token, "client-key": "both.pem"}}),
        json!({"user": {"token": token, "as": "me", "as-groups": ["system:masters"], "as-user-extra": {"a/b": ["c"]}}}),
        json!({"user": {"client-certificate": "both.pem", "client-key": "both.pem", "token": "", "exec": absent}}),
        json!({"user": {"client-certificate-data": wrapped(&certificate), "client-key-data": wrapped(&key)}}),
        no_authority(
            json!({"insecure-skip-tls-verify": true, "tls-server-name": "", "proxy-url": ""}),
        ),
        no_authority(json!({"certificate-authority-data": wrapped(&cluster.file("ca.crt"))})),
        json!({"cluster": {"server": format!("{}/?a=b#c", server.as_str().unwrap())}}),
        json!({
            "contexts": {"name": "unused", "context": {"user": "unused"}},
            "clusters": {"name": "unused", "cluster": {"certificate-authority": "absent"}},
            "users": {"name": "unused", "user": {"auth-provider": {"name": "gcp"}}},
        }),
        json!({"then": "---\ncurrent-context: other\n"}),
    ] {
        write_changed(&sandbox, &changes);
        let mut kubectl = sandbox.command(cluster.binary("kubectl"));
        kubectl.args(["--kubeconfig", "folder/config", "get", "--raw", "/api/v1/nodes"]).exits(0);

        let run = format!("run {PLAIN} --kubeconfig folder/config");
        sandbox.kubesem(&run).exits(0).stdout_has("1 passed");
    }
}

#[test]
fn what_is_wrong_is_named_by_its_field_and_not_quoted() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    sandbox.write("folder/ca.crt", &cluster.file("ca.crt"));
    sandbox.write("folder/admin.key", &cluster.file("admin.key"));
    sandbox.write("folder/lines", "sesame\nseed\n");
    let server = shared_kubeconfig()["clusters"][0]["cluster"]["server"].clone();
    let bare = server.as_str().unwrap().trim_start_matches("https://");

    for (changes, complaint) in [
        (
            json!({"user": {"token": "sesame\n"}}),
            "`token` of the user `kubesem`: it has a line break",
        ),
        (json!({"user": {"token": ["sesame"]}}), "`token` of the user `kubesem`: expected text"),
        (json!({"user": {"tokenFile": "lines"}}), "`tokenFile` of the user"),
        (json!({"user": {"tokenFile": "absent"}}), "folder/absent: No such file"),
        (json!({"user": {"token": "sesame", "username": "me"}}), "it has a token too"),
        (json!({"user": {"client-certificate-data": "sesame!"}}), "`client-certificate-data` of"),
        (json!({"user": {"client-certificate": "ca.crt"}}), "`client-key` of the user"),
        (
            json!({"user": {"client-certificate": "ca.crt", "client-key": "lines"}}),
            "the key is not",
        ),
        (
            json!({"user": {"client-certificate": "ca.crt", "client-key": "admin.key"}}),
            "not that of",
        ),
        (json!({"user": {"as-groups": ["a"]}}), "`as` of the user"),
        (json!({"user": {"auth-provider": {"name": "gcp"}}}), "`name` of `auth-provider` of"),
        (json!({"user": {"exec": {"args": ["sesame"]}}}), "`command` of `exec` of the user"),
        (json!({"users": {"name": "kubesem"}}), "two users named `kubesem`"),
        (json!({"cluster": {"server": bare}}), "`server` of the cluster `kubesem`: expected a URL"),
        (json!({"cluster": {"server": ""}}), "`server` of the cluster `kubesem`: it is missing"),
        (json!({"cluster": {"proxy-url": "ftp://me:sesame@127.0.0.1"}}), "`proxy-url` of"),
        (json!({"cluster": {"certificate-authority-data": "c2VzYW1l"}}), "expected certificates"),
        (json!({"cluster": {"insecure-skip-tls-verify": true}}), "`insecure-skip-tls-verify` too"),
    ] {
        write_changed(&sandbox, &changes);
        let run = sandbox.kubesem(&format!("run {PLAIN} --kubeconfig folder/config")).exits(2);
        run.stderr_has(complaint).never_says("sesame");
    }
}

#[test]
fn a_checks_own_user_does_not_get_the_groups_that_the_kubeconfig_acts_as() {
    let (sandbox, token) = (Sandbox::new(), admin_token(Cluster::shared(), "acting"));
    let user = json!({"token": token, "as": "me", "as-groups": ["system:masters"]});
    write_changed(&sandbox, &json!({"user": user}));

    let run = format!("run {NEEDS_A_USER} --strict --kubeconfig folder/config");
    sandbox.kubesem(&run).exits(0).stdout_has("1 passed");
}

#[test]
fn its_proxy_is_used_and_that_of_the_environment_is_not_for_this_machine() {
    let (sandbox, mut config) = (Sandbox::new(), shared_kubeconfig());
    let (proxy, tunnels) = proxy(connect);
    let proxy = format!("http://{USER}@{proxy}");
    let run = |config: &Value| {
        sandbox.write("config", &config.to_string());
        let mut run = sandbox.kubesem(&format!("run {PLAIN} --kubeconfig config"));
        run.env("HTTPS_PROXY", &proxy).exits(0).stdout_has("1 passed");
        tunnels.load(Ordering::Relaxed)
    };

    assert_eq!(run(&config), 0);
    config["clusters"][0]["cluster"]["proxy-url"] = json!(proxy);
    assert!(run(&config) > 0);
}

#[test]
fn a_proxy_gets_its_password_and_nobody_else_does() {
    for (scheme, handshake) in [("http", connect as Handshake), ("socks5", socks)] {
        let (sandbox, (address, tunnels)) = (Sandbox::new(), proxy(handshake));
        let run = |user: &str| {
            let url = format!("{scheme}://{user}@{address}");
            write_changed(&sandbox, &json!({"cluster": {"proxy-url": url}}));
            sandbox.kubesem(&format!("run {PLAIN} --kubeconfig folder/config"))
        };

        let refused = run("me:sesame").exits(3);
        refused.stderr_has(&format!("through the proxy {address}")).never_says("sesame");
        assert_eq!(tunnels.load(Ordering::Relaxed), 0);

        sandbox.assert_is_kept_secret("sesame", run(USER).exits(0).stdout_has("1 passed"));
        assert!(tunnels.load(Ordering::Relaxed) > 0);
    }
}

/// The one user that the proxies know, as a URL spells it.
const USER: &str = "me:open%40sesame";

/// Takes a client's request for a tunnel to the address, and says whether it was granted.
type Handshake = fn(&TcpStream, &str) -> io::Result<bool>;

/// A proxy that leads to the shared cluster alone: its address, and how many tunnels it has made.
fn proxy(handshake: Handshake) -> (String, Arc<AtomicUsize>) {
    let server = shared_kubeconfig()["clusters"][0]["cluster"]["server"].clone();
    let address = server.as_str().unwrap().replace("https://", "");
    let (listener, count) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<AtomicUsize>::default());
    let made = (listener.local_addr().unwrap().to_string(), Arc::clone(&count));
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            if !handshake(&client, &address).unwrap_or(false) {
                continue;
            }
            count.fetch_add(1, Ordering::Relaxed);
            let server = TcpStream::connect(&address).unwrap();
            let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
            for (mut from, mut to) in [(client, server), back] {
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    made
}

fn connect(mut client: &TcpStream, address: &str) -> io::Result<bool> {
    let head = BufReader::new(client).lines().map_while(Result::ok);
    let head: Vec<_> = head.take_while(|line| !line.is_empty()).collect();
    let user = format!("Proxy-Authorization: Basic {}", BASE64_STANDARD.encode("me:open@sesame"));
    let is_granted = head.contains(&format!("CONNECT {address} HTTP/1.1")) && head.contains(&user);
    write!(client, "HTTP/1.1 {} So\r\n\r\n", if is_granted { 200 } else { 407 })?;
    Ok(is_granted)
}

fn socks(mut client: &TcpStream, address: &str) -> io::Result<bool> {
    let port: u16 = address.strip_prefix("127.0.0.1:").unwrap().parse().unwrap();
    let dialogue: [(&[u8], &[u8]); 3] = [
        (b"\x05\x01\x02", b"\x05\x02"),
        (b"\x01\x02me\x0bopen@sesame", b"\x01\x00"),
        (
            &[&[5, 1, 0, 1, 127, 0, 0, 1][..], &port.to_be_bytes()].concat(),
            &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        ),
    ];
    for (expected, answer) in dialogue {
        let mut heard = [0; 64];
        let length = client.read(&mut heard)?;
        if heard[..length] != *expected {
            return client.write_all(b"\x01\x01").map(|()| false);
        }
        client.write_all(answer)?;
    }
    Ok(true)
}
