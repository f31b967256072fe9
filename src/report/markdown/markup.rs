//! Text placed in Markdown so that it stays text.

use std::borrow::Borrow;
use std::fmt::{self, Formatter};

use crate::report::one_line;
use crate::system::terminal::printable;

/// Plain text, on one line. It is safe in a table cell.
pub fn text(plain: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(plain).chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '>' => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A code span, on one line. It is safe in a table cell.
pub fn code(plain: &str) -> String {
    let content = one_line(plain);
    if content.trim().is_empty() {
        return String::new();
    }
    // A pipe must be escaped in a table and must not be elsewhere; a tag serves in both.
    if content.contains(['|', '`']) {
        format!("<code>{}</code>", text(&content))
    } else {
        format!("`{content}`")
    }
}

/// A doc comment's paragraphs: text, but for its `code spans`.
pub fn prose(source: &str) -> String {
    source.split("\n\n").map(line).collect::<Vec<_>>().join("\n\n")
}

/// Like [`prose`], on one line. It is safe in a table cell.
pub fn line(source: &str) -> String {
    let parts = source.split('`').enumerate();
    parts.map(|(index, part)| if index % 2 == 0 { text(part) } else { code(part) }).collect()
}

/// A sentence, with Markdown in small print below it. It is safe in a table cell.
pub fn captioned(sentence: &str, caption: &str) -> String {
    format!("{}<br><sub>{caption}</sub>", line(sentence))
}

/// The cells are Markdown already.
pub fn table(head: &[impl Borrow<str>], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: String = rows.into_iter().map(|row| format!("\n| {} |", row.join(" | "))).collect();
    format!("| {} |\n|{}{rows}", head.join(" | "), "---|".repeat(head.len()))
}

/// A bulleted list, unless there are no items.
pub fn list(items: impl Iterator<Item = String>) -> Option<String> {
    items.map(|item| format!("- {item}")).reduce(|list, item| list + "\n" + &item)
}

/// Markdown that a click opens. The label must be kubesem's own words: nothing in it is escaped.
pub fn folded(label: &str, body: &str) -> String {
    format!("<details><summary>{label}</summary>\n\n{body}\n\n</details>")
}

/// Writes a heading and its paragraphs, or nothing if there are none.
pub fn section(
    f: &mut Formatter<'_>,
    heading: &str,
    body: impl IntoIterator<Item = String>,
) -> fmt::Result {
    let body = Vec::from_iter(body).join("\n\n");
    if body.is_empty() { Ok(()) } else { writeln!(f, "## {heading}\n\n{body}\n") }
}

/// Writes a heading and its table, or nothing if there are no rows.
pub fn table_section(
    f: &mut Formatter<'_>,
    heading: &str,
    head: &[impl Borrow<str>],
    rows: impl Iterator<Item = Vec<String>>,
) -> fmt::Result {
    let mut rows = rows.peekable();
    section(f, heading, rows.peek().is_some().then(|| table(head, rows)))
}

/// A fenced block that no line of its content can close.
pub fn block(language: &str, lines: &[String]) -> String {
    let content = printable(&lines.join("\n"));
    let longest_run = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", content.trim_end())
}

/// A link, if `url` is a web address, and otherwise only its label.
pub fn link(label: &str, url: &str) -> String {
    match url::Url::parse(url) {
        Ok(url) if url.scheme() == "https" => {
            let escape = |url: String, c: char| url.replace(c, &format!("%{:02X}", u32::from(c)));
            format!("[{}]({})", text(label), "()|`\\".chars().fold(url.into(), escape))
        }
        _ => text(label),
    }
}

/// The fragment that GitHub gives to a heading of this text.
pub fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|c| c.is_alphanumeric() || "-_ ".contains(*c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    const HOSTILE: &str = "a|b `c` ``` <img src=x> [d](http://e) *f* &lt; \\| ~~g~~ # h";

    /// The text that a reader sees, and the markup that is around it.
    fn render(markdown: &str) -> (String, Vec<String>) {
        let (mut seen, mut markup) = (String::new(), Vec::new());
        for event in
            Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
        {
            match event {
                Event::Text(text) | Event::Code(text) => seen.push_str(&text),
                Event::InlineHtml(html) if ["<code>", "</code>"].contains(&&*html) => {}
                Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableCell) | Event::End(_) => {}
                Event::Start(Tag::Paragraph | Tag::CodeBlock(_)) => {}
                other => markup.push(format!("{other:?}")),
            }
        }
        (seen, markup)
    }

    #[test]
    fn hostile_text_stays_text_in_a_paragraph_and_in_a_cell() {
        for escaped in [text(HOSTILE), code(HOSTILE)] {
            assert_eq!(render(&escaped), (HOSTILE.to_owned(), vec![]));
            assert_eq!(render(&format!("| {escaped} |\n|---|")), (HOSTILE.to_owned(), vec![]));
        }
    }

    #[test]
    fn no_line_closes_a_block() {
        let lines = ["```", "````", "<script>"].map(String::from);
        assert_eq!(render(&block("", &lines)), ("```\n````\n<script>\n".to_owned(), vec![]));
    }

    #[test]
    fn only_web_addresses_become_links() {
        assert_eq!(link("a", "https://b.test/c(d)#e"), "[a](https://b.test/c%28d%29#e)");
        assert_eq!(link("a", "javascript:alert(1)"), "a");
    }
}
