//! What is asked of a compile and what comes of it. The compiler's failures are outcomes; only
//! a broken environment is an error.

use super::Failure;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    Object,
    Assembly,
    /// The text that the code generator is given: retargeted, and after the variants' IR passes.
    /// Stock `llc` replays it with no `opt` in front.
    Ir,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Runs the machine verifier, which doubles the cost.
    pub verify: bool,
    /// The code generator's `-opt-bisect-limit`. `i32::MAX` runs all passes, and so counts them.
    pub bisect_limit: Option<i32>,
    /// Puts a stack trace with names into the message of a crash, which makes a crash dearer.
    pub symbolize: bool,
    /// Uses a process that has compiled nothing else, as `llc` does, so that no earlier bug can interfere.
    pub fresh_process: bool,
    /// Records the blocks that the code generator reaches, once [`Llvm::enable_coverage`](super::Llvm::enable_coverage)
    /// has succeeded.
    pub coverage: bool,
    /// For one module or kernel. It counts CPU time and time asleep, but not the wait for a core.
    pub time_limit: Duration,
    /// Resident bytes.
    pub memory_limit: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            verify: false,
            bisect_limit: None,
            symbolize: false,
            fresh_process: false,
            coverage: false,
            // A thousand times what a generated kernel needs, which leaves room for a sanitized debug build.
            time_limit: Duration::from_secs(10),
            memory_limit: 2 << 30,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome<T> {
    Done(T),
    /// The compiler crashed on valid IR, refused it, or passed a limit.
    Failed(Box<Failure>),
    /// This LLVM cannot parse or verify the input. The message is LLVM's.
    Invalid(String),
}

impl<T> Outcome<T> {
    /// The product, or else a message.
    pub fn into_result(self) -> Result<T, String> {
        match self {
            Outcome::Done(product) => Ok(product),
            Outcome::Failed(failure) => Err(failure.title),
            Outcome::Invalid(message) => Err(message),
        }
    }

    /// Takes the product out, or else passes the outcome on as one of another type.
    pub fn product<U>(self) -> Result<T, Outcome<U>> {
        match self {
            Outcome::Done(product) => Ok(product),
            Outcome::Failed(failure) => Err(Outcome::Failed(failure)),
            Outcome::Invalid(message) => Err(Outcome::Invalid(message)),
        }
    }
}

/// What came of compiling one module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled {
    pub outcome: Outcome<Vec<u8>>,
    /// Under a bisect limit, the last optional pass that ran.
    pub last_pass: Option<PassRun>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassRun {
    /// The least limit that lets it run.
    pub number: i32,
    pub name: String,
}

/// Where a kernel of a batch ended up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelCode {
    /// Shared between the kernels that were compiled together.
    pub object: Arc<[u8]>,
    pub symbol: String,
    /// A global's symbol is this followed by its name.
    pub global_prefix: String,
}

/// Something is wrong with the installation or the machine, whatever the kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EnvironmentError {
    #[error("no usable LLVM: {tried}; {advice}")]
    NotFound { tried: String, advice: String },
    #[error("cannot run {program}: {reason}")]
    CannotRun { program: String, reason: String },
    #[error("{llvm} cannot compile for {config}: {reason}")]
    Unsupported { llvm: String, config: String, reason: String },
    #[error("{program} reported success but wrote no output")]
    NoOutput { program: String },
    #[error("{program} printed garbage instead of {expected}: {excerpt:?}")]
    Garbage { program: String, expected: &'static str, excerpt: String },
    #[error("{program} wrote a truncated or malformed object file: {reason}")]
    BrokenObject { program: String, reason: String },
    #[error("{program} failed with status {status} and no message of LLVM's: {excerpt:?}")]
    Unexplained { program: String, status: i32, excerpt: String },
    #[error("{program} cannot write its output: {reason}")]
    CannotWrite { program: String, reason: String },
    #[error("the compile was interrupted")]
    Interrupted,
}
