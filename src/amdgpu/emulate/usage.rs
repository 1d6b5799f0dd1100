//! The registers that an instruction names, which the machine's rules check without running it.

use super::wave::{Slot, VGPR_COUNT};
use std::ops::{BitOr, BitOrAssign};

/// A set of VGPRs and scalar registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    vgprs: [u64; VGPR_COUNT / 64],
    /// The slots below `Slot::DISCARD`.
    scalars: [u64; 3],
}

/// Implicit operands such as VCC and M0 belong here too; EXEC and SCC need not, since no load writes them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub reads: Registers,
    pub writes: Registers,
}

impl Registers {
    pub fn add_vgprs(&mut self, first: usize, count: usize) {
        insert(&mut self.vgprs, first, count);
    }

    pub fn add_scalars(&mut self, first: Slot, count: usize) {
        insert(&mut self.scalars, first.0.into(), count);
    }

    #[inline(always)]
    pub fn intersects(&self, other: &Registers) -> bool {
        self.common(other) != Registers::default()
    }

    #[inline(always)]
    pub fn common(&self, other: &Registers) -> Registers {
        self.zip(other, |a, b| a & b)
    }

    pub fn vgprs(&self) -> impl DoubleEndedIterator<Item = usize> {
        members(&self.vgprs)
    }

    pub fn scalars(&self) -> impl DoubleEndedIterator<Item = Slot> {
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

fn members(words: &[u64]) -> impl DoubleEndedIterator<Item = usize> {
    (0..words.len() * 64).filter(|bit| words[bit / 64] >> (bit % 64) & 1 != 0)
}
