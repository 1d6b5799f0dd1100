//! One step of a reduction, as data.

use super::cut::{self, Spread};
use super::input::InputEdit;
use super::symbols::GlobalEdit;
use crate::ir::{
    BlockId, Case, Constant, Flags, Function, FunctionId, GlobalId, Instruction, Intrinsic, IntrinsicKind, Kernel, Op,
    Operand, Terminator, Type, ValueId,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    In(FunctionId, Change),
    Retype(FunctionId, ValueId, Type),
    RemoveArgument(FunctionId, usize),
    RemoveResult(FunctionId),
    Inline(FunctionId, ValueId),
    /// From every function, since a call does not switch the hardware's modes.
    RemoveAttributes(Vec<String>),
    Global(GlobalId, GlobalEdit),
    /// Feeds the entry function these bits from outside in place of a value.
    Cut(ValueId, Vec<u128>, Spread),
    /// Gives an access a buffer of its own.
    Redirect(ValueId, Spread),
    /// Replaces an effect by a store of one of the values that led to it.
    Expose {
        effect: ValueId,
        value: ValueId,
    },
    Input(InputEdit),
    RemoveDeadCode,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// Their users get zeros.
    Remove(Vec<ValueId>),
    Replace(ValueId, Operand),
    SetOperand(ValueId, usize, Operand),
    SetOp(ValueId, Op),
    /// Gives an indirect call this callee.
    CallDirectly(ValueId, FunctionId),
    /// Makes an effect the plainest one, for where it only keeps a block from being optimized away.
    Neutralize(ValueId),
    Terminate(BlockId, Terminator),
    MergeSuccessor(BlockId),
    Bypass(BlockId),
    /// Drops the flags, metadata and atomicity that these instructions can do without.
    Undecorate(Vec<ValueId>),
    RemoveParameterAttributes,
}

impl Edit {
    /// `None` if the edit does not apply.
    pub fn apply(&self, case: &mut Case, keep_dead_code: bool) -> Option<()> {
        let was_used = used_parameters(case.kernel.entry());
        match self {
            Edit::Input(edit) => return edit.apply(case.launches.first_mut()?),
            Edit::RemoveArgument(function, index) => return case.remove_argument(*function, *index).then_some(()),
            Edit::In(id, change) => change.apply(&mut case.kernel.functions[id.index()])?,
            Edit::Retype(function, value, ty) => case.retype(*function, *value, ty)?,
            Edit::RemoveResult(function) => case.kernel.remove_result(*function)?,
            Edit::Inline(caller, call) => case.kernel.inline(*caller, *call)?,
            Edit::RemoveAttributes(keys) => remove_attributes(&mut case.kernel, keys)?,
            Edit::Global(global, edit) => edit.apply(&mut case.kernel.globals[global.index()])?,
            Edit::RemoveDeadCode => case.kernel.remove_dead_code(),
            Edit::Cut(value, bits, spread) => cut::cut(case, *value, bits, *spread)?,
            Edit::Redirect(access, spread) => cut::redirect(case, *access, *spread)?,
            Edit::Expose { effect, value } => cut::expose(case, *effect, *value)?,
        }
        case.kernel.functions.iter_mut().for_each(Function::remove_stray_lifetimes);
        if !keep_dead_code {
            case.kernel.remove_dead_code();
        }
        for index in (0..was_used.len()).rev().filter(|&index| was_used[index]) {
            case.remove_argument(FunctionId(0), index);
        }
        Some(())
    }
}

fn remove_attributes(kernel: &mut Kernel, keys: &[String]) -> Option<()> {
    let works_across_lanes = |instruction: &Instruction| matches!(instruction.op, Op::Intrinsic(it) if matches!(it.kind(), IntrinsicKind::CrossLane | IntrinsicKind::Barrier));
    // Without `convergent`, the compiler may move a call to where other lanes are active.
    let needs_convergent = kernel.functions[1..].iter().flat_map(Function::instructions).any(works_across_lanes);
    kernel.functions.iter_mut().try_for_each(|Function { attributes, .. }| {
        attributes.retain(|key, _| !keys.contains(key) || needs_convergent && key == "convergent");
        (!attributes.contains_key("optnone") || attributes.contains_key("noinline")).then_some(())
    })
}

fn used_parameters(function: &Function) -> Vec<bool> {
    (0..function.parameters.len() as u32).map(|index| function.is_used(ValueId(index))).collect()
}

impl Change {
    fn apply(&self, function: &mut Function) -> Option<()> {
        match self {
            Change::Remove(ids) => {
                for &id in ids {
                    function.replace(id, &Operand::Constant(Constant::zero(function.types[id.index()].clone())));
                }
            }
            Change::Replace(id, operand) => function.replace(*id, operand),
            Change::SetOperand(id, index, operand) => function.instruction_mut(*id)?.operands[*index] = operand.clone(),
            Change::SetOp(id, op) => function.instruction_mut(*id)?.set_op(op.clone()),
            Change::CallDirectly(id, callee) => {
                let call = function.instruction_mut(*id)?;
                call.op = Op::Call(*callee);
                call.operands.remove(0);
            }
            Change::Neutralize(id) => {
                let mut cursor = function.before(*id).filter(|_| !function.is_used(*id))?;
                function.insert(
                    &mut cursor,
                    Op::Intrinsic(Intrinsic::SSleep),
                    vec![Operand::bits(Type::I32, 0)],
                    Type::Void,
                );
                function.retain_instructions(|instruction| instruction.id != *id);
            }
            Change::Terminate(block, terminator) => function.prune_terminator(*block, terminator.clone()),
            Change::MergeSuccessor(block) => function.merge_successor(*block).then_some(())?,
            Change::Bypass(block) => function.bypass(*block).then_some(())?,
            Change::Undecorate(ids) => {
                for instruction in function.instructions_mut().filter(|instruction| ids.contains(&instruction.id)) {
                    instruction.flags = Flags::empty();
                    instruction.metadata.clear();
                    if let Op::Load(access) | Op::Store(access) = &mut instruction.op {
                        access.atomicity = None;
                    }
                }
            }
            Change::RemoveParameterAttributes => {
                use crate::ir::ValueAttribute::{ByRef, ByVal, StructRet};
                for attributes in &mut function.parameters {
                    attributes.retain(|attribute| matches!(attribute, ByRef(_) | ByVal(_) | StructRet(_)));
                }
            }
        }
        Some(())
    }
}
