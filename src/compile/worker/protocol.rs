//! The messages between a client, its supervisor and the supervisor's children.

use crate::compile::coverage::Plan;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::time::Duration;

/// Sent with the input: a module's text or bitcode.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub task: Task,
    pub limits: Limits,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub time: Duration,
    pub memory: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Runs a program from standard input to standard output.
    Program { path: OsString, arguments: Vec<String> },
    /// Does a job in a child that has loaded the library. A supervisor only ever loads one library.
    Library { path: OsString, setup: Setup, job: Job },
}

/// What can be set only once in the life of a process that uses LLVM.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub options: Vec<String>,
    pub stack_trace: bool,
    /// The process does this job and no other.
    pub single_use: bool,
    pub coverage: Option<Plan>,
}

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// For options such as `--version`, which do their work as they are parsed.
    Nothing,
    Generate {
        machine: Machine,
        object: bool,
        /// Marks the blocks that it is the first to reach.
        ticket: Option<u16>,
    },
    /// Runs IR passes, if any, and prints the module.
    Transform {
        machine: Machine,
        pipeline: Option<String>,
    },
    Import {
        file: String,
    },
    Isolate {
        kernel: String,
    },
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Machine {
    pub triple: String,
    pub cpu: String,
    pub features: String,
    pub level: u8,
}

/// What a child that lives on sends with a job's output.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub status: i32,
    /// It has left this job or an earlier one in the middle of a pass.
    pub has_abandoned: bool,
}

/// Sent with the output.
#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub end: End,
    /// Standard error, and a library's standard output too.
    pub log: String,
}

/// How a task ended. A library's job has the status that `llc` would have had.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    OutOfTime,
    OutOfMemory,
    /// It printed more than any compile does.
    Flooded,
    CannotStart(String),
}

/// Writes a message and the bytes that go with it, which are too many to pass through serde.
pub fn send(mut channel: impl Write, message: &impl Serialize, payload: &[u8]) -> io::Result<()> {
    let message = rmp_serde::to_vec(message).map_err(io::Error::other)?;
    let lengths = [message.len(), payload.len()].map(|length| (length as u64).to_le_bytes());
    // One write wakes the reader once.
    channel.write_all(&[lengths.as_flattened(), &message, payload].concat())
}

pub fn receive<T: DeserializeOwned>(mut channel: impl Read) -> io::Result<(T, Vec<u8>)> {
    let mut lengths = [[0; 8]; 2];
    channel.read_exact(lengths.as_flattened_mut())?;
    let [message, payload] = lengths.map(u64::from_le_bytes);
    let message = rmp_serde::from_slice(&read_bytes(&mut channel, message)?).map_err(io::Error::other)?;
    Ok((message, read_bytes(channel, payload)?))
}

fn read_bytes(mut channel: impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize)?;
    bytes.resize(length as usize, 0);
    channel.read_exact(&mut bytes)?;
    Ok(bytes)
}
