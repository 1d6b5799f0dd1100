//! What is true of an instruction in its kernel, in the words that rules are stored in.

use super::operation::{self, Salience};
use crate::compile::{Config, Variant};
use crate::ir::cfg::Cfg;
use crate::ir::uniformity::Uniformity;
use crate::ir::{
    BinaryOp, BlockId, CastOp, Float, Function, FunctionId, Instruction, IntPredicate, Intrinsic, Kernel, Op, Operand,
    Scalar, Type, ValueAttribute,
};
use crate::target::Target;
use std::collections::BTreeSet;

/// A trait that one part of the compiler handles for every operation alike, so that a bug there shows with many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Legalization gives all of these the same sign extension.
    SignedOddWidth,
    /// It is computed as a float.
    BFloat,
    /// Likewise, on a target without 16-bit instructions.
    Half,
    /// Where the halves of a register are registers of their own.
    Packed,
    LeavesDivergentLoop,
}

impl Family {
    /// The first that a reduced kernel has is taken for its bug's cause.
    pub const ALL: [Family; 5] =
        [Family::SignedOddWidth, Family::BFloat, Family::Half, Family::Packed, Family::LeavesDivergentLoop];

    pub fn name(self) -> &'static str {
        match self {
            Family::SignedOddWidth => "a signed operation of odd width over 32 bits",
            Family::BFloat => "bfloat",
            Family::Half => "half",
            Family::Packed => "a vector of 16-bit elements",
            Family::LeavesDivergentLoop => "a value that leaves a divergent loop",
        }
    }

    /// A configuration that handles the family otherwise, on which a bug must vanish to be the family's.
    pub fn control(self, config: Config) -> Option<Config> {
        let native = || Target::all().find(|target| target.has_16_bit_arithmetic).unwrap_or(config.target);
        match self {
            Family::Half if !config.target.has_16_bit_arithmetic => {
                Some(Config::new(native(), config.isel, config.opt))
            }
            Family::Packed if Variant::NoTrue16.applies_to(config.target) => Some(config.with(Variant::NoTrue16)),
            Family::Half | Family::Packed => Some(config),
            _ => None,
        }
    }

    pub fn is_in(self, kernel: &Kernel) -> bool {
        (0..kernel.functions.len() as u32)
            .map(|id| Facts::new(kernel, FunctionId(id)))
            .any(|facts| facts.function.instructions().any(|instruction| facts.is_in_family(instruction, self)))
    }
}

pub struct Facts<'a> {
    kernel: &'a Kernel,
    function: &'a Function,
    definitions: Vec<Option<&'a Instruction>>,
    users: Vec<Vec<&'a Instruction>>,
    pub uniformity: Uniformity,
}

impl<'a> Facts<'a> {
    pub fn new(kernel: &'a Kernel, id: FunctionId) -> Facts<'a> {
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
        Facts { kernel, function, definitions: function.definitions(), users, uniformity }
    }

    pub fn is_in_family(&self, instruction: &Instruction, family: Family) -> bool {
        let types = instruction.operands.iter().map(|operand| self.function.type_of(operand));
        let mut types = types.chain([&self.function.types[instruction.id.index()]]);
        let mut scalars = types.clone().filter_map(Type::scalar);
        match family {
            Family::SignedOddWidth => {
                is_signed(&instruction.op)
                    && scalars.any(|it| matches!(it, Scalar::Int(bits @ 33..) if !bits.is_power_of_two()))
            }
            Family::BFloat => scalars.any(|it| it == Scalar::Float(Float::BFloat)),
            Family::Half => scalars.any(|it| it == Scalar::Float(Float::Half)),
            Family::Packed => types.any(|ty| matches!(ty, Type::Vector(scalar, _) if scalar.bits() == 16)),
            Family::LeavesDivergentLoop => self.uniformity.leaves_divergent_loop(instruction.id),
        }
    }

    pub fn traits(&self, block: BlockId, instruction: &Instruction) -> BTreeSet<String> {
        let ty = operation::working_type(self.function, instruction);
        let mut traits = BTreeSet::from([format!("type {ty}")]);
        let mut note = |holds: bool, fact: &str| traits.extend(holds.then(|| fact.to_owned()));
        let bits = ty.scalar().map_or(0, Scalar::bits);
        note(bits > 32, "over 32 bits");
        note((2..32).contains(&bits), "under 32 bits");
        note(bits != 0 && !bits.is_power_of_two(), "odd width");
        note(ty.vector_length() > 1, "vector");
        let is_uniform = instruction.operands.iter().all(|operand| self.uniformity.is_uniform(operand));
        note(!instruction.operands.is_empty(), if is_uniform { "uniform operands" } else { "a divergent operand" });
        note(instruction.is_phi() && self.uniformity.is_divergent_join(block), "at a divergent join");
        Family::ALL.into_iter().for_each(|family| note(self.is_in_family(instruction, family), family.name()));
        traits.extend(operation::space(self.function, instruction).map(|space| format!("{space} memory")));
        if let Op::Call(callee) = instruction.op {
            let callee = &self.kernel.functions[callee.index()];
            let special = callee.instructions().filter(|it| operation::salience(it) == Salience::Special);
            traits.extend(special.map(|it| format!("calls {}", operation::name(it))));
            let spaces = callee.instructions().filter_map(|it| operation::space(callee, it));
            traits.extend(spaces.map(|space| format!("calls an access of {space} memory")));
            let is_in_register = callee.parameters.iter().flatten().any(|it| *it == ValueAttribute::InReg);
            traits.extend(is_in_register.then(|| "calls with inreg".to_owned()));
        }
        for operand in &instruction.operands {
            traits.extend(match operand {
                Operand::Constant(_) => Some("a constant operand".to_owned()),
                Operand::Value(id) => {
                    self.definitions[id.index()].map(|source| format!("after {}", operation::name(source)))
                }
            });
        }
        traits
            .extend(self.users[instruction.id.index()].iter().map(|user| format!("before {}", operation::name(user))));
        traits
    }
}

pub fn is_about_the_callee(fact: &str) -> bool {
    fact.starts_with("calls ")
}

fn is_signed(op: &Op) -> bool {
    use Intrinsic::*;
    match *op {
        Op::Binary(op) => matches!(op, BinaryOp::AShr | BinaryOp::SDiv | BinaryOp::SRem),
        Op::Cast(op) => matches!(op, CastOp::SExt | CastOp::SiToFp),
        Op::ICmp(predicate) => predicate >= IntPredicate::Sgt,
        Op::Intrinsic(op) => {
            matches!(op, Abs | Smax | Smin | Scmp | SaddSat | SsubSat | SshlSat | SmulFix | SmulFixSat)
                || matches!(op, SaddWithOverflow | SsubWithOverflow | SmulWithOverflow)
        }
        _ => false,
    }
}
