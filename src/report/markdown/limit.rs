//! Keeps a page to a size that GitHub renders, whatever a server said.

use std::fmt::{self, Display, Formatter, Write as _};

use crate::system::words::counted;

/// In bytes. What is left of 400 kB is for closing a block, and for saying what was cut.
pub const PAGE: usize = 399_000;
/// So that one long section does not push the others off the page.
pub const SECTION: usize = 70_000;

/// The whole lines of `text` that fit in `room`. If that is not all, a note says where `the_rest` is.
pub fn within(room: usize, the_rest: &str, text: impl Display) -> impl Display {
    fmt::from_fn(move |out| {
        let mut limited = Limited { out, room, line: String::new(), fence: None, left_out: None };
        write!(limited, "{text}")?;
        let Limited { out, line, fence, left_out, .. } = limited;
        let Some(lines) = left_out else { return out.write_str(&line) };
        fence.iter().try_for_each(|fence| writeln!(out, "{fence}"))?;
        let lines = counted(lines.max(1), "line");
        writeln!(out, "\n> **Note:** This is cut short by {lines}. {the_rest}\n")
    })
}

struct Limited<'a, 'b> {
    out: &'a mut Formatter<'b>,
    room: usize,
    /// The start of a line, which is written only if all of it fits.
    line: String,
    /// What would close the block of code that is open.
    fence: Option<String>,
    /// How many lines did not fit, once one has not.
    left_out: Option<usize>,
}

impl Limited<'_, '_> {
    fn end_line(&mut self) -> fmt::Result {
        let line = std::mem::take(&mut self.line);
        let ticks = &line[..line.len() - line.trim_start_matches('`').len()];
        match &self.fence {
            None if ticks.len() >= 3 => self.fence = Some(ticks.to_owned()),
            Some(fence) if fence == ticks => self.fence = None,
            _ => {}
        }
        self.room -= line.len();
        self.out.write_str(&line)
    }
}

impl fmt::Write for Limited<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for piece in text.split_inclusive('\n') {
            let ends_a_line = piece.ends_with('\n');
            if self.left_out.is_some() || self.line.len() + piece.len() > self.room {
                *self.left_out.get_or_insert(0) += usize::from(ends_a_line);
                continue;
            }
            self.line.push_str(piece);
            if ends_a_line {
                self.end_line()?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_fits_is_untouched() {
        assert_eq!(within(5, "", "a\nb\nc").to_string(), "a\nb\nc");
    }

    #[test]
    fn a_cut_falls_between_lines_and_closes_an_open_block() {
        let page = "```\na\n```\n````text\n```\nlong line\nb\n````\n";
        assert_eq!(
            within(28, "See there.", page).to_string(),
            "```\na\n```\n````text\n```\n````\n\n> **Note:** This is cut short by 3 lines. See there.\n\n"
        );
    }
}
