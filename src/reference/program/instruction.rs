//! Chooses the action for each instruction.

use super::function::{Lowering, constraint};
use super::{Action, Statement};
use crate::behaviour::{Clock, SLEEP_MASK};
use crate::ir::uniformity::Uniformity;
use crate::ir::{
    Access, BlockId, CastOp, Flags, FloatPredicate, Function, Instruction, IntPredicate, Intrinsic, IntrinsicKind,
    Marker, Metadata, Op, Operand, Ordering, Scalar, Scope, Space, Type, ValueId,
};
use crate::reference::gep::Gep;
use crate::reference::ops::Context;
use crate::reference::pointers::PointerOp;
use crate::reference::store::{Atomic, AtomicKind, Reach, Request, Shape};

/// LLVM's number for `icmp eq`; the other integer predicates follow it.
const FIRST_INT_PREDICATE: u128 = 32;

impl<'a> Lowering<'a, '_> {
    pub fn instruction(
        &mut self,
        instruction: &'a Instruction,
        uniformity: &Uniformity,
        statements: &mut Vec<Statement>,
    ) -> Result<(), String> {
        let (result, value) = (self.slot_of(instruction.id), Some(instruction.id));
        let mut is_constrained = false;
        if !matches!(instruction.op, Op::Phi(_)) {
            let operands = instruction.operands.iter().map(|operand| self.slot(operand)).collect::<Result<_, _>>()?;
            let action =
                self.action(instruction, uniformity).unwrap_or_else(|| Action::NotModelled(name(&instruction.op)));
            is_constrained = matches!(action, Action::Local(_));
            statements.push(Statement { action, operands, result, value });
        }
        if !is_constrained {
            let has_flags = !instruction.flags.is_empty() && result.length > 0;
            if let Some(flags) = has_flags.then(|| self.context.result_flags(instruction)).flatten() {
                statements.push(Statement { action: Action::Local(flags), operands: Vec::new(), result, value });
            }
            statements.extend(constraint(instruction.metadata.clone(), self.result_type(instruction), result, value));
        }
        Ok(())
    }

    fn result_type(&self, instruction: &Instruction) -> &'a Type {
        &self.function.types[instruction.id.index()]
    }

    fn action(&mut self, instruction: &'a Instruction, uniformity: &Uniformity) -> Option<Action> {
        let (function, result) = (self.function, self.result_type(instruction));
        let operand = |index: usize| function.type_of(&instruction.operands[index]);
        let pointer = |op| Some(Action::Pointer(op));
        match &instruction.op {
            Op::Gep(source) => Gep::new(function, instruction, source).map(Action::Gep),
            Op::Cast(CastOp::AddrSpaceCast) => {
                pointer(PointerOp::Cast { from: operand(0).space()?, to: result.space()? })
            }
            Op::Cast(CastOp::PtrToInt) => {
                pointer(PointerOp::ToInteger { from: operand(0).space()?, to: result.scalar()?.bits() })
            }
            Op::Cast(CastOp::IntToPtr) => pointer(PointerOp::FromInteger(result.space()?)),
            Op::ICmp(predicate) if let Some(space) = operand(0).space() => {
                pointer(PointerOp::Compare(*predicate, instruction.flags, space))
            }
            Op::Alloca { ty, align } => (result.space() == Some(Space::Private)).then(|| Action::Alloca {
                size: ty.alloc_size(),
                align: u64::from(*align).max(1),
                starts_alive: !self.has_lifetime_start(instruction.id),
            }),
            Op::Load(access) => self.access(instruction, access, AtomicKind::Load, 0, result),
            Op::Store(access) => {
                let is_ordered = access.atomicity.is_some_and(|atomicity| atomicity.ordering > Ordering::Unordered);
                self.access(instruction, access, AtomicKind::Store { is_ordered }, 1, operand(0))
            }
            Op::AtomicRmw(op, access) => {
                let float = if let Scalar::Float(format) = result.scalar()? {
                    self.context.float_update(*op, format)
                } else {
                    None
                };
                self.access(instruction, access, AtomicKind::Update(*op, float), 0, result)
            }
            Op::CmpXchg { access, weak, .. } => {
                self.access(instruction, access, AtomicKind::CompareExchange { weak: *weak }, 0, operand(1))
            }
            Op::Fence(atomicity) => Some(Action::Fence(*atomicity)),
            Op::Call(callee) => Some(Action::Call { callee: Some(*callee), is_uniform: true, signature: None }),
            Op::CallIndirect => {
                let (callee, arguments) = instruction.operands.split_first()?;
                let leaves_loop = callee.value().is_some_and(|value| uniformity.leaves_divergent_loop(value));
                let parameters = arguments.iter().map(|argument| function.type_of(argument).clone()).collect();
                let signature = Some(Box::new((parameters, result.clone())));
                Some(Action::Call {
                    callee: None,
                    is_uniform: uniformity.is_uniform(callee) && !leaves_loop,
                    signature,
                })
            }
            Op::CallExternal(_) => None,
            Op::Intrinsic(Intrinsic::Ptrmask) => {
                let space = result.space()?;
                pointer(PointerOp::Mask(space))
                    .filter(|_| operand(1).scalar() == Some(Scalar::Int(space.pointer_bits())))
            }
            Op::Intrinsic(Intrinsic::IsShared) => pointer(PointerOp::IsIn(Space::Local)),
            Op::Intrinsic(Intrinsic::IsPrivate) => pointer(PointerOp::IsIn(Space::Private)),
            Op::Intrinsic(intrinsic) if intrinsic.kind() != IntrinsicKind::Pure => {
                self.intrinsic(instruction, *intrinsic)
            }
            _ => self.context.prepare(instruction).map(Action::Local),
        }
    }

    /// `pointer` is the operand's index, and `ty` what lies in memory.
    fn access(
        &mut self,
        instruction: &Instruction,
        access: &Access,
        kind: AtomicKind,
        pointer: usize,
        ty: &Type,
    ) -> Option<Action> {
        let space = self.function.type_of(&instruction.operands[pointer]).space()?;
        let is_volatile = instruction.flags.contains(Flags::VOLATILE);
        let shape = Shape::new(ty);
        let request = Request {
            size: shape.size as u64,
            align: u64::from(access.align).max(1),
            reads: !matches!(kind, AtomicKind::Store { .. }),
            writes: !matches!(kind, AtomicKind::Load),
            is_invariant: space == Space::Constant
                || instruction.metadata.contains(&Metadata::Marker(Marker::InvariantLoad)),
        };
        self.traits.has_events |= is_volatile && space.pointer_bits() == 64;
        Some(match access.atomicity {
            _ if !request.writes && (request.is_invariant || access.atomicity.is_none()) => {
                Action::Load { request, shape, is_volatile }
            }
            None => Action::Store { request, shape, is_volatile },
            Some(atomicity) => {
                self.traits.sees_wave_size |= atomicity.scope == Scope::Wavefront;
                self.traits.atomics += 1;
                let (scope, number) = (Reach::of(atomicity.scope), self.traits.atomics - 1);
                let is_result_used = request.reads
                    && (self.is_used[instruction.id.index()] || !instruction.metadata.is_empty() && !request.writes);
                Action::Atomic { atomic: Atomic { kind, request, shape, scope, number, is_result_used }, is_volatile }
            }
        })
    }

    fn intrinsic(&mut self, instruction: &Instruction, intrinsic: Intrinsic) -> Option<Action> {
        use Intrinsic::*;
        // A kernel always gets the ids in x, and LLVM's attributor marks it as not using them even if it does.
        let is_given =
            matches!(intrinsic, WorkitemIdX | WorkgroupIdX) && std::ptr::eq(self.function, self.kernel.entry());
        let is_disowned =
            |attribute: &str| [self.function, self.kernel.entry()].iter().any(|f| f.attributes.contains_key(attribute));
        if !is_given && intrinsic.ruled_out_by().is_some_and(is_disowned) {
            return Some(Action::Undefined("an intrinsic that an amdgpu-no-* attribute rules out"));
        }
        let result = self.result_type(instruction).scalar();
        let traits = &mut *self.traits;
        traits.reads_cycles |= matches!(intrinsic, ReadCycleCounter | SMemtime);
        traits.reads_steady |= matches!(intrinsic, ReadSteadyCounter | SMemrealtime);
        traits.has_events |= traits.reads_cycles || traits.reads_steady || intrinsic == SSleep;
        traits.sees_wave_size |= matches!(intrinsic, MbcntLo | MbcntHi | Wavefrontsize | WaveBarrier);
        traits.sees_wave_size |= intrinsic.kind() == IntrinsicKind::CrossLane;
        Some(match intrinsic {
            Memcpy | MemcpyInline | Memmove => Action::Copy {
                may_overlap: intrinsic == Memmove,
                from_constant: self.function.type_of(&instruction.operands[1]).space()? == Space::Constant,
            },
            Memset | MemsetInline => Action::Fill,
            LifetimeStart | LifetimeEnd => Action::Lifetime { alive: intrinsic == LifetimeStart },
            Assume => Action::Assume,
            ReadCycleCounter | SMemtime => Action::ReadClock(Clock::Cycle),
            ReadSteadyCounter | SMemrealtime => Action::ReadClock(Clock::Steady),
            SSleep => Action::Sleep(instruction.operands[0].constant()?.bits()? as u32 & SLEEP_MASK),
            SBarrier => Action::GroupBarrier,
            WaveBarrier => Action::WaveBarrier,
            AmdgcnIcmp | AmdgcnFcmp => self.compare_lanes(instruction, result?.bits())?,
            // Outside a kernel it is null.
            KernargSegmentPtr if !std::ptr::eq(self.function, self.kernel.entry()) => return None,
            WaveReduceAdd | WaveReduceSub | WaveReduceMin | WaveReduceMax | WaveReduceUmin | WaveReduceUmax
            | WaveReduceAnd | WaveReduceOr | WaveReduceXor
                if !matches!(self.result_type(instruction), Type::Scalar(Scalar::Int(..=64))) =>
            {
                return None;
            }
            _ => match intrinsic.kind() {
                IntrinsicKind::LaneId | IntrinsicKind::LaunchConstant => Action::Query(intrinsic),
                IntrinsicKind::CrossLane => Action::CrossLane(intrinsic, result?.bits()),
                IntrinsicKind::Pure | IntrinsicKind::Barrier | IntrinsicKind::Effect => return None,
            },
        })
    }

    fn compare_lanes(&self, instruction: &Instruction, width: u32) -> Option<Action> {
        let (ty, predicate) =
            (self.function.type_of(&instruction.operands[0]), instruction.operands[2].constant()?.bits()?);
        let op = match ty {
            Type::Scalar(Scalar::Int(_)) => {
                Op::ICmp(*IntPredicate::ALL.get(predicate.checked_sub(FIRST_INT_PREDICATE)? as usize)?)
            }
            Type::Scalar(Scalar::Float(_)) => Op::FCmp(*FloatPredicate::ALL.get(predicate as usize)?),
            _ => return None,
        };
        let mut holder = Function::new("", [ty.clone(), ty.clone()], Type::Void);
        holder.attributes.clone_from(&self.function.attributes);
        let comparison =
            holder.append(BlockId(0), op, [0, 1].map(|id| Operand::Value(ValueId(id))).to_vec(), Type::I1).clone();
        Some(Action::CompareLanes(Context::new(&holder).called_from(self.kernel.entry()).prepare(&comparison)?, width))
    }

    /// An alloca that has such a marker is dead until the marker runs.
    fn has_lifetime_start(&self, alloca: ValueId) -> bool {
        let source = |value: &ValueId| {
            let instruction = self.definitions[value.index()].filter(|i| matches!(i.op, Op::Cast(_) | Op::Gep(_)))?;
            instruction.operands[0].value()
        };
        self.function.instructions().filter(|marker| marker.op == Op::Intrinsic(Intrinsic::LifetimeStart)).any(
            |marker| {
                let pointer = marker.operands.last().and_then(Operand::value);
                // Unreachable code may define a value by itself.
                std::iter::successors(pointer, source).take(self.definitions.len()).any(|value| value == alloca)
            },
        )
    }
}

fn name(op: &Op) -> String {
    match op {
        Op::Intrinsic(intrinsic) => format!("llvm.{}", intrinsic.name()),
        Op::CallExternal(name) => name.clone(),
        Op::Gep(_) => "getelementptr into a vector of partial bytes".into(),
        Op::Alloca { .. } => "an alloca outside private memory".into(),
        other => format!("{other:?}"),
    }
}
