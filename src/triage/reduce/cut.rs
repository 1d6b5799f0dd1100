//! Edits that give the kernel a new argument, so that the code behind a value or an address can go.

use crate::ir::edit::{Cursor, UNWRITTEN, bytes_of, fill_of};
use crate::ir::{Access, Argument, Case, Function, Intrinsic, Op, Operand, Scalar, Space, Type, ValueId, Word};

/// How a new input or output looks to the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spread {
    Uniform,
    PerLane,
}

/// Replaces a value by an input that holds `bits`: the compiler knows no less, and the result is the same.
pub fn cut(case: &mut Case, mut value: ValueId, bits: &[u128], spread: Spread) -> Option<()> {
    let ty = case.kernel.entry().types[value.index()].clone();
    let bytes = bytes_of(&ty, bits)?;
    let input = match spread {
        Spread::Uniform => case.add_argument(ty, &mut value, |_| Argument::Bytes(bytes.clone())),
        Spread::PerLane => {
            let buffer = add_buffer(case, &ty, fill_of(&bytes), &mut value);
            let function = &mut case.kernel.functions[0];
            let mut cursor = Cursor::ENTRY;
            let address = lane_address(function, &mut cursor, buffer, &ty);
            function.insert(&mut cursor, Op::Load(Access::natural(&ty)), vec![address], ty)
        }
    };
    case.kernel.functions[0].replace(value, &input);
    Some(())
}

pub fn redirect(case: &mut Case, mut access: ValueId, spread: Spread) -> Option<()> {
    let function = case.kernel.entry();
    let instruction = function.instruction(access)?;
    let index = instruction.address_operand()?;
    let ty = match instruction.op {
        Op::Load(_) => function.types[access.index()].clone(),
        _ => function.type_of(&instruction.operands[1 - index]).clone(),
    };
    let mut address = add_buffer(case, &ty, vec![UNWRITTEN], &mut access);
    let function = &mut case.kernel.functions[0];
    if spread == Spread::PerLane {
        address = lane_address(function, &mut Cursor::ENTRY.clone(), address, &ty);
    }
    function.instruction_mut(access)?.operands[index] = address;
    Some(())
}

pub fn expose(case: &mut Case, effect: ValueId, mut value: ValueId) -> Option<()> {
    let function = &mut case.kernel.functions[0];
    let ty = function.types[value.index()].clone();
    if function.is_used(effect) || matches!(ty.scalar()?, Scalar::Pointer(_)) {
        return None;
    }
    function.retain_instructions(|instruction| instruction.id != effect);
    let buffer = add_buffer(case, &ty, vec![UNWRITTEN], &mut value);
    let function = &mut case.kernel.functions[0];
    let address = lane_address(function, &mut Cursor::ENTRY.clone(), buffer, &ty);
    let mut cursor = function.after(value);
    function.insert(&mut cursor, Op::Store(Access::natural(&ty)), vec![Operand::Value(value), address], Type::Void);
    Some(())
}

/// Adds a pointer argument with room for one value a lane.
fn add_buffer(case: &mut Case, element: &Type, fill: Vec<Word>, follow: &mut ValueId) -> Operand {
    case.add_buffer(follow, |launch| (element.alloc_size().saturating_mul(launch.group_lanes()), fill.clone()))
}

/// The lane's own element of a buffer. It goes at the top of the entry block, where the lane's id moves too.
fn lane_address(function: &mut Function, cursor: &mut Cursor, buffer: Operand, element: &Type) -> Operand {
    let lane_id = Op::Intrinsic(Intrinsic::WorkitemIdX);
    let older: Vec<ValueId> = function.instructions().filter(|old| old.op == lane_id).map(|old| old.id).collect();
    function.attributes.remove("amdgpu-no-workitem-id-x");
    let lane = function.insert(cursor, lane_id, Vec::new(), Type::I32);
    for id in older {
        function.replace(id, &lane);
    }
    function.insert(cursor, Op::Gep(element.clone()), vec![buffer, lane], Type::pointer(Space::Global))
}
