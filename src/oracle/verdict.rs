//! What the oracle says about one kernel on one configuration.

use super::Mismatch;
use crate::amdgpu::emulate::Rule;
use crate::behaviour::Omission;
use crate::compile::Failure;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;

/// Where several findings apply, the first one here is the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    WrongResult,
    IllegalExecution,
    DebugInfoChangesCode,
    Crash,
    CompileTimeout,
    Inconclusive,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Verdict::Pass => "pass",
            Verdict::WrongResult => "wrong-result",
            Verdict::IllegalExecution => "illegal-execution",
            Verdict::DebugInfoChangesCode => "debug-info-changes-code",
            Verdict::Crash => "crash",
            Verdict::CompileTimeout => "compile-timeout",
            Verdict::Inconclusive => "inconclusive",
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Judgement {
    Pass(Agreement),
    Defect(Box<Defect>),
    /// With the reason.
    Inconclusive(String),
}

impl Judgement {
    pub fn verdict(&self) -> Verdict {
        match self {
            Judgement::Pass(_) => Verdict::Pass,
            Judgement::Defect(defect) => defect.verdict(),
            Judgement::Inconclusive(_) => Verdict::Inconclusive,
        }
    }

    pub fn defect(&self) -> Option<&Defect> {
        if let Judgement::Defect(defect) = self { Some(defect) } else { None }
    }

    /// The defect, if it could be the same bug as `other`.
    pub fn into_defect_like(self, other: &Defect) -> Option<Defect> {
        match self {
            Judgement::Defect(defect) if defect.is_like(other) => Some(*defect),
            _ => None,
        }
    }
}

impl From<Defect> for Judgement {
    fn from(defect: Defect) -> Judgement {
        Judgement::Defect(Box::new(defect))
    }
}

/// How much stands behind a pass.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Agreement {
    /// In the launches where something was compared.
    pub lanes: u64,
    pub left_out: BTreeSet<Omission>,
    /// Why each launch that was not judged was not.
    pub skipped: Vec<String>,
}

/// Something that the compiler did wrong, with the evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Defect {
    WrongResult { mismatch: Mismatch, run: FailedRun },
    IllegalExecution { rule: Rule, detail: String, run: FailedRun },
    DebugInfoChangesCode,
    Compiler(Failure),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedRun {
    /// An index into the kernel's launches.
    pub launch: usize,
    /// The emulator's seed for garbage and for the order of waves.
    pub seed: u64,
    /// What broke the rule, or stored the first wrong byte. `None` if nothing stored it.
    pub instruction: Option<MachineInstruction>,
    pub approximation: Option<Approximation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MachineInstruction {
    pub text: String,
    pub offset: u64,
    pub wave: usize,
    /// An index in the whole launch.
    pub lane: Option<u32>,
}

/// The run executed instructions whose result the hardware only specifies to within an error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approximation {
    pub instructions: Vec<String>,
    pub fails_one_ulp_lower: bool,
    pub fails_one_ulp_higher: bool,
}

impl Defect {
    pub fn verdict(&self) -> Verdict {
        match self {
            Defect::WrongResult { .. } => Verdict::WrongResult,
            Defect::IllegalExecution { .. } => Verdict::IllegalExecution,
            Defect::DebugInfoChangesCode => Verdict::DebugInfoChangesCode,
            Defect::Compiler(failure) if failure.kind.is_limit() => Verdict::CompileTimeout,
            Defect::Compiler(_) => Verdict::Crash,
        }
    }

    pub fn run(&self) -> Option<&FailedRun> {
        match self {
            Defect::WrongResult { run, .. } | Defect::IllegalExecution { run, .. } => Some(run),
            Defect::DebugInfoChangesCode | Defect::Compiler(_) => None,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Defect::Compiler(failure) = self { Some(failure) } else { None }
    }

    /// What went wrong, in words that do not depend on the kernel or its input.
    pub fn symptom(&self) -> String {
        match self {
            Defect::WrongResult { mismatch, .. } => mismatch.kind.describe().to_owned(),
            Defect::IllegalExecution { rule, .. } => rule.to_string(),
            Defect::DebugInfoChangesCode => "debug info changes the machine code".to_owned(),
            Defect::Compiler(failure) => failure.title.clone(),
        }
    }

    /// Whether both could be one bug in two kernels.
    pub fn is_like(&self, other: &Defect) -> bool {
        match (self, other) {
            (Defect::WrongResult { .. }, Defect::WrongResult { .. }) => true,
            (Defect::IllegalExecution { rule: a, .. }, Defect::IllegalExecution { rule: b, .. }) => a == b,
            (Defect::DebugInfoChangesCode, Defect::DebugInfoChangesCode) => true,
            // Which limit a runaway compile passes first is chance.
            (Defect::Compiler(a), Defect::Compiler(b)) => a.key == b.key || a.kind.is_limit() && b.kind.is_limit(),
            _ => false,
        }
    }
}
