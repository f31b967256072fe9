//! What goes wrong on kubesem's side, and so is never held against the server.

use std::fmt;

/// A failure that ends the run.
#[derive(Clone, Debug)]
pub enum ClientFailure {
    /// The credentials could not be renewed, for this reason.
    LostCredentials(String),
    OutOfFiles,
}

/// The server refused a request for credentials that have since been renewed.
#[derive(Debug)]
pub struct CredentialsLapsed;

impl CredentialsLapsed {
    /// How many times one request or check is restarted because credentials expired.
    pub const MOST: usize = 2;
}

impl fmt::Display for ClientFailure {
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

impl fmt::Display for CredentialsLapsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("kubesem's credentials kept lapsing (401) soon after they were renewed")
    }
}

impl std::error::Error for ClientFailure {}

impl std::error::Error for CredentialsLapsed {}
