//! Gives each decoded instruction to the unit that runs it.

use super::hardware::Hardware;
use super::memory::{self, MemoryInstruction};
use super::rules::waits::Queue;
use super::scalar::alu::{self, Alu};
use super::scalar::control::{self, Condition, Control};
use super::scalar::state::{self, StateAccess};
use super::stop::{Fault, Fidelity};
use super::usage::Usage;
use super::vector::{self, Prepared};
use super::wave::Slot;
use crate::amdgpu::instruction::{Encoding, Instruction};
use crate::amdgpu::isa::Isa;
use crate::amdgpu::opcodes::Opcode;

pub enum Action {
    Vector(Prepared),
    Scalar(Alu),
    State(StateAccess),
    Memory(MemoryInstruction),
    Control(Control),
    /// What is wrong with the instruction matters only if a wave comes to it.
    Fail(Box<Fault>),
}

impl Action {
    pub fn prepare(instruction: &Instruction, isa: &'static Isa) -> Action {
        use Encoding::*;
        let (operation, hardware) = (&instruction.operation, Hardware::of(isa));
        let state = || StateAccess::prepare(operation, hardware).map(Action::State);
        let action = match instruction.encoding {
            Vop32 | Vop3 | Vop3p | Vopd | Sdwa => vector::prepare(instruction, isa).map(Action::Vector),
            Smem | Ds | Mubuf | Flat | Global | Scratch => {
                MemoryInstruction::prepare(instruction, hardware).map(Action::Memory).or_else(state)
            }
            Sop1 | Sop2 | Sopc | Sopk | Sopp => (Control::prepare(operation, hardware).map(Action::Control))
                .or_else(|| Alu::prepare(operation).map(Action::Scalar))
                .or_else(state),
        };
        action.unwrap_or_else(|| Action::Fail(not_modelled(instruction, isa)))
    }

    /// The registers that the instruction names, and those that it implies.
    pub fn usage(&self, instruction: &Instruction, wave_size: u32) -> Usage {
        let mut usage = Usage::named_by(instruction);
        if let Action::Control(Control::Branch(Condition::VccIsZero(_))) = self {
            usage.reads.add_scalars(Slot::VCC, wave_size as usize / 32);
        }
        usage
    }

    /// The queue through which the instruction's result arrives, unless it does so at once.
    pub fn queue(&self) -> Option<Queue> {
        match self {
            Action::Memory(instruction) => instruction.queue,
            Action::State(access) => access.queue(),
            _ => None,
        }
    }

    pub fn falls_through(&self) -> bool {
        match self {
            Action::Control(control) => control.falls_through(),
            Action::Fail(_) => false,
            _ => true,
        }
    }
}

/// Names the opcode, or the whole instruction if only these operands of it are not modelled.
fn not_modelled(instruction: &Instruction, isa: &'static Isa) -> Box<Fault> {
    match instruction.operations().find(|operation| fidelity(operation.opcode, isa) == Fidelity::NotModelled) {
        Some(operation) => Fault::not_modelled(operation.opcode.mnemonic),
        None => Fault::not_modelled(format!("`{}`", instruction.display(isa))),
    }
}

/// Every opcode of a target, with how well it is modelled.
pub fn opcode_fidelities(isa: &Isa) -> impl Iterator<Item = (&'static Opcode, Fidelity)> {
    isa.opcodes().iter().map(move |opcode| (opcode, fidelity(opcode, isa)))
}

fn fidelity(opcode: &Opcode, isa: &Isa) -> Fidelity {
    let name = opcode.name;
    if alu::is_modelled(name) || control::is_modelled(name) || state::is_modelled(name) {
        return Fidelity::Exact;
    }
    memory::fidelity(name).unwrap_or_else(|| vector::fidelity(opcode, isa))
}
