//! The programs: every lane-local operation over widths, formats and vectors, and random chains of them.

use super::inputs;
use super::program::{Program, parameter};
use fastrand::Rng;
use wavesmith::ir::Intrinsic::*;
use wavesmith::ir::*;

fn integer_types() -> Vec<Type> {
    let scalars = [1, 7, 16, 32, 48, 64, 65, 128].map(Type::int);
    scalars.into_iter().chain([Type::Vector(Scalar::Int(16), 3)]).collect()
}

fn float_types() -> Vec<Type> {
    let vectors = [Type::Vector(Scalar::Float(Float::Half), 2), Type::Vector(Scalar::Float(Float::Single), 3)];
    Float::ALL.iter().map(|&format| Type::float(format)).chain(vectors).collect()
}

fn bits(ty: &Type) -> u32 {
    ty.scalar().unwrap().bits()
}

fn like(shape: &Type, bits: u32) -> Type {
    shape.with_scalar(Scalar::Int(bits))
}

/// An operation on `arity` values of one type.
fn uniform(op: Op, arity: usize, ty: &Type) -> Program {
    Program::single(op, &vec![ty; arity], &[], ty)
}

fn is_float(op: BinaryOp) -> bool {
    op.keyword().starts_with('f')
}

pub fn integers() -> Vec<Program> {
    let mut all = Vec::new();
    for ty in &integer_types() {
        let (width, truth) = (bits(ty), like(ty, 1));
        for &op in BinaryOp::ALL.iter().filter(|&&op| !is_float(op)) {
            let flags = match op {
                BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl => Flags::NUW | Flags::NSW,
                BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::LShr | BinaryOp::AShr => Flags::EXACT,
                BinaryOp::Or => Flags::DISJOINT,
                _ => Flags::empty(),
            };
            let program = uniform(Op::Binary(op), 2, ty);
            all.extend(flags.iter().map(|flag| program.clone().with_flags(flag)).chain([program.clone()]));
        }
        all.extend(
            IntPredicate::ALL.iter().map(|&predicate| Program::single(Op::ICmp(predicate), &[ty, ty], &[], &truth)),
        );
        let binary = [Smax, Smin, Umax, Umin, SaddSat, UaddSat, SsubSat, UsubSat, SshlSat, UshlSat, Expect];
        all.extend(binary.map(|name| uniform(Op::Intrinsic(name), 2, ty)));
        all.extend([Fshl, Fshr].map(|name| uniform(Op::Intrinsic(name), 3, ty)));
        all.extend([Bitreverse, Ctpop].map(|name| uniform(Op::Intrinsic(name), 1, ty)));
        all.extend(width.is_multiple_of(16).then(|| uniform(Op::Intrinsic(Bswap), 1, ty)));
        for (name, strict) in [Abs, Ctlz, Cttz].into_iter().flat_map(|name| [(name, 0), (name, 1)]) {
            all.push(Program::single(Op::Intrinsic(name), &[ty], &[Operand::bits(Type::I1, strict)], ty));
        }
        all.extend([Scmp, Ucmp].map(|name| Program::single(Op::Intrinsic(name), &[ty, ty], &[], &like(ty, 8))));
        let pair = Type::structure([ty.clone(), truth.clone()]);
        for name in
            [SaddWithOverflow, UaddWithOverflow, SsubWithOverflow, UsubWithOverflow, SmulWithOverflow, UmulWithOverflow]
        {
            all.push(Program::single(Op::Intrinsic(name), &[ty, ty], &[], &pair));
        }
        for (name, scale) in [(SmulFix, width / 2), (UmulFix, width), (SmulFixSat, width - 1), (UmulFixSat, width / 3)]
        {
            all.push(Program::single(Op::Intrinsic(name), &[ty, ty], &[Operand::bits(Type::I32, scale.into())], ty));
        }
        for other in
            [if ty.vector_length() == 1 { 1 } else { 8 }, 24, 64, 100].into_iter().filter(|&other| other != width)
        {
            let cast = |op| Program::single(Op::Cast(op), &[ty], &[], &like(ty, other));
            let signed = if other < width { cast(CastOp::Trunc).with_flags(Flags::NSW) } else { cast(CastOp::SExt) };
            all.extend([signed, cast(if other < width { CastOp::Trunc } else { CastOp::ZExt })]);
        }
    }
    for (bits, length) in [(1, 5), (8, 4), (32, 1), (64, 3)] {
        let names = [VectorReduceAdd, VectorReduceMul, VectorReduceAnd, VectorReduceOr, VectorReduceXor];
        let vector = Type::Vector(Scalar::Int(bits), length);
        for name in names.into_iter().chain([VectorReduceSmax, VectorReduceSmin, VectorReduceUmax, VectorReduceUmin]) {
            all.push(Program::single(Op::Intrinsic(name), &[&vector], &[], &Type::int(bits)));
        }
    }
    let pointer = Type::pointer(Space::Flat);
    for ty in &[Type::I32, Type::I64, Type::int(128)] {
        all.push(Program::single(Op::Cast(CastOp::PtrToInt), &[&pointer], &[], ty));
        all.push(Program::single(Op::Cast(CastOp::IntToPtr), &[ty], &[], &pointer));
    }
    all
}

const UNARY_FLOAT: [Intrinsic; 11] =
    [Fabs, Canonicalize, Sqrt, Floor, Ceil, Trunc, Rint, Nearbyint, Round, Roundeven, ArithmeticFence];
const BINARY_FLOAT: [Intrinsic; 7] = [Copysign, Minnum, Maxnum, Minimum, Maximum, Minimumnum, Maximumnum];

/// The operations from floats to floats of the same type that have a stated result, with their arity.
fn closed_float_operations() -> Vec<(Op, usize)> {
    let binary = BinaryOp::ALL.iter().filter(|&&op| is_float(op)).map(|&op| (Op::Binary(op), 2));
    let groups = [(&UNARY_FLOAT[..], 1), (&[Exp2, Log2], 1), (&BINARY_FLOAT, 2), (&[Fma, Fmuladd], 3)];
    let intrinsics =
        groups.into_iter().flat_map(|(names, arity)| names.iter().map(move |&name| (Op::Intrinsic(name), arity)));
    binary.chain([(Op::FNeg, 1)]).chain(intrinsics).collect()
}

pub fn floats() -> Vec<Program> {
    let mut all = Vec::new();
    for ty in &float_types() {
        let (truth, exponent) = (like(ty, 1), like(ty, 32));
        let call =
            |name, parameters: &[&Type], result: &Type| Program::single(Op::Intrinsic(name), parameters, &[], result);
        all.extend(closed_float_operations().into_iter().map(|(op, arity)| uniform(op, arity, ty)));
        all.extend([Exp, Exp10, Log, Log10, Sin, Cos].map(|name| call(name, &[ty], ty)));
        all.extend([call(Pow, &[ty, ty], ty), call(Powi, &[ty, &Type::I32], ty), call(Ldexp, &[ty, &exponent], ty)]);
        all.push(call(Frexp, &[ty], &Type::structure([ty.clone(), exponent.clone()])));
        all.extend(
            FloatPredicate::ALL.iter().map(|&predicate| Program::single(Op::FCmp(predicate), &[ty, ty], &[], &truth)),
        );
        for mask in (0..10).map(|class| 1 << class).chain([0x207]) {
            all.push(Program::single(Op::Intrinsic(IsFpclass), &[ty], &[Operand::bits(Type::I32, mask)], &truth));
        }
        for integer in [1, 16, 33, 64, 128].map(|bits| like(ty, bits)) {
            all.extend([CastOp::FpToSi, CastOp::FpToUi].map(|op| Program::single(Op::Cast(op), &[ty], &[], &integer)));
            all.extend([CastOp::SiToFp, CastOp::UiToFp].map(|op| Program::single(Op::Cast(op), &[&integer], &[], ty)));
            all.extend([FptosiSat, FptouiSat].map(|name| call(name, &[ty], &integer)));
        }
        for format in Float::ALL.iter().filter(|format| format.bits() != bits(ty)) {
            let op = if format.bits() < bits(ty) { CastOp::FpTrunc } else { CastOp::FpExt };
            all.push(Program::single(Op::Cast(op), &[ty], &[], &ty.with_scalar(Scalar::Float(*format))));
        }
        if let Type::Scalar(scalar) = *ty {
            all.extend([Lround, Llround, Lrint, Llrint].map(|name| call(name, &[ty], &Type::I64)));
            let vector = Type::Vector(scalar, if scalar.bits() == 64 { 1 } else { 4 });
            let extrema = [VectorReduceFmax, VectorReduceFmin, VectorReduceFmaximum, VectorReduceFminimum];
            all.extend(extrema.map(|name| call(name, &[&vector], ty)));
            all.extend([VectorReduceFadd, VectorReduceFmul].map(|name| call(name, &[ty, &vector], ty)));
        }
    }
    all
}

pub fn structures() -> Vec<Program> {
    let mut all = Vec::new();
    for ty in integer_types().iter().chain(&float_types()) {
        all.push(uniform(Op::Freeze, 1, ty));
        all.extend(
            [Type::I1, like(ty, 1)].map(|condition| Program::single(Op::Select, &[&condition, ty, ty], &[], ty)),
        );
        let Type::Scalar(scalar) = *ty else { continue };
        let vector = Type::Vector(scalar, 3);
        all.push(Program::single(Op::ExtractElement, &[&vector, &Type::int(2)], &[], ty));
        all.push(Program::single(Op::InsertElement, &[&vector, ty, &Type::int(2)], &[], &vector));
        all.push(Program::single(Op::ExtractElement, &[&vector], &[Operand::bits(Type::I64, 2)], ty));
        all.push(Program::single(Op::InsertElement, &[&vector, ty], &[Operand::bits(Type::I8, 1)], &vector));
        let mask = vec![Some(5), (scalar.bits() != 32).then_some(2), Some(0), Some(3)];
        all.push(Program::single(Op::Shuffle(mask), &[&vector, &vector], &[], &Type::Vector(scalar, 4)));

        let nested = Type::structure([Type::I8, Type::array(Type::structure([vector.clone(), ty.clone()]), 2)]);
        let mut program = Program::new([ty.clone()]);
        let operands = vec![Operand::Constant(Constant::zero(nested.clone())), parameter(0)];
        let filled = program.push(Op::InsertValue(vec![1, 1, 1]), operands, nested, Flags::empty());
        for index in 0..2 {
            program.push(Op::ExtractValue(vec![1, index, 1]), vec![filled.clone()], ty.clone(), Flags::empty());
        }
        all.push(program);
    }
    let (int, float) = (
        |bits, length| Type::Vector(Scalar::Int(bits), length),
        |format, length| Type::Vector(Scalar::Float(format), length),
    );
    let shapes =
        [Type::int(96), int(32, 3), int(48, 2), int(8, 12), int(1, 96), float(Float::Half, 6), float(Float::Single, 3)];
    for from in &shapes {
        all.extend(shapes.iter().map(|to| Program::single(Op::Cast(CastOp::Bitcast), &[from], &[], to)));
    }
    all
}

/// Operations in a row, with fast-math flags and with a detour through a float's bits, on a CPU that may fuse.
pub fn chain(rng: &mut Rng) -> Program {
    let ty = if rng.bool() { Type::F32 } else { Type::F64 };
    let integer = like(&ty, bits(&ty));
    let mut program = Program::new(vec![ty.clone(); 3]);
    if is_x86_feature_detected!("fma") {
        program.0.attributes.insert("target-features".into(), Some("+fma".into()));
    }
    let mut values: Vec<_> = (0..3).map(parameter).collect();
    let operations = closed_float_operations();
    for _ in 0..5 {
        let common = [(Op::Binary(BinaryOp::FAdd), 2), (Op::Binary(BinaryOp::FMul), 2), (Op::Intrinsic(Fmuladd), 3)];
        let (op, arity) = if rng.bool() { rng.choice(common) } else { rng.choice(&operations).cloned() }.unwrap();
        let mut operands: Vec<_> = (0..arity).map(|_| rng.choice(&values).unwrap().clone()).collect();
        operands[0] = values[values.len() - 1].clone();
        let rare = [Flags::NNAN, Flags::NINF, Flags::NSZ, Flags::ARCP, Flags::REASSOC, Flags::AFN];
        let mut flags: Flags = rare.into_iter().filter(|_| rng.u32(..16) == 0).collect();
        flags.set(Flags::CONTRACT, rng.bool());
        let mut value = program.push(op, operands, ty.clone(), flags);
        if rng.u32(..4) == 0 {
            let sign = 1 << (bits(&ty) - 1);
            let constants = [sign, sign - 1, !0xfff, 3 << (bits(&ty) - 9), inputs::scalar(rng, Scalar::Int(bits(&ty)))];
            let op = rng.choice([BinaryOp::Add, BinaryOp::Sub, BinaryOp::And, BinaryOp::Or, BinaryOp::Xor]).unwrap();
            let constant = Operand::bits(integer.clone(), rng.choice(constants).unwrap());
            value = program.push(Op::Cast(CastOp::Bitcast), vec![value], integer.clone(), Flags::empty());
            value = program.push(Op::Binary(op), vec![value, constant], integer.clone(), Flags::empty());
            value = program.push(Op::Cast(CastOp::Bitcast), vec![value], ty.clone(), Flags::empty());
        }
        values.push(value);
    }
    program
}

/// The AMDGPU intrinsics that LLVM can fold, each many times on constants.
pub fn folded(rng: &mut Rng) -> Vec<Program> {
    let (int, single) = (&Type::I32, &Type::F32);
    let halves = Type::Vector(Scalar::Float(Float::Half), 2);
    let signatures: [(Intrinsic, &[&Type], &Type); 13] = [
        (Ubfe, &[int; 3], int),
        (Sbfe, &[int; 3], int),
        (Perm, &[int; 3], int),
        (Fmed3, &[single; 3], single),
        (Fract, &[single], single),
        (Fract, &[&Type::F64], &Type::F64),
        (FrexpMant, &[single], single),
        (FrexpExp, &[single], int),
        (FmulLegacy, &[single; 2], single),
        (FmaLegacy, &[single; 3], single),
        (CvtPkrtz, &[single; 2], &halves),
        (Rcp, &[single], single),
        (Rcp, &[&Type::F64], &Type::F64),
    ];
    let program = |(name, parameters, result): (Intrinsic, &[&Type], &Type)| {
        let mut program = Program::new([]);
        for _ in 0..100 {
            let constant = |&ty: &&Type| Operand::bits(ty.clone(), inputs::scalar(rng, ty.scalar().unwrap()));
            program.push(
                Op::Intrinsic(name),
                parameters.iter().map(constant).collect(),
                result.clone(),
                Flags::empty(),
            );
        }
        program
    };
    signatures.into_iter().map(program).collect()
}
