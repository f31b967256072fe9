//! `kubesem diff --format markdown`, to paste into a ticket or a pull request.

use std::fmt::{self, Formatter};

use super::markup::{code, text};
use super::matrix::difference_table;
use crate::report::Diff;

pub struct DiffPage<'a>(pub &'a Diff<'a>);

impl fmt::Display for DiffPage<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(diff) = self;
        let servers = &diff.comparison.servers;
        let [old, new] = [0, 1].map(|side| text(&servers[side].description));
        writeln!(f, "# kubesem diff\n\n- Old: {old}\n- New: {new}\n\n**{}**\n", diff.tally())?;
        for caveat in servers.iter().flat_map(|server| server.caveats()) {
            writeln!(f, "> {}\n", text(&caveat))?;
        }
        if let Some(table) = difference_table(servers, &diff.rows, |id| code(id.as_str())) {
            writeln!(f, "{table}\n")?;
        }
        for (heading, checks) in diff.not_compared() {
            writeln!(f, "{}\n", text(&heading))?;
            checks.iter().try_for_each(|id| writeln!(f, "- {}", code(id.as_str())))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
