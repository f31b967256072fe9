//! `wire::etcd` declares etcd's messages by hand. These tests hold them to a real etcd, with
//! `etcd-client`, which is generated from etcd's own `.proto` files, as the second opinion.
//!
//! They are here because `wire` is too low a layer to start an etcd.

use std::fs;
use std::time::Duration;

use etcd_client::{Certificate, ConnectOptions, GetOptions, Identity, PutOptions, TlsOptions};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::time::{sleep, timeout};

use super::component::Component;
use super::layout::Layout;
use super::programs::Programs;
use super::{BOOT_TIMEOUT, ETCD, Options, POLL_INTERVAL};
use crate::system::pki;
use crate::target::Ownership;
use crate::wire::etcd::messages::{DeleteRange, Range, Txn, Watch};
use crate::wire::etcd::{Etcd, EtcdAccess, Update};

/// The keys under `/registry/`, in order.
const INSIDE: [&str; 3] = ["/registry/a", "/registry/b", "/registry/b/c"];
/// The nearest keys on either side of them.
const OUTSIDE: [&str; 2] = ["/registry", "/registry0"];

const EVENT_TIMEOUT: Duration = Duration::from_secs(10);

/// An empty etcd, and both clients.
struct Server {
    ours: Etcd,
    theirs: etcd_client::Client,
    access: EtcdAccess,
    _process: Component,
    _folder: TempDir,
}

impl Server {
    async fn start() -> Self {
        _ = pki::tls_provider().install_default();
        let program = Programs::find(&Options::default()).await.unwrap().etcd;
        let folder = TempDir::new().unwrap();
        let layout = Layout::create(folder.path()).unwrap();
        let arguments = layout.etcd_arguments(false);
        let mut process =
            Component::start(ETCD, &program, &arguments, folder.path(), Ownership::Throwaway)
                .unwrap();

        let access = layout.etcd_access(EtcdAccess::DEFAULT_PREFIX.to_owned());
        let ready = async {
            loop {
                process.ensure_alive().unwrap();
                match their_client(&access).await {
                    Ok(client) => break client,
                    Err(_) => sleep(POLL_INTERVAL).await,
                }
            }
        };
        let theirs = timeout(BOOT_TIMEOUT, ready).await.expect("etcd never became ready");
        let ours = Etcd::connect(&access).await.unwrap();
        Self { ours, theirs, access, _process: process, _folder: folder }
    }

    /// Writes with their client, and returns the revision.
    async fn put(&mut self, key: &str, value: &str) -> i64 {
        self.theirs.put(key, value, None).await.unwrap().header().unwrap().revision()
    }

    async fn put_all(&mut self, keys: &[&str]) {
        for key in keys {
            self.put(key, "0").await;
        }
    }

    /// Every key, as their client sees them.
    async fn keys(&mut self) -> Vec<String> {
        let all = self.theirs.get("", Some(GetOptions::new().with_all_keys())).await.unwrap();
        all.kvs().iter().map(|it| it.key_str().unwrap().to_owned()).collect()
    }

    /// One key, as a check sees it.
    async fn entry(&self, key: &str) -> Value {
        json!(self.ours.get(key).await.unwrap())
    }
}

async fn their_client(access: &EtcdAccess) -> Result<etcd_client::Client, etcd_client::Error> {
    let (certificate, key) = access.tls.identity.as_ref().unwrap();
    let tls = TlsOptions::new()
        .ca_certificate(Certificate::from_pem(fs::read(access.tls.ca.as_ref().unwrap())?))
        .identity(Identity::from_pem(fs::read(certificate)?, fs::read(key)?));
    let options = ConnectOptions::new().with_tls(tls);
    let mut client = etcd_client::Client::connect([&access.url], Some(options)).await?;
    client.get("/", None).await.map(|_| client)
}

#[tokio::test]
async fn status_gives_the_version() {
    let mut etcd = Server::start().await;

    assert_eq!(etcd.ours.version, etcd.theirs.status().await.unwrap().version());
}

#[tokio::test]
async fn a_key_has_its_value_and_revisions() {
    let mut etcd = Server::start().await;
    // Enough writes that no two numbers in the reply are the same.
    etcd.put_all(&OUTSIDE).await;
    let created = etcd.put("/registry/a", "1").await;
    let modified = etcd.put("/registry/a", "2").await;
    let latest = etcd.put("/registry/b", "3").await;

    let entry = etcd.entry("/registry/a").await;
    assert_eq!(entry["object"], 2);
    assert_eq!(entry["createRevision"], created.to_string());
    assert_eq!(entry["modRevision"], modified.to_string());
    assert_eq!(entry["lease"], Value::Null);
    assert_eq!(etcd.entry("/registry/absent").await, Value::Null);
    assert_eq!(etcd.ours.revision().await.unwrap(), latest);

    let earlier = Range { revision: created, ..Range::of_key("/registry/a") };
    assert_eq!(etcd.ours.rpc.call(earlier).await.unwrap().kvs[0].value, b"1");
}

#[tokio::test]
async fn a_range_holds_just_the_keys_in_its_folder() {
    let mut etcd = Server::start().await;
    etcd.put_all(&OUTSIDE).await;
    assert!(!etcd.ours.has_keys().await.unwrap());
    etcd.put_all(&INSIDE).await;
    assert!(etcd.ours.has_keys().await.unwrap());

    let folder = || Range::under("/registry/");
    let keys = async |range: Range| -> Vec<_> {
        let found = etcd.ours.rpc.call(range).await.unwrap().kvs;
        found.into_iter().map(|it| String::from_utf8(it.key).unwrap()).collect()
    };
    assert_eq!(keys(folder()).await, INSIDE);
    assert_eq!(keys(Range { limit: 2, ..folder() }).await, INSIDE[..2]);
    assert!(keys(Range { count_only: true, ..folder() }).await.is_empty());
}

#[tokio::test]
async fn a_lease_has_the_time_that_was_granted() {
    let mut etcd = Server::start().await;
    let lease = etcd.theirs.lease_grant(3600, None).await.unwrap().id();
    etcd.theirs.put("/registry/a", "1", Some(PutOptions::new().with_lease(lease))).await.unwrap();

    assert_eq!(etcd.entry("/registry/a").await["lease"], lease.to_string());
    // The time that is left is rounded down, so it is already less.
    assert_eq!(etcd.ours.granted_seconds(lease).await.unwrap(), 3600);
}

#[tokio::test]
async fn a_watch_gives_the_changes_in_its_folder_after_a_revision() {
    let mut etcd = Server::start().await;
    let since = etcd.put("/registry/pods/a", "1").await;
    let before_the_watch = etcd.put("/registry/pods/a", "2").await;

    let mut feed = etcd.ours.follow("pods/", since.try_into().unwrap()).await.unwrap();
    etcd.put("/registry/pods0", "3").await;
    let during_the_watch = etcd.put("/registry/pods/b", "4").await;
    let deleted = etcd.theirs.delete("/registry/pods/a", None).await.unwrap();

    for expected in [
        json!(["a", before_the_watch, 2]),
        json!(["b", during_the_watch, 4]),
        json!(["a", deleted.header().unwrap().revision(), "deleted"]),
    ] {
        let update = timeout(EVENT_TIMEOUT, feed.next()).await.unwrap().unwrap();
        let Update::Change { name, revision, value } = update else { panic!("compacted") };
        let value = value.map_or(json!("deleted"), |it| json!(it.object()));
        assert_eq!(json!([name, revision, value]), expected);
    }
}

#[tokio::test]
async fn our_compaction_is_seen_by_their_client() {
    let mut etcd = Server::start().await;
    let (old, new) = (etcd.put("/registry/a", "1").await, etcd.put("/registry/a", "2").await);

    etcd.ours.compact(new).await.unwrap();

    let at = |revision| Some(GetOptions::new().with_revision(revision));
    let refusal = etcd.theirs.get("/registry/a", at(old)).await.unwrap_err();
    assert!(refusal.to_string().contains("compacted"), "{refusal}");
    etcd.theirs.get("/registry/a", at(new)).await.unwrap();
    etcd.ours.compact(new).await.expect("compacting twice is no error");
}

#[tokio::test]
async fn their_compaction_refuses_our_reads_and_ends_our_watches() {
    let mut etcd = Server::start().await;
    let (old, new) = (etcd.put("/registry/a", "1").await, etcd.put("/registry/a", "2").await);

    etcd.theirs.compact(new, None).await.unwrap();

    assert!(etcd.ours.is_compacted("/registry/a", old).await.unwrap());
    assert!(!etcd.ours.is_compacted("/registry/a", new).await.unwrap());

    let mut replies = etcd.ours.rpc.watch(Watch::under("/registry/", old)).await.unwrap();
    for expected in [(false, 0), (true, new)] {
        let reply = timeout(EVENT_TIMEOUT, replies.message()).await.unwrap().unwrap().unwrap();
        assert_eq!((reply.canceled, reply.compact_revision), expected);
    }
}

#[tokio::test]
async fn removal_takes_just_the_keys_under_the_prefix() {
    let mut etcd = Server::start().await;
    etcd.put_all(&OUTSIDE).await;

    // Alone first, since `remove_all` would make up for a delete that did nothing.
    etcd.put_all(&INSIDE).await;
    assert_eq!(etcd.ours.rpc.call(DeleteRange::under("/registry/")).await.unwrap().deleted, 3);
    assert_eq!(etcd.keys().await, OUTSIDE);

    etcd.put_all(&INSIDE).await;
    assert_eq!(etcd.access.remove_all().await.unwrap(), 3);
    assert_eq!(etcd.keys().await, OUTSIDE);
}

#[tokio::test]
async fn a_transaction_deletes_a_key_only_at_its_latest_revision() {
    let mut etcd = Server::start().await;
    let (old, new) = (etcd.put("/registry/a", "1").await, etcd.put("/registry/a", "2").await);
    etcd.put("/registry/ab", "3").await;

    assert!(!etcd.ours.rpc.call(Txn::delete(b"/registry/a", old)).await.unwrap().succeeded);
    assert_eq!(etcd.keys().await, ["/registry/a", "/registry/ab"]);

    assert!(etcd.ours.rpc.call(Txn::delete(b"/registry/a", new)).await.unwrap().succeeded);
    assert_eq!(etcd.keys().await, ["/registry/ab"]);
}
