//! `junit.xml`: a test suite for each suite, and a test case for each check.

use std::io::{self, Write};

use indexmap::IndexMap;
use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::writer::ElementWriter;

use super::explain_failure;
use super::transcript::transcript;
use crate::model::{CheckResult, Outcome, Results, StaleEntry};
use crate::system::terminal::printable;

type Writer<'a> = quick_xml::Writer<&'a mut dyn Write>;

#[derive(Clone, Copy)]
enum Case<'a> {
    Check(&'a CheckResult),
    /// Without this, a run that was cut short would look green.
    EndedEarly,
    /// It fails a run in which every check may have passed.
    Stale(&'a StaleEntry),
}

/// The element that marks a case as one that did not pass.
#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Failure,
    Error,
    Skipped,
}

pub fn write(results: &Results, file: &mut dyn Write) -> io::Result<()> {
    let suites = suites(results);
    let all: Vec<_> = suites.iter().flat_map(|(_, cases)| cases).copied().collect();
    // Jenkins's schema refuses `skipped` on the root element. Each suite has its own count.
    let attributes = [
        ("name", format!("kubesem: {}", results.target.title())),
        ("tests", all.len().to_string()),
        ("failures", count(&all, Mark::Failure)),
        ("errors", count(&all, Mark::Error)),
        ("time", seconds(results.duration_ms)),
    ];
    let mut xml = Writer::new_with_indent(file, b' ', 4);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    element(&mut xml, "testsuites", attributes).write_inner_content(|xml| {
        suites.iter().try_for_each(|(name, cases)| write_suite(xml, name, cases, results))
    })?;
    xml.write_indent()
}

fn suites(results: &Results) -> Vec<(&str, Vec<Case<'_>>)> {
    let mut of_checks = IndexMap::<_, Vec<_>>::new();
    for check in &results.checks {
        of_checks.entry(check.id.suite()).or_default().push(Case::Check(check));
    }
    let mut suites = Vec::from_iter(of_checks);
    if !results.complete {
        suites.push(("kubesem", vec![Case::EndedEarly]));
    }
    if !results.stale_entries.is_empty() {
        suites.push(("baseline", results.stale_entries.iter().map(Case::Stale).collect()));
    }
    suites
}

fn write_suite(xml: &mut Writer, name: &str, cases: &[Case], results: &Results) -> io::Result<()> {
    let attributes = [
        ("name", name.to_owned()),
        ("tests", cases.len().to_string()),
        ("skipped", count(cases, Mark::Skipped)),
        ("errors", count(cases, Mark::Error)),
        ("failures", count(cases, Mark::Failure)),
    ];
    let (title, verified) = (results.target.title(), results.target.verified.to_string());
    element(xml, "testsuite", attributes).write_inner_content(|xml| {
        xml.create_element("properties").write_inner_content(|xml| {
            element(xml, "property", [("name", "target"), ("value", &title)]).write_empty()?;
            element(xml, "property", [("name", "verified"), ("value", &verified)]).write_empty()?;
            Ok(())
        })?;
        cases.iter().try_for_each(|case| case.write(xml))
    })?;
    Ok(())
}

impl Case<'_> {
    fn mark(self) -> Option<Mark> {
        match self {
            Self::Check(check) => match check.outcome {
                Outcome::Pass => None,
                Outcome::Fail | Outcome::Blocked => Some(Mark::Failure),
                Outcome::Error => Some(Mark::Error),
                // JUnit has no word for a broken rule that does not fail the run.
                Outcome::Differs | Outcome::Known | Outcome::Skipped => Some(Mark::Skipped),
            },
            Self::EndedEarly => Some(Mark::Error),
            Self::Stale(_) => Some(Mark::Failure),
        }
    }

    fn write(self, xml: &mut Writer) -> io::Result<()> {
        match self {
            Self::Check(check) => write_check(xml, check, self.mark()),
            Self::EndedEarly => {
                let message = "The run ended early. Only the checks that had finished are here.";
                element(xml, "testcase", [("name", "run-is-complete"), ("classname", "kubesem")])
                    .write_inner_content(|xml| {
                        element(xml, Mark::Error.into(), [("message", message)]).write_empty()?;
                        Ok(())
                    })
                    .map(drop)
            }
            Self::Stale(StaleEntry { file, line, message, .. }) => {
                let name = format!("{file}:{line}");
                let why = [("message", message.as_str()), ("type", "stale")];
                element(xml, "testcase", [("name", name.as_str()), ("classname", "baseline")])
                    .write_inner_content(|xml| {
                        element(xml, Mark::Failure.into(), why).write_empty().map(drop)
                    })
                    .map(drop)
            }
        }
    }
}

fn write_check(xml: &mut Writer, check: &CheckResult, mark: Option<Mark>) -> io::Result<()> {
    let (id, time) = (&check.id, seconds(check.duration_ms));
    let attributes = [("name", id.as_str()), ("classname", id.topic()), ("time", &time)];
    let case = element(xml, "testcase", attributes);
    if mark.is_none() && !check.was_started() {
        return case.write_empty().map(drop);
    }
    case.write_inner_content(|xml| {
        if let Some(mark) = mark {
            let known = check.known.as_ref().map(|bug| &bug.summary);
            let why = known.or(check.message.as_ref()).unwrap_or(&check.statement);
            let outcome = check.outcome.to_string();
            element(
                xml,
                mark.into(),
                [("message", format!("{outcome}: {why}")), ("type", outcome)],
            )
            .write_text_content(text(&explain_failure(check).join("\n")))?;
        }
        if check.was_started() {
            let output = format!("{}\n\n{}", check.statement, transcript(check).join("\n"));
            xml.create_element("system-out").write_text_content(text(&output))?;
        }
        Ok(())
    })?;
    Ok(())
}

fn element<'a, W>(
    xml: &'a mut quick_xml::Writer<W>,
    name: &'static str,
    attributes: impl IntoIterator<Item = (&'static str, impl AsRef<str>)>,
) -> ElementWriter<'a, W> {
    attributes.into_iter().fold(xml.create_element(name), |element, (name, value)| {
        element.with_attribute((name, printable(value.as_ref()).as_str()))
    })
}

fn text(plain: &str) -> BytesText<'static> {
    BytesText::new(&printable(plain)).into_owned()
}

fn count(cases: &[Case], mark: Mark) -> String {
    cases.iter().filter(|case| case.mark() == Some(mark)).count().to_string()
}

fn seconds(milliseconds: u64) -> String {
    format!("{}.{:03}", milliseconds / 1000, milliseconds % 1000)
}
