//! The widest claim about each red check that enough others bear out.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexSet;

use super::group::Red;
use super::symptom::without_particulars;
use super::{Symptom, Wrong, proxy};
use crate::model::{Capability, Feature, Operation, Outcome, ProxyFault};

/// It takes this many checks to show that a symptom is not particular to a rule.
const FEWEST: usize = 3;

/// These show that a request was understood, and judged on its merits.
const JUDGEMENTS: [u16; 3] = [409, 410, 422];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// kubesem was at fault, or lost the target. This holds the message, less its particulars.
    Error(String),
    /// The check was given up on, with this message.
    Untested(String),
    Proxy(ProxyFault),
    /// The canary did not pass.
    Lacks(Capability),
    Unserved(Unserved),
    Symptom(Wrong),
    /// Nothing wider than the rule of this name.
    Rule(String),
}

/// What never succeeded in the whole run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Unserved {
    /// On any resource.
    Operation(Operation),
    /// Any request for this resource.
    Noun(String),
    /// Though the operation and the resource each did otherwise.
    Feature(Feature),
}

/// The root of each of `reds`. `working` is all that the server was seen to do.
pub fn roots(reds: &[Red], working: &BTreeSet<Feature>) -> Vec<Root> {
    let faults = IndexSet::from_iter(reds.iter().filter_map(|red| red.check.diagnosis.as_ref()));
    let mut roots = Vec::from_iter(reds.iter().map(|red| evident_root(red, &faults)));

    claim(reds, &mut roots, |symptom| Unserved::of(symptom, working).map(Root::Unserved));
    claim(reds, &mut roots, |symptom| {
        // Phrases such as "the body" are common to rules that have nothing else in common.
        let is_vague = matches!(&symptom.wrong, Wrong::Value(subject) if !subject.starts_with('/'));
        (!is_vague).then(|| Root::Symptom(symptom.wrong.clone()))
    });

    // Objects of several kinds may share a name, and so the name of a rule, and nothing else.
    let own_rule = |Red { check, .. }: &Red| {
        Root::Rule(
            if check.id.is_the_users() { check.id.as_str() } else { check.id.rule() }.to_owned(),
        )
    };
    let roots =
        roots.into_iter().zip(reds).map(|(root, red)| root.unwrap_or_else(|| own_rule(red)));
    let mut roots = Vec::from_iter(roots);
    follow_canaries(reds, &mut roots);
    roots
}

fn evident_root(red: &Red, faults: &IndexSet<&ProxyFault>) -> Option<Root> {
    let check = red.check;
    let message = || without_particulars(check.message.as_deref().unwrap_or_default());
    let fault =
        check.diagnosis.as_ref().or_else(|| proxy::explanation(red, faults.iter().copied()));
    Some(match (fault, check.outcome, &check.missing[..]) {
        (Some(fault), ..) => Root::Proxy(fault.clone()),
        (_, Outcome::Error, _) => Root::Error(message()),
        (_, _, [capability, ..]) => Root::Lacks(*capability),
        _ if check.missed.is_none() && red.symptom.is_none() => Root::Untested(message()),
        _ => return None,
    })
}

/// Gives each check that has no root yet the one that its symptom suggests, if enough do.
fn claim(reds: &[Red], roots: &mut [Option<Root>], suggest: impl Fn(&Symptom) -> Option<Root>) {
    let mut claims = HashMap::<_, Vec<_>>::new();
    for (at, red) in reds.iter().enumerate().filter(|(at, _)| roots[*at].is_none()) {
        let is_wide_enough =
            |root: &Root| !red.check.id.is_the_users() || stops_any_check(root, red);
        if let Some(root) = red.symptom.as_ref().and_then(&suggest).filter(is_wide_enough) {
            claims.entry(root).or_default().push(at);
        }
    }
    for (root, places) in claims {
        let rules: HashSet<_> = places.iter().map(|at| reds[*at].check.id.rule()).collect();
        let is_shown = match &root {
            _ if root.is_outright() => places.len() >= FEWEST,
            Root::Symptom(wrong) if wrong.is_specific() => rules.len() > 1,
            _ => rules.len() >= FEWEST,
        };
        if is_shown {
            places.into_iter().for_each(|at| roots[at] = Some(root.clone()));
        }
    }
}

/// Whether a root is no verdict on the one manifest or scenario. The user wants to see each of those.
fn stops_any_check(root: &Root, red: &Red) -> bool {
    let is_a_verdict = matches!(root, Root::Symptom(Wrong::Refused(400 | 403 | 409 | 422, _)));
    root.is_outright() && (!is_a_verdict || red.check.outcome == Outcome::Blocked)
}

/// Puts each canary and the checks that it blocked under one root.
fn follow_canaries(reds: &[Red], roots: &mut [Root]) {
    let lacking: BTreeSet<_> = reds.iter().filter_map(|red| red.check.missing.first()).collect();
    for capability in lacking {
        // Nothing else that needs it was started, but for the canaries of what rests on it.
        let started = reds.iter().enumerate().filter(|(_, red)| red.check.was_started());
        let canaries = started.filter(|(_, red)| red.check.needs.contains(capability));
        let Some((canary, _)) = canaries.min_by_key(|(_, red)| red.check.needs.len()) else {
            continue;
        };
        let lacks = Root::Lacks(*capability);
        let is_narrow =
            matches!(roots[canary], Root::Unserved(Unserved::Noun(_) | Unserved::Feature(_)));
        if is_narrow || !roots[canary].is_outright() {
            roots[canary] = lacks;
        } else {
            let wider = roots[canary].clone();
            roots.iter_mut().filter(|root| **root == lacks).for_each(|root| *root = wider.clone());
        }
    }
}

impl Root {
    /// Whether the server failed to serve a request at all, which would stop any rule.
    pub fn is_outright(&self) -> bool {
        use Wrong::{NoReply, Refused, Renamed, TooLarge};
        matches!(
            self,
            Self::Proxy(_)
                | Self::Unserved(_)
                | Self::Symptom(NoReply | TooLarge | Renamed | Refused(..))
        )
    }

    /// Whether it may be just one side of a fault that other roots show too.
    pub fn may_merge(&self) -> bool {
        matches!(self, Self::Symptom(_) | Self::Rule(_) | Self::Unserved(_))
    }
}

impl Unserved {
    fn of(symptom: &Symptom, working: &BTreeSet<Feature>) -> Option<Self> {
        let feature = &symptom.feature;
        let came_to_nothing = match (&symptom.wrong, symptom.status) {
            // It was not sent, because those before it were silent.
            (Wrong::NoReply, _) => feature.is_a_watch(),

            (_, Some(status @ 400..)) => {
                symptom.wanted != Some(status) && !JUDGEMENTS.contains(&status)
            }
            _ => feature.is_a_watch() && symptom.wanted.is_none(),
        };
        // One URL that is missing, such as `/readyz`, is one rule already.
        if !came_to_nothing || working.contains(feature) || !symptom.request.route().is_resource() {
            return None;
        }
        Some(if working.iter().all(|it| it.operation != feature.operation) {
            Self::Operation(feature.operation)
        } else if working.iter().all(|it| it.noun != feature.noun) {
            Self::Noun(feature.noun.clone())
        } else {
            Self::Feature(feature.clone())
        })
    }
}
