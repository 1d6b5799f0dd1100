//! Findings on disk: one folder each, named by its id. A reader never sees a half-written folder or file.

mod corpus;
mod finding;
mod lit;
mod write_up;

pub use corpus::{CORPUS_FOLDER, CorpusFolder};
pub use finding::{FORMAT, Finding, Origin};
pub use lit::instructions;

use crate::triage::Dossier;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub const KERNEL_FILE: &str = "kernel.ll";
pub const FINDING_FILE: &str = "finding.json";
/// Work in progress has a name that starts with this.
const TEMPORARY_PREFIX: &str = ".wavesmith-";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot write to {0}: {1}")]
    Write(PathBuf, io::Error),
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, String),
    #[error("{0} has format {1}, and this wavesmith reads up to {FORMAT}: upgrade wavesmith")]
    Newer(PathBuf, u32),
}

type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    /// Creates the folder if need be, and makes sure that it can be written.
    pub fn open(root: &Path) -> Result<Store> {
        let store = Store { root: root.to_owned() };
        fs::create_dir_all(root).and_then(|()| store.scratch_folder()).map_err(writing(root))?;
        Ok(store)
    }

    pub fn folder(&self, id: &str) -> PathBuf {
        self.root.join(id)
    }

    pub fn corpus(&self) -> Result<CorpusFolder> {
        CorpusFolder::open(self.root.join(CORPUS_FOLDER))
    }

    /// In the order of their ranks.
    pub fn findings(&self) -> Result<Vec<Finding>> {
        let entries =
            fs::read_dir(&self.root).map_err(|error| StoreError::Read(self.root.clone(), error.to_string()))?;
        let folders = entries.flatten().filter(|entry| !is_hidden(&entry.path())).map(|entry| entry.path());
        let mut findings = folders
            .filter(|folder| is_finding(folder))
            .map(|folder| Finding::read(&folder))
            .collect::<Result<Vec<_>>>()?;
        findings.sort_by(Finding::by_rank);
        Ok(findings)
    }

    /// Stores a finding with no hits. An earlier one with its id stays, unless this one got further.
    pub fn save(&self, dossier: &Dossier, origin: Origin) -> Result<Finding> {
        let mut finding = Finding::new(dossier, origin);
        let folder = self.folder(&finding.signature.id);
        let earlier = is_finding(&folder).then(|| Finding::read(&folder)).transpose()?;
        match earlier {
            Some(earlier) if earlier.reduction >= finding.reduction => return Ok(earlier),
            Some(earlier) => (finding.hits, finding.steering) = (earlier.hits, earlier.steering),
            None => {}
        }
        let major = dossier.llvm.major;
        let mut files = vec![
            (KERNEL_FILE, lit::test(dossier)),
            ("original.ll", crate::ir::print::case(&dossier.original, major)),
            ("report.md", write_up::markdown(dossier)),
            (FINDING_FILE, finding.to_json()),
        ];
        for (name, listing) in [("bad.s", &dossier.bad), ("good.s", &dossier.good)] {
            files.extend(listing.iter().map(|listing| (name, format!("; {}\n{}", listing.origin, listing.text))));
        }
        self.publish(&folder, &files).map_err(writing(&folder))?;
        Ok(finding)
    }

    fn publish(&self, folder: &Path, files: &[(&str, String)]) -> io::Result<()> {
        let scratch = self.scratch_folder()?;
        let staged = scratch.path().join("new");
        fs::create_dir(&staged)?;
        files.iter().try_for_each(|(name, text)| fs::write(staged.join(name), text))?;
        if folder.exists() {
            fs::rename(folder, scratch.path().join("old"))?;
        }
        fs::rename(staged, folder)
    }

    pub fn update(&self, id: &str, change: impl FnOnce(&mut Finding)) -> Result<Finding> {
        let folder = self.folder(id);
        let mut finding = Finding::read(&folder)?;
        change(&mut finding);
        write_atomically(&folder.join(FINDING_FILE), finding.to_json().as_bytes())?;
        Ok(finding)
    }

    pub fn remove(&self, folder: &Path) -> Result<()> {
        self.scratch_folder()
            .and_then(|scratch| fs::rename(folder, scratch.path().join("old")))
            .map_err(writing(folder))
    }

    fn scratch_folder(&self) -> io::Result<tempfile::TempDir> {
        tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempdir_in(&self.root)
    }
}

pub fn is_finding(folder: &Path) -> bool {
    folder.join(FINDING_FILE).is_file()
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let write = || -> io::Result<()> {
        let mut builder = tempfile::Builder::new();
        // As any new file: the umask decides.
        builder.prefix(TEMPORARY_PREFIX).permissions(fs::Permissions::from_mode(0o666));
        let mut file = builder.tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(writing(path))
}

fn writing(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |error| StoreError::Write(path.to_owned(), error)
}
