//! Prints registers and constants.

use super::Printer;
use crate::amdgpu::operand::{FIRST_INLINE_FLOAT, Operand, Place, Type, inline_integer, scalar};
use std::fmt::{self, Display, Formatter};

const INLINE_FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];

impl Printer<'_, '_> {
    /// Prints an operand that takes no modifiers, unless it is absent.
    pub(super) fn operand(&mut self, operand: &Operand) -> fmt::Result {
        if operand.is_present() { self.item(operand) } else { Ok(()) }
    }
}

/// Its registers or its constant, with no modifiers or choice of half.
impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.place {
            Place::None => f.write_str("off"),
            Place::Vgpr(first) => registers(f, "v", first, self.dwords),
            Place::Scalar(first @ ..scalar::SGPRS) => registers(f, "s", first, self.dwords),
            Place::Scalar(scalar::M0) => f.write_str("m0"),
            Place::Scalar(first @ scalar::TTMP..scalar::M0) => registers(f, "ttmp", first - scalar::TTMP, self.dwords),
            Place::Scalar(first) => {
                let pair = match first & !1 {
                    scalar::VCC_LO => "vcc",
                    scalar::EXEC_LO => "exec",
                    scalar::FLAT_SCRATCH_LO => "flat_scratch",
                    _ => "xnack_mask",
                };
                write!(f, "{pair}{}", if self.dwords == 2 { "" } else { ["_lo", "_hi"][usize::from(first & 1)] })
            }
            Place::Null => f.write_str("null"),
            Place::Scc => f.write_str("src_scc"),
            Place::Vccz => f.write_str("src_vccz"),
            Place::Execz => f.write_str("src_execz"),
            Place::SharedBase => f.write_str("src_shared_base"),
            Place::SharedLimit => f.write_str("src_shared_limit"),
            Place::PrivateBase => f.write_str("src_private_base"),
            Place::PrivateLimit => f.write_str("src_private_limit"),
            Place::Inline(248) if self.dwords == 2 => f.write_str("0.15915494309189532"),
            Place::Inline(code @ FIRST_INLINE_FLOAT..) => {
                f.write_str(INLINE_FLOATS[usize::from(code - FIRST_INLINE_FLOAT)])
            }
            Place::Inline(code) => write!(f, "{}", inline_integer(code)),
            Place::Literal(bits) if self.could_be_inline(bits) => write!(f, "lit({bits:#x})"),
            // With a modifier, the assembler takes an f64 literal only as a float.
            Place::Literal(bits) if self.ty == Type::F64 && (self.abs || self.neg) => {
                write!(f, "{:?}", f64::from_bits(u64::from(bits) << 32))
            }
            // The assembler takes a sign-extended 16-bit literal only as a negative number.
            Place::Literal(bits @ 0xffff_8000..) if self.ty.is_16_bit() => write!(f, "{}", bits as i32),
            Place::Literal(bits) | Place::Immediate(bits) => write!(f, "{bits:#x}"),
        }
    }
}

impl Operand {
    /// Whether the assembler, given this number, would choose an inline constant. Relocated literals can be such.
    fn could_be_inline(&self, bits: u32) -> bool {
        let used = if matches!(self.ty, Type::F16 | Type::Bf16) { 0xffff } else { u64::MAX };
        let value = |place| Operand { place, ..*self }.constant().map(|value| value & used);
        let mut inlines = (128..=208).chain(FIRST_INLINE_FLOAT..=248).map(|code| value(Place::Inline(code)));
        inlines.any(|inline| inline == value(self.place) || inline == Some(bits.into()))
    }
}

fn registers(f: &mut Formatter, prefix: &str, first: u8, count: u8) -> fmt::Result {
    if count == 1 { write!(f, "{prefix}{first}") } else { write!(f, "{prefix}[{first}:{}]", first + (count - 1)) }
}
