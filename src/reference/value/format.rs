//! The float formats. Every number of every format is held as the `f64` of the same value.

use crate::ir::Float;

/// The exponent of the largest finite numbers.
#[inline]
fn max_exponent(format: Float) -> i32 {
    (1 << (format.bits() - format.fraction_bits() - 2)) - 1
}

/// Two to a power from -1022 to 1023.
#[inline]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[inline]
pub fn sign_bit(format: Float) -> u64 {
    1 << (format.bits() - 1)
}

/// The bit that is set in a quiet NaN and clear in a signalling one.
pub fn quiet_bit(format: Float) -> u64 {
    1 << (format.fraction_bits() - 1)
}

#[inline]
pub fn least_normal(format: Float) -> f64 {
    power_of_two(1 - max_exponent(format))
}

pub fn greatest_finite(format: Float) -> f64 {
    decode(format, encode(format, f64::INFINITY) - 1)
}

#[inline]
pub fn decode(format: Float, bits: u64) -> f64 {
    match format {
        Float::Half => half::f16::from_bits(bits as u16).to_f64(),
        Float::BFloat => f32::from_bits((bits as u32) << 16).into(),
        Float::Single => f32::from_bits(bits as u32).into(),
        Float::Double => f64::from_bits(bits),
    }
}

/// The bits of a number that the format holds.
#[inline]
pub fn encode(format: Float, number: f64) -> u64 {
    match format {
        Float::Half => half::f16::from_f32(number as f32).to_bits().into(),
        Float::BFloat => ((number as f32).to_bits() >> 16).into(),
        Float::Single => (number as f32).to_bits().into(),
        Float::Double => number.to_bits(),
    }
}

/// The distance from `number` to the next number of the format away from zero.
#[inline]
pub fn ulp(format: Float, number: f64) -> f64 {
    let binade = f64::from_bits(number.to_bits() & f64::INFINITY.to_bits());
    binade.clamp(least_normal(format), power_of_two(max_exponent(format)))
        * power_of_two(-(format.fraction_bits() as i32))
}

/// Rounds to the nearest number of the format, ties to even.
#[inline]
pub fn round(format: Float, number: f64) -> f64 {
    match format {
        Float::Double => number,
        Float::Single => f64::from(number as f32),
        Float::Half | Float::BFloat => {
            let unit = ulp(format, number);
            let rounded = (number / unit).round_ties_even() * unit;
            if rounded.abs() >= power_of_two(max_exponent(format) + 1) { rounded * f64::INFINITY } else { rounded }
        }
    }
}

/// The next number of the format away from zero, or towards it. Zero and infinity are the ends.
pub fn step(format: Float, number: f64, away: bool) -> f64 {
    let end = if away { number.is_infinite() } else { number == 0.0 };
    if end { number } else { decode(format, encode(format, number).wrapping_add_signed(if away { 1 } else { -1 })) }
}

/// The lesser number, with -0 below +0.
#[inline]
pub fn least(a: f64, b: f64) -> f64 {
    if a.total_cmp(&b).is_le() { a } else { b }
}

/// The greater number, with -0 below +0.
#[inline]
pub fn greatest(a: f64, b: f64) -> f64 {
    if a.total_cmp(&b).is_ge() { a } else { b }
}
