//! Which instructions a rule is about: an operation, and facts that must all hold of it.

use super::{Remedy, Rule};
use crate::ir::cfg::Cfg;
use crate::ir::uniformity::Uniformity;
use crate::ir::{BlockId, Function, FunctionId, Instruction, Kernel, Operand, ValueId};
use crate::triage::operation;
use serde::{Deserialize, Serialize};
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pattern {
    pub operation: String,
    pub traits: BTreeSet<String>,
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.operation)?;
        if self.traits.is_empty() {
            return Ok(());
        }
        write!(f, " ({})", self.traits.iter().map(String::as_str).collect::<Vec<_>>().join(", "))
    }
}

impl Pattern {
    /// Everything that is true of one instruction.
    pub fn of(kernel: &Kernel, function: FunctionId, id: ValueId) -> Option<Pattern> {
        let body = kernel.functions.get(function.index())?;
        let instruction = body.instruction(id)?;
        let traits = Facts::new(kernel, function).traits(body.before(id)?.block, instruction);
        Some(Pattern { operation: operation::name(body, instruction), traits })
    }
}

pub(super) fn find(rules: &[&Rule], kernel: &Kernel, function: FunctionId) -> Vec<(ValueId, Remedy)> {
    let mut matches = Vec::new();
    if rules.is_empty() {
        return matches;
    }
    let facts = LazyCell::new(|| Facts::new(kernel, function));
    let body = &kernel.functions[function.index()];
    for (block, contents) in body.block_ids().zip(&body.blocks) {
        for instruction in &contents.instructions {
            let (name, traits) =
                (operation::name(body, instruction), LazyCell::new(|| facts.traits(block, instruction)));
            let matching =
                rules.iter().filter(|rule| rule.pattern.operation == name && rule.pattern.traits.is_subset(&traits));
            matches.extend(matching.map(|rule| rule.remedy).max().map(|remedy| (instruction.id, remedy)));
        }
    }
    matches
}

struct Facts<'a> {
    function: &'a Function,
    definitions: Vec<Option<&'a Instruction>>,
    users: Vec<Vec<&'a Instruction>>,
    uniformity: Uniformity,
}

impl<'a> Facts<'a> {
    fn new(kernel: &'a Kernel, id: FunctionId) -> Facts<'a> {
        let function = &kernel.functions[id.index()];
        let mut users = vec![Vec::new(); function.types.len()];
        for instruction in function.instructions() {
            instruction
                .operands
                .iter()
                .filter_map(Operand::value)
                .for_each(|used| users[used.index()].push(instruction));
        }
        let uniformity = Uniformity::new(kernel, id, &Cfg::new(function));
        Facts { function, definitions: function.definitions(), users, uniformity }
    }

    fn traits(&self, block: BlockId, instruction: &Instruction) -> BTreeSet<String> {
        let ty = operation::working_type(self.function, instruction);
        let mut traits = BTreeSet::from([format!("type {ty}")]);
        let mut note = |holds: bool, fact: &str| traits.extend(holds.then(|| fact.to_owned()));
        let bits = ty.scalar().map_or(0, |scalar| scalar.bits());
        note(bits > 32, "over 32 bits");
        note((2..32).contains(&bits), "under 32 bits");
        note(bits != 0 && !bits.is_power_of_two(), "odd width");
        note(ty.vector_length() > 1, "vector");
        let is_uniform = instruction.operands.iter().all(|operand| self.uniformity.is_uniform(operand));
        note(!instruction.operands.is_empty(), if is_uniform { "uniform operands" } else { "a divergent operand" });
        note(instruction.is_phi() && self.uniformity.is_divergent_join(block), "at a divergent join");
        note(self.uniformity.leaves_divergent_loop(instruction.id), "leaves a divergent loop");
        traits.extend(operation::space(self.function, instruction).map(|space| format!("{space} memory")));
        for operand in &instruction.operands {
            traits.extend(match operand {
                Operand::Constant(_) => Some("a constant operand".to_owned()),
                Operand::Value(id) => self.definitions[id.index()]
                    .map(|source| format!("after {}", operation::name(self.function, source))),
            });
        }
        traits.extend(
            self.users[instruction.id.index()]
                .iter()
                .map(|user| format!("before {}", operation::name(self.function, user))),
        );
        traits
    }
}
