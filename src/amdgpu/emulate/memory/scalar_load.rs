//! Loads into SGPRs.

use super::Bus;
use super::buffer::BufferDescriptor;
use super::transfer::{Kind, Meaning};
use crate::amdgpu::emulate::context::Context;
use crate::amdgpu::emulate::stop::Outcome;
use crate::amdgpu::emulate::wave::{ScalarSource, Slot};
use crate::amdgpu::instruction::{Detail, Operation, slot};
use crate::amdgpu::operand::Place;
use crate::behaviour::Event;

#[derive(Clone, Copy, Debug)]
pub struct ScalarLoad {
    result: Slot,
    dwords: usize,
    base: Slot,
    /// The base is a buffer's descriptor rather than an address.
    buffer: bool,
    offset: ScalarSource,
    immediate: i64,
}

/// Whether the load goes through a descriptor, and its size in dwords.
pub fn meaning(name: &str) -> Option<(bool, usize)> {
    let name = name.strip_prefix("s_")?;
    let plain = name.strip_prefix("buffer_");
    let meaning = Meaning::parse(plain.unwrap_or(name))?;
    matches!(meaning.kind, Kind::Load { .. }).then_some((plain.is_some(), meaning.size as usize / 4))
}

impl ScalarLoad {
    pub fn prepare(operation: &Operation) -> Option<ScalarLoad> {
        let (buffer, dwords) = meaning(operation.opcode.name)?;
        let (Detail::Memory(access), Place::Scalar(base)) = (operation.detail, operation.src[slot::BASE].place) else {
            return None;
        };
        let (result, offset) = (Slot::written_by(&operation.dst), ScalarSource::of(&operation.src[slot::OFFSET])?);
        Some(ScalarLoad { result, dwords, base: Slot(base), buffer, offset, immediate: access.offset })
    }

    pub fn execute(&self, context: &mut Context, bus: &mut Bus) -> Outcome {
        let wave = &mut context.wave;
        let offset = self.offset.read(wave).wrapping_add_signed(self.immediate);
        let (address, in_range) = if self.buffer {
            let descriptor = BufferDescriptor::read(wave, self.base);
            let left = (descriptor.stride().max(1) * descriptor.records()).saturating_sub(offset & !3);
            ((descriptor.base() & !3).wrapping_add(offset), self.dwords.min(left.div_ceil(4) as usize))
        } else {
            (wave.scalar64(self.base).wrapping_add(offset), self.dwords)
        };
        let address = address & !3;
        let (loaded, zeroed) = wave.scalars[usize::from(self.result.0)..][..self.dwords].split_at_mut(in_range);
        zeroed.fill(0);
        if in_range > 0 {
            bus.global.read(address, loaded, bus.garbage)?;
        }
        context.events.extend(bus.global.watch.within(address, 4 * in_range as u32).map(Event::Load));
        Ok(())
    }
}
