//! Giving a web of connected values another integer width or vector length.

use crate::ir::{
    CastOp, Constant, Function, Instruction, Intrinsic, IntrinsicKind, Literal, Op, Operand, Scalar, Type, ValueId,
    low_mask, sign_extend,
};

/// Changes the type of `start` and of every value that must share it. Returns `None`, with the function half
/// edited, if one of them cannot change. Parameters can only in an entry point, which the caller says.
pub fn retype(function: &mut Function, start: ValueId, to: &Type, is_entry: bool) -> Option<()> {
    let from = function.types[start.index()].clone();
    let web = web_of(function, start, &from);
    let in_web = |operand: &Operand| operand.value().is_some_and(|id| web[id.index()]);
    let in_terminator = function.blocks.iter().any(|block| block.terminator.operand().is_some_and(in_web));
    if in_terminator || !is_entry && web[..function.parameters.len()].contains(&true) {
        return None;
    }
    let touched = |instruction: &&Instruction| web[instruction.id.index()] || instruction.operands.iter().any(in_web);
    let touched: Vec<ValueId> = function.instructions().filter(touched).map(|instruction| instruction.id).collect();
    for (ty, _) in function.types.iter_mut().zip(&web).filter(|(_, in_web)| **in_web) {
        *ty = to.clone();
    }
    touched.into_iter().try_for_each(|id| adapt(function, id, &from, to))
}

/// Whether an operation needs its operands and its result of one type to change together.
fn ties_types(op: &Op) -> bool {
    !matches!(op, Op::Cast(_) | Op::Load(_) | Op::Store(_) | Op::Gep(_))
}

fn web_of(function: &Function, start: ValueId, ty: &Type) -> Vec<bool> {
    let mut web = vec![false; function.types.len()];
    web[start.index()] = true;
    loop {
        let mut grew = false;
        for instruction in function.instructions().filter(|instruction| ties_types(&instruction.op)) {
            let values = instruction.operands.iter().filter_map(Operand::value).chain([instruction.id]);
            let tied = values.filter(|id| function.types[id.index()] == *ty);
            if tied.clone().any(|id| web[id.index()]) {
                tied.for_each(|id| grew |= !std::mem::replace(&mut web[id.index()], true));
            }
        }
        if !grew {
            return web;
        }
    }
}

fn adapt(function: &mut Function, id: ValueId, from: &Type, to: &Type) -> Option<()> {
    let mut instruction = function.instruction(id)?.clone();
    let result = function.types[id.index()].clone();
    let keeps_shape = from.with_scalar(Scalar::Int(1)) == to.with_scalar(Scalar::Int(1));
    let bits = to.scalar()?.bits();
    match &instruction.op {
        Op::Binary(_) | Op::FNeg | Op::Freeze | Op::Phi(_) => {}
        Op::Select if keeps_shape || *function.type_of(&instruction.operands[0]) == Type::I1 => {}
        Op::ICmp(_) | Op::Gep(_) if keeps_shape => {}
        Op::Load(access) | Op::Store(access) if access.atomicity.is_none() => {}
        Op::AtomicRmw(..) if bits == 32 => {}
        Op::Intrinsic(intrinsic) if takes_any_type(*intrinsic, bits) => {
            // An overflow flag comes in a structure, whose users would have to follow.
            let is_plain = |operand| [from, to, &Type::I1].contains(&function.type_of(operand));
            (result == *to && instruction.operands.iter().all(is_plain)).then_some(())?;
        }
        Op::Cast(cast @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) if keeps_shape => {
            let source = function.type_of(&instruction.operands[0]).scalar()?.bits();
            instruction.op = Op::Cast(match source.cmp(&result.scalar()?.bits()) {
                std::cmp::Ordering::Equal => {
                    function.replace(id, &instruction.operands[0]);
                    return Some(());
                }
                std::cmp::Ordering::Greater => CastOp::Trunc,
                std::cmp::Ordering::Less if *cast == CastOp::SExt => CastOp::SExt,
                std::cmp::Ordering::Less => CastOp::ZExt,
            });
            instruction.flags = Default::default();
        }
        _ => return None,
    }
    if ties_types(&instruction.op) {
        for operand in &mut instruction.operands {
            if let Operand::Constant(constant) = operand
                && constant.ty == *from
            {
                *constant = convert(constant, to);
            }
        }
    }
    instruction.metadata.retain(|metadata| matches!(metadata, crate::ir::Metadata::Marker(_)));
    *function.instruction_mut(id)? = instruction;
    Some(())
}

fn takes_any_type(intrinsic: Intrinsic, bits: u32) -> bool {
    match intrinsic {
        Intrinsic::Bswap => bits.is_multiple_of(16),
        _ => {
            intrinsic.kind() == IntrinsicKind::Pure
                && intrinsic.overloads().len() == 1
                && !intrinsic.name().starts_with("amdgcn")
        }
    }
}

/// Keeps small numbers of either sign, the extremes of the signed range, and a vector's first elements.
fn convert(constant: &Constant, to: &Type) -> Constant {
    match (&constant.value, to) {
        (Literal::Members(members), Type::Vector(scalar, length)) => {
            let members = members.iter().cycle().take(*length as usize);
            let value = Literal::Members(members.map(|member| convert(member, &Type::Scalar(*scalar))).collect());
            Constant { ty: to.clone(), value }
        }
        (Literal::Members(members), _) => convert(&members[0], to),
        (&Literal::Bits(value), _) => {
            let width = |ty: &Type| ty.scalar().map_or(1, Scalar::bits);
            let (old, new) = (width(&constant.ty), width(to));
            let value = match value {
                _ if old > 8 && value == low_mask(old - 1) => low_mask(new - 1),
                _ if old > 8 && value == 1 << (old - 1) => 1 << (new - 1),
                _ => sign_extend(value, old) as u128,
            };
            Constant::splat(to.clone(), value)
        }
        _ => Constant::zero(to.clone()),
    }
}
