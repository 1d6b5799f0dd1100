//! An instruction in its function, with the questions that preparing it asks.

use super::Context;
use super::neighbours::flags_from_attributes;
use crate::ir::{Flags, Float, Instruction, Intrinsic, Op, Scalar, Type};
use crate::reference::value::element_count;

pub struct Site<'a> {
    pub context: &'a Context<'a>,
    pub instruction: &'a Instruction,
}

impl<'a> Site<'a> {
    pub fn new(context: &'a Context<'a>, instruction: &'a Instruction) -> Site<'a> {
        Site { context, instruction }
    }

    pub fn intrinsic(&self) -> Option<Intrinsic> {
        match self.instruction.op {
            Op::Intrinsic(intrinsic) => Some(intrinsic),
            _ => None,
        }
    }

    pub fn arity(&self) -> usize {
        self.instruction.operands.len()
    }

    pub fn result_type(&self) -> &'a Type {
        &self.context.function.types[self.instruction.id.index()]
    }

    pub fn operand_type(&self, index: usize) -> &'a Type {
        self.instruction.operands.get(index).map_or(&Type::Void, |operand| self.context.function.type_of(operand))
    }

    /// How many elements an operand has.
    pub fn length(&self, index: usize) -> usize {
        element_count(self.operand_type(index))
    }

    /// The type of the result's first element.
    pub fn result(&self) -> Scalar {
        first_scalar(self.result_type())
    }

    /// The type of an operand's first element.
    pub fn operand(&self, index: usize) -> Scalar {
        first_scalar(self.operand_type(index))
    }

    /// The format of an operand that is a float.
    pub fn format(&self, index: usize) -> Option<Float> {
        format_of(self.operand(index))
    }

    /// The value of an operand that is a scalar constant.
    pub fn immediate(&self, index: usize) -> Option<u128> {
        self.instruction.operands.get(index)?.constant()?.bits()
    }

    /// Whether an `i1` that must be a constant is true.
    pub fn switch(&self, index: usize) -> bool {
        self.immediate(index) == Some(1)
    }

    /// The instruction's flags, and the fast-math flags that the function's attributes imply.
    pub fn fast_math(&self) -> Flags {
        self.instruction.flags | flags_from_attributes(self.context.function)
    }
}

pub fn format_of(scalar: Scalar) -> Option<Float> {
    match scalar {
        Scalar::Float(format) => Some(format),
        _ => None,
    }
}

/// `i1` for a type that holds nothing.
pub fn first_scalar(ty: &Type) -> Scalar {
    ty.scalar().or_else(|| ty.member(0).map(|member| first_scalar(&member))).unwrap_or(Scalar::Int(1))
}
