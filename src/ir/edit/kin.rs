//! Operations that can stand in for one another, each family from the plainest on.

use crate::ir::{
    Access, AtomicOp, Atomicity, BinaryOp, CastOp, Flags, FloatPredicate, Instruction, IntPredicate, Intrinsic,
    Metadata, Op, Ordering, Scalar, Scope, Type,
};

const INT_BINARY: &[&[BinaryOp]] = {
    use BinaryOp::*;
    &[&[Add, And, Or, Xor, Sub], &[Shl, LShr, AShr], &[Mul], &[UDiv, SDiv, URem, SRem]]
};

const FLOAT_BINARY: &[&[BinaryOp]] = {
    use BinaryOp::*;
    &[&[FAdd, FSub, FMul, FDiv, FRem]]
};

/// Those that have the shape of `add`.
const INT_INTRINSICS: &[&[Intrinsic]] = {
    use Intrinsic::*;
    &[&[Umax, Umin, Smax, Smin], &[UaddSat, UsubSat, SaddSat, SsubSat], &[UshlSat, SshlSat]]
};

/// Those that have the shape of `fadd`.
const FLOAT_INTRINSICS: &[&[Intrinsic]] = {
    use Intrinsic::*;
    &[&[Maxnum, Minnum, Maximum, Minimum, Maximumnum, Minimumnum], &[Copysign]]
};

const OTHER_INTRINSICS: &[&[Intrinsic]] = {
    use Intrinsic::*;
    &[
        &[UaddWithOverflow, UsubWithOverflow, SaddWithOverflow, SsubWithOverflow, UmulWithOverflow, SmulWithOverflow],
        &[Ctlz, Cttz],
        &[Ctpop, Bitreverse],
        &[Fshl, Fshr],
        &[Ucmp, Scmp],
        &[UmulFix, UmulFixSat],
        &[SmulFix, SmulFixSat],
        &[Trunc, Floor, Ceil, Rint, Nearbyint, Roundeven, Round],
        &[Fabs, Canonicalize, Sqrt],
        &[Fma, Fmuladd],
        &[FptouiSat, FptosiSat],
        &[VectorReduceAdd, VectorReduceAnd, VectorReduceOr, VectorReduceXor, VectorReduceMul],
        &[VectorReduceUmax, VectorReduceUmin, VectorReduceSmax, VectorReduceSmin],
        &[VectorReduceFmax, VectorReduceFmin],
        &[ReadCycleCounter, ReadSteadyCounter],
        &[WaveReduceAdd, WaveReduceSub, WaveReduceXor, WaveReduceAnd, WaveReduceOr],
        &[WaveReduceUmax, WaveReduceUmin, WaveReduceMax, WaveReduceMin],
        &[Permlane16, Permlanex16],
        &[Ubfe, Sbfe],
        &[MulU24, MulI24],
        &[MulhiU24, MulhiI24],
        &[SadU8, SadHiU8, SadU16, MsadU8],
        &[CvtPkU16, CvtPkI16],
    ]
};

const CASTS: &[&[CastOp]] =
    &[&[CastOp::ZExt, CastOp::SExt], &[CastOp::UiToFp, CastOp::SiToFp], &[CastOp::FpToUi, CastOp::FpToSi]];

const INT_PREDICATES: &[&[IntPredicate]] = {
    use IntPredicate::*;
    &[&[Eq, Ne, Ult, Ugt, Ule, Uge], &[Eq, Slt, Sgt, Sle, Sge]]
};

const INT_ATOMICS: &[&[AtomicOp]] = {
    use AtomicOp::*;
    &[&[Add, Max, Min, UMax, UMin, Sub, And, Or, Xor, Xchg, Nand, UIncWrap, UDecWrap, USubCond, USubSat]]
};

const FLOAT_ATOMICS: &[&[AtomicOp]] = {
    use AtomicOp::*;
    &[&[FAdd, FMax, FMin, FSub]]
};

fn family_of<T: Copy + PartialEq>(families: &[&[T]], member: T, op: impl Fn(T) -> Op) -> Vec<Op> {
    let family = families.iter().find(|family| family.contains(&member));
    family.into_iter().flat_map(|family| family.iter().copied()).map(op).collect()
}

/// The operations that take two values of this type and give a third.
pub fn binary_operations(ty: &Type) -> Vec<Op> {
    let (binary, intrinsics) = match ty.scalar() {
        Some(Scalar::Int(_)) => (INT_BINARY, INT_INTRINSICS),
        Some(Scalar::Float(_)) => (FLOAT_BINARY, FLOAT_INTRINSICS),
        _ => return Vec::new(),
    };
    binary.concat().into_iter().map(Op::Binary).chain(intrinsics.concat().into_iter().map(Op::Intrinsic)).collect()
}

impl Instruction {
    /// The operations most like its own, which is among them, from the plainest on. `ty` is that of the result.
    pub fn family(&self, ty: &Type) -> Vec<Op> {
        match (&self.op, ty.scalar()) {
            (&Op::Binary(op), _) => family_of(&[INT_BINARY, FLOAT_BINARY].concat(), op, Op::Binary),
            (&Op::Intrinsic(op), _) => {
                family_of(&[INT_INTRINSICS, FLOAT_INTRINSICS, OTHER_INTRINSICS].concat(), op, Op::Intrinsic)
            }
            (&Op::Cast(op), _) => family_of(CASTS, op, Op::Cast),
            (&Op::ICmp(op), _) => family_of(INT_PREDICATES, op, Op::ICmp),
            (&Op::FCmp(op), _) => family_of(&[&FloatPredicate::ALL[1..7]], op, Op::FCmp),
            (&Op::AtomicRmw(op, access), Some(scalar @ (Scalar::Int(_) | Scalar::Float(_)))) => {
                let families = if let Scalar::Int(_) = scalar { INT_ATOMICS } else { FLOAT_ATOMICS };
                family_of(families, op, |op| Op::AtomicRmw(op, access))
            }
            _ => Vec::new(),
        }
    }

    /// All the operations that take the same operands and give the same type.
    pub fn kin(&self, ty: &Type) -> Vec<Op> {
        match self.op {
            Op::ICmp(_) => IntPredicate::ALL.iter().copied().map(Op::ICmp).collect(),
            Op::FCmp(_) => FloatPredicate::ALL.iter().copied().map(Op::FCmp).collect(),
            _ => Some(binary_operations(ty)).filter(|all| all.contains(&self.op)).unwrap_or_else(|| self.family(ty)),
        }
    }

    /// The plainer operations that take the same operands. Each of them has fewer such kin.
    pub fn simpler_kin(&self, ty: &Type) -> Vec<Op> {
        let mut simpler: Vec<Op> = self.family(ty).into_iter().take_while(|op| *op != self.op).collect();
        let add = Op::Binary(BinaryOp::Add);
        if self.op != add && !simpler.contains(&add) && self.kin(ty).contains(&add) {
            simpler.insert(0, add);
        }
        if let Op::AtomicRmw(op, access) = self.op {
            simpler.extend(plainer_atomicities(access).map(|access| Op::AtomicRmw(op, access)));
        }
        simpler
    }

    /// Becomes one of its kin, less the flags and metadata that may not suit that.
    pub fn set_op(&mut self, op: Op) {
        self.op = op;
        self.flags &= Flags::VOLATILE;
        self.metadata.retain(|metadata| matches!(metadata, Metadata::Marker(_)));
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
