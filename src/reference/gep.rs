//! `getelementptr`.

use super::masks::{each_lane, equal_lanes, nonzero_lanes};
use super::store::{Extent, Provenance, Stack, Store};
use super::value::{Element, Lane, Words, lanes};
use crate::behaviour::Omission;
use crate::ir::{Flags, Function, Instruction, Literal, Operand, Scalar, Type, low_mask, sign_extend};

/// Indices, scales and objects below this size cannot overflow a sum of 64 bits.
const SMALL_BITS: u32 = 31;

#[derive(Debug)]
pub struct Gep {
    /// Of the pointer.
    width: u32,
    flags: Flags,
    terms: Vec<Term>,
}

/// What one index adds to the address.
#[derive(Clone, Copy, Debug)]
enum Term {
    Field(u64),
    Scaled { operand: usize, width: u32, scale: u64 },
}

impl Gep {
    /// `None` if it steps through something that has no whole number of bytes.
    pub fn new(function: &Function, instruction: &Instruction, source: &Type) -> Option<Gep> {
        let mut terms = Vec::new();
        let mut within = Type::array(source.clone(), 0);
        for (operand, index) in instruction.operands.iter().enumerate().skip(1) {
            let known = splat_bits(index);
            let member = if let Type::Struct { .. } = within { known? as u64 } else { 0 };
            let inner = within.member(member)?;
            let term = match &within {
                Type::Struct { .. } => Term::Field(within.field_offset(member as usize)),
                Type::Vector(scalar, _) if u64::from(scalar.bits()) != 8 * inner.alloc_size() => return None,
                _ => {
                    Term::Scaled { operand, width: function.type_of(index).scalar()?.bits(), scale: inner.alloc_size() }
                }
            };
            terms.extend((known != Some(0)).then_some(term));
            within = inner;
        }
        let width = function.types[instruction.id.index()].scalar().map(Scalar::bits)?;
        let implied = if instruction.flags.contains(Flags::INBOUNDS) { Flags::NUSW } else { Flags::empty() };
        Some(Gep { width, flags: instruction.flags | implied, terms })
    }

    pub fn execute(&self, store: &Store, stack: &Stack, operands: &[&[Element]], result: &mut [Element], active: u64) {
        for (position, result) in result.iter_mut().enumerate() {
            // A scalar operand serves every element of a vector.
            let operand = |index: usize| &operands[index][position.min(operands[index].len() - 1)];
            let base = operand(0);
            let mut usual = active & !base.uncertain();
            for term in &self.terms {
                if let Term::Scaled { operand: index, width, .. } = *term {
                    usual &= if width > 64 { 0 } else { !operand(index).inexact() };
                }
            }
            let mut words = *base.low();
            if self.flags.is_empty() {
                self.terms.iter().for_each(|term| self.add(term, &operand, &mut words, usual));
            } else {
                // No flag can be broken on a way that stays inside the object.
                for (high, mask) in equal_lanes(base.high(), usual) {
                    let Some(extent) = store.extent(stack, Provenance(high as u32)) else {
                        usual &= !mask;
                        continue;
                    };
                    let outside =
                        |low: u64| low.wrapping_sub(extent.base) | (extent.base + extent.size).wrapping_sub(low);
                    usual &= !nonzero_lanes(mask, |lane| outside(words[lane]) >> 63);
                    for term in &self.terms {
                        usual &= !self.large_steps(term, &operand, mask);
                        self.add(term, &operand, &mut words, mask);
                        usual &= !nonzero_lanes(mask, |lane| outside(words[lane]) >> 63);
                    }
                }
            }
            if self.width == 32 {
                words.iter_mut().for_each(|word| *word &= u64::from(u32::MAX));
            }
            result.write(usual, &words);
            result.write_high(usual, base.high());
            result.mark_addresses(usual & base.addresses());
            for lane in lanes(active & !usual) {
                let extent = store.extent(stack, Provenance::of(base.bits(lane)));
                result.set(lane, self.lane(extent, |index| operand(index).get(lane)));
            }
        }
    }

    #[inline]
    fn add<'a>(&self, term: &Term, operand: &impl Fn(usize) -> &'a Element, words: &mut Words, mask: u64) {
        match *term {
            Term::Field(offset) => each_lane(mask, |lane| words[lane] = words[lane].wrapping_add(offset)),
            Term::Scaled { operand: index, width, scale } => {
                let (indices, sign) = (operand(index).low(), 1 << (width.min(64) - 1));
                let index = |lane: usize| (indices[lane] ^ sign).wrapping_sub(sign);
                // A shift vectorizes on any machine, and a product of 64 bits does not.
                match scale.is_power_of_two().then(|| scale.ilog2()) {
                    Some(shift) => each_lane(mask, |lane| words[lane] = words[lane].wrapping_add(index(lane) << shift)),
                    None => {
                        each_lane(mask, |lane| words[lane] = words[lane].wrapping_add(index(lane).wrapping_mul(scale)))
                    }
                }
            }
        }
    }

    /// The lanes in which a term might overflow, or is negative under `nuw`.
    fn large_steps<'a>(&self, term: &Term, operand: &impl Fn(usize) -> &'a Element, mask: u64) -> u64 {
        match *term {
            Term::Scaled { operand: index, width, scale } if scale >> SMALL_BITS == 0 => {
                let (indices, sign) = (operand(index).low(), 1 << (width.min(64) - 1));
                let bias = if self.flags.contains(Flags::NUW) { 0 } else { 1 << (SMALL_BITS - 1) };
                nonzero_lanes(mask, |lane| (indices[lane] ^ sign).wrapping_sub(sign).wrapping_add(bias) >> SMALL_BITS)
            }
            Term::Field(offset) if offset >> SMALL_BITS == 0 => 0,
            _ => mask,
        }
    }

    /// The whole rule, for one lane.
    fn lane(&self, extent: Option<Extent>, operand: impl Fn(usize) -> Lane) -> Lane {
        let unknown = |value: Lane| match value {
            Lane::Poison(_) => value,
            _ if self.flags.is_empty() => Lane::open(self.width, value.omission().unwrap_or(Omission::Poison)),
            _ => Lane::Poison(value.omission().unwrap_or(Omission::Poison)),
        };
        let indices = self.terms.iter().filter_map(|term| match *term {
            Term::Scaled { operand: index, .. } => Some(operand(index)),
            Term::Field(_) => None,
        });
        let base = operand(0);
        let inexact =
            indices.filter(|index| index.exact().is_none()).max_by_key(|index| matches!(index, Lane::Poison(_)));
        let bits = match (base, inexact) {
            (Lane::Poison(_), _) => return base,
            (_, Some(index)) => return unknown(index),
            (Lane::Exact(bits) | Lane::Address(bits), None) => bits,
            _ => return unknown(base),
        };

        let all = low_mask(self.width);
        let fits_signed = |value: i128| sign_extend(value as u128, self.width) == value;
        let is_inside = |low: u128| extent.is_some_and(|extent| extent.holds(low as u64));
        let (mut low, mut offset) = (bits & all, 0i128);
        let (mut broken, mut moves, mut stays_inside) = (Flags::empty(), false, is_inside(low));
        for term in &self.terms {
            let (index, width, scale) = match *term {
                Term::Field(offset) => (1, 8, offset),
                Term::Scaled { operand: index, width, scale } => (operand(index).exact().unwrap_or(0), width, scale),
            };
            let signed = sign_extend(index, width);
            let (cut, scale) = (signed as u128 & all, u128::from(scale));
            let step = sign_extend(cut, self.width) * scale as i128;
            offset = offset.saturating_add(step);
            let signed_fits = fits_signed(signed) && fits_signed(step) && fits_signed(offset);
            if !signed_fits || !(0..=all as i128).contains(&step.saturating_add(low as i128)) {
                broken |= Flags::NUSW;
            }
            if index > all || cut * scale + low > all {
                broken |= Flags::NUW;
            }
            low = low.wrapping_add(step as u128) & all;
            moves |= index != 0;
            stays_inside &= is_inside(low);
        }
        let result = Provenance::of(bits).bits(low as u64);
        let strays = moves && !stays_inside;
        match base {
            _ if strays && self.flags.contains(Flags::INBOUNDS) => Lane::POISON,
            // Whether it wraps depends on where the object lies.
            Lane::Address(_) if strays && !self.flags.is_empty() => Lane::Poison(Omission::Address),
            _ if self.flags.intersects(broken) => Lane::POISON,
            Lane::Address(_) => Lane::Address(result),
            _ => Lane::Exact(result),
        }
    }
}

fn splat_bits(operand: &Operand) -> Option<u128> {
    match &operand.constant()?.value {
        Literal::Bits(bits) => Some(*bits),
        Literal::Zero => Some(0),
        Literal::Members(members) if members.iter().all(|member| *member == members[0]) => members.first()?.bits(),
        _ => None,
    }
}
