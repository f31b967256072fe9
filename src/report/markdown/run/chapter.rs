//! A text of any length, on as many pages as it takes for GitHub to render each.

use std::mem;

use anyhow::Result;

use super::bounded;
use super::folder::PagesFolder;
use crate::report::REPORTS;

/// In bytes. No paragraph comes near it, since all are made of [`bounded`] parts.
const FULL: usize = 350_000;

pub struct Chapter<'a> {
    folder: &'a mut PagesFolder,
    title: &'a str,
    /// The name of the page that is being filled, and what it holds so far.
    page: String,
    body: String,
}

impl<'a> Chapter<'a> {
    pub fn start(folder: &'a mut PagesFolder, title: &'a str) -> Self {
        Self { page: folder.reserve(title), folder, title, body: String::new() }
    }

    /// Writes a whole chapter, and returns its first page.
    pub fn write(
        folder: &'a mut PagesFolder,
        title: &'a str,
        paragraphs: impl Iterator<Item = String>,
    ) -> Result<String> {
        let mut chapter = Self::start(folder, title);
        let first = chapter.page().to_owned();
        for paragraph in paragraphs {
            chapter.push(&[paragraph])?;
        }
        chapter.finish().map(|()| first)
    }

    pub fn page(&self) -> &str {
        &self.page
    }

    /// Adds paragraphs, all to one page if one can hold them. Returns the page of the first.
    pub fn push(&mut self, paragraphs: &[String]) -> Result<String> {
        self.make_room(paragraphs.iter().map(|it| it.len() + 2).sum())?;
        let first = self.page.clone();
        for paragraph in paragraphs {
            self.make_room(paragraph.len() + 2)?;
            self.body.extend([paragraph, "\n\n"]);
        }
        Ok(first)
    }

    pub fn finish(self) -> Result<()> {
        self.save(&self.page, self.body.trim_end())
    }

    fn make_room(&mut self, bytes: usize) -> Result<()> {
        if self.body.is_empty() || self.body.len() + bytes <= FULL {
            return Ok(());
        }
        let full = mem::replace(&mut self.page, self.folder.reserve(self.title));
        let body = mem::take(&mut self.body);
        self.save(&full, &format!("{body}Continued in [{0}]({0}).", self.page))
    }

    fn save(&self, page: &str, body: &str) -> Result<()> {
        let (title, report) = (bounded::name(self.title), REPORTS[0]);
        self.folder
            .write(page, &format!("# {title}\n\n[Back to the report](../{report})\n\n{body}\n"))
    }
}
