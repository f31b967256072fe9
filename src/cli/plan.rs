//! `kubesem run --plan`: what a run would do to a cluster. It changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Formatter};

use anyhow::Result;

use super::{Exit, Suites, out, print, target};
use crate::harness::Check;
use crate::model::footprint::Level;
use crate::model::{Capability, RUN_LABEL, footprint};
use crate::run::{Job, Preview, Session};
use crate::system::terminal::printable;
use crate::system::words::counted;
use crate::target::Target;

pub async fn show(job: &Job, target: &target::Arguments, suites: &Suites) -> Result<Exit> {
    let checks = &job.checks;
    let plan = if target.is_new()? {
        let count = counted(checks.len(), "check");
        format!(
            "Would boot a cluster, and try {count} on it. All that they create is in that cluster.\n"
        )
    } else {
        let source = target.source(job.components.clone(), suites, out::DEFAULT.as_ref()).await?;
        let target = &Session::open(&source, &job.house_rules).await?.target;
        Plan { preview: Preview::of(job, target).await, target }.to_string()
    };
    print(&printable(&plan)).map(|()| Exit::Success)
}

struct Plan<'a> {
    preview: Preview,
    target: &'a Target,
}

impl fmt::Display for Plan<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Preview { admitted, rejected, forbidden } = &self.preview;
        let count = counted(admitted.len(), "check");
        writeln!(f, "Would try {count} on {}.", self.target.info.title())?;
        let mut reasons = BTreeMap::<_, usize>::new();
        for check in rejected {
            *reasons.entry(check.message.as_deref().unwrap_or_default()).or_default() += 1;
        }
        reasons.iter().try_for_each(|(why, count)| writeln!(f, "Would skip {count}: {why}"))?;
        if admitted.is_empty() {
            return Ok(());
        }
        if !forbidden.is_empty() {
            let resources = BTreeSet::from_iter(forbidden.iter().map(|(_, resource)| *resource));
            let resources = Vec::from_iter(resources).join(", ");
            writeln!(
                f,
                "Would skip those of them that need to create what you may not: {resources}."
            )?;
        }

        writeln!(
            f,
            "\nWould create and then remove, labelled {RUN_LABEL} and named after the run:"
        )?;
        match self.target.isolation.shared_namespace() {
            Some(namespace) => {
                writeln!(f, "  in the namespace {namespace}, as kubesem-RUN0001-NAME, at most:")?;
                return self.kinds(f, Level::Namespace, true);
            }
            None => {
                writeln!(f, "  namespaces that the checks take turns in, and in those at most:")?
            }
        }
        let disruptive: Vec<_> = admitted.iter().filter(|check| check.disruptive).collect();
        let level = if disruptive.is_empty() { Level::Cluster } else { Level::Disruptive };
        self.kinds(f, level, true)?;
        writeln!(f, "  cluster-wide, at most:")?;
        self.kinds(f, level, false)?;
        self.samples(f)?;

        if !disruptive.is_empty() {
            writeln!(f, "\nWould disturb other users of the cluster with:")?;
        }
        disruptive.iter().try_for_each(|check| writeln!(f, "  {}", check.id))
    }
}

impl Plan<'_> {
    fn samples(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut lines = BTreeSet::new();
        for check in &self.preview.admitted {
            let live = check.authored.iter().flat_map(|it| &it.live_kinds);
            lines.extend(live.map(|(group, kind)| format!("    {group}: {kind}")));
            let Some(kind) = check.sample_kind() else { continue };
            let group = if kind.group.is_empty() { "core" } else { kind.group.as_str() };
            let note = if kind.crd().is_some() { ", in a copy of its CRD" } else { "" };
            lines.insert(format!("    {group}: {}{note}", kind.kind));
        }
        if !lines.is_empty() {
            writeln!(f, "  from the samples and scenarios:")?;
        }
        lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }

    fn may_create(&self, group: &str, resource: &str) -> bool {
        let needs_crds = |check: &Check| check.capabilities().any(|it| it == Capability::Crds);
        match resource {
            "customresourcedefinitions" => self.preview.admitted.iter().any(needs_crds),
            // The run's own are made even if their rules are waived.
            "namespaces" => true,
            _ => self.target.waived_apis.of(group, resource).is_none(),
        }
    }

    fn kinds(&self, f: &mut Formatter<'_>, level: Level, namespaced: bool) -> fmt::Result {
        let entries = footprint::at(level).filter(|entry| entry.namespaced == namespaced);
        for (group, mut resources) in footprint::by_group(entries) {
            resources.retain(|resource| self.may_create(group, resource));
            if !resources.is_empty() {
                let group = if group.is_empty() { "core" } else { group };
                writeln!(f, "    {group}: {}", resources.join(", "))?;
            }
        }
        Ok(())
    }
}
