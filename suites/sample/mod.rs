//! What becomes of the CRDs and objects that were given with `--sample`.

mod definitions;
mod objects;

use std::sync::Arc;

use crate::prelude::*;

/// A check for each CRD and each object of the user's among `kinds`.
pub fn checks(kinds: &[Arc<dyn Kind>]) -> Vec<Check> {
    let (mut of_definitions, mut of_objects) = (Vec::new(), Vec::new());
    for (kind, sample) in kinds.iter().filter_map(|kind| Some((kind, kind.as_sample()?))) {
        let mut names = UniqueNames::default();
        for crd in &sample.crds {
            let rule = if crd.is_meant_to_install() { "installs" } else { "is-refused" };
            of_definitions.push(definitions::check(crd, &names.take(rule)).about(kind));
        }
        let mut names = UniqueNames::default();
        for object in &sample.objects {
            let rule = names.take(&segment(&object.name));
            of_objects.push(objects::check(object, sample, &rule).about(kind));
        }
    }
    [of_definitions, of_objects].concat()
}

fn statement(object: &SampleObject, is_status_untried: bool) -> String {
    let fate = match object.expected {
        Fate::Accepted if is_status_untried => "is accepted, though its `status` is not tried",
        Fate::Accepted => "is accepted with all its fields",
        Fate::Pruned => "is accepted, less some of its fields",
        Fate::Refused => "is refused",
    };
    // The message may quote a value of the manifest, so only the evidence has it.
    let field = object.grounds.field.iter().map(|field| format!(" for `{field}`"));
    let message = object.grounds.message.iter().map(|_| " with the stated message".to_owned());
    let grounds: String = field.chain(message).collect();
    format!("The {} `{}` {fate}{grounds}.", object.kind, object.name)
}

/// Records what became of a sample, and expects that to be what it is marked with.
fn judge(cx: &Context, offer: &Offer, object: &SampleObject) -> Verdict {
    cx.observe_fate(object, &offer.fate());
    expect_fate(offer, object)
        .inspect_err(|_| offer.reason().iter().for_each(|it| cx.give_reason(it)))
}

fn expect_fate(offer: &Offer, object: &SampleObject) -> Verdict {
    // A client that may not create anything would otherwise pass.
    let is_unauthorized = offer.reply.text("/message").contains("cannot create resource");
    match object.expected {
        Fate::Refused if is_unauthorized => {
            offer.reply.status().is(422).map_err(|stop| stop.in_set_up("get leave to create it"))
        }
        // Decoding, admission and validation.
        Fate::Refused => offer
            .reply
            .status()
            .is(one_of([400, 403, 422]))
            .and_then(|()| offer.expect_grounds(object)),
        Fate::Pruned => {
            offer.reply.expect_created()?;
            offer.dropped.is(not(json!([])))
        }
        Fate::Accepted => {
            offer.reply.expect_created()?;
            unpromised(offer.dropped.is(json!([])))
        }
    }
}
