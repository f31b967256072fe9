//! CRDs that several checks of a run use, and none changes. Each costs the server as much as some
//! fifty writes, so one is made for all the checks that ask for the same definition.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use sha2::{Digest as _, Sha256};

use super::Crd;
use crate::harness::webhook::{Convert, Converter, Webhook};
use crate::harness::{Context, Journal, Pending, Stop, Verdict};
use crate::model::{DOMAIN, Resource};

/// Each definition, by its group.
#[derive(Default)]
pub struct SharedCrds(Mutex<BTreeMap<String, Arc<tokio::sync::Mutex<Entry>>>>);

#[derive(Default)]
struct Entry {
    progress: Progress,
    /// How many interruptions there had been when it was last seen to be served.
    interruptions: usize,
    webhook: Option<Webhook>,
}

#[derive(Default, PartialEq)]
enum Progress {
    #[default]
    NotServed,
    WaitedOut,
    Served,
}

impl Context {
    /// Set-up: like [`Self::define`], for a check that neither changes the CRD nor minds that other
    /// checks write objects of it. It sees only its own.
    pub fn define_shared(&self, crd: Crd) -> Pending<'_, Resource> {
        Box::pin(async move { self.share(&crd, None).await })
    }

    /// Set-up: like [`Self::define_shared`], with a webhook that hands the objects of this check's
    /// namespace to the converter that is returned. Give one `crd` always the same `convert`.
    pub async fn define_converted(
        &self,
        crd: Crd,
        convert: Convert,
    ) -> Verdict<(Resource, Arc<Converter>)> {
        let converter = Arc::new(Converter::new(convert, self.journal.clone()));
        let crd = crd.with("/conversion/strategy", "Webhook");
        Ok((self.share(&crd, Some((convert, &converter))).await?, converter))
    }

    async fn share(
        &self,
        crd: &Crd,
        conversion: Option<(Convert, &Arc<Converter>)>,
    ) -> Verdict<Resource> {
        let mut definer = self.clone();
        definer.scope.group = format!("{}-{}.{DOMAIN}", self.scope.run, fingerprint(crd));
        definer.cleanup = self.shared.cleanup.clone();
        // Whichever check gets here first does the work, so it is no part of any one's tape.
        definer = definer.off_tape();
        let (_, resource) = definer.crd_manifest(crd);
        self.traces.add_versions(crd.served_versions().map(|version| resource.at(version)));

        let once = async {
            let entry = Arc::clone(
                self.shared.crds.0.lock().entry(definer.scope.group.clone()).or_default(),
            );
            let mut entry = entry.lock().await;
            let Entry { progress, interruptions, webhook } = &mut *entry;
            let mut crd = crd.clone();
            if let Some((convert, converter)) = conversion {
                let webhook = match webhook {
                    Some(webhook) => webhook,
                    None => {
                        let nobody = Self { journal: Journal::default(), ..definer.clone() };
                        webhook.insert(nobody.conversion_webhook(convert).await?)
                    }
                };
                webhook.delegate(self.namespace(), Arc::clone(converter));
                crd = crd.converted_by(webhook);
            }
            let so_far = self.shared.pulse.count();
            if *progress != Progress::Served {
                // One check has waited it out. The others only look whether it has come since.
                if *progress == Progress::WaitedOut {
                    definer.patience = Duration::ZERO;
                }
                let served =
                    definer.establish(&definer.crd_manifest(&crd).0, &resource, &crd).await;
                if matches!(&served, Err(Stop::Missed(missed)) if missed.waited_ms.is_some()) {
                    *progress = Progress::WaitedOut;
                }
                served?;
                *progress = Progress::Served;
            } else if *interruptions < so_far {
                // A restarted server builds the CRD's cache anew, and only when it is first asked.
                definer.in_turn(definer.wait_until_served(&resource, &crd)).await?;
            }
            *interruptions = so_far;
            Ok(())
        };
        let once = self.journal.tape.take(|| "a shared definition".to_owned(), once);
        self.set_up_showing(&crd.heading(), Some(crd.outline()), Box::pin(once)).await?;
        Ok(resource)
    }
}

pub(super) fn fingerprint(crd: &Crd) -> String {
    hex::encode(&Sha256::digest(crd.identity())[..4])
}
