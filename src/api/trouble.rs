//! What goes wrong on kubesem's side, and so is never held against the server.

use std::fmt;

/// Ends a run.
#[derive(Clone, Debug)]
pub enum Trouble {
    /// With why they could not be renewed.
    LostCredentials(String),
    OutOfFiles,
}

/// The server refused a request for credentials that have since been renewed. It travels as an
/// error, so that no poll repeats it and no check can take it for an answer.
#[derive(Debug)]
pub struct Lapse;

impl Lapse {
    /// How often one piece of work is started again for a lapse.
    pub const MOST: usize = 2;
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LostCredentials(why) => {
                write!(f, "the server refuses the credentials (401), and {why}")
            }
            Self::OutOfFiles => f.write_str(
                "kubesem has too many open files. Raise `ulimit -n`, or run less at once with \
                 `--jobs` or `--clients`",
            ),
        }
    }
}

impl fmt::Display for Lapse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("kubesem's credentials kept lapsing (401) soon after they were renewed")
    }
}

impl std::error::Error for Trouble {}

impl std::error::Error for Lapse {}
