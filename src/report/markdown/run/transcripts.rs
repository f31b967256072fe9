//! A chapter for each suite: every check with its transcript.

use anyhow::Result;
use indexmap::IndexMap;

use super::bounded::{batches, blocks, code, line, link, name, prose};
use super::chapter::Chapter;
use super::folder::PagesFolder;
use super::links::Places;
use crate::model::{CheckResult, Results};
use crate::report::explain_failure;
use crate::report::inline::inline;
use crate::report::transcript::{LEGEND, transcript};

pub fn write<'a>(results: &'a Results, folder: &mut PagesFolder) -> Result<Places<'a>> {
    let mut suites = IndexMap::<_, Vec<_>>::new();
    for check in &results.checks {
        suites.entry(check.id.suite()).or_default().push(check);
    }
    let introduction = |prefix: &str| results.sections.get(prefix).map(|it| prose(it));

    let mut places = Places::default();
    for (suite, checks) in suites {
        let mut chapter = Chapter::start(folder, suite);
        let legend = format!("{LEGEND} `results.json` has every exchange.");
        let opening = Vec::from_iter(introduction(suite).into_iter().chain([legend]));
        places.suites.insert(suite, chapter.push(&opening)?);

        let mut last_topic = suite;
        for check in checks {
            let (topic, mut paragraphs) = (check.id.topic(), Vec::new());
            if topic != last_topic {
                paragraphs.push(format!("## {}", name(topic)));
                paragraphs.extend(introduction(topic).filter(|_| topic != suite));
                last_topic = topic;
            }
            paragraphs.extend(entry(check));
            places.checks.insert(check.id.as_str(), chapter.push(&paragraphs)?);
        }
        chapter.finish()?;
    }
    Ok(places)
}

fn entry(check: &CheckResult) -> Vec<String> {
    let basis = link(&check.basis.to_string(), check.source.as_deref().unwrap_or_default());
    let mut paragraphs = vec![
        format!("### {}", name(check.id.as_str())),
        format!("> {}\n>\n> **{}** · {basis}", line(&check.statement), check.outcome),
    ];
    paragraphs.extend(check.notes.as_deref().map(prose));
    let known = check.known.iter();
    paragraphs.extend(known.map(|it| format!("**{}:** {}", it.label(), line(&it.summary))));
    paragraphs.extend(check.message.as_deref().map(line));
    if check.was_started() {
        paragraphs.extend(blocks("text", &transcript(check)));
    }
    if check.missed.is_some() {
        paragraphs.extend(blocks("diff", &explain_failure(check)));
    }
    let answers =
        check.answers().map(|(asked, it)| format!("- {} {}", line(asked), code(&inline(it))));
    paragraphs.extend(batches(answers).map(|items| items.join("\n")));
    paragraphs.extend(rerun(check));
    paragraphs
}

pub fn rerun(check: &CheckResult) -> Option<String> {
    check.rerun.as_ref().map(|command| format!("To run it again: {}", code(command)))
}
