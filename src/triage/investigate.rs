//! The expensive steps on one failure. Each improves the dossier in place, so an interruption loses nothing.

use super::blame::{self, Releases};
use super::facts::Family;
use super::reduce::{Answer, Failing, Reducer};
use super::steering::{self, Rule, Steering};
use super::{Blame, Dossier, Listing, Reduction, Result, Signature};
use crate::amdgpu::emulate::Rule as MachineRule;
use crate::compile::{Config, Emit, EnvironmentError, OptLevel, Options, Outcome, Variant};
use crate::ir::{Case, print};
use crate::oracle::{Defect, Judge, Judgement, Rigour, Subject, Verdict};

pub struct Investigator<'a> {
    pub judge: &'a mut Judge,
    pub releases: &'a Releases,
}

impl Investigator<'_> {
    /// Confirms and reduces a failure, and learns how to steer round it. `known` are the rules of other bugs, which
    /// the kernel may hold too. `None` if it does not fail; a stand-in must fail with those bugs out of the way.
    pub(super) fn study(
        &mut self,
        dossier: &mut Dossier,
        mut known: &[Rule],
        is_stand_in: bool,
    ) -> Result<Option<Steering>> {
        if !self.confirm(dossier)? {
            return Ok(None);
        }
        if let Some(steered) = steering::apply(known, &dossier.failing.case) {
            let defect = &dossier.failing.defect;
            let judgement = self.judge.judge_edited([steered], dossier.config, Rigour::to_repeat(defect))?.remove(0);
            match judgement {
                Judgement::Pass(_) if is_stand_in => return Ok(None),
                Judgement::Defect(other) if other.is_like(defect) => {}
                // The rewriting itself may crash the compiler, which would hide this failure from the reducer.
                _ => known = &[],
            }
        }
        let (essence, family) = self.reduce(dossier, &|case| steering::apply(known, case))?;
        let steer = |case| steering::apply(known, &case).unwrap_or(case);
        let failure = (dossier.config, &dossier.failing.defect);
        // Any rewriting moves instructions about, so it would seem to cure a change that debug info makes.
        let is_debug = dossier.failing.defect == Defect::DebugInfoChangesCode;
        let rule = if is_debug {
            None
        } else {
            steering::learn(self.judge, (&dossier.original, &essence), family, failure, &steer)?
        };
        let is_hang = matches!(dossier.failing.defect, Defect::IllegalExecution { rule: MachineRule::NoEnd, .. });
        let symptom = (is_debug || is_hang && rule.is_none()).then(|| dossier.failing.defect.symptom());
        Ok(Some(Steering {
            rules: Vec::from_iter(rule),
            symptom,
            variant: dossier.config.variants.iter().last(),
            ..Steering::default()
        }))
    }

    /// Whether the kernel fails alone in a module. If so, drops the variants that it does not need.
    pub(super) fn confirm(&mut self, dossier: &mut Dossier) -> Result<bool> {
        let mut rigour = Rigour::to_repeat(&dossier.failing.defect);
        rigour.compile.fresh_process = true;
        let alone = self.judge.judge_case(&dossier.failing.case, dossier.config, rigour)?;
        let Some(defect) = alone.into_defect_like(&dossier.failing.defect) else {
            dossier.reduction = Reduction::Flaky;
            return Ok(false);
        };
        dossier.failing.defect = defect;
        if self.drop_variants(dossier)? {
            dossier.original = dossier.failing.case.clone();
        }
        Ok(true)
    }

    /// Returns whether any could go.
    fn drop_variants(&mut self, dossier: &mut Dossier) -> Result<bool> {
        let (rigour, found) = (blame::impatient(&dossier.failing.defect), dossier.config);
        for variant in dossier.config.variants.iter() {
            let plainer = dossier.config.without(variant);
            let mut cases = vec![dossier.failing.case.clone()];
            if variant == Variant::MiddleEnd {
                cases.extend(self.after_middle_end(&dossier.failing.case, dossier.config)?);
            }
            for case in cases {
                if let Some(defect) =
                    self.judge.judge_case(&case, plainer, rigour)?.into_defect_like(&dossier.failing.defect)
                {
                    (dossier.config, dossier.failing) = (plainer, Failing { case, defect });
                    break;
                }
            }
        }
        Ok(dossier.config != found)
    }

    /// What the code generator was given, so that `llc` alone can replay a failure.
    fn after_middle_end(&mut self, case: &Case, config: Config) -> Result<Option<Case>> {
        let text = print::kernel(&case.kernel, self.judge.llvm().version().major);
        let config = config.without_debug_info();
        let compiler = self.judge.compiler();
        let Outcome::Done(text) = compiler.compile(text.as_bytes(), config, Emit::Ir, &Options::default())?.outcome
        else {
            return Ok(None);
        };
        let kernel =
            compiler.import(&text, "optimized")?.ok().and_then(|module| module.kernels.into_iter().next()?.kernel.ok());
        Ok(kernel.map(|kernel| Case { kernel, launches: case.launches.clone() }))
    }

    /// Reduces the kernel, and gives it its final signature. A candidate must fail after `steer` has rewritten it
    /// for the known bugs, or the reduction would slide to one of those. Returns the kernel before that rewriting,
    /// and the family that is its cause.
    fn reduce(
        &mut self,
        dossier: &mut Dossier,
        steer: &dyn Fn(&Case) -> Option<Case>,
    ) -> Result<(Case, Option<Family>)> {
        self.shrink(dossier, steer)?;
        while self.drop_variants(dossier)? {
            self.shrink(dossier, steer)?;
        }
        let (essence, config) = (dossier.failing.case.clone(), dossier.config);
        if let Some(steered) = steer(&essence) {
            let plain = self.judge.judge_case(&essence, config, blame::brief(&dossier.failing))?;
            match plain.into_defect_like(&dossier.failing.defect) {
                Some(defect) => dossier.failing.defect = defect,
                None => dossier.failing.case = steered,
            }
        }
        let mut family = Some(Family::BFloat).filter(|family| family.is_in(&essence.kernel));
        if dossier.failing.defect.failure().is_none() {
            let first = blame::first_failing(self.judge, &dossier.failing, config)?;
            family = blame::family(self.judge, &dossier.failing, &essence.kernel, first)?;
            // If unoptimized code is wrong too, a pass can only be what exposed the bug.
            let pass = if first.opt == OptLevel::O0 || family.is_some() {
                None
            } else {
                blame::pass(self.judge, &dossier.failing, first)?
            };
            let pass = pass.as_ref().map(|pass| pass.name.as_str());
            dossier.signature = Signature::of_reduced(&essence.kernel, family, &dossier.failing.defect, first, pass);
        }
        dossier.reduction = Reduction::Reduced;
        Ok((essence, family))
    }

    fn shrink(&mut self, dossier: &mut Dossier, steer: &dyn Fn(&Case) -> Option<Case>) -> Result<()> {
        let (config, symptom, rigour) =
            (dossier.config, dossier.failing.defect.clone(), blame::brief(&dossier.failing));
        let least_batch = if self.judge.llvm().is_library() { 1 } else { 8 };
        let mut predicate = |candidates: &mut [Subject]| {
            let mut steered: Vec<Option<Subject>> =
                candidates.iter().map(|it| steer(it.case()).map(Subject::edited)).collect();
            let pairs = candidates.iter_mut().zip(&mut steered);
            let mut subjects: Vec<&mut Subject> =
                pairs.map(|(plain, steered)| steered.as_mut().unwrap_or(plain)).collect();
            let judgements = match self.judge.judge_all(&mut subjects, config, rigour) {
                Err(EnvironmentError::Interrupted) => return Ok(Answer::Stop),
                judgements => judgements?,
            };
            let failing = |(index, judgement): (usize, Judgement)| {
                Some(Answer::Fails(index, judgement.into_defect_like(&symptom)?))
            };
            Ok(judgements.into_iter().enumerate().find_map(failing).unwrap_or(Answer::AllPass))
        };
        let (failing, finished) =
            Reducer { config, least_batch, predicate: &mut predicate }.reduce(dossier.failing.clone())?;
        (dossier.failing, dossier.reduction) = (failing, Reduction::Interrupted);
        if finished { Ok(()) } else { Err(EnvironmentError::Interrupted) }
    }

    /// Takes the evidence afresh, with a crash's stack and the wrong assembly. Returns whether the kernel still fails.
    pub(super) fn record(&mut self, dossier: &mut Dossier) -> Result<bool> {
        let (failing, config) = (&mut dossier.failing, dossier.config);
        let mut rigour = Rigour::to_repeat(&failing.defect);
        (rigour.compile.symbolize, rigour.compile.fresh_process) = (true, true);
        // The last candidate may have shared its module, and had a shorter time limit.
        let Some(defect) = self.judge.judge_case(&failing.case, config, rigour)?.into_defect_like(&failing.defect)
        else {
            dossier.reduction = Reduction::Flaky;
            return Ok(false);
        };
        failing.defect = defect;
        dossier.bad = listing(self.judge, &failing.case, config, None)?;
        Ok(true)
    }

    pub(super) fn blame(&mut self, dossier: &mut Dossier) -> Result<()> {
        let (failing, config) = (&dossier.failing, dossier.config);
        let blame = dossier.blame.insert(Blame::default());
        blame.pass = blame::pass(self.judge, failing, config)?;
        blame.configurations = blame::configurations(self.judge, failing, config)?;
        blame.releases = blame::releases(self.releases, failing, config);
        dossier.good = self.good_listing(failing, config, blame)?;
        Ok(())
    }

    /// The correct code that is nearest to the wrong one.
    fn good_listing(&mut self, failing: &Failing, config: Config, blame: &Blame) -> Result<Option<Listing>> {
        if failing.defect == Defect::DebugInfoChangesCode {
            return listing(self.judge, &failing.case, config.without_debug_info(), None);
        }
        if let Some(pass) = &blame.pass {
            let mut rigour = blame::brief(failing);
            rigour.compile.bisect_limit = Some(pass.limit - 1);
            if self.judge.judge_case(&failing.case, config, rigour)?.verdict() == Verdict::Pass {
                return listing(self.judge, &failing.case, config, Some(pass.limit - 1));
            }
        }
        let passing = blame.configurations.iter().filter(|trial| trial.verdict == Verdict::Pass).map(|trial| trial.on);
        if let Some(other) = passing.min_by_key(|other| (other.target != config.target, other.opt != config.opt)) {
            return listing(self.judge, &failing.case, other, None);
        }
        let release = blame.releases.iter().rev().find(|trial| trial.verdict == Verdict::Pass);
        let llvm =
            release.and_then(|trial| self.releases.all().iter().find(|llvm| llvm.version().to_string() == trial.on));
        llvm.map_or(Ok(None), |llvm| listing(&mut Judge::new(llvm), &failing.case, config, None))
    }
}

fn listing(judge: &mut Judge, case: &Case, config: Config, bisect_limit: Option<i32>) -> Result<Option<Listing>> {
    let version = judge.llvm().version();
    let text = print::kernel(&case.kernel, version.major);
    let options = Options { bisect_limit, time_limit: blame::BRIEF, ..Options::default() };
    let assembly = judge.compiler().compile(text.as_bytes(), config, Emit::Assembly, &options)?.outcome.into_result();
    let limit = bisect_limit.map(|limit| format!(", -opt-bisect-limit={limit}")).unwrap_or_default();
    let origin = format!("LLVM {version}, {config}{limit}");
    Ok(assembly.ok().map(|bytes| Listing { origin, text: String::from_utf8_lossy(&bytes).into_owned() }))
}
