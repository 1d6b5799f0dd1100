//! Finds wrong code in LLVM's GPU backends, with no GPU and no patched LLVM.
//!
//! A module imports only from those declared above it, and `reference` and `amdgpu` never import
//! each other: an oracle is worth something only while its two sides are independent.

pub mod target;

pub mod ir;

pub mod behaviour;

pub mod reference;

pub mod generate;

pub mod compile;

pub mod amdgpu;

pub mod oracle;

pub mod triage;

pub mod store;

pub mod campaign;

pub mod report;

pub mod cli;
