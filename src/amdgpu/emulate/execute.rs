//! Runs one wave for a while.

use super::action::Action;
use super::context::Context;
use super::memory::Bus;
use super::program::{ELSEWHERE, Position, Program, Step};
use super::scalar::control::Control;
use super::stop::{Fault, Outcome, Rule};
use super::usage::Registers;
use crate::behaviour::Event;

/// Why a wave stopped running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// Its turn is over.
    Yielded,
    AtBarrier,
    Ended,
}

/// What follows an instruction.
enum Flow {
    Next,
    Taken,
    Jump(u64),
    Barrier,
    End,
}

/// Runs instructions until `budget` is used up or the wave pauses. After a fault, `position` is its instruction.
pub fn run(
    program: &Program,
    position: &mut Position,
    context: &mut Context,
    bus: &mut Bus,
    budget: &mut u32,
) -> Outcome<Pause> {
    while *budget > 0 {
        *budget -= 1;
        let step = &position.routine[position.index as usize];
        if context.waits.may_block(&step.touched) {
            check_waits(step, context, bus)?;
        }
        match execute(step, context, bus)? {
            Flow::Next if step.next != ELSEWHERE => position.index = step.next,
            Flow::Next => *position = program.after(step)?,
            Flow::Taken if step.taken != ELSEWHERE => position.index = step.taken,
            Flow::Taken => *position = program.land(step.taken_address.unwrap_or(step.next_address))?,
            Flow::Jump(address) => *position = program.land(address)?,
            Flow::End => return Ok(Pause::Ended),
            Flow::Barrier => {
                match step.next {
                    ELSEWHERE => *position = program.after(step)?,
                    next => position.index = next,
                }
                return Ok(Pause::AtBarrier);
            }
        }
    }
    Ok(Pause::Yielded)
}

#[inline(always)]
fn execute(step: &Step, context: &mut Context, bus: &mut Bus) -> Outcome<Flow> {
    match &step.action {
        Action::Vector(instruction) => instruction.execute(&mut context.wave, bus.buffers)?,
        Action::Scalar(instruction) => instruction.execute(&mut context.wave),
        Action::Memory(instruction) => instruction.execute(context, bus, step.address, &step.usage.writes)?,
        Action::State(access) => {
            access.execute(context);
            if let Some(queue) = access.queue() {
                context.waits.issue(queue, step.address, Some(&step.usage.writes), bus.hardware);
            }
        }
        Action::Control(instruction) => return control(instruction, step, context, bus),
        Action::Fail(fault) => return Err(fault.clone()),
    }
    Ok(Flow::Next)
}

#[inline(always)]
fn control(instruction: &Control, step: &Step, context: &mut Context, bus: &mut Bus) -> Outcome<Flow> {
    let wave = &mut context.wave;
    Ok(match *instruction {
        Control::Branch(condition) if condition.holds(wave) => Flow::Taken,
        Control::Nothing | Control::Branch(_) => Flow::Next,
        Control::Call(saved) => {
            saved.write(wave, step.next_address);
            Flow::Taken
        }
        Control::Link { saved, target } => {
            let flow = target.map_or(Flow::Next, |target| Flow::Jump(target.read(wave)));
            saved.write(wave, step.next_address);
            flow
        }
        Control::Wait(counts) => {
            context.waits.wait(counts);
            bus.lds.settle(context);
            Flow::Next
        }
        Control::Sleep(immediate) => {
            context.time.sleep(immediate);
            context.events.push(Event::Sleep(immediate));
            Flow::Next
        }
        Control::Barrier => {
            bus.lds.settle(context);
            Flow::Barrier
        }
        Control::Trap => return Err(Fault::illegal(Rule::Trap, "the runtime would abort the launch")),
        Control::End => {
            bus.lds.order.complete(context.number, u64::MAX);
            Flow::End
        }
    })
}

#[inline(never)]
fn check_waits(step: &Step, context: &Context, bus: &Bus) -> Outcome {
    let Some(hazard) = context.waits.hazard(&step.usage, step.action.queue()) else { return Ok(()) };
    let read = hazard.registers.common(&step.usage.reads);
    let (verb, registers) =
        if read == Registers::default() { ("overwrites", hazard.registers) } else { ("reads", read) };
    let (load, counter) = (bus.listing.site(hazard.address), hazard.queue.counter());
    Err(Fault::illegal(Rule::MissingWait, format!("it {verb} {registers}, and no wait on {counter} covers {load}")))
}
