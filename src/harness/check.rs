//! What a check is: a rule, the experiment that tests it, and what the experiment needs.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use semver::Version;
use serde_json::Value;

use super::api::Crd;
use super::pool::Loan;
use super::sample::SampleKind;
use super::{Context, Kind, KnownBug, Pending, Terms, Verdict};
use crate::model::{Basis, Capability, CheckId, Range};
use crate::target::Profile;

pub type Experiment = Arc<dyn Fn(Context) -> Pending<'static> + Send + Sync>;

/// The source of an experiment, for `kubesem explain`.
#[derive(Clone)]
pub struct Code {
    pub file: Cow<'static, str>,
    pub line: usize,
    pub text: Cow<'static, str>,
}

/// What a run must know of a check that the user wrote.
pub struct Authored {
    /// All that it sends and expects, which reports may show.
    pub values: Value,
    /// The parts of that whose `data` they may not.
    pub secrets: Vec<Value>,
    /// The group and kind of what it writes that the cluster's operators or webhooks may act on.
    pub live_kinds: BTreeSet<(String, String)>,
}

/// One rule, and how to test it.
#[derive(Clone)]
pub struct Check {
    pub id: CheckId,
    /// The rule, in a sentence or two.
    pub statement: String,
    /// What else a reader should know, in paragraphs.
    pub notes: Option<String>,
    /// The file of the user's that it was made from.
    pub file: Option<String>,
    /// The link to what promises the rule, or its place in a file. An observed rule has none.
    pub source: Option<Cow<'static, str>>,
    /// The first release of which the source promises the rule, if not all.
    promised_from: Option<Version>,
    /// Whether the target may be older than that.
    predates_the_promise: bool,
    pub needs: Vec<Capability>,
    /// The capability that this check is the canary for.
    pub proves: Option<Capability>,
    /// Whether it looks for a fault that would explain those of many other checks.
    pub is_probe: bool,
    /// A suite that this check runs ahead of on a cluster of the user's, even if it is not selected.
    pub precedes: Option<&'static str>,
    /// The releases that the rule holds on, if not all.
    pub releases: Option<Range>,
    pub slow: bool,
    pub disruptive: bool,
    pub loan: Loan,
    /// The CRDs that the garbage collector must know.
    pub collected: Vec<Crd>,
    pub code: Option<Code>,
    pub authored: Option<Arc<Authored>>,
    /// What this repeat of a generic rule is tried on.
    pub kind: Option<Arc<dyn Kind>>,
    /// Those of all checks. See [`KnownBug::is_about`].
    pub known_bugs: Arc<[KnownBug]>,
    /// For a generic rule, the kinds to leave out.
    generic_but: Option<&'static [&'static str]>,
    experiment: Experiment,
}

/// A check that has yet to say what it rests on.
pub struct Draft(Check);

impl Draft {
    pub fn new(id: CheckId, statement: String, experiment: Experiment) -> Self {
        Self(Check {
            id,
            statement,
            notes: None,
            file: None,
            source: None,
            promised_from: None,
            predates_the_promise: false,
            needs: Vec::new(),
            proves: None,
            is_probe: false,
            precedes: None,
            releases: None,
            slow: false,
            disruptive: false,
            loan: Loan::One,
            collected: Vec::new(),
            code: None,
            authored: None,
            kind: None,
            known_bugs: Arc::default(),
            generic_but: None,
            experiment,
        })
    }

    /// Adds what `kubesem explain` shows beside the statement.
    pub fn explained(self, notes: Option<String>, code: Code) -> Self {
        Self(Check { notes, code: Some(code), ..self.0 })
    }

    /// Makes this one row of a table, with a rule name and a statement of its own.
    pub fn row(mut self, rule: &str, statement: &str) -> Self {
        self.0.id = self.0.id.with_rule(rule);
        self.0.statement = statement.to_owned();
        self
    }

    /// Files this under another topic of its suite, for an experiment that several tables share.
    pub fn in_topic(mut self, topic: &str) -> Self {
        self.0.id = self.0.id.with_topic(topic);
        self
    }

    /// Makes this the repeat of a rule for one resource: `rule@resource`.
    pub fn on(mut self, resource: &str) -> Self {
        self.0.id = self.0.id.on(resource);
        self
    }

    /// The rule is promised at `source`, so breaking it is a failure.
    pub fn documented(self, source: impl Into<Cow<'static, str>>) -> Check {
        Check { source: Some(source.into()), ..self.0 }
    }

    /// The rule is what upstream does, so breaking it is a difference.
    pub fn observed(self) -> Check {
        self.0
    }
}

impl Check {
    pub fn needs(mut self, capabilities: impl IntoIterator<Item = Capability>) -> Self {
        self.needs.extend(capabilities);
        self
    }

    /// Makes this the canary for `capability`: if it fails, checks that need that are blocked.
    pub fn proves(self, capability: Capability) -> Self {
        Self { proves: Some(capability), ..self }
    }

    /// The check runs first, and may [diagnose](Context::diagnose) a fault of a proxy. If it is
    /// slow, it still runs wherever there may be a proxy.
    pub fn probe(self) -> Self {
        Self { is_probe: true, ..self }
    }

    /// Where there may be a proxy, a run of any check of `suite` starts with this one.
    pub fn precedes(self, suite: &'static str) -> Self {
        Self { precedes: Some(suite), ..self }
    }

    /// Limits the check to releases that match any of `ranges`, such as `["1.32", ">=1.34.1"]`.
    pub fn releases(self, ranges: &[&str]) -> Self {
        let range = ranges.join(" or ").parse().expect("it is a literal that each test parses");
        Self { releases: Some(range), ..self }
    }

    /// The source promises the rule only from the release `minor`, such as `"1.35"`. On an older or
    /// an unknown one, the rule is observed.
    pub fn promised_from(self, minor: &str) -> Self {
        let first = format!("{minor}.0").parse().expect("it is a literal that each test parses");
        let note = format!(
            "This is promised from Kubernetes {minor} on. On an older or an unknown release, it is \
             only observed."
        );
        let notes = Vec::from_iter(self.notes.iter().cloned().chain([note])).join("\n\n");
        Self { promised_from: Some(first), notes: Some(notes), ..self }
    }

    /// The check with the [basis](Self::basis) that it has on `release`.
    pub fn based_on(self, release: Option<&Version>) -> Self {
        let is_older = |first: &Version| {
            release.is_none_or(|it| (it.major, it.minor) < (first.major, first.minor))
        };
        Self { predates_the_promise: self.promised_from.as_ref().is_some_and(is_older), ..self }
    }

    /// The check cannot avoid waiting for more than about ten seconds.
    pub fn slow(self) -> Self {
        Self { slow: true, ..self }
    }

    /// The check disturbs other users of the cluster, so it runs last and alone.
    pub fn disruptive(self) -> Self {
        Self { disruptive: true, ..self }
    }

    /// No other check has the namespace before or after this one. That is for a check that is about
    /// the namespace itself, has a controller write there, or creates Endpoints, which a controller
    /// deletes by name some time after an earlier check's Service.
    pub fn keeps_its_namespace(self) -> Self {
        Self { loan: Loan::ForGood, ..self }
    }

    /// The check calls [`Context::another_namespace`].
    pub fn in_two_namespaces(self) -> Self {
        Self { loan: Loan::Pair, ..self }
    }

    /// The garbage collector must know the kind that `crd` defines: see
    /// [`Context::define_collected`]. The check is slow, except on the local cluster.
    pub fn collects(mut self, crd: Crd) -> Self {
        self.collected.push(crd);
        let needs = [Capability::Crds, Capability::Gc];
        let new: Vec<_> = needs.into_iter().filter(|need| !self.needs.contains(need)).collect();
        self.needs(new)
    }

    /// The rule holds for any kind of object, and is repeated over [`Kind`]s as `rule@resource`.
    ///
    /// It gets its objects from [`Context::kind`], and changes nothing but their metadata.
    pub fn generic(self) -> Self {
        self.generic_but(&[])
    }

    /// Like [`Self::generic`], but for some kinds, such as `["pods"]`.
    ///
    /// A user's kind is left out with the standard ones of its resource, of its scope, or that are
    /// custom or built-in as it is, if all of those are.
    pub fn generic_but(self, kinds: &'static [&'static str]) -> Self {
        Self { generic_but: Some(kinds), ..self }
    }

    /// A generic rule once for each of `kinds`, and any other as it is.
    pub fn repeated_over(self, kinds: &[Arc<dyn Kind>]) -> Vec<Self> {
        if self.generic_but.is_none() {
            return vec![self];
        }
        let terms = self.terms();
        kinds
            .iter()
            .filter(|kind| kind.suits(&terms))
            .map(|kind| self.clone().about(kind))
            .collect()
    }

    /// Makes this the check for one kind: `rule@resource`.
    pub fn about(self, kind: &Arc<dyn Kind>) -> Self {
        let need = kind.needs().filter(|need| !self.needs.contains(need));
        let (id, needs_collector) = (self.id.on(kind.name()), self.needs.contains(&Capability::Gc));
        let check = Self { id, kind: Some(Arc::clone(kind)), ..self }.needs(need);
        if needs_collector { kind.for_the_collector(check) } else { check }
    }

    /// The kind from `--sample` that the check is about, if it is about one.
    pub fn sample_kind(&self) -> Option<&SampleKind> {
        self.kind.as_ref()?.as_sample()
    }

    pub fn is_on_a_sample(&self) -> bool {
        self.sample_kind().is_some()
    }

    /// Whether the user wrote it to see what the cluster's own operators and webhooks do.
    pub fn wakes_operators(&self) -> bool {
        self.authored.as_ref().is_some_and(|it| !it.live_kinds.is_empty())
    }

    pub(super) fn terms(&self) -> Terms {
        Terms { left_out: self.generic_but.unwrap_or_default(), needs: self.needs.clone() }
    }

    /// The profile that gives the check what it needs.
    pub fn profile(&self) -> Profile {
        Profile::for_needs(&self.needs)
    }

    /// Replaces what the doc comment says after the statement.
    pub fn noting(self, notes: String) -> Self {
        Self { notes: Some(notes), ..self }
    }

    /// Counts the check towards the verdict that `matrix` gives on a file of the user's.
    pub fn of_file(self, file: &Path) -> Self {
        Self { file: Some(file.display().to_string()), ..self }
    }

    /// An observed rule whose experiment does nothing.
    pub fn named(id: &str) -> Self {
        let experiment: Experiment = Arc::new(|_| Box::pin(async { Ok(()) }));
        Draft::new(CheckId::new(id), String::new(), experiment).observed()
    }

    pub fn basis(&self) -> Basis {
        let is_promised = self.source.is_some() && !self.predates_the_promise;
        if is_promised { Basis::Documented } else { Basis::Observed }
    }

    /// What the check needs or proves.
    pub fn capabilities(&self) -> impl Iterator<Item = Capability> {
        self.needs.iter().copied().chain(self.proves)
    }

    pub async fn run(&self, cx: Context) -> Verdict {
        match ((self.experiment)(cx.clone()).await, &self.kind) {
            (Err(stop), Some(kind)) => Err(kind.excuse(&cx, stop).await),
            (verdict, _) => verdict,
        }
    }
}

/// Adds what a whole suite or topic needs to each of its checks.
pub fn all_need<const N: usize>(
    needs: [Capability; N],
    checks: impl IntoIterator<Item = Check>,
) -> Vec<Check> {
    checks.into_iter().map(|check| check.needs(needs)).collect()
}
