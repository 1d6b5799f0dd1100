//! Compiles kernels for one configuration and judges each.

use super::execute::{Execution, nothing_to_compare, stopped};
use super::{Defect, Judgement, MismatchKind, Seeds, Source, Subject};
use crate::amdgpu::code_object::{CodeObject, Identity};
use crate::amdgpu::emulate::{Machine, Program};
use crate::amdgpu::forms::Form;
use crate::compile::{
    Batch, Compiler, Config, EnvironmentError, FailureKind, KernelCode, Llvm, Options, Outcome, Variant,
};
use crate::ir::{Case, Kernel};
use std::sync::Arc;

type Result<T> = std::result::Result<T, EnvironmentError>;

/// How hard to look.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rigour {
    pub compile: Options,
    pub seeds: Seeds,
}

impl Rigour {
    pub fn thorough(verify: bool) -> Rigour {
        Rigour { compile: Options { verify, ..Options::default() }, seeds: Seeds::All }
    }

    /// What it takes to see a defect again.
    pub fn to_repeat(defect: &Defect) -> Rigour {
        Rigour::thorough(defect.failure().is_some_and(|failure| failure.kind == FailureKind::MachineVerifier))
    }
}

/// One thread's compiler and emulator.
pub struct Judge {
    compiler: Compiler,
    machine: Machine,
    forms: Vec<(usize, Form)>,
}

impl Judge {
    pub fn new(llvm: &Llvm) -> Judge {
        Judge { compiler: Compiler::new(llvm), machine: Machine::default(), forms: Vec::new() }
    }

    pub fn llvm(&self) -> &Llvm {
        self.compiler.llvm()
    }

    pub fn compiler(&mut self) -> &mut Compiler {
        &mut self.compiler
    }

    /// The instructions that were compiled with coverage on, each with its kernel's index in the source.
    pub fn take_forms(&mut self) -> Vec<(usize, Form)> {
        std::mem::take(&mut self.forms)
    }

    /// Judges one kernel in a module of its own.
    pub fn judge_case(&mut self, case: &Case, config: Config, rigour: Rigour) -> Result<Judgement> {
        Ok(self.judge_all(&mut [&mut Subject::new(case.clone())], config, rigour)?.remove(0))
    }

    /// Judges edits of kernels, in one module.
    pub fn judge_edited(
        &mut self,
        cases: impl IntoIterator<Item = Case>,
        config: Config,
        rigour: Rigour,
    ) -> Result<Vec<Judgement>> {
        let mut subjects: Vec<Subject> = cases.into_iter().map(Subject::edited).collect();
        self.judge_all(&mut subjects.iter_mut().collect::<Vec<_>>(), config, rigour)
    }

    /// Judges kernels in one module.
    pub fn judge_all(
        &mut self,
        subjects: &mut [&mut Subject],
        config: Config,
        rigour: Rigour,
    ) -> Result<Vec<Judgement>> {
        let cases: Vec<Arc<Case>> = subjects.iter().map(|subject| subject.case().clone()).collect();
        let kernels: Vec<&Kernel> = cases.iter().map(|case| &case.kernel).collect();
        let batch = Batch::new(self.llvm(), &kernels);
        let mut all: Vec<_> = subjects.iter_mut().map(|subject| Ok(&mut **subject)).collect();
        let mut judgements = self.judge(Source::Batch(&batch), &mut all, config, rigour)?;
        // Kernels of one module share its data sections, so one's change can show in another's code.
        for (judgement, subject) in judgements.iter_mut().zip(subjects).filter(|_| cases.len() > 1) {
            if judgement.defect() == Some(&Defect::DebugInfoChangesCode) {
                *judgement = self
                    .judge_all(
                        &mut [subject],
                        config,
                        Rigour { compile: Options { coverage: false, ..rigour.compile }, ..rigour },
                    )?
                    .remove(0);
            }
        }
        Ok(judgements)
    }

    /// Judges each kernel of the source. One that has a reason in place of a subject is only compiled.
    pub fn judge(
        &mut self,
        source: Source,
        subjects: &mut [std::result::Result<&mut Subject, &str>],
        config: Config,
        rigour: Rigour,
    ) -> Result<Vec<Judgement>> {
        let mut outcomes = source.compile(&mut self.compiler, config, &rigour.compile)?;
        let unverified = Options { verify: false, ..rigour.compile };
        let mut complaints = vec![None; outcomes.len()];
        if outcomes.iter().any(is_verifier_error) {
            let again = source.compile(&mut self.compiler, config, &unverified)?;
            for ((outcome, again), complaint) in outcomes.iter_mut().zip(again).zip(&mut complaints) {
                if is_verifier_error(outcome) && matches!(again, Outcome::Done(_)) {
                    *complaint = Some(std::mem::replace(outcome, again));
                }
            }
        }
        let plain = config.without_debug_info();
        let twins =
            if plain == config { Vec::new() } else { source.compile(&mut self.compiler, plain, &unverified)? };

        let mut objects = Objects { llvm: self.llvm().description(), loaded: Vec::new() };
        let mut judgements = Vec::with_capacity(outcomes.len());
        for (index, (outcome, complaint)) in outcomes.into_iter().zip(complaints).enumerate() {
            let code = match outcome.product() {
                Ok(code) => code,
                Err(outcome) => {
                    let kernel = subjects[index].as_ref().ok().map(|subject| &subject.case().kernel);
                    judgements.push(match kernel.and_then(|kernel| right_to_refuse(kernel, config, &outcome)) {
                        Some(reason) => Judgement::Inconclusive(reason),
                        None => not_compiled(outcome),
                    });
                    continue;
                }
            };
            let same_code = match twins.get(index) {
                Some(Outcome::Done(twin)) => Some(objects.identity(twin)? == objects.identity(&code)?),
                _ => None,
            };
            let judgement = match &mut subjects[index] {
                Ok(subject) => match Program::new(objects.load(&code)?, &code.symbol) {
                    Ok(program) => {
                        let judgement = self.execute(&program, &code, subject, config, rigour, same_code.is_some());
                        if rigour.compile.coverage {
                            self.forms.extend(program.forms().into_iter().map(|form| (index, form)));
                        }
                        judgement
                    }
                    Err(stop) => stopped(stop, 0, 0),
                },
                Err(reason) => Judgement::Inconclusive((*reason).to_owned()),
            };
            judgements.push(match (judgement, complaint) {
                (defect @ Judgement::Defect(_), _) => defect,
                _ if same_code == Some(false) => Defect::DebugInfoChangesCode.into(),
                (_, Some(complaint)) => not_compiled(complaint),
                (judgement, None) => judgement,
            });
        }
        Ok(judgements)
    }

    fn execute(
        &mut self,
        program: &Program,
        code: &KernelCode,
        subject: &mut Subject,
        config: Config,
        rigour: Rigour,
        has_twin: bool,
    ) -> Judgement {
        let (machine, global_prefix) = (&mut self.machine, code.global_prefix.as_str());
        let mut execution = Execution { machine, program, global_prefix, wave_size: config.wave_size() };
        let judgement = execution.judge(&subject.trials(config), rigour.seeds).unwrap_or_else(|empty| match has_twin {
            // The machine code itself was compared.
            true => Judgement::Pass(empty),
            false => nothing_to_compare(&empty.left_out),
        });
        match judgement.defect() {
            Some(Defect::WrongResult { mismatch, .. })
                if mismatch.kind == MismatchKind::Timeline
                    && config.has(Variant::MiddleEnd)
                    && has_branches(&subject.case().kernel) =>
            {
                Judgement::Inconclusive(
                    "the middle end may copy a sleep or a clock read into divergent arms".to_owned(),
                )
            }
            _ => judgement,
        }
    }
}

/// Why no compiler could have done what the kernel asks, if that is so.
fn right_to_refuse(kernel: &Kernel, config: Config, outcome: &Outcome<KernelCode>) -> Option<String> {
    if let Some(lacking) = kernel.intrinsic_lacking_on(config.target.generation) {
        return Some(format!("{} has no llvm.{}", config.target, lacking.name()));
    }
    let Outcome::Failed(failure) = outcome else { return None };
    let budgets = ["amdgpu-num-vgpr", "amdgpu-num-sgpr", "amdgpu-waves-per-eu"];
    let has_budget =
        kernel.functions.iter().any(|function| budgets.iter().any(|key| function.attribute(key).is_some()));
    (has_budget && failure.key.contains("ran out of registers"))
        .then(|| "the kernel's register budget is too small".to_owned())
}

fn has_branches(kernel: &Kernel) -> bool {
    kernel.functions.iter().any(|function| function.blocks.len() > 1)
}

fn is_verifier_error(outcome: &Outcome<KernelCode>) -> bool {
    matches!(outcome, Outcome::Failed(failure) if failure.kind == FailureKind::MachineVerifier)
}

fn not_compiled(outcome: Outcome<KernelCode>) -> Judgement {
    match outcome {
        Outcome::Failed(failure) => Defect::Compiler(*failure).into(),
        Outcome::Invalid(message) => Judgement::Inconclusive(format!("this LLVM cannot read the kernel: {message}")),
        Outcome::Done(_) => unreachable!("it was compiled"),
    }
}

/// Loads each object file once, however many kernels it holds.
struct Objects {
    llvm: String,
    loaded: Vec<(Arc<[u8]>, CodeObject)>,
}

impl Objects {
    fn load(&mut self, code: &KernelCode) -> Result<&CodeObject> {
        if let Some(index) = self.loaded.iter().position(|(bytes, _)| Arc::ptr_eq(bytes, &code.object)) {
            return Ok(&self.loaded[index].1);
        }
        let broken = |reason: String| EnvironmentError::BrokenObject { program: self.llvm.clone(), reason };
        let object = CodeObject::load(&code.object).map_err(|error| broken(error.to_string()))?;
        Ok(&self.loaded.push_mut((code.object.clone(), object)).1)
    }

    fn identity(&mut self, code: &KernelCode) -> Result<Option<Identity>> {
        let object = self.load(code)?;
        Ok(object.kernel(&code.symbol).map(|kernel| object.identity(kernel)))
    }
}
