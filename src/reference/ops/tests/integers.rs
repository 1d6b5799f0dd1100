//! Poison, undefined behaviour, partly known integers, and AMDGPU's integer intrinsics.

use super::*;
use BinaryOp::*;
use Intrinsic::*;

fn bytes(op: Op, inputs: &[Lane]) -> Bench {
    Bench::scalars(&Type::I8, inputs).apply(op, Type::I8)
}

fn binary(op: BinaryOp, a: Lane, b: Lane) -> Bench {
    bytes(Op::Binary(op), &[a, b])
}

fn words(name: Intrinsic, inputs: &[u32]) -> Bench {
    let inputs: Vec<Lane> = inputs.iter().map(|&word| Exact(word.into())).collect();
    Bench::scalars(&Type::I32, &inputs).apply(Op::Intrinsic(name), Type::I32)
}

#[test]
fn flags_make_poison_just_past_their_limit() {
    // The first pair keeps the flag's promise, and the second breaks it.
    let rows = [
        (Add, Flags::NUW, (254, 1), (255, 1)),
        (Add, Flags::NSW, (126, 1), (127, 1)),
        (Sub, Flags::NUW, (1, 1), (0, 1)),
        (Sub, Flags::NSW, (255, 128), (0, 128)),
        (Mul, Flags::NUW, (15, 17), (16, 16)),
        (Mul, Flags::NSW, (0xf8, 16), (8, 16)),
        (Shl, Flags::empty(), (1, 7), (0, 8)),
        (Shl, Flags::NUW, (1, 7), (2, 7)),
        (Shl, Flags::NSW, (255, 7), (1, 7)),
        (LShr, Flags::EXACT, (4, 2), (4, 3)),
        (AShr, Flags::EXACT, (0x84, 2), (0x84, 3)),
        (UDiv, Flags::EXACT, (255, 5), (254, 5)),
        (SDiv, Flags::EXACT, (251, 5), (255, 5)),
        (Or, Flags::DISJOINT, (5, 2), (5, 4)),
    ];
    for (op, flags, kept, broken) in rows {
        let value = |(a, b), flags| binary(op, Exact(a), Exact(b)).flags(flags).value();
        assert_eq!(value(kept, flags).exact(), Some(value(kept, Flags::empty()).exact().unwrap()), "{op:?}");
        assert_eq!(value(broken, flags), Lane::POISON, "{op:?} {flags:?}");
    }
    let casts = [
        (CastOp::Trunc, Flags::NUW, Type::int(4), 15, 16),
        (CastOp::Trunc, Flags::NSW, Type::int(4), 0xf8, 8),
        (CastOp::ZExt, Flags::NNEG, Type::I16, 127, 128),
        (CastOp::UiToFp, Flags::NNEG, Type::F32, 127, 128),
    ];
    for (op, flags, to, kept, broken) in casts {
        let value = |a| Bench::scalars(&Type::I8, &[Exact(a)]).apply(Op::Cast(op), to.clone()).flags(flags).value();
        assert!(value(kept).exact().is_some() && value(broken) == Lane::POISON, "{op:?} {flags:?}");
    }
    let less = |b| Bench::scalars(&Type::I8, &[Exact(1), Exact(b)]).apply(Op::ICmp(IntPredicate::Ult), Type::I1);
    assert_eq!([127, 128].map(|b| less(b).flags(Flags::SAMESIGN).value()), [Exact(1), Lane::POISON]);
    for (name, edge, lenient) in [(Abs, 128, 128), (Ctlz, 0, 8), (Cttz, 0, 8)] {
        let value = |strict| bytes(Op::Intrinsic(name), &[Exact(edge)]).constant(1, Type::I1, strict).value();
        assert_eq!([value(0), value(1)], [Exact(lenient), Lane::POISON]);
    }
}

#[test]
fn division_is_undefined_where_it_may_trap() {
    let open = Lane::open(8, UNSET);
    for op in [UDiv, SDiv, URem, SRem] {
        for divisor in [Exact(0), Lane::POISON, open] {
            assert_eq!(binary(op, Exact(1), divisor).run().unwrap_err().lane, 37);
        }
        for dividend in [Exact(128), Lane::POISON, open] {
            assert_eq!(binary(op, dividend, Exact(255)).run().is_err(), matches!(op, SDiv | SRem));
        }
        assert_eq!(binary(op, Exact(1), Lane::partly(1, 0xfe, UNSET)).value(), open);
        assert_eq!(binary(op, Lane::POISON, Exact(2)).value(), Lane::POISON);
    }
}

#[test]
fn known_bits_survive() {
    let (open, low) = (Lane::open(8, UNSET), Lane::partly(0x50, 0x0f, UNSET));
    assert_eq!(binary(And, open, Exact(0)).value(), Exact(0));
    assert_eq!(binary(Or, open, Exact(255)).value(), Exact(255));
    assert_eq!(binary(Mul, open, Exact(0)).value(), Exact(0));
    assert_eq!(binary(LShr, low, Exact(4)).value(), Exact(5));
    assert_eq!(binary(Xor, low, Exact(0xff)).value(), Lane::partly(0xa0, 0x0f, UNSET));
    assert_eq!(binary(Add, Lane::partly(1, 0xf0, UNSET), Exact(2)).value(), Lane::partly(3, 0xf0, UNSET));
    let compare =
        |predicate, b| Bench::scalars(&Type::I8, &[low, Exact(b)]).apply(Op::ICmp(predicate), Type::I1).value();
    assert_eq!(compare(IntPredicate::Slt, 0x60), Exact(1));
    assert_eq!(compare(IntPredicate::Eq, 0x60), Exact(0));
    assert_eq!(compare(IntPredicate::Ult, 0x5f), Lane::open(1, UNSET));
}

#[test]
fn nothing_absorbs_poison_or_the_chance_of_it() {
    let open = Lane::open(8, UNSET);
    assert_eq!(binary(And, Lane::POISON, Exact(0)).value(), Lane::POISON);
    assert_eq!(binary(Add, open, Exact(1)).flags(Flags::NSW).value(), Lane::Poison(UNSET));
    assert_eq!(binary(Shl, Exact(0), open).value(), Lane::Poison(UNSET));
    assert_eq!(binary(Add, Lane::partly(0, 15, UNSET), Exact(1)).flags(Flags::NSW).value(), open);
}

#[test]
fn symbols_and_addresses_open_in_computations() {
    let symbol = Lane::Symbol { id: 3, why: Omission::AtomicOrder };
    assert_eq!(binary(Add, symbol, Exact(1)).value(), Lane::open(8, Omission::AtomicOrder));
    let to_integer = |pointer, bits| {
        Bench::scalars(&Type::pointer(Space::Local), &[pointer])
            .apply(Op::Cast(CastOp::PtrToInt), Type::int(bits))
            .value()
    };
    assert_eq!(to_integer(Exact(9 << 64 | 16), 128), Exact(16));
    assert_eq!(to_integer(Lane::Address(9 << 64 | 16), 64), Lane::Address(16));
    assert_eq!(to_integer(Lane::Address(16), 8), Lane::open(8, Omission::Address));
}

#[test]
fn fixed_point_products_round_either_way() {
    let product = |name, a, b| bytes(Op::Intrinsic(name), &[Exact(a), Exact(b)]).constant(2, Type::I32, 1).run();
    assert_eq!(product(SmulFix, 3, 0xfe), Ok(vec![Exact(0xfd)]));
    assert_eq!(product(UmulFix, 3, 3), Ok(vec![Lane::partly(4, 1, FREEDOM)]));
    assert_eq!(product(SmulFixSat, 100, 0x9c), Ok(vec![Exact(0x80)]));
    assert!(product(SmulFix, 100, 100).is_err());
}

#[test]
fn metadata_restricts_results() {
    let within = |value, range| bytes(Op::Freeze, &[value]).metadata(Metadata::Range(vec![range]));
    assert_eq!([4, 5].map(|a| within(Exact(a), (1, 5)).value()), [Exact(4), Lane::POISON]);
    assert_eq!([250, 2, 3].map(|a| within(Exact(a), (250, 3)).value()), [Exact(250), Exact(2), Lane::POISON]);
    assert_eq!(within(Lane::open(8, UNSET), (1, 5)).value(), Lane::Poison(UNSET));
    let is_defined = |a| within(Exact(a), (1, 5)).metadata(Metadata::Marker(Marker::NoUndef)).run().is_ok();
    assert!(is_defined(4) && !is_defined(5));
}

#[test]
fn amdgpu_intrinsics_follow_the_manuals() {
    let rows: [(Intrinsic, &[u32], u32); 19] = [
        (Ubfe, &[0x1234_5678, 36, 8], 0x67),
        (Ubfe, &[!0, 0, 32], 0),
        (Sbfe, &[0x8000_0000, 28, 8], !7),
        (Sffbh, &[0], !0),
        (Sffbh, &[!0], !0),
        (Sffbh, &[0x0fff_ffff], 4),
        (Sffbh, &[0xffff_fffe], 31),
        (Alignbyte, &[0x1122_3344, 0x5566_7788, 5], 0x4455_6677),
        (Perm, &[0x8122_3344, 0x5566_7788, 0x0d0c_0b04], 0xff00_ff44),
        (Lerp, &[0xff01_0100, 0xff02_0200, 0x0101_0200], 0xff02_0100),
        (SadU8, &[0x0100_ff05, 0x0300_0001, 1000], 1261),
        (SadHiU8, &[0x0100_ff05, 0x0300_0001, 7], 261 << 16 | 7),
        (SadU16, &[0x0100_0005, 0x0300_0001, 1], 0x205),
        (MsadU8, &[0x0100_ff05, 0x0302_0001, 0], 8),
        (MulI24, &[0x12ff_ffff, 3], !2),
        (MulU24, &[0x12ff_ffff, 3], 0x02ff_fffd),
        (MulhiI24, &[0x80_0000, 0x7f_ffff], 0xffff_c000),
        (MulhiU24, &[!0, !0], 0xffff),
        (MulhiU24, &[0x80_0000, 0x7f_ffff], 0x3fff),
    ];
    for (name, inputs, expected) in rows {
        assert_eq!(words(name, inputs).value(), Exact(expected.into()), "{name:?} {inputs:x?}");
    }
    let pack = |name| {
        let halves = Type::Vector(Scalar::Int(16), 2);
        Bench::scalars(&Type::I32, &[Exact(0x9000), Exact(0xffff_0000)])
            .apply(Op::Intrinsic(name), halves)
            .run()
            .unwrap()
    };
    assert_eq!(pack(CvtPkI16), [Exact(0x7fff), Exact(0x8000)]);
    assert_eq!(pack(CvtPkU16), [Exact(0x9000), Exact(0xffff)]);
}

#[test]
fn dot_products_extend_and_clamp() {
    let dot = |name, sum, clamp| words(name, &[0xff02, 0x0303, sum]).constant(3, Type::I1, clamp).value();
    assert_eq!(dot(Sdot4, 10, 0), Exact(13));
    assert_eq!(dot(Udot4, 10, 0), Exact(781));
    assert_eq!(dot(Sdot8, 10, 0), Exact(13));
    assert_eq!(dot(Udot8, 10, 0), Exact(61));
    assert_eq!([dot(Udot4, !0, 0), dot(Udot4, !0, 1)], [Exact(770), Exact(0xffff_ffff)]);
    assert_eq!([dot(Sdot4, !0 >> 1, 0), dot(Sdot4, !0 >> 1, 1)], [Exact(0x8000_0002), Exact(0x7fff_ffff)]);
    let mixed = |name, first, second| {
        words(name, &[0xff, 0xfe, 0])
            .constant(0, Type::I1, first)
            .constant(2, Type::I1, second)
            .constant(5, Type::I1, 1)
            .value()
    };
    assert_eq!([mixed(Sudot4, 1, 0), mixed(Sudot4, 0, 1)], [Exact(0xffff_ff02), Exact(0xffff_fe02)]);
    assert_eq!(mixed(Sudot8, 1, 0), Exact(0xffff_ffe3));

    // The first partial sum is past the limit, and the second product brings it back.
    let pair = Type::Vector(Scalar::Int(16), 2);
    let arguments: [(Type, &[Lane]); 3] =
        [(pair.clone(), &[Exact(5), Exact(0xffff)]), (pair, &[Exact(1), Exact(9)]), (Type::I32, &[Exact(0x7fff_ffff)])];
    let dot2 = |name| Bench::new(&arguments).apply(Op::Intrinsic(name), Type::I32).constant(3, Type::I1, 1).value();
    assert_eq!([dot2(Sdot2), dot2(Udot2)], [Exact(0x7fff_fffb), Exact(0x7fff_ffff + 5 + 9 * 0xffff)]);
}

#[test]
fn a_partly_known_input_hides_no_poison_and_no_undefined_behaviour() {
    let ty = Type::int(3);
    let states =
        (0..8).flat_map(|unknown| (0..8).filter(move |bits| bits & unknown == 0).map(move |bits| (bits, unknown)));
    let members = |(bits, unknown): (u128, u128)| (0..8).filter(move |value| value & !unknown == bits);
    let flags = [Flags::NUW, Flags::NSW, Flags::EXACT | Flags::DISJOINT];
    for (op, flags) in
        [Add, Sub, Mul, UDiv, SDiv, Shl, AShr, Or].into_iter().flat_map(|op| flags.map(|flags| (op, flags)))
    {
        let harm = |a, b| match Bench::scalars(&ty, &[a, b]).apply(Op::Binary(op), ty.clone()).flags(flags).run() {
            Ok(value) => u8::from(matches!(value[0], Lane::Poison(_))),
            Err(_) => 2,
        };
        let exact: Vec<u8> = (0..64).map(|pair| harm(Exact(pair / 8), Exact(pair % 8))).collect();
        for (a, b) in states.clone().flat_map(|a| states.clone().map(move |b| (a, b))) {
            let worst =
                members(a).flat_map(|a| members(b).map(move |b| a * 8 + b)).map(|pair| exact[pair as usize]).max();
            let blurred = harm(Lane::partly(a.0, a.1, UNSET), Lane::partly(b.0, b.1, UNSET));
            assert!(Some(blurred) >= worst, "{op:?} {flags:?} {a:?} {b:?}");
        }
    }
}
