//! The vector ALU.
//!
//! `meanings` says what each opcode does to one lane. A `Step` wraps a meaning in operand fetch, modifiers, masking
//! and write-back. An instruction is one step, or several that all read before any writes: the halves of a packed
//! operation, of a dual one, of a swap.
//!
//! Floats round to nearest even. Under any other rounding mode an instruction with a float result is not modelled.

mod cross_lane;
mod destination;
mod dual;
mod float;
mod kernel;
mod meanings;
mod source;
mod split;
mod step;
mod table;
#[cfg(test)]
mod tests;
mod word;

use super::stop::{Fault, Fidelity, Outcome, Rule};
use super::wave::Wave;
use crate::amdgpu::instruction::Instruction;
use crate::amdgpu::isa::Isa;
use crate::amdgpu::opcodes::Opcode;
use cross_lane::OneLane;
use kernel::{Results, Value};
use step::Step;
use table::Entry;

/// An instruction with everything resolved that does not depend on the wave.
pub struct Prepared(Form);

enum Form {
    Nothing,
    Plain(Step),
    Single(Step),
    Together(Vec<Step>),
    /// With the rule on its operands that it breaks.
    Illegal(&'static str),
    OneLane(OneLane),
}

/// Room for operands and results in flight. It carries nothing from one instruction to the next.
#[derive(Default)]
pub struct Buffers {
    sources: [Value; 3],
    results: [Results; split::MAX_STEPS],
}

/// `None` if the instruction is not modelled.
pub fn prepare(instruction: &Instruction, isa: &Isa) -> Option<Prepared> {
    let operation = &instruction.operation;
    let form = match (table::lookup(isa, operation.opcode)?, &instruction.dual) {
        (Entry::Nothing, _) => Form::Nothing,
        (Entry::OneLane(access), _) => Form::OneLane(OneLane::new(*access, operation)?),
        (Entry::Lanewise(meaning), None) => split::into_steps(meaning, operation)?,
        (Entry::Lanewise(meaning), Some(second)) => {
            let Entry::Lanewise(second_meaning) = table::lookup(isa, second.opcode)? else { return None };
            let steps = vec![Step::new(meaning, operation)?, Step::new(second_meaning, second)?];
            dual::broken_rule(operation, second).map_or(Form::Together(steps), Form::Illegal)
        }
    };
    Some(Prepared(form))
}

pub fn fidelity(opcode: &Opcode, isa: &Isa) -> Fidelity {
    match table::lookup(isa, opcode) {
        None => Fidelity::NotModelled,
        Some(Entry::Lanewise(meaning)) if meaning.approximate => Fidelity::Approximate,
        Some(_) => Fidelity::Exact,
    }
}

impl Prepared {
    #[inline]
    pub fn execute(&self, wave: &mut Wave, buffers: &mut Buffers) -> Outcome {
        match &self.0 {
            Form::Nothing => Ok(()),
            Form::Plain(step) => step::run_plain(step, wave, buffers),
            Form::Single(step) => step::run(std::slice::from_ref(step), wave, buffers),
            Form::Together(steps) => step::run(steps, wave, buffers),
            Form::Illegal(rule) => Err(Fault::illegal(Rule::IllegalOperands, *rule)),
            Form::OneLane(access) => {
                access.execute(wave);
                Ok(())
            }
        }
    }
}
