//! Steps that compute within a lane. None can make poison, and none is guarded against more than it must be.

use crate::generate::builder::{Builder, Value};
use crate::generate::layout::Domain;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{CastOp, Float, FloatPredicate, IntPredicate, Intrinsic, Op, Scalar, Type, sign_extend};

/// Sums and products keep more of their operands' bits than `and` and `or`, so errors reach a store.
pub const TOTAL_OPERATIONS: &[(u32, BinaryOp)] = &[(5, Add), (4, Sub), (4, Mul), (3, Xor), (2, And), (2, Or)];

const DIVISIONS: &[BinaryOp] = &[UDiv, SDiv, URem, SRem];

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

/// A shift, then perhaps what makes it a bit field or a fused operation.
pub fn shift(b: &mut Builder) {
    let (ty, bits, uniform) = setting(b);
    let (value, amount) = (b.variable(&ty, uniform), b.shift_amount(&ty, uniform));
    let op = b.dice.pick(&[Shl, LShr, AShr]);
    let shifted = b.binary(op, value, amount);
    let result = match b.dice.below(4) {
        0 if op != Shl => {
            let width = b.narrower_width(bits);
            b.binary_with(And, shifted, (1 << width) - 1)
        }
        0 | 1 => {
            let (op, other) = (b.dice.pick(&[Add, Or, Xor]), b.variable(&ty, uniform));
            b.binary(op, shifted, other)
        }
        _ => shifted,
    };
    b.offer(result);
}

pub fn division(b: &mut Builder) {
    let (ty, bits, uniform) = setting(b);
    let op = b.dice.pick(DIVISIONS);
    let signed = matches!(op, SDiv | SRem);
    let (dividend, divisor) = match b.dice.below(8) {
        0 | 1 if bits > 8 => (b.variable(&ty, uniform), safe_constant_divisor(b, bits)),
        2 if !signed && bits >= 8 && bits.is_power_of_two() => {
            (b.operand(&ty, uniform), b.input(Scalar::Int(bits), Domain::NonZero, uniform))
        }
        3 | 4 => {
            let (dividend, divisor) = (b.variable(&ty, uniform), b.variable(&ty, uniform));
            (dividend, guarded_divisor(b, divisor, signed.then_some(dividend)))
        }
        _ => {
            let [dividend, divisor] = b.narrowed_pair(&ty, uniform);
            (dividend, guarded_divisor(b, divisor, None))
        }
    };
    let result = b.binary(op, dividend, divisor);
    b.offer(result);
}

/// Neither 0 nor -1 in more than 8 bits.
fn safe_constant_divisor(b: &mut Builder, bits: u32) -> Value {
    let power = 1i64 << b.dice.between(2, bits - 2);
    let small = i64::from(b.dice.between(2, 255));
    let divisor = b.dice.pick(&[3, 7, 10, small, small, power, power - 1, power + 1]) * b.dice.pick(&[1, 1, 1, -1]);
    b.literal(Type::int(bits), divisor)
}

/// Replaces the divisor by 1 where it is zero, or where it would overflow with a signed dividend.
fn guarded_divisor(b: &mut Builder, divisor: Value, signed_dividend: Option<Value>) -> Value {
    let mut undefined = b.compare_with(IntPredicate::Eq, divisor, 0);
    if let Some(dividend) = signed_dividend {
        let least = b.compare_with(IntPredicate::Eq, dividend, 1 << (b.scalar(dividend).bits() - 1));
        let minus_one = b.compare_with(IntPredicate::Eq, divisor, -1);
        let overflows = b.binary(And, least, minus_one);
        undefined = b.binary(Or, undefined, overflows);
    }
    let one = b.literal(b.ty(divisor), 1);
    b.select(undefined, one, divisor)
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

/// Alone, or nested as in a three-way minimum or a clamp.
pub fn min_max(b: &mut Builder) {
    let (ty, bits, uniform) = setting(b);
    let value = b.variable(&ty, uniform);
    let (signed, larger) = (b.dice.percent(55), b.dice.percent(50));
    let extreme = |b: &mut Builder, larger: bool, operands: [Value; 2]| {
        let signed = signed ^ b.dice.percent(6);
        b.call(MIN_MAX[2 * usize::from(!signed) + usize::from(!larger)], &operands, ty.clone())
    };
    let result = match b.dice.below(8) {
        0 => {
            let least_is_poison = b.literal(Type::I1, 0);
            b.call(Intrinsic::Abs, &[value, least_is_poison], ty.clone())
        }
        1..=3 => {
            let mut bounds = [b.constant_bits(&ty), b.constant_bits(&ty)];
            bounds.sort_by_key(|&bound| if signed { sign_extend(bound.into(), bits) } else { bound.into() });
            // A clamp's bounds are sometimes the wrong way round.
            if larger == b.dice.percent(10) {
                bounds.reverse();
            }
            let [first, second] = bounds.map(|bound| b.literal(ty.clone(), bound as i64));
            let inner = extreme(b, larger, [value, first]);
            extreme(b, !larger, [inner, second])
        }
        shape => {
            let other = b.operand(&ty, uniform);
            let inner = extreme(b, larger, [value, other]);
            match shape {
                4 => {
                    let third = b.operand(&ty, uniform);
                    extreme(b, larger, [inner, third])
                }
                // The median of three.
                5 => {
                    let (opposite, third) = (extreme(b, !larger, [value, other]), b.operand(&ty, uniform));
                    let middle = extreme(b, !larger, [inner, third]);
                    extreme(b, larger, [opposite, middle])
                }
                _ => inner,
            }
        }
    };
    b.offer(result);
}

/// Counting, reversing and rotating bits.
pub fn bits(b: &mut Builder) {
    use Intrinsic::*;
    let (ty, bits, uniform) = setting(b);
    let value = b.variable(&ty, uniform);
    let result = match b.dice.pick(&[Ctpop, Ctlz, Cttz, Bitreverse, Bswap, Fshl, Fshr]) {
        intrinsic @ (Ctlz | Cttz) => {
            let zero_is_poison = b.dice.percent(35);
            let flag = b.literal(Type::I1, zero_is_poison.into());
            let count = b.call(intrinsic, &[value, flag], ty.clone());
            if zero_is_poison {
                let is_zero = b.compare_with(IntPredicate::Eq, value, 0);
                let instead = b.dice.pick(&[-1, bits.into(), 0]);
                let instead = b.literal(ty, instead);
                b.select(is_zero, instead, count)
            } else {
                count
            }
        }
        intrinsic @ (Fshl | Fshr) => {
            let low = if b.dice.percent(35) { value } else { b.operand(&ty, uniform) };
            let amount = b.operand(&ty, uniform);
            b.call(intrinsic, &[value, low, amount], ty)
        }
        Bswap if bits % 16 != 0 => b.call(Bitreverse, &[value], ty),
        intrinsic => b.call(intrinsic, &[value], ty),
    };
    b.offer(result);
}

pub fn overflow(b: &mut Builder) {
    use Intrinsic::*;
    let (ty, _, uniform) = setting(b);
    let operands = b.pair(&ty, uniform);
    let intrinsic = b.dice.weighted(&[
        (3, UaddWithOverflow),
        (3, UsubWithOverflow),
        (2, SaddWithOverflow),
        (2, SsubWithOverflow),
        (1, UmulWithOverflow),
        (1, SmulWithOverflow),
    ]);
    let both = b.call(intrinsic, &operands, Type::structure([ty.clone(), Type::I1]));
    if b.dice.percent(80) {
        let result = b.emit(Op::ExtractValue(vec![0]), &[both], ty);
        b.offer(result);
    }
    let flag = b.emit(Op::ExtractValue(vec![1]), &[both], Type::I1);
    let result = if b.dice.percent(30) { add_flag(b, flag, uniform) } else { flag };
    b.offer(result);
}

pub fn saturating(b: &mut Builder) {
    use Intrinsic::*;
    let (ty, _, uniform) = setting(b);
    let intrinsic =
        b.dice.weighted(&[(3, SaddSat), (3, UaddSat), (3, SsubSat), (3, UsubSat), (1, SshlSat), (1, UshlSat)]);
    let operands = match intrinsic {
        SshlSat | UshlSat => [b.variable(&ty, uniform), b.shift_amount(&ty, uniform)],
        _ => b.pair(&ty, uniform),
    };
    let result = b.call(intrinsic, &operands, ty);
    b.offer(result);
}

/// A sum may be any NaN, so it is only added to, compared, selected or stored.
pub fn float_add(b: &mut Builder) {
    let format = b.dice.weighted(&[(6, Float::Single), (2, Float::Double), (1, Float::Half)]);
    let waiting = b.waiting(|b, value| matches!(b.scalar(value), Scalar::Float(_)));
    let (ty, uniform) = (waiting.map_or(Type::float(format), |value| b.ty(value)), b.goes_scalar());
    let left = if waiting.is_none() && b.dice.percent(40) {
        let bits = b.variable(&Type::int(format.bits()), uniform);
        b.cast(CastOp::Bitcast, bits, ty.clone())
    } else {
        b.variable(&ty, uniform)
    };
    let right = b.operand(&ty, uniform);
    let sum = b.binary(FAdd, left, right);
    b.offer(sum);
    if b.dice.percent(20) {
        let (predicate, other) = (b.dice.pick(&FloatPredicate::ALL[1..15]), b.operand(&ty, uniform));
        let order = b.emit(Op::FCmp(predicate), &[sum, other], Type::I1);
        b.offer(order);
    }
}
