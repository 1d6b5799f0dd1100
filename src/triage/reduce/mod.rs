//! Shrinks a failing kernel while a predicate still holds.
//!
//! The result is the last candidate that the predicate accepted, so stopping early loses nothing. It depends on
//! the predicate's answers alone, not on how candidates were grouped.

mod cost;
mod cut;
mod edit;
mod input;
mod passes;
mod symbols;

#[cfg(test)]
mod tests;

use crate::compile::Config;
use crate::ir::Case;
use crate::oracle::{Defect, Subject};
use cost::Cost;
use edit::Edit;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;

/// A kernel with one launch at most, and how it fails.
#[derive(Clone, Debug)]
pub struct Failing {
    pub case: Case,
    pub defect: Defect,
}

pub enum Answer {
    /// The first of the candidates that still fails, and how.
    Fails(usize, Defect),
    AllPass,
    /// Time is up.
    Stop,
}

pub struct Reducer<'a, E> {
    pub config: Config,
    /// The fewest candidates to ask about at once: more for a compiler that is slow to start.
    pub least_batch: usize,
    pub predicate: &'a mut dyn FnMut(&mut [Subject]) -> Result<Answer, E>,
}

/// Beyond this, candidates share no more of a compile's fixed cost.
const LARGEST_BATCH: usize = 32;

struct Progress {
    best: Failing,
    cost: Cost,
    /// A kernel that was defined stays so. One that never was, as a user's crash may be, need not become so.
    must_be_defined: bool,
    /// It ends soon, so a candidate that does not can be given up early.
    is_brief: bool,
    /// Unoptimized code can fail on an unused value. Dead code then goes one instruction at a time.
    needs_dead_code: bool,
    rejected: FxHashSet<u64>,
}

impl<E> Reducer<'_, E> {
    /// Returns the smallest failing kernel found, and whether the reduction ran to its end.
    pub fn reduce(&mut self, mut start: Failing) -> Result<(Failing, bool), E> {
        let failing_launch = start.defect.run().map_or(0, |run| run.launch);
        start.case.launches = start.case.launches.into_iter().skip(failing_launch).take(1).collect();
        if let Defect::WrongResult { run, .. } | Defect::IllegalExecution { run, .. } = &mut start.defect {
            run.launch = 0;
        }
        let is_brief = Subject::edited(start.case.clone()).is_defined(self.config);
        let must_be_defined = is_brief || Subject::new(start.case.clone()).is_defined(self.config);
        let mut progress = Progress {
            cost: Cost::of(&start.case),
            best: start,
            must_be_defined,
            is_brief,
            needs_dead_code: false,
            rejected: FxHashSet::default(),
        };
        loop {
            let before = progress.cost;
            for pass in passes::PASSES {
                if !self.run_pass(*pass, &mut progress)? {
                    return Ok((progress.best, false));
                }
                progress.needs_dead_code = has_dead_code(&progress.best.case);
            }
            if progress.cost == before {
                return Ok((progress.best, true));
            }
        }
    }

    /// Returns false if told to stop.
    fn run_pass(&mut self, pass: passes::Pass, progress: &mut Progress) -> Result<bool, E> {
        // Trying each edit once keeps a pass linear. What a later success makes possible, the next round finds.
        let mut tried: FxHashSet<Edit> = FxHashSet::default();
        let mut edits = self.edits(pass, &progress.best).into_iter();
        let mut batch = self.least_batch;
        loop {
            // `settled` also holds the edits that need no question, in their places, so that it matters to no later
            // choice where a batch ended. `places` has each candidate's index in it.
            let (mut candidates, mut places, mut settled) = (Vec::new(), Vec::new(), Vec::<(Edit, u64)>::new());
            while candidates.len() < batch
                && let Some(edit) = edits.find(|edit| !tried.contains(edit) && settled.iter().all(|it| it.0 != *edit))
            {
                let Some(case) = progress.simpler(&edit) else { continue };
                let fingerprint = FxBuildHasher.hash_one((&case.kernel, &case.launches));
                let is_new = !progress.rejected.contains(&fingerprint) && settled.iter().all(|it| it.1 != fingerprint);
                if let Some(candidate) = is_new.then(|| progress.candidate(case, self.config)).flatten() {
                    candidates.push(candidate);
                    places.push(settled.len());
                }
                settled.push((edit, fingerprint));
            }
            if candidates.is_empty() {
                progress.rejected.extend(settled.iter().map(|it| it.1));
                return Ok(true);
            }
            batch = LARGEST_BATCH.min(batch * 2);
            match (self.predicate)(&mut candidates)? {
                Answer::Stop => return Ok(false),
                Answer::AllPass => {}
                Answer::Fails(index, defect) => {
                    let case = candidates.swap_remove(index).into_case();
                    (progress.cost, progress.best) = (Cost::of(&case), Failing { case, defect });
                    settled.truncate(places[index]);
                    edits = self.edits(pass, &progress.best).into_iter();
                    batch = self.least_batch;
                }
            }
            for (edit, fingerprint) in settled {
                tried.insert(edit);
                progress.rejected.insert(fingerprint);
            }
        }
    }

    fn edits(&self, pass: passes::Pass, best: &Failing) -> Vec<Edit> {
        pass(&passes::Context::new(best, self.config))
    }
}

impl Progress {
    /// The best case after an edit, if that applies and lowers the cost.
    fn simpler(&self, edit: &Edit) -> Option<Case> {
        let mut case = self.best.case.clone();
        edit.apply(&mut case, self.needs_dead_code)?;
        (Cost::of(&case) < self.cost).then_some(case)
    }

    /// `None` if the edit has brought a fault of the kernel's own, which would pass for the compiler's.
    fn candidate(&self, case: Case, config: Config) -> Option<Subject> {
        let misuses_registers = |case: &Case| case.kernel.divergent_in_scalar_register().is_some();
        if misuses_registers(&case) && !misuses_registers(&self.best.case) {
            return None;
        }
        let mut subject = if self.is_brief { Subject::edited(case) } else { Subject::new(case) };
        (!self.must_be_defined || subject.is_defined(config)).then_some(subject)
    }
}

fn has_dead_code(case: &Case) -> bool {
    let mut kernel = case.kernel.clone();
    kernel.remove_dead_code();
    kernel.size() < case.kernel.size()
}
