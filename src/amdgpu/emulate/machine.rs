//! Runs a whole launch: decides which wave runs when, and gathers what the waves did.
//!
//! A few workgroups are resident at a time, in an order that the seed chooses. Among their waves, a random one runs
//! for a random number of instructions, so that one wave often gets far ahead of another and none starves.

use super::context::Context;
use super::dispatch::Dispatch;
use super::execute::{self, Pause};
use super::garbage::Garbage;
use super::memory::{Bus, Global, Lds, Watch};
use super::options::{Byte, LastStore, Run, RunOptions, Traced};
use super::program::{Position, Program};
use super::segments::Segments;
use super::stop::{Fault, Illegal, Outcome, Rule, Stop};
use super::trace;
use super::vector::Buffers;
use crate::behaviour::Memory;
use crate::ir::Launch;

/// Enough for workgroups to contend, and few enough for their registers to stay in the cache.
const RESIDENT_GROUPS: usize = 2;
/// After this many instructions with no new workgroup, one more is let in, since the others may be waiting for it.
const PATIENCE: u64 = 20_000;
/// No more workgroups are let in beyond this many waves or bytes of scratch. Hardware has such limits too.
const MAX_RESIDENT_WAVES: usize = 256;
const MAX_RESIDENT_SCRATCH: usize = 256 << 20;
/// A wave runs at most 2 to the power of one of these instructions before another gets its turn. Short turns
/// interleave waves within a loop, and long ones take a wave through a whole kernel.
const TURN_BITS: std::ops::RangeInclusive<u32> = 3..=11;

/// Keeps its allocations from one launch to the next. No other state carries over.
#[derive(Default)]
pub struct Machine {
    contexts: Vec<Context>,
    lds: Vec<Lds>,
    memory: Memory,
    buffers: Buffers,
}

impl Machine {
    pub fn new() -> Machine {
        Machine::default()
    }

    /// `initial` is `Memory::new(launch)`, or a variation of its bytes.
    pub fn run(
        &mut self,
        program: &Program,
        launch: &Launch,
        initial: &Memory,
        options: &RunOptions,
    ) -> Result<Run, Stop> {
        let mut rng = fastrand::Rng::with_seed(options.seed);
        let mut garbage = Garbage::new(rng.u64(..));
        let dispatch = Dispatch::new(program, launch, options)?;
        let segments = Segments::new(program.kernel, launch, dispatch.scratch_size, &mut garbage)?;
        let mut memory = std::mem::take(&mut self.memory);
        memory.clone_from(initial);
        let watch = Watch::new(options.watched, options.last_store_to.and_then(|byte| address_of(byte, program)));
        let mut unstarted: Vec<usize> = (0..launch.group_count() as usize).collect();
        rng.shuffle(&mut unstarted);
        let mut run = Run::default();
        run.behaviour.waves.resize(unstarted.len() * dispatch.waves_per_group, Vec::new());
        let global = Global::new(program.listing.object, memory, &segments.all, watch);
        let mut scheduler = Scheduler {
            machine: self,
            program,
            options,
            dispatch,
            lds_size: segments.lds_size,
            global,
            garbage,
            rng,
            unstarted,
            groups: Vec::new(),
            ready: Vec::new(),
            last_admission: 0,
            run,
        };
        scheduler.run_to_end()?;
        Ok(scheduler.finish())
    }

    /// Takes back a run that is no longer needed, so that the next one need not allocate its buffers.
    pub fn recycle(&mut self, run: Run) {
        self.memory = run.behaviour.memory;
    }
}

fn address_of(byte: Byte, program: &Program) -> Option<u64> {
    match byte {
        Byte::Address(address) => Some(address),
        Byte::Variable(name, offset) => {
            let variable = program.variables.iter().find(|variable| variable.name == name)?;
            Some(variable.addresses.start + u64::from(offset))
        }
    }
}

/// A wave that has not ended.
struct Resident {
    /// Indexes `Scheduler::groups` and `Machine::lds`.
    seat: usize,
    /// Indexes `Machine::contexts`.
    context: usize,
    position: Position,
}

#[derive(Default)]
struct Group {
    /// The waves that have neither ended nor reached the barrier.
    running: usize,
    at_barrier: Vec<Resident>,
}

struct Scheduler<'a> {
    machine: &'a mut Machine,
    program: &'a Program<'a>,
    options: &'a RunOptions<'a>,
    dispatch: Dispatch<'a>,
    lds_size: u32,
    global: Global<'a>,
    garbage: Garbage,
    rng: fastrand::Rng,
    unstarted: Vec<usize>,
    groups: Vec<Group>,
    ready: Vec<Resident>,
    /// How many instructions had run when a workgroup last started.
    last_admission: u64,
    run: Run,
}

impl Scheduler<'_> {
    fn run_to_end(&mut self) -> Result<(), Stop> {
        (0..RESIDENT_GROUPS).for_each(|_| self.admit(self.groups.len()));
        while !self.ready.is_empty() {
            let mut wave = self.ready.swap_remove(self.rng.usize(..self.ready.len()));
            match self.take_turn(&mut wave).map_err(|fault| self.stop(*fault, &wave))? {
                Pause::Yielded => self.ready.push(wave),
                Pause::AtBarrier => {
                    let seat = wave.seat;
                    self.groups[seat].at_barrier.push(wave);
                    self.note_one_less_running(seat);
                }
                Pause::Ended => {
                    let context = &mut self.machine.contexts[wave.context];
                    self.run.behaviour.waves[context.number] = std::mem::take(&mut context.events);
                    self.run.approximate.extend(context.wave.take_approximated());
                    self.note_one_less_running(wave.seat);
                }
            }
            if self.run.wave_instructions - self.last_admission > PATIENCE && self.has_room() {
                self.admit(self.groups.len());
            }
        }
        Ok(())
    }

    fn has_room(&self) -> bool {
        let waves = self.groups.len() * self.dispatch.waves_per_group;
        let scratch = waves * self.program.wave_size() as usize * self.dispatch.scratch_size as usize;
        waves < MAX_RESIDENT_WAVES && scratch < MAX_RESIDENT_SCRATCH
    }

    /// Starts the next workgroup, if there is one, in a seat that is free or new.
    fn admit(&mut self, seat: usize) {
        let Some(group) = self.unstarted.pop() else { return };
        let waves = self.dispatch.waves_per_group;
        let Machine { contexts, lds, .. } = &mut *self.machine;
        self.groups.resize_with(self.groups.len().max(seat + 1), Group::default);
        lds.resize_with(lds.len().max(seat + 1), Lds::default);
        contexts.resize_with(contexts.len().max((seat + 1) * waves), Context::default);
        lds[seat].reset(self.lds_size, self.options.barriers_order_lds && waves > 1, &mut self.garbage);
        for index in 0..waves {
            let context = seat * waves + index;
            self.dispatch.start(&mut contexts[context], group, index, &mut self.garbage);
            self.ready.push(Resident { seat, context, position: self.program.entry.clone() });
        }
        self.groups[seat].running = waves;
        self.last_admission = self.run.wave_instructions;
    }

    /// A barrier waits only for the waves that have not ended.
    fn note_one_less_running(&mut self, seat: usize) {
        let group = &mut self.groups[seat];
        group.running -= 1;
        if group.running == 0 && group.at_barrier.is_empty() {
            self.admit(seat);
        } else if group.running == 0 {
            group.running = group.at_barrier.len();
            self.ready.append(&mut group.at_barrier);
            self.machine.lds[seat].order.pass_barrier();
        }
    }

    fn take_turn(&mut self, wave: &mut Resident) -> Outcome<Pause> {
        let left = self.options.step_limit - self.run.wave_instructions;
        if left == 0 {
            return Err(Fault::illegal(Rule::NoEnd, format!("{} instructions have run", self.options.step_limit)));
        }
        let longest = 1 << self.rng.u32(TURN_BITS);
        let turn = self.rng.u64(1..=longest).min(left) as u32;
        let (program, context) = (self.program, &mut self.machine.contexts[wave.context]);
        let bus = &mut Bus {
            global: &mut self.global,
            lds: &mut self.machine.lds[wave.seat],
            garbage: &mut self.garbage,
            buffers: &mut self.machine.buffers,
            hardware: program.hardware,
            listing: program.listing,
        };
        let mut budget = turn;
        let mut pause = Pause::Yielded;
        match self.options.trace {
            None => pause = execute::run(program, &mut wave.position, context, bus, &mut budget)?,
            Some(sink) => {
                while budget > 0 && pause == Pause::Yielded {
                    let (before, site) = (context.wave.clone(), program.listing.site(wave.position.address()));
                    pause = execute::run(program, &mut wave.position, context, bus, &mut 1)?;
                    let changes = trace::changes(&before, &context.wave);
                    sink(&Traced { wave: context.number, offset: site.offset, instruction: site.text, changes });
                    budget -= 1;
                }
            }
        }
        self.run.wave_instructions += u64::from(turn - budget);
        Ok(pause)
    }

    fn stop(&self, fault: Fault, wave: &Resident) -> Stop {
        match fault {
            Fault::NotModelled(name) => Stop::NotModelled { name },
            Fault::Illegal(rule, detail) => {
                let site = self.program.listing.site(wave.position.address());
                let wave = self.machine.contexts[wave.context].number;
                Stop::Illegal(Illegal { rule, instruction: site.text, offset: site.offset, wave, detail })
            }
        }
    }

    fn finish(self) -> Run {
        let Scheduler { mut run, mut global, program, .. } = self;
        for variable in &program.variables {
            let bytes = global.data(&variable.addresses).unwrap_or_default();
            run.behaviour.variables.insert(variable.name.clone(), bytes.to_vec());
        }
        run.last_store = global.watch.last_store.map(|store| {
            let site = program.listing.site(store.address);
            LastStore { instruction: site.text, offset: site.offset, wave: store.wave, lane: store.lane }
        });
        run.behaviour.memory = global.memory;
        run
    }
}
