//! Moves, within a lane and between lanes.

use crate::amdgpu::emulate::vector::cross_lane::{LaneAccess, Permute};
use crate::amdgpu::emulate::vector::table::{Entry, Shape, Table};
use std::convert::identity;

pub fn declare(table: &mut Table) {
    table.insert("v_nop v_clrexcp v_pipeflush", Entry::Nothing);
    table.insert("v_readlane_b32", Entry::OneLane(LaneAccess::Read));
    table.insert("v_readfirstlane_b32", Entry::OneLane(LaneAccess::ReadFirst));
    table.insert("v_writelane_b32", Entry::OneLane(LaneAccess::Write));

    for (name, shape) in [
        ("v_mov_b32", Shape::Plain),
        ("v_swap_b32", Shape::Swap),
        ("v_movrels_b32", Shape::Relative { source: true, destination: false }),
        ("v_movreld_b32", Shape::Relative { source: false, destination: true }),
        ("v_movrelsd_b32", Shape::Relative { source: true, destination: true }),
        ("v_permlane16_b32", Shape::Permute(Permute::WithinRow)),
        ("v_permlanex16_b32", Shape::Permute(Permute::FromOtherRow)),
        ("v_permlane64_b32", Shape::Permute(Permute::FromOtherHalf)),
    ] {
        table.add(name, identity::<u32>).shape(shape);
    }
    table.add("v_mov_b16", identity::<u16>);
    table.add("v_swap_b16", identity::<u16>).shape(Shape::Swap);

    table.add("v_cndmask_b32", |a: u32, b: u32, second: bool| if second { b } else { a });
    table.add("v_cndmask_b16", |a: u16, b: u16, second: bool| if second { b } else { a });
}
