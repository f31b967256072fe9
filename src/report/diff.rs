//! Two servers, and what differs between them: as text and as JSON. Markdown is in `markdown`.

use std::fmt::{self, Formatter};

use anyhow::Result;
use console::style;
use indexmap::IndexMap;
use semver::Version;
use serde_json::{Value, json};

use super::compare::{self, Compared, Difference, Heard, NormalisedResult, Row, Server};
use super::{Reference, markdown, one_line};
use crate::model::{CheckId, Results, minor_of};
use crate::system::usage::usage;
use crate::system::words::counted;

/// How many of the checks that ran on one side only are named in text. JSON has them all.
const NAMED: usize = 12;

/// Where one side of a diff comes from.
pub enum Side {
    Run(Box<Results>),
    /// The built-in reference for the minor release that this belongs to.
    Release(Version),
}

/// A comparison of two servers: the old one, then the new.
pub struct Diff<'a> {
    pub(super) servers: [Server; 2],
    pub(super) rows: Vec<Row>,
    checks: Vec<Pair<'a>>,
}

/// One check on both sides.
struct Pair<'a> {
    id: &'a CheckId,
    statement: &'a str,
    normalised: [Option<NormalisedResult>; 2],
}

/// What one side found, with the id and the statement of each check.
type Found<'a> = Vec<(&'a CheckId, &'a str, NormalisedResult)>;

impl<'a> Diff<'a> {
    /// The reference has only ids. Their order and their statements are those of `catalogue`.
    pub fn new(sides: &'a [Side; 2], catalogue: &[(&'a CheckId, &'a str)]) -> Result<Self> {
        let of_run = |run: &'a Results| -> Found<'a> {
            run.checks.iter().map(|it| (&it.id, &*it.statement, NormalisedResult::of(it))).collect()
        };
        let of_release = |release, suffix: &str| -> Result<(Server, Found<'a>)> {
            let (mut server, mut results) = Reference::built_in()?.into_run(release)?;
            server.label.push_str(suffix);
            let found =
                catalogue.iter().filter_map(|&(id, it)| Some((id, it, results.remove(id)?)));
            Ok((server, found.collect()))
        };
        let alone = |run| (Server::of(run), of_run(run));
        let [old, new] = match sides {
            [Side::Run(old), Side::Run(new)] => {
                let mut servers = compare::labelled(&[old, new]);
                [old, new].map(|run| (servers.remove(0), of_run(run)))
            }
            [Side::Run(old), Side::Release(new)] => [alone(old), of_release(new, " reference")?],
            [Side::Release(old), Side::Run(new)] => [of_release(old, " reference")?, alone(new)],
            [Side::Release(old), Side::Release(new)] => {
                let found = [of_release(old, "")?, of_release(new, "")?];
                if old != new && minor_of(old) == minor_of(new) {
                    return Err(usage!(
                        "the reference has one patch release of {}, so it cannot tell {old} from \
                         {new}; run `kubesem matrix --kubernetes {old},{new}`",
                        minor_of(old)
                    ));
                }
                found
            }
        };
        let checks = paired([old.1, new.1]);
        let rows = compare::rows(checks.iter().map(Pair::compared));
        Ok(Self { servers: [old.0, new.0], rows, checks })
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Why the two may differ in ways that this does not show, if they may.
    pub fn why_inconclusive(&self) -> Option<&'static str> {
        if self.compared() == 0 {
            return Some("no check was judged on both sides, so nothing was compared");
        }
        let is_partial = self.servers.iter().any(|server| !server.complete);
        is_partial.then_some("a run ended early, so not all was compared")
    }

    fn compared(&self) -> usize {
        self.checks.iter().filter(|check| check.compared().counts()).count()
    }

    fn judged_only_on(&self, side: usize) -> Vec<&'a CheckId> {
        let is_alone = |check: &&Pair| {
            let judged = check.compared().judged();
            judged[side].is_some() && judged[1 - side].is_none()
        };
        self.checks.iter().filter(is_alone).map(|check| check.id).collect()
    }

    /// `3 differences (1 breaking, 2 new) in the 150 checks judged on both.`
    pub(super) fn tally(&self) -> String {
        let checks = counted(self.compared(), "check");
        match (&self.rows[..], self.why_inconclusive()) {
            ([], None) => format!("No differences in the {checks} judged on both."),
            ([], Some(why)) => format!("Inconclusive: {why}."),
            (rows, _) => format!("{} in the {checks} judged on both.", compare::tally(rows)),
        }
    }

    /// For each side that has checks of its own: a sentence, and the names of their rules.
    pub(super) fn not_compared(&self) -> impl Iterator<Item = (String, Vec<String>)> {
        self.servers.iter().enumerate().filter_map(|(side, server)| {
            let checks = Some(self.judged_only_on(side)).filter(|it| !it.is_empty())?;
            let count = counted(checks.len(), "check");
            let names = compare::by_rule(checks).into_iter().map(|(_, name)| name).collect();
            Some((format!("Not compared: {count} judged only on {}.", server.label), names))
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
        let differences = self.checks.iter().map(Pair::compared).flat_map(|check| {
            check.differences().into_iter().flat_map(move |it| entries(check, &it))
        });
        json!({
            "old": side(&self.servers[0]),
            "new": side(&self.servers[1]),
            "compared": self.compared(),
            "differences": differences.collect::<Value>(),
            "onlyInOld": self.judged_only_on(0),
            "onlyInNew": self.judged_only_on(1),
        })
    }
}

impl Pair<'_> {
    fn compared(&self) -> Compared<'_> {
        Compared { id: self.id, statement: self.statement, normalised: &self.normalised }
    }
}

fn paired(sides: [Found; 2]) -> Vec<Pair> {
    let mut pairs = IndexMap::new();
    // The new side is the likelier to have every check, and so to know their order.
    for (side, found) in sides.into_iter().enumerate().rev() {
        for (id, statement, result) in found {
            let pair = Pair { id, statement, normalised: [None, None] };
            pairs.entry(id.as_str()).or_insert(pair).normalised[side] = Some(result);
        }
    }
    pairs.into_values().collect()
}

/// A warning has an entry for each of its wordings.
fn entries(check: Compared, difference: &Difference) -> Vec<Value> {
    let mut entries = match difference {
        Difference::Verdict(results) => {
            let of = |side: usize| {
                results[side].map(|it| json!({"outcome": it.outcome, "missed": it.missed}))
            };
            vec![json!({"kind": "outcome", "old": of(0), "new": of(1)})]
        }
        Difference::Observation { name, question, answers } => vec![json!({
            "kind": "observation", "name": name, "question": question,
            "old": answers[0], "new": answers[1],
        })],
        Difference::Warning { wordings, heard } => {
            let entry = |&text| {
                let [old, new] = [0, 1].map(|side| heard[side] == Some(Heard::Warning(text)));
                json!({"kind": "warning", "text": text, "old": old, "new": new})
            };
            wordings.iter().map(entry).collect()
        }
    };
    let impact = compare::worst_impact(&difference.answers());
    for entry in &mut entries {
        (entry["id"], entry["statement"]) = (json!(check.id), json!(check.statement));
        entry["impact"] = json!(impact);
    }
    entries
}

impl fmt::Display for Diff<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let servers = &self.servers;
        writeln!(f, "{}", style(format!("--- {}", one_line(&servers[0].description))).red())?;
        writeln!(f, "{}", style(format!("+++ {}", one_line(&servers[1].description))).green())?;

        for (impact, rows) in compare::by_impact(&self.rows) {
            writeln!(f, "\n{}", style(format!("== {} ==", impact.heading())).cyan().bold())?;
            rows.into_iter().try_for_each(|it| row(f, it))?;
        }

        for (heading, rules) in self.not_compared() {
            writeln!(f, "\n{heading}")?;
            rules.iter().take(NAMED).try_for_each(|name| writeln!(f, "  {}", one_line(name)))?;
            if rules.len() > NAMED {
                let more = counted(rules.len() - NAMED, "more rule");
                writeln!(f, "  and {more}, which `--format json` lists")?;
            }
        }
        writeln!(f)?;
        servers.iter().flat_map(Server::caveats).try_for_each(|caveat| writeln!(f, "{caveat}"))?;
        writeln!(f, "{}", self.tally())
    }
}

fn row(f: &mut Formatter<'_>, row: &Row) -> fmt::Result {
    writeln!(f, "\n{}", style(one_line(&row.sentence)).bold())?;
    if let Some(warning) = &row.warning {
        writeln!(f, "  > {}", one_line(warning))?;
    }
    if let Some(rule) = &row.while_testing {
        writeln!(f, "  It came while testing: {}", one_line(rule))?;
    }
    if let Some((old, new)) = row.change_at(1) {
        writeln!(f, "  {}", style(format!("- {}", one_line(&old.text))).red())?;
        writeln!(f, "  {}", style(format!("+ {}", one_line(&new.text))).green())?;
    }
    row.rules().iter().try_for_each(|(_, name)| writeln!(f, "  {}", style(one_line(name)).dim()))
}
