//! From a kernel and a configuration to a verdict: the one place where the compiler, the emulator and the
//! reference meet.

mod compare;
mod execute;
mod file;
mod judge;
mod source;
mod subject;
mod verdict;

pub use compare::{Difference, Mismatch, MismatchKind};
pub use execute::{NOTHING_TO_COMPARE, Seeds};
pub use file::{FileError, FileKernel, Inputs, KernelFile, read_file, read_launches};
pub use judge::{Judge, Rigour};
pub use source::Source;
pub use subject::{Subject, environment_of};
pub use verdict::*;
