//! Loops over the lanes of a mask, which vectorize for a whole wave.

use super::value::{LANES, Words, lanes};

#[inline(always)]
pub fn each_lane(mask: u64, mut visit: impl FnMut(usize)) {
    // A run of lanes from 0 is a counted loop.
    if mask & mask.wrapping_add(1) == 0 {
        for lane in 0..(mask.trailing_ones() as usize).min(LANES) {
            visit(lane);
        }
    } else {
        for lane in lanes(mask) {
            visit(lane);
        }
    }
}

/// The lanes in `mask` for which `word` is not zero. It is quickest when there is none.
#[inline(always)]
pub fn nonzero_lanes(mask: u64, word: impl Fn(usize) -> u64) -> u64 {
    let mut any = 0;
    each_lane(mask, |lane| any |= word(lane));
    if any == 0 { 0 } else { lanes(mask).fold(0, |found, lane| found | u64::from(word(lane) != 0) << lane) }
}

/// Splits the lanes in `mask` into those with equal words.
#[inline]
pub fn equal_lanes(words: &Words, mut mask: u64) -> impl Iterator<Item = (u64, u64)> {
    std::iter::from_fn(move || {
        let word = words[lanes(mask).next()?];
        let others = nonzero_lanes(mask, |lane| words[lane] ^ word);
        Some((word, std::mem::replace(&mut mask, others) & !others))
    })
}

/// The lowest lane of a mask that is not empty.
pub fn first_lane(mask: u64) -> usize {
    mask.trailing_zeros() as usize % LANES
}

pub fn has_lane(mask: u64, lane: usize) -> bool {
    lane < LANES && mask >> lane & 1 != 0
}
