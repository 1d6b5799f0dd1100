//! Questions about floats: comparisons and classes. An answer is exact if it is the same for every member of a set.

use super::{Assumptions, Setting, is_extreme};
use crate::ir::{Flags, Float, Intrinsic, Op};
use crate::reference::ops::Action;
use crate::reference::ops::site::Site;
use crate::reference::ops::steps::{INPUTS, Rule, elementwise, poison_among, reason_among};
use crate::reference::value::format::{decode, greatest_finite, least_normal, step};
use crate::reference::value::{Lane, Loose, Words};

pub(super) fn prepare(site: &Site, setting: Setting) -> Option<Box<dyn Action>> {
    match site.instruction.op {
        Op::FCmp(predicate) => Some(elementwise(site, Compare { setting, accepted: predicate as u32 })),
        Op::Intrinsic(Intrinsic::IsFpclass | Intrinsic::Class) => {
            Some(elementwise(site, IsClass(setting.assumptions(setting.input))))
        }
        _ => None,
    }
}

/// Whether one of the `possible` outcomes, whichever it is, is surely accepted or surely not.
fn decide(possible: u32, surely: u32, perhaps: u32, inputs: &[Lane]) -> Lane {
    match () {
        _ if possible & !surely == 0 => Lane::Exact(1),
        _ if possible & perhaps == 0 => Lane::Exact(0),
        _ => Lane::open(1, reason_among(inputs)),
    }
}

/// Outcomes as the bits of a `FloatPredicate`.
#[inline(always)]
fn outcomes(equal: bool, greater: bool, less: bool, unordered: bool) -> u32 {
    u32::from(equal) | u32::from(greater) << 1 | u32::from(less) << 2 | u32::from(unordered) << 3
}

struct Compare {
    setting: Setting,
    accepted: u32,
}

impl Rule for Compare {
    fn lane(&self, inputs: &[Lane; INPUTS]) -> Result<Lane, &'static str> {
        let answer = self.setting.read(inputs).map(|[a, b, _]| {
            let possible = match a.range.zip(b.range) {
                Some((x, y)) => outcomes(x.0 <= y.1 && y.0 <= x.1, x.1 > y.0, x.0 < y.1, a.nan || b.nan),
                None => outcomes(false, false, false, true),
            };
            decide(possible, self.accepted, self.accepted, inputs)
        });
        Ok(answer.unwrap_or_else(|poison| poison))
    }

    fn wave(&self, [a, b, _]: [&Words; INPUTS], output: &mut [u64]) -> u64 {
        let format = self.setting.input;
        let careful = self.setting.is_careful() || self.setting.flags.contains(Flags::NNAN);
        let mut declined = 0;
        for (lane, output) in output.iter_mut().enumerate() {
            let (a, b) = (decode(format, a[lane]), decode(format, b[lane]));
            let unordered = a.is_nan() | b.is_nan();
            *output = u64::from(outcomes(a == b, a > b, a < b, unordered) & self.accepted != 0);
            declined |= u64::from(careful && (unordered || is_extreme(format, a) || is_extreme(format, b))) << lane;
        }
        declined
    }
}

/// The second input is a mask of classes.
struct IsClass(Assumptions);

impl Rule for IsClass {
    fn lane(&self, inputs: &[Lane; INPUTS]) -> Result<Lane, &'static str> {
        let (surely, unknown) = inputs[1].known_bits(32);
        let inputs = &[self.0.apply(inputs[0]), inputs[1]];
        let answer =
            || decide(possible_classes(inputs[0], self.0.format), surely as u32, (surely | unknown) as u32, inputs);
        Ok(poison_among(inputs).unwrap_or_else(answer))
    }
}

/// The classes that a value may be in, as a mask of `llvm.is.fpclass`.
pub fn possible_classes(lane: Lane, format: Float) -> u32 {
    let set = Loose::of(lane, format);
    let quiet = set.nan && !(set.signalling && lane.exact().is_some());
    let nans = u32::from(set.signalling) | u32::from(quiet) << 1;
    let Some((low, high)) = set.range else { return nans };
    // The classes of numbers are in numerical order: bit 2 is -infinity, 5 is -0, 6 is +0 and 9 is +infinity.
    let class = |number: f64| {
        let ends = [0.0, step(format, least_normal(format), false), greatest_finite(format)];
        let rank = ends.into_iter().filter(|&end| number.abs() > end).count() as u32;
        if number.is_sign_negative() { 5 - rank } else { 6 + rank }
    };
    nans | ((2 << class(high)) - (1 << class(low)))
}
