//! What a campaign has done so far.

use crate::compile::Isel;
use crate::oracle::{Judgement, Verdict};
use crate::store::Finding;
use crate::target::Target;
use crate::triage::Avoidance;
use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::path::PathBuf;
use std::time::Duration;

/// More than this share of inconclusive runs, in percent, and a campaign without findings is not green.
const MOST_INCONCLUSIVE: u64 = 5;
const MOST_REASONS: usize = 100;

/// In (kernel, configuration) pairs. The work of triage is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counts {
    pub compiles: u64,
    pub compared: u64,
    pub inconclusive: u64,
    pub failed: u64,
    /// Rewritten to miss a known bug before they were compiled.
    pub steered: u64,
    /// Not compiled, because they call an intrinsic that the target lacks.
    pub unsuited: u64,
    /// Over the pairs that passed.
    pub lanes: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub kernels: u64,
    /// By the LLVM's index in the matrix.
    pub by_config: BTreeMap<(usize, Target, Isel), Counts>,
    pub inconclusive_reasons: BTreeMap<String, u64>,
    /// Summed over the jobs, as are the next two.
    pub testing: Duration,
    /// Triage that ended in a new finding.
    pub on_new_bugs: Duration,
    pub on_repeats: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub elapsed: Duration,
    pub tally: Tally,
    /// Those that this campaign ran into, by rank, each with its folder and this campaign's hits.
    pub findings: Vec<(Finding, PathBuf, u64)>,
    pub avoided: Vec<Avoidance>,
    /// These two are filled in only at the end.
    pub reach: super::Reach,
    pub corpus: super::CorpusCounts,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.compiles += other.compiles;
        self.compared += other.compared;
        self.inconclusive += other.inconclusive;
        self.failed += other.failed;
        self.steered += other.steered;
        self.unsuited += other.unsuited;
        self.lanes += other.lanes;
    }
}

impl Tally {
    pub(super) fn record(&mut self, place: (usize, Target, Isel), judgement: &Judgement, is_steered: bool) {
        let verdict = judgement.verdict();
        *self.by_config.entry(place).or_default() += Counts {
            compiles: 1,
            compared: matches!(verdict, Verdict::Pass | Verdict::WrongResult | Verdict::IllegalExecution).into(),
            inconclusive: (verdict == Verdict::Inconclusive).into(),
            failed: judgement.defect().is_some().into(),
            steered: is_steered.into(),
            unsuited: 0,
            lanes: if let Judgement::Pass(agreement) = judgement { agreement.lanes } else { 0 },
        };
        if let Judgement::Inconclusive(reason) = judgement {
            // The place in the kernel would make every reason unique.
            let kind = [", in lane ", " at value ", " at the end of "]
                .iter()
                .fold(reason.as_str(), |text, place| text.split(place).next().unwrap_or(text));
            self.count_reason(kind, 1);
        }
    }

    fn count_reason(&mut self, reason: &str, count: u64) {
        let has_room = self.inconclusive_reasons.len() < MOST_REASONS || self.inconclusive_reasons.contains_key(reason);
        *self.inconclusive_reasons.entry(if has_room { reason } else { "other reasons" }.to_owned()).or_default() +=
            count;
    }

    pub(super) fn add(&mut self, other: &Tally) {
        self.kernels += other.kernels;
        other.by_config.iter().for_each(|(place, counts)| *self.by_config.entry(*place).or_default() += *counts);
        other.inconclusive_reasons.iter().for_each(|(reason, count)| self.count_reason(reason, *count));
        self.testing += other.testing;
        self.on_new_bugs += other.on_new_bugs;
        self.on_repeats += other.on_repeats;
    }

    pub fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.by_config.values().for_each(|counts| total += *counts);
        total
    }

    /// Why finding nothing would mean nothing, if so. `configs` is the number that should have been tested.
    pub fn doubt(&self, configs: usize) -> Option<String> {
        let total = self.total();
        let tested = self.by_config.values().filter(|counts| counts.compared > 0).count();
        if tested < configs {
            return Some(format!("nothing was compared on {} of {configs} configurations", configs - tested));
        }
        (total.inconclusive * 100 > total.compiles * MOST_INCONCLUSIVE)
            .then(|| format!("over {MOST_INCONCLUSIVE}% of the runs were inconclusive"))
    }
}
