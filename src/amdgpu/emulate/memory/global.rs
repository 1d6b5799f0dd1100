//! The memory that all waves share: the launch's buffers, the runtime's segments and the code object's image.

use super::bounds::{check_atomic_alignment, describe, load_widened, may_be_widened};
use super::transfer::{Places, each_lane};
use super::watch::Watch;
use super::{Access, Bus};
use crate::amdgpu::code_object::{CodeObject, SymbolKind};
use crate::amdgpu::emulate::garbage::Garbage;
use crate::amdgpu::emulate::rules::lds_order::Direction;
use crate::amdgpu::emulate::stop::{Fault, Outcome, Rule};
use crate::amdgpu::emulate::wave::{Lanes, MAX_LANES, lanes_in};
use crate::behaviour::Memory;
use std::ops::Range;

pub type Addresses = [u64; MAX_LANES];

/// Read-only memory that the runtime sets up, such as the kernel's arguments.
pub struct Segment {
    pub name: &'static str,
    pub base: u64,
    pub bytes: Vec<u8>,
}

pub struct Global<'a> {
    pub memory: Memory,
    pub watch: Watch<'a>,
    segments: &'a [Segment],
    object: &'a CodeObject,
    /// The part of the image that spans its writable sections, and its address.
    data: Vec<u8>,
    data_base: u64,
}

/// A stretch of memory that no one access may leave.
struct Region<'a> {
    base: u64,
    bytes: Bytes<'a>,
}

enum Bytes<'a> {
    Writable(&'a mut [u8]),
    ReadOnly(&'a [u8]),
}

impl Region<'_> {
    fn bytes(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Writable(bytes) => bytes,
            Bytes::ReadOnly(bytes) => bytes,
        }
    }

    /// Those of the bytes of a load that lie inside, if the load is legal.
    fn readable(&self, address: u64, size: u32) -> Option<&[u8]> {
        let (bytes, start) = (self.bytes(), address.checked_sub(self.base)? as usize);
        let widened = || may_be_widened(address, size, self.base + bytes.len() as u64);
        bytes
            .get(start..start.checked_add(size as usize)?)
            .or_else(|| widened().then(|| &bytes[start.min(bytes.len())..]))
    }
}

impl<'a> Global<'a> {
    pub fn new(object: &'a CodeObject, memory: Memory, segments: &'a [Segment], watch: Watch<'a>) -> Global<'a> {
        let writable = object.sections.iter().filter(|section| section.writable);
        let span = writable.map(|section| section.addresses.clone()).reduce(|first, last| first.start..last.end);
        let span = span.unwrap_or_default();
        let data = object.bytes(span.clone()).unwrap_or_default().to_vec();
        Global { memory, watch, segments, object, data, data_base: span.start }
    }

    /// The present bytes of a part of the image that is writable.
    pub fn data(&mut self, addresses: &Range<u64>) -> Option<&mut [u8]> {
        let offset = |address: u64| Some(address.checked_sub(self.data_base)? as usize);
        self.data.get_mut(offset(addresses.start)?..offset(addresses.end)?)
    }

    /// The region that an address is in, or just after.
    #[inline]
    fn region(&mut self, address: u64) -> Option<Region<'_>> {
        if let Some(buffer) = self.memory.nearest(address) {
            let base = self.memory.base(buffer);
            return Some(Region { base, bytes: Bytes::Writable(&mut self.memory.buffers[buffer]) });
        }
        if let Some(segment) = self.segment_near(address) {
            return Some(Region { base: segment.base, bytes: Bytes::ReadOnly(&segment.bytes) });
        }
        let object = self.object;
        let section = object.sections.iter().rfind(|section| section.addresses.start <= address)?;
        // Data with private linkage has no symbol, and is bounded by its section alone.
        let addresses = object.symbol_at(address).map_or(&section.addresses, |symbol| &symbol.addresses);
        let bytes = match section.writable {
            true => Bytes::Writable(self.data(addresses)?),
            false => Bytes::ReadOnly(object.bytes(addresses.clone())?),
        };
        Some(Region { base: addresses.start, bytes })
    }

    pub(super) fn is_mapped(&mut self, address: u64) -> bool {
        self.region(address).is_some_and(|region| region.readable(address, 1).is_some())
    }

    fn segment_near(&self, address: u64) -> Option<&'a Segment> {
        self.segments.iter().find(|segment| address.wrapping_sub(segment.base) < 1 << 24)
    }

    /// A load by the whole wave.
    pub(super) fn read(&mut self, address: u64, words: &mut [u32], garbage: &mut Garbage) -> Outcome {
        let size = words.len() as u32 * 4;
        let region = self.region(address);
        let Some(inside) = region.as_ref().and_then(|region| region.readable(address, size)) else {
            return Err(self.outside(describe("it", Direction::Read, size, address), address));
        };
        if inside.len() < size as usize {
            garbage.fill(words);
        }
        let (whole, rest) = inside.as_chunks();
        words.iter_mut().zip(whole).for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
        if !rest.is_empty() {
            let mut last = words[whole.len()].to_le_bytes();
            last[..rest.len()].copy_from_slice(rest);
            words[whole.len()] = u32::from_le_bytes(last);
        }
        Ok(())
    }

    #[cold]
    fn outside(&self, access: String, address: u64) -> Box<Fault> {
        let near = |name: &str, base: u64, size: u64| {
            format!(", which is offset {} in the {size} bytes of {name}", address.wrapping_sub(base) as i64)
        };
        let place = if let Some(buffer) = self.memory.nearest(address) {
            near(&format!("buffer {buffer}"), self.memory.base(buffer), self.memory.buffers[buffer].len() as u64)
        } else if let Some(segment) = self.segment_near(address) {
            near(segment.name, segment.base, segment.bytes.len() as u64)
        } else if let Some(symbol) = self.object.symbol_at(address) {
            if symbol.kind == SymbolKind::Undefined {
                return Fault::not_modelled(format!("the undefined variable `{}`", symbol.name));
            }
            near(&format!("`{}`", symbol.name), symbol.addresses.start, symbol.addresses.end - symbol.addresses.start)
        } else {
            ", where nothing is".to_owned()
        };
        Fault::illegal(Rule::OutsideBuffer, access + &place)
    }
}

impl Bus<'_, '_> {
    #[inline]
    pub(super) fn access_global(&mut self, access: &mut Access, addresses: &Addresses) -> Outcome {
        check_atomic_alignment(access.transfer, access.lanes, |lane| addresses[lane])?;
        if !self.access_one_region(access, access.lanes, addresses) {
            for lane in lanes_in(access.lanes) {
                if !self.access_one_region(access, 1 << lane, addresses) {
                    self.access_at_edge(access, lane, addresses[lane])?;
                }
            }
        }
        if self.global.watch.is_on() {
            self.global.watch.observe(access, addresses);
        }
        Ok(())
    }

    /// Does nothing and returns false unless all of `lanes`, of which there must be one, may access one region.
    #[inline]
    fn access_one_region(&mut self, access: &mut Access, lanes: u64, addresses: &Addresses) -> bool {
        let Some(region) = self.global.region(addresses[lanes.trailing_zeros() as usize]) else { return false };
        let (mut offsets, mut high_bits, mut highest) = (Lanes::ZERO, 0, 0);
        each_lane(lanes, |lane| {
            let offset = addresses[lane].wrapping_sub(region.base);
            high_bits |= offset >> 32;
            offsets[lane] = offset as u32;
        });
        each_lane(lanes, |lane| highest = highest.max(offsets[lane]));
        if high_bits != 0 || highest as usize + access.transfer.size as usize > region.bytes().len() {
            return false;
        }
        let (wave, places) = (&mut access.context.wave, Places { offsets: &offsets, lanes, stride: 4, in_lds: false });
        match region.bytes {
            Bytes::Writable(bytes) => access.transfer.apply(wave, bytes, &places),
            Bytes::ReadOnly(_) if access.transfer.direction() != Direction::Read => return false,
            Bytes::ReadOnly(bytes) => access.transfer.load(wave, bytes, &places),
        }
        true
    }

    /// An access that is not simply legal is a widened load, or breaks a rule.
    fn access_at_edge(&mut self, access: &mut Access, lane: usize, address: u64) -> Outcome {
        let (direction, size) = (access.transfer.direction(), access.transfer.size);
        let description = || describe(format_args!("lane {lane}"), direction, size, address);
        if let Some(region) = self.global.region(address)
            && let Some(inside) = region.readable(address, size)
        {
            if direction == Direction::Read {
                load_widened(access.transfer, &mut access.context.wave, lane, inside, self.garbage);
                return Ok(());
            }
            if matches!(region.bytes, Bytes::ReadOnly(_)) {
                return Err(Fault::illegal(Rule::ReadOnlyWrite, description()));
            }
        }
        Err(self.global.outside(description(), address))
    }
}
