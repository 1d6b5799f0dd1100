//! Conversions between formats.

use super::Flushing;
use crate::amdgpu::emulate::vector::float::{Float, Half};
use crate::amdgpu::emulate::vector::table::{Flush, Shape, Table};
use crate::amdgpu::emulate::vector::word::{Integer, Word};
use std::convert::identity;

pub fn declare(table: &mut Table, flushing: Flushing) {
    between_floats(table, flushing);
    with_integers::<Half, u16>(table);
    with_integers::<Half, i16>(table);
    with_integers::<f32, u32>(table);
    with_integers::<f32, i32>(table);
    with_integers::<f64, u32>(table);
    with_integers::<f64, i32>(table);
    from_small_integers(table);
    to_small_integers(table);

    // Unlike the other conversions, these take a NaN to the limit of its sign.
    let floor = |x: f64| nearest::<i32>(if x.is_nan() { f64::INFINITY.copysign(x) } else { x.floor() });
    table.add("v_cvt_floor_i32_f32", move |x: f32| floor(x.widen()));
    table.add("v_cvt_nearest_i32_f32", move |x: f32| floor(x.widen() + 0.5));
}

#[inline(always)]
fn convert<From: Float, To: Float>(x: From) -> To {
    To::narrow(x.widen()).quieted()
}

fn between_floats(table: &mut Table, flushing: Flushing) {
    let (half, single) = (flushing.half_conversions, [Flush::ByMode; 3]);
    table.add("v_cvt_f64_f32", convert::<f32, f64>);
    table.add("v_cvt_f32_f64", convert::<f64, f32>);
    table.add("v_cvt_f32_f16", convert::<Half, f32>).flush_sources([half; 3]);
    table.add("v_cvt_f16_f32", convert::<f32, Half>).flush(half).flush_sources(single);
    table.add("v_cvt_pk_rtz_f16_f32", toward_zero).flush(half).flush_sources(single).shape(Shape::Pack);
    table.add("v_pack_b32_f16", identity::<Half>).shape(Shape::Pack);
}

#[inline(always)]
fn toward_zero(x: f32) -> Half {
    let nearest: Half = convert(x);
    Half(nearest.0 - u16::from(nearest.widen().abs() > x.widen().abs()))
}

/// Rounds to nearest even and saturates. A NaN gives 0.
#[inline(always)]
fn nearest<I: Integer>(x: f64) -> I {
    /// Adding it leaves an integer's two's complement in the low bits. Unlike `as`, that vectorizes.
    const ANCHOR: f64 = (3u64 << 51) as f64;
    let number = if x.is_nan() { 0.0 } else { x };
    I::of_bits((number.clamp(I::LEAST.into() as f64, I::GREATEST.into() as f64) + ANCHOR).to_bits())
}

#[inline(always)]
fn truncated<F: Float, I: Integer>(x: F) -> I {
    nearest(x.widen().trunc())
}

fn with_integers<F: Float, I: Integer>(table: &mut Table) {
    let (float, integer) = (F::NAME, I::NAME);
    table.add(format!("v_cvt_{float}_{integer}"), |n: I| F::narrow(n.into() as f64));
    table.add(format!("v_cvt_{integer}_{float}"), truncated::<F, I>);
}

fn from_small_integers(table: &mut Table) {
    for byte in 0..4u32 {
        table.add(format!("v_cvt_f32_ubyte{byte}"), move |n: u32| f32::from((n >> (byte * 8)) as u8));
    }
    table.add("v_cvt_off_f32_i4", |n: i32| (n << 28 >> 28) as f32 / 16.0);
    table.add("v_cvt_i32_i16", <i32 as From<i16>>::from);
    table.add("v_cvt_u32_u16", <u32 as From<u16>>::from);
}

fn to_small_integers(table: &mut Table) {
    table.add("v_cvt_pk_u16_u32", |n: u32| u16::saturating_from(n.into())).shape(Shape::Pack);
    table.add("v_cvt_pk_i16_i32", |n: i32| i16::saturating_from(n.into())).shape(Shape::Pack);
    table.add("v_cvt_pk_u16_f32", truncated::<f32, u16>).shape(Shape::Pack);
    table.add("v_cvt_pk_i16_f32", truncated::<f32, i16>).shape(Shape::Pack);
    table.add("v_cvt_norm_u16_f16", normalized::<Half, u16>);
    table.add("v_cvt_norm_i16_f16", normalized::<Half, i16>);
    table.add("v_cvt_pk_norm_u16_f16", normalized::<Half, u16>).shape(Shape::Pack);
    table.add("v_cvt_pk_norm_i16_f16", normalized::<Half, i16>).shape(Shape::Pack);
    table.add("v_cvt_pk_norm_u16_f32", normalized::<f32, u16>).shape(Shape::Pack);
    table.add("v_cvt_pk_norm_i16_f32", normalized::<f32, i16>).shape(Shape::Pack);
    table.add("v_sat_pk_u8_i16", |pair: u32| {
        u16::from_le_bytes([pair as i16, (pair >> 16) as i16].map(|n| u8::saturating_from(n.into())))
    });
    table.add("v_cvt_pk_u8_f32 v_cvt_pkaccum_u8_f32", |x: f32, byte: u32, bytes: u32| {
        let shift = byte % 4 * 8;
        bytes & !(0xff << shift) | (nearest::<u8>(x.widen()).bits() as u32) << shift
    });
}

/// Takes 1 to the type's greatest value.
#[inline(always)]
fn normalized<F: Float, I: Integer>(x: F) -> I {
    nearest(x.widen().clamp(-1.0, 1.0) * I::GREATEST.into() as f64)
}
