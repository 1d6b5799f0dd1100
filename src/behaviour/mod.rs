//! What a launch did, and what it was allowed to do. This is all that the emulator and the reference share.

mod clock;
mod expectation;
mod memory;

pub use clock::*;
pub use expectation::*;
pub use memory::*;

use std::collections::BTreeMap;
use std::fmt;

/// What machine code did in one launch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Behaviour {
    pub memory: Memory,
    /// The final bytes of the writable global variables that the kernel's code refers to, by symbol.
    pub variables: BTreeMap<String, Vec<u8>>,
    /// Each wave's events. Waves are numbered through the workgroups, x fastest, whatever order they ran in.
    pub waves: Vec<Vec<Event>>,
}

/// Something that a wave does in time, whichever of its lanes are active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A counter was read, and these are the bits that the instruction delivered.
    ClockRead(Clock, u64),
    /// With the bits of the immediate that the hardware uses.
    Sleep(u32),
    /// An instruction read the watched byte at this address.
    Load(u64),
    /// An instruction wrote the watched byte at this address. An atomic update is a `Store` alone.
    Store(u64),
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Event::ClockRead(clock, value) => write!(f, "{clock} {value:#x}"),
            Event::Sleep(immediate) => write!(f, "sleep {immediate}"),
            Event::Load(address) => write!(f, "load {address:#x}"),
            Event::Store(address) => write!(f, "store {address:#x}"),
        }
    }
}
