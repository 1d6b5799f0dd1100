//! Fixed-point multiplication, which may round in either direction.

use super::{IntRule, Width};

pub fn multiply(width: Width, signed: bool, saturating: bool) -> IntRule {
    let width = Width { switches: [signed, false, false], ..width };
    let mut rule = IntRule::new(width, formula!(|w, inputs| product(w, inputs, false).unwrap_or_else(|limit| limit)));
    rule.alternative = Some(formula!(|w, inputs| product(w, inputs, true).unwrap_or_else(|limit| limit)));
    if saturating {
        return rule;
    }
    rule.undefined_if(formula!(|w, inputs| product(w, inputs, true).is_err()), "a fixed-point product may overflow")
}

/// The product, rounded away from zero or towards it. If that does not fit, the error is the nearest bound.
fn product(width: Width, [a, b, scale]: [u128; 3], away: bool) -> Result<u128, u128> {
    let signed = width.switches[0];
    let negative = signed && width.negative(a ^ b);
    let (a, b, limit) =
        if signed { (width.magnitude(a), width.magnitude(b), width.limit(negative)) } else { (a, b, width.ones()) };
    let ((low, high), scale) = (a.carrying_mul(b, 0), scale.min(128) as u32);
    let inexact = low.unbounded_shl(128 - scale) != 0;
    let magnitude = (low.unbounded_shr(scale) | high.unbounded_shl(128 - scale))
        .checked_add((away && inexact).into())
        .filter(|&magnitude| high.unbounded_shr(scale) == 0 && magnitude <= limit)
        .ok_or(limit)?;
    Ok(if negative { magnitude.wrapping_neg() } else { magnitude })
}
