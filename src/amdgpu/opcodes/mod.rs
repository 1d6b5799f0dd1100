//! The opcodes of each target.

use super::isa::Isa;

#[derive(Debug, PartialEq, Eq)]
pub struct Opcode {
    /// The position in `Isa::opcodes`.
    pub id: u16,
    /// Names the meaning on every target: LLVM's gfx11 mnemonic if gfx11 has the same operation, else the newest
    /// target's that does. Never with `_e32` or the like, and a VOPD half has the plain operation's name.
    pub name: &'static str,
    /// What this target's assembler calls it.
    pub mnemonic: &'static str,
}

pub(super) fn of(_: &Isa) -> &'static [Opcode] {
    &[]
}
