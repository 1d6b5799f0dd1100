//! What the IR means.
//!
//! Guarantee: every behaviour that the LangRef and AMDGPUUsage allow a launch meets its expectation. What they leave
//! open is left out of it, with the reason. A launch that may be undefined, or whose control flow or addresses depend
//! on something open, has no expectation.

mod cross_lane;
mod execute;
mod gep;
mod group;
mod integer_update;
mod masks;
mod objects;
pub mod ops;
mod outcome;
mod pointers;
mod profile;
mod program;
mod store;
mod symbol;
mod timeline;
mod unjudged;
pub mod value;
mod wave;

pub use integer_update::integer_update;
pub use profile::{Profile, Sample};
pub use unjudged::{Site, Unjudged};

use crate::behaviour::{Expectation, Memory};
use crate::ir::{Kernel, Launch};
use crate::target::ClockWidths;
use execute::Pass;
use profile::Profiler;
use program::Program;
use store::Store;
use timeline::Timelines;
use value::Element;
use wave::Wave;

/// Some thousand times what a generated kernel needs.
const STEP_LIMIT: u64 = 1 << 22;
/// A pass that finds a mistake is given up at the end of that workgroup, this many times. Later passes run to the
/// end, so that each finds all that it can.
const HASTY_PASSES: usize = 2;
const MAX_PASSES: usize = 16;

/// What a kernel can tell about the machine that it runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Environment {
    /// 32 or 64.
    pub wave_size: u32,
    pub clocks: ClockWidths,
}

/// A prepared kernel, with the buffers that its launches reuse.
pub struct Reference {
    program: Result<Program, Unjudged>,
    step_limit: u64,
    store: Store,
    timelines: Timelines,
    arguments: Vec<Element>,
    waves: Vec<Wave>,
}

impl Reference {
    /// The kernel must be one that LLVM's verifier accepts.
    pub fn new(kernel: &Kernel) -> Reference {
        Reference {
            program: Program::new(kernel).map_err(Unjudged::NotModelled),
            step_limit: STEP_LIMIT,
            store: Store::default(),
            timelines: Timelines::default(),
            arguments: Vec::new(),
            waves: Vec::new(),
        }
    }

    /// Lowers the limit on `Expectation::wave_steps`, for a caller that expects endless loops.
    pub fn with_step_limit(self, steps: u64) -> Reference {
        Reference { step_limit: steps.min(STEP_LIMIT), ..self }
    }

    /// Replaces what the kernel cannot observe by defaults. Environments with the same result share expectations,
    /// though with smaller waves than the default's the machine takes more steps than `wave_steps` says.
    pub fn normalize(&self, environment: Environment) -> Environment {
        let traits = self.program.as_ref().map(|program| program.traits).unwrap_or_default();
        let seen = |is_seen: bool, value: u32| if is_seen { value } else { 64 };
        Environment {
            wave_size: seen(traits.sees_wave_size || traits.has_events, environment.wave_size),
            clocks: ClockWidths {
                cycle: seen(traits.reads_cycles, environment.clocks.cycle),
                steady: seen(traits.reads_steady, environment.clocks.steady),
            },
        }
    }

    /// `initial` is `Memory::new(launch)`, or other contents for the same buffers.
    pub fn run(
        &mut self,
        launch: &Launch,
        initial: &Memory,
        environment: Environment,
    ) -> Result<Expectation, Unjudged> {
        self.settle(launch, initial, environment, None).map(|(expectation, _)| expectation)
    }

    /// As `run`, and samples values in `lane`, an index in the whole launch.
    pub fn profile(
        &mut self,
        launch: &Launch,
        initial: &Memory,
        environment: Environment,
        lane: u32,
    ) -> Result<(Expectation, Profile), Unjudged> {
        self.settle(launch, initial, environment, Some(lane))
    }

    /// Runs the launch until a pass finds no race and no contention that it has not allowed for.
    fn settle(
        &mut self,
        launch: &Launch,
        initial: &Memory,
        environment: Environment,
        profiled: Option<u32>,
    ) -> Result<(Expectation, Profile), Unjudged> {
        let program = self.program.as_ref().map_err(Unjudged::clone)?;
        objects::check(program, launch, initial)?;
        let waves_in_group = launch.group_lanes().div_ceil(environment.wave_size.into());
        let timelines = if program.traits.has_events { waves_in_group * launch.group_count() } else { 0 };
        self.store.forget_findings(program.traits.atomics);
        for attempt in 0..MAX_PASSES {
            self.store.start_pass();
            objects::reset(&mut self.store, program, launch, initial, &mut self.arguments);
            self.timelines.reset(timelines as usize);
            let mut profiler = profiled.map(|lane| Profiler::new(program.entry_size.0, program.entry_size.1, lane));
            let mut pass = Pass {
                program,
                launch,
                environment,
                arguments: &self.arguments,
                store: &mut self.store,
                timelines: &mut self.timelines,
                profiler: profiler.as_mut(),
                steps: 0,
                step_limit: self.step_limit,
            };
            for group in 0..launch.group_count() as u32 {
                group::run(&mut pass, &mut self.waves, group)?;
                if attempt < HASTY_PASSES && pass.store.findings.stale {
                    break;
                }
            }
            let steps = pass.steps;
            if !self.store.findings.stale {
                let expectation = outcome::expectation(program, &mut self.store, &mut self.timelines, steps);
                return Ok((expectation, profiler.map(Profiler::finish).unwrap_or_default()));
            }
        }
        Err(Unjudged::NotModelled(format!("data races that take more than {MAX_PASSES} passes to find")))
    }
}
