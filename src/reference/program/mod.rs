//! A kernel as the interpreter runs it: values as slots in a frame, and blocks in the order in which a wave takes them.

mod constants;
mod function;
mod instruction;
mod timing;

pub use constants::constant_lanes;
pub use function::stated_alignment;

use super::gep::Gep;
use super::ops::Operation;
use super::pointers::{PointerOp, Promise};
use super::store::{Atomic, Request, Shape};
use super::value::Element;
use crate::behaviour::Clock;
use crate::ir::cfg::Cfg;
use crate::ir::uniformity::Uniformity;
use crate::ir::{Atomicity, BlockId, Function, FunctionId, Global, Intrinsic, Kernel, Metadata, Scalar, Type, ValueId};
use std::ops::Range;

/// The most scalars that a wave's frames may hold together, and the most in the kernel's constants.
pub const MAX_ELEMENTS: usize = 1 << 16;

pub struct Program {
    /// By `FunctionId`.
    pub routines: Vec<Routine>,
    pub constants: Vec<Element>,
    pub globals: Vec<Global>,
    /// The entry point without its body.
    pub signature: Function,
    pub traits: Traits,
    /// How many values and blocks the entry point has.
    pub entry_size: (usize, usize),
}

/// What the kernel uses, in any of its functions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub atomics: usize,
    pub has_events: bool,
    pub sees_wave_size: bool,
    pub reads_cycles: bool,
    pub reads_steady: bool,
}

/// Where a value's elements lie: in the frame, or among the constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    pub start: u32,
    pub length: u32,
    pub is_constant: bool,
}

impl Slot {
    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }
}

pub struct Routine {
    pub parameter_types: Vec<Type>,
    pub result_type: Type,
    pub parameters: Vec<Slot>,
    pub result: Slot,
    pub frame_size: usize,
    /// A wave always runs the first station at which any of its lanes wait. The last one leaves the function.
    pub stations: Vec<Station>,
    /// Whether it reads a clock or sleeps, itself or in a callee.
    pub is_timed: bool,
}

/// A block; or, with no statements of a block's, the end of a cycle's iteration or of the function.
pub struct Station {
    pub block: BlockId,
    /// The block's values other than pointers; `None` if the station is no block.
    pub values: Option<Vec<(ValueId, Slot)>>,
    pub statements: Vec<Statement>,
    pub exit: Exit,
    /// In steps.
    pub cost: u64,
    pub has_uniform_control: bool,
    pub has_certain_convergence: bool,
    /// Its branch controls a sleep or a clock read that the machine may run for no lane.
    pub unsettles_time: bool,
}

pub enum Exit {
    Jump(Edge),
    Branch {
        condition: Slot,
        then: Edge,
        otherwise: Edge,
    },
    /// The cases are sorted, and give indices into `edges`, whose first is the default.
    Switch {
        value: Slot,
        cases: Vec<(u128, usize)>,
        edges: Vec<Edge>,
    },
    Unreachable,
    Leave,
}

pub struct Edge {
    pub station: usize,
    /// The block that the IR's edge leads to.
    pub block: Option<BlockId>,
    /// To and from, in order.
    pub moves: Vec<(Slot, Slot)>,
}

pub struct Statement {
    pub action: Action,
    pub operands: Vec<Slot>,
    pub result: Slot,
    pub value: Option<ValueId>,
}

pub enum Action {
    Local(Operation),
    Gep(Gep),
    Pointer(PointerOp),
    /// Applies metadata to the result in place, element by element.
    Constrain(Vec<Metadata>, Vec<Scalar>),
    /// Applies attributes to the result in place. The operands are the pointers that it must not alias.
    Promise(Promise),
    Alloca {
        size: u64,
        align: u64,
        starts_alive: bool,
    },
    /// Replaces the result, a pointer, by one to a copy.
    ByValue {
        size: u64,
        align: u64,
    },
    Lifetime {
        alive: bool,
    },
    Load {
        request: Request,
        shape: Shape,
        is_volatile: bool,
    },
    Store {
        request: Request,
        shape: Shape,
        is_volatile: bool,
    },
    Atomic {
        atomic: Atomic,
        is_volatile: bool,
    },
    Copy {
        may_overlap: bool,
        from_constant: bool,
    },
    Fill,
    Fence(Atomicity),
    GroupBarrier,
    WaveBarrier,
    /// `None` takes the callee from the first operand.
    Call {
        callee: Option<FunctionId>,
        is_uniform: bool,
        signature: Option<Box<(Vec<Type>, Type)>>,
    },
    Assume,
    ReadClock(Clock),
    Sleep(u32),
    /// An intrinsic that tells about the launch or the lane.
    Query(Intrinsic),
    /// With the width of the result's scalars.
    CrossLane(Intrinsic, u32),
    /// `amdgcn.icmp` or `amdgcn.fcmp`: the ballot of a comparison.
    CompareLanes(Operation, u32),
    Undefined(&'static str),
    NotModelled(String),
}

impl Program {
    /// Fails with the name of what is not modelled.
    pub fn new(kernel: &Kernel) -> Result<Program, String> {
        let analyses: Vec<(Cfg, Uniformity)> = (0..)
            .zip(&kernel.functions)
            .map(|(index, function)| {
                let cfg = Cfg::new(function);
                let uniformity = Uniformity::new(kernel, FunctionId(index), &cfg);
                (cfg, uniformity)
            })
            .collect();
        let timing = timing::Timing::new(kernel, &analyses);
        let mut constants = constants::Constants::default();
        let mut traits = Traits::default();
        let routines = (0..).zip(&analyses).map(|(index, (cfg, uniformity))| {
            function::Lowering::new(kernel, FunctionId(index), &mut constants, &mut traits)?
                .routine(cfg, uniformity, &timing)
        });
        let routines = routines.collect::<Result<_, _>>()?;
        let entry = kernel.entry();
        let signature = Function {
            parameters: entry.parameters.clone(),
            attributes: entry.attributes.clone(),
            required_group_size: entry.required_group_size,
            ..Function::new(&entry.name, entry.parameter_types().iter().cloned(), Type::Void)
        };
        Ok(Program {
            routines,
            constants: constants.elements,
            globals: kernel.globals.clone(),
            signature,
            traits,
            entry_size: (entry.types.len(), entry.blocks.len()),
        })
    }
}
