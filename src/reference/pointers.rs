//! Casts, comparisons and tests of pointers, whose results depend on the objects that they point into.

use super::masks::{equal_lanes, first_lane, nonzero_lanes};
use super::store::{Extent, Origin, Provenance, Stack, Store};
use super::value::{Element, LANES, Lane, lanes};
use crate::behaviour::Omission;
use crate::ir::{Flags, IntPredicate, Space, low_mask, sign_extend};

/// What a flat `null` is cast to in the LDS and in private memory, where 0 is an ordinary address.
const SEGMENT_NULL: u128 = u32::MAX as u128;

#[derive(Clone, Copy, Debug)]
pub enum PointerOp {
    Cast {
        from: Space,
        to: Space,
    },
    ToInteger {
        from: Space,
        to: u32,
    },
    FromInteger(Space),
    Compare(IntPredicate, Flags, Space),
    Mask(Space),
    /// `is.shared` or `is.private`.
    IsIn(Space),
}

/// A pointer whose bits, or whose offset in its object, are known.
#[derive(Clone, Copy)]
struct Known {
    low: u64,
    provenance: Provenance,
    is_exact: bool,
    /// Its object, if it is in bounds.
    within: Option<Extent>,
}

impl Known {
    fn new(store: &Store, stack: &Stack, value: Lane) -> Option<Known> {
        let (Lane::Exact(bits) | Lane::Address(bits)) = value else { return None };
        let (low, provenance) = (bits as u64, Provenance::of(bits));
        let within = store.extent(stack, provenance).filter(|extent| extent.holds(low));
        Some(Known { low, provenance, is_exact: value.exact().is_some(), within })
    }

    fn with(self, provenance: Provenance, low: u64) -> Lane {
        if self.is_exact { Lane::Exact(provenance.bits(low)) } else { provenance.at_offset(low) }
    }

    /// Whether it surely differs from `other`, which points into another object or none.
    fn differs_from(self, other: Known, space: Space) -> bool {
        let null = if space.pointer_bits() == 32 { SEGMENT_NULL as u64 } else { 0 };
        let is_function = |known: Known| matches!(known.provenance.origin(), Origin::Function(_)) && known.low == 0;
        let is_null_or_buffer = other.is_exact && (other.low == null || other.within.is_some());
        let in_other_space = self.within.zip(other.within).is_some_and(|(a, b)| a.space != b.space);
        !self.is_exact && ((self.within.is_some() || is_function(self)) && is_null_or_buffer || in_other_space)
    }
}

impl PointerOp {
    pub fn execute(self, store: &Store, stack: &Stack, operands: &[&[Element]], result: &mut [Element], active: u64) {
        for (position, result) in result.iter_mut().enumerate() {
            let done = match self {
                PointerOp::Cast { from, to } => {
                    cast_in_bounds(store, stack, &operands[0][position], (from, to), result, active)
                }
                _ => 0,
            };
            for lane in lanes(active & !done) {
                let (a, b) = (operands[0][position].get(lane), operands[operands.len() - 1][position].get(lane));
                let known = |value| Known::new(store, stack, value);
                let value = match (self, a, b) {
                    (_, Lane::Poison(why), _) | (_, _, Lane::Poison(why)) => Some(Lane::Poison(why)),
                    (PointerOp::FromInteger(space), Lane::Exact(bits), _) => {
                        Some(store.pointer_from(Lane::Exact(bits & low_mask(space.pointer_bits())), space))
                    }
                    (PointerOp::FromInteger(space), Lane::Address(_), _) => Some(store.pointer_from(a, space)),
                    (PointerOp::FromInteger(_), ..) => None,
                    (PointerOp::Compare(predicate, flags, space), ..) => {
                        known(a).zip(known(b)).and_then(|(a, b)| compare(predicate, flags, space, a, b))
                    }
                    _ => known(a).and_then(|pointer| self.on_known(pointer, b)),
                };
                let why = a.omission().or(b.omission()).unwrap_or(Omission::Address);
                result.set(lane, value.unwrap_or_else(|| self.unknown(why)));
            }
        }
    }

    fn on_known(self, pointer: Known, mask: Lane) -> Option<Lane> {
        let Known { low, provenance, is_exact, within } = pointer;
        match self {
            PointerOp::Cast { from, to } => cast(pointer, from, to),
            PointerOp::ToInteger { to, .. } if is_exact => Some(Lane::Exact(u128::from(low) & low_mask(to))),
            PointerOp::ToInteger { from, to } => (from.pointer_bits() == to).then(|| provenance.at_offset(low)),
            PointerOp::Mask(space) => {
                let cleared = (!mask.exact()? & low_mask(space.pointer_bits())) as u64;
                (is_exact || cleared < within?.align).then(|| pointer.with(provenance, low & !cleared))
            }
            PointerOp::IsIn(_) if is_exact && low == 0 => Some(Lane::Exact(0)),
            PointerOp::IsIn(space) => Some(Lane::Exact((within?.space == space).into())),
            PointerOp::FromInteger(_) | PointerOp::Compare(..) => None,
        }
    }

    fn unknown(self, why: Omission) -> Lane {
        match self {
            // A cast of a pointer from another address space may be poison.
            PointerOp::Cast { .. } => Lane::Poison(why),
            PointerOp::Compare(_, flags, _) if !flags.is_empty() => Lane::Poison(why),
            PointerOp::ToInteger { to, .. } => Lane::open(to, why),
            PointerOp::FromInteger(space) | PointerOp::Mask(space) => Lane::open(space.pointer_bits(), why),
            PointerOp::Compare(..) | PointerOp::IsIn(_) => Lane::open(1, why),
        }
    }
}

/// Casts the pointers that lie within their objects, all of one object alike. Returns their lanes.
fn cast_in_bounds(
    store: &Store,
    stack: &Stack,
    pointer: &Element,
    (from, to): (Space, Space),
    result: &mut Element,
    active: u64,
) -> u64 {
    let mut done = 0;
    for (_, mask) in equal_lanes(pointer.high(), active & !pointer.uncertain()) {
        let first = Known::new(store, stack, pointer.get(first_lane(mask)));
        let Some((first, extent)) = first.and_then(|first| Some((first, first.within?))) else { continue };
        if cast(first, from, to).is_some() {
            let inside = mask & !nonzero_lanes(mask, |lane| (!extent.holds(pointer.low()[lane])).into());
            result.write(inside, pointer.low());
            result.write_high(inside, &[first.provenance.cast(to).0.into(); LANES]);
            result.mark_addresses(inside & pointer.addresses());
            done |= inside;
        }
    }
    done
}

fn cast(pointer: Known, from: Space, to: Space) -> Option<Lane> {
    let moved = pointer.with(pointer.provenance.cast(to), pointer.low);
    let is_exactly = |bits: u128| pointer.is_exact && u128::from(pointer.low) == bits;
    match (from, to) {
        (Space::Flat, Space::Local | Space::Private) if is_exactly(0) => Some(Lane::Exact(SEGMENT_NULL)),
        (Space::Local | Space::Private, Space::Flat) if is_exactly(SEGMENT_NULL) => Some(Lane::Exact(0)),
        // Outside its object, a 32-bit address may have wrapped.
        (Space::Flat, segment @ (Space::Local | Space::Private))
        | (segment @ (Space::Local | Space::Private), Space::Flat) => {
            (pointer.within?.space == segment).then_some(moved)
        }
        (Space::Local | Space::Private, _) | (_, Space::Local | Space::Private) => None,
        (Space::Flat, _) if !pointer.is_exact => (pointer.within?.space == Space::Global).then_some(moved),
        _ => Some(moved),
    }
}

fn compare(predicate: IntPredicate, flags: Flags, space: Space, a: Known, b: Known) -> Option<Lane> {
    use IntPredicate::*;
    let signed = |known: Known| sign_extend(known.low.into(), space.pointer_bits());
    let is_equality = matches!(predicate, Eq | Ne);
    let order = if a.is_exact && b.is_exact {
        if flags.contains(Flags::SAMESIGN) && (signed(a) < 0) != (signed(b) < 0) {
            return Some(Lane::POISON);
        }
        if matches!(predicate, Sgt | Sge | Slt | Sle) { signed(a).cmp(&signed(b)) } else { a.low.cmp(&b.low) }
    } else if !a.is_exact && !b.is_exact && a.provenance.origin() == b.provenance.origin() {
        // No object of AMDGPU's crosses the middle of its address space, so a sign makes no difference.
        let both_inside = a.within.is_some() && b.within.is_some();
        (both_inside || is_equality && flags.is_empty()).then(|| a.low.cmp(&b.low))?
    } else {
        let differ = a.differs_from(b, space) || b.differs_from(a, space);
        (differ && is_equality && flags.is_empty()).then_some(std::cmp::Ordering::Less)?
    };
    let holds = match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    };
    Some(Lane::Exact(holds.into()))
}

/// What the attributes of a parameter or a result promise of a pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Promise {
    pub align: u64,
    pub non_null: bool,
    pub dereferenceable: u64,
    /// `Provenance::NO_WRITE` and `Provenance::NO_READ`.
    pub restrictions: u32,
    /// The restrictions of a callee's parameters end when it returns the pointer.
    pub lifts_restrictions: bool,
}

impl Promise {
    /// `rivals` are the pointers that this one must not alias if either is written through.
    /// Returns the lanes in which it may not be dereferenceable.
    pub fn apply(
        &self,
        store: &Store,
        stack: &Stack,
        pointer: &mut Element,
        rivals: &[&[Element]],
        active: u64,
    ) -> u64 {
        let first = first_lane(active);
        let difference =
            |lane: usize| (pointer.low()[lane] ^ pointer.low()[first]) | (pointer.high()[lane] ^ pointer.high()[first]);
        // The entry point's arguments are the same in every lane, so one stands for all.
        let is_uniform =
            rivals.is_empty() && active & pointer.uncertain() == 0 && nonzero_lanes(active, difference) == 0;
        let mut unusable = 0;
        for lane in lanes(if is_uniform { 1 << first } else { active }) {
            let value = pointer.get(lane);
            let known = Known::new(store, stack, value);
            let room = known.and_then(|known| known.within.map(|extent| extent.base + extent.size - known.low));
            unusable |= u64::from(room.unwrap_or(0) < self.dereferenceable) << lane;
            let Some(known) = known else {
                if let Some(why) = value.omission().filter(|_| self.align > 1 || self.non_null) {
                    pointer.set(lane, Lane::Poison(why));
                }
                continue;
            };
            let object = store.extent(stack, known.provenance);
            let align = if known.is_exact { u64::MAX } else { object.map_or(1, |extent| extent.align) };
            let is_aligned = self.align <= 1 || align >= self.align && known.low.is_multiple_of(self.align);
            let may_be_null = if known.is_exact { known.low == 0 } else { object.is_some() && known.within.is_none() };

            let mut provenance = Provenance(known.provenance.0 | self.restrictions);
            if rivals.iter().any(|rival| Provenance::of(rival[0].bits(lane)).origin() == provenance.origin()) {
                provenance.0 |= Provenance::NO_WRITE;
            }
            if self.lifts_restrictions {
                provenance.0 &= !(Provenance::NO_WRITE | Provenance::NO_READ);
            }
            let is_kept = is_aligned && !(self.non_null && may_be_null);
            pointer.set(lane, if is_kept { known.with(provenance, known.low) } else { Lane::POISON });
        }
        if is_uniform {
            pointer.fill(active, pointer.get(first));
        }
        unusable
    }
}
