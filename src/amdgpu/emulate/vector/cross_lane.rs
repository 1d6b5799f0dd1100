//! Moves between lanes: DPP, `v_permlane`, and the reading and writing of one lane.

use super::source::{Origin, indexed};
use super::step::Offsets;
use crate::amdgpu::emulate::wave::{Lanes, MAX_LANES, ScalarSource, Slot, Wave};
use crate::amdgpu::instruction::{Dpp, DppPattern, Operation};
use crate::amdgpu::operand::Place;

const ROW: usize = 16;

#[derive(Clone, Copy)]
pub enum Permute {
    WithinRow,
    FromOtherRow,
    FromOtherHalf,
}

/// How each lane finds the lane that gives it its first source.
pub struct Shuffle {
    pattern: Pattern,
    /// The lanes that the row and bank masks leave.
    writable: u64,
    /// What a lane without a valid source does: read zero, or sit out.
    zero_if_invalid: bool,
    fetch_inactive: bool,
}

enum Pattern {
    Fixed(Sources),
    /// Four bits for each lane of a row, in two scalars. `row_flip` is XORed into the lane's number.
    Selected {
        selectors: [ScalarSource; 2],
        row_flip: usize,
    },
    OtherHalf,
}

/// Each lane's source, or `NO_LANE`.
type Sources = [u8; MAX_LANES];
const NO_LANE: u8 = u8::MAX;

/// A shuffle under the wave's EXEC.
pub struct Route {
    sources: Sources,
    pub enabled: u64,
}

impl Shuffle {
    pub fn dpp(dpp: Dpp) -> Shuffle {
        let source = |lane| dpp_source(dpp.pattern, lane).map_or(NO_LANE, |source| source as u8);
        let in_masks = |lane: &usize| dpp.row_mask >> (lane / ROW) & dpp.bank_mask >> (lane % ROW / 4) & 1 != 0;
        Shuffle {
            pattern: Pattern::Fixed(std::array::from_fn(source)),
            writable: (0..MAX_LANES).filter(in_masks).map(|lane| 1 << lane).sum(),
            zero_if_invalid: dpp.bound_ctrl || matches!(dpp.pattern, DppPattern::Dpp8(_)),
            fetch_inactive: dpp.fetch_inactive,
        }
    }

    pub fn permute(permute: Permute, operation: &Operation) -> Option<Shuffle> {
        let selectors = [ScalarSource::of(&operation.src[1])?, ScalarSource::of(&operation.src[2])?];
        let (pattern, fetch_inactive) = match permute {
            Permute::WithinRow => (Pattern::Selected { selectors, row_flip: 0 }, operation.op_sel & 1 != 0),
            Permute::FromOtherRow => (Pattern::Selected { selectors, row_flip: ROW }, operation.op_sel & 1 != 0),
            Permute::FromOtherHalf => (Pattern::OtherHalf, true),
        };
        Some(Shuffle { pattern, writable: u64::MAX, zero_if_invalid: operation.op_sel & 2 != 0, fetch_inactive })
    }

    pub fn route(&self, wave: &Wave) -> Route {
        let mut sources = match self.pattern {
            Pattern::Fixed(sources) => sources,
            Pattern::Selected { selectors: [low, high], row_flip } => {
                let selectors = high.read(wave) << 32 | low.read(wave) & 0xffff_ffff;
                let selected = |lane: usize| (selectors >> (lane % ROW * 4)) as usize % ROW;
                std::array::from_fn(|lane| (((lane - lane % ROW) ^ row_flip) + selected(lane)) as u8)
            }
            // In a wave of 32 lanes no source is valid, so nothing is written, as the manual has it.
            Pattern::OtherHalf => std::array::from_fn(|lane| lane as u8 ^ 32),
        };
        let readable = if self.fetch_inactive { wave.all_lanes() } else { wave.exec() };
        let mut valid = 0;
        for (lane, source) in sources.iter_mut().enumerate().take(wave.size) {
            let is_valid = readable.unbounded_shr((*source).into()) & 1;
            valid |= is_valid << lane;
            *source = if is_valid != 0 { *source } else { NO_LANE };
        }
        Route { sources, enabled: wave.exec() & self.writable & if self.zero_if_invalid { u64::MAX } else { valid } }
    }
}

impl Route {
    pub fn gather(&self, lanes: &mut Lanes, size: usize) {
        let before = *lanes;
        for (word, &source) in lanes.iter_mut().zip(&self.sources).take(size) {
            *word = before.get(usize::from(source)).copied().unwrap_or(0);
        }
    }
}

fn dpp_source(pattern: DppPattern, lane: usize) -> Option<usize> {
    let (row, column) = (lane - lane % ROW, lane % ROW);
    let in_row = |column: usize| (column < ROW).then(|| row + column);
    match pattern {
        DppPattern::QuadPerm(choices) => Some(lane & !3 | usize::from(choices) >> (lane % 4 * 2) & 3),
        DppPattern::Dpp8(choices) => Some(lane & !7 | choices as usize >> (lane % 8 * 3) & 7),
        DppPattern::RowShl(by) => in_row(column + usize::from(by)),
        DppPattern::RowShr(by) => in_row(column.wrapping_sub(by.into())),
        DppPattern::RowRor(by) => in_row(column.wrapping_sub(by.into()) % ROW),
        DppPattern::WaveShl => Some(lane + 1).filter(|&source| source < MAX_LANES),
        DppPattern::WaveRol => Some((lane + 1) % MAX_LANES),
        DppPattern::WaveShr => lane.checked_sub(1),
        DppPattern::WaveRor => Some(lane.wrapping_sub(1) % MAX_LANES),
        DppPattern::RowMirror => Some(lane ^ 15),
        DppPattern::RowHalfMirror => Some(lane ^ 7),
        DppPattern::RowBcast15 => row.checked_sub(1),
        DppPattern::RowBcast31 => (lane > 31).then_some(31),
        DppPattern::RowShare(column) => in_row(column.into()),
        DppPattern::RowXmask(mask) => in_row(column ^ usize::from(mask)),
    }
}

#[derive(Clone, Copy)]
pub enum LaneAccess {
    Read,
    ReadFirst,
    Write,
}

/// These work whatever EXEC is.
pub enum OneLane {
    /// Without `lane` it reads the first active one, or lane 0 if none is.
    Read {
        from: Origin,
        lane: Option<ScalarSource>,
        to: Slot,
    },
    Write {
        from: ScalarSource,
        lane: ScalarSource,
        to: u8,
    },
}

impl OneLane {
    pub fn new(access: LaneAccess, operation: &Operation) -> Option<OneLane> {
        let Operation { dst, src: [from, lane, ..], .. } = operation;
        let lane = ScalarSource::of(lane)?;
        let read = |lane| Some(OneLane::Read { from: Origin::of(from)?, lane, to: Slot::written_by(dst) });
        match (access, dst.place) {
            (LaneAccess::Read, _) => read(Some(lane)),
            (LaneAccess::ReadFirst, _) => read(None),
            (LaneAccess::Write, Place::Vgpr(to)) => Some(OneLane::Write { from: ScalarSource::of(from)?, lane, to }),
            (LaneAccess::Write, _) => None,
        }
    }

    pub fn execute(&self, wave: &mut Wave) {
        let offsets = Offsets::of_index_mode(wave);
        let last_lane = wave.size - 1;
        match *self {
            OneLane::Read { from, lane, to } => {
                let lane = lane.map_or(wave.exec().trailing_zeros().into(), |lane| lane.read(wave)) as usize;
                let word = match from {
                    Origin::Vgpr(number) => {
                        wave.vgprs[indexed(number, offsets.sources[0], wave).unwrap_or(0)][lane & last_lane]
                    }
                    Origin::Scalar(source) => source.read(wave) as u32,
                };
                wave.set_scalar(to, word);
            }
            OneLane::Write { from, lane, to } => {
                let (word, lane) = (from.read(wave) as u32, lane.read(wave) as usize);
                if let Some(number) = indexed(to, offsets.destination, wave) {
                    wave.vgprs[number][lane & last_lane] = word;
                }
            }
        }
    }
}
