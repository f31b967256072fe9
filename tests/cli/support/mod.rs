//! What the tests share.

mod certificates;
pub mod checks;
mod cluster;
mod delay;
mod front;
pub mod haproxy;
mod mock;
pub mod nginx;
mod process;
mod results;
mod sandbox;
mod store;
mod tenant;
mod toy;

use std::net::{Ipv4Addr, TcpListener};
use std::thread;
use std::time::{Duration, Instant};

pub use self::certificates::write_certificates;
pub use self::cluster::Cluster;
pub use self::delay::delayed;
pub use self::front::Front;
pub use self::mock::{Mock, Reply, Request};
pub use self::process::{CommandExt, Finished, Running};
pub use self::results::Results;
pub use self::sandbox::{KUBESEM, Sandbox};
pub use self::store::{Says, Store};
pub use self::tenant::{Audited, TEAM, User};
pub use self::toy::Toy;

/// Far longer than anything takes, even on a busy machine. It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(300);

/// `127.0.0.1:PORT`.
pub fn free_address() -> String {
    format!("{}:{}", Ipv4Addr::LOCALHOST, free_port())
}

pub fn free_port() -> u16 {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port()
}

/// Polls until `probe` finds something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep((started.elapsed() / 10).min(Duration::from_millis(500)));
    }
}
