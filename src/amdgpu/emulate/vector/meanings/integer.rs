//! Integer sums, products and orderings.

use crate::amdgpu::emulate::vector::table::Table;
use crate::amdgpu::emulate::vector::word::Integer;

pub fn declare(table: &mut Table) {
    sums(table);
    carries(table);
    products(table);
    orderings::<u16>(table);
    orderings::<i16>(table);
    orderings::<u32>(table);
    orderings::<i32>(table);
}

fn sums(table: &mut Table) {
    table.add("v_add_nc_u32", u32::wrapping_add).saturating(u32::saturating_add);
    table.add("v_sub_nc_u32", u32::wrapping_sub).saturating(u32::saturating_sub);
    table.add("v_subrev_nc_u32", reversed(u32::wrapping_sub)).saturating(reversed(u32::saturating_sub));
    table.add("v_add_nc_i32", u32::wrapping_add).saturating(i32::saturating_add);
    table.add("v_sub_nc_i32", u32::wrapping_sub).saturating(i32::saturating_sub);
    table.add("v_add_nc_u16 v_pk_add_u16", u16::wrapping_add).saturating(u16::saturating_add);
    table.add("v_sub_nc_u16 v_pk_sub_u16", u16::wrapping_sub).saturating(u16::saturating_sub);
    table.add("v_subrev_u16", reversed(u16::wrapping_sub)).saturating(reversed(u16::saturating_sub));
    table.add("v_add_nc_i16 v_pk_add_i16", u16::wrapping_add).saturating(i16::saturating_add);
    table.add("v_sub_nc_i16 v_pk_sub_i16", u16::wrapping_sub).saturating(i16::saturating_sub);

    table.add("v_add3_u32", |a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c));
    table.add("v_xad_u32", |a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c));
    table.add("v_lshl_add_u32", |a: u32, by: u32, c: u32| a.wrapping_shl(by).wrapping_add(c));
    table.add("v_add_lshl_u32", |a: u32, b: u32, by: u32| a.wrapping_add(b).wrapping_shl(by));
}

pub fn reversed<A, B, R>(function: impl Fn(A, B) -> R) -> impl Fn(B, A) -> R {
    move |b, a| function(a, b)
}

/// An instruction without a carry-in operand takes the flag as clear.
fn carries(table: &mut Table) {
    #[inline(always)]
    fn add(a: u32, b: u32, carry: bool) -> (u32, bool) {
        let sum = a.wrapping_add(b).wrapping_add(carry.into());
        (sum, (sum < a) | (sum == a) & carry)
    }
    #[inline(always)]
    fn sub(a: u32, b: u32, borrow: bool) -> (u32, bool) {
        (a.wrapping_sub(b).wrapping_sub(borrow.into()), (a < b) | (a == b) & borrow)
    }
    let or_else = |limit: u32, (result, overflow): (u32, bool)| (if overflow { limit } else { result }, overflow);

    table
        .add("v_add_co_u32 v_add_co_ci_u32", add)
        .saturating(move |a: u32, b: u32, carry: bool| or_else(u32::MAX, add(a, b, carry)));
    table
        .add("v_sub_co_u32 v_sub_co_ci_u32", sub)
        .saturating(move |a: u32, b: u32, borrow: bool| or_else(0, sub(a, b, borrow)));
    table
        .add("v_subrev_co_u32 v_subrev_co_ci_u32", |a: u32, b: u32, borrow: bool| sub(b, a, borrow))
        .saturating(move |a: u32, b: u32, borrow: bool| or_else(0, sub(b, a, borrow)));
}

fn products(table: &mut Table) {
    table.add("v_mul_lo_u32 v_mul_lo_i32", u32::wrapping_mul);
    table.add("v_mul_hi_u32", |a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32);
    table.add("v_mul_hi_i32", |a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32);
    table.add("v_mul_lo_u16 v_pk_mul_lo_u16", u16::wrapping_mul).saturating(u16::saturating_mul);

    let u24 = |a: u32| i64::from(a & 0xff_ffff);
    let i24 = |a: i32| i64::from(a << 8 >> 8);
    table.add("v_mul_hi_u32_u24", move |a: u32, b: u32| ((u24(a) * u24(b)) >> 32) as u32);
    table.add("v_mul_hi_i32_i24", move |a: i32, b: i32| ((i24(a) * i24(b)) >> 32) as i32);
    product(table, "v_mul_u32_u24", u24);
    product(table, "v_mul_i32_i24", i24);
    product_and_sum::<u32, u32>(table, "v_mad_u32_u24", u24);
    product_and_sum::<i32, i32>(table, "v_mad_i32_i24", i24);
    product_and_sum::<u16, u16>(table, "v_mad_u16 v_pk_mad_u16", i64::from);
    product_and_sum::<i16, i16>(table, "v_mad_i16 v_pk_mad_i16", i64::from);
    product_and_sum::<u16, u32>(table, "v_mad_u32_u16", i64::from);
    product_and_sum::<i16, i32>(table, "v_mad_i32_i16", i64::from);

    // The flag is bit 64 of the exact result: the carry of one, the sign of the other.
    let unsigned = |a: u32, b: u32| u64::from(a) * u64::from(b);
    table.add("v_mad_u64_u32", move |a: u32, b: u32, c: u64| with_carry(unsigned(a, b).wrapping_add(c), c)).saturating(
        move |a: u32, b: u32, c: u64| (unsigned(a, b).saturating_add(c), unsigned(a, b).overflowing_add(c).1),
    );
    let signed = |a: i32, b: i32| i64::from(a) * i64::from(b);
    let saturated = move |a: i32, b: i32, c: i64| signed(a, b).saturating_add(c);
    table
        .add("v_mad_i64_i32", move |a: i32, b: i32, c: i64| (signed(a, b).wrapping_add(c), saturated(a, b, c) < 0))
        .saturating(move |a: i32, b: i32, c: i64| (saturated(a, b, c), saturated(a, b, c) < 0));
}

/// Unlike `overflowing_add`, this vectorizes.
#[inline(always)]
fn with_carry(sum: u64, term: u64) -> (u64, bool) {
    (sum, sum < term)
}

fn product<I: Integer>(table: &mut Table, names: &str, factor: impl Fn(I) -> i64 + Copy + Sync + 'static) {
    table
        .add(names, move |a: I, b: I| I::of_bits((factor(a) * factor(b)) as u64))
        .saturating(move |a: I, b: I| I::saturating_from(factor(a) * factor(b)));
}

fn product_and_sum<A: Integer, R: Integer>(
    table: &mut Table,
    names: &str,
    factor: impl Fn(A) -> i64 + Copy + Sync + 'static,
) {
    let exact = move |a: A, b: A, c: R| factor(a) * factor(b) + c.into();
    table
        .add(names, move |a: A, b: A, c: R| R::of_bits(exact(a, b, c) as u64))
        .saturating(move |a: A, b: A, c: R| R::saturating_from(exact(a, b, c)));
}

fn orderings<I: Integer>(table: &mut Table) {
    let ty = I::NAME;
    table.add(format!("v_min_{ty} v_pk_min_{ty}"), I::min);
    table.add(format!("v_max_{ty} v_pk_max_{ty}"), I::max);
    table.add(format!("v_min3_{ty}"), |a: I, b: I, c: I| a.min(b).min(c));
    table.add(format!("v_max3_{ty}"), |a: I, b: I, c: I| a.max(b).max(c));
    table.add(format!("v_med3_{ty}"), |a: I, b: I, c: I| a.min(b).max(a.max(b).min(c)));
    table.add(format!("v_minmax_{ty}"), |a: I, b: I, c: I| a.min(b).max(c));
    table.add(format!("v_maxmin_{ty}"), |a: I, b: I, c: I| a.max(b).min(c));
}
