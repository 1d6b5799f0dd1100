//! The buffers of a launch, at the addresses that both the emulator and the reference give them.
//!
//! Buffers lie far above 4 GiB and far apart, and two in three straddle a 4 GiB boundary, so that a lost
//! high word or carry leaves the buffer.

use crate::ir::{Launch, Pointer, Word};
use std::ops::Range;

/// Each buffer has a window of this many address bits to itself, and lies about its middle.
const WINDOW_BITS: u32 = 34;
const FIRST_WINDOW: u64 = 0x1000;
/// Every buffer starts at a multiple of this.
pub const BUFFER_ALIGNMENT: u64 = 128;
/// No buffer lies outside this range, so other memory can be placed there.
pub const BUFFER_ADDRESSES: Range<u64> =
    FIRST_WINDOW << WINDOW_BITS..(FIRST_WINDOW + Launch::MAX_BUFFERS as u64) << WINDOW_BITS;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Memory {
    /// In the order of `Launch::buffers`.
    pub buffers: Vec<Vec<u8>>,
}

impl Clone for Memory {
    fn clone(&self) -> Memory {
        Memory { buffers: self.buffers.clone() }
    }

    /// Reuses the allocations, which the derived one would not.
    fn clone_from(&mut self, source: &Memory) {
        self.buffers.clone_from(&source.buffers);
    }
}

impl Memory {
    /// The memory that a launch starts with.
    pub fn new(launch: &Launch) -> Memory {
        let buffers = launch.buffers.iter().map(|buffer| {
            let size = buffer.size as usize;
            let mut bytes = Vec::with_capacity(size + 8);
            for word in &buffer.fill {
                match *word {
                    Word::Bits(bits) => bytes.extend(bits.to_le_bytes()),
                    Word::Pointer(pointer) => bytes.extend(address_of(launch, pointer).to_le_bytes()),
                }
            }
            while !bytes.is_empty() && bytes.len() < size {
                bytes.extend_from_within(..bytes.len().min(size - bytes.len()));
            }
            bytes.resize(size, 0);
            bytes
        });
        Memory { buffers: buffers.collect() }
    }

    /// The address of a buffer's first byte.
    #[inline]
    pub fn base(&self, buffer: usize) -> u64 {
        base_address(buffer, self.buffers[buffer].len() as u64)
    }

    /// The buffer that is nearest to an address, though the address may be outside it.
    #[inline]
    pub fn nearest(&self, address: u64) -> Option<usize> {
        Memory::window(address).filter(|&buffer| buffer < self.buffers.len())
    }

    /// As `nearest`, whether or not the launch has that many buffers.
    #[inline]
    pub fn window(address: u64) -> Option<usize> {
        (address >> WINDOW_BITS).checked_sub(FIRST_WINDOW).map(|buffer| buffer as usize)
    }

    /// The buffer and the offset in it, if all `size` bytes at `address` lie in one.
    #[inline]
    pub fn locate(&self, address: u64, size: usize) -> Option<(usize, usize)> {
        let buffer = self.nearest(address)?;
        let offset = address.checked_sub(self.base(buffer))? as usize;
        (offset.checked_add(size)? <= self.buffers[buffer].len()).then_some((buffer, offset))
    }
}

pub fn address_of(launch: &Launch, pointer: Pointer) -> u64 {
    let buffer = pointer.buffer as usize;
    base_address(buffer, launch.buffers[buffer].size.into()) + u64::from(pointer.offset)
}

#[inline]
fn base_address(buffer: usize, size: u64) -> u64 {
    let boundary = ((FIRST_WINDOW + buffer as u64) << WINDOW_BITS) + (1 << (WINDOW_BITS - 1));
    match buffer % 3 {
        0 => boundary - BUFFER_ALIGNMENT,
        1 => boundary - (size / 2).next_multiple_of(BUFFER_ALIGNMENT),
        // A low word with its sign bit set catches a sign extension.
        _ => boundary + 0x9000_0000,
    }
}
