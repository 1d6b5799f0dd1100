//! What an instruction is called in ids, titles and steering rules, and how likely it is to be the point of a kernel.

use crate::ir::{
    BinaryOp, CastOp, Function, Instruction, IntPredicate, Intrinsic, IntrinsicKind, Op, Scalar, Space, Type,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Salience {
    /// Every kernel needs some way to get values in and out.
    Plumbing,
    Access,
    Common,
    Notable,
    Special,
    /// It explains a failure whatever else remains.
    Dominant,
}

pub fn salience(function: &Function, instruction: &Instruction) -> Salience {
    use BinaryOp::*;
    match instruction.op {
        _ if is_signed_odd_width(function, instruction) => Salience::Dominant,
        Op::Gep(_) | Op::ExtractValue(_) | Op::InsertValue(_) | Op::Cast(CastOp::Bitcast) => Salience::Plumbing,
        Op::Intrinsic(Intrinsic::WorkitemIdX | Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => Salience::Plumbing,
        Op::Intrinsic(intrinsic) if intrinsic.kind() == IntrinsicKind::LaunchConstant => Salience::Plumbing,
        // The reducer leaves a sleep wherever just any effect is needed.
        Op::Load(_) | Op::Store(_) | Op::Fence(_) | Op::Intrinsic(Intrinsic::SSleep) => Salience::Access,
        Op::Binary(Add | Sub | And | Or | Xor) | Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) => {
            Salience::Common
        }
        Op::Freeze | Op::ExtractElement | Op::InsertElement | Op::Shuffle(_) => Salience::Common,
        Op::Binary(Mul | Shl | LShr | AShr) | Op::ICmp(_) | Op::Select => Salience::Notable,
        _ => Salience::Special,
    }
}

/// Legalization turns every signed operation on such a type into the same extension, so their bugs are shared.
pub const SIGNED_ODD_WIDTH: &str = "signed odd-width operation over 32 bits";

fn is_signed_odd_width(function: &Function, instruction: &Instruction) -> bool {
    use Intrinsic::*;
    let is_signed = match instruction.op {
        Op::Binary(op) => matches!(op, BinaryOp::AShr | BinaryOp::SDiv | BinaryOp::SRem),
        Op::Cast(op) => matches!(op, CastOp::SExt | CastOp::SiToFp),
        Op::ICmp(predicate) => predicate >= IntPredicate::Sgt,
        Op::Intrinsic(op) => {
            matches!(op, Abs | Smax | Smin | Scmp | SaddSat | SsubSat | SshlSat | SmulFix | SmulFixSat)
                || matches!(op, SaddWithOverflow | SsubWithOverflow | SmulWithOverflow)
        }
        _ => false,
    };
    let is_odd = |ty: &Type| matches!(ty.scalar(), Some(Scalar::Int(bits @ 33..)) if !bits.is_power_of_two());
    let mut types = instruction.operands.iter().map(|operand| function.type_of(operand));
    is_signed && (types.any(is_odd) || is_odd(&function.types[instruction.id.index()]))
}

pub fn name(function: &Function, instruction: &Instruction) -> String {
    if is_signed_odd_width(function, instruction) {
        return SIGNED_ODD_WIDTH.to_owned();
    }
    let keyword = match &instruction.op {
        Op::AtomicRmw(op, _) => return format!("atomicrmw {}", op.keyword()),
        Op::Binary(op) => op.keyword(),
        Op::Cast(op) => op.keyword(),
        Op::Intrinsic(intrinsic) => intrinsic.name().trim_start_matches("amdgcn."),
        Op::CallExternal(callee) => callee,
        Op::FNeg => "fneg",
        Op::ICmp(_) => "icmp",
        Op::FCmp(_) => "fcmp",
        Op::Select => "select",
        Op::Freeze => "freeze",
        Op::Phi(_) => "phi",
        Op::ExtractElement => "extractelement",
        Op::InsertElement => "insertelement",
        Op::Shuffle(_) => "shufflevector",
        Op::ExtractValue(_) => "extractvalue",
        Op::InsertValue(_) => "insertvalue",
        Op::Gep(_) => "getelementptr",
        Op::Alloca { .. } => "alloca",
        Op::Load(_) => "load",
        Op::Store(_) => "store",
        Op::CmpXchg { .. } => "cmpxchg",
        Op::Fence(_) => "fence",
        Op::Call(_) | Op::CallIndirect => "call",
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
