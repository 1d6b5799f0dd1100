//! Which instructions a rule is about: an operation, and facts that must all hold of it.

use super::{Remedy, Rule};
use crate::ir::{FunctionId, Kernel, ValueId};
use crate::triage::facts::{Facts, Family};
use crate::triage::operation;
use serde::{Deserialize, Serialize};
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pattern {
    /// `None` for any operation; the traits then name one family.
    pub operation: Option<String>,
    pub traits: BTreeSet<String>,
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let traits = self.traits.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        match &self.operation {
            None => f.write_str(&traits),
            Some(operation) if traits.is_empty() => f.write_str(operation),
            Some(operation) => write!(f, "{operation} ({traits})"),
        }
    }
}

impl Pattern {
    /// Everything that is true of one instruction.
    pub fn of(kernel: &Kernel, function: FunctionId, id: ValueId) -> Option<Pattern> {
        let body = kernel.functions.get(function.index())?;
        let instruction = body.instruction(id)?;
        let traits = Facts::new(kernel, function).traits(body.before(id)?.block, instruction);
        Some(Pattern { operation: Some(operation::name(instruction)), traits })
    }

    pub(super) fn of_family(family: Family) -> Pattern {
        Pattern { operation: None, traits: BTreeSet::from([family.name().to_owned()]) }
    }

    fn family(&self) -> Option<Family> {
        Family::ALL.into_iter().find(|family| self.operation.is_none() && self.traits.contains(family.name()))
    }
}

pub(super) fn find(rules: &[&Rule], kernel: &Kernel, function: FunctionId) -> Vec<(ValueId, Remedy)> {
    let mut matches = Vec::new();
    if rules.is_empty() {
        return matches;
    }
    let families: Vec<(Family, Remedy)> =
        rules.iter().filter_map(|rule| Some((rule.pattern.family()?, rule.remedy))).collect();
    let facts = LazyCell::new(|| Facts::new(kernel, function));
    let body = &kernel.functions[function.index()];
    for (block, contents) in body.block_ids().zip(&body.blocks) {
        for instruction in &contents.instructions {
            let (name, traits) =
                (Some(operation::name(instruction)), LazyCell::new(|| facts.traits(block, instruction)));
            let by_name =
                rules.iter().filter(|rule| rule.pattern.operation == name && rule.pattern.traits.is_subset(&traits));
            let by_family = families.iter().filter(|(family, _)| facts.is_in_family(instruction, *family));
            let remedy = by_name.map(|rule| rule.remedy).chain(by_family.map(|family| family.1)).max();
            matches.extend(remedy.map(|remedy| (instruction.id, remedy)));
        }
    }
    matches
}
