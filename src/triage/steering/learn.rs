//! Finds a rule for a bug by experiment: it must match the reduced kernel's point, and cure the failure.

use super::{Pattern, Remedy, Rule, apply};
use crate::compile::{Config, Isel};
use crate::ir::{Case, FunctionId, Op};
use crate::oracle::{Defect, Judge, Judgement, Rigour};
use crate::triage::Result;
use crate::triage::operation::{Salience, salience};
use serde::Deserialize;
use std::cmp::Reverse;
use std::sync::LazyLock;

/// Rules for bugs so frequent that they would drown a campaign that does not reduce. Each is only a guess until it
/// has cured a failure.
#[derive(Deserialize)]
pub struct Starter {
    pub name: String,
    pub isel: Isel,
    pub rules: Vec<Rule>,
}

pub fn starters() -> &'static [Starter] {
    static STARTERS: LazyLock<Vec<Starter>> =
        LazyLock::new(|| serde_json::from_str(include_str!("starters.json")).expect("the starters are well formed"));
    &STARTERS
}

/// A reduced kernel has few instructions that could be its point; an unreduced one has too many to try.
const MOST_SUSPECTS: usize = 6;

impl Judgement {
    /// Whether a rewritten kernel is rid of the defect. Wrong code that turns into other wrong code is not.
    pub fn is_rid_of(&self, defect: &Defect) -> bool {
        match self {
            Judgement::Pass(_) => true,
            Judgement::Defect(other) => defect.failure().is_some() && !other.is_like(defect),
            Judgement::Inconclusive(_) => false,
        }
    }
}

/// `steer` rewrites a kernel for the bugs that were known before.
pub fn learn(
    judge: &mut Judge,
    (original, reduced): (&Case, &Case),
    config: Config,
    defect: &Defect,
    steer: &dyn Fn(Case) -> Case,
) -> Result<Option<Rule>> {
    let mut suspects = Vec::new();
    for (id, function) in (0..).map(FunctionId).zip(&reduced.kernel.functions) {
        suspects.extend(function.instructions().map(|instruction| (salience(function, instruction), id, instruction)));
    }
    suspects.retain(|(salience, _, it)| *salience > Salience::Plumbing && !matches!(it.op, Op::Alloca { .. }));
    suspects.reverse();
    suspects.sort_by_key(|suspect| Reverse(suspect.0));
    suspects.truncate(MOST_SUSPECTS);

    for case in [original, reduced] {
        for peers in suspects.chunk_by(|a, b| a.0 == b.0) {
            // Values keep their ids in a reduction, so what the two kernels have in common can be read off.
            let patterns = peers.iter().filter_map(|&(_, function, instruction)| {
                let essence = Pattern::of(&reduced.kernel, function, instruction.id)?;
                let name = &reduced.kernel.functions[function.index()].name;
                let home = case.kernel.functions.iter().position(|function| function.name == *name)?;
                let mut pattern = Pattern::of(&case.kernel, FunctionId(home as u32), instruction.id)?;
                pattern.traits.retain(|it| essence.traits.contains(it));
                Some(pattern)
            });
            let patterns: Vec<Pattern> = patterns.collect();
            for remedy in [Remedy::Hide, Remedy::Remove] {
                let rules: Vec<Rule> =
                    patterns.iter().map(|pattern| Rule { pattern: pattern.clone(), remedy }).collect();
                let cured = rules.iter().map(|rule| steer(apply([rule], case).unwrap_or_else(|| case.clone())));
                let judgements = judge.judge_edited(cured, config, Rigour::to_repeat(defect))?;
                if let Some(index) = judgements.iter().position(|judgement| judgement.is_rid_of(defect)) {
                    return Ok(Some(rules[index].clone()));
                }
            }
        }
    }
    Ok(None)
}
