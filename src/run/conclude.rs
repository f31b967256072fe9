//! From how an experiment ended to its outcome.

use std::collections::BTreeSet;
use std::fmt::Display;

use semver::Version;
use serde_json::json;

use super::blank_result;
use super::restarts::was_throttled;
use crate::harness::{Check, Record, Stop, Unsent, Verdict};
use crate::model::pattern::Pattern;
use crate::model::{
    Action, Basis, Capability, CheckResult, Evidence, Expectation, Known, Outcome, Phase,
    ProxyFault, Scope, SkipReason, Step, WARNINGS,
};
use crate::report::Normaliser;
use crate::wire::CredentialsLapsed;

pub fn conclude(
    check: &Check,
    verdict: Verdict,
    record: Record,
    scope: &Scope,
    release: Option<&Version>,
) -> CheckResult {
    let Record { steps, mut observations, diagnosis, location } = record;
    let judge = Judge { check, release, steps: &steps };
    let mut result = judge.outcome_of(verdict);
    if was_throttled(&steps, result.missed.as_ref()) {
        let message = "The rule was not tested, because the server kept asking for a pause (429).";
        result = judge.result(Outcome::Blocked, message, result.missed);
    }

    if let Some(location) = location.filter(|_| result.outcome.needs_attention()) {
        let sentences = [format!("It went wrong at {location}.")].into_iter().chain(result.message);
        result.message = Some(Vec::from_iter(sentences).join(" "));
    }

    let warnings = warnings(&steps);
    if !warnings.is_empty() {
        observations
            .insert(WARNINGS.to_owned(), ("Which warnings came?".to_owned(), json!(warnings)));
    }
    for (name, (question, answer)) in observations {
        result.questions.insert(name.clone(), question);
        let stable = Normaliser::scope_names(Some(scope), &answer.to_string());
        result.observations.insert(name, serde_json::from_str(&stable).unwrap_or(answer));
    }
    let scope = (result.outcome != Outcome::Skipped).then(|| scope.clone());
    if matches!(result.outcome, Outcome::Fail | Outcome::Differs) {
        result.diagnosis = diagnosis;
    }
    CheckResult { scope, evidence: Evidence::Steps(steps), ..result }
}

struct Judge<'a> {
    check: &'a Check,
    release: Option<&'a Version>,
    steps: &'a [Step],
}

impl Judge<'_> {
    fn outcome_of(&self, verdict: Verdict) -> CheckResult {
        match verdict {
            Ok(()) => self.ran_to_its_end(),
            Err(Stop::Unsent(Unsent::OutOfBounds(SkipReason::Waived, _)))
                if let Some(detail) = self.misses().next() =>
            {
                self.differs_in(detail, "The rest of the check needs what is waived")
            }
            Err(Stop::Unsent(Unsent::OutOfBounds(reason, why))) => CheckResult {
                skip_reason: Some(reason),
                ..self.result(Outcome::Skipped, why, None)
            },
            Err(Stop::Unsent(why @ Unsent::Buffered)) => CheckResult {
                diagnosis: Some(ProxyFault::BufferedWatch),
                ..self.result(Outcome::Blocked, why, None)
            },
            Err(Stop::Unsent(why)) => self.result(Outcome::Blocked, why, None),
            Err(Stop::CredentialsLapsed) => self.result(Outcome::Error, CredentialsLapsed, None),
            Err(Stop::ClientFailed(failure)) => self.result(Outcome::Error, failure, None),
            Err(Stop::Error(error)) => self.result(Outcome::Error, format!("{error:#}"), None),
            Err(Stop::NotApplicable(why)) => CheckResult {
                skip_reason: Some(SkipReason::NotApplicable),
                ..self.result(Outcome::Skipped, why, None)
            },
            Err(Stop::Blocked { step, missed }) => {
                let message = format!("The rule was not tested, because set-up could not {step}.");
                self.result(Outcome::Blocked, message, Some(*missed))
            }
            Err(Stop::Missed(missed)) => self.missed(*missed),
        }
    }

    fn ran_to_its_end(&self) -> CheckResult {
        if self.expectations().next().is_none() {
            let message = "this is a bug in kubesem: the check expected nothing";
            return self.result(Outcome::Error, message, None);
        }
        // Only an unpromised expectation lets a check go on after a miss.
        match self.misses().next() {
            Some(detail) => self.differs_in(detail, "The rule held"),
            None => blank_result(self.check, Outcome::Pass),
        }
    }

    fn differs_in(&self, detail: &Expectation, otherwise: &str) -> CheckResult {
        let message =
            format!("{otherwise}, but one detail of the answer is not as upstream gives it.");
        self.result(Outcome::Differs, message, Some(detail.clone()))
    }

    fn missed(&self, missed: Expectation) -> CheckResult {
        let bug = self.check.known_bugs.iter().find(|bug| bug.is_answer(self.check, &missed));
        let bug = bug.filter(|_| !self.is_like_a_control(&missed));
        let is_known = bug.as_ref().is_some_and(|bug| bug.affects(self.release));
        if let (true, [detail, _, ..]) = (is_known, &self.misses().collect::<Vec<_>>()[..]) {
            return self.differs_in(detail, "The rule was broken as it is upstream");
        }
        let outcome = match self.check.basis() {
            _ if is_known => Outcome::Known,
            Basis::Documented => Outcome::Fail,
            Basis::Observed => Outcome::Differs,
        };

        let message = match (&bug, self.check.proves) {
            (Some(bug), _) if !is_known && self.release.is_none() => Some(format!(
                "Upstream gives this answer on {}. If the server is meant to be one of those, say so with `--server-version`.",
                bug.releases,
            )),
            (_, Some(capability)) => Some(format!(
                "This is the canary for `{capability}`. If the server is not meant to have that, waive it with `--without {capability}`."
            )),
            _ if self.has_an_uncalled_webhook() => {
                Some("The check's webhook was never called. Can the server reach it (`--webhook-listen`, `--webhook-host`)?".to_owned())
            }
            _ => None,
        };
        let known = bug.filter(|_| is_known).map(|bug| Known {
            summary: bug.summary.to_owned(),
            link: bug.link.map(String::from),
            baseline: None,
        });
        CheckResult { message, known, missed: Some(missed), ..blank_result(self.check, outcome) }
    }

    /// Whether an earlier expectation could have missed in the very same way. A known bug would
    /// then excuse that one too, so it excuses neither, and the check's author finds out at once.
    fn is_like_a_control(&self, missed: &Expectation) -> bool {
        let mut alike = self.expectations().filter(|it| it.held && it.subject == missed.subject);
        alike.any(|earlier| {
            let pattern = Pattern { relation: earlier.relation, operand: earlier.expected.clone() };
            !pattern.accepts(missed.actual.as_ref())
        })
    }

    fn has_an_uncalled_webhook(&self) -> bool {
        self.check.needs.contains(&Capability::Webhook)
            && !self.steps.iter().any(|step| matches!(step.action, Action::Webhook { .. }))
    }

    fn misses(&self) -> impl Iterator<Item = &Expectation> {
        self.expectations().filter(|expectation| !expectation.held)
    }

    /// Those of the experiment proper.
    fn expectations(&self) -> impl Iterator<Item = &Expectation> {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::Expectation(expectation) if step.phase == Phase::Experiment => {
                Some(expectation)
            }
            _ => None,
        })
    }

    fn result(
        &self,
        outcome: Outcome,
        why: impl Display,
        missed: Option<Expectation>,
    ) -> CheckResult {
        CheckResult { message: Some(why.to_string()), missed, ..blank_result(self.check, outcome) }
    }
}

/// The text of every Warning header in the experiment. Set-up is left out, because what checks
/// share is made by whichever comes first.
fn warnings(steps: &[Step]) -> BTreeSet<String> {
    let counted = steps.iter().filter(|step| step.phase == Phase::Experiment);
    let responses = counted.filter_map(|step| match &step.action {
        Action::Http { response, .. } => response.as_ref(),
        _ => None,
    });
    responses.flat_map(|response| response.warnings()).map(|warning| warning.text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::{Journal, KnownBug, Seen, unpromised};
    use crate::model::Releases;

    const DOCUMENTED: &str = "a::documented";
    const OBSERVED: &str = "a::observed";
    const PROMISED_LATE: &str = "a::promised-late";
    const BUGGY: &str = "a::buggy";
    const ALWAYS_BUGGY: &str = "a::always-buggy";

    /// The outcome of the check `id` if its experiment were `experiment`, which is given statuses.
    fn outcome(
        id: &str,
        release: Option<&str>,
        experiment: impl Fn(&dyn Fn(u16) -> Seen) -> Verdict,
    ) -> Outcome {
        let journal = Journal::default();
        let note = || journal.record(Action::Note { text: String::new() });
        let verdict = experiment(&|status| Seen::new(note(), "the status", json!(status)));
        let bug = |check, releases, answer: u16| {
            let (subject, answer) = ("the status", Some(json!(answer)));
            KnownBug { check, releases, subject, answer, summary: "", link: None }
        };
        let mut check = Check::named(id);
        check.source = (id != OBSERVED).then_some("a link".into());
        check.known_bugs =
            [bug(BUGGY, Releases(&["<1.34"]), 500), bug(ALWAYS_BUGGY, Releases::ALL, 200)].into();
        if id == PROMISED_LATE {
            check = check.promised_from("1.35");
        }
        let release = release.map(|release| release.parse().unwrap());
        let check = check.based_on(release.as_ref());
        conclude(&check, verdict, journal.take(), &Scope::new("run", 0), release.as_ref()).outcome
    }

    #[test]
    fn the_basis_decides_between_fail_and_differs() {
        assert_eq!(outcome(DOCUMENTED, None, |status| status(409).is(409)), Outcome::Pass);
        assert_eq!(outcome(DOCUMENTED, None, |status| status(200).is(409)), Outcome::Fail);
        assert_eq!(outcome(OBSERVED, None, |status| status(200).is(409)), Outcome::Differs);
    }

    #[test]
    fn a_rule_is_observed_until_it_is_promised() {
        let on = |release| outcome(PROMISED_LATE, release, |status| status(200).is(409));
        assert_eq!([None, Some("1.34.9")].map(on), [Outcome::Differs; 2]);
        assert_eq!([Some("1.35.0"), Some("1.36.1")].map(on), [Outcome::Fail; 2]);
    }

    #[test]
    fn an_unpromised_detail_differs_and_hides_no_later_failure() {
        let then = |later: u16| {
            outcome(DOCUMENTED, None, move |status| {
                unpromised(status(400).is(422))?;
                status(later).is(200)
            })
        };
        assert_eq!((then(200), then(500)), (Outcome::Differs, Outcome::Fail));
    }

    #[test]
    fn a_known_bug_excuses_only_its_own_answer_on_its_own_releases() {
        let answering =
            |release, answer| outcome(BUGGY, release, move |status| status(answer).is(504));
        assert_eq!(answering(Some("1.33.4"), 500), Outcome::Known);
        assert_eq!(answering(Some("1.33.4"), 504), Outcome::Pass);
        assert_eq!(answering(Some("1.33.4"), 200), Outcome::Fail);
        assert_eq!(answering(Some("1.34.3"), 500), Outcome::Fail);
        assert_eq!(answering(None, 500), Outcome::Fail);
        assert_eq!(outcome(ALWAYS_BUGGY, None, |status| status(200).is(422)), Outcome::Known);
    }

    #[test]
    fn a_known_bug_that_could_excuse_a_control_excuses_nothing() {
        let with_control =
            |status: &dyn Fn(u16) -> Seen| status(200).is(200).and_then(|()| status(500).is(504));
        assert_eq!(outcome(BUGGY, Some("1.33.4"), with_control), Outcome::Fail);
    }

    #[test]
    fn a_known_bug_hides_no_other_difference() {
        let with_detail = |status: &dyn Fn(u16) -> Seen| {
            unpromised(status(400).is(422)).and_then(|()| status(500).is(504))
        };
        assert_eq!(outcome(BUGGY, Some("1.33.4"), with_detail), Outcome::Differs);
    }

    #[test]
    fn a_check_that_expects_nothing_is_an_error() {
        assert_eq!(outcome(DOCUMENTED, None, |_| Ok(())), Outcome::Error);
    }
}
