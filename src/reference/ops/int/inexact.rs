//! What is still known about an integer result when some input is not exact.

use super::{Formula, IntRule};
use crate::behaviour::Omission;
use crate::ir::low_mask;
use crate::reference::ops::steps::{INPUTS, poison_among, reason_among};
use crate::reference::value::{Lane, Loose};

/// How an input's unknown bits reach the result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    Everywhere,
    /// Everywhere, and whether the result is poison does not show at the inputs' extremes.
    Division,
    And,
    Or,
    Xor,
    /// Each result bit is a copy of an input bit, or zero, once the input numbered `amount` is exact.
    Moved {
        amount: usize,
    },
    /// Truncated or zero-extended.
    Resized,
    Sum,
    Product,
    /// The result does not fall when an input rises, as unsigned numbers.
    Rising,
    Equality,
    Order {
        signed: bool,
    },
}

/// Each input's bits that are surely set, and those that are unknown.
type Known = [(u128, u128); INPUTS];

impl IntRule {
    pub(super) fn inexact(&self, inputs: &[Lane; INPUTS]) -> Result<Lane, &'static str> {
        let known: Known = [0, 1, 2].map(|index| inputs[index].known_bits(self.width.inputs[index]));
        if let Some(&(_, what)) = self.undefined.iter().find(|(condition, _)| self.may_hold(*condition, known)) {
            return Err(what);
        }
        if let Some(poison) = poison_among(inputs) {
            return Ok(poison);
        }
        let why = reason_among(inputs);
        if self.poison.iter().any(|&condition| self.spread == Spread::Division || self.may_hold(condition, known)) {
            return Ok(Lane::Poison(why));
        }
        let special = self.on_addresses(inputs).or_else(|| self.on_float_bits(inputs));
        Ok(special.unwrap_or_else(|| self.on_known_bits(inputs, known, why)))
    }

    /// Tries the extremes of the first two inputs on each side of zero. No condition reads an inexact third.
    fn may_hold(&self, condition: Formula, known: Known) -> bool {
        let extremes = |index: usize| {
            let (bits, unknown) = known[index];
            let sign = unknown & 1 << (self.width.inputs[index] - 1);
            [bits, bits | sign, bits | unknown, bits | unknown & !sign]
        };
        let (first, second) = (extremes(0), extremes(1));
        first.iter().any(|&a| second.iter().any(|&b| self.evaluate(condition, [a, b, known[2].0]) != 0))
    }

    fn on_addresses(&self, inputs: &[Lane; INPUTS]) -> Option<Lane> {
        let mask = low_mask(self.width.bits());
        match (self.spread, inputs) {
            (Spread::Resized, [Lane::Address(a), ..]) if a & mask <= low_mask(self.width.result) => {
                (self.width.result >= self.width.bits().min(32)).then_some(Lane::Address(a & mask))
            }
            _ => None,
        }
    }

    /// Maths libraries scale floats and change their signs as integers. The result is then still an interval.
    fn on_float_bits(&self, inputs: &[Lane; INPUTS]) -> Option<Lane> {
        let (position, set, constant) = match *inputs {
            [Lane::Loose(set), Lane::Exact(constant), _] => (0, set, constant),
            [Lane::Exact(constant), Lane::Loose(set), _] => (1, set, constant),
            _ => return None,
        };
        let sign = self.width.sign();
        match self.spread {
            Spread::Xor | Spread::Or | Spread::Sum if constant == 0 && position == 0 => return Some(inputs[0]),
            Spread::Xor if constant == sign => return Some(set.negated().into_lane()),
            Spread::Or if constant == sign => return Some(set.absolute().negated().into_lane()),
            Spread::And if constant == sign - 1 => return Some(set.absolute().into_lane()),
            _ => {}
        }
        let (first, last) = set.bit_range()?;
        let (_, varying) = inputs[position].known_bits(self.width.bits());
        let monotone = match self.spread {
            Spread::Sum => true,
            Spread::Or | Spread::Xor => constant & varying == 0,
            Spread::And => (constant | constant.wrapping_sub(1)) & varying == varying,
            _ => false,
        };
        let result =
            |end| self.evaluate(self.value, if position == 0 { [end, constant, 0] } else { [constant, end, 0] });
        let [a, b] = [first, last].map(|end| Loose::of(Lane::Exact(result(end)), set.format));
        // The inputs span less than half of all patterns, so ends of one sign have not wrapped around.
        let ends = a.union(b);
        (monotone && ends.bit_range().is_some()).then(|| ends.into_lane())
    }

    fn on_known_bits(&self, inputs: &[Lane; INPUTS], known: Known, why: Omission) -> Lane {
        let open = Lane::open(self.width.result, why);
        let value = |inputs| self.evaluate(self.value, inputs);
        let (cleared, set) = (value(known.map(|(bits, _)| bits)), value(known.map(|(bits, unknown)| bits | unknown)));
        let [(a, a_unknown), (b, b_unknown), _] = known;
        let from_bit =
            |lowest: u32| Lane::partly(cleared, low_mask(self.width.result) & !low_mask(lowest.min(128)), why);
        let bounds = |index: usize| inputs[index].bounds(self.width.bits());
        match self.spread {
            Spread::Everywhere | Spread::Division => open,
            Spread::Moved { amount } if known[amount].1 != 0 => open,
            Spread::And | Spread::Or | Spread::Moved { .. } | Spread::Resized => {
                Lane::partly(cleared, cleared ^ set, why)
            }
            Spread::Xor => Lane::partly(cleared, a_unknown | b_unknown, why),
            Spread::Sum => from_bit((a_unknown | b_unknown).trailing_zeros()),
            Spread::Product => {
                let lowest = |unknown: u128, factor: u128| unknown.trailing_zeros() + factor.trailing_zeros();
                from_bit(lowest(a_unknown, b | b_unknown).min(lowest(b_unknown, a | a_unknown)))
            }
            Spread::Rising => Lane::between(cleared, set, why),
            Spread::Equality => {
                let (left, right) = (bounds(0), bounds(1));
                let differ = (a ^ b) & !(a_unknown | b_unknown) != 0 || left.1 < right.0 || right.1 < left.0;
                if differ { Lane::Exact(value([0, 1, 0])) } else { open }
            }
            Spread::Order { signed } => {
                let ordered = |index: usize| match known[index] {
                    (bits, unknown) if signed && self.width.negative(unknown) => {
                        (bits | self.width.sign(), self.width.biased(bits | unknown))
                    }
                    _ => bounds(index),
                };
                let (left, right) = (ordered(0), ordered(1));
                let outcome = value([left.0, right.1, 0]);
                if outcome == value([left.1, right.0, 0]) { Lane::Exact(outcome) } else { open }
            }
        }
    }
}
