//! What a pointer may be used for. It travels in the high word of the pointer's lane.
//!
//! A pointer into a buffer is `Lane::Exact`, and its low word is the real address. Any other object lies where the
//! compiler chooses, so a pointer into it is `Lane::Address`, and its low word is the offset.

use crate::ir::{FunctionId, Space};
use crate::reference::value::Lane;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Nothing,
    /// An index into `Store::objects`.
    Object(usize),
    /// The serial number of one of the wave's allocations.
    Stack(u32),
    Function(FunctionId),
}

/// From the lowest bit: the pointer's address space, two restrictions, the kind of origin, and its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Provenance(pub u32);

impl Provenance {
    const SPACE: u32 = 7;
    pub const NO_WRITE: u32 = 1 << 3;
    pub const NO_READ: u32 = 1 << 4;

    pub fn new(origin: Origin, space: Space) -> Provenance {
        let (kind, number) = match origin {
            Origin::Nothing => (0, 0),
            Origin::Object(index) => (1, index as u32),
            Origin::Stack(serial) => (2, serial),
            Origin::Function(function) => (3, function.0),
        };
        Provenance(number << 7 | kind << 5 | space as u32)
    }

    /// That of a lane with these bits.
    pub fn of(bits: u128) -> Provenance {
        Provenance((bits >> 64) as u32)
    }

    pub fn origin(self) -> Origin {
        match (self.0 >> 5 & 3, self.0 >> 7) {
            (0, _) => Origin::Nothing,
            (1, index) => Origin::Object(index as usize),
            (2, serial) => Origin::Stack(serial),
            (_, index) => Origin::Function(FunctionId(index)),
        }
    }

    /// Whether the pointer was made for this address space, and not just reinterpreted as one of it.
    pub fn is_for(self, space: Space) -> bool {
        self.origin() != Origin::Nothing && self.0 & Self::SPACE == space as u32
    }

    pub fn cast(self, space: Space) -> Provenance {
        Provenance(self.0 & !Self::SPACE | space as u32)
    }

    pub fn bits(self, low: u64) -> u128 {
        u128::from(self.0) << 64 | u128::from(low)
    }

    /// A pointer into an object that the compiler places.
    pub fn at_offset(self, offset: u64) -> Lane {
        Lane::Address(self.bits(offset))
    }
}
