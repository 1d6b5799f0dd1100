//! Steps that call. The steps after one in the recipe become the callee's body.

use super::arguments::{any_type, compose, spread};
use super::control::choose;
use super::{lds, pointers, private, run, wave};
use crate::generate::areas::Area;
use crate::generate::builder::{Builder, Callee, UniformArguments, Value};
use crate::generate::places::alignment;
use crate::ir::{
    BlockId, Constant, Function, FunctionId, Literal, Metadata, Op, Operand, Scalar, Space, Terminator, Type,
    ValueAttribute, ValueId,
};

const MAX_CALL_DEPTH: usize = 2;
const MAX_CALLEES: usize = 4;
const FAST_CONVENTION: u32 = 8;

pub fn may_call(b: &Builder) -> bool {
    b.call_depth() < MAX_CALL_DEPTH && b.callees.len() < MAX_CALLEES
}

/// Ends the current block with a return.
pub fn leave_function(b: &mut Builder) {
    if let Some((slot, ty)) = b.callee.as_ref().and_then(|callee| callee.result_slot.clone()) {
        let value = compose(b, &ty);
        b.store(value, slot);
    }
    let ty = b.function.result.clone();
    let result = (ty != Type::Void).then(|| compose(b, &ty)).map(|value| b.consume(value));
    b.terminate(b.block, Terminator::Return(result));
}

pub fn call(b: &mut Builder, is_indirect: bool) {
    // What the caller has set up for its own LDS accesses must outlast the call.
    let kept = (lds::has_room(b) && b.dice.percent(35)).then(|| b.area(Space::Local, Scalar::Int(32), 1));
    let ty = if b.dice.percent(12) { Type::Void } else { any_type(b) };
    let returns_in_memory = !is_indirect && ty != Type::Void && b.dice.percent(12);
    let slot = returns_in_memory.then(|| b.alloca(ty.clone(), alignment(&ty)));
    let result = if returns_in_memory { Type::Void } else { ty.clone() };
    let lent = b.dice.percent(25).then(|| {
        let (element, length) = (private::element(b), b.dice.pick(&[2, 3, 4, 8]));
        b.area(Space::Private, element, length)
    });

    let lanes_were_lost = b.lanes_are_lost;
    b.lanes_are_lost |= is_indirect;
    let (function, callee) = (heading(b, result.clone(), is_indirect), manner(b, is_indirect));
    let (mut id, mut arguments) = b.define(function, callee, |b| {
        if let Some(slot) = slot {
            let slot = b.import_with(vec![ValueAttribute::StructRet(ty.clone())], |_| slot);
            b.callee.iter_mut().for_each(|callee| callee.result_slot = Some((slot, ty.clone())));
        }
        body(b, lent, is_indirect);
    });
    b.lanes_are_lost = lanes_were_lost;

    if slot.is_none() && lent.is_none() && b.dice.percent(20) {
        id = forwarder(b, id, &mut arguments);
    }
    let mut op = Op::Call(id);
    if is_indirect {
        op = Op::CallIndirect;
        arguments.insert(0, either_function(b, id));
    }
    for _ in 0..b.dice.weighted(&[(7, 1), (1, 2)]) {
        let returned = b.emit(op.clone(), &arguments, result.clone());
        let returned = slot.map_or(returned, |slot| b.load(ty.clone(), slot));
        let returned = b.diverge(returned);
        spread(b, returned);
    }
    if let Some(kept) = kept {
        let kept = b.hidden_area(&kept);
        b.observe_area(&kept);
    }
    lent.iter().for_each(|area| b.observe_area(area));
}

fn heading(b: &mut Builder, result: Type, is_indirect: bool) -> Function {
    let mut function = Function::new("", [], result);
    function.is_internal = true;
    function.convention = if !is_indirect && b.dice.percent(25) { FAST_CONVENTION } else { 0 };
    let keywords = [("convergent", 100), ("nounwind", 100), ("norecurse", 90), ("noinline", 92)];
    let chosen = keywords.into_iter().filter(|keyword| b.dice.percent(keyword.1));
    function.attributes.extend(chosen.map(|keyword| (keyword.0.into(), None)));
    function
}

fn manner(b: &mut Builder, is_indirect: bool) -> Callee {
    // Older versions pass `inreg` arguments like any other.
    let has_registers = !is_indirect && b.callee.is_none() && b.llvm.since(18);
    let uniform_arguments = match b.dice.below(10) {
        0 if has_registers => UniformArguments::InRegisters,
        0..=6 if wave::may_look(b) => UniformArguments::ReadFirstLane,
        _ => UniformArguments::Plain,
    };
    // What an indirect callee names, and before LLVM 17 any callee, takes up LDS in the other kernels of a batch.
    let may_name_lds = !is_indirect && b.llvm.since(17) && b.callee.as_ref().is_none_or(|caller| caller.names_lds);
    Callee {
        is_passed_invariants: b.dice.percent(65),
        names_lds: may_name_lds && b.dice.percent(60),
        is_direct: !is_indirect,
        uniform_arguments,
        result_slot: None,
        arguments: Vec::new(),
    }
}

fn body(b: &mut Builder, lent: Option<Area>, is_indirect: bool) {
    if b.dice.percent(15) {
        // These take up the registers for arguments, so the rest go on the stack.
        for _ in 0..2 {
            let length = b.dice.pick(&[12, 16, 16]);
            let filler = b.import(|b| b.load_noise(Scalar::Int(32), length));
            b.observe(filler);
        }
    }
    for _ in 0..b.dice.between(0, 3) {
        let parameter = b.import(|b| {
            let ty = any_type(b);
            compose(b, &ty)
        });
        spread(b, parameter);
    }
    if let Some(area) = lent {
        let start = match b.dice.below(4) {
            0 | 1 if !is_indirect => {
                let ty = Type::array(Type::Scalar(area.element), area.length.into());
                b.import_with(vec![ValueAttribute::ByVal(ty), ValueAttribute::Align(area.align)], |_| area.start)
            }
            2 => b.import(|b| b.flat(area.start)),
            _ => b.import(|_| area.start),
        };
        private::touch(b, &Area { start, ..area }, true);
    }
    // These use the stack pointer and `m0`, which a callee handles otherwise than a kernel.
    match b.dice.below(10) {
        0 | 1 => pointers::chosen_from(b, [Space::Private; 2]),
        2 | 3 => private::indexed_vector(b),
        4 => private::array(b),
        _ => run(b, 1),
    }
    let count = b.dice.weighted(&[(4, 0), (3, 1), (1, 2)]);
    run(b, count);
    let ty = b.function.result.clone();
    b.function.result_attributes = b.extension(&ty).into_iter().collect();
    leave_function(b);
    b.observe_unused(0);
}

/// A function like `model` that does nothing yet. Its parameters are rotated left.
fn twin(b: &Builder, model: FunctionId, rotation: usize) -> Function {
    let model = &b.callees[model.index() - 1];
    let mut twin = Function { types: model.parameter_types().to_vec(), blocks: Vec::new(), ..model.clone() };
    twin.types.rotate_left(rotation);
    twin.parameters.rotate_left(rotation);
    twin.add_block();
    twin
}

/// A function that takes the callee's arguments in another order, and ends in a call of it.
fn forwarder(b: &mut Builder, callee: FunctionId, arguments: &mut [Value]) -> FunctionId {
    let count = arguments.len();
    let rotation = b.dice.below(count.clamp(1, 4) as u32) as usize;
    arguments.rotate_left(rotation);
    let mut function = twin(b, callee, rotation);
    let mut operands: Vec<Operand> = (0..count as u32).map(|index| Operand::Value(ValueId(index))).collect();
    operands.rotate_right(rotation);
    let result = function.result.clone();
    let call = function.append(BlockId(0), Op::Call(callee), operands, result.clone());
    call.metadata.extend(b.dice.percent(80).then_some(Metadata::TailCall));
    let returned = (result != Type::Void).then(|| call.result());
    function.blocks[0].terminator = Terminator::Return(returned);
    b.add_callee(function)
}

/// A pointer to the callee, or to a function that only returns a parameter or zero.
fn either_function(b: &mut Builder, callee: FunctionId) -> Value {
    let mut other = twin(b, callee, 0);
    let parameter = other.types.iter().position(|ty| *ty == other.result);
    let zero = Operand::Constant(Constant::zero(other.result.clone()));
    let returned = parameter.map_or(zero, |index| Operand::Value(ValueId(index as u32)));
    other.blocks[0].terminator = Terminator::Return((other.result != Type::Void).then_some(returned));
    let pointers = [callee, b.add_callee(other)].map(|id| {
        b.value(Operand::Constant(Constant { ty: Type::pointer(Space::Flat), value: Literal::Function(id) }))
    });
    let uniform = b.dice.percent(40);
    choose(b, uniform, pointers)
}
