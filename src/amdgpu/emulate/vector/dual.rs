//! The rules on the operands of a dual instruction. Hardware does not work on a pair that breaks one.

use crate::amdgpu::instruction::Operation;
use crate::amdgpu::operand::Place;

/// For each source, how many banks its read port tells apart, and the rule.
const PORTS: [(u8, &str); 3] = [
    (4, "the first sources of a dual instruction are in one VGPR bank"),
    (4, "the second sources of a dual instruction are in one VGPR bank"),
    (2, "the third sources of a dual instruction are both even or both odd"),
];

pub fn broken_rule(x: &Operation, y: &Operation) -> Option<&'static str> {
    PORTS.into_iter().zip(x.src.iter().zip(&y.src)).find_map(|((banks, rule), (x, y))| match (x.place, y.place) {
        (Place::Vgpr(x), Place::Vgpr(y)) if x % banks == y % banks => Some(rule),
        _ => None,
    })
}
