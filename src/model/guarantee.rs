//! The guarantees that a history is held against.

use serde::Serialize;

use super::Verb;

/// What the API promises under concurrency. A breach of one often breaks later ones too.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::EnumIter,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Guarantee {
    DurableWrites,
    NoLostUpdate,
    Linearizable,
    ListIsSnapshot,
    WatchIsOrdered,
    WatchHasNoRepeats,
    WatchHasNoGaps,
    WatchIsTruthful,
    WatchResumes,
    WatchIsPrompt,
    BookmarkSkipsNothing,
    ListThenWatch,
    EtcdAgrees,
}

impl Guarantee {
    /// The requests whose wrong answers would break it.
    pub fn verbs(self) -> &'static [Verb] {
        use Verb::{Create, Delete, Get, List, Patch, Update, Watch};
        match self {
            Self::DurableWrites | Self::NoLostUpdate | Self::EtcdAgrees => {
                &[Create, Update, Patch, Delete]
            }
            Self::Linearizable => &[Get, List, Update, Patch],
            Self::ListIsSnapshot => &[List],
            Self::ListThenWatch => &[List, Watch],
            Self::WatchIsOrdered
            | Self::WatchHasNoRepeats
            | Self::WatchHasNoGaps
            | Self::WatchIsTruthful
            | Self::WatchResumes
            | Self::WatchIsPrompt
            | Self::BookmarkSkipsNothing => &[Watch],
        }
    }

    pub fn statement(self) -> &'static str {
        match self {
            Self::DurableWrites => "A write that was acknowledged stays until another replaces it.",
            Self::NoLostUpdate => {
                "Each write builds on the one before it, and a precondition holds only for the \
                 current version."
            }
            Self::Linearizable => {
                "Writes and fresh reads take effect at one instant between call and reply, in the \
                 order of their versions."
            }
            Self::ListIsSnapshot => {
                "A list, paged or not, is the collection as it was at the list's version."
            }
            Self::WatchIsOrdered => "A watch delivers changes in the order that they were made.",
            Self::WatchHasNoRepeats => "A watch delivers no change twice.",
            Self::WatchHasNoGaps => "A watch passes over no change that matches its selector.",
            Self::WatchIsTruthful => {
                "Each event is a change that happened, with the right type and the right object."
            }
            Self::WatchResumes => {
                "A watch that is opened at a version starts with the first change after it."
            }
            Self::WatchIsPrompt => {
                "While the server is answering, an open watch is told of a change in good time."
            }
            Self::BookmarkSkipsNothing => {
                "A bookmark comes only after every change up to its version."
            }
            Self::ListThenWatch => {
                "A list, and the events that follow its version, add up to the true state."
            }
            Self::EtcdAgrees => {
                "etcd's own history has the changes that the API showed, at the same versions, and \
                 no others."
            }
        }
    }
}
