//! The ports, certificates and command lines of a local control plane.
//!
//! Every component works in the cluster's folder, so the paths here are relative to it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::cluster::CONTROLLER_MANAGER_FLAGS;
use crate::system::files::write_private;
use crate::system::pki::{Authority, PemIdentity, new_key};
use crate::system::ports::{LOOPBACK, free_port};
use crate::target::kubeconfig;
use crate::wire::etcd::{EtcdAccess, EtcdTls};

pub fn url(port: u16) -> String {
    format!("https://{LOOPBACK}:{port}")
}

pub struct Layout {
    folder: PathBuf,
    pub ports: Ports,
    pub kubeconfig: PathBuf,
}

pub struct Ports {
    pub etcd: u16,
    etcd_http: u16,
    etcd_peer: u16,
    pub apiserver: u16,
    pub controller_manager: u16,
    pub scheduler: u16,
}

impl Layout {
    /// Picks the ports, and writes the credentials into `folder`.
    pub fn create(folder: &Path) -> Result<Self> {
        let port = || free_port(LOOPBACK);
        let ports = Ports {
            etcd: port()?,
            etcd_http: port()?,
            etcd_peer: port()?,
            apiserver: port()?,
            controller_manager: port()?,
            scheduler: port()?,
        };
        write_credentials(folder)?;
        let cluster =
            json!({"server": url(ports.apiserver), "certificate-authority": folder.join("ca.crt")});
        let user = json!({"client-certificate": folder.join("admin.crt"), "client-key": folder.join("admin.key")});
        Ok(Self {
            folder: folder.to_owned(),
            ports,
            kubeconfig: kubeconfig::write(folder, &cluster, &user)?,
        })
    }

    pub fn etcd_access(&self, prefix: String) -> EtcdAccess {
        let file = |name| self.folder.join(name);
        EtcdAccess {
            url: url(self.ports.etcd),
            tls: EtcdTls {
                ca: Some(file("etcd-ca.crt")),
                identity: Some((file("etcd-client.crt"), file("etcd-client.key"))),
            },
            prefix,
        }
    }

    pub fn etcd_arguments(&self, durable: bool) -> Vec<String> {
        let (clients, peers) = (url(self.ports.etcd), url(self.ports.etcd_peer));
        arguments(&[
            "--data-dir=etcd",
            // The data is thrown away with the cluster.
            &format!("--unsafe-no-fsync={}", !durable),
            &format!("--listen-client-urls={clients}"),
            &format!("--advertise-client-urls={clients}"),
            "--client-cert-auth",
            "--trusted-ca-file=etcd-ca.crt",
            "--cert-file=etcd-server.crt",
            "--key-file=etcd-server.key",
            &format!("--listen-peer-urls={peers}"),
            &format!("--initial-advertise-peer-urls={peers}"),
            &format!("--initial-cluster=default={peers}"),
            "--peer-client-cert-auth",
            "--peer-trusted-ca-file=etcd-ca.crt",
            "--peer-cert-file=etcd-server.crt",
            "--peer-key-file=etcd-server.key",
            // A lone member still waits out an election before it serves.
            "--heartbeat-interval=10",
            "--election-timeout=100",
        ])
    }

    /// On a port that it shares with HTTP, etcd serves gRPC slowly, and can starve watches.
    pub fn etcd_http_apart(&self) -> String {
        format!("--listen-client-http-urls={}", url(self.ports.etcd_http))
    }

    pub fn apiserver_arguments(&self) -> Vec<String> {
        let own = arguments(&[
            &format!("--etcd-servers={}", url(self.ports.etcd)),
            "--etcd-cafile=etcd-ca.crt",
            "--etcd-certfile=etcd-client.crt",
            "--etcd-keyfile=etcd-client.key",
            "--client-ca-file=trusted-clients.crt",
            "--authorization-mode=Node,RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=service-accounts.pub",
            "--service-account-signing-key-file=service-accounts.key",
            "--service-cluster-ip-range=10.96.0.0/16",
            // A loopback address may not be an endpoint of the `kubernetes` Service.
            &format!("--advertise-address={LOOPBACK}"),
            "--endpoint-reconciler-type=none",
        ]);
        [serving(self.ports.apiserver), own].concat()
    }

    pub fn controller_manager_arguments(&self) -> Vec<String> {
        let own = arguments(&[
            "--root-ca-file=ca.crt",
            "--service-account-private-key-file=service-accounts.key",
            // By default it creates a folder under /usr.
            "--flex-volume-plugin-dir=volume-plugins",
        ]);
        [controller(self.ports.controller_manager), arguments(CONTROLLER_MANAGER_FLAGS), own]
            .concat()
    }

    pub fn scheduler_arguments(&self) -> Vec<String> {
        controller(self.ports.scheduler)
    }
}

fn serving(port: u16) -> Vec<String> {
    arguments(&[
        &format!("--bind-address={LOOPBACK}"),
        &format!("--secure-port={port}"),
        "--tls-cert-file=server.crt",
        "--tls-private-key-file=server.key",
    ])
}

fn controller(port: u16) -> Vec<String> {
    [serving(port), arguments(&["--kubeconfig=kubeconfig", "--leader-elect=false"])].concat()
}

fn arguments(words: &[&str]) -> Vec<String> {
    words.iter().copied().map(String::from).collect()
}

fn write_credentials(folder: &Path) -> Result<()> {
    let write = |name: &str, identity: PemIdentity| {
        write_private(&folder.join(format!("{name}.crt")), identity.certificate)?;
        write_private(&folder.join(format!("{name}.key")), identity.key)
    };

    let kubernetes = Authority::new("kubesem")?;
    write_private(&folder.join("ca.crt"), kubernetes.certificate())?;
    write("server", kubernetes.server(&LOOPBACK.to_string())?)?;
    let admin = kubernetes.client("kubesem", "system:masters")?;
    // On each request the server checks who signed the certificate, unless that is itself a root.
    let roots = format!("{}{}", kubernetes.certificate(), admin.certificate);
    write_private(&folder.join("trusted-clients.crt"), roots)?;
    write("admin", admin)?;

    // An authority of its own, so that no certificate for the API opens etcd.
    let etcd = Authority::new("kubesem-etcd")?;
    write_private(&folder.join("etcd-ca.crt"), etcd.certificate())?;
    write("etcd-server", etcd.server(&LOOPBACK.to_string())?)?;
    write("etcd-client", etcd.client("kubesem", "kubesem")?)?;

    let signer = new_key()?;
    write_private(&folder.join("service-accounts.key"), signer.serialize_pem())?;
    write_private(&folder.join("service-accounts.pub"), signer.public_key_pem())
}
