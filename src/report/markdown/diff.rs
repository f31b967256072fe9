//! `kubesem diff --format markdown`, to paste into a ticket or a pull request.

use std::fmt::{self, Formatter};

use super::differences::{Place, tables};
use super::limit::{PAGE, within};
use super::markup::{code, text};
use crate::report::Diff;

pub struct DiffPage<'a>(pub &'a Diff<'a>);

impl fmt::Display for DiffPage<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", within(PAGE, Place::Diff.the_rest(), fmt::from_fn(|f| page(f, self.0))))
    }
}

fn page(f: &mut Formatter<'_>, diff: &Diff) -> fmt::Result {
    let [old, new] = diff.servers.each_ref().map(|server| text(&server.description));
    writeln!(f, "# kubesem diff\n\n- Old: {old}\n- New: {new}\n\n**{}**\n", diff.tally())?;
    for caveat in diff.servers.iter().flat_map(|server| server.caveats()) {
        writeln!(f, "> {}\n", text(&caveat))?;
    }
    tables(f, Place::Diff, &diff.servers, &diff.rows)?;
    for (heading, rules) in diff.not_compared() {
        Place::Diff.section(f, |f| {
            writeln!(f, "{}\n", text(&heading))?;
            rules.iter().try_for_each(|name| writeln!(f, "- {}", code(name)))?;
            writeln!(f)
        })?;
    }
    Ok(())
}
