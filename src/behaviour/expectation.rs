//! Everything that the IR allows a launch to do.

use super::Clock;
use crate::ir::{AtomicOp, Float};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Expectation {
    /// The launch's buffers in order, then the writable global variables that the host can see.
    pub regions: Vec<Region>,
    /// Floats with several right values. Their bytes are not `defined` in the region.
    pub floats: Vec<LooseFloat>,
    pub cells: Vec<SharedCell>,
    /// Numbered like `Behaviour::waves`. Empty if the kernel has no clock, sleep or volatile access.
    pub waves: Vec<Vec<Step>>,
    /// The addresses that `Step::Load` and `Step::Store` name, sorted. The emulator reports accesses to them.
    pub watched: Vec<u64>,
    /// How many bytes the kernel wrote that are compared, exactly or loosely.
    pub compared_bytes: u64,
    /// Why other bytes or events are not compared.
    pub left_out: BTreeSet<Omission>,
    /// The IR instructions that waves executed, from which a limit on machine instructions follows.
    pub wave_steps: u64,
    /// No lanes raced, and at each barrier fences released all earlier accesses and acquired for all later ones.
    pub synchronized: bool,
}

impl Expectation {
    /// Whether it says more than that memory stays as it was.
    pub fn compares_something(&self) -> bool {
        self.compared_bytes > 0 || self.waves.iter().flatten().any(|step| *step != Step::Divergence)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Region {
    /// The name of a global variable; `None` for a buffer.
    pub variable: Option<String>,
    pub bytes: Vec<u8>,
    /// For each byte, the bits that must be as in `bytes`. Bytes that nothing wrote must keep their value.
    pub defined: Vec<u8>,
}

/// Where a value lies when the launch has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// An index into `Expectation::regions`.
    pub region: u32,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LooseFloat {
    pub place: Place,
    pub format: Float,
    /// The least and the greatest number allowed, with -0 below +0. `None` if it must be a NaN.
    pub range: Option<(f64, f64)>,
    /// Whether any NaN is right.
    pub nan: bool,
}

/// Integer atomic updates of one cell, in an order that the IR leaves open. Some order of them, which keeps
/// each lane's own order, must explain every returned value and the final one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedCell {
    pub bits: u32,
    pub initial: u64,
    /// Each lane's updates are in its program order.
    pub updates: Vec<Update>,
    /// Where the value after all the updates lies, if it depends on the order and is still there at the end.
    /// One that does not depend on the order is an ordinary defined value.
    pub last: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Update {
    /// The lane's index in the whole launch.
    pub lane: u32,
    pub op: AtomicOp,
    pub operand: u64,
    /// Where the returned value was stored unchanged, if it was.
    pub returned: Option<Place>,
}

/// One entry in a wave's timeline, which is in the order in which the reference ran the wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// `stored` is where the value was stored unchanged, if it is not known exactly. Values are exact until
    /// the wave's first `Divergence`, and then are ordinary defined values.
    ClockRead { clock: Clock, stored: Option<Place>, lanes: Lanes },
    /// The immediate is already masked.
    Sleep { immediate: u32, lanes: Lanes },
    /// A volatile access of a buffer: the first byte that the lowest active lane touches, and that lane alone.
    Load { address: u64, lane: u32 },
    /// As `Load`; a volatile atomic update is a `Store`.
    Store { address: u64, lane: u32 },
    /// The wave reached a branch that may be divergent and that controls a sleep or a clock read. Until the next
    /// step under uniform control, the machine may run those for no lane, and the branch's arms in any order.
    Divergence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// Control is uniform here for any compiler: the wave does this exactly once, at this point.
    Uniform,
    /// The mask of the wave's lanes that get here.
    Divergent(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    Poison,
    UnsetMemory,
    DataRace,
    AtomicOrder,
    DivergentClock,
    FloatFreedom,
    Address,
    InactiveLane,
}

impl Omission {
    pub fn describe(self) -> &'static str {
        match self {
            Omission::Poison => "poison or undef values",
            Omission::UnsetMemory => "values read from unset memory",
            Omission::DataRace => "bytes that lanes race on",
            Omission::AtomicOrder => "values that depend on the order of atomics",
            Omission::DivergentClock => "values computed from a clock after divergent control",
            Omission::FloatFreedom => "values that depend on a NaN's bits or an inexact float",
            Omission::Address => "addresses that the compiler chooses",
            Omission::InactiveLane => "values that depend on inactive lanes or on convergence",
        }
    }
}
