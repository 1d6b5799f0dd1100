//! Mutations that have an expression computed in another type.

use super::insertions::FLOATS;
use super::mutator::Mutator;
use crate::ir::edit::{Cursor, binary_operations, convert_constant};
use crate::ir::{Constant, Function, Instruction, Intrinsic, Op, Operand, Scalar, Type, ValueId};

const WIDTHS: [u32; 14] = [8, 8, 16, 16, 16, 32, 32, 64, 64, 13, 24, 33, 48, 128];
const LENGTHS: [u32; 8] = [2, 2, 2, 2, 3, 4, 4, 8];
/// The most operations that move together.
const MAX_OPERATIONS: u32 = 5;
/// Wider vectors cost much compile time for what they add.
const MAX_VECTOR_BITS: u32 = 256;

/// Whether the instruction works on each element alone, in any type of its kind, and keeps the type.
fn is_movable(function: &Function, instruction: &Instruction) -> bool {
    use Intrinsic::*;
    let ty = &function.types[instruction.id.index()];
    match instruction.op {
        Op::Select => ty.is_number() && *function.type_of(&instruction.operands[0]) == Type::I1,
        Op::FNeg | Op::Intrinsic(Abs | Ctlz | Cttz | Ctpop | Bitreverse | Fshl | Fshr | Fabs | Fma | Fmuladd) => true,
        Op::Intrinsic(Canonicalize | Sqrt | Floor | Ceil | Trunc | Rint) => true,
        _ => binary_operations(ty).contains(&instruction.op),
    }
}

/// Brings a value of the old type into the new one.
type Enter<'a> = &'a dyn Fn(&mut Mutator, &mut Cursor, Operand) -> Option<Operand>;

/// A copy in the type `to` of an instruction and of some of those behind it.
fn copy_as(m: &mut Mutator, cursor: &mut Cursor, root: &Instruction, to: &Type, enter: Enter) -> Option<Operand> {
    struct Copier<'a> {
        to: &'a Type,
        enter: Enter<'a>,
        budget: u32,
        copies: Vec<(ValueId, Operand)>,
    }

    impl Copier<'_> {
        fn instruction(&mut self, m: &mut Mutator, cursor: &mut Cursor, original: &Instruction) -> Option<Operand> {
            self.budget -= 1;
            let mut operands = original.operands.clone();
            for (index, operand) in operands.iter_mut().enumerate() {
                if !original.is_immediate(index) && (original.op != Op::Select || index > 0) {
                    *operand = self.operand(m, cursor, operand)?;
                }
            }
            m.emit_guarded(cursor, original.op.clone(), &mut operands, self.to)
        }

        fn operand(&mut self, m: &mut Mutator, cursor: &mut Cursor, operand: &Operand) -> Option<Operand> {
            let Some(id) = operand.value() else { return (self.enter)(m, cursor, operand.clone()) };
            if let Some((_, copy)) = self.copies.iter().find(|known| known.0 == id) {
                return Some(copy.clone());
            }
            let copy = match m.function().instruction(id).filter(|it| self.budget > 0 && is_movable(m.function(), it)) {
                Some(original) => self.instruction(m, cursor, &original.clone()),
                None => (self.enter)(m, cursor, operand.clone()),
            }?;
            self.copies.push((id, copy.clone()));
            Some(copy)
        }
    }

    Copier { to, enter, budget: m.rng.u32(1..=MAX_OPERATIONS), copies: Vec::new() }.instruction(m, cursor, root)
}

pub fn other_width(m: &mut Mutator) -> Option<()> {
    let root = m.instruction(is_movable)?;
    let (ty, mut cursor) = (m.type_of(&root.result()), m.function().before(root.id)?);
    let old = ty.scalar()?;
    let new = if let Scalar::Int(_) = old { Scalar::Int(m.pick(&WIDTHS)) } else { m.pick(&FLOATS) };
    let (to, is_signed) = (ty.with_scalar(new), m.rng.bool());
    (new != old && new.bits() * ty.vector_length() <= MAX_VECTOR_BITS).then_some(())?;
    let copy = copy_as(m, &mut cursor, &root, &to, &|m, cursor, operand| match (&operand, new) {
        (Operand::Constant(constant), Scalar::Int(_)) => Some(Operand::Constant(convert_constant(constant, &to))),
        _ => m.resize(cursor, operand, new, is_signed),
    })?;
    let result = m.resize(&mut cursor, copy, old, is_signed)?;
    m.function_mut().replace(root.id, &result);
    Some(())
}

/// Computes a scalar in one element of a vector, and stores the whole vector so that the others are computed too.
pub fn vectorize(m: &mut Mutator) -> Option<()> {
    let root = m.instruction(|f, it| is_movable(f, it) && matches!(f.types[it.id.index()], Type::Scalar(_)))?;
    let (ty, mut cursor) = (m.type_of(&root.result()), m.function().before(root.id)?);
    let length = m.pick(&LENGTHS).min(MAX_VECTOR_BITS / ty.scalar()?.bits());
    let (to, home) = (Type::Vector(ty.scalar()?, length), m.rng.u32(..length));
    let position = |index: u32| Operand::bits(Type::I32, index.into());
    let copy = copy_as(m, &mut cursor, &root, &to, &|m, cursor, operand| {
        if let Operand::Constant(constant) = &operand {
            return Some(Operand::Constant(Constant::splat(to.clone(), constant.bits()?)));
        }
        let (mut vector, other) = (m.constant(&to), m.rng.u32(..length));
        if other != home {
            let neighbour = m.variable(cursor, &ty)?;
            vector = m.emit(cursor, Op::InsertElement, &[vector, neighbour, position(other)], &to);
        }
        Some(m.emit(cursor, Op::InsertElement, &[vector, operand, position(home)], &to))
    })?;
    let result = m.emit(&mut cursor, Op::ExtractElement, &[copy.clone(), position(home)], &ty);
    // Without room for another output, the vector still meets the combines that take it apart.
    let _ = m.output(&mut cursor, copy);
    m.function_mut().replace(root.id, &result);
    Some(())
}

/// A whole web, with its loads, stores, phis and parameters.
pub fn retype(m: &mut Mutator) -> Option<()> {
    let start = m.instruction(|f, it| f.types[it.id.index()].is_number())?;
    let to = match m.type_of(&start.result()) {
        Type::Vector(scalar, _) if m.percent(70) => Type::Vector(scalar, m.pick(&LENGTHS)),
        ty => ty.with_scalar(Scalar::Int(m.pick(&WIDTHS))),
    };
    m.is_risky = true;
    m.case.retype(m.id, start.id, &to)
}
