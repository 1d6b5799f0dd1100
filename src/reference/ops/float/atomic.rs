//! The updates of float `atomicrmw`s.

use super::denormals::Denormals;
use super::{DenormalModes, FloatRule, Setting, table};
use crate::ir::{AtomicOp, BinaryOp, Float, Intrinsic, Op};
use crate::reference::value::format::{greatest, least, least_normal, step};
use crate::reference::value::{Lane, Loose};

/// The update that a float `atomicrmw` makes.
#[derive(Clone, Copy, Debug)]
pub struct FloatUpdate {
    rule: FloatRule,
    /// A minimum or maximum in memory flushes only to compare, and then stores an operand as it was.
    compares_flushed: bool,
}

impl FloatUpdate {
    pub(in crate::reference::ops) fn new(op: AtomicOp, format: Float, modes: DenormalModes) -> Option<FloatUpdate> {
        let setting = Setting::new(format, format, 2, modes);
        let compares_flushed = matches!(op, AtomicOp::FMax | AtomicOp::FMin) && setting.denormals.0 != Denormals::Kept;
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
        table::rule(&op, setting.flushing()).map(|rule| FloatUpdate { rule, compares_flushed })
    }

    /// The cell's new value.
    pub fn apply(&self, old: Lane, operand: Lane) -> Lane {
        let (result, format) = (self.rule.apply(&[old, operand, Lane::Exact(0)]), self.rule.setting.output);
        if !self.compares_flushed || !matches!(result, Lane::Exact(_) | Lane::Loose(_)) {
            return result;
        }
        match [old, operand].map(|lane| below_normal(Loose::of(lane, format))) {
            // They tie as zeros, so either may stay.
            [Some(old), Some(operand)] => Loose::of(result, format).union(old).union(operand).into_lane(),
            _ => result,
        }
    }
}

/// The zeros and denormals of a set, if it has any.
fn below_normal(set: Loose) -> Option<Loose> {
    let ((low, high), limit) = (set.range?, step(set.format, least_normal(set.format), false));
    let (low, high) = (greatest(low, -limit), least(high, limit));
    (low <= high).then(|| Loose::empty(set.format).with(low).with(high))
}
