//! One thread's work on one batch: steer, compile for each configuration, judge, and triage what fails.

use super::Result;
use super::feedback::{Feedback, NOVEL};
use super::ledger::{Entry, Ledger};
use super::matrix::{Matrix, Rotation};
use crate::compile::{Config, EnvironmentError, Options};
use crate::ir::Case;
use crate::oracle::{Judge, Judgement, Rigour, Subject, Verdict};
use crate::triage::reduce::Failing;
use crate::triage::steering::{self, Rule};
use crate::triage::{Investigator, Known, Releases, Triage};
use std::sync::Arc;
use std::time::Instant;

/// One batch in this many is not steered round wrong code, so that a bug which shares its shape with a known one can still show.
/// It is odd so that it meets every level.
pub(super) const UNSTEERED_PERIOD: u64 = 17;

pub(super) struct Tester<'a> {
    matrix: &'a Matrix,
    ledger: &'a Ledger,
    feedback: &'a Feedback,
    releases: &'a Releases,
    reduce: bool,
    judges: Vec<Judge>,
}

#[derive(Clone, Copy)]
pub(super) struct Round {
    pub batch: u64,
    pub first_kernel: u64,
    pub rotation: Rotation,
    pub end: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Tested {
    /// False if the campaign ended first.
    pub is_complete: bool,
    /// The id of each bug that was seen, and whether it was new.
    pub seen: Vec<(String, bool)>,
    pub kernels: Vec<TestedKernel>,
    /// Every instruction form and every new block, hashed with the selector. Only for a batch of one.
    pub signals: Vec<u32>,
}

pub(super) struct TestedKernel {
    pub case: Arc<Case>,
    /// How much it was the first to reach.
    pub score: u32,
    pub failed: bool,
}

/// A batch's kernels, and their rewritings for each set of rules in use.
struct Subjects {
    plain: Vec<Subject>,
    steered: Vec<(Vec<Rule>, Vec<Option<Subject>>)>,
}

impl Subjects {
    /// Each with whether it was rewritten.
    fn under<'s>(&'s mut self, rules: Vec<Rule>, config: Config) -> (Vec<&'s mut Subject>, Vec<bool>) {
        let index = self.steered.iter().position(|known| known.0 == rules).unwrap_or_else(|| {
            let steered =
                self.plain.iter().map(|plain| steering::apply(&rules, plain.case()).map(Subject::edited)).collect();
            self.steered.push((rules, steered));
            self.steered.len() - 1
        });
        let pairs = self.plain.iter_mut().zip(&mut self.steered[index].1);
        let choose = |(plain, steered): (&'s mut Subject, &'s mut Option<Subject>)| {
            // Removing an instruction can bring undefined behaviour, or leave nothing.
            let defined =
                steered.as_mut().and_then(|steered| steered.has_something_to_compare(config).then_some(steered));
            defined.map_or((plain, false), |steered| (steered, true))
        };
        pairs.map(choose).unzip()
    }
}

impl<'a> Tester<'a> {
    pub fn new(
        matrix: &'a Matrix,
        ledger: &'a Ledger,
        feedback: &'a Feedback,
        releases: &'a Releases,
        reduce: bool,
    ) -> Tester<'a> {
        Tester { matrix, ledger, feedback, releases, reduce, judges: matrix.llvms.iter().map(Judge::new).collect() }
    }

    pub fn test(&mut self, plain: Vec<Subject>, round: Round) -> Result<Tested> {
        let kernels =
            plain.iter().map(|subject| TestedKernel { case: subject.case().clone(), score: 0, failed: false });
        let mut tested = Tested { kernels: kernels.collect(), ..Tested::default() };
        let Some(mut entry) = self.ledger.begin(round.batch) else { return Ok(tested) };
        let mut subjects = Subjects { plain, steered: Vec::new() };
        let configs = self.matrix.rotated(round.rotation);
        let mut work =
            configs.iter().flat_map(|&config| (0..self.matrix.llvms.len()).map(move |llvm| (llvm, config))).enumerate();
        let outcome = work.try_for_each(|(index, (llvm, (config, verify)))| {
            if round.end.is_some_and(|end| Instant::now() >= end) {
                return Err(EnvironmentError::Interrupted.into());
            }
            self.test_config(&mut subjects, (llvm, config, verify), round, &mut entry, &mut tested)?;
            entry.tally.kernels += if index == 0 { subjects.plain.len() as u64 } else { 0 };
            self.ledger.share(&mut entry)
        });
        self.ledger.end(entry)?;
        match outcome {
            Err(super::CampaignError::Environment(EnvironmentError::Interrupted)) => Ok(tested),
            outcome => outcome.map(|()| Tested { is_complete: true, ..tested }),
        }
    }

    fn test_config(
        &mut self,
        subjects: &mut Subjects,
        (llvm, config, verify): (usize, Config, bool),
        round: Round,
        entry: &mut Entry,
        tested: &mut Tested,
    ) -> Result<()> {
        let start = Instant::now();
        let known: &Known = &entry.known[llvm];
        let config = Config {
            variants: config.variants.iter().filter(|&it| !known.is_unusable(it, config)).collect(),
            ..config
        };
        let is_audit = round.batch % UNSTEERED_PERIOD == UNSTEERED_PERIOD - 1;
        let (subjects, steered) = subjects.under(known.rules(config, is_audit), config);
        // LLVM is right to refuse an intrinsic that the target lacks.
        let suited =
            subjects.into_iter().enumerate().filter(|(_, it)| it.case().kernel.suits(config.target.generation));
        let (slots, mut subjects): (Vec<usize>, Vec<_>) = suited.unzip();
        entry.tally.by_config.entry((llvm, config.target, config.isel)).or_default().unsuited +=
            (steered.len() - slots.len()) as u64;
        let rigour = Rigour { compile: Options { verify, coverage: true, ..Options::default() }, ..Rigour::default() };
        let judge = &mut self.judges[llvm];
        let judgements = judge.judge_all(&mut subjects, config, rigour)?;
        let (forms, blocks) = (judge.take_forms(), judge.compiler().take_new_blocks());
        let scores = self.feedback.credit((llvm, config), &forms, &blocks, subjects.len());
        for ((judgement, &slot), score) in judgements.iter().zip(&slots).zip(&scores) {
            entry.tally.record((llvm, config.target, config.isel), judgement, steered[slot]);
            tested.kernels[slot].score += score;
            tested.kernels[slot].failed |= judgement.verdict() != Verdict::Pass;
        }
        if subjects.len() == 1 {
            let blocks = blocks.iter().filter(|_| scores[0] >= NOVEL).map(|new| new.block.0);
            tested
                .signals
                .extend(forms.iter().map(|(_, form)| form.hash.rotate_left(config.isel as u32)).chain(blocks));
        }
        entry.tally.testing += start.elapsed();

        for ((judgement, subject), slot) in judgements.into_iter().zip(subjects).zip(slots) {
            let kernel = round.first_kernel + slot as u64;
            let Judgement::Defect(defect) = judgement else { continue };
            let start = Instant::now();
            let investigator = Investigator { judge, releases: self.releases };
            let mut triage = Triage { investigator, known: entry.known_mut(llvm), reduce: self.reduce };
            let sightings =
                triage.examine(Failing { case: Case::clone(subject.case()), defect: *defect }, config, kernel)?;
            let is_news = sightings.iter().any(|sighting| sighting.dossier.is_some());
            *if is_news { &mut entry.tally.on_new_bugs } else { &mut entry.tally.on_repeats } += start.elapsed();
            tested.seen.extend(sightings.iter().map(|sighting| (sighting.id.clone(), sighting.dossier.is_some())));
            entry.sightings.extend(sightings.into_iter().map(|sighting| (llvm, sighting)));
            self.ledger.share(entry)?;
        }
        Ok(())
    }
}
