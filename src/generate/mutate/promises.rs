//! Withdraws the promises that an edit may have broken.

use crate::ir::{Flags, Function, Instruction, Kernel, Metadata, Operand, ValueAttribute};

/// What these say of a function's body, the reference does not check.
const UNCHECKED_ATTRIBUTES: &[&str] = &["nosync", "speculatable", "strictfp"];

const POISON_FLAGS: Flags = Flags::INBOUNDS
    .union(Flags::NUSW)
    .union(Flags::NUW)
    .union(Flags::NSW)
    .union(Flags::EXACT)
    .union(Flags::DISJOINT)
    .union(Flags::NNEG)
    .union(Flags::SAMESIGN);

pub fn withdraw_unchecked(kernel: &mut Kernel) {
    for function in &mut kernel.functions {
        function.attributes.retain(|key, _| !UNCHECKED_ATTRIBUTES.contains(&key.as_str()));
        function.result_attributes.retain(|attribute| *attribute != ValueAttribute::InReg);
    }
    while let Some((callee, index)) = kernel.divergent_in_scalar_register() {
        kernel.functions[callee.index()].parameters[index].retain(|attribute| *attribute != ValueAttribute::InReg);
    }
}

/// Drops the flags and ranges of the instructions that differ from `old`'s, and of all that depend on them.
pub fn withdraw_after_changes(function: &mut Function, old: &Function) {
    let before = old.definitions();
    let is_changed = |new: &Instruction| {
        let old = before.get(new.id.index()).copied().flatten();
        old.is_none_or(|old| old.op != new.op || old.operands != new.operands)
    };
    let mut affected = vec![false; function.types.len()];
    let mut grew = true;
    while std::mem::take(&mut grew) {
        for instruction in function.instructions_mut() {
            let mut sources = instruction.operands.iter().filter_map(Operand::value);
            if !affected[instruction.id.index()] && (is_changed(instruction) || sources.any(|id| affected[id.index()]))
            {
                (affected[instruction.id.index()], grew) = (true, true);
                instruction.flags -= POISON_FLAGS;
                instruction.metadata.retain(|metadata| !matches!(metadata, Metadata::Range(_)));
            }
        }
    }
}
