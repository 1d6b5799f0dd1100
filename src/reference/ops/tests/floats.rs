//! How much freedom each flag, mode and approximate operation leaves.

use super::*;
use BinaryOp::*;
use Intrinsic::*;

const QUIET: Lane = Exact(0x7fc0_0123);
const SIGNALLING: Lane = Exact(0x7f80_0123);
const NAN: Lane = Lane::Loose(Loose { format: Float::Single, range: None, nan: true, signalling: false });
const OPEN: Lane = Lane::Open { bits: 0, unknown: 0xffff_ffff, why: FREEDOM };
const TINY: f32 = 1e-40;
/// Its square is 1 + 2^-11 + 2^-24, a tie that rounds down to `SQUARE`.
const FACTOR: f32 = 1.0 + 1.0 / 4096.0;
const SQUARE: f32 = 1.0 + 1.0 / 2048.0;

fn on(op: Op, inputs: &[Lane]) -> Bench {
    Bench::scalars(&Type::F32, inputs).apply(op, Type::F32)
}

fn call(name: Intrinsic, inputs: &[f32]) -> Bench {
    on(Op::Intrinsic(name), &inputs.iter().copied().map(single).collect::<Vec<_>>())
}

fn binary(op: BinaryOp, a: f32, b: f32) -> Bench {
    on(Op::Binary(op), &[single(a), single(b)])
}

fn around(number: f32, ulps: u32) -> Lane {
    between(f32::from_bits(number.to_bits() - ulps), f32::from_bits(number.to_bits() + ulps))
}

#[test]
fn zeros_keep_their_sign() {
    assert_eq!(call(Round, &[-0.25]).value(), single(-0.0));
    assert_eq!(binary(FMul, -1.0, 0.0).value(), single(-0.0));
    assert_eq!(binary(FAdd, -0.0, 0.0).value(), single(0.0));
    assert_eq!(call(Minimum, &[0.0, -0.0]).value(), single(-0.0));
    assert_eq!(call(Maximumnum, &[-0.0, 0.0]).value(), single(0.0));
}

#[test]
fn only_arithmetic_frees_the_bits_of_a_nan() {
    assert_eq!(on(Op::Binary(FAdd), &[QUIET, single(1.0)]).value(), NAN);
    assert_eq!(on(Op::FNeg, &[SIGNALLING]).value(), Exact(0xff80_0123));
    assert_eq!(on(Op::Intrinsic(Fabs), &[Exact(0xff80_0123)]).value(), SIGNALLING);
    assert_eq!(on(Op::Intrinsic(Copysign), &[QUIET, single(-1.0)]).value(), Exact(0xffc0_0123));
    assert_eq!(on(Op::Intrinsic(Copysign), &[single(2.0), NAN]).value(), Lane::partly(0x4000_0000, 1 << 31, FREEDOM));
}

#[test]
fn minnum_is_loose_on_zeros_and_signalling_nans() {
    for name in [Minnum, Maxnum] {
        let with_one = |nan| on(Op::Intrinsic(name), &[nan, single(1.0)]).value();
        assert_eq!([with_one(QUIET), with_one(NAN)], [single(1.0); 2]);
        assert!(matches!(with_one(SIGNALLING), Lane::Loose(Loose { range: Some((1.0, 1.0)), nan: true, .. })));
        assert_eq!(call(name, &[0.0, -0.0]).value(), between(-0.0, 0.0));
        assert_eq!(call(name, &[-0.0, -0.0]).value(), single(-0.0));
    }
    assert_eq!(on(Op::Intrinsic(Minimumnum), &[SIGNALLING, single(1.0)]).value(), single(1.0));
}

#[test]
fn products_may_be_fused_where_the_ir_says_so() {
    let lost = 2f32.powi(-24);
    assert_eq!(call(Fma, &[FACTOR, FACTOR, -SQUARE]).value(), single(lost));
    assert_eq!(call(Fmuladd, &[FACTOR, FACTOR, -SQUARE]).value(), between(0.0, lost));
    assert_eq!(call(Fmuladd, &[FACTOR, FACTOR, 4096.0]).value(), single(4096.0 + SQUARE));
    let separate = |factor, flags| {
        let product =
            Bench::scalars(&Type::F32, &[single(factor), single(-SQUARE)]).then(Op::Binary(FMul), &[0, 0], Type::F32);
        product.flags(flags).then(Op::Binary(FAdd), &[2, 1], Type::F32).flags(flags).value()
    };
    assert_eq!(separate(FACTOR, Flags::empty()), single(0.0));
    assert_eq!(separate(FACTOR, Flags::CONTRACT), between(0.0, 2.0 * lost));
    assert_eq!(separate(2.0, Flags::CONTRACT), single(4.0 - SQUARE));
}

#[test]
fn assumptions_give_poison_and_free_zeros() {
    assert_eq!(binary(FDiv, 0.0, 0.0).flags(Flags::NNAN).value(), Lane::POISON);
    assert_eq!(binary(FMul, 1e30, 1e30).flags(Flags::NINF).value(), Lane::POISON);
    assert_eq!(binary(FDiv, 1.0, f32::INFINITY).flags(Flags::NINF).value(), Lane::POISON);
    assert_eq!(binary(FAdd, 1.0, 2.0).flags(Flags::all() - Flags::VOLATILE).value(), single(3.0));
    assert_eq!(binary(FSub, 1.0, 1.0).flags(Flags::NSZ).value(), between(-0.0, 0.0));
    assert_eq!(binary(FDiv, 1.0, 0.0).flags(Flags::NSZ).value(), between(f32::NEG_INFINITY, f32::INFINITY));
    assert_eq!(binary(FDiv, 0.0, 0.0).attribute("no-nans-fp-math", "true").value(), Lane::POISON);
    assert_eq!(on(Op::FNeg, &[Lane::open(32, UNSET)]).flags(Flags::NNAN).value(), Lane::Poison(UNSET));
    let not_negative_zero = |a| call(Floor, &[a]).metadata(Metadata::NoFpClass(1 << 5)).value();
    assert_eq!([not_negative_zero(0.0), not_negative_zero(-0.0)], [single(0.0), Lane::POISON]);
}

#[test]
fn rewrites_reach_neighbours() {
    let nested = |op, inner, between, outer| {
        let first = binary(op, 6.0, 2.0).flags(inner).then(between, &[2], Type::F32);
        first.then(Op::Binary(op), &[3, 1], Type::F32).flags(outer).value()
    };
    for (op, flag, plain) in [(FAdd, Flags::REASSOC, -6.0), (FDiv, Flags::ARCP, -1.5)] {
        assert_eq!(nested(op, Flags::empty(), Op::FNeg, Flags::empty()), single(plain));
        assert_eq!(nested(op, flag, Op::FNeg, Flags::empty()), OPEN);
        assert_eq!(nested(op, Flags::empty(), Op::FNeg, flag), OPEN);
    }
    assert_eq!(nested(FAdd, Flags::REASSOC, Op::Intrinsic(ArithmeticFence), Flags::REASSOC), single(10.0));
    assert_eq!(binary(FDiv, 1.0, 3.0).flags(Flags::ARCP).value(), around(1.0 / 3.0, 1));
    assert_eq!(binary(FDiv, 1.0, 3.0).flags(Flags::AFN).value(), OPEN);
}

#[test]
fn flushing_is_allowed_and_canonicalize_promises_it() {
    let flushed = |bench: Bench| bench.attribute("denormal-fp-math-f32", "preserve-sign,preserve-sign").value();
    assert_eq!(binary(FMul, -TINY, 1.0).value(), single(-TINY));
    assert_eq!(flushed(binary(FMul, -TINY, 1.0)), between(-TINY, -0.0));
    assert_eq!(flushed(binary(FAdd, TINY, 1.0)), single(1.0));
    assert_eq!(flushed(call(Canonicalize, &[-TINY])), single(-0.0));
    assert_eq!(flushed(call(Fabs, &[-TINY])), single(TINY));
    assert_eq!(call(Canonicalize, &[-TINY]).attribute("denormal-fp-math", "dynamic").value(), between(-TINY, 0.0));
    let large = |mode| binary(FMul, TINY, 1e30).attribute("denormal-fp-math", mode).value();
    assert_eq!(
        [large("preserve-sign,ieee"), large("ieee,preserve-sign")],
        [single(TINY * 1e30), between(0.0, TINY * 1e30)]
    );
}

#[test]
fn approximations_are_held_to_their_stated_error() {
    assert_eq!(binary(FDiv, 1.0, 3.0).metadata(Metadata::FpMath(2.5f32.to_bits())).value(), around(1.0 / 3.0, 3));
    assert_eq!(call(Sqrt, &[9.0]).value(), single(3.0));
    assert_eq!(call(AmdgcnSqrt, &[9.0]).value(), around(3.0, 1));
    assert_eq!(call(Rcp, &[3.0]).value(), around(1.0 / 3.0, 1));
    assert_eq!(call(Rsq, &[9.0]).value(), around(1.0 / 3.0, 1));
    assert_eq!(call(Rsq, &[-0.0]).value(), single(f32::NEG_INFINITY));
    assert_eq!([call(Log2, &[8.0]).value(), call(AmdgcnLog, &[8.0]).value()], [around(3.0, 1); 2]);
    assert_eq!([call(Exp2, &[0.5]).value(), call(AmdgcnExp2, &[0.5]).value()], [around(2f32.sqrt(), 1); 2]);
    assert_eq!([Exp, Sin, AmdgcnCos].map(|name| call(name, &[1.0]).value()), [OPEN; 3]);
}

#[test]
fn what_an_interval_decides_is_exact_again() {
    let loose = between(2.25, 2.75);
    let to = |op, ty| Bench::scalars(&Type::F32, &[loose]).apply(op, ty);
    assert_eq!(to(Op::Intrinsic(Floor), Type::F32).value(), single(2.0));
    assert_eq!(to(Op::Cast(CastOp::FpToSi), Type::I32).value(), Exact(2));
    assert_eq!(to(Op::Intrinsic(Lround), Type::I32).value(), Lane::partly(2, 1, FREEDOM));
    assert_eq!(to(Op::Intrinsic(IsFpclass), Type::I1).constant(1, Type::I32, 1 << 8).value(), Exact(1));
    let below = |limit| {
        to(Op::FCmp(FloatPredicate::Olt), Type::I1).constant(1, Type::F32, single(limit).exact().unwrap()).value()
    };
    assert_eq!([below(3.0), below(2.25), below(2.5)], [Exact(1), Exact(0), Lane::open(1, FREEDOM)]);
    assert_eq!(on(Op::Binary(FMul), &[loose, single(0.0)]).value(), single(0.0));
    assert_eq!(on(Op::Binary(FAdd), &[Lane::open(32, UNSET), single(1.0)]).value(), Lane::open(32, UNSET));
}

#[test]
fn intervals_survive_integer_work_on_their_bits() {
    let through = |op, constant| {
        let bits = Bench::scalars(&Type::F32, &[between(0.75, 1.25)]).apply(Op::Cast(CastOp::Bitcast), Type::I32);
        bits.then(Op::Binary(op), &[1], Type::I32).constant(1, Type::I32, constant).value()
    };
    assert_eq!(through(Add, 2 << 23), between(3.0, 5.0));
    assert_eq!(through(Xor, 1 << 31), between(-1.25, -0.75));
    assert_eq!(through(And, 0xff80_0000), between(0.5, 1.0));
    assert_eq!(through(LShr, 31), Exact(0));
}

#[test]
fn amdgpu_intrinsics_follow_the_manuals() {
    assert_eq!(call(Fmed3, &[3.0, -1.0, 2.0]).value(), single(2.0));
    assert_eq!(call(Fract, &[-TINY]).value(), Exact(0x3f7f_ffff));
    assert_eq!(call(FrexpMant, &[-12.0]).value(), single(-0.75));
    assert_eq!(call(FmulLegacy, &[-0.0, f32::NAN]).value(), single(0.0));
    assert_eq!(call(FmaLegacy, &[0.0, f32::INFINITY, 2.0]).value(), single(2.0));
    assert_eq!(call(FmadFtz, &[FACTOR, FACTOR, -SQUARE]).value(), single(0.0));
    let class = |mask| {
        Bench::new(&[(Type::F32, &[SIGNALLING]), (Type::I32, &[Exact(mask)])])
            .apply(Op::Intrinsic(Class), Type::I1)
            .value()
    };
    assert_eq!([class(1), class(0x3fe)], [Exact(1), Exact(0)]);
    let halves = Type::Vector(Scalar::Float(Float::Half), 2);
    let packed =
        Bench::scalars(&Type::F32, &[single(1e9), single(-1.0009)]).apply(Op::Intrinsic(CvtPkrtz), halves.clone());
    assert_eq!(packed.run().unwrap(), [Exact(0x7bff), Exact(0xbc00)]);
    let one_and_two = (halves, &[Exact(0x3c00), Exact(0x4000)][..]);
    let dot = |sum| {
        let bench = Bench::new(&[one_and_two.clone(), one_and_two.clone(), (Type::F32, &[single(sum)])]);
        bench.apply(Op::Intrinsic(Fdot2), Type::F32).constant(3, Type::I1, 0).value()
    };
    assert_eq!([dot(0.5), dot(0.1)], [single(5.5), OPEN]);
}

#[test]
fn atomics_update_like_their_operations() {
    let function = Function::new("test", [], Type::Void);
    let update = |op| Context::new(&function).float_update(op, Float::Single);
    let results = AtomicOp::ALL.iter().filter_map(|&op| Some(update(op)?.apply(single(1.0), single(3.0))));
    assert_eq!(results.collect::<Vec<_>>(), [4.0, -2.0, 3.0, 1.0, 3.0, 1.0].map(single));
}

#[test]
fn an_atomic_extremum_may_keep_either_operand_when_both_compare_as_zero() {
    let update = |mode: &str, op, old, operand| {
        let mut function = Function::new("test", [], Type::Void);
        function.attributes.insert("denormal-fp-math".into(), Some(mode.into()));
        Context::new(&function).float_update(op, Float::Single).unwrap().apply(single(old), single(operand))
    };
    assert_eq!(update("preserve-sign", AtomicOp::FMin, TINY, 0.0), between(0.0, TINY));
    assert_eq!(update("preserve-sign", AtomicOp::FMax, -2.0 * TINY, -TINY), between(-2.0 * TINY, -0.0));
    assert_eq!(update("preserve-sign", AtomicOp::FMin, f32::MIN_POSITIVE, 0.0), single(0.0));
    assert_eq!(update("preserve-sign", AtomicOp::FMax, TINY, 1.0), single(1.0));
    assert_eq!(update("ieee", AtomicOp::FMin, TINY, 0.0), single(0.0));
}
