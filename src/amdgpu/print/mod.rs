//! Prints instructions in the syntax of LLVM's assembler.

use super::instruction::Instruction;
use super::isa::Isa;
use std::fmt;

impl Instruction {
    pub fn display(&self, _isa: &'static Isa) -> impl fmt::Display {
        self.operation.opcode.mnemonic
    }
}
