//! What may stand as an operand, and where.

use super::Cursor;
use crate::ir::cfg::Cfg;
use crate::ir::{Function, Instruction, Intrinsic, Op, Scalar, Type, ValueId};

impl Type {
    /// Whether it is an integer, a float or a vector of them.
    pub fn is_number(&self) -> bool {
        matches!(self.scalar(), Some(Scalar::Int(_) | Scalar::Float(_)))
    }
}

impl Instruction {
    /// Whether the operand must be a constant in some version of LLVM, and perhaps one of only a few.
    pub fn is_immediate(&self, index: usize) -> bool {
        match &self.op {
            Op::Intrinsic(intrinsic) => immediates(*intrinsic).contains(&index),
            Op::Gep(source) => {
                let step = |ty: &Type, index: usize| {
                    let field = self.operands.get(index)?.constant().and_then(|constant| constant.bits());
                    ty.member(field.unwrap_or(0) as u64)
                };
                // A vector of indices hides which field it chose.
                let indexed = (2..index).try_fold(source.clone(), |ty, index| step(&ty, index));
                let is_scalar = |index: usize| self.operands[index].constant().is_none_or(|it| it.bits().is_some());
                index > 1 && !((2..index).all(is_scalar) && matches!(indexed, Some(Type::Array(..) | Type::Vector(..))))
            }
            Op::Alloca { .. } | Op::CallExternal(_) => self.operands[index].constant().is_some(),
            _ => false,
        }
    }
}

fn immediates(intrinsic: Intrinsic) -> &'static [usize] {
    use Intrinsic::*;
    match intrinsic {
        SSleep => &[0],
        Abs | Ctlz | Cttz | Expect | IsFpclass | DsSwizzle | MovDpp8 => &[1],
        WaveReduceAdd | WaveReduceSub | WaveReduceMin | WaveReduceMax | WaveReduceUmin | WaveReduceUmax => &[1],
        WaveReduceAnd | WaveReduceOr | WaveReduceXor => &[1],
        SmulFix | UmulFix | SmulFixSat | UmulFixSat | AmdgcnIcmp | AmdgcnFcmp => &[2],
        Memcpy | Memmove | Memset | Sdot2 | Udot2 | Sdot4 | Udot4 | Sdot8 | Udot8 | Fdot2 => &[3],
        MemcpyInline | MemsetInline => &[2, 3],
        MovDpp => &[1, 2, 3, 4],
        UpdateDpp => &[2, 3, 4, 5],
        Permlane16 | Permlanex16 => &[4, 5],
        Sudot4 | Sudot8 => &[0, 2, 5],
        _ => &[],
    }
}

impl Function {
    /// The values that dominate a place, the nearest first.
    pub fn available_at(&self, cfg: &Cfg, cursor: Cursor) -> Vec<ValueId> {
        let above = std::iter::successors(cfg.immediate_dominator(cursor.block), |&it| cfg.immediate_dominator(it));
        let ends = std::iter::once(cursor).chain(above.map(|block| self.end_of(block)));
        let earlier = ends.flat_map(|end| self.blocks[end.block.index()].instructions[..end.index].iter().rev());
        let values = earlier.map(|instruction| instruction.id).chain((0..self.parameters.len() as u32).map(ValueId));
        values.filter(|id| self.types[id.index()] != Type::Void).collect()
    }

    /// Removes the lifetime markers of anything but an alloca, which LLVM 22 refuses.
    pub fn remove_stray_lifetimes(&mut self) {
        let allocas = self.instructions().filter(|instruction| matches!(instruction.op, Op::Alloca { .. }));
        let allocas: Vec<_> = allocas.map(Instruction::result).collect();
        self.retain_instructions(|instruction| {
            !matches!(instruction.op, Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
                || instruction.operands.last().is_some_and(|pointer| allocas.contains(pointer))
        });
    }
}
