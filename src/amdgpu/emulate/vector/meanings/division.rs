//! The helpers of a correctly rounded division: scale the operands, finish the quotient, mend special cases.
//!
//! The manuals' pseudocode for the first two does not divide correctly. These rules are those that AMD's emulator
//! rocjitsu reports from gfx1100 and gfx1201 hardware.

use crate::amdgpu::emulate::vector::float::{Float, Half};
use crate::amdgpu::emulate::vector::table::{Flush, Table};

pub fn declare(table: &mut Table) {
    scaling::<f32>(table, Limits { gap: 96, step: 64 });
    scaling::<f64>(table, Limits { gap: 768, step: 128 });
    mending::<Half>(table);
    mending::<f32>(table);
    mending::<f64>(table);
}

#[derive(Clone, Copy)]
struct Limits {
    /// The distance between the operands' exponents from which the quotient itself must be scaled.
    gap: i32,
    /// The exponent of the scale.
    step: i32,
}

fn scaling<F: Float>(table: &mut Table, limits: Limits) {
    let ty = F::NAME;
    table.add(format!("v_div_scale_{ty}"), move |x: F, denominator: F, numerator: F| {
        scale(x, denominator, numerator, limits)
    });
    let finish = move |a: F, b: F, quotient: F, undo_scale: bool| {
        let exponent = if quotient.exponent_field() > F::BIAS { limits.step } else { -limits.step };
        if undo_scale { scaled_fma(a, b, quotient, exponent) } else { a.fma(b, quotient) }
    };
    table.add(format!("v_div_fmas_{ty}"), finish).flush_sources([Flush::Never; 3]);
}

fn mending<F: Float>(table: &mut Table) {
    let sources = [Flush::Never, Flush::ByMode, Flush::ByMode];
    table.add(format!("v_div_fixup_{}", F::NAME), fix_up::<F>).flush(Flush::Never).flush_sources(sources);
}

/// `x` is one of the other two. The flag says that they were scaled unequally, which `v_div_fmas` must undo.
fn scale<F: Float>(x: F, denominator: F, numerator: F, Limits { gap, step }: Limits) -> (F, bool) {
    let (below, above) = (denominator.exponent_field(), numerator.exponent_field());
    let (huge_quotient, tiny_quotient) = (above - below >= gap, above - below <= -gap);
    let huge_denominator = below >= 2 * F::BIAS - 1;
    let tiny_operand = below == 0 || above <= F::FRACTION_BITS as i32 + 1;
    let (for_denominator, for_numerator) = match () {
        () if huge_quotient => (step, 0),
        () if tiny_quotient && huge_denominator => (-step, 0),
        () if tiny_quotient => (0, step),
        () if huge_denominator => (-step, -step),
        () if tiny_operand => (step, step),
        () => (0, 0),
    };
    let scaled = match if x.bits() == denominator.bits() { for_denominator } else { for_numerator } {
        _ if denominator.is_zero() || numerator.is_zero() => F::of_bits(F::INVALID),
        0 => x.quieted(),
        exponent => x.scaled(exponent).quieted(),
    };
    (scaled, for_denominator != for_numerator)
}

#[inline(always)]
fn fix_up<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    let sign = denominator.sign() ^ numerator.sign();
    let infinite = denominator.is_zero() | numerator.is_infinite();
    let zero = numerator.is_zero() | denominator.is_infinite();
    let underflows = numerator.exponent_field() - denominator.exponent_field() < -F::BIAS - F::FRACTION_BITS as i32;
    match () {
        () if numerator.is_nan() => numerator.quieted(),
        () if denominator.is_nan() => denominator.quieted(),
        () if infinite && zero => F::of_bits(F::INVALID),
        () if infinite => F::of_bits(sign | F::INFINITE),
        () if zero || (underflows && F::FORMAT.bits > 16) => F::of_bits(sign),
        // From finite operands, only an overflow on the way gives a NaN.
        () => F::of_bits(sign | quotient.magnitude().min(F::INFINITE)),
    }
}

/// A number as `significand * 2^exponent`, without its sign.
#[derive(Clone, Copy)]
struct Term {
    significand: u128,
    exponent: i32,
}

impl Term {
    fn of<F: Float>(x: F) -> Term {
        let implicit_one = if x.exponent_field() == 0 { 0 } else { F::LEAST_NORMAL };
        Term {
            significand: (x.magnitude() % F::LEAST_NORMAL + implicit_one).into(),
            exponent: x.exponent_field().max(1) - F::BIAS - F::FRACTION_BITS as i32,
        }
    }

    /// The exponent of the leading one.
    fn leading(self) -> Option<i32> {
        Some(self.exponent + self.significand.checked_ilog2()? as i32)
    }

    /// In units of `2^unit`. The last bit is set if any was lost, which keeps a later rounding right.
    fn in_units(self, unit: i32) -> u128 {
        let distance = unit.abs_diff(self.exponent);
        if unit <= self.exponent {
            return self.significand.unbounded_shl(distance);
        }
        let kept = self.significand.unbounded_shr(distance);
        kept | u128::from(kept.unbounded_shl(distance) != self.significand)
    }

    fn round<F: Float>(self, sign: u64) -> F {
        let Some(leading) = self.leading() else { return F::of_bits(sign) };
        let leading = leading.max(1 - F::BIAS);
        let quarters = self.in_units(leading - F::FRACTION_BITS as i32 - 2);
        let significand = (quarters + 1 + (quarters >> 2 & 1)) >> 2;
        // The leading one, and any carry out of it, count towards the exponent field.
        let magnitude = (((leading + F::BIAS - 1) as u128) << F::FRACTION_BITS) + significand;
        F::of_bits(sign | magnitude.min(F::INFINITE.into()) as u64)
    }
}

/// `(a * b + c) * 2^exponent`, rounded once.
#[inline(never)]
fn scaled_fma<F: Float>(a: F, b: F, c: F, exponent: i32) -> F {
    if !(a.is_finite() && b.is_finite() && c.is_finite()) {
        return a.fma(b, c);
    }
    let (x, y, addend) = (Term::of(a), Term::of(b), Term::of(c));
    let product = Term { significand: x.significand * y.significand, exponent: x.exponent + y.exponent };
    let Some(leading) = product.leading().max(addend.leading()) else { return a.fma(b, c) };
    let unit = leading - 125;
    let signed = |term: Term, sign: u64| term.in_units(unit) as i128 * if sign == 0 { 1 } else { -1 };
    let sum = signed(product, a.sign() ^ b.sign()) + signed(addend, c.sign());
    Term { significand: sum.unsigned_abs(), exponent: unit + exponent }.round(if sum < 0 { F::SIGN } else { 0 })
}
