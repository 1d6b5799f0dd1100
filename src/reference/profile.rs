//! What the entry function's values and branches did in one launch, so that a reducer can guess at simpler ones.

use crate::ir::BlockId;
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// By `ValueId`. `None` for a value that was never exact, and for a pointer.
    pub values: Vec<Option<Sample>>,
    /// By `BlockId`: whether any lane ran the block.
    pub blocks: Vec<bool>,
    /// The edges that any lane took.
    pub edges: BTreeSet<(BlockId, BlockId)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    /// The bits of each scalar in the value: the chosen lane's last exact value, or else another lane's.
    pub bits: Vec<u128>,
    /// Whether the value was exactly this in every lane, every time.
    pub is_constant: bool,
}
