//! How each target encodes and executes instructions, one row each.

use super::opcodes::{Opcode, Opcodes};

#[derive(Debug, PartialEq, Eq)]
pub struct Isa {
    /// The target's name.
    pub name: &'static str,
    /// `EF_AMDGPU_MACH` in an object's flags.
    pub elf_machine: u8,
    pub family: Family,
    /// How many SGPRs an instruction can name.
    pub sgprs: u8,
}

/// Targets of one family lay out their instructions' fields alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Gfx7,
    Gfx9,
    Gfx11,
}

pub static ISAS: [Isa; 3] = [
    Isa { name: "gfx700", elf_machine: 0x22, family: Family::Gfx7, sgprs: 104 },
    Isa { name: "gfx900", elf_machine: 0x2c, family: Family::Gfx9, sgprs: 102 },
    Isa { name: "gfx1100", elf_machine: 0x41, family: Family::Gfx11, sgprs: 106 },
];

impl Isa {
    pub fn named(name: &str) -> Option<&'static Isa> {
        ISAS.iter().find(|isa| isa.name == name)
    }

    pub fn from_elf_flags(flags: u32) -> Option<&'static Isa> {
        ISAS.iter().find(|isa| isa.elf_machine == flags as u8)
    }

    /// The position in `ISAS`, for tables kept per target.
    pub fn index(&self) -> usize {
        ISAS.iter().position(|isa| isa.elf_machine == self.elf_machine).expect("every Isa is a row of ISAS")
    }

    /// Every opcode, at the position that its `id` gives.
    pub fn opcodes(&self) -> &'static [Opcode] {
        &Opcodes::of(self).rows
    }
}
