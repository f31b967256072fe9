//! Child processes that do not outlive kubesem.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt as _;
use std::path::Path;
use std::process::{Command, ExitStatus, Output, Stdio};

use anyhow::{Context as _, Result, anyhow};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};

/// A command whose process may outlive kubesem.
///
/// It gets a process group of its own, so that Ctrl-C reaches kubesem alone, which may still need
/// the child to clean up.
pub fn detached(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.process_group(0).stdin(Stdio::null());
    command
}

/// A command whose process the kernel kills when kubesem dies, even of SIGKILL.
///
/// The kernel sends the signal when the spawning *thread* ends, so never spawn it from
/// `spawn_blocking`.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = detached(program);
    die_with_parent(&mut command);
    command
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "`pre_exec` is the only way to act between fork and exec")]
fn die_with_parent(command: &mut Command) {
    use rustix::process::{getpid, getppid, set_parent_process_death_signal};

    let parent = getpid();
    let tie = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        // The parent may have died before the tie was made.
        if getppid() == Some(parent) { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
    };
    // SAFETY: `tie` makes two system calls, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(tie) };
}

#[cfg(not(target_os = "linux"))]
fn die_with_parent(_: &mut Command) {}

/// Runs a command to its end, whatever its exit status. Dropping the future kills it, and its
/// children.
pub async fn run(command: Command, input: &[u8]) -> Result<Output> {
    let program = Path::new(command.get_program()).to_owned();
    let mut child = tokio::process::Command::from(command)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("cannot start {}", program.display()))?;

    let group = KillGroupOnDrop::of(&child);
    let stdin = child.stdin.take();
    let feed = async move {
        // If the child exits without reading, its exit status reports the problem.
        _ = stdin?.write_all(input).await;
        Some(())
    };
    let (_, output) = tokio::join!(feed, child.wait_with_output());
    std::mem::forget(group);
    Ok(output?)
}

/// How a command ended, and its standard output, which may have `most` bytes. Its other streams are
/// left as they are. Dropping the future kills it, and the process group that it leads.
pub async fn read_output(mut command: Command, most: u64) -> io::Result<(ExitStatus, Vec<u8>)> {
    command.stdout(Stdio::piped());
    let mut child = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
    let (group, mut output) = (KillGroupOnDrop::of(&child), Vec::new());
    let stdout = child.stdout.take().expect("it is piped");
    if stdout.take(most + 1).read_to_end(&mut output).await? as u64 > most {
        return Err(io::Error::other(format!("it printed more than {most} bytes")));
    }
    let status = child.wait().await?;
    std::mem::forget(group);
    Ok((status, output))
}

/// Runs a command that must succeed, and that may leave a daemon behind. A pipe for its output
/// would stay open for as long as the daemon lives.
pub async fn launch(mut command: Command) -> Result<()> {
    let (name, log) = (name_of(&command), tempfile::NamedTempFile::new()?);
    command.stdout(log.as_file().try_clone()?).stderr(log.as_file().try_clone()?);
    let child = tokio::process::Command::from(command).kill_on_drop(true).spawn();
    let mut child = child.with_context(|| format!("cannot start {name}"))?;

    let group = KillGroupOnDrop::of(&child);
    let status = child.wait().await?;
    std::mem::forget(group);
    if status.success() { Ok(()) } else { Err(failure(&name, status, &std::fs::read(log)?)) }
}

/// Programs such as kind and apt-get do their work in children of their own.
struct KillGroupOnDrop(Option<Pid>);

impl KillGroupOnDrop {
    fn of(leader: &tokio::process::Child) -> Self {
        Self(leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)))
    }
}

impl Drop for KillGroupOnDrop {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// The standard output of a command that must succeed.
pub async fn stdout(command: Command) -> Result<String> {
    let name = name_of(&command);
    let output = run(command, b"").await?;
    if !output.status.success() {
        let said = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        return Err(failure(&name, output.status, said));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn name_of(command: &Command) -> String {
    Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string()
}

fn failure(name: &str, status: ExitStatus, said: &[u8]) -> anyhow::Error {
    anyhow!("{name} failed ({status}):\n{}", tail(&String::from_utf8_lossy(said)))
}

/// The end of a log, indented and with long lines cut, for quoting in a message.
pub fn tail(log: &str) -> String {
    let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    let quote = |line: &&str| format!("    {}", console::truncate_str(line, 400, "…"));
    lines[lines.len().saturating_sub(12)..].iter().map(quote).collect::<Vec<_>>().join("\n")
}

/// Words joined so that a shell reads them back unchanged. A `=` alone needs no quotes.
pub fn command_line(words: impl IntoIterator<Item: AsRef<str>>) -> String {
    let quote = |word: &str| word.split('=').map(shell_words::quote).collect::<Vec<_>>().join("=");
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_shell_reads_quoted_words_back_unchanged() {
        let words = ["plain", "", "a b", "it's", "$(id)", "`id`", "--flag=a;b", "*", "two\nlines"];
        let mut shell = command("sh");
        shell.arg("-c").arg(format!("printf '%s|' {}", command_line(words)));
        assert_eq!(stdout(shell).await.unwrap(), format!("{}|", words.join("|")));
    }

    #[tokio::test]
    async fn a_launch_is_over_while_its_daemon_lives() {
        let folder = tempfile::tempdir().unwrap();
        let mut shell = command("sh");
        shell.args(["-c", "sleep 600 & echo $! > pid"]).current_dir(&folder);
        launch(shell).await.unwrap();

        let pid = std::fs::read_to_string(folder.path().join("pid")).unwrap();
        let daemon = Pid::from_raw(pid.trim().parse().unwrap()).unwrap();
        rustix::process::kill_process(daemon, Signal::KILL).expect("it should be alive");
    }

    #[tokio::test]
    async fn a_failure_quotes_the_end_of_standard_error() {
        let mut shell = command("sh");
        shell.args(["-c", "seq 100 >&2; exit 7"]);
        let message = stdout(shell).await.unwrap_err().to_string();
        assert!(message.starts_with("sh failed (exit status: 7):\n    89\n"), "{message}");
        assert!(message.ends_with("    100"), "{message}");
    }
}
