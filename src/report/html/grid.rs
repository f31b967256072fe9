//! The matrix at a glance: a row for each suite, and a column for each server.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::model::CheckId;
use crate::report::Matrix;
use crate::report::compare::Rule;
use crate::report::overview::Counts;

pub struct Grid<'a> {
    pub suites: IndexMap<&'a str, Vec<Cell<'a>>>,
    /// Over all the cells.
    pub total: Counts,
}

pub struct Cell<'a> {
    pub server: &'a str,
    pub counts: Counts,
    /// How many checks found something else than on the server before.
    pub changed: usize,
}

/// Each check, with each column at which what it finds changes.
pub struct Changes<'a>(HashSet<(&'a str, usize)>);

impl<'a> Grid<'a> {
    pub fn of(matrix: &'a Matrix<'a>) -> Self {
        let (comparison, changes) = (&matrix.comparison, Changes::of(matrix));
        let cell = |rules: &[&Rule], column: usize| Cell {
            server: &comparison.servers[column].label,
            counts: rules
                .iter()
                .flat_map(|it| &it.normalised[column])
                .map(|it| it.outcome)
                .collect(),
            changed: rules.iter().filter(|rule| changes.has(rule.id, column)).count(),
        };
        let row = |rules: &[_]| (0..comparison.servers.len()).map(|at| cell(rules, at)).collect();
        let results = comparison.rules.iter().flat_map(|rule| &rule.normalised).flatten();
        Self {
            suites: comparison.suites().iter().map(|(suite, rules)| (*suite, row(rules))).collect(),
            total: results.map(|result| result.outcome).collect(),
        }
    }
}

impl<'a> Changes<'a> {
    pub fn of(matrix: &'a Matrix<'a>) -> Self {
        let mut changes = HashSet::new();
        for row in &matrix.rows {
            for column in (0..row.answers.len()).filter(|at| row.change_at(*at).is_some()) {
                changes.extend(row.checks.iter().map(|id| (id.as_str(), column)));
            }
        }
        Self(changes)
    }

    pub fn has(&self, id: &CheckId, column: usize) -> bool {
        self.0.contains(&(id.as_str(), column))
    }
}
