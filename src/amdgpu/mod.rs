//! AMDGPU machine code: loading, decoding and running it.
