//! The index of `kubesem search`, over the rules of a page and in the form that `page.js` reads.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use indexmap::IndexSet;
use serde::Serialize;

use super::rules::Entry;
use crate::model::search::{COMPOUNDS, Document, Index, SYNONYM};
use crate::report::Matrix;
use crate::report::transcript::transcript;

/// Of each rule's transcript, so that the index does not grow with the evidence.
const MOST_WORDS: usize = 400;
const LONGEST_WORD: usize = 40;

/// A score is in hundredths. Lower ones than this decide nothing, and would be much of the index.
const LEAST_SCORE: usize = 15;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PageIndex {
    compounds: &'static [(&'static str, &'static str)],
    stems: BTreeMap<String, Option<String>>,
    synonyms: BTreeMap<String, Vec<String>>,
    synonym_weight: f64,
    scores: BTreeMap<String, Vec<(usize, usize)>>,
}

pub fn index<'a>(matrix: &Matrix, entries: impl Iterator<Item = &'a Entry<'a>>) -> PageIndex {
    let Index { stems, synonyms, scores } = Index::new(entries.map(|it| document(matrix, it)));
    let rounded = |scores: Vec<(usize, f64)>| {
        let all = scores.into_iter().map(|(place, score)| (place, (score * 100.0) as usize));
        all.filter(|(_, score)| *score >= LEAST_SCORE).collect()
    };
    PageIndex {
        compounds: COMPOUNDS,
        stems: stems.into_iter().collect(),
        synonyms,
        synonym_weight: SYNONYM,
        scores: scores.into_iter().map(|(stem, scores)| (stem, rounded(scores))).collect(),
    }
}

/// Results do not have a check's code, so its transcript stands in for that.
fn document<'a>(matrix: &Matrix, entry: &Entry<'a>) -> Document<'a> {
    let check = entry.first();
    let evidence = entry.cards.iter().flat_map(|card| &card.evidence);
    let known = evidence.filter_map(|it| Some(it.check.known.as_ref()?.summary.as_str()));
    let lines = transcript(check);
    let words = lines.iter().flat_map(|line| line.split(|c: char| !c.is_alphanumeric()));
    let words = IndexSet::<_>::from_iter(words.filter(is_worth_asking).take(MOST_WORDS));
    Document {
        id: check.id.rule(),
        statement: &check.statement,
        notes: check.notes.as_deref().unwrap_or_default(),
        known_bugs: Vec::from_iter(IndexSet::<_>::from_iter(known)).join(" "),
        introduction: matrix.introduction(check.id.topic()).unwrap_or_default().to_owned(),
        details: Vec::from_iter(words).join(" "),
    }
}

/// A name or a status is. A uid, a version or a hash is found only as it is written.
fn is_worth_asking(word: &&str) -> bool {
    let has_digits = word.contains(|c: char| c.is_numeric());
    (2..=if has_digits { 3 } else { LONGEST_WORD }).contains(&word.len())
}

impl fmt::Display for PageIndex {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
