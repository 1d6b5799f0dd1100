//! The state of one mutation, with its ways to choose a place and to add instructions there.

use super::fragile::{fragile_values, is_demanding};
use super::{Mutation, promises, versions};
use crate::generate::Capabilities;
use crate::generate::values::constants_of;
use crate::ir::cfg::Cfg;
use crate::ir::edit::Cursor;
use crate::ir::{
    BinaryOp, Case, CastOp, Function, FunctionId, Instruction, IntPredicate, Intrinsic, Kernel, Literal, Op, Operand,
    Scalar, Type, ValueId, low_mask,
};
use fastrand::Rng;

/// The most parameters that one mutation adds.
pub const SPARE_PARAMETERS: usize = 4;

/// The percentage of mutations that may touch fragile values, at the price of a run of the reference.
const BOLD: u32 = 20;
/// The percentage of mutations that leave the flags after them alone. Poison in a few lanes costs only those.
const KEEPS_FLAGS: u32 = 25;

pub struct Mutator<'a> {
    pub case: Case,
    pub donor: &'a Kernel,
    pub capabilities: &'a Capabilities,
    pub rng: Rng,
    /// The function that is edited.
    pub id: FunctionId,
    /// Whether the reference must look at the result.
    pub is_risky: bool,
    /// The kernel's own, sign-extended.
    pub constants: Vec<u64>,
    pub spare_parameters: usize,
    fragile: Vec<bool>,
    is_bold: bool,
}

/// An operand that is a number and may be any value.
pub struct Use {
    pub user: ValueId,
    pub index: usize,
    pub operand: Operand,
    pub ty: Type,
    /// Where another value for it can be computed.
    pub cursor: Cursor,
}

impl<'a> Mutator<'a> {
    /// The mutated case, and whether the reference must look at it.
    pub fn apply(
        mutation: Mutation,
        case: &Case,
        donor: &'a Kernel,
        mut rng: Rng,
        capabilities: &'a Capabilities,
    ) -> Option<(Case, bool)> {
        let mut case = case.clone();
        let sizes = case.kernel.functions.iter().map(|function| function.instructions().count() as u32 + 1);
        let index = crate::generate::choices::holder_of(rng.u32(..sizes.clone().sum::<u32>()), sizes);
        case.kernel.functions[index].renumber(SPARE_PARAMETERS);
        let old = case.kernel.functions[index].clone();
        let mut mutator = Mutator {
            fragile: fragile_values(&case.kernel, &old),
            constants: constants_of(&case.kernel),
            is_bold: rng.u32(..100) < BOLD,
            // What its callers need of a function is not known.
            is_risky: index > 0,
            id: FunctionId(index as u32),
            spare_parameters: if index == 0 { SPARE_PARAMETERS } else { 0 },
            case,
            donor,
            capabilities,
            rng,
        };
        mutation(&mut mutator)?;
        if !mutator.percent(KEEPS_FLAGS) {
            promises::withdraw_after_changes(mutator.function_mut(), &old);
        }
        mutator.case.kernel.remove_dead_code();
        Some((mutator.case, mutator.is_risky))
    }

    pub fn function(&self) -> &Function {
        &self.case.kernel.functions[self.id.index()]
    }

    pub fn function_mut(&mut self) -> &mut Function {
        &mut self.case.kernel.functions[self.id.index()]
    }

    pub fn cfg(&self) -> Cfg {
        Cfg::new(self.function())
    }

    pub fn type_of(&self, operand: &Operand) -> Type {
        self.function().type_of(operand).clone()
    }

    pub fn has(&self, op: &Op, ty: &Type) -> bool {
        versions::has(self.capabilities, op, ty)
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.rng.u32(..100) < chance
    }

    /// `options` is not empty.
    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    pub fn is_fragile(&self, value: ValueId) -> bool {
        self.fragile.get(value.index()) == Some(&true)
    }

    /// Any instruction that the filter accepts, for a mutation that keeps its value or sees to the risk itself.
    pub fn any_instruction(&mut self, filter: impl Fn(&Function, &Instruction) -> bool) -> Option<Instruction> {
        let function = &self.case.kernel.functions[self.id.index()];
        self.rng.choice(function.instructions().filter(|it| filter(function, it)).collect::<Vec<_>>()).cloned()
    }

    /// An instruction whose value is to change.
    pub fn instruction(&mut self, filter: impl Fn(&Function, &Instruction) -> bool) -> Option<Instruction> {
        let avoided = if self.is_bold { Vec::new() } else { self.fragile.clone() };
        let chosen = self.any_instruction(|f, it| avoided.get(it.id.index()) != Some(&true) && filter(f, it))?;
        self.is_risky |= self.is_fragile(chosen.id);
        Some(chosen)
    }

    /// An operand that is to change.
    pub fn operand_use(&mut self, filter: impl Fn(&Operand, &Type) -> bool) -> Option<Use> {
        let function = &self.case.kernel.functions[self.id.index()];
        let mut uses = Vec::new();
        for user in function.instructions() {
            for (index, operand) in user.operands.iter().enumerate() {
                let ty = function.type_of(operand);
                let is_passed_on = matches!(user.op, Op::Call(_) | Op::CallIndirect);
                let is_risky = self.is_fragile(user.id) || is_demanding(user, index) || is_passed_on;
                if ty.is_number() && !user.is_immediate(index) && (self.is_bold || !is_risky) && filter(operand, ty) {
                    uses.push((user, index, is_risky));
                }
            }
        }
        let (user, index, is_risky) = self.rng.choice(uses)?;
        self.is_risky |= is_risky;
        let cursor =
            if let Op::Phi(from) = &user.op { function.end_of(from[index]) } else { function.before(user.id)? };
        let operand = user.operands[index].clone();
        Some(Use { user: user.id, index, ty: function.type_of(&operand).clone(), operand, cursor })
    }

    pub fn set(&mut self, place: &Use, operand: Operand) -> Option<()> {
        self.function_mut().instruction_mut(place.user)?.operands[place.index] = operand;
        Some(())
    }

    pub fn emit(&mut self, cursor: &mut Cursor, op: Op, operands: &[Operand], ty: &Type) -> Operand {
        self.function_mut().insert(cursor, op, operands.to_vec(), ty.clone())
    }

    pub fn binary(&mut self, cursor: &mut Cursor, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        let ty = self.type_of(&left);
        self.emit(cursor, Op::Binary(op), &[left, right], &ty)
    }

    pub fn binary_with(&mut self, cursor: &mut Cursor, op: BinaryOp, left: Operand, right: u128) -> Operand {
        let right = Operand::bits(self.type_of(&left), right);
        self.binary(cursor, op, left, right)
    }

    /// To another integer width, or from a float to another.
    pub fn resize(&mut self, cursor: &mut Cursor, value: Operand, to: Scalar, is_signed: bool) -> Option<Operand> {
        let ty = self.type_of(&value);
        let is_wider = to.bits() > ty.scalar()?.bits();
        let cast = match (ty.scalar()?, to) {
            (from, _) if from == to => return Some(value),
            (Scalar::Int(_), Scalar::Int(_)) if !is_wider => CastOp::Trunc,
            (Scalar::Int(_), Scalar::Int(_)) => [CastOp::ZExt, CastOp::SExt][usize::from(is_signed)],
            (from @ Scalar::Float(_), Scalar::Float(_)) if from.bits() != to.bits() => {
                [CastOp::FpTrunc, CastOp::FpExt][usize::from(is_wider)]
            }
            _ => return None,
        };
        Some(self.emit(cursor, Op::Cast(cast), &[value], &ty.with_scalar(to)))
    }

    /// Changes a shift amount, divisor or element index where it would make the operation poison or undefined.
    pub fn guard(&mut self, cursor: &mut Cursor, op: &Op, operands: &mut [Operand]) -> Option<()> {
        use BinaryOp::*;
        let first = operands.first().map_or(Type::Void, |operand| self.type_of(operand));
        let limit = match op {
            Op::Binary(UDiv | URem) => return self.guard_divisor(cursor, operands, false),
            Op::Binary(SDiv | SRem) => return self.guard_divisor(cursor, operands, true),
            Op::Binary(Shl | LShr | AShr) | Op::Intrinsic(Intrinsic::SshlSat | Intrinsic::UshlSat) => {
                first.scalar()?.bits()
            }
            Op::ExtractElement | Op::InsertElement => first.vector_length(),
            _ => return Some(()),
        };
        let amount = operands.last_mut()?;
        match amount {
            Operand::Constant(constant) => constant.visit_numbers(&mut |bits| *bits %= u128::from(limit)),
            Operand::Value(_) => *amount = self.binary_with(cursor, And, amount.clone(), low_mask(limit.ilog2())),
        }
        Some(())
    }

    fn guard_divisor(&mut self, cursor: &mut Cursor, operands: &mut [Operand], is_signed: bool) -> Option<()> {
        let ty = self.type_of(&operands[1]);
        let bits = ty.scalar().map(Scalar::bits).filter(|&bits| bits > 1)?;
        if let Operand::Constant(constant) = &mut operands[1]
            && matches!(constant.value, Literal::Bits(_) | Literal::Members(_))
        {
            let is_unsafe = |divisor: u128| divisor == 0 || is_signed && divisor == low_mask(bits);
            constant.visit_numbers(&mut |divisor| *divisor = if is_unsafe(*divisor) { 1 } else { *divisor });
            return Some(());
        }
        let mut equals = |m: &mut Self, operand: &Operand, bits| {
            let operands = [operand.clone(), Operand::bits(ty.clone(), bits)];
            m.emit(cursor, Op::ICmp(IntPredicate::Eq), &operands, &ty.with_scalar(Scalar::Int(1)))
        };
        let mut is_undefined = equals(self, &operands[1], 0);
        if is_signed {
            let (least, minus_one) =
                (equals(self, &operands[0], 1 << (bits - 1)), equals(self, &operands[1], u128::MAX));
            let overflows = self.binary(cursor, BinaryOp::And, least, minus_one);
            is_undefined = self.binary(cursor, BinaryOp::Or, is_undefined, overflows);
        }
        let arms = [is_undefined, Operand::bits(ty.clone(), 1), operands[1].clone()];
        operands[1] = self.emit(cursor, Op::Select, &arms, &ty);
        Some(())
    }

    /// Emits an operation behind its guard.
    pub fn emit_guarded(
        &mut self,
        cursor: &mut Cursor,
        op: Op,
        operands: &mut [Operand],
        ty: &Type,
    ) -> Option<Operand> {
        self.has(&op, ty).then_some(())?;
        self.guard(cursor, &op, operands)?;
        Some(self.emit(cursor, op, operands, ty))
    }
}
