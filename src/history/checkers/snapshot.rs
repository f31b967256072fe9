//! A list, paged or not, is one snapshot. That holds for stale lists too, at their own version.

use std::collections::BTreeMap;

use super::{Anomaly, Tally};
use crate::history::format::{Answer, Request};
use crate::history::ledger::Ledger;
use crate::history::model::{List, Op};

pub fn check(ledger: &Ledger) -> Tally {
    let mut tally = Tally::default();
    for op in ledger.history.ops_on(ledger.collection) {
        if let (Request::List { .. } | Request::Continue { .. }, Answer::Garbled(why)) =
            (op.request, &op.answer)
        {
            tally.judge(Some(Anomaly::new(format!("The reply {why}."), op.citation(), [])));
        } else if let Some(list) = ledger.history.list(op) {
            tally.judge(flaw(ledger, list));
        }
    }
    tally
}

fn flaw(ledger: &Ledger, list: List) -> Option<Anomaly> {
    let report = |culprit: &Op, flaw: String, evidence: Vec<_>| {
        let what = format!("The list at version {} {flaw}.", list.version);
        Some(Anomaly::new(
            what,
            culprit.citation(),
            [list.op.citation()].into_iter().chain(evidence),
        ))
    };
    let mut holders = BTreeMap::new();
    for (op, page) in list.calls().filter_map(|op| Some((op, op.page()?))) {
        if page.version != list.version {
            return report(op, format!("has a page at version {}", page.version), vec![]);
        }
        for item in &page.items {
            if let Some(first) = holders.insert(item.key, op) {
                return report(op, format!("holds k{} twice", item.key), vec![first.citation()]);
            }
            let when = (list.version, op.end);
            if let Some((flaw, evidence)) = ledger.disproves(item.key, Some(item), list.side, when)
            {
                return report(op, flaw, evidence);
            }
        }
    }

    let when = (list.version, list.last_call()?.end);
    let mut absent = ledger.keys().filter(|key| !holders.contains_key(key));
    let (flaw, evidence) = absent.find_map(|key| ledger.disproves(key, None, list.side, when))?;
    report(list.op, flaw, list.calls().map(Op::citation).chain(evidence).collect())
}
