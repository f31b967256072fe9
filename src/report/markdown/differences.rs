//! Rows as tables and lists. The matrix and `diff` share them.

use std::fmt::{self, Formatter};

use super::limit::{SECTION, within};
use super::markup::{code, line, list, table, text};
use super::suite::linked;
use crate::model::CheckId;
use crate::report::compare::{Row, Server, Step, Upgrade, by_impact, by_rule};
use crate::system::words::counted;

/// A row that more rules than this share names only the first few.
const NAMED: usize = 4;
/// In characters. Without a limit, one answer could take the room of all the others.
const LONGEST_ANSWER: usize = 500;

/// Where a page is, which decides what it can refer to.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Among the reference pages.
    Reference,
    /// Beside `matrix.html`.
    Matrix,
    /// On its own, as the output of `diff`.
    Diff,
}

impl Place {
    /// Where to find what did not fit.
    pub fn the_rest(self) -> &'static str {
        match self {
            Self::Reference => "`kubesem report` on the same results gives all of it, as HTML.",
            Self::Matrix => "`matrix.html` has all of it.",
            Self::Diff => "`--format json` has all of it.",
        }
    }

    /// Writes a section, or as much of it as leaves room for the others.
    pub fn section(
        self,
        f: &mut Formatter<'_>,
        write: impl Fn(&mut Formatter<'_>) -> fmt::Result,
    ) -> fmt::Result {
        write!(f, "{}", within(SECTION, self.the_rest(), fmt::from_fn(write)))
    }

    /// The names of some checks, with the repeats of a rule as one.
    pub fn checks<'a>(self, ids: impl IntoIterator<Item = &'a CheckId>) -> String {
        let rules = by_rule(ids);
        let name = |(id, name): &(&CheckId, String)| {
            if self == Self::Reference { linked(name, id) } else { code(name) }
        };
        let mut names = Vec::from_iter(rules.iter().take(NAMED).map(name));
        if rules.len() > NAMED {
            names.push(format!("and {}", counted(rules.len() - NAMED, "other")));
        }
        names.join(", ")
    }
}

/// A section for each impact, with a table of its rows.
pub fn tables(
    f: &mut Formatter<'_>,
    place: Place,
    servers: &[Server],
    rows: &[Row],
) -> fmt::Result {
    let cells = |row: &&Row| {
        let rule = row.while_testing.as_ref().map(|rule| format!("{}<br>", line(rule)));
        let caption = rule.unwrap_or_default() + &place.checks(&row.checks);
        let answers = row.cells().into_iter().map(|(answer, is_new)| bold_if(is_new, answer));
        [format!("{}<br><sub>{caption}</sub>", sentence(row))].into_iter().chain(answers).collect()
    };
    by_impact(rows).iter().try_for_each(|(impact, rows)| {
        let table = table(&head("Question or rule", servers), rows.iter().map(cells));
        place.section(f, |f| writeln!(f, "## {}\n\n{table}\n", impact.heading()))
    })
}

/// A heading, and a list for each impact.
pub fn upgrade(place: Place, upgrade: &Upgrade) -> String {
    let item = |Step { row, before, after }: &Step| {
        let (before, after) = (bold_if(false, before), bold_if(true, after));
        let check = place.checks(row.checks.first());
        format!("{} {before} → {after} <sub>{check}</sub>", sentence(row))
    };
    let lists = upgrade.steps.iter().filter_map(|(impact, steps)| {
        Some(format!("{}:\n\n{}", impact.heading(), list(steps.iter().map(item))?))
    });
    let lists = lists.reduce(|all, list| all + "\n\n" + &list);
    let lists = lists.as_deref().unwrap_or("Nothing that these checks can see.");
    format!("### {}\n\n{lists}", text(&upgrade.title))
}

pub fn head(first: &str, servers: &[Server]) -> Vec<String> {
    [first.to_owned()].into_iter().chain(servers.iter().map(|it| text(&it.label))).collect()
}

pub fn bold_if(is_bold: bool, answer: &str) -> String {
    let answer = text(brief(answer).trim());
    if is_bold { format!("**{answer}**") } else { answer }
}

fn sentence(row: &Row) -> String {
    let quote = row.warning.as_ref().map(|warning| format!(" {}", code(&brief(warning))));
    format!("{}{}", line(&row.sentence), quote.unwrap_or_default())
}

fn brief(answer: &str) -> String {
    match answer.char_indices().nth(LONGEST_ANSWER) {
        Some((end, _)) => format!("{}…", &answer[..end]),
        None => answer.to_owned(),
    }
}
