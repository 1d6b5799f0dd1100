//! The two ways to disarm an instruction.

use crate::ir::cfg::Cfg;
use crate::ir::edit::Cursor;
use crate::ir::{
    BinaryOp, CastOp, Constant, Function, FunctionId, IntPredicate, Intrinsic, Kernel, Op, Operand, Scalar, Type,
    ValueId,
};
use serde::{Deserialize, Serialize};
use std::fmt;

/// From the gentlest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    /// Passes its operands and its result through a divergent `select` that changes nothing. The instruction is
    /// still tested, but the compiler can neither combine it with others nor take it for uniform.
    Hide,
    /// Replaces it by one of its operands or a constant.
    Remove,
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(if *self == Remedy::Hide { "hide" } else { "remove" })
    }
}

pub(super) fn apply(kernel: &mut Kernel, id: FunctionId, matches: &[(ValueId, Remedy)]) {
    let (mut veil, cfg) = (None, Cfg::new(&kernel.functions[id.index()]));
    for &(value, remedy) in matches {
        // Without its phi a loop would not end.
        let function = &kernel.functions[id.index()];
        let is_in_a_loop =
            || function.before(value).is_some_and(|place| cfg.cycles_around(place.block).next().is_some());
        let is_loop_phi = function.instruction(value).is_some_and(|it| it.is_phi()) && is_in_a_loop();
        let remedy = if is_loop_phi { Remedy::Hide } else { remedy };
        if remedy == Remedy::Hide && veil.is_none() {
            kernel.allow(Intrinsic::WorkitemIdX);
            veil = Some(Veil::new(&mut kernel.functions[id.index()]));
        }
        let function = &mut kernel.functions[id.index()];
        match (remedy, &veil) {
            (Remedy::Hide, Some(veil)) => veil.hide(function, value),
            _ => remove(function, value),
        };
    }
}

fn remove(function: &mut Function, id: ValueId) -> Option<()> {
    let (instruction, ty) = (function.instruction(id)?, &function.types[id.index()]);
    let operand = instruction.operands.iter().find(|operand| !instruction.is_phi() && function.type_of(operand) == ty);
    // 1 is safe as a divisor and as a shift.
    let is_number = matches!(ty.scalar(), Some(Scalar::Int(_) | Scalar::Float(_)));
    let constant =
        || Operand::Constant(if is_number { Constant::splat(ty.clone(), 1) } else { Constant::zero(ty.clone()) });
    function.replace(id, &operand.cloned().unwrap_or_else(constant));
    Some(())
}

/// Values from which the compiler can learn nothing.
struct Veil {
    always: Operand,
    noise: Operand,
}

impl Veil {
    fn new(function: &mut Function) -> Veil {
        let mut cursor = Cursor::ENTRY;
        let mut emit = |op, operands, ty| function.insert(&mut cursor, op, operands, ty);
        let lane = emit(Op::Intrinsic(Intrinsic::WorkitemIdX), Vec::new(), Type::I32);
        let noise = emit(Op::Binary(BinaryOp::Mul), vec![lane, Operand::bits(Type::I32, 0x9e37_79b9)], Type::I32);
        // The products of the 1,024 lane ids are 0 or above a million, which no range analysis can tell.
        let biased = emit(Op::Binary(BinaryOp::Sub), vec![noise.clone(), Operand::bits(Type::I32, 1)], Type::I32);
        let always = emit(Op::ICmp(IntPredicate::Ugt), vec![biased, Operand::bits(Type::I32, 50)], Type::I1);
        Veil { always, noise }
    }

    fn hide(&self, function: &mut Function, id: ValueId) -> Option<()> {
        let instruction = function.instruction(id)?.clone();
        for (index, operand) in instruction.operands.iter().enumerate() {
            let mut cursor = match &instruction.op {
                Op::Phi(from) => function.end_of(from[index]),
                // A constant may have to be one.
                _ if operand.constant().is_some() => continue,
                _ => function.before(id)?,
            };
            function.instruction_mut(id)?.operands[index] = self.cover(function, &mut cursor, operand.clone());
        }
        if !instruction.is_phi() && function.is_used(id) {
            let placeholder = Operand::Constant(Constant::poison(function.types[id.index()].clone()));
            let covered = self.cover(function, &mut function.after(id), placeholder);
            function.replace_uses(id, &covered);
            function.instruction_mut(covered.value()?)?.operands[1] = instruction.result();
        }
        Some(())
    }

    fn cover(&self, function: &mut Function, cursor: &mut Cursor, value: Operand) -> Operand {
        let ty = function.type_of(&value).clone();
        let mut resized = |cast| function.insert(cursor, Op::Cast(cast), vec![self.noise.clone()], ty.clone());
        let other = match ty {
            Type::Scalar(Scalar::Int(..32)) => resized(CastOp::Trunc),
            Type::Scalar(Scalar::Int(32)) => self.noise.clone(),
            Type::Scalar(Scalar::Int(_)) => {
                let operands = vec![resized(CastOp::SExt), Operand::bits(ty.clone(), u128::MAX / 0x1d)];
                function.insert(cursor, Op::Binary(BinaryOp::Mul), operands, ty.clone())
            }
            _ => Operand::Constant(Constant::zero(ty.clone())),
        };
        function.insert(cursor, Op::Select, vec![self.always.clone(), value, other], ty)
    }
}
