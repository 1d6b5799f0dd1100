//! A step that keeps more values alive than there are registers.

use super::run;
use crate::generate::builder::{Builder, Value};
use crate::generate::layout::Parameter;
use crate::ir::{BinaryOp, Constant, Intrinsic, Op, Operand, Scalar, Type};

/// Each leaves room for the widest operation beside the registers that are reserved.
const VECTOR_LIMITS: &[(&str, u32)] = &[
    ("amdgpu-num-vgpr", 32),
    ("amdgpu-num-vgpr", 40),
    ("amdgpu-num-vgpr", 48),
    ("amdgpu-waves-per-eu", 6),
    ("amdgpu-waves-per-eu", 8),
];
const SCALAR_LIMITS: &[(&str, u32)] = &[("amdgpu-num-sgpr", 48), ("amdgpu-num-sgpr", 56), ("amdgpu-num-sgpr", 64)];

/// A few wide vectors are summed before the next steps, and used again after them in a way that needs that sum.
pub fn pressure(b: &mut Builder) {
    let files: &[bool] = b.dice.weighted(&[(4, &[false][..]), (3, &[true]), (2, &[false, true])]);
    let mut held = Vec::new();
    for &uniform in files {
        let limit = b.dice.pick(if uniform { SCALAR_LIMITS } else { VECTOR_LIMITS });
        b.register_limits.push(limit);
        let vectors: Vec<Value> = (0..b.dice.between(3, 4)).map(|_| wide_vector(b, uniform)).collect();
        let sum = total(b, &vectors, Intrinsic::VectorReduceXor);
        b.pool.push(sum);
        held.push((vectors, sum));
    }
    let count = b.dice.between(1, 3);
    run(b, count as usize);
    for (vectors, sum) in held {
        let changed: Vec<Value> = vectors.into_iter().map(|vector| mixed(b, vector, sum)).collect();
        // A sum hides a swap of two registers.
        let (shown, sum) = (b.dice.pick(&changed), total(b, &changed, Intrinsic::VectorReduceAdd));
        b.observe(shown);
        b.observe(sum);
    }
}

fn wide_vector(b: &mut Builder, uniform: bool) -> Value {
    let length = b.dice.pick(&[8, 16, 16, 16]);
    let ty = Type::Vector(Scalar::Int(32), length);
    if uniform { b.parameter(ty.clone(), Parameter::Bytes(ty)) } else { b.load_noise(Scalar::Int(32), length) }
}

fn total(b: &mut Builder, vectors: &[Value], reduction: Intrinsic) -> Value {
    let first = b.call(reduction, &vectors[..1], Type::I32);
    vectors[1..].iter().fold(first, |sum, &vector| {
        let part = b.call(reduction, &[vector], Type::I32);
        b.binary(BinaryOp::Add, sum, part)
    })
}

fn mixed(b: &mut Builder, vector: Value, scalar: Value) -> Value {
    let ty = b.ty(vector);
    let (empty, zero) = (b.value(Operand::Constant(Constant::poison(ty.clone()))), b.literal(Type::I32, 0));
    let first = b.emit(Op::InsertElement, &[empty, scalar, zero], ty.clone());
    let splat = b.emit(Op::Shuffle(vec![Some(0); ty.vector_length() as usize]), &[first, empty], ty);
    b.binary(BinaryOp::Xor, vector, splat)
}
