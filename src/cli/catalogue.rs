//! `kubesem list` and `kubesem explain`.

use std::fmt::Write as _;

use anyhow::Result;
use console::style;
use serde_json::{Value, json};

use super::job::{SampleFlag, ScenarioFlag};
use super::{Exit, Suites, print};
use crate::harness::Check;
use crate::model::{CheckId, Prefix};
use crate::report::{Exchange, Reference};
use crate::system::terminal::printable;
use crate::target::Profile;

#[derive(clap::Args)]
pub struct ListArguments {
    /// Suites, topics, ids or an @resource; all if none is given
    #[arg(value_name = "PREFIX", value_delimiter = ',')]
    prefixes: Vec<Prefix>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    samples: SampleFlag,
    #[command(flatten)]
    scenarios: ScenarioFlag,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct ExplainArguments {
    /// The id of a check, or of a rule that is repeated for several kinds
    id: Prefix,
    #[command(flatten)]
    samples: SampleFlag,
    #[command(flatten)]
    scenarios: ScenarioFlag,
}

pub fn list(arguments: &ListArguments, suites: &Suites) -> Result<Exit> {
    let catalogue = suites.catalogue(&arguments.samples.read()?, arguments.scenarios.read()?);
    let checks = catalogue.select(&catalogue.or_the_users(&arguments.prefixes), &[])?;
    let width = checks.iter().map(|check| check.id.as_str().len()).max().unwrap_or(0);
    let line =
        |it: &Check| format!("{:width$}  {}\n", style(&it.id).bold(), printable(&it.statement));
    print(&match arguments.format {
        Format::Text => checks.iter().map(line).collect::<String>(),
        Format::Json => format!("{:#}\n", checks.iter().map(entry).collect::<Value>()),
    })?;
    Ok(Exit::Success)
}

fn entry(check: &Check) -> Value {
    json!({
        "id": check.id,
        "basis": check.basis(),
        "statement": check.statement,
        "source": check.source,
        "needs": check.capabilities().collect::<Vec<_>>(),
        "releases": check.releases,
        "profile": check.profile(),
        "slow": check.slow,
        "disruptive": check.disruptive,
    })
}

pub fn explain(arguments: &ExplainArguments, suites: &Suites) -> Result<Exit> {
    let catalogue = suites.catalogue(&arguments.samples.read()?, arguments.scenarios.read()?);
    let checks = catalogue.find(&arguments.id)?;
    let check = checks[0];
    let id = if checks.len() == 1 { check.id.as_str() } else { check.id.rule() };
    let mut page = format!("{}\n\n{}\n\n", style(id).bold(), printable(&check.statement));
    if let Some(notes) = &check.notes {
        writeln!(page, "{notes}\n")?;
    }
    for (label, value) in facts(&checks) {
        writeln!(page, "{:>11} {value}", style(format!("{label}:")).dim())?;
    }
    if let Some(exchange) = Exchange::built_in(&check.id)? {
        show_exchange(&mut page, &exchange)?;
    }
    show_answers(&mut page, &Vec::from_iter(checks.iter().map(|check| &check.id)))?;
    check.code.iter().try_for_each(|code| writeln!(page, "\n{}", code.text))?;
    print(&page)?;
    Ok(Exit::Success)
}

fn show_exchange(page: &mut String, Exchange { kind, release, lines }: &Exchange) -> Result<()> {
    let kind = kind.as_ref().map(|kind| format!(", with {kind}")).unwrap_or_default();
    writeln!(page, "\n{}", style(format!("The exchange on Kubernetes {release}{kind}")).bold())?;
    Ok(lines.iter().try_for_each(|line| writeln!(page, "  {}", printable(line)))?)
}

fn show_answers(page: &mut String, ids: &[&CheckId]) -> Result<()> {
    for (question, answers) in Reference::built_in()?.answers(ids) {
        writeln!(page, "\n{}", style(question).bold())?;
        for ((releases, answer), having) in answers {
            let on = (having.len() < ids.len()).then(|| format!(", on {}", kinds(&having)));
            writeln!(page, "  {releases}{}: {}", on.unwrap_or_default(), printable(&answer))?;
        }
    }
    Ok(())
}

fn kinds(ids: &[&CheckId]) -> String {
    Vec::from_iter(ids.iter().filter_map(|id| id.kind())).join(", ")
}

/// `repeats` are those of one rule.
fn facts(repeats: &[&Check]) -> Vec<(&'static str, String)> {
    let check = repeats[0];
    let basis = match &check.source {
        Some(_) if check.authored.is_some() => "your scenario".to_owned(),
        Some(source) => format!("documented at {source}"),
        None => "observed: upstream does this, but nothing promises it".to_owned(),
    };
    let is_common = |need: &&_| repeats.iter().all(|it| it.needs.contains(need));
    let needs: Vec<_> = check.needs.iter().filter(is_common).map(ToString::to_string).collect();
    let bugs = check.known_bugs.iter().filter(|bug| repeats.iter().any(|it| bug.is_about(it)));
    let ids = Vec::from_iter(repeats.iter().map(|check| &check.id));

    let profile = check.profile();
    let text = |applies: bool, text: &str| applies.then(|| text.to_owned());
    let facts = [
        ("basis", Some(basis)),
        ("tried on", text(ids.len() > 1, &kinds(&ids))),
        ("needs", text(!needs.is_empty(), &needs.join(", "))),
        ("canary for", check.proves.map(|capability| capability.to_string())),
        ("releases", check.releases.as_ref().map(ToString::to_string)),
        ("profile", text(profile != Profile::Default, &format!("runs with --profile {profile}"))),
        ("slow", text(!check.collected.is_empty(), "except on the local cluster")),
        ("slow", text(check.slow, "runs with --slow")),
        ("disruptive", text(check.disruptive, "runs on a cluster of yours only with --disruptive")),
    ];
    let mut facts = Vec::from_iter(facts.into_iter().filter_map(|(label, it)| Some((label, it?))));
    for bug in bugs {
        let link = bug.link.unwrap_or_default();
        facts.push(("known bug", format!("{} ({}) {link}", bug.summary, bug.releases)));
    }
    facts.dedup();
    facts.extend(check.code.as_ref().map(|code| ("code", format!("{}:{}", code.file, code.line))));
    facts
}
