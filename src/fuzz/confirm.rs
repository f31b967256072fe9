//! A difference counts only as a saved scenario that passes on the reference and fails on the
//! target, every time.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use futures::future::join_all;
use serde_json::json;
use sha2::{Digest as _, Sha256};

use super::compare::{Difference, EARLIER};
use super::shape::Shape;
use super::{CRD_FILE, Pair, Trial};
use crate::harness::Check;
use crate::harness::sample::segment;
use crate::model::{CheckResult, Outcome};
use crate::run::Runner;
use crate::scenario::format::{Expect, Scenario, ScenarioFile, VERSION};
use crate::scenario::{self, Answer};
use crate::system::files;

/// A server that gives either of two answers at random gets through once in 65,000 tries.
const REPEATS: usize = 8;

const MARK: &str = "# Written by `kubesem fuzz`";

pub fn is_saved_by_us(file: &Path) -> bool {
    fs::read(file).is_ok_and(|text| text.starts_with(MARK.as_bytes()))
}

impl Pair<'_> {
    /// The file, its check, and one of the failures.
    pub(super) async fn confirm(
        &self,
        trial: &Trial,
        difference: &Difference,
        shape: &Shape,
    ) -> Result<Option<(PathBuf, Check, CheckResult)>> {
        let digest = hex::encode(&Sha256::digest(shape.to_string())[..3]);
        let file = self.fuzz.folder.join(format!("{}-{digest}.yaml", segment(&shape.request.verb)));
        for expectation in &difference.expectations {
            let Ok(expect) = serde_json::from_value(expectation.clone()) else { continue };
            let scenario = expecting(trial, difference, expect);
            files::write(&file, self.text(Scenario { name: shape.to_string(), ..scenario })?)?;
            if let Some(check) =
                scenario::checks(std::slice::from_ref(&file)).ok().and_then(|mut it| it.pop())
                && always(self.reference, &check, Outcome::Pass).await.is_some()
                && let Some(failure) = always(self.target, &check, Outcome::Fail).await
            {
                return Ok(Some((file, check, failure)));
            }
            fs::remove_file(&file)?;
        }
        Ok(None)
    }

    fn text(&self, scenario: Scenario) -> Result<String> {
        let is_custom =
            self.crds.all().any(|it| scenario.object.kind.as_deref() == Some(&it.resource.kind));
        let crds = Vec::from_iter(is_custom.then(|| CRD_FILE.into()));
        let file = ScenarioFile { kubesem_scenarios: VERSION, crds, scenarios: vec![scenario] };
        let reference = self.reference.cx().target.info.title();
        Ok(format!("{MARK}. It passes on {reference}.\n{}", serde_saphyr::to_string(&file)?))
    }
}

/// One of the results, if all have that outcome.
async fn always(runner: &Runner<'_>, check: &Check, outcome: Outcome) -> Option<CheckResult> {
    let once = async || runner.run(check).await.filter(|result| result.outcome == outcome);
    let first = once().await?;
    for _ in 0..(REPEATS - 1).div_ceil(runner.width()) {
        let again = join_all((0..runner.width().min(REPEATS - 1)).map(|_| once())).await;
        again.into_iter().collect::<Option<Vec<_>>>()?;
    }
    Some(first)
}

/// The steps up to the difference. Each expects the reference's status, and the last `expect` too.
fn expecting(
    Trial { scenario, reference, .. }: &Trial,
    difference: &Difference,
    expect: Expect,
) -> Scenario {
    let mut steps = scenario.steps[..=difference.step].to_vec();
    for (step, Answer { code, .. }) in steps.iter_mut().zip(&reference.answers) {
        step.expect = (*code >= 300).then(|| Expect { code: Some(*code), ..Expect::default() });
    }
    let mut expect =
        json!(Expect { code: Some(reference.answers[difference.step].code), ..expect }).to_string();
    if let Some(earlier) = difference.earlier {
        let name = steps[earlier].save.get_or_insert(EARLIER.to_owned());
        expect = expect.replace(&format!("\"{EARLIER}/"), &format!("\"{name}/"));
    }
    steps[difference.step].expect = serde_json::from_str(&expect).ok();

    let all = json!(steps).to_string();
    for step in &mut steps {
        step.save.take_if(|name| !all.contains(&format!("\"{name}/")));
    }
    Scenario { steps, ..scenario.clone() }
}
