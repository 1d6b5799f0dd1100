//! The LLVM under test: finding it, and the companions that an `llc` needs for what it cannot do.

mod locate;
mod probe;

use super::tool::{Location, Tool, excerpt};
use super::worker::Deadline;
use super::{Config, Coverage, CoverageUnavailable, EnvironmentError, TripleSpelling};
use crate::ir::print::OLDEST_LLVM;
use locate::Candidate;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

/// A shared handle on one LLVM and its workers. Dropping the last handle ends them and waits for them.
#[derive(Clone)]
pub struct Llvm(Arc<Shared>);

struct Shared {
    backend: Arc<Installed>,
    deadline: Deadline,
    library: Mutex<Option<Arc<Installed>>>,
    optimizer: Mutex<Option<Arc<Installed>>>,
    /// Each probe's complaint, if it had one.
    probes: Mutex<BTreeMap<Config, Option<String>>>,
    help: OnceLock<String>,
    coverage: OnceLock<Result<(), CoverageUnavailable>>,
}

/// A tool that has been seen to work.
pub(super) struct Installed {
    pub tool: Tool,
    pub version: Version,
    pub spelling: TripleSpelling,
    has_assertions: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl Llvm {
    /// Finds what `--llvm` names: a major version, a folder, an `llc` or a libLLVM. The default is
    /// the Rust toolchain's libLLVM.
    pub fn find(choice: Option<&str>) -> Result<Llvm, EnvironmentError> {
        let deadline = Deadline::default();
        let backend = match choice.map(|choice| (choice, choice.parse::<u32>())) {
            None => first_usable(locate::in_toolchain(), None, &deadline)
                .map_err(|tried| not_found(tried, "install Rust with rustup, or LLVM, and name that with --llvm"))?,
            Some((_, Ok(major))) if major < OLDEST_LLVM => {
                return Err(not_found(format!("LLVM {major} is too old"), &format!("use {OLDEST_LLVM} or later")));
            }
            Some((_, Ok(major))) => {
                first_usable(locate::of_version(major), Some(major), &deadline).map_err(|tried| {
                    not_found(tried, &format!("install Debian's llvm-{major} or conda-forge's llvm-tools={major}"))
                })?
            }
            Some((path, Err(_))) => {
                first_usable([locate::at_path(path)].into_iter(), None, &deadline).map_err(|tried| {
                    not_found(
                        tried,
                        "--llvm takes a major version, a folder, an llc or a libLLVM with the AMDGPU backend",
                    )
                })?
            }
        };
        let (library, optimizer, probes, help, coverage) = Default::default();
        Ok(Llvm(Arc::new(Shared { backend, deadline, library, optimizer, probes, help, coverage })))
    }

    pub fn version(&self) -> Version {
        self.0.backend.version
    }

    /// The library or the `llc`.
    pub fn path(&self) -> &Path {
        self.0.backend.tool.location.path()
    }

    /// Whether it is a libLLVM, as against an `llc`.
    pub fn is_library(&self) -> bool {
        self.0.backend.tool.is_library()
    }

    /// As in `LLVM 22.1.2 with assertions (/src/build/bin/llc)`.
    pub fn description(&self) -> String {
        let assertions = if self.0.backend.has_assertions { " with assertions" } else { "" };
        format!("LLVM {}{assertions} ({})", self.version(), self.path().display())
    }

    pub fn triple_spelling(&self) -> TripleSpelling {
        self.0.backend.spelling
    }

    /// From then on every compile, in any thread and even if under way, ends with
    /// [`EnvironmentError::Interrupted`]. `None` lifts the deadline.
    pub fn set_deadline(&self, deadline: Option<Instant>) {
        self.0.deadline.set(deadline);
    }

    /// Sets a breakpoint on each of the library's basic blocks, the first time that it is called. Only compiles under
    /// [`Options::coverage`](super::Options::coverage) meet them.
    pub fn enable_coverage(&self) -> Result<&Coverage, CoverageUnavailable> {
        self.0.coverage.get_or_init(|| self.arm()).clone()?;
        Ok(self.coverage().expect("it was armed"))
    }

    /// What [`Llvm::enable_coverage`] has given, if anything.
    pub fn coverage(&self) -> Option<&Coverage> {
        self.0.backend.tool.coverage.get()
    }

    fn arm(&self) -> Result<(), CoverageUnavailable> {
        if !self.is_library() {
            return Err(CoverageUnavailable("it needs a libLLVM, not an llc".into()));
        }
        let coverage = Coverage::new(self.path())?;
        self.0.backend.tool.try_out(&coverage).map_err(CoverageUnavailable)?;
        self.0.backend.tool.coverage.get_or_init(|| coverage);
        Ok(())
    }

    pub(super) fn backend(&self) -> &Installed {
        &self.0.backend
    }

    /// The libLLVM that imports and assembles: of this version if there is one, or else the toolchain's.
    pub(super) fn library(&self) -> Result<Arc<Installed>, EnvironmentError> {
        self.companion(&self.0.library, || {
            let major = self.version().major;
            first_usable(locate::libraries_for(self.path(), major), Some(major), &self.0.deadline)
                .or_else(|_| first_usable(locate::in_toolchain(), None, &self.0.deadline))
                .map_err(|tried| not_found(tried, "an llc needs a libLLVM to read IR with: install Rust with rustup"))
        })
    }

    /// What runs IR passes and prints bitcode: the `opt` of this very build, or else the library.
    pub(super) fn optimizer(&self) -> Result<Arc<Installed>, EnvironmentError> {
        self.companion(&self.0.optimizer, || {
            let opt = locate::opt_beside(self.path()).map(|location| Tool::new(location, &self.0.deadline));
            match opt.filter(|opt| identify(opt).is_ok_and(|(version, _)| version == self.version())) {
                Some(tool) => Ok(Arc::new(Installed { tool, ..*self.0.backend })),
                None => self.library(),
            }
        })
    }

    fn companion(
        &self,
        known: &Mutex<Option<Arc<Installed>>>,
        find: impl FnOnce() -> Result<Arc<Installed>, EnvironmentError>,
    ) -> Result<Arc<Installed>, EnvironmentError> {
        if self.is_library() {
            return Ok(self.0.backend.clone());
        }
        match &mut *known.lock().unwrap() {
            Some(installed) => Ok(installed.clone()),
            unknown => Ok(unknown.insert(find()?).clone()),
        }
    }
}

impl fmt::Debug for Llvm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.description())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

fn not_found(tried: String, advice: &str) -> EnvironmentError {
    EnvironmentError::NotFound { tried, advice: advice.into() }
}

/// The first candidate that works and has the wanted major version, or else all that was tried.
fn first_usable(
    candidates: impl Iterator<Item = Candidate>,
    major: Option<u32>,
    deadline: &Deadline,
) -> Result<Arc<Installed>, String> {
    let (mut seen, mut tried) = (Vec::new(), Vec::new());
    for candidate in candidates {
        if !seen.contains(&candidate) {
            seen.push(candidate.clone());
            match candidate.and_then(|location| open(location, major, deadline)) {
                Ok(installed) => return Ok(Arc::new(installed)),
                Err(reason) => tried.push(reason),
            }
        }
    }
    Err(tried.join("; "))
}

fn open(location: Location, major: Option<u32>, deadline: &Deadline) -> Result<Installed, String> {
    let tool = Tool::new(location, deadline);
    let (version, has_assertions) = identify(&tool).map_err(|error| error.to_string())?;
    if version.major < OLDEST_LLVM {
        return Err(format!("{} is LLVM {version}, which is older than {OLDEST_LLVM}", tool.name()));
    }
    if major.is_some_and(|major| major != version.major) {
        return Err(format!("{} is LLVM {version}", tool.name()));
    }
    let spelling = probe::triple_spelling(&tool)?;
    Ok(Installed { tool, version, spelling, has_assertions })
}

/// A tool's version, and whether it was built with assertions.
fn identify(tool: &Tool) -> Result<(Version, bool), EnvironmentError> {
    let answer = tool.answer_to("--version")?;
    let version = answer.split_once("LLVM version ").and_then(|(_, rest)| {
        let mut numbers = rest.split(|c: char| !c.is_ascii_digit()).map(|digits| digits.parse().ok());
        Some(Version { major: numbers.next()??, minor: numbers.next()??, patch: numbers.next()?? })
    });
    match version {
        Some(version) => Ok((version, answer.contains("with assertions"))),
        None if answer.is_empty() => Err(EnvironmentError::NoOutput { program: tool.name() }),
        None => Err(EnvironmentError::Garbage {
            program: tool.name(),
            expected: "LLVM's version",
            excerpt: excerpt(&answer),
        }),
    }
}
