//! What reports cost in memory: `cargo bench --bench reports`. It needs Linux's `/proc`.

#[expect(dead_code, reason = "one process is measured, and not its family")]
mod support;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use self::support::{KUBESEM, is_wanted, peak_memory};

fn main() -> Result<()> {
    if !is_wanted("reports") {
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    let ran = kubesem("run --cluster=local --strict --out .", folder).status()?;
    ensure!(ran.success(), "the run did not pass");
    let ten = as_ten_releases(folder)?;

    let size = fs::metadata(folder.join("results.json"))?.len() >> 20;
    println!("| On results of {size} MiB | Time | Peak memory | Goal |\n|---|--:|--:|--:|");
    for (what, arguments) in [
        ("`report`", "report results.json".to_owned()),
        ("`diff`", format!("diff {} {}", ten[0], ten[1])),
        ("A matrix of ten", format!("report {} --out .", ten.join(" "))),
        ("`--reference` of ten", format!("report --reference {} --out .", ten.join(" "))),
    ] {
        let (seconds, peak) = cost(kubesem(&arguments, folder))?;
        println!("| {what} | {seconds:.1} s | {peak} MiB | 200 MiB |");
    }
    Ok(())
}

/// Copies the results under ten releases, as a reference takes just one run of each.
fn as_ten_releases(folder: &Path) -> Result<Vec<String>> {
    let mut results: Value = serde_json::from_slice(&fs::read(folder.join("results.json"))?)?;
    let copy = |minor| {
        results["target"]["kubernetes"] = json!(format!("1.{minor}.0"));
        let name = format!("1.{minor}.json");
        fs::write(folder.join(&name), results.to_string())?;
        Ok(name)
    };
    (25..35).map(copy).collect()
}

/// In seconds, and in MiB at the peak.
fn cost(mut command: Command) -> Result<(f64, u64)> {
    let started = Instant::now();
    let (mut child, mut peak) = (command.spawn()?, 0);
    while child.try_wait()?.is_none() {
        peak = peak_memory(child.id()).unwrap_or(peak);
        thread::sleep(Duration::from_millis(2));
    }
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok((started.elapsed().as_secs_f64(), peak))
}

fn kubesem(arguments: &str, folder: &Path) -> Command {
    let mut command = Command::new(KUBESEM);
    command.args(arguments.split(' ')).current_dir(folder).stdout(Stdio::null());
    command
}
