//! What `kubesem selftest` found, in both directions.

use crate::model::{CheckId, CheckResult, Outcome, Results, SkipReason};
use crate::system::words::counted;

pub struct SelftestResults {
    /// The title of the real server, which had no fault injected.
    pub target: String,
    pub checks: Vec<CheckTrial>,
    pub faults: Vec<FaultTrial>,
}

pub struct CheckTrial {
    /// How it ended on the real server.
    pub result: CheckResult,
    /// How it ended through a proxy with no fault, if it was run so.
    pub proxied: Option<CheckResult>,
    pub mutations: Mutations,
    /// The names of the faults that it caught.
    pub caught: Vec<String>,
}

/// What the expectations of one check made of altered answers.
#[derive(Default)]
pub struct Mutations {
    pub objected: usize,
    /// Each one that never did.
    pub silent: Vec<String>,
}

pub struct FaultTrial {
    pub name: String,
    pub summary: &'static str,
    /// False if none of its checks can run on this cluster.
    pub was_tried: bool,
    pub has_fired: bool,
    pub caught_by: Vec<CheckId>,
    /// The outcomes of the checks that it was tried on.
    pub tally: String,
    pub duration_ms: u64,
}

impl SelftestResults {
    pub fn new(
        target: String,
        mut checks: Vec<CheckTrial>,
        control: Option<Results>,
        mut faults: Vec<FaultTrial>,
    ) -> Self {
        let mut control = control.map(|results| results.checks).unwrap_or_default();
        for check in &mut checks {
            let proxied = control.iter().position(|proxied| proxied.id == check.result.id);
            check.proxied = proxied.map(|index| control.swap_remove(index));
            // A check that is red with no fault catches none.
            let can_catch = check.is_green() && check.changed_by_proxy().is_none();
            for fault in &mut faults {
                fault.caught_by.retain(|id| can_catch || *id != check.result.id);
                if fault.caught_by.contains(&check.result.id) {
                    check.caught.push(fault.name.clone());
                }
            }
        }
        Self { target, checks, faults }
    }

    pub fn survivors(&self) -> impl Iterator<Item = &FaultTrial> {
        self.faults.iter().filter(|fault| fault.was_tried && fault.caught_by.is_empty())
    }

    /// The checks that are red on the real server, and so cannot be judged.
    pub fn red_already(&self) -> impl Iterator<Item = &CheckResult> {
        self.checks.iter().map(|check| &check.result).filter(|it| it.outcome.needs_attention())
    }

    pub fn judged_nothing(&self) -> bool {
        !self.faults.iter().any(|fault| fault.was_tried)
            && self.checks.iter().all(|check| check.mutations.tried() == 0)
    }

    /// Everything that is wrong with the suite, a line for each.
    pub fn problems(&self) -> Vec<String> {
        let survivors = self.survivors().map(|fault| {
            let how = if fault.has_fired { "survived" } else { "never fired" };
            format!("The fault `{}` {how}. Of its checks, {}.", fault.name, fault.tally)
        });
        let of_checks = self.checks.iter().flat_map(|check| {
            let CheckResult { id, outcome, .. } = &check.result;
            let changed = check.changed_by_proxy().map(|proxied| {
                let other = proxied.outcome;
                format!("`{id}` is `{outcome}`, but `{other}` through the proxy with no fault.")
            });
            let silent = check.mutations.silent.iter();
            silent.map(move |it| format!("In `{id}`, this never objected: {it}")).chain(changed)
        });
        let red = self.red_already().map(|CheckResult { id, outcome, .. }| {
            format!("`{id}` is `{outcome}` on the real server, so it was not judged.")
        });
        // Only what this cluster or release cannot run is excused.
        let skipped = self.checks.iter().map(|check| &check.result).filter(|check| {
            use SkipReason::{Capability, Version};
            !matches!(check.skip_reason, None | Some(Capability | Version))
        });
        let skipped = skipped.map(|check| {
            format!("`{}` was skipped. {}", check.id, check.message.as_deref().unwrap_or_default())
        });
        survivors.chain(of_checks).chain(red).chain(skipped).collect()
    }

    /// `0 of 80 faults survived, and 0 of 900 expectations never objected`.
    pub fn tally(&self) -> String {
        let faults = self.faults.iter().filter(|fault| fault.was_tried).count();
        let mutations = || self.checks.iter().map(|check| &check.mutations);
        format!(
            "{} of {} survived, and {} of {} never objected",
            self.survivors().count(),
            counted(faults, "fault"),
            mutations().map(|it| it.silent.len()).sum::<usize>(),
            counted(mutations().map(Mutations::tried).sum(), "expectation"),
        )
    }
}

impl CheckTrial {
    pub fn new(result: CheckResult) -> Self {
        Self { result, proxied: None, mutations: Mutations::default(), caught: Vec::new() }
    }

    pub fn is_green(&self) -> bool {
        matches!(self.result.outcome, Outcome::Pass | Outcome::Known)
    }

    pub fn changed_by_proxy(&self) -> Option<&CheckResult> {
        self.proxied.as_ref().filter(|proxied| proxied.outcome != self.result.outcome)
    }
}

impl Mutations {
    pub fn tried(&self) -> usize {
        self.objected + self.silent.len()
    }
}
