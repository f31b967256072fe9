//! `report.md`: the verdict, what was tested, the scorecard and the findings.
//!
//! GitHub renders no large page. So the transcripts are in a folder beside it, each section has a
//! share of the page, and what does not fit there is continued in that folder.

mod bounded;
mod chapter;
mod finding;
mod folder;
mod links;
mod summary;
mod transcripts;

use std::path::Path;
use std::slice;

use anyhow::Result;

use self::bounded::{batches, line, link, text, within};
use self::chapter::Chapter;
use self::finding::Entry;
pub use self::folder::PagesFolder;
use self::links::Links;
pub use self::summary::SummaryPage;
use self::summary::{opening, score_row, score_table};
use super::markup::{self, folded, table};
use crate::model::CheckResult;
use crate::report::Matrix;
use crate::report::overview::{Excuse, OPEN_NOTES, OPEN_SKIPS, Overview, excused};
use crate::system::files;
use crate::system::words::counted;

/// In bytes: the share of the findings, and that of each of the seven other sections.
const FINDINGS_ROOM: usize = 200_000;
const ROOM: usize = 25_000;

pub fn write_report(overview: &Overview, path: &Path) -> Result<()> {
    let mut folder = PagesFolder::under(files::folder_of(path));
    folder.clear()?;
    let places = transcripts::write(overview.results, &mut folder)?;
    let way = folder.name().to_owned();
    let links = Links { places: &places, folder: &way };

    let mut report = Report { overview, links, folder, paragraphs: vec![opening(overview)] };
    report.notes()?;
    report.tested()?;
    report.scorecard()?;
    report.findings()?;
    report.samples()?;
    report.in_baseline()?;
    report.known_bugs()?;
    files::write(path, report.paragraphs.join("\n\n") + "\n")
}

/// `documented`, as a link to the source, or `observed`.
pub fn basis(check: &CheckResult) -> String {
    markup::link(&check.basis.to_string(), check.source.as_deref().unwrap_or_default())
}

struct Report<'a> {
    overview: &'a Overview<'a>,
    links: Links<'a>,
    folder: PagesFolder,
    paragraphs: Vec<String>,
}

impl Report<'_> {
    fn notes(&mut self) -> Result<()> {
        let note = |note: &String, _: Links| format!("> **Note:** {}", line(note));
        let layout = |notes: &[String]| fold_after(OPEN_NOTES, notes, "\n\n", "more note");
        let notes = self.fit("Notes", ROOM, &self.overview.notes, note, layout)?;
        self.paragraphs.extend(notes);
        Ok(())
    }

    fn tested(&mut self) -> Result<()> {
        let Overview { facts, skips, .. } = self.overview;
        let fact =
            |(label, value): &(&str, String), _: Links| format!("- {label}: {}", text(value));
        let facts = self.fit("What was tested", ROOM, facts, fact, lines)?;
        self.section("What was tested", None, facts);

        let skip =
            |(why, count): &(&str, usize), _: Links| format!("- **{count}** · {}", line(why));
        let layout = |skips: &[String]| fold_after(OPEN_SKIPS, skips, "\n", "more reason");
        let skips = self.fit("What was not tested", ROOM, skips, skip, layout)?;
        let lead = self.overview.skipped() + ":";
        self.section("What was not tested", Some(&lead), skips);
        Ok(())
    }

    fn scorecard(&mut self) -> Result<()> {
        let scorecard = &self.overview.scorecard;
        let rows = self.fit(
            "Scorecard",
            ROOM,
            &Vec::from_iter(&scorecard.suites),
            |(suite, counts), links| score_row(scorecard, &links.suite(suite), counts),
            |rows| score_table(scorecard, rows),
        )?;
        self.section("Scorecard", Some("Each suite links to its rules and transcripts."), rows);
        Ok(())
    }

    fn findings(&mut self) -> Result<()> {
        let numbered = (1..).zip(&self.overview.findings);
        let entries = numbered.map(|(at, it)| Entry::new(at, it, self.links, &mut self.folder));
        let entries = entries.collect::<Result<Vec<_>>>()?;
        let layout = |entries: &[String]| entries.join("\n\n");
        let shown = self.fit("Findings", FINDINGS_ROOM, &entries, Entry::render, layout)?;
        self.section("Findings", None, shown.or(Some("None.".to_owned())));
        Ok(())
    }

    fn samples(&mut self) -> Result<()> {
        let Overview { results, scorecard, .. } = self.overview;
        if !scorecard.suites.contains_key("sample") {
            return Ok(());
        }
        let matrix = Matrix::new(slice::from_ref(*results), &[]);
        let rows = self.fit(
            "Your samples",
            ROOM,
            &matrix.samples(),
            |(rule, fates), links| {
                let fates = fates.iter().map(|(fate, is_unexpected)| match text(fate) {
                    fate if *is_unexpected => format!(" | **{fate}**"),
                    fate => format!(" | {fate}"),
                });
                let (expected, id) = (line(&rule.latest.statement), links.check(rule.latest));
                format!("{expected}<br><sub>{id}</sub>{}", String::from_iter(fates))
            },
            |rows| table(&["Expected", "Answer"], rows.iter().map(|row| vec![row.clone()])),
        )?;
        let lead = "An answer in **bold** is not the one that was expected.";
        self.section("Your samples", Some(lead), rows);
        Ok(())
    }

    fn in_baseline(&mut self) -> Result<()> {
        let item = |Excuse { known, repeats }: &Excuse, links: Links| {
            let how = known.baseline.iter().map(|entry| {
                format!(" ({}{})", entry.was, if entry.flaky { ", flaky" } else { "" })
            });
            let more = known.link.iter().map(|url| format!(" ({})", link(url, url)));
            let (how, more) = (String::from_iter(how), String::from_iter(more));
            format!("- {}{how}: {}{more}", links.repeats(repeats), line(&known.summary))
        };
        let lead = "These went wrong, as the baseline expects.";
        self.excuses("In the baseline", lead, &self.overview.in_baseline, item)
    }

    fn known_bugs(&mut self) -> Result<()> {
        let item = |Excuse { known, repeats }: &Excuse, links: Links| {
            let thread = known.link.iter().map(|url| format!(" ({})", link("upstream", url)));
            let (summary, thread) = (line(&known.summary), String::from_iter(thread));
            format!("- {summary}{thread}<br><sub>{}</sub>", links.repeats(repeats))
        };
        let lead = "Here the server breaks a documented rule in just the way that upstream does.";
        self.excuses("Known bugs", lead, &self.overview.known_bugs, item)
    }

    fn excuses(
        &mut self,
        heading: &str,
        lead: &str,
        excuses: &[Excuse],
        item: impl Fn(&Excuse, Links) -> String,
    ) -> Result<()> {
        let list = self.fit(heading, ROOM, excuses, item, lines)?;
        self.section(heading, Some(lead), list.map(|list| folded(&excused(excuses), &list)));
        Ok(())
    }

    /// Adds a section, unless it has no body.
    fn section(&mut self, heading: &str, lead: Option<&str>, body: Option<String>) {
        let Some(body) = body else { return };
        let parts = [Some(format!("## {heading}")), lead.map(String::from), Some(body)];
        self.paragraphs.extend(parts.into_iter().flatten());
    }

    /// The first items, as many as fit in `room`, and a link to a chapter that has the rest.
    fn fit<T>(
        &mut self,
        title: &str,
        room: usize,
        items: &[T],
        render: impl Fn(&T, Links) -> String,
        layout: impl Fn(&[String]) -> String,
    ) -> Result<Option<String>> {
        let links = self.links;
        let shown = within(room, items.iter().map(|item| render(item, links)));
        let rest = &items[shown.len()..];
        let mut paragraphs = Vec::from_iter((!shown.is_empty()).then(|| layout(&shown)));
        if !rest.is_empty() {
            let rendered = rest.iter().map(|item| render(item, links.inside()));
            let laid_out = batches(rendered).map(|batch| layout(&batch));
            let page = Chapter::write(&mut self.folder, title, laid_out)?;
            paragraphs.push(format!("And {}.", links.page(&format!("{} more", rest.len()), &page)));
        }
        Ok((!items.is_empty()).then(|| paragraphs.join("\n\n")))
    }
}

fn lines(items: &[String]) -> String {
    items.join("\n")
}

/// Shows the first `open` items, and folds the others.
fn fold_after(open: usize, items: &[String], separator: &str, noun: &str) -> String {
    match items.split_at_checked(open) {
        Some((first, rest @ [_, ..])) => {
            let rest = folded(&counted(rest.len(), noun), &rest.join(separator));
            format!("{}\n\n{rest}", first.join(separator))
        }
        _ => items.join(separator),
    }
}
