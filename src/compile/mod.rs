//! Driving LLVM: one interface over a libLLVM in worker processes and over any `llc`.
//!
//! An [`Llvm`] is found once and shared; each thread makes a [`Compiler`] from it. For one
//! [`Config`], a library and an `llc` of the same build give the same code and the same
//! [`Failure::key`].

pub mod import;

mod assemble;
mod batch;
mod compiler;
mod config;
mod coverage;
mod failure;
mod llvm;
mod outcome;
mod retarget;
mod tool;
mod variant;
mod worker;

pub use batch::Batch;
pub use compiler::Compiler;
pub use config::{Config, Isel, OptLevel, TripleSpelling, UnknownChoice};
pub use coverage::{
    Block, BlockCount, BlockTotals, Coverage, CoverageUnavailable, NewBlock, SeenBlocks, UnenteredFunction,
};
pub use failure::{Failure, FailureKind};
pub use llvm::{Llvm, Version};
pub use outcome::{Compiled, Emit, EnvironmentError, KernelCode, Options, Outcome, PassRun};
pub use retarget::is_bitcode;
pub use variant::{Variant, Variants};
