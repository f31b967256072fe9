//! A container's cgroup, under either version, read into one form.

use std::collections::BTreeMap;

use anyhow::Context as _;
use serde::Serialize;
use serde_json::json;

use crate::harness::api::Object;
use crate::harness::{Context, Seen, Verdict};

/// Prints `FILE:LINE` for the files of both versions that are there. It runs in the container.
const READ_OWN_CGROUP: &str = include_str!("read-cgroup.sh");

/// Prints the OOM counters of the Pod whose uid is `$0`. It runs on the node.
const READ_OOM_COUNTERS: &str = include_str!("read-oom-counters.sh");

/// Under version 1, "no limit" is a number just below this.
const UNLIMITED_BYTES: u64 = 1 << 62;

/// A limit that is not set is `None`.
#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Cgroup {
    version: u8,
    /// `cpu.weight`, or under version 1 `cpu.shares`.
    weight: u64,
    quota_micros: Option<u64>,
    period_micros: u64,
    throttled_periods: u64,
    used_micros: u64,
    memory_max: Option<u64>,
    /// Version 1 has no such limit.
    memory_high: Option<u64>,
}

impl Context {
    /// The cgroup of a container, with the fields of [`Cgroup`] in camel case.
    pub async fn cgroup(&self, pod: &Object, container: &str) -> Verdict<Seen> {
        let read =
            self.set_up("read the cgroup's files", self.exec(pod, container, READ_OWN_CGROUP));
        let files = read.await?.text("");
        let parse = async {
            let cgroup = Cgroup::parse(&files);
            Ok(json!(cgroup.with_context(|| format!("cannot make sense of the cgroup:\n{files}"))?))
        };
        self.find_out(&format!("cat /sys/fs/cgroup/… # in {container}"), "the cgroup's", parse)
            .await
    }

    /// The kernel's count of OOM kills in a Pod. One shortage may count several times.
    ///
    /// It is read on the node, because under version 2 the whole container is killed.
    pub async fn oom_kills(&self, pod: &Object) -> Verdict<Seen> {
        let (engine, node) = (self.node_access()?.cluster.engine, pod.text("/spec/nodeName"));
        let count = async {
            let read = ["exec", "--", &node, "sh", "-c", READ_OOM_COUNTERS, &pod.uid()];
            Ok(json!(most_oom_kills(&engine.run(&read).await?)))
        };
        let shown = "grep oom_kill memory.events memory.oom_control # on the node";
        self.find_out(shown, "the number of OOM kills", count).await
    }
}

/// Version 2 counts a kill in every ancestor too, and version 1 only where it happened.
fn most_oom_kills(counters: &str) -> Option<u64> {
    counters.lines().filter_map(|line| line.strip_prefix("oom_kill ")?.parse().ok()).max()
}

impl Cgroup {
    fn parse(output: &str) -> Option<Self> {
        let mut files = BTreeMap::<_, Vec<_>>::new();
        for (file, line) in output.lines().filter_map(|line| line.split_once(':')) {
            files.entry(file).or_default().push(line);
        }
        let text = |file| files.get(file)?.first().copied();
        let number = |file| text(file)?.parse::<u64>().ok();
        let counter = |file, name: &str| {
            files.get(file)?.iter().find_map(|line| line.strip_prefix(name)?.trim().parse().ok())
        };

        if let Some((quota, period)) = text("cpu.max").and_then(|max| max.split_once(' ')) {
            return Some(Self {
                version: 2,
                weight: number("cpu.weight")?,
                quota_micros: quota.parse().ok(),
                period_micros: period.parse().ok()?,
                throttled_periods: counter("cpu.stat", "nr_throttled ")?,
                used_micros: counter("cpu.stat", "usage_usec ")?,
                memory_max: text("memory.max")?.parse().ok(),
                memory_high: text("memory.high")?.parse().ok(),
            });
        }
        Some(Self {
            version: 1,
            weight: number("cpu/cpu.shares")?,
            quota_micros: text("cpu/cpu.cfs_quota_us")?.parse().ok(),
            period_micros: number("cpu/cpu.cfs_period_us")?,
            throttled_periods: counter("cpu/cpu.stat", "nr_throttled ")?,
            used_micros: number("cpuacct/cpuacct.usage")? / 1000,
            memory_max: Some(number("memory/memory.limit_in_bytes")?)
                .filter(|bytes| *bytes < UNLIMITED_BYTES),
            memory_high: None,
        })
    }
}

/// The fixtures are what the scripts printed in and for real Pods: under version 1 on kind, and
/// under version 2 in an emulated Linux 6.1 guest with kubelet 1.34.3, containerd 1.7 and runc 1.1.
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_version_2() {
        let limited = Cgroup {
            version: 2,
            weight: 10,
            quota_micros: Some(50_000),
            period_micros: 100_000,
            throttled_periods: 13,
            used_micros: 5_031_128,
            memory_max: Some(64 << 20),
            memory_high: None,
        };
        let unlimited = Cgroup {
            quota_micros: None,
            throttled_periods: 0,
            used_micros: 2_131_349,
            memory_max: None,
            ..limited
        };
        assert_eq!(Cgroup::parse(include_str!("fixtures/v2-limited.txt")), Some(limited));
        assert_eq!(Cgroup::parse(include_str!("fixtures/v2-unlimited.txt")), Some(unlimited));
    }

    #[test]
    fn reads_version_1() {
        let limited = Cgroup {
            version: 1,
            weight: 51,
            quota_micros: None,
            period_micros: 100_000,
            throttled_periods: 0,
            used_micros: 84_939,
            memory_max: Some(64 << 20),
            memory_high: None,
        };
        let unlimited = Cgroup { used_micros: 87_728, memory_max: None, ..limited };
        assert_eq!(Cgroup::parse(include_str!("fixtures/v1-limited.txt")), Some(limited));
        assert_eq!(Cgroup::parse(include_str!("fixtures/v1-unlimited.txt")), Some(unlimited));
    }

    #[test]
    fn a_missing_file_is_not_taken_for_no_limit() {
        let without_memory = include_str!("fixtures/v2-limited.txt").replace("memory.max", "other");
        assert_eq!(Cgroup::parse(&without_memory), None);
    }

    #[test]
    fn an_oom_kill_outlives_the_cgroup_of_its_container() {
        assert_eq!(most_oom_kills(include_str!("fixtures/v2-oom-before.txt")), Some(0));
        assert_eq!(most_oom_kills(include_str!("fixtures/v2-oom-after.txt")), Some(3));
        assert_eq!(most_oom_kills(""), None);
    }
}
