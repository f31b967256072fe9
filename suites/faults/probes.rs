//! Probes that are stored, or reach a node, otherwise than they were written.

use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        fault("template-defaults-are-missing", "A Deployment's probes get no default threshold.")
            .of("deployments")
            .reply(|reply, _| remove_every(&mut reply.body, "failureThreshold"))
            .tried_on(&["probes::defaults"]),
        fault("success-threshold-is-dropped", "Any `successThreshold` is accepted, and lost.")
            .on(&[Create])
            .drops_every("successThreshold")
            .tried_on(&["probes::validation"]),
        fault("initial-delay-is-dropped", "A Pod reaches its node without its initial delay.")
            .on(&[Create])
            .drops_every("initialDelaySeconds")
            .tried_on(&["probes::timing::first-probe-waits-for-the-initial-delay"]),
    ]
}
