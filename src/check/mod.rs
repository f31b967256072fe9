//! What a check is: a rule, the experiment that tests it, and what the experiment needs.

mod capability;
mod context;
mod id;
mod journal;
mod known;
mod listing;
mod path;
pub mod pattern;
mod release;
mod scope;
mod seen;
pub mod tape;
mod verdict;

use std::sync::Arc;

use futures::FutureExt as _;
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};

pub use self::capability::Capability;
pub use self::context::Context;
pub use self::id::{CheckId, Prefix};
pub use self::journal::{Journal, Origin, Record};
pub use self::known::KnownBug;
pub use self::listing::Listing;
pub use self::path::{annotation, label, remove, set};
pub use self::release::{Releases, minor_of, parse_release, parse_server_release};
pub use self::scope::{CHECK_LABEL, DOMAIN, RUN_LABEL, Scope};
pub use self::seen::Seen;
pub use self::verdict::{Stop, Verdict, unpromised};
use crate::api::{Crd, Kind};

/// Declares the check whose experiment is the given function of the current module.
///
/// The module and function names make the id, and the doc comment is the statement. A second
/// argument is passed on to the function, which is how one function serves a table of cases.
macro_rules! check {
    ($experiment:ident) => {
        $crate::check::Draft::new(module_path!(), stringify!($experiment), $experiment)
    };
    ($experiment:ident, $case:expr) => {{
        let case = $case;
        let experiment = move |cx| $experiment(cx, Clone::clone(&case));
        $crate::check::Draft::new(module_path!(), stringify!($experiment), experiment)
    }};
}
pub(crate) use check;

/// Why a server should follow a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Basis {
    /// The documentation, a KEP or an RFC promises it.
    Documented,
    /// Upstream does it and clients lean on it, but nothing promises it.
    Observed,
}

type Experiment = Arc<dyn Fn(Context) -> BoxFuture<'static, Verdict> + Send + Sync>;

/// One rule, and how to test it.
#[derive(Clone)]
pub struct Check {
    pub id: CheckId,
    /// The rule, in a sentence or two.
    pub statement: String,
    /// What else a reader should know, in paragraphs.
    pub notes: Option<String>,
    /// The link to what promises the rule. An observed rule has none.
    pub source: Option<&'static str>,
    pub needs: Vec<Capability>,
    /// The capability that this check is the canary for.
    pub proves: Option<Capability>,
    /// The releases that the rule holds on, if not all.
    pub releases: Option<Releases>,
    pub slow: bool,
    pub disruptive: bool,
    /// The CRDs that the garbage collector must know.
    pub collected: Vec<Crd>,
    pub listing: &'static Listing,
    /// What this repeat of a generic rule is tried on.
    pub kind: Option<Arc<Kind>>,
    /// For a generic rule that has yet to be repeated, the kinds to leave out.
    generic_but: Option<&'static [&'static str]>,
    experiment: Experiment,
}

/// A check that has yet to say what it rests on.
pub struct Draft(Check);

impl Draft {
    /// Use [`check!`].
    pub fn new<F>(
        module: &str,
        function: &str,
        experiment: impl Fn(Context) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Verdict> + Send + 'static,
    {
        let listing = Listing::find(module, function);
        Self(Check {
            id: CheckId::from_rust_path(listing.path),
            statement: listing.statement(),
            notes: listing.notes(),
            source: None,
            needs: Vec::new(),
            proves: None,
            releases: None,
            slow: false,
            disruptive: false,
            collected: Vec::new(),
            listing,
            kind: None,
            generic_but: None,
            experiment: Arc::new(move |cx| experiment(cx).boxed()),
        })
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
    pub fn documented(self, source: &'static str) -> Check {
        Check { source: Some(source), ..self.0 }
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

    /// Limits the check to releases that match any of `ranges`, such as `["1.32", ">=1.34.1"]`.
    pub fn releases(self, ranges: &'static [&'static str]) -> Self {
        Self { releases: Some(Releases(ranges)), ..self }
    }

    /// The check cannot avoid waiting for more than about ten seconds.
    pub fn slow(self) -> Self {
        Self { slow: true, ..self }
    }

    /// The check disturbs other users of the cluster, so it runs last and alone.
    pub fn disruptive(self) -> Self {
        Self { disruptive: true, ..self }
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
    /// It gets its objects from [`Context::things`], and changes nothing but their metadata.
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
    pub fn repeated_over(self, kinds: &[Arc<Kind>]) -> Vec<Self> {
        let Some(left_out) = self.generic_but else { return vec![self] };
        let kinds = kinds.iter().filter_map(|kind| kind.for_rule(left_out, &self.needs));
        kinds.map(|kind| Self { generic_but: None, ..self.clone() }.about(&kind)).collect()
    }

    /// Makes this the check for one kind: `rule@resource`.
    pub fn about(self, kind: &Arc<Kind>) -> Self {
        let need = kind.needs().filter(|need| !self.needs.contains(need));
        let (id, needs_collector) = (self.id.on(&kind.name), self.needs.contains(&Capability::Gc));
        let check = Self { id, kind: Some(Arc::clone(kind)), ..self }.needs(need);
        match (kind.definition(), kind.users().and_then(|users| users.crd())) {
            (Some(crd), _) if needs_collector => check.collects(crd.clone()),
            (_, Some(_)) if needs_collector => check.slow(),
            _ => check,
        }
    }

    /// Whether the check is about a kind from `--sample`.
    pub fn is_on_a_sample(&self) -> bool {
        self.kind.as_ref().is_some_and(|kind| kind.users().is_some())
    }

    /// Replaces what the doc comment says after the statement.
    pub fn noting(self, notes: String) -> Self {
        Self { notes: Some(notes), ..self }
    }

    /// A repeat of the check with another experiment.
    #[cfg(test)]
    pub fn doing<F>(self, name: &str, experiment: fn(Context) -> F) -> Self
    where
        F: Future<Output = Verdict> + Send + 'static,
    {
        Self {
            id: self.id.on(name),
            experiment: Arc::new(move |cx| experiment(cx).boxed()),
            ..self
        }
    }

    pub fn basis(&self) -> Basis {
        if self.source.is_some() { Basis::Documented } else { Basis::Observed }
    }

    /// What the check needs or proves.
    pub fn capabilities(&self) -> impl Iterator<Item = Capability> {
        self.needs.iter().copied().chain(self.proves)
    }

    pub fn run(&self, cx: Context) -> BoxFuture<'static, Verdict> {
        let experiment = (self.experiment)(cx.clone());
        let verdict = async move {
            match experiment.await {
                Ok(()) => Ok(()),
                Err(stop) => Err(cx.unless_disturbed(stop).await),
            }
        };
        verdict.boxed()
    }
}

/// Adds what a whole suite or topic needs to each of its checks.
pub fn all_need<const N: usize>(
    needs: [Capability; N],
    checks: impl IntoIterator<Item = Check>,
) -> Vec<Check> {
    checks.into_iter().map(|check| check.needs(needs)).collect()
}
