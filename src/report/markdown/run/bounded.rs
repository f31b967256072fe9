//! Markup of a bounded size, whatever it is made from. Escaping makes a text up to 8 times as long.

use std::borrow::Cow;
use std::iter;

use crate::report::markdown::markup;
use crate::report::one_line;
use crate::system::terminal::printable;

/// In bytes, before escaping.
const LONGEST_TEXT: usize = 3000;
const LONGEST_NAME: usize = 300;

/// The size of a [batch](batches).
const BATCH: usize = 50_000;

pub fn text(plain: &str) -> String {
    markup::text(&clip(plain, LONGEST_TEXT))
}

pub fn code(plain: &str) -> String {
    markup::code(&clip(plain, LONGEST_TEXT))
}

pub fn line(source: &str) -> String {
    markup::line(&clip(source, LONGEST_TEXT))
}

pub fn prose(source: &str) -> String {
    markup::prose(&clip(source, LONGEST_TEXT))
}

/// An id, or the name of a suite or a target.
pub fn name(plain: &str) -> String {
    markup::text(&clip(plain, LONGEST_NAME))
}

/// The fragment of a heading that is a [`name`].
pub fn anchor(plain: &str) -> String {
    markup::anchor(&one_line(&clip(plain, LONGEST_NAME)))
}

pub fn link(label: &str, url: &str) -> String {
    if url.len() > LONGEST_TEXT { text(label) } else { markup::link(label, url) }
}

/// As many fenced blocks as it takes to hold `lines`.
pub fn blocks(language: &str, lines: &[String]) -> impl Iterator<Item = String> {
    let lines = lines.iter().map(|line| printable(&clip(line, LONGEST_TEXT)));
    batches(lines).map(move |batch| markup::block(language, &batch))
}

/// Groups items so that each group is small, or is a single item.
pub fn batches(items: impl Iterator<Item = String>) -> impl Iterator<Item = Vec<String>> {
    let mut items = items.peekable();
    iter::from_fn(move || {
        let mut batch = vec![items.next()?];
        let mut room = Room(BATCH.saturating_sub(batch[0].len()));
        batch.extend(iter::from_fn(|| items.next_if(|item| room.takes(item))));
        Some(batch)
    })
}

/// The first items, as many as fit in `bytes`.
pub fn within(bytes: usize, items: impl Iterator<Item = String>) -> Vec<String> {
    let mut room = Room(bytes);
    items.take_while(|item| room.takes(item)).collect()
}

pub fn clip(plain: &str, bytes: usize) -> Cow<'_, str> {
    if plain.len() <= bytes {
        return plain.into();
    }
    format!("{}…", &plain[..plain.floor_char_boundary(bytes)]).into()
}

/// The bytes that are left.
struct Room(usize);

impl Room {
    fn takes(&mut self, item: &str) -> bool {
        /// For the bullet or the edges of a row, and the end of the line.
        const MARGIN: usize = 5;
        self.0.checked_sub(item.len() + MARGIN).map(|left| self.0 = left).is_some()
    }
}
