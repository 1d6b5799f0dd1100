//! What a campaign has reached, and how much of it each kernel was the first to reach.
//!
//! There are two signals: the blocks of a libLLVM, each of which reports once, and the forms of the instructions that
//! come out, which any compiler shows every time.

use super::Result;
use crate::amdgpu::emulate::{Fidelity, opcode_fidelities};
use crate::amdgpu::forms::Form;
use crate::amdgpu::isa::Isa;
use crate::compile::{BlockTotals, Config, Isel, Llvm, NewBlock, SeenBlocks};
use crate::generate::{Feature, Features};
use crate::store;
use crate::target::Target;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A kernel that scores this much joins the corpus.
pub(super) const NOVEL: u32 = 16;
/// Outside the backend, a few new blocks may be no more than a hash table that grew; each scores 1.
const BACKEND_BLOCK: u32 = NOVEL;
/// There are very many forms, and most differ only in which operand is a register.
pub(super) const FORM: u32 = NOVEL / 2;

const STATE_FILE: &str = "coverage.msgpack";

pub(super) struct Feedback {
    llvms: Vec<Llvm>,
    /// Why an LLVM has no block coverage.
    unavailable: Vec<Option<String>>,
    seen: Mutex<Seen>,
}

struct Seen {
    /// For each LLVM.
    forms: Vec<FxHashSet<(Isel, u32)>>,
    opcodes: BTreeMap<Target, BTreeSet<u16>>,
    features: Features,
}

/// What resumes a campaign. It is a cache: replaying the corpus rebuilds it.
#[derive(Default, Serialize, Deserialize)]
struct Saved {
    version: String,
    /// By the LLVM's identity.
    llvms: BTreeMap<String, SavedLlvm>,
    opcodes: BTreeMap<Target, BTreeSet<u16>>,
}

type SavedLlvm = (Vec<(Isel, u32)>, Option<SeenBlocks>);

/// How far a campaign got.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// For each LLVM: its blocks, or why they cannot be counted.
    pub blocks: Vec<std::result::Result<BlockTotals, String>>,
    /// The largest in the backends, where symbols name them.
    pub functions_never_entered: Vec<String>,
    pub forms: usize,
    /// By target: the modelled instructions that no kernel was compiled to, and the number that one was.
    pub instructions: BTreeMap<Target, (Vec<&'static str>, usize)>,
    pub features_never_used: Vec<&'static str>,
}

fn identity(llvm: &Llvm) -> String {
    llvm.coverage().map_or_else(|| llvm.description(), |coverage| coverage.identity().to_owned())
}

impl Feedback {
    pub fn new(llvms: &[Llvm], with_blocks: bool) -> Feedback {
        let enable = |llvm: &Llvm| match with_blocks {
            true => llvm.enable_coverage().err().map(|reason| reason.0),
            false => Some("they are not measured".to_owned()),
        };
        let seen = Seen {
            forms: vec![FxHashSet::default(); llvms.len()],
            opcodes: BTreeMap::new(),
            features: Features::default(),
        };
        Feedback { llvms: llvms.to_vec(), unavailable: llvms.iter().map(enable).collect(), seen: Mutex::new(seen) }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The score of each kernel of a batch.
    pub fn credit(
        &self,
        (llvm, config): (usize, Config),
        forms: &[(usize, Form)],
        blocks: &[NewBlock],
        kernels: usize,
    ) -> Vec<u32> {
        let mut scores = vec![0; kernels];
        for block in blocks {
            scores[block.kernel] += if block.is_in_backend { BACKEND_BLOCK } else { 1 };
        }
        let seen = &mut *self.seen();
        let opcodes = seen.opcodes.entry(config.target).or_default();
        for &(kernel, form) in forms {
            if seen.forms[llvm].insert((config.isel, form.hash)) {
                scores[kernel] += FORM;
                opcodes.insert(form.opcode);
            }
        }
        scores
    }

    pub fn note(&self, features: Features) {
        self.seen().features |= features;
    }

    pub fn reach(&self) -> Reach {
        let seen = self.seen();
        let blocks = self.llvms.iter().zip(&self.unavailable).map(|(llvm, reason)| {
            llvm.coverage().map(|coverage| coverage.totals()).ok_or_else(|| reason.clone().unwrap_or_default())
        });
        let instructions = seen.opcodes.iter().filter_map(|(&target, reached)| {
            let opcodes = (0..).zip(opcode_fidelities(Isa::named(target.name)?));
            let missed =
                opcodes.filter(|(index, (_, fidelity))| *fidelity != Fidelity::NotModelled && !reached.contains(index));
            Some((target, (missed.map(|(_, (opcode, _))| opcode.mnemonic).collect(), reached.len())))
        });
        const FUNCTIONS_NAMED: usize = 50;
        let unentered = self.llvms.iter().filter_map(Llvm::coverage).flat_map(|it| it.never_entered(FUNCTIONS_NAMED));
        Reach {
            blocks: blocks.collect(),
            functions_never_entered: unentered.map(|function| function.name).collect(),
            forms: seen.forms.iter().map(FxHashSet::len).sum(),
            instructions: instructions.collect(),
            features_never_used: Feature::all().filter(|&it| !seen.features.contains(it)).map(Feature::name).collect(),
        }
    }

    /// Returns whether the folder knew every LLVM.
    pub fn resume(&self, corpus: &Path) -> bool {
        let (saved, seen) = (Saved::read(corpus), &mut *self.seen());
        let Some(states) = self.llvms.iter().map(|llvm| saved.llvms.get(&identity(llvm))).collect::<Option<Vec<_>>>()
        else {
            return false;
        };
        for ((llvm, forms), (saved_forms, blocks)) in self.llvms.iter().zip(&mut seen.forms).zip(states) {
            forms.extend(saved_forms);
            llvm.coverage().zip(blocks.as_ref()).map(|(coverage, blocks)| coverage.import(blocks));
        }
        seen.opcodes = saved.opcodes;
        true
    }

    pub fn save(&self, corpus: &Path) -> Result<()> {
        let seen = self.seen();
        let state = |(llvm, forms): (&Llvm, &FxHashSet<_>)| {
            (identity(llvm), (forms.iter().copied().collect(), llvm.coverage().map(|coverage| coverage.export())))
        };
        let llvms = self.llvms.iter().zip(&seen.forms).map(state).collect();
        let saved = Saved { version: Saved::VERSION.to_owned(), llvms, opcodes: seen.opcodes.clone() };
        drop(seen);
        let bytes = rmp_serde::to_vec(&saved).expect("writing to a vector cannot fail");
        Ok(store::write_atomically(&corpus.join(STATE_FILE), &bytes)?)
    }
}

impl Saved {
    /// Forms and opcodes are numbered anew in each release.
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    fn read(corpus: &Path) -> Saved {
        let saved =
            std::fs::read(corpus.join(STATE_FILE)).ok().and_then(|bytes| rmp_serde::from_slice::<Saved>(&bytes).ok());
        saved.filter(|saved| saved.version == Saved::VERSION).unwrap_or_default()
    }
}
