//! Which operations a version of LLVM has, and its AMDGPU backend compiles.

use crate::generate::Capabilities;
use crate::ir::{AtomicOp, Intrinsic, Op, Type};

/// `ty` is that of the result.
pub fn has(capabilities: &Capabilities, op: &Op, ty: &Type) -> bool {
    let since = match *op {
        Op::Intrinsic(Intrinsic::ReadSteadyCounter) => return capabilities.has_steady_counter(),
        Op::Intrinsic(intrinsic) => intrinsic_since(intrinsic, ty),
        Op::AtomicRmw(AtomicOp::FMaximum | AtomicOp::FMinimum, _) => 21,
        Op::AtomicRmw(AtomicOp::USubCond | AtomicOp::USubSat, _) => 20,
        Op::AtomicRmw(..) if matches!(ty, Type::Vector(..)) => 19,
        Op::AtomicRmw(AtomicOp::UIncWrap | AtomicOp::UDecWrap, _) => 16,
        _ => 0,
    };
    capabilities.since(since)
}

fn intrinsic_since(intrinsic: Intrinsic, ty: &Type) -> u32 {
    use Intrinsic::*;
    let is_vector = matches!(ty, Type::Vector(..));
    match intrinsic {
        _ if intrinsic.name().starts_with("amdgcn.wave.reduce") && *ty != Type::I32 => 22,
        WaveReduceAdd | WaveReduceSub | WaveReduceMin | WaveReduceMax => 21,
        WaveReduceAnd | WaveReduceOr | WaveReduceXor => 21,
        Minimumnum | Maximumnum | Lround | Llround | Lrint | Llrint => 20,
        Scmp | Ucmp | Minimum | Maximum | VectorReduceFmaximum | VectorReduceFminimum => 19,
        MulI24 | MulU24 if *ty != Type::I32 => 18,
        _ if intrinsic.was_only_i32() && *ty != Type::I32 => 19,
        Exp10 => 18,
        Ldexp if is_vector => 17,
        Frexp | InverseBallot | WaveReduceUmin | WaveReduceUmax | AmdgcnLog | AmdgcnExp2 => 17,
        IsFpclass => 16,
        _ => 0,
    }
}
