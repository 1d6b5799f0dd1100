//! Why a launch did not run to its end.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error(transparent)]
    Illegal(Illegal),
    /// The emulator cannot say what this instruction or feature does, so the launch proves nothing.
    #[error("{name} is not modelled")]
    NotModelled { name: String },
    /// The launch does not fit the kernel, which is no fault of the code.
    #[error("the launch does not fit the kernel: {0}")]
    Misfit(String),
}

/// The code broke a rule of the machine.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{rule}: `{instruction}` at {offset:#x} in wave {wave}: {detail}")]
pub struct Illegal {
    pub rule: Rule,
    /// In LLVM's syntax.
    pub instruction: String,
    /// In bytes from the start of the instruction's section, as a disassembly of the object file shows it.
    pub offset: u64,
    /// Numbered like `Behaviour::waves`.
    pub wave: usize,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    MissingWait,
    LdsPendingAtBarrier,
    OutsideBuffer,
    OutsideLds,
    OutsideScratch,
    ReadOnlyWrite,
    Misaligned,
    UndeclaredRegister,
    NoEnd,
    JumpOutsideCode,
    Undecodable,
    /// Operands that the instruction must not have, such as two in one VGPR bank in a dual instruction.
    IllegalOperands,
    Trap,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Rule::MissingWait => "a result is used or overwritten before its wait",
            Rule::LdsPendingAtBarrier => "LDS traffic is still pending at the barrier that should order it",
            Rule::OutsideBuffer => "an access lies outside every buffer",
            Rule::OutsideLds => "an access lies outside the workgroup's LDS",
            Rule::OutsideScratch => "an access lies outside the lane's scratch",
            Rule::ReadOnlyWrite => "read-only memory is written",
            Rule::Misaligned => "an access lacks the alignment that its instruction needs",
            Rule::UndeclaredRegister => "more registers are used than the descriptor declares",
            Rule::NoEnd => "the kernel does not end within the step limit",
            Rule::JumpOutsideCode => "a jump leaves the code",
            Rule::Undecodable => "the bytes are no instruction",
            Rule::IllegalOperands => "the instruction cannot have these operands",
            Rule::Trap => "the kernel traps",
        })
    }
}

/// A `Stop` as one instruction sees it. The machine adds which instruction and which wave it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Illegal(Rule, String),
    NotModelled(String),
}

/// What running an instruction gives. The box keeps it to one register.
pub type Outcome<T = ()> = Result<T, Box<Fault>>;

impl Fault {
    #[cold]
    pub fn illegal(rule: Rule, detail: impl Into<String>) -> Box<Fault> {
        Box::new(Fault::Illegal(rule, detail.into()))
    }

    #[cold]
    pub fn not_modelled(name: impl Into<String>) -> Box<Fault> {
        Box::new(Fault::NotModelled(name.into()))
    }
}

/// How well the emulator knows an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    Exact,
    /// Hardware's result is only specified to within an error.
    Approximate,
    NotModelled,
}
