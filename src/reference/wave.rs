//! Takes one wave through the program's control flow.
//!
//! The lanes that wait at the first station run it together. That is the most convergence that the IR allows, and
//! it includes all that LLVM promises: lanes meet at the post-dominator of the branch that parted them.

use super::execute::{Pass, Setting};
use super::masks::{equal_lanes, first_lane};
use super::program::{Action, Edge, Exit, MAX_ELEMENTS, Program, Slot, Statement, Station};
use super::store::{Origin, Provenance, WaveMemory, WaveOrder};
use super::timeline::WaveClock;
use super::unjudged::{Site, Stop, Unjudged};
use super::value::{Element, LANES, Lane, lanes};
use crate::behaviour::Omission;
use crate::ir::FunctionId;

/// Deep enough for recursion that a GPU's small stacks can bear.
const MAX_CALL_DEPTH: usize = 64;

#[derive(Default)]
pub struct Wave {
    pub state: WaveState,
    /// The frames' values, one frame after another.
    registers: Vec<Element>,
    /// For each station of each frame, the lanes that wait there.
    waiting: Vec<u64>,
    frames: Vec<Frame>,
}

/// What statements see of a wave, beside its values.
pub struct WaveState {
    pub memory: WaveMemory,
    pub clock: WaveClock,
    pub group: [u32; 3],
    /// The index in its group of lane 0.
    pub first_in_group: u32,
    /// The lanes that exist.
    pub lanes: u64,
}

impl Default for WaveState {
    fn default() -> WaveState {
        WaveState {
            memory: WaveMemory::default(),
            clock: WaveClock::new(0),
            group: [0; 3],
            first_in_group: 0,
            lanes: 0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Frame {
    function: FunctionId,
    /// Where its part starts in `Wave::registers`, `Wave::waiting` and the stack.
    registers: usize,
    waiting: usize,
    allocations: usize,
    station: usize,
    /// The next one.
    statement: usize,
    active: u64,
    /// The lanes that have yet to make the call that is under way.
    calling: u64,
    /// Whether the call itself was under uniform control, and had certain convergence.
    is_uniform: bool,
    is_certain: bool,
    /// Whether its lanes have ever gone different ways.
    has_parted: bool,
}

impl Wave {
    /// `group` and `wave` are indices in the launch and in the group.
    pub fn start(&mut self, pass: &Pass, group: u32, wave: u32) {
        let (launch, size) = (pass.launch, pass.environment.wave_size);
        let (group_lanes, [x, y, _]) = (launch.group_lanes() as u32, launch.groups);
        let state = &mut self.state;
        state.group = [group % x, group / x % y, group / x / y];
        state.first_in_group = wave * size;
        state.lanes = u64::MAX >> (64 - size.min(group_lanes - state.first_in_group));
        state.clock = WaveClock::new((group * group_lanes.div_ceil(size) + wave) as usize);
        state.memory.stack.clear();
        state.memory.order = WaveOrder::new(group, state.first_in_group, size);
        state.memory.first_lane = group * group_lanes + state.first_in_group;
        self.frames.clear();
        self.waiting.clear();
        self.push_frame(pass.program, FunctionId(0), 0, self.state.lanes, (true, true));
        for (register, argument) in self.registers.iter_mut().zip(pass.arguments) {
            register.copy_from(argument, self.state.lanes);
        }
    }

    /// Runs to the next workgroup barrier, and returns its site, or to the end.
    pub fn run(&mut self, pass: &mut Pass) -> Result<Option<Site>, Unjudged> {
        while let Some(&frame) = self.frames.last() {
            let station = &pass.program.routines[frame.function.index()].stations[frame.station];
            let site = |statement: Option<&Statement>| Site {
                function: frame.function,
                block: station.block,
                instruction: statement.and_then(|statement| statement.value),
            };
            let first_lane = self.state.memory.first_lane;
            let setting = Setting {
                active: frame.active,
                is_uniform: frame.is_uniform && station.has_uniform_control,
                is_certain: frame.is_certain && (station.has_certain_convergence || !frame.has_parted),
            };
            let mut interruption = None;
            for (index, statement) in station.statements.iter().enumerate().skip(frame.statement) {
                if let Action::Call { .. } | Action::GroupBarrier = statement.action {
                    interruption = Some((index, statement));
                    break;
                }
                let registers = &mut self.registers[frame.registers..];
                let done = pass.execute(statement, registers, &mut self.state, setting);
                done.map_err(|stop| stop.at(site(Some(statement)), first_lane))?;
            }
            let site = site(interruption.map(|(_, statement)| statement));
            match interruption {
                None => self.leave(pass, station),
                Some((index, Statement { action: Action::GroupBarrier, .. })) => {
                    let absent =
                        Stop::undefined_in(self.state.lanes & !frame.active, "a barrier that part of a wave misses");
                    self.top().statement = index + 1;
                    return absent.map(|()| Some(site)).map_err(|stop| stop.at(site, first_lane));
                }
                Some((index, call)) => self.call(pass, index, call, setting),
            }
            .map_err(|stop| stop.at(site, first_lane))?;
        }
        Ok(None)
    }

    fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a running wave has a frame")
    }

    fn push_frame(
        &mut self,
        program: &Program,
        function: FunctionId,
        registers: usize,
        active: u64,
        control: (bool, bool),
    ) {
        let routine = &program.routines[function.index()];
        self.registers.resize_with(self.registers.len().max(registers + routine.frame_size), Element::default);
        self.frames.push(Frame {
            function,
            registers,
            waiting: self.waiting.len(),
            allocations: self.state.memory.stack.depth(),
            station: 0,
            statement: 0,
            active,
            calling: 0,
            is_uniform: control.0,
            is_certain: control.1,
            has_parted: false,
        });
        self.waiting.resize(self.waiting.len() + routine.stations.len(), 0);
    }

    /// Enters the callee of the first lane that has yet to make the call.
    fn call(&mut self, pass: &mut Pass, index: usize, statement: &Statement, setting: Setting) -> Result<(), Stop> {
        let Action::Call { callee, is_uniform, ref signature } = statement.action else { return Ok(()) };
        let (program, frame) = (pass.program, *self.top());
        let remaining = if frame.calling == 0 { frame.active } else { frame.calling };
        let (function, callers, arguments) = match callee {
            Some(function) => (function, remaining, &statement.operands[..]),
            None => {
                let (function, callers) = pointee(self.value(program, &frame, statement.operands[0]), remaining)?;
                (function, callers, &statement.operands[1..])
            }
        };
        let routine = &program.routines[function.index()];
        let fits = signature
            .as_ref()
            .is_none_or(|wanted| wanted.0 == routine.parameter_types && wanted.1 == routine.result_type);
        if !fits || function == FunctionId(0) {
            return Err(Stop::Undefined("a call of a function of another type", first_lane(callers)));
        }
        let registers = frame.registers + program.routines[frame.function.index()].frame_size;
        if self.frames.len() > MAX_CALL_DEPTH || registers + routine.frame_size > MAX_ELEMENTS {
            return Err(Stop::NotModelled(format!("calls nested more than {} deep", self.frames.len() - 1)));
        }
        if !is_uniform && routine.is_timed {
            self.state.clock.diverge(pass.timelines);
        }
        (self.top().statement, self.top().calling) = (index, remaining & !callers);
        let control = (setting.is_uniform && is_uniform, setting.is_certain && callers == frame.active);
        self.push_frame(program, function, registers, callers, control);
        for (&parameter, &argument) in routine.parameters.iter().zip(arguments) {
            self.copy(program, (registers, parameter), (frame.registers, argument), callers);
        }
        Ok(())
    }

    /// Sends the active lanes on from the end of a station, and picks the next one.
    fn leave(&mut self, pass: &mut Pass, station: &Station) -> Result<(), Stop> {
        let (program, frame) = (pass.program, *self.top());
        let active = frame.active;
        pass.charge(station.cost)?;
        if let (Some(profiler), Some(values), 1) = (&mut pass.profiler, &station.values, self.frames.len()) {
            profiler.ran(station.block, values, &self.registers, self.state.memory.first_lane, active);
        }
        if station.unsettles_time {
            self.state.clock.diverge(pass.timelines);
        }
        match &station.exit {
            Exit::Unreachable => return Err(Stop::Undefined("unreachable is reached", first_lane(active))),
            Exit::Leave => {
                self.finish_call(program);
                return Ok(());
            }
            Exit::Jump(edge) => self.take(pass, station, edge, active),
            Exit::Branch { condition, then, otherwise } => {
                let taken = decided(self.value(program, &frame, *condition), active)?.truth();
                self.take(pass, station, then, active & taken);
                self.take(pass, station, otherwise, active & !taken);
            }
            Exit::Switch { value, cases, edges } => {
                let value = decided(self.value(program, &frame, *value), active)?;
                let mut chosen = [0; LANES];
                for lane in lanes(active) {
                    let case = cases.binary_search_by_key(&value.bits(lane), |case| case.0);
                    chosen[lane] = case.map_or(0, |index| cases[index].1 as u64);
                }
                equal_lanes(&chosen, active)
                    .for_each(|(edge, mask)| self.take(pass, station, &edges[edge as usize], mask));
            }
        }
        // Only the end of a cycle leads backwards, and lanes wait at the last station once none waits before it.
        let from = match &station.exit {
            Exit::Jump(edge) => edge.station.min(frame.station),
            _ => frame.station,
        };
        let waiting = &mut self.waiting[frame.waiting..];
        let next =
            (from..waiting.len()).find(|&station| waiting[station] != 0).expect("the active lanes wait somewhere");
        let active = std::mem::take(&mut waiting[next]);
        let top = self.top();
        (top.station, top.statement, top.active) = (next, 0, active);
        Ok(())
    }

    fn take(&mut self, pass: &mut Pass, from: &Station, edge: &Edge, mask: u64) {
        if mask == 0 {
            return;
        }
        let top = self.top();
        top.has_parted |= mask != top.active;
        let Frame { registers, waiting, .. } = *top;
        for &(to, from) in &edge.moves {
            self.copy(pass.program, (registers, to), (registers, from), mask);
        }
        self.waiting[waiting + edge.station] |= mask;
        if let (Some(profiler), Some(to), 1) = (&mut pass.profiler, edge.block, self.frames.len()) {
            profiler.took(from.block, to);
        }
    }

    fn finish_call(&mut self, program: &Program) {
        let Some(done) = self.frames.pop() else { return };
        self.waiting.truncate(done.waiting);
        self.state.memory.stack.truncate(done.allocations);
        let Some(caller) = self.frames.last_mut() else { return };
        let call = &program.routines[caller.function.index()].stations[caller.station].statements[caller.statement];
        caller.statement += usize::from(caller.calling == 0);
        let (to, from) =
            ((caller.registers, call.result), (done.registers, program.routines[done.function.index()].result));
        self.copy(program, to, from, done.active);
    }

    fn value<'a>(&'a self, program: &'a Program, frame: &Frame, slot: Slot) -> &'a Element {
        if slot.is_constant {
            &program.constants[slot.start as usize]
        } else {
            &self.registers[frame.registers + slot.start as usize]
        }
    }

    /// Each slot comes with the start of its frame.
    fn copy(&mut self, program: &Program, to: (usize, Slot), from: (usize, Slot), mask: u64) {
        for (target, source) in to.1.range().zip(from.1.range()) {
            if from.1.is_constant {
                self.registers[to.0 + target].copy_from(&program.constants[source], mask);
            } else if let Ok([target, source]) = self.registers.get_disjoint_mut([to.0 + target, from.0 + source]) {
                target.copy_from(source, mask);
            }
        }
    }
}

/// The value, if it is exact enough to branch on.
fn decided(value: &Element, active: u64) -> Result<&Element, Stop> {
    match lanes(active & value.inexact()).next() {
        Some(lane) if value.get(lane).omission() == Some(Omission::Poison) => {
            Err(Stop::Undefined("a branch on a value that may be poison or undef", lane))
        }
        _ => Stop::unknown_in(active & value.inexact(), value, "a branch").map(|()| value),
    }
}

/// The function that the first lane's pointer names, and the lanes that name the same.
fn pointee(pointer: &Element, mask: u64) -> Result<(FunctionId, u64), Stop> {
    Stop::unknown_in(mask & pointer.uncertain(), pointer, "a callee")?;
    let first = pointer.get(first_lane(mask));
    match first {
        Lane::Address(bits) if let (Origin::Function(function), 0) = (Provenance::of(bits).origin(), bits as u64) => {
            Ok((function, lanes(mask).fold(0, |same, lane| same | u64::from(pointer.get(lane) == first) << lane)))
        }
        _ => Err(Stop::Undefined("a call through a pointer to no function", first_lane(mask))),
    }
}
