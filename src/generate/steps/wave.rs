//! Steps in which the lanes of a wave see one another. Each is right for both wave sizes, and none takes a value from
//! a lane that may be inactive.

use super::arithmetic::TOTAL_OPERATIONS;
use super::control::guarded;
use crate::generate::Capabilities;
use crate::generate::builder::{Builder, Value};
use crate::ir::cfg::Cfg;
use crate::ir::uniformity::Uniformity;
use crate::ir::{
    BinaryOp, CastOp, Function, FunctionId, Instruction, IntPredicate, Intrinsic, IntrinsicKind, Kernel, Op, Type,
};

/// LLVM's number for `icmp eq`; the other integer predicates follow it.
const FIRST_INT_PREDICATE: u32 = 32;

/// Whether it is certain which lanes run each cross-lane operation together. A later `break` or `return` can make
/// that uncertain.
pub fn lanes_are_certain(kernel: &Kernel) -> bool {
    let looks = |it: &Instruction| matches!(it.op, Op::Intrinsic(name) if name.kind() == IntrinsicKind::CrossLane);
    let callees_look = kernel.functions[1..].iter().flat_map(Function::instructions).any(looks);
    let cares = |it: &Instruction| looks(it) || callees_look && matches!(it.op, Op::Call(_) | Op::CallIndirect);
    (0..).zip(&kernel.functions).filter(|(_, function)| function.instructions().any(cares)).all(|(id, function)| {
        let uniformity = Uniformity::new(kernel, FunctionId(id), &Cfg::new(function));
        let mut blocks = function.block_ids().zip(&function.blocks);
        blocks.all(|(id, block)| uniformity.has_certain_convergence(id) || !block.instructions.iter().any(cares))
    })
}

/// Older versions have no 64-bit mask in a wave of 32.
pub fn has_ballot(llvm: &Capabilities) -> bool {
    llvm.since(17)
}

pub fn may_look(b: &Builder) -> bool {
    !b.lanes_are_lost
}

pub fn may_permute(b: &Builder) -> bool {
    may_look(b) && b.control_is_uniform()
}

/// Waves differ in the result, even where their lanes do not.
fn across(b: &mut Builder, intrinsic: Intrinsic, arguments: &[Value], ty: Type) -> Value {
    let value = b.call(intrinsic, arguments, ty);
    b.diverge(value)
}

/// At times in only some of the lanes that computed the operands.
fn in_some_lanes(b: &mut Builder, emit: impl FnOnce(&mut Builder) -> Value) {
    let offer = |b: &mut Builder| {
        let value = emit(b);
        b.offer(value);
    };
    if b.dice.percent(50) {
        let condition = b.branch_condition(false);
        guarded(b, condition, offer);
    } else {
        offer(b);
    }
}

/// The number of lower lanes whose bit is set.
fn rank(b: &mut Builder, mask: Value) -> Value {
    let high = b.binary_with(BinaryOp::LShr, mask, 32);
    let ([low, high], zero) = ([mask, high].map(|half| b.resize(half, 32)), b.literal(Type::I32, 0));
    let below = across(b, Intrinsic::MbcntLo, &[low, zero], Type::I32);
    across(b, Intrinsic::MbcntHi, &[high, below], Type::I32)
}

fn lane_id(b: &mut Builder) -> Value {
    let (all, zero) = (b.literal(Type::I32, -1), b.literal(Type::I32, 0));
    let below = across(b, Intrinsic::MbcntLo, &[all, zero], Type::I32);
    across(b, Intrinsic::MbcntHi, &[all, below], Type::I32)
}

pub fn ballot(b: &mut Builder) {
    let uniform = b.dice.percent(15);
    let mut flag = b.branch_condition(uniform);
    match b.dice.below(8) {
        0..=2 => {
            let (op, other) = (b.dice.pick(&[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor]), b.comparison(false));
            flag = b.binary(op, flag, other);
        }
        3 => flag = b.binary_with(BinaryOp::Xor, flag, 1),
        4 => {
            let any = b.divergent(&Type::I32);
            let odd = b.cast(CastOp::Trunc, any, Type::I1);
            flag = b.binary(BinaryOp::And, flag, odd);
        }
        _ => {}
    }
    // With another use, the flag stays where it is and is not computed again beside the ballot.
    b.consume(flag);
    if b.dice.percent(50) {
        b.observe(flag);
    }
    in_some_lanes(b, |b| {
        let mask = if b.dice.percent(12) {
            let (wide, zero) = (b.cast(CastOp::ZExt, flag, Type::I32), b.literal(Type::I32, 0));
            let predicate = FIRST_INT_PREDICATE + b.dice.below(2);
            let predicate = b.literal(Type::I32, predicate.into());
            across(b, Intrinsic::AmdgcnIcmp, &[wide, zero, predicate], Type::I64)
        } else {
            across(b, Intrinsic::Ballot, &[flag], Type::I64)
        };
        match b.dice.below(8) {
            0 => b.call(Intrinsic::Ctpop, &[mask], Type::I64),
            1 => rank(b, mask),
            2 | 3 => {
                let predicate = b.dice.pick(&[IntPredicate::Eq, IntPredicate::Ne]);
                b.compare_with(predicate, mask, 0)
            }
            _ => mask,
        }
    });
}

pub fn read_lane(b: &mut Builder) {
    let any = b.dice.weighted(&[(5, Type::I32), (3, Type::I64), (1, Type::I16), (1, Type::F32), (1, Type::F64)]);
    let ty = if b.llvm.since(19) { any } else { Type::I32 };
    let value = if b.dice.percent(15) { b.operand(&ty, true) } else { b.divergent(&ty) };
    // It ignores which lanes are active, and so would change an inactive one.
    if b.control_is_uniform() && b.dice.percent(25) {
        let (new, lane) = (b.operand(&ty, true), b.index(0, 32, true));
        let written = across(b, Intrinsic::Writelane, &[new, lane, value], ty);
        return b.offer(written);
    }
    in_some_lanes(b, |b| {
        if b.dice.percent(50) {
            return across(b, Intrinsic::Readfirstlane, &[value], ty);
        }
        let lane = active_lane(b);
        across(b, Intrinsic::Readlane, &[value, lane], ty)
    });
}

/// The first or the last.
fn active_lane(b: &mut Builder) -> Value {
    if has_ballot(&b.llvm) && b.dice.percent(60) {
        let yes = b.literal(Type::I1, 1);
        let active = across(b, Intrinsic::Ballot, &[yes], Type::I64);
        let above = b.call(Intrinsic::Ctlz, &[active, yes], Type::I64);
        let above = b.resize(above, 32);
        return b.binary_with(BinaryOp::Xor, above, 63);
    }
    let own = lane_id(b);
    across(b, Intrinsic::Readfirstlane, &[own], Type::I32)
}

pub fn reduce(b: &mut Builder) {
    use Intrinsic::*;
    let all = [
        WaveReduceUmin,
        WaveReduceUmax,
        WaveReduceMin,
        WaveReduceMax,
        WaveReduceAdd,
        WaveReduceSub,
        WaveReduceAnd,
        WaveReduceOr,
        WaveReduceXor,
    ];
    let intrinsic = b.dice.pick(&all[..if b.llvm.since(21) { all.len() } else { 2 }]);
    let ty = if b.llvm.since(22) { b.word_type() } else { Type::I32 };
    let value = match b.dice.below(4) {
        0 => b.constant(&ty),
        1 => b.variable(&ty, true),
        _ => b.divergent(&ty),
    };
    b.consume(value);
    let strategy = b.dice.below(3);
    let strategy = b.literal(Type::I32, strategy.into());
    in_some_lanes(b, |b| across(b, intrinsic, &[value, strategy], ty));
}

/// Moves values within each 32 lanes. The result counts only where all of them exist.
pub fn permute(b: &mut Builder) {
    let value = b.divergent(&Type::I32);
    let word = |b: &mut Builder, bits: u32| b.literal(Type::I32, bits.into());
    let bits = b.dice.generator().u32(..);
    let mut moved = match b.dice.below(12) {
        0..=2 => {
            let pattern = if b.dice.percent(50) { bits & 0x7fff } else { 0x8000 | bits & 0xff };
            let pattern = word(b, pattern);
            across(b, Intrinsic::DsSwizzle, &[value, pattern], Type::I32)
        }
        3..=7 => dpp(b, value, bits),
        kind @ (8 | 9) => {
            // Lanes may pull from the same one, but not push to it.
            let (own, distance) = (lane_id(b), b.index(0, 32, kind == 9));
            let other = b.binary(BinaryOp::Xor, own, distance);
            let address = b.binary_with(BinaryOp::Shl, other, 2);
            across(
                b,
                if kind == 9 { Intrinsic::DsPermute } else { Intrinsic::DsBpermute },
                &[address, value],
                Type::I32,
            )
        }
        10 => {
            let selects = word(b, bits >> 8);
            across(b, Intrinsic::MovDpp8, &[value, selects], Type::I32)
        }
        _ => {
            let (low, high, no) = (word(b, bits), b.operand(&Type::I32, true), b.literal(Type::I1, 0));
            let intrinsic = b.dice.pick(&[Intrinsic::Permlane16, Intrinsic::Permlanex16]);
            across(b, intrinsic, &[value, value, low, high, no, no], Type::I32)
        }
    };
    if b.dice.percent(70) {
        // A DPP move can become part of the operation that uses it.
        let (op, other) = (b.dice.weighted(TOTAL_OPERATIONS), b.variable(&Type::I32, false));
        let [left, right] = b.dice.pick(&[[moved, other], [other, moved]]);
        moved = b.binary(op, left, right);
    }
    let (item, size) = (b.workitem(), b.group_size());
    let last = b.binary_with(BinaryOp::Or, item, 31);
    let is_whole = b.compare(IntPredicate::Ult, last, size);
    let result = b.select(is_whole, moved, value);
    b.offer(result);
}

/// With the controls that all targets share: a quad permute, a row's shifts and rotation, and its mirrors.
fn dpp(b: &mut Builder, value: Value, bits: u32) -> Value {
    let amount = b.dice.between(1, 15);
    let control =
        b.dice.pick(&[bits & 0xff, 0x100 + amount, 0x110 + amount, 0x110 + amount, 0x120 + amount, 0x140, 0x141]);
    let masks = if b.dice.percent(60) { [15, 15] } else { [bits >> 8 & 15, bits >> 12 & 15] };
    let [control, rows, banks] = [control, masks[0], masks[1]].map(|field| b.literal(Type::I32, field.into()));
    let fills_zero = b.dice.percent(50);
    let bound = b.literal(Type::I1, fills_zero.into());
    if fills_zero && masks == [15, 15] && b.dice.percent(50) {
        return across(b, Intrinsic::MovDpp, &[value, control, rows, banks, bound], Type::I32);
    }
    let old = match b.dice.pick(&[Some(0), Some(0), Some(-1), Some(1), None]) {
        Some(identity) => b.literal(Type::I32, identity),
        None => b.operand(&Type::I32, false),
    };
    across(b, Intrinsic::UpdateDpp, &[old, value, control, rows, banks, bound], Type::I32)
}
