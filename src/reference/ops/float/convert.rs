//! Operations between floats and integers.

use super::arithmetic::{from_integer, scale};
use super::intervals::{corners, on_one_stretch};
use super::{FloatRule, Setting, broken};
use crate::behaviour::Omission;
use crate::ir::{CastOp, Flags, Intrinsic, Op, low_mask, sign_extend};
use crate::reference::ops::Action;
use crate::reference::ops::site::{Site, first_scalar};
use crate::reference::ops::steps::{INPUTS, Rule, elementwise, fieldwise, reason_among};
use crate::reference::value::format::{decode, encode, power_of_two};
use crate::reference::value::{Lane, Loose, Words};

pub(super) fn prepare(site: &Site, setting: Setting) -> Option<Box<dyn Action>> {
    use Intrinsic::*;
    let to_integer = |rounding, signed, overflow| {
        elementwise(site, ToInteger { setting, width: site.result().bits(), rounding, signed, overflow })
    };
    let from_integer = |signed| elementwise(site, FromInteger { setting, width: site.operand(0).bits(), signed });
    let mantissa = FloatRule::new(setting, |_, sets| on_one_stretch(sets[0], binade, |x| libm::frexp(x).0));
    Some(match site.instruction.op {
        Op::Cast(CastOp::FpToSi) => to_integer(f64::trunc, true, Overflow::Poison),
        Op::Cast(CastOp::FpToUi) => to_integer(f64::trunc, false, Overflow::Poison),
        Op::Intrinsic(FptosiSat) => to_integer(f64::trunc, true, Overflow::Saturate),
        Op::Intrinsic(FptouiSat) => to_integer(f64::trunc, false, Overflow::Saturate),
        Op::Intrinsic(Lround | Llround) => to_integer(f64::round, true, Overflow::Open),
        Op::Intrinsic(Lrint | Llrint) => to_integer(f64::round_ties_even, true, Overflow::Open),
        Op::Cast(CastOp::SiToFp) => from_integer(true),
        Op::Cast(CastOp::UiToFp) => from_integer(false),
        Op::Intrinsic(Ldexp) => elementwise(site, Scale { setting, width: site.operand(1).bits() }),
        Op::Intrinsic(FrexpMant) => elementwise(site, mantissa),
        Op::Intrinsic(FrexpExp) => {
            elementwise(site, Exponent { setting, width: site.result().bits(), zero_if_not_finite: true })
        }
        Op::Intrinsic(Frexp) => {
            let width = first_scalar(&site.result_type().member(1)?).bits();
            fieldwise(site, vec![Box::new(mantissa), Box::new(Exponent { setting, width, zero_if_not_finite: false })])
        }
        _ => return None,
    })
}

/// The signed power of two at or below a number; zero for zero.
fn binade(number: f64) -> f64 {
    if number == 0.0 || number.is_infinite() {
        number
    } else {
        libm::ldexp(0.5, libm::frexp(number).1).copysign(number)
    }
}

/// What a NaN gives, or a number that does not fit.
#[derive(Clone, Copy)]
enum Overflow {
    Poison,
    Open,
    Saturate,
}

struct ToInteger {
    setting: Setting,
    width: u32,
    rounding: fn(f64) -> f64,
    signed: bool,
    overflow: Overflow,
}

impl ToInteger {
    /// The integer; or as the error, what saturation gives.
    fn convert(&self, number: f64) -> Result<u128, u128> {
        let (whole, digits) = ((self.rounding)(number), self.width - u32::from(self.signed));
        let (limit, all) = (power_of_two(digits as i32), low_mask(self.width));
        match () {
            _ if whole.is_nan() => Err(0),
            _ if whole >= limit => Err(low_mask(digits)),
            _ if whole >= 0.0 => Ok(whole as u128),
            _ if self.signed && whole >= -limit => Ok(whole as i128 as u128 & all),
            _ => Err(all ^ low_mask(digits)),
        }
    }

    fn on_set(&self, set: Loose, inputs: &[Lane]) -> Lane {
        let why = reason_among(inputs);
        let (low, high) = set.range.unwrap_or((f64::NAN, f64::NAN));
        let ends = [low, high].map(|end| self.convert(end));
        match self.overflow {
            Overflow::Poison if set.nan || ends.iter().any(Result::is_err) => broken(inputs),
            Overflow::Open if set.nan || ends.iter().any(Result::is_err) => {
                Lane::open(self.width, inputs[0].omission().unwrap_or(Omission::Poison))
            }
            _ => {
                // Ends on both sides of zero differ in the top bit, which leaves every bit unknown.
                let [first, last] = ends.map(|end| end.unwrap_or_else(|saturated| saturated));
                let numbers = Lane::between(first, last, why);
                if set.nan { numbers.either(Lane::Exact(0), self.width) } else { numbers }
            }
        }
    }
}

impl Rule for ToInteger {
    fn lane(&self, inputs: &[Lane; INPUTS]) -> Result<Lane, &'static str> {
        Ok(self.setting.read(inputs).map_or_else(|poison| poison, |sets| self.on_set(sets[0], inputs)))
    }

    fn wave(&self, [a, ..]: [&Words; INPUTS], output: &mut [u64]) -> u64 {
        // Every rounding takes a denormal to zero, so flushing changes nothing.
        let mut declined = if self.width <= 64 { 0 } else { return u64::MAX };
        for (lane, output) in output.iter_mut().enumerate() {
            match self.convert(decode(self.setting.input, a[lane])) {
                Ok(integer) => *output = integer as u64,
                Err(_) => declined |= 1 << lane,
            }
        }
        declined
    }
}

/// The least and the greatest value of an integer, each as whether it is negative and its magnitude.
fn integer_ends(lane: Lane, width: u32, signed: bool) -> [(bool, u128); 2] {
    let ((least, greatest), sign) = (lane.bounds(width), 1 << (width - 1));
    if !signed {
        return [(false, least), (false, greatest)];
    }
    let ends = if (least ^ greatest) & sign != 0 { [sign, sign - 1] } else { [least, greatest] };
    ends.map(|end| sign_extend(end, width)).map(|end| (end < 0, end.unsigned_abs()))
}

struct FromInteger {
    setting: Setting,
    width: u32,
    signed: bool,
}

impl Rule for FromInteger {
    fn lane(&self, inputs: &[Lane; INPUTS]) -> Result<Lane, &'static str> {
        let Setting { output, flags, .. } = self.setting;
        if flags.contains(Flags::NNEG) && inputs[0].bounds(self.width).1 >> (self.width - 1) != 0 {
            return Ok(broken(inputs));
        }
        let result = self.setting.read(inputs).map(|sets| {
            let ends = integer_ends(inputs[0], self.width, self.signed);
            let add = |set: Loose, (negative, magnitude)| set.with(from_integer(output, negative, magnitude));
            self.setting.write(inputs, &sets, ends.into_iter().fold(Loose::empty(output), add))
        });
        Ok(result.unwrap_or_else(|poison| poison))
    }

    fn wave(&self, [a, ..]: [&Words; INPUTS], output: &mut [u64]) -> u64 {
        let Setting { output: format, flags, tolerance, .. } = self.setting;
        if self.width > 64 || !flags.is_empty() || tolerance > 0.0 {
            return u64::MAX;
        }
        for (output, &a) in output.iter_mut().zip(a) {
            let integer = if self.signed { sign_extend(a.into(), self.width) } else { a.into() };
            *output = encode(format, from_integer(format, integer < 0, integer.unsigned_abs()));
        }
        0
    }
}

/// `ldexp`, with an exponent of `width` bits.
struct Scale {
    setting: Setting,
    width: u32,
}

impl Rule for Scale {
    fn lane(&self, inputs: &[Lane; INPUTS]) -> Result<Lane, &'static str> {
        let format = self.setting.output;
        let result = self.setting.read(inputs).map(|sets| {
            let [least, greatest] = integer_ends(inputs[1], self.width, true).map(|(negative, magnitude)| {
                let exponent = if negative { magnitude.wrapping_neg() } else { magnitude } as i128;
                corners(format, &sets, |[a, ..]| scale(format, a, exponent))
            });
            self.setting.write(inputs, &sets, least.union(greatest))
        });
        Ok(result.unwrap_or_else(|poison| poison))
    }
}

/// The exponent that `frexp` gives, in `width` bits.
struct Exponent {
    setting: Setting,
    width: u32,
    /// The hardware's answer; the LangRef gives none.
    zero_if_not_finite: bool,
}

impl Rule for Exponent {
    fn lane(&self, inputs: &[Lane; INPUTS]) -> Result<Lane, &'static str> {
        let open = Lane::open(self.width, reason_among(inputs));
        let result = self.setting.read(inputs).map(|[set, ..]| match set.range {
            _ if (set.nan || set.may_be_infinite()) && !self.zero_if_not_finite => open,
            None => Lane::Exact(0),
            Some((low, high)) if !set.nan && binade(low) == binade(high) => {
                Lane::Exact(libm::frexp(low).1 as u128 & low_mask(self.width))
            }
            Some(_) => open,
        });
        Ok(result.unwrap_or_else(|poison| poison))
    }
}
