//! Integer divisions, which are guarded against nothing but what is undefined.

use super::vectors;
use crate::generate::builder::{Builder, Value};
use crate::generate::layout::Domain;
use crate::ir::BinaryOp::*;
use crate::ir::{Flags, IntPredicate, Scalar, Type};

/// A division takes the float path up to 24 bits, and the short path up to 32.
const WIDTHS: &[u32] = &[8, 8, 9, 15, 16, 16, 17, 22, 23, 23, 24, 24, 24, 24, 25, 31, 31, 31, 32, 32, 32, 33];

pub fn short(b: &mut Builder) {
    let bits = if b.dice.percent(60) { 32 } else { b.width().min(32) };
    let ty = if b.dice.percent(6) {
        vectors::short_of(b, Scalar::Int(bits.next_power_of_two().max(8)))
    } else {
        Type::int(bits)
    };
    divide(b, &ty, 60);
}

/// One that stays long expands to hundreds of instructions, so most are narrowed.
pub fn long(b: &mut Builder) {
    let bits = b.dice.weighted(&[(12, 64), (1, 48), (1, 33)]);
    divide(b, &Type::int(bits), 75);
}

fn divide(b: &mut Builder, ty: &Type, percent_narrowed: u32) {
    let (bits, uniform) = (ty.scalar().map_or(0, Scalar::bits), b.goes_scalar());
    let signed = b.dice.percent(50);
    let widths = &WIDTHS[..WIDTHS.partition_point(|&width| width < bits)];
    let is_narrowed = !widths.is_empty() && b.dice.percent(percent_narrowed);
    let (mut width, mut extends_sign) = (0, signed ^ b.dice.percent(25));
    let dividend = if is_narrowed {
        width = b.dice.pick(widths);
        b.narrowed(ty, width, extends_sign, uniform)
    } else if b.dice.percent(10) {
        b.constant(ty)
    } else {
        b.fresh(ty, uniform, &[])
    };
    let divisor = match b.dice.below(12) {
        0..=2 if bits >= 8 => constant_divisor(b, ty),
        3 if !signed => {
            let (one, amount) = (b.literal(ty.clone(), 1), b.variable_amount(ty, uniform));
            b.binary(Shl, one, amount)
        }
        4 | 5 if !signed && !is_narrowed && matches!(ty, Type::Scalar(Scalar::Int(8 | 16 | 32 | 64))) => {
            b.input(Scalar::Int(bits), Domain::NonZero, uniform)
        }
        _ if is_narrowed => {
            width = if b.dice.percent(30) { b.dice.pick(widths) } else { width };
            extends_sign ^= b.dice.percent(10);
            let divisor = b.narrowed(ty, width, extends_sign, uniform);
            guarded(b, divisor, None)
        }
        _ => {
            let divisor = b.fresh(ty, uniform, &[dividend]);
            guarded(b, divisor, signed.then_some(dividend))
        }
    };
    let [quotient, remainder] = if signed { [SDiv, SRem] } else { [UDiv, URem] };
    match b.dice.below(12) {
        // What is left after taking the remainder away divides exactly.
        0 => {
            let rest = b.binary(remainder, dividend, divisor);
            let multiple = b.binary(Sub, dividend, rest);
            let result = b.binary(quotient, multiple, divisor);
            b.flag_if(true, Flags::EXACT);
            b.show(result);
        }
        1 => {
            let rest = b.binary(remainder, dividend, divisor);
            let predicate = b.dice.pick(&[IntPredicate::Eq, IntPredicate::Ne]);
            let divides = b.compare_with(predicate, rest, 0);
            b.show(divides);
        }
        kind => {
            for (op, _) in [(quotient, kind < 9), (remainder, kind > 6)].into_iter().filter(|choice| choice.1) {
                let result = b.binary(op, dividend, divisor);
                b.show(result);
            }
        }
    }
}

/// Neither 0 nor -1, in a type of at least 8 bits.
fn constant_divisor(b: &mut Builder, ty: &Type) -> Value {
    let power = 1i64 << b.dice.between(2, ty.scalar().map_or(0, Scalar::bits) - 2);
    let small = i64::from(b.dice.between(2, 254));
    let divisor = b.dice.pick(&[2, 3, 7, 10, small, small, power, power - 1, power + 1]) * b.dice.pick(&[1, 1, 1, -1]);
    b.literal(ty.clone(), divisor)
}

/// Replaces the divisor by 1 where it is zero, or where it would overflow with a signed dividend.
fn guarded(b: &mut Builder, divisor: Value, signed_dividend: Option<Value>) -> Value {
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
