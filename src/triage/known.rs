//! The bugs of one LLVM that a campaign knows of, and which of them are frequent enough to steer round.
//!
//! This is a function of the sightings and their order alone, which is what makes a campaign repeatable.

use super::steering::{Rule, Scope, Steering};
use super::{Dossier, Rank};
use crate::compile::{Config, Isel, Variant};
use std::collections::{BTreeMap, BTreeSet};

/// A bug is frequent once this many hits on one scope lie within that many kernels. Recognising a repeat costs
/// about two compiles, so rarer bugs are cheaper to meet than to lose the coverage for.
const FREQUENT: (usize, u64) = (3, 1000);
/// A whole variant is given up only if it fails on a large part of a batch.
const UNUSABLE: (usize, u64) = (8, 32);

/// One failure, traced to its bug.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub id: String,
    pub rank: Rank,
    pub config: Config,
    /// The kernel's index in the campaign.
    pub kernel: u64,
    pub was_reduced: bool,
    /// What this sighting taught.
    pub steering: Steering,
    /// For a bug that was not known.
    pub dossier: Option<Box<Dossier>>,
}

#[derive(Clone, Debug, Default)]
pub struct Known {
    bugs: BTreeMap<String, Bug>,
}

#[derive(Clone, Debug)]
pub(super) struct Bug {
    pub rank: Rank,
    pub steering: Steering,
    pub hits: u64,
    pub reductions: u32,
    recent: BTreeMap<Scope, Vec<u64>>,
    steered: BTreeSet<Scope>,
    without_variant: BTreeSet<Scope>,
}

/// What a campaign stays clear of because of one bug.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Avoidance {
    pub id: String,
    pub what: Vec<String>,
    pub scopes: Vec<String>,
}

impl Bug {
    /// Whether it was lately seen in this kernel, with this selector.
    pub fn was_in(&self, kernel: u64, isel: Isel) -> bool {
        self.recent.iter().any(|(scope, kernels)| scope.isel == isel && kernels.contains(&kernel))
    }
}

impl Known {
    /// Adds a bug, perhaps of an earlier campaign. Its rules recognise repeats at once, but steer only after this
    /// campaign has met it, so that a run is never green just because it looked away.
    pub fn remember(&mut self, id: &str, rank: Rank, steering: &Steering) {
        let (recent, steered, without_variant) = Default::default();
        let new = Bug { rank, steering: Steering::default(), hits: 0, reductions: 0, recent, steered, without_variant };
        self.bugs.entry(id.to_owned()).or_insert(new).steering.merge(steering);
    }

    pub fn absorb(&mut self, sighting: &Sighting) {
        self.remember(&sighting.id, sighting.rank, &sighting.steering);
        let Some(bug) = self.bugs.get_mut(&sighting.id) else { return };
        let scope = Scope::from(sighting.config);
        bug.hits += 1;
        bug.reductions += u32::from(sighting.was_reduced);
        bug.steering.scopes.insert(scope);
        let recent = bug.recent.entry(scope).or_default();
        recent.insert(0, sighting.kernel);
        recent.truncate(UNUSABLE.0);
        let is_dense = |(hits, kernels): (usize, u64)| {
            recent.get(hits - 1).is_some_and(|old| old.abs_diff(sighting.kernel) <= kernels)
        };
        if is_dense(FREQUENT) {
            bug.steered.insert(scope);
        }
        if is_dense(UNUSABLE) && bug.steering.variant.is_some_and(|variant| sighting.config.has(variant)) {
            bug.without_variant.insert(scope);
        }
    }

    pub(super) fn bug(&self, id: &str) -> Option<&Bug> {
        self.bugs.get(id)
    }

    pub fn contains(&self, id: &str) -> bool {
        self.bugs.contains_key(id)
    }

    pub fn steering(&self, id: &str) -> Option<&Steering> {
        self.bug(id).map(|bug| &bug.steering)
    }

    /// The bugs of one rank that have been seen on this configuration, the most frequent first.
    pub(super) fn suspects(&self, rank: Rank, config: Config) -> Vec<(&String, &Bug)> {
        let is_suspect = |(_, bug): &(&String, &Bug)| bug.rank == rank && bug.steering.applies_to(config);
        let mut suspects: Vec<_> = self.bugs.iter().filter(is_suspect).collect();
        suspects.sort_by_key(|(_, bug)| std::cmp::Reverse(bug.hits));
        suspects
    }

    /// The rules to apply before compiling. An audit leaves out those for wrong code.
    pub fn rules(&self, config: Config, is_audit: bool) -> Vec<Rule> {
        let frequent = self.bugs.values().filter(|bug| bug.steered.contains(&config.into()));
        let applies = |bug: &&Bug| bug.steering.applies_to(config) && !(is_audit && bug.rank == Rank::WrongCode);
        frequent.filter(applies).flat_map(|bug| bug.steering.gentlest_rules().cloned()).collect()
    }

    pub fn is_unusable(&self, variant: Variant, config: Config) -> bool {
        self.bugs
            .values()
            .any(|bug| bug.steering.variant == Some(variant) && bug.without_variant.contains(&config.into()))
    }

    pub fn avoidances(&self) -> Vec<Avoidance> {
        let avoidance = |(id, bug): (&String, &Bug)| {
            let variant = bug.steering.variant.filter(|_| !bug.without_variant.is_empty());
            let rules = bug.steering.gentlest_rules().map(Rule::to_string);
            let what: Vec<String> =
                variant.map(|variant| format!("skip the {variant} variant")).into_iter().chain(rules).collect();
            let scopes: Vec<String> = bug.steered.iter().map(Scope::to_string).collect();
            (!what.is_empty() && !scopes.is_empty()).then(|| Avoidance { id: id.clone(), what, scopes })
        };
        self.bugs.iter().filter_map(avoidance).collect()
    }
}
