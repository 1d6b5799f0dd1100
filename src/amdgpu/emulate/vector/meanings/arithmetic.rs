//! Float arithmetic that hardware does exactly.

use super::Flushing;
use super::integer::reversed;
use crate::amdgpu::emulate::vector::float::{Float, Half, power_of_two};
use crate::amdgpu::emulate::vector::table::{Flush, Table};
use crate::amdgpu::emulate::vector::word::{Integer, Word};
use crate::amdgpu::emulate::wave::Mode;

pub fn declare(table: &mut Table, flushing: Flushing) {
    for_format::<Half, i16>(table, flushing);
    for_format::<f32, i32>(table, flushing);
    for_format::<f64, i32>(table, flushing);
    unfused::<Half>(table);
    unfused::<f32>(table);
    mixed_precision(table);
    legacy(table);
}

fn for_format<F: Float, Exponent: Integer>(table: &mut Table, flushing: Flushing) {
    let ty = F::NAME;
    table.add(format!("v_add_{ty} v_pk_add_{ty}"), F::add);
    table.add(format!("v_sub_{ty}"), F::sub);
    table.add(format!("v_subrev_{ty}"), reversed(F::sub));
    table.add(format!("v_mul_{ty} v_pk_mul_{ty}"), F::mul);
    table.add(format!("v_fma_{ty} v_fmac_{ty} v_fmamk_{ty} v_fmaak_{ty} v_pk_fma_{ty} v_pk_fmac_{ty}"), F::fma);

    table.add(format!("v_trunc_{ty}"), |x: F| F::narrow(x.widen().trunc()).quieted());
    table.add(format!("v_floor_{ty}"), |x: F| F::narrow(x.widen().floor()).quieted());
    table.add(format!("v_ceil_{ty}"), |x: F| F::narrow(x.widen().ceil()).quieted());
    table.add(format!("v_rndne_{ty}"), |x: F| F::narrow(x.widen().round_ties_even()).quieted());
    table.add(format!("v_fract_{ty}"), fract::<F>);

    table.add(format!("v_ldexp_{ty}"), |x: F, exponent: Exponent| x.scaled(exponent.into() as i32));
    table.add(format!("v_frexp_mant_{ty}"), |x: F| frexp(x).0);
    table.add(format!("v_frexp_exp_{}_{ty}", Exponent::NAME), |x: F| Exponent::of_bits(frexp(x).1 as u64));

    let flush = flushing.min_max;
    table.add(format!("v_min_{ty} v_pk_min_{ty}"), min::<F>).flush(flush);
    table.add(format!("v_max_{ty} v_pk_max_{ty}"), max::<F>).flush(flush);
    // No target has the forms of three operands for doubles, so the compiler need not build them.
    if const { F::FORMAT.bits < 64 } {
        table.add(format!("v_min3_{ty}"), |a: F, b, c, mode| min(min(a, b, mode), c, mode)).flush(flush);
        table.add(format!("v_max3_{ty}"), |a: F, b, c, mode| max(max(a, b, mode), c, mode)).flush(flush);
        table.add(format!("v_minmax_{ty}"), |a: F, b, c, mode| max(min(a, b, mode), c, mode)).flush(flush);
        table.add(format!("v_maxmin_{ty}"), |a: F, b, c, mode| min(max(a, b, mode), c, mode)).flush(flush);
        table.add(format!("v_med3_{ty}"), median::<F>).flush(flush);
    }
}

/// Rounds and flushes the product, then the sum.
#[inline(always)]
fn mad<F: Float>(a: F, b: F, c: F) -> F {
    (a * b).flushed() + c
}

fn unfused<F: Float>(table: &mut Table) {
    let ty = F::NAME;
    table.add(format!("v_mad_{ty} v_mac_{ty} v_madmk_{ty} v_madak_{ty}"), mad::<F>).flush(Flush::Always);
}

/// Operand fetch widens the sources that are halves. A half result is rounded twice, first to a single.
fn mixed_precision(table: &mut Table) {
    let to_half = |x: f32| Half::narrow(x.widen());
    table.add("v_fma_mix_f32", f32::fma);
    table.add("v_fma_mixlo_f16 v_fma_mixhi_f16", move |a: f32, b: f32, c: f32| to_half(a.fma(b, c)));
    table.add("v_mad_mix_f32", mad::<f32>).flush(Flush::Always);
    table
        .add("v_mad_mixlo_f16 v_mad_mixhi_f16", move |a: f32, b: f32, c: f32| to_half(mad(a, b, c)))
        .flush_sources([Flush::Always; 3]);
}

/// Direct3D 9's rules: zero times anything is +0, and a minimum or maximum is a plain selection.
fn legacy(table: &mut Table) {
    let either_zero = |a: f32, b: f32| a.is_zero() | b.is_zero();
    table.add("v_mul_dx9_zero_f32", move |a: f32, b: f32| if either_zero(a, b) { 0.0 } else { a * b });
    let fused = move |a: f32, b: f32, c: f32| if either_zero(a, b) { 0.0 + c } else { a.fma(b, c) };
    table.add("v_fma_dx9_zero_f32 v_fmac_dx9_zero_f32", fused);
    let unfused = move |a: f32, b: f32, c: f32| if either_zero(a, b) { 0.0 + c } else { mad(a, b, c) };
    table.add("v_mad_legacy_f32 v_mac_legacy_f32", unfused).flush(Flush::Always);
    table.add("v_min_legacy_f32", |a: f32, b: f32| if a < b { a } else { b }).flush(Flush::Never);
    table.add("v_max_legacy_f32", |a: f32, b: f32| if a >= b { a } else { b }).flush(Flush::Never);
}

/// Orders numbers, with -0 below +0.
#[inline(always)]
fn rank<F: Float>(x: F) -> u64 {
    x.bits() ^ if x.sign() == 0 { F::SIGN } else { F::SIGN | (F::SIGN - 1) }
}

#[inline(always)]
fn min<F: Float>(a: F, b: F, mode: Mode) -> F {
    choose(a, b, mode, rank(a) < rank(b))
}

#[inline(always)]
fn max<F: Float>(a: F, b: F, mode: Mode) -> F {
    choose(a, b, mode, rank(a) > rank(b))
}

/// A NaN loses, except that in IEEE mode a signalling one wins and is quieted.
#[inline(always)]
fn choose<F: Float>(a: F, b: F, mode: Mode, first_wins: bool) -> F {
    let number = if b.is_nan() | !a.is_nan() & first_wins { a } else { b };
    let signalling = if a.is_signalling() { a } else { b };
    if mode.ieee() & signalling.is_signalling() { signalling.quieted() } else { number }
}

/// The manuals find the greatest operand with `==`, which read strictly would confuse the zeros. We keep them ordered.
#[inline(always)]
fn median<F: Float>(a: F, b: F, c: F, mode: Mode) -> F {
    let (lesser, greater) = (min(a, b, mode), max(a, b, mode));
    if a.is_nan() | b.is_nan() | c.is_nan() { min(lesser, c, mode) } else { max(lesser, min(greater, c, mode), mode) }
}

/// Never 1, though the difference may round to it.
#[inline(always)]
fn fract<F: Float>(x: F) -> F {
    let fraction = x - F::narrow(x.widen().floor());
    if fraction.bits() == F::ONE { F::of_bits(F::ONE - 1) } else { fraction }
}

/// Zeros, infinities and NaNs come back as they are, with the exponent 0.
#[inline(always)]
fn frexp<F: Float>(x: F) -> (F, i32) {
    let lift = if x.exponent_field() == 0 { 64 } else { 0 };
    let normal = x.widen() * power_of_two(lift);
    let mantissa = f64::from_bits(normal.to_bits() & !f64::INFINITE | 0.5f64.bits());
    let exponent = normal.exponent_field() - 0.5f64.exponent_field() - lift;
    if x.is_finite() & !x.is_zero() { (F::narrow(mantissa), exponent) } else { (x.quieted(), 0) }
}
