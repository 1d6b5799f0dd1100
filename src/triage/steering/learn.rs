//! Finds a rule for a bug by experiment: it must match the reduced kernel's point, and cure the failure.

use super::{Pattern, Remedy, Rule, apply};
use crate::compile::{Config, Isel};
use crate::ir::{Case, FunctionId, Instruction, Op};
use crate::oracle::{Defect, Judge, Judgement, NOTHING_TO_COMPARE};
use crate::triage::Result;
use crate::triage::blame::impatient;
use crate::triage::facts::{Family, is_about_the_callee};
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
    pub is_crash: bool,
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
            // What remains of a reduced crash may well do nothing; it is enough that it compiles.
            Judgement::Inconclusive(reason) => defect.failure().is_some() && reason.starts_with(NOTHING_TO_COMPARE),
        }
    }
}

/// `steer` rewrites a kernel for the bugs that were known before. `family` is the bug's cause, if it has one.
pub(in crate::triage) fn learn(
    judge: &mut Judge,
    (original, reduced): (&Case, &Case),
    family: Option<Family>,
    (config, defect): (Config, &Defect),
    steer: &dyn Fn(Case) -> Case,
) -> Result<Option<Rule>> {
    let mut suspects = Vec::new();
    for (id, function) in (0..).map(FunctionId).zip(&reduced.kernel.functions) {
        suspects.extend(function.instructions().map(|instruction| (salience(instruction), id, instruction)));
    }
    suspects.retain(|(salience, _, it)| *salience > Salience::Plumbing && !matches!(it.op, Op::Alloca { .. }));
    suspects.reverse();
    suspects.sort_by_key(|suspect| Reverse(suspect.0));
    suspects.truncate(MOST_SUSPECTS);

    let remedies = [Remedy::Hide, Remedy::Remove];
    for case in [original, reduced] {
        let whole_family = family.into_iter().flat_map(|it| {
            remedies.map(|remedy| vec![Rule { pattern: Pattern::of_family(it), remedy, least_traits: 1 }])
        });
        let by_salience = suspects.chunk_by(|a, b| a.0 == b.0).flat_map(|peers| {
            remedies
                .map(|remedy| peers.iter().filter_map(|&suspect| rule_for(suspect, remedy, case, reduced)).collect())
        });
        for rules in whole_family.chain(by_salience) {
            let cured = rules.iter().map(|rule| steer(apply([rule], case).unwrap_or_else(|| case.clone())));
            let judgements = judge.judge_edited(cured, config, impatient(defect))?;
            if let Some(index) = judgements.iter().position(|judgement| judgement.is_rid_of(defect)) {
                return Ok(Some(rules[index].clone()));
            }
        }
    }
    Ok(None)
}

/// Values keep their ids in a reduction, so what an instruction has in common in both kernels can be read off.
fn rule_for(
    (salience, function, instruction): (Salience, FunctionId, &Instruction),
    remedy: Remedy,
    case: &Case,
    reduced: &Case,
) -> Option<Rule> {
    let name = &reduced.kernel.functions[function.index()].name;
    let home = case.kernel.functions.iter().position(|function| function.name == *name)?;
    let mut pattern = Pattern::of(&case.kernel, FunctionId(home as u32), instruction.id)?;
    // Removing every `icmp` or `call` would cure any bug, so a rule for so common an operation must say more.
    let is_call = matches!(instruction.op, Op::Call(_) | Op::CallIndirect);
    let is_common = salience < Salience::FloatArithmetic || is_call || instruction.is_phi() && remedy == Remedy::Remove;
    let least_traits = match remedy {
        _ if !is_common => 0,
        Remedy::Hide => 2,
        Remedy::Remove => 4,
    };
    let essence = Pattern::of(&reduced.kernel, function, instruction.id)?;
    let mut shared = &pattern.traits & &essence.traits;
    // What a callee does says more than any number of facts about its arguments.
    if is_call && shared.iter().any(|it| is_about_the_callee(it)) {
        shared.retain(|it| is_about_the_callee(it));
        return Some(Rule { least_traits: shared.len(), pattern: Pattern { traits: shared, ..pattern }, remedy });
    }
    if shared.len() >= least_traits {
        pattern.traits = shared;
    }
    Some(Rule { pattern, remedy, least_traits })
}
