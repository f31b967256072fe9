//! The words in which a baseline pins a wrong answer.

use serde_json::Value;
use sha2::{Digest as _, Sha256};

use super::compare::describe_miss;
use super::mask::Mask;
use crate::model::{CheckResult, FATE};
use crate::system::secrets;

/// In characters.
const LONGEST_ANSWER: usize = 160;

/// `the status was 500`, with nothing in it that varies between runs. Baselines pin these words.
///
/// A check that was given up on has none: which of its like were tried first is a matter of luck.
pub fn wrong_answer(check: &CheckResult) -> Option<String> {
    let Some(missed) = &check.missed else {
        return check
            .missing
            .first()
            .map(|capability| format!("the canary for `{capability}` did not pass"));
    };
    let answer = match check.observations.get(FATE).and_then(Value::as_str) {
        // Unlike the status, it names the fields.
        Some(fate) => format!("it was {fate}"),
        None => describe_miss(missed, &Mask::new(check.scope.as_ref(), &check.evidence.steps())),
    };
    let answer = secrets::hide(&answer);
    Some(match answer.char_indices().nth(LONGEST_ANSWER) {
        // The digest tells apart two that start alike.
        Some((end, _)) => {
            format!("{}… #{}", &answer[..end], hex::encode(&Sha256::digest(&*answer)[..4]))
        }
        None => answer.into_owned(),
    })
}
