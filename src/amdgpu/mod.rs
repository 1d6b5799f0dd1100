//! AMDGPU machine code: loading, decoding and running it.

pub mod emulate;

pub mod code_object;
pub mod decode;
pub mod forms;
mod fuzz;
pub mod instruction;
pub mod isa;
mod layout;
pub mod opcodes;
pub mod operand;
mod print;
#[cfg(test)]
mod tests;

pub use fuzz::fuzz_entry;
