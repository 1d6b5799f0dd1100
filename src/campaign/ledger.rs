//! What all of a campaign's threads know, and the one place where findings reach the store.
//!
//! Normally a batch shares what it learns at once. In lockstep, batches are entered in order and each starts from
//! the state after a fixed earlier one, so that the outcome does not depend on the number of threads.

use super::{Result, Summary, Tally};
use crate::compile::Llvm;
use crate::store::{Finding, Origin, Store};
use crate::triage::{Known, Reduction, Sighting};
use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Findings are written at once; their hit counts and rules at this interval.
const FLUSH_INTERVAL: Duration = Duration::from_secs(10);
/// In lockstep, no more batches than this are under way.
const LONGEST_LAG: u64 = 256;

/// One for each LLVM.
type Knowledge = Arc<Vec<Known>>;

pub(super) struct Ledger {
    store: Store,
    versions: Vec<String>,
    /// `None` under `cargo fuzz`.
    seed: Option<u64>,
    lockstep: bool,
    start: Instant,
    state: Mutex<State>,
    advanced: Condvar,
}

/// What one batch knows, and has yet to enter.
pub(super) struct Entry {
    batch: u64,
    pub known: Knowledge,
    pub tally: Tally,
    /// With the index of their LLVM.
    pub sightings: Vec<(usize, Sighting)>,
}

struct State {
    known: Knowledge,
    tally: Tally,
    seen: BTreeMap<String, Seen>,
    flushed: Instant,
    is_stopped: bool,
    /// In lockstep: the knowledge after so many batches, and the entries that wait for earlier ones.
    history: BTreeMap<u64, Knowledge>,
    waiting: BTreeMap<u64, Entry>,
}

struct Seen {
    finding: Finding,
    hits: u64,
    unsaved_hits: u64,
}

impl Entry {
    pub fn known_mut(&mut self, llvm: usize) -> &mut Known {
        &mut Arc::make_mut(&mut self.known)[llvm]
    }
}

/// The batches that must have been entered before this one begins. Early on, when nearly every failure is new,
/// the lag is short; it grows so that many cores can work.
fn prerequisite(batch: u64) -> u64 {
    batch.saturating_sub((batch / 4).clamp(2, LONGEST_LAG))
}

impl Ledger {
    pub fn open(store: Store, llvms: &[Llvm], seed: Option<u64>, lockstep: bool) -> Result<Ledger> {
        let versions: Vec<String> = llvms.iter().map(|llvm| llvm.version().to_string()).collect();
        let mut known = vec![Known::default(); llvms.len()];
        // An unfinished finding is left unknown, so that its next hit finishes it.
        for finding in store.findings()?.iter().filter(|finding| finding.reduction == Reduction::Reduced) {
            for (known, version) in known.iter_mut().zip(&versions) {
                let steering = finding.steering.get(version).cloned().unwrap_or_default();
                known.remember(&finding.signature.id, finding.signature.rank, &steering);
            }
        }
        let (known, start) = (Arc::new(known), Instant::now());
        let (tally, seen, waiting) = Default::default();
        let history = BTreeMap::from([(0, known.clone())]);
        let state = Mutex::new(State { known, tally, seen, flushed: start, is_stopped: false, history, waiting });
        Ok(Ledger { store, versions, seed, lockstep, start, state, advanced: Condvar::new() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` once the campaign has been stopped.
    pub fn begin(&self, batch: u64) -> Option<Entry> {
        let must_wait =
            |state: &mut State| self.lockstep && !state.is_stopped && !state.history.contains_key(&prerequisite(batch));
        let state = self.advanced.wait_while(self.state(), must_wait).unwrap_or_else(PoisonError::into_inner);
        if state.is_stopped {
            return None;
        }
        let known = if self.lockstep { &state.history[&prerequisite(batch)] } else { &state.known };
        Some(Entry { batch, known: known.clone(), tally: Tally::default(), sightings: Vec::new() })
    }

    /// Trades news with the other batches, unless in lockstep.
    pub fn share(&self, entry: &mut Entry) -> Result<()> {
        if !self.lockstep {
            let mut state = self.state();
            self.enter(&mut state, entry)?;
            entry.known = state.known.clone();
        }
        Ok(())
    }

    pub fn end(&self, mut entry: Entry) -> Result<()> {
        let mut state = self.state();
        if !self.lockstep {
            return self.enter(&mut state, &mut entry);
        }
        state.waiting.insert(entry.batch, entry);
        while let Some(&entered) = state.history.keys().next_back()
            && let Some(mut entry) = state.waiting.remove(&entered)
        {
            self.enter(&mut state, &mut entry)?;
            let known = state.known.clone();
            state.history.insert(entered + 1, known);
            state.history.retain(|&batches, _| batches >= prerequisite(entered + 1));
        }
        self.advanced.notify_all();
        Ok(())
    }

    fn enter(&self, state: &mut State, entry: &mut Entry) -> Result<()> {
        state.tally.add(&std::mem::take(&mut entry.tally));
        for (llvm, sighting) in entry.sightings.drain(..) {
            let origin = self.seed.map_or(Origin::CargoFuzz, |seed| Origin::Campaign {
                seed,
                kernel: sighting.kernel,
                seconds: self.start.elapsed().as_secs(),
            });
            let finding = match (&sighting.dossier, state.seen.remove(&sighting.id)) {
                (Some(dossier), seen) => {
                    (self.store.save(dossier, origin)?, seen.map(|seen| (seen.hits, seen.unsaved_hits)))
                }
                (None, Some(seen)) => (seen.finding, Some((seen.hits, seen.unsaved_hits))),
                (None, None) => (Finding::read(&self.store.folder(&sighting.id))?, None),
            };
            let (finding, (hits, unsaved_hits)) = (finding.0, finding.1.unwrap_or_default());
            state.seen.insert(sighting.id.clone(), Seen { finding, hits: hits + 1, unsaved_hits: unsaved_hits + 1 });
            Arc::make_mut(&mut state.known)[llvm].absorb(&sighting);
        }
        Ok(())
    }

    pub fn stop(&self) {
        self.state().is_stopped = true;
        self.advanced.notify_all();
    }

    pub fn flush_if_due(&self) -> Result<()> {
        if self.state().flushed.elapsed() < FLUSH_INTERVAL { Ok(()) } else { self.flush() }
    }

    pub fn flush(&self) -> Result<()> {
        let state = &mut *self.state();
        for (id, seen) in state.seen.iter_mut().filter(|(_, seen)| seen.unsaved_hits > 0) {
            seen.finding = self.store.update(id, |finding| {
                finding.hits += seen.unsaved_hits;
                for (known, version) in state.known.iter().zip(&self.versions) {
                    if let Some(steering) = known.steering(id).filter(|steering| !steering.scopes.is_empty()) {
                        finding.steering.entry(version.clone()).or_default().merge(steering);
                    }
                }
            })?;
            seen.unsaved_hits = 0;
        }
        state.flushed = Instant::now();
        Ok(())
    }

    pub fn summary(&self) -> Summary {
        let state = self.state();
        let mut findings: Vec<_> =
            state.seen.iter().map(|(id, seen)| (seen.finding.clone(), self.store.folder(id), seen.hits)).collect();
        findings.sort_by(|a, b| a.0.by_rank(&b.0));
        let avoided = state.known.iter().flat_map(Known::avoidances).collect();
        Summary { elapsed: self.start.elapsed(), tally: state.tally.clone(), findings, avoided, ..Summary::default() }
    }
}

/// Releases the threads that would otherwise wait for a batch that will never be entered.
pub(super) struct StopOnPanic<'a>(pub &'a Ledger);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.stop();
        }
    }
}
