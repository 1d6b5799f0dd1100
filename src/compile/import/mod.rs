//! Reads `.ll` and `.bc` files through LLVM's own parser and verifier.
//!
//! LLVM may abort on a hostile file, so call this in a worker process.

use crate::ir::Kernel;
use libloading::Library;
use serde::{Deserialize, Serialize};

/// What a file holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    /// The module to compile: the user's own text, or LLVM's print of their bitcode, with the wrappers appended.
    /// It has the amdhsa triple, and its `target-cpu` and `target-features` attributes are switched off.
    pub module: String,
    /// In the file's order; the wrappers come last.
    pub kernels: Vec<ImportedKernel>,
    /// What was overridden in the file, one line each.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImportedKernel {
    /// Its symbol in the module.
    pub name: String,
    /// For a wrapper, the user's function that it calls.
    pub wraps: Option<String>,
    /// The kernel, or the reason why it cannot be judged.
    pub kernel: Result<Kernel, String>,
}

/// Why nothing could be read from a file. The message names the file, and the line if LLVM does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct ImportError(pub String);

/// Reads the text or bitcode in `bytes`. `file` names it in messages.
pub fn read_module(_llvm: &Library, _bytes: &[u8], file: &str) -> Result<Imported, ImportError> {
    Err(ImportError(format!("{file}: importing is not implemented yet")))
}

/// An [`Imported::module`] with nothing left but one kernel and what it reaches, as this LLVM prints it.
pub fn isolate(_llvm: &Library, _module: &str, kernel: &str) -> Result<String, ImportError> {
    Err(ImportError(format!("{kernel}: isolating is not implemented yet")))
}
