//! Steps that sleep and read clocks.
//!
//! Under divergent control a compiler may run these for no lane, or in another order, and from then on the time is
//! unknown. Until then a reading is an ordinary value; afterwards it is only stored.

use super::memory::volatile_access;
use crate::behaviour::{Clock, SLEEP_MASK};
use crate::generate::builder::{Builder, Value};
use crate::ir::cfg::Cfg;
use crate::ir::uniformity::Uniformity;
use crate::ir::{BinaryOp, BlockId, Function, FunctionId, Instruction, Intrinsic, Kernel, Op, Type};

/// Whether the time is known at each reading that was taken for an ordinary value. A later step in the same loop
/// may have lost it, and a compiler may take a uniform branch around a divergent one for divergent too.
pub fn readings_are_exact(kernel: &Kernel, readings: &[BlockId]) -> bool {
    if readings.is_empty() {
        return true;
    }
    let function = kernel.entry();
    let cfg = Cfg::new(function);
    let uniformity = Uniformity::new(kernel, FunctionId(0), &cfg);
    let passes_time = |instruction: &Instruction| {
        use Intrinsic::*;
        matches!(instruction.op, Op::Intrinsic(SSleep | ReadCycleCounter | ReadSteadyCounter))
    };
    let calls_pass_time = kernel.functions[1..].iter().flat_map(Function::instructions).any(passes_time);
    let loses_time = |block: BlockId, instruction: &Instruction| match instruction.op {
        Op::Call(_) | Op::CallIndirect => calls_pass_time,
        _ => passes_time(instruction) && !uniformity.has_uniform_control(block),
    };
    let losing: Vec<BlockId> = (function.block_ids())
        .filter(|&id| function.blocks[id.index()].instructions.iter().any(|it| loses_time(id, it)))
        .collect();
    cfg.reached_before(&losing, None).iter().all(|block| !readings.contains(block))
}

fn pass(b: &mut Builder, intrinsic: Intrinsic, arguments: &[Value], ty: Type) -> Value {
    b.time_is_lost |= !b.control_is_uniform();
    b.call(intrinsic, arguments, ty)
}

fn immediate(b: &mut Builder) -> u32 {
    let ignored = if b.dice.percent(6) { b.dice.between(1, 255) * (SLEEP_MASK + 1) } else { 0 };
    ignored + b.dice.between(0, SLEEP_MASK)
}

/// One sleep or a run of them. Twins are there to be merged by mistake.
pub fn sleeps(b: &mut Builder) {
    let mut length = immediate(b);
    for _ in 0..b.dice.weighted(&[(4, 1), (3, 2), (2, 3), (1, 5)]) {
        let operand = b.literal(Type::I32, length.into());
        pass(b, Intrinsic::SSleep, &[operand], Type::Void);
        if b.dice.percent(65) {
            length = immediate(b);
        }
    }
}

/// One to three readings, with sleeps, volatile accesses or nothing between them.
pub fn clock(b: &mut Builder, clock: Clock) {
    let mut readings = Vec::new();
    for index in 0..b.dice.weighted(&[(3, 1), (5, 2), (1, 3)]) {
        match b.dice.below(4) {
            0 | 1 if index > 0 => sleeps(b),
            2 if index > 0 => volatile_access(b),
            _ => {}
        }
        let steady = clock == Clock::Steady && (index == 0 || b.dice.percent(85));
        let reading =
            pass(b, if steady { Intrinsic::ReadSteadyCounter } else { Intrinsic::ReadCycleCounter }, &[], Type::I64);
        // Each wave has its own time, so a barrier must not depend on it.
        readings.push(b.diverge(reading));
    }
    if b.dice.percent(25) || b.time_is_lost {
        return readings.into_iter().for_each(|reading| b.observe_each(reading));
    }
    b.exact_readings.push(b.block);
    if let [.., earlier, later] = readings[..]
        && b.dice.percent(70)
    {
        let elapsed = b.binary(BinaryOp::Sub, later, earlier);
        b.offer(elapsed);
    }
    for reading in readings {
        if !b.is_used(reading) && b.dice.percent(50) {
            b.observe(reading);
        }
        b.pool.push(reading);
    }
}
