//! Driving LLVM: one interface over a libLLVM in worker processes and over any `llc`.

pub mod import;

mod config;
mod failure;
mod outcome;
mod variant;

pub use config::{Config, Isel, OptLevel, TripleSpelling, UnknownChoice};
pub use failure::{Failure, FailureKind};
pub use outcome::{Compiled, Emit, EnvironmentError, KernelCode, Options, Outcome, PassRun};
pub use variant::{Variant, Variants};

// Landing next:
//   Llvm (cheap to clone, Sync): find(Option<&str>) -> Result<Llvm, EnvironmentError>, version() -> Version
//     {major, minor, patch}, description(), supports(Config) -> Result<(), EnvironmentError>,
//     has_steady_counter() -> Result<bool, _>, triple_spelling(), interrupt()
//   Batch::new(&Llvm, &[&Kernel])
//   Compiler::new(&Llvm), and on &mut self, each in Result<_, EnvironmentError>:
//     compile(module: &[u8], Config, Emit, &Options) -> Compiled
//     compile_batch(&Batch, Config, &Options) -> Vec<Outcome<KernelCode>>
//     assemble(text: &str, Config) -> Outcome<Vec<u8>>
//     import(module: &[u8], file_name: &str) -> Result<Imported, ImportError>
