//! Reading the files that users give, however they were saved, in bounded time and memory.

mod folder;
mod pipe;
pub mod yaml;

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek as _, Write as _};
use std::path::Path;

use anyhow::{Result, anyhow};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub use self::folder::{DataFile, data_files};
use self::pipe::Pipe;
use super::spool;
use super::usage::usage;

const NOT_UTF8: &str = "this is not UTF-8; save it as that";
const CHUNK_BYTES: u64 = 1 << 16;

/// A sort of input file, and the most that is read of one.
#[derive(Clone, Copy)]
pub struct Limit {
    /// `a baseline`.
    pub of: &'static str,
    pub mebibytes: u64,
}

impl Limit {
    pub fn bytes(self) -> u64 {
        self.mebibytes << 20
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} MiB, the limit for {}", self.mebibytes, self.of)
    }
}

/// The text of a file or a pipe, without its byte-order mark. Every error is the user's to fix.
pub fn text(path: &Path, limit: Limit) -> Result<String> {
    let mut bytes = Vec::new();
    open(path, limit)?.read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?;
    String::from_utf8(bytes).map_err(|error| {
        let line = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
        fault(path, line, NOT_UTF8)
    })
}

/// Like [`text`], in a temporary file: for what is too large to hold, and is read more than once.
pub fn copy(path: &Path, limit: Limit) -> Result<File> {
    let no_room = |error| anyhow!("cannot copy {}: {}", path.display(), spool::no_room(&error));
    let mut source = open(path, limit)?;
    let (mut copy, mut chunk) = (tempfile::tempfile().map_err(no_room)?, Vec::new());
    loop {
        let read = source.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk);
        let is_last = (read.map_err(|error| unreadable(path, &error))? as u64) < CHUNK_BYTES;
        let flaw = str::from_utf8(&chunk).err();
        let valid = flaw.map_or(chunk.len(), |flaw| flaw.valid_up_to());
        copy.write_all(chunk.drain(..valid).as_slice()).map_err(no_room)?;
        // A character that is only cut off stays in the chunk, for the next read to complete.
        if flaw.is_some_and(|flaw| is_last || flaw.error_len().is_some()) {
            return Err(fault(path, last_line(&copy)?, NOT_UTF8));
        }
        if is_last {
            copy.rewind()?;
            return Ok(copy);
        }
    }
}

fn last_line(mut file: &File) -> io::Result<usize> {
    file.rewind()?;
    BufReader::new(file).bytes().try_fold(1, |line, byte| Ok(line + usize::from(byte? == b'\n')))
}

/// A file or a pipe as a stream, for what is too large to hold as text.
///
/// The UTF-16 that PowerShell's `>` writes comes as UTF-8, and other bytes come as they are.
pub fn open(path: &Path, limit: Limit) -> Result<impl Read + use<>> {
    let name = path.display();
    let found = fs::metadata(path).map_err(|error| unreadable(path, &error))?;
    let source: Box<dyn Read> = match found.file_type() {
        it if it.is_dir() => return Err(usage!("{name} is a folder, and not {}", limit.of)),
        _ if found.len() > limit.bytes() => return Err(usage!("{name} is larger than {limit}")),
        it if it.is_file() => Box::new(File::open(path).map_err(|error| unreadable(path, &error))?),
        _ => Box::new(Pipe::open(path)),
    };
    let bounded = Bounded { source, limit, length: 0 };
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bounded))
}

/// The error for something that is wrong at a line of an input file.
pub fn fault(path: &Path, line: usize, cause: impl fmt::Display) -> anyhow::Error {
    usage!("{}:{line}: {cause}", path.display())
}

/// The number of the line that the byte at `offset` is on.
pub fn line_at(text: impl AsRef<[u8]>, offset: usize) -> usize {
    1 + text.as_ref().iter().take(offset).filter(|byte| **byte == b'\n').count()
}

fn unreadable(path: &Path, error: &io::Error) -> anyhow::Error {
    usage!("cannot read {}: {error}", path.display())
}

/// Fails at its limit, where `Take` would pass the start of a file off as the whole.
struct Bounded {
    source: Box<dyn Read>,
    limit: Limit,
    length: u64,
}

impl Read for Bounded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.length += count as u64;
        if self.length > self.limit.bytes() {
            return Err(io::Error::other(format!("it is larger than {}", self.limit)));
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What both [`text`] and [`copy`] make of a file.
    fn read(bytes: Vec<u8>) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let limit = Limit { of: "a test", mebibytes: 1 };
        let copied = copy(file.path(), limit).map(|copy| io::read_to_string(copy).unwrap());
        let [text, copied] =
            [text(file.path(), limit), copied].map(|it| it.map_err(|error| error.to_string()));
        assert_eq!(text, copied);
        text
    }

    #[test]
    fn every_encoding_with_a_mark_gives_the_same_text() {
        for text in ["", "a", "é\n😀", &"😀é\n".repeat(10_000)] {
            let marked = format!("\u{feff}{text}");
            let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [little, big, marked.into(), text.into()] {
                assert_eq!(read(bytes).as_deref(), Ok(text));
            }
        }
    }

    #[test]
    fn another_encoding_is_refused_at_its_line() {
        for bytes in [&b"a\nb\ncaf\xe9"[..], b"\xef\xbb\xbfa\nb\ncaf\xe9"] {
            assert!(read(bytes.into()).unwrap_err().contains(":3: this is not UTF-8"));
        }
        let long = ["é\n".repeat(50_000).as_bytes(), b"\xe9", &[b'\n'; 100_000]].concat();
        assert!(read(long).unwrap_err().contains(":50001: this is not UTF-8"));
    }
}
