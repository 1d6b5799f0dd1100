//! Instructions. Every value that one reads is in `operands`, so that editing needs no case per operation.

use super::{BlockId, Constant, FunctionId, Intrinsic, Type, ValueId, keywords};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operand {
    Value(ValueId),
    Constant(Constant),
}

impl Operand {
    /// An integer constant, or the bit pattern of any other scalar; a splat for a vector.
    pub fn bits(ty: Type, bits: u128) -> Operand {
        Operand::Constant(Constant::splat(ty, bits))
    }

    pub fn value(&self) -> Option<ValueId> {
        match self {
            Operand::Value(id) => Some(*id),
            Operand::Constant(_) => None,
        }
    }

    pub fn constant(&self) -> Option<&Constant> {
        match self {
            Operand::Value(_) => None,
            Operand::Constant(constant) => Some(constant),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instruction {
    /// Names the instruction and its result. The type is in `Function::types`, and may be void.
    pub id: ValueId,
    pub op: Op,
    pub operands: Vec<Operand>,
    pub flags: Flags,
    pub metadata: Vec<Metadata>,
}

/// An operation. Each comment lists the operands where LLVM's order is not obvious.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    Binary(BinaryOp),
    FNeg,
    Cast(CastOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Select,
    Freeze,
    /// One operand for each listed predecessor. A block that has two edges here is listed once.
    Phi(Vec<BlockId>),
    /// Vector, index.
    ExtractElement,
    /// Vector, element, index.
    InsertElement,
    /// Two vectors. `None` in the mask is poison.
    Shuffle(Vec<Option<u32>>),
    ExtractValue(Vec<u32>),
    /// Aggregate, member.
    InsertValue(Vec<u32>),
    /// Pointer, then the indices into this source element type.
    Gep(Type),
    /// No operand, or the number of elements.
    Alloca {
        ty: Type,
        align: u32,
    },
    /// Pointer.
    Load(Access),
    /// Value, pointer.
    Store(Access),
    /// Pointer, value.
    AtomicRmw(AtomicOp, Access),
    /// Pointer, expected, new.
    CmpXchg {
        access: Access,
        failure: Ordering,
        weak: bool,
    },
    Fence(Atomicity),
    Intrinsic(Intrinsic),
    Call(FunctionId),
    /// The callee, then its arguments.
    CallIndirect,
    /// A call of an intrinsic or function that has no meaning here. It can be printed, but not judged.
    CallExternal(String),
}

impl Op {
    /// All that LLVM prints before the flags.
    pub fn keyword(&self) -> &'static str {
        match self {
            Op::Binary(op) => op.keyword(),
            Op::FNeg => "fneg",
            Op::Cast(op) => op.keyword(),
            Op::ICmp(_) => "icmp",
            Op::FCmp(_) => "fcmp",
            Op::Select => "select",
            Op::Freeze => "freeze",
            Op::Phi(_) => "phi",
            Op::ExtractElement => "extractelement",
            Op::InsertElement => "insertelement",
            Op::Shuffle(_) => "shufflevector",
            Op::ExtractValue(_) => "extractvalue",
            Op::InsertValue(_) => "insertvalue",
            Op::Gep(_) => "getelementptr",
            Op::Alloca { .. } => "alloca",
            Op::Load(Access { atomicity: None, .. }) => "load",
            Op::Load(_) => "load atomic",
            Op::Store(Access { atomicity: None, .. }) => "store",
            Op::Store(_) => "store atomic",
            Op::AtomicRmw(..) => "atomicrmw",
            Op::CmpXchg { weak: false, .. } => "cmpxchg",
            Op::CmpXchg { weak: true, .. } => "cmpxchg weak",
            Op::Fence(_) => "fence",
            Op::Intrinsic(_) | Op::Call(_) | Op::CallIndirect | Op::CallExternal(_) => "call",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub align: u32,
    /// Always set for `atomicrmw` and `cmpxchg`.
    pub atomicity: Option<Atomicity>,
}

impl Access {
    pub fn plain(align: u32) -> Access {
        Access { align, atomicity: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Atomicity {
    pub ordering: Ordering,
    pub scope: Scope,
    /// The `-one-as` form of the scope, which orders one address space alone.
    pub one_address_space: bool,
}

keywords! {
    Ordering {
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
        AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

keywords! {
    /// From the narrowest to the widest.
    Scope {
        SingleThread = "singlethread", Wavefront = "wavefront", Workgroup = "workgroup", Agent = "agent", System = "",
    }
}

keywords! {
    BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    }
}

keywords! {
    CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext",
        FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        PtrToInt = "ptrtoint", IntToPtr = "inttoptr", Bitcast = "bitcast", AddrSpaceCast = "addrspacecast",
    }
}

keywords! {
    IntPredicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

keywords! {
    /// In LLVM's order, where the discriminant's bits accept: equal, greater, less, unordered.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

keywords! {
    AtomicOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
    }
}

bitflags::bitflags! {
    /// Each flag's name, in lower case, is its LLVM keyword.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Flags: u16 {
        const INBOUNDS = 1;
        const NUSW = 1 << 1;
        const NUW = 1 << 2;
        const NSW = 1 << 3;
        const EXACT = 1 << 4;
        const DISJOINT = 1 << 5;
        const NNEG = 1 << 6;
        const SAMESIGN = 1 << 7;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const VOLATILE = 1 << 15;
    }
}

/// Metadata on an instruction, or an attribute of a call's result, that bears on meaning or on code generation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Metadata {
    /// `!range`: half-open, possibly wrapping intervals. A value outside all of them is poison.
    Range(Vec<(u128, u128)>),
    /// `!fpmath`: the bits of an `f32` that gives the allowed error in ulps.
    FpMath(u32),
    /// `nofpclass` on a call's result, as an `llvm.is.fpclass` mask.
    NoFpClass(u32),
    /// `tail` on a call: the callee touches none of the caller's stack.
    TailCall,
    Marker(Marker),
}

keywords! {
    /// Metadata without content.
    Marker {
        NoUndef = "noundef", InvariantLoad = "invariant.load", NonTemporal = "nontemporal",
        NoFineGrainedMemory = "amdgpu.no.fine.grained.memory", NoRemoteMemory = "amdgpu.no.remote.memory",
        IgnoreDenormalMode = "amdgpu.ignore.denormal.mode",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Terminator {
    Return(Option<Operand>),
    Jump(BlockId),
    Branch { condition: Operand, then: BlockId, otherwise: BlockId },
    Switch { value: Operand, default: BlockId, cases: Vec<(u128, BlockId)> },
    Unreachable,
}

impl Terminator {
    pub fn operand(&self) -> Option<&Operand> {
        match self {
            Terminator::Return(value) => value.as_ref(),
            Terminator::Branch { condition: value, .. } | Terminator::Switch { value, .. } => Some(value),
            Terminator::Jump(_) | Terminator::Unreachable => None,
        }
    }

    pub fn operand_mut(&mut self) -> Option<&mut Operand> {
        match self {
            Terminator::Return(value) => value.as_mut(),
            Terminator::Branch { condition: value, .. } | Terminator::Switch { value, .. } => Some(value),
            Terminator::Jump(_) | Terminator::Unreachable => None,
        }
    }

    /// One entry for each edge, so a block may repeat.
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Terminator::Return(_) | Terminator::Unreachable => Vec::new(),
            Terminator::Jump(target) => vec![*target],
            Terminator::Branch { then, otherwise, .. } => vec![*then, *otherwise],
            Terminator::Switch { default, cases, .. } => {
                std::iter::once(*default).chain(cases.iter().map(|case| case.1)).collect()
            }
        }
    }

    pub fn successors_mut(&mut self) -> Vec<&mut BlockId> {
        match self {
            Terminator::Return(_) | Terminator::Unreachable => Vec::new(),
            Terminator::Jump(target) => vec![target],
            Terminator::Branch { then, otherwise, .. } => vec![then, otherwise],
            Terminator::Switch { default, cases, .. } => {
                std::iter::once(default).chain(cases.iter_mut().map(|case| &mut case.1)).collect()
            }
        }
    }
}
