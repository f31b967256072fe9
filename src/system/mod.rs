//! What kubesem needs from the machine it runs on. Nothing here knows about Kubernetes.

pub mod engine;
pub mod files;
pub mod input;
pub mod json;
pub mod open_files;
pub mod pki;
pub mod ports;
pub mod process;
pub mod scratch;
pub mod secrets;
pub mod spool;
pub mod terminal;
pub mod usage;
pub mod words;

/// Six random characters that are safe in any name.
pub fn random_id() -> String {
    // No vowels, so that no id spells a word.
    const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
    (0..6).map(|_| char::from(ALPHABET[fastrand::usize(..ALPHABET.len())])).collect()
}

/// Whether `text` is up to `longest` lower-case letters, digits and inner hyphens.
pub fn is_dns_label(text: &str, longest: usize) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (1..=longest).contains(&text.len())
        && text.chars().all(is_allowed)
        && text.trim_matches('-') == text
}
