//! Groups atomics into cells: the operations on one location between which no barrier and no plain store lies.

use super::float_sum::FloatSum;
use super::order::{Reach, Stamp};
use super::races::{CHANGES_INVARIANT, Findings, Marks, Shadow, Touch};
use crate::ir::AtomicOp;
use crate::reference::unjudged::Stop;
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Cell {
    pub bytes: Range<usize>,
    /// All of its operations.
    pub party: Stamp,
    /// The atomic writes of these bytes, in earlier cells too.
    pub writers: Stamp,
    /// The cells that these bytes had before.
    earlier: Stamp,
    /// Whether a barrier may be all that parts it from those, so that another pass can unite them.
    may_unite: bool,
    narrowest_scope: Reach,
    has_writes: bool,
    pub is_overwritten: bool,
    /// The value before the first update, while that and every update since can be told to the oracle.
    pub initial: Option<u64>,
    pub updates: Updates,
    /// The last time that its exact value was returned, in the list that `Atomics` keeps.
    pub exposure: Option<usize>,
}

/// What a cell's updates have in common, as far as that makes their order irrelevant to its final value.
#[derive(Clone, Copy, Debug)]
pub enum Updates {
    None,
    /// One operation, with the operand if that too is always the same.
    Alike(AtomicOp, Option<u64>),
    Sum(FloatSum),
    Mixed,
}

impl Cell {
    pub fn is_contended(&self) -> bool {
        self.has_writes && self.party.reach() > Reach::Lane
    }
}

/// Adds one lane's atomic operation to its cell, and returns the cell's index. `None` if the operation races:
/// with a plain write, with an atomic of another size, or with one outside its scope.
pub fn join(
    cells: &mut Vec<Cell>,
    shadow: &mut Shadow,
    findings: &mut Findings,
    (touch, lane): (&Touch, usize),
    scope: Reach,
    writes: bool,
) -> Result<Option<usize>, Stop> {
    let (observer, bytes) = (&touch.observer, touch.range(lane));
    let marks = shadow.marks.on(bytes.clone());
    let mut races = marks.contains(Marks::ATOMICS_RACE);
    let (mut lowest, mut highest, mut is_invariant) = (u32::MAX, 0, false);
    shadow.histories.visit(bytes.clone(), |history, bytes| {
        races |= !observer.follows(history.writes, lane);
        if writes && !observer.follows(history.reads, lane) {
            is_invariant |= history.reads == Stamp::FOREVER;
            shadow.marks.add(bytes, Marks::LOADS_RACE, findings);
        }
        (lowest, highest) = (lowest.min(history.cell), highest.max(history.cell));
    });
    Stop::undefined_in(u64::from(is_invariant) << lane, CHANGES_INVARIANT)?;

    let may_divide = !marks.contains(Marks::ONE_PHASE);
    let current = (lowest == highest && lowest != 0).then(|| lowest as usize - 1).filter(|&index| {
        let cell = &cells[index];
        cell.bytes == bytes && !cell.is_overwritten && !(may_divide && observer.follows_by_barrier(cell.party, lane))
    });
    let index = current.unwrap_or(cells.len());
    if current.is_none() && !races {
        let (mut earlier, mut writers) = (Stamp::default(), Stamp::default());
        shadow.histories.visit(bytes.clone(), |history, _| {
            if let Some(before) = std::mem::replace(&mut history.cell, index as u32 + 1).checked_sub(1) {
                earlier = observer.union(earlier, cells[before as usize].party);
                writers = observer.union(writers, cells[before as usize].writers);
            }
        });
        cells.push(Cell {
            bytes: bytes.clone(),
            party: Stamp::default(),
            writers,
            earlier,
            may_unite: may_divide,
            narrowest_scope: scope,
            has_writes: false,
            is_overwritten: false,
            initial: None,
            updates: Updates::None,
            exposure: None,
        });
    }
    if !races {
        let cell = &mut cells[index];
        cell.party = observer.union(cell.party, observer.stamp(lane));
        cell.narrowest_scope = cell.narrowest_scope.min(scope);
        if writes {
            cell.has_writes = true;
            observer.add(&mut cell.writers, lane);
        }
        races = cell.has_writes && cell.narrowest_scope < cell.party.reach();
        if !observer.follows(cell.earlier, lane) {
            races |= !cell.may_unite;
            shadow.marks.add(bytes.clone(), Marks::ONE_PHASE, findings);
        }
    }
    if races {
        shadow.marks.add(bytes, Marks::ATOMICS_RACE, findings);
    }
    Ok((!races).then_some(index))
}
