//! The line that each part of a document starts on, for messages about it.

use std::collections::BTreeMap;

use serde_saphyr::granit_parser::Event;

use super::Refusal;
use super::events::Events;

/// Those of one value. What an alias or a merge brings has the line of what holds it.
#[derive(Default)]
pub struct Lines {
    /// In a map, this is the line of its key.
    pub line: usize,
    inside: BTreeMap<String, Self>,
    repeated_key: Option<usize>,
}

impl Lines {
    /// Those of the first map in `text`, which [`documents`](super::documents) has accepted.
    pub fn of(text: &str) -> Self {
        let mut lines = Self { line: 1, ..Self::default() };
        // JSON that is no YAML is left with the lines up to there.
        _ = Events::new(text).and_then(|mut events| {
            loop {
                match events.next()? {
                    Event::StreamEnd => return Ok(()),
                    start @ Event::MappingStart(..) => {
                        lines.line = events.line;
                        return lines.read(&start, &mut events);
                    }
                    _ => {}
                }
            }
        });
        lines
    }

    fn read(&mut self, start: &Event<'_>, events: &mut Events<'_>) -> Result<(), Refusal> {
        let is_a_map = matches!(start, Event::MappingStart(..));
        if !is_a_map && !matches!(start, Event::SequenceStart(..)) {
            return Ok(());
        }
        loop {
            let (first, line) = (events.next()?, events.line);
            let (key, value) = match first {
                Event::MappingEnd | Event::SequenceEnd | Event::StreamEnd => return Ok(()),
                Event::Scalar(key, ..) if is_a_map => (key.into_owned(), events.next()?),
                _ if is_a_map => (format!("*{}", self.inside.len()), events.next()?),
                item => (self.inside.len().to_string(), item),
            };
            if key != "<<" && self.inside.contains_key(&key) {
                self.repeated_key.get_or_insert(line);
            }
            self.inside
                .entry(key)
                .insert_entry(Self { line, ..Self::default() })
                .get_mut()
                .read(&value, events)?;
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.inside.get(key)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.inside.iter().map(|(key, lines)| (key.as_str(), lines))
    }

    /// Those of the value at a JSON pointer, or else of the nearest one around it.
    pub fn at(&self, pointer: &str) -> &Self {
        let keys = pointer.split('/').skip(1).map(|it| it.replace("~1", "/").replace("~0", "~"));
        let (Ok(lines) | Err(lines)) = { keys }.try_fold(self, |it, key| it.get(&key).ok_or(it));
        lines
    }

    /// Where its last key or item starts.
    pub fn last_line(&self) -> usize {
        self.inside.values().map(Self::last_line).fold(self.line, usize::max)
    }

    /// The line of a key that one of its maps has had before.
    pub fn repeated_key(&self) -> Option<usize> {
        self.repeated_key.or_else(|| self.inside.values().filter_map(Self::repeated_key).min())
    }
}
