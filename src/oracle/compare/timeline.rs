//! Sleeps, clock reads and volatile accesses: they belong to the wave, while the IR orders them for each lane.
//!
//! Under uniform control the wave's sleeps and reads are exactly the IR's. After a `Step::Divergence` each lane's
//! steps need only appear, in order, among the wave's events. Accesses beyond the expected ones are ignored,
//! since a plain access may touch a watched byte too.

use super::{Difference, Sides};
use crate::behaviour::{Clock, Event, Lanes, Step};

pub(super) fn differences(sides: Sides<'_>) -> impl Iterator<Item = impl FnOnce() -> Difference> {
    sides.actual.waves.iter().enumerate().filter_map(move |(wave, events)| {
        let steps = sides.expected.waves.get(wave).map_or(&[][..], Vec::as_slice);
        if steps.is_empty() && events.is_empty() {
            return None;
        }
        let wanted = move |lane| wanted_by(sides, steps, lane);
        let (lane, wanted) =
            distinct_lanes(steps).map(|lane| (lane, wanted(lane))).find(|(_, wanted)| !fits(wanted, events))?;
        Some(move || Difference {
            location: format!("wave {wave}, lane {lane}"),
            address: None,
            expected: list(wanted.iter().map(Wanted::describe)),
            actual: list(events.iter().map(Event::to_string)),
        })
    })
}

/// One lane for each set of lanes that take the same steps.
fn distinct_lanes(steps: &[Step]) -> impl Iterator<Item = u32> {
    let mut sets = vec![u64::MAX];
    for step in steps {
        let mask = match *step {
            Step::ClockRead { lanes: Lanes::Divergent(mask), .. }
            | Step::Sleep { lanes: Lanes::Divergent(mask), .. } => mask,
            Step::Load { lane, .. } | Step::Store { lane, .. } => 1 << lane,
            _ => continue,
        };
        for index in 0..sets.len() {
            if sets[index] & mask != 0 && sets[index] & !mask != 0 {
                sets.push(sets[index] & !mask);
                sets[index] &= mask;
            }
        }
    }
    sets.into_iter().map(u64::trailing_zeros)
}

#[derive(Clone, Copy)]
enum Wanted {
    Event(Event),
    /// A read whose value is checked elsewhere, or not at all.
    AnyRead(Clock),
    /// Any events.
    Gap,
}

fn wanted_by(sides: Sides, steps: &[Step], lane: u32) -> Vec<Wanted> {
    let mut wanted = Vec::with_capacity(steps.len());
    let mut diverged = false;
    for step in steps {
        let (item, lanes) = match *step {
            Step::ClockRead { clock, stored, lanes } => {
                // A compiler may duplicate a read, so the stored value speaks for the lowest lane alone.
                let is_own = !matches!(lanes, Lanes::Divergent(mask) if mask.trailing_zeros() != lane);
                let value = stored.filter(|_| is_own).and_then(|place| sides.read(place, 64));
                (
                    value.map_or(Wanted::AnyRead(clock), |value| Wanted::Event(Event::ClockRead(clock, value))),
                    Some(lanes),
                )
            }
            Step::Sleep { immediate, lanes } => (Wanted::Event(Event::Sleep(immediate)), Some(lanes)),
            Step::Load { address, lane: by } if by == lane => (Wanted::Event(Event::Load(address)), None),
            Step::Store { address, lane: by } if by == lane => (Wanted::Event(Event::Store(address)), None),
            Step::Load { .. } | Step::Store { .. } => continue,
            Step::Divergence => {
                diverged = true;
                wanted.push(Wanted::Gap);
                continue;
            }
        };
        match lanes {
            Some(Lanes::Uniform) => {
                diverged = false;
                wanted.push(item);
            }
            Some(Lanes::Divergent(mask)) => {
                diverged = true;
                wanted.push(Wanted::Gap);
                if mask >> lane & 1 == 1 {
                    wanted.extend([item, Wanted::Gap]);
                }
            }
            None if diverged => wanted.extend([item, Wanted::Gap]),
            None => wanted.push(item),
        }
    }
    wanted.dedup_by(|a, b| matches!((a, b), (Wanted::Gap, Wanted::Gap)));
    wanted
}

/// Matches like a shell pattern whose stars are the gaps: the earliest place for each run is the best.
fn fits(wanted: &[Wanted], events: &[Event]) -> bool {
    let mut runs = wanted.split(|item| matches!(item, Wanted::Gap)).peekable();
    let mut position = 0;
    let mut is_first = true;
    while let Some(run) = runs.next() {
        let is_last = runs.peek().is_none();
        let latest_start = if is_first { 0 } else { events.len() };
        let mut ends = (position..=latest_start).filter_map(|start| run_end(run, events, start));
        match ends.find(|&end| !is_last || events[end..].iter().all(is_access)) {
            Some(end) => position = end,
            None => return false,
        }
        is_first = false;
    }
    true
}

/// Where a run ends if it begins at `start`, passing over accesses alone.
fn run_end(run: &[Wanted], events: &[Event], start: usize) -> Option<usize> {
    run.iter().try_fold(start, |position, item| {
        let offset = events[position..].iter().position(|event| item.accepts(event) || !is_access(event))?;
        item.accepts(&events[position + offset]).then_some(position + offset + 1)
    })
}

fn is_access(event: &Event) -> bool {
    matches!(event, Event::Load(_) | Event::Store(_))
}

impl Wanted {
    fn accepts(&self, event: &Event) -> bool {
        match self {
            Wanted::Event(wanted) => wanted == event,
            Wanted::AnyRead(wanted) => matches!(event, Event::ClockRead(clock, _) if clock == wanted),
            Wanted::Gap => true,
        }
    }

    fn describe(&self) -> String {
        match *self {
            Wanted::Event(event) => event.to_string(),
            Wanted::AnyRead(clock) => clock.to_string(),
            Wanted::Gap => "*".to_owned(),
        }
    }
}

fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 32;
    let more = items.len().saturating_sub(SHOWN);
    let mut parts: Vec<String> = items.take(SHOWN).collect();
    parts.extend((more > 0).then(|| format!("and {more} more")));
    if parts.is_empty() { "nothing".to_owned() } else { parts.join(", ") }
}

#[cfg(test)]
mod tests {
    use super::super::compare;
    use super::*;
    use crate::behaviour::{Behaviour, Expectation, Memory, Place, Region};
    use Event::Sleep;

    fn agree(steps: &[Step], events: &[Event]) -> bool {
        let region = Region { variable: None, bytes: vec![0; 8], defined: vec![0; 8] };
        let expected = Expectation { waves: vec![steps.to_vec()], regions: vec![region], ..Expectation::default() };
        let memory = Memory { buffers: vec![77u64.to_le_bytes().to_vec()] };
        compare(&expected, &Behaviour { memory, waves: vec![events.to_vec()], ..Behaviour::default() }).is_none()
    }

    fn uniform(immediate: u32) -> Step {
        Step::Sleep { immediate, lanes: Lanes::Uniform }
    }

    fn divergent(immediate: u32, mask: u64) -> Step {
        Step::Sleep { immediate, lanes: Lanes::Divergent(mask) }
    }

    #[test]
    fn uniform_steps_are_exact() {
        let steps = [uniform(1), uniform(1), uniform(2)];
        assert!(agree(&steps, &[Sleep(1), Sleep(1), Sleep(2)]));
        assert!(!agree(&steps, &[Sleep(1), Sleep(2)]));
        assert!(!agree(&steps, &[Sleep(1), Sleep(2), Sleep(1)]));
        assert!(!agree(&steps, &[Sleep(1), Sleep(1), Sleep(2), Sleep(2)]));
        assert!(!agree(&[], &[Sleep(1)]));
    }

    #[test]
    fn arms_run_in_any_order_and_for_no_lane() {
        let steps = [uniform(1), Step::Divergence, divergent(2, 1), divergent(3, 1), divergent(4, 2), uniform(5)];
        assert!(agree(&steps, &[Sleep(1), Sleep(4), Sleep(5), Sleep(2), Sleep(3), Sleep(5)]));
        assert!(!agree(&steps, &[Sleep(1), Sleep(4), Sleep(3), Sleep(2), Sleep(5)]));
        assert!(!agree(&steps, &[Sleep(1), Sleep(2), Sleep(3), Sleep(5)]));
        assert!(!agree(&steps, &[Sleep(1), Sleep(2), Sleep(3), Sleep(4), Sleep(5), Sleep(4)]));
    }

    #[test]
    fn a_stored_reading_is_one_that_the_wave_was_handed_in_turn() {
        let stored = Some(Place { region: 0, offset: 0 });
        let read = Step::ClockRead { clock: Clock::Steady, stored, lanes: Lanes::Divergent(4) };
        let steps = [Step::Divergence, divergent(1, 4), read];
        let steady = |value| Event::ClockRead(Clock::Steady, value);
        assert!(agree(&steps, &[steady(76), Sleep(1), steady(77)]));
        assert!(!agree(&steps, &[steady(77), Sleep(1), steady(78)]));
        assert!(!agree(&steps, &[Sleep(1), Event::ClockRead(Clock::Cycle, 77)]));
    }

    #[test]
    fn volatile_accesses_keep_their_place_among_sleeps() {
        let steps = [Step::Store { address: 8, lane: 3 }, uniform(1), Step::Load { address: 8, lane: 3 }];
        assert!(agree(&steps, &[Event::Load(8), Event::Store(8), Sleep(1), Event::Load(8)]));
        assert!(!agree(&steps, &[Sleep(1), Event::Store(8), Event::Load(8)]));
        assert!(!agree(&steps, &[Event::Store(8), Event::Load(8), Sleep(1)]));
    }
}
