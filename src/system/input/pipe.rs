//! Reading from a pipe or a device, whose writer may never come or never finish.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

/// How long a writer is waited for in all. It may be a tool that asks a cloud for credentials.
const PATIENCE: Duration = Duration::from_secs(20);
const CHUNK_BYTES: u64 = 1 << 16;

/// Even opening a pipe may block for good, so a thread does it, and is left behind if it must be.
pub struct Pipe {
    chunks: Receiver<io::Result<Vec<u8>>>,
    unread: Cursor<Vec<u8>>,
    patience: Duration,
}

impl Pipe {
    pub fn open(path: &Path) -> Self {
        let (path, (sender, chunks)) = (path.to_owned(), mpsc::sync_channel(4));
        thread::spawn(move || {
            if let Err(error) = forward(&path, &sender) {
                _ = sender.send(Err(error));
            }
        });
        Self { chunks, unread: Cursor::default(), patience: PATIENCE }
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.position() == self.unread.get_ref().len() as u64 {
            let started = Instant::now();
            match self.chunks.recv_timeout(self.patience) {
                Ok(chunk) => self.unread = Cursor::new(chunk?),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
                Err(RecvTimeoutError::Timeout) => {
                    let seconds = PATIENCE.as_secs();
                    return Err(io::Error::other(format!("it did not end within {seconds} s")));
                }
            }
            self.patience = self.patience.saturating_sub(started.elapsed());
        }
        self.unread.read(buffer)
    }
}

fn forward(path: &Path, chunks: &SyncSender<io::Result<Vec<u8>>>) -> io::Result<()> {
    let file = File::open(path)?;
    loop {
        let mut chunk = Vec::new();
        // A terminal ends once, and would wait for more if it were read again.
        let is_last = (&file).take(CHUNK_BYTES).read_to_end(&mut chunk)? < CHUNK_BYTES as usize;
        if chunks.send(Ok(chunk)).is_err() || is_last {
            return Ok(());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write as _;
    use std::os::fd::AsRawFd as _;

    use super::*;

    fn open(reader: &io::PipeReader) -> Pipe {
        Pipe::open(format!("/dev/fd/{}", reader.as_raw_fd()).as_ref())
    }

    #[test]
    fn all_that_is_written_is_read() {
        for length in [0, 1, CHUNK_BYTES, 9 * CHUNK_BYTES + 1] {
            let text = "x".repeat(length as usize);
            let ((reader, mut writer), written) = (io::pipe().unwrap(), text.clone());
            thread::spawn(move || writer.write_all(written.as_bytes()));
            assert_eq!(io::read_to_string(open(&reader)).unwrap(), text);
        }
    }

    #[test]
    fn a_pipe_that_stays_open_is_given_up() {
        let (reader, _writer) = io::pipe().unwrap();
        let error = io::read_to_string(Pipe { patience: Duration::ZERO, ..open(&reader) });
        assert_eq!(error.unwrap_err().to_string(), "it did not end within 20 s");
        // The thread may open it yet, and must not find another test's pipe under its number.
        std::mem::forget(reader);
    }
}
