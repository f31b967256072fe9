//! A server may get a rule right for most kinds and wrong for one, so these rules are tried on
//! every kind that discovery lists.
//!
//! A check goes on after a kind has broken its rule, and names each one that did. It passes over a
//! kind that is waived, that the user has no right to, that the cluster's admission refuses, or
//! whose aggregated server or conversion webhook is down. Its transcript says so.

mod choices;
mod paths;
mod reads;
mod writable;
mod writes;

use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    [reads::checks(), writes::checks(), choices::checks(), paths::checks()].concat()
}
