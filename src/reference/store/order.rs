//! Happens-before: program order in a lane, and barriers as far as the fences round them go.
//!
//! The relation here is part of the real one. It leaves out ordering through atomics, through `-one-as` fences,
//! and through a barrier before which any lane has an access that it did not release.

use crate::ir::{Atomicity, Launch, Ordering, Scope};

const GROUP_BITS: u32 = Launch::MAX_GROUP_LANES.ilog2();

/// The narrowest set of threads that holds some lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    #[default]
    Lane,
    Wave,
    Group,
    Launch,
}

impl Reach {
    pub fn of(scope: Scope) -> Reach {
        match scope {
            Scope::SingleThread => Reach::Lane,
            Scope::Wavefront => Reach::Wave,
            Scope::Workgroup => Reach::Group,
            Scope::Agent | Scope::System => Reach::Launch,
        }
    }
}

/// A summary of some accesses: who made them, and when the last was. The default is no access at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// One of the threads, shifted left by two, and their `Reach`.
    party: u32,
    tick: u32,
}

impl Stamp {
    /// A read that every write conflicts with, because it claims that the memory never changes.
    pub const FOREVER: Stamp = Stamp { party: Reach::Launch as u32, tick: u32::MAX };

    pub fn is_empty(self) -> bool {
        self.tick == 0
    }

    pub fn reach(self) -> Reach {
        [Reach::Lane, Reach::Wave, Reach::Group, Reach::Launch][self.party as usize & 3]
    }
}

/// Who makes an access, and which earlier accesses it is ordered after.
#[derive(Clone, Copy, Debug)]
pub struct Observer {
    /// Lane 0's thread: the group's index, then `GROUP_BITS` for the place in the group.
    first_thread: u32,
    wave_bits: u32,
    tick: u32,
    /// By `Reach`: accesses from that near, with a lower tick, happen before this one.
    horizons: [u32; 4],
}

impl Observer {
    #[inline]
    pub fn stamp(&self, lane: usize) -> Stamp {
        Stamp { party: (self.first_thread + lane as u32) << 2, tick: self.tick }
    }

    /// Whether all the accesses happen before the lane's.
    #[inline]
    pub fn follows(&self, earlier: Stamp, lane: usize) -> bool {
        let own = self.stamp(lane);
        earlier.is_empty() || earlier.party == own.party || earlier.tick < self.horizons[self.reach(earlier, own)]
    }

    /// As `follows`, where program order alone does not count.
    pub fn follows_by_barrier(&self, earlier: Stamp, lane: usize) -> bool {
        earlier.tick < self.horizons[self.reach(earlier, self.stamp(lane)).max(Reach::Wave as usize)]
    }

    /// Adds the lane's access. It stands for those that it follows, since whatever follows it follows them.
    #[inline]
    pub fn add(&self, accesses: &mut Stamp, lane: usize) -> bool {
        let follows = self.follows(*accesses, lane);
        *accesses = if follows { self.stamp(lane) } else { self.union(*accesses, self.stamp(lane)) };
        follows
    }

    #[inline]
    pub fn union(&self, a: Stamp, b: Stamp) -> Stamp {
        match (a.is_empty(), b.is_empty()) {
            (true, _) => b,
            (_, true) => a,
            _ => Stamp { party: a.party & !3 | self.reach(a, b) as u32, tick: a.tick.max(b.tick) },
        }
    }

    #[inline]
    fn reach(&self, a: Stamp, b: Stamp) -> usize {
        let apart = (a.party ^ b.party) >> 2;
        let distance: u32 = [0, self.wave_bits, GROUP_BITS].iter().map(|bits| u32::from(apart >> bits != 0)).sum();
        distance.max(a.party & 3).max(b.party & 3) as usize & 3
    }
}

/// A wave's fences and barriers at one scope.
#[derive(Clone, Copy, Debug, Default)]
struct Fences {
    /// Lanes with an access since their last release fence.
    unreleased: u64,
    /// Lanes without an acquire fence since the last barrier that published.
    unacquired: u64,
    /// The horizon of the lanes that have acquired, and of those that have not.
    published: u32,
    previous: u32,
}

impl Fences {
    fn publish(&mut self, tick: u32, lanes: u64) {
        self.previous = self.horizon(lanes);
        (self.published, self.unacquired) = (tick, lanes);
    }

    fn horizon(&self, lanes: u64) -> u32 {
        if self.unacquired & lanes == 0 { self.published } else { self.previous }
    }
}

/// One wave's place in the order.
#[derive(Clone, Copy, Debug, Default)]
pub struct WaveOrder {
    first_thread: u32,
    wave_bits: u32,
    wave: Fences,
    group: Fences,
}

/// The launch's count of barriers, and whether their fences covered every access.
#[derive(Clone, Copy, Debug)]
pub struct Barriers {
    tick: u32,
    pub all_fenced: bool,
}

impl Default for Barriers {
    fn default() -> Barriers {
        Barriers { tick: 1, all_fenced: true }
    }
}

impl WaveOrder {
    pub fn new(group: u32, first_in_group: u32, wave_size: u32) -> WaveOrder {
        let first_thread = group << GROUP_BITS | first_in_group;
        WaveOrder { first_thread, wave_bits: wave_size.ilog2(), ..WaveOrder::default() }
    }

    /// Notes that the lanes access shared memory.
    pub fn access(&mut self, lanes: u64, barriers: &mut Barriers) -> Observer {
        self.wave.unreleased |= lanes;
        self.group.unreleased |= lanes;
        barriers.all_fenced &= self.group.unacquired & lanes == 0;
        let group = self.group.horizon(lanes);
        let horizons = [u32::MAX, self.wave.horizon(lanes).max(group), group, 0];
        Observer { first_thread: self.first_thread, wave_bits: self.wave_bits, tick: barriers.tick, horizons }
    }

    pub fn fence(&mut self, fence: Atomicity, lanes: u64) {
        for (fences, reach) in [(&mut self.wave, Reach::Wave), (&mut self.group, Reach::Group)] {
            if Reach::of(fence.scope) >= reach && !fence.one_address_space {
                fences.unreleased &= if fence.ordering == Ordering::Acquire { u64::MAX } else { !lanes };
                fences.unacquired &= if fence.ordering == Ordering::Release { u64::MAX } else { !lanes };
            }
        }
    }

    /// All the wave's lanes meet.
    pub fn wave_barrier(&mut self, lanes: u64, barriers: &mut Barriers) {
        if self.wave.unreleased == 0 {
            barriers.tick += 1;
            self.wave.publish(barriers.tick, lanes);
        }
    }

    pub fn has_released(&self) -> bool {
        self.group.unreleased == 0
    }

    /// The wave leaves a workgroup barrier. `released` says whether all waves had released, ended ones included.
    pub fn group_barrier(&mut self, lanes: u64, released: bool, barriers: &mut Barriers) {
        barriers.all_fenced &= released;
        self.wave_barrier(lanes, barriers);
        if released {
            self.group.publish(barriers.tick, lanes);
        }
    }
}
