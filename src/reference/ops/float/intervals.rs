//! Interval arithmetic.

use crate::ir::Float;
use crate::reference::ops::steps::INPUTS;
use crate::reference::value::Loose;
use crate::reference::value::format::{greatest_finite, round, ulp};

/// The members at which a function that is monotone on each side of zero has its extremes, and their count.
#[inline]
fn extremes(set: &Loose) -> ([f64; 5], usize) {
    let Some((low, high)) = set.range else { return ([f64::NAN; 5], set.nan.into()) };
    let (mut points, count) = match () {
        _ if low.to_bits() == high.to_bits() => ([low; 5], 1),
        _ if low.is_sign_negative() == high.is_sign_negative() => ([low, high, 0.0, 0.0, 0.0], 2),
        _ => ([low, high, -0.0, 0.0, 0.0], 4),
    };
    points[count] = f64::NAN;
    (points, count + usize::from(set.nan))
}

/// As `corners`, for a function whose value is known to lie between two numbers.
#[inline]
pub fn corner_bounds(format: Float, sets: &[Loose; INPUTS], bounds: impl Fn([f64; INPUTS]) -> [f64; 2]) -> Loose {
    let (a, b, c) = (extremes(&sets[0]), extremes(&sets[1]), extremes(&sets[2]));
    let mut result = Loose::empty(format);
    for &a in &a.0[..a.1] {
        for &b in &b.0[..b.1] {
            for &c in &c.0[..c.1] {
                let [first, second] = bounds([a, b, c]);
                result = result.with(first);
                if first.to_bits() != second.to_bits() {
                    result = result.with(second);
                }
            }
        }
    }
    result
}

/// All values of a function that is monotone in each input on each side of zero, and that turns numbers into
/// a NaN only on a whole side, or where some input is zero or infinite.
#[inline]
pub fn corners(format: Float, sets: &[Loose; INPUTS], value: impl Fn([f64; INPUTS]) -> f64) -> Loose {
    corner_bounds(format, sets, |inputs| [value(inputs); 2])
}

/// All values of a function that is monotone only on stretches where `stretch` is constant.
pub fn on_one_stretch(set: Loose, stretch: impl Fn(f64) -> f64, value: impl Fn(f64) -> f64) -> Loose {
    let nan = Loose { range: None, ..set };
    match set.range {
        Some((low, high)) if low == high || stretch(low) == stretch(high) => nan.with(value(low)).with(value(high)),
        Some(_) => Loose::anything(set.format),
        None => nan,
    }
}

/// Moves both ends outwards by at least `ulps` units in the last place, but not across zero.
pub fn widen(set: Loose, ulps: f64) -> Loose {
    let format = set.format;
    let Some((low, high)) = set.range else { return set };
    [low, high].into_iter().fold(set, |set, end| {
        let magnitude = end.abs().min(greatest_finite(format));
        // The true value may lie in the next binade, where a unit is twice as large.
        let distance = ulps * ulp(format, magnitude + 2.0 * ulps * ulp(format, magnitude));
        let moved = |magnitude: f64| round(format, magnitude.max(0.0)).copysign(end);
        set.with(moved(magnitude - distance)).with(moved(magnitude + distance))
    })
}
