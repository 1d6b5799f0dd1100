//! Finds the instruction at an address of a code object, to run it or to name it in a message.

use crate::amdgpu::code_object::CodeObject;
use crate::amdgpu::decode::{DecodeError, decode};
use crate::amdgpu::instruction::Instruction;
use std::fmt;

#[derive(Clone, Copy)]
pub struct Listing<'a> {
    pub object: &'a CodeObject,
    pub wave_size: u32,
}

/// An instruction as messages name it.
pub struct Site {
    pub text: String,
    /// From the start of its section.
    pub offset: u64,
}

impl Listing<'_> {
    pub fn decode(&self, address: u64) -> Result<Instruction, DecodeError> {
        decode(self.object.isa, self.wave_size, self.bytes_from(address))
    }

    pub fn site(&self, address: u64) -> Site {
        let text = match (self.decode(address), self.bytes_from(address).first_chunk()) {
            (Ok(instruction), _) => instruction.display(self.object.isa).to_string(),
            (Err(_), Some(word)) => format!(".long {:#010x}", u32::from_le_bytes(*word)),
            (Err(_), None) => "(no instruction)".to_owned(),
        };
        Site { text, offset: address - self.object.section_at(address).map_or(0, |section| section.addresses.start) }
    }

    fn bytes_from(&self, address: u64) -> &[u8] {
        let section = self.object.section_at(address);
        section.and_then(|section| self.object.bytes(address..section.addresses.end)).unwrap_or_default()
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` at {:#x}", self.text, self.offset)
    }
}
