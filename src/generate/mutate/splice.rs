//! Copies an expression from the donor, feeds it this kernel's values, and stores or uses its result.

use super::mutator::Mutator;
use crate::ir::edit::Cursor;
use crate::ir::{Function, Instruction, Intrinsic, IntrinsicKind, Op, Operand, Type, ValueId};

/// Enough for the longest idioms, such as a dot product of four bytes.
const MAX_OPERATIONS: u32 = 24;

pub fn splice(m: &mut Mutator) -> Option<()> {
    let donor = m.rng.choice(&m.donor.functions)?;
    let is_root = |it: &&Instruction| is_portable(donor, it) && donor.types[it.id.index()].is_number();
    let roots: Vec<&Instruction> = donor.instructions().filter(is_root).collect();
    // What is stored is the end of a whole expression.
    let stored = donor.instructions().filter(|it| matches!(it.op, Op::Store(_))).map(|store| &store.operands[0]);
    let stored: Vec<&Instruction> =
        stored.filter_map(|value| roots.iter().copied().find(|it| it.result() == *value)).collect();
    let prefers_stored = !stored.is_empty() && m.rng.bool();
    let root = m.rng.choice(if prefers_stored { stored } else { roots })?;

    let ty = &donor.types[root.id.index()];
    let place = if m.id.index() > 0 || m.percent(25) { m.operand_use(|_, other| other == ty) } else { None };
    let mut cursor = match &place {
        Some(place) => place.cursor,
        None => {
            let anchor = m.any_instruction(|_, it| it.has_effect())?;
            m.function().after(anchor.id)
        }
    };
    let budget = m.rng.u32(2..=MAX_OPERATIONS);
    let mut copier = Copier { donor, definitions: donor.definitions(), budget, copies: Vec::new() };
    let result = copier.operand(m, &mut cursor, &root.result())?;
    match place {
        Some(place) => m.set(&place, result),
        None => m.output(&mut cursor, result),
    }
}

/// Whether the instruction computes numbers from its operands alone, on every target.
fn is_portable(function: &Function, instruction: &Instruction) -> bool {
    let types =
        || instruction.operands.iter().map(|it| function.type_of(it)).chain([&function.types[instruction.id.index()]]);
    let is_of_numbers = |ty: &Type| match ty {
        Type::Struct { fields, .. } => fields.iter().all(Type::is_number),
        _ => ty.is_number(),
    };
    let is_computation = match instruction.op {
        Op::Binary(_) | Op::FNeg | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Freeze => true,
        Op::ExtractElement | Op::InsertElement | Op::Shuffle(_) | Op::ExtractValue(_) => true,
        Op::Intrinsic(intrinsic) if intrinsic.is_generic() => true,
        // Older targets lack dot products, a legacy `fma` and 16-bit instructions; newer ones lack `mad`.
        Op::Intrinsic(Intrinsic::FmaLegacy | Intrinsic::FmadFtz) => false,
        Op::Intrinsic(intrinsic) => {
            intrinsic.kind() == IntrinsicKind::Pure
                && !intrinsic.name().contains("dot")
                && !types().any(|ty| matches!(ty, Type::Scalar(scalar) if scalar.bits() == 16))
        }
        _ => false,
    };
    is_computation && types().all(is_of_numbers)
}

struct Copier<'a> {
    donor: &'a Function,
    definitions: Vec<Option<&'a Instruction>>,
    /// How many more operations to copy. Values beyond them are replaced by the kernel's own.
    budget: u32,
    copies: Vec<(ValueId, Operand)>,
}

impl Copier<'_> {
    fn operand(&mut self, m: &mut Mutator, cursor: &mut Cursor, operand: &Operand) -> Option<Operand> {
        let Some(id) = operand.value() else { return Some(operand.clone()) };
        if let Some((_, copy)) = self.copies.iter().find(|known| known.0 == id) {
            return Some(copy.clone());
        }
        let ty = &self.donor.types[id.index()];
        let copy = match self.definitions[id.index()].filter(|it| self.budget > 0 && is_portable(self.donor, it)) {
            Some(original) => {
                self.budget -= 1;
                let operands = original.operands.iter().map(|operand| self.operand(m, cursor, operand));
                let mut operands = operands.collect::<Option<Vec<_>>>()?;
                m.emit_guarded(cursor, original.op.clone(), &mut operands, ty)?
            }
            None => m.variable(cursor, ty)?,
        };
        self.copies.push((id, copy.clone()));
        Some(copy)
    }
}
