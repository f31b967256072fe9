//! What each fault of a proxy explains, and what to say of it.

use super::group::Red;
use super::symptom::options;
use super::{Symptom, Wrong};
use crate::model::{Header, NoEvent, ProxyFault};

/// The fault that accounts for how a check went wrong. Of several, it is the narrowest.
pub fn explanation<'a>(
    red: &Red,
    faults: impl Iterator<Item = &'a ProxyFault>,
) -> Option<&'a ProxyFault> {
    let symptom = red.symptom.as_ref()?;
    let is_wide = |fault: &&ProxyFault| {
        matches!(fault, ProxyFault::RewrittenError | ProxyFault::DroppedQuery)
    };
    faults.filter(|fault| explains(fault, red, symptom)).min_by_key(is_wide)
}

fn explains(fault: &ProxyFault, red: &Red, symptom: &Symptom) -> bool {
    let Symptom { feature, wrong, request, .. } = symptom;
    let was_answered = *wrong != Wrong::NoReply;
    let has =
        |header: &str| was_answered && request.headers.keys().any(|it| it.starts_with(header));
    match fault {
        ProxyFault::BufferedWatch => {
            feature.is_a_watch()
                && matches!(wrong, Wrong::NoReply | Wrong::NoEvent(NoEvent::Silent))
        }
        ProxyFault::DroppedUpgrade => has("upgrade"),
        ProxyFault::DroppedHeader { name: Header::Accept } => {
            has("accept") && symptom.status < Some(400)
        }
        ProxyFault::DroppedHeader { name: Header::ImpersonateUser } => has("impersonate-"),
        ProxyFault::DroppedHeader { name: Header::ContentType } => {
            was_answered && request.content_type.as_ref().is_some_and(|it| it != "application/json")
        }
        ProxyFault::DroppedHeader { name: Header::Warning } => {
            red.check.missed.as_ref().is_some_and(|it| it.subject.as_str().contains("warning"))
        }
        ProxyFault::DroppedQuery => {
            let mut requests = symptom.after.iter().chain([request]);
            feature.is_a_watch() || requests.any(|request| !options(request).is_empty())
        }
        ProxyFault::RewrittenError => {
            symptom.lacks_status && !matches!(symptom.wanted, Some(..400))
        }
        ProxyFault::LimitedBody { .. } => symptom.status == Some(413),
        ProxyFault::IdleCut { seconds } => {
            matches!(wrong, Wrong::NoEvent(NoEvent::Closed | NoEvent::Broken))
                && red.check.duration_ms / 1000 + 1 >= *seconds
        }
    }
}

pub fn title(fault: &ProxyFault) -> String {
    match fault {
        ProxyFault::BufferedWatch => {
            "Watches are buffered: an event is held back until the watch ends.".into()
        }
        ProxyFault::DroppedUpgrade => {
            "A request to upgrade the connection is treated as a plain one.".into()
        }
        ProxyFault::DroppedHeader { name: Header::Warning } => {
            "`Warning` headers do not reach the client.".into()
        }
        ProxyFault::DroppedHeader { name: Header::ImpersonateUser } => {
            "The `Impersonate-` headers are stripped or ignored.".into()
        }
        ProxyFault::DroppedHeader { name } => {
            format!("The `{name}` header is stripped or ignored.")
        }
        ProxyFault::DroppedQuery => "The query of a URL is stripped or ignored.".into(),
        ProxyFault::RewrittenError => {
            "Errors are rewritten: a refusal comes without its `Status` object.".into()
        }
        ProxyFault::LimitedBody { kibibytes } => format!(
            "Request bodies are limited: the largest that got through had {kibibytes} KiB, and Kubernetes takes 3072."
        ),
        ProxyFault::IdleCut { seconds } => format!("An idle watch is cut after {seconds} s."),
    }
}

pub fn impact(fault: &ProxyFault) -> &'static str {
    match fault {
        ProxyFault::BufferedWatch => {
            "Controllers, `kubectl wait` and `kubectl get -w` learn of changes minutes late, or never."
        }
        ProxyFault::DroppedUpgrade => "`kubectl exec`, `attach`, `cp` and `port-forward` fail.",
        ProxyFault::DroppedHeader { name: Header::Accept } => {
            "`kubectl get` loses its columns, and clients that ask for Protobuf or for metadata alone get something else."
        }
        ProxyFault::DroppedHeader { name: Header::ContentType } => {
            "No patch or apply works, and nor does a body in Protobuf."
        }
        ProxyFault::DroppedHeader { name: Header::ImpersonateUser } => {
            "`kubectl --as` acts with all the rights of whoever runs it."
        }
        ProxyFault::DroppedHeader { name: Header::Warning } => {
            "Users are not told of a deprecated API or a misspelt field."
        }
        ProxyFault::DroppedQuery => {
            "No watch works, selectors select everything, and a dry run really writes."
        }
        ProxyFault::RewrittenError => {
            "Clients cannot read why they were refused, and some cannot tell a conflict from a taken name."
        }
        ProxyFault::LimitedBody { .. } => {
            "Large CRDs, ConfigMaps and Helm releases cannot be written."
        }
        ProxyFault::IdleCut { .. } => {
            "A quiet `kubectl exec`, `logs -f` or `get -w` ends, and informers have to connect again."
        }
    }
}

pub fn remedy(fault: &ProxyFault) -> &'static str {
    match fault {
        ProxyFault::BufferedWatch => {
            "Have the proxy pass on each part of a reply at once. In nginx: `proxy_buffering off`."
        }
        ProxyFault::DroppedUpgrade => {
            "If there is a proxy, have it pass on `Upgrade` and `Connection`. In nginx: `proxy_http_version 1.1`, `proxy_set_header Upgrade $http_upgrade` and `proxy_set_header Connection $http_connection`."
        }
        ProxyFault::DroppedHeader { .. } => {
            "If there is a proxy, have it pass the header on unchanged."
        }
        ProxyFault::DroppedQuery => {
            "If there is a proxy, have it pass on the whole URL. In nginx, a `proxy_pass` with `$uri` needs `$is_args$args` too."
        }
        ProxyFault::RewrittenError => {
            "If there is a proxy, turn off its error pages. In nginx: `proxy_intercept_errors off`."
        }
        ProxyFault::LimitedBody { .. } => {
            "Raise the limit above 3 MiB. In nginx: `client_max_body_size 4m`."
        }
        ProxyFault::IdleCut { .. } => {
            "Raise the idle timeout to an hour or more: `proxy_read_timeout` in nginx, or `timeout client`, `timeout server` and `timeout tunnel` in HAProxy."
        }
    }
}
