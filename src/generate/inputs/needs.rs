//! What a kernel seems to expect of its arguments and of the memory behind them. These are guesses: the reference
//! has the last word on every launch.

use crate::ir::{Scalar, Type};

/// Of a longer vector or array, the rest is noise.
const MAX_LEAVES: usize = 256;

pub struct Needs {
    pub parameters: Vec<Parameter>,
    pub objects: Vec<Object>,
    pub sources: Vec<Source>,
    /// The bytes that the kernel's own LDS variables leave.
    pub free_lds: u32,
    pub has_dynamic_lds: bool,
}

#[derive(Clone, Copy)]
pub enum Parameter {
    /// Points to the object with this index.
    Buffer(usize),
    Local,
    /// The object with this index is the argument itself.
    Value(usize),
}

/// A buffer, or the bytes of an argument.
#[derive(Default)]
pub struct Object {
    /// The size of an argument.
    pub fixed_size: Option<u64>,
    /// The lowest and the highest constant offset of any access, the latter past its end.
    pub reach: (i64, i64),
    /// The largest step that a variable index takes.
    pub stride: u64,
}

/// A value that the kernel reads: an argument, or what lies at `offset` plus any multiple of `stride` in a buffer.
pub struct Source {
    pub object: usize,
    pub offset: i64,
    pub stride: u64,
    pub ty: Type,
    pub roles: Roles,
    /// The parts that the kernel computes with.
    pub views: Vec<View>,
    /// The object that it points to.
    pub target: Option<usize>,
}

bitflags::bitflags! {
    /// What depends on a source.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Roles: u8 {
        /// An address, or the length of a copy.
        const INDEX = 1;
        /// The end of a loop.
        const TRIPS = 1 << 1;
        /// Which lanes take part, through a comparison with their id.
        const BOUND = 1 << 2;
        const SHIFT = 1 << 3;
    }
}

/// Some bits of a source, read as a number of at most 64 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct View {
    pub first_bit: u64,
    pub scalar: Scalar,
    pub is_divisor: bool,
}

/// The numbers that make up a type.
pub fn leaves(ty: &Type, first_bit: u64, found: &mut Vec<View>) {
    let mut member = |ty: Type, bit: u64| {
        leaves(&ty, first_bit.saturating_add(bit), found);
        found.len() < MAX_LEAVES
    };
    let count = |length: u64| 0..length.min(MAX_LEAVES as u64);
    match *ty {
        Type::Void => true,
        Type::Scalar(Scalar::Int(bits @ 65..)) => member(Type::I64, 0) && member(Type::int(bits - 64), 64),
        Type::Scalar(scalar) => {
            found.push(View { first_bit, scalar, is_divisor: false });
            true
        }
        Type::Vector(scalar, length) => {
            count(length.into()).all(|index| member(Type::Scalar(scalar), index * u64::from(scalar.bits())))
        }
        Type::Array(ref element, length) => {
            let bits = element.alloc_size().saturating_mul(8);
            bits == 0 || count(length).all(|index| member(Type::clone(element), index.saturating_mul(bits)))
        }
        Type::Struct { ref fields, .. } => (fields.iter().take(MAX_LEAVES).enumerate())
            .all(|(index, field)| member(field.clone(), ty.field_offset(index).saturating_mul(8))),
    };
}
