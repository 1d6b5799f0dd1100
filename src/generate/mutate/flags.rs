//! Adds poison flags and ranges where the launches keep them.
//!
//! Each flag is tried on an unused twin of its instruction, so that one run of the reference tries them all and none
//! can spoil another. A flag holds if its twin is never poison.

use super::{STEP_LIMIT, environments};
use crate::behaviour::Memory;
use crate::generate::Capabilities;
use crate::ir::print::flag_since;
use crate::ir::{
    BinaryOp, Case, CastOp, Flags, Function, Instruction, IntPredicate, Kernel, Launch, Metadata, Op, Scalar, Type,
    ValueId, low_mask,
};
use crate::reference::{Environment, Profile, Reference};
use fastrand::Rng;
use std::collections::BTreeSet;

/// Gives a random part of the entry function's instructions the flags and ranges that hold in every launch, on every
/// machine. Changes nothing if there is no launch, or if the reference cannot judge one.
pub fn add_flags(case: &mut Case, seed: u64, capabilities: &Capabilities) {
    let mut rng = Rng::with_seed(seed).fork();
    let share = [20, 50, 100][rng.usize(..3)];
    let mut is_chosen = || rng.u32(..100) < share;

    let mut probed = case.kernel.clone();
    let entry = case.kernel.entry();
    let mut trials = Vec::new();
    for instruction in entry.instructions() {
        let ty = &entry.types[instruction.id.index()];
        for flag in (possible_flags(&instruction.op) - instruction.flags).iter() {
            if capabilities.since(flag_since(flag, &instruction.op, ty)) && is_chosen() {
                trials.push((instruction.id, flag, add_twin(&mut probed.functions[0], instruction, flag)));
            }
        }
    }
    let Some(profiles) = profiles(&probed, &case.launches) else { return };
    let is_exact = |value: ValueId| profiles.iter().all(|profile| !profile.inexact[value.index()]);

    let entry = &mut case.kernel.functions[0];
    let types = entry.types.clone();
    for instruction in entry.instructions_mut() {
        let id = instruction.id;
        instruction.flags.extend(trials.iter().filter(|it| it.0 == id && is_exact(it.2)).map(|it| it.1));
        if takes_range(instruction) && is_exact(id) && is_chosen() {
            instruction.metadata.extend(range(&profiles, id, &types[id.index()]));
        }
    }
}

fn possible_flags(op: &Op) -> Flags {
    use BinaryOp::*;
    match op {
        Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => Flags::NSW | Flags::NUW,
        Op::Binary(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
        Op::Binary(Or) => Flags::DISJOINT,
        Op::Cast(CastOp::ZExt | CastOp::UiToFp) => Flags::NNEG,
        Op::ICmp(_) => Flags::SAMESIGN,
        Op::Gep(_) => Flags::INBOUNDS | Flags::NUW,
        _ => Flags::empty(),
    }
}

/// Returns a value that is exact wherever the flag holds.
fn add_twin(function: &mut Function, original: &Instruction, flag: Flags) -> ValueId {
    let (mut cursor, ty) = (function.after(original.id), function.types[original.id.index()].clone());
    let mut twin = function.new_instruction(original.op.clone(), original.operands.clone(), ty.clone());
    twin.flags = original.flags | flag;
    let (id, result) = (twin.id, twin.result());
    function.blocks[cursor.block.index()].instructions.insert(cursor.index, twin);
    cursor.index += 1;
    if ty.is_number() {
        return id;
    }
    // A profile leaves pointers out.
    let (operands, truth) = (vec![result, original.result()], ty.with_scalar(Scalar::Int(1)));
    function.insert(&mut cursor, Op::ICmp(IntPredicate::Eq), operands, truth).value().unwrap_or(id)
}

/// One for each launch on each machine that the kernel can tell from the others.
fn profiles(kernel: &Kernel, launches: &[Launch]) -> Option<Vec<Profile>> {
    let mut reference = Reference::new(kernel).with_step_limit(STEP_LIMIT);
    let distinct: BTreeSet<Environment> = environments().map(|it| reference.normalize(it)).collect();
    let mut profiles = Vec::new();
    for launch in launches {
        let memory = Memory::new(launch);
        for &environment in &distinct {
            profiles.push(reference.profile(launch, &memory, environment, 0).ok()?.1);
        }
    }
    (!profiles.is_empty()).then_some(profiles)
}

fn takes_range(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Load(_) | Op::Intrinsic(_) | Op::Call(_))
        && !instruction.metadata.iter().any(|metadata| matches!(metadata, Metadata::Range(_)))
}

/// The tightest range, so that the launches reach both of its ends. `None` if it would hold every value.
fn range(profiles: &[Profile], value: ValueId, ty: &Type) -> Option<Metadata> {
    let Type::Scalar(Scalar::Int(bits @ ..=64)) = *ty else { return None };
    let samples = profiles.iter().filter_map(|profile| profile.values[value.index()].as_ref());
    let (least, greatest) = samples.map(|sample| sample.bounds).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    let (start, end) = (u128::from(least), (u128::from(greatest) + 1) & low_mask(bits));
    (start != end).then(|| Metadata::Range(vec![(start, end)]))
}
