//! How long calls took, over the course of a history.

use super::format::{Answer, Micros};
use super::model::History;
use crate::model::stress::{Interval, Latency};

/// About as many as a chart has room for.
const MOST_INTERVALS: u64 = 150;

/// The shortest round length that covers the history in few enough intervals.
pub fn interval_ms(history: &History) -> u64 {
    let least = history.length / 1000 / MOST_INTERVALS + 1;
    let power = 10_u64.pow(least.ilog10());
    [1, 2, 5].map(|it| it * power).into_iter().find(|it| *it >= least).unwrap_or(10 * power)
}

pub fn intervals(history: &History, interval_ms: u64) -> Vec<Interval> {
    let place = |at: Micros| (at / 1000 / interval_ms) as usize;
    let mut calls = vec![(Vec::new(), 0); place(history.length) + 1];
    for op in &history.ops {
        let (took, unknown) = &mut calls[place(op.start)];
        match op.answer {
            Answer::Unknown(_) | Answer::Garbled(_) => *unknown += 1,
            _ => took.push(op.end - op.start),
        }
    }
    let interval = |(took, unknown): (Vec<_>, _)| Interval {
        answered: took.len(),
        unknown,
        latency: latency(took),
    };
    calls.into_iter().map(interval).collect()
}

fn latency(mut took: Vec<Micros>) -> Option<Latency> {
    took.sort_unstable();
    let max = *took.last()?;
    let percentile = |percent: usize| took[(took.len() * percent).div_ceil(100) - 1];
    Some(Latency { median: percentile(50), p99: percentile(99), max })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_the_least_time_that_so_many_calls_kept_to() {
        let of_200 = Latency { median: 100, p99: 198, max: 200 };
        assert_eq!(latency((1..=200).rev().collect()), Some(of_200));
        assert_eq!(latency(vec![7]), Some(Latency { median: 7, p99: 7, max: 7 }));
        assert_eq!(latency(Vec::new()), None);
    }
}
