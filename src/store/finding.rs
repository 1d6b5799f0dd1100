//! `finding.json`.

use super::{FINDING_FILE, Result, StoreError, lit};
use crate::compile::Config;
use crate::oracle::{Defect, Verdict};
use crate::triage::steering::Steering;
use crate::triage::{Blame, Dossier, Reduction, Signature};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::Path;

/// Rises with each change that an older wavesmith would misread.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub format: u32,
    #[serde(flatten)]
    pub signature: Signature,
    pub verdict: Verdict,
    pub reduction: Reduction,
    /// The (kernel, configuration) pairs that ran into it, over all campaigns in this folder.
    pub hits: u64,
    pub llvm: String,
    pub config: Config,
    /// Replays `kernel.ll` with stock tools.
    pub command: String,
    pub origin: Origin,
    pub instructions: usize,
    pub original_instructions: usize,
    pub defect: Defect,
    pub blame: Option<Blame>,
    /// By LLVM version.
    pub steering: BTreeMap<String, Steering>,
}

/// Where the original kernel came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Origin {
    /// `seconds` are wall time since the campaign began.
    Campaign {
        seed: u64,
        kernel: u64,
        seconds: u64,
    },
    CargoFuzz,
    File {
        path: String,
    },
}

impl Finding {
    pub(super) fn new(dossier: &Dossier, origin: Origin) -> Finding {
        Finding {
            format: FORMAT,
            signature: dossier.signature.clone(),
            verdict: dossier.failing.defect.verdict(),
            reduction: dossier.reduction,
            hits: 0,
            llvm: dossier.llvm.to_string(),
            config: dossier.config,
            command: lit::command(dossier, super::KERNEL_FILE),
            origin,
            instructions: dossier.failing.case.kernel.size(),
            original_instructions: dossier.original.kernel.size(),
            defect: dossier.failing.defect.clone(),
            blame: dossier.blame.clone(),
            steering: BTreeMap::new(),
        }
    }

    pub fn read(folder: &Path) -> Result<Finding> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let path = folder.join(FINDING_FILE);
        let unreadable = |error: &dyn std::error::Error| StoreError::Read(path.clone(), error.to_string());
        let text = std::fs::read_to_string(&path).map_err(|error| unreadable(&error))?;
        let text = text.trim_start_matches('\u{feff}');
        let Header { format } = serde_json::from_str(text).map_err(|error| unreadable(&error))?;
        if format > FORMAT {
            return Err(StoreError::Newer(path, format));
        }
        serde_json::from_str(text).map_err(|error| unreadable(&error))
    }

    pub(super) fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every map has strings for keys") + "\n"
    }

    /// Wrong code first; within a rank, reduced findings first.
    pub fn by_rank(&self, other: &Finding) -> Ordering {
        let key = |it: &Finding| (it.signature.rank, std::cmp::Reverse(it.reduction), it.signature.id.clone());
        key(self).cmp(&key(other))
    }
}
