//! StressResults for the terminal, for a browser and for scripts.

mod timeline;

use std::fmt::{self, Formatter};
use std::path::{Path, PathBuf};

use anyhow::Result;
use askama::Template;
use console::{Style, style};

use self::timeline::Timeline;
use crate::history::findings::{GuaranteeResult, Role, StressResults, Violation};
use crate::report::STYLE;
use crate::system::files;
use crate::system::terminal::printable;
use crate::system::words::{counted, seconds};

#[derive(Template)]
#[template(path = "page.html", config = "src/stress/report/askama.toml")]
struct Page<'a> {
    findings: &'a StressResults,
}

/// What `kubesem stress` prints when it ends.
pub struct Summary<'a> {
    pub findings: &'a StressResults,
    /// `None` if it could not be written.
    pub page: Option<&'a Path>,
}

impl StressResults {
    pub const FILES: [&str; 2] = ["findings.json", "stress.html"];

    /// Writes those files, and returns the path of the page.
    pub fn write(&self, folder: &Path) -> Result<PathBuf> {
        let [json, page] = Self::FILES.map(|name| folder.join(name));
        files::write(&json, serde_json::to_string_pretty(self)? + "\n")?;
        files::write(&page, self.html()?).map(|()| page)
    }

    pub fn html(&self) -> Result<String> {
        // The template escapes markup, and leaves control characters alone.
        Ok(printable(&Page { findings: self }.render()?) + "\n")
    }

    /// `1200 operations, 3400 events and 2 faults in 6.0 s: 0 violations`.
    fn tally(&self) -> String {
        format!(
            "{}, {} and {} in {}: {}",
            counted(self.operations, "operation"),
            counted(self.events, "event"),
            counted(self.faults.values().sum(), "fault"),
            seconds(self.duration_ms),
            counted(self.violations, "violation"),
        )
    }

    /// What limits the meaning of a pass.
    fn caveats(&self) -> Vec<String> {
        let cut_off = (!self.complete).then(|| "The workload did not run to its end.".to_owned());
        self.doubts.iter().cloned().chain(cut_off).collect()
    }
}

impl GuaranteeResult {
    fn outcome(&self) -> &'static str {
        match self {
            Self { violations: 1.., .. } => "fail",
            Self { judged: 0, .. } => "skipped",
            _ => "pass",
        }
    }
}

impl Violation {
    /// A line for each moment, with the culprit marked.
    pub fn story(&self) -> Vec<String> {
        let lines = self.moments.iter().map(|moment| {
            let mark = if moment.role == Role::Culprit { '✗' } else { ' ' };
            format!("{mark} {}, {}: {}", moment.when(), moment.who, moment.what)
        });
        lines.collect()
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { findings, page } = self;
        let one_line = |text: &str| printable(text).replace('\n', " ");
        for finding in &findings.guarantees {
            let Some(first) = finding.examples.first() else { continue };
            writeln!(f, "\n{} {}", style("VIOLATED").red().bold(), style(finding.name).bold())?;
            writeln!(f, "  rule:  {}", finding.statement)?;
            writeln!(
                f,
                "  found: {}\n",
                one_line(&format!("On {}: {}", first.collection, first.what))
            )?;
            first.story().iter().try_for_each(|line| writeln!(f, "    {}", one_line(line)))?;
        }

        writeln!(f)?;
        for finding @ GuaranteeResult { name, judged, violations, .. } in &findings.guarantees {
            let (colour, detail) = match finding.outcome() {
                "fail" => (Style::new().red(), format!("{violations} of {judged} wrong")),
                "pass" => (Style::new().green(), format!("{judged} judged")),
                _ => (Style::new().dim(), "nothing to judge".to_owned()),
            };
            writeln!(f, "{:>10} {name} ({detail})", colour.apply_to(finding.outcome()))?;
        }
        writeln!(f)?;
        findings.caveats().iter().try_for_each(|caveat| writeln!(f, "{}", one_line(caveat)))?;
        page.iter().try_for_each(|page| writeln!(f, "Report: {}", page.display()))?;

        let is_green = findings.violations == 0 && findings.doubts.is_empty() && findings.complete;
        let colour = if is_green { Style::new().green() } else { Style::new().red() };
        let (tally, target) =
            (colour.bold().apply_to(findings.tally()), one_line(&findings.target));
        writeln!(f, "{tally} on {target}, seed {}", findings.seed)
    }
}
