//! A wave's scratch, laid out as on hardware: each row holds one dword of every lane.

use super::bounds::{check_atomic_alignment, describe, may_be_widened};
use super::transfer::{MAX_SIZE, Places, Transfer, each_lane};
use super::{Access, Bus};
use crate::amdgpu::emulate::context::Context;
use crate::amdgpu::emulate::hardware::FlatScratch;
use crate::amdgpu::emulate::rules::lds_order::Direction;
use crate::amdgpu::emulate::stop::{Fault, Outcome, Rule};
use crate::amdgpu::emulate::wave::{Lanes, Slot, lanes_in};

/// What offsets in FLAT_SCRATCH count from, where it holds one.
pub const HIDDEN_PRIVATE_BASE: u64 = 0x5a_f000_0000;

#[derive(Default)]
pub struct Scratch {
    /// The address of the first row.
    base: u64,
    /// Bytes for each lane.
    size: u32,
    /// The size is our guess at what a stack of unknown depth needs.
    guessed: bool,
    /// Only the rows up to the last that was touched.
    rows: Vec<u8>,
}

impl Scratch {
    pub fn reset(&mut self, base: u64, size: u32, guessed: bool) {
        (self.base, self.size, self.guessed) = (base, size, guessed);
        self.rows.clear();
    }

    #[cold]
    fn outside(&self, transfer: &Transfer, lane: usize, offset: u32) -> Box<Fault> {
        // A stack grows a frame at a time, so an access far beyond it is a stray one.
        if self.guessed && offset / 2 < self.size {
            return Fault::not_modelled(format!("a stack of over {} bytes", self.size));
        }
        let access = describe(format_args!("lane {lane}"), transfer.direction(), transfer.size, offset.into());
        Fault::illegal(Rule::OutsideScratch, format!("{access}, and its scratch has {} bytes", self.size))
    }
}

impl Bus<'_, '_> {
    /// The address of the wave's scratch, as its FLAT_SCRATCH register has it.
    pub(super) fn flat_scratch(&self, context: &Context) -> u64 {
        let register = context.wave.scalar64(Slot::FLAT_SCRATCH);
        match self.hardware.flat_scratch {
            FlatScratch::Offset => HIDDEN_PRIVATE_BASE + (register >> 32 << 8),
            FlatScratch::Absolute => register,
            FlatScratch::Architected => context.scratch.base,
        }
    }

    /// `offsets` are each lane's own, before swizzling, from the row at `base`.
    pub(super) fn access_scratch(&mut self, access: &mut Access, base: u64, offsets: &Lanes) -> Outcome {
        let Access { transfer, lanes, .. } = *access;
        let Context { wave, scratch, .. } = &mut *access.context;
        let row = 4 * wave.size as u32;
        let skipped = match u32::try_from(base.wrapping_sub(scratch.base)) {
            Ok(distance) if distance.is_multiple_of(row) => distance / row * 4,
            _ => {
                let detail = format!("its base {base:#x} is no row of the wave's scratch at {:#x}", scratch.base);
                return Err(Fault::illegal(Rule::OutsideScratch, detail));
            }
        };
        let offset = |lane: usize| offsets[lane].wrapping_add(skipped);
        let row_shift = row.ilog2();
        let swizzle = |lane: usize, offset: u32| (offset >> 2 << row_shift).wrapping_add(4 * lane as u32 + offset % 4);
        check_atomic_alignment(transfer, lanes, |lane| offset(lane).into())?;

        let (mut swizzled, mut highest, mut low_bits) = (Lanes::ZERO, 0, 0);
        each_lane(lanes, |lane| {
            highest = highest.max(offset(lane));
            low_bits |= offset(lane);
            swizzled[lane] = swizzle(lane, offset(lane));
        });
        let end = u64::from(highest) + u64::from(transfer.size);
        if end > scratch.size.into() {
            let legal = |offset: u64| {
                offset + u64::from(transfer.size) <= scratch.size.into()
                    || transfer.direction() == Direction::Read
                        && may_be_widened(offset, transfer.size, scratch.size.into())
            };
            if let Some(lane) = lanes_in(lanes).find(|&lane| !legal(offset(lane).into())) {
                return Err(scratch.outside(transfer, lane, offset(lane)));
            }
        }
        self.garbage.extend(&mut scratch.rows, end.div_ceil(4) as usize * row as usize);

        if low_bits.is_multiple_of(transfer.size.min(4)) {
            let places = Places { offsets: &swizzled, lanes, stride: row as usize, in_lds: false };
            transfer.apply(wave, &mut scratch.rows, &places);
            return Ok(());
        }
        for lane in lanes_in(lanes) {
            let places = || (0..transfer.size).map(|byte| swizzle(lane, offset(lane) + byte) as usize);
            let mut bytes = [0; MAX_SIZE];
            places().zip(&mut bytes).for_each(|(at, byte)| *byte = scratch.rows[at]);
            transfer.apply_to_lane(wave, lane, &mut bytes, false);
            places().zip(bytes).for_each(|(at, byte)| scratch.rows[at] = byte);
        }
        Ok(())
    }
}
