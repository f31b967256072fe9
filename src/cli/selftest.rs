//! `kubesem selftest`: prints which checks caught each fault, and what each check caught.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};
use std::path::{Path, PathBuf};

use anyhow::Result;
use console::style;

use super::job::ScenarioFlag;
use super::new_cluster::NewCluster;
use super::out::Outputs;
use super::{Exit, Suites, findings, interrupt, new_cluster, out, print, summary};
use crate::harness::sample::Samples;
use crate::model::Prefix;
use crate::report;
use crate::report::selftest::SelftestResults;
use crate::run::Source;
use crate::selftest::{Method, Selftest};
use crate::system::terminal::printable;
use crate::system::usage::usage;
use crate::system::words::counted;
use crate::target::Profile;
use crate::target::releases::Wanted;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Suites, topics, ids or names of faults; all if none is given
    #[arg(value_name = "PREFIX", value_delimiter = ',')]
    prefixes: Vec<Prefix>,
    #[command(flatten)]
    scenarios: ScenarioFlag,
    /// Use just one of the two methods
    #[arg(long, value_enum, value_name = "METHOD")]
    only: Option<Method>,
    /// The folder for selftest.md
    #[arg(long, value_name = "DIR", default_value = out::DEFAULT)]
    out: PathBuf,
    /// The release to boot, as 1.34 or 1.34.3 [default: 1.34]
    #[arg(long, value_name = "VERSION", help_heading = new_cluster::HEADING)]
    kubernetes: Option<Wanted>,
    #[command(flatten)]
    new: NewCluster,
}

pub async fn run(arguments: &Arguments, suites: &Suites) -> Result<Exit> {
    let Arguments { prefixes, scenarios, only, out, kubernetes, new } = arguments;
    Outputs::new(out, [report::SELFTEST_PAGE, out::KIND_LOGS]).set_aside([])?;
    if new.has_store() {
        return Err(usage!("selftest compacts etcd, and so takes no --store"));
    }
    let catalogue = suites.catalogue(&Samples::default(), scenarios.read()?);
    let prefixes = &catalogue.or_the_users(prefixes);
    let selftest = Selftest::new(&catalogue, (suites.faults)(), prefixes, *only)?;
    out::prepare(out)?;

    let interrupted = interrupt::listen()?;
    let mut sources = BTreeMap::new();
    for profile in selftest.profiles() {
        let spec = new.spec(kubernetes.as_ref(), out, catalogue.all_components()).await?;
        let spec = if profile == Profile::Default { spec } else { spec.with_profile(profile) };
        sources.insert(profile, Source::Throwaway(spec));
    }
    if sources.is_empty() {
        return Err(usage!("no fault is tried on that selection; leave out --only"));
    }
    let results = selftest.run(&sources, &interrupted).await;
    if interrupted.is_cancelled() {
        return Ok(Exit::Interrupted);
    }
    let results = results?;

    let page = report::write_selftest(&results, out);
    print(&Summary { results: &results, page: page.as_deref().ok() }.to_string())?;
    page?;
    Ok(if results.judged_nothing() || results.red_already().next().is_some() {
        Exit::CouldNotRun
    } else if results.problems().is_empty() {
        Exit::Success
    } else {
        Exit::Unexpected
    })
}

struct Summary<'a> {
    results: &'a SelftestResults,
    page: Option<&'a Path>,
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let results = self.results;
        for fault in results.faults.iter().filter(|fault| !fault.caught_by.is_empty()) {
            writeln!(f, "fault {} is caught by", style(&fault.name).bold())?;
            fault.caught_by.iter().try_for_each(|id| writeln!(f, "    {id}"))?;
        }
        for check in results.checks.iter().filter(|check| check.is_green()) {
            let altered = counted(check.mutations.objected, "altered answer");
            writeln!(f, "check {} catches {altered}", style(&check.result.id).bold())?;
            check.caught.iter().try_for_each(|name| writeln!(f, "    and {name}"))?;
        }

        let proxied = results.checks.iter().filter_map(|check| check.changed_by_proxy());
        let red = results.red_already().chain(proxied.filter(|it| it.outcome.needs_attention()));
        for check in red.take(summary::MOST_ITEMS) {
            writeln!(f)?;
            findings::failure(f, check, "", usize::MAX)?;
        }

        writeln!(f)?;
        let problems = results.problems();
        problems.iter().try_for_each(|it| writeln!(f, "{}", style(printable(it)).red()))?;
        let not_run = results.checks.iter().filter(|check| !check.result.was_started()).count();
        let not_tried = results.faults.iter().filter(|fault| !fault.was_tried).count();
        if not_run + not_tried > 0 {
            let (checks, faults) = (counted(not_run, "check"), counted(not_tried, "fault"));
            writeln!(f, "{checks} and {faults} cannot be tried on {}.", results.target)?;
        }
        self.page.iter().try_for_each(|page| writeln!(f, "Report: {}", page.display()))?;
        let tally = style(results.tally()).bold();
        writeln!(f, "{}", if problems.is_empty() { tally.green() } else { tally.red() })
    }
}
