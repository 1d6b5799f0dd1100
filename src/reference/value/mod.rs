//! Values of a whole wave. A value of any type is a slice of `Element`s, one for each scalar in it.

pub mod format;
mod lane;
mod loose;

pub use lane::Lane;
pub use loose::Loose;

use crate::behaviour::Omission;
use crate::ir::{Scalar, Type};

/// The most lanes that a wave has.
pub const LANES: usize = 64;

/// One word for each lane.
pub type Words = [u64; LANES];

/// One scalar in each lane of a wave.
///
/// Bit patterns are zero-extended to 128 bits. A pointer's high 64 bits are its provenance: copies keep them,
/// and no lane-local operation reads them.
#[derive(Clone, Debug)]
pub struct Element {
    low: Words,
    /// Absent until some lane has high bits.
    high: Option<Box<Words>>,
    /// The lanes that are not `Lane::Exact`.
    inexact: u64,
    /// The lanes that are `Lane::Address`. Their bits are in `low` and `high`, like exact ones.
    addresses: u64,
    /// Holds the other inexact lanes.
    details: Option<Box<[Lane; LANES]>>,
}

impl Default for Element {
    fn default() -> Element {
        Element::ZERO
    }
}

impl Element {
    pub const ZERO: Element = Element { low: [0; LANES], high: None, inexact: 0, addresses: 0, details: None };

    pub fn splat(value: Lane) -> Element {
        let mut element = Element::default();
        element.fill(u64::MAX, value);
        element
    }

    /// The low 64 bits of the lanes that are exact or addresses. The other lanes hold anything.
    pub fn low(&self) -> &Words {
        &self.low
    }

    /// As `low`, for the high 64 bits.
    pub fn high(&self) -> &Words {
        self.high.as_deref().unwrap_or(&[0; LANES])
    }

    /// The lanes that are not `Lane::Exact`.
    pub fn inexact(&self) -> u64 {
        self.inexact
    }

    /// The lanes that are `Lane::Address`.
    pub fn addresses(&self) -> u64 {
        self.addresses
    }

    /// The lanes that are neither exact nor addresses, so that `low` and `high` say nothing about them.
    pub fn uncertain(&self) -> u64 {
        self.inexact & !self.addresses
    }

    /// The lanes whose lowest bit is set, which for an `i1` means true. Inexact lanes give anything.
    pub fn truth(&self) -> u64 {
        low_bits(&self.low)
    }

    /// `low` and `high` of one lane together.
    #[inline]
    pub fn bits(&self, lane: usize) -> u128 {
        u128::from(self.high()[lane]) << 64 | u128::from(self.low[lane])
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Lane {
        match &self.details {
            Some(details) if self.uncertain() >> lane & 1 != 0 => details[lane],
            _ if self.addresses >> lane & 1 != 0 => Lane::Address(self.bits(lane)),
            _ => Lane::Exact(self.bits(lane)),
        }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, value: Lane) {
        if let Lane::Exact(bits) | Lane::Address(bits) = value {
            self.low[lane] = bits as u64;
            if bits >> 64 != 0 || self.high.is_some() {
                self.high_mut()[lane] = (bits >> 64) as u64;
            }
        } else {
            self.details_mut()[lane] = value;
        }
        self.set_states(1 << lane, value);
    }

    /// Gives the lanes in `mask` the same value.
    pub fn fill(&mut self, mask: u64, value: Lane) {
        if let Lane::Exact(bits) | Lane::Address(bits) = value {
            self.write(mask, &[bits as u64; LANES]);
            if bits >> 64 != 0 {
                self.write_high(mask, &[(bits >> 64) as u64; LANES]);
            }
        } else {
            lanes(mask).for_each(|lane| self.details_mut()[lane] = value);
        }
        self.set_states(mask, value);
    }

    /// Makes the lanes in `mask` exact, with no high bits.
    #[inline]
    pub fn write(&mut self, mask: u64, words: &Words) {
        blend(&mut self.low, words, mask);
        if let Some(high) = &mut self.high {
            blend(high, &[0; LANES], mask);
        }
        self.inexact &= !mask;
        self.addresses &= !mask;
    }

    /// Sets the high bits of lanes that `write` has set.
    pub fn write_high(&mut self, mask: u64, words: &Words) {
        blend(self.high_mut(), words, mask);
    }

    /// Turns lanes that `write` has set into `Lane::Address`.
    pub fn mark_addresses(&mut self, mask: u64) {
        self.inexact |= mask;
        self.addresses |= mask;
    }

    /// Copies the lanes in `mask`, whatever their state.
    pub fn copy_from(&mut self, source: &Element, mask: u64) {
        self.write(mask, &source.low);
        if let Some(high) = &source.high {
            self.write_high(mask, high);
        }
        self.inexact |= source.inexact & mask;
        self.addresses |= source.addresses & mask;
        for lane in lanes(source.uncertain() & mask) {
            self.details_mut()[lane] = source.get(lane);
        }
    }

    #[inline]
    fn set_states(&mut self, mask: u64, value: Lane) {
        let choose = |old: u64, set: bool| if set { old | mask } else { old & !mask };
        self.inexact = choose(self.inexact, !matches!(value, Lane::Exact(_)));
        self.addresses = choose(self.addresses, matches!(value, Lane::Address(_)));
    }

    fn high_mut(&mut self) -> &mut Words {
        self.high.get_or_insert_with(|| Box::new([0; LANES]))
    }

    fn details_mut(&mut self) -> &mut [Lane; LANES] {
        self.details.get_or_insert_with(|| Box::new([Lane::Poison(Omission::Poison); LANES]))
    }
}

#[inline]
fn blend(target: &mut Words, source: &Words, mask: u64) {
    const HALF: usize = LANES / 2;
    if mask == u64::MAX {
        *target = *source;
    } else if mask == u64::MAX >> HALF {
        target[..HALF].copy_from_slice(&source[..HALF]);
    } else {
        lanes(mask).for_each(|lane| target[lane] = source[lane]);
    }
}

/// The mask of the words whose lowest bit is set.
#[inline]
pub fn low_bits(words: &Words) -> u64 {
    // Most often none is, which is much cheaper to see.
    if words.iter().fold(0, |any, word| any | word) & 1 == 0 {
        return 0;
    }
    words.iter().enumerate().fold(0, |mask, (lane, word)| mask | (word & 1) << lane)
}

/// The lanes in a mask, lowest first.
#[inline]
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// How many elements a value of this type has. Saturates.
pub fn element_count(ty: &Type) -> usize {
    match ty {
        Type::Void => 0,
        Type::Scalar(_) | Type::Vector(..) => ty.vector_length() as usize,
        Type::Array(member, length) => element_count(member).saturating_mul(*length as usize),
        Type::Struct { fields, .. } => fields.iter().map(element_count).fold(0, usize::saturating_add),
    }
}

/// Each element's type, and its offset in bits when the value lies in memory.
pub fn layout(ty: &Type) -> Vec<(Scalar, u64)> {
    fn visit(ty: &Type, start: u64, found: &mut Vec<(Scalar, u64)>) {
        match ty {
            Type::Scalar(scalar) | Type::Vector(scalar, _) => {
                let offsets = (0..u64::from(ty.vector_length())).map(|index| start + index * u64::from(scalar.bits()));
                found.extend(offsets.map(|offset| (*scalar, offset)));
            }
            Type::Array(member, length) if element_count(member) > 0 => {
                (0..*length).for_each(|index| visit(member, start + 8 * index * member.alloc_size(), found));
            }
            Type::Struct { fields, .. } => {
                for (index, field) in fields.iter().enumerate() {
                    visit(field, start + 8 * ty.field_offset(index), found);
                }
            }
            Type::Void | Type::Array(..) => {}
        }
    }
    let mut found = Vec::new();
    visit(ty, 0, &mut found);
    found
}
