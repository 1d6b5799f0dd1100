//! Each wave's clock reads, sleeps and volatile accesses.

use super::symbol::Symbol;
use super::value::Lane;
use crate::behaviour::{Clock, Lanes, Step, WaveTime};
use crate::ir::low_mask;
use crate::target::ClockWidths;

#[derive(Debug, Default)]
pub struct Timelines {
    /// Empty if the kernel has no event.
    pub waves: Vec<Vec<Step>>,
    /// The wave and the step of each clock read whose value is a symbol.
    pub readings: Vec<(usize, usize)>,
}

impl Timelines {
    pub fn reset(&mut self, waves: usize) {
        self.waves = vec![Vec::new(); waves];
        self.readings.clear();
    }
}

#[derive(Debug)]
pub struct WaveClock {
    wave: usize,
    /// `None` once the machine may have done what no lane did.
    time: Option<WaveTime>,
}

impl WaveClock {
    pub fn new(wave: usize) -> WaveClock {
        WaveClock { wave, time: Some(WaveTime::new(wave)) }
    }

    pub fn record(&self, timelines: &mut Timelines, step: Step) {
        timelines.waves[self.wave].push(step);
    }

    pub fn diverge(&mut self, timelines: &mut Timelines) {
        self.time = None;
        if timelines.waves[self.wave].last() != Some(&Step::Divergence) {
            self.record(timelines, Step::Divergence);
        }
    }

    pub fn read(&mut self, timelines: &mut Timelines, clock: Clock, widths: ClockWidths, lanes: Lanes) -> Lane {
        let width = if clock == Clock::Cycle { widths.cycle } else { widths.steady };
        if width == 0 {
            return Lane::Exact(0);
        }
        self.record(timelines, Step::ClockRead { clock, stored: None, lanes });
        match &mut self.time {
            Some(time) => Lane::Exact(u128::from(time.read(clock)) & low_mask(width)),
            None => {
                timelines.readings.push((self.wave, timelines.waves[self.wave].len() - 1));
                Symbol::Reading(timelines.readings.len() - 1).lane()
            }
        }
    }

    pub fn sleep(&mut self, timelines: &mut Timelines, immediate: u32, lanes: Lanes) {
        self.record(timelines, Step::Sleep { immediate, lanes });
        if let Some(time) = &mut self.time {
            time.sleep(immediate);
        }
    }
}
