//! Operations that touch at most the sign bit. They keep a NaN's bits, and flush nothing.

use super::{Assumptions, Setting};
use crate::ir::{Flags, Intrinsic, Op};
use crate::reference::ops::Action;
use crate::reference::ops::site::Site;
use crate::reference::ops::steps::{INPUTS, Rule, elementwise, poison_among, reason_among};
use crate::reference::value::format::sign_bit;
use crate::reference::value::{Lane, Loose, Words};

/// Where the result's sign comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Kept,
    Flipped,
    Cleared,
    Copied,
}

struct SignRule {
    sign: Sign,
    assumptions: Assumptions,
}

pub(super) fn prepare(site: &Site, setting: Setting) -> Option<Box<dyn Action>> {
    let sign = match site.instruction.op {
        Op::FNeg => Sign::Flipped,
        Op::Intrinsic(Intrinsic::Fabs) => Sign::Cleared,
        Op::Intrinsic(Intrinsic::Copysign) => Sign::Copied,
        Op::Intrinsic(Intrinsic::ArithmeticFence) => Sign::Kept,
        _ => return None,
    };
    Some(elementwise(site, SignRule { sign, assumptions: setting.assumptions(setting.input) }))
}

impl SignRule {
    /// The bits of the first input that are cleared, and then those that are flipped. `fabs` is `copysign`
    /// of the zero that a rule gets for a missing input.
    fn masks(&self) -> (u64, u64) {
        let bit = sign_bit(self.assumptions.format);
        match self.sign {
            Sign::Kept => (0, 0),
            Sign::Flipped => (0, bit),
            Sign::Cleared | Sign::Copied => (bit, 0),
        }
    }

    fn on_set(&self, set: Loose, (negative, unknown): (u128, u128)) -> Loose {
        match self.sign {
            Sign::Kept => set,
            Sign::Flipped => set.negated(),
            _ if unknown != 0 => set.union(set.negated()),
            _ if negative != 0 => set.absolute().negated(),
            _ => set.absolute(),
        }
    }
}

impl Rule for SignRule {
    fn lane(&self, inputs: &[Lane; INPUTS]) -> Result<Lane, &'static str> {
        let (assumptions, format) = (self.assumptions, self.assumptions.format);
        let donor = if self.sign == Sign::Copied { assumptions.apply(inputs[1]) } else { inputs[1] };
        let inputs = [assumptions.apply(inputs[0]), donor];
        if let Some(poison) = poison_among(&inputs) {
            return Ok(poison);
        }
        let [(bits, unknown), donor] = inputs.map(|input| input.known_bits(format.bits()));
        let (cleared, flipped) = self.masks();
        let (cleared, flipped) = (u128::from(cleared), u128::from(flipped));
        let sign = (donor.0 & cleared, donor.1 & cleared);
        let result = match inputs[0] {
            Lane::Loose(_) => self.on_set(Loose::of(inputs[0], format), sign).into_lane(),
            _ => Lane::partly((bits & !cleared | sign.0) ^ flipped, unknown & !cleared | sign.1, reason_among(&inputs)),
        };
        Ok(assumptions.apply(result))
    }

    fn wave(&self, [a, b, _]: [&Words; INPUTS], output: &mut [u64]) -> u64 {
        if self.assumptions.flags.intersects(Flags::NNAN | Flags::NINF | Flags::NSZ) {
            return u64::MAX;
        }
        let (cleared, flipped) = self.masks();
        for ((output, a), b) in output.iter_mut().zip(a).zip(b) {
            *output = (a & !cleared | b & cleared) ^ flipped;
        }
        0
    }
}
