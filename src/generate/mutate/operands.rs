//! Mutations of one instruction: its operation, or one of its operands.

use super::fragile::is_demanding;
use super::mutator::Mutator;
use crate::ir::{Constant, Flags, Function, Instruction, Intrinsic, Literal, Op, Operand, Scalar, Type, low_mask};

const FAST_MATH: Flags = Flags::REASSOC
    .union(Flags::NNAN)
    .union(Flags::NINF)
    .union(Flags::NSZ)
    .union(Flags::ARCP)
    .union(Flags::CONTRACT)
    .union(Flags::AFN);

pub fn operation(m: &mut Mutator) -> Option<()> {
    let mut instruction = m.instruction(|f, it| it.kin(&f.types[it.id.index()]).len() > 1)?;
    let ty = m.type_of(&instruction.result());
    let family = instruction.family(&ty);
    let mut others = if family.len() > 1 && m.percent(60) { family.clone() } else { instruction.kin(&ty) };
    others.retain(|op| *op != instruction.op && m.has(op, &ty));
    let op = m.rng.choice(others)?;
    if family.contains(&op) {
        // A guard that suits an unsigned division does not suit a signed one.
        m.is_risky |= instruction.operands.len() == 2 && is_demanding(&instruction, 1);
    } else {
        m.guard(&mut m.function().before(instruction.id)?, &op, &mut instruction.operands)?;
    }
    let fast_math = instruction.flags & FAST_MATH;
    instruction.set_op(op);
    instruction.flags |= fast_math;
    *m.function_mut().instruction_mut(instruction.id)? = instruction.clone();
    Some(())
}

/// Another constant, or one that just misses the old one in one element.
pub fn constant(m: &mut Mutator) -> Option<()> {
    let user = m.instruction(|f, it| (0..it.operands.len()).any(|index| is_free_constant(f, it, index)))?;
    let indices = (0..user.operands.len()).filter(|&index| is_free_constant(m.function(), &user, index));
    let index = m.pick(&indices.collect::<Vec<_>>());
    let mut constant = user.operands[index].constant()?.clone();
    let (bits, length) = (constant.ty.scalar()?.bits(), constant.ty.vector_length());
    let mut operands = user.operands.clone();
    operands[index] = if m.percent(55) {
        let changes: [fn(u128, u32) -> u128; 7] = [
            |old, _| old.wrapping_add(1),
            |old, _| old.wrapping_sub(1),
            |old, _| old.wrapping_neg(),
            |old, _| old << 1,
            |old, _| old >> 1,
            |old, bit| old ^ 1 << bit,
            |old, bit| old ^ 8 << (bit % 3),
        ];
        let (change, bit, chosen) = (m.pick(&changes), m.rng.u32(..bits), m.rng.u32(..2 * length));
        let mut element = 0;
        constant.visit_numbers(&mut |old| {
            if chosen == element || chosen >= length {
                *old = change(*old, bit) & low_mask(bits);
            }
            element += 1;
        });
        Operand::Constant(constant)
    } else {
        m.constant(&constant.ty)
    };
    if is_demanding(&user, index) {
        // Only the last operand has a guard, and that of a constant adds no instruction.
        let is_last = index + 1 == operands.len();
        if is_last {
            m.guard(&mut m.function().before(user.id)?, &user.op, &mut operands)?;
        }
        m.is_risky |= !is_last || !matches!(user.op, Op::Binary(_));
    }
    m.is_risky |= matches!(user.op, Op::Call(_) | Op::CallIndirect);
    m.function_mut().instruction_mut(user.id)?.operands = operands;
    Some(())
}

fn is_free_constant(function: &Function, instruction: &Instruction, index: usize) -> bool {
    let operand = &instruction.operands[index];
    operand.constant().is_some() && function.type_of(operand).is_number() && !instruction.is_immediate(index)
}

pub fn other_value(m: &mut Mutator) -> Option<()> {
    let place = m.operand_use(|_, _| true)?;
    let other = m.available(place.cursor, |value, ty| *ty == place.ty && *value != place.operand)?;
    m.set(&place, other)
}

pub fn swap(m: &mut Mutator) -> Option<()> {
    let place = m.operand_use(|_, _| true)?;
    let user = m.function().instruction(place.user).filter(|user| !user.is_phi())?.clone();
    let fits = |&index: &usize| {
        let other = &user.operands[index];
        *other != place.operand && m.type_of(other) == place.ty && !user.is_immediate(index)
    };
    let others: Vec<usize> = (0..user.operands.len()).filter(fits).collect();
    let other = m.rng.choice(others)?;
    m.is_risky |= is_demanding(&user, other);
    m.function_mut().instruction_mut(user.id)?.operands.swap(place.index, other);
    Some(())
}

/// Makes an operand constant, uniform or divergent. A constant that becomes an input mostly keeps its value.
pub fn spread(m: &mut Mutator) -> Option<()> {
    let mut place = m.operand_use(|_, _| true)?;
    let kept = place.operand.constant().and_then(elements).filter(|_| m.percent(70));
    let operand = match m.rng.u32(..7) {
        0 | 1 => m.constant(&place.ty),
        2 | 3 => m.uniform_input(&place.ty, kept.as_deref())?,
        // A function that works across lanes would have to be `convergent`.
        4 if place.ty == Type::I32 && m.id.index() == 0 => {
            m.is_risky = true;
            let op = Op::Intrinsic(Intrinsic::Readfirstlane);
            m.emit(&mut place.cursor, op, std::slice::from_ref(&place.operand), &Type::I32)
        }
        _ => m.divergent_input(&mut place.cursor, &place.ty, kept.as_deref())?,
    };
    m.set(&place, operand)
}

fn elements(constant: &Constant) -> Option<Vec<u128>> {
    match &constant.value {
        Literal::Members(members) => members.iter().map(Constant::bits).collect(),
        _ => Some(vec![constant.bits()?]),
    }
}

/// A sleep's length, a class of floats, a switch such as `ctlz`'s, or one element of a shuffle's mask.
pub fn immediate(m: &mut Mutator) -> Option<()> {
    use Intrinsic::*;
    let mut instruction = m.instruction(|_, it| {
        matches!(it.op, Op::Shuffle(_) | Op::Intrinsic(SSleep | IsFpclass | Abs | Ctlz | Cttz | DsSwizzle))
    })?;
    let last = instruction.operands.len() - 1;
    let ty = m.type_of(&instruction.operands[last]);
    let bits = match &mut instruction.op {
        Op::Shuffle(mask) => {
            let index = m.rng.usize(..mask.len());
            mask[index] = Some(m.rng.u32(..2 * ty.vector_length()));
            None
        }
        Op::Intrinsic(SSleep) => Some([0, 1, 127, m.rng.u128(..128)][m.rng.usize(..4)]),
        Op::Intrinsic(IsFpclass) => Some(m.rng.u128(..1 << 10)),
        Op::Intrinsic(DsSwizzle) => Some(m.number(Scalar::Int(15))),
        _ => Some(instruction.operands[last].constant()?.bits()? ^ 1),
    };
    if let Some(bits) = bits {
        instruction.operands[last] = Operand::bits(ty, bits);
    }
    *m.function_mut().instruction_mut(instruction.id)? = instruction.clone();
    Some(())
}
