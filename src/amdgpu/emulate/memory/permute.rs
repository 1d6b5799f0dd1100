//! The LDS instructions that exchange values between lanes and touch no memory.

use super::transfer::vgpr;
use crate::amdgpu::emulate::hardware::Hardware;
use crate::amdgpu::emulate::wave::{Lanes, Wave, lanes_in};
use crate::amdgpu::instruction::{Detail, Operation, slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exchange {
    /// Each lane names the one that it sends to.
    Scatter,
    /// Each lane names the one that it reads.
    Gather,
    /// The offset is a pattern.
    Swizzle,
}

pub fn meaning(name: &str) -> Option<Exchange> {
    match name {
        "ds_permute_b32" => Some(Exchange::Scatter),
        "ds_bpermute_b32" => Some(Exchange::Gather),
        "ds_swizzle_b32" => Some(Exchange::Swizzle),
        _ => None,
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Permute {
    exchange: Exchange,
    result: u8,
    selector: u8,
    data: u8,
    offset: u32,
}

impl Permute {
    pub fn prepare(operation: &Operation) -> Option<Permute> {
        let exchange = meaning(operation.opcode.name)?;
        let Detail::Memory(access) = operation.detail else { return None };
        let (address, data) = (vgpr(&operation.src[slot::ADDRESS]), vgpr(&operation.src[slot::DATA]));
        // A swizzle has just one of the two.
        let (selector, data) = (address.or(data)?, data.or(address)?);
        Some(Permute { exchange, result: vgpr(&operation.dst)?, selector, data, offset: access.offset as u32 })
    }

    /// An inactive lane sends nothing, and a lane that gets nothing gets zero.
    pub fn execute(&self, wave: &mut Wave, hardware: &Hardware) {
        let (active, data) = (wave.exec(), &wave.vgprs[usize::from(self.data)]);
        let span = hardware.permute_lanes.min(wave.size);
        let named = |lane: usize| {
            let byte = wave.vgprs[usize::from(self.selector)][lane].wrapping_add(self.offset);
            lane & !(span - 1) | (byte as usize / 4) & (span - 1)
        };
        let mut received = Lanes::ZERO;
        for lane in lanes_in(active) {
            let (from, to) = match self.exchange {
                Exchange::Scatter => (lane, named(lane)),
                Exchange::Gather => (named(lane), lane),
                Exchange::Swizzle => (lane & 32 | swizzled(lane & 31, self.offset as usize, hardware) & 31, lane),
            };
            if active >> from & 1 != 0 {
                received[to] = data[from];
            }
        }
        for lane in lanes_in(active) {
            wave.vgprs[usize::from(self.result)][lane] = received[lane];
        }
    }
}

/// The lane that one of 32 reads.
fn swizzled(lane: usize, pattern: usize, hardware: &Hardware) -> usize {
    let field = |index: usize| pattern >> (5 * index) & 31;
    match pattern >> 13 {
        0..4 => (lane & field(0) | field(1)) ^ field(2),
        6 if hardware.swizzle_rotates => {
            let rotated = if pattern & 1 << 10 == 0 { lane + field(1) } else { lane + 32 - field(1) };
            lane & field(0) | rotated & !field(0)
        }
        7 if hardware.swizzle_rotates => {
            usize::from((lane as u8).reverse_bits() >> 3) >> field(0).count_ones() | lane & field(0)
        }
        _ => lane & !3 | pattern >> (2 * (lane & 3)) & 3,
    }
}
