//! The exact float operations against `rustc_apfloat`, which computes in integers and owes nothing to the host.

use super::*;
use crate::reference::value::format::decode;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{FloatConvert, Round};

/// Runs of ones and of zeros, which make ties, near ties and the ends of the range.
fn pattern() -> impl Strategy<Value = u128> {
    let run = || (0..=64u32).prop_map(low_mask);
    prop_oneof![any::<u64>().prop_map(u128::from), (run(), run(), run(), run()).prop_map(|(a, b, c, d)| a ^ b ^ c ^ d)]
}

fn check<F: rustc_apfloat::Float>(format: Float, patterns: [u128; 3], shift: u32)
where
    Double: FloatConvert<F>,
{
    // The sign and the exponent come from the top of a pattern, and the fraction from its bottom.
    let fraction = low_mask(format.fraction_bits());
    let bits = patterns.map(|pattern| pattern >> (64 - format.bits()) & !fraction | pattern & fraction);
    let ([a, b, c], ty) = (bits.map(F::from_bits), Type::float(format));
    let agree = |bench: Bench, expected: F| match bench.value() {
        Lane::Loose(set) => assert!(expected.is_nan() && set.range.is_none()),
        value => assert_eq!(value, Exact(expected.to_bits()), "{:?}", bench.function.blocks[0].instructions[0].op),
    };
    let on = |op, arity| Bench::scalars(&ty, &bits.map(Exact)[..arity]).apply(op, ty.clone());
    let binary = [(BinaryOp::FAdd, a + b), (BinaryOp::FSub, a - b), (BinaryOp::FMul, a * b), (BinaryOp::FDiv, a / b)];
    for (op, expected) in binary.into_iter().chain([(BinaryOp::FRem, a.c_fmod(b))]) {
        agree(on(Op::Binary(op), 2), expected.value);
    }
    agree(on(Op::Intrinsic(Intrinsic::Fma), 3), a.mul_add(b, c).value);
    let roundings = [
        (Intrinsic::Floor, Round::TowardNegative),
        (Intrinsic::Ceil, Round::TowardPositive),
        (Intrinsic::Trunc, Round::TowardZero),
        (Intrinsic::Round, Round::NearestTiesToAway),
        (Intrinsic::Rint, Round::NearestTiesToEven),
    ];
    for (name, mode) in roundings {
        agree(on(Op::Intrinsic(name), 1), a.round_to_integral(mode).value);
    }
    let exponent = shift as i32 - 32;
    agree(on(Op::Intrinsic(Intrinsic::Ldexp), 1).constant(1, Type::I32, (exponent as u32).into()), a.scalbn(exponent));
    let cast = |op, from, bits| Bench::scalars(&from, &[Exact(bits)]).apply(Op::Cast(op), ty.clone());
    let integer = (patterns[0] << 64 | patterns[1]) >> (2 * shift);
    agree(cast(CastOp::UiToFp, Type::int(128), integer), F::from_u128(integer).value);
    agree(cast(CastOp::SiToFp, Type::I64, patterns[0]), F::from_i128(sign_extend(patterns[0], 64)).value);
    // A double just beside `a`, or beside the middle between `a` and its neighbour.
    let double =
        u128::from(decode(format, bits[0] as u64).to_bits()) ^ patterns[1] & low_mask(52 - format.fraction_bits());
    let narrowed = <Double as rustc_apfloat::Float>::from_bits(double).convert(&mut false).value;
    agree(cast(CastOp::FpTrunc, Type::F64, double), narrowed);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn arithmetic_is_correctly_rounded(patterns in [pattern(), pattern(), pattern()], shift in 0..64u32) {
        check::<Half>(Float::Half, patterns, shift);
        check::<BFloat>(Float::BFloat, patterns, shift);
        check::<Single>(Float::Single, patterns, shift);
        check::<Double>(Float::Double, patterns, shift);
    }
}
