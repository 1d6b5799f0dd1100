//! The scalar instructions that reach state other than their operands: MODE, the clocks and indexed registers.

use super::{Destination, ScalarSource, Slot, Wave};
use crate::amdgpu::emulate::context::Context;
use crate::amdgpu::emulate::hardware::Hardware;
use crate::amdgpu::emulate::rules::waits::Queue;
use crate::amdgpu::emulate::wave::{PRIVATE_BASE, SHARED_BASE};
use crate::amdgpu::instruction::{Detail, Operation};
use crate::amdgpu::operand::Place;
use crate::behaviour::{Clock, Event};

const MODE_REGISTER: u8 = 1;
const CYCLE_REGISTER_BITS: u32 = 20;
const GET_REALTIME_MESSAGE: u64 = 0x83;

const ROUNDING: Field = Field::new(0, 4);
const DENORMALS: Field = Field::new(4, 4);
/// The parts of M0 that indexing of VGPRs uses.
const INDEX: Field = Field::new(0, 8);
const INDEXED_OPERANDS: Field = Field::new(12, 4);

#[derive(Clone, Copy, Debug)]
pub enum StateAccess {
    ReadMode(Field, Destination),
    WriteMode(Field, ScalarSource),
    ReadConstant(u64, Destination),
    /// With the queue through which the value arrives, unless it does so at once.
    ReadClock(Clock, Field, Destination, Option<Queue>),
    /// From the SGPR that lies M0 after this one.
    ReadIndexed(Slot, Destination),
    WriteIndexed(ScalarSource, Destination),
    SetIndexing {
        index: Option<ScalarSource>,
        operands: Option<u64>,
        enabled: Option<bool>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    offset: u32,
    mask: u64,
}

impl Field {
    const fn new(offset: u32, width: u32) -> Field {
        Field { offset, mask: (((1u128 << width) - 1) << offset) as u64 }
    }

    fn extract(self, from: u64) -> u64 {
        (from & self.mask) >> self.offset
    }

    fn insert(self, into: u32, value: u64) -> u32 {
        (u64::from(into) & !self.mask | value << self.offset & self.mask) as u32
    }
}

impl StateAccess {
    pub fn prepare(operation: &Operation, hardware: &Hardware) -> Option<StateAccess> {
        meaning(operation.opcode.name)?(operation, hardware)
    }

    pub fn queue(&self) -> Option<Queue> {
        if let StateAccess::ReadClock(.., queue) = *self { queue } else { None }
    }

    pub fn execute(&self, context: &mut Context) {
        let wave = &mut context.wave;
        match *self {
            StateAccess::ReadMode(field, to) => to.write(wave, field.extract(wave.mode.0.into())),
            StateAccess::WriteMode(field, from) => wave.mode.0 = field.insert(wave.mode.0, from.read(wave)),
            StateAccess::ReadConstant(value, to) => to.write(wave, value),
            StateAccess::ReadClock(clock, field, to, _) => {
                let value = to.truncate(field.extract(context.time.read(clock)));
                to.write(wave, value);
                context.events.push(Event::ClockRead(clock, value));
            }
            // An index may be poison, so one that is out of range breaks no rule.
            StateAccess::ReadIndexed(first, to) => {
                let from =
                    indexed(Destination { slot: first, ..to }, wave).unwrap_or(Destination { slot: Slot(0), ..to });
                to.write(wave, from.read(wave));
            }
            StateAccess::WriteIndexed(from, first) => {
                if let Some(to) = indexed(first, wave) {
                    to.write(wave, from.read(wave));
                }
            }
            StateAccess::SetIndexing { index, operands, enabled } => {
                let m0 = index.map_or(wave.m0(), |index| INDEX.insert(wave.m0(), index.read(wave)));
                wave.set_scalar(Slot::M0, operands.map_or(m0, |operands| INDEXED_OPERANDS.insert(m0, operands)));
                wave.gpr_indexing = enabled.unwrap_or(wave.gpr_indexing);
            }
        }
    }
}

fn indexed(first: Destination, wave: &Wave) -> Option<Destination> {
    let number = u64::from(first.slot.0) + u64::from(wave.m0());
    (number + u64::from(first.wide) < Slot::SGPR_COUNT.into())
        .then_some(Destination { slot: Slot(number as u8), ..first })
}

pub fn is_modelled(name: &str) -> bool {
    meaning(name).is_some()
}

fn meaning(name: &str) -> Option<fn(&Operation, &Hardware) -> Option<StateAccess>> {
    use StateAccess::*;
    Some(match name.strip_prefix("s_")? {
        "getreg_b32" => read_register,
        "setreg_b32" | "setreg_imm32_b32" => |operation, _| match operation.detail {
            Detail::HardwareRegister(register) if register.id == MODE_REGISTER => {
                Some(WriteMode(Field::new(register.offset.into(), register.width.into()), source(operation)?))
            }
            _ => None,
        },
        "round_mode" => |operation, _| Some(WriteMode(ROUNDING, source(operation)?)),
        "denorm_mode" => |operation, _| Some(WriteMode(DENORMALS, source(operation)?)),
        "memtime" => |operation, _| Some(read_clock(Clock::Cycle, operation, Queue::Scalar)),
        "memrealtime" => |operation, _| Some(read_clock(Clock::Steady, operation, Queue::Scalar)),
        "sendmsg_rtn_b32" | "sendmsg_rtn_b64" => |operation, _| {
            let message = operation.src[0].constant()?;
            (message == GET_REALTIME_MESSAGE).then(|| read_clock(Clock::Steady, operation, Queue::Message))
        },
        "movrels_b32" | "movrels_b64" => |operation, _| {
            let Place::Scalar(first) = operation.src[0].place else { return None };
            Some(ReadIndexed(Slot(first), Destination::of(&operation.dst)))
        },
        "movreld_b32" | "movreld_b64" => {
            |operation, _| Some(WriteIndexed(source(operation)?, Destination::of(&operation.dst)))
        }
        "set_gpr_idx_on" => |operation, _| {
            let operands = Some(operation.src[1].constant()?);
            Some(SetIndexing { index: Some(source(operation)?), operands, enabled: Some(true) })
        },
        "set_gpr_idx_off" => |_, _| Some(SetIndexing { index: None, operands: None, enabled: Some(false) }),
        "set_gpr_idx_idx" => {
            |operation, _| Some(SetIndexing { index: Some(source(operation)?), operands: None, enabled: None })
        }
        "set_gpr_idx_mode" => |operation, _| {
            Some(SetIndexing { index: None, operands: Some(operation.src[0].constant()?), enabled: None })
        },
        _ => return None,
    })
}

fn source(operation: &Operation) -> Option<ScalarSource> {
    ScalarSource::of(&operation.src[0])
}

fn read_clock(clock: Clock, operation: &Operation, queue: Queue) -> StateAccess {
    StateAccess::ReadClock(clock, Field::new(0, 64), Destination::of(&operation.dst), Some(queue))
}

fn read_register(operation: &Operation, hardware: &Hardware) -> Option<StateAccess> {
    let Detail::HardwareRegister(register) = operation.detail else { return None };
    let field = Field::new(register.offset.into(), register.width.into());
    let to = Destination::of(&operation.dst);
    if register.id == MODE_REGISTER {
        Some(StateAccess::ReadMode(field, to))
    } else if Some(register.id) == hardware.memory_bases_register {
        Some(StateAccess::ReadConstant(field.extract(SHARED_BASE >> 48 << 16 | PRIVATE_BASE >> 48), to))
    } else if Some(register.id) == hardware.cycles_register {
        let field = Field { mask: field.mask & Field::new(0, CYCLE_REGISTER_BITS).mask, ..field };
        Some(StateAccess::ReadClock(Clock::Cycle, field, to, None))
    } else {
        None
    }
}
