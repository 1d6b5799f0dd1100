//! What is known about one scalar in one lane.

use super::Loose;
use crate::behaviour::Omission;
use crate::ir::low_mask;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lane {
    Exact(u128),
    /// An address that the compiler chooses, or an integer made from one, holding the reference's stand-in for it.
    /// Copies and casts that lose no bit keep it; to any other computation it is open.
    Address(u128),
    /// Poison, if the reason is `Omission::Poison`. With another reason, a value that cannot be known and that
    /// may be poison, such as an `add nsw` of an open value.
    Poison(Omission),
    /// Some value that is not poison. It has `bits` where `unknown` is clear, and `bits` is clear elsewhere.
    Open {
        bits: u128,
        unknown: u128,
        why: Omission,
    },
    /// One of several floats. It survives a bitcast to an integer of its width.
    Loose(Loose),
    /// A value that the engine has named. Copies keep it; to any computation it is open.
    Symbol {
        id: u32,
        why: Omission,
    },
}

impl Lane {
    pub const POISON: Lane = Lane::Poison(Omission::Poison);

    /// Any value of `width` bits. With `Omission::Poison`, this is `undef`.
    pub fn open(width: u32, why: Omission) -> Lane {
        Lane::Open { bits: 0, unknown: low_mask(width), why }
    }

    /// `bits`, except that those in `unknown` may be anything.
    pub fn partly(bits: u128, unknown: u128, why: Omission) -> Lane {
        if unknown == 0 { Lane::Exact(bits) } else { Lane::Open { bits: bits & !unknown, unknown, why } }
    }

    /// Some value from `least` to `greatest`, as unsigned numbers.
    pub fn between(least: u128, greatest: u128, why: Omission) -> Lane {
        Lane::partly(least, low_mask(128 - (least ^ greatest).leading_zeros()), why)
    }

    pub fn exact(self) -> Option<u128> {
        match self {
            Lane::Exact(bits) => Some(bits),
            _ => None,
        }
    }

    /// Why the value is not exact.
    pub fn omission(self) -> Option<Omission> {
        match self {
            Lane::Exact(_) => None,
            Lane::Address(_) => Some(Omission::Address),
            Lane::Loose(_) => Some(Omission::FloatFreedom),
            Lane::Poison(why) | Lane::Open { why, .. } | Lane::Symbol { why, .. } => Some(why),
        }
    }

    /// Of the low `width` bits: those that are surely set, and those that are unknown.
    pub fn known_bits(self, width: u32) -> (u128, u128) {
        let all = low_mask(width);
        let (bits, unknown) = match self {
            Lane::Exact(bits) => (bits, 0),
            Lane::Open { bits, unknown, .. } => (bits, unknown),
            Lane::Loose(loose) => loose.as_bits().known_bits(width),
            Lane::Address(_) | Lane::Poison(_) | Lane::Symbol { .. } => (0, all),
        };
        (bits & all, unknown & all)
    }

    /// The least and the greatest value as an unsigned number of `width` bits.
    pub fn bounds(self, width: u32) -> (u128, u128) {
        if let Lane::Loose(loose) = self
            && let Some(bounds) = loose.bit_range()
        {
            return bounds;
        }
        let (bits, unknown) = self.known_bits(width);
        (bits, bits | unknown)
    }

    /// What a store writes, little-endian: the bytes, and their defined bits. Bits past `width` are not defined.
    pub fn to_bytes(self, width: u32) -> ([u8; 16], [u8; 16]) {
        let (bits, unknown) = self.known_bits(width);
        (bits.to_le_bytes(), (low_mask(width) & !unknown).to_le_bytes())
    }

    /// The inverse of `to_bytes`, from at most 16 bytes, none of them poison. `why` explains undefined bits.
    pub fn from_bytes(width: u32, bytes: &[u8], defined: &[u8], why: Omission) -> Lane {
        let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte));
        Lane::partly(number(bytes) & low_mask(width), !number(defined) & low_mask(width), why)
    }

    /// A state that covers both values.
    pub fn either(self, other: Lane, width: u32) -> Lane {
        match (self, other) {
            _ if self == other => self,
            (Lane::Poison(_), _) => self,
            (_, Lane::Poison(_)) => other,
            _ => {
                let ((a, a_unknown), (b, b_unknown)) = (self.known_bits(width), other.known_bits(width));
                let why = self.omission().or(other.omission()).unwrap_or(Omission::FloatFreedom);
                Lane::partly(a, a_unknown | b_unknown | (a ^ b), why)
            }
        }
    }
}
