//! Prints instructions in the syntax of LLVM 22's assembler, which encodes the text to the same bytes again.
//!
//! Bits that the hardware ignores are not kept, so that holds for instructions that leave them as LLVM does.

mod listing;
mod memory;
mod operands;
mod scalar;
mod vector;

use super::instruction::{Encoding, Instruction};
use super::isa::Isa;
use super::layout::Layout;
use std::fmt::{self, Display, Formatter};

impl Instruction {
    pub fn display(&self, isa: &'static Isa) -> impl Display {
        fmt::from_fn(move |out| {
            let mut printer = Printer { out, layout: isa.family.layout(), separator: " " };
            let operation = &self.operation;
            printer.out.write_str(operation.opcode.mnemonic)?;
            match self.encoding {
                Encoding::Sop1 | Encoding::Sop2 | Encoding::Sopc | Encoding::Sopk | Encoding::Sopp => {
                    printer.scalar(operation)
                }
                Encoding::Vop32 | Encoding::Vop3 | Encoding::Vop3p | Encoding::Vopd | Encoding::Sdwa => {
                    printer.vector(self)
                }
                _ => printer.memory(self.encoding, operation),
            }
        })
    }
}

struct Printer<'a, 'b> {
    out: &'a mut Formatter<'b>,
    layout: &'static Layout,
    /// What goes before the next operand.
    separator: &'static str,
}

impl Printer<'_, '_> {
    /// Adds to the list of operands.
    fn item(&mut self, text: impl Display) -> fmt::Result {
        write!(self.out, "{}{text}", std::mem::replace(&mut self.separator, ", "))
    }

    /// Adds a word after the operands.
    fn modifier(&mut self, wanted: bool, text: impl Display) -> fmt::Result {
        if wanted { write!(self.out, " {text}") } else { Ok(()) }
    }
}

/// Like `[1,0,1]`.
fn list(values: impl Iterator<Item = u32> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        for (index, value) in values.clone().enumerate() {
            write!(f, "{}{value}", if index == 0 { '[' } else { ',' })?;
        }
        f.write_str("]")
    })
}
