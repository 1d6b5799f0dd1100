//! Numbers that tend to expose wrong code: exact limits first, and noise to tell operands apart.

use crate::ir::{Float, Kernel, Literal, Op, Operand, Scalar, Terminator, low_mask, sign_extend};
use fastrand::Rng;

/// The widths at which the backend changes instructions.
const NARROW_WIDTHS: [u32; 8] = [8, 16, 23, 24, 25, 31, 32, 33];

pub fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// A zero, an infinity or a normal number. One that needs rounding goes to the nearest, but stays below 1 if it is.
pub fn float_bits(format: Float, number: f64) -> u64 {
    let (fraction, bits) = (format.fraction_bits(), format.bits());
    let (infinity, one) = (mask(bits - 1) & !mask(fraction), mask(bits - 2) & !mask(fraction));
    let (dropped, above_one) = (52 - fraction, number.abs().to_bits() as i64 - 1f64.to_bits() as i64);
    let rounded = ((above_one + (1 << dropped >> 1)) >> dropped).min(if above_one < 0 { -1 } else { i64::MAX });
    u64::from(number.is_sign_negative()) << (bits - 1) | one.saturating_add_signed(rounded).min(infinity)
}

/// The constants that a kernel computes with, sign-extended; for floats, their bits.
pub fn constants_of(kernel: &Kernel) -> Vec<u64> {
    let computing = kernel.instructions().filter(|instruction| !matches!(instruction.op, Op::Gep(_)));
    let mut found = Vec::new();
    for constant in computing.flat_map(|instruction| &instruction.operands).filter_map(Operand::constant) {
        let members = match &constant.value {
            Literal::Members(members) => members.as_slice(),
            _ => std::slice::from_ref(constant),
        };
        found.extend(members.iter().filter_map(|member| match member.ty.scalar()? {
            Scalar::Int(bits) => Some(sign_extend(member.bits()?, bits) as u64),
            Scalar::Float(_) => Some(member.bits()? as u64),
            Scalar::Pointer(_) => None,
        }));
    }
    for block in kernel.functions.iter().flat_map(|function| &function.blocks) {
        if let Terminator::Switch { cases, .. } = &block.terminator {
            found.extend(cases.iter().map(|case| (case.0 & low_mask(64)) as u64));
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

pub struct Sampler<'a> {
    pub rng: Rng,
    constants: &'a [u64],
    /// The last value, which the next one sometimes equals or just misses.
    previous: u64,
}

impl<'a> Sampler<'a> {
    pub fn new(rng: Rng, constants: &'a [u64]) -> Sampler<'a> {
        Sampler { rng, constants, previous: 0 }
    }

    /// A pointer is drawn like an integer. `scalar` has at most 64 bits.
    pub fn scalar(&mut self, scalar: Scalar) -> u64 {
        match scalar {
            Scalar::Float(format) => self.float(format),
            _ => self.integer(scalar.bits()),
        }
    }

    /// As many elements as fill `bits`.
    pub fn packed(&mut self, element: Scalar, bits: u32) -> u64 {
        (0..bits).step_by(element.bits() as usize).fold(0, |word, at| word | self.scalar(element) << at)
    }

    /// Each of 0, -1 and the signed limits comes about once in 16 draws, so that 1,024 lanes hold every pair of them.
    pub fn integer(&mut self, bits: u32) -> u64 {
        let (noise, dice) = (self.rng.u64(..), self.rng.u64(..));
        let die = |index: u32| (dice >> (8 * index)) as u8 as usize;
        let negated_at_times = |value: u64| if die(3) % 4 == 0 { value.wrapping_neg() } else { value };
        let nudge = [0, 0, 1, u64::MAX][die(2) % 4];
        let least = 1 << (bits - 1);
        let narrow = NARROW_WIDTHS[die(1) % 8];
        let narrow_limit = [1 << (narrow - 1), mask(narrow - 1), mask(narrow), !mask(narrow - 1)][die(4) % 4];
        // All are computed, since a branch here would be mispredicted on most draws.
        let candidates = [
            0,
            u64::MAX,
            least,
            least - 1,
            [1, 1, 2, u64::MAX - 1][die(1) % 4],
            negated_at_times(noise % 16 + 1),
            negated_at_times(noise % 66),
            narrow_limit.wrapping_add(nudge),
            narrow_limit & mask(narrow) | noise << narrow,
            // At the top, where a right shift finds it.
            [u64::MAX, 1, least, least - 1][die(4) % 4] << (bits / 2) | (noise & mask(bits) >> bits.div_ceil(2)),
            self.constant(die(1)).wrapping_add(nudge),
            negated_at_times(self.previous).wrapping_add(nudge),
            negated_at_times((noise & mask(bits)) >> (die(1) as u32 * bits / 256)),
            // Each byte is 0, 0x7f, 0x80 or 0xff.
            (noise & 0x8080_8080_8080_8080) | ((noise & 0x0101_0101_0101_0101) * 0x7f),
            noise,
            noise,
        ];
        self.previous = candidates[die(0) % 16];
        self.previous & mask(bits)
    }

    pub fn float(&mut self, format: Float) -> u64 {
        let (noise, dice) = (self.rng.u64(..), self.rng.u64(..));
        let die = |index: u32| (dice >> (8 * index)) as u8 as usize;
        let fraction = format.fraction_bits();
        let sign = 1 << (format.bits() - 1);
        let infinity = (sign - 1) & !mask(fraction);
        let bias = infinity >> fraction >> 1;
        let power = |exponent: i64| (bias.saturating_add_signed(exponent) << fraction).min(infinity);
        let nudge = [0, 0, 1, u64::MAX][die(2) % 4];
        let ordinary = power(die(1) as i64 % 16 - 6) | noise & mask(fraction);
        let tie = fraction.saturating_sub([10, 10, 7, 23][die(4) % 4]).max(1);
        let candidates = [
            0,
            0,
            infinity,
            infinity | [1 << (fraction - 1), 1 << (fraction - 1), 1, mask(fraction)][die(1) % 4],
            [1, mask(fraction), 1 << fraction, infinity - 1][die(1) % 4],
            power(0),
            power(die(1) as i64 % 5 - 2).wrapping_add(nudge),
            // Where fractions end, and where integers and narrower floats overflow.
            power([fraction.into(), i64::from(fraction) + 1, 15, 16, 31, 32, 63, -14][die(1) % 8]).wrapping_add(nudge),
            // Few bits, as in 2.5: ties and exact results.
            ordinary & !mask(fraction - 3),
            noise & mask(fraction),
            self.constant(die(1)).wrapping_add(nudge),
            self.previous.wrapping_add(nudge),
            // Halfway between two numbers of a narrower format, where rounding twice shows.
            (ordinary & !mask(tie) | 1 << (tie - 1)).wrapping_add(nudge),
            ordinary,
            ordinary,
            noise,
        ];
        self.previous = (candidates[die(0) % 16] ^ ((die(3) as u64 & 1) * sign)) & mask(format.bits());
        self.previous
    }

    fn constant(&self, die: usize) -> u64 {
        self.constants.get(die * self.constants.len() / 256).copied().unwrap_or(3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    fn pairs(mut draw: impl FnMut() -> u64) -> BTreeSet<(u64, u64)> {
        (0..8192).map(|_| (draw(), draw())).collect()
    }

    #[test]
    fn integers_pair_every_limit_with_every_other() {
        for bits in [1, 8, 13, 32, 64] {
            let mut sampler = Sampler::new(Rng::with_seed(1), &[]);
            let seen = pairs(|| sampler.integer(bits));
            let limits = [0, 1, mask(bits), 1 << (bits - 1), mask(bits) >> 1];
            assert!(limits.iter().all(|&a| limits.iter().all(|&b| seen.contains(&(a, b)))), "i{bits}");
            assert!(seen.iter().all(|pair| pair.0 <= mask(bits)));
        }
    }

    #[test]
    fn integers_surround_the_kernels_constants() {
        let mut sampler = Sampler::new(Rng::with_seed(1), &[1000, 77_777]);
        let seen: BTreeSet<u64> = (0..1024).map(|_| sampler.integer(32)).collect();
        assert!([999, 1000, 1001, 77_776, 77_777, 77_778].iter().all(|value| seen.contains(value)));
    }

    #[test]
    fn numbers_are_encoded_in_each_format() {
        let numbers = [-0.0, 1.0, -0.25, 0.5 * std::f64::consts::FRAC_1_PI, 1.0 - f64::EPSILON / 2.0, f64::INFINITY];
        let encoded = |format| numbers.map(|number| float_bits(format, number));
        assert_eq!(encoded(Float::Half), [0x8000, 0x3c00, 0xb400, 0x3118, 0x3bff, 0x7c00]);
        assert_eq!(encoded(Float::Single), [1 << 31, 0x3f80_0000, 0xbe80_0000, 0x3e22_f983, 0x3f7f_ffff, 0x7f80_0000]);
        assert_eq!(encoded(Float::Double), numbers.map(f64::to_bits));
    }

    #[test]
    fn floats_pair_zeros_infinities_and_nan() {
        let mut sampler = Sampler::new(Rng::with_seed(1), &[]);
        let seen = pairs(|| sampler.float(Float::Single));
        let specials = [0.0, -0.0, 1.0, f32::INFINITY, f32::NEG_INFINITY].map(|value| u64::from(value.to_bits()));
        assert!(specials.iter().all(|&a| specials.iter().all(|&b| seen.contains(&(a, b)))));
        assert!(seen.contains(&(0x7fc0_0000, 0)));
    }
}
