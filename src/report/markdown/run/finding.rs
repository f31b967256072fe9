//! One finding, in full.

use anyhow::Result;

use super::bounded::{batches, blocks, line, within};
use super::chapter::Chapter;
use super::folder::PagesFolder;
use super::links::Links;
use super::transcripts::rerun;
use crate::model::CheckResult;
use crate::report::markdown::markup::folded;
use crate::report::overview::Repeats;
use crate::report::{Finding, explain_failure};
use crate::system::words::counted;

/// A list of checks that takes more bytes than this gets a chapter of its own.
const LONGEST_LIST: usize = 6000;

pub struct Entry<'a> {
    number: usize,
    finding: &'a Finding<'a>,
    checks: Checks<'a>,
}

enum Checks<'a> {
    Listed(Vec<Repeats<'a>>),
    OnPage(String),
}

impl<'a> Entry<'a> {
    pub fn new(
        number: usize,
        finding: &'a Finding<'a>,
        links: Links,
        folder: &mut PagesFolder,
    ) -> Result<Self> {
        let rules = Repeats::among(&finding.checks);
        if within(LONGEST_LIST, items(&rules, links)).len() == rules.len() {
            return Ok(Self { number, finding, checks: Checks::Listed(rules) });
        }
        let lists = batches(items(&rules, links.inside())).map(|items| items.join("\n"));
        let opening = format!("{}\n\nIt explains these checks:", line(&finding.title));
        let title = format!("Finding {number}");
        let page = Chapter::write(folder, &title, [opening].into_iter().chain(lists))?;
        Ok(Self { number, finding, checks: Checks::OnPage(page) })
    }

    pub fn render(&self, links: Links) -> String {
        let Finding { title, impact, remedy, example, .. } = self.finding;
        let mut paragraphs = vec![format!("### {}. {}", self.number, line(title))];
        paragraphs.extend(impact.iter().map(|it| format!("**What it breaks:** {}", line(it))));
        paragraphs.extend(remedy.iter().map(|it| format!("**Remedy:** {}", line(it))));
        paragraphs.extend(example.iter().flat_map(|check| self.example(check, links)));
        paragraphs.extend(self.checks(links));
        paragraphs.join("\n\n")
    }

    fn example(&self, check: &CheckResult, links: Links) -> impl Iterator<Item = String> {
        let rule = (check.statement != self.finding.title).then(|| line(&check.statement));
        let paragraphs = [
            Some(format!("**Example:** {} ({})", links.check(check), check.outcome)),
            rule.map(|rule| format!("> {rule}")),
            // Without a miss, the message is the explanation.
            check.missed.as_ref().and(check.message.as_deref()).map(line),
            // If there is more, it is with the transcript.
            blocks("diff", &explain_failure(check)).next(),
            rerun(check),
        ];
        paragraphs.into_iter().flatten()
    }

    fn checks(&self, links: Links) -> Option<String> {
        let Finding { example, checks, .. } = self.finding;
        let count = counted(checks.len(), "check");
        match &self.checks {
            _ if example.is_some() && checks.len() == 1 => None,
            Checks::OnPage(page) => Some(format!("It explains {}.", links.page(&count, page))),
            Checks::Listed(rules) => {
                let list = Vec::from_iter(items(rules, links)).join("\n");
                Some(folded(&format!("It explains {count}"), &list))
            }
        }
    }
}

fn items(rules: &[Repeats], links: Links) -> impl Iterator<Item = String> {
    rules.iter().map(move |repeats| format!("- {}", links.repeats(repeats)))
}
