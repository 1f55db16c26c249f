//! The command as a user meets it: its output, its files and its exit status.

mod agent;
mod diagnosis;
mod files;
mod formula;
mod games;
mod labels;
mod logic;
mod mail;
mod matching;
mod negotiate;
mod networks;
mod no_labels;
mod optimize;
mod output;
mod planning;
mod prove;
mod questions;
mod sequences;
mod solve;
mod swarm;
mod teaching;

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

const PENGUINS: &str = include_str!("../../../../examples/penguins.csv");

/// A folder that holds `penguins.csv`, in which commands run.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("penguins.csv", PENGUINS);
        desk
    }

    /// With `penguins.gum` too, which predicts the species.
    fn with_model() -> Self {
        let desk = Self::new();
        desk.text("learn penguins.csv --target species --trials 2");
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let names = fs::read_dir(self.0.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gumption"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    /// The standard output and standard error of a command that ends with this status.
    fn run(&self, line: &str, status: i32) -> (String, String) {
        let Output { status: found, stdout, stderr } = self.command(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(found.code(), Some(status), "{line}: {stderr}");
        (stdout, stderr)
    }

    fn text(&self, line: &str) -> String {
        self.run(line, 0).0
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json"))).unwrap()
    }

    /// Checks that a command fails with this status and cause, and prints no result.
    fn fails(&self, line: &str, status: i32, cause: &str) {
        let (stdout, stderr) = self.run(line, status);
        assert!(stdout.is_empty() && stderr.contains(cause), "{line}: {stderr}");
    }
}
