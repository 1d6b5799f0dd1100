//! A kernel under test, with what the reference expects of it. One subject serves every configuration.

use crate::behaviour::{Expectation, Memory};
use crate::compile::Config;
use crate::ir::{BinaryOp, Case, Instruction, Intrinsic, IntrinsicKind, Op, Type};
use crate::reference::{Environment, Profile, Reference, Unjudged};
use std::sync::Arc;

type Expectations = Vec<Result<Expectation, Unjudged>>;

pub struct Subject {
    case: Arc<Case>,
    reference: Reference,
    /// What each launch starts with.
    memories: Vec<Memory>,
    expectations: Vec<(Environment, Expectations)>,
}

/// A subject's launches in one environment.
pub(super) struct Trials<'a> {
    pub case: &'a Case,
    pub memories: &'a [Memory],
    pub expectations: &'a Expectations,
}

pub fn environment_of(config: Config) -> Environment {
    Environment { wave_size: config.wave_size(), clocks: config.target.clocks }
}

impl Subject {
    pub fn new(case: Case) -> Subject {
        let memories = case.launches.iter().map(Memory::new).collect();
        Subject { reference: Reference::new(&case.kernel), case: case.into(), memories, expectations: Vec::new() }
    }

    /// For an edit, which may well have made an endless loop: it gets less time to end.
    pub fn edited(case: Case) -> Subject {
        // Generated loops nest two deep and run four times.
        const STEPS_A_WAVE: u64 = 1 << 11;
        let waves = case.launches.iter().map(|launch| launch.group_count() * launch.group_lanes().div_ceil(32)).max();
        let subject = Subject::new(case);
        Subject { reference: subject.reference.with_step_limit(STEPS_A_WAVE * waves.unwrap_or(1)), ..subject }
    }

    pub fn case(&self) -> &Arc<Case> {
        &self.case
    }

    pub fn into_case(self) -> Case {
        Arc::unwrap_or_clone(self.case)
    }

    /// Whether the reference gives every launch a meaning.
    pub fn is_defined(&mut self, config: Config) -> bool {
        self.trials(config).expectations.iter().all(Result::is_ok)
    }

    pub fn has_something_to_compare(&mut self, config: Config) -> bool {
        self.is_defined(config)
            && self.trials(config).expectations.iter().flatten().any(Expectation::compares_something)
    }

    /// The values that one lane of the first launch computes.
    pub fn profile(&mut self, config: Config, lane: u32) -> Option<Profile> {
        let launch = self.case.launches.first()?;
        Some(self.reference.profile(launch, &self.memories[0], environment_of(config), lane).ok()?.1)
    }

    pub(super) fn trials(&mut self, config: Config) -> Trials<'_> {
        let environment = self.reference.normalize(environment_of(config));
        let index = self.expectations.iter().position(|known| known.0 == environment).unwrap_or_else(|| {
            let launches = self.case.launches.iter().zip(&self.memories);
            let mut is_endless = false;
            let run = |(launch, memory)| {
                // One endless launch is costly enough.
                let expected =
                    if is_endless { Err(Unjudged::StepLimit) } else { self.reference.run(launch, memory, environment) };
                is_endless = matches!(expected, Err(Unjudged::StepLimit));
                expected
            };
            let expected = launches.map(run).collect();
            self.expectations.push((environment, expected));
            self.expectations.len() - 1
        });
        Trials { case: &self.case, memories: &self.memories, expectations: &self.expectations[index].1 }
    }
}

impl Trials<'_> {
    /// More machine instructions than any correct code for this launch needs.
    pub fn step_limit(&self, expectation: &Expectation, is_thorough: bool) -> u64 {
        // Unoptimized 64-bit division takes 400 instructions, and a compare-and-swap loop 64 rounds of 30.
        const PER_STEP: u64 = 2_000;
        // Loops over bits or bytes. Generated ones are short, and a hang that is being reduced is run again and again.
        let per_looping_step = if is_thorough { 200_000 } else { 10_000 };
        let kernel = &self.case.kernel;
        let types = || kernel.functions.iter().flat_map(|function| &function.types);
        let has_wide = types().any(|ty| ty.scalar().is_some_and(|scalar| scalar.bits() > 64));
        let is_looping = kernel.instructions().any(|instruction| becomes_a_loop(instruction, has_wide));
        let octets = types().map(Type::vector_length).max().unwrap_or(1).div_ceil(8);
        let per_step = (PER_STEP * u64::from(octets)).max(if is_looping { per_looping_step } else { 0 });
        expectation.wave_steps.saturating_add(100).saturating_mul(per_step)
    }
}

/// `has_wide` says that it may be on integers of over 64 bits.
fn becomes_a_loop(instruction: &Instruction, has_wide: bool) -> bool {
    use BinaryOp::*;
    match instruction.op {
        Op::Binary(op) => op == FRem || has_wide && matches!(op, UDiv | SDiv | URem | SRem),
        Op::Intrinsic(intrinsic) => {
            intrinsic.kind() == IntrinsicKind::Effect && instruction.operands.len() > 2 || intrinsic == Intrinsic::Powi
        }
        _ => false,
    }
}
