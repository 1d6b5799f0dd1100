//! Mutations of the control flow.

use super::memory::is_last_word;
use super::mutator::Mutator;
use crate::ir::edit::Cursor;
use crate::ir::{Block, Function, Instruction, Intrinsic, IntrinsicKind, Op, Operand, Terminator, Type};

/// The place before an instruction, unless that would take an alloca out of the entry block and make it dynamic.
fn splitting_place(function: &Function, instruction: &Instruction) -> Option<Cursor> {
    let cursor = function.before(instruction.id).filter(|_| !instruction.is_phi())?;
    let moved = &function.blocks[cursor.block.index()].instructions[cursor.index..];
    (!moved.iter().any(|it| matches!(it.op, Op::Alloca { .. }))).then_some(cursor)
}

/// SelectionDAG sees one block at a time.
pub fn split_block(m: &mut Mutator) -> Option<()> {
    let instruction = m.any_instruction(|_, it| !it.is_phi())?;
    let cursor = splitting_place(m.function(), &instruction)?;
    m.function_mut().split_block(cursor);
    Some(())
}

pub fn empty_block(m: &mut Mutator) -> Option<()> {
    let (function, cfg) = (m.function(), m.cfg());
    let edges: Vec<_> =
        function.block_ids().flat_map(|from| cfg.successors(from).iter().map(move |&to| (from, to))).collect();
    let (from, to) = m.rng.choice(edges)?;
    m.function_mut().split_edge(from, to);
    Some(())
}

/// Puts an effect, or any computation, under a uniform or divergent branch. Its users get a phi.
pub fn make_conditional(m: &mut Mutator) -> Option<()> {
    let wants_effect = m.percent(65);
    let instruction = m.instruction(|f, it| {
        let ty = &f.types[it.id.index()];
        let is_barrier = matches!(it.op, Op::Intrinsic(intrinsic) if intrinsic.kind() == IntrinsicKind::Barrier);
        let is_lifetime = matches!(it.op, Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd));
        it.has_effect() == wants_effect
            && !it.is_phi()
            && !is_barrier
            && !is_lifetime
            && (ty.is_number() || *ty == Type::Void)
    })?;
    m.is_risky |= wants_effect && !is_last_word(m.function(), &instruction);
    let (ty, is_uniform) = (m.type_of(&instruction.result()), m.percent(40));
    let mut head = splitting_place(m.function(), &instruction)?;
    let condition = m.condition(&mut head, is_uniform)?;
    let otherwise = ty.is_number().then(|| m.partner(&mut head, &ty));
    let is_inverted = m.rng.bool();

    let function = m.function_mut();
    let arm = function.split_block(head);
    let join = function.split_block(Cursor { block: arm, index: 1 });
    let (then, other) = if is_inverted { (join, arm) } else { (arm, join) };
    function.blocks[head.block.index()].terminator = Terminator::Branch { condition, then, otherwise: other };
    if let Some(otherwise) = otherwise {
        let phi = function.new_instruction(Op::Phi(vec![arm, head.block]), vec![instruction.result(), otherwise], ty);
        function.replace_uses(instruction.id, &phi.result());
        function.blocks[join.index()].instructions.insert(0, phi);
    }
    Some(())
}

/// Gives a branch a constant, uniform or divergent condition, or exchanges its arms.
pub fn condition(m: &mut Mutator) -> Option<()> {
    let is_branch = |(_, block): &(_, &Block)| matches!(block.terminator, Terminator::Branch { .. });
    let branches: Vec<_> =
        m.function().block_ids().zip(&m.function().blocks).filter(is_branch).map(|it| it.0).collect();
    let block = m.rng.choice(branches)?;
    let new = match m.rng.u32(..6) {
        0 => None,
        1 => Some(Operand::bits(Type::I1, m.rng.u128(..2))),
        kind => Some(m.condition(&mut m.function().end_of(block), kind < 4)?),
    };
    m.is_risky = true;
    if let Terminator::Branch { condition, then, otherwise } = &mut m.function_mut().blocks[block.index()].terminator {
        match new {
            Some(new) => *condition = new,
            None => std::mem::swap(then, otherwise),
        }
    }
    Some(())
}
