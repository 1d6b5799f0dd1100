//! Steps that chain plain integer operations on earlier results. None can make poison.

use crate::generate::builder::{Builder, Value};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{IntPredicate, Intrinsic, Scalar, Type};

/// Sums and products keep more of their operands' bits than `and` and `or`, so errors reach a store.
pub const TOTAL_OPERATIONS: &[(u32, BinaryOp)] = &[(5, Add), (4, Sub), (4, Mul), (3, Xor), (2, And), (2, Or)];

const MIN_MAX: &[Intrinsic] = &[Intrinsic::Smax, Intrinsic::Smin, Intrinsic::Umax, Intrinsic::Umin];

/// The type and the unit of a step.
fn setting(b: &mut Builder) -> (Type, u32, bool) {
    let ty = b.int_type();
    let bits = ty.scalar().map_or(0, Scalar::bits);
    (ty, bits, b.goes_scalar())
}

/// One to three operations in a chain, which the backend may fuse.
pub fn binary(b: &mut Builder) {
    let (ty, _, uniform) = setting(b);
    let [left, right] = b.pair(&ty, uniform);
    let op = b.dice.weighted(TOTAL_OPERATIONS);
    let mut result = b.binary(op, left, right);
    for _ in 0..b.dice.below(3) {
        let (op, other) = (b.dice.weighted(TOTAL_OPERATIONS), b.operand(&ty, uniform));
        result = b.binary(op, result, other);
    }
    b.offer(result);
}

/// An operation on narrowed operands, then perhaps an accumulation or the high part.
pub fn narrowed(b: &mut Builder) {
    let (ty, bits, uniform) = setting(b);
    let [left, right] = b.narrowed_pair(&ty, uniform);
    let result = if b.dice.percent(15) {
        let intrinsic = b.dice.pick(MIN_MAX);
        b.call(intrinsic, &[left, right], ty.clone())
    } else {
        let op = b.dice.weighted(&[(8, Mul), (3, Add), (2, Sub), (1, Or), (1, Xor)]);
        b.binary(op, left, right)
    };
    let result = match b.dice.below(5) {
        0 | 1 => {
            let addend = b.operand(&ty, uniform);
            b.binary(Add, result, addend)
        }
        2 => {
            let op = b.dice.pick(&[LShr, AShr]);
            b.binary_with(op, result, (bits / 2).into())
        }
        _ => result,
    };
    b.offer(result);
}

pub fn compare(b: &mut Builder) {
    let (ty, _, uniform) = setting(b);
    let [left, right] = if b.dice.percent(25) { b.narrowed_pair(&ty, uniform) } else { b.pair(&ty, uniform) };
    let predicate = b.dice.pick(IntPredicate::ALL);
    let result = b.compare(predicate, left, right);
    b.offer(result);
}

/// Arithmetic on `i1`, which lives in lane masks; then perhaps as a carry.
pub fn boolean(b: &mut Builder) {
    let uniform = b.goes_scalar();
    let [left, right] = b.pair(&Type::I1, uniform);
    let op = b.dice.pick(&[And, And, Or, Or, Xor, Xor, Add, Sub, Mul]);
    let mut result = b.binary(op, left, right);
    if b.dice.percent(25) {
        result = b.binary_with(Xor, result, 1);
    }
    if b.dice.percent(40) {
        result = add_flag(b, result, uniform);
    }
    b.offer(result);
}

fn add_flag(b: &mut Builder, flag: Value, uniform: bool) -> Value {
    let ty = b.int_type();
    let sum = b.variable(&ty, uniform);
    let carry = b.resize(flag, b.scalar(sum).bits());
    let op = b.dice.pick(&[Add, Sub]);
    b.binary(op, sum, carry)
}

pub fn select(b: &mut Builder) {
    let (ty, _, uniform) = setting(b);
    let [then, otherwise] = b.pair(&ty, uniform);
    let condition = if b.dice.percent(30) {
        // Most of these are a minimum or a maximum.
        let predicate = b.dice.pick(IntPredicate::ALL);
        b.compare(predicate, then, otherwise)
    } else {
        let uniform = uniform || b.dice.percent(15);
        b.variable(&Type::I1, uniform)
    };
    let result = b.select(condition, then, otherwise);
    b.offer(result);
}

pub fn cast(b: &mut Builder) {
    let (ty, bits, uniform) = setting(b);
    let value = b.variable(&ty, uniform);
    let width = if b.dice.percent(10) { 1 } else { b.width() };
    let result = b.resize(value, if width != bits { width } else { bits / 2 });
    b.offer(result);
}
