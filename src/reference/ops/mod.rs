//! The lane-local operations: prepared once for each instruction, then executed for a whole wave.
//!
//! Guarantee: whatever values the operands' states stand for, and whichever choice the LangRef leaves to the
//! compiler, the result's state covers the result. Where that takes saying less, the result is loose or open.

mod constraints;
mod float;
mod int;
mod neighbours;
mod reduce;
mod site;
mod steps;
mod structure;

#[cfg(test)]
mod tests;

pub use constraints::constrain;
pub use float::FloatUpdate;

use super::value::Element;
use crate::ir::{AtomicOp, Float, Function, Instruction, Kernel, Metadata, Scalar};
use float::DenormalModes;
use neighbours::Neighbours;
use site::Site;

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
    denormals: DenormalModes,
    neighbours: Neighbours,
}

/// A prepared lane-local instruction.
pub struct Operation {
    action: Box<dyn Action>,
    /// The result's metadata, if it has any, with the type that it applies to.
    constraints: Option<(Vec<Metadata>, Scalar)>,
}

/// Computes the active lanes of a result.
trait Action: Send + Sync {
    fn run(&self, operands: &[&[Element]], result: &mut [Element], active: u64) -> Result<(), Undefined>;
}

impl<'a> Context<'a> {
    pub fn new(function: &'a Function) -> Context<'a> {
        Context { function, denormals: DenormalModes::of(function), neighbours: Neighbours::of(function) }
    }

    /// For a function whose callers and callees are all in `kernel`.
    pub fn within(mut self, kernel: &Kernel) -> Context<'a> {
        self.neighbours.limit_to(kernel);
        self
    }

    /// For a function that runs in the kernel `entry`, whose denormal modes the hardware keeps across calls.
    pub fn called_from(self, entry: &Function) -> Context<'a> {
        Context { denormals: self.denormals.or(DenormalModes::of(entry)), ..self }
    }

    /// `None` if the instruction is not lane-local, or is `addrspacecast`, `ptrmask`, `is.shared` or `is.private`.
    /// The instruction must be well typed.
    pub fn prepare(&self, instruction: &Instruction) -> Option<Operation> {
        let site = Site::new(self, instruction);
        let action = [structure::prepare, int::prepare, float::prepare, reduce::prepare]
            .into_iter()
            .find_map(|prepare| prepare(&site))?;
        let constraints = (!instruction.metadata.is_empty()).then(|| (instruction.metadata.clone(), site.result()));
        Some(Operation { action, constraints })
    }

    /// The fast-math flags of a phi or of a call, as an operation on that instruction's result alone.
    /// `None` if they make no difference.
    pub fn result_flags(&self, instruction: &Instruction) -> Option<Operation> {
        Some(Operation { action: float::result_flags(&Site::new(self, instruction))?, constraints: None })
    }

    /// `None` for an integer operation and for `xchg`.
    pub fn float_update(&self, op: AtomicOp, format: Float) -> Option<FloatUpdate> {
        FloatUpdate::new(op, format, self.denormals)
    }
}

impl Operation {
    /// Sets the lanes in `active` of `result`, and applies the instruction's flags and metadata.
    #[inline]
    pub fn execute(&self, operands: &[&[Element]], result: &mut [Element], active: u64) -> Result<(), Undefined> {
        self.action.run(operands, result, active)?;
        self.constraints.as_ref().map_or(Ok(()), |(metadata, scalar)| constrain(metadata, *scalar, result, active))
    }
}
