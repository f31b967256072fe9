//! Two runs, and what differs between them: as text and as JSON. Markdown is in `markdown`.

use std::fmt::{self, Formatter};

use anyhow::Result;
use console::style;
use semver::Version;
use serde_json::{Value, json};

use super::compare::{Comparison, Difference, NormalisedResult, Row, Rule, Server};
use super::{Reference, markdown, one_line};
use crate::model::{CheckId, Results};
use crate::system::words::counted;

/// How many of the checks that ran on one side only are named in text. JSON has them all.
const NAMED: usize = 12;

/// A comparison of two servers: the old one, then the new.
pub struct Diff<'a> {
    pub(super) comparison: Comparison<'a>,
    pub(super) rows: Vec<Row<'a>>,
    /// For each side, the checks that were judged there alone.
    pub(super) one_sided: [Vec<CheckId>; 2],
}

impl<'a> Diff<'a> {
    pub fn between(old: &'a Results, new: &'a Results) -> Self {
        Self::new(Comparison::new(&[old, new]))
    }

    /// Compares a run with the built-in reference for a release, which is the new side.
    pub fn against(old: &'a Results, release: &Version) -> Result<Self> {
        let (server, mut normalised) = Reference::built_in()?.into_run(release)?;
        let mut comparison = Comparison::new(&[old]);
        comparison.push(server, |id| normalised.remove(id));
        let mut diff = Self::new(comparison);
        normalised.retain(|_, result| result.is_judged());
        diff.one_sided[1].extend(normalised.into_keys());
        Ok(diff)
    }

    fn new(comparison: Comparison<'a>) -> Self {
        let judged_only_on = |side: usize| {
            let is_alone = |rule: &&Rule| {
                let judged = rule.judged();
                judged[side].is_some() && judged[1 - side].is_none()
            };
            comparison.rules.iter().filter(is_alone).map(|rule| rule.id.clone()).collect()
        };
        Self { rows: comparison.rows(), one_sided: [0, 1].map(judged_only_on), comparison }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Why the two may differ in ways that this does not show, if they may.
    pub fn why_inconclusive(&self) -> Option<&'static str> {
        if self.comparison.compared() == 0 {
            return Some("no check was judged on both sides, so nothing was compared");
        }
        let is_partial = self.comparison.servers.iter().any(|server| !server.complete);
        is_partial.then_some("a run ended early, so not all was compared")
    }

    /// `3 differences in the 150 checks judged on both.`
    pub(super) fn tally(&self) -> String {
        let checks = counted(self.comparison.compared(), "check");
        match (self.rows.len(), self.why_inconclusive()) {
            (0, None) => format!("No differences in the {checks} judged on both."),
            (0, Some(why)) => format!("Inconclusive: {why}."),
            (rows, _) => format!("{} in the {checks} judged on both.", counted(rows, "difference")),
        }
    }

    /// Each side that has checks of its own, with a sentence that introduces them.
    pub(super) fn not_compared(&self) -> impl Iterator<Item = (String, &[CheckId])> {
        let sides = self.comparison.servers.iter().zip(&self.one_sided);
        sides.filter(|(_, checks)| !checks.is_empty()).map(|(server, checks)| {
            let count = counted(checks.len(), "check");
            (format!("Not compared: {count} judged only on {}.", server.label), &checks[..])
        })
    }

    pub fn markdown(&self) -> String {
        markdown::DiffPage(self).to_string()
    }

    /// One entry for each check and each way in which it differs, with no rows merged.
    pub fn json(&self) -> Value {
        let side = |Server { description, release, verified, complete, .. }: &Server| {
            json!({
                "description": description,
                "kubernetes": release,
                "verified": verified,
                "complete": complete,
            })
        };
        let differences = self.comparison.rules.iter().flat_map(|rule| {
            rule.differences().into_iter().map(move |difference| entry(rule, &difference))
        });
        json!({
            "old": side(&self.comparison.servers[0]),
            "new": side(&self.comparison.servers[1]),
            "compared": self.comparison.compared(),
            "differences": differences.collect::<Value>(),
            "onlyInOld": self.one_sided[0],
            "onlyInNew": self.one_sided[1],
        })
    }
}

fn entry(rule: &Rule, difference: &Difference) -> Value {
    let (id, statement) = (rule.id, &rule.latest.statement);
    let verdict = |it: Option<&NormalisedResult>| {
        it.map(|it| json!({"outcome": it.outcome, "missed": it.missed}))
    };
    let (mut entry, old, new) = match difference {
        Difference::Verdict(normalised) => {
            (json!({"kind": "outcome"}), verdict(normalised[0]), verdict(normalised[1]))
        }
        Difference::Observation { name, answers } => {
            let entry =
                json!({"kind": "observation", "name": name, "question": rule.question(name)});
            (entry, answers[0].clone(), answers[1].clone())
        }
        Difference::Warning { text, answers } => {
            (json!({"kind": "warning", "text": text}), answers[0].clone(), answers[1].clone())
        }
    };
    (entry["id"], entry["statement"]) = (json!(id), json!(statement));
    (entry["old"], entry["new"]) = (json!(old), json!(new));
    entry
}

impl fmt::Display for Diff<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let servers = &self.comparison.servers;
        writeln!(f, "{}", style(format!("--- {}", one_line(&servers[0].description))).red())?;
        writeln!(f, "{}", style(format!("+++ {}", one_line(&servers[1].description))).green())?;

        for row in &self.rows {
            writeln!(f, "\n{}", style(one_line(&row.sentence)).bold())?;
            if let Some(warning) = &row.warning {
                writeln!(f, "  > {}", one_line(&warning.text))?;
                writeln!(f, "  It came while testing: {}", one_line(warning.rule))?;
            }
            if let Some((_, old, new)) = row.change_at(1) {
                writeln!(f, "  {}", style(format!("- {}", one_line(&old.to_string()))).red())?;
                writeln!(f, "  {}", style(format!("+ {}", one_line(&new.to_string()))).green())?;
            }
            for id in &row.checks {
                writeln!(f, "  {}", style(one_line(id.as_str())).dim())?;
            }
        }

        for (heading, checks) in self.not_compared() {
            writeln!(f, "\n{heading}")?;
            checks
                .iter()
                .take(NAMED)
                .try_for_each(|id| writeln!(f, "  {}", one_line(id.as_str())))?;
            if checks.len() > NAMED {
                writeln!(f, "  and {} more, which `--format json` lists", checks.len() - NAMED)?;
            }
        }
        writeln!(f)?;
        servers.iter().flat_map(Server::caveats).try_for_each(|caveat| writeln!(f, "{caveat}"))?;
        writeln!(f, "{}", self.tally())
    }
}
