//! Checks that a barrier orders the LDS accesses on its two sides.
//!
//! It fires only when a wave passed a barrier with an access that it had not waited for, and another wave touches
//! the same bytes before that wait comes, and one of the two writes, and they are not both atomic updates.
//! Only the IR's fences say whether a barrier must order anything, so the caller turns this rule on.

use crate::amdgpu::emulate::wave::{Lanes, lanes_in};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
    Update,
}

/// The bytes that one instruction touches.
pub struct Footprint {
    pub offsets: Lanes,
    pub lanes: u64,
    pub size: u32,
    pub direction: Direction,
    pub wave: usize,
    /// Of the instruction.
    pub address: u64,
    /// In the wave's LDS queue.
    pub position: u64,
}

/// The accesses of one workgroup that are not known to be complete.
#[derive(Default)]
pub struct LdsOrder {
    since_barrier: Vec<Footprint>,
    before_barrier: Vec<Footprint>,
}

impl LdsOrder {
    pub fn reset(&mut self) {
        self.since_barrier.clear();
        self.before_barrier.clear();
    }

    /// Fails with the earlier access and a byte that both touch.
    pub fn record(&mut self, access: Footprint) -> Result<(), (&Footprint, u32)> {
        match self.before_barrier.iter().find_map(|earlier| Some((earlier, earlier.conflict(&access)?))) {
            Some(conflict) => Err(conflict),
            None => {
                self.since_barrier.push(access);
                Ok(())
            }
        }
    }

    /// Forgets the accesses of a wave that lie before `position` in its queue.
    #[inline]
    pub fn complete(&mut self, wave: usize, position: u64) {
        let pending = |access: &Footprint| access.wave != wave || access.position >= position;
        self.since_barrier.retain(pending);
        self.before_barrier.retain(pending);
    }

    pub fn pass_barrier(&mut self) {
        self.before_barrier.append(&mut self.since_barrier);
    }
}

impl Footprint {
    fn conflict(&self, other: &Footprint) -> Option<u32> {
        if self.wave == other.wave || self.direction == other.direction && self.direction != Direction::Write {
            return None;
        }
        lanes_in(self.lanes).map(|lane| self.offsets[lane]).find_map(|mine| {
            lanes_in(other.lanes)
                .map(|lane| other.offsets[lane])
                .find(|&theirs| mine < theirs + other.size && theirs < mine + self.size)
                .map(|theirs| theirs.max(mine))
        })
    }
}
