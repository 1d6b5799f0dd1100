//! Launches for a kernel that says nothing about its inputs.
//!
//! `infer` guesses from the IR what each argument and each loaded field is for. For each launch, ever tamer values are
//! tried until the reference finds some defined. Then extreme values replace as many of them as can be replaced.

mod draft;
mod grids;
mod infer;
mod needs;

#[cfg(test)]
mod tests;

pub use grids::Grid;

use super::values::{Sampler, constants_of};
use crate::behaviour::{Memory, Omission};
use crate::ir::{Kernel, Launch};
use crate::reference::{Environment, Reference, Unjudged};
use draft::{Draft, Temper};
use fastrand::Rng;
use needs::Needs;
use std::collections::{BTreeSet, VecDeque};

/// With 64 lanes each, this many launches hold every pair of the commonest edge values several times.
pub const DEFAULT_INPUTS: usize = 32;

/// What is tried in turn: the values, and the factor by which buffers are larger than the grid suggests. A rung that
/// is repeated gets other sizes and trip counts.
const LADDER: &[(Temper, u32)] = &[
    (Temper::Mild, 1),
    (Temper::Mild, 4),
    (Temper::Mild, 4),
    (Temper::Mild, 64),
    (Temper::Mild, 64),
    (Temper::Ones, 64),
    (Temper::Zeros, 64),
];

/// The most runs that one launch spends on finding where extreme values are harmless.
const SHARPENING_RUNS: usize = 48;

/// The search ends after about this many instructions of a wave, which take some seconds.
const FUEL: u64 = 40_000_000;
/// What a run that fails is taken to cost, and one that does not end.
const FAILURE_FUEL: u64 = 2_000;
const ENDLESS_FUEL: u64 = FUEL / 8;

/// Why there are no launches.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoInputs {
    #[error(transparent)]
    Unjudged(#[from] Unjudged),
    /// `launch` is defined, so it can still show an illegal execution or a stray store.
    #[error("nothing to compare{}", reasons(left_out))]
    NothingCompared { launch: Box<Launch>, left_out: BTreeSet<Omission> },
}

fn reasons(left_out: &BTreeSet<Omission>) -> String {
    let reasons: Vec<&str> = left_out.iter().map(|omission| omission.describe()).collect();
    if reasons.is_empty() { String::new() } else { format!(" but {}", reasons.join(" and ")) }
}

impl NoInputs {
    /// How much it tells about the kernel, as opposed to the values that were tried.
    fn weight(&self) -> u32 {
        match self {
            NoInputs::Unjudged(Unjudged::NotModelled(_)) => 6,
            NoInputs::NothingCompared { left_out, .. } if !left_out.is_empty() => 5,
            NoInputs::Unjudged(Unjudged::DependsOnOpenValue { why: Omission::Poison, .. }) => 2,
            NoInputs::Unjudged(Unjudged::DependsOnOpenValue { .. }) => 4,
            NoInputs::NothingCompared { .. } => 3,
            NoInputs::Unjudged(Unjudged::Undefined { .. }) => 2,
            NoInputs::Unjudged(Unjudged::StepLimit) => 1,
            NoInputs::Unjudged(Unjudged::InvalidLaunch(_)) => 0,
        }
    }
}

/// Up to `count` launches, and at least one, that the reference finds defined in `environment`, each with something
/// to compare. There are fewer only if the kernel is very slow or few values suit it. If any launch reaches what is
/// not modelled, that is the error: launches that avoid it would pass for a check of the whole kernel.
pub fn inputs(
    kernel: &Kernel,
    grid: Option<Grid>,
    count: usize,
    seed: u64,
    environment: Environment,
) -> Result<Vec<Launch>, NoInputs> {
    let (needs, constants) = (infer::needs(kernel), constants_of(kernel));
    let mut search = Search {
        needs: &needs,
        reference: Reference::new(kernel),
        environment,
        sampler: Sampler::new(Rng::with_seed(seed), &constants),
        fuel: FUEL,
        failure: None,
    };
    let mut starts = search.choose_grids(&grid.map_or_else(|| grids::candidates(kernel), |grid| vec![grid]));
    let mut launches = Vec::new();
    for index in 0..count.max(1) {
        if starts.is_empty() || (search.fuel == 0 && index > 0) {
            break;
        }
        let turn = index % starts.len();
        if index >= starts.len()
            && let Some(fresh) = search.climb(starts[turn].draft.grid, starts[turn].is_clean)
        {
            starts[turn] = fresh;
        }
        launches.push(search.sharpen(&starts[turn]).launch());
    }
    launches.dedup();
    match search.failure {
        Some(failure @ NoInputs::Unjudged(Unjudged::NotModelled(_))) => Err(failure),
        Some(failure) if launches.is_empty() => Err(failure),
        _ => Ok(launches),
    }
}

/// A draft that is defined and has something to compare.
struct Judged<'a> {
    draft: Draft<'a>,
    /// Bytes and events.
    compared: u64,
    /// With no race and no read of unset memory, which are the signs of a grid or a size that the kernel is not for.
    is_clean: bool,
}

struct Search<'a> {
    needs: &'a Needs,
    reference: Reference,
    environment: Environment,
    sampler: Sampler<'a>,
    fuel: u64,
    /// The most telling so far.
    failure: Option<NoInputs>,
}

impl<'a> Search<'a> {
    /// The first two clean grids, and before them the first that is not: more lanes may race, but they also contend.
    fn choose_grids(&mut self, candidates: &[Grid]) -> Vec<Judged<'a>> {
        let (mut clean, mut unclean): (Vec<Judged>, _) = (Vec::new(), None);
        for &grid in candidates {
            let much_smaller = clean.first().is_some_and(|first| grid.lanes() * 2 <= first.draft.grid.lanes());
            if clean.len() == 2 || much_smaller || (self.fuel == 0 && self.failure.is_some()) {
                break;
            }
            match self.climb(grid, true) {
                Some(found) if found.is_clean => clean.push(found),
                Some(found) if clean.is_empty() && unclean.is_none() => unclean = Some(found),
                _ => {}
            }
        }
        clean.extend(unclean);
        clean
    }

    /// The first rung that is judged, and clean if that is wanted and any is.
    fn climb(&mut self, grid: Grid, wants_clean: bool) -> Option<Judged<'a>> {
        let mut first = None;
        for &(temper, room) in LADDER {
            // Ones and zeros test little, so they are no way to avoid a race.
            if self.fuel == 0 || (first.is_some() && temper != Temper::Mild) {
                break;
            }
            let draft = Draft::new(self.needs, grid, room, temper, &mut self.sampler);
            match self.judge(draft) {
                Some(found) if found.is_clean || !wants_clean => return Some(found),
                found => first = first.or(found),
            }
        }
        first
    }

    /// Makes all values extreme, or else each half of them, and so on. One lane's zero divisor then costs that lane
    /// alone its extremes.
    fn sharpen(&mut self, start: &Judged<'a>) -> Draft<'a> {
        let mut best = start.draft.clone();
        let mut parts = VecDeque::from(best.parts());
        for _ in 0..SHARPENING_RUNS {
            let Some(part) = parts.pop_front().filter(|_| self.fuel > 0) else { break };
            let mut draft = best.clone();
            draft.redraw(part.clone(), Temper::Extreme, &mut self.sampler);
            match self.judge(draft) {
                // Poison in some lanes is the price of extremes, but not in nearly all.
                Some(found) if found.compared * 4 >= start.compared && found.is_clean >= start.is_clean => {
                    best = found.draft;
                }
                _ if part.len() > 1 => {
                    let middle = part.start.midpoint(part.end);
                    parts.extend([part.start..middle, middle..part.end]);
                }
                _ => {}
            }
        }
        best
    }

    fn judge(&mut self, draft: Draft<'a>) -> Option<Judged<'a>> {
        let launch = draft.launch();
        let outcome = self.reference.run(&launch, &Memory::new(&launch), self.environment);
        self.fuel = self.fuel.saturating_sub(match &outcome {
            Ok(expectation) => expectation.wave_steps,
            Err(Unjudged::NotModelled(_)) => FUEL,
            Err(Unjudged::StepLimit) => ENDLESS_FUEL,
            Err(_) => FAILURE_FUEL,
        });
        let failure = match outcome {
            Ok(expectation) => {
                let events = expectation.waves.iter().map(Vec::len).sum::<usize>() + expectation.cells.len();
                let compared = expectation.compared_bytes + events as u64;
                let left_out = expectation.left_out;
                if compared > 0 {
                    let is_clean =
                        !left_out.contains(&Omission::DataRace) && !left_out.contains(&Omission::UnsetMemory);
                    return Some(Judged { draft, compared, is_clean });
                }
                NoInputs::NothingCompared { launch: Box::new(launch), left_out }
            }
            Err(unjudged) => unjudged.into(),
        };
        // What is undefined even for the tamest values is the likeliest to be the kernel's own fault.
        let is_undefined = matches!(failure, NoInputs::Unjudged(Unjudged::Undefined { .. }));
        if self.failure.as_ref().is_none_or(|known| known.weight() < failure.weight() + u32::from(is_undefined)) {
            self.failure = Some(failure);
        }
        None
    }
}
