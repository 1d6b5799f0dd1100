//! Runs the waves of one workgroup, each in turn as far as the next barrier.

use super::execute::Pass;
use super::objects;
use super::unjudged::{Site, Unjudged};
use super::wave::Wave;

/// Clearing this much LDS takes about as long as a step.
const LDS_BYTES_PER_STEP: u64 = 1024;

/// `waves` keeps the waves' buffers between calls.
pub fn run(pass: &mut Pass, waves: &mut Vec<Wave>, group: u32) -> Result<(), Unjudged> {
    pass.steps += objects::reset_lds(pass.store) / LDS_BYTES_PER_STEP;
    let mut meeting = Meeting { barrier: None, waiting: 0, ended_waves_released: true };
    for index in 0..pass.launch.group_lanes().div_ceil(pass.environment.wave_size.into()) as u32 {
        // A wave that has ended leaves its buffers to the next one, which keeps them in the cache.
        waves.resize_with(waves.len().max(meeting.waiting + 1), Wave::default);
        waves[meeting.waiting].start(pass, group, index);
        meeting.advance(pass, waves, meeting.waiting)?;
    }
    while meeting.barrier.take().is_some() {
        let count = std::mem::take(&mut meeting.waiting);
        let released =
            meeting.ended_waves_released && waves[..count].iter().all(|wave| wave.state.memory.order.has_released());
        for wave in &mut waves[..count] {
            wave.state.memory.order.group_barrier(wave.state.lanes, released, &mut pass.store.barriers);
        }
        (0..count).try_for_each(|index| meeting.advance(pass, waves, index))?;
    }
    Ok(())
}

struct Meeting {
    barrier: Option<Site>,
    /// How many waves wait there. They are the first ones.
    waiting: usize,
    ended_waves_released: bool,
}

impl Meeting {
    fn advance(&mut self, pass: &mut Pass, waves: &mut [Wave], index: usize) -> Result<(), Unjudged> {
        let reached = waves[index].run(pass)?;
        let memory = &waves[index].state.memory;
        match reached {
            None => self.ended_waves_released &= memory.order.has_released(),
            Some(site) if *self.barrier.get_or_insert(site) != site => {
                let what = "a barrier that part of a workgroup misses";
                return Err(Unjudged::Undefined { what, site, lane: memory.first_lane });
            }
            Some(_) => {
                waves.swap(self.waiting, index);
                self.waiting += 1;
            }
        }
        Ok(())
    }
}
