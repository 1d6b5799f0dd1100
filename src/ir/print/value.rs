//! Names, types and constants.

use super::comma;
use crate::ir::{Constant, Float, GlobalId, Kernel, Literal, Scalar, Space, Type, sign_extend};
use std::fmt::{self, Display, Formatter, Write};

/// The name of a function or global with its `@`, quoted if it must be.
pub struct Name<'a> {
    prefix: &'a str,
    name: &'a str,
}

impl<'a> Name<'a> {
    pub fn new(name: &'a str) -> Name<'a> {
        Name { prefix: "", name }
    }
}

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut bytes = self.prefix.bytes().chain(self.name.bytes()).peekable();
        let is_plain = bytes.peek().is_some_and(|first| !first.is_ascii_digit())
            && bytes.all(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte));
        if is_plain {
            write!(f, "@{}{}", self.prefix, self.name)
        } else {
            write!(f, "@\"{}{}\"", Escaped(self.prefix), Escaped(self.name))
        }
    }
}

/// What goes between a string's quotes.
pub(super) struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.bytes().try_for_each(|byte| match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into()),
            _ => write!(f, "\\{byte:02X}"),
        })
    }
}

/// ` addrspace(N)`, or nothing for the flat space.
pub(super) struct AddressSpace(pub Space);

impl Display for AddressSpace {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.0 {
            Space::Flat => Ok(()),
            space => write!(f, " addrspace({})", space as u32),
        }
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Scalar::Int(bits) => write!(f, "i{bits}"),
            Scalar::Float(float) => f.write_str(float.keyword()),
            Scalar::Pointer(space) => write!(f, "ptr{}", AddressSpace(space)),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Scalar(scalar) => scalar.fmt(f),
            Type::Vector(scalar, length) => write!(f, "<{length} x {scalar}>"),
            Type::Array(element, length) => write!(f, "[{length} x {element}]"),
            Type::Struct { fields, .. } => {
                let (open, close) = brackets(self);
                f.write_str(open)?;
                for (index, field) in fields.iter().enumerate() {
                    write!(f, "{}{field}", comma(index))?;
                }
                f.write_str(close)
            }
        }
    }
}

fn brackets(ty: &Type) -> (&'static str, &'static str) {
    match ty {
        Type::Struct { packed: true, .. } => ("<{ ", " }>"),
        Type::Struct { .. } => ("{ ", " }"),
        Type::Array(..) => ("[", "]"),
        _ => ("<", ">"),
    }
}

/// A type as an overloaded intrinsic's name spells it.
pub(super) struct Mangled<'a>(pub &'a Type);

impl Display for Mangled<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.0 {
            Type::Void => f.write_str("isVoid"),
            Type::Scalar(Scalar::Int(bits)) => write!(f, "i{bits}"),
            Type::Scalar(Scalar::Float(Float::BFloat)) => f.write_str("bf16"),
            Type::Scalar(Scalar::Float(float)) => write!(f, "f{}", float.bits()),
            Type::Scalar(Scalar::Pointer(space)) => write!(f, "p{}", *space as u32),
            Type::Vector(scalar, length) => write!(f, "v{length}{}", Mangled(&Type::Scalar(*scalar))),
            Type::Array(element, length) => write!(f, "a{length}{}", Mangled(element)),
            Type::Struct { fields, .. } => {
                f.write_str("sl_")?;
                fields.iter().try_for_each(|field| Mangled(field).fmt(f))?;
                f.write_str("s")
            }
        }
    }
}

/// A scalar constant, from its bit pattern.
pub(super) struct Bits(pub Scalar, pub u128);

impl Display for Bits {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Bits(scalar, bits) = *self;
        match scalar {
            Scalar::Int(1) => (bits != 0).fmt(f),
            Scalar::Int(width) => sign_extend(bits, width).fmt(f),
            Scalar::Float(Float::Half) => write!(f, "0xH{bits:04X}"),
            Scalar::Float(Float::BFloat) => write!(f, "0xR{bits:04X}"),
            Scalar::Float(Float::Single) => double(f, widen(bits as u32)),
            Scalar::Float(Float::Double) => double(f, bits as u64),
            Scalar::Pointer(_) if bits == 0 => f.write_str("null"),
            Scalar::Pointer(space) => {
                let integer = Scalar::Int(space.pointer_bits());
                write!(f, "inttoptr ({integer} {} to {scalar})", Bits(integer, bits))
            }
        }
    }
}

/// LLVM spells a `float` as the `double` of the same value. A cast would quiet a signalling NaN.
fn widen(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if value.is_nan() {
        u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
    } else {
        f64::from(value).to_bits()
    }
}

/// Decimal where a few digits are exact.
fn double(f: &mut Formatter, bits: u64) -> fmt::Result {
    let value = f64::from_bits(bits);
    if value.abs() < 1e6 && (value * 256.0).fract() == 0.0 {
        write!(f, "{value:?}")
    } else {
        write!(f, "0x{bits:016X}")
    }
}

/// Names the functions and globals of one kernel.
#[derive(Clone, Copy)]
pub(super) struct Symbols<'a> {
    pub kernel: &'a Kernel,
    pub prefix: &'a str,
}

impl<'a> Symbols<'a> {
    pub fn name(self, name: &'a str) -> Name<'a> {
        Name { prefix: self.prefix, name }
    }

    /// A constant without its type.
    pub fn constant(self, out: &mut impl Write, constant: &Constant) -> fmt::Result {
        match (&constant.value, &constant.ty) {
            (Literal::Bits(bits), Type::Scalar(scalar)) => write!(out, "{}", Bits(*scalar, *bits)),
            (Literal::Bits(bits), ty) => self.constant(out, &Constant::splat(ty.clone(), *bits)),
            // As LLVM prints it.
            (Literal::Members(members), _) if members.iter().all(|member| member.bits() == Some(0)) => {
                out.write_str("zeroinitializer")
            }
            (Literal::Members(members), ty) => {
                let (open, close) = brackets(ty);
                out.write_str(open)?;
                for (index, member) in members.iter().enumerate() {
                    write!(out, "{}{} ", comma(index), member.ty)?;
                    self.constant(out, member)?;
                }
                out.write_str(close)
            }
            (Literal::Zero, _) => out.write_str("zeroinitializer"),
            (Literal::Undef, _) => out.write_str("undef"),
            (Literal::Poison, _) => out.write_str("poison"),
            (Literal::Global(id, offset), ty) => self.address(out, *id, *offset, ty),
            (Literal::Function(id), _) => write!(out, "{}", self.name(&self.kernel.functions[id.index()].name)),
        }
    }

    fn address(self, out: &mut impl Write, id: GlobalId, offset: i64, ty: &Type) -> fmt::Result {
        let global = &self.kernel.globals[id.index()];
        let (name, pointer) = (self.name(&global.name), Type::pointer(global.space));
        if *ty != pointer {
            write!(out, "addrspacecast ({pointer} ")?;
            self.address(out, id, offset, &pointer)?;
            write!(out, " to {ty})")
        } else if offset == 0 {
            write!(out, "{name}")
        } else {
            write!(out, "getelementptr (i8, {pointer} {name}, i{} {offset})", global.space.pointer_bits())
        }
    }
}
