//! A kernel under construction: its instructions, and what is known of each value and of the current point.

mod attributes;
mod frames;

pub use frames::{Callee, UniformArguments};

use super::Capabilities;
use super::choices::{Choices, Step};
use super::float_mode::FloatMode;
use super::layout::{Arena, Layout, Parameter, Sharing};
use super::steps::{Features, Loop, Menu};
use crate::ir::{
    BinaryOp, BlockId, CastOp, Flags, Function, FunctionId, Global, Instruction, IntPredicate, Intrinsic, Kernel, Op,
    Operand, Scalar, Space, Terminator, Type, ValueAttribute, ValueId,
};
use frames::Frame;

/// Up to 64 lanes, LLVM may drop barriers; 72 and 200 end in a partial wave even when full. The largest leave each
/// lane fewer registers.
const GROUP_LIMITS: &[(u32, u32)] =
    &[(16, 64), (4, 32), (4, 72), (32, 128), (8, 192), (4, 200), (11, 256), (1, 384), (1, 512), (1, 1024)];

/// A constant, a parameter or a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value(usize);

struct Facts {
    operand: Operand,
    /// The same in all lanes of a workgroup, as any compiler can see.
    uniform: bool,
    used: bool,
}

/// What holds for the whole kernel.
pub struct Style {
    pub odd_widths: bool,
    pub floats: FloatMode,
    poison_flags: bool,
    pub inbounds: bool,
    pub no_alias: bool,
    pub input_space: Space,
    states_unused_inputs: bool,
}

/// An arm of a branch or the body of a loop, around the current point.
pub struct Region {
    /// Whether the lanes that reach it take it, and leave it, together.
    pub uniform: bool,
    pub repeats: Option<Loop>,
}

/// Values that are computed once, in the entry block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Invariant {
    Workitem,
    Workgroup,
    GroupSize,
    Buffer(Arena),
    RecordIndex(Sharing),
    Record(Arena, Sharing),
}

pub struct Builder<'a> {
    pub dice: Choices,
    pub llvm: Capabilities,
    pub steps: std::slice::Iter<'a, Step>,
    pub menu: Menu,
    pub features: Features,
    pub style: Style,
    pub layout: Layout,
    /// The function that steps now add to. It, and all that describes the current point, changes within a callee.
    pub function: Function,
    /// `None` in the kernel itself.
    pub callee: Option<Callee>,
    /// The finished callees. The first has the id 1.
    pub callees: Vec<Function>,
    pub globals: Vec<Global>,
    pub block: BlockId,
    pub regions: Vec<Region>,
    /// The values that later steps may compute with. All dominate the current point, and are never poison.
    pub pool: Vec<Value>,
    /// The values that are arguments or loads of any bits, whether or not they are still in the pool.
    pub inputs: Vec<Value>,
    pub last_picked: Option<Value>,
    /// The bits of the constants so far, which are worth using twice.
    pub constants: Vec<u64>,
    /// Some lanes may have returned.
    pub lanes_left: bool,
    /// A sleep or a clock read may have run under divergent control, so the time is no longer known.
    pub time_is_lost: bool,
    /// It may be uncertain which lanes run together, so none may look at another.
    pub lanes_are_lost: bool,
    /// An attribute that limits each register file, if the kernel is to spill.
    pub register_limits: Vec<(&'static str, u32)>,
    /// The blocks with a clock reading that is taken for an ordinary value.
    pub exact_readings: Vec<BlockId>,
    /// The GEPs whose element type is a record, which may still grow.
    pub unsized_records: Vec<(ValueId, Arena)>,
    /// The same for the finished functions.
    record_geps: Vec<(FunctionId, ValueId, Arena)>,
    values: Vec<Facts>,
    parameters: Vec<ValueId>,
    invariants: Vec<(Invariant, Value)>,
    /// The functions around the current one, the kernel first.
    callers: Vec<Frame>,
    budget: usize,
}

impl<'a> Builder<'a> {
    pub fn new(mut dice: Choices, steps: &'a [Step], menu: Menu, budget: usize, llvm: Capabilities) -> Builder<'a> {
        let group_limit = dice.weighted(GROUP_LIMITS);
        let style = Style {
            odd_widths: dice.percent(35),
            floats: FloatMode::choose(&mut dice),
            poison_flags: dice.percent(40),
            inbounds: dice.percent(50),
            no_alias: dice.percent(50),
            input_space: if dice.percent(15) { Space::Constant } else { Space::Global },
            states_unused_inputs: dice.percent(70),
        };
        let axes = dice.weighted(&[(30, 1), (1, 2), (1, 3)]);
        Builder {
            dice,
            llvm,
            steps: steps.iter(),
            menu,
            features: Features::default(),
            style,
            layout: Layout::new(group_limit, axes),
            function: Function::new("k", [], Type::Void),
            callee: None,
            callees: Vec::new(),
            callers: Vec::new(),
            lanes_are_lost: false,
            register_limits: Vec::new(),
            record_geps: Vec::new(),
            globals: Vec::new(),
            block: BlockId(0),
            regions: Vec::new(),
            pool: Vec::new(),
            inputs: Vec::new(),
            last_picked: None,
            constants: Vec::new(),
            lanes_left: false,
            time_is_lost: false,
            exact_readings: Vec::new(),
            unsized_records: Vec::new(),
            values: Vec::new(),
            parameters: Vec::new(),
            invariants: Vec::new(),
            budget,
        }
    }

    pub fn is_full(&self) -> bool {
        let callers = self.callers.iter().map(|caller| &caller.function);
        let size = |function: &Function| function.types.len() - function.parameters.len() + function.blocks.len();
        callers.chain(&self.callees).chain([&self.function]).map(size).sum::<usize>() >= self.budget
    }

    /// Whether all lanes of a workgroup get here together.
    pub fn control_is_uniform(&self) -> bool {
        !self.lanes_left && self.regions.iter().all(|region| region.uniform)
    }

    pub fn loops(&self) -> impl Iterator<Item = &Loop> {
        self.regions.iter().filter_map(|region| region.repeats.as_ref())
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.type_of(&self.values[value.0].operand).clone()
    }

    pub fn scalar(&self, value: Value) -> Scalar {
        self.ty(value).scalar().expect("aggregates are taken apart at once")
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.values[value.0].uniform
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.values[value.0].used
    }

    /// Notes that lanes may differ in a value even where they agree on its operands.
    pub fn diverge(&mut self, value: Value) -> Value {
        self.values[value.0].uniform = false;
        value
    }

    /// The operand for a use of the value.
    pub fn consume(&mut self, value: Value) -> Operand {
        self.values[value.0].used = true;
        self.values[value.0].operand.clone()
    }

    /// Makes a uniform value.
    pub fn value(&mut self, operand: Operand) -> Value {
        self.values.push(Facts { operand, uniform: true, used: false });
        Value(self.values.len() - 1)
    }

    pub fn literal(&mut self, ty: Type, bits: i64) -> Value {
        self.value(Operand::bits(ty, bits as u128))
    }

    /// A new parameter of the kernel, which is handed down to the current function.
    pub fn parameter(&mut self, ty: Type, parameter: Parameter) -> Value {
        if self.callee.is_some() {
            return self.import(|b| b.parameter(ty, parameter));
        }
        let attributes = match &parameter {
            // Cells are also reached through loaded pointers.
            Parameter::Buffer(Arena::Input | Arena::Output) if self.style.no_alias => vec![ValueAttribute::NoAlias],
            Parameter::ByRef(ty) => vec![ValueAttribute::ByRef(ty.clone())],
            Parameter::Local(_) => vec![ValueAttribute::Align(16)],
            _ => Vec::new(),
        };
        self.layout.parameters.push(parameter);
        self.add_parameter(ty, attributes)
    }

    fn add_parameter(&mut self, ty: Type, attributes: Vec<ValueAttribute>) -> Value {
        let id = ValueId(self.function.types.len() as u32);
        self.function.types.push(ty);
        self.function.parameters.push(attributes);
        self.parameters.push(id);
        self.value(Operand::Value(id))
    }

    /// Appends an instruction, whose result counts as uniform if all its operands are.
    pub fn emit(&mut self, op: Op, operands: &[Value], ty: Type) -> Value {
        let uniform = operands.iter().all(|&operand| self.is_uniform(operand));
        let operands = operands.iter().map(|&operand| self.consume(operand)).collect();
        let result = self.function.append(self.block, op, operands, ty).result();
        let value = self.value(result);
        if uniform { value } else { self.diverge(value) }
    }

    /// Moves the instruction just emitted to the start of its block.
    pub fn hoist_last(&mut self) {
        self.function.blocks[self.block.index()].instructions.rotate_right(1);
    }

    /// The instruction just emitted.
    pub fn last(&mut self) -> &mut Instruction {
        self.function.blocks[self.block.index()].instructions.last_mut().expect("an instruction was emitted")
    }

    pub fn flag_if(&mut self, condition: bool, flags: Flags) {
        self.last().flags.set(flags, condition);
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), &[left, right], self.ty(left))
    }

    pub fn binary_with(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.literal(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.emit(Op::ICmp(predicate), &[left, right], self.ty(left).with_scalar(Scalar::Int(1)))
    }

    pub fn compare_with(&mut self, predicate: IntPredicate, left: Value, right: i64) -> Value {
        let right = self.literal(self.ty(left), right);
        self.compare(predicate, left, right)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.emit(Op::Select, &[condition, then, otherwise], self.ty(then))
    }

    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        self.emit(Op::Cast(op), &[value], ty)
    }

    pub fn call(&mut self, intrinsic: Intrinsic, arguments: &[Value], ty: Type) -> Value {
        self.emit(Op::Intrinsic(intrinsic), arguments, ty)
    }

    pub fn terminate(&mut self, block: BlockId, terminator: Terminator) {
        self.function.blocks[block.index()].terminator = terminator;
    }

    /// Runs `emit` at the end of another block, before its terminator.
    pub fn within<T>(&mut self, block: BlockId, emit: impl FnOnce(&mut Self) -> T) -> T {
        let current = std::mem::replace(&mut self.block, block);
        let result = emit(self);
        self.block = current;
        result
    }

    /// Emits an invariant at its first use, so that none is dead.
    pub fn invariant(&mut self, key: Invariant, emit: impl FnOnce(&mut Self) -> Value) -> Value {
        if let Some(known) = self.invariants.iter().find(|known| known.0 == key) {
            return known.1;
        }
        let is_passed = |callee: &Callee| callee.is_passed_invariants || matches!(key, Invariant::Buffer(_));
        let value = match self.callee.as_ref().is_some_and(is_passed) {
            true => self.import(|b| b.invariant(key, emit)),
            false => self.within(BlockId(0), emit),
        };
        self.invariants.push((key, value));
        value
    }

    pub fn finish(mut self) -> (Kernel, Layout) {
        self.terminate(self.block, Terminator::Return(None));
        self.close_function(FunctionId(0));
        let mut kernel = Kernel { functions: self.callees, globals: self.globals };
        kernel.functions.insert(0, self.function);
        for (function, id, arena) in self.record_geps {
            if let Some(gep) = kernel.functions[function.index()].instruction_mut(id) {
                gep.op = Op::Gep(Type::array(Type::I32, (self.layout.stride(arena) / 4).into()));
            }
        }
        for function in &mut kernel.functions {
            self.style.floats.state(function);
            if self.style.poison_flags {
                super::poison_flags::add(function);
            }
        }
        attributes::state_limits(&mut kernel, self.layout.group_limit, &self.register_limits);
        if self.style.states_unused_inputs {
            attributes::state_unused_inputs(&mut kernel);
        }
        (kernel, self.layout)
    }

    /// Parameters were made as steps needed them, but must have the first ids.
    fn close_function(&mut self, id: FunctionId) {
        let function = &mut self.function;
        let order: Vec<ValueId> =
            self.parameters.iter().copied().chain(function.instructions().map(|instruction| instruction.id)).collect();
        let mut renamed = vec![ValueId(0); order.len()];
        for (new, old) in order.iter().enumerate() {
            renamed[old.index()] = ValueId(new as u32);
        }
        let rename = |operand: &mut Operand| {
            if let Operand::Value(id) = operand {
                *id = renamed[id.index()];
            }
        };
        function.types = order.iter().map(|old| function.types[old.index()].clone()).collect();
        function.instructions_mut().for_each(|instruction| instruction.id = renamed[instruction.id.index()]);
        function.operands_mut().for_each(rename);
        self.record_geps.extend(self.unsized_records.drain(..).map(|(gep, arena)| (id, renamed[gep.index()], arena)));
    }
}
