//! Integer operations. Each is a formula on exact values; this file runs formulas on lanes in any state.

/// Defines a `Formula` from its value on `(Width, [u128; 3])`. It must not panic on any bits.
macro_rules! formula {
    (|$width:pat_param, $inputs:pat_param| $value:expr) => {{
        use $crate::reference::ops::int::{Formula, Width, for_each_lane};
        #[inline(always)]
        fn value($width: Width, $inputs: [u128; 3]) -> u128 {
            u128::from($value)
        }
        Formula { value, wave: |width, inputs, output| for_each_lane(width, inputs, output, value) }
    }};
}

mod amdgcn;
mod fixed_point;
mod inexact;
mod table;
mod width;

pub use table::{prepare, reduction_rule};

use super::steps::{INPUTS, Rule};
use crate::ir::low_mask;
use crate::reference::value::{LANES, Lane, Words, low_bits};
use inexact::Spread;
use width::Width;

/// A function of exact inputs. Bits of its value past the result's width are dropped.
#[derive(Clone, Copy)]
struct Formula {
    value: fn(Width, [u128; INPUTS]) -> u128,
    wave: fn(Width, [&Words; INPUTS], &mut [u64]),
}

/// Inlining `value` here, where nothing has over 64 bits, lets the compiler drop the upper halves.
#[inline(always)]
fn for_each_lane(
    width: Width,
    [a, b, c]: [&Words; INPUTS],
    output: &mut [u64],
    value: impl Fn(Width, [u128; 3]) -> u128,
) {
    let (width, mask) = (Width { narrow: true, ..width }, low_mask(width.result) as u64);
    for (((output, &a), &b), &c) in output.iter_mut().zip(a).zip(b).zip(c) {
        *output = value(width, [a.into(), b.into(), c.into()]) as u64 & mask;
    }
}

pub struct IntRule {
    width: Width,
    value: Formula,
    /// Another value that is as right.
    alternative: Option<Formula>,
    /// Conditions that make the result poison.
    poison: Vec<Formula>,
    /// Conditions that are undefined behaviour.
    undefined: Vec<(Formula, &'static str)>,
    spread: Spread,
}

impl IntRule {
    fn new(width: Width, value: Formula) -> IntRule {
        IntRule {
            width,
            value,
            alternative: None,
            poison: Vec::new(),
            undefined: Vec::new(),
            spread: Spread::Everywhere,
        }
    }

    fn spreading(self, spread: Spread) -> IntRule {
        IntRule { spread, ..self }
    }

    /// Adds a condition for poison, if it `applies` to this instruction.
    fn poison_if(mut self, applies: bool, condition: Formula) -> IntRule {
        self.poison.extend(applies.then_some(condition));
        self
    }

    fn undefined_if(mut self, condition: Formula, what: &'static str) -> IntRule {
        self.undefined.push((condition, what));
        self
    }

    fn evaluate(&self, formula: Formula, inputs: [u128; INPUTS]) -> u128 {
        (formula.value)(self.width, inputs) & low_mask(self.width.result)
    }
}

impl Rule for IntRule {
    fn lane(&self, inputs: &[Lane; INPUTS]) -> Result<Lane, &'static str> {
        let [Lane::Exact(a), Lane::Exact(b), Lane::Exact(c)] = *inputs else { return self.inexact(inputs) };
        // The masks drop a pointer's provenance.
        let inputs = [a & low_mask(self.width.inputs[0]), b & low_mask(self.width.inputs[1]), c];
        let holds = |condition| self.evaluate(condition, inputs) != 0;
        if let Some(&(_, what)) = self.undefined.iter().find(|(condition, _)| holds(*condition)) {
            return Err(what);
        }
        if self.poison.iter().copied().any(holds) {
            return Ok(Lane::POISON);
        }
        let value = |formula| Lane::Exact(self.evaluate(formula, inputs));
        let first = value(self.value);
        Ok(self.alternative.map_or(first, |other| first.either(value(other), self.width.result)))
    }

    fn wave(&self, inputs: [&Words; INPUTS], output: &mut [u64]) -> u64 {
        if !self.width.narrow || self.alternative.is_some() {
            return u64::MAX;
        }
        (self.value.wave)(self.width, inputs, output);
        let conditions = self.poison.iter().chain(self.undefined.iter().map(|(condition, _)| condition));
        conditions.fold(0, |declined, condition| {
            let mut holds = [0; LANES];
            (condition.wave)(self.width, inputs, &mut holds[..output.len()]);
            declined | low_bits(&holds)
        })
    }
}
