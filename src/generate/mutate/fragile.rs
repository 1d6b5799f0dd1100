//! A guess at the values that keep a kernel defined: those behind addresses, loop exits, divisors and shift amounts.

use crate::ir::cfg::Cfg;
use crate::ir::{
    BinaryOp, Block, CastOp, Function, Instruction, Intrinsic, IntrinsicKind, Kernel, Op, Operand, Scalar, Terminator,
    Type,
};

/// How far back from an operand the values matter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// To the guard just before it: a mask, or a `select` with its condition.
    Guard,
    All,
}

/// Whether most other values for the operand make the instruction undefined or poison.
pub fn is_demanding(instruction: &Instruction, index: usize) -> bool {
    demand(instruction, index).is_some()
}

fn demand(instruction: &Instruction, index: usize) -> Option<Reach> {
    use BinaryOp::*;
    let is_guarded = match instruction.op {
        Op::Gep(_) | Op::Alloca { .. } | Op::Cast(CastOp::IntToPtr) => return Some(Reach::All),
        Op::Intrinsic(intrinsic) if intrinsic.kind() == IntrinsicKind::Effect => return Some(Reach::All),
        Op::Intrinsic(intrinsic) if intrinsic.kind() == IntrinsicKind::CrossLane => index > 0,
        Op::Binary(UDiv | URem | Shl | LShr | AShr) | Op::ExtractElement => index == 1,
        Op::Intrinsic(Intrinsic::SshlSat | Intrinsic::UshlSat) => index == 1,
        Op::Binary(SDiv | SRem) => index == 1 || instruction.operands[1].value().is_some(),
        Op::InsertElement => index == 2,
        _ => false,
    };
    is_guarded.then_some(Reach::Guard)
}

/// By `ValueId`: whether a change to the value's instruction may well make the kernel undefined.
pub fn fragile_values(kernel: &Kernel, function: &Function) -> Vec<bool> {
    let in_callees: Vec<Vec<bool>> = kernel.functions[1..].iter().map(|it| behind_demands(it, |_, _| true)).collect();
    behind_demands(function, |call, index| match call.op {
        Op::Call(callee) => in_callees.get(callee.index().wrapping_sub(1)).is_none_or(|fragile| fragile[index]),
        _ => true,
    })
}

fn behind_demands(function: &Function, is_fragile_argument: impl Fn(&Instruction, usize) -> bool) -> Vec<bool> {
    let mut pending: Vec<(&Operand, Reach)> = conditions(function).collect();
    for instruction in function.instructions() {
        let is_call = matches!(instruction.op, Op::Call(_) | Op::CallIndirect);
        for (index, operand) in instruction.operands.iter().enumerate() {
            let is_address = function.type_of(operand).space().is_some();
            let is_needed = is_address || is_call && is_fragile_argument(instruction, index);
            pending.extend(is_needed.then_some(Reach::All).or(demand(instruction, index)).map(|it| (operand, it)));
        }
    }
    let definitions = function.definitions();
    let mut reached = vec![None; function.types.len()];
    while let Some((operand, reach)) = pending.pop() {
        let Some(id) = operand.value().filter(|id| reached[id.index()] < Some(reach)) else { continue };
        reached[id.index()] = Some(reach);
        let Some(instruction) = definitions[id.index()].filter(|instruction| !bounds_its_input(instruction)) else {
            continue;
        };
        let matters = |operand: &&Operand| {
            reach == Reach::All || matches!(instruction.op, Op::Cast(_)) || is_truth(function.type_of(operand))
        };
        pending.extend(instruction.operands.iter().filter(matters).map(|operand| (operand, reach)));
        if let Op::Load(_) = instruction.op {
            let stores = function.instructions().filter(|store| matches!(store.op, Op::Store(_)));
            for store in stores.filter(|store| store.operands[1] == instruction.operands[0]) {
                reached[store.id.index()] = Some(reach);
                pending.push((&store.operands[0], reach));
            }
        }
    }
    reached.iter().map(Option::is_some).collect()
}

/// A condition that ends a loop, or that may decide who meets at a barrier, matters with all that is behind it.
fn conditions(function: &Function) -> impl Iterator<Item = (&Operand, Reach)> {
    let cfg = Cfg::new(function);
    function.block_ids().filter_map(move |id| {
        let terminator = &function.blocks[id.index()].terminator;
        let condition = terminator.operand().filter(|_| !matches!(terminator, Terminator::Return(_)))?;
        let leaves = |cycle| cfg.successors(id).iter().any(|&next| !cfg.cycle_contains(cycle, next));
        let is_delicate = |block: &Block| {
            block.terminator == Terminator::Unreachable
                || block.instructions.iter().any(|it| it.op == Op::Intrinsic(Intrinsic::SBarrier))
        };
        let is_vital = cfg.cycles_around(id).any(leaves)
            || cfg.controlled_by(id).iter().any(|block| is_delicate(&function.blocks[block.index()]));
        Some((condition, if is_vital { Reach::All } else { Reach::Guard }))
    })
}

fn is_truth(ty: &Type) -> bool {
    ty.scalar() == Some(Scalar::Int(1))
}

fn bounds_its_input(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Binary(BinaryOp::And | BinaryOp::URem) | Op::Intrinsic(Intrinsic::Umin))
        && instruction.operands[1].constant().is_some()
}
