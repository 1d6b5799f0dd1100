//! The lane-local operations: prepared once for each instruction, then executed for a whole wave.

use super::value::{Element, Lane};
use crate::ir::{AtomicOp, Float, Function, Instruction, Metadata, Scalar};

/// The most operands that a lane-local operation has.
pub const MAX_OPERANDS: usize = 6;

/// Immediate undefined behaviour, or the chance of it, in an active lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undefined {
    pub lane: usize,
    pub what: &'static str,
}

/// What the operations of one function depend on: its attributes, and each instruction's neighbours.
pub struct Context<'a> {
    function: &'a Function,
}

/// A prepared lane-local instruction.
pub struct Operation {}

/// The update that a float `atomicrmw` makes.
#[derive(Clone, Copy, Debug)]
pub struct FloatUpdate {}

impl<'a> Context<'a> {
    pub fn new(function: &'a Function) -> Context<'a> {
        Context { function }
    }

    /// `None` if the instruction is not lane-local, or is `addrspacecast`, `ptrmask`, `is.shared` or `is.private`.
    pub fn prepare(&self, _instruction: &Instruction) -> Option<Operation> {
        let _ = self.function;
        None
    }

    /// `None` for an integer operation and for `xchg`.
    pub fn float_update(&self, _op: AtomicOp, _format: Float) -> Option<FloatUpdate> {
        None
    }
}

impl Operation {
    /// Sets the lanes in `active` of `result`, and applies the instruction's flags and metadata.
    pub fn execute(&self, _operands: &[&[Element]], _result: &mut [Element], _active: u64) -> Result<(), Undefined> {
        Ok(())
    }
}

impl FloatUpdate {
    /// The cell's new value.
    pub fn apply(&self, old: Lane, _operand: Lane) -> Lane {
        old
    }
}

/// Applies `!range`, `nofpclass` and `!noundef` to the result of a load or a call, or to an argument.
pub fn constrain(
    _metadata: &[Metadata],
    _scalar: Scalar,
    _value: &mut [Element],
    _active: u64,
) -> Result<(), Undefined> {
    Ok(())
}
