//! Everything that belongs to one wave while it runs.

use super::memory::Scratch;
use super::rules::waits::Waits;
use super::wave::{MAX_LANES, Wave};
use crate::behaviour::{Event, WaveTime};

pub struct Context {
    /// Numbered like `Behaviour::waves`.
    pub number: usize,
    pub wave: Wave,
    pub scratch: Scratch,
    pub waits: Waits,
    pub time: WaveTime,
    pub events: Vec<Event>,
}

impl Default for Context {
    fn default() -> Context {
        Context {
            number: 0,
            wave: Wave::new(MAX_LANES),
            scratch: Scratch::default(),
            waits: Waits::default(),
            time: WaveTime::new(0),
            events: Vec::new(),
        }
    }
}
