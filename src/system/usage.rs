//! Mistakes in what the user asked for, which have an exit status of their own.

/// A wrong flag, name or input file. The text names the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// Formats a [`UsageError`] as an `anyhow::Error`.
macro_rules! usage {
    ($($message:tt)*) => {
        anyhow::Error::new($crate::system::usage::UsageError(format!($($message)*)))
    };
}
pub(crate) use usage;

/// The candidate that `typed` was most likely meant to be.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    // Someone who leaves out the start of an id is nearer to it than edit distance says.
    candidates.into_iter().min_by_key(|candidate| {
        let candidate = candidate.to_lowercase();
        (!candidate.ends_with(&typed), strsim::damerau_levenshtein(&typed, &candidate))
    })
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn suggests_the_closest_spelling_or_the_id_that_ends_so() {
        let ids = ["gc", "watch", "watch::bookmarks", "patch"];
        assert_eq!(nearest("wacth", ids), Some("watch"));
        assert_eq!(nearest("GC", ids), Some("gc"));
        assert_eq!(nearest("bookmarks", ids), Some("watch::bookmarks"));
    }
}
