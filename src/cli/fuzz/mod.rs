//! `kubesem fuzz`: target and reference, generated scenarios, the differences.

mod console;

use std::fs;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use self::console::{Progress, Summary};
use super::out::{self, Outputs};
use super::{Exit, Suites, cluster, interrupt, namespace_metadata, print, rerun, stress, target};
use crate::cluster::{ClusterSpec, RequiredComponents, local};
use crate::fuzz::{Found, Fuzz, Harvest, is_saved_by_us};
use crate::harness::sample::Samples;
use crate::model::{Outcome, Results, Waiver, minor_of};
use crate::report;
use crate::run::{Baseline, HouseRules, Run, Runner, Session, Settings, Source};
use crate::system::terminal;
use crate::system::usage::usage;
use crate::target::Target;
use crate::target::releases::Wanted;

const DIFFERENCES: &str = "differences";
const GRACE: Duration = Duration::from_secs(5);
const JOBS: NonZeroUsize = NonZeroUsize::new(8).expect("it is not zero");

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// How long to look for differences
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = stress::duration)]
    duration: Duration,
    /// Decides the scenarios [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The release of stock Kubernetes to compare with [default: the target's]
    #[arg(long, value_name = "VERSION")]
    against: Option<Wanted>,
    /// The folder for the scenarios that show a difference, and their reports
    #[arg(long, value_name = "DIR", default_value = "reports/latest/fuzz")]
    out: PathBuf,
    /// A file that lists the differences that are expected
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// What the target lacks: crds, a kind (pods), a group (core), or built-in
    #[arg(long, value_name = "WHAT,...", value_delimiter = ',')]
    without: Vec<Waiver>,
    /// Send the target at most this many requests a second
    #[arg(long, value_name = "N")]
    qps: Option<NonZeroU32>,
    #[command(flatten)]
    namespace_metadata: namespace_metadata::Arguments,
    #[command(flatten)]
    target: target::Arguments,
}

pub async fn run(arguments: &Arguments, suites: &Suites) -> Result<Exit> {
    let (out, folder) = (&arguments.out, arguments.out.join(DIFFERENCES));
    let files = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let saved = Vec::from_iter(files.filter(|it| it.extension().is_some_and(|it| it == "yaml")));
    if let Some(theirs) = saved.iter().find(|it| !is_saved_by_us(it)) {
        return Err(usage!(
            "kubesem did not write {}; move it, or give another --out",
            theirs.display()
        ));
    }
    Outputs::of_run(out).with(saved).set_aside(&arguments.baseline)?;
    out::prepare(out)?;
    // So that a mistake in it is found before the time is spent.
    arguments.baseline(suites, &[])?;

    let interrupted = interrupt::listen()?;
    let Some(sessions) = interrupted.run_until_cancelled(arguments.open(suites)).await else {
        return Ok(Exit::Interrupted);
    };
    let (target, reference) = sessions?;
    if let Some(kept) = &target.kept {
        print(&cluster::directions(kept)?)?;
    }

    let seed = arguments.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let fuzz =
        Fuzz { seed, duration: arguments.duration, folder, interrupted: interrupted.clone() };
    let titles = [&target, &reference].map(|session| session.target.info.title());
    terminal::status("Fuzzing", format!("{} against {}, with --seed {seed}", titles[0], titles[1]));
    let (harvest, mut results) = arguments.drive(&fuzz, &target, &reference, suites).await?;

    if let Some(baseline) = arguments.baseline(suites, &harvest.found)? {
        let release = results.target.release();
        results.checks.iter_mut().for_each(|check| baseline.excuse(check, release.as_ref()));
    }
    let page = (!results.checks.is_empty()).then(|| report::write_all(&mut results, out));
    let page = page.transpose()?;
    print(&Summary { harvest: &harvest, results: &results, page: page.as_deref() }.to_string())?;
    Ok(if interrupted.is_cancelled() {
        Exit::Interrupted
    } else if !results.complete || harvest.coverage.compared() == 0 {
        Exit::CouldNotRun
    } else if results.with_outcome(Outcome::Fail).next().is_some() {
        Exit::Unexpected
    } else if harvest.coverage.has_a_gap {
        Exit::CouldNotRun
    } else {
        Exit::Success
    })
}

impl Arguments {
    /// The target and the reference.
    async fn open(&self, suites: &Suites) -> Result<(Session, Session)> {
        let rules = HouseRules {
            qps: self.qps,
            namespace_metadata: self.namespace_metadata.read(),
            waived_apis: self.without.iter().collect(),
        };
        let source = self.target.source(RequiredComponents::default(), suites, &self.out).await?;
        let target = Session::open(&source, &rules).await?;
        let kubernetes = Some(self.release_of_the_reference(&target.target)?);
        let stock = ClusterSpec::Local(local::Options { kubernetes, ..Default::default() }.into());
        let stock = Source::Throwaway(stock.with_components(RequiredComponents::default()));
        Ok((target, Session::open(&stock, &HouseRules::default()).await?))
    }

    fn release_of_the_reference(&self, target: &Target) -> Result<Wanted> {
        let own = || minor_of(target.release.as_ref()?).parse().ok();
        self.against.clone().or_else(own).ok_or_else(|| {
            usage!(
                "kubesem cannot boot the release of {}; name one with --against",
                target.info.title()
            )
        })
    }

    fn baseline(&self, suites: &Suites, found: &[Found]) -> Result<Option<Baseline>> {
        let checks = found.iter().map(|it| it.check.clone()).collect();
        let read =
            |path| Baseline::read(path, Arc::new(suites.catalogue(&Samples::default(), checks)));
        Ok(self.baseline.as_deref().map(read).transpose()?.map(Baseline::for_any_answer))
    }

    /// The results are the target's, with a failure for each difference.
    async fn drive(
        &self,
        fuzz: &Fuzz,
        target: &Session,
        reference: &Session,
        suites: &Suites,
    ) -> Result<(Harvest, Results)> {
        let settings = Settings {
            slow: true,
            disruptive: false,
            allows_samples: false,
            waived: self.without.iter().filter_map(Waiver::capability).collect(),
            jobs: JOBS,
            shuffle: None,
        };
        let stop = after_a_grace(&fuzz.interrupted);
        let begin = |it: &Session| Run::begin(Arc::clone(&it.target), &settings, &stop, &|_| {});
        let (catalogue, progress) = (suites.built_in(), Progress::new(fuzz.duration));
        let (mut harvest, mut ending, mut results) = (Harvest::default(), Ok(()), None);
        let on_the_reference = async |reference: &Runner| {
            let on_the_target = async |target: &Runner| {
                ending = fuzz.run(reference, target, &mut harvest, |it| progress.show(it)).await;
                let failure = |it: &Found| {
                    let mut failure = it.result.clone();
                    failure.rerun = Some(rerun::of_a_scenario(&failure.id, &it.file));
                    failure
                };
                harvest.found.iter().map(failure).collect()
            };
            results = Some(begin(target).await.driven_by(&catalogue, on_the_target).await);
            Vec::new()
        };
        let of_the_reference = begin(reference).await.driven_by(&catalogue, on_the_reference).await;
        let mut results = ending.map(|()| results.unwrap_or_else(|| of_the_reference.clone()))?;
        results.complete &=
            of_the_reference.complete && !harvest.was_cut_short && !fuzz.interrupted.is_cancelled();
        Ok((harvest, results))
    }
}

/// A create that was cut off could land after its clean-up, and hold the namespace by a finalizer.
/// Scenarios are short, so those under way get to end.
fn after_a_grace(interrupted: &CancellationToken) -> CancellationToken {
    let (interrupted, stop) = (interrupted.clone(), CancellationToken::new());
    let guard = stop.clone().drop_guard();
    tokio::spawn(async move {
        interrupted.cancelled().await;
        tokio::time::sleep(GRACE).await;
        drop(guard);
    });
    stop
}
