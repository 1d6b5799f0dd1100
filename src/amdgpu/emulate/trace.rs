//! Tells what one instruction changed, by comparing the wave before and after it.

use super::wave::{Slot, Wave};
use crate::amdgpu::operand::scalar;

/// Each register's name and new value.
pub fn changes(before: &Wave, after: &Wave) -> Vec<(String, Vec<u32>)> {
    let vgprs = (0..after.vgpr_count)
        .filter(|&number| before.vgprs[number][..after.size] != after.vgprs[number][..after.size])
        .map(|number| (format!("v{number}"), after.vgprs[number][..after.size].to_vec()));
    let scalars = (0..scalar::COUNT as u8)
        .map(Slot)
        .filter(|&slot| before.scalar(slot) != after.scalar(slot))
        .map(|slot| (slot.to_string(), vec![after.scalar(slot)]));
    let others = [("scc", before.scc.into(), after.scc.into()), ("mode", before.mode.0, after.mode.0)]
        .into_iter()
        .filter(|(_, old, new)| old != new)
        .map(|(name, _, new)| (name.to_owned(), vec![new]));
    vgprs.chain(scalars).chain(others).collect()
}
