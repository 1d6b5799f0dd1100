//! Types, and their layout under AMDGPU's data layout.

use super::keywords;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The widest integer that a kernel may use.
pub const MAX_INT_BITS: u32 = 128;

keywords! {
    Float { Half = "half", BFloat = "bfloat", Single = "float", Double = "double" }
}

impl Float {
    pub fn bits(self) -> u32 {
        match self {
            Float::Half | Float::BFloat => 16,
            Float::Single => 32,
            Float::Double => 64,
        }
    }

    /// The stored bits of the significand.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Float::Half => 10,
            Float::BFloat => 7,
            Float::Single => 23,
            Float::Double => 52,
        }
    }
}

/// An address space; the discriminant is LLVM's number for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Space {
    Flat = 0,
    Global = 1,
    /// The LDS, which a workgroup shares.
    Local = 3,
    Constant = 4,
    Private = 5,
}

impl Space {
    pub fn from_number(number: u32) -> Option<Space> {
        [Space::Flat, Space::Global, Space::Local, Space::Constant, Space::Private]
            .into_iter()
            .find(|&space| space as u32 == number)
    }

    pub fn pointer_bits(self) -> u32 {
        match self {
            Space::Local | Space::Private => 32,
            Space::Flat | Space::Global | Space::Constant => 64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Scalar {
    Int(u32),
    Float(Float),
    Pointer(Space),
}

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Scalar::Int(bits) => bits,
            Scalar::Float(float) => float.bits(),
            Scalar::Pointer(space) => space.pointer_bits(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u32),
    Array(Arc<Type>, u64),
    Struct { fields: Arc<[Type]>, packed: bool },
}

impl Type {
    pub const I1: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I16: Type = Type::int(16);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const F32: Type = Type::float(Float::Single);
    pub const F64: Type = Type::float(Float::Double);

    pub const fn int(bits: u32) -> Type {
        Type::Scalar(Scalar::Int(bits))
    }

    pub const fn float(float: Float) -> Type {
        Type::Scalar(Scalar::Float(float))
    }

    pub const fn pointer(space: Space) -> Type {
        Type::Scalar(Scalar::Pointer(space))
    }

    pub fn array(element: Type, length: u64) -> Type {
        Type::Array(Arc::new(element), length)
    }

    pub fn structure(fields: impl IntoIterator<Item = Type>) -> Type {
        Type::Struct { fields: fields.into_iter().collect(), packed: false }
    }

    /// The type itself if it is a scalar, or the element of a vector.
    pub fn scalar(&self) -> Option<Scalar> {
        match *self {
            Type::Scalar(scalar) | Type::Vector(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    /// The address space of a pointer or of a vector of pointers.
    pub fn space(&self) -> Option<Space> {
        match self.scalar()? {
            Scalar::Pointer(space) => Some(space),
            _ => None,
        }
    }

    /// A vector's length; 1 for any other type.
    pub fn vector_length(&self) -> u32 {
        match *self {
            Type::Vector(_, length) => length,
            _ => 1,
        }
    }

    /// The same shape, scalar or vector, with another element.
    pub fn with_scalar(&self, scalar: Scalar) -> Type {
        match *self {
            Type::Vector(_, length) => Type::Vector(scalar, length),
            _ => Type::Scalar(scalar),
        }
    }

    /// The type of a vector's, array's or structure's member.
    pub fn member(&self, index: u64) -> Option<Type> {
        match self {
            Type::Vector(scalar, _) => Some(Type::Scalar(*scalar)),
            Type::Array(element, _) => Some(Type::clone(element)),
            Type::Struct { fields, .. } => fields.get(index as usize).cloned(),
            Type::Void | Type::Scalar(_) => None,
        }
    }

    /// The bytes that a store writes.
    pub fn store_size(&self) -> u64 {
        match self {
            Type::Void => 0,
            Type::Scalar(scalar) => u64::from(scalar.bits()).div_ceil(8),
            Type::Vector(scalar, length) => (u64::from(scalar.bits()) * u64::from(*length)).div_ceil(8),
            Type::Array(element, length) => element.alloc_size().saturating_mul(*length),
            Type::Struct { fields, .. } => pad(self.field_offset(fields.len()), self.alignment()),
        }
    }

    /// The distance between two elements of an array of this type.
    pub fn alloc_size(&self) -> u64 {
        pad(self.store_size(), self.alignment())
    }

    /// The ABI alignment in bytes.
    pub fn alignment(&self) -> u64 {
        match self {
            Type::Void | Type::Struct { packed: true, .. } => 1,
            Type::Scalar(_) => self.store_size().next_power_of_two().min(8),
            Type::Vector(..) => self.store_size().next_power_of_two(),
            Type::Array(element, _) => element.alignment(),
            Type::Struct { fields, .. } => fields.iter().map(Type::alignment).max().unwrap_or(1),
        }
    }

    /// Where a structure's field starts; past the last field, where the fields end.
    pub fn field_offset(&self, index: usize) -> u64 {
        let Type::Struct { fields, packed } = self else { return 0 };
        let start = |offset, field: &Type| if *packed { offset } else { pad(offset, field.alignment()) };
        let end = fields.iter().take(index).fold(0, |end, field| start(end, field).saturating_add(field.alloc_size()));
        fields.get(index).map_or(end, |field| start(end, field))
    }
}

fn pad(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

/// The low `bits` bits set.
pub fn low_mask(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits).unwrap_or(0)
}

/// The low `bits` bits of `value`, read as two's complement.
pub fn sign_extend(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}
