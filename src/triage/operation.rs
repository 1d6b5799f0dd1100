//! What an instruction is called in ids, titles and steering rules, and how likely it is to be the point of a kernel.

use crate::ir::{BinaryOp, CastOp, Function, Instruction, Intrinsic, IntrinsicKind, Op, Scalar, Space, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Salience {
    /// Every kernel needs some way to get values in and out.
    Plumbing,
    Access,
    Common,
    Notable,
    /// Shifts and masks around it only narrow its operands.
    Multiply,
    /// It may be no more than what a modifier or an intrinsic was folded into.
    FloatArithmetic,
    Special,
}

pub fn salience(instruction: &Instruction) -> Salience {
    use BinaryOp::*;
    match instruction.op {
        Op::Gep(_) | Op::ExtractValue(_) | Op::InsertValue(_) | Op::Cast(CastOp::Bitcast) => Salience::Plumbing,
        Op::Intrinsic(Intrinsic::WorkitemIdX | Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => Salience::Plumbing,
        Op::Intrinsic(intrinsic) if intrinsic.kind() == IntrinsicKind::LaunchConstant => Salience::Plumbing,
        // The reducer leaves a sleep wherever just any effect is needed.
        Op::Load(_) | Op::Store(_) | Op::Fence(_) | Op::Intrinsic(Intrinsic::SSleep) => Salience::Access,
        Op::Binary(Add | Sub | And | Or | Xor) | Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) => {
            Salience::Common
        }
        Op::Freeze | Op::ExtractElement | Op::InsertElement | Op::Shuffle(_) => Salience::Common,
        Op::Binary(Mul) => Salience::Multiply,
        Op::Binary(Shl | LShr | AShr) | Op::ICmp(_) | Op::Select => Salience::Notable,
        Op::FNeg | Op::Intrinsic(Intrinsic::Fabs) | Op::Alloca { .. } => Salience::Notable,
        Op::Binary(FAdd | FSub | FMul) | Op::FCmp(_) | Op::Cast(CastOp::FpExt | CastOp::FpTrunc) => {
            Salience::FloatArithmetic
        }
        _ => Salience::Special,
    }
}

pub fn name(instruction: &Instruction) -> String {
    let keyword = match &instruction.op {
        Op::AtomicRmw(op, _) => return format!("atomicrmw {}", op.keyword()),

        // One loop serves them all.
        Op::Intrinsic(intrinsic) if intrinsic.name().contains("wave.reduce") => "wave.reduce",
        Op::Intrinsic(intrinsic) => intrinsic.name().trim_start_matches("amdgcn."),
        Op::CallExternal(callee) => callee,
        op => op.keyword(),
    };
    keyword.to_owned()
}

/// The type that the instruction works on: for a comparison or a store, not that of its result.
pub fn working_type<'a>(function: &'a Function, instruction: &'a Instruction) -> &'a Type {
    let result = &function.types[instruction.id.index()];
    let is_of_operand = result.scalar().is_none() || matches!(instruction.op, Op::ICmp(_) | Op::FCmp(_));
    instruction.operands.first().filter(|_| is_of_operand).map_or(result, |operand| function.type_of(operand))
}

/// The memory that the instruction accesses.
pub fn space(function: &Function, instruction: &Instruction) -> Option<&'static str> {
    let Scalar::Pointer(space) = function.type_of(&instruction.operands[instruction.address_operand()?]).scalar()?
    else {
        return None;
    };
    Some(match space {
        Space::Flat => "flat",
        Space::Global | Space::Constant => "global",
        Space::Local => "LDS",

        Space::Private => "private",
    })
}
