//! The checkers against histories: written by hand, simulated, and simulated and then corrupted.

mod corrupted;
mod files;
mod scripted;

use std::collections::BTreeSet;

use super::format::{Header, Line, Side};
use super::model::History;
use super::simulation::Simulation;
use super::{Guarantee, StressResults};

const WATCHERS: &[Option<Side>] = &[None, None, Some(Side::Left)];
const SIMULATION: Simulation =
    Simulation { seed: 0, calls: 500, unanswered: 0.0, watchers: WATCHERS };

fn lines_of(simulation: Simulation) -> Vec<Line> {
    let mut lines = Vec::new();
    simulation.run(|line| lines.push(line));
    lines
}

fn history(header: Header, lines: &[Line]) -> History {
    let mut history = History::new(header);
    lines.iter().for_each(|line| history.add(line.clone()).unwrap());
    history
}

fn judge(lines: &[Line]) -> StressResults {
    StressResults::of(&history(SIMULATION.header(), lines))
}

fn broken(findings: &StressResults) -> BTreeSet<Guarantee> {
    findings.guarantees.iter().filter(|it| it.violations > 0).map(|it| it.name).collect()
}

fn stories(findings: &StressResults) -> String {
    let examples = findings.guarantees.iter().flat_map(|finding| &finding.examples);
    examples.map(|it| format!("{}\n{}\n", it.what, it.lines().join("\n"))).collect()
}

#[test]
fn a_correct_server_passes_with_every_guarantee_judged() {
    for seed in 0..10 {
        let findings = judge(&lines_of(Simulation { seed, calls: 1500, ..SIMULATION }));
        assert_eq!(findings.violations, 0, "seed {seed}: {}", stories(&findings));
        assert!(findings.guarantees.iter().all(|it| it.judged > 0), "seed {seed}");
        assert_eq!(findings.doubts, [""; 0], "seed {seed}");
    }
}

/// The fewer watchers, the fewer unanswered calls are ever cleared up.
#[test]
fn unanswered_calls_raise_no_alarm_whoever_is_watching_and_wherever_the_history_ends() {
    let crews: [&[_]; 4] = [WATCHERS, &[None], &[Some(Side::Left), Some(Side::Right)], &[]];
    for seed in 0..120 {
        let (watchers, unanswered) =
            (crews[seed as usize % 4], [0.02, 0.2, 0.6][seed as usize % 3]);
        let lines = lines_of(Simulation { seed, unanswered, watchers, ..SIMULATION });
        for end in [lines.len(), fastrand::Rng::with_seed(seed).usize(..lines.len())] {
            let findings = judge(&lines[..end]);
            assert_eq!(findings.violations, 0, "seed {seed} to {end}: {}", stories(&findings));
        }
    }
}

#[test]
fn a_workload_that_achieved_nothing_is_in_doubt() {
    let unanswered = Simulation { unanswered: 2.0, ..SIMULATION };
    for lines in [Vec::new(), lines_of(Simulation { watchers: &[], ..unanswered })] {
        let findings = judge(&lines);
        assert_eq!(findings.violations, 0);
        assert!(findings.doubts[0].contains("nothing happened to judge"), "{:?}", findings.doubts);
    }
}
