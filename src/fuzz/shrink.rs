//! Takes out of a scenario all that its difference does not need.

use std::time::Duration;

use serde_json::{Value, json};

use super::compare::Difference;
use super::{Pair, Trial};
use crate::model::path::{escape, remove};
use crate::scenario::format::{Scenario, Step};

/// The most scenarios that are tried for one difference.
const MOST_TRIES: usize = 60;

/// One that is left half shrunk would get another id.
const OVERTIME: Duration = Duration::from_secs(30);

/// A step keeps these. Without its `expect`, its events would not be looked at.
const KEPT: [&str; 4] = ["expect", "object", "save", "type"];

impl Pair<'_> {
    /// The difference is then in the last step.
    pub(super) async fn shrink(&self, trial: Trial, difference: Difference) -> (Trial, Difference) {
        let (mut best, mut passed_over) = ((trial, difference), 0);
        for _ in (0..MOST_TRIES).take_while(|_| self.has_time(OVERTIME)) {
            let (trial, difference) = &best;
            let Some(smaller) = smaller(&trial.scenario, difference.step).nth(passed_over) else {
                break;
            };
            let trial = self.try_out(smaller).await;
            let same = trial.and_then(|trial| {
                let (_, same) = trial.differences().find(|(_, it)| it.claim == difference.claim)?;
                Some((trial, same))
            });
            match same {
                Some(same) => best = same,
                None => passed_over += 1,
            }
        }
        best
    }
}

/// The steps up to `last`, each time less one step, or one option or field of a step.
fn smaller(scenario: &Scenario, last: usize) -> impl Iterator<Item = Scenario> {
    let steps = &scenario.steps[..=last];
    let shorter = (0..last).map(move |gone| [&steps[..gone], &steps[gone + 1..]].concat());
    let plainer = steps.iter().enumerate().rev().flat_map(move |(place, step)| {
        plainer(step).map(move |step| [&steps[..place], &[step], &steps[place + 1..]].concat())
    });
    shorter.chain(plainer).map(|steps| Scenario { steps, ..scenario.clone() })
}

fn plainer(step: &Step) -> impl Iterator<Item = Step> + use<> {
    let (whole, mut paths) = (json!(step), Vec::new());
    let action = step.actions().next().map_or("", |it| it.name());
    for (key, value) in whole.as_object().into_iter().flatten() {
        match key.as_str() {
            "query" => add_parts("/query", value, 1, &mut paths),
            key if key == action => add_parts(&format!("/{key}"), value, 2, &mut paths),
            key if KEPT.contains(&key) => {}
            key => paths.push(format!("/{key}")),
        }
    }
    paths.into_iter().filter_map(move |path| {
        let mut plain = whole.clone();
        let (parent, key) = path.rsplit_once('/')?;
        match plain.pointer_mut(parent)? {
            Value::Array(items) => _ = items.remove(key.parse().ok()?),
            _ => remove(&mut plain, &path),
        }
        let mut plain: Step = serde_json::from_value(plain).ok()?;
        plain.query.take_if(|query| query.is_empty());
        Some(plain)
    })
}

/// The operations of a JSON patch, or the fields of a map down to `levels`. Wholes come first.
fn add_parts(path: &str, value: &Value, levels: usize, paths: &mut Vec<String>) {
    for (key, field) in value.as_object().into_iter().flatten() {
        let path = format!("{path}/{}", escape(key));
        paths.push(path.clone());
        if levels > 1 && field.as_object().is_some_and(|it| (2..4).contains(&it.len())) {
            add_parts(&path, field, levels - 1, paths);
        }
    }
    paths.extend((0..value.as_array().map_or(0, Vec::len)).map(|index| format!("{path}/{index}")));
}
