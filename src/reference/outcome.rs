//! Turns the state after a launch into its expectation.

use super::program::Program;
use super::store::{Atomics, Bytes, Store};
use super::symbol::Symbol;
use super::timeline::Timelines;
use super::value::{Lane, Loose};
use crate::behaviour::{Expectation, Place, Region, SharedCell, Step};
use crate::ir::Space;
use std::collections::BTreeMap;

pub fn expectation(program: &Program, store: &mut Store, timelines: &mut Timelines, wave_steps: u64) -> Expectation {
    let mut outcome = Outcome {
        expectation: Expectation {
            wave_steps,
            synchronized: store.barriers.all_fenced && !store.findings.raced,
            waves: std::mem::take(&mut timelines.waves),
            ..Expectation::default()
        },
        atomics: &mut store.atomics,
        readings: &timelines.readings,
        placed_cells: BTreeMap::new(),
    };
    let buffers = store.objects[store.buffers.clone()].iter().map(|object| (None, object));
    let variables = program.globals.iter().zip(&store.objects).filter(|(global, object)| {
        object.space == Space::Global && !object.is_constant && !global.is_internal && global.initializer.is_some()
    });
    for (variable, object) in buffers.chain(variables.map(|(global, object)| (Some(global.name.clone()), object))) {
        outcome.add_region(variable, &object.bytes, &store.loose);
    }
    outcome.finish()
}

struct Outcome<'a> {
    expectation: Expectation,
    atomics: &'a mut Atomics,
    readings: &'a [(usize, usize)],
    /// The cells of which some value lies in a region, by their index.
    placed_cells: BTreeMap<usize, SharedCell>,
}

impl Outcome<'_> {
    fn add_region(&mut self, variable: Option<String>, bytes: &Bytes, loose: &[Loose]) {
        let region = self.expectation.regions.len() as u32;
        let mut defined = vec![0xff; bytes.data().len()];
        self.expectation.compared_bytes += bytes.exactly_written() as u64;
        let (mut placed_until, mut last_reason) = (0, None);
        for offset in bytes.inexact() {
            let (unknown, why) = bytes.note(offset).unknown();
            defined[offset] = !unknown;
            if let Some((value, size)) = bytes.whole(offset, loose)
                && self.place(value, Place { region, offset: offset as u32 })
            {
                placed_until = offset + size;
            }
            let is_placed = offset < placed_until;
            self.expectation.compared_bytes += u64::from(is_placed || unknown != 0xff);
            if !is_placed && !bytes.is_unset(offset) && last_reason.replace(why) != Some(why) {
                self.expectation.left_out.insert(why);
            }
        }
        self.expectation.regions.push(Region { variable, bytes: bytes.data().to_vec(), defined });
    }

    /// Returns whether the oracle can check the value there.
    fn place(&mut self, value: Lane, place: Place) -> bool {
        let symbol = match value {
            Lane::Loose(float) => {
                self.expectation.floats.push(float.at(place));
                return true;
            }
            Lane::Symbol { id, .. } => Symbol::from_id(id),
            _ => return false,
        };
        let home = match symbol {
            Symbol::Returned(index) => {
                self.cell(self.atomics.log[index].0).is_some().then(|| &mut self.atomics.log[index].1.returned)
            }
            Symbol::Last(index) => self.cell(index).map(|cell| &mut cell.last),
            Symbol::Reading(index) => match &mut self.expectation.waves[self.readings[index].0][self.readings[index].1]
            {
                Step::ClockRead { stored, .. } => Some(stored),
                _ => None,
            },
        };
        // A symbol has one place; its other copies are left out.
        home.is_some_and(|home| *home.get_or_insert(place) == place)
    }

    /// `None` if the cell had an operation that the oracle cannot follow.
    fn cell(&mut self, index: usize) -> Option<&mut SharedCell> {
        let cell = &self.atomics.cells[index];
        let shared =
            SharedCell { bits: cell.bytes.len() as u32 * 8, initial: cell.initial?, updates: Vec::new(), last: None };
        Some(self.placed_cells.entry(index).or_insert(shared))
    }

    fn finish(mut self) -> Expectation {
        for (index, update) in &self.atomics.log {
            if let Some(cell) = self.placed_cells.get_mut(index) {
                cell.updates.push(*update);
            }
        }
        let mut expectation = self.expectation;
        expectation.cells = self.placed_cells.into_values().collect();
        let addresses = expectation.waves.iter().flatten().filter_map(|step| match *step {
            Step::Load { address, .. } | Step::Store { address, .. } => Some(address),
            _ => None,
        });
        expectation.watched = addresses.collect();
        expectation.watched.sort_unstable();
        expectation.watched.dedup();
        expectation
    }
}
