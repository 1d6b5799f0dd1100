//! Callees under construction.
//!
//! Any step can run in a callee. What it asks of the kernel, such as an argument or a buffer, is made in the caller
//! and becomes one more parameter.

use super::{Builder, Invariant, Region, Value};
use crate::generate::layout::Arena;
use crate::ir::{BlockId, Function, FunctionId, Intrinsic, Scalar, Type, ValueAttribute, ValueId};
use std::mem::swap;

/// How a callee gets the values that all lanes agree on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UniformArguments {
    /// Like any other, so that the compiler takes them for divergent.
    Plain,
    InRegisters,
    ReadFirstLane,
}

pub struct Callee {
    /// Whether it is given addresses and ids, or works them out itself.
    pub is_passed_invariants: bool,
    /// Whether it has LDS variables of its own, or is given pointers.
    pub names_lds: bool,
    /// An indirect call states no attributes, so the parameters can have none.
    pub is_direct: bool,
    pub uniform_arguments: UniformArguments,
    /// The `sret` parameter, and what it points to.
    pub result_slot: Option<(Value, Type)>,
    /// The caller's value for each parameter so far.
    pub arguments: Vec<Value>,
}

/// The builder's state in a function that is waiting for its callee.
pub(super) struct Frame {
    pub function: Function,
    callee: Option<Callee>,
    block: BlockId,
    regions: Vec<Region>,
    pool: Vec<Value>,
    lanes_left: bool,
    unsized_records: Vec<(ValueId, Arena)>,
    parameters: Vec<ValueId>,
    invariants: Vec<(Invariant, Value)>,
}

impl Builder<'_> {
    fn swap_frame(&mut self, frame: &mut Frame) {
        swap(&mut self.function, &mut frame.function);
        swap(&mut self.callee, &mut frame.callee);
        swap(&mut self.block, &mut frame.block);
        swap(&mut self.regions, &mut frame.regions);
        swap(&mut self.pool, &mut frame.pool);
        swap(&mut self.lanes_left, &mut frame.lanes_left);
        swap(&mut self.unsized_records, &mut frame.unsized_records);
        swap(&mut self.parameters, &mut frame.parameters);
        swap(&mut self.invariants, &mut frame.invariants);
    }

    pub fn call_depth(&self) -> usize {
        self.callers.len()
    }

    /// Has `fill` build a callee, and returns it with the arguments to call it with.
    pub fn define(
        &mut self,
        function: Function,
        callee: Callee,
        fill: impl FnOnce(&mut Self),
    ) -> (FunctionId, Vec<Value>) {
        let mut frame = Frame {
            function,
            callee: Some(callee),
            block: BlockId(0),
            // Any lanes may call it, so it has no barrier.
            regions: vec![Region { uniform: false, repeats: None }],
            pool: Vec::new(),
            lanes_left: false,
            unsized_records: Vec::new(),
            parameters: Vec::new(),
            invariants: Vec::new(),
        };
        self.swap_frame(&mut frame);
        self.callers.push(frame);
        fill(self);
        self.close_function(FunctionId(self.callees.len() as u32 + 1));
        let mut frame = self.callers.pop().expect("the caller is waiting");
        self.swap_frame(&mut frame);
        (self.add_callee(frame.function), frame.callee.map_or(Vec::new(), |callee| callee.arguments))
    }

    /// Gives the function its name.
    pub fn add_callee(&mut self, function: Function) -> FunctionId {
        let id = FunctionId(self.callees.len() as u32 + 1);
        self.callees.push(Function { name: format!("f{}", id.0), ..function });
        id
    }

    /// Runs `make` in the caller, and passes its result in.
    pub fn import(&mut self, make: impl FnOnce(&mut Self) -> Value) -> Value {
        self.import_with(Vec::new(), make)
    }

    pub fn import_with(&mut self, mut attributes: Vec<ValueAttribute>, make: impl FnOnce(&mut Self) -> Value) -> Value {
        let mut frame = self.callers.pop().expect("only a callee imports");
        self.swap_frame(&mut frame);
        let argument = make(self);
        let (ty, uniform) = (self.ty(argument), self.is_uniform(argument));
        self.consume(argument);
        self.swap_frame(&mut frame);
        self.callers.push(frame);

        let callee = self.callee.as_mut().expect("only a callee imports");
        callee.arguments.push(argument);
        let passing = if uniform && attributes.is_empty() { callee.uniform_arguments } else { UniformArguments::Plain };
        if passing == UniformArguments::InRegisters && ty.scalar().is_some_and(|scalar| scalar.bits() >= 16) {
            attributes.push(ValueAttribute::InReg);
        }
        attributes.extend(self.extension(&ty));
        let parameter = self.add_parameter(ty.clone(), attributes);
        if passing == UniformArguments::ReadFirstLane && ty == Type::I32 {
            return self.within(BlockId(0), |b| b.call(Intrinsic::Readfirstlane, &[parameter], ty));
        }
        if uniform { parameter } else { self.diverge(parameter) }
    }

    /// How a narrow parameter or result of the current callee fills its register, if that is stated.
    pub fn extension(&mut self, ty: &Type) -> Option<ValueAttribute> {
        let may = self.callee.as_ref()?.is_direct && matches!(ty, Type::Scalar(Scalar::Int(..32)));
        may.then(|| self.dice.pick(&[None, Some(ValueAttribute::SignExt), Some(ValueAttribute::ZeroExt)]))?
    }
}
