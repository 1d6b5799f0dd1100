//! Constants.

use super::{FunctionId, GlobalId, Type, low_mask};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Constant {
    pub ty: Type,
    pub value: Literal,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Literal {
    /// A scalar's bit pattern, zero-extended; for a pointer, its address, 0 being `null`.
    Bits(u128),
    /// One constant for each member of a vector, array or structure.
    Members(Vec<Constant>),
    /// `zeroinitializer`, for a vector, array or structure.
    Zero,
    Undef,
    Poison,
    /// A byte offset into a global. If the constant's type has another address space, the pointer is cast to it.
    Global(GlobalId, i64),
    Function(FunctionId),
}

impl Constant {
    /// The low bits of `bits` as a scalar, or in every element of a vector.
    pub fn splat(ty: Type, bits: u128) -> Constant {
        let value = match ty {
            Type::Scalar(scalar) => Literal::Bits(bits & low_mask(scalar.bits())),
            Type::Vector(scalar, length) => {
                Literal::Members(vec![Constant::splat(Type::Scalar(scalar), bits); length as usize])
            }
            _ => Literal::Zero,
        };
        Constant { ty, value }
    }

    pub fn zero(ty: Type) -> Constant {
        let value = if matches!(ty, Type::Scalar(_)) { Literal::Bits(0) } else { Literal::Zero };
        Constant { ty, value }
    }

    pub fn poison(ty: Type) -> Constant {
        Constant { ty, value: Literal::Poison }
    }

    /// Visits each bit pattern that is spelled out.
    pub fn visit_numbers(&mut self, visit: &mut dyn FnMut(&mut u128)) {
        match &mut self.value {
            Literal::Bits(bits) => visit(bits),
            Literal::Members(members) => members.iter_mut().for_each(|member| member.visit_numbers(visit)),
            _ => {}
        }
    }

    /// A scalar's bit pattern.
    pub fn bits(&self) -> Option<u128> {
        match self.value {
            Literal::Bits(bits) => Some(bits),
            _ => None,
        }
    }
}
