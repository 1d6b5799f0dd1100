//! How simple a case is. Every accepted edit lowers this, so a reduction ends.

use crate::ir::{
    Argument, Case, Constant, Function, Instruction, Intrinsic, Kernel, Literal, Op, Operand, Scalar, Type, Word,
    sign_extend,
};

/// Compared field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    size: usize,
    /// Steers reductions of one bug to the same operations and types, and so to one id.
    strangeness: usize,
    operands: usize,
    decoration: usize,
    /// Of allocas and globals.
    variable_bytes: u64,
    lanes: u64,
    input_words: usize,
    input_bytes: u64,
}

impl Cost {
    pub fn of(case: &Case) -> Cost {
        let Kernel { functions, globals } = &case.kernel;
        let allocated = case.kernel.instructions().filter_map(|instruction| match &instruction.op {
            Op::Alloca { ty, .. } => Some(ty),
            _ => None,
        });
        let variables = allocated.chain(globals.iter().map(|global| &global.ty));
        let initial = globals.iter().flat_map(|global| &global.initializer).map(set_members);
        let buffers = case.launches.iter().flat_map(|launch| &launch.buffers);
        let words = buffers.clone().flat_map(|buffer| &buffer.fill).map(|word| 1 + usize::from(*word != Word::Bits(0)));
        let scalars = case.launches.iter().flat_map(|launch| &launch.arguments).map(|argument| match argument {
            Argument::Bytes(bytes) => bytes.iter().map(|byte| byte.count_ones() as usize).sum(),
            Argument::Pointer(_) | Argument::Local(_) => 0,
        });
        Cost {
            size: case.kernel.size() + globals.len() + functions.len(),
            strangeness: functions.iter().map(strangeness).sum(),
            operands: functions.iter().flat_map(Function::operands).map(operand_cost).sum(),
            decoration: functions.iter().map(decoration).sum(),
            variable_bytes: variables.map(Type::alloc_size).fold(0, u64::saturating_add),
            lanes: case.launches.iter().map(|launch| launch.lanes()).sum(),
            input_words: words.chain(scalars).chain(initial).sum(),
            input_bytes: buffers.map(|buffer| u64::from(buffer.size)).sum(),
        }
    }
}

fn strangeness(function: &Function) -> usize {
    let of = |instruction: &Instruction| {
        let ty = &function.types[instruction.id.index()];
        let is_unusual_effect = instruction.has_effect() && instruction.op != Op::Intrinsic(Intrinsic::SSleep);
        instruction.simpler_kin(ty).len() + type_cost(ty) + usize::from(is_unusual_effect)
    };
    let edges = function.blocks.iter().map(|block| block.terminator.successors().len());
    let signature =
        function.parameter_types().iter().map(type_cost).chain([usize::from(function.result != Type::Void)]);
    function.instructions().map(of).chain(signature).chain(edges).sum()
}

fn type_cost(ty: &Type) -> usize {
    let element = match ty.scalar() {
        Some(Scalar::Int(1 | 32) | Scalar::Float(_) | Scalar::Pointer(_)) | None => 0,
        Some(Scalar::Int(64)) => 1,
        Some(Scalar::Int(16)) => 2,
        Some(Scalar::Int(8)) => 3,
        Some(Scalar::Int(_)) => 4,
    };
    element + if let Type::Vector(_, length) = ty { 4 * *length as usize } else { 0 }
}

fn operand_cost(operand: &Operand) -> usize {
    operand.constant().map_or(4, constant_cost)
}

fn constant_cost(constant: &Constant) -> usize {
    match &constant.value {
        Literal::Bits(0) | Literal::Zero => 0,
        Literal::Bits(1) | Literal::Poison => 1,
        &Literal::Bits(bits) if constant.ty.scalar().is_some_and(|ty| sign_extend(bits, ty.bits()) == -1) => 2,
        Literal::Bits(_) | Literal::Global(..) | Literal::Function(_) => 3,
        Literal::Members(members) => members.iter().map(constant_cost).max().unwrap_or(0),
        // Upstream takes no new tests with undef.
        Literal::Undef => 5,
    }
}

fn set_members(constant: &Constant) -> usize {
    match &constant.value {
        Literal::Members(members) => 1 + members.iter().map(set_members).sum::<usize>(),
        Literal::Bits(0) | Literal::Zero | Literal::Undef | Literal::Poison => 0,
        Literal::Bits(_) | Literal::Global(..) | Literal::Function(_) => 1,
    }
}

fn decoration(function: &Function) -> usize {
    let of = |instruction: &Instruction| {
        let is_atomic = matches!(instruction.op, Op::Load(access) | Op::Store(access) if access.atomicity.is_some());
        instruction.flags.iter().count() + instruction.metadata.len() + usize::from(is_atomic)
    };
    let parameters = function.parameters.iter().map(|attributes| 1 + attributes.len());
    function.instructions().map(of).chain(parameters).sum::<usize>() + function.attributes.len()
}
