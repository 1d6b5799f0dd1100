//! The corpus on disk: one `.ll` file with launch comments for each kernel, named by its digest.

use super::{Result, StoreError, is_hidden, write_atomically, writing};
use crate::ir::{Case, print};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};

/// Within a campaign's folder.
pub const CORPUS_FOLDER: &str = "corpus";
/// Inputs are most of a file, and mutation makes new ones.
const LAUNCHES_KEPT: usize = 3;

pub struct CorpusFolder(PathBuf);

impl CorpusFolder {
    pub(super) fn open(path: PathBuf) -> Result<CorpusFolder> {
        std::fs::create_dir_all(&path).map_err(writing(&path))?;
        Ok(CorpusFolder(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// In the order of their names.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let entries = self.0.read_dir().map_err(|error| StoreError::Read(self.0.clone(), error.to_string()))?;
        let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        files.retain(|file| !is_hidden(file) && file.extension().is_some_and(|extension| extension == "ll"));
        files.sort();
        Ok(files)
    }

    pub fn add(&self, case: &Case, llvm: u32) -> Result<PathBuf> {
        let launches = case.launches.iter().take(LAUNCHES_KEPT).cloned().collect();
        let text = print::case(&Case { kernel: case.kernel.clone(), launches }, llvm);
        let name: String = Sha256::digest(&text)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        let path = self.0.join(name).with_extension("ll");
        write_atomically(&path, text.as_bytes())?;
        Ok(path)
    }

    pub fn remove(&self, file: &Path) -> Result<()> {
        std::fs::remove_file(file).map_err(writing(file))
    }
}
