//! Text that is put aside in a temporary file, so that it takes no memory until it is needed.

use std::fs::File;
use std::os::unix::fs::FileExt as _;
use std::sync::Arc;
use std::{env, io};

use parking_lot::Mutex;

use super::terminal;

/// A file without a name, which goes when its last text is dropped, or however the process ends.
#[derive(Clone, Debug, Default)]
pub struct Spool(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    /// Made for the first text.
    file: Option<Arc<File>>,
    length: u64,
    has_failed: bool,
}

/// A text that was put in a [`Spool`].
#[derive(Clone, Debug)]
pub struct Spooled(Place);

#[derive(Clone, Debug)]
enum Place {
    File { file: Arc<File>, offset: u64, length: usize },
    Memory(String),
}

impl Spool {
    /// A full disk is no reason to lose a run, so from then on the texts stay in memory.
    pub fn put(&self, text: String) -> Spooled {
        let mut state = self.0.lock();
        if !state.has_failed {
            match state.append(&text) {
                Ok(place) => return Spooled(place),
                Err(error) => {
                    terminal::warn(format!("evidence stays in memory: {}", no_room(&error)));
                    state.has_failed = true;
                }
            }
        }
        Spooled(Place::Memory(text))
    }
}

impl State {
    fn append(&mut self, text: &str) -> io::Result<Place> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(Arc::new(tempfile::tempfile()?)),
        };
        let (offset, length) = (self.length, text.len());
        file.write_all_at(text.as_bytes(), offset)?;
        self.length += length as u64;
        Ok(Place::File { file: Arc::clone(file), offset, length })
    }
}

impl Spooled {
    pub fn text(&self) -> String {
        match &self.0 {
            Place::File { file, offset, length } => {
                let mut bytes = vec![0; *length];
                file.read_exact_at(&mut bytes, *offset).expect("the disk keeps what it was given");
                String::from_utf8(bytes).expect("it was text")
            }
            Place::Memory(text) => text.clone(),
        }
    }
}

/// What to tell the user if a temporary file cannot be made or written.
pub fn no_room(error: &io::Error) -> String {
    let folder = env::temp_dir();
    format!("cannot write in {}: {error}; set TMPDIR to a folder with room", folder.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_text_comes_back_though_its_spool_is_gone() {
        let (spool, texts) = (Spool::default(), ["é", "", "a\nb"]);
        let spooled = texts.map(|text| spool.put(text.to_owned()));
        drop(spool);
        assert!(spooled.iter().all(|it| matches!(it.0, Place::File { .. })));
        assert_eq!(spooled.map(|it| it.text()), texts);
    }

    #[test]
    fn no_text_is_lost_when_the_file_takes_no_more() {
        let spool = Spool::default();
        let before = spool.put("before".to_owned());
        spool.0.lock().file = Some(File::open("/dev/null").unwrap().into());
        let after = spool.put("after".to_owned());
        assert_eq!([before.text(), after.text()], ["before", "after"]);
    }
}
