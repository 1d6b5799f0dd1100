//! Everything that triage found out about a bug, ready to be stored.

use super::reduce::Failing;
use super::{Blame, Signature};
use crate::compile::{Config, Llvm, TripleSpelling, Version};
use crate::ir::Case;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct Dossier {
    pub signature: Signature,
    pub llvm: Version,
    pub spelling: TripleSpelling,
    pub config: Config,
    pub original: Case,
    pub failing: Failing,
    pub reduction: Reduction,
    pub blame: Option<Blame>,
    pub bad: Option<Listing>,
    pub good: Option<Listing>,
}

/// From the least to the most useful.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reduction {
    /// The failure did not show again with the kernel alone in a module.
    Flaky,
    Unreduced,
    /// The kernel is the smallest found before time ran out.
    Interrupted,
    Reduced,
}

/// Assembly text, and how it was made.
#[derive(Clone, Debug)]
pub struct Listing {
    pub origin: String,
    pub text: String,
}

impl Dossier {
    /// A failure as it was seen.
    pub fn unreduced(llvm: &Llvm, failing: Failing, config: Config) -> Dossier {
        Dossier {
            signature: Signature::coarse(&failing.defect, config, None),
            llvm: llvm.version(),
            spelling: llvm.triple_spelling(),
            config,
            original: failing.case.clone(),
            failing,
            reduction: Reduction::Unreduced,
            blame: None,
            bad: None,
            good: None,
        }
    }
}
