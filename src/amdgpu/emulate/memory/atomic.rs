//! What each atomic instruction makes of a cell, in whichever memory it lies.

use crate::amdgpu::emulate::wave::{Bias, Denormals, Wave};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Swap,
    /// The first operand is the new value, and the second is compared.
    CompareSwap,
    Add,
    Subtract,
    SubtractFromOperand,
    SubtractToZero,
    Increment,
    Decrement,
    Wrap,
    And,
    Or,
    Xor,
    MaskOr,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
    FloatAdd,
    FloatMin,
    FloatMax,
    FloatCompareSwap,
}

/// What an update depends on besides its operands.
#[derive(Clone, Copy)]
pub struct Cell {
    pub bits: u32,
    pub denormals: Denormals,
}

impl Update {
    /// `kind` is the letter before the width in the instruction's name.
    pub fn named(operator: &str, kind: &str) -> Option<Update> {
        Some(match (operator, kind) {
            ("swap" | "storexchg", _) => Update::Swap,
            ("cmpswap" | "cmpstore" | "cmpst", "f") => Update::FloatCompareSwap,
            ("cmpswap" | "cmpstore" | "cmpst", _) => Update::CompareSwap,
            ("add", "f") => Update::FloatAdd,
            ("add", _) => Update::Add,
            ("sub", _) => Update::Subtract,
            ("rsub", _) => Update::SubtractFromOperand,
            ("csub", _) => Update::SubtractToZero,
            ("inc", _) => Update::Increment,
            ("dec", _) => Update::Decrement,
            ("wrap", _) => Update::Wrap,
            ("and", _) => Update::And,
            ("or", _) => Update::Or,
            ("xor", _) => Update::Xor,
            ("mskor", _) => Update::MaskOr,
            ("min", "i") => Update::SignedMin,
            ("max", "i") => Update::SignedMax,
            ("min", "u") => Update::UnsignedMin,
            ("max", "u") => Update::UnsignedMax,
            ("min", "f") => Update::FloatMin,
            ("max", "f") => Update::FloatMax,
            _ => return None,
        })
    }

    pub fn has_second_operand(self) -> bool {
        matches!(self, Update::CompareSwap | Update::FloatCompareSwap | Update::Wrap | Update::MaskOr)
    }

    /// The cell's new value, whose bits beyond its width mean nothing.
    #[inline]
    pub fn apply(self, old: u64, operand: u64, second: u64, cell: Cell) -> u64 {
        let signed = |value: &u64| (value << (64 - cell.bits)) as i64;
        match self {
            Update::Swap => operand,
            Update::CompareSwap if old == second => operand,
            Update::CompareSwap => old,
            Update::Add => old.wrapping_add(operand),
            Update::Subtract => old.wrapping_sub(operand),
            Update::SubtractFromOperand => operand.wrapping_sub(old),
            Update::SubtractToZero => old.saturating_sub(operand),
            Update::Increment if old >= operand => 0,
            Update::Increment => old + 1,
            Update::Decrement if old == 0 || old > operand => operand,
            Update::Decrement => old - 1,
            Update::Wrap => old.checked_sub(operand).unwrap_or(old.wrapping_add(second)),
            Update::And => old & operand,
            Update::Or => old | operand,
            Update::Xor => old ^ operand,
            Update::MaskOr => old & !operand | second,
            Update::SignedMin => std::cmp::min_by_key(old, operand, signed),
            Update::SignedMax => std::cmp::max_by_key(old, operand, signed),
            Update::UnsignedMin => old.min(operand),
            Update::UnsignedMax => old.max(operand),
            Update::FloatAdd => cell.add(old, operand),
            Update::FloatMin => cell.select(old, operand, std::cmp::Ordering::Less),
            Update::FloatMax => cell.select(old, operand, std::cmp::Ordering::Greater),
            Update::FloatCompareSwap => cell.input(if cell.number(old) == cell.number(second) { operand } else { old }),
        }
    }
}

impl Cell {
    pub fn new(update: Update, bits: u32, in_lds: bool, wave: &Wave) -> Cell {
        let denormals = if update == Update::FloatAdd && !in_lds {
            // MODE does not apply. AMD's manual says that denormals are flushed and LLVM says that they are kept, so
            // the instruction counts as approximate when it meets one, and either bias gives the manual's answer.
            Denormals { inputs: wave.bias == Bias::None, outputs: true }
        } else if bits == 32 {
            wave.mode.denormals_f32()
        } else {
            wave.mode.denormals_f16_f64()
        };
        Cell { bits, denormals }
    }

    pub fn is_denormal(self, value: u64) -> bool {
        (1..self.quiet_bit() << 1).contains(&(value & !self.sign_bit()))
    }

    fn sign_bit(self) -> u64 {
        1 << (self.bits - 1)
    }

    fn quiet_bit(self) -> u64 {
        if self.bits == 32 { 1 << 22 } else { 1 << 51 }
    }

    fn flushed(self, value: u64, keep: bool) -> u64 {
        if !keep && self.is_denormal(value) { value & self.sign_bit() } else { value }
    }

    fn input(self, value: u64) -> u64 {
        self.flushed(value, self.denormals.inputs)
    }

    fn number(self, value: u64) -> f64 {
        let value = self.input(value);
        if self.bits == 32 { f32::from_bits(value as u32).into() } else { f64::from_bits(value) }
    }

    fn add(self, old: u64, operand: u64) -> u64 {
        if let Some(nan) = [old, operand].into_iter().find(|&value| self.number(value).is_nan()) {
            return nan | self.quiet_bit();
        }
        // An f64 is wide enough that rounding a sum of two f32 twice does no harm.
        let sum = self.number(old) + self.number(operand);
        let bits = match (self.bits, sum.is_nan()) {
            (32, true) => 0xffc0_0000,
            (32, false) => (sum as f32).to_bits().into(),
            (_, true) => 0xfff8 << 48,
            (_, false) => sum.to_bits(),
        };
        self.flushed(bits, self.denormals.outputs)
    }

    /// The operand if it compares as `wanted` with the old value. The one chosen is not flushed.
    fn select(self, old: u64, operand: u64, wanted: std::cmp::Ordering) -> u64 {
        let is_nan = |value: u64| self.number(value).is_nan();
        if let Some(signalling) = [old, operand].into_iter().find(|&v| is_nan(v) && v & self.quiet_bit() == 0) {
            return signalling | self.quiet_bit();
        }
        let better = is_nan(old) || self.number(operand).total_cmp(&self.number(old)) == wanted;
        if better && !is_nan(operand) { operand } else { old }
    }
}
