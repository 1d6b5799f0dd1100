//! Operations that can stand in for one another, each family from the plainest on.

use crate::ir::{
    Access, AtomicOp, Atomicity, BinaryOp, CastOp, FloatPredicate, Instruction, IntPredicate, Intrinsic, Op, Ordering,
    Scalar, Scope, Type,
};

const BINARY: &[&[BinaryOp]] = {
    use BinaryOp::*;
    &[&[And, Or, Xor, Sub], &[Shl, LShr, AShr], &[Mul], &[UDiv, SDiv, URem, SRem], &[FAdd, FSub, FMul, FDiv, FRem]]
};

const INTRINSICS: &[&[Intrinsic]] = {
    use Intrinsic::*;
    &[
        &[Umax, Umin, Smax, Smin],
        &[UaddSat, UsubSat, SaddSat, SsubSat],
        &[UshlSat, SshlSat],
        &[UaddWithOverflow, UsubWithOverflow, SaddWithOverflow, SsubWithOverflow, UmulWithOverflow, SmulWithOverflow],
        &[Ctlz, Cttz],
        &[Ctpop, Bitreverse],
        &[Fshl, Fshr],
        &[Ucmp, Scmp],
        &[Maxnum, Minnum, Maximum, Minimum, Maximumnum, Minimumnum],
        &[Trunc, Floor, Ceil, Rint, Nearbyint, Roundeven, Round],
        &[Fma, Fmuladd],
        &[FptouiSat, FptosiSat],
        &[ReadCycleCounter, ReadSteadyCounter],
        &[WaveReduceAdd, WaveReduceSub, WaveReduceXor, WaveReduceAnd, WaveReduceOr],
        &[WaveReduceUmax, WaveReduceUmin, WaveReduceMax, WaveReduceMin],
        &[Ubfe, Sbfe],
        &[MulU24, MulI24],
    ]
};

const CASTS: &[&[CastOp]] =
    &[&[CastOp::ZExt, CastOp::SExt], &[CastOp::UiToFp, CastOp::SiToFp], &[CastOp::FpToUi, CastOp::FpToSi]];

const ATOMICS: &[&[AtomicOp]] = {
    use AtomicOp::*;
    &[&[Add, Max, Min, UMax, UMin, Sub, And, Or, Xor, Xchg, Nand], &[FAdd, FMax, FMin, FSub]]
};

fn earlier<T: Copy + PartialEq>(families: &[&[T]], member: T) -> impl Iterator<Item = T> {
    let family = families.iter().find(|family| family.contains(&member)).copied().unwrap_or_default();
    family.iter().copied().take_while(move |&other| other != member)
}

/// The plainer operations that take the same operands. Each of them has fewer such kin.
pub fn simpler_kin(instruction: &Instruction, ty: &Type) -> Vec<Op> {
    let is_binary = matches!(ty.scalar(), Some(Scalar::Int(_))) && instruction.operands.len() == 2;
    let add = is_binary.then_some(Op::Binary(BinaryOp::Add)).into_iter();
    match instruction.op {
        Op::Binary(BinaryOp::Add) => Vec::new(),
        Op::Binary(op) => add.chain(earlier(BINARY, op).map(Op::Binary)).collect(),
        Op::Intrinsic(op) => {
            let is_like_add = INTRINSICS[..3].iter().any(|family| family.contains(&op));
            add.filter(|_| is_like_add).chain(earlier(INTRINSICS, op).map(Op::Intrinsic)).collect()
        }
        Op::Cast(op) => earlier(CASTS, op).map(Op::Cast).collect(),
        Op::ICmp(op) => {
            use IntPredicate::*;
            earlier(&[&[Eq, Ne, Ult, Ugt, Ule, Uge], &[Eq, Slt, Sgt, Sle, Sge]], op).map(Op::ICmp).collect()
        }
        Op::FCmp(op) => earlier(&[&FloatPredicate::ALL[1..7]], op).map(Op::FCmp).collect(),
        Op::AtomicRmw(op, access) => {
            let others = earlier(ATOMICS, op).map(|op| Op::AtomicRmw(op, access));
            others.chain(plainer_atomicities(access).map(|access| Op::AtomicRmw(op, access))).collect()
        }
        _ => Vec::new(),
    }
}

fn plainer_atomicities(access: Access) -> impl Iterator<Item = Access> {
    let plainer = access.atomicity.into_iter().flat_map(move |old| {
        let relaxed = Atomicity { ordering: Ordering::Monotonic, ..old };
        let agent = Atomicity { scope: Scope::Agent, one_address_space: false, ..old };
        [relaxed, agent].into_iter().filter(move |&new| new != old)
    });
    plainer.map(move |atomicity| Access { atomicity: Some(atomicity), ..access })
}
