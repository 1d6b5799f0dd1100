//! Mutations that put something between a value and one of its uses.

use super::mutator::{Mutator, Use};
use crate::ir::edit::binary_operations;
use crate::ir::{BinaryOp, CastOp, Float, Intrinsic, Op, Operand, Scalar, Type, low_mask};

/// The widths around which the backend changes instructions.
const NARROW_WIDTHS: [u32; 12] = [1, 7, 8, 8, 15, 16, 16, 23, 24, 25, 31, 32];

pub const FLOATS: [Scalar; 3] =
    [Scalar::Float(Float::Half), Scalar::Float(Float::Single), Scalar::Float(Float::Double)];

fn use_of_value(m: &mut Mutator) -> Option<Use> {
    m.operand_use(|operand, _| operand.value().is_some())
}

pub fn operation(m: &mut Mutator) -> Option<()> {
    let mut place = use_of_value(m)?;
    let mut operands = vec![place.operand.clone(), m.partner(&mut place.cursor, &place.ty)];
    if m.percent(25) {
        operands.reverse();
    }
    let op = if m.percent(15) {
        let is_uniform = m.rng.bool();
        operands.insert(0, m.condition(&mut place.cursor, is_uniform)?);
        Op::Select
    } else {
        // The plainer ones come first, and fuse with more of their neighbours.
        let all = binary_operations(&place.ty);
        let last = m.rng.usize(..all.len());
        m.pick(&all[..=last])
    };
    let result = m.emit_guarded(&mut place.cursor, op, &mut operands, &place.ty)?;
    m.set(&place, result)
}

/// To another type and back.
pub fn cast_pair(m: &mut Mutator) -> Option<()> {
    let mut place = use_of_value(m)?;
    let (cursor, scalar) = (&mut place.cursor, place.ty.scalar()?);
    let result = if matches!(scalar, Scalar::Float(_)) && m.rng.bool() {
        let other = m.pick(&FLOATS);
        let there = m.resize(cursor, place.operand.clone(), other, false)?;
        m.resize(cursor, there, scalar, false)?
    } else {
        let bits = scalar.bits() * place.ty.vector_length();
        let part = m.pick(&[8, 16, 16, 32, 32, 64]);
        let element = FLOATS.into_iter().find(|float| float.bits() == part && m.percent(30));
        let other = match (element.unwrap_or(Scalar::Int(part)), bits / part) {
            _ if !bits.is_multiple_of(part) || !scalar.bits().is_multiple_of(8) => return None,
            (element, 1) => Type::Scalar(element),
            (element, length) => Type::Vector(element, length),
        };
        let mut there = m.emit(cursor, Op::Cast(CastOp::Bitcast), std::slice::from_ref(&place.operand), &other);
        // With nothing in between, the pair is gone before instructions are selected.
        if let Some(Scalar::Int(_)) = other.scalar() {
            let (op, partner) =
                (m.pick(&[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor, BinaryOp::Add]), m.constant(&other));
            there = m.binary(cursor, op, there, partner);
        } else {
            there = m.emit(cursor, Op::FNeg, &[there], &other);
        }
        m.emit(cursor, Op::Cast(CastOp::Bitcast), &[there], &place.ty)
    };
    m.set(&place, result)
}

/// Tells the compiler that an integer has few significant bits, in one of the ways that it recognizes.
pub fn narrowing(m: &mut Mutator) -> Option<()> {
    use BinaryOp::*;
    let mut place = m.operand_use(|it, ty| it.value().is_some() && matches!(ty.scalar(), Some(Scalar::Int(2..))))?;
    let (cursor, value, bits) = (&mut place.cursor, place.operand.clone(), place.ty.scalar()?.bits());
    let width = m.rng.choice(NARROW_WIDTHS.into_iter().filter(|&width| width < bits).collect::<Vec<_>>())?;
    let (is_signed, dropped) = (m.rng.bool(), u128::from(bits - width));
    let result = match m.rng.u32(..4) {
        0 => m.binary_with(cursor, if is_signed { AShr } else { LShr }, value, dropped),
        1 if is_signed => {
            let raised = m.binary_with(cursor, Shl, value, dropped);
            m.binary_with(cursor, AShr, raised, dropped)
        }
        1 => m.binary_with(cursor, And, value, low_mask(width)),
        _ => {
            let narrow = m.resize(cursor, value, Scalar::Int(width), false)?;
            m.resize(cursor, narrow, Scalar::Int(bits), is_signed)?
        }
    };
    m.set(&place, result)
}

/// For floats, mostly what becomes a source modifier.
pub fn unary(m: &mut Mutator) -> Option<()> {
    use Intrinsic::*;
    let prefers_floats = m.percent(70);
    let is_float = |it: &Operand, ty: &Type| it.value().is_some() && matches!(ty.scalar(), Some(Scalar::Float(_)));
    let mut place = prefers_floats.then(|| m.operand_use(is_float)).flatten().or_else(|| use_of_value(m))?;
    let (fabs, value) = (Op::Intrinsic(Fabs), place.operand.clone());
    let result = match place.ty.scalar()? {
        Scalar::Float(_) => {
            let others = [Op::Intrinsic(Canonicalize), Op::Intrinsic(Floor), Op::Freeze];
            let ops = match m.rng.u32(..8) {
                0..3 => vec![Op::FNeg],
                3..5 => vec![fabs],
                5 => vec![fabs, Op::FNeg],
                _ => vec![m.pick(&others)],
            };
            ops.into_iter().fold(value, |value, op| m.emit(&mut place.cursor, op, &[value], &place.ty))
        }
        _ => {
            let (zero, ones) = (Operand::bits(place.ty.clone(), 0), Operand::bits(place.ty.clone(), u128::MAX));
            let (op, operands) = m.pick(&[
                (Op::Binary(BinaryOp::Xor), vec![value.clone(), ones]),
                (Op::Binary(BinaryOp::Sub), vec![zero, value.clone()]),
                (Op::Intrinsic(Abs), vec![value.clone(), Operand::bits(Type::I1, 0)]),
                (Op::Intrinsic(Ctpop), vec![value.clone()]),
                (Op::Intrinsic(Bitreverse), vec![value.clone()]),
                (Op::Freeze, vec![value]),
            ]);
            m.emit(&mut place.cursor, op, &operands, &place.ty)
        }
    };
    m.set(&place, result)
}
