//! `v_trig_preop_f64`: the piece of 2/π that reducing a given angle needs.

use crate::amdgpu::emulate::vector::float::Float;
use crate::amdgpu::emulate::vector::table::Table;

/// The first 1201 bits after the point, which is as many as hardware holds.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
];

const PIECE_BITS: i32 = 53;

pub fn declare(table: &mut Table) {
    table.add("v_trig_preop_f64", piece);
}

#[inline(never)]
fn piece(angle: f64, index: u32) -> f64 {
    // The bits that a huge angle would only turn into whole turns are skipped.
    let skipped = (index % 32) as i32 * PIECE_BITS + (angle.exponent_field() - 1077).max(0);
    let word = |at: i32| u128::from(TWO_OVER_PI.get(at as usize).copied().unwrap_or(0));
    let window = word(skipped / 64) << 64 | word(skipped / 64 + 1);
    let bits = (window << (skipped % 64) >> (128 - PIECE_BITS)) as u64;
    // The hugest angles get a scaled piece, which would otherwise be a denormal.
    let exponent = -PIECE_BITS - skipped + if angle.exponent_field() >= 1968 { 128 } else { 0 };
    // It rounds toward zero, so the bits below the least denormal are dropped.
    let lost = (-1074 - exponent).max(0);
    (bits.unbounded_shr(lost as u32) as f64).scaled(exponent + lost)
}
