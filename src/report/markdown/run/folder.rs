//! The folder of pages beside `report.md`.
//!
//! The user may have files of their own there. So each page says on its first line that kubesem
//! wrote it, and under what name, and a file that does not is never replaced, moved or removed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::system::files;

const NAME: &str = "report";
const LONGEST_STEM: usize = 40;

pub struct PagesFolder {
    name: String,
    path: PathBuf,
    /// How many names have been tried for each stem.
    tried: HashMap<String, usize>,
}

impl PagesFolder {
    /// `report` in `out`, or `report.2` if that is a file or a link, and so on.
    pub fn under(out: &Path) -> Self {
        let is_in_the_way =
            |name: &str| out.join(name).symlink_metadata().is_ok_and(|it| !it.is_dir());
        let mut number = 1;
        while is_in_the_way(&numbered(NAME, number)) {
            number += 1;
        }
        let name = numbered(NAME, number);
        Self { path: out.join(&name), name, tried: HashMap::new() }
    }

    /// The pages that kubesem wrote here.
    pub fn pages(&self) -> Vec<PathBuf> {
        self.own_files("md")
    }

    /// Those that have been set aside.
    pub fn previous_pages(&self) -> Vec<PathBuf> {
        self.own_files("previous")
    }

    fn own_files(&self, extension: &str) -> Vec<PathBuf> {
        let paths = fs::read_dir(&self.path).into_iter().flatten().flatten().map(|it| it.path());
        paths.filter(|it| it.extension() == Some(extension.as_ref()) && is_a_page(it)).collect()
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// Creates the folder if need be, and removes the pages that are in it.
    pub(super) fn clear(&self) -> Result<()> {
        files::create_folder(&self.path)?;
        self.pages().iter().try_for_each(|page| {
            fs::remove_file(page).with_context(|| format!("cannot remove {}", page.display()))
        })
    }

    /// A name for a new page: `watch.md`, then `watch.2.md`. The subject may be any text.
    pub(super) fn reserve(&mut self, subject: &str) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
        let stem = String::from_iter(subject.chars().take(LONGEST_STEM).map(plain));
        let stem = if stem.is_empty() { "page".to_owned() } else { stem };
        let number = self.tried.entry(stem.clone()).or_default();
        let is_the_users = |path: PathBuf| path.symlink_metadata().is_ok() && !is_a_page(&path);
        loop {
            *number += 1;
            let name = numbered(&stem, *number) + ".md";
            let needed = [name.clone(), format!("{name}.previous")];
            if !needed.iter().any(|name| is_the_users(self.path.join(name))) {
                return name;
            }
        }
    }

    pub(super) fn write(&self, name: &str, page: &str) -> Result<()> {
        files::write(&self.path.join(name), first_line(name) + page)
    }
}

fn numbered(stem: &str, number: usize) -> String {
    if number == 1 { stem.to_owned() } else { format!("{stem}.{number}") }
}

fn first_line(name: &str) -> String {
    format!("<!-- Written by kubesem as {name}. The next report here replaces it. -->\n")
}

fn is_a_page(path: &Path) -> bool {
    let Some(name) = path.file_name().and_then(|name| name.to_str()) else { return false };
    let expected = first_line(name.strip_suffix(".previous").unwrap_or(name));
    let mut found = vec![0; expected.len()];
    path.symlink_metadata().is_ok_and(|it| it.is_file())
        && File::open(path).and_then(|mut file| file.read_exact(&mut found)).is_ok()
        && found == expected.as_bytes()
}
