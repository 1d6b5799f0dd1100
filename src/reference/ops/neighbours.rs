//! Which operations a float may have come from. The flags `reassoc`, `arcp` and `contract` let the compiler
//! rewrite several operations together, so what one of them may give depends on those that feed it.

use crate::ir::{BinaryOp, CastOp, Flags, Function, Instruction, Intrinsic, IntrinsicKind, Kernel, Op, Operand};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Origin: u8 {
        /// Float arithmetic that has algebraic laws.
        const ALGEBRA = 1;
        const REASSOCIABLE = 1 << 1;
        const QUOTIENT = 1 << 2;
        const RECIPROCAL_QUOTIENT = 1 << 3;
        const SQUARE_ROOT = 1 << 4;
    }
}

/// The attributes that stand for fast-math flags on every instruction.
pub fn flags_from_attributes(function: &Function) -> Flags {
    let rewrites = Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN | Flags::NSZ;
    let attributes = [
        ("unsafe-fp-math", rewrites),
        ("no-nans-fp-math", Flags::NNAN),
        ("no-infs-fp-math", Flags::NINF),
        ("no-signed-zeros-fp-math", Flags::NSZ),
        ("approx-func-fp-math", Flags::AFN),
    ];
    attributes.into_iter().filter(|(key, _)| function.attribute(key) == Some("true")).map(|(_, flags)| flags).collect()
}

pub struct Neighbours {
    /// For each value, the nearest operations behind it that compute rather than move.
    origins: Vec<Origin>,
    /// For each value, whether an `fmul contract` reads it.
    contracted_factors: Vec<bool>,
}

impl Neighbours {
    pub fn of(function: &Function) -> Neighbours {
        let implied = flags_from_attributes(function);
        let count = function.types.len();
        let mut contracted_factors = vec![false; count];
        // One more node stands for memory: the compiler may forward any store to a load that can follow it.
        let (memory, mut origins, mut readers) = (count, vec![Origin::empty(); count + 1], vec![Vec::new(); count + 1]);
        // The code generator inlines no other function.
        if function.attributes.contains_key("alwaysinline") {
            origins[..function.parameters.len()].fill(Origin::all());
        }
        let mut stored = false;
        for (index, block) in function.blocks.iter().enumerate() {
            for instruction in &block.instructions {
                let (id, flags) = (instruction.id.index(), instruction.flags | implied);
                let values = instruction.operands.iter().filter_map(Operand::value).map(|value| value.index());
                match &instruction.op {
                    Op::Store(_) => {
                        stored = true;
                        values.for_each(|value| readers[value].push(memory));
                    }
                    Op::Load(_) if stored || index > 0 => readers[memory].push(id),
                    Op::Call(_) | Op::CallIndirect => {
                        stored = true;
                        origins[id] = Origin::all();
                        readers[id].push(memory);
                    }
                    op if passes_floats_on(op) => values.for_each(|value| readers[value].push(id)),
                    Op::Binary(BinaryOp::FMul) if flags.contains(Flags::CONTRACT) => {
                        values.for_each(|value| contracted_factors[value] = true);
                    }
                    _ => {}
                }
                origins[id] |= own_origin(&instruction.op, flags);
            }
        }
        let mut pending: Vec<usize> = (0..count).filter(|&value| !origins[value].is_empty()).collect();
        while let Some(value) = pending.pop() {
            let origin = origins[value];
            for &reader in &readers[value] {
                if !origins[reader].contains(origin) {
                    origins[reader] |= origin;
                    pending.push(reader);
                }
            }
        }
        Neighbours { origins, contracted_factors }
    }

    /// Forgets the origins that need a flag which the kernel has nowhere, not even behind a call.
    pub fn limit_to(&mut self, kernel: &Kernel) {
        let stated = kernel.instructions().map(|instruction| instruction.flags);
        let flags: Flags = stated.chain(kernel.functions.iter().map(flags_from_attributes)).collect();
        let mut possible = Origin::all();
        possible.set(Origin::REASSOCIABLE, flags.contains(Flags::REASSOC));
        possible.set(Origin::RECIPROCAL_QUOTIENT, flags.contains(Flags::ARCP));
        self.origins.iter_mut().for_each(|origin| *origin &= possible);
    }

    /// Where any of the instruction's operands may have come from.
    pub fn behind(&self, instruction: &Instruction) -> Origin {
        instruction.operands.iter().filter_map(Operand::value).map(|value| self.origins[value.index()]).collect()
    }

    pub fn is_contracted_factor(&self, instruction: &Instruction) -> bool {
        self.contracted_factors[instruction.id.index()]
    }
}

/// Whether the operation takes part in the identities that `reassoc` allows.
pub fn is_algebraic(op: &Op) -> bool {
    use {BinaryOp::*, Intrinsic::*};
    matches!(
        op,
        Op::Binary(FAdd | FSub | FMul | FDiv)
            | Op::Intrinsic(Fma | Fmuladd | Sqrt | Ldexp | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Pow | Powi)
            | Op::Intrinsic(VectorReduceFadd | VectorReduceFmul)
    )
}

fn own_origin(op: &Op, flags: Flags) -> Origin {
    let mut origin = Origin::empty();
    let is_quotient = *op == Op::Binary(BinaryOp::FDiv);
    origin.set(Origin::ALGEBRA, is_algebraic(op));
    origin.set(Origin::REASSOCIABLE, is_algebraic(op) && flags.contains(Flags::REASSOC));
    origin.set(Origin::QUOTIENT, is_quotient);
    origin.set(Origin::RECIPROCAL_QUOTIENT, is_quotient && flags.contains(Flags::ARCP));
    origin.set(Origin::SQUARE_ROOT, matches!(op, Op::Intrinsic(Intrinsic::Sqrt | Intrinsic::AmdgcnSqrt)));
    origin
}

/// Whether the compiler might see through the operation to a float behind it.
fn passes_floats_on(op: &Op) -> bool {
    use BinaryOp::{FAdd, FDiv, FMul, FRem, FSub};
    match op {
        Op::Intrinsic(Intrinsic::ArithmeticFence) | Op::Binary(FAdd | FSub | FMul | FDiv | FRem) => false,
        Op::Intrinsic(intrinsic) => intrinsic.kind() != IntrinsicKind::Effect && !is_algebraic(op),
        Op::Cast(cast) => !matches!(cast, CastOp::FpToSi | CastOp::FpToUi),
        Op::Binary(_) | Op::FNeg | Op::Select | Op::Freeze | Op::Phi(_) => true,
        Op::ExtractElement | Op::InsertElement | Op::Shuffle(_) | Op::ExtractValue(_) | Op::InsertValue(_) => true,
        _ => false,
    }
}
