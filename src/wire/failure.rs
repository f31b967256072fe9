//! What goes wrong on kubesem's side, and so is never held against the server.

/// A failure that ends the run.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ClientFailure {
    /// The credentials could not be renewed, for this reason.
    #[error("the server refuses the credentials (401), and {0}")]
    LostCredentials(String),
    #[error(
        "kubesem has too many open files. Raise `ulimit -n`, or run less at once with \
         `--jobs` or `--clients`"
    )]
    OutOfFiles,
}

/// The server refused a request for credentials that have since been renewed.
#[derive(Debug, thiserror::Error)]
#[error("kubesem's credentials kept lapsing (401) soon after they were renewed")]
pub struct CredentialsLapsed;

impl CredentialsLapsed {
    /// How many times one request or check is restarted because credentials expired.
    pub const MOST: usize = 2;
}
