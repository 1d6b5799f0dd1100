//! What the idioms need to know of each operation: its operands, its kin, where it compiles and how sure its result is.

use crate::ir::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Intrinsic, Op};

/// The first versions of LLVM that compile something for all targets.
#[derive(Clone, Copy)]
pub struct Support {
    scalars: u32,
    vectors: Option<u32>,
}

impl Support {
    pub const ALWAYS: Support = Support { scalars: 0, vectors: Some(0) };

    pub fn allows(self, llvm: u32, is_vector: bool) -> bool {
        if is_vector { self.vectors.is_some_and(|since| since <= llvm) } else { self.scalars <= llvm }
    }

    pub fn both(self, other: Support) -> Support {
        let vectors = self.vectors.zip(other.vectors).map(|(a, b)| a.max(b));
        Support { scalars: self.scalars.max(other.scalars), vectors }
    }

    pub fn either(self, other: Support) -> Support {
        Support {
            scalars: self.scalars.min(other.scalars),
            vectors: self.vectors.into_iter().chain(other.vectors).min(),
        }
    }
}

/// The first version of LLVM that selects an intrinsic for all targets.
pub fn compiles_since(intrinsic: Intrinsic) -> u32 {
    use Intrinsic::*;
    match intrinsic {
        Roundeven | IsFpclass => 16,
        Ldexp | Frexp | AmdgcnLog | AmdgcnExp2 => 17,
        Exp10 => 18,
        Minimum | Maximum | VectorReduceFminimum | VectorReduceFmaximum | Scmp | Ucmp => 19,
        Minimumnum | Maximumnum | Lround | Llround | Lrint | Llrint => 20,
        _ => 0,
    }
}

/// Each may stand in for the others of its group.
const KIN: &[&str] = &[
    "add sub or xor",
    "and or xor",
    "shl lshr ashr",
    "zext sext",
    "smin smax umin umax",
    "eq ne ugt uge ult ule sgt sge slt sle",
    "fshl fshr",
    "ctlz cttz",
    "bswap bitreverse",
    "uadd.sat usub.sat sadd.sat ssub.sat",
    "uadd.with.overflow usub.with.overflow sadd.with.overflow ssub.with.overflow",
    "fadd fsub fmul",
    "fma fmuladd",
    "fneg fabs canonicalize",
    "minnum maxnum minimum maximum minimumnum maximumnum",
    "floor ceil ftrunc rint round",
    "sitofp uitofp",
    "f.oeq f.ogt f.oge f.olt f.ole f.one f.ord f.uno f.ueq f.ugt f.uge f.ult f.ule f.une",
];

pub fn kin_of(name: &str) -> Vec<&'static str> {
    let group = KIN.iter().find(|group| group.split(' ').any(|member| member == name));
    group.map_or(Vec::new(), |group| group.split(' ').filter(|&member| member != name).collect())
}

#[derive(Clone)]
pub enum Operation {
    Plain(Op),
    /// This extension to a wider type, a truncation to a narrower one, and nothing between equal ones.
    Resize(CastOp),
    Part,
    Pack,
    Member(u32),
}

impl Operation {
    pub fn named(name: &str) -> Operation {
        let intrinsic = || Intrinsic::ALL.iter().copied().find(|intrinsic| intrinsic.name() == name);
        Operation::Plain(match name {
            "zext" | "trunc" => return Operation::Resize(CastOp::ZExt),
            "sext" => return Operation::Resize(CastOp::SExt),
            "fpcast" => return Operation::Resize(CastOp::FpExt),
            "part" => return Operation::Part,
            "pack" => return Operation::Pack,
            "first" => return Operation::Member(0),
            "second" => return Operation::Member(1),
            "select" => Op::Select,
            "freeze" => Op::Freeze,
            "fneg" => Op::FNeg,
            "ftrunc" => Op::Intrinsic(Intrinsic::Trunc),
            _ => (BinaryOp::from_keyword(name).map(Op::Binary))
                .or_else(|| CastOp::from_keyword(name).map(Op::Cast))
                .or_else(|| IntPredicate::from_keyword(name).map(Op::ICmp))
                .or_else(|| FloatPredicate::from_keyword(name.strip_prefix("f.")?).map(Op::FCmp))
                .or_else(|| intrinsic().map(Op::Intrinsic))
                .unwrap_or_else(|| panic!("{name} is not an operation")),
        })
    }

    pub fn support(&self) -> Support {
        use Intrinsic::*;
        match *self {
            Operation::Part | Operation::Pack => Support { scalars: 0, vectors: None },
            Operation::Plain(Op::Intrinsic(intrinsic)) => {
                let since = compiles_since(intrinsic);
                let only_scalars =
                    intrinsic.name().starts_with("amdgcn.") || matches!(intrinsic, Lround | Llround | Lrint | Llrint);
                Support { scalars: since, vectors: (!only_scalars).then_some(since) }
            }
            _ => Support::ALWAYS,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Source,
    /// Must be less than the width.
    Amount,
    Condition,
    /// An `i32`, whatever the other operands are.
    Word,
    /// An immediate `i1` that makes an edge case poison.
    Strictness,
    /// An immediate `i32` that must be less than the width.
    Scale,
    /// An immediate mask of float classes.
    Classes,
}

pub fn role(op: &Op, index: usize) -> Role {
    use {BinaryOp::*, Intrinsic::*};
    match (op, index) {
        (Op::Select, 0) => Role::Condition,
        (Op::Binary(Shl | LShr | AShr) | Op::Intrinsic(SshlSat | UshlSat), 1) => Role::Amount,
        (Op::Intrinsic(Ubfe | Sbfe), 1 | 2) => Role::Amount,
        (Op::Intrinsic(Ldexp | Class | Powi), 1) => Role::Word,
        (Op::Intrinsic(Abs | Ctlz | Cttz), 1) => Role::Strictness,
        (Op::Intrinsic(SmulFixSat | UmulFixSat), 2) => Role::Scale,
        (Op::Intrinsic(IsFpclass), 1) => Role::Classes,
        _ => Role::Source,
    }
}

pub fn commutes(op: &Op) -> bool {
    use {BinaryOp::*, Intrinsic::*};
    matches!(
        op,
        Op::Binary(Add | Mul | And | Or | Xor | FAdd | FMul)
            | Op::Intrinsic(Smin | Smax | Umin | Umax | Minnum | Maxnum | Minimum | Maximum | Fma | Fmuladd)
    )
}

/// Whether the result is never poison and has one right value, apart from the bits of a NaN, if its operands do.
/// `from_float` and `to_float` tell the types, and `is_strict` the kernel's float mode.
pub fn is_certain(op: &Op, from_float: bool, to_float: bool, is_strict: bool) -> bool {
    use Intrinsic::*;
    match op {
        Op::Intrinsic(SmulFixSat | UmulFixSat) => false,
        _ if !from_float => true,
        Op::FCmp(_) | Op::Intrinsic(FptosiSat | FptouiSat) => is_strict,
        Op::Intrinsic(intrinsic) => matches!(
            intrinsic,
            Fabs | Canonicalize | Fma | Sqrt | Floor | Ceil | Trunc | Rint | Nearbyint | Round | Roundeven | Ldexp
        ),
        _ => to_float,
    }
}
