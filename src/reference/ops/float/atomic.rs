//! The updates of float `atomicrmw`s.

use super::{DenormalModes, FloatRule, Setting, table};
use crate::ir::{AtomicOp, BinaryOp, Float, Intrinsic, Op};
use crate::reference::value::Lane;

/// The update that a float `atomicrmw` makes.
#[derive(Clone, Copy, Debug)]
pub struct FloatUpdate(FloatRule);

impl FloatUpdate {
    pub(in crate::reference::ops) fn new(op: AtomicOp, format: Float, modes: DenormalModes) -> Option<FloatUpdate> {
        let op = match op {
            AtomicOp::FAdd => Op::Binary(BinaryOp::FAdd),
            AtomicOp::FSub => Op::Binary(BinaryOp::FSub),
            AtomicOp::FMax => Op::Intrinsic(Intrinsic::Maxnum),
            AtomicOp::FMin => Op::Intrinsic(Intrinsic::Minnum),
            AtomicOp::FMaximum => Op::Intrinsic(Intrinsic::Maximum),
            AtomicOp::FMinimum => Op::Intrinsic(Intrinsic::Minimum),
            _ => return None,
        };
        // Memory has arithmetic of its own, which may flush in any mode; AMDGPUUsage lets the IR ask for it.
        table::rule(&op, Setting::new(format, format, 2, modes).flushing()).map(FloatUpdate)
    }

    /// The cell's new value.
    pub fn apply(&self, old: Lane, operand: Lane) -> Lane {
        self.0.apply(&[old, operand, Lane::Exact(0)])
    }
}
