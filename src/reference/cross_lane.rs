//! The intrinsics through which a wave's lanes see one another.
//!
//! What comes from an inactive lane is open, and so is the result of an operand that must be uniform and is not.

use super::integer_update;
use super::masks::{first_lane, has_lane};
use super::unjudged::Stop;
use super::value::{Element, Lane, lanes};
use crate::behaviour::Omission;
use crate::ir::{AtomicOp, Intrinsic, low_mask};

/// An inactive lane may hold anything, poison included.
pub const UNKNOWN: Lane = Lane::Poison(Omission::InactiveLane);

/// The active lanes of a wave, and one instruction's operands.
pub struct Exchange<'a> {
    pub operands: &'a [&'a [Element]],
    pub active: u64,
    pub wave_size: usize,
    /// Of the result's scalars.
    pub width: u32,
}

/// Where a lane's result comes from.
#[derive(Clone, Copy)]
enum Source {
    /// An operand, in a lane.
    Operand(usize, usize),
    Value(Lane),
}

const OPEN: Source = Source::Value(UNKNOWN);
const ZERO: Source = Source::Value(Lane::Exact(0));

impl Exchange<'_> {
    pub fn execute(&self, intrinsic: Intrinsic, result: &mut [Element]) -> Result<(), Stop> {
        use Intrinsic::*;
        let reduced = match intrinsic {
            Ballot => Some(self.ballot(&self.operands[0][0])),
            WaveReduceAdd => Some(self.reduce(AtomicOp::Add)),
            WaveReduceSub => Some(self.reduce(AtomicOp::Sub)),
            WaveReduceMin => Some(self.reduce(AtomicOp::Min)),
            WaveReduceMax => Some(self.reduce(AtomicOp::Max)),
            WaveReduceUmin => Some(self.reduce(AtomicOp::UMin)),
            WaveReduceUmax => Some(self.reduce(AtomicOp::UMax)),
            WaveReduceAnd => Some(self.reduce(AtomicOp::And)),
            WaveReduceOr => Some(self.reduce(AtomicOp::Or)),
            WaveReduceXor => Some(self.reduce(AtomicOp::Xor)),
            _ => None,
        };
        if let Some(value) = reduced {
            result[0].fill(self.active, value);
            return Ok(());
        }
        let uniform = std::array::from_fn(|operand| self.uniform(operand));
        let is_first_uniform = self.operands[0].iter().all(|element| self.agreed(element).is_some());
        for lane in lanes(self.active) {
            let source = match intrinsic {
                Writelane if !is_first_uniform => OPEN,
                _ => self.source(intrinsic, lane, uniform)?,
            };
            for (position, element) in result.iter_mut().enumerate() {
                let value = match source {
                    Source::Operand(operand, from) if has_lane(self.active, from) => {
                        self.operands[operand][position].get(from)
                    }
                    Source::Operand(..) => UNKNOWN,
                    Source::Value(value) => value,
                };
                element.set(lane, value);
            }
        }
        Ok(())
    }

    pub fn ballot(&self, condition: &Element) -> Lane {
        let unknown = self.active & condition.inexact();
        let worst = lanes(unknown).map(|lane| condition.get(lane)).max_by_key(|value| matches!(value, Lane::Poison(_)));
        match worst {
            _ if (self.width as usize) < self.wave_size => UNKNOWN,
            Some(Lane::Poison(why)) => Lane::Poison(why),
            _ => {
                let why = worst.and_then(Lane::omission).unwrap_or(Omission::Poison);
                Lane::partly((condition.truth() & self.active).into(), unknown.into(), why)
            }
        }
    }

    fn reduce(&self, op: AtomicOp) -> Lane {
        let values = &self.operands[0][0];
        if let Some(why) = lanes(self.active).find_map(|lane| values.get(lane).omission()) {
            return Lane::Poison(why);
        }
        let start = if matches!(op, AtomicOp::Add | AtomicOp::Sub | AtomicOp::Xor) {
            0
        } else {
            values.low()[first_lane(self.active)]
        };
        let total =
            lanes(self.active).try_fold(start, |total, lane| integer_update(op, self.width, total, values.low()[lane]));
        total.map_or(UNKNOWN, |total| Lane::Exact(total.into()))
    }

    /// The bits that all active lanes have.
    fn agreed(&self, element: &Element) -> Option<u64> {
        let first = element.get(first_lane(self.active));
        let (Lane::Exact(bits) | Lane::Address(bits)) = first else { return None };
        lanes(self.active).all(|lane| element.get(lane) == first).then_some(bits as u64)
    }

    fn uniform(&self, operand: usize) -> Option<u64> {
        self.operands
            .get(operand)?
            .first()
            .filter(|element| element.inexact() & self.active == 0)
            .and_then(|e| self.agreed(e))
    }

    /// `uniform` holds the operands on which the lanes agree.
    fn source(&self, intrinsic: Intrinsic, lane: usize, uniform: [Option<u64>; 6]) -> Result<Source, Stop> {
        use Intrinsic::*;
        let selected = uniform[1].map(|index| index as usize).filter(|&index| index < self.wave_size);
        let source = match (intrinsic, uniform) {
            (Readfirstlane, _) => Some(Source::Operand(0, first_lane(self.active))),
            (Readlane, _) => selected.map(|from| Source::Operand(0, from)),
            (Writelane, _) => selected.map(|to| Source::Operand(if to == lane { 0 } else { 2 }, lane)),
            (InverseBallot, [mask, ..]) => mask.map(|mask| Source::Value(Lane::Exact(has_lane(mask, lane).into()))),
            (DsBpermute, _) => self.addressed(lane).map(|from| Source::Operand(1, from)),
            (DsPermute, _) => self.pushed_to(lane),
            (DsSwizzle, [_, Some(pattern), ..]) => Some(Source::Operand(0, swizzled(pattern as usize & 0xffff, lane)?)),
            (MovDpp, [_, Some(control), Some(rows), Some(banks), Some(zero), _]) => {
                self.dpp(lane, [control, rows, banks, zero], 0, OPEN)
            }
            (UpdateDpp, [_, _, Some(control), Some(rows), Some(banks), Some(zero)]) => {
                self.dpp(lane, [control, rows, banks, zero], 1, Source::Operand(0, lane))
            }
            (MovDpp8, [_, Some(selects), ..]) => {
                Some(Source::Operand(0, lane & !7 | selects as usize >> (lane % 8 * 3) & 7))
            }
            (Permlane16 | Permlanex16, [_, _, Some(low), Some(high), ..]) => {
                let row = (lane & !15) ^ if intrinsic == Permlanex16 { 16 } else { 0 };
                Some(Source::Operand(1, row | ((high << 32 | low) >> (lane % 16 * 4) & 15) as usize))
            }
            (Permlane64, _) => Some(Source::Operand(0, lane ^ 32)),
            _ => None,
        };
        Ok(source.unwrap_or(OPEN))
    }

    /// The lane that a permute's byte address names. Targets differ on whether it reaches the other half of 64 lanes.
    fn addressed(&self, lane: usize) -> Option<usize> {
        let other = (self.operands[0][0].get(lane).exact()? >> 2 & low_mask(self.wave_size.ilog2())) as usize;
        (other / 32 == lane / 32).then_some(other)
    }

    fn pushed_to(&self, lane: usize) -> Option<Source> {
        let mut found = ZERO;
        for from in lanes(self.active) {
            match (self.addressed(from)? == lane, found) {
                (true, Source::Operand(..)) => return None,
                (true, _) => found = Source::Operand(1, from),
                (false, _) => {}
            }
        }
        Some(found)
    }

    /// `old` is what a lane keeps if it is masked off, or has no source and `zero` is not set.
    fn dpp(&self, lane: usize, [control, rows, banks, zero]: [u64; 4], operand: usize, old: Source) -> Option<Source> {
        if !has_lane(rows, lane / 16) || !has_lane(banks, lane / 4 % 4) {
            return Some(old);
        }
        let (control, row, column) = (control as usize, lane & !15, lane % 16);
        let amount = control % 16;
        let from = match control {
            0..=0xff => Some(quad_permuted(control, lane)),
            0x101..=0x10f => (column + amount < 16).then_some(lane + amount),
            0x111..=0x11f => column.checked_sub(amount).map(|column| row | column),
            0x121..=0x12f => Some(row | ((column + 16 - amount) % 16)),
            0x140 => Some(lane ^ 15),
            0x141 => Some(lane ^ 7),
            0x150..=0x15f => Some(row | amount),
            0x160..=0x16f => Some(lane ^ amount),
            // The targets that have the other controls have no smaller waves.
            _ if self.wave_size < 64 => return None,
            0x130 => (lane < 63).then_some(lane + 1),
            0x134 => Some((lane + 1) % 64),
            0x138 => lane.checked_sub(1),
            0x13c => Some((lane + 63) % 64),
            0x142 if lane >= 16 => Some(row - 1),
            0x143 if lane >= 32 => Some(31),
            _ => return None,
        };
        Some(from.map_or(if zero != 0 { ZERO } else { old }, |from| Source::Operand(operand, from)))
    }
}

fn quad_permuted(selects: usize, lane: usize) -> usize {
    lane & !3 | selects >> (lane % 4 * 2) & 3
}

fn swizzled(pattern: usize, lane: usize) -> Result<usize, Stop> {
    let [and, or, xor] = [0, 5, 10].map(|shift| pattern >> shift & 31);
    match pattern >> 8 {
        0..0x80 => Ok(lane & 32 | (lane & and | or) ^ xor),
        0x80 => Ok(quad_permuted(pattern, lane)),
        _ => Err(Stop::NotModelled(format!("llvm.amdgcn.ds.swizzle with the pattern {pattern:#x}"))),
    }
}
