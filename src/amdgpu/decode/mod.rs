//! Turns bytes into instructions.
//!
//! Any bytes give an instruction or an error. Every register of a decoded operand exists on the target.

mod memory;
mod operands;
mod scalar;
mod vector;

use super::instruction::{Encoding, Instruction, Operation};
use super::isa::Isa;
use super::layout::{Field, Format, Layout};
use super::opcodes::{Opcodes, Table};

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

type Result<T> = std::result::Result<T, DecodeError>;

/// Decodes the instruction that `code` starts with, for waves of `wave_size` lanes.
pub fn decode(isa: &Isa, wave_size: u32, code: &[u8]) -> Result<Instruction> {
    let mut decoder = Decoder {
        isa,
        layout: isa.family.layout(),
        opcodes: Opcodes::of(isa),
        mask_dwords: if wave_size == 32 { 1 } else { 2 },
        code,
        bits: 0,
        size: 0,
        literal: None,
    };
    decoder.bits = decoder.next_dword()?.into();
    decoder.instruction()
}

/// Each instruction of `code` with its offset. After an error it goes on at the next dword that may start one.
pub fn decode_all(isa: &Isa, wave_size: u32, code: &[u8]) -> impl Iterator<Item = (usize, Result<Instruction>)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let offset = next;
        let decoded = decode(isa, wave_size, code.get(offset..).filter(|rest| !rest.is_empty())?);
        next += match decoded {
            Ok(Instruction { size, .. }) | Err(DecodeError::NotModelled { size, .. }) => usize::from(size),
            Err(_) => 4,
        };
        Some((offset, decoded))
    })
}

/// The state of decoding one instruction.
struct Decoder<'a> {
    isa: &'a Isa,
    layout: &'static Layout,
    opcodes: &'static Opcodes,
    mask_dwords: u8,
    code: &'a [u8],
    /// The first dword, and the second if the format has one.
    bits: u64,
    /// How many bytes have been read.
    size: u8,
    /// All operands of an instruction share one.
    literal: Option<u32>,
}

impl Decoder<'_> {
    fn instruction(&mut self) -> Result<Instruction> {
        match self.field(23, 9) {
            0x000..0x0f8 => self.vop32(Table::Vop2, Field(25, 6)),
            0x0f8..0x0fc => self.vop32(Table::Vopc, Field(17, 8)),
            0x0fc..0x100 => self.vop32(Table::Vop1, Field(9, 8)),
            0x100..0x160 => self.scalar_alu(Encoding::Sop2, Table::Sop2, Field(23, 7)),
            0x160..0x17d => self.scalar_immediate(Encoding::Sopk, Table::Sopk, Field(23, 5)),
            0x17d => self.scalar_alu(Encoding::Sop1, Table::Sop1, Field(8, 8)),
            0x17e => self.scalar_alu(Encoding::Sopc, Table::Sopc, Field(16, 7)),
            0x17f => self.scalar_immediate(Encoding::Sopp, Table::Sopp, Field(16, 7)),
            _ => self.long_instruction(),
        }
    }

    fn long_instruction(&mut self) -> Result<Instruction> {
        let mut formats = self.layout.formats.iter();
        let Some(&(.., format)) = formats.find(|&&(leading, count, _)| self.field(32 - count, count) == leading) else {
            return Err(self.invalid("no format has these leading bits"));
        };
        if !matches!(format, Format::Smrd | Format::NotModelled(..)) {
            self.bits |= u64::from(self.next_dword()?) << 32;
        }
        match format {
            Format::Smrd => self.smrd(),
            Format::Smem => self.smem(),
            Format::Vop3 => self.vop3(),
            Format::Vop3p => self.vop3p(),
            Format::Vopd => self.vopd(),
            Format::Ds => self.ds(),
            Format::Mubuf => self.mubuf(),
            Format::Flat => self.flat(),
            Format::NotModelled(format, size) => {
                // An image instruction may list more address registers in a third dword; the bit was reserved before.
                let longer = format == "image" && self.bit(0);
                Err(DecodeError::NotModelled { format, size: size + 4 * u8::from(longer) })
            }
        }
    }

    fn next_dword(&mut self) -> Result<u32> {
        let bytes = self.code[self.size.into()..].first_chunk().ok_or(DecodeError::Truncated)?;
        self.size += 4;
        Ok(u32::from_le_bytes(*bytes))
    }

    fn field(&self, lowest: u32, count: u32) -> u32 {
        Field(lowest, count).of(self.bits)
    }

    fn bit(&self, position: u32) -> bool {
        self.field(position, 1) != 0
    }

    fn operation(&self, table: Table, code: Field) -> Result<Operation> {
        let opcode = self.opcodes.get(table, code.of(self.bits)).ok_or(self.invalid("the opcode is unknown"))?;
        Ok(Operation::new(opcode))
    }

    fn finish(&self, encoding: Encoding, operation: Operation) -> Result<Instruction> {
        Ok(Instruction { size: self.size, encoding, operation, dual: None })
    }

    fn invalid(&self, reason: &'static str) -> DecodeError {
        DecodeError::Invalid { word: self.bits as u32, reason }
    }
}
