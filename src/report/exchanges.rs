//! `exchanges.json`: a transcript of each rule on upstream, built in for `explain`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize, Serializer as _};

use super::compare::{Comparison, Rule};
use super::transcript::stable_transcript;
use crate::model::CheckId;
use crate::system::files;

const BUILT_IN: &str = include_str!("../../reports/exchanges.json");

/// The stable transcript of one check of a rule, on the newest release that judged it.
#[derive(Serialize, Deserialize)]
pub struct Exchange {
    /// Absent unless the rule is repeated for several kinds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    pub release: String,
    pub lines: Vec<String>,
}

impl Exchange {
    /// That of the rule that `id` belongs to.
    pub fn built_in(id: &CheckId) -> Result<Option<Self>> {
        let mut all: BTreeMap<String, Self> = serde_json::from_str(BUILT_IN)
            .context("this is a bug in kubesem: the recorded exchanges are broken")?;
        Ok(all.remove(id.rule()))
    }

    /// Writes that of each rule, with no more than one in memory at a time.
    pub(super) fn write_all(comparison: &Comparison, path: &Path) -> Result<()> {
        let newest = |rule: &Rule| rule.compared().judged().iter().rposition(Option::is_some);
        let mut chosen = BTreeMap::new();
        for (rule, column) in comparison.rules.iter().filter_map(|it| Some((it, newest(it)?))) {
            chosen.entry(rule.id.rule()).or_insert((rule, column));
        }
        let exchanges = chosen.into_iter().filter_map(|(name, (rule, column))| {
            let (kind, release) = (rule.id.kind(), &comparison.servers[column].label);
            let lines = stable_transcript(rule.results[column]?);
            Some((name, Self { kind: kind.map(String::from), release: release.clone(), lines }))
        });
        files::write_with(path, |file| {
            // A line for each line, so that `git diff` can be read, and no room spent on indenting.
            let format = serde_json::ser::PrettyFormatter::with_indent(b"");
            serde_json::Serializer::with_formatter(&mut *file, format).collect_map(exchanges)?;
            writeln!(file)
        })
    }
}
