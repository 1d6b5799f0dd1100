//! Constants as the values of a wave.

use super::{MAX_ELEMENTS, Slot};
use crate::behaviour::Omission;
use crate::ir::{Constant, Global, Literal, Space, low_mask};
use crate::reference::store::{Origin, Provenance};
use crate::reference::value::{Element, Lane, element_count, layout};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Constants<'a> {
    pub elements: Vec<Element>,
    slots: FxHashMap<&'a Constant, Slot>,
}

impl<'a> Constants<'a> {
    pub fn slot(&mut self, constant: &'a Constant, globals: &[Global]) -> Result<Slot, String> {
        if let Some(&slot) = self.slots.get(constant) {
            return Ok(slot);
        }
        let (start, length) = (self.elements.len(), element_count(&constant.ty));
        if length > MAX_ELEMENTS - start {
            return Err(format!("constant operands with more than {MAX_ELEMENTS} scalars"));
        }
        constant_lanes(constant, globals, &mut |lane| self.elements.push(Element::splat(lane)));
        let slot = Slot { start: start as u32, length: length as u32, is_constant: true };
        self.slots.insert(constant, slot);
        Ok(slot)
    }
}

/// Emits each scalar of a constant.
pub fn constant_lanes(constant: &Constant, globals: &[Global], emit: &mut impl FnMut(Lane)) {
    let widths = || layout(&constant.ty).into_iter().map(|(scalar, _)| scalar.bits());
    let space = constant.ty.space().unwrap_or(Space::Flat);
    match &constant.value {
        Literal::Bits(bits) => emit(Lane::Exact(*bits)),
        Literal::Members(members) => members.iter().for_each(|member| constant_lanes(member, globals, emit)),
        Literal::Zero => widths().for_each(|_| emit(Lane::Exact(0))),
        Literal::Undef => widths().for_each(|width| emit(Lane::open(width, Omission::Poison))),
        Literal::Poison => widths().for_each(|_| emit(Lane::POISON)),
        Literal::Global(id, offset) => {
            let home = globals[id.index()].space;
            let keeps_width = home.pointer_bits() == 64 && space.pointer_bits() == 64;
            // A 32-bit address before its object may have wrapped when it is widened.
            let is_valid = home == space || keeps_width || space == Space::Flat && *offset >= 0;
            let offset = *offset as u64 & low_mask(space.pointer_bits()) as u64;
            let pointer = Provenance::new(Origin::Object(id.index()), space).at_offset(offset);
            emit(if is_valid { pointer } else { Lane::Poison(Omission::Address) });
        }
        Literal::Function(id) => emit(Provenance::new(Origin::Function(*id), space).at_offset(0)),
    }
}
