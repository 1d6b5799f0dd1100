//! A compiler's failure, read from what it printed.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Signal,
    /// An assertion or an `llvm_unreachable`.
    Assertion,
    Sanitizer,
    MachineVerifier,
    /// A selector has no rule: "cannot select", "unable to legalize" and their kin.
    CannotSelect,
    /// Any other error on valid IR.
    Refusal,
    Timeout,
    Memory,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// Equal for repeats of one bug.
    pub key: String,
    /// One line for people.
    pub title: String,
    pub function: Option<String>,
    pub pass: Option<String>,
    /// What the compiler printed; of a long log, the beginning and the end.
    pub message: String,
}
