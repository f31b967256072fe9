//! Telling kubesem's own trouble from the server's fault.

use crate::harness::{Context, Stop};
use crate::model::Action;
use crate::system::open_files;
use crate::wire::ClientFailure;

/// Puts a [`ClientFailure`] or a [`CredentialsLapsed`] in the place of an `ending` that may have come of it. There had
/// been `lapses` when the check started.
pub async fn blame(ending: Stop, cx: &Context, lapses: usize) -> Stop {
    let client = &cx.target.client;
    // kubectl has the same credentials, and is refused out of the client's sight.
    let has_kubectl_failed = cx.target.access.kubectl.is_some()
        && cx.journal.steps().iter().any(|step| is_a_failed_command(&step.action));
    if has_kubectl_failed && let Ok(login) = client.login().await {
        _ = client.had_lapsed(&login, 401).await;
    }
    // Set-up may have spent its patience on waiting for the renewal.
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
