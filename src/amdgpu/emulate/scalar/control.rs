//! The instructions that decide what a wave does next, and when.

use super::{Destination, ScalarSource, Slot, Wave};
use crate::amdgpu::emulate::hardware::Hardware;
use crate::amdgpu::instruction::{Detail, Operation, WaitCounts};
use crate::amdgpu::operand::Place;
use crate::behaviour::SLEEP_MASK;

/// The trap that `llvm.debugtrap` raises, after which a wave goes on.
const DEBUG_TRAP: u64 = 3;

#[derive(Clone, Copy, Debug)]
pub enum Control {
    /// A hint, or a guard against hazards that are not modelled.
    Nothing,
    Branch(Condition),
    /// Saves the next instruction's address, and branches.
    Call(Destination),
    /// Saves the next instruction's address, and jumps to `target` if there is one.
    Link {
        saved: Destination,
        target: Option<ScalarSource>,
    },
    Wait(WaitCounts),
    Sleep(u32),
    Barrier,
    Trap,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Always,
    Scc(bool),
    VccIsZero(bool),
    ExecIsZero(bool),
}

impl Condition {
    #[inline(always)]
    pub fn holds(self, wave: &Wave) -> bool {
        match self {
            Condition::Always => true,
            Condition::Scc(wanted) => wave.scc == wanted,
            Condition::VccIsZero(wanted) => (wave.vcc() == 0) == wanted,
            Condition::ExecIsZero(wanted) => (wave.exec() == 0) == wanted,
        }
    }
}

impl Control {
    pub fn prepare(operation: &Operation, hardware: &Hardware) -> Option<Control> {
        meaning(operation.opcode.name)?(operation, hardware)
    }

    /// Whether the wave can come to the next instruction, if only by returning from a call.
    pub fn falls_through(&self) -> bool {
        match self {
            Control::Branch(Condition::Always) | Control::Trap | Control::End => false,
            Control::Link { saved, target: Some(_) } => saved.slot != Slot::DISCARD,
            _ => true,
        }
    }
}

pub fn is_modelled(name: &str) -> bool {
    meaning(name).is_some()
}

fn meaning(name: &str) -> Option<fn(&Operation, &Hardware) -> Option<Control>> {
    Some(match name.strip_prefix("s_")? {
        "nop"
        | "delay_alu"
        | "clause"
        | "waitcnt_depctr"
        | "setprio"
        | "wakeup"
        | "version"
        | "icache_inv"
        | "set_inst_prefetch_distance"
        | "incperflevel"
        | "decperflevel"
        | "ttracedata"
        | "ttracedata_imm" => |_, _| Some(Control::Nothing),
        "branch" => |_, _| Some(Control::Branch(Condition::Always)),
        "cbranch_scc0" => |_, _| Some(Control::Branch(Condition::Scc(false))),
        "cbranch_scc1" => |_, _| Some(Control::Branch(Condition::Scc(true))),
        "cbranch_vccz" => |_, _| Some(Control::Branch(Condition::VccIsZero(true))),
        "cbranch_vccnz" => |_, _| Some(Control::Branch(Condition::VccIsZero(false))),
        "cbranch_execz" => |_, _| Some(Control::Branch(Condition::ExecIsZero(true))),
        "cbranch_execnz" => |_, _| Some(Control::Branch(Condition::ExecIsZero(false))),
        "call_b64" => |operation, _| Some(Control::Call(Destination::of(&operation.dst))),
        "getpc_b64" => |operation, _| Some(Control::Link { saved: Destination::of(&operation.dst), target: None }),
        "setpc_b64" | "swappc_b64" => |operation, _| {
            let target = Some(ScalarSource::of(&operation.src[0])?);
            Some(Control::Link { saved: Destination::of(&operation.dst), target })
        },
        "waitcnt" | "waitcnt_vmcnt" | "waitcnt_vscnt" | "waitcnt_lgkmcnt" | "waitcnt_expcnt" => |operation, _| {
            // A count can also come from a register, which no compiler uses.
            let constant = !matches!(operation.src[0].place, Place::Scalar(_));
            if let Detail::Wait(counts) = operation.detail { constant.then_some(Control::Wait(counts)) } else { None }
        },
        "sleep" => |operation, _| Some(Control::Sleep(operation.src[0].constant()? as u32 & SLEEP_MASK)),
        "barrier" => |_, _| Some(Control::Barrier),
        "trap" => |operation, _| {
            Some(if operation.src[0].constant()? & 0xff == DEBUG_TRAP { Control::Nothing } else { Control::Trap })
        },
        "sendmsg" => |operation, hardware| {
            (operation.src[0].constant()? == hardware.deallocation_message?).then_some(Control::Nothing)
        },
        "endpgm" => |_, _| Some(Control::End),
        _ => return None,
    })
}
