//! Steps that branch, loop and leave early. The steps after one in the recipe become its arms or its body.

use super::arithmetic::TOTAL_OPERATIONS;
use super::calls::leave_function;
use super::run;
use crate::generate::builder::{Builder, Region, Value};
use crate::generate::layout::Domain;
use crate::ir::{BinaryOp, BlockId, Float, FloatPredicate, IntPredicate, Op, Scalar, Terminator, Type};

/// Enough for a first, a last and a middle trip in which some lanes have left; each costs emulation time.
pub const MAX_TRIPS: u32 = 4;
const MAX_LOOP_DEPTH: usize = 2;
const MAX_DEPTH: usize = 3;
/// The most values that one join merges.
const MAX_PHIS: usize = 2;

pub struct Loop {
    /// Counts from 0 and stays below `MAX_TRIPS`.
    pub counter: Value,
    /// The phis that carry values from trip to trip.
    carried: Vec<Value>,
    breaks: Vec<Break>,
}

struct Break {
    from: BlockId,
    condition: Value,
    /// Where the lanes that stay go on.
    rest: BlockId,
    /// One for each carried value.
    results: Vec<Value>,
}

pub fn may_nest(b: &Builder) -> bool {
    b.regions.len() < MAX_DEPTH
}

pub fn may_loop(b: &Builder) -> bool {
    may_nest(b) && b.loops().count() < MAX_LOOP_DEPTH
}

/// A uniform loop may already hold a barrier, so only all of its lanes together can leave it.
pub fn may_leave_loop(b: &Builder) -> bool {
    let innermost = b.regions.iter().rposition(|region| region.repeats.is_some());
    innermost.is_some_and(|at| !b.regions[at].uniform || b.regions[at..].iter().all(|region| region.uniform))
}

pub fn may_return(b: &Builder) -> bool {
    b.regions.iter().all(|region| region.repeats.is_none() || !region.uniform)
}

pub fn branch_to(b: &mut Builder, from: BlockId, condition: Value, then: BlockId, otherwise: BlockId) {
    let condition = b.consume(condition);
    b.terminate(from, Terminator::Branch { condition, then, otherwise });
}

/// Gives the phi at `index` in `block` its value for an edge that leads back to it.
pub fn add_incoming(b: &mut Builder, block: BlockId, index: usize, from: BlockId, value: Value) {
    let operand = b.consume(value);
    let phi = &mut b.function.blocks[block.index()].instructions[index];
    phi.operands.push(operand);
    if let Op::Phi(predecessors) = &mut phi.op {
        predecessors.push(from);
    }
}

/// Some uniform comparisons have no scalar instruction, so their branches test a lane mask.
pub fn condition(b: &mut Builder, uniform: bool) -> Value {
    if !uniform || b.dice.percent(65) {
        return b.branch_condition(uniform);
    }
    let floats = u32::from(b.style.floats.is_strict());
    let scalar = b.dice.weighted(&[(3, Scalar::Int(64)), (floats, Scalar::Float(Float::Single))]);
    let operands = [b.input(scalar, Domain::Any, true), b.input(scalar, Domain::Any, true)];
    let op = match scalar {
        Scalar::Float(_) => Op::FCmp(b.dice.pick(&FloatPredicate::ALL[1..15])),
        _ => Op::ICmp(b.dice.pick(&IntPredicate::ALL[2..])),
    };
    b.emit(op, &operands, Type::I1)
}

/// Runs `emit` in the lanes that meet the condition, and stores what it offers.
pub fn guarded(b: &mut Builder, condition: Value, emit: impl FnOnce(&mut Builder)) {
    let head = b.block;
    let then = arm(b, b.is_uniform(condition), |b, _| {
        emit(b);
        Vec::new()
    });
    b.block = b.function.add_block();
    b.terminate(then.last, Terminator::Jump(b.block));
    branch_to(b, head, condition, then.first, b.block);
}

/// One of two values, by a select or by a phi after empty blocks.
pub fn choose(b: &mut Builder, uniform: bool, [left, right]: [Value; 2]) -> Value {
    let condition = condition(b, uniform);
    if b.dice.percent(70) {
        return b.select(condition, left, right);
    }
    let head = b.block;
    guarded(b, condition, |_| {});
    let then = b.function.blocks[head.index()].terminator.successors()[0];
    phi(b, &[(then, left), (head, right)], uniform)
}

pub fn phi(b: &mut Builder, incoming: &[(BlockId, Value)], uniform_join: bool) -> Value {
    let (blocks, values): (Vec<_>, Vec<_>) = incoming.iter().copied().unzip();
    let phi = b.emit(Op::Phi(blocks), &values, b.ty(values[0]));
    if uniform_join { phi } else { b.diverge(phi) }
}

/// A value to merge with `other` at a join.
fn counterpart(b: &mut Builder, other: Value) -> Value {
    b.last_picked = Some(other);
    let uniform = b.is_uniform(other) && b.dice.percent(50);
    b.operand(&b.ty(other), uniform)
}

/// An operation to carry a value on with. Older versions cannot multiply flags, and it is only `and` anyway.
pub fn carrying_operation(b: &mut Builder, ty: &Type) -> BinaryOp {
    match b.dice.weighted(TOTAL_OPERATIONS) {
        BinaryOp::Mul if *ty == Type::I1 => BinaryOp::And,
        op => op,
    }
}

fn some_steps(b: &mut Builder) {
    let count = b.dice.weighted(&[(2, 0), (10, 1), (6, 2), (3, 3)]);
    run(b, count);
}

/// Has `fill` fill a new block and those after it. What it returns outlives them, and the rest is stored.
fn arm(b: &mut Builder, uniform: bool, fill: impl FnOnce(&mut Builder, usize) -> Vec<Value>) -> Arm {
    let (first, start) = (b.function.add_block(), b.pool.len());
    b.block = first;
    b.regions.push(Region { uniform, repeats: None });
    let results = fill(b, start);
    b.observe_unused(start);
    b.regions.pop();
    b.pool.truncate(start);
    Arm { first, last: b.block, results }
}

struct Arm {
    first: BlockId,
    last: BlockId,
    results: Vec<Value>,
}

pub fn branch(b: &mut Builder, uniform: bool) {
    let condition = condition(b, uniform);
    if b.dice.percent(if uniform { 40 } else { 15 }) {
        // The select and the branch then share the flag or the mask.
        let (ty, scalar) = (b.word_type(), b.dice.percent(75));
        let [left, right] = b.pair(&ty, uniform && scalar);
        let selected = b.select(condition, left, right);
        b.pool.push(selected);
    }
    let head = b.block;
    let then = arm(b, uniform, |b, start| {
        some_steps(b);
        // GlobalISel often fails on a phi of `i1`, and then nothing else in the kernel is tested.
        let merges_flags = b.dice.percent(30);
        let fits = |&value: &Value| !b.is_used(value) && (merges_flags || b.ty(value) != Type::I1);
        let unused = b.pool[start..].iter().rev().copied().filter(fits);
        let mut results: Vec<Value> = unused.take(MAX_PHIS).collect();
        if results.is_empty() {
            let ty = b.int_type();
            results.push(b.operand(&ty, false));
        }
        for &result in &results {
            b.consume(result);
        }
        results
    });
    let counterparts = |b: &mut Builder| then.results.iter().map(|&result| counterpart(b, result)).collect::<Vec<_>>();
    let otherwise = b.dice.percent(45).then(|| {
        arm(b, uniform, |b, _| {
            some_steps(b);
            counterparts(b)
        })
    });
    let join = b.function.add_block();
    b.terminate(then.last, Terminator::Jump(join));
    let otherwise = match otherwise {
        Some(arm) => {
            b.terminate(arm.last, Terminator::Jump(join));
            arm
        }
        None => Arm { first: join, last: head, results: b.within(head, counterparts) },
    };
    let [taken, other] =
        b.dice.pick(&[[then.first, otherwise.first], [then.first, otherwise.first], [otherwise.first, then.first]]);
    branch_to(b, head, condition, taken, other);

    b.block = join;
    for (&left, &right) in then.results.iter().zip(&otherwise.results) {
        let merged = phi(b, &[(then.last, left), (otherwise.last, right)], uniform);
        b.pool.push(merged);
    }
}

/// At most `MAX_TRIPS`. The loop tests it after a trip, so 0 means one.
pub fn trip_count(b: &mut Builder, uniform: bool) -> Value {
    match b.dice.below(5) {
        0 => {
            let trips = b.dice.between(2, MAX_TRIPS);
            b.literal(Type::I32, trips.into())
        }
        1 | 2 => {
            let value = if uniform { b.variable(&Type::I32, true) } else { b.divergent(&Type::I32) };
            b.binary_with(BinaryOp::And, value, (MAX_TRIPS - 1).into())
        }
        _ => b.input(Scalar::Int(32), Domain::Below(MAX_TRIPS + 1), uniform),
    }
}

pub fn repeat(b: &mut Builder, uniform: bool) {
    let trips = trip_count(b, uniform);
    let mut initial = vec![b.literal(Type::I32, 0)];
    for _ in 0..b.dice.weighted(&[(3, 1), (1, MAX_PHIS)]) {
        let (ty, scalar) = (if b.dice.percent(5) { Type::I1 } else { b.int_type() }, b.goes_scalar());
        let value = b.operand(&ty, scalar);
        initial.push(value);
    }
    let (before, header, start) = (b.block, b.function.add_block(), b.pool.len());
    b.terminate(before, Terminator::Jump(header));
    b.block = header;
    let counter = phi(b, &[(before, initial[0])], true);
    let carried: Vec<Value> = (initial[1..].iter())
        .map(|&value| {
            let stays_uniform = b.dice.percent(40);
            phi(b, &[(before, value)], stays_uniform)
        })
        .collect();
    b.consume(counter);
    b.pool.push(counter);
    b.pool.extend(&carried);

    let repeats = Some(Loop { counter, carried: carried.clone(), breaks: Vec::new() });
    b.regions.push(Region { uniform, repeats });
    let count = b.dice.between(1, 4);
    run(b, count as usize);
    let mut next = vec![b.binary_with(BinaryOp::Add, counter, 1)];
    for &value in &carried {
        b.last_picked = Some(value);
        b.consume(value);
        let (op, change) = (carrying_operation(b, &b.ty(value)), b.variable(&b.ty(value), b.is_uniform(value)));
        next.push(b.binary(op, value, change));
    }
    let predicate = b.dice.pick(&[IntPredicate::Ult, IntPredicate::Slt]);
    let again = b.compare(predicate, next[0], trips);
    let breaks = b.regions.pop().and_then(|region| region.repeats).map_or(Vec::new(), |done| done.breaks);
    if !breaks.is_empty() {
        b.observe_unused(start);
        b.pool.truncate(start);
    }

    let (latch, exit) = (b.block, b.function.add_block());
    branch_to(b, latch, again, header, exit);
    for (index, &value) in next.iter().enumerate() {
        add_incoming(b, header, index, latch, value);
    }
    b.block = exit;
    leave(b, latch, &next[1..], &breaks, uniform, start);
}

/// Makes the loop's results available in its exit block, which is the current one.
fn leave(b: &mut Builder, latch: BlockId, results: &[Value], breaks: &[Break], uniform: bool, start: usize) {
    for early in breaks {
        branch_to(b, early.from, early.condition, b.block, early.rest);
    }
    for (index, &result) in results.iter().enumerate() {
        // With one exit, the phi is optional, and the backend must find the uses outside the loop itself.
        let result = if breaks.is_empty() && b.dice.percent(60) {
            let (operand, was_uniform) = (b.consume(result), b.is_uniform(result));
            let unused_again = b.value(operand);
            if was_uniform { unused_again } else { b.diverge(unused_again) }
        } else {
            let early = breaks.iter().map(|early| (early.from, early.results[index]));
            phi(b, &early.chain([(latch, result)]).collect::<Vec<_>>(), true)
        };
        b.pool.push(result);
    }
    if !uniform {
        // Lanes leave in different trips, so they disagree even on what was uniform within each.
        for index in start..b.pool.len() {
            b.diverge(b.pool[index]);
        }
    }
}

pub fn leave_loop(b: &mut Builder) {
    let Some(at) = b.regions.iter().rposition(|region| region.repeats.is_some()) else { return };
    let Some(Loop { counter, carried, .. }) = &b.regions[at].repeats else { return };
    let (counter, carried) = (*counter, carried.clone());
    let uniform = b.regions[at].uniform || b.dice.percent(25);
    let condition = if b.dice.percent(60) {
        let trip = b.input(Scalar::Int(32), Domain::Below(MAX_TRIPS), uniform);
        b.compare(IntPredicate::Eq, counter, trip)
    } else {
        b.branch_condition(uniform)
    };
    b.consume(condition);
    let results = carried.iter().map(|&value| if b.dice.percent(50) { value } else { counterpart(b, value) }).collect();
    let (from, rest) = (b.block, b.function.add_block());
    b.block = rest;
    if let Some(around) = &mut b.regions[at].repeats {
        around.breaks.push(Break { from, condition, rest, results });
    }
}

pub fn early_return(b: &mut Builder) {
    let uniform = b.dice.percent(20);
    let condition = b.branch_condition(uniform);
    let (from, leaving, start) = (b.block, b.function.add_block(), b.pool.len());
    b.block = leaving;
    // Every path stores something, so that each launch has something to compare.
    let ty = b.int_type();
    let value = b.operand(&ty, false);
    b.observe(value);
    leave_function(b);
    b.observe_unused(start);
    b.pool.truncate(start);
    b.block = b.function.add_block();
    branch_to(b, from, condition, leaving, b.block);
    b.lanes_left |= !(uniform && b.control_is_uniform());
}
