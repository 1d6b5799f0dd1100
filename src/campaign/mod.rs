//! A campaign: batches of generated kernels, spread over threads, through the oracle and triage into the store.

mod feedback;
mod ledger;
mod libfuzzer;
mod matrix;
mod supply;
mod tally;
mod tester;

pub use feedback::Reach;
pub use libfuzzer::{Input, mutate_text, test_input};
pub use matrix::Matrix;
pub use supply::{CorpusCounts, generated};
pub use tally::{Counts, Summary, Tally};

use crate::compile::{Compiler, EnvironmentError};
use crate::store::{Store, StoreError};
use crate::triage::Releases;
use feedback::Feedback;
use ledger::Ledger;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use supply::Supply;
use tester::{Round, Tester};

/// Failures that are waiting when time is up get this much longer to be reduced.
const GRACE: Duration = Duration::from_secs(6);
/// For the coverage, which takes a few megabytes.
const SAVE_INTERVAL: Duration = Duration::from_secs(60);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

pub struct Plan {
    pub matrix: Matrix,
    pub seed: u64,
    pub time: Option<Duration>,
    pub kernels: Option<u64>,
    pub jobs: usize,
    pub out: PathBuf,
    pub reduce: bool,
    /// Without it there is no corpus, and what a batch knows of earlier ones does not depend on the number of jobs.
    pub feedback: bool,
    /// Files to replay, whose kernels join the corpus if they reach something new.
    pub seeds: Vec<PathBuf>,
    pub minimize: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum CampaignError {
    #[error(transparent)]
    Environment(#[from] EnvironmentError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("cannot start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

type Result<T> = std::result::Result<T, CampaignError>;

/// Ends early, with everything saved, if the LLVMs are given a deadline from outside.
pub fn run(plan: &Plan, mut progress: impl FnMut(&Summary)) -> Result<Summary> {
    let (start, llvms) = (Instant::now(), &plan.matrix.llvms);
    let end = plan.time.and_then(|time| start.checked_add(time));
    llvms.iter().for_each(|llvm| llvm.set_deadline(end.and_then(|end| end.checked_add(GRACE))));
    plan.matrix.verify()?;
    let store = Store::open(&plan.out)?;
    let ledger = &Ledger::open(store.clone(), llvms, Some(plan.seed), !plan.feedback)?;
    let feedback = &Feedback::new(llvms, true);
    let supply = &Supply::new(plan, feedback, &store)?;

    let schedule =
        &Schedule { plan, end, ledger, feedback, supply, releases: Releases::default(), next: AtomicU64::new(0) };
    let (sender, results) = mpsc::channel();
    let outcome = rayon::ThreadPoolBuilder::new().num_threads(plan.jobs).build()?.in_place_scope(|scope| {
        for sender in std::iter::repeat_n(sender, plan.jobs) {
            scope.spawn(move |_| {
                let _stop_on_panic = ledger::StopOnPanic(ledger);
                drop(sender.send(schedule.work()));
            });
        }
        let mut saved = start;
        loop {
            let outcome = match results.recv_timeout(PROGRESS_INTERVAL) {
                Ok(Err(CampaignError::Environment(EnvironmentError::Interrupted))) => Ok(()),
                Ok(outcome) => outcome,
                Err(RecvTimeoutError::Timeout) if saved.elapsed() > SAVE_INTERVAL => {
                    saved = Instant::now();
                    supply.save()
                }
                Err(RecvTimeoutError::Timeout) => ledger.flush_if_due().map(|()| progress(&ledger.summary())),
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            };
            if outcome.is_err() {
                ledger.stop();
                llvms.iter().for_each(|llvm| llvm.set_deadline(Some(Instant::now())));
                return outcome;
            }
        }
    });
    // What was found before an error is saved too.
    outcome.and(ledger.flush()).and(supply.save())?;
    Ok(Summary { elapsed: start.elapsed(), reach: feedback.reach(), corpus: supply.counts(), ..ledger.summary() })
}

struct Schedule<'a> {
    plan: &'a Plan,
    end: Option<Instant>,
    ledger: &'a Ledger,
    feedback: &'a Feedback,
    supply: &'a Supply<'a>,
    releases: Releases,
    next: AtomicU64,
}

impl Schedule<'_> {
    fn work(&self) -> Result<()> {
        let Plan { matrix, seed, .. } = self.plan;
        let mut tester = Tester::new(matrix, self.ledger, self.feedback, &self.releases, self.plan.reduce);
        let (size, mut reader) = (matrix.batch_size() as u64, Compiler::new(&matrix.llvms[0]));
        loop {
            let batch = self.next.fetch_add(1, Ordering::Relaxed);
            let indices = batch * size..((batch + 1) * size).min(self.plan.kernels.unwrap_or(u64::MAX));
            if indices.is_empty() {
                return Ok(());
            }
            let rotation = matrix::Rotation { seed: *seed, turn: batch };
            let round = Round { batch, first_kernel: indices.start, rotation, end: self.end };
            let (subjects, provenances) = self.supply.batch(indices, &mut reader)?;
            let tested = tester.test(subjects, round)?;
            self.supply.harvest(&tested, &provenances)?;
            if !tested.is_complete {
                return Ok(());
            }
        }
    }
}
