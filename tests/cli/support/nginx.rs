//! A real nginx on loopback, in front of an API server.

use std::net::TcpStream;

use super::{Cluster, CommandExt as _, Running, Sandbox, free_address, wait_for};

/// It serves plain HTTP, and calls the cluster as its admin.
pub struct Nginx {
    pub url: String,
    _process: Running,
    _home: Sandbox,
}

impl Nginx {
    /// `location` has the directives beside those that name the server, and `PASS` in it stands
    /// for the server's URL.
    pub fn start(cluster: &Cluster, location: &str) -> Self {
        let (home, address) = (Sandbox::new(), free_address());
        home.write(
            "admin",
            &["crt", "key"].map(|it| cluster.file(&format!("admin.{it}"))).concat(),
        );
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let folders = folders.map(|name| format!("{name}_temp_path {name};")).join(" ");
        let location = location.replace("PASS", &cluster.url());
        let config = format!(
            "daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} \
             server {{ listen {address}; location = /page {{ return 200 sorry; }} location / {{ \
             proxy_ssl_certificate admin; proxy_ssl_certificate_key admin; {location} }} }} }}"
        );
        home.write("config", &config);

        let mut nginx = home.command("nginx");
        let _process =
            nginx.args(["-e", "stderr", "-c", "config", "-p"]).arg(home.path("")).start();
        wait_for("nginx", || TcpStream::connect(&address).ok());
        Self { url: format!("http://{address}"), _process, _home: home }
    }
}
