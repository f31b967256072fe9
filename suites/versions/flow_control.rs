//! Flow control is the last built-in API to have lost a version that was served by default:
//! `v1beta3` stood beside `v1` from 1.29 to 1.31.

use crate::prelude::*;

const SHARES: &str = "/spec/limited/nominalConcurrencyShares";

pub fn checks() -> Vec<Check> {
    vec![
        // A server that ignores dry runs would give the level a share of everyone's requests.
        check!(v1_keeps_zero_shares).documented(sources::REMOVED_FLOW_CONTROL_V1BETA3).disruptive(),
        check!(v1beta3_warns_until_it_is_gone).documented(sources::DEPRECATED_APIS),
    ]
}

fn levels() -> Resource {
    Resource {
        plural: "prioritylevelconfigurations".into(),
        kind: "PriorityLevelConfiguration".into(),
        ..FLOW_SCHEMAS
    }
}

/// In `v1`, a priority level gets 30 shares if it names none, and keeps 0 if it names that.
async fn v1_keeps_zero_shares(cx: Context) -> Verdict {
    let spec = json!({"type": "Limited", "limited": {"limitResponse": {"type": "Reject"}}});
    let level = levels().manifest(&cx.unique("a")).with("/spec", spec);

    cx.post(&level).dry_run().await?.expect(SHARES, 30)?;

    cx.post(level.with(SHARES, 0)).dry_run().await?.expect_created()?.expect(SHARES, 0)
}

/// Where `v1beta3` is still served, it comes with a warning, which `v1` does not.
async fn v1beta3_warns_until_it_is_gone(cx: Context) -> Verdict {
    let stable = cx.list(&levels()).await?;
    stable.status().is(200)?;
    stable.warning_codes().is(json!([]))?;

    let beta = cx.list(&levels().at("v1beta3")).await?;

    let question = "Is `flowcontrol.apiserver.k8s.io/v1beta3` served?";
    cx.observe("v1beta3-is-served", question, beta.code() == 200);
    beta.status().is(one_of([200, 404]))?;
    if beta.code() == 200 { beta.warning_codes().is([299]) } else { Ok(()) }
}
