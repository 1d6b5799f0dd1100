//! Inputs that favour edge cases, and states that cover a given input without pinning it down.

use fastrand::Rng;
use wavesmith::behaviour::Omission;
use wavesmith::ir::{Float, Scalar, low_mask};
use wavesmith::reference::value::format::{decode, encode, round};
use wavesmith::reference::value::{Lane, Loose};

pub fn scalar(rng: &mut Rng, scalar: Scalar) -> u128 {
    let bits = match scalar {
        Scalar::Float(format) => float(rng, format),
        _ => integer(rng, scalar.bits()),
    };
    bits & low_mask(scalar.bits())
}

fn integer(rng: &mut Rng, width: u32) -> u128 {
    let power = |rng: &mut Rng| 1u128 << rng.u32(..width);
    let near = |rng: &mut Rng, value: u128| value.wrapping_add(rng.u128(..3)).wrapping_sub(1);
    let value = match rng.u32(..8) {
        0 => rng.u128(..4),
        1 => rng.u128(..width as u128 + 2),
        2 => near(rng, 1 << (width - 1)),
        3 => {
            let value = power(rng) | power(rng);
            near(rng, value)
        }
        4 => rng.u128(..) & low_mask(rng.u32(..=width)),
        5 => rng.u128(..) << rng.u32(..width),
        _ => rng.u128(..),
    };
    if rng.u32(..4) == 0 { value.wrapping_neg() } else { value }
}

fn float(rng: &mut Rng, format: Float) -> u128 {
    let of = |number: f64| u128::from(encode(format, round(format, number)));
    let (fraction, infinity) = (format.fraction_bits(), of(f64::INFINITY));
    let magnitude = match rng.u32(..12) {
        0 => 0,
        1 => [infinity, infinity - 1, infinity + 1, infinity | 1 << (fraction - 1), 1 << fraction][rng.usize(..5)],
        2 => integer(rng, fraction + 1) & low_mask(fraction + 1),
        3 | 4 => of(f64::from(rng.u32(..12)) / 2.0),
        5 => of(2f64.powi(rng.i32(-2..130))) + rng.u128(..3) - 1,
        6 | 7 => rng.u128(..) & !low_mask(fraction) | integer(rng, fraction) & low_mask(fraction),
        _ => of(rng.f64() * 2f64.powi(rng.i32(-3..8))),
    };
    magnitude ^ u128::from(rng.bool()) << (format.bits() - 1)
}

/// An inexact state that `bits` is one of the values of.
pub fn blur(rng: &mut Rng, ty: Scalar, bits: u128) -> Lane {
    let width = ty.bits();
    let format = match ty {
        Scalar::Float(format) => Some(format),
        _ => Float::ALL.iter().copied().find(|format| format.bits() == width),
    };
    match format {
        Some(format) if rng.u32(..4) != 0 => {
            let mut set = Loose::of(Lane::Exact(bits), format);
            for _ in 0..2 {
                let other = if rng.u32(..3) == 0 { float(rng, format) } else { bits ^ rng.u128(..8) };
                set = set.with(decode(format, (other & low_mask(width)) as u64));
            }
            set.into_lane()
        }
        _ => Lane::partly(bits, integer(rng, width) & low_mask(width), Omission::FloatFreedom),
    }
}

/// Whether a state allows a value.
pub fn covers(state: Lane, bits: u128) -> bool {
    match state {
        Lane::Exact(exact) => exact == bits,
        Lane::Open { bits: known, unknown, .. } => bits & !unknown == known,
        Lane::Loose(set) => {
            let number = decode(set.format, bits as u64);
            if number.is_nan() { set.nan } else { set.contains(number) }
        }
        Lane::Poison(_) => true,
        Lane::Address(_) | Lane::Symbol { .. } => false,
    }
}
