//! Adds `nuw`, `nsw`, `exact`, `disjoint`, `nneg` and `samesign` where they hold for any input.

use crate::ir::{BinaryOp, CastOp, Constant, Flags, Function, Literal, Op, Operand, Scalar, Type, low_mask};

/// Follows which bits of each integer may be set, in any element. A value that is not yet seen may have all.
pub fn add(function: &mut Function) {
    let width = |ty: &Type| if let Some(Scalar::Int(bits)) = ty.scalar() { bits } else { 128 };
    let widths: Vec<u32> = function.types.iter().map(width).collect();
    let mut ones: Vec<u128> = widths.iter().map(|&bits| low_mask(bits)).collect();
    for instruction in function.instructions_mut() {
        let known = |index: usize| match instruction.operands.get(index) {
            Some(Operand::Value(id)) => Known { ones: ones[id.index()], bits: widths[id.index()], exact: None },
            Some(Operand::Constant(constant)) => {
                let bits = width(&constant.ty);
                Known { ones: ones_of(constant) & low_mask(bits), bits, exact: constant.bits() }
            }
            None => Known { ones: u128::MAX, bits: 128, exact: None },
        };
        let id = instruction.id.index();
        let (result, flags) = derive(&instruction.op, [0, 1, 2].map(known), widths[id]);
        ones[id] &= result;
        instruction.flags |= flags;
    }
}

#[derive(Clone, Copy)]
struct Known {
    ones: u128,
    bits: u32,
    exact: Option<u128>,
}

fn ones_of(constant: &Constant) -> u128 {
    match &constant.value {
        Literal::Bits(bits) => *bits,
        Literal::Members(members) => members.iter().fold(0, |all, member| all | ones_of(member)),
        _ => u128::MAX,
    }
}

/// The bits that may be set in the result, and the flags that hold.
fn derive(op: &Op, [a, b, c]: [Known; 3], bits: u32) -> (u128, Flags) {
    let when = |holds: bool, flags: Flags| if holds { flags } else { Flags::empty() };
    let is_natural = |value: Known| value.ones >> (value.bits - 1) == 0;
    let up_to = |most: u128| low_mask(128 - most.leading_zeros());
    let at_most = |most: Option<u128>| match most {
        Some(most) if most <= low_mask(bits) => {
            (up_to(most), Flags::NUW | when(most <= low_mask(bits) >> 1, Flags::NSW))
        }
        _ => (u128::MAX, Flags::empty()),
    };
    let amount = b.exact.filter(|&amount| amount < bits.into()).map(|amount| amount as u32);
    let exact = when(amount.is_some_and(|amount| a.ones & low_mask(amount) == 0), Flags::EXACT);
    match (op, amount) {
        (Op::Binary(BinaryOp::And), _) => (a.ones & b.ones, Flags::empty()),
        (Op::Binary(BinaryOp::Or), _) => (a.ones | b.ones, when(a.ones & b.ones == 0, Flags::DISJOINT)),
        (Op::Binary(BinaryOp::Xor), _) => (a.ones | b.ones, Flags::empty()),
        (Op::Binary(BinaryOp::Add), _) => at_most(a.ones.checked_add(b.ones)),
        (Op::Binary(BinaryOp::Mul), _) => at_most(a.ones.checked_mul(b.ones)),
        (Op::Binary(BinaryOp::Sub), _) => (u128::MAX, when(is_natural(a) && is_natural(b), Flags::NSW)),
        (Op::Binary(BinaryOp::Shl), Some(amount)) => (a.ones << amount, at_most(a.ones.checked_mul(1 << amount)).1),
        (Op::Binary(BinaryOp::LShr), Some(amount)) => (a.ones >> amount, exact),
        (Op::Binary(BinaryOp::AShr), _) => (u128::MAX, exact),
        (Op::Binary(BinaryOp::LShr | BinaryOp::UDiv | BinaryOp::URem), _) => (up_to(a.ones), Flags::empty()),
        (Op::Cast(CastOp::ZExt), _) => (a.ones, when(is_natural(a), Flags::NNEG)),
        (Op::Cast(CastOp::UiToFp), _) => (u128::MAX, when(is_natural(a), Flags::NNEG)),
        (Op::Cast(CastOp::Trunc), _) => (a.ones, at_most(Some(a.ones)).1),
        (Op::ICmp(_), _) => (1, when(is_natural(a) && is_natural(b), Flags::SAMESIGN)),
        (Op::Select, _) => (b.ones | c.ones, Flags::empty()),
        _ => (u128::MAX, Flags::empty()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::BlockId;

    #[test]
    fn a_flag_stops_exactly_where_it_could_fail() {
        let flags = |op, mask, constant| {
            let mut function = Function::new("f", [Type::I8], Type::Void);
            let operands = vec![Operand::Value(crate::ir::ValueId(0)), Operand::bits(Type::I8, mask)];
            let masked = function.append(BlockId(0), Op::Binary(BinaryOp::And), operands, Type::I8).result();
            function.append(BlockId(0), Op::Binary(op), vec![masked, Operand::bits(Type::I8, constant)], Type::I8);
            add(&mut function);
            function.blocks[0].instructions[1].flags
        };
        let (both, none) = (Flags::NUW | Flags::NSW, Flags::empty());
        assert_eq!([112, 113, 240, 241].map(|sum| flags(BinaryOp::Add, 15, sum)), [both, Flags::NUW, Flags::NUW, none]);
        assert_eq!([3, 4, 5].map(|amount| flags(BinaryOp::Shl, 15, amount)), [both, Flags::NUW, none]);
        assert_eq!([4, 5].map(|amount| flags(BinaryOp::AShr, 0xf0, amount)), [Flags::EXACT, none]);
        assert_eq!([16, 24].map(|other| flags(BinaryOp::Or, 15, other)), [Flags::DISJOINT, none]);
    }
}
