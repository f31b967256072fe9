//! Reading the files that users give, however they were saved, in bounded time and memory.

mod pipe;
pub mod yaml;

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::Result;
use encoding_rs_io::DecodeReaderBytesBuilder;

use self::pipe::Pipe;
use super::usage::usage;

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
        fault(path, line, "this is not UTF-8; save it as that")
    })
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

    fn read(bytes: Vec<u8>) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        text(file.path(), Limit { of: "a test", mebibytes: 1 }).map_err(|error| error.to_string())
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
    }
}
