//! AMDGPU machine code: loading, decoding and running it.

pub mod emulate;
