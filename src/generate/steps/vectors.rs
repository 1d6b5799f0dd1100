//! Steps that build vectors, move their elements about, and take them apart.

use super::idioms;
use crate::generate::builder::{Builder, Value};
use crate::generate::layout::Domain;
use crate::ir::{BinaryOp, CastOp, Constant, Float, IntPredicate, Intrinsic, Op, Operand, Scalar, Type};

const ELEMENTS: &[(u32, Scalar)] = &[
    (5, Scalar::Int(32)),
    (5, Scalar::Int(16)),
    (5, Scalar::Int(8)),
    (2, Scalar::Int(64)),
    (4, Scalar::Float(Float::Half)),
    (4, Scalar::Float(Float::Single)),
    (1, Scalar::Float(Float::Double)),
];

/// Sixteen registers.
const MAX_BITS: u32 = 512;

pub fn short_of(b: &mut Builder, scalar: Scalar) -> Type {
    Type::Vector(scalar, b.dice.weighted(&[(4, 2), (2, 3), (3, 4)]))
}

fn long_of(b: &mut Builder, scalar: Scalar, lengths: &[u32]) -> Type {
    Type::Vector(scalar, b.dice.pick(lengths).min(MAX_BITS / scalar.bits()))
}

/// An idiom on two 16-bit elements, which have instructions of their own.
pub fn packed(b: &mut Builder) {
    let scalar = b.dice.pick(&[Scalar::Int(16), Scalar::Float(Float::Half)]);
    let length = b.dice.weighted(&[(12, 2), (1, 3), (2, 4)]);
    let ty = Type::Vector(scalar, length);
    if b.dice.percent(55) { idioms::of_family_in(b, "packed", ty) } else { idioms::any_in(b, ty) }
}

pub fn elementwise(b: &mut Builder) {
    let scalar = b.dice.weighted(ELEMENTS);
    let ty = if b.dice.percent(8) { long_of(b, scalar, &[5, 6, 8]) } else { short_of(b, scalar) };
    idioms::any_in(b, ty);
}

pub fn rearrange_short(b: &mut Builder) {
    let scalar = b.dice.weighted(ELEMENTS);
    let ty = short_of(b, scalar);
    rearrange(b, &ty);
}

/// Long vectors are indexed through `m0`, in a loop if the index is divergent.
pub fn rearrange_long(b: &mut Builder) {
    let scalar = b.dice.weighted(ELEMENTS);
    let ty = long_of(b, scalar, &[5, 6, 7, 8, 8, 8, 9, 12, 16, 16, 16, 32]);
    rearrange(b, &ty);
}

fn rearrange(b: &mut Builder, ty: &Type) {
    let uniform = b.goes_scalar();
    let is_built = ty.vector_length() <= 4 && b.dice.percent(30);
    let mut vector = if is_built { build(b, ty, uniform) } else { b.fresh(ty, uniform, &[]) };
    // The bits of a NaN are open.
    let mut is_open = false;
    for _ in 0..b.dice.between(u32::from(!is_built), 2) {
        vector = match b.dice.below(8) {
            0..=2 => shuffle(b, vector, uniform),
            3..=5 => {
                let (element, index) = (b.operand(&Type::Scalar(b.scalar(vector)), uniform), index(b, vector, uniform));
                b.emit(Op::InsertElement, &[vector, element, index], b.ty(vector))
            }
            6 => {
                let (other, condition) = (b.operand(&b.ty(vector), uniform), b.variable(&Type::I1, uniform));
                b.select(condition, vector, other)
            }
            _ => {
                is_open |= matches!(b.scalar(vector), Scalar::Float(_));
                regroup(b, vector)
            }
        };
    }
    let (scalar, length) = (b.scalar(vector), b.ty(vector).vector_length());
    let is_float = matches!(scalar, Scalar::Float(_));
    let result = match b.dice.below(10) {
        0..=3 => {
            let index = index(b, vector, uniform);
            b.emit(Op::ExtractElement, &[vector, index], Type::Scalar(scalar))
        }
        4 | 5 if length <= 8 => {
            is_open |= is_float;
            reduce(b, vector, uniform)
        }
        6 if scalar.bits() * length <= 64 => {
            is_open |= is_float;
            b.cast(CastOp::Bitcast, vector, Type::int(scalar.bits() * length))
        }
        7 if !is_float && length <= 8 => truth(b, vector, uniform),
        _ => vector,
    };
    if is_open { b.observe(result) } else { b.show(result) }
}

fn build(b: &mut Builder, ty: &Type, uniform: bool) -> Value {
    let element = ty.member(0).expect("a vector has members");
    let elements: Vec<Value> = (0..ty.vector_length()).map(|_| b.operand(&element, uniform)).collect();
    from_elements(b, &elements)
}

pub fn from_elements(b: &mut Builder, elements: &[Value]) -> Value {
    let ty = Type::Vector(b.scalar(elements[0]), elements.len() as u32);
    let empty = b.value(Operand::Constant(Constant::poison(ty.clone())));
    (0..).zip(elements).fold(empty, |vector, (index, &element)| {
        let index = b.literal(Type::I32, index);
        b.emit(Op::InsertElement, &[vector, element, index], ty.clone())
    })
}

/// The same elements in another order, perhaps with repeats.
pub fn swizzle(b: &mut Builder, vector: Value) -> Value {
    let ty = b.ty(vector);
    let mask = (0..ty.vector_length()).map(|_| Some(b.dice.below(ty.vector_length()))).collect();
    let unused = b.value(Operand::Constant(Constant::poison(ty.clone())));
    b.emit(Op::Shuffle(mask), &[vector, unused], ty)
}

fn shuffle(b: &mut Builder, vector: Value, uniform: bool) -> Value {
    let (ty, scalar) = (b.ty(vector), b.scalar(vector));
    let (old, other) = (ty.vector_length(), b.operand(&ty, uniform));
    let length = b.dice.pick(&[old, old, old, 2 * old, old / 2, 3, 4]).clamp(2, (MAX_BITS / scalar.bits()).min(32));
    let (pattern, start) = (b.dice.below(8), b.dice.below(2 * old));
    let source = |index: u32| match pattern {
        0 => start + index,
        1 => start + 2 * index,
        2 => start + 2 * old * length - index,
        3 => index / 2 + index % 2 * old,
        4 => index + b.dice.below(2) * old,
        _ => b.dice.below(2 * old),
    };
    let mask = (0..length).map(source).map(|source| Some(source % (2 * old))).collect();
    b.emit(Op::Shuffle(mask), &[vector, other], Type::Vector(scalar, length))
}

/// The same bits as other elements, if they make between 2 and 32.
fn regroup(b: &mut Builder, vector: Value) -> Value {
    let (bits, scalar) = (b.scalar(vector).bits() * b.ty(vector).vector_length(), b.dice.weighted(ELEMENTS));
    let length = bits / scalar.bits();
    if bits % scalar.bits() != 0 || !(2..=32).contains(&length) {
        return vector;
    }
    b.cast(CastOp::Bitcast, vector, Type::Vector(scalar, length))
}

/// An index that is in range. A constant part of a variable one is folded into the register's number.
fn index(b: &mut Builder, vector: Value, uniform: bool) -> Value {
    let (length, uniform) = (b.ty(vector).vector_length(), uniform || b.dice.percent(35));
    let (ty, constant) = (b.dice.weighted(&[(8, Type::I32), (1, Type::I64), (1, Type::I16)]), b.dice.below(length));
    match b.dice.below(8) {
        0..=2 => b.literal(ty, constant.into()),
        3 | 4 => b.input(ty.scalar().expect("an integer"), Domain::Below(length), uniform),
        5 => {
            let base = b.input(Scalar::Int(32), Domain::Below(length - constant), uniform);
            b.binary_with(BinaryOp::Add, base, constant.into())
        }
        _ => {
            let any = b.variable(&ty, uniform);
            b.binary_with(BinaryOp::And, any, (1 << length.ilog2()) - 1)
        }
    }
}

fn reduce(b: &mut Builder, vector: Value, uniform: bool) -> Value {
    use Intrinsic::*;
    let ty = Type::Scalar(b.scalar(vector));
    let all: &[Intrinsic] = match b.scalar(vector) {
        Scalar::Float(_) => &[
            VectorReduceFadd,
            VectorReduceFmul,
            VectorReduceFmax,
            VectorReduceFmin,
            VectorReduceFmaximum,
            VectorReduceFminimum,
        ],
        _ => &[
            VectorReduceAdd,
            VectorReduceMul,
            VectorReduceAnd,
            VectorReduceOr,
            VectorReduceXor,
            VectorReduceSmax,
            VectorReduceSmin,
            VectorReduceUmax,
            VectorReduceUmin,
        ],
    };
    let llvm = b.menu.capabilities.llvm_major;
    let known: Vec<Intrinsic> = all.iter().copied().filter(|&it| idioms::compiles_since(it) <= llvm).collect();
    match b.dice.pick(&known) {
        ordered @ (VectorReduceFadd | VectorReduceFmul) => {
            let start = b.operand(&ty, uniform);
            b.call(ordered, &[start, vector], ty)
        }
        intrinsic => b.call(intrinsic, &[vector], ty),
    }
}

/// Compares the elements, and gathers the answers into one integer.
fn truth(b: &mut Builder, vector: Value, uniform: bool) -> Value {
    let (other, predicate) = (b.operand(&b.ty(vector), uniform), b.dice.pick(IntPredicate::ALL));
    let answers = b.compare(predicate, vector, other);
    match b.dice.below(3) {
        0 => b.cast(CastOp::Bitcast, answers, Type::int(b.ty(vector).vector_length())),
        1 => reduce(b, answers, uniform),
        _ => {
            let index = index(b, answers, uniform);
            b.emit(Op::ExtractElement, &[answers, index], Type::I1)
        }
    }
}
