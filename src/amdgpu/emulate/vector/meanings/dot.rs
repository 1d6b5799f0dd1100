//! Sums over the elements of a dword: dot products, absolute differences and averages.

use crate::amdgpu::emulate::vector::float::{Float, Half};
use crate::amdgpu::emulate::vector::kernel::{Negated, over_wave};
use crate::amdgpu::emulate::vector::table::{Flush, Shape, Table};
use crate::amdgpu::emulate::vector::word::{Integer, Word};

pub fn declare(table: &mut Table) {
    integer_dots::<8>(table, "v_dot4_u32_u8", "v_dot4_i32_iu8");
    integer_dots::<4>(table, "v_dot8_u32_u4", "v_dot8_i32_iu4");
    float_dots(table);
    differences(table);
    table.add("v_lerp_u8", |a: u32, b: u32, round_up: u32| {
        let mean = |at: u32| ((a >> at & 0xff) + (b >> at & 0xff) + (round_up >> at & 1)) >> 1 << at;
        mean(0) | mean(8) | mean(16) | mean(24)
    });
}

/// Adds up `term` for each pair of elements, which it gets zero-extended.
#[inline(always)]
fn sum_over<const BITS: u32>(a: u32, b: u32, term: impl Fn(i32, i32) -> i32) -> i32 {
    let element = |word: u32, index: u32| (word >> (index * BITS) & ((1 << BITS) - 1)) as i32;
    (0..32 / BITS).map(|index| term(element(a, index), element(b, index))).sum()
}

/// An operation that adds `amount` of its first two sources to its third.
fn accumulating(table: &mut Table, name: &str, amount: impl Fn(u32, u32) -> u32 + Copy + Sync + 'static) {
    table
        .add(name, move |a: u32, b: u32, sum: u32| sum.wrapping_add(amount(a, b)))
        .saturating(move |a: u32, b: u32, sum: u32| sum.saturating_add(amount(a, b)));
}

fn integer_dots<const BITS: u32>(table: &mut Table, unsigned: &str, mixed: &str) {
    accumulating(table, unsigned, |a, b| sum_over::<BITS>(a, b, |a, b| a * b) as u32);

    // `neg` marks the sources whose elements are signed.
    let dot = |a: u32, b: u32, Negated(signed): Negated| {
        let [sign_a, sign_b] = signed.map(|signed| i32::from(signed) << (BITS - 1));
        sum_over::<BITS>(a, b, |a, b| ((a ^ sign_a) - sign_a) * ((b ^ sign_b) - sign_b))
    };
    table
        .add(mixed, move |a: u32, b: u32, sum: i32, signed: Negated| sum.wrapping_add(dot(a, b, signed)))
        .saturating(move |a: u32, b: u32, sum: i32, signed: Negated| sum.saturating_add(dot(a, b, signed)))
        .shape(Shape::NegIsArgument);
}

/// Hardware truncates the terms to a common precision, by rules that no manual gives, so these are approximate.
fn float_dots(table: &mut Table) {
    let half = |bits: u16| Half(bits).widen();
    let bfloat = |bits: u16| f32::from_bits(u32::from(bits) << 16).flushed().widen();
    #[inline(always)]
    fn dot(a: u32, b: u32, widen: impl Fn(u16) -> f64) -> f64 {
        widen(a as u16) * widen(b as u16) + widen((a >> 16) as u16) * widen((b >> 16) as u16)
    }

    let of_halves = move |a: u32, b: u32, sum: f32| f32::narrow(dot(a, b, half) + sum.widen());
    let of_bfloats = move |a: u32, b: u32, sum: f32| f32::narrow(dot(a, b, bfloat) + sum.widen());
    table.add("v_dot2_f32_f16 v_dot2acc_f32_f16", of_halves).flush(Flush::Always).approximate();
    table.add("v_dot2_f32_bf16 v_dot2acc_f32_bf16", of_bfloats).flush(Flush::Always).approximate();
    table
        .add("v_dot2_f16_f16", move |a: u32, b: u32, sum: Half| Half::narrow(dot(a, b, half) + sum.widen()))
        .flush(Flush::Never)
        .approximate();
    let to_bfloat = |x: f64| half::bf16::from_f32(f32::narrow(x).flushed()).to_bits();
    table
        .add("v_dot2_bf16_bf16", move |a: u32, b: u32, sum: u16| to_bfloat(dot(a, b, bfloat) + bfloat(sum)))
        .approximate();
}

#[inline(always)]
fn distance<const BITS: u32>(a: u32, b: u32) -> u32 {
    sum_over::<BITS>(a, b, |a, b| (a - b).abs()) as u32
}

/// Leaves out the bytes that are zero in the reference.
#[inline(always)]
fn masked_distance(a: u32, reference: u32) -> u32 {
    sum_over::<8>(a, reference, |a, reference| if reference == 0 { 0 } else { (a - reference).abs() }) as u32
}

fn differences(table: &mut Table) {
    accumulating(table, "v_sad_u8", distance::<8>);
    accumulating(table, "v_sad_hi_u8", |a, b| distance::<8>(a, b) << 16);
    accumulating(table, "v_sad_u16", distance::<16>);
    accumulating(table, "v_sad_u32", u32::abs_diff);
    accumulating(table, "v_msad_u8", masked_distance);
    sliding(table, "v_qsad_pk_u16_u8", distance::<8>);
    sliding(table, "v_mqsad_pk_u16_u8", masked_distance);

    let at_byte = |byte: u32| {
        move |bytes: u64, reference: u32, sum: u32| {
            sum.wrapping_add(masked_distance((bytes >> (byte * 8)) as u32, reference))
        }
    };
    table.add("v_mqsad_u32_u8", at_byte(0)).shape(Shape::Quad([0, 1, 2, 3].map(|byte| over_wave(at_byte(byte)))));
}

/// Four 16-bit sums, one for each window of four bytes in the first source.
fn sliding(table: &mut Table, name: &str, amount: impl Fn(u32, u32) -> u32 + Copy + Sync + 'static) {
    let with = |fit: fn(i64) -> u16| {
        move |bytes: u64, reference: u32, sums: u64| {
            let exact = |at: u32| amount((bytes >> (at * 8)) as u32, reference) + u32::from((sums >> (at * 16)) as u16);
            (0..4).map(|at| fit(exact(at).into()).bits() << (at * 16)).sum::<u64>()
        }
    };
    table.add(name, with(|exact| exact as u16)).saturating(with(u16::saturating_from));
}
