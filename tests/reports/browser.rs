//! The HTML pages, in headless Chromium. `make test-browser` runs these.

use std::collections::BTreeSet;
use std::io::{BufRead as _, BufReader};
use std::os::unix::process::CommandExt as _;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use fantoccini::elements::Element;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::hostile::{VISIBLE, hostile_run};
use crate::support::{Desk, FUTURE_VERSION, KNOWN, PLAIN, assert_has, new, old};

const FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];

/// Ends chromedriver and its browser, even if the test panics.
struct Driver(Child);

impl Drop for Driver {
    fn drop(&mut self) {
        _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        _ = self.0.wait();
    }
}

struct Browser {
    client: Client,
    _driver: Driver,
    _scratch: TempDir,
}

impl Browser {
    /// A browser whose screen is `width` pixels wide.
    async fn start(width: u32) -> Self {
        let scratch = TempDir::new().unwrap();
        let mut command = Command::new("chromedriver");
        command.arg("--port=0").env("TMPDIR", scratch.path()).stdout(Stdio::piped());
        let child = command.process_group(0).spawn().expect("chromedriver should be on the PATH");
        let mut driver = Driver(child);
        let mut lines = BufReader::new(driver.0.stdout.as_mut().unwrap()).lines();
        let port = lines.find_map(|line| {
            line.ok()?
                .split_once("successfully on port ")?
                .1
                .trim_end_matches('.')
                .parse::<u16>()
                .ok()
        });

        let sandbox = geteuid().is_root().then_some(&"--no-sandbox");
        let options = json!({
            "binary": which::which("chromium").expect("chromium should be on the PATH"),
            "args": FLAGS.iter().chain(sandbox).collect::<Vec<_>>(),
            "mobileEmulation": {"deviceMetrics": {"width": width, "height": 800, "touch": false}},
        });
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities([("goog:chromeOptions".to_owned(), options)].into_iter().collect());
        let client = builder.connect(&format!("http://127.0.0.1:{}", port.unwrap())).await.unwrap();
        Self { client, _driver: driver, _scratch: scratch }
    }

    async fn open(&self, page: &Path, fragment: &str) {
        self.client.goto(&format!("file://{}#{fragment}", page.display())).await.unwrap();
    }

    async fn find(&self, selector: &str) -> Element {
        self.client.find(Locator::Css(selector)).await.unwrap()
    }

    async fn evaluate(&self, expression: &str) -> Value {
        self.client.execute(&format!("return {expression}"), Vec::new()).await.unwrap()
    }

    async fn click(&self, selector: &str) {
        self.find(selector).await.click().await.unwrap();
    }

    async fn search(&self, question: &str) -> Vec<String> {
        let field = self.find("[name=search]").await;
        field.clear().await.unwrap();
        field.send_keys(question).await.unwrap();
        self.shown().await
    }

    /// The ids of the rules that can be seen, from the top.
    async fn shown(&self) -> Vec<String> {
        let ids = "[...document.querySelectorAll('.rule')].filter(it => it.checkVisibility()).map(it => it.id)";
        serde_json::from_value(self.evaluate(ids).await).unwrap()
    }

    /// The text of a check that can be seen.
    async fn text_of(&self, id: &str) -> String {
        self.find(&format!("[id='{id}']")).await.text().await.unwrap()
    }
}

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn the_matrix_can_be_searched_filtered_and_linked_into() {
    let desk = Desk::with(&[old(), new()]);
    let page = desk.succeeds("report 0.json 1.json --out .").path("matrix.html");
    let browser = Browser::start(1200).await;
    browser.open(&page, "").await;
    let all = browser.shown().await;
    let run = new();
    let ids = run["checks"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap());
    assert_eq!(all.len(), BTreeSet::from_iter(ids.map(|id| id.split('@').next())).len());

    browser.click("[name=differences]").await;
    let differing = browser.shown().await;
    assert!(differing.contains(&FUTURE_VERSION.into()) && !differing.contains(&KNOWN.into()));
    browser.find("[name=outcome]").await.select_by_label("known").await.unwrap();
    assert_eq!(browser.shown().await, [FUTURE_VERSION]);

    // A link to a check that the filters hide clears them.
    let link = format!("li a[href='#{KNOWN}']");
    browser.click(&format!("details:has({link}) > summary")).await;
    browser.click(&link).await;
    browser.client.wait().for_element(Locator::Css(".rule[open]")).await.unwrap();
    assert_eq!(browser.shown().await, all);
    assert_has(&browser.text_of(KNOWN).await, "← 422 Invalid");

    browser.find("[name=suite]").await.select_by_label("crd").await.unwrap();
    let in_suite = browser.shown().await;
    assert!(in_suite.len() > 1 && in_suite.iter().all(|id| id.starts_with("crd::")));
    assert_eq!(browser.search(r#""STRICT-CREATE" "badrequest""#).await, [PLAIN]);
    assert_has(&browser.find("output").await.text().await.unwrap(), "1 of ");

    assert!(!browser.text_of(PLAIN).await.contains("→ POST"));
    browser.click(&format!("[id='{PLAIN}'] summary")).await;
    assert_has(&browser.text_of(PLAIN).await, "→ POST");

    // A number in the grid leads to just the checks that it counts.
    let cell = "[data-suite=resource-version]";
    browser.click(&format!("{cell}[data-server='1.29'][data-outcome=known]")).await;
    assert_eq!(browser.shown().await, [FUTURE_VERSION]);
    browser.click(&format!("{cell}[data-server='1.34'][data-differences]")).await;
    assert_eq!(browser.shown().await, [FUTURE_VERSION]);
}

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn a_question_finds_its_rule_first_and_a_generic_rule_once() {
    const GENERIC: &str = "resource-version::conflicts::stale-write-changes-nothing";
    let desk = Desk::with(&[new()]);
    let page = desk.succeeds("report 0.json").path("report.html");
    let browser = Browser::start(1200).await;
    browser.open(&page, "").await;
    let all = browser.shown().await;

    for (question, rule) in [
        ("Is a create with an unknown field rejected under strict validation?", PLAIN),
        ("Is an update or a patch from an outdated rv rejected for every kind?", GENERIC),
        ("exact list at a future resourceVersion", FUTURE_VERSION),
    ] {
        let found = browser.search(question).await;
        assert_eq!(found[0], rule, "{question}");
        assert_eq!(found.iter().filter(|id| id.starts_with(rule)).count(), 1, "{question}");
        assert_has(&desk.kubesem(&format!("search {question}")).stdout, rule);
    }
    // No rule has these words: one is jargon, and the other a form of jargon.
    for question in ["smp", "optimistically"] {
        assert!(!browser.search(question).await.is_empty(), "{question}");
    }
    assert_eq!(browser.search(PLAIN).await, [PLAIN]);
    assert_eq!(browser.search(&format!("{GENERIC}@pods")).await, [GENERIC]);
    let in_evidence = browser.search("v1 Endpoints is deprecated in v1.33+").await;
    assert!(in_evidence[0].contains("endpoints"), "{in_evidence:?}");
    assert_eq!(browser.search("xyzzy").await, [""; 0]);
    assert_eq!(browser.search(" ").await, all);

    browser.open(&page, &format!("{GENERIC}@pods")).await;
    browser.client.wait().for_element(Locator::Css(".rule[open] .check[open]")).await.unwrap();
    assert_has(&browser.text_of(GENERIC).await, "← 409 Conflict");
}

#[tokio::test]
#[ignore = "needs chromium and chromedriver"]
async fn a_link_opens_its_evidence_as_text_that_fits_a_phone() {
    let desk = Desk::with(&[old(), hostile_run()]);
    desk.succeeds("report 1.json").succeeds("report 0.json 1.json --out .");
    let browser = Browser::start(360).await;

    for page in ["report.html", "matrix.html"] {
        browser.open(&desk.path(page), KNOWN).await;
        assert_has(&browser.text_of(KNOWN).await, VISIBLE);
        assert_eq!(browser.evaluate("document.images.length").await, 0);
        assert_eq!(browser.evaluate("document.documentElement.scrollWidth").await, 360, "{page}");
    }
}
