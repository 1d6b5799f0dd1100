//! What a finished kernel says of itself. All of it is true.

use crate::ir::{Constant, Intrinsic, Kernel, Op, Operand, Space};

/// The implicit inputs that no generated kernel needs.
const NEVER_USED: &[&str] =
    &["completion-action", "default-queue", "dispatch-id", "heap-ptr", "hostcall-ptr", "multigrid-sync-arg"];

/// Where the backend finds the apertures of flat pointers.
const USED_BY_FLAT_POINTERS: &[&str] = &["implicitarg-ptr", "queue-ptr", "flat-scratch-init"];

const USED_BY_INTRINSICS: &[(Intrinsic, &str)] = &[
    (Intrinsic::WorkitemIdY, "workitem-id-y"),
    (Intrinsic::WorkitemIdZ, "workitem-id-z"),
    (Intrinsic::WorkgroupIdY, "workgroup-id-y"),
    (Intrinsic::WorkgroupIdZ, "workgroup-id-z"),
    (Intrinsic::DispatchPtr, "dispatch-ptr"),
    (Intrinsic::ImplicitargPtr, "implicitarg-ptr"),
];

pub fn state_limits(kernel: &mut Kernel, group_limit: u32, registers: &[(&str, u32)]) {
    // The calling convention has its own claim on registers.
    let registers = if kernel.functions.len() == 1 { registers } else { &[] };
    let attributes = &mut kernel.functions[0].attributes;
    attributes.insert("amdgpu-flat-work-group-size".into(), Some(format!("1,{group_limit}")));
    attributes.extend(registers.iter().map(|&(name, limit)| (name.into(), Some(limit.to_string()))));
}

/// Each function disowns what none of them uses.
pub fn state_unused_inputs(kernel: &mut Kernel) {
    let calls = |intrinsic| kernel.instructions().any(|instruction| instruction.op == Op::Intrinsic(intrinsic));
    let (used, unused): (Vec<_>, Vec<_>) = USED_BY_INTRINSICS.iter().partition(|row| calls(row.0));
    let mut unused: Vec<&str> = unused.iter().map(|row: &&(_, _)| row.1).chain(NEVER_USED.iter().copied()).collect();
    let constants = kernel.instructions().flat_map(|instruction| &instruction.operands).filter_map(Operand::constant);
    let types = kernel.functions.iter().flat_map(|function| &function.types);
    if types.chain(constants.map(|constant: &Constant| &constant.ty)).any(|ty| ty.space() == Some(Space::Flat)) {
        unused.retain(|input| !USED_BY_FLAT_POINTERS.contains(input));
    } else {
        unused.extend(USED_BY_FLAT_POINTERS.iter().filter(|&&input| used.iter().all(|row| row.1 != input)));
    }
    if kernel.functions.len() == 1 {
        unused.push("lds-kernel-id");
    }
    for function in &mut kernel.functions {
        function.attributes.extend(unused.iter().map(|input| (format!("amdgpu-no-{input}"), Some(String::new()))));
    }
}
