//! The private memory of one wave. Each allocation holds one copy for every lane.

use super::Bytes;
use crate::reference::unjudged::Stop;
use crate::reference::value::{LANES, lanes};

/// In each lane. The hardware's limit is about twice this.
const MAX_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    serial: u32,
    /// Where lane 0's copy starts in `Stack::bytes`.
    pub start: usize,
    pub size: usize,
    pub align: u64,
    /// The lanes in which it is within its lifetime.
    pub alive: u64,
}

#[derive(Debug, Default)]
pub struct Stack {
    pub bytes: Bytes,
    /// Sorted by serial number.
    allocations: Vec<Allocation>,
    serials: u32,
}

impl Stack {
    pub fn clear(&mut self) {
        self.truncate(0);
        self.serials = 0;
    }

    /// Returns the serial number, which no later allocation gets.
    pub fn allocate(&mut self, size: u64, align: u64, alive: u64) -> Result<u32, Stop> {
        let start = self.bytes.data().len();
        if size.saturating_add((start / LANES) as u64) > MAX_BYTES {
            return Err(Stop::NotModelled(format!("more than {MAX_BYTES} bytes of private memory")));
        }
        self.bytes.resize(start + size as usize * LANES);
        self.serials += 1;
        self.allocations.push(Allocation { serial: self.serials, start, size: size as usize, align, alive });
        Ok(self.serials)
    }

    pub fn depth(&self) -> usize {
        self.allocations.len()
    }

    pub fn truncate(&mut self, depth: usize) {
        if let Some(first) = self.allocations.get(depth) {
            self.bytes.resize(first.start);
            self.allocations.truncate(depth);
        }
    }

    /// `None` once its function has returned.
    pub fn get(&self, serial: u32) -> Option<&Allocation> {
        self.position(serial).map(|index| &self.allocations[index])
    }

    /// Starts or ends a lifetime, either of which discards the contents.
    pub fn set_alive(&mut self, serial: u32, mask: u64, alive: bool) {
        let Some(index) = self.position(serial) else { return };
        let allocation = &mut self.allocations[index];
        allocation.alive = if alive { allocation.alive | mask } else { allocation.alive & !mask };
        for start in lanes(mask).map(|lane| allocation.start + lane * allocation.size) {
            self.bytes.forget(start..start + allocation.size);
        }
    }

    fn position(&self, serial: u32) -> Option<usize> {
        self.allocations.binary_search_by_key(&serial, |allocation| allocation.serial).ok()
    }
}
