//! Runs rules for single scalars over the elements of vectors, and over the lanes of a wave.

use super::site::Site;
use super::{Action, Undefined};
use crate::behaviour::Omission;
use crate::reference::value::{Element, LANES, Lane, Words, element_count, lanes};

/// The most scalars that a rule reads. One that reads fewer is given zeros for the rest.
pub const INPUTS: usize = 3;

/// How one scalar follows from a few others.
pub trait Rule: Send + Sync {
    /// The full meaning. The error says what is undefined.
    fn lane(&self, inputs: &[Lane; INPUTS]) -> Result<Lane, &'static str>;

    /// A shortcut for exact inputs and exact results. Fills all of `output` from the same lanes of the inputs,
    /// which may hold anything, and returns the lanes that `lane` must do instead.
    fn wave(&self, _inputs: [&Words; INPUTS], _output: &mut [u64]) -> u64 {
        u64::MAX
    }
}

#[derive(Clone, Copy)]
pub enum Source {
    Zero,
    /// An operand, and one of its elements.
    Operand(usize, usize),
    /// What an earlier step left in this step's output.
    Accumulator,
}

pub struct Step {
    /// An index into `Steps::rules`.
    pub rule: usize,
    pub inputs: [Source; INPUTS],
    /// An element of the result.
    pub output: usize,
}

pub struct Steps {
    pub rules: Vec<Box<dyn Rule>>,
    pub steps: Vec<Step>,
}

/// Applies a rule to each element of the first operands. A scalar operand serves every element.
pub fn elementwise(site: &Site, rule: impl Rule + 'static) -> Box<dyn Action> {
    fieldwise(site, vec![Box::new(rule)])
}

/// As `elementwise`, with one rule for each field of the result.
pub fn fieldwise(site: &Site, rules: Vec<Box<dyn Rule>>) -> Box<dyn Action> {
    let count = element_count(site.result_type());
    let length = count / rules.len();
    let source = |operand, element| match site.length(operand) {
        0 => Source::Zero,
        1 => Source::Operand(operand, 0),
        _ => Source::Operand(operand, element),
    };
    let step = |output| Step {
        rule: output / length,
        inputs: [0, 1, 2].map(|operand| source(operand, output % length)),
        output,
    };
    Box::new(Steps { steps: (0..count).map(step).collect(), rules })
}

/// Applies a rule to operand 0 for the result's first element, and to operand 1 for its second.
pub fn pair(rule: impl Rule + 'static) -> Box<dyn Action> {
    let step = |output| Step { rule: 0, inputs: [Source::Operand(output, 0), Source::Zero, Source::Zero], output };
    Box::new(Steps { rules: vec![Box::new(rule)], steps: vec![step(0), step(1)] })
}

impl Action for Steps {
    fn run(&self, operands: &[&[Element]], result: &mut [Element], active: u64) -> Result<(), Undefined> {
        let count = LANES - active.leading_zeros() as usize;
        let mut words = [0; LANES];
        for step in &self.steps {
            let (rule, output) = (&self.rules[step.rule], &mut result[step.output]);
            let [a, b, c] = step.fetch(operands, output);
            let mut slow = (a.inexact() | b.inexact() | c.inexact()) & active;
            if slow != active {
                slow |= rule.wave([a.low(), b.low(), c.low()], &mut words[..count]) & active;
            }
            for lane in lanes(slow) {
                let [a, b, c] = step.fetch(operands, output);
                let value = rule.lane(&[a.get(lane), b.get(lane), c.get(lane)]);
                output.set(lane, value.map_err(|what| Undefined { lane, what })?);
            }
            output.write(active & !slow, &words);
        }
        Ok(())
    }
}

impl Step {
    #[inline]
    fn fetch<'a>(&self, operands: &[&'a [Element]], output: &'a Element) -> [&'a Element; INPUTS] {
        static ZERO: Element = Element::ZERO;
        let fetch = |source| match source {
            Source::Zero => &ZERO,
            Source::Operand(operand, element) => &operands[operand][element],
            Source::Accumulator => output,
        };
        [fetch(self.inputs[0]), fetch(self.inputs[1]), fetch(self.inputs[2])]
    }
}

/// The first input that is or may be poison.
#[inline]
pub fn poison_among(inputs: &[Lane]) -> Option<Lane> {
    inputs.iter().copied().find(|input| matches!(input, Lane::Poison(_)))
}

/// Why the inputs are not all exact. A reason other than a float's freedom says more, and so comes first.
pub fn reason_among(inputs: &[Lane]) -> Omission {
    let freedom = Omission::FloatFreedom;
    inputs.iter().filter_map(|input| input.omission()).find(|&why| why != freedom).unwrap_or(freedom)
}
