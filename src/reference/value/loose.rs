//! Sets of floats: an interval, any NaN, or both.

use super::Lane;
use super::format::{decode, encode, greatest, least, quiet_bit, sign_bit};
use crate::behaviour::{LooseFloat, Omission, Place};
use crate::ir::{Float, low_mask};

#[derive(Clone, Copy, Debug)]
pub struct Loose {
    pub format: Float,
    /// The least and the greatest number, with -0 below +0. `None` if it must be a NaN.
    pub range: Option<(f64, f64)>,
    /// Whether it may be a NaN.
    pub nan: bool,
    /// Whether that NaN may be a signalling one.
    pub signalling: bool,
}

/// Tells -0 from +0.
impl PartialEq for Loose {
    fn eq(&self, other: &Loose) -> bool {
        let key = |set: &Loose| {
            (set.format, set.range.map(|(low, high)| (low.to_bits(), high.to_bits())), set.nan, set.signalling)
        };
        key(self) == key(other)
    }
}

impl Loose {
    pub fn empty(format: Float) -> Loose {
        Loose { format, range: None, nan: false, signalling: false }
    }

    pub fn anything(format: Float) -> Loose {
        Loose { format, range: Some((f64::NEG_INFINITY, f64::INFINITY)), nan: true, signalling: true }
    }

    /// The floats that a lane may hold, if it is not poison.
    #[inline]
    pub fn of(lane: Lane, format: Float) -> Loose {
        match lane {
            Lane::Loose(loose) if loose.format == format => loose,
            Lane::Exact(bits) => Loose::of_bits(bits as u64, format),
            _ => {
                let (bits, unknown) = lane.known_bits(format.bits());
                let (bits, unknown, sign) = (bits as u64, unknown as u64, sign_bit(format));
                let ends = Loose::of_bits(bits, format).union(Loose::of_bits((bits | unknown) & !sign | bits, format));
                let mut set = Loose { signalling: ends.nan, ..ends };
                if set.nan && bits & !sign <= encode(format, f64::INFINITY) {
                    set = set.with(f64::INFINITY.copysign(decode(format, bits & sign)));
                }
                if unknown & sign != 0 { set.union(set.negated()) } else { set }
            }
        }
    }

    #[inline]
    fn of_bits(bits: u64, format: Float) -> Loose {
        let set = Loose::empty(format).with(decode(format, bits));
        Loose { signalling: set.nan && bits & quiet_bit(format) == 0, ..set }
    }

    /// The tightest state for this set. One that could be anything is open.
    #[inline]
    pub fn into_lane(self) -> Lane {
        match self.only() {
            Some(number) => Lane::Exact(encode(self.format, number).into()),
            None if self.nan && self.range == Loose::anything(self.format).range => {
                Lane::open(self.format.bits(), Omission::FloatFreedom)
            }
            None => Lane::Loose(self),
        }
    }

    /// What to expect where this value was stored.
    pub fn at(self, place: Place) -> LooseFloat {
        LooseFloat { place, format: self.format, range: self.range, nan: self.nan }
    }

    /// The one number in the set, if it holds nothing else.
    #[inline]
    pub fn only(self) -> Option<f64> {
        self.range.filter(|(low, high)| !self.nan && low.to_bits() == high.to_bits()).map(|(low, _)| low)
    }

    /// Whether the interval holds this number; the sign of a zero counts.
    #[inline]
    pub fn contains(self, number: f64) -> bool {
        self.range.is_some_and(|(low, high)| low.total_cmp(&number).is_le() && number.total_cmp(&high).is_le())
    }

    pub fn may_be_zero(self) -> bool {
        self.range.is_some_and(|(low, high)| low <= 0.0 && 0.0 <= high)
    }

    pub fn may_be_infinite(self) -> bool {
        self.range.is_some_and(|(low, high)| low.is_infinite() || high.is_infinite())
    }

    /// Adds a number, or a quiet NaN.
    #[inline]
    pub fn with(self, number: f64) -> Loose {
        if number.is_nan() {
            return Loose { nan: true, ..self };
        }
        let range = self.range.map_or((number, number), |(low, high)| (least(low, number), greatest(high, number)));
        Loose { range: Some(range), ..self }
    }

    #[inline]
    pub fn union(self, other: Loose) -> Loose {
        let set = Loose { nan: self.nan | other.nan, signalling: self.signalling | other.signalling, ..self };
        other.range.map_or(set, |(low, high)| set.with(low).with(high))
    }

    /// Lets a zero have either sign.
    pub fn with_either_zero(self) -> Loose {
        if self.may_be_zero() { self.with(-0.0).with(0.0) } else { self }
    }

    pub fn negated(self) -> Loose {
        Loose { range: self.range.map(|(low, high)| (-high, -low)), ..self }
    }

    pub fn absolute(self) -> Loose {
        let Some((low, high)) = self.range else { return self };
        let ends = Loose { range: None, ..self }.with(low.abs()).with(high.abs());
        if self.may_be_zero() { ends.with(0.0) } else { ends }
    }

    /// The least and the greatest bit pattern, if the set is all the patterns between them.
    pub fn bit_range(self) -> Option<(u128, u128)> {
        let (low, high) = self.range.filter(|_| !self.nan)?;
        let [a, b] = [low, high].map(|end| u128::from(encode(self.format, end)));
        (low.is_sign_negative() == high.is_sign_negative()).then(|| (a.min(b), a.max(b)))
    }

    /// The bits that all members share.
    pub(super) fn as_bits(self) -> Lane {
        let (width, why) = (self.format.bits(), Omission::FloatFreedom);
        match (self.bit_range(), self.range) {
            (Some((first, last)), _) => Lane::between(first, last, why),
            (None, None) => {
                let exponent = u128::from(encode(self.format, f64::INFINITY));
                Lane::partly(exponent, low_mask(width) & !exponent, why)
            }
            (None, Some(_)) if self.nan => Lane::open(width, why),
            (None, Some(_)) => {
                let (bits, unknown) = self.absolute().as_bits().known_bits(width);
                Lane::partly(bits, unknown | u128::from(sign_bit(self.format)), why)
            }
        }
    }
}
