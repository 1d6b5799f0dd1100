//! The registers that an instruction names, which the machine's rules check without running it.

use super::wave::{Slot, VGPR_COUNT};
use crate::amdgpu::instruction::Instruction;
use crate::amdgpu::operand::{Operand, Place};
use std::fmt;
use std::ops::{BitOr, BitOrAssign};

/// A set of VGPRs and scalar registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    vgprs: [u64; VGPR_COUNT / 64],
    /// The slots below `Slot::DISCARD`.
    scalars: [u64; 3],
}

/// EXEC, SCC and M0 count only where they are named, since LLVM loads into none of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub reads: Registers,
    pub writes: Registers,
}

impl Usage {
    pub fn named_by(instruction: &Instruction) -> Usage {
        let mut usage = Usage::default();
        for operation in instruction.operations() {
            operation.src.iter().for_each(|source| usage.reads.add(source));
            usage.writes.add(&operation.dst);
            usage.writes.add(&operation.flag);
        }
        usage
    }
}

impl Registers {
    fn add(&mut self, operand: &Operand) {
        match operand.place {
            Place::Vgpr(first) => self.add_vgprs(first.into(), operand.dwords.into()),
            Place::Scalar(first) => self.add_scalars(Slot(first), operand.dwords.into()),
            _ => {}
        }
    }

    pub fn add_vgprs(&mut self, first: usize, count: usize) {
        insert(&mut self.vgprs, first, count);
    }

    pub fn add_scalars(&mut self, first: Slot, count: usize) {
        insert(&mut self.scalars, first.0.into(), count);
    }

    pub fn has_scalar(&self, slot: Slot) -> bool {
        self.scalars.get(usize::from(slot.0) / 64).is_some_and(|word| word >> (slot.0 % 64) & 1 != 0)
    }

    #[inline(always)]
    pub fn intersects(&self, other: &Registers) -> bool {
        let common = self.common(other);
        common.vgprs.iter().chain(&common.scalars).fold(0, |any, word| any | word) != 0
    }

    #[inline(always)]
    pub fn common(&self, other: &Registers) -> Registers {
        self.zip(other, |a, b| a & b)
    }

    pub fn vgprs(&self) -> impl Iterator<Item = usize> {
        members(&self.vgprs)
    }

    pub fn scalars(&self) -> impl Iterator<Item = Slot> {
        members(&self.scalars).map(|slot| Slot(slot as u8))
    }

    #[inline(always)]
    fn zip(&self, other: &Registers, combine: impl Fn(u64, u64) -> u64) -> Registers {
        Registers {
            vgprs: std::array::from_fn(|word| combine(self.vgprs[word], other.vgprs[word])),
            scalars: std::array::from_fn(|word| combine(self.scalars[word], other.scalars[word])),
        }
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names = self.vgprs().map(|number| format!("v{number}")).chain(self.scalars().map(|slot| slot.to_string()));
        f.write_str(&names.collect::<Vec<_>>().join(", "))
    }
}

impl BitOr for Registers {
    type Output = Registers;

    #[inline(always)]
    fn bitor(self, other: Registers) -> Registers {
        self.zip(&other, |a, b| a | b)
    }
}

impl BitOrAssign for Registers {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Registers) {
        *self = *self | other;
    }
}

fn insert(words: &mut [u64], first: usize, count: usize) {
    for bit in first..(first + count).min(words.len() * 64) {
        words[bit / 64] |= 1 << (bit % 64);
    }
}

fn members(words: &[u64]) -> impl Iterator<Item = usize> {
    (0..words.len() * 64).filter(|bit| words[bit / 64] >> (bit % 64) & 1 != 0)
}
