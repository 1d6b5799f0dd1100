//! Accesses through a buffer descriptor: scratch before gfx11, `addr64`, and buffers with a range check.

use super::global::Addresses;
use super::transfer::{MAX_SIZE, each_lane};
use super::{Access, Bus, pairs};
use crate::amdgpu::emulate::hardware::RangeCheck;
use crate::amdgpu::emulate::stop::{Fault, Outcome, Rule};
use crate::amdgpu::emulate::wave::{Lanes, MAX_LANES, ScalarSource, Slot, Wave, lanes_in};

const ADDRESS_MASK: u64 = (1 << 48) - 1;

/// The four SGPRs that describe a buffer.
#[derive(Clone, Copy)]
pub struct BufferDescriptor(u128);

impl BufferDescriptor {
    const SWIZZLE: u128 = 1 << 63;
    const ADD_LANE: u128 = 1 << 119;

    /// The one that the runtime gives a kernel for its scratch.
    pub fn for_scratch(base: u64) -> [u32; 4] {
        let (dword_elements, rows_of_64) = (1 << 115, 3 << 117);
        let bits = u128::from(base) | Self::SWIZZLE | 0xffff_ffff << 64 | dword_elements | rows_of_64 | Self::ADD_LANE;
        std::array::from_fn(|word| (bits >> (32 * word)) as u32)
    }

    pub(super) fn read(wave: &Wave, first: Slot) -> BufferDescriptor {
        BufferDescriptor(u128::from(wave.scalar64(first)) | u128::from(wave.scalar64(first.plus(2))) << 64)
    }

    pub(super) fn base(self) -> u64 {
        self.0 as u64 & ADDRESS_MASK
    }

    pub(super) fn stride(self) -> u64 {
        (self.0 >> 48) as u64 & 0x3fff
    }

    pub(super) fn records(self) -> u64 {
        (self.0 >> 64) as u64 & 0xffff_ffff
    }

    fn adds_lane(self) -> bool {
        self.0 & Self::ADD_LANE != 0
    }

    fn is_swizzled(self, check: RangeCheck) -> bool {
        self.0 & Self::SWIZZLE != 0 || check == RangeCheck::Selected && self.0 & Self::SWIZZLE >> 1 != 0
    }

    fn lanes_in_row(self) -> usize {
        8 << (self.0 >> 117 & 3)
    }

    /// `end` is the offset just past the data, without the scalar one.
    fn covers(self, check: RangeCheck, index: Option<u64>, end: u64, scalar_offset: u64) -> bool {
        let has_record = index.unwrap_or(0) < self.records();
        match check {
            RangeCheck::Selected => match self.0 >> 124 & 3 {
                0 => has_record && end <= self.stride(),
                1 => has_record,
                2 => self.records() != 0,
                _ => end + scalar_offset <= self.records(),
            },
            _ if self.adds_lane() => true,
            RangeCheck::WithScalarOffset if self.stride() != 0 => {
                has_record && (index.is_none() || end <= self.stride())
            }
            RangeCheck::WithScalarOffset => end + scalar_offset <= self.records(),
            RangeCheck::WithoutScalarOffset if self.stride() != 0 && index.is_some() => has_record,
            RangeCheck::WithoutScalarOffset => end <= self.records(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BufferAddressing {
    pub descriptor: Slot,
    pub scalar_offset: ScalarSource,
    pub immediate: u32,
    /// The VGPRs with each lane's index, offset or 64-bit address.
    pub index: Option<u8>,
    pub offset: Option<u8>,
    pub address: Option<u8>,
}

impl Bus<'_, '_> {
    pub(super) fn access_buffer(&mut self, access: &mut Access, addressing: &BufferAddressing) -> Outcome {
        let wave = &access.context.wave;
        let descriptor = BufferDescriptor::read(wave, addressing.descriptor);
        let scalar_offset = addressing.scalar_offset.read(wave);
        let base = descriptor.base() + scalar_offset;
        if let Some(first) = addressing.address {
            let mut addresses = pairs(wave, first, access.lanes, base + u64::from(addressing.immediate));
            each_lane(access.lanes, |lane| addresses[lane] &= ADDRESS_MASK);
            return self.access_global(access, &addresses);
        }
        let offsets = super::offsets(wave, addressing.offset, addressing.immediate);
        if !descriptor.is_swizzled(self.hardware.range_check) {
            let indices = addressing.index.map(|register| wave.vgprs[usize::from(register)]);
            self.access_linear(access, descriptor, scalar_offset, &offsets, indices.as_ref())
        } else if descriptor.adds_lane() && descriptor.lanes_in_row() == wave.size && addressing.index.is_none() {
            self.access_scratch(access, base, &offsets)
        } else if self.global.is_mapped(descriptor.base()) {
            Err(Fault::not_modelled("a swizzled buffer other than scratch"))
        } else {
            let detail = format!("its descriptor {:#034x} is neither a buffer's nor that of scratch", descriptor.0);
            Err(Fault::illegal(Rule::OutsideBuffer, detail))
        }
    }

    /// Out of range, loads give zero and stores are dropped. That is what the descriptor is for, and breaks no rule.
    fn access_linear(
        &mut self,
        access: &mut Access,
        descriptor: BufferDescriptor,
        scalar_offset: u64,
        offsets: &Lanes,
        indices: Option<&Lanes>,
    ) -> Outcome {
        let check = self.hardware.range_check;
        let index = |lane: usize| indices.map(|indices| u64::from(indices[lane]));
        let covered = |lanes: u64, size: u32| {
            let covers = |&lane: &usize| {
                descriptor.covers(check, index(lane), u64::from(offsets[lane]) + u64::from(size), scalar_offset)
            };
            lanes_in(lanes).filter(covers).fold(0, |mask, lane| mask | 1 << lane)
        };
        let addresses = |skipped: u32| -> Addresses {
            std::array::from_fn::<_, MAX_LANES, _>(|lane| {
                let record = index(lane).unwrap_or(0) + if descriptor.adds_lane() { lane as u64 } else { 0 };
                let start = descriptor.base() + scalar_offset + record * descriptor.stride();
                start + u64::from(offsets[lane]) + u64::from(skipped)
            })
        };
        if covered(access.lanes, access.transfer.size) == access.lanes {
            return self.access_global(access, &addresses(0));
        }
        for (skipped, transfer) in access.transfer.pieces() {
            let lanes = covered(access.lanes, skipped + transfer.size);
            for lane in lanes_in(access.lanes & !lanes) {
                transfer.apply_to_lane(&mut access.context.wave, lane, &mut [0; MAX_SIZE], false);
            }
            if lanes != 0 {
                self.access_global(&mut access.with(&transfer, lanes), &addresses(skipped))?;
            }
        }
        Ok(())
    }
}
