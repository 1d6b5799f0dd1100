//! Makes a kernel from another by a few random edits.
//!
//! Guarantee: LLVM's verifier accepts the result if it accepts both inputs, and the result makes no promise to the
//! compiler that the reference does not check. It is likely, but not sure, to be defined: edits stay away from the
//! values that `fragile` finds, and an attempt that does not is dropped unless the reference accepts it.

mod control;
mod flags;
mod fragile;
mod insertions;
mod memory;
mod mutator;
mod operands;
mod promises;
mod setting;
mod shapes;
mod sources;
mod splice;
mod versions;

#[cfg(test)]
mod tests;

pub use flags::add_flags;

use super::Capabilities;
use super::choices::holder_of;
use crate::behaviour::Memory;
use crate::ir::{Case, FunctionId, Kernel};
use crate::reference::{Environment, Reference};
use crate::target::Target;
use fastrand::Rng;
use mutator::Mutator;

/// `None` if it does not apply, perhaps with the case half edited.
type Mutation = fn(&mut Mutator) -> Option<()>;

/// An idiom with one thing changed is what most miscompiles need, so the smallest edits weigh the most.
const MUTATIONS: &[(u32, &str, Mutation)] = &[
    (14, "operation", operands::operation),
    (12, "constant", operands::constant),
    (8, "other value", operands::other_value),
    (4, "swap", operands::swap),
    (9, "spread", operands::spread),
    (3, "immediate", operands::immediate),
    (6, "insert operation", insertions::operation),
    (3, "insert casts", insertions::cast_pair),
    (6, "insert narrowing", insertions::narrowing),
    (4, "insert unary", insertions::unary),
    (6, "other width", shapes::other_width),
    (5, "vectorize", shapes::vectorize),
    (3, "retype", shapes::retype),
    (2, "alignment", memory::alignment),
    (2, "volatile", memory::volatile),
    (3, "atomicity", memory::atomicity),
    (1, "marker", memory::marker),
    (4, "delete effect", memory::delete_effect),
    (4, "store value", memory::store_value),
    (2, "split block", control::split_block),
    (2, "empty block", control::empty_block),
    (4, "make conditional", control::make_conditional),
    (2, "condition", control::condition),
    (8, "splice", splice::splice),
    (2, "attribute", setting::attribute),
    (3, "launch values", setting::launch_values),
    (3, "flags", setting::flags),
];

/// Compile time grows faster than the size, and the chance of a bug does not.
const MAX_SIZE: usize = 200;
/// Beyond this many, unused parameters are removed.
const MANY_PARAMETERS: usize = 16;
const MAX_STACKED: u32 = 4;
/// Many mutations find nothing to work on in a small kernel.
const TRIES_PER_MUTATION: u32 = 8;
const ATTEMPTS: u32 = 4;
/// Thirty times what a generated kernel needs, and little enough to make an endless loop cheap.
const STEP_LIMIT: u64 = 1 << 17;

/// A variation of `case` that may hold an expression from `donor`. The same arguments give the same result.
/// `None` if no attempt succeeded, or if `case` has an operation that this version of LLVM lacks.
pub fn mutate(case: &Case, donor: &Case, seed: u64, capabilities: &Capabilities) -> Option<Case> {
    let (mut rng, parent) = (Rng::with_seed(seed).fork(), prepared(case, capabilities)?);
    let size_limit = MAX_SIZE.max(case.kernel.size());
    (0..ATTEMPTS).find_map(|_| {
        let (mut child, mut is_risky) = (parent.clone(), false);
        for _ in 0..rng.u32(1..=MAX_STACKED) {
            let step = (0..TRIES_PER_MUTATION).find_map(|_| {
                let weights = || MUTATIONS.iter().map(|row| row.0);
                let mutation = MUTATIONS[holder_of(rng.u32(..weights().sum::<u32>()), weights())].2;
                let step = Mutator::apply(mutation, &child, &donor.kernel, rng.fork(), capabilities);
                step.filter(|(next, _)| next.kernel.size() <= size_limit)
            });
            if let Some(step) = step {
                (child, is_risky) = (step.0, is_risky || step.1);
            }
        }
        finish(&mut child);
        (child != parent && (!is_risky || is_judged(&child))).then_some(child)
    })
}

fn prepared(case: &Case, capabilities: &Capabilities) -> Option<Case> {
    let mut case = case.clone();
    for function in &mut case.kernel.functions {
        function.remove_unreachable_blocks();
        function.remove_stray_lifetimes();
    }
    finish(&mut case);
    is_within(&case.kernel, capabilities).then_some(case)
}

fn is_within(kernel: &Kernel, capabilities: &Capabilities) -> bool {
    kernel.functions.iter().all(|function| {
        function.instructions().all(|it| versions::has(capabilities, &it.op, &function.types[it.id.index()]))
    })
}

fn finish(case: &mut Case) {
    case.kernel.remove_dead_code();
    for index in (MANY_PARAMETERS..case.kernel.entry().parameters.len()).rev() {
        case.remove_argument(FunctionId(0), index);
    }
    case.kernel.functions.iter_mut().for_each(|function| function.renumber(0));
    promises::withdraw_unchecked(&mut case.kernel);
}

/// Every machine that a kernel may run on.
fn environments() -> impl Iterator<Item = Environment> {
    Target::all().flat_map(|target| {
        target
            .wave_sizes
            .iter()
            .map(move |&wave_size| Environment { wave_size, clocks: target.clocks })
            .collect::<Vec<_>>()
    })
}

/// Whether, on one machine, every launch is defined and some launch has something to compare.
fn is_judged(case: &Case) -> bool {
    let mut reference = Reference::new(&case.kernel).with_step_limit(STEP_LIMIT);
    let trials = environments().take(1).flat_map(|environment| case.launches.iter().map(move |it| (environment, it)));
    let mut compares = case.launches.is_empty();
    for (environment, launch) in trials {
        let Ok(expected) = reference.run(launch, &Memory::new(launch), environment) else { return false };
        compares |= expected.compared_bytes > 0 || expected.waves.iter().any(|steps| !steps.is_empty());
    }
    compares
}
