//! "Every rule": the part of a page that can be searched and filtered.

use std::collections::BTreeSet;

use askama::Template;
use indexmap::IndexMap;

use super::card::{Card, Chip};
use super::grid::Changes;
use super::{SCRIPT, search, web_address};
use crate::model::{CheckResult, Outcome};
use crate::report::Matrix;
use crate::report::inline::bare;
use crate::report::transcript::LEGEND;

#[derive(Template)]
#[template(path = "rules.html", config = "src/report/html/askama.toml")]
pub struct Rules<'a> {
    matrix: &'a Matrix<'a>,
    suites: IndexMap<&'a str, Vec<Entry<'a>>>,
    is_one_run: bool,
}

/// A rule, with its one check or with one for each kind.
pub struct Entry<'a> {
    pub cards: Vec<Card<'a>>,
}

impl<'a> Rules<'a> {
    pub fn of(matrix: &'a Matrix<'a>) -> Self {
        let changes = Changes::of(matrix);
        let mut alike = IndexMap::<_, Vec<_>>::new();
        for rule in &matrix.comparison.rules {
            let card = Card::new(matrix, rule, &changes);
            alike.entry((rule.id.suite(), rule.id.rule())).or_default().push(card);
        }
        let mut suites = IndexMap::<_, Vec<_>>::new();
        for ((suite, _), cards) in alike {
            suites.entry(suite).or_default().push(Entry { cards });
        }
        Self { matrix, suites, is_one_run: matrix.comparison.servers.len() == 1 }
    }

    /// In the order of the page.
    fn entries(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.suites.values().flatten()
    }

    /// The outcomes that there are to filter by.
    fn outcomes(&self) -> BTreeSet<Outcome> {
        let cards = self.entries().flat_map(|entry| &entry.cards);
        cards.flat_map(|card| &card.chips).filter_map(|chip| chip.outcome).collect()
    }

    fn search_index(&self) -> search::PageIndex {
        search::index(self.matrix, self.entries())
    }
}

impl<'a> Entry<'a> {
    pub fn first(&self) -> &'a CheckResult {
        self.cards[0].check
    }

    /// For each server, the outcome among the kinds that most needs looking at.
    fn chips(&self) -> Vec<Chip<'a>> {
        let gravity =
            |it: &Outcome| (it.needs_attention(), *it == Outcome::Known, *it == Outcome::Pass);
        let chip = |(column, first): (usize, &Chip<'a>)| {
            let chips = || self.cards.iter().map(|card| card.chips[column]);
            Chip {
                server: first.server,
                outcome: chips().filter_map(|chip| chip.outcome).max_by_key(gravity),
                differs: chips().any(|chip| chip.differs),
            }
        };
        self.cards[0].chips.iter().enumerate().map(chip).collect()
    }
}
