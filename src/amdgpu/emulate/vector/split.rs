//! Splits an operation whose result has several parts into one plain step for each.

use super::Form;
use super::step::Step;
use super::table::{Meaning, Shape};
use crate::amdgpu::instruction::{Operation, OutputScale};
use crate::amdgpu::operand::{Operand, Place, Rest, Select, Type};

pub const MAX_STEPS: usize = 4;

pub fn into_steps(meaning: &Meaning, operation: &Operation) -> Option<Form> {
    let together = |parts: &[Operation]| parts.iter().map(|part| Step::new(meaning, part)).collect::<Option<_>>();
    let Operation { dst, src, .. } = *operation;
    let steps = match meaning.shape {
        Shape::Pack => {
            // SDWA would place a part of the pair.
            if dst.select != Select::Whole && !dst.ty.is_packed() {
                return None;
            }
            // DPP moves the first source alone, but its masks hold for both halves.
            let half = |select, source| into_half(operation, select, [source, Operand::NONE, Operand::NONE, src[3]]);
            let low = Step::new(meaning, &half(Select::Word0, src[0]))?;
            vec![low, Step::new(meaning, &half(Select::Word1, src[1]))?.reading_own_lane()]
        }
        Shape::Swap => {
            let mut back = *operation;
            (back.dst, back.src[0]) = (Operand { rest: dst.rest, ..src[0] }, Operand { rest: Rest::Zero, ..dst });
            together(&[*operation, back])?
        }
        Shape::Quad(_) if operation.clamp => return None,
        Shape::Quad(kernels) => {
            let step = |(dword, kernel)| {
                let mut part = *operation;
                (part.dst, part.src[2]) = (dword_of(dst, dword)?, dword_of(src[2], dword)?);
                Step::new(&Meaning { kernel, ..*meaning }, &part)
            };
            (0..).zip(kernels).map(step).collect::<Option<_>>()?
        }
        _ if dst.ty.is_packed() => {
            let low = src.map(|source| half_of(source, source.select, source.neg));
            let high = src.map(|source| half_of(source, source.select_hi, source.neg_hi));
            together(&[into_half(operation, Select::Word0, low), into_half(operation, Select::Word1, high)])?
        }
        _ => {
            let step = Step::new(meaning, operation)?;
            return Some(if step.is_plain() { Form::Plain(step) } else { Form::Single(step) });
        }
    };
    Some(Form::Together(steps))
}

fn into_half(operation: &Operation, select: Select, src: [Operand; 4]) -> Operation {
    let dst = Operand { select, rest: Rest::Preserve, ..operation.dst };
    Operation { dst, src, omod: OutputScale::One, ..*operation }
}

fn half_of(pair: Operand, select: Select, neg: bool) -> Operand {
    // A constant's bits depend on the type, so they are fixed before that changes.
    let place = pair.constant().map_or(pair.place, |bits| Place::Immediate(bits as u32));
    Operand { place, ty: Type::B16, select, neg, ..pair }
}

fn dword_of(registers: Operand, dword: u8) -> Option<Operand> {
    let Place::Vgpr(first) = registers.place else { return None };
    Some(Operand::new(Place::Vgpr(first.checked_add(dword)?), Type::B32, 1))
}
