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

/// How to get round one bug of one LLVM.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Steering {
    /// Where the bug has been seen. The rules apply nowhere else.
    pub scopes: BTreeSet<Scope>,
    pub rules: Vec<Rule>,
    /// A variant without which the bug has not been seen.
    pub variant: Option<Variant>,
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
        self.scopes.extend(&other.scopes);
        for new in &other.rules {
            let is_alike = |old: &&mut Rule| {
                old.remedy == new.remedy
                    && old.pattern.operation == new.pattern.operation
                    && (new.pattern.operation.is_some() || old.pattern == new.pattern)
            };
            match self.rules.iter_mut().find(is_alike) {
                Some(old) => old.pattern.traits.retain(|it| new.pattern.traits.contains(it)),
                None => self.rules.push(new.clone()),
            }
        }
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
