//! Turns a closure on one lane's values into a loop over a wave, in the widest vectors that the host has.

use super::word::{Format, Word};
use crate::amdgpu::emulate::wave::{Lanes, MAX_LANES, Mode};

/// Compiles a function for each vector width, and picks one at run time.
macro_rules! vectorized {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512cd+avx512dq+avx512vl+bmi2+lzcnt+popcnt",
            "x86_64+avx2+fma+bmi2+lzcnt+popcnt",
        ))]
        $function
    };
}
pub(super) use vectorized;

/// Loops run over blocks of a fixed length, which the compiler unrolls into whole vectors.
const BLOCK: usize = 32;

/// Visits each lane with its bit of `mask`, and gathers the answers into a mask.
#[inline(always)]
pub fn collect_lanes(size: usize, mask: u64, mut visit: impl FnMut(usize, bool) -> bool) -> u64 {
    let mut answers = 0;
    for block in 0..size.min(MAX_LANES) / BLOCK {
        let first = block * BLOCK;
        let (given, mut found) = ((mask >> first) as u32, 0u32);
        for bit in 0..BLOCK {
            found |= if visit(first + bit, given & 1 << bit != 0) { 1 << bit } else { 0 };
        }
        answers |= u64::from(found) << first;
    }
    answers
}

/// Replaces each lane's word, given its number and the word.
#[inline(always)]
pub fn update_lanes(lanes: &mut Lanes, size: usize, mask: u64, update: impl Fn(usize, u32) -> u32) {
    collect_lanes(
        size,
        mask,
        #[inline(always)]
        |lane, chosen| {
            // Written so that every lane is loaded and stored, which needs no masked access.
            let (old, keep) = (lanes[lane], if chosen { 0 } else { u32::MAX });
            lanes[lane] = old & keep | update(lane, old) & !keep;
            false
        },
    );
}

/// An operand of up to 64 bits for each lane. `high` means nothing in a narrower one.
#[derive(Clone)]
pub struct Value {
    pub low: Lanes,
    pub high: Lanes,
}

impl Default for Value {
    fn default() -> Value {
        Value { low: Lanes::ZERO, high: Lanes::ZERO }
    }
}

impl Value {
    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        View { low: &self.low, high: &self.high }
    }

    #[inline(always)]
    fn set<W: Word>(&mut self, lane: usize, word: W) {
        self.low[lane] = word.bits() as u32;
        if W::FORMAT.bits > 32 {
            self.high[lane] = (word.bits() >> 32) as u32;
        }
    }
}

/// A `Value` that may still lie in its registers.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub low: &'a Lanes,
    pub high: &'a Lanes,
}

impl View<'_> {
    #[inline(always)]
    fn get<W: Word>(self, lane: usize) -> W {
        let high = if W::FORMAT.bits > 32 { self.high[lane] } else { 0 };
        W::of_bits(u64::from(high) << 32 | u64::from(self.low[lane]))
    }
}

vectorized! {
    pub fn rewrite<A: Word, R: Word>(value: &mut Value, size: usize, change: impl Fn(A) -> R) {
        collect_lanes(size, 0, #[inline(always)] |lane, _| {
            value.set(lane, change(value.view().get(lane)));
            false
        });
    }
}

pub struct Inputs<'a> {
    pub sources: [View<'a>; 3],
    /// The carry, or the choice of `v_cndmask`.
    pub flags: u64,
    pub negated: Negated,
    pub mode: Mode,
    pub size: usize,
}

#[derive(Default)]
pub struct Results {
    pub value: Value,
    /// The carry, or the outcome of a comparison.
    pub flags: u64,
    /// The lanes that are written.
    pub enabled: u64,
}

/// The lane's number in its wave.
#[derive(Clone, Copy)]
pub struct LaneId(pub u32);

/// The `neg` bits of the first two sources, for the opcodes that give them a meaning of their own.
#[derive(Clone, Copy, Default)]
pub struct Negated(pub [bool; 2]);

/// What a closure can take: its sources in order, then any of `bool` (the lane's flag) and the types above.
pub trait Argument {
    /// Present for a source.
    const SOURCE: Option<Format> = None;

    fn load(inputs: &Inputs, position: usize, lane: usize, flag: bool) -> Self;
}

impl<W: Word> Argument for W {
    const SOURCE: Option<Format> = Some(W::FORMAT);

    #[inline(always)]
    fn load(inputs: &Inputs, position: usize, lane: usize, _: bool) -> W {
        inputs.sources[position].get(lane)
    }
}

impl Argument for bool {
    #[inline(always)]
    fn load(_: &Inputs, _: usize, _: usize, flag: bool) -> bool {
        flag
    }
}

impl Argument for LaneId {
    #[inline(always)]
    fn load(_: &Inputs, _: usize, lane: usize, _: bool) -> LaneId {
        LaneId(lane as u32)
    }
}

impl Argument for Mode {
    #[inline(always)]
    fn load(inputs: &Inputs, _: usize, _: usize, _: bool) -> Mode {
        inputs.mode
    }
}

impl Argument for Negated {
    #[inline(always)]
    fn load(inputs: &Inputs, _: usize, _: usize, _: bool) -> Negated {
        inputs.negated
    }
}

/// What a closure can give: a word, a flag, or both.
pub trait Answer {
    const RESULT: Option<Format>;

    /// Stores the word and returns the flag.
    fn store(self, value: &mut Value, lane: usize) -> bool;
}

impl<W: Word> Answer for W {
    const RESULT: Option<Format> = Some(W::FORMAT);

    #[inline(always)]
    fn store(self, value: &mut Value, lane: usize) -> bool {
        (self, false).store(value, lane)
    }
}

impl<W: Word> Answer for (W, bool) {
    const RESULT: Option<Format> = Some(W::FORMAT);

    #[inline(always)]
    fn store(self, value: &mut Value, lane: usize) -> bool {
        value.set(lane, self.0);
        self.1
    }
}

impl Answer for bool {
    const RESULT: Option<Format> = None;

    #[inline(always)]
    fn store(self, _: &mut Value, _: usize) -> bool {
        self
    }
}

/// A closure or function from `Argument`s to an `Answer`.
pub trait LaneFunction<Arguments>: Sync + 'static {
    const SOURCES: &'static [Option<Format>];
    type Answer: Answer;

    fn apply(&self, inputs: &Inputs, lane: usize, flag: bool) -> Self::Answer;
}

macro_rules! lane_function {
    ($($argument:ident $position:literal),*) => {
        impl<F, R: Answer, $($argument: Argument),*> LaneFunction<($($argument,)*)> for F
        where
            F: Fn($($argument),*) -> R + Sync + 'static,
        {
            const SOURCES: &'static [Option<Format>] = &[$($argument::SOURCE),*];
            type Answer = R;

            #[inline(always)]
            fn apply(&self, inputs: &Inputs, lane: usize, flag: bool) -> R {
                self($($argument::load(inputs, $position, lane, flag)),*)
            }
        }
    };
}

lane_function!(A 0);
lane_function!(A 0, B 1);
lane_function!(A 0, B 1, C 2);
lane_function!(A 0, B 1, C 2, D 3);

/// A `LaneFunction` over a whole wave. It computes inactive lanes too, so no function may panic on any bits.
pub type Kernel = &'static (dyn Fn(&Inputs, &mut Results) + Sync);

/// Kernels are made once and live as long as the process.
pub fn over_wave<A, F: LaneFunction<A>>(function: F) -> Kernel {
    Box::leak(Box::new(move |inputs: &Inputs, results: &mut Results| apply_to_wave(&function, inputs, results)))
}

vectorized! {
    fn apply_to_wave<A, F: LaneFunction<A>>(function: &F, inputs: &Inputs, results: &mut Results) {
        results.flags = collect_lanes(inputs.size, inputs.flags, #[inline(always)] |lane, flag| {
            function.apply(inputs, lane, flag).store(&mut results.value, lane)
        });
    }
}
