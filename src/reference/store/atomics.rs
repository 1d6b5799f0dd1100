//! The values of atomic operations.
//!
//! In a cell that one lane owns they are exact. In a contended cell, what an update returns is a symbol, and so is
//! what the cell holds, unless the order cannot matter. An instruction that has once met contention returns
//! symbols from then on, so that the first lane at each further cell need not be corrected by another pass.

use super::cells::{Cell, Updates, join};
use super::float_sum::{FloatSum, is_quiet};
use super::order::Reach;
use super::races::Touch;
use super::{Bytes, Home, Note, Request, Shape, Store, WaveMemory};
use crate::behaviour::{Omission, Update};
use crate::ir::{AtomicOp, Scalar};
use crate::reference::integer_update;
use crate::reference::ops::FloatUpdate;
use crate::reference::symbol::Symbol;
use crate::reference::unjudged::Stop;
use crate::reference::value::{Element, LANES, Lane, Loose, lanes};

/// A prepared atomic instruction.
#[derive(Clone, Debug)]
pub struct Atomic {
    pub kind: AtomicKind,
    pub request: Request,
    pub shape: Shape,
    pub scope: Reach,
    /// Counts the kernel's atomic instructions.
    pub number: usize,
    pub is_result_used: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum AtomicKind {
    Load,
    /// An unordered one has no place in the cell's modification order.
    Store {
        is_ordered: bool,
    },
    Update(AtomicOp, Option<FloatUpdate>),
    CompareExchange {
        weak: bool,
    },
}

#[derive(Debug, Default)]
pub struct Atomics {
    pub cells: Vec<Cell>,
    /// Each integer update with its cell, in the order in which they ran.
    pub log: Vec<(usize, Update)>,
    /// Each time that a cell's exact value was returned: the instruction's number, and the cell's time before.
    exposures: Vec<(usize, Option<usize>)>,
    /// By instruction; kept from pass to pass.
    pub meets_contention: Vec<bool>,
}

impl Atomics {
    pub fn start_pass(&mut self) {
        self.cells.clear();
        self.log.clear();
        self.exposures.clear();
    }

    /// Notes that an instruction meets a contended cell. Returns whether an exact value was returned from it before.
    fn contend(&mut self, cell: usize, instruction: usize) -> bool {
        self.meets_contention[instruction] = true;
        let latest = self.cells[cell].exposure.take();
        for index in std::iter::successors(latest, |&index| self.exposures[index].1) {
            self.meets_contention[self.exposures[index].0] = true;
        }
        latest.is_some()
    }
}

impl Store {
    /// `operands` are those after the pointer.
    pub fn atomic(
        &mut self,
        wave: &mut WaveMemory,
        atomic: &Atomic,
        (pointer, operands): (&Element, &[&[Element]]),
        result: &mut [Element],
        active: u64,
    ) -> Result<(), Stop> {
        self.locate(&wave.stack, pointer, &atomic.request, active)?;
        for &(home, mask) in &self.targets.homes {
            let offsets = &self.targets.offsets;
            let mut cells = [None; LANES];
            let mut racing = 0;
            let bytes = match home {
                Home::Stack => &mut wave.stack.bytes,
                Home::Object(index) if self.objects[index].is_constant => &mut self.objects[index].bytes,
                Home::Object(index) => {
                    let object = &mut self.objects[index];
                    let observer = wave.order.access(mask, &mut self.barriers);
                    let touch = Touch { observer, offsets, mask, size: atomic.shape.size };
                    let writes = atomic.request.writes;
                    for lane in lanes(mask) {
                        let all = &mut self.atomics.cells;
                        cells[lane] =
                            join(all, &mut object.shadow, &mut self.findings, (&touch, lane), atomic.scope, writes)?;
                        match cells[lane] {
                            Some(cell) if all[cell].is_contended() => {
                                self.findings.stale |= self.atomics.contend(cell, atomic.number)
                            }
                            Some(_) => {}
                            None => racing |= 1 << lane,
                        }
                    }
                    // From here on, an atomic that races is a plain access.
                    let touch = Touch { mask: racing, ..touch };
                    match writes {
                        true => object.shadow.write(touch, &mut self.atomics.cells, &mut self.findings)?,
                        false => object.shadow.read(touch, &self.atomics.cells, &mut self.findings),
                    };
                    &mut object.bytes
                }
            };
            let mut step = Operation { atomic, operands, bytes, loose: &mut self.loose, atomics: &mut self.atomics };
            for lane in lanes(mask & !racing) {
                step.run(lane, wave.first_lane, offsets[lane] as usize, cells[lane], result);
            }
            for start in lanes(if atomic.request.writes { racing } else { 0 }).map(|lane| offsets[lane] as usize) {
                bytes.fill(start..start + atomic.shape.size, 0, Note::open(Omission::DataRace));
            }
            result.iter_mut().for_each(|element| element.fill(racing, Lane::Poison(Omission::DataRace)));
        }
        self.give_provenance(&atomic.shape, result, active);
        Ok(())
    }
}

struct Operation<'a> {
    atomic: &'a Atomic,
    operands: &'a [&'a [Element]],
    bytes: &'a mut Bytes,
    loose: &'a mut Vec<Loose>,
    atomics: &'a mut Atomics,
}

impl Operation<'_> {
    /// One lane's part. Memory that no other lane can write has no cell.
    fn run(&mut self, lane: usize, first_lane: u32, offset: usize, cell: Option<usize>, result: &mut [Element]) {
        let atomic = self.atomic;
        let is_hidden = cell.is_some() && self.atomics.meets_contention[atomic.number];
        if let Some(cell) = cell.filter(|_| !is_hidden && atomic.is_result_used) {
            let before = self.atomics.cells[cell].exposure.replace(self.atomics.exposures.len());
            self.atomics.exposures.push((atomic.number, before));
        }
        for (index, &(scalar, start)) in atomic.shape.elements.iter().enumerate() {
            let (start, width) = (offset * 8 + start, scalar.bits());
            let operand = |position: usize| self.operands[position][index].get(lane);
            let old = self.bytes.read(start, scalar, self.loose);
            let (mut new, update) = match atomic.kind {
                AtomicKind::Load => (None, None),
                AtomicKind::Store { is_ordered } => (Some(operand(0)), is_ordered.then_some(AtomicOp::Xchg)),
                AtomicKind::Update(op, Some(float)) => (Some(float.apply(old, operand(0))), Some(op)),
                AtomicKind::Update(op, None) => (Some(updated(op, width, old, operand(0))), Some(op)),
                AtomicKind::CompareExchange { weak } => {
                    let (new, success) = compare_exchange(width, old, operand(0), operand(1), weak);
                    result[1].set(lane, if is_hidden { Lane::open(1, Omission::AtomicOrder) } else { success });
                    (Some(new), None)
                }
            };
            let mut returned = if is_hidden { Lane::open(width, Omission::AtomicOrder) } else { old };
            if let (Some(cell), Some(new)) = (cell, &mut new) {
                let update = update.filter(|_| atomic.shape.elements.len() == 1 && width <= 64);
                let update = update.map(|op| (op, operand(0)));
                let symbol = self.atomics.record(cell, first_lane + lane as u32, scalar, old, update, new);
                returned = symbol.filter(|_| is_hidden).map_or(returned, Symbol::lane);
            }
            if let Some(new) = new {
                self.bytes.write(start, width, new, self.loose);
            }
            if atomic.is_result_used {
                result[index].set(lane, returned);
            }
        }
    }
}

impl Atomics {
    /// Records a write of a cell, and opens `new` as far as it depends on the order. `update` is the operation with
    /// its operand, if the write is one. Returns the name of what it returned, if the oracle can check that.
    fn record(
        &mut self,
        index: usize,
        lane: u32,
        scalar: Scalar,
        old: Lane,
        update: Option<(AtomicOp, Lane)>,
        new: &mut Lane,
    ) -> Option<Symbol> {
        let cell = &mut self.cells[index];
        if let Updates::None = cell.updates {
            cell.initial = old.exact().map(|bits| bits as u64);
        }
        cell.updates = update.and_then(|update| extend(cell.updates, scalar, old, update)).unwrap_or(Updates::Mixed);
        let logged = update.and_then(|(op, operand)| {
            let operand = operand.exact()? as u64;
            integer_update(op, scalar.bits(), cell.initial?, operand)?;
            self.log.push((index, Update { lane, op, operand, returned: None }));
            Some(Symbol::Returned(self.log.len() - 1))
        });
        if logged.is_none() {
            cell.initial = None;
        }
        match cell.updates {
            Updates::Sum(sum) if cell.is_contended() => *new = sum.value(),
            Updates::Mixed if cell.is_contended() => *new = Symbol::Last(index).lane(),
            _ => {}
        }
        logged
    }
}

/// Adds an update to those of a cell. `None` if their order may then matter.
fn extend(updates: Updates, scalar: Scalar, old: Lane, (op, operand): (AtomicOp, Lane)) -> Option<Updates> {
    use AtomicOp::*;
    let bits = operand.exact()? as u64;
    let family = if op == Sub { Add } else { op };
    match (updates, op, scalar) {
        (Updates::None, FAdd | FSub, Scalar::Float(format)) => {
            FloatSum::new(format).plus(old, false)?.plus(operand, op == FSub).map(Updates::Sum)
        }
        (Updates::Sum(sum), FAdd | FSub, _) => sum.plus(operand, op == FSub).map(Updates::Sum),
        (_, FMax | FMin | FMaximum | FMinimum, Scalar::Float(format))
            if !is_quiet(format, operand) || matches!(updates, Updates::None) && !is_quiet(format, old) =>
        {
            None
        }
        (Updates::None, ..) => Some(Updates::Alike(family, Some(bits))),
        (Updates::Alike(before, same), ..) if before == family => {
            let same = same.filter(|&same| same == bits);
            let commutes = !matches!(op, Xchg | Nand | UIncWrap | UDecWrap | USubCond);
            (commutes || same.is_some()).then_some(Updates::Alike(family, same))
        }
        _ => None,
    }
}

fn updated(op: AtomicOp, width: u32, old: Lane, operand: Lane) -> Lane {
    let exact = || integer_update(op, Some(width).filter(|&w| w <= 64)?, old.exact()? as u64, operand.exact()? as u64);
    match op {
        AtomicOp::Xchg => operand,
        _ => exact().map_or_else(|| unknown_from(old, operand), |new| Lane::Exact(new.into())),
    }
}

/// The cell's new value, and whether the exchange succeeded.
fn compare_exchange(width: u32, old: Lane, expected: Lane, replacement: Lane, weak: bool) -> (Lane, Lane) {
    // Without a pointer's provenance.
    let bits = |value: Lane| value.exact().map(|_| value.known_bits(width).0);
    match bits(old).zip(bits(expected)).map(|(old, expected)| old == expected) {
        Some(false) => (old, Lane::Exact(0)),
        Some(true) if !weak => (replacement, Lane::Exact(1)),
        Some(true) => (Lane::Poison(Omission::AtomicOrder), Lane::open(1, Omission::AtomicOrder)),
        None => (unknown_from(old, expected), unknown_from(old, expected)),
    }
}

fn unknown_from(a: Lane, b: Lane) -> Lane {
    Lane::Poison(a.omission().or(b.omission()).unwrap_or(Omission::AtomicOrder))
}
