//! What `kubesem stress` prints when it ends.

use std::fmt::{self, Formatter};
use std::path::Path;

use console::{Style, style};

use super::one_line;
use crate::model::Outcome;
use crate::model::stress::{GuaranteeResult, StressResults};

pub struct StressSummary<'a> {
    pub results: &'a StressResults,
    /// `None` if it could not be written.
    pub page: Option<&'a Path>,
}

impl fmt::Display for StressSummary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { results, page } = self;
        for result in &results.guarantees {
            let Some(first) = result.examples.first() else { continue };
            writeln!(f, "\n{} {}", style("VIOLATED").red().bold(), style(result.name).bold())?;
            writeln!(f, "  rule:  {}", result.statement)?;
            writeln!(
                f,
                "  found: On {}: {}\n",
                one_line(&first.collection),
                one_line(&first.what)
            )?;
            first.lines().iter().try_for_each(|line| writeln!(f, "    {}", one_line(line)))?;
        }

        writeln!(f)?;
        for result @ GuaranteeResult { name, judged, violations, .. } in &results.guarantees {
            let (colour, detail) = match result.outcome() {
                Outcome::Fail => (Style::new().red(), format!("{violations} of {judged} wrong")),
                Outcome::Pass => (Style::new().green(), format!("{judged} judged")),
                _ => (Style::new().dim(), "nothing to judge".to_owned()),
            };
            writeln!(f, "{:>10} {name} ({detail})", colour.apply_to(result.outcome()))?;
        }
        writeln!(f)?;
        results.caveats().iter().try_for_each(|caveat| writeln!(f, "{}", one_line(caveat)))?;
        page.iter().try_for_each(|page| writeln!(f, "Report: {}", page.display()))?;

        let is_green = results.violations == 0 && results.doubts.is_empty() && results.complete;
        let colour = if is_green { Style::new().green() } else { Style::new().red() };
        let (tally, target) = (colour.bold().apply_to(results.tally()), one_line(&results.target));
        writeln!(f, "{tally} on {target}, seed {}", results.seed)
    }
}
