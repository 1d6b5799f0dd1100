//! Names for values that the reference cannot know, but the oracle can check where they are stored unchanged.

use super::value::Lane;
use crate::behaviour::Omission;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// What an atomic update returned: an index into `Atomics::log`.
    Returned(usize),
    /// A cell's value after all of its updates: an index into `Atomics::cells`.
    Last(usize),
    /// A reading of a clock: an index into `Timelines::readings`.
    Reading(usize),
}

impl Symbol {
    pub fn lane(self) -> Lane {
        let (index, kind, why) = match self {
            Symbol::Returned(index) => (index, 0, Omission::AtomicOrder),
            Symbol::Last(index) => (index, 1, Omission::AtomicOrder),
            Symbol::Reading(index) => (index, 2, Omission::DivergentClock),
        };
        Lane::Symbol { id: (index as u32) << 2 | kind, why }
    }

    pub fn from_id(id: u32) -> Symbol {
        [Symbol::Returned, Symbol::Last, Symbol::Reading][id as usize & 3](id as usize >> 2)
    }
}
