//! Turns bytes into instructions.

use super::instruction::Instruction;
use super::isa::Isa;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the code ends inside an instruction")]
    Truncated,
    /// A valid instruction outside the compute ISA.
    #[error("{format} instructions are not modelled")]
    NotModelled { format: &'static str, size: u8 },
    #[error("{word:#010x} starts no instruction: {reason}")]
    Invalid { word: u32, reason: &'static str },
}

/// Decodes the instruction that `code` starts with, for waves of `wave_size` lanes.
pub fn decode(_isa: &Isa, _wave_size: u32, _code: &[u8]) -> Result<Instruction, DecodeError> {
    Err(DecodeError::Truncated)
}
