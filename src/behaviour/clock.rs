//! The virtual time of one wave.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    Cycle,
    Steady,
}

impl std::fmt::Display for Clock {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(if *self == Clock::Cycle { "cycle counter" } else { "steady counter" })
    }
}

/// The bits of a sleep's immediate that the hardware uses.
pub const SLEEP_MASK: u32 = 0x7f;

/// Two counters that move only when the wave reads one or sleeps, so that their values do not depend on
/// the instructions chosen in between.
#[derive(Clone, Copy, Debug)]
pub struct WaveTime {
    ticks: u64,
}

impl WaveTime {
    /// `wave` is the index into `Behaviour::waves`. Waves start apart, so that one's reading is never another's.
    pub fn new(wave: usize) -> WaveTime {
        WaveTime { ticks: wave as u64 * 40_503 }
    }

    /// All 64 bits; a narrower counter is the low bits of this.
    pub fn read(&mut self, clock: Clock) -> u64 {
        self.ticks += 1;
        // Odd, dense strides move every bit, and keep the two counters apart.
        let (start, stride): (u64, u64) = match clock {
            Clock::Cycle => (0x243f_6a88_85a3_08d3, 0x0137_79b9_7f4a_7c15),
            Clock::Steady => (0xa409_3822_299f_31d0, 0x02b2_ae3d_27d4_eb4f),
        };
        start.wrapping_add(self.ticks.wrapping_mul(stride))
    }

    pub fn sleep(&mut self, immediate: u32) {
        self.ticks += 1 + u64::from(immediate & SLEEP_MASK);
    }
}
