//! The intrinsics that have a meaning here, one row each.

use serde::{Deserialize, Serialize};

/// A type that an overloaded intrinsic spells in its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overload {
    Result,
    /// A field of the result.
    Member(usize),
    Argument(usize),
}

/// What an intrinsic's result depends on, and whether it does more than return it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntrinsicKind {
    /// Depends on the lane's operands alone.
    Pure,
    /// Depends on which lane asks.
    LaneId,
    /// The same in a whole workgroup.
    LaunchConstant,
    /// Depends on the wave's other lanes, and on which of them are active.
    CrossLane,
    Barrier,
    /// Touches memory or time.
    Effect,
}

macro_rules! intrinsics {
    ($($variant:ident = $name:literal, [$($overload:expr),*], $kind:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Intrinsic { $($variant),* }

        impl Intrinsic {
            pub const ALL: &[Intrinsic] = &[$(Intrinsic::$variant),*];

            /// The name between `llvm.` and the overloaded types.
            pub fn name(self) -> &'static str {
                match self { $(Intrinsic::$variant => $name),* }
            }

            /// The overloaded types, as LLVM 22 spells them.
            pub fn overloads(self) -> &'static [Overload] {
                use Overload::*;
                match self { $(Intrinsic::$variant => &[$($overload),*]),* }
            }

            pub fn kind(self) -> IntrinsicKind {
                match self { $(Intrinsic::$variant => IntrinsicKind::$kind),* }
            }
        }
    };
}

impl Intrinsic {
    /// The name of [`Intrinsic::Ldexp`] before LLVM 17.
    pub const OLD_LDEXP: &str = "amdgcn.ldexp";

    /// The generations of targets that have an instruction for it, where it cannot be expanded.
    pub fn generations(self) -> std::ops::RangeInclusive<u32> {
        use Intrinsic::*;
        match self {
            MovDpp | UpdateDpp | DsPermute | DsBpermute | Perm => 8..=u32::MAX,
            SMemrealtime => 8..=10,
            SMemtime | FmadFtz => 0..=10,
            Sdot2 | Udot2 => 10..=10,
            MovDpp8 | Permlane16 | Permlanex16 | FmaLegacy | Fdot2 | Sdot4 | Udot4 | Sdot8 | Udot8 => 10..=u32::MAX,
            Permlane64 | Sudot4 | Sudot8 => 11..=u32::MAX,
            _ => 0..=u32::MAX,
        }
    }

    /// The attribute by which a function promises that neither it nor its callees call this.
    pub fn ruled_out_by(self) -> Option<&'static str> {
        use Intrinsic::*;
        Some(match self {
            WorkitemIdX => "amdgpu-no-workitem-id-x",
            WorkitemIdY => "amdgpu-no-workitem-id-y",
            WorkitemIdZ => "amdgpu-no-workitem-id-z",
            WorkgroupIdX => "amdgpu-no-workgroup-id-x",
            WorkgroupIdY => "amdgpu-no-workgroup-id-y",
            WorkgroupIdZ => "amdgpu-no-workgroup-id-z",
            DispatchPtr => "amdgpu-no-dispatch-ptr",
            ImplicitargPtr => "amdgpu-no-implicitarg-ptr",
            _ => return None,
        })
    }

    /// Whether older versions of LLVM have it for `i32` alone, with no type in its name.
    pub fn was_only_i32(self) -> bool {
        use Intrinsic::*;
        matches!(self, Readlane | Readfirstlane | Writelane | Permlane16 | Permlanex16 | Permlane64 | MulI24 | MulU24)
    }
}

intrinsics! {
    // Integers
    Abs = "abs", [Result], Pure;
    Smax = "smax", [Result], Pure;
    Smin = "smin", [Result], Pure;
    Umax = "umax", [Result], Pure;
    Umin = "umin", [Result], Pure;
    Scmp = "scmp", [Result, Argument(0)], Pure;
    Ucmp = "ucmp", [Result, Argument(0)], Pure;
    Bitreverse = "bitreverse", [Result], Pure;
    Bswap = "bswap", [Result], Pure;
    Ctpop = "ctpop", [Result], Pure;
    Ctlz = "ctlz", [Result], Pure;
    Cttz = "cttz", [Result], Pure;
    Fshl = "fshl", [Result], Pure;
    Fshr = "fshr", [Result], Pure;
    SaddWithOverflow = "sadd.with.overflow", [Argument(0)], Pure;
    UaddWithOverflow = "uadd.with.overflow", [Argument(0)], Pure;
    SsubWithOverflow = "ssub.with.overflow", [Argument(0)], Pure;
    UsubWithOverflow = "usub.with.overflow", [Argument(0)], Pure;
    SmulWithOverflow = "smul.with.overflow", [Argument(0)], Pure;
    UmulWithOverflow = "umul.with.overflow", [Argument(0)], Pure;
    SaddSat = "sadd.sat", [Result], Pure;
    UaddSat = "uadd.sat", [Result], Pure;
    SsubSat = "ssub.sat", [Result], Pure;
    UsubSat = "usub.sat", [Result], Pure;
    SshlSat = "sshl.sat", [Result], Pure;
    UshlSat = "ushl.sat", [Result], Pure;
    SmulFix = "smul.fix", [Result], Pure;
    UmulFix = "umul.fix", [Result], Pure;
    SmulFixSat = "smul.fix.sat", [Result], Pure;
    UmulFixSat = "umul.fix.sat", [Result], Pure;
    Ptrmask = "ptrmask", [Result, Argument(1)], Pure;
    Expect = "expect", [Result], Pure;

    // Floats
    Fabs = "fabs", [Result], Pure;
    Copysign = "copysign", [Result], Pure;
    Canonicalize = "canonicalize", [Result], Pure;
    Fma = "fma", [Result], Pure;
    Fmuladd = "fmuladd", [Result], Pure;
    Sqrt = "sqrt", [Result], Pure;
    Floor = "floor", [Result], Pure;
    Ceil = "ceil", [Result], Pure;
    Trunc = "trunc", [Result], Pure;
    Rint = "rint", [Result], Pure;
    Nearbyint = "nearbyint", [Result], Pure;
    Round = "round", [Result], Pure;
    Roundeven = "roundeven", [Result], Pure;
    Lround = "lround", [Result, Argument(0)], Pure;
    Llround = "llround", [Result, Argument(0)], Pure;
    Lrint = "lrint", [Result, Argument(0)], Pure;
    Llrint = "llrint", [Result, Argument(0)], Pure;
    Minnum = "minnum", [Result], Pure;
    Maxnum = "maxnum", [Result], Pure;
    Minimum = "minimum", [Result], Pure;
    Maximum = "maximum", [Result], Pure;
    Minimumnum = "minimumnum", [Result], Pure;
    Maximumnum = "maximumnum", [Result], Pure;
    Ldexp = "ldexp", [Result, Argument(1)], Pure;
    Frexp = "frexp", [Member(0), Member(1)], Pure;
    IsFpclass = "is.fpclass", [Argument(0)], Pure;
    FptosiSat = "fptosi.sat", [Result, Argument(0)], Pure;
    FptouiSat = "fptoui.sat", [Result, Argument(0)], Pure;
    ArithmeticFence = "arithmetic.fence", [Result], Pure;
    Exp = "exp", [Result], Pure;
    Exp2 = "exp2", [Result], Pure;
    Exp10 = "exp10", [Result], Pure;
    Log = "log", [Result], Pure;
    Log2 = "log2", [Result], Pure;
    Log10 = "log10", [Result], Pure;
    Sin = "sin", [Result], Pure;
    Cos = "cos", [Result], Pure;
    Pow = "pow", [Result], Pure;
    Powi = "powi", [Result, Argument(1)], Pure;

    // Reductions
    VectorReduceAdd = "vector.reduce.add", [Argument(0)], Pure;
    VectorReduceMul = "vector.reduce.mul", [Argument(0)], Pure;
    VectorReduceAnd = "vector.reduce.and", [Argument(0)], Pure;
    VectorReduceOr = "vector.reduce.or", [Argument(0)], Pure;
    VectorReduceXor = "vector.reduce.xor", [Argument(0)], Pure;
    VectorReduceSmax = "vector.reduce.smax", [Argument(0)], Pure;
    VectorReduceSmin = "vector.reduce.smin", [Argument(0)], Pure;
    VectorReduceUmax = "vector.reduce.umax", [Argument(0)], Pure;
    VectorReduceUmin = "vector.reduce.umin", [Argument(0)], Pure;
    VectorReduceFmax = "vector.reduce.fmax", [Argument(0)], Pure;
    VectorReduceFmin = "vector.reduce.fmin", [Argument(0)], Pure;
    VectorReduceFmaximum = "vector.reduce.fmaximum", [Argument(0)], Pure;
    VectorReduceFminimum = "vector.reduce.fminimum", [Argument(0)], Pure;
    VectorReduceFadd = "vector.reduce.fadd", [Argument(1)], Pure;
    VectorReduceFmul = "vector.reduce.fmul", [Argument(1)], Pure;

    // Memory and hints
    Memcpy = "memcpy", [Argument(0), Argument(1), Argument(2)], Effect;
    MemcpyInline = "memcpy.inline", [Argument(0), Argument(1), Argument(2)], Effect;
    Memmove = "memmove", [Argument(0), Argument(1), Argument(2)], Effect;
    Memset = "memset", [Argument(0), Argument(2)], Effect;
    MemsetInline = "memset.inline", [Argument(0), Argument(2)], Effect;
    LifetimeStart = "lifetime.start", [Argument(0)], Effect;
    LifetimeEnd = "lifetime.end", [Argument(0)], Effect;
    Assume = "assume", [], Effect;
    Trap = "trap", [], Effect;

    // Clocks
    ReadCycleCounter = "readcyclecounter", [], Effect;
    ReadSteadyCounter = "readsteadycounter", [], Effect;
    SMemtime = "amdgcn.s.memtime", [], Effect;
    SMemrealtime = "amdgcn.s.memrealtime", [], Effect;
    SSleep = "amdgcn.s.sleep", [], Effect;

    // The launch
    WorkitemIdX = "amdgcn.workitem.id.x", [], LaneId;
    WorkitemIdY = "amdgcn.workitem.id.y", [], LaneId;
    WorkitemIdZ = "amdgcn.workitem.id.z", [], LaneId;
    MbcntLo = "amdgcn.mbcnt.lo", [], LaneId;
    MbcntHi = "amdgcn.mbcnt.hi", [], LaneId;
    WorkgroupIdX = "amdgcn.workgroup.id.x", [], LaunchConstant;
    WorkgroupIdY = "amdgcn.workgroup.id.y", [], LaunchConstant;
    WorkgroupIdZ = "amdgcn.workgroup.id.z", [], LaunchConstant;
    DispatchPtr = "amdgcn.dispatch.ptr", [], LaunchConstant;
    ImplicitargPtr = "amdgcn.implicitarg.ptr", [], LaunchConstant;
    KernargSegmentPtr = "amdgcn.kernarg.segment.ptr", [], LaunchConstant;
    Wavefrontsize = "amdgcn.wavefrontsize", [], LaunchConstant;

    // Across lanes
    SBarrier = "amdgcn.s.barrier", [], Barrier;
    WaveBarrier = "amdgcn.wave.barrier", [], Barrier;
    Ballot = "amdgcn.ballot", [Result], CrossLane;
    InverseBallot = "amdgcn.inverse.ballot", [Argument(0)], CrossLane;
    AmdgcnIcmp = "amdgcn.icmp", [Result, Argument(0)], CrossLane;
    AmdgcnFcmp = "amdgcn.fcmp", [Result, Argument(0)], CrossLane;
    Readlane = "amdgcn.readlane", [Result], CrossLane;
    Readfirstlane = "amdgcn.readfirstlane", [Result], CrossLane;
    Writelane = "amdgcn.writelane", [Result], CrossLane;
    DsBpermute = "amdgcn.ds.bpermute", [], CrossLane;
    DsPermute = "amdgcn.ds.permute", [], CrossLane;
    DsSwizzle = "amdgcn.ds.swizzle", [], CrossLane;
    MovDpp = "amdgcn.mov.dpp", [Result], CrossLane;
    MovDpp8 = "amdgcn.mov.dpp8", [Result], CrossLane;
    UpdateDpp = "amdgcn.update.dpp", [Result], CrossLane;
    Permlane16 = "amdgcn.permlane16", [Result], CrossLane;
    Permlanex16 = "amdgcn.permlanex16", [Result], CrossLane;
    Permlane64 = "amdgcn.permlane64", [Result], CrossLane;
    WaveReduceAdd = "amdgcn.wave.reduce.add", [Result], CrossLane;
    WaveReduceSub = "amdgcn.wave.reduce.sub", [Result], CrossLane;
    WaveReduceMin = "amdgcn.wave.reduce.min", [Result], CrossLane;
    WaveReduceMax = "amdgcn.wave.reduce.max", [Result], CrossLane;
    WaveReduceUmin = "amdgcn.wave.reduce.umin", [Result], CrossLane;
    WaveReduceUmax = "amdgcn.wave.reduce.umax", [Result], CrossLane;
    WaveReduceAnd = "amdgcn.wave.reduce.and", [Result], CrossLane;
    WaveReduceOr = "amdgcn.wave.reduce.or", [Result], CrossLane;
    WaveReduceXor = "amdgcn.wave.reduce.xor", [Result], CrossLane;

    // AMDGPU's own arithmetic
    Ubfe = "amdgcn.ubfe", [Result], Pure;
    Sbfe = "amdgcn.sbfe", [Result], Pure;
    Sffbh = "amdgcn.sffbh", [Result], Pure;
    Alignbyte = "amdgcn.alignbyte", [], Pure;
    Perm = "amdgcn.perm", [], Pure;
    Lerp = "amdgcn.lerp", [], Pure;
    SadU8 = "amdgcn.sad.u8", [], Pure;
    SadHiU8 = "amdgcn.sad.hi.u8", [], Pure;
    SadU16 = "amdgcn.sad.u16", [], Pure;
    MsadU8 = "amdgcn.msad.u8", [], Pure;
    MulI24 = "amdgcn.mul.i24", [Result], Pure;
    MulU24 = "amdgcn.mul.u24", [Result], Pure;
    MulhiI24 = "amdgcn.mulhi.i24", [], Pure;
    MulhiU24 = "amdgcn.mulhi.u24", [], Pure;
    Sdot2 = "amdgcn.sdot2", [], Pure;
    Udot2 = "amdgcn.udot2", [], Pure;
    Sdot4 = "amdgcn.sdot4", [], Pure;
    Udot4 = "amdgcn.udot4", [], Pure;
    Sdot8 = "amdgcn.sdot8", [], Pure;
    Udot8 = "amdgcn.udot8", [], Pure;
    Sudot4 = "amdgcn.sudot4", [], Pure;
    Sudot8 = "amdgcn.sudot8", [], Pure;
    Fdot2 = "amdgcn.fdot2", [], Pure;
    Fmed3 = "amdgcn.fmed3", [Result], Pure;
    Class = "amdgcn.class", [Argument(0)], Pure;
    Fract = "amdgcn.fract", [Result], Pure;
    FrexpMant = "amdgcn.frexp.mant", [Result], Pure;
    FrexpExp = "amdgcn.frexp.exp", [Result, Argument(0)], Pure;
    FmulLegacy = "amdgcn.fmul.legacy", [], Pure;
    FmaLegacy = "amdgcn.fma.legacy", [], Pure;
    FmadFtz = "amdgcn.fmad.ftz", [Result], Pure;
    CvtPkrtz = "amdgcn.cvt.pkrtz", [], Pure;
    CvtPkI16 = "amdgcn.cvt.pk.i16", [], Pure;
    CvtPkU16 = "amdgcn.cvt.pk.u16", [], Pure;
    Rcp = "amdgcn.rcp", [Result], Pure;
    Rsq = "amdgcn.rsq", [Result], Pure;
    AmdgcnSqrt = "amdgcn.sqrt", [Result], Pure;
    AmdgcnLog = "amdgcn.log", [Result], Pure;
    AmdgcnExp2 = "amdgcn.exp2", [Result], Pure;
    AmdgcnSin = "amdgcn.sin", [Result], Pure;
    AmdgcnCos = "amdgcn.cos", [Result], Pure;
    IsShared = "amdgcn.is.shared", [], Pure;
    IsPrivate = "amdgcn.is.private", [], Pure;
}
