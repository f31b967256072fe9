//! Shows a workload's progress: a bar on a terminal, and an occasional line anywhere else.

use std::time::Duration;

use tokio::time::{Instant, interval};

use crate::history::Recorder;
use crate::system::terminal;

const TICK: Duration = Duration::from_millis(250);
const SECONDS_A_LINE: u64 = 10;

/// Shows progress and keeps the file up to date. It ends only if the file cannot be written.
pub async fn follow(recorder: &Recorder, duration: Duration) -> anyhow::Error {
    let template = "{prefix:>10.cyan.bold} [{bar:30}] {pos}/{len} s {wide_msg:.dim}";
    let bar = terminal::bar(template, Some(duration.as_secs())).with_prefix("Stressing");
    let (started, mut lines) = (Instant::now(), 0);
    let mut ticks = interval(TICK);
    loop {
        ticks.tick().await;
        if let Err(error) = recorder.flush() {
            return error;
        }
        let (counts, seconds) = (recorder.counts(), started.elapsed().as_secs());
        let message = format!(
            "operations: {} ({} unanswered), events: {}, faults: {}",
            counts.calls, counts.unknown, counts.events, counts.faults
        );
        if !terminal::is_live() && seconds / SECONDS_A_LINE > lines {
            lines = seconds / SECONDS_A_LINE;
            terminal::status(&format!("{seconds} s"), &message);
        }
        bar.set_position(seconds.min(duration.as_secs()));
        bar.set_message(message);
    }
}
