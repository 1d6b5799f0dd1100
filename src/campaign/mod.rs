//! A campaign: batches of generated kernels, spread over threads, through the oracle and triage into the store.

mod ledger;
mod libfuzzer;
mod matrix;
mod tally;
mod tester;

pub use libfuzzer::test_recipe;
pub use matrix::Matrix;
pub use tally::{Counts, Summary, Tally};

use crate::compile::EnvironmentError;
use crate::generate::Recipe;
use crate::store::{Store, StoreError};
use crate::triage::Releases;
use ledger::Ledger;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use tester::{Round, Tester};

/// Failures that are waiting when time is up get this much longer to be reduced.
const GRACE: Duration = Duration::from_secs(6);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

pub struct Plan {
    pub matrix: Matrix,
    pub seed: u64,
    pub time: Option<Duration>,
    pub kernels: Option<u64>,
    pub jobs: usize,
    pub out: PathBuf,
    pub reduce: bool,
    /// Without it, what a batch knows of earlier ones does not depend on the number of jobs or on timing.
    pub feedback: bool,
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
    let start = Instant::now();
    plan.matrix.verify()?;
    let ledger = Ledger::open(Store::open(&plan.out)?, &plan.matrix.llvms, Some(plan.seed), !plan.feedback)?;
    let end = plan.time.and_then(|time| start.checked_add(time));
    plan.matrix.llvms.iter().for_each(|llvm| llvm.set_deadline(end.map(|end| end + GRACE)));

    let schedule = Schedule { plan, end, ledger: &ledger, releases: Releases::default(), next: AtomicU64::new(0) };
    let (sender, results) = mpsc::channel();
    rayon::ThreadPoolBuilder::new()
        .num_threads(plan.jobs)
        .build()?
        .in_place_scope(|scope| {
            for sender in std::iter::repeat_n(sender, plan.jobs) {
                let schedule = &schedule;
                scope.spawn(move |_| {
                    let _stop_on_panic = ledger::StopOnPanic(schedule.ledger);
                    drop(sender.send(schedule.work()));
                });
            }
            loop {
                let outcome = match results.recv_timeout(PROGRESS_INTERVAL) {
                    Ok(outcome) => outcome,
                    Err(RecvTimeoutError::Timeout) => ledger.flush_if_due().map(|()| progress(&ledger.summary())),
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                };
                if outcome.is_err() {
                    ledger.stop();
                    plan.matrix.llvms.iter().for_each(|llvm| llvm.set_deadline(Some(Instant::now())));
                    return outcome;
                }
            }
        })
        // What was found before an error is saved too.
        .and(ledger.flush())?;
    Ok(ledger.summary())
}

struct Schedule<'a> {
    plan: &'a Plan,
    end: Option<Instant>,
    ledger: &'a Ledger,
    releases: Releases,
    next: AtomicU64,
}

impl Schedule<'_> {
    fn work(&self) -> Result<()> {
        let Plan { matrix, seed, .. } = self.plan;
        let mut tester = Tester::new(matrix, self.ledger, &self.releases, self.plan.reduce);
        let (size, capabilities) = (matrix.batch_size() as u64, matrix.capabilities());
        loop {
            let batch = self.next.fetch_add(1, Ordering::Relaxed);
            let indices = batch * size..((batch + 1) * size).min(self.plan.kernels.unwrap_or(u64::MAX));
            if indices.is_empty() {
                return Ok(());
            }
            let cases = indices.clone().map(|index| Recipe::from_seed(*seed, index).lower(&capabilities)).collect();
            let round = Round {
                batch,
                first_kernel: indices.start,
                rotation: matrix::Rotation { seed: *seed, turn: batch },
                end: self.end,
            };
            if !tester.test(cases, round)?.is_complete {
                return Ok(());
            }
        }
    }
}
