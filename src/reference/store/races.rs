//! Finds data races on one object, byte by byte.
//!
//! Waves run one after another, so the later of two racing accesses finds the race. If the earlier one read the
//! bytes, its value was wrong to be exact: the bytes get a mark, and the launch is run again with the marks kept.

use super::Offsets;
use super::cells::Cell;
use super::order::{Observer, Stamp};
use crate::reference::masks::each_lane;
use crate::reference::unjudged::Stop;
use std::ops::Range;

pub const CHANGES_INVARIANT: &str = "memory that is loaded as constant or invariant is also written";

bitflags::bitflags! {
    /// What earlier passes have found out about a byte.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u8 {
        const LOADS_RACE = 1;
        const ATOMICS_RACE = 1 << 1;
        /// Barriers do not divide its atomics into phases, because they do not order all of them.
        const ONE_PHASE = 1 << 2;
    }
}

/// The accesses so far to a word, or to one byte of a word that was accessed in parts.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    pub writes: Stamp,
    pub reads: Stamp,
    /// One more than the index of the last cell of atomics here.
    pub cell: u32,
    /// For a word: one more than the index of its bytes' histories, which then replace its own.
    parts: u32,
}

/// What a pass has found.
#[derive(Clone, Copy, Debug, Default)]
pub struct Findings {
    pub raced: bool,
    /// Something that was already used has turned out wrong.
    pub stale: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Histories {
    words: Vec<History>,
    bytes: Vec<[History; 4]>,
}

impl Histories {
    #[inline(always)]
    pub fn visit(&mut self, range: Range<usize>, mut visit: impl FnMut(&mut History, Range<usize>)) {
        for index in range.start / 4..range.end.div_ceil(4) {
            let word = &mut self.words[index];
            let covered = range.start.max(index * 4)..range.end.min(index * 4 + 4);
            if word.parts == 0 && covered.len() == 4 {
                visit(word, covered);
                continue;
            }
            if word.parts == 0 {
                self.bytes.push([*word; 4]);
                word.parts = self.bytes.len() as u32;
            }
            let bytes = &mut self.bytes[word.parts as usize - 1];
            for byte in covered {
                visit(&mut bytes[byte % 4], byte..byte + 1);
            }
        }
    }
}

/// One for each byte, as far as any is marked.
#[derive(Clone, Debug, Default)]
pub struct MarkedBytes(Vec<Marks>);

impl MarkedBytes {
    #[inline]
    pub fn on(&self, range: Range<usize>) -> Marks {
        self.0.iter().take(range.end).skip(range.start).fold(Marks::empty(), |all, &marks| all | marks)
    }

    #[cold]
    pub fn add(&mut self, range: Range<usize>, mark: Marks, findings: &mut Findings) {
        self.0.resize(self.0.len().max(range.end), Marks::empty());
        findings.raced |= mark != Marks::ONE_PHASE;
        for marks in &mut self.0[range] {
            findings.stale |= !marks.contains(mark);
            *marks |= mark;
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[derive(Clone, Debug, Default)]
pub struct Shadow {
    pub histories: Histories,
    pub marks: MarkedBytes,
}

/// The lanes of one instruction that access one object.
#[derive(Clone, Copy)]
pub struct Touch<'a> {
    pub observer: Observer,
    pub offsets: &'a Offsets,
    pub mask: u64,
    pub size: usize,
}

impl Touch<'_> {
    #[inline]
    pub fn range(&self, lane: usize) -> Range<usize> {
        self.offsets[lane] as usize..self.offsets[lane] as usize + self.size
    }
}

impl Shadow {
    /// Forgets the accesses, and keeps the marks.
    pub fn reset(&mut self, size: usize) {
        self.histories.words.clear();
        self.histories.words.resize(size.div_ceil(4), History::default());
        self.histories.bytes.clear();
    }

    /// Returns the lanes whose read races.
    pub fn read(&mut self, touch: Touch, cells: &[Cell], findings: &mut Findings) -> u64 {
        let observer = &touch.observer;
        let mut racing = 0;
        each_lane(touch.mask, |lane| {
            let mut ordered = self.marks.0.is_empty() || !self.marks.on(touch.range(lane)).contains(Marks::LOADS_RACE);
            self.histories.visit(touch.range(lane), |history, _| {
                ordered &= observer.follows(history.writes, lane);
                ordered &= history.cell == 0 || observer.follows(cells[history.cell as usize - 1].writers, lane);
                observer.add(&mut history.reads, lane);
            });
            racing |= u64::from(!ordered) << lane;
        });
        findings.raced |= racing != 0;
        racing
    }

    /// A read of memory that must never change.
    pub fn read_invariant(&mut self, touch: Touch, cells: &[Cell]) -> Result<(), Stop> {
        let mut changed = 0;
        each_lane(touch.mask, |lane| {
            self.histories.visit(touch.range(lane), |history, _| {
                let updated = history.cell != 0 && !cells[history.cell as usize - 1].writers.is_empty();
                changed |= u64::from(updated || !history.writes.is_empty()) << lane;
                history.reads = Stamp::FOREVER;
            });
        });
        Stop::undefined_in(changed, CHANGES_INVARIANT)
    }

    /// Returns the lanes whose write races with another write.
    pub fn write(&mut self, touch: Touch, cells: &mut [Cell], findings: &mut Findings) -> Result<u64, Stop> {
        let observer = &touch.observer;
        let (mut racing, mut invariant) = (0, 0);
        each_lane(touch.mask, |lane| {
            self.histories.visit(touch.range(lane), |history, bytes| {
                if !observer.add(&mut history.writes, lane) {
                    racing |= 1 << lane;
                }
                if !observer.follows(history.reads, lane) {
                    invariant |= u64::from(history.reads == Stamp::FOREVER) << lane;
                    self.marks.add(bytes.clone(), Marks::LOADS_RACE, findings);
                }
                if history.cell != 0 {
                    let cell = &mut cells[history.cell as usize - 1];
                    cell.is_overwritten = true;
                    if !observer.follows(cell.party, lane) {
                        self.marks.add(bytes, Marks::ATOMICS_RACE, findings);
                    }
                }
            });
        });
        findings.raced |= racing != 0;
        Stop::undefined_in(invariant, CHANGES_INVARIANT).map(|()| racing)
    }
}
