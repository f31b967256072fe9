//! What `kubesem fuzz` prints as it goes, and when it ends.

use std::cell::Cell;
use std::fmt::{self, Formatter};
use std::path::Path;
use std::time::{Duration, Instant};

use console::style;

use crate::cli::findings;
use crate::cli::summary::{MOST_ITEMS, item, shortened};
use crate::fuzz::Harvest;
use crate::model::{Outcome, Results};
use crate::report;
use crate::system::terminal;
use crate::system::words::{counted, first_few, millis, seconds};

pub struct Progress {
    started: Instant,
    pause: Duration,
    told_at: Cell<Duration>,
    told_of: Cell<usize>,
}

impl Progress {
    pub fn new(duration: Duration) -> Self {
        let pause = (duration / 10).max(Duration::from_secs(10));
        Self { started: Instant::now(), pause, told_at: Cell::default(), told_of: Cell::default() }
    }

    pub fn show(&self, Harvest { found, coverage, .. }: &Harvest) {
        for new in &found[self.told_of.replace(found.len())..] {
            terminal::status(
                "Found",
                format!("after {}: {}", seconds(millis(new.after)), new.result.statement),
            );
        }
        let elapsed = self.started.elapsed();
        if elapsed > self.told_at.get() + self.pause {
            self.told_at.set(elapsed);
            let (compared, found) = (counted(coverage.compared(), "scenario"), found.len());
            terminal::status(
                "Compared",
                format!("{compared} in {} s, {found} found", elapsed.as_secs()),
            );
        }
    }
}

pub struct Summary<'a> {
    pub harvest: &'a Harvest,
    pub results: &'a Results,
    pub page: Option<&'a Path>,
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { harvest: harvest @ Harvest { found, coverage, .. }, results, page } = self;
        findings::write(f, &report::findings(results), false)?;
        writeln!(f)?;
        let saved = found.iter().map(|it| {
            let (steps, kinds) = (counted(it.steps, "step"), first_few(&it.kinds, ", "));
            format!("{}: {steps}, seen on {kinds}", it.file.display())
        });
        let untried =
            coverage.kinds.iter().filter(|(_, it)| it.not_compared > 0).map(|(kind, it)| {
                format!("{} on {kind}. {}", counted(it.not_compared, "scenario"), it.obstacle)
            });
        let leftovers = results.checks.iter().flat_map(|check| &check.leftovers);
        for (label, lines) in [
            ("saved:", shortened(saved, MOST_ITEMS, "")),
            ("not confirmed:", shortened(harvest.unconfirmed(), MOST_ITEMS, "")),
            ("not compared:", shortened(untried, MOST_ITEMS, "")),
            ("could not remove:", shortened(leftovers, MOST_ITEMS, "")),
            ("note:", shortened(&results.notices, MOST_ITEMS, "")),
        ] {
            lines.iter().try_for_each(|line| writeln!(f, "{} {line}", style(label).cyan()))?;
        }

        let kinds =
            coverage.kinds.iter().filter(|(_, it)| it.compared > 0).map(|(kind, _)| &**kind);
        let (cells, answers) = coverage.cells_and_answers();
        writeln!(
            f,
            "Covered {cells} combinations of kind, verb and options, with {answers} answers, on: {}",
            item(&Vec::from_iter(kinds).join(", ")),
        )?;
        if !results.complete {
            writeln!(f, "The run ended early.")?;
        }
        page.iter().try_for_each(|page| writeln!(f, "Report: {}", page.display()))?;
        let known = results.with_outcome(Outcome::Known).count();
        let tally = format!("{}, {known} known", counted(found.len() - known, "new difference"));
        let (scenarios, requests) = (counted(coverage.compared(), "scenario"), coverage.requests);
        let time = seconds(results.duration_ms);
        writeln!(f, "{} in {scenarios} of {requests} requests, in {time}", style(tally).bold())
    }
}
