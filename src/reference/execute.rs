//! Executes one statement for the active lanes of a wave.

use super::Environment;
use super::cross_lane::{Exchange, UNKNOWN};
use super::masks::{each_lane, equal_lanes, first_lane};
use super::ops::{MAX_OPERANDS, constrain};
use super::profile::Profiler;
use super::program::{Action, Program, Slot, Statement};
use super::store::{AtomicKind, Origin, Provenance, Request, Segment, Store};
use super::timeline::Timelines;
use super::unjudged::Stop;
use super::value::{Element, LANES, Lane, lanes};
use super::wave::WaveState;
use crate::behaviour::{Lanes, Omission, Step};
use crate::ir::{Intrinsic, Launch, Space};

/// One run through a launch.
pub struct Pass<'a> {
    pub program: &'a Program,
    pub launch: &'a Launch,
    pub environment: Environment,
    /// The entry point's parameters, one after another.
    pub arguments: &'a [Element],
    pub store: &'a mut Store,
    pub timelines: &'a mut Timelines,
    pub profiler: Option<&'a mut Profiler>,
    pub steps: u64,
    pub step_limit: u64,
}

/// Which lanes run a statement, and how sure that is.
#[derive(Clone, Copy)]
pub struct Setting {
    pub active: u64,
    pub is_uniform: bool,
    /// Exactly these lanes run it together on any machine.
    pub is_certain: bool,
}

impl Pass<'_> {
    pub fn charge(&mut self, steps: u64) -> Result<(), Stop> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > self.step_limit { Err(Stop::StepLimit) } else { Ok(()) }
    }

    /// `frame` starts with the values of the statement's function.
    #[inline]
    pub fn execute(
        &mut self,
        statement: &Statement,
        frame: &mut [Element],
        wave: &mut WaveState,
        setting: Setting,
    ) -> Result<(), Stop> {
        let (before, rest) = frame.split_at_mut(statement.result.start as usize);
        let (result, after) = rest.split_at_mut(statement.result.length as usize);
        let (constants, end) = (&self.program.constants, statement.result.range().end);
        let operand = |slot: &Slot| match slot.range() {
            range if slot.is_constant => &constants[range],
            range if range.end <= before.len() => &before[range],
            // A value of no size may start anywhere.
            range => &after[range.start.saturating_sub(end)..][..range.len()],
        };
        if statement.operands.len() > MAX_OPERANDS {
            return self.act(
                &statement.action,
                &statement.operands.iter().map(operand).collect::<Vec<_>>(),
                result,
                wave,
                setting,
            );
        }
        let mut operands: [&[Element]; MAX_OPERANDS] = [&[]; MAX_OPERANDS];
        operands.iter_mut().zip(&statement.operands).for_each(|(value, slot)| *value = operand(slot));
        self.act(&statement.action, &operands[..statement.operands.len()], result, wave, setting)
    }

    fn act(
        &mut self,
        action: &Action,
        operands: &[&[Element]],
        result: &mut [Element],
        wave: &mut WaveState,
        setting: Setting,
    ) -> Result<(), Stop> {
        let active = setting.active;
        let timed = if setting.is_uniform { Lanes::Uniform } else { Lanes::Divergent(active) };
        let exchange = |width| Exchange { operands, active, wave_size: self.environment.wave_size as usize, width };
        let (store, memory) = (&mut *self.store, &mut wave.memory);
        match action {
            Action::Local(operation) => operation.execute(operands, result, active)?,
            Action::Gep(gep) => gep.execute(store, &memory.stack, operands, result, active),
            Action::Pointer(op) => op.execute(store, &memory.stack, operands, result, active),
            Action::Constrain(metadata, scalars) => {
                for (&scalar, element) in scalars.iter().zip(result.chunks_mut(1)) {
                    constrain(metadata, scalar, element, active)?;
                }
            }
            Action::Promise(promise) => {
                for pointer in result {
                    let unusable = promise.apply(store, &memory.stack, pointer, operands, active);
                    Stop::undefined_in(unusable, "a pointer that is less dereferenceable than it is declared")?;
                }
            }
            Action::Alloca { size, align, starts_alive } => {
                let count = operands.first().map_or(Ok(1), |count| common_count(&count[0], active))?;
                let pointer =
                    self.allocate(wave, size.saturating_mul(count), *align, if *starts_alive { active } else { 0 })?;
                result[0].fill(active, pointer);
            }
            Action::ByValue { size, align } => {
                let original = result[0].clone();
                result[0].fill(active, self.allocate(wave, *size, *align, active)?);
                self.charge(*size)?;
                self.store.copy(&mut wave.memory, (&result[0], &original), &Request::read(*size, 1), false, active)?;
            }
            Action::Lifetime { alive } => {
                let pointer = &operands[operands.len() - 1][0];
                for (high, mask) in equal_lanes(pointer.high(), active & !pointer.uncertain()) {
                    match Provenance(high as u32).origin() {
                        Origin::Stack(serial) => memory.stack.set_alive(serial, mask, *alive),
                        _ => {
                            return Err(Stop::NotModelled(
                                "a lifetime marker on something other than an alloca".into(),
                            ));
                        }
                    }
                }
            }
            Action::Load { request, shape, is_volatile } => {
                store.load(memory, (request, shape), &operands[0][0], result, active)?;
                self.watch(wave, request, *is_volatile);
            }
            Action::Store { request, shape, is_volatile } => {
                store.store(memory, (request, shape), &operands[1][0], operands[0], active)?;
                self.watch(wave, request, *is_volatile);
            }
            Action::Atomic { atomic, is_volatile } => {
                let operands = match atomic.kind {
                    AtomicKind::Store { .. } => (&operands[1][0], &operands[..1]),
                    _ => (&operands[0][0], &operands[1..]),
                };
                store.atomic(memory, atomic, operands, result, active)?;
                self.watch(wave, &atomic.request, *is_volatile);
                // The machine may loop once for each lane.
                self.charge(active.count_ones().into())?;
            }
            Action::Copy { .. } | Action::Fill => self.transfer(action, operands, wave, active)?,
            Action::Fence(atomicity) => memory.order.fence(*atomicity, active),
            Action::WaveBarrier if active == wave.lanes && setting.is_certain => {
                memory.order.wave_barrier(active, &mut store.barriers);
            }
            // The wave itself makes calls and waits at barriers.
            Action::WaveBarrier | Action::GroupBarrier | Action::Call { .. } => {}
            Action::Assume => {
                let condition = &operands[0][0];
                Stop::unknown_in(active & condition.inexact(), condition, "an assumption")?;
                Stop::undefined_in(active & !condition.truth(), "a false assumption")?;
            }
            Action::ReadClock(clock) => {
                result[0].fill(active, wave.clock.read(self.timelines, *clock, self.environment.clocks, timed));
            }
            Action::Sleep(immediate) => wave.clock.sleep(self.timelines, *immediate, timed),
            Action::Query(intrinsic) => self.query(*intrinsic, operands, &mut result[0], wave, active)?,
            Action::CrossLane(..) | Action::CompareLanes(..) if !setting.is_certain => {
                result.iter_mut().for_each(|element| element.fill(active, UNKNOWN));
            }
            Action::CrossLane(intrinsic, width) => exchange(*width).execute(*intrinsic, result)?,
            Action::CompareLanes(comparison, width) => {
                comparison.execute(&operands[..2], result, active)?;
                let ballot = exchange(*width).ballot(&result[0]);
                result[0].fill(active, ballot);
            }
            Action::Undefined(what) => return Err(Stop::Undefined(what, first_lane(active))),
            Action::NotModelled(name) => return Err(Stop::NotModelled(name.clone())),
        }
        Ok(())
    }

    fn allocate(&mut self, wave: &mut WaveState, size: u64, align: u64, alive: u64) -> Result<Lane, Stop> {
        let serial = wave.memory.stack.allocate(size, align, alive)?;
        self.charge(size / 64)?;
        Ok(Provenance::new(Origin::Stack(serial), Space::Private).at_offset(0))
    }

    /// Puts the last access into the timeline, if it is volatile and went to a buffer.
    fn watch(&mut self, wave: &WaveState, request: &Request, is_volatile: bool) {
        if let Some((lane, address)) =
            (is_volatile && request.size > 0).then(|| self.store.first_buffer_access()).flatten()
        {
            let lane = lane as u32;
            let step = if request.writes { Step::Store { address, lane } } else { Step::Load { address, lane } };
            wave.clock.record(self.timelines, step);
        }
    }

    /// `memcpy`, `memmove` and `memset`.
    fn transfer(
        &mut self,
        action: &Action,
        operands: &[&[Element]],
        wave: &mut WaveState,
        active: u64,
    ) -> Result<(), Stop> {
        let [to, from, length] = [0, 1, 2].map(|index| &operands[index][0]);
        Stop::unknown_in(active & length.inexact(), length, "a length")?;
        for (size, mask) in equal_lanes(length.low(), active).filter(|&(size, _)| size > 0) {
            match *action {
                Action::Copy { may_overlap, from_constant } => {
                    let read = Request { is_invariant: from_constant, ..Request::read(size, 1) };
                    self.store.copy(&mut wave.memory, (to, from), &read, may_overlap, mask)?;
                }
                _ => self.store.fill(&mut wave.memory, to, from, size, mask)?,
            }
            // The machine may loop once for each byte.
            self.charge(size)?;
        }
        Ok(())
    }

    fn query(
        &self,
        intrinsic: Intrinsic,
        operands: &[&[Element]],
        result: &mut Element,
        wave: &WaveState,
        active: u64,
    ) -> Result<(), Stop> {
        use Intrinsic::*;
        let [x, y, z] = self.launch.size;
        let segment = |segment: Segment| {
            Provenance::new(Origin::Object(self.program.globals.len() + segment as usize), Space::Constant).at_offset(0)
        };
        let mut ids = |id: &dyn Fn(u32) -> u32| {
            let mut words = [0; LANES];
            each_lane(active, |lane| words[lane] = id(wave.first_in_group + lane as u32).into());
            result.write(active, &words);
        };
        match intrinsic {
            WorkitemIdX if y * z == 1 => ids(&|index| index),
            WorkitemIdX => ids(&|index| index % x),
            WorkitemIdY => ids(&|index| index / x % y),
            WorkitemIdZ => ids(&|index| index / (x * y)),
            MbcntLo | MbcntHi => {
                let shift = if intrinsic == MbcntLo { 0 } else { 32 };
                for lane in lanes(active) {
                    result.set(
                        lane,
                        count_below(
                            operands[0][0].get(lane),
                            operands[1][0].get(lane),
                            (((1u64 << lane) - 1) >> shift) as u32,
                        ),
                    );
                }
            }
            WorkgroupIdX => result.fill(active, Lane::Exact(wave.group[0].into())),
            WorkgroupIdY => result.fill(active, Lane::Exact(wave.group[1].into())),
            WorkgroupIdZ => result.fill(active, Lane::Exact(wave.group[2].into())),
            Wavefrontsize => result.fill(active, Lane::Exact(self.environment.wave_size.into())),
            DispatchPtr => result.fill(active, segment(Segment::DispatchPacket)),
            ImplicitargPtr => result.fill(active, segment(Segment::ImplicitArguments)),
            KernargSegmentPtr => result.fill(active, segment(Segment::Arguments)),
            _ => return Err(Stop::NotModelled(format!("llvm.{}", intrinsic.name()))),
        }
        Ok(())
    }
}

/// `mbcnt`: adds the number of the mask's bits that stand for lower lanes.
fn count_below(mask: Lane, addend: Lane, lower_lanes: u32) -> Lane {
    match (mask, addend) {
        (Lane::Exact(mask), Lane::Exact(addend)) => {
            Lane::Exact((mask as u32 & lower_lanes).count_ones().wrapping_add(addend as u32).into())
        }
        _ => Lane::Poison(mask.omission().or(addend.omission()).unwrap_or(Omission::Poison)),
    }
}

/// The number of elements of a dynamic alloca.
fn common_count(count: &Element, active: u64) -> Result<u64, Stop> {
    Stop::unknown_in(active & count.inexact(), count, "an alloca's size")?;
    match equal_lanes(count.low(), active).next() {
        Some((count, mask)) if mask == active => Ok(count),
        _ => Err(Stop::NotModelled("an alloca whose size differs between lanes".into())),
    }
}
