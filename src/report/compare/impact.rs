//! How much a change of answer matters to someone who goes from the one server to the other.

use serde::Serialize;
use serde_json::Value;

use super::NormalisedResult;
use crate::model::{FATE, Outcome, SampleFate};

/// From the worst to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::EnumIter)]
#[serde(rename_all = "lowercase")]
pub enum Impact {
    /// What worked is refused, dropped or gone, or a rule that held no longer does.
    Breaks,
    /// The server behaves otherwise, or warns of something else.
    Changes,
    /// What was refused or missing works.
    New,
    /// A message has other words.
    Reworded,
}

impl Impact {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Breaks => "What breaks",
            Self::Changes => "What changes",
            Self::New => "What is new",
            Self::Reworded => "What is only reworded",
        }
    }

    /// As in `3 breaking`.
    pub fn adjective(self) -> &'static str {
        match self {
            Self::Breaks => "breaking",
            Self::Changes => "changed",
            Self::New => "new",
            Self::Reworded => "reworded",
        }
    }

    pub(super) fn of_verdict(before: &NormalisedResult, after: &NormalisedResult) -> Self {
        match (before.was.unwrap_or(before.outcome), after.outcome) {
            (Outcome::Pass, _) => Self::Breaks,
            (Outcome::Blocked, Outcome::Pass) => Self::New,
            _ => Self::Changes,
        }
    }

    pub(super) fn of_answer(asked: Asked, before: &Value, after: &Value) -> Self {
        use Value::{Array, Bool, Null, String};
        match (asked, before, after) {
            (Asked::Wording, String(_), String(_)) => Self::Reworded,
            (Asked::Ability, Bool(before), Bool(after)) => Self::of_success(before, after),
            (Asked::Restriction, Bool(before), Bool(after)) => Self::of_success(!before, !after),
            (Asked::Fate, String(before), String(after)) => {
                Self::of_success(how_far(before), how_far(after))
            }
            _ if let (Some(before), Some(after)) = (succeeded(before), succeeded(after)) => {
                Self::of_success(before, after)
            }
            (_, Null, _) => Self::New,
            (_, Array(before), Array(after)) if has_grown(before, after) => Self::New,
            _ => Self::Changes,
        }
    }

    fn of_success<T: Ord>(before: T, after: T) -> Self {
        match after.cmp(&before) {
            std::cmp::Ordering::Less => Self::Breaks,
            std::cmp::Ordering::Equal => Self::Changes,
            std::cmp::Ordering::Greater => Self::New,
        }
    }
}

/// What an observation is about. A yes alone is neither good nor bad, so the form of the question
/// tells, as `docs/comparing.md` sets out.
#[derive(Clone, Copy)]
pub(super) enum Asked {
    /// Whether something works.
    Ability,
    /// Whether something is refused.
    Restriction,
    /// The words of a message.
    Wording,
    /// What becomes of a sample.
    Fate,
    Other,
}

impl Asked {
    pub(super) fn by(name: &str, question: &str) -> Self {
        match (question.split(' ').next(), question.rsplit(' ').next()) {
            _ if name == FATE => Self::Fate,
            (Some("Can"), _) | (_, Some("served?" | "kept?")) => Self::Ability,
            (_, Some("enforced?")) => Self::Restriction,
            (_, Some("worded?")) => Self::Wording,
            _ => Self::Other,
        }
    }
}

/// Whether an answer is a status of success, if it is a status.
fn succeeded(answer: &Value) -> Option<bool> {
    answer.as_u64().filter(|status| (200..600).contains(status)).map(|status| status < 300)
}

/// A sample that is pruned gets further than one that is refused, and one that is accepted further.
fn how_far(fate: &str) -> Option<usize> {
    let verdict = fate.split(':').next()?;
    [SampleFate::Pruned, SampleFate::Accepted].iter().position(|it| it.to_string() == verdict)
}

/// Whether `after` is `before` with more items among them.
fn has_grown(before: &[Value], after: &[Value]) -> bool {
    let mut rest = after.iter();
    before.iter().all(|item| rest.any(|it| it == item))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Impact::{Breaks, Changes, New, Reworded};
    use super::*;

    #[test]
    fn an_answer_is_weighed_in_the_direction_of_the_change() {
        let (yes, no) = (|| json!(true), || json!(false));
        let cases = [
            ("Can a CRD have it?", no(), yes(), [New, Breaks]),
            ("Is `v1beta3` served?", yes(), no(), [Breaks, New]),
            ("Is the format enforced?", no(), yes(), [Breaks, New]),
            ("Does it write again?", yes(), no(), [Changes, Changes]),
            ("What is the status?", json!(201), json!(422), [Breaks, New]),
            ("What is the status?", json!(500), json!(400), [Changes, Changes]),
            ("What is the generation?", json!(null), json!(1), [New, Changes]),
            ("What is the generation?", json!(1), json!(300), [Changes, Changes]),
            ("Which are there?", json!(["a", "c"]), json!(["a", "b", "c"]), [New, Changes]),
            ("How is it worded?", json!("too long"), json!("Too long"), [Reworded, Reworded]),
        ];
        for (question, a, b, there_and_back) in cases {
            let impact = |from, to| Impact::of_answer(Asked::by("name", question), from, to);
            assert_eq!([impact(&a, &b), impact(&b, &a)], there_and_back, "{question} {a} {b}");
        }
    }

    #[test]
    fn a_sample_that_gets_less_far_breaks() {
        let impact = |from, to| Impact::of_answer(Asked::by(FATE, ""), &json!(from), &json!(to));
        assert_eq!(impact("accepted", "pruned: spec.a"), Breaks);
        assert_eq!(impact("accepted", "accepted, but never established"), Breaks);
        assert_eq!(impact("pruned: spec.a", "refused (422): spec.a"), Breaks);
        assert_eq!(impact("refused (422): spec.a", "refused (404)"), Changes);
        assert_eq!(impact("refused (404)", "accepted"), New);
    }
}
