//! Correctly rounded arithmetic in every format, by way of `f64`.
//!
//! A sum, product, quotient or root of narrower numbers may be rounded to `f64` first: that has more than twice
//! their precision, so the second rounding gives what a single one would. Other results are first rounded to odd.

use crate::ir::Float;
use crate::reference::value::format::{greatest, least, power_of_two, round, step};

#[inline(always)]
pub fn fused_multiply_add(format: Float, a: f64, b: f64, c: f64) -> f64 {
    if format == Float::Double {
        return a.mul_add(b, c);
    }
    let (sum, error) = two_sum(a * b, c);
    let bits = sum.to_bits();
    // Stepping towards zero where the sum overshot, then setting the last bit, rounds to odd.
    let odd = bits.wrapping_sub(u64::from(error.is_sign_negative() != sum.is_sign_negative())) | 1;
    round(format, f64::from_bits(if error.abs() > 0.0 { odd } else { bits }))
}

/// The rounded sum and what it lost; the latter is a NaN if the sum is not finite.
#[inline(always)]
pub fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

pub fn from_integer(format: Float, negative: bool, magnitude: u128) -> f64 {
    let precision = if format == Float::Double { 63 } else { 53 };
    let excess = (128 - magnitude.leading_zeros()).saturating_sub(precision);
    let odd = (magnitude >> excess) as i64 | i64::from(magnitude.trailing_zeros() < excess);
    let rounded = round(format, odd as f64 * power_of_two(excess as i32));
    if negative { -rounded } else { rounded }
}

pub fn scale(format: Float, number: f64, exponent: i128) -> f64 {
    // Past these exponents nothing changes, and within them a narrower number is scaled exactly.
    let limit = if format == Float::Double { 3000 } else { 400 };
    round(format, libm::ldexp(number, exponent.clamp(-limit, limit) as i32))
}

pub fn round_toward_zero(format: Float, number: f64) -> f64 {
    let nearest = round(format, number);
    if nearest.abs() > number.abs() { step(format, nearest, false) } else { nearest }
}

/// The two numbers of the format around `number + error`, or that value twice if the format holds it.
/// A NaN as the error means that it is unknown, but at most half a unit of an `f64`.
pub fn enclose(format: Float, number: f64, error: f64) -> [f64; 2] {
    let nearest = round(format, number);
    let missing = if nearest == number { error } else { number - nearest };
    match missing {
        _ if number.is_nan() || missing == 0.0 => [nearest; 2],
        _ if missing.is_nan() => [step(format, nearest, false), step(format, nearest, true)],
        _ => [nearest, step(format, nearest, missing.is_sign_negative() == nearest.is_sign_negative())],
    }
}

pub fn enclose_sum(format: Float, a: f64, b: f64) -> [f64; 2] {
    let (sum, error) = two_sum(a, b);
    enclose(format, sum, if a.is_finite() && b.is_finite() { error } else { 0.0 })
}

pub fn enclose_product(format: Float, a: f64, b: f64) -> [f64; 2] {
    let product = a * b;
    let error = match product.abs() {
        _ if format != Float::Double || [a, b].iter().any(|x| *x == 0.0 || !x.is_finite()) => 0.0,
        // The error of a product this small may itself underflow.
        magnitude if magnitude < power_of_two(-960) => f64::NAN,
        _ => a.mul_add(b, -product),
    };
    enclose(format, product, error)
}

/// A NaN if either is one.
#[inline(always)]
pub fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() | b.is_nan() { f64::NAN } else { least(a, b) }
}

#[inline(always)]
pub fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() | b.is_nan() { f64::NAN } else { greatest(a, b) }
}

/// The other if either is a NaN.
#[inline(always)]
pub fn minimum_number(a: f64, b: f64) -> f64 {
    minimum(if a.is_nan() { b } else { a }, if b.is_nan() { a } else { b })
}

#[inline(always)]
pub fn maximum_number(a: f64, b: f64) -> f64 {
    -minimum_number(-a, -b)
}
