//! Mutations of accesses and other effects.

use super::mutator::Mutator;
use crate::ir::{
    Access, Atomicity, Flags, Function, Instruction, Intrinsic, Marker, Metadata, Op, Operand, Ordering, Scalar, Scope,
    Space, Type,
};

/// With fewer effects, the last one that is compared may be the one to go.
const FEW_EFFECTS: usize = 4;

fn is_plain_access(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Load(access) | Op::Store(access) if access.atomicity.is_none())
}

fn space(function: &Function, instruction: &Instruction) -> Option<Space> {
    function.type_of(&instruction.operands[instruction.address_operand()?]).space()
}

/// Whether the instruction accesses memory that may change, and does not say otherwise.
fn is_changing(function: &Function, instruction: &Instruction) -> bool {
    space(function, instruction).is_some_and(|space| space != Space::Constant)
        && !instruction.metadata.contains(&Metadata::Marker(Marker::InvariantLoad))
}

/// Whether nothing in the kernel is likely to depend on the effect.
pub fn is_last_word(function: &Function, effect: &Instruction) -> bool {
    effect.op == Op::Intrinsic(Intrinsic::SSleep)
        || matches!(effect.op, Op::Store(_)) && space(function, effect) == Some(Space::Global)
}

pub fn alignment(m: &mut Mutator) -> Option<()> {
    let (id, align) = (m.any_instruction(|_, it| is_plain_access(it))?.id, m.pick(&[1, 1, 2, 2, 4, 8, 16]));
    let (Op::Load(access) | Op::Store(access)) = &mut m.function_mut().instruction_mut(id)?.op else { return None };
    let old = std::mem::replace(&mut access.align, align);
    m.is_risky |= align > old;
    Some(())
}

pub fn volatile(m: &mut Mutator) -> Option<()> {
    let id = m.any_instruction(is_changing)?.id;
    m.function_mut().instruction_mut(id)?.flags ^= Flags::VOLATILE;
    Some(())
}

/// Another ordering and scope, for a plain access too if its type can be atomic.
pub fn atomicity(m: &mut Mutator) -> Option<()> {
    use Ordering::*;
    let wants_plain = m.percent(25);
    let mut instruction = m.any_instruction(|f, it| match it.op {
        Op::Load(access) | Op::Store(access) if access.atomicity.is_none() => {
            wants_plain && can_be_atomic(f, it, access)
        }
        _ => !wants_plain && (it.address_operand().is_some() || matches!(it.op, Op::Fence(_))),
    })?;
    let orderings: &[Ordering] = match instruction.op {
        Op::Load(_) => &[Unordered, Monotonic, Acquire, SeqCst],
        Op::Store(_) => &[Unordered, Monotonic, Release, SeqCst],
        Op::Fence(_) => &[Acquire, Release, AcqRel, SeqCst],
        _ => &[Monotonic, Acquire, Release, AcqRel, SeqCst],
    };
    let new = Atomicity { ordering: m.pick(orderings), scope: m.pick(Scope::ALL), one_address_space: m.percent(15) };
    match &mut instruction.op {
        Op::Fence(atomicity) => *atomicity = new,
        Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) => access.atomicity = Some(new),
        Op::CmpXchg { access, failure, .. } => {
            (access.atomicity, *failure) = (Some(new), m.pick(&[Monotonic, Acquire, SeqCst]));
        }
        _ => return None,
    }
    m.is_risky = true;
    *m.function_mut().instruction_mut(instruction.id)? = instruction.clone();
    Some(())
}

fn can_be_atomic(function: &Function, instruction: &Instruction, access: Access) -> bool {
    let value = if let Op::Store(_) = instruction.op { &instruction.operands[0] } else { &instruction.result() };
    let ty = function.type_of(value);
    matches!(*ty, Type::Scalar(Scalar::Int(8 | 16 | 32 | 64)) | Type::F32 | Type::F64)
        && u64::from(access.align) >= ty.store_size()
        && is_changing(function, instruction)
        && space(function, instruction) != Some(Space::Private)
}

/// Adds or removes metadata that is a hint, is true of every buffer, or is checked by the reference.
pub fn marker(m: &mut Mutator) -> Option<()> {
    use Marker::*;
    let instruction = m.any_instruction(|_, it| is_plain_access(it) || matches!(it.op, Op::AtomicRmw(..)))?;
    let marker = match instruction.op {
        Op::AtomicRmw(..) => m.pick(&[NoFineGrainedMemory, NoRemoteMemory]),
        Op::Load(_) if !instruction.flags.contains(Flags::VOLATILE) => m.pick(&[NonTemporal, InvariantLoad, NoUndef]),
        _ => NonTemporal,
    };
    m.is_risky |= matches!(marker, InvariantLoad | NoUndef);
    let metadata = &mut m.function_mut().instruction_mut(instruction.id)?.metadata;
    match metadata.iter().position(|known| *known == Metadata::Marker(marker)) {
        Some(index) => drop(metadata.remove(index)),
        None => metadata.push(Metadata::Marker(marker)),
    }
    Some(())
}

pub fn delete_effect(m: &mut Mutator) -> Option<()> {
    let effect = m.instruction(|f, it| it.has_effect() && (f.types[it.id.index()].is_number() || !f.is_used(it.id)))?;
    let effects = m.function().instructions().filter(|instruction| instruction.has_effect()).count();
    m.is_risky |= effects < FEW_EFFECTS || !is_last_word(m.function(), &effect);
    let ty = m.type_of(&effect.result());
    let stand_in =
        if ty.is_number() { m.partner(&mut m.function().before(effect.id)?, &ty) } else { Operand::bits(ty, 0) };
    m.function_mut().replace(effect.id, &stand_in);
    Some(())
}

/// Shows an intermediate value, and gives it one more use than its combines may expect.
pub fn store_value(m: &mut Mutator) -> Option<()> {
    let value = m.any_instruction(|f, it| f.types[it.id.index()].is_number() && !it.operands.is_empty())?;
    m.output(&mut m.function().after(value.id), value.result())
}
