//! Rules that rewrite a kernel so that it misses one known bug and still tests everything else.
//!
//! A rule serves twice. A failure that it cures is a repeat of its bug, with no need to reduce it; and once a bug
//! is frequent, kernels are rewritten before they are compiled.

mod learn;
mod pattern;
mod remedy;

pub(super) use learn::{learn, starters};
pub use pattern::Pattern;
pub use remedy::Remedy;

use crate::compile::{Config, Isel, OptLevel, Variant};
use crate::ir::{Case, FunctionId};
use crate::target::Target;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;

/// A bug that needs more has no one shape, and its rules would come to cover other bugs.
const MOST_RULES: usize = 12;

/// How to get round one bug of one LLVM.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Steering {
    /// Where the bug has been seen. The rules apply nowhere else.
    pub scopes: BTreeSet<Scope>,
    pub rules: Vec<Rule>,
    /// A variant without which the bug has not been seen.
    pub variant: Option<Variant>,
    /// For a bug that no rule cures and that is dear to reduce: the symptom by which its repeats are known.
    #[serde(default)]
    pub symptom: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Scope {
    pub target: Target,
    pub isel: Isel,
    pub optimized: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    #[serde(flatten)]
    pub pattern: Pattern,
    pub remedy: Remedy,
    /// Merging leaves it at least this many, so that it does not come to match every `store` or `call`.
    #[serde(default)]
    pub least_traits: usize,
}

impl From<Config> for Scope {
    fn from(config: Config) -> Scope {
        Scope { target: config.target, isel: config.isel, optimized: config.opt != OptLevel::O0 }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {} {}", self.target, self.isel, if self.optimized { "O1-3" } else { "O0" })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.remedy, self.pattern)
    }
}

impl Steering {
    pub fn applies_to(&self, config: Config) -> bool {
        self.scopes.contains(&config.into()) && self.variant.is_none_or(|variant| config.has(variant))
    }

    /// Two rules for one operation become the narrowest rule that covers both.
    pub fn merge(&mut self, other: &Steering) {
        if !other.rules.is_empty() || other.variant.is_some() {
            let is_first = self.rules.is_empty() && self.variant.is_none();
            self.variant = other.variant.filter(|_| is_first || self.variant == other.variant);
        }
        self.symptom = self.symptom.take().or_else(|| other.symptom.clone());
        self.scopes.extend(&other.scopes);
        for new in &other.rules {
            if let Some((old, traits)) =
                self.rules.iter_mut().find_map(|old| old.shared_with(new).map(|traits| (old, traits)))
            {
                old.pattern.traits = traits;
            } else if self.rules.len() < MOST_RULES {
                self.rules.push(new.clone());
            }
        }
    }

    /// The rules to apply before there is a failure: of two for one operation, the one that still tests it.
    pub fn gentlest_rules(&self) -> impl Iterator<Item = &Rule> {
        let has_gentler =
            |rule: &Rule| self.rules.iter().any(|it| it.remedy < rule.remedy && it.pattern == rule.pattern);
        self.rules.iter().filter(move |rule| !has_gentler(rule))
    }
}

impl Rule {
    /// The traits of one rule that covers both, unless it would be too wide.
    fn shared_with(&self, other: &Rule) -> Option<BTreeSet<String>> {
        let (own, theirs) = (&self.pattern, &other.pattern);
        let shared = &own.traits & &theirs.traits;
        let least = self.least_traits.max(usize::from(own.operation.is_none()));
        let is_narrow = shared.len() >= least || shared == own.traits;
        (self.remedy == other.remedy && own.operation == theirs.operation && is_narrow).then_some(shared)
    }
}

pub fn matches(rules: &[Rule], case: &Case) -> bool {
    let rules: Vec<&Rule> = rules.iter().collect();
    (0..case.kernel.functions.len() as u32).any(|id| !pattern::find(&rules, &case.kernel, FunctionId(id)).is_empty())
}

/// The case with every match rewritten; `None` if nothing matches.
pub fn apply<'a>(rules: impl IntoIterator<Item = &'a Rule>, case: &Case) -> Option<Case> {
    let rules: Vec<&Rule> = rules.into_iter().collect();
    let mut steered: Option<Case> = None;
    for id in (0..case.kernel.functions.len() as u32).map(FunctionId) {
        let matches = pattern::find(&rules, &case.kernel, id);
        if !matches.is_empty() {
            remedy::apply(&mut steered.get_or_insert_with(|| case.clone()).kernel, id, &matches);
        }
    }
    steered
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steering(rules: &[(&str, &[&str], usize)]) -> Steering {
        let rule = |&(operation, traits, least_traits): &(&str, &[&str], usize)| Rule {
            pattern: Pattern {
                operation: Some(operation.into()),
                traits: traits.iter().map(|it| it.to_string()).collect(),
            },
            remedy: Remedy::Remove,
            least_traits,
        };
        Steering { rules: rules.iter().map(rule).collect(), ..Steering::default() }
    }

    #[test]
    fn rules_merge_only_while_they_stay_narrow() {
        let mut known = steering(&[("sdiv", &["type i32", "vector"], 0), ("store", &["type i72", "odd width"], 2)]);
        known.merge(&steering(&[("sdiv", &["type i64", "vector"], 0), ("store", &["type i40", "odd width"], 2)]));
        let merged = [
            ("sdiv", &["vector"][..], 0),
            ("store", &["type i72", "odd width"], 2),
            ("store", &["type i40", "odd width"], 2),
        ];
        assert_eq!(known, steering(&merged));
    }
}
