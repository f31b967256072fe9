//! The rows again, by the upgrade at which they change.

use std::collections::BTreeMap;

use super::{Impact, Row, Server};

/// What changes from one server to the next.
pub struct Upgrade<'a> {
    /// `1.29 → 1.30`.
    pub title: String,
    pub steps: BTreeMap<Impact, Vec<Step<'a>>>,
}

/// A row, with its answers before and after one upgrade.
pub struct Step<'a> {
    pub row: &'a Row,
    pub before: String,
    pub after: &'a str,
}

impl<'a> Upgrade<'a> {
    /// The upgrade that ends at `column`, which is not the first.
    pub fn to(column: usize, servers: &[Server], rows: &'a [Row]) -> Self {
        let step = |row: &'a Row| {
            let (before, after) = row.change_at(column)?;
            let change = after.change?;
            let mut before = before.text.clone();
            if change.from + 1 < column {
                before = format!("{before} (on {})", servers[change.from].label);
            }
            Some((change.impact, Step { row, before, after: &after.text }))
        };
        let mut steps = BTreeMap::<_, Vec<_>>::new();
        for (impact, step) in rows.iter().filter_map(step) {
            steps.entry(impact).or_default().push(step);
        }
        Self {
            title: format!("{} → {}", servers[column - 1].label, servers[column].label), steps
        }
    }
}
