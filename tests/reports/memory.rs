//! Evidence stays on disk, however much of it there is.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, iter, thread};

use serde_json::{Value, json};

use crate::support::{Desk, KUBESEM, Output, assert_has, stored_run};

/// A run of 50 passing checks. Their notes cannot be compressed, and go whole into every page.
fn passing_run(release: &str, notes_in_each: usize) -> Value {
    let mut run = stored_run();
    let checks = run["checks"].as_array().unwrap();
    let passed = checks.iter().find(|check| check["outcome"] == "pass").unwrap();
    let note = || {
        let text: String = iter::repeat_with(fastrand::alphabetic).take(190).collect();
        json!({"atMs": 0, "phase": "experiment", "type": "note", "text": text})
    };
    let check = |number| {
        let mut check = passed.clone();
        check["id"] = json!(format!("gc::notes::number-{number}"));
        check["evidence"] = iter::repeat_with(note).take(notes_in_each).collect();
        check
    };
    run["checks"] = (0..50).map(check).collect();
    run["target"]["kubernetes"] = json!(release);
    run
}

fn desk(notes_in_each: usize) -> Desk {
    Desk::with(&["1.33.0", "1.34.0"].map(|release| passing_run(release, notes_in_each)))
}

/// The most memory that a command held, in KiB.
fn peak(desk: &Desk, arguments: &str) -> u64 {
    let mut child = desk.command(arguments).stdout(Stdio::null()).spawn().unwrap();
    let so_far = |pid| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
    };
    let mut peak = None;
    while child.try_wait().unwrap().is_none() {
        peak = so_far(child.id()).or(peak);
        thread::sleep(Duration::from_millis(1));
    }
    assert!(child.wait().unwrap().success(), "{arguments} failed");
    peak.unwrap()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it reads /proc")]
fn memory_does_not_grow_with_the_evidence_of_passing_checks() {
    let (small, large) = (desk(50), desk(600));
    for command in [
        "report 0.json",
        "diff 0.json 1.json",
        "report 0.json 1.json --out .",
        "report --reference 0.json 1.json --out .",
    ] {
        let (before, after) = (peak(&small, command), peak(&large, command));
        assert!(after < before + 3 * 1024, "`{command}` went from {before} to {after} KiB");
    }
    // So any page that was held whole would have shown.
    for page in ["report.html", "junit.xml", "matrix.html", "exchanges.json"] {
        assert!(large.read(page).len() > small.read(page).len() + (4 << 20), "{page}");
    }
    let transcripts =
        |desk: &Desk| desk.files_in("report").values().map(String::len).sum::<usize>();
    assert!(transcripts(&large) > transcripts(&small) + (4 << 20));
}

#[test]
fn a_temporary_folder_without_room_gives_an_error_and_no_page() {
    let desk = desk(10);
    let mut absent = desk.command("report 0.json");
    absent.env("TMPDIR", desk.path("absent"));
    // To the writer, a limit on the size of files is like a full disk.
    let mut full = Command::new("sh");
    let limited = r#"trap '' XFSZ && ulimit -f 8 && exec "$0" report "$1""#;
    full.args(["-c", limited, KUBESEM]).arg(desk.path("0.json"));

    for mut command in [absent, full] {
        let output = Output::of(&mut command);
        assert_eq!((output.code, output.stderr.lines().count()), (3, 1), "{}", output.stderr);
        assert_has(&output.stderr, "set TMPDIR to a folder with room");
        assert!(!desk.path("report.md").exists());
    }
}
