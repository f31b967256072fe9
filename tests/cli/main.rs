//! The `kubesem` command, driven as a user drives it, against real control planes.

// The local cluster needs Linux, and these tests find its processes in /proc.
#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, reason = "clippy takes only `#[test]` functions for test code")]

mod awkward;
mod bad_input;
mod baselines;
mod bounds;
mod broken_server;
mod catalogue;
mod clean;
mod confinement;
mod credentials;
mod downloads;
mod etcd;
mod existing_cluster;
mod fuzz;
mod input_files;
mod kept_clusters;
mod kind;
mod kubeconfigs;
mod lifetime;
mod matrix;
mod namespaces;
mod open_files;
mod out_folder;
mod output;
mod own_binaries;
mod packages;
mod partial_servers;
mod peers;
mod profiles;
mod proxies;
mod recording;
mod repeat;
mod restricted;
mod safety;
mod sample_copies;
mod sample_folders;
mod sample_reasons;
mod sample_verdicts;
mod samples;
mod scenarios;
mod secrets;
mod selection;
mod selftest;
mod stores;
mod stress;
mod support;
mod yaml;
