//! What each opcode does to one lane, under the name that `Opcode::name` gives it on every target.
//!
//! A closure's argument types are the sources' types, and its result's is the destination's. Not modelled: matrix,
//! interpolation and cube instructions, and the few for graphics that no IR selects.

mod approximate;
mod arithmetic;
mod bits;
mod compare;
mod convert;
mod division;
mod dot;
mod integer;
mod moves;
mod trig_preop;

use super::table::{Flush, Table};
use crate::amdgpu::isa::{Family, Isa};

/// The operations that only later families subject to the denormal mode.
#[derive(Clone, Copy)]
struct Flushing {
    min_max: Flush,
    /// The half's side of a conversion between halves and singles.
    half_conversions: Flush,
}

impl Flushing {
    fn of(family: Family) -> Flushing {
        match family {
            Family::Gfx7 => Flushing { min_max: Flush::Never, half_conversions: Flush::Never },
            Family::Gfx9 | Family::Gfx11 => Flushing { min_max: Flush::ByMode, half_conversions: Flush::ByMode },
        }
    }
}

pub fn of(isa: &Isa) -> Table {
    let flushing = Flushing::of(isa.family);
    let mut table = Table::default();
    moves::declare(&mut table);
    integer::declare(&mut table);
    bits::declare(&mut table);
    compare::declare(&mut table);
    arithmetic::declare(&mut table, flushing);
    convert::declare(&mut table, flushing);
    approximate::declare(&mut table);
    division::declare(&mut table);
    trig_preop::declare(&mut table);
    dot::declare(&mut table);
    table
}
