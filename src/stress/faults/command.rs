//! The user's own fault: a shell command that breaks something, mends it, and exits.

use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::system::process;
use crate::wire::Client;

const TIME_TO_RUN: Duration = Duration::from_secs(600);
const TIME_TO_RECOVER: Duration = Duration::from_secs(120);

/// After Ctrl-C. To kill the command at once could leave somebody's cluster broken.
const TIME_TO_FINISH: Duration = Duration::from_secs(30);

/// Runs `script` for the `round`th time, and waits until the server answers again.
pub async fn run(
    script: &str,
    (seed, round): (u64, usize),
    server: &Client,
    abort: &CancellationToken,
) -> Result<()> {
    let mut shell = process::command("sh");
    shell.args(["-c", script]);
    shell.env("KUBESEM_SEED", seed.to_string()).env("KUBESEM_ROUND", round.to_string());
    let grace = async {
        abort.cancelled().await;
        sleep(TIME_TO_FINISH).await;
    };
    tokio::select! {
        ran = timeout(TIME_TO_RUN, process::launch(shell)) => {
            let limit = TIME_TO_RUN.as_secs();
            let ran = ran.ok().with_context(|| format!("--fault-command ran for over {limit} s"))?;
            ran.context("--fault-command")?;
        }
        () = grace => bail!("--fault-command was killed before it finished"),
    }

    let give_up_at = Instant::now() + TIME_TO_RECOVER;
    // Not every server has this path, and one that says so is up.
    while !server.probe("/readyz").await.is_ok_and(|(status, _)| !status.is_server_error()) {
        if abort.is_cancelled() {
            break;
        }
        if Instant::now() > give_up_at {
            bail!("the server was not ready {} s after --fault-command", TIME_TO_RECOVER.as_secs());
        }
        sleep(Duration::from_millis(200)).await;
    }
    Ok(())
}
