//! Driving LLVM.

pub mod import;
