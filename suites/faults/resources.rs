//! Requests and limits that do not reach the scheduler or the node as they were written.

use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        fault("limits-count-as-requests", "A container with both is scheduled by its limits.")
            .on(&[Create])
            .of("pods")
            .request(|request| {
                if request.body.pointer("/spec/containers/0/resources/limits").is_some() {
                    remove_every(&mut request.body, "requests");
                }
            })
            .tried_on(&["resources::scheduling::limits-do-not-count"]),
        fault("requests-are-dropped", "The scheduler never sees what a Pod asks for.")
            .on(&[Create])
            .of("pods")
            .drops_every("resources")
            .tried_on(&["resources::scheduling::requests-fill-an-idle-node"]),
        fault("limits-are-dropped", "A Pod reaches its node without its limits.")
            .on(&[Create])
            .of("pods")
            .drops_every("limits")
            .tried_on(&["resources::memory::limit-becomes-memory-max"]),
    ]
}
