//! The `wavesmith` program, as its users call it. Tests that name a bug of LLVM 22 use Debian's, since the Rust
//! toolchain's moves on.

mod bad_input;
mod check;
mod fuzz;
mod planted;
mod reduce;
mod run;

use serde_json::Value;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    /// One field of each entry in one of the JSON's lists.
    pub fn column(&self, list: &str, field: &str) -> Vec<String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.json()[list].as_array().unwrap().iter().map(|entry| text(&entry[field])).collect()
    }
}

/// An empty folder to work in, with the test kernels.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Desk {
        let desk = Desk(TempDir::new().unwrap());
        for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels").read_dir().unwrap().flatten() {
            std::fs::copy(entry.path(), desk.path().join(entry.file_name())).unwrap();
        }
        desk
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path().join(file)).unwrap()
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path().join(file), contents).unwrap();
    }

    pub fn script(&self, file: &str, body: &str) {
        // A file that this process had open for writing could still be busy in a child that another test forked.
        self.write("script.txt", format!("#!/bin/sh\n{body}\n"));
        assert_eq!(self.shell(&format!("install script.txt {file}")).status, 0);
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavesmith"));
        command.args(arguments.split_whitespace()).current_dir(self.path());
        command
    }

    pub fn wavesmith(&self, arguments: &str) -> Ran {
        finish(&mut self.command(arguments))
    }

    /// With LLVM 22's tools under their plain names, and `$WAVESMITH`.
    pub fn shell(&self, line: &str) -> Ran {
        let path = format!("/usr/lib/llvm-22/bin:{}", std::env::var("PATH").unwrap());
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", line]).env("PATH", path).env("WAVESMITH", env!("CARGO_BIN_EXE_wavesmith"));
        finish(shell.current_dir(self.path()))
    }
}

fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}
