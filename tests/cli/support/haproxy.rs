//! A real load balancer on loopback, in front of API servers or of a mock.

use std::net::{Ipv4Addr, TcpStream};
use std::path::PathBuf;

use serde_json::Value;

use super::{Cluster, CommandExt as _, Running, Sandbox, free_port, wait_for};

/// In each of these, `SERVER` stands for the settings of a server that is called over TLS.
pub const BY_CONNECTION: &str = "mode tcp\n bind ADDRESS\n default-server check check-ssl SERVER";
pub const BY_REQUEST: &str =
    "mode http\n bind ADDRESS ssl crt OWN\n default-server check ssl SERVER";
/// For a webhook, which an API server calls only over TLS.
pub const ADDING_TLS: &str = "mode http\n bind ADDRESS ssl crt OWN";

/// It has the cluster's own certificates: the server's for its clients, the admin's for the servers.
pub struct Haproxy {
    pub url: String,
    pub kubeconfig: PathBuf,
    _process: Running,
    _home: Sandbox,
}

impl Haproxy {
    pub fn start(cluster: &Cluster, settings: &str, servers: &[&str]) -> Self {
        let (home, port) = (Sandbox::new(), free_port());
        for name in ["server", "admin"] {
            let pem = ["crt", "key"].map(|part| cluster.file(&format!("{name}.{part}")));
            home.write(name, &pem.concat());
        }
        let settings = (settings.replace("ADDRESS", &format!("127.0.0.1:{port}")))
            .replace("OWN", "server")
            .replace("SERVER", "verify none crt admin inter 500ms fall 2 rise 1");
        let servers = servers.iter().enumerate().map(|(number, url)| {
            format!("server s{number} {}\n", url.split_once("://").unwrap().1)
        });
        let config = format!(
            "global\n maxconn 2000\nlisten front\n balance roundrobin\n \
             option httpchk GET /readyz\n option redispatch\n timeout connect 5s\n \
             timeout check 5s\n timeout client 1h\n timeout server 1h\n {settings}\n{}",
            servers.collect::<String>(),
        );
        home.write("config", &config);
        let _process = home.command("haproxy").args(["-db", "-f", "config"]).start();
        wait_for("haproxy", || TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok());

        let url = format!("https://127.0.0.1:{port}");
        let mut kubeconfig: Value = serde_json::from_str(&cluster.file("kubeconfig")).unwrap();
        kubeconfig["clusters"][0]["cluster"]["server"] = url.as_str().into();
        let kubeconfig = home.write("kubeconfig", &kubeconfig.to_string());
        Self { url, kubeconfig, _process, _home: home }
    }
}
