//! The instructions that a wave runs once, whatever its lanes, apart from memory accesses.

pub mod alu;
pub mod control;
pub mod state;

use super::wave::{ScalarSource, Slot, Wave};
use crate::amdgpu::operand::Operand;

/// One scalar register or a pair, as a destination.
#[derive(Clone, Copy, Debug)]
pub struct Destination {
    slot: Slot,
    wide: bool,
}

impl Destination {
    pub fn of(operand: &Operand) -> Destination {
        Destination { slot: Slot::written_by(operand), wide: operand.dwords >= 2 }
    }

    #[inline(always)]
    fn read(self, wave: &Wave) -> u64 {
        self.truncate(wave.scalar64(self.slot))
    }

    #[inline(always)]
    pub fn write(self, wave: &mut Wave, value: u64) {
        if self.wide { wave.set_scalar64(self.slot, value) } else { wave.set_scalar(self.slot, value as u32) }
    }

    #[inline(always)]
    fn truncate(self, value: u64) -> u64 {
        if self.wide { value } else { value & 0xffff_ffff }
    }
}
