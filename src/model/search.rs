//! Ranks rules for a question, by BM25 over stemmed words.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use rust_stemmers::{Algorithm, Stemmer};

/// How soon more of one word stops counting, and how much a long text is marked down.
const SATURATION: f64 = 1.2;
const LENGTH_BIAS: f64 = 0.6;

/// What a word counts for that only stands in for one of the question's.
pub const SYNONYM: f64 = 0.7;

/// What would fall apart at its hyphen, and the one word that is read for it.
pub const COMPOUNDS: &[(&str, &str)] = &[("no-op", "noop")];

const FILLERS: &str = "a an and api are as at be by can do does even for from happens how i if in is \
    it its just k8s kubernetes me my of on or server still t that the there this to vs what when \
    which who why will with you make sure has been";

/// Users' words, and what the rules say for them.
const SYNONYMS: &[(&str, &str)] = &[
    ("ssa", "apply"),
    ("smp", "strategic"),
    ("rv", "resource version"),
    ("gc", "collector"),
    ("garbage", "gc collector"),
    ("cr crs", "custom crd"),
    ("crd crds", "custom"),
    ("cel", "rule"),
    ("vap", "policy"),
    ("ns", "namespace"),
    ("noop", "nothing unchanged"),
    ("pagination paginated chunk", "page"),
    ("reject deny block", "refuse"),
    ("bump increment increase", "raise move grow new"),
    ("drop strip", "prune"),
    ("omit stop", "drop"),
    ("remove", "delete"),
    ("deletiontimestamp", "terminating"),
    ("tighten stricter", "ratcheting"),
    ("rewrite", "migrate"),
    ("stuck hang", "wait hold stay"),
    ("persist save", "store"),
    ("cascade", "dependent"),
    ("child children", "dependent"),
    ("parent", "owner"),
    ("optimistic modified", "stale conflict"),
    ("fail error", "refuse"),
    ("existing", "older stored"),
    ("recreated", "uid earlier"),
    ("controllers wins", "manager"),
    ("send", "apply"),
    ("deletion", "terminating"),
    ("gone old", "expired"),
    ("informer", "watch"),
    ("array", "list"),
    ("put", "update"),
    ("post", "create"),
    ("400", "bad request"),
    ("403", "forbidden"),
    ("404", "missing"),
    ("409", "conflict"),
    ("410", "expired"),
    ("415", "unsupported"),
    ("422", "invalid"),
];

/// The texts by which one rule is found.
#[derive(Default)]
pub struct Document<'a> {
    pub id: &'a str,
    pub statement: &'a str,
    pub notes: &'a str,
    pub known_bugs: String,
    /// What its topic is about.
    pub introduction: String,
    /// Something that has the names of its fields, options and statuses, such as its code.
    pub details: String,
}

/// All that it takes to rank documents. The HTML pages carry a copy, for their script.
#[derive(Default)]
pub struct Index {
    /// The stem of each word that has been met, in lower case. A filler has none.
    pub stems: HashMap<String, Option<String>>,
    /// For a stem of a question, those that stand in for it.
    pub synonyms: BTreeMap<String, Vec<String>>,
    /// For each stem, the places of the documents that have it, and what it earns each of them.
    pub scores: HashMap<String, Vec<(usize, f64)>>,
}

impl Document<'_> {
    /// Each text, with what a word of it counts for.
    fn texts(&self) -> [(&str, f64); 6] {
        [
            (self.id, 1.0),
            (self.statement, 1.0),
            (self.notes, 0.5),
            (&self.known_bugs, 0.5),
            (&self.introduction, 0.25),
            (&self.details, 0.1),
        ]
    }
}

impl Index {
    pub fn new<'a>(documents: impl Iterator<Item = Document<'a>>) -> Self {
        let mut index = Self::default();
        index.stems.extend(FILLERS.split(' ').map(|filler| (filler.to_owned(), None)));
        for (words, others) in SYNONYMS {
            let others = index.stems_of(others);
            for stem in index.stems_of(words) {
                index.synonyms.entry(stem).or_default().extend(others.iter().cloned());
            }
        }
        let lengths = Vec::from_iter(documents.enumerate().map(|(at, it)| index.count(at, &it)));
        index.weigh(&lengths);
        index
    }

    /// The places of the documents that have any word of `question`, the best first.
    pub fn rank(&mut self, question: &str) -> Vec<usize> {
        let own = self.stems_of(question);
        let others = own.iter().filter_map(|stem| self.synonyms.get(stem)).flatten();
        let mut weights = IndexMap::<_, _>::from_iter(others.map(|stem| (stem, SYNONYM)));
        weights.extend(own.iter().map(|stem| (stem, 1.0)));

        let mut totals = BTreeMap::<_, f64>::new();
        for (stem, weight) in weights {
            for (place, score) in self.scores.get(stem).into_iter().flatten() {
                *totals.entry(*place).or_default() += weight * score;
            }
        }
        let mut totals = Vec::from_iter(totals);
        totals.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        totals.into_iter().map(|(place, _)| place).collect()
    }

    /// Enters how often a document has each stem, in place of its score. Returns its length.
    fn count(&mut self, place: usize, document: &Document) -> f64 {
        let mut length = 0.0;
        for (text, weight) in document.texts() {
            for stem in self.stems_of(text) {
                let having = self.scores.entry(stem).or_default();
                match having.last_mut() {
                    Some((last, count)) if *last == place => *count += weight,
                    _ => having.push((place, weight)),
                }
                length += weight;
            }
        }
        length
    }

    /// Turns the counts into scores.
    fn weigh(&mut self, lengths: &[f64]) {
        let total = lengths.len() as f64;
        let usual_length = lengths.iter().sum::<f64>() / total;
        for documents in self.scores.values_mut() {
            let having = documents.len() as f64;
            let rarity = (1.0 + (total - having + 0.5) / (having + 0.5)).ln();
            for (place, count) in documents {
                let length = 1.0 - LENGTH_BIAS + LENGTH_BIAS * lengths[*place] / usual_length;
                *count = rarity * *count / (*count + SATURATION * length);
            }
        }
    }

    fn stems_of(&mut self, text: &str) -> Vec<String> {
        let join = |text: String, (apart, whole): &(&str, &str)| text.replace(apart, whole);
        let text = COMPOUNDS.iter().fold(text.to_owned(), join);
        let english = Stemmer::create(Algorithm::English);
        let stem = |word: &str| {
            let known = self.stems.entry(word.to_lowercase());
            known.or_insert_with_key(|word| Some(english.stem(word).into_owned())).clone()
        };
        words(&text).filter_map(stem).collect()
    }
}

/// A name in camel case counts whole, and as its parts.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
    words.flat_map(|word| {
        let parts =
            word.as_bytes().chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase()));
        let parts = parts.filter_map(|part| str::from_utf8(part).ok());
        [word].into_iter().chain(parts.filter(move |part| *part != word))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranked(question: &str) -> Vec<usize> {
        let texts = [
            "A delete only marks an object that has a finalizer.",
            "An update with an outdated `resourceVersion` conflicts.",
            "An update of an object keeps its finalizers.",
            "No event follows no-ops.",
        ];
        let documents = texts.map(|statement| Document { statement, ..Document::default() });
        Index::new(documents.into_iter()).rank(question)
    }

    #[test]
    fn words_are_found_in_any_form_and_by_their_jargon() {
        assert_eq!(ranked("Finalizers when deleting"), [0, 2]);
        for question in ["409", "rv", "resource versions", "RESOURCEVERSION"] {
            assert_eq!(ranked(question), [1], "{question}");
        }
    }

    #[test]
    fn a_compound_is_one_word_in_a_rule_and_in_a_question() {
        assert_eq!(ranked("a no-op"), [3]);
    }

    #[test]
    fn a_question_with_no_known_word_finds_nothing() {
        for question in ["", "what is the", "ünïcödé 🦀"] {
            assert!(ranked(question).is_empty(), "{question}");
        }
    }
}
