//! Steps with control flow that no nesting of `if` and `while` gives: switches, shared arms, and cycles with several
//! entries or exits.

use super::control::{MAX_TRIPS, add_incoming, branch_to, carrying_operation, condition, phi, trip_count};
use super::run;
use crate::generate::builder::{Builder, Region, Value};
use crate::generate::layout::Domain;
use crate::ir::{BinaryOp, BlockId, IntPredicate, Scalar, Terminator, Type, low_mask};

/// The successors of each node but the last, which is the exit. Every node has an edge from an earlier one, and its
/// first edge leads to a later one. Only a node with two edges may have one that leads back, and never to the first.
type Edges = Vec<Vec<usize>>;

/// Arms that leave, or fall through to a later one.
pub fn switch(b: &mut Builder) {
    let exit = b.dice.between(3, 5) as usize;
    let mut edges = vec![(1..exit + usize::from(exit == 3 || b.dice.percent(40))).collect::<Vec<_>>()];
    edges.extend((1..exit).map(|arm| vec![if b.dice.percent(25) { arm + 1 } else { exit }]));
    lower(b, &edges);
}

pub fn unstructured(b: &mut Builder) {
    let edges = forward_edges(b);
    lower(b, &edges);
}

/// Most, though not all, of these graphs have a cycle with two entries.
pub fn irreducible(b: &mut Builder) {
    let mut edges = forward_edges(b);
    for _ in 0..b.dice.between(1, 2) {
        let from = b.dice.between(2, edges.len() as u32 - 1) as usize;
        // Only a second edge is replaced, so every node stays reachable.
        edges[from].truncate(1);
        edges[from].push(b.dice.between(1, from as u32 - 1) as usize);
    }
    lower(b, &edges);
}

/// A chain with edges that skip ahead, and so cross one another.
fn forward_edges(b: &mut Builder) -> Edges {
    let exit = b.dice.between(3, 5) as usize;
    let successors = |node: usize| {
        let skips = node + 2 <= exit && (node == 0 || b.dice.percent(70));
        let farthest = if node == 0 { exit - 1 } else { exit };
        let far = skips.then(|| b.dice.between(node as u32 + 2, farthest as u32) as usize);
        std::iter::once(node + 1).chain(far).collect()
    };
    (0..exit).map(successors).collect()
}

/// Takes one value through the graph, changing it on the way. A count of the turns back ends every cycle.
fn lower(b: &mut Builder, edges: &Edges) {
    let leads_back = |node: usize| edges[node].iter().any(|&to| to <= node);
    let uniform_percent = b.dice.pick(&[0, 0, 0, 50, 100]);
    let ty = if b.dice.percent(10) { Type::I1 } else { b.int_type() };
    let scalar = b.dice.percent(uniform_percent.max(20));
    let mut state = vec![b.operand(&ty, scalar)];
    if (0..edges.len()).any(leads_back) {
        state.push(b.literal(Type::I32, 0));
    }
    let blocks: Vec<BlockId> = std::iter::once(b.block).chain(edges.iter().map(|_| b.function.add_block())).collect();
    let mut arrivals: Vec<Vec<(BlockId, Vec<Value>)>> = vec![Vec::new(); blocks.len()];
    let lanes_were_lost = std::mem::replace(&mut b.lanes_are_lost, true);
    b.regions.push(Region { uniform: false, repeats: None });
    for (node, successors) in edges.iter().enumerate() {
        let start = b.pool.len();
        if node > 0 {
            b.block = blocks[node];
            state = merge(b, &arrivals[node], edges[node..].iter().any(|later| later.contains(&node)));
            state[0] = change(b, state[0], scalar);
        }
        let uniform = b.dice.percent(uniform_percent);
        let targets: Vec<BlockId> = successors.iter().map(|&to| blocks[to]).collect();
        match targets[..] {
            [only] => b.terminate(b.block, Terminator::Jump(only)),
            [onward, back] if leads_back(node) => {
                let trips = trip_count(b, uniform);
                state[1] = b.binary_with(BinaryOp::Add, state[1], 1);
                let again = b.compare(IntPredicate::Ult, state[1], trips);
                branch_to(b, b.block, again, back, onward);
            }
            [near, far] => {
                let (condition, [then, otherwise]) = (condition(b, uniform), b.dice.pick(&[[near, far], [far, near]]));
                branch_to(b, b.block, condition, then, otherwise);
            }
            _ => dispatch(b, &targets, uniform),
        }
        b.observe_unused(start);
        b.pool.truncate(start);
        for &to in successors {
            if to > node {
                arrivals[to].push((b.block, state.clone()));
            } else {
                (0..state.len()).for_each(|index| add_incoming(b, blocks[to], index, b.block, state[index]));
            }
        }
    }
    b.regions.pop();
    b.lanes_are_lost = lanes_were_lost;
    b.block = blocks[edges.len()];
    for value in merge(b, &arrivals[edges.len()], true) {
        b.pool.push(value);
    }
}

/// The state at the start of a node.
fn merge(b: &mut Builder, arrivals: &[(BlockId, Vec<Value>)], needs_phis: bool) -> Vec<Value> {
    if let ([(_, state)], false) = (arrivals, needs_phis) {
        return state.clone();
    }
    let incoming = |index: usize| arrivals.iter().map(|(from, state)| (*from, state[index])).collect::<Vec<_>>();
    (0..arrivals[0].1.len()).map(|index| phi(b, &incoming(index), false)).collect()
}

/// Leaves some blocks empty.
fn change(b: &mut Builder, value: Value, scalar: bool) -> Value {
    let ty = b.ty(value);
    match b.dice.below(8) {
        0 => return value,
        1 if ty != Type::I1 => {
            b.observe(value);
            return b.constant(&ty);
        }
        2 | 3 => run(b, 1),
        _ => {}
    }
    let (op, other) = (carrying_operation(b, &ty), b.operand(&ty, scalar));
    b.binary(op, value, other)
}

/// Ends the block in a switch over a few neighbouring values, of which several may share a target.
fn dispatch(b: &mut Builder, targets: &[BlockId], uniform: bool) {
    let bits = b.dice.weighted(&[(6, 32), (2, 64), (1, 16), (1, 8)]);
    let count = targets.len() as i64 + i64::from(b.dice.below(4));
    let first = b.dice.pick(&[0, 0, 0, 1, -2, 62, (low_mask(bits.min(32) - 1) - 1) as i64]);
    let is_covered = b.dice.percent(12);
    let margin = i64::from(!is_covered);
    let value = b.input(Scalar::Int(bits), Domain::Within(first - margin, first + count + margin), uniform);
    let (default, arms) = match targets {
        [arms @ .., default] if !is_covered => (*default, arms),
        _ => (b.function.add_block(), targets),
    };
    let target = |b: &mut Builder, index: i64| arms.get(index as usize).copied().unwrap_or_else(|| b.dice.pick(arms));
    let cases = (0..count).map(|index| ((first + index) as u128 & low_mask(bits), target(b, index))).collect();
    let value = b.consume(value);
    b.terminate(b.block, Terminator::Switch { value, default, cases });
}

pub fn search(b: &mut Builder) {
    let ty = if b.dice.percent(10) { Type::I1 } else { b.int_type() };
    let found = exit_value(b, &ty);
    b.offer(found);
}

/// A value that tells by which of its exits a lane left a loop. Each of them may be uniform where the value is not.
pub fn exit_value(b: &mut Builder, ty: &Type) -> Value {
    let count = b.dice.weighted(&[(3, 2), (1, 3)]);
    let bounding = b.dice.below(count);
    let exits: Vec<(IntPredicate, Value, Value)> = (0..count)
        .map(|exit| {
            let (predicate, limit) = if exit == bounding {
                let uniform = b.dice.percent(85);
                (IntPredicate::Uge, trip_count(b, uniform))
            } else {
                let uniform = b.dice.percent(15);
                (IntPredicate::Eq, b.input(Scalar::Int(32), Domain::Below(MAX_TRIPS + 1), uniform))
            };
            (predicate, limit, if b.dice.percent(75) { b.constant(ty) } else { b.variable(ty, true) })
        })
        .collect();
    let (before, zero) = (b.block, b.literal(Type::I32, 0));
    let (header, exit) = (b.function.add_block(), b.function.add_block());
    b.terminate(before, Terminator::Jump(header));
    b.block = header;
    let counter = phi(b, &[(before, zero)], true);
    let mut incoming = Vec::new();
    for (index, &(predicate, limit, result)) in exits.iter().enumerate() {
        let done = b.compare(predicate, counter, limit);
        incoming.push((b.block, if *ty == Type::I32 && b.dice.percent(15) { counter } else { result }));
        let onward = if index + 1 < exits.len() { b.function.add_block() } else { header };
        if onward == header {
            let next = b.binary_with(BinaryOp::Add, counter, 1);
            add_incoming(b, header, 0, b.block, next);
        }
        branch_to(b, b.block, done, exit, onward);
        b.block = onward;
    }
    b.block = exit;
    phi(b, &incoming, false)
}
