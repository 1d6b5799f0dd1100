//! The functions that hardware gives only to within an error.
//!
//! Each is computed in f64 and rounded to its format, so halves and singles are rounded correctly but for the rarest
//! near-ties. Of doubles, where hardware promises about 23 bits, `v_rsq_f64` may be an ulp off.

use crate::amdgpu::emulate::vector::float::{Float, Half};
use crate::amdgpu::emulate::vector::table::{Flush, Table};
use std::f64::consts::TAU;

pub fn declare(table: &mut Table) {
    roots::<Half>(table, Flush::ByMode);
    roots::<f32>(table, Flush::Always);
    roots::<f64>(table, Flush::ByMode);
    transcendentals::<Half>(table, Flush::ByMode);
    transcendentals::<f32>(table, Flush::Always);

    let finite = |x: f64| x.clamp(f32::MIN.into(), f32::MAX.into());
    let zero_if_infinite = |x: f64| if x.is_infinite() { 0f64.copysign(x) } else { x };
    add::<f32>(table, "v_rcp_iflag_f32", Flush::Always, f64::recip);
    add::<f32>(table, "v_rcp_clamp_f32", Flush::Always, move |x| finite(x.recip()));
    add::<f32>(table, "v_rsq_clamp_f32", Flush::Always, move |x| finite(rsq(x)));
    add::<f32>(table, "v_log_clamp_f32", Flush::Always, move |x| finite(libm::log2(x)));
    add::<f32>(table, "v_rcp_legacy_f32", Flush::Always, move |x| zero_if_infinite(x.recip()));
    add::<f32>(table, "v_rsq_legacy_f32", Flush::Always, move |x| zero_if_infinite(rsq(x)));
    add::<f64>(table, "v_rcp_clamp_f64", Flush::ByMode, |x| x.recip().clamp(f64::MIN, f64::MAX));
    add::<f64>(table, "v_rsq_clamp_f64", Flush::ByMode, |x| rsq(x).clamp(f64::MIN, f64::MAX));
}

fn add<F: Float>(table: &mut Table, names: &str, flush: Flush, function: impl Fn(f64) -> f64 + Sync + 'static) {
    let rounded = move |x: F| {
        let result = F::narrow(function(x.widen()));
        let nan = if x.is_nan() { x.quieted() } else { F::of_bits(F::INVALID) };
        if result.is_nan() { nan } else { result }
    };
    table.add(names, rounded).flush(flush).approximate();
}

fn roots<F: Float>(table: &mut Table, flush: Flush) {
    let ty = F::NAME;
    add::<F>(table, &format!("v_rcp_{ty}"), flush, f64::recip);
    add::<F>(table, &format!("v_sqrt_{ty}"), flush, f64::sqrt);
    add::<F>(table, &format!("v_rsq_{ty}"), flush, rsq);
}

fn transcendentals<F: Float>(table: &mut Table, flush: Flush) {
    let ty = F::NAME;
    add::<F>(table, &format!("v_exp_{ty} v_exp_legacy_{ty}"), flush, libm::exp2);
    add::<F>(table, &format!("v_log_{ty} v_log_legacy_{ty}"), flush, libm::log2);
    add::<F>(table, &format!("v_sin_{ty}"), Flush::ByMode, sin_of_turns);
    add::<F>(table, &format!("v_cos_{ty}"), Flush::ByMode, cos_of_turns);
}

#[inline(always)]
fn rsq(x: f64) -> f64 {
    x.sqrt().recip()
}

/// Folds the angle into the first quarter turn exactly, so that the zeros are exact too.
fn sin_of_turns(turns: f64) -> f64 {
    let within_half = turns - turns.round_ties_even();
    let sine = libm::sin(within_half.abs().min(0.5 - within_half.abs()) * TAU).copysign(within_half);
    if turns == 0.0 { turns } else { sine + 0.0 }
}

fn cos_of_turns(turns: f64) -> f64 {
    libm::sin((0.25 - (turns - turns.round_ties_even()).abs()) * TAU)
}
