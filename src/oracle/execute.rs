//! Runs one kernel's machine code on its launches, and gathers the evidence if it misbehaves.

use super::compare::compare;
use super::subject::Trials;
use super::{Agreement, Approximation, Defect, FailedRun, Judgement, MachineInstruction, Mismatch};
use crate::amdgpu::emulate::{Bias, Byte, Machine, Program, Run, RunOptions, Stop};
use crate::behaviour::{Expectation, Memory, Omission};
use crate::ir::Launch;
use std::collections::BTreeSet;

/// How the reason begins when code compiled and ran without a fault, but showed nothing.
pub const NOTHING_TO_COMPARE: &str = "nothing to compare";

/// The emulator seeds in use. A quick check gives each launch one of them and a thorough check all, so what a
/// campaign saw shows again whichever launches are kept.
const SEEDS: u64 = 8;
/// A launch that is this long, in wave instructions, is not repeated with further seeds.
const LONG_RUN: u64 = 1 << 20;

/// How often each launch runs, with other garbage and another order of waves.
#[derive(Clone, Copy, Debug, Default)]
pub enum Seeds {
    #[default]
    One,
    /// This one and the next, between which SCC starts with both its values.
    Two(u64),
    All,
}

pub(super) struct Execution<'a> {
    pub machine: &'a mut Machine,
    pub program: &'a Program<'a>,
    /// What the symbols of the kernel's globals start with.
    pub global_prefix: &'a str,
    pub wave_size: u32,
}

#[derive(Clone, Copy)]
struct Trial<'a> {
    launch: &'a Launch,
    memory: &'a Memory,
    expectation: &'a Expectation,
    options: RunOptions<'a>,
}

impl Execution<'_> {
    /// `Err` holds an agreement with nothing in it: the code ran without a fault, but left nothing to compare.
    pub fn judge(&mut self, trials: &Trials, seeds: Seeds) -> Result<Judgement, Agreement> {
        let mut agreement = Agreement::default();
        let mut ran = false;
        for (index, expectation) in trials.expectations.iter().enumerate() {
            let expectation = match expectation {
                Ok(expectation) => expectation,
                Err(unjudged) => {
                    agreement.skipped.push(unjudged.to_string());
                    continue;
                }
            };
            let options = RunOptions {
                watched: &expectation.watched,
                step_limit: trials.step_limit(expectation, matches!(seeds, Seeds::All)),
                barriers_order_lds: expectation.synchronized,
                ..RunOptions::default()
            };
            let launch = &trials.case.launches[index];
            let mut trial = Trial { launch, memory: &trials.memories[index], expectation, options };
            let (first, count) = match seeds {
                Seeds::One => (index as u64, 1),
                Seeds::Two(first) => (first, 2),
                Seeds::All => (index as u64, SEEDS),
            };
            for seed in first..first + count {
                trial.options.seed = seed % SEEDS;
                match self.run(trial) {
                    Ok((run, None)) => {
                        let is_long = run.wave_instructions > LONG_RUN;
                        self.machine.recycle(run);
                        if is_long {
                            break;
                        }
                    }
                    Ok((run, Some(mismatch))) => return Ok(self.wrong_result(trial, index, run, mismatch).into()),
                    Err(stop) => return Ok(stopped(stop, index, trial.options.seed)),
                }
            }
            ran = true;
            agreement.left_out.extend(&expectation.left_out);
            if expectation.compares_something() {
                agreement.lanes += launch.lanes();
            }
        }
        match (agreement.lanes, ran) {
            (1.., _) => Ok(Judgement::Pass(agreement)),
            (0, true) => Err(agreement),
            (0, false) => Ok(Judgement::Inconclusive(agreement.skipped.pop().unwrap_or_else(|| "no launch".into()))),
        }
    }

    fn run(&mut self, trial: Trial) -> Result<(Run, Option<Mismatch>), Stop> {
        let mut run = self.machine.run(self.program, trial.launch, trial.memory, &trial.options)?;
        let variables = std::mem::take(&mut run.behaviour.variables).into_iter();
        let own =
            variables.filter_map(|(symbol, bytes)| Some((symbol.strip_prefix(self.global_prefix)?.to_owned(), bytes)));
        run.behaviour.variables = own.collect();
        let mismatch = compare(trial.expectation, &run.behaviour);
        Ok((run, mismatch))
    }

    fn wrong_result(&mut self, trial: Trial, launch: usize, run: Run, mismatch: Mismatch) -> Defect {
        let instruction = mismatch.differences[0].address.and_then(|address| {
            let options = RunOptions { last_store_to: Some(Byte::Address(address)), ..trial.options };
            let store = self.run(Trial { options, ..trial }).ok()?.0.last_store?;
            let group_lanes = trial.launch.group_lanes() as usize;
            let group_waves = group_lanes.div_ceil(self.wave_size as usize);
            let first_lane =
                store.wave / group_waves * group_lanes + store.wave % group_waves * self.wave_size as usize;
            let lane = Some((first_lane + store.lane) as u32);
            Some(MachineInstruction { text: store.instruction, offset: store.offset, wave: store.wave, lane })
        });
        let approximation = (!run.approximate.is_empty()).then(|| {
            let mut fails_with = |bias| {
                !matches!(self.run(Trial { options: RunOptions { bias, ..trial.options }, ..trial }), Ok((_, None)))
            };
            Approximation {
                instructions: run.approximate.iter().map(ToString::to_string).collect(),
                fails_one_ulp_lower: fails_with(Bias::UlpDown),
                fails_one_ulp_higher: fails_with(Bias::UlpUp),
            }
        });
        Defect::WrongResult {
            mismatch,
            run: FailedRun { launch, seed: trial.options.seed, instruction, approximation },
        }
    }
}

pub(super) fn stopped(stop: Stop, launch: usize, seed: u64) -> Judgement {
    let Stop::Illegal(illegal) = stop else { return Judgement::Inconclusive(stop.to_string()) };
    let instruction =
        MachineInstruction { text: illegal.instruction, offset: illegal.offset, wave: illegal.wave, lane: None };
    let run = FailedRun { launch, seed, instruction: Some(instruction), approximation: None };
    Defect::IllegalExecution { rule: illegal.rule, detail: illegal.detail, run }.into()
}

pub(super) fn nothing_to_compare(left_out: &BTreeSet<Omission>) -> Judgement {
    let reasons: Vec<&str> = left_out.iter().map(|omission| omission.describe()).collect();
    Judgement::Inconclusive(match reasons.is_empty() {
        true => format!("{NOTHING_TO_COMPARE}: the kernel writes no global memory"),
        false => format!("{NOTHING_TO_COMPARE} but {}", reasons.join(" and ")),
    })
}
