//! What lies in etcd. Little of it is promised, but backup tools, migration tools and etcd
//! replacements depend on it.

mod compaction;
mod encoding;
mod encryption;
mod keys;
pub mod layout;
pub mod layouts;
mod leases;
mod writes;

use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    let topics = [
        keys::checks(),
        encoding::checks(),
        writes::checks(),
        leases::checks(),
        compaction::checks(),
        encryption::checks(),
    ];
    all_need([Etcd], topics.concat())
}
