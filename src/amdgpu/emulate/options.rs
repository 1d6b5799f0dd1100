//! What a caller asks of one launch, and what comes back.

use super::wave::Bias;
use crate::behaviour::Behaviour;
use std::collections::BTreeSet;
use std::fmt;

#[derive(Clone, Copy)]
pub struct RunOptions<'a> {
    /// Chooses the garbage in registers, LDS and scratch, and the order in which waves run. Each wave starts
    /// with SCC set under one of any two seeds in a row, and clear under the other.
    pub seed: u64,
    /// Sorted addresses of bytes whose accesses become `Event::Load` and `Event::Store`.
    pub watched: &'a [u64],
    /// The most instructions that all waves together may run.
    pub step_limit: u64,
    pub bias: Bias,
    /// Turns on `Rule::LdsPendingAtBarrier`. Set it only if the kernel has no data race and a release fence of a
    /// scope other than `*one-as` comes before each of its barriers: otherwise LLVM rightly leaves out the wait.
    pub barriers_order_lds: bool,
    /// Called after each instruction.
    pub trace: Option<&'a dyn Fn(&Traced)>,
    /// The byte whose last store `Run::last_store` reports.
    pub last_store_to: Option<Byte<'a>>,
}

impl Default for RunOptions<'_> {
    fn default() -> Self {
        RunOptions {
            seed: 0,
            watched: &[],
            // A few seconds of emulation.
            step_limit: 100_000_000,
            bias: Bias::None,
            barriers_order_lds: false,
            trace: None,
            last_store_to: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Byte<'a> {
    /// In a buffer.
    Address(u64),
    /// In the global variable with this symbol.
    Variable(&'a str, u32),
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub behaviour: Behaviour,
    pub wave_instructions: u64,
    /// The approximate instructions that ran.
    pub approximate: BTreeSet<&'static str>,
    /// `None` if nothing stored to the byte, or none was asked for.
    pub last_store: Option<LastStore>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LastStore {
    /// In LLVM's syntax.
    pub instruction: String,
    /// As `Illegal::offset`.
    pub offset: u64,
    /// Numbered like `Behaviour::waves`.
    pub wave: usize,
    /// Within the wave.
    pub lane: usize,
}

/// One instruction that a wave ran. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Traced {
    pub wave: usize,
    /// As `Illegal::offset`.
    pub offset: u64,
    /// In LLVM's syntax.
    pub instruction: String,
    /// Each register that changed, by name, with its new value: one word, or one for each lane.
    pub changes: Vec<(String, Vec<u32>)>,
}

impl fmt::Display for Traced {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "wave {} {:06x}  {}", self.wave, self.offset, self.instruction)?;
        if !self.changes.is_empty() {
            write!(f, "{:1$} ;", "", 56usize.saturating_sub(self.instruction.len()))?;
        }
        for (name, words) in &self.changes {
            let runs = words.chunk_by(|a, b| a == b).map(|run| match run.len() {
                1 => format!("{:#x}", run[0]),
                count => format!("{:#x}*{count}", run[0]),
            });
            let text = runs.collect::<Vec<_>>().join(" ");
            if words.len() == 1 { write!(f, " {name}={text}")? } else { write!(f, " {name}=[{text}]")? }
        }
        Ok(())
    }
}
