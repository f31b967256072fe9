//! Tells a failure on kubesem's side from a fault of the server.

use crate::harness::{Context, Stop};
use crate::model::Action;
use crate::system::open_files;
use crate::wire::ClientFailure;

/// Replaces `ending` with a [`ClientFailure`] or [`Stop::CredentialsLapsed`] if one may have caused
/// it. `lapses` is the client's count from when the check started.
pub async fn blame(ending: Stop, cx: &Context, lapses: usize) -> Stop {
    let client = &cx.target.client;
    // kubectl uses the same credentials, but the client does not see its 401s, so test them here.
    let has_kubectl_failed = cx.target.access.kubectl.is_some()
        && cx.journal.steps().iter().any(|step| is_a_failed_command(&step.action));
    if has_kubectl_failed && let Ok(login) = client.login().await {
        _ = client.had_lapsed(&login, 401).await;
    }
    // Set-up may have timed out while waiting for the renewal.
    let has_waited = matches!(&ending, Stop::Blocked { missed, .. } if missed.waited_ms.is_some());

    match (client.failure(), &ending) {
        (Some(failure), _) => failure.into(),
        (_, Stop::Error(error)) if open_files::ran_out(error) => ClientFailure::OutOfFiles.into(),
        _ if (has_kubectl_failed || has_waited) && client.lapses() > lapses => {
            Stop::CredentialsLapsed
        }
        _ => ending,
    }
}

fn is_a_failed_command(action: &Action) -> bool {
    matches!(action, Action::Command { result, .. } if result["exitCode"] != 0)
}
