//! What copies keep, and what unknown conditions and indices leave.

use super::*;

const SYMBOL: Lane = Lane::Symbol { id: 1, why: Omission::AtomicOrder };

fn select(ty: Type, condition: Lane, then: Lane, otherwise: Lane) -> Bench {
    Bench::new(&[(Type::I1, &[condition]), (ty.clone(), &[then]), (ty.clone(), &[otherwise])]).apply(Op::Select, ty)
}

#[test]
fn an_exact_condition_copies_any_state() {
    for value in [SYMBOL, Lane::Address(5 << 64 | 8), Exact(5 << 64), Lane::open(64, UNSET)] {
        assert_eq!(select(Type::pointer(Space::Flat), Exact(1), value, Lane::POISON).value(), value);
        assert_eq!(select(Type::pointer(Space::Flat), Exact(0), Lane::POISON, value).value(), value);
    }
}

#[test]
fn an_unknown_condition_leaves_what_the_arms_share() {
    let open = Lane::open(1, UNSET);
    assert_eq!(select(Type::I8, open, Exact(5), Exact(5)).value(), Exact(5));
    assert_eq!(select(Type::I8, open, Exact(5), Exact(7)).value(), Lane::partly(5, 2, UNSET));
    assert_eq!(select(Type::I8, open, Exact(5), Lane::POISON).value(), Lane::Poison(UNSET));
    assert_eq!(select(Type::I8, Lane::POISON, Exact(5), Exact(5)).value(), Lane::POISON);
    assert_eq!(select(Type::F32, Lane::open(1, FREEDOM), single(1.0), single(2.0)).value(), between(1.0, 2.0));
}

#[test]
fn flags_on_a_select_apply() {
    assert_eq!(select(Type::F32, Exact(1), single(0.0), single(1.0)).flags(Flags::NSZ).value(), between(-0.0, 0.0));
    assert_eq!(select(Type::F32, Exact(1), single(1.0), single(f32::NAN)).flags(Flags::NNAN).value(), Lane::POISON);
    assert_eq!(select(Type::F32, Exact(1), single(1.0), Lane::POISON).flags(Flags::NNAN).value(), single(1.0));
}

#[test]
fn freeze_opens_poison_alone() {
    let freeze = |value| Bench::scalars(&Type::I8, &[value]).apply(Op::Freeze, Type::I8).value();
    assert_eq!([freeze(Lane::POISON), freeze(SYMBOL)], [Lane::open(8, Omission::Poison), SYMBOL]);
}

#[test]
fn indices_past_the_end_give_poison() {
    let vector = (Type::Vector(Scalar::Int(8), 3), &[Exact(4), Exact(6), SYMBOL][..]);
    let extract =
        |index| Bench::new(&[vector.clone(), (Type::I8, &[index])]).apply(Op::ExtractElement, Type::I8).value();
    assert_eq!([extract(Exact(2)), extract(Exact(3))], [SYMBOL, Lane::POISON]);
    assert_eq!(extract(Lane::partly(0, 1, UNSET)), Lane::partly(4, 2, UNSET));
    assert_eq!(extract(Lane::partly(0, 3, UNSET)), Lane::Poison(UNSET));
    let insert = Bench::new(&[vector.clone(), (Type::I8, &[Exact(0)]), (Type::I8, &[Exact(3)])]);
    assert_eq!(insert.apply(Op::InsertElement, vector.0.clone()).run().unwrap(), [Lane::POISON; 3]);
}

#[test]
fn bitcasts_keep_poison_to_the_elements_that_it_touches() {
    let cast = |from, to| {
        let elements = [Exact(1), Lane::partly(0, 1, UNSET), Lane::POISON, Exact(0)];
        let bench = Bench::new(&[(Type::Vector(Scalar::Int(from), 4), &elements)]);
        bench.apply(Op::Cast(CastOp::Bitcast), Type::Vector(Scalar::Int(to), 2)).run().unwrap()
    };
    assert_eq!(cast(8, 16), [Lane::partly(1, 0x100, UNSET), Lane::POISON]);
    assert_eq!(cast(4, 8), [Lane::POISON; 2]);
}

#[test]
fn bytes_round_trip() {
    let value = Lane::partly(0x1234, 0x00c0, UNSET);
    let (bytes, defined) = value.to_bytes(13);
    assert_eq!((&bytes[..2], &defined[..3]), (&[0x34, 0x12][..], &[0x3f, 0x1f, 0][..]));
    assert_eq!(Lane::from_bytes(13, &bytes[..2], &defined[..2], UNSET), value);
}
