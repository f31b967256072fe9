//! `--sample`: the user's own kinds, from files of objects and their CRDs.

mod absence;
mod conduct;
mod copies;
mod definition;
mod expected;
mod files;
mod folders;
mod harmless;
mod inert;
mod object;
mod offer;
mod once;
mod pruning;
mod ready;
mod serving;
mod surroundings;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;

pub use self::absence::Absence;
pub use self::copies::{CopyLease, EmptyCopies};
use self::definition::Names;
pub use self::definition::SampleCrd;
pub use self::expected::Fate;
pub use self::files::Place;
pub use self::harmless::is_never_copied;
pub use self::object::SampleObject;
pub use self::offer::Offer;
pub use self::ready::ReadyKinds;
pub use self::serving::is_of_kubernetes;
use super::standard_kinds;
use crate::system::usage::usage;

/// What follows an `@` to select every check that is about a sample.
pub const ALL: &str = "samples";

/// Each kind repeats every generic rule.
const MOST_KINDS: usize = 1000;

/// All that `--sample` and `--refused-sample` named.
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
    pub objects: Vec<Arc<SampleObject>>,
    /// If it has no CRD: a kind that has one among the samples, and nearly the same name.
    lookalike: Option<String>,
}

impl Samples {
    pub fn read(paths: &[PathBuf], refused: &[PathBuf]) -> Result<Self> {
        let (objects, passed_over) = files::objects(paths, refused)?;
        let (mut kinds, mut names) = (IndexMap::new(), Names::default());
        for object in objects {
            if SampleCrd::is_one(&object) {
                let crd = names.take_for(SampleCrd::new(object)?);
                SampleKind::entry(&mut kinds, &crd.resource.group, &crd.resource.kind)
                    .define(crd)?;
            } else {
                let kind = SampleKind::entry(&mut kinds, &object.group, &object.kind);
                kind.objects.push(Arc::new(object));
            }
        }
        if kinds.len() > MOST_KINDS {
            return Err(usage!("the samples are beyond the limit of {MOST_KINDS} kinds"));
        }

        let mut kinds: Vec<_> = kinds.into_values().collect();
        name_apart(&mut kinds);
        find_lookalikes(&mut kinds);
        let of_kinds = kinds.iter().flat_map(SampleKind::notices);
        let notices = passed_over.notice().into_iter().chain(of_kinds).collect();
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
        self.crd().is_some() || has_objects && !self.has_no_safe_copy()
    }

    /// Whether a copy would act on the whole cluster, whatever is taken out of it.
    fn has_no_safe_copy(&self) -> bool {
        is_never_copied(&self.group, &self.kind) && inert::recipe(&self.group, &self.kind).is_none()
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
        if self.crds.is_empty() && self.has_no_safe_copy() {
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
        let mut all = self.crds.iter().map(|it| &**it).chain(self.objects.iter().map(|it| &**it));
        if let Some(SampleObject { kind, name, place, .. }) =
            all.find(|it| it.is_too_large_to_apply())
        {
            notices.push(format!(
                "The {kind} `{name}` at {place} is over 256 KiB, so client-side `kubectl apply` \
                 is refused. Use `kubectl apply --server-side` or `kubectl create`."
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
        let (crds, objects, lookalike) = Default::default();
        entry.or_insert(Self { name, group, kind, crds, objects, lookalike })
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
    let mut names = UniqueNames::default();
    for (kind, plural) in kinds.iter_mut().zip(&plurals) {
        let name = match kind.group.as_str() {
            _ if plurals.iter().filter(|other| *other == plural).count() == 1 => plural.clone(),
            "" => format!("{plural}.core"),
            group => format!("{plural}.{group}"),
        };
        kind.name = names.take(&name);
    }
}

/// No server can suggest these, since it has only a copy of each CRD, in another group.
fn find_lookalikes(kinds: &mut [SampleKind]) {
    let defined = kinds.iter().filter(|it| it.crd().is_some());
    let defined = Vec::from_iter(defined.map(|it| (it.group.clone(), it.kind.clone())));
    for typed in kinds.iter_mut().filter(|it| it.crds.is_empty()) {
        let near = defined.iter().filter_map(|(group, kind)| {
            if *group == typed.group {
                Some((absence::slips(&typed.kind, kind)?, kind.clone()))
            } else if *kind == typed.kind {
                Some((absence::slips(&typed.group, group)?, format!("{kind} of {group}")))
            } else {
                None
            }
        });
        typed.lookalike = near.min().map(|(_, name)| name);
    }
}

/// Any text as a segment of an id.
pub fn segment(text: &str) -> String {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let segment = words.collect::<Vec<_>>().join("-").to_lowercase();
    if segment.is_empty() { "unnamed".to_owned() } else { segment }
}

/// The names that are taken, each with the last number that was tried after it.
#[derive(Default)]
pub struct UniqueNames(HashMap<String, usize>);

impl UniqueNames {
    /// `name`, with a number if it is taken already.
    pub fn take(&mut self, name: &str) -> String {
        let mut unique = name.to_owned();
        while self.0.contains_key(&unique) {
            let number = self.0.entry(name.to_owned()).or_default();
            *number += 1;
            unique = format!("{name}-{number}");
        }
        self.0.insert(unique.clone(), 1);
        unique
    }
}
