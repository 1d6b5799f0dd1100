//! Logic, shifts, bit fields, bit counts and byte shuffles. Every count of bits wraps at the operand's width.

use super::integer::reversed;
use crate::amdgpu::emulate::vector::kernel::LaneId;
use crate::amdgpu::emulate::vector::table::Table;
use std::ops::{BitAnd, BitOr, BitXor, Not};

pub fn declare(table: &mut Table) {
    logic(table);
    shifts(table);
    fields(table);
    counts(table);
}

fn logic(table: &mut Table) {
    table.add("v_not_b32", u32::not);
    table.add("v_and_b32", <u32 as BitAnd>::bitand);
    table.add("v_or_b32", <u32 as BitOr>::bitor);
    table.add("v_xor_b32", <u32 as BitXor>::bitxor);
    table.add("v_not_b16", u16::not);
    table.add("v_and_b16", <u16 as BitAnd>::bitand);
    table.add("v_or_b16", <u16 as BitOr>::bitor);
    table.add("v_xor_b16", <u16 as BitXor>::bitxor);
    table.add("v_xnor_b32", |a: u32, b: u32| !(a ^ b));
    table.add("v_or3_b32", |a: u32, b: u32, c: u32| a | b | c);
    table.add("v_xor3_b32", |a: u32, b: u32, c: u32| a ^ b ^ c);
    table.add("v_and_or_b32", |a: u32, b: u32, c: u32| a & b | c);
    table.add("v_bfi_b32", |mask: u32, a: u32, b: u32| mask & a | !mask & b);
}

fn shifts(table: &mut Table) {
    table.add("v_lshl_b32", u32::wrapping_shl);
    table.add("v_lshr_b32", u32::wrapping_shr);
    table.add("v_ashr_i32", i32::wrapping_shr);
    table.add("v_lshl_b64", u64::wrapping_shl);
    table.add("v_lshr_b64", u64::wrapping_shr);
    table.add("v_ashr_i64", i64::wrapping_shr);
    table.add("v_lshlrev_b32", reversed(u32::wrapping_shl));
    table.add("v_lshrrev_b32", reversed(u32::wrapping_shr));
    table.add("v_ashrrev_i32", reversed(i32::wrapping_shr));
    table.add("v_lshlrev_b64", reversed(u64::wrapping_shl));
    table.add("v_lshrrev_b64", reversed(u64::wrapping_shr));
    table.add("v_ashrrev_i64", reversed(i64::wrapping_shr));
    table.add("v_lshlrev_b16 v_pk_lshlrev_b16", |by: u16, a: u16| a.wrapping_shl(by.into()));
    table.add("v_lshrrev_b16 v_pk_lshrrev_b16", |by: u16, a: u16| a.wrapping_shr(by.into()));
    table.add("v_ashrrev_i16 v_pk_ashrrev_i16", |by: u16, a: i16| a.wrapping_shr(by.into()));
    table.add("v_lshl_or_b32", |a: u32, by: u32, c: u32| a.wrapping_shl(by) | c);
    table.add("v_alignbit_b32", |high: u32, low: u32, by: u16| (joined(high, low) >> (by % 32)) as u32);
    // The Vega manual takes five bits of the count, but hardware takes two.
    table.add("v_alignbyte_b32", |high: u32, low: u32, by: u16| (joined(high, low) >> (by % 4 * 8)) as u32);
}

fn fields(table: &mut Table) {
    table.add("v_bfm_b32", |width: u32, offset: u32| low_bits(width).wrapping_shl(offset));
    table.add("v_bfe_u32", |a: u32, offset: u32, width: u32| a.wrapping_shr(offset) & low_bits(width));
    table.add("v_bfe_i32", |a: i32, offset: u32, width: u32| {
        let sign = low_bits(width) ^ low_bits(width) >> 1;
        ((a.wrapping_shr(offset) as u32 & low_bits(width)) ^ sign).wrapping_sub(sign)
    });
    table.add("v_bfrev_b32", u32::reverse_bits);
    table.add("v_perm_b32", |high: u32, low: u32, selectors: u32| {
        let byte = |at: u32| permuted_byte(high, low, selectors >> at & 0xff) << at;
        byte(0) | byte(8) | byte(16) | byte(24)
    });
}

fn counts(table: &mut Table) {
    let or_minus_one = |count: u32| if count == 32 { u32::MAX } else { count };
    table.add("v_clz_i32_u32", move |a: u32| or_minus_one(a.leading_zeros()));
    table.add("v_ctz_i32_b32", move |a: u32| or_minus_one(a.trailing_zeros()));
    table.add("v_cls_i32", move |a: i32| or_minus_one((a ^ a >> 31).leading_zeros()));
    table.add("v_bcnt_u32_b32", |a: u32, sum: u32| sum.wrapping_add(a.count_ones()));
    table.add("v_mbcnt_lo_u32_b32", |mask: u32, sum: u32, LaneId(lane)| {
        sum.wrapping_add((mask & if lane < 32 { low_bits(lane) } else { u32::MAX }).count_ones())
    });
    table.add("v_mbcnt_hi_u32_b32", |mask: u32, sum: u32, LaneId(lane)| {
        sum.wrapping_add((mask & low_bits(lane.saturating_sub(32))).count_ones())
    });
}

#[inline(always)]
fn low_bits(width: u32) -> u32 {
    1u32.wrapping_shl(width) - 1
}

#[inline(always)]
fn joined(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// Selectors 0 to 7 name a byte, 8 to 11 the sign of a 16-bit word, 12 is zero and the rest are all ones.
#[inline(always)]
fn permuted_byte(high: u32, low: u32, selector: u32) -> u32 {
    let byte = (if selector & 4 == 0 { low } else { high }) >> (selector % 4 * 8) & 0xff;
    let sign = (if selector & 2 == 0 { low } else { high }) >> (selector % 2 * 16 + 15) & 1;
    let fill = if selector < 12 { sign != 0 } else { selector > 12 };
    if selector < 8 { byte } else { u32::from(fill) * 0xff }
}
