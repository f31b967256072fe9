//! Whether requests and replies get through whole. A proxy or a load balancer with its default
//! settings often changes them, and then hundreds of rules seem to be broken for one reason.
//!
//! So these checks run first, and each names the fault if it sees the signs of it.

use crate::prelude::*;

const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";

pub fn checks() -> Vec<Check> {
    let checks = [
        check!(query_reaches_the_server).observed(),
        check!(accept_reaches_the_server).observed(),
        check!(content_type_reaches_the_server).observed(),
        check!(impersonation_reaches_the_server).observed(),
        check!(warning_reaches_the_client).observed(),
        check!(refusal_reaches_the_client).observed(),
        check!(large_body_reaches_the_server).observed(),
        check!(upgrade_reaches_the_server).observed(),
        check!(events_are_not_held_back).documented(sources::CHANGE_DETECTION).precedes("watch"),
        check!(idle_watch_stays_open).observed().slow(),
    ];
    checks.into_iter().map(Check::probe).collect()
}

/// A watch that ends by itself, so that even a proxy that waits for the end passes it on.
fn watch_for(cx: &Context, seconds: u64) -> Call<'_, WatchReply> {
    cx.watch(&CONFIG_MAPS).query("timeoutSeconds", seconds)
}

/// The query of a URL has its effect: a selector narrows a list, and `watch` makes it a watch.
async fn query_reaches_the_server(cx: Context) -> Verdict {
    cx.given(config_map("a")).await?;

    let list = cx.list(&CONFIG_MAPS).labelled("no=such").await?.expect_body()?;
    let event = watch_for(&cx, 1).await?.expect_open()?.next().await;

    if list.at("/items/0").is_object() && event.at("/items").is_array() {
        cx.diagnose(ProxyFault::DroppedQuery);
    }
    list.count("/items").is(0)?;
    event.expect("/type", "ADDED")
}

/// `Accept` chooses the form of a reply, and one that names no form is refused.
async fn accept_reaches_the_server(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;

    let table = cx.get(&object).accept(TABLE).await?;
    let other = cx.get(&object).accept("application/x-kubesem").await?;

    if [&table, &other].iter().all(|reply| reply.at("/kind") == "ConfigMap") {
        cx.diagnose(ProxyFault::DroppedHeader { name: Header::Accept });
    }
    table.expect("/kind", "Table")?;
    other.status().is(406)
}

/// `Content-Type` says how a body is read: it names a patch, and one that names no form is refused.
async fn content_type_reaches_the_server(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;

    let patch = cx.merge_patch(&object, json!({})).await?;
    let other = cx.post(config_map("b")).content_type("application/x-kubesem").await?;

    if [patch.code(), other.code()] == [415, 201] {
        cx.diagnose(ProxyFault::DroppedHeader { name: Header::ContentType });
    }
    patch.status().is(200)?;
    other.status().is(415)
}

/// The headers of impersonation are read: a request that names a group and no user is refused.
///
/// If they are lost, `kubectl --as` acts with all the rights of whoever runs it.
async fn impersonation_reaches_the_server(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;

    let reply = cx.get(&object).header("impersonate-group", &cx.unique("group")).await?;

    if reply.at("/kind") == "ConfigMap" {
        cx.diagnose(ProxyFault::DroppedHeader { name: Header::ImpersonateUser });
    }
    reply.status().is(at_least(400))
}

/// A field that strict validation refuses is otherwise named in a `Warning` header.
async fn warning_reaches_the_client(cx: Context) -> Verdict {
    let misspelt = |name| cx.post(config_map(name).with("/daat", "x"));

    let (strict, lenient) = (misspelt("a").validation("Strict").await?, misspelt("b").await?);

    if [strict.code(), lenient.code()] == [400, 201] && lenient.warnings().at("/0").is_null() {
        cx.diagnose(ProxyFault::DroppedHeader { name: Header::Warning });
    }
    lenient.warnings().expect("/0", including("daat"))
}

/// A refusal comes as the server's own `Status`, and not as a page or a line of text.
async fn refusal_reaches_the_client(cx: Context) -> Verdict {
    let taken = config_map("a");
    cx.given(&taken).await?;

    for call in [
        cx.get(CONFIG_MAPS.named("missing")),
        cx.post(&taken),
        cx.post(config_map("b").with("/data", "no map")),
        cx.post(config_map("c").with("/data", json!({"no key": ""}))),
    ] {
        let reply = call.await?;

        if reply.code() >= 400 && reply.at("/kind") != "Status" {
            cx.diagnose(ProxyFault::RewrittenError);
        }
        reply.expect("/kind", "Status")?;
    }
    Ok(())
}

/// A request body of 3 MiB gets through.
///
/// If it does not, smaller ones are sent to find the limit.
async fn large_body_reaches_the_server(cx: Context) -> Verdict {
    cx.given(config_map("small")).await?;
    let padded = |kibibytes: usize| {
        let object = config_map(&format!("of-{kibibytes}-kib"));
        let text = cx.body_of(&object).to_string();
        cx.post(&object).raw("application/json", " ".repeat((kibibytes << 10) - text.len()) + &text)
    };

    let reply = padded(3072).await?;

    if reply.code() >= 400 {
        for kibibytes in (0..12).rev().map(|power| 1 << power) {
            if padded(kibibytes).await?.code() < 300 {
                cx.diagnose(ProxyFault::LimitedBody { kibibytes });
                break;
            }
        }
    }
    reply.status().is(201)
}

/// A request for an upgrade, which `kubectl exec` and `port-forward` begin with, is granted.
async fn upgrade_reaches_the_server(cx: Context) -> Verdict {
    let reply = watch_for(&cx, 1).upgraded_to_websocket().await?;

    let status = reply.status();
    if reply.code() == 200 {
        let is_a_list = reply.expect_open()?.next().await.at("/kind") == "ConfigMapList";
        cx.diagnose(if is_a_list { ProxyFault::DroppedQuery } else { ProxyFault::DroppedUpgrade });
    }
    status.is(101)
}

async fn given_first_event(cx: &Context, watch: Call<'_, WatchReply>) -> Verdict<Watch> {
    let open = async {
        let watch = watch.await?.expect_open()?.waiting(Duration::from_secs(15));
        watch.next().await.expect("/type", "ADDED").map(|()| watch)
    };
    cx.set_up("get a first event", open).await
}

/// A watch gives an event while it is open, and not only when it ends.
async fn events_are_not_held_back(cx: Context) -> Verdict {
    const LIFETIME: u64 = 10;
    cx.given(config_map("a")).await?;

    let (_, seconds) = cx.timed(given_first_event(&cx, watch_for(&cx, LIFETIME))).await?;

    let is_in_time = |seconds: &Value| seconds.as_f64() < Some(LIFETIME as f64);
    let came_in_time = seconds.derive("whether the event came before the watch ended", is_in_time);
    came_in_time.is(true).inspect_err(|_| cx.diagnose(ProxyFault::BufferedWatch))
}

/// A watch with nothing to say is still open after a minute.
///
/// Clients open another if it is not, but `kubectl exec`, `logs -f` and `port-forward` just end.
/// Many load balancers cut a silent connection after 50 or 60 s, so on a cluster that kubesem did
/// not boot this runs even without `--slow`.
async fn idle_watch_stays_open(cx: Context) -> Verdict {
    cx.given(config_map("a")).await?;
    let watch = cx.watch(&CONFIG_MAPS).only("a");
    let watch = given_first_event(&cx, watch).await?.waiting(Duration::from_secs(62));

    let (event, seconds) = cx.timed(async { Ok(watch.next().await) }).await?;

    if event.at("/type") == "(closed)" || event.at("/type") == "(broken)" {
        let seconds = seconds.json().as_f64().unwrap_or_default().round() as u64;
        cx.diagnose(ProxyFault::IdleCut { seconds });
    }
    event.headline().is("(silent)")
}
