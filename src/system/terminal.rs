//! Progress, on standard error: live bars on a terminal, and plain lines anywhere else.

use std::fmt::Display;
use std::io::{self, Write as _};
use std::sync::LazyLock;
use std::time::Duration;

use console::Style;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use super::secrets;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Whether bars are drawn.
pub fn is_live() -> bool {
    !BARS.is_hidden()
}

/// Says what kubesem is doing, the way cargo does.
pub fn status(verb: &str, message: impl Display) {
    line(&Style::new().green(), verb, message);
}

/// Says something that the user should know, though the run goes on.
pub fn warn(message: impl Display) {
    line(&Style::new().yellow(), "warning", message);
}

/// Prints a right-aligned label and a message above the bars.
pub fn line(style: &Style, label: &str, message: impl Display) {
    let label = style.clone().bold().for_stderr().apply_to(format!("{label:>10}"));
    let message = printable(&secrets::hide(&message.to_string()));
    // A closed standard error is no reason to abandon a run.
    BARS.suspend(|| _ = writeln!(io::stderr(), "{label} {message}"));
}

/// A bar drawn from an indicatif template, and erased when it is dropped.
pub fn bar(template: &str, length: Option<u64>) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("templates are literals");
    let bar = length.map_or_else(ProgressBar::no_length, ProgressBar::new);
    let bar =
        BARS.add(bar.with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear));
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}

/// Shows that something slow is under way, until it is dropped.
pub fn spinner() -> ProgressBar {
    bar("{spinner:>10.cyan} {elapsed}", None)
}

/// Text in which nothing can drive a terminal or reorder what is shown. Line breaks stay.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let is_noncharacter = matches!(c, '\u{fffe}' | '\u{ffff}');
        if (c.is_control() && c != '\n') || reorders || is_noncharacter {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    #[test]
    fn control_characters_are_spelled_out() {
        let hostile = "a\x1b[2Jb\r\u{9b}\u{202e}é\nc";
        assert_eq!(super::printable(hostile), "a\\u{1b}[2Jb\\r\\u{9b}\\u{202e}é\nc");
    }
}
