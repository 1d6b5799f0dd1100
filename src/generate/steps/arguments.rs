//! The values that cross a function's boundary: scalars, vectors and aggregates of them.

use super::private::element;
use crate::generate::builder::{Builder, Value};
use crate::ir::{Constant, Op, Operand, Scalar, Type};

/// A vector of any length that registers do not fit evenly, or an aggregate with padding.
pub fn compound_type(b: &mut Builder) -> Type {
    let any_vector = |b: &mut Builder| Type::Vector(element(b), b.dice.pick(&[2, 2, 3, 3, 4, 4, 5, 6, 8, 16]));
    let member = |b: &mut Builder| if b.dice.percent(20) { any_vector(b) } else { Type::Scalar(element(b)) };
    match b.dice.below(8) {
        0..=3 => any_vector(b),
        4 => Type::array(member(b), b.dice.between(2, 3).into()),
        _ => {
            Type::Struct { fields: (0..b.dice.between(2, 3)).map(|_| member(b)).collect(), packed: b.dice.percent(25) }
        }
    }
}

pub fn any_type(b: &mut Builder) -> Type {
    match b.dice.below(10) {
        0..=3 => b.int_type(),
        4 => Type::I1,
        5 | 6 => Type::Scalar(element(b)),
        _ => compound_type(b),
    }
}

fn members(ty: &Type) -> Vec<Type> {
    match ty {
        Type::Array(member, length) => vec![Type::clone(member); *length as usize],
        Type::Struct { fields, .. } => fields.to_vec(),
        _ => Vec::new(),
    }
}

/// A value of a type from `any_type`.
pub fn compose(b: &mut Builder, ty: &Type) -> Value {
    match *ty {
        Type::Scalar(_) => b.operand(ty, false),
        Type::Vector(element, length) => b.load_noise(element, length),
        _ => {
            let empty = b.value(Operand::Constant(Constant::poison(ty.clone())));
            (0..).zip(members(ty)).fold(empty, |aggregate, (index, member)| {
                let member = compose(b, &member);
                b.emit(Op::InsertValue(vec![index]), &[aggregate, member], ty.clone())
            })
        }
    }
}

/// Takes a value apart, and uses each part.
pub fn spread(b: &mut Builder, value: Value) {
    match b.ty(value) {
        Type::Void => {}
        Type::Scalar(Scalar::Int(_) | Scalar::Float(_)) => b.offer(value),
        Type::Scalar(_) | Type::Vector(..) => b.observe(value),
        aggregate => {
            for (index, member) in (0..).zip(members(&aggregate)) {
                let member = b.emit(Op::ExtractValue(vec![index]), &[value], member);
                spread(b, member);
            }
        }
    }
}
