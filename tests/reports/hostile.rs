//! Whatever a server says stays text.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::support::{Desk, FUTURE_VERSION, KNOWN, assert_has, check, new, old};

/// Markup, which a reader should see just as it is.
pub const VISIBLE: &str = "</script></pre><img src=x onerror=alert(1)> | ``` [a](evil) ]]> &amp;";
/// What would drive a terminal, or end a line or a block.
const CONTROLS: &str = "\u{1b}[2J\u{0}\u{202e}\r\n\n# evil\n";

/// A run in which the server said something hostile wherever it gets a word in.
pub fn hostile_run() -> Value {
    let said = format!("{VISIBLE}{CONTROLS}");
    let mut results = new();
    results["target"]["components"]["etcd"] = json!(said);
    results["notices"] = json!([said]);

    let observing = check(&mut results, FUTURE_VERSION);
    observing["observations"]["future-rv-exact"] = json!(said);
    let failing = check(&mut results, KNOWN);
    failing["outcome"] = json!("fail");
    failing["statement"] = json!(said.replace('`', ""));
    failing["known"] = Value::Null;
    failing["message"] = json!(said);
    failing["missed"]["actual"] = json!({"status": 500, "reason": said});
    for step in failing["evidence"].as_array_mut().unwrap() {
        if step["held"] == false {
            step["actual"] = json!(said);
        }
        if let Some(response) = step.get_mut("response") {
            response["body"] = json!({"kind": "Status", "message": said});
            response["headers"]["warning"] = json!([said]);
        }
    }
    check(&mut results, "versions::deprecation::endpoints-warn")["observations"]["warnings"] =
        json!([said]);
    results
}

/// Each page that can be made of a hostile run, by name.
fn pages() -> Vec<(&'static str, String)> {
    let desk = Desk::with(&[old(), hostile_run()]);
    desk.succeeds("report 1.json").succeeds("report 0.json 1.json --out .");
    desk.succeeds("report --reference 0.json 1.json --out reference");
    let files = [
        "report.md",
        "report/crd.md",
        "summary.md",
        "report.html",
        "junit.xml",
        "matrix.md",
        "matrix.html",
        "reference/v1.34.md",
        "reference/suites/crd/unknown-fields.md",
    ];
    let mut pages = files.map(|name| (name, desk.read(name))).to_vec();
    pages.push(("diff.md", desk.kubesem("diff 0.json 1.json --format markdown").stdout));
    pages.push(("diff.txt", desk.kubesem("diff 0.json 1.json").stdout));
    pages
}

#[test]
fn hostile_text_stays_text_in_every_format() {
    for (name, page) in pages() {
        let drives_a_terminal = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        assert!(!page.contains(drives_a_terminal), "{name}");
        match name.rsplit('.').next().unwrap() {
            // It has only prose, in which a backtick is markup.
            "md" if name == "summary.md" => assert_has(&rendered(&page), &VISIBLE.replace('`', "")),
            "md" => assert_has(&rendered(&page), VISIBLE),
            "xml" => {
                let document = roxmltree::Document::parse(&page).unwrap();
                assert_has(
                    &document.descendants().filter_map(|it| it.text()).collect::<String>(),
                    VISIBLE,
                );
            }
            "html" => assert!(!page.contains("<img") && page.matches("</script>").count() == 1),
            _ => assert_has(&page, VISIBLE),
        }
    }
}

/// The text that a reader sees. Panics at any markup that kubesem does not write itself.
fn rendered(markdown: &str) -> String {
    let ours = [
        "<br>",
        "<sub>",
        "</sub>",
        "<code>",
        "</code>",
        "<details>",
        "</details>",
        "<!-- Written by",
    ];
    let mut seen = String::new();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(text) | Event::Code(text) => {
                assert_ne!(&*text, "evil", "a heading got out");
                seen.push_str(&text);
            }
            Event::Html(html) | Event::InlineHtml(html) => {
                assert!(ours.iter().any(|tag| html.starts_with(tag)), "{html}");
            }
            Event::Start(Tag::Link { dest_url, .. }) => assert_ne!(&*dest_url, "evil"),
            _ => {}
        }
    }
    seen
}
