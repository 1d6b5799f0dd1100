//! Where a batch's kernels come from: files to replay, mutants of the corpus, and the generator.

use super::feedback::{FORM, Feedback, NOVEL};
use super::tester::Tested;
use super::{Plan, Result};
use crate::compile::{Compiler, Config, OptLevel};
use crate::generate::{self, Capabilities, Recipe};
use crate::oracle::{FileError, FileKernel, Inputs, KernelFile, Subject};
use crate::store::{CorpusFolder, Store};
use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// About 200 MB. Past it a campaign goes on mutating, but keeps nothing more.
const LARGEST_CORPUS: usize = 4096;
/// A larger kernel would cost as much as a whole batch.
const LARGEST_KERNEL: usize = 1000;
/// Of each file, since a lit test can hold hundreds that differ in little.
const MOST_KERNELS_A_FILE: usize = 16;
/// For a file that states no launch.
const INPUTS_A_SEED: usize = 8;
/// Reading a parent costs a twentieth of testing one mutant.
const MUTANTS_A_PARENT: usize = 3;
/// The mutants' share of a batch follows their share of what is new, within these bounds.
const MUTANT_SHARE: Range<f64> = 0.1..0.7;
/// Poison flags cost a run of the reference, and stop some combines as they start others.
const FLAGGED_PERCENT: u32 = 15;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Provenance {
    Generated,
    Mutant,
    Seed,
    Corpus(PathBuf),
}

pub(super) struct Supply<'a> {
    plan: &'a Plan,
    feedback: &'a Feedback,
    /// `None` without feedback.
    folder: Option<CorpusFolder>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    parents: Vec<PathBuf>,
    /// Taken from the end.
    to_replay: Vec<(PathBuf, Provenance)>,
    /// The recent share of generated kernels, and of mutants, that were new.
    yields: [f64; 2],
    counts: CorpusCounts,
    /// Hashes of the corpus kernels replayed so far. Noise in LLVM's blocks can credit even an exact repeat.
    replayed: FxHashSet<u64>,
}

#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct CorpusCounts {
    pub size: usize,
    pub added: usize,
    pub removed: usize,
    pub mutants: usize,
    pub replayed: usize,
    /// Files that do not parse, or hold no kernel that can be judged.
    pub skipped_files: usize,
    pub files_left_to_replay: usize,
}

/// A generated kernel as a campaign and `gen` have it.
pub fn generated(seed: u64, index: u64, capabilities: &Capabilities) -> (crate::ir::Case, generate::Features) {
    let recipe = Recipe::from_seed(seed, index);
    let (mut case, features) = recipe.lower_with_features(capabilities);
    if recipe.salt() % 100 < FLAGGED_PERCENT {
        generate::add_flags(&mut case, recipe.salt().into(), capabilities);
    }
    (case, features)
}

impl<'a> Supply<'a> {
    pub fn new(plan: &'a Plan, feedback: &'a Feedback, store: &Store) -> Result<Supply<'a>> {
        let folder = plan.feedback.then(|| store.corpus()).transpose()?;
        let mut state = State { yields: [1.0; 2], ..State::default() };
        state.to_replay.extend(plan.seeds.iter().rev().map(|file| (file.clone(), Provenance::Seed)));
        if let Some(folder) = &folder {
            state.parents = folder.files()?;
            if plan.minimize || !feedback.resume(folder.path()) {
                let mut files = state.parents.clone();
                // The smallest gets the credit for what several reach.
                files.sort_by_cached_key(|file| std::cmp::Reverse(file.metadata().map_or(0, |file| file.len())));
                state.to_replay.extend(files.into_iter().map(|file| (file.clone(), Provenance::Corpus(file))));
            }
        }
        Ok(Supply { plan, feedback, folder, state: Mutex::new(state) })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One kernel for each index.
    pub fn batch(&self, indices: Range<u64>, compiler: &mut Compiler) -> Result<(Vec<Subject>, Vec<Provenance>)> {
        let (size, capabilities) = ((indices.end - indices.start) as usize, self.plan.matrix.capabilities());
        let mut rng = Rng::with_seed(self.plan.seed ^ indices.start.rotate_left(32));
        let mut batch = Vec::with_capacity(size);
        // Fresh kernels would take the credit from a corpus that is being minimized.
        let room = if self.plan.minimize { size } else { size.div_ceil(2) };
        while batch.len() < room
            && let Some((file, provenance)) = { self.state().to_replay.pop() }
        {
            let subjects = self.read(&file, compiler)?;
            self.state().counts.skipped_files += usize::from(subjects.is_empty());
            batch.extend(subjects.into_iter().take(size - batch.len()).map(|subject| (subject, provenance.clone())));
        }

        let mut donor: Option<Subject> = None;
        for file in self.parents(size - batch.len(), &mut rng) {
            let Some(parent) = self.read(&file, compiler)?.pop() else { continue };
            let other = donor.as_ref().unwrap_or(&parent).case();
            let mutants = (0..MUTANTS_A_PARENT)
                .filter_map(|_| generate::mutate(parent.case(), other, rng.u64(..), &capabilities));
            let mutants = mutants.filter_map(|mutant| self.if_testable(Subject::edited(mutant)));
            batch.extend(mutants.map(|mutant| (mutant, Provenance::Mutant)));
            donor = Some(parent);
        }

        for index in indices.skip(batch.len()) {
            let (case, features) = generated(self.plan.seed, index, &capabilities);
            self.feedback.note(features);
            batch.push((Subject::new(case), Provenance::Generated));
        }
        Ok(batch.into_iter().unzip())
    }

    /// Later entries are drawn more often: they lie at the edge of what has been reached.
    fn parents(&self, room: usize, rng: &mut Rng) -> Vec<PathBuf> {
        let State { parents, yields: [generated, mutated], .. } = &*self.state();
        let share = (mutated / (generated + mutated + f64::EPSILON)).clamp(MUTANT_SHARE.start, MUTANT_SHARE.end);
        let count = ((room as f64 * share) as usize / MUTANTS_A_PARENT).min(parents.len());
        (0..count).map(|_| parents[rng.usize(..parents.len()).max(rng.usize(..parents.len()))].clone()).collect()
    }

    fn read(&self, path: &Path, compiler: &mut Compiler) -> Result<Vec<Subject>> {
        let file = match KernelFile::load(compiler, path, None, Inputs::UnlessStated(INPUTS_A_SEED)) {
            Ok(file) => file,
            Err(FileError::Input(_)) => return Ok(Vec::new()),
            Err(FileError::Environment(error)) => return Err(error.into()),
        };
        let is_small =
            |kernel: &&FileKernel| kernel.imported.kernel.as_ref().is_ok_and(|kernel| kernel.size() <= LARGEST_KERNEL);
        // A promise that the reference cannot check is gone from our print of the kernel, so none can mislead.
        let cases = file.kernels.iter().filter(is_small).filter_map(|kernel| kernel.case(self.first_config()).ok());
        let is_stored = self.folder.as_ref().is_some_and(|folder| path.starts_with(folder.path()));
        let subjects =
            cases.map(Subject::edited).filter_map(|it| if is_stored { Some(it) } else { self.if_testable(it) });
        Ok(subjects.take(MOST_KERNELS_A_FILE).collect())
    }

    fn first_config(&self) -> Config {
        Config::new(self.plan.matrix.targets[0], self.plan.matrix.isels[0], OptLevel::O2)
    }

    fn if_testable(&self, mut subject: Subject) -> Option<Subject> {
        let mut configs = self.plan.matrix.targets.iter().map(|&target| Config { target, ..self.first_config() });
        configs.all(|config| subject.has_something_to_compare(config)).then_some(subject)
    }

    /// Keeps what was new. A kernel that failed is left out, since its mutants would mostly fail the same way.
    pub fn harvest(&self, tested: &Tested, provenances: &[Provenance]) -> Result<()> {
        // About the last ten batches count.
        const MEMORY: f64 = 160.0;
        for (kernel, provenance) in tested.kernels.iter().zip(provenances) {
            let (is_novel, mut state) = (kernel.score >= NOVEL, self.state());
            match provenance {
                Provenance::Generated | Provenance::Mutant => {
                    let is_mutant = usize::from(*provenance == Provenance::Mutant);
                    state.counts.mutants += is_mutant;
                    state.yields[is_mutant] += (f64::from(u8::from(is_novel)) - state.yields[is_mutant]) / MEMORY;
                }
                Provenance::Seed | Provenance::Corpus(_) => state.counts.replayed += 1,
            }
            let Some(folder) = &self.folder else { continue };
            let is_stored = matches!(provenance, Provenance::Corpus(_));
            let is_repeat = is_stored && !state.replayed.insert(FxBuildHasher.hash_one(&kernel.case.kernel));
            match provenance {
                Provenance::Corpus(file)
                    if self.plan.minimize && (kernel.score < FORM || is_repeat) && tested.is_complete =>
                {
                    folder.remove(file)?;
                    state.parents.retain(|parent| parent != file);
                    state.counts.removed += 1;
                }
                Provenance::Corpus(_) => {}
                _ if is_novel && !kernel.failed && state.parents.len() < LARGEST_CORPUS => {
                    drop(state);
                    let file = folder.add(&kernel.case, self.plan.matrix.capabilities().llvm_major)?;
                    let mut state = self.state();
                    state.parents.push(file);
                    state.counts.added += 1;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn save(&self) -> Result<()> {
        // Until the corpus has been replayed, the coverage is not all that it stands for.
        let is_whole = self.state().to_replay.iter().all(|(_, provenance)| *provenance == Provenance::Seed);
        self.folder.as_ref().filter(|_| is_whole).map_or(Ok(()), |folder| self.feedback.save(folder.path()))
    }

    pub fn counts(&self) -> CorpusCounts {
        let state = self.state();
        CorpusCounts { size: state.parents.len(), files_left_to_replay: state.to_replay.len(), ..state.counts }
    }
}
