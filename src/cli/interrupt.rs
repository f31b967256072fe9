//! Handles Ctrl-C, SIGTERM and SIGHUP.

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Duration, Instant};
use tokio_util::sync::CancellationToken;

use super::Exit;
use crate::system::terminal;

/// A signal sent to a process group may also be passed on by make or a script.
const ECHO: Duration = Duration::from_secs(1);

/// A token that the first signal cancels. A later signal ends the process at once.
pub fn listen() -> Result<CancellationToken> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    let token = CancellationToken::new();
    let interrupted = token.clone();

    tokio::spawn(async move {
        let mut first = None;
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
                _ = hang_up.recv() => {}
            }
            if !interrupted.is_cancelled() {
                terminal::warn("interrupted; cleaning up (interrupt again to leave at once)");
                interrupted.cancel();
            }
            if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
                std::process::exit(Exit::Interrupted.code().into());
            }
        }
    });
    Ok(token)
}
