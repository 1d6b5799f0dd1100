//! Arithmetic on zero-extended integers of one width.

use crate::ir::{low_mask, sign_extend};
use crate::reference::ops::site::Site;

/// The widths of a rule. The methods work at the width of the first input.
#[derive(Clone, Copy)]
pub struct Width {
    pub inputs: [u32; 3],
    pub result: u32,
    /// Whether no width is over 64 bits. The methods then use cheaper arithmetic, with the same results.
    pub narrow: bool,
    /// Constants of the instruction, with a meaning that the formula gives them.
    pub switches: [bool; 3],
}

impl Width {
    pub fn new(inputs: [u32; 3], result: u32) -> Width {
        Width {
            inputs,
            result,
            narrow: inputs.into_iter().all(|bits| bits <= 64) && result <= 64,
            switches: [false; 3],
        }
    }

    pub fn of(site: &Site) -> Width {
        Width::new([0, 1, 2].map(|index| site.operand(index).bits()), site.result().bits())
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.inputs[0]
    }

    /// The greatest unsigned value, which is also -1.
    #[inline(always)]
    pub fn ones(self) -> u128 {
        if self.narrow { (u64::MAX >> (64 - self.bits())).into() } else { low_mask(self.bits()) }
    }

    /// The least signed value.
    #[inline(always)]
    pub fn sign(self) -> u128 {
        self.ones() ^ self.ones() >> 1
    }

    #[inline(always)]
    pub fn negative(self, a: u128) -> bool {
        a & self.sign() != 0
    }

    #[inline(always)]
    pub fn signed(self, a: u128) -> i128 {
        let spare = 64u32.wrapping_sub(self.bits());
        if self.narrow { ((a as i64) << spare >> spare).into() } else { sign_extend(a, self.bits()) }
    }

    /// Maps signed order to unsigned order.
    #[inline(always)]
    pub fn biased(self, a: u128) -> u128 {
        a ^ self.sign()
    }

    #[inline(always)]
    pub fn magnitude(self, a: u128) -> u128 {
        if self.negative(a) { a.wrapping_neg() & self.ones() } else { a }
    }

    /// The signed bound on the side of zero that `negative` names.
    #[inline(always)]
    pub fn limit(self, negative: bool) -> u128 {
        if negative { self.sign() } else { self.ones() >> 1 }
    }

    /// `value`, or after an overflow the signed bound on the same side of zero as `first`.
    #[inline(always)]
    pub fn saturate(self, overflows: bool, first: u128, value: u128) -> u128 {
        if overflows { self.limit(self.negative(first)) } else { value }
    }

    /// Like the other shifts, gives anything for an amount that is not below the width.
    #[inline(always)]
    pub fn shl(self, a: u128, amount: u128) -> u128 {
        let by = amount as u32;
        (if self.narrow { (a as u64).wrapping_shl(by).into() } else { a.wrapping_shl(by) }) & self.ones()
    }

    #[inline(always)]
    pub fn lshr(self, a: u128, amount: u128) -> u128 {
        if self.narrow { (a as u64).wrapping_shr(amount as u32).into() } else { a.wrapping_shr(amount as u32) }
    }

    #[inline(always)]
    pub fn ashr(self, a: u128, amount: u128) -> u128 {
        let (a, by) = (self.signed(a), amount as u32);
        (if self.narrow { (a as i64).wrapping_shr(by) as u128 } else { a.wrapping_shr(by) as u128 }) & self.ones()
    }

    /// The high half of `high:low` shifted left by at most the width.
    #[inline(always)]
    pub fn funnel(self, high: u128, low: u128, amount: u128) -> u128 {
        match u128::from(self.bits()) - amount {
            _ if amount == 0 => high,
            0 => low,
            rest => self.shl(high, amount) | self.lshr(low, rest),
        }
    }

    /// The unsigned quotient and remainder; zeros for a divisor of zero.
    #[inline(always)]
    pub fn divide(self, a: u128, b: u128) -> (u128, u128) {
        match (a as u64, b as u64) {
            _ if b == 0 => (0, 0),
            (a, b) if self.narrow => ((a / b).into(), (a % b).into()),
            _ => (a / b, a % b),
        }
    }

    #[inline(always)]
    pub fn divide_signed(self, a: u128, b: u128) -> (u128, u128) {
        let (quotient, remainder) = self.divide(self.magnitude(a), self.magnitude(b));
        let with_sign = |value: u128, negative| if negative { value.wrapping_neg() } else { value };
        (with_sign(quotient, self.negative(a ^ b)), with_sign(remainder, self.negative(a)))
    }

    #[inline(always)]
    pub fn leading_zeros(self, a: u128) -> u32 {
        (a.leading_zeros() + self.bits()).wrapping_sub(128)
    }

    #[inline(always)]
    pub fn uadd_overflows(self, a: u128, b: u128) -> bool {
        a.wrapping_add(b) & self.ones() < a
    }

    #[inline(always)]
    pub fn sadd_overflows(self, a: u128, b: u128) -> bool {
        self.negative(!(a ^ b) & (a ^ a.wrapping_add(b)))
    }

    #[inline(always)]
    pub fn ssub_overflows(self, a: u128, b: u128) -> bool {
        self.negative((a ^ b) & (a ^ a.wrapping_sub(b)))
    }

    #[inline(always)]
    pub fn umul_overflows(self, a: u128, b: u128) -> bool {
        a.checked_mul(b).is_none_or(|product| product > self.ones())
    }

    #[inline(always)]
    pub fn smul_overflows(self, a: u128, b: u128) -> bool {
        let product = self.magnitude(a).checked_mul(self.magnitude(b));
        product.is_none_or(|product| product > self.limit(self.negative(a ^ b)))
    }

    #[inline(always)]
    pub fn ushl_overflows(self, a: u128, amount: u128) -> bool {
        self.lshr(self.shl(a, amount), amount) != a
    }

    #[inline(always)]
    pub fn sshl_overflows(self, a: u128, amount: u128) -> bool {
        self.ashr(self.shl(a, amount), amount) != a
    }
}
