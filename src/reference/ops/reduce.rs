//! Reductions of a vector, as chains of the rule for two scalars.

use super::site::Site;
use super::steps::{Rule, Source, Step, Steps};
use super::{Action, float, int, structure};
use crate::ir::{BinaryOp, Intrinsic, Op};

pub fn prepare(site: &Site) -> Option<Box<dyn Action>> {
    use Intrinsic::*;
    let op = match site.intrinsic()? {
        VectorReduceAdd => Op::Binary(BinaryOp::Add),
        VectorReduceMul => Op::Binary(BinaryOp::Mul),
        VectorReduceAnd => Op::Binary(BinaryOp::And),
        VectorReduceOr => Op::Binary(BinaryOp::Or),
        VectorReduceXor => Op::Binary(BinaryOp::Xor),
        VectorReduceSmax => Op::Intrinsic(Smax),
        VectorReduceSmin => Op::Intrinsic(Smin),
        VectorReduceUmax => Op::Intrinsic(Umax),
        VectorReduceUmin => Op::Intrinsic(Umin),
        VectorReduceFmax => Op::Intrinsic(Maxnum),
        VectorReduceFmin => Op::Intrinsic(Minnum),
        VectorReduceFmaximum => Op::Intrinsic(Maximum),
        VectorReduceFminimum => Op::Intrinsic(Minimum),
        VectorReduceFadd => Op::Binary(BinaryOp::FAdd),
        VectorReduceFmul => Op::Binary(BinaryOp::FMul),
        _ => return None,
    };
    // A start value, if there is one, comes before the vector.
    let mut terms: Vec<Source> = (0..site.arity())
        .flat_map(|operand| (0..site.length(operand)).map(move |element| Source::Operand(operand, element)))
        .collect();
    let rule: Box<dyn Rule> = match (site.format(0), terms.len()) {
        (None, 1) => return Some(structure::copy(site)),
        (None, _) => Box::new(int::reduction_rule(site, &op)?),
        (Some(_), count) => {
            if count == 1 {
                terms.push(terms[0]);
            }
            Box::new(float::reduction_rule(site, &op)?)
        }
    };
    let step = |index| {
        let left = if index == 1 { terms[0] } else { Source::Accumulator };
        Step { rule: 0, inputs: [left, terms[index], Source::Zero], output: 0 }
    };
    Some(Box::new(Steps { rules: vec![rule], steps: (1..terms.len()).map(step).collect() }))
}
