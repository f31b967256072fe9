//! `--sample`: the user's own kinds, from files of objects and their CRDs.

mod conduct;
mod copies;
mod definition;
mod files;
mod harmless;
mod object;
mod offer;
mod once;
mod pruning;
mod ready;
mod serving;
mod surroundings;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;

pub use self::copies::{CopyLease, EmptyCopies};
use self::definition::Names;
pub use self::definition::SampleCrd;
pub use self::files::Place;
pub use self::harmless::is_never_copied;
pub use self::object::{Fate, SampleObject};
pub use self::offer::Offer;
pub use self::ready::ReadyKinds;
use super::standard_kinds;

/// What follows an `@` to select every check that is about a sample.
pub const ALL: &str = "samples";

/// All that `--sample` named.
#[derive(Default)]
pub struct Samples {
    pub kinds: Vec<Arc<SampleKind>>,
    /// What is not tested as it was written.
    pub notices: Vec<String>,
}

/// One kind of the user's.
pub struct SampleKind {
    /// What follows the `@` in an id.
    pub name: String,
    pub group: String,
    pub kind: String,
    /// At most one of these is meant to install.
    pub crds: Vec<SampleCrd>,
    pub objects: Vec<SampleObject>,
}

impl Samples {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let (mut kinds, mut names) = (IndexMap::new(), Names::default());
        for (place, json) in files::objects(paths)? {
            let object = SampleObject::new(place, json)?;
            if SampleCrd::is_one(&object) {
                let crd = names.take_for(SampleCrd::new(object)?);
                SampleKind::entry(&mut kinds, &crd.resource.group, &crd.resource.kind)
                    .define(crd)?;
            } else {
                SampleKind::entry(&mut kinds, &object.group, &object.kind).objects.push(object);
            }
        }

        let mut kinds: Vec<_> = kinds.into_values().collect();
        name_apart(&mut kinds);
        let notices = kinds.iter().flat_map(SampleKind::notices).collect();
        Ok(Self { kinds: kinds.into_iter().map(Arc::new).collect(), notices })
    }
}

impl SampleKind {
    /// The CRD that defines it, if that is among the samples.
    pub fn crd(&self) -> Option<&SampleCrd> {
        self.crds.iter().find(|crd| crd.is_meant_to_install())
    }

    /// Whether there is anything to try a generic rule with.
    pub fn has_specimens(&self) -> bool {
        let has_objects = self.objects.iter().any(|it| it.expected != Fate::Refused);
        self.crd().is_some() || has_objects && !is_never_copied(&self.group, &self.kind)
    }

    /// Whether an object has a `status` that a create may pass over.
    pub fn leaves_status_untried(&self, object: &SampleObject) -> bool {
        let version = self.crd().and_then(|crd| crd.served(&object.version));
        object.has_a_status() && version.is_none_or(|it| it["subresources"]["status"].is_object())
    }

    /// What the checks leave out.
    fn notices(&self) -> Vec<String> {
        let (kind, mut notices) = (&self.kind, Vec::new());
        if let Some(crd) = self.crd().filter(|crd| crd.has_webhook()) {
            notices.push(format!(
                "`{}` is tested only in its storage version, {}: its conversion webhook is not \
                 there to be called.",
                crd.name, crd.resource.version,
            ));
        }
        if self.crds.is_empty() && is_never_copied(&self.group, kind) {
            notices.push(format!(
                "The generic rules are not tried on {kind}: a copy would act on the whole cluster."
            ));
        }
        if let Some(first) = self.objects.iter().find(|it| self.leaves_status_untried(it)) {
            notices.push(format!(
                "The `status` of a {kind}, as at {}, is not tried: a create does not write it.",
                first.place,
            ));
        }
        notices
    }

    /// Whether upstream serves this with the same code as the standard kind of that name.
    pub fn is_served_like(&self, standard: &str) -> bool {
        match self.crd().map(|crd| crd.resource.namespaced) {
            Some(true) => standard == "widgets",
            Some(false) => standard == "clusterwidgets",
            // Leases have next to no code of their own, so their bugs are the generic registry's.
            None => standard == self.plural() || standard == "leases",
        }
    }

    /// Ids are needed before there is a server to ask, so without a CRD this follows the convention.
    pub fn plural(&self) -> String {
        if let Some(crd) = self.crd().or(self.crds.first()) {
            return segment(&crd.resource.plural);
        }
        let kind = self.kind.to_lowercase();
        match kind.strip_suffix('y') {
            _ if kind == "endpoints" => kind,
            Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
            _ if ["s", "x", "ch", "sh"].iter().any(|end| kind.ends_with(end)) => {
                format!("{kind}es")
            }
            _ => format!("{kind}s"),
        }
    }

    fn entry<'a>(
        kinds: &'a mut IndexMap<(String, String), Self>,
        group: &str,
        kind: &str,
    ) -> &'a mut Self {
        let (name, group, kind) = (String::new(), group.to_owned(), kind.to_owned());
        let entry = kinds.entry((group.clone(), kind.clone()));
        entry.or_insert(Self { name, group, kind, crds: Vec::new(), objects: Vec::new() })
    }

    fn define(&mut self, crd: SampleCrd) -> Result<()> {
        match self.crd().filter(|_| crd.is_meant_to_install()) {
            Some(first) if first.json["spec"] == crd.json["spec"] => {}
            Some(first) => {
                let (kind, place) = (&self.kind, &first.place);
                return Err(crd.place.fault(format!("{kind} is defined otherwise at {place}")));
            }
            None => self.crds.push(crd),
        }
        Ok(())
    }
}

/// Names each kind by its plural, with its group where that alone is taken.
fn name_apart(kinds: &mut [SampleKind]) {
    let standard = standard_kinds().into_iter().map(|kind| kind.name().to_owned());
    let plurals: Vec<_> =
        kinds.iter().map(SampleKind::plural).chain(standard).chain([ALL.to_owned()]).collect();
    let mut taken = BTreeSet::new();
    for (kind, plural) in kinds.iter_mut().zip(&plurals) {
        let name = match kind.group.as_str() {
            _ if plurals.iter().filter(|other| *other == plural).count() == 1 => plural.clone(),
            "" => format!("{plural}.core"),
            group => format!("{plural}.{group}"),
        };
        kind.name = unused(&name, &mut taken);
    }
}

/// Any text as a segment of an id.
pub fn segment(text: &str) -> String {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let segment = words.collect::<Vec<_>>().join("-").to_lowercase();
    if segment.is_empty() { "unnamed".to_owned() } else { segment }
}

/// `name`, with a number if it is `taken` already.
pub fn unused(name: &str, taken: &mut BTreeSet<String>) -> String {
    let mut candidates = [name.to_owned()].into_iter().chain((2..).map(|n| format!("{name}-{n}")));
    candidates.find(|it| taken.insert(it.clone())).unwrap_or_default()
}
