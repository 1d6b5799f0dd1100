//! The table of steps: for each kind, how often it is taken, when it may be, and what emits it.

mod arguments;
mod arithmetic;
mod atomics;
mod calls;
mod control;
mod division;
mod graphs;
mod idioms;
mod launch;
mod lds;
mod memory;
mod pointers;
mod pressure;
mod private;
mod time;
mod transfers;
mod vectors;
mod wave;

pub use control::{Loop, MAX_TRIPS};
pub use time::readings_are_exact;
pub use wave::lanes_are_certain;

use super::Capabilities;
use super::builder::Builder;
use super::choices::{Choices, holder_of};
use crate::behaviour::Clock;
use fastrand::Rng;
use std::fmt;

struct Row {
    feature: &'static str,
    /// The percentage of kernels that may take this step. Leaving features out lets the rest meet more often.
    share: u32,
    /// Against the other steps that the kernel may take. A kernel has about 12 steps and a total weight of about 230.
    weight: u32,
    supported: fn(&Capabilities) -> bool,
    ready: fn(&Builder) -> bool,
    emit: fn(&mut Builder),
}

const fn row(feature: &'static str, share: u32, weight: u32, emit: fn(&mut Builder)) -> Row {
    Row { feature, share, weight, supported: |_| true, ready: |_| true, emit }
}

impl Row {
    const fn when(self, ready: fn(&Builder) -> bool) -> Row {
        Row { ready, ..self }
    }

    const fn needs(self, supported: fn(&Capabilities) -> bool) -> Row {
        Row { supported, ..self }
    }
}

/// The first row is always on the menu, and stands in for a step that is not ready.
const TABLE: &[Row] = &[
    row("binary", 100, 7, arithmetic::binary),
    row("narrowed", 40, 6, arithmetic::narrowed),
    row("compare", 25, 4, arithmetic::compare),
    row("boolean", 25, 5, arithmetic::boolean),
    row("select", 30, 5, arithmetic::select),
    row("cast", 25, 4, arithmetic::cast),
    row("division", 30, 11, division::short),
    row("long-division", 14, 12, division::long),
    row("bit-field", 35, 14, |b| idioms::of_family(b, "bit-field")),
    row("bytes", 30, 14, |b| idioms::of_family(b, "bytes")),
    row("shift", 30, 12, |b| idioms::of_family(b, "shift")),
    row("multiply", 35, 13, |b| idioms::of_family(b, "multiply")),
    row("dot", 20, 12, |b| idioms::of_family(b, "dot")),
    row("min-max", 30, 12, |b| idioms::of_family(b, "min-max")),
    row("carry", 30, 13, |b| idioms::of_family(b, "carry")),
    row("bit-count", 25, 12, |b| idioms::of_family(b, "bit-count")),
    row("logic", 20, 10, |b| idioms::of_family(b, "logic")),
    row("condition", 30, 12, |b| idioms::of_family(b, "condition")),
    row("float-arithmetic", 28, 14, |b| idioms::of_family(b, "float-arithmetic")),
    row("float-sign", 20, 13, |b| idioms::of_family(b, "float-sign")),
    row("float-min-max", 25, 14, |b| idioms::of_family(b, "float-min-max")),
    row("float-rounding", 15, 12, |b| idioms::of_family(b, "float-rounding")),
    row("float-conversion", 22, 13, |b| idioms::of_family(b, "float-conversion")),
    row("mixed-precision", 17, 13, |b| idioms::of_family(b, "mixed-precision")),
    row("float-class", 15, 12, |b| idioms::of_family(b, "float-class")),
    row("float-division", 15, 11, |b| idioms::of_family(b, "float-division")),
    row("rare-operation", 9, 20, |b| idioms::of_family(b, idioms::RARE)),
    row("packed", 28, 15, vectors::packed),
    row("vector", 20, 14, vectors::elementwise),
    row("shuffle", 22, 14, vectors::rearrange_short),
    row("long-vector", 10, 14, vectors::rearrange_long),
    row("wide-integer", 7, 20, idioms::wide_integer),
    row("bfloat", 5, 20, idioms::bfloat).needs(|llvm| llvm.since(18)),
    row("far-offset", 30, 7, memory::far_access),
    row("volatile", 25, 7, memory::volatile_access),
    row("reload", 20, 6, memory::reload),
    row("uniform-branch", 45, 9, |b| control::branch(b, true)).when(control::may_nest),
    row("divergent-branch", 55, 11, |b| control::branch(b, false)).when(control::may_nest),
    row("uniform-loop", 35, 8, |b| control::repeat(b, true)).when(control::may_loop),
    row("divergent-loop", 35, 8, |b| control::repeat(b, false)).when(control::may_loop),
    row("break", 55, 25, control::leave_loop).when(control::may_leave_loop),
    row("early-return", 15, 6, control::early_return).when(control::may_return),
    row("barrier", 10, 5, lds::barrier).when(|b| b.control_is_uniform()),
    row("exchange", 30, 10, lds::exchange).when(lds::may_exchange),
    row("lds-pair", 55, 14, lds::pair).when(lds::has_room),
    row("lds-near-miss", 25, 8, lds::near_miss).when(lds::has_room),
    row("cycle-counter", 35, 10, |b| time::clock(b, Clock::Cycle)),
    row("steady-counter", 35, 10, |b| time::clock(b, Clock::Steady)).needs(Capabilities::has_steady_counter),
    row("sleep", 40, 11, time::sleeps),
    row("owned-atomic", 40, 11, |b| atomics::owned(b, atomics::extremum)),
    row("contended-atomic", 35, 11, |b| atomics::contended(b, atomics::extremum)),
    row("owned-lds-atomic", 28, 12, |b| atomics::owned_in_lds(b, atomics::extremum)).when(lds::has_room),
    row("contended-lds-atomic", 27, 13, |b| atomics::contended_in_lds(b, atomics::extremum)).when(lds::may_exchange),
    row("atomic-integer", 15, 18, |b| atomics::anywhere(b, atomics::integer)),
    row("atomic-float", 10, 18, |b| atomics::anywhere(b, atomics::float)),
    row("atomic-exchange", 9, 18, |b| atomics::anywhere(b, atomics::exchange)),
    row("atomic-of-a-wave", 14, 18, atomics::of_a_wave),
    row("fence", 7, 14, atomics::fence),
    row("private-array", 16, 18, private::array),
    row("private-frame", 4, 18, private::large_frame),
    row("indexed-vector", 5, 18, private::indexed_vector),
    row("chosen-pointer", 12, 18, pointers::chosen),
    row("pointer-test", 5, 18, pointers::tested),
    row("table", 6, 18, pointers::table),
    row("variable", 4, 18, pointers::variable),
    row("odd-access", 12, 18, transfers::odd),
    row("adjacent-accesses", 12, 18, transfers::adjacent),
    row("memory-intrinsic", 8, 18, transfers::intrinsic),
    row("switch", 10, 18, graphs::switch).when(control::may_nest),
    row("unstructured", 9, 18, graphs::unstructured).when(control::may_nest),
    row("irreducible", 8, 18, graphs::irreducible).when(control::may_loop),
    row("search-loop", 6, 18, graphs::search),
    row("call", 14, 22, |b| calls::call(b, false)).when(calls::may_call),
    row("indirect-call", 4, 18, |b| calls::call(b, true)).when(calls::may_call),
    row("argument", 12, 18, launch::argument),
    row("launch-query", 6, 18, launch::query),
    row("ballot", 10, 18, wave::ballot).when(wave::may_look).needs(wave::has_ballot),
    row("read-lane", 8, 18, wave::read_lane).when(wave::may_look),
    row("wave-reduce", 8, 18, wave::reduce).when(wave::may_look).needs(|llvm| llvm.since(17)),
    row("permute", 8, 18, wave::permute).when(wave::may_permute),
    row("pressure", 7, 18, pressure::pressure),
];

const _: () = assert!(TABLE.len() <= u128::BITS as usize);

/// A kind of step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature(usize);

impl Feature {
    pub fn all() -> impl Iterator<Item = Feature> {
        (0..TABLE.len()).map(Feature)
    }

    pub fn name(self) -> &'static str {
        TABLE[self.0].feature
    }
}

impl fmt::Debug for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(u128);

impl Features {
    pub fn contains(self, feature: Feature) -> bool {
        self.0 >> feature.0 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::all().filter(move |&feature| self.contains(feature))
    }
}

impl std::ops::BitOrAssign for Features {
    fn bitor_assign(&mut self, other: Features) {
        self.0 |= other.0;
    }
}

/// The weight of each row in one kernel; 0 for those that it leaves out.
pub struct Menu {
    weights: [u32; TABLE.len()],
    pub capabilities: Capabilities,
}

impl Menu {
    pub fn new(seed: u64, capabilities: &Capabilities) -> Menu {
        let mut rng = Rng::with_seed(seed);
        let weights = std::array::from_fn(|index| {
            let row = &TABLE[index];
            if rng.u32(..100) < row.share && (row.supported)(capabilities) { row.weight } else { 0 }
        });
        Menu { weights, capabilities: *capabilities }
    }

    fn row_for(&self, kind: u16) -> usize {
        holder_of((u32::from(kind) * self.weights.iter().sum::<u32>()) >> u16::BITS, self.weights.iter().copied())
    }
}

/// Lowers the recipe's next `count` steps, or as many as there are and as fit. A step that holds others, such as a
/// loop, calls this in turn.
pub fn run(b: &mut Builder, count: usize) {
    for _ in 0..count {
        // A region gets its steps even in a full kernel, or the last one would always be empty.
        if b.is_full() && b.regions.len() != 1 {
            return;
        }
        let Some(step) = b.steps.next() else { return };
        let index = Some(b.menu.row_for(step.kind)).filter(|&index| (TABLE[index].ready)(b)).unwrap_or(0);
        b.features |= Features(1 << index);
        let outer = std::mem::replace(&mut b.dice, Choices::new(step.choices));
        (TABLE[index].emit)(b);
        b.dice = outer;
    }
}
