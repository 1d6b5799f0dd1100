//! Compiles many kernels in one module, which halves the cost of each, and pins a failure on one.

use super::{
    Compiler, Config, Emit, EnvironmentError, Failure, FailureKind, Isel, KernelCode, Llvm, OptLevel, Options, Outcome,
    retarget,
};
use crate::ir::{Kernel, print};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, Mutex, OnceLock};

/// Kernels that are printed once and then compiled for any number of configurations.
pub struct Batch<'a> {
    kernels: Vec<&'a Kernel>,
    major: u32,
    whole: OnceLock<Vec<u8>>,
    /// A kernel that a selector fails on for one target tends to fail for the next.
    has_failed: Mutex<FxHashSet<(usize, Isel)>>,
}

/// How often kernels have failed lately, which decides how many to risk in one module.
#[derive(Default)]
pub(super) struct FailureRates(FxHashMap<Config, Rate>);

#[derive(Default)]
struct Rate {
    kernels: f64,
    failures: f64,
}

impl Llvm {
    /// The number of kernels beyond which a larger batch gains little.
    pub fn batch_size(&self) -> usize {
        if self.is_library() { 32 } else { 64 }
    }

    /// What a module costs beyond its kernels, in kernels of a hundred instructions.
    fn module_cost(&self) -> f64 {
        if self.is_library() { 0.35 } else { 5.0 }
    }
}

impl<'a> Batch<'a> {
    pub fn new(llvm: &Llvm, kernels: &[&'a Kernel]) -> Batch<'a> {
        Batch {
            kernels: kernels.to_vec(),
            major: llvm.version().major,
            whole: OnceLock::new(),
            has_failed: Mutex::default(),
        }
    }

    fn print(&self, group: &[usize]) -> Vec<u8> {
        let mut module = print::Batch::new(self.major);
        for &index in group {
            module.add(self.kernels[index], &prefix(index));
        }
        retarget::without_target(module.finish().as_bytes())
    }
}

impl Compiler {
    /// Gives each kernel, in order, its code or its own failure.
    pub fn compile_batch(
        &mut self,
        batch: &Batch,
        config: Config,
        options: &Options,
    ) -> Result<Vec<Outcome<KernelCode>>, EnvironmentError> {
        self.llvm.supports(config)?;
        let mut outcomes: Vec<Option<Outcome<KernelCode>>> = vec![None; batch.kernels.len()];
        let (risky, mut untried): (Vec<usize>, Vec<usize>) = (0..batch.kernels.len())
            .partition(|&index| batch.has_failed.lock().unwrap().contains(&(index, config.isel)));
        // Groups that must be compiled just so, to narrow a failure down.
        let mut suspects: Vec<Vec<usize>> = risky.into_iter().map(|index| vec![index]).collect();
        // Kernels that LLVM got through before a later one failed. They can all go in one module.
        let mut survivors: Vec<usize> = Vec::new();
        loop {
            let group = suspects.pop().unwrap_or_else(|| {
                let size = self.failure_rates.of(config).group_size(self.llvm.module_cost(), untried.len());
                let mut group = if size == untried.len() { std::mem::take(&mut survivors) } else { Vec::new() };
                group.extend(untried.drain(..size));
                group
            });
            if group.is_empty() {
                return Ok(outcomes.into_iter().map(|outcome| outcome.expect("every kernel was compiled")).collect());
            }
            let mut failed = match self.compile_group(batch, &group, config, options)?.product() {
                Ok(object) => {
                    let object: Arc<[u8]> = object.into();
                    for &index in &group {
                        let symbol = prefix(index) + &batch.kernels[index].entry().name;
                        let code = KernelCode { object: object.clone(), symbol, global_prefix: prefix(index) };
                        outcomes[index] = Some(Outcome::Done(code));
                    }
                    self.failure_rates.of(config).record(group.len(), 0);
                    continue;
                }
                Err(failed) => failed,
            };
            let (named, at_a_limit) = match &mut failed {
                Outcome::Failed(failure) => (take_prefix(failure), failure.kind.is_limit()),
                _ => (None, false),
            };
            let position =
                if group.len() == 1 { Some(0) } else { group.iter().position(|&index| Some(index) == named) };
            let Some(position) = position else {
                let (front, back) = group.split_at(group.len() / 2);
                suspects.extend([back.to_vec(), front.to_vec()]);
                continue;
            };
            survivors.extend(&group[..position]);
            untried.extend(&group[position + 1..]);
            if at_a_limit && group.len() > 1 {
                // The others may have used up most of the allowance.
                suspects.push(vec![group[position]]);
            } else {
                outcomes[group[position]] = Some(failed);
                if batch.has_failed.lock().unwrap().insert((group[position], config.isel)) {
                    self.failure_rates.of(config).record(1, 1);
                }
            }
        }
    }

    fn compile_group(
        &mut self,
        batch: &Batch,
        group: &[usize],
        config: Config,
        options: &Options,
    ) -> Result<Outcome<Vec<u8>>, EnvironmentError> {
        let part;
        let module = if group.iter().copied().eq(0..batch.kernels.len()) {
            batch.whole.get_or_init(|| batch.print(group))
        } else {
            part = batch.print(group);
            &part
        };
        // A hang gets the whole limit when it is tried alone, so it need not get it twice.
        let time_limit = if group.len() > 1 { options.time_limit / 3 } else { options.time_limit };
        Ok(self.compile_untargeted(module, config, Emit::Object, &Options { time_limit, ..*options })?.outcome)
    }
}

impl FailureKind {
    /// Whether the compiler passed its limit on time or on memory.
    pub fn is_limit(self) -> bool {
        matches!(self, FailureKind::Timeout | FailureKind::Memory)
    }
}

impl FailureRates {
    fn of(&mut self, config: Config) -> &mut Rate {
        // The level matters least, and a campaign changes it with every batch.
        self.0.entry(Config { opt: OptLevel::O2, ..config }).or_default()
    }
}

impl Rate {
    /// About this many kernels are remembered, so that the rate follows a campaign's steering.
    const MEMORY: f64 = 256.0;

    fn record(&mut self, kernels: usize, failures: usize) {
        let kept = (1.0 - 1.0 / Self::MEMORY).powi(kernels as i32);
        self.kernels = self.kernels * kept + kernels as f64;
        self.failures = self.failures * kept + failures as f64;
    }

    /// A failure wastes the work on half of its group, so with a failure rate of `p` a kernel in a
    /// group of `n` costs `module_cost / n + p * n / 2` extra. This is the `n` that makes that least,
    /// evened out over the kernels that are left.
    fn group_size(&self, module_cost: f64, left: usize) -> usize {
        if self.failures == 0.0 {
            return left;
        }
        let best = (2.0 * module_cost * self.kernels / self.failures).sqrt();
        left.div_ceil(((left as f64 / best).round() as usize).max(1))
    }
}

fn prefix(index: usize) -> String {
    format!("k{index}.")
}

/// The index of a function's kernel, and the name that it has there.
pub(super) fn split_prefix(name: &str) -> Option<(usize, &str)> {
    let (index, name) = name.strip_prefix('k')?.split_once('.')?;
    Some((index.parse().ok()?, name))
}

/// Gives the failure's function the name that it has in its kernel, and returns that kernel's index.
fn take_prefix(failure: &mut Failure) -> Option<usize> {
    let (index, name) = split_prefix(failure.function.as_deref()?)?;
    failure.function = Some(name.into());
    Some(index)
}
