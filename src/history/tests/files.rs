//! Reading histories, whole, cut off and damaged.

use fastrand::Rng;

use super::{SIMULATION, lines_of};
use crate::history::StressResults;
use crate::history::read::parse;
use crate::history::simulation::Simulation;

fn file() -> String {
    let lines = lines_of(Simulation { calls: 100, unanswered: 0.1, ..SIMULATION });
    let lines = lines.iter().map(|line| serde_json::to_string(line).unwrap() + "\n");
    serde_json::to_string(&SIMULATION.header()).unwrap() + "\n" + &lines.collect::<String>()
}

fn error(text: &str) -> (usize, String) {
    let (line, why) = parse(text.as_bytes()).err().unwrap();
    (line, why.to_string())
}

#[test]
fn a_file_may_be_cut_off_at_any_byte_after_its_first_line() {
    let (file, mut rng) = (file(), Rng::with_seed(1));
    assert!(StressResults::of(&parse(file.as_bytes()).unwrap()).complete);
    for _ in 0..100 {
        let end = rng.usize(file.find('\n').unwrap()..file.len() - 1);
        let findings = StressResults::of(&parse(&file.as_bytes()[..end]).unwrap());
        assert_eq!((findings.violations, findings.complete), (0, false), "cut at {end}");
    }
}

#[test]
fn an_error_gives_the_line_and_the_cause() {
    let header = serde_json::to_string(&SIMULATION.header()).unwrap();
    let call = r#"[5,{"call":{"id":1,"client":1,"server":0,"collection":0,"request":{"get":{"key":0,"stale":false}}}}]"#;
    for (third, cause) in [
        ("[9,{\"reply\"", "EOF while parsing"),
        (r#"[9,{"reply":{"to":2,"answer":"missing"}}]"#, "call 2 has not been made"),
        (r#"[9,{"reply":{"to":1,"answer":"deleted"}}]"#, "no answer to what call 1 asked"),
        (r#"[4,{"reply":{"to":1,"answer":"missing"}}]"#, "the time 4 is out of order"),
        (r#"[9,{"event":{"watch":1,"event":{"bookmark":3}}}]"#, "call 1 is not an open watch"),
        (r#"[9,"healed"]"#, "no fault to heal"),
        (call, "expected call 2"),
    ] {
        let (line, why) = error(&format!("{header}\n{call}\n{third}\n"));
        assert!(line == 3 && why.contains(cause), "{line}: {why}");
    }
    assert!(error("").1.contains("not a history"));
    assert!(error("{\"kubesemHistory\": 2}\n").1.contains("is in format 2"));
}

#[test]
fn blank_lines_are_passed_over_and_counted() {
    let spaced = format!("\n{}\n", file().replace('\n', "\r\n \r\n"));
    let history = parse(spaced.as_bytes()).unwrap();
    assert!(StressResults::of(&history).complete);
    assert_eq!(history.ops.len(), parse(file().as_bytes()).unwrap().ops.len());
    assert_eq!(error(&format!("{spaced}[]\n")).0, spaced.lines().count() + 1);
}

#[test]
fn no_number_in_a_file_makes_a_checker_panic() {
    let (file, mut rng) = (file(), Rng::with_seed(2));
    let numbers: Vec<_> =
        regex::Regex::new(r"\d+").unwrap().find_iter(&file).map(|it| it.range()).collect();
    let mut anomalies = 0;
    for _ in 0..300 {
        let mut damaged = file.clone();
        let number = [0, 1, 255, rng.u64(..300), u64::from(u32::MAX), u64::MAX][rng.usize(..6)];
        damaged.replace_range(numbers[rng.usize(..numbers.len())].clone(), &number.to_string());
        if let Ok(history) = parse(damaged.as_bytes()) {
            let findings = StressResults::of(&history);
            crate::report::html::stress(&findings).unwrap();
            anomalies += findings.violations.min(1);
        }
    }
    assert!(anomalies > 40, "only {anomalies} reached a checker");
}
