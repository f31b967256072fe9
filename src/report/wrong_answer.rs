//! The words in which a baseline pins a wrong answer.

use sha2::{Digest as _, Sha256};

use super::Normaliser;
use super::compare::describe_miss;
use crate::model::CheckResult;
use crate::system::secrets;

/// In characters.
const LONGEST_ANSWER: usize = 160;

/// `the status was 500`, with nothing in it that varies between runs. Baselines pin these words.
///
/// A check that was given up on has none: which similar checks ran before it is chance.
pub fn wrong_answer(check: &CheckResult) -> Option<String> {
    let Some(missed) = &check.missed else {
        return Some(format!("the canary for `{}` did not pass", check.missing.first()?));
    };
    let answer = match check.fate() {
        // Unlike the status, it names the fields.
        Some(fate) => format!("it was {fate}"),
        None => describe_miss(missed, &Normaliser::new(check, &check.evidence.steps())),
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
