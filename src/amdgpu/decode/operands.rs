//! Decodes the codes that name registers and constants.

use super::{Decoder, Result};
use crate::amdgpu::opcodes::{Role, Slot};
use crate::amdgpu::operand::{Operand, Place, Type, scalar};

pub(super) const LITERAL: u32 = 255;
pub(super) const FIRST_VGPR: u32 = 256;
pub(super) const MASK: Slot = Slot { role: Role::Scalar, ty: Type::Mask, dwords: 0 };

/// For addresses and other untyped registers.
pub(super) const fn untyped(dwords: u8) -> Slot {
    let ty = match dwords {
        1 => Type::B32,
        2 => Type::B64,
        _ => Type::Wide,
    };
    Slot { role: Role::Any, ty, dwords }
}

pub(super) fn immediate(bits: u32) -> Operand {
    Operand::new(Place::Immediate(bits), Type::B32, 1)
}

impl Decoder<'_> {
    fn operand(&self, place: Place, slot: Slot) -> Operand {
        Operand::new(place, slot.ty, self.dwords(slot))
    }

    fn dwords(&self, slot: Slot) -> u8 {
        if slot.ty == Type::Mask { self.mask_dwords } else { slot.dwords }
    }

    pub(super) fn vcc(&self) -> Operand {
        self.operand(Place::Scalar(scalar::VCC_LO), MASK)
    }

    pub(super) fn vgpr(&self, number: u32, slot: Slot) -> Result<Operand> {
        if number + u32::from(slot.dwords) > 256 {
            return Err(self.invalid("an operand runs past the last VGPR"));
        }
        Ok(self.operand(Place::Vgpr(number as u8), slot))
    }

    pub(super) fn scalar_register(&self, code: u32, slot: Slot) -> Result<Operand> {
        if Some(code) == self.layout.null {
            return Ok(self.operand(Place::Null, slot));
        }
        let dwords = u32::from(self.dwords(slot));
        if !code.is_multiple_of(dwords.min(4)) {
            return Err(self.invalid("scalar registers are misaligned"));
        }
        let sgprs = (0..self.isa.sgprs.into(), 0);
        let mut groups = std::iter::once(&sgprs).chain(self.layout.special_registers);
        match groups.find(|(codes, _)| codes.start <= code && code + dwords <= codes.end) {
            Some((codes, first)) => Ok(self.operand(Place::Scalar(first + (code - codes.start) as u8), slot)),
            None => Err(self.invalid("a scalar register does not exist")),
        }
    }

    /// Any source, from its code of eight or nine bits.
    pub(super) fn source(&mut self, code: u32, slot: Slot) -> Result<Operand> {
        let place = match code {
            FIRST_VGPR.. if slot.role == Role::Scalar => return Err(self.invalid("a scalar operand names a VGPR")),
            FIRST_VGPR.. => return self.vgpr(code - FIRST_VGPR, slot),
            0..128 => return self.scalar_register(code, slot),
            128..=208 | 240..=247 => Place::Inline(code as u8),
            248 if self.layout.has_inverse_two_pi => Place::Inline(code as u8),
            235..=238 if self.layout.has_apertures => {
                [Place::SharedBase, Place::SharedLimit, Place::PrivateBase, Place::PrivateLimit][code as usize - 235]
            }
            251 => Place::Vccz,
            252 => Place::Execz,
            253 => Place::Scc,
            LITERAL => Place::Literal(self.literal()?),
            _ => return Err(self.invalid("an operand's code is reserved")),
        };
        Ok(self.operand(place, slot))
    }

    /// A source of a format that has no room for a literal.
    pub(super) fn source_without_literal(&mut self, code: u32, slot: Slot) -> Result<Operand> {
        if code == LITERAL { Err(self.invalid("this format takes no literal")) } else { self.source(code, slot) }
    }

    pub(super) fn literal(&mut self) -> Result<u32> {
        let bits = match self.literal {
            Some(bits) => bits,
            None => self.next_dword()?,
        };
        Ok(*self.literal.insert(bits))
    }
}
