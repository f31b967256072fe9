//! What a check says about the server as a whole, while the run goes on.

use super::restarts::was_throttled;
use crate::harness::ServerHealth;
use crate::model::{CheckResult, NoEvent, ProxyFault};
use crate::report::{Symptom, Wrong, successes};

/// Whether a check went wrong at a 401.
pub fn is_unauthorized(result: &CheckResult) -> bool {
    result.outcome.needs_attention()
        && Symptom::of(result, &result.evidence.steps()).is_some_and(|it| it.status == Some(401))
}

/// Tells `health` what worked for a check. Of a watch, that shows only once it has been read.
pub fn remember(result: &CheckResult, health: &ServerHealth) {
    let steps = result.evidence.steps();
    health.note_working(successes(&steps));
    if result.diagnosis == Some(ProxyFault::BufferedWatch) {
        health.note_buffering();
    }
    match Symptom::of(result, &steps).filter(|_| result.outcome.needs_attention()) {
        Some(Symptom { feature, wrong: Wrong::NoEvent(NoEvent::Silent), .. }) => {
            health.note_silent_watch(feature);
        }
        Some(Symptom { feature, .. }) if was_throttled(&steps, result.missed.as_ref()) => {
            health.note_refusals(&feature);
        }
        _ => {}
    }
}
