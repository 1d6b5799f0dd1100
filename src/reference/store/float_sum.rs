//! Bounds a sum of floats that may be taken in any order and any grouping.

use crate::behaviour::Omission;
use crate::ir::Float;
use crate::reference::value::format::{decode, encode, greatest_finite, least_normal, power_of_two, quiet_bit, round};
use crate::reference::value::{Lane, Loose};

#[derive(Clone, Copy, Debug)]
pub struct FloatSum {
    format: Float,
    terms: u32,
    sum: f64,
    magnitude: f64,
    /// The greatest power of two that divides every term.
    grain: f64,
}

impl FloatSum {
    pub fn new(format: Float) -> FloatSum {
        FloatSum { format, terms: 0, sum: 0.0, magnitude: 0.0, grain: f64::INFINITY }
    }

    /// `None` unless the term is exact and finite.
    pub fn plus(mut self, term: Lane, negate: bool) -> Option<FloatSum> {
        let term = Some(decode(self.format, term.exact()? as u64)).filter(|term| term.is_finite())?;
        self.terms += 1;
        self.sum += if negate { -term } else { term };
        self.magnitude += term.abs();
        if term != 0.0 {
            let (fraction, exponent) = libm::frexp(term.abs());
            let spare_bits = (libm::scalbn(fraction, 53) as u64).trailing_zeros() as i32;
            self.grain = self.grain.min(libm::scalbn(1.0, exponent - 53 + spare_bits));
        }
        Some(self)
    }

    pub fn value(&self) -> Lane {
        let format = self.format;
        let precision = format.fraction_bits() as i32 + 1;
        let least_normal = least_normal(format);
        let roundings = f64::from(self.terms) * power_of_two(-precision);
        let between =
            |low, high| Lane::Loose(Loose { format, range: Some((low, high)), nan: false, signalling: false });
        if self.magnitude > greatest_finite(format) / 4.0 {
            Lane::open(format.bits(), Omission::AtomicOrder)
        } else if self.grain >= least_normal && self.magnitude < libm::scalbn(self.grain, precision) {
            // Every partial sum is exact.
            if self.sum == 0.0 { between(-0.0, 0.0) } else { Lane::Exact(encode(format, self.sum).into()) }
        } else if roundings <= 0.25 {
            // The machine's roundings, ours and those of the ends each cost at most 4/3 of `roundings`.
            // Each term and each partial sum may also be flushed to zero.
            let error = 4.0 * roundings * self.magnitude + 3.0 * f64::from(self.terms) * least_normal;
            between(round(format, self.sum - error), round(format, self.sum + error))
        } else {
            Lane::open(format.bits(), Omission::AtomicOrder)
        }
    }
}

/// Whether a float is exact and no signalling NaN, which would make a minimum depend on the order.
pub fn is_quiet(format: Float, value: Lane) -> bool {
    value.exact().is_some_and(|bits| !decode(format, bits as u64).is_nan() || bits as u64 & quiet_bit(format) != 0)
}
