//! What the entry function's values and branches did in one launch, from which simpler ones and true flags follow.

use super::masks::{first_lane, has_lane};
use super::program::Slot;
use super::value::{Element, lanes};
use crate::ir::{BlockId, ValueId};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// By `ValueId`. `None` for a value that was never exact, and for a pointer.
    pub values: Vec<Option<Sample>>,
    /// By `ValueId`: whether a value other than a pointer was inexact in some lane.
    pub inexact: Vec<bool>,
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
    /// The least and the greatest exact value of the low 64 bits of any scalar.
    pub bounds: (u64, u64),
}

/// Gathers a profile.
pub(super) struct Profiler {
    profile: Profile,
    /// The chosen lane's index in the launch.
    lane: u32,
    /// By `ValueId`: whether it has been inexact or has changed.
    varies: Vec<bool>,
}

impl Profiler {
    pub fn new(values: usize, blocks: usize, lane: u32) -> Profiler {
        let profile = Profile {
            values: vec![None; values],
            inexact: vec![false; values],
            blocks: vec![false; blocks],
            edges: BTreeSet::new(),
        };
        Profiler { profile, lane, varies: vec![false; values] }
    }

    /// The lanes in `active` of the wave that starts at `first` have run a block that defines `values`.
    pub fn ran(&mut self, block: BlockId, values: &[(ValueId, Slot)], frame: &[Element], first: u32, active: u64) {
        self.profile.blocks[block.index()] = true;
        let chosen = self.lane.wrapping_sub(first) as usize;
        for &(id, slot) in values {
            let (value, varies) = (&frame[slot.range()], &mut self.varies[id.index()]);
            let exact = value.iter().fold(active, |exact, element| exact & !element.inexact());
            let bits = |lane| value.iter().map(move |element| element.bits(lane));
            *varies |= exact != active;
            self.profile.inexact[id.index()] |= exact != active;
            if exact == 0 {
                continue;
            }
            let sample = self.profile.values[id.index()].get_or_insert_with(|| Sample {
                bits: bits(first_lane(exact)).collect(),
                is_constant: false,
                bounds: (u64::MAX, 0),
            });
            let words = value.iter().flat_map(|element| lanes(exact).map(|lane| element.low()[lane]));
            sample.bounds = words.fold(sample.bounds, |(least, greatest), word| (least.min(word), greatest.max(word)));
            *varies = *varies || lanes(exact).any(|lane| !bits(lane).eq(sample.bits.iter().copied()));
            if has_lane(exact, chosen) {
                sample.bits.iter_mut().zip(bits(chosen)).for_each(|(old, new)| *old = new);
            }
        }
    }

    pub fn took(&mut self, from: BlockId, to: BlockId) {
        self.profile.edges.insert((from, to));
    }

    pub fn finish(mut self) -> Profile {
        for (sample, varies) in self.profile.values.iter_mut().zip(self.varies) {
            sample.iter_mut().for_each(|sample| sample.is_constant = !varies);
        }
        self.profile
    }
}
