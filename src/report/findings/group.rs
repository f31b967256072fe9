//! Joins the roots that are sides of one fault.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;

use super::clues::{Clue, clues};
use super::root::{Root, roots};
use super::{Symptom, Wrong, successes};
use crate::model::resources::CONFIG_MAPS;
use crate::model::{CheckResult, Guarantee, Phase, Step};

/// Among the rules that have a clue, red ones must be this many times as common as among all.
/// Two roots take more, and a dozen no more than this.
const LEAST_LIFT: f64 = 4.0;
const LIFT_FOR_ONE: f64 = 20.0;

/// What was joined in one round may be joined to more in the next.
const ROUNDS: usize = 4;

/// A check that needs attention.
pub struct Red<'a> {
    /// Its place in the results.
    pub place: usize,
    pub check: &'a CheckResult,
    pub symptom: Option<Symptom>,
    /// How many steps it took, clean-up aside.
    pub length: usize,
    clues: HashSet<Clue>,
}

pub struct Group<'a> {
    /// That of the most rules among the members.
    pub root: Root,
    /// Those of that root come first.
    pub members: Vec<Red<'a>>,
    /// How many those are.
    pub leading: usize,
}

/// The rules that passed.
#[derive(Default)]
struct Green<'a> {
    rules: HashSet<&'a str>,
    /// Those that have each clue that a red check has too.
    by_clue: HashMap<Clue, HashSet<&'a str>>,
}

pub fn all(checks: &[CheckResult]) -> Vec<Group<'_>> {
    let (mut reds, mut green, mut working) = (Vec::new(), Green::default(), BTreeSet::new());
    for (place, check) in checks.iter().enumerate().filter(|(_, it)| it.outcome.needs_attention()) {
        let steps = check.evidence.steps();
        working.extend(successes(&steps));
        reds.push(Red::new(place, check, &steps));
    }
    green.by_clue.extend(reds.iter().flat_map(|red| &red.clues).map(|it| (*it, HashSet::new())));

    // Reading the evidence of the others is most of the work, and one check needs no company.
    let others = checks.iter().filter(|it| reds.len() > 1 && !it.outcome.needs_attention());
    for check in others.filter(|check| check.was_started()) {
        let steps = check.evidence.steps();
        working.extend(successes(&steps));
        if check.listed().is_none() {
            green.add(check, &clues(check, &steps));
        }
    }

    let mut by_root = IndexMap::<_, Vec<_>>::new();
    for (root, red) in roots(&reds, &working).into_iter().zip(reds) {
        by_root.entry(root).or_default().push(red);
    }
    let groups =
        by_root.into_iter().map(|(root, members)| Group { root, leading: members.len(), members });
    let groups =
        (0..ROUNDS).fold(Vec::from_iter(groups), |groups, _| join_by_clues(groups, &green));
    join_guarantees(groups)
}

impl<'a> Red<'a> {
    fn new(place: usize, check: &'a CheckResult, steps: &[Step]) -> Self {
        let symptom = Symptom::of(check, steps);
        // What is wrong with one of the user's manifests or scenarios says nothing of the next.
        let mut clues = if check.id.is_the_users() { HashSet::new() } else { clues(check, steps) };
        let refusal =
            symptom.iter().map(|it| &it.wrong).find(|it| matches!(it, Wrong::Refused(..)));
        clues.extend(refusal.map(Clue::of));
        let length = steps.iter().filter(|step| step.phase != Phase::CleanUp).count();
        Self { place, check, symptom, length, clues }
    }

    pub fn guarantee(&self) -> Option<Guarantee> {
        self.check.id.as_str().strip_prefix("consistency::")?.parse().ok()
    }
}

impl<'a> Green<'a> {
    fn add(&mut self, check: &'a CheckResult, clues: &HashSet<Clue>) {
        self.rules.insert(check.id.rule());
        for clue in clues {
            self.by_clue.get_mut(clue).map(|rules| rules.insert(check.id.rule()));
        }
    }

    /// How strongly `clue` ties together the `having` of `all` groups. Chance would give 0 or less.
    fn weight(&self, clue: Clue, having: usize, all: usize) -> f64 {
        let share = |red: usize, green: usize| red as f64 / (red + green) as f64;
        let passing = self.by_clue.get(&clue).map_or(0, HashSet::len);
        let lift = share(having, passing) / share(all, self.rules.len());
        let needed = LEAST_LIFT.max(LIFT_FOR_ONE / (having as f64).sqrt());
        (having as f64 - 1.0) * (lift / needed).ln()
    }
}

impl<'a> Group<'a> {
    /// The clues that most of its members have.
    fn clues(&self) -> impl Iterator<Item = Clue> {
        let mut counts = HashMap::<_, usize>::new();
        self.members
            .iter()
            .flat_map(|red| &red.clues)
            .for_each(|it| *counts.entry(*it).or_default() += 1);
        counts.into_iter().filter(|(_, count)| count * 2 > self.members.len()).map(|(clue, _)| clue)
    }

    pub fn leading_rules(&self) -> usize {
        HashSet::<&str>::from_iter(self.members[..self.leading].iter().map(|it| it.check.id.rule()))
            .len()
    }

    fn of_all(mut groups: Vec<Self>) -> Option<Self> {
        groups.sort_by_cached_key(|group| Reverse(group.leading_rules()));
        groups.into_iter().reduce(|mut all, group| {
            all.members.extend(group.members);
            all
        })
    }
}

fn join_by_clues<'a>(groups: Vec<Group<'a>>, green: &Green) -> Vec<Group<'a>> {
    let mut having = HashMap::<_, Vec<_>>::new();
    for (at, group) in groups.iter().enumerate().filter(|(_, group)| group.root.may_merge()) {
        group.clues().for_each(|clue| having.entry(clue).or_default().push(at));
    }
    // Where so much is red that no clue stands out, the rules of a topic still belong together.
    let members = groups.iter().flat_map(|group| &group.members);
    let topics: HashSet<_> = members.map(|red| Clue::topic(red.check)).collect();
    let all = groups.len();
    let weight = |clue, count| match green.weight(clue, count, all) {
        weight if count > 1 && topics.contains(&clue) => weight.max(f64::MIN_POSITIVE),
        weight => weight,
    };

    let weighed =
        having.into_iter().map(|(clue, places)| (weight(clue, places.len()), clue, places));
    let mut weighed = Vec::from_iter(weighed.filter(|(weight, ..)| *weight > 0.0));
    weighed.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));

    let (mut apart, mut joined) = (Vec::from_iter(groups.into_iter().map(Some)), Vec::new());
    for (_, clue, mut places) in weighed {
        places.retain(|at| apart[*at].is_some());
        if places.len() > 1 && weight(clue, places.len()) > 0.0 {
            joined
                .extend(Group::of_all(places.iter().filter_map(|at| apart[*at].take()).collect()));
        }
    }
    joined.into_iter().chain(apart.into_iter().flatten()).collect()
}

/// The workload's requests are in no check's evidence, so a broken guarantee has few clues. It goes
/// to the largest finding about the same verbs on the same kind.
fn join_guarantees(groups: Vec<Group<'_>>) -> Vec<Group<'_>> {
    let is_of_guarantees = |group: &Group| {
        group.root.may_merge() && group.members.iter().all(|red| red.guarantee().is_some())
    };
    let (of_guarantees, mut groups): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(is_of_guarantees);
    for group in of_guarantees {
        let verbs: BTreeSet<_> =
            group.members.iter().filter_map(Red::guarantee).flat_map(Guarantee::verbs).collect();
        let is_akin = |red: &&Red| {
            let requests = red.symptom.iter().flat_map(|it| it.after.iter().chain([&it.request]));
            requests
                .map(|it| it.route())
                .any(|it| it.resource == CONFIG_MAPS.plural && verbs.contains(&it.verb))
        };
        let kin =
            groups.iter_mut().map(|other| (other.members.iter().filter(is_akin).count(), other));
        match kin.filter(|(count, _)| *count > 0).max_by_key(|(count, _)| *count) {
            Some((_, other)) => other.members.extend(group.members),
            None => groups.push(group),
        }
    }
    groups
}
