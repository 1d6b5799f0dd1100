//! The integration tests, in one binary so that they link once.

mod cli;
mod compile;
mod expansions;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod host_cpu;
mod import;
mod opencl;
mod reference;
