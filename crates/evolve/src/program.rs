//! Running another program as a trial: with no shell, for a limited time, and leaving nothing behind.

use std::{
    io::{self, Read},
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use gumption_core::Run;

/// Only so much of the end of each stream is kept.
const KEPT_BYTES: usize = 1 << 16;
/// How long to wait for a stream that a process outside the group still holds open.
const LINGER: Duration = Duration::from_millis(100);

/// How a program ended.
#[derive(Debug)]
pub struct Exit {
    /// Its status, unless it was killed because the run was over.
    pub status: Option<ExitStatus>,
    /// The end of its standard output.
    pub output: String,
    /// The end of its standard error.
    pub errors: String,
}

/// Ends a child when dropped, and on Unix all that it started.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = nix::sys::signal::killpg(
            nix::unistd::Pid::from_raw(self.0.id() as i32),
            nix::sys::signal::SIGKILL,
        );
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Reads a stream to its end on another thread, so that the child never waits for room in the pipe.
fn tail(mut stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut kept = Vec::new();
        while let Ok(1..) = stream.by_ref().take(KEPT_BYTES as u64).read_to_end(&mut kept) {
            kept.drain(..kept.len().saturating_sub(KEPT_BYTES));
        }
        sender.send(String::from_utf8_lossy(&kept).into_owned())
    });
    receiver
}

/// Runs a command until it ends or the run is over.
pub fn execute(command: &mut Command, run: &Run) -> io::Result<Exit> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut group, began) = (Group(command.spawn()?), Instant::now());
    let tails = [group.0.stdout.take().map(tail), group.0.stderr.take().map(tail)];
    let status = loop {
        match group.0.try_wait()? {
            None if !run.is_over() => {
                thread::sleep((began.elapsed() / 16).min(Duration::from_millis(10)))
            }
            status => break status,
        }
    };
    drop(group);
    let patience = if status.is_some() { 10 * LINGER } else { LINGER };
    let text = |tail: Option<Receiver<String>>| tail?.recv_timeout(patience).ok();
    let [output, errors] = tails.map(|own| text(own).unwrap_or_default());
    Ok(Exit { status, output, errors })
}
