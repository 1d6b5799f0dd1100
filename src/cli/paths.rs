//! From the paths on a command line to kernel files.

use crate::store::{self, Finding};
use anyhow::{Result, anyhow, ensure};
use std::path::{Path, PathBuf};

/// Deeper than any test suite; it ends a cycle of links.
const DEEPEST_FOLDER: usize = 32;

pub struct Input {
    pub file: PathBuf,
    /// The finding whose kernel it is.
    pub finding: Option<Finding>,
}

/// A file, a finding's folder, or a folder of these. One that cannot be read does not hide the others.
pub fn expand(path: &Path) -> Vec<Result<Input>> {
    let mut inputs = Vec::new();
    collect(path, 0, &mut inputs);
    if inputs.is_empty() {
        inputs.push(Err(anyhow!("{}: the folder holds no .ll or .bc file and no finding", path.display())));
    }
    inputs
}

fn collect(path: &Path, depth: usize, inputs: &mut Vec<Result<Input>>) {
    if store::is_finding(path) {
        let input = |finding| Input { file: path.join(store::KERNEL_FILE), finding: Some(finding) };
        inputs.push(Finding::read(path).map(input).map_err(Into::into));
    } else if path.is_dir() {
        match entries(path, depth) {
            Ok(entries) => entries.iter().for_each(|entry| collect(entry, depth + 1, inputs)),
            Err(error) => inputs.push(Err(anyhow!("{}: {error}", path.display()))),
        }
    } else if depth == 0 || has_extension(path, &["ll", "bc"]) {
        inputs.push(Ok(Input { file: path.to_owned(), finding: None }));
    }
}

fn entries(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    ensure!(depth < DEEPEST_FOLDER, "folders nest over {DEEPEST_FOLDER} deep");
    let mut entries = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    entries.retain(|entry| !store::is_hidden(entry));
    // A campaign's folder stands for its findings.
    if entries.iter().any(|entry| store::is_finding(entry)) {
        entries.retain(|entry| !entry.ends_with(store::CORPUS_FOLDER));
    }
    entries.sort();
    Ok(entries)
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}
