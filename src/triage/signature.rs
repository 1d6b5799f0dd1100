//! What makes two failures one bug.
//!
//! A crash is known by its message's key. Wrong code is known only once it is reduced: by the pass that is to blame,
//! or else the selector, and by the most salient operations that remain. Nothing in a key depends on the seed, the
//! input, the names of values or LLVM's version.

use super::facts::{Facts, Family};
use super::operation::{self, Salience};
use crate::amdgpu::emulate::Rule;
use crate::compile::{Config, FailureKind, Isel};

use crate::ir::{Function, FunctionId, Instruction, IntrinsicKind, Kernel, Op, Scalar, Type};
use crate::oracle::{Defect, Verdict};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// The name of the finding's folder: a word and a digest of the key.
    pub id: String,
    pub title: String,
    pub rank: Rank,
    pub key: String,
}

/// The order in which a maintainer wants to hear of bugs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rank {
    WrongCode,
    DebugInfo,
    Crash,
    Timeout,
    /// GlobalISel has no rule for an operation.
    MissingRule,
}

impl Signature {
    fn new(defect: &Defect, config: Config, key: String, title: String) -> Signature {
        let is_missing_rule =
            config.isel != Isel::Sdag && defect.failure().is_some_and(|it| it.kind == FailureKind::CannotSelect);
        let (rank, word) = match defect.verdict() {
            Verdict::Crash if is_missing_rule => (Rank::MissingRule, "crash"),
            Verdict::Crash => (Rank::Crash, "crash"),
            Verdict::CompileTimeout => (Rank::Timeout, "timeout"),
            Verdict::DebugInfoChangesCode => (Rank::DebugInfo, "debug"),
            _ => (Rank::WrongCode, "wrong"),
        };
        let digest: String = Sha256::digest(&key)[..5].iter().map(|byte| format!("{byte:02x}")).collect();
        Signature { id: format!("{word}-{digest}"), title, rank, key }
    }

    /// `None` for a defect that the compiler did not notice.
    fn of_crash(defect: &Defect, config: Config) -> Option<Signature> {
        let failure = defect.failure()?;
        let limit = failure.kind.is_limit().then(|| format!("{} passes the time or memory limit", selector(config)));
        let (key, title) = limit.map_or_else(|| (failure.key.clone(), failure.title.clone()), |it| (it.clone(), it));
        Some(Signature::new(defect, config, key, title))
    }

    /// Groups what was not reduced by its symptom and configuration alone, or by a known `shape` that explains it.
    pub fn coarse(defect: &Defect, config: Config, shape: Option<&str>) -> Signature {
        Signature::of_crash(defect, config).unwrap_or_else(|| {
            let Config { target, isel, .. } = config;
            let title = match shape {
                Some(shape) => format!("wrong code from {shape} with {isel}"),
                None => format!("{} on {target} with {isel}", defect.symptom()),
            };
            Signature::new(defect, config, format!("unreduced | {title}"), title)
        })
    }

    /// `config` is the first in a fixed order that fails, and `pass` the one to blame there.
    pub(super) fn of_reduced(
        kernel: &Kernel,
        family: Option<Family>,
        defect: &Defect,
        config: Config,
        pass: Option<&str>,
    ) -> Signature {
        let is_one_of =
            |words: &[&str]| pass.is_some_and(|pass| words.iter().any(|word| pass.to_lowercase().contains(word)));
        let shared = family.map(|family| family.name().to_owned()).or_else(|| addressing(kernel, defect));
        let pass = pass.filter(|_| shared.is_none() && !is_one_of(ANNOTATING_PASSES));
        let cause = shared
            .unwrap_or_else(|| if is_one_of(OPERAND_FOLDING_PASSES) { operand_kind(kernel) } else { cause(kernel) });

        let (place, preposition) = pass.map_or((selector(config), "with"), |pass| (pass, "after"));
        let place: String = config.variants.iter().fold(place.to_owned(), |place, it| format!("{place} +{it}"));
        let (symptom, wrong_code) = (defect.symptom(), format!("wrong code | {place} | {cause}"));
        let (key, title) = match defect {
            Defect::IllegalExecution { rule, .. } if !follows_from_a_wrong_value(*rule) => {
                (format!("{rule:?} | {place}"), format!("{symptom}, {preposition} {place}"))
            }
            Defect::DebugInfoChangesCode => {
                (format!("debug info | {place}"), format!("{symptom} {preposition} {place}"))
            }
            Defect::IllegalExecution { .. } => {
                (wrong_code, format!("wrong code from {cause} {preposition} {place}: {symptom}"))
            }
            _ => (wrong_code, format!("{symptom} from {cause} {preposition} {place}")),
        };
        Signature::new(defect, config, key, title)
    }
}

fn selector(config: Config) -> &'static str {
    if config.isel == Isel::Sdag { "SelectionDAG" } else { "GlobalISel" }
}

/// Parts of the names of passes that only mark the IR for the selector, which is then to blame.
const ANNOTATING_PASSES: &[&str] = &["annotate"];
/// These fold an operand into whichever instruction uses it, so that instruction says little.
const OPERAND_FOLDING_PASSES: &[&str] = &["sdwa", "dpp"];

/// Whether the same bug could have shown as a wrong result, had its value not been an address or a condition.
fn follows_from_a_wrong_value(rule: Rule) -> bool {
    matches!(
        rule,
        Rule::OutsideBuffer | Rule::OutsideLds | Rule::OutsideScratch | Rule::NoEnd | Rule::ReadOnlyWrite | Rule::Trap
    )
}

fn instructions(kernel: &Kernel) -> impl Iterator<Item = (&Function, &Instruction)> {
    kernel.functions.iter().flat_map(|function| function.instructions().map(move |it| (function, it)))
}

/// A stray access in a kernel that computes nothing but addresses, whether it loads, stores or updates.
fn addressing(kernel: &Kernel, defect: &Defect) -> Option<String> {
    let is_stray = matches!(
        defect,
        Defect::IllegalExecution { rule: Rule::OutsideBuffer | Rule::OutsideLds | Rule::OutsideScratch, .. }
    );
    let is_plain = |it: &Instruction| it.address_operand().is_some() || operation::salience(it) <= Salience::Common;
    // The result goes to global memory in any case.
    let space = instructions(kernel)
        .filter_map(|(function, it)| operation::space(function, it))
        .min_by_key(|&space| space == "global");
    space.filter(|_| is_stray && kernel.instructions().all(is_plain)).map(|space| format!("{space} addressing"))
}

fn operand_kind(kernel: &Kernel) -> String {
    let has_floats = instructions(kernel)
        .any(|(function, it)| matches!(operation::working_type(function, it).scalar(), Some(Scalar::Float(_))));
    if has_floats { "a float operand" } else { "an integer operand" }.to_owned()
}

/// The part of a reduced kernel that is the same however the bug was met.
fn cause(kernel: &Kernel) -> String {
    // Around a phi that matters, other operations are only there to keep its blocks alive or to give it values.
    if let Some(shape) = phi_shape(kernel).filter(|_| !kernel.instructions().any(is_cross_lane)) {
        return shape.to_owned();
    }
    let Some(most) = kernel.instructions().map(operation::salience).max() else { return "control flow".to_owned() };
    let salient = instructions(kernel).filter(|(_, instruction)| operation::salience(instruction) == most);
    let salient: Vec<_> = salient.collect();
    let mut names: BTreeSet<String> = salient.iter().map(|(_, instruction)| lowered_name(instruction)).collect();
    // An idiom of several operations is matched alike for every type.
    if names.len() == 1 || most < Salience::FloatArithmetic {
        names = salient.iter().map(|(function, instruction)| describe(function, instruction)).collect();
    }
    Vec::from_iter(names).join(", ")
}

/// Operations that the backend lowers in one place go by one name.
fn lowered_name(instruction: &Instruction) -> String {
    let name = operation::name(instruction);
    let alike =
        [("urem", "udiv"), ("srem", "sdiv"), ("minimumnum", "minnum"), ("maximumnum", "maxnum"), ("fmuladd", "fma")];
    alike.iter().find(|pair| pair.0 == name).map_or(name, |pair| pair.1.to_owned())
}

fn is_cross_lane(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Intrinsic(intrinsic) if intrinsic.kind() == IntrinsicKind::CrossLane)
}

fn phi_shape(kernel: &Kernel) -> Option<&'static str> {
    let mut shapes = Vec::new();
    for (id, function) in (0..).map(FunctionId).zip(&kernel.functions) {
        let facts = Facts::new(kernel, id);
        for (id, block) in function.block_ids().zip(&function.blocks) {
            let shape = |phi: &Instruction| match facts.uniformity.is_divergent_join(id) {
                true => 0,
                false => 1 + usize::from(function.types[phi.id.index()] != Type::I1),
            };
            shapes.extend(block.instructions.iter().filter(|it| it.is_phi()).map(shape));
        }
    }
    Some(["a phi at a divergent join", "an i1 phi", "a phi"][shapes.into_iter().min()?])
}

fn describe(function: &Function, instruction: &Instruction) -> String {
    let ty = operation::working_type(function, instruction);
    let carries_any_type = is_cross_lane(instruction)
        || matches!(instruction.op, Op::Phi(_) | Op::Call(_) | Op::CallIndirect | Op::Alloca { .. });
    // The widths that the backend handles alike count as one.
    let class = match ty.scalar() {
        Some(Scalar::Int(1)) => Some("i1"),
        _ if carries_any_type => None,
        Some(Scalar::Int(33..)) => Some("wide"),
        Some(Scalar::Float(float)) => Some(float.keyword()),
        _ => None,
    };
    // The others are split into scalars before anything else happens to them.
    let has_packed_form =
        ty.scalar().is_some_and(|scalar| scalar.bits() <= 16) || operation::salience(instruction) <= Salience::Common;
    let shape = (matches!(ty, Type::Vector(..)) && has_packed_form && !carries_any_type).then_some("vector");
    let name = lowered_name(instruction);
    let words = [operation::space(function, instruction), class, shape, Some(name.as_str())];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
