//! A kernel made ready to run. Each instruction is decoded once, with those around it, when a wave first comes near.

use super::action::Action;
use super::hardware::Hardware;
use super::listing::Listing;
use super::rules::allocation::Allocation;
use super::stop::{Fault, Outcome, Rule, Stop};
use super::usage::{Registers, Usage};
use crate::amdgpu::code_object::{CodeObject, KernelCode, Symbol, SymbolKind};
use crate::amdgpu::decode::DecodeError;
use crate::amdgpu::forms::Form;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// The index of a step that is not in the routine.
pub(super) const ELSEWHERE: u32 = u32::MAX;

pub struct Program<'a> {
    pub(super) listing: Listing<'a>,
    pub(super) kernel: &'a KernelCode,
    pub(super) hardware: &'static Hardware,
    pub(super) allocation: Allocation,
    /// The writable variables that the kernel refers to.
    pub(super) variables: Vec<&'a Symbol>,
    pub(super) entry: Position,
    /// Every decoded instruction by its address, from the first time that a wave leaves a routine.
    known: Mutex<FxHashMap<u64, Position>>,
}

/// The instructions of one function that direct branches reach from one address, and that no other routine has.
pub(super) type Routine = Arc<[Step]>;

#[derive(Clone)]
pub(super) struct Position {
    pub routine: Routine,
    pub index: u32,
}

pub(super) struct Step {
    pub action: Action,
    /// All that it reads or writes.
    pub touched: Registers,
    /// The indices of the next step and of a direct branch's target.
    pub next: u32,
    pub taken: u32,
    pub address: u64,
    pub next_address: u64,
    pub taken_address: Option<u64>,
    pub usage: Usage,
    forms: [Option<Form>; 2],
}

impl<'a> Program<'a> {
    pub fn new(object: &'a CodeObject, kernel: &str) -> Result<Program<'a>, Stop> {
        let kernel =
            object.kernel(kernel).ok_or_else(|| Stop::Misfit(format!("the object has no kernel `{kernel}`")))?;
        let hardware = Hardware::of(object.isa);
        let listing = Listing { object, wave_size: kernel.descriptor.wave_size() };
        let mut allocation = Allocation::declared(&kernel.descriptor, hardware);
        let routine =
            decode_routine(listing, kernel.code.start, |address| kernel.code.contains(address), &mut allocation);
        let mut variables = object.reached(kernel);
        variables.retain(|symbol| symbol.kind == SymbolKind::Variable);
        Ok(Program {
            listing,
            kernel,
            hardware,
            allocation,
            variables,
            entry: Position { routine, index: 0 },
            known: Mutex::default(),
        })
    }

    pub fn wave_size(&self) -> u32 {
        self.listing.wave_size
    }

    /// The forms of the instructions that direct branches reach, in the kernel and in each function that it refers
    /// to, whether or not a wave goes there. They are in order, each once.
    pub fn forms(&self) -> Vec<Form> {
        let forms_of = |routine: &Routine| routine.iter().flat_map(|step| step.forms).flatten().collect::<Vec<_>>();
        let mut forms = forms_of(&self.entry.routine);
        for &Symbol { ref addresses, kind, .. } in self.listing.object.reached(self.kernel) {
            if kind == SymbolKind::Function && addresses.start != self.kernel.code.start {
                let is_inside = |address: &u64| addresses.contains(address);
                let routine = decode_routine(self.listing, addresses.start, is_inside, &mut { self.allocation });
                forms.extend(forms_of(&routine));
            }
        }
        forms.sort_unstable();
        forms.dedup();
        forms
    }

    /// Where a jump to `address` goes on.
    pub(super) fn land(&self, address: u64) -> Outcome<Position> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if known.is_empty() {
            known.extend(positions(&self.entry.routine));
        }
        if let Some(position) = known.get(&address) {
            return Ok(position.clone());
        }
        let function = self.function_at(address)?;
        let is_new = |address: &u64| function.contains(address) && !known.contains_key(address);
        let routine = decode_routine(self.listing, address, is_new, &mut { self.allocation });
        known.extend(positions(&routine));
        Ok(Position { routine, index: 0 })
    }

    /// Where a wave goes on after a step whose next one is `ELSEWHERE`.
    #[cold]
    pub(super) fn after(&self, step: &Step) -> Outcome<Position> {
        if !self.function_at(step.address)?.contains(&step.next_address) {
            return Err(Fault::illegal(Rule::JumpOutsideCode, "the wave runs past the end of its function"));
        }
        self.land(step.next_address)
    }

    fn function_at(&self, address: u64) -> Outcome<&'a Range<u64>> {
        let object = self.listing.object;
        match (object.symbol_at(address), object.section_at(address)) {
            (Some(symbol), _) if symbol.kind == SymbolKind::Undefined => {
                Err(Fault::not_modelled(format!("the undefined function `{}`", symbol.name)))
            }
            (symbol, Some(section)) if section.executable && address.is_multiple_of(4) => {
                Ok(symbol.map_or(&section.addresses, |symbol| &symbol.addresses))
            }
            _ => Err(Fault::illegal(
                Rule::JumpOutsideCode,
                format!("it goes to {address:#x}, where no instruction starts"),
            )),
        }
    }
}

/// The first step is the one at `start`. What the routine reserves of the SGPRs is taken from `allocation`.
fn decode_routine(listing: Listing, start: u64, is_new: impl Fn(&u64) -> bool, allocation: &mut Allocation) -> Routine {
    let mut steps: Vec<Step> = Vec::new();
    let mut indices = FxHashMap::default();
    let mut unvisited = vec![start];
    while let Some(address) = unvisited.pop() {
        let Entry::Vacant(entry) = indices.entry(address) else { continue };
        entry.insert(steps.len() as u32);
        let step = Step::decode(listing, address);
        let next = step.action.falls_through().then_some(step.next_address);
        unvisited.extend([step.taken_address, next].into_iter().flatten().filter(&is_new));
        steps.push(step);
    }
    let used = steps.iter().fold(Registers::default(), |used, step| used | step.touched);
    *allocation = allocation.reserving(&used, Hardware::of(listing.object.isa));
    let excess = allocation.excess();
    let index_of = |address: u64| indices.get(&address).copied().unwrap_or(ELSEWHERE);
    for step in &mut steps {
        (step.next, step.taken) = (index_of(step.next_address), step.taken_address.map_or(ELSEWHERE, index_of));
        if step.touched.intersects(&excess) {
            step.action = Action::Fail(allocation.fault(&step.touched));
        }
    }
    steps.into()
}

fn positions(routine: &Routine) -> impl Iterator<Item = (u64, Position)> {
    (0..).zip(routine.iter()).map(|(index, step)| (step.address, Position { routine: routine.clone(), index }))
}

impl Position {
    pub fn address(&self) -> u64 {
        self.routine[self.index as usize].address
    }
}

impl Step {
    fn decode(listing: Listing, address: u64) -> Step {
        let (action, usage, size, taken_address, forms) = match listing.decode(address) {
            Ok(instruction) => {
                let action = Action::prepare(&instruction, listing.object.isa);
                let usage = action.usage(&instruction, listing.wave_size);
                let forms = Form::of(&instruction, listing.object.isa);
                (action, usage, instruction.size, instruction.branch_target(address), forms)
            }
            Err(error) => {
                let fault = match error {
                    DecodeError::NotModelled { format, .. } => Fault::not_modelled(format!("the {format} format")),
                    _ => Fault::illegal(Rule::Undecodable, error.to_string()),
                };
                (Action::Fail(fault), Usage::default(), 0, None, [None; 2])
            }
        };
        let (touched, next_address) = (usage.reads | usage.writes, address + u64::from(size));
        Step { action, touched, next: ELSEWHERE, taken: ELSEWHERE, address, next_address, taken_address, usage, forms }
    }
}
