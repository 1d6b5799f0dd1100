//! The arithmetic of `atomicrmw` on integers.

use crate::ir::AtomicOp;

/// The value that an update leaves in a cell of 1 to 64 bits. `None` for a float operation.
#[inline]
pub fn integer_update(op: AtomicOp, bits: u32, old: u64, operand: u64) -> Option<u64> {
    let mask = u64::MAX >> (64 - bits);
    let (old, operand) = (old & mask, operand & mask);
    let signed = |value: &u64| (value << (64 - bits)) as i64;
    let new = match op {
        AtomicOp::Xchg => operand,
        AtomicOp::Add => old.wrapping_add(operand),
        AtomicOp::Sub => old.wrapping_sub(operand),
        AtomicOp::And => old & operand,
        AtomicOp::Nand => !(old & operand),
        AtomicOp::Or => old | operand,
        AtomicOp::Xor => old ^ operand,
        AtomicOp::Max => std::cmp::max_by_key(old, operand, signed),
        AtomicOp::Min => std::cmp::min_by_key(old, operand, signed),
        AtomicOp::UMax => old.max(operand),
        AtomicOp::UMin => old.min(operand),
        AtomicOp::UIncWrap if old >= operand => 0,
        AtomicOp::UIncWrap => old + 1,
        AtomicOp::UDecWrap if old == 0 || old > operand => operand,
        AtomicOp::UDecWrap => old - 1,
        AtomicOp::USubCond => old.checked_sub(operand).unwrap_or(old),
        AtomicOp::USubSat => old.saturating_sub(operand),
        AtomicOp::FAdd | AtomicOp::FSub | AtomicOp::FMax | AtomicOp::FMin => return None,
        AtomicOp::FMaximum | AtomicOp::FMinimum => return None,
    };
    Some(new & mask)
}
