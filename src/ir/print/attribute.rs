//! Attributes, calling conventions, flags and metadata, with the versions of LLVM that brought them.

use super::comma;
use super::value::{Bits, Escaped};
use crate::ir::{CastOp, Flags, Float, Function, Instruction, Marker, Metadata, Op, Scalar, Type, ValueAttribute};
use std::fmt::{self, Display, Formatter, Write};

const NOFPCLASS_SINCE: u32 = 17;
const VECTOR_RANGE_SINCE: u32 = 17;
const RANGE_ATTRIBUTE_SINCE: u32 = 19;

/// A calling convention and a space, or nothing for C's.
pub(super) struct Convention(pub u32);

impl Display for Convention {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.0 {
            0 => Ok(()),
            8 => f.write_str("fastcc "),
            9 => f.write_str("coldcc "),
            100 => f.write_str("amdgpu_gfx "),
            number => write!(f, "cc {number} "),
        }
    }
}

/// The attributes of a parameter or result, each followed by a space.
pub(super) struct Attributes<'a> {
    list: &'a [ValueAttribute],
    ty: &'a Type,
    llvm: u32,
    only_abi: bool,
}

impl<'a> Attributes<'a> {
    pub fn all(list: &'a [ValueAttribute], ty: &'a Type, llvm: u32) -> Attributes<'a> {
        Attributes { list, ty, llvm, only_abi: false }
    }

    /// Those that a call must repeat.
    pub fn abi(list: &'a [ValueAttribute], ty: &'a Type, llvm: u32) -> Attributes<'a> {
        Attributes { list, ty, llvm, only_abi: true }
    }
}

impl Display for Attributes<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.list.iter().try_for_each(|attribute| match attribute {
            ValueAttribute::InReg => f.write_str("inreg "),
            ValueAttribute::SignExt => f.write_str("signext "),
            ValueAttribute::ZeroExt => f.write_str("zeroext "),
            ValueAttribute::Align(bytes) => write!(f, "align {bytes} "),
            ValueAttribute::ByRef(ty) => write!(f, "byref({ty}) "),
            ValueAttribute::ByVal(ty) => write!(f, "byval({ty}) "),
            ValueAttribute::StructRet(ty) => write!(f, "sret({ty}) "),
            _ if self.only_abi => Ok(()),
            ValueAttribute::NoAlias => f.write_str("noalias "),
            ValueAttribute::NoUndef => f.write_str("noundef "),
            ValueAttribute::NonNull => f.write_str("nonnull "),
            ValueAttribute::ReadOnly => f.write_str("readonly "),
            ValueAttribute::WriteOnly => f.write_str("writeonly "),
            ValueAttribute::Dereferenceable(bytes) => write!(f, "dereferenceable({bytes}) "),
            ValueAttribute::Range(low, high) => match self.ty.scalar() {
                // An attribute's bounds must be numbers, even for `i1`.
                Some(Scalar::Int(1)) if self.llvm >= RANGE_ATTRIBUTE_SINCE => write!(f, "range(i1 {low}, {high}) "),
                Some(int) if self.llvm >= RANGE_ATTRIBUTE_SINCE => {
                    write!(f, "range({int} {}, {}) ", Bits(int, *low), Bits(int, *high))
                }
                _ => Ok(()),
            },
            ValueAttribute::NoFpClass(mask) => no_fp_class(f, *mask, self.llvm),
        })
    }
}

fn no_fp_class(out: &mut impl Write, mask: u32, llvm: u32) -> fmt::Result {
    const CLASSES: [&str; 10] = ["snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"];
    if llvm < NOFPCLASS_SINCE || mask == 0 {
        return Ok(());
    }
    let classes: Vec<&str> = (0..CLASSES.len()).filter(|bit| mask >> bit & 1 != 0).map(|bit| CLASSES[bit]).collect();
    write!(out, "nofpclass({}) ", classes.join(" "))
}

/// The inside of a function's attribute group, each attribute after a space.
pub(super) fn of_function(function: &Function) -> Result<String, fmt::Error> {
    let mut text = String::new();
    for (keyword, _) in function.attributes.iter().filter(|(_, value)| value.is_none()) {
        write!(text, " {keyword}")?;
    }
    for (key, value) in &function.attributes {
        match value.as_deref() {
            None => {}
            Some("") => write!(text, " \"{}\"", Escaped(key))?,
            Some(value) => write!(text, " \"{}\"=\"{}\"", Escaped(key), Escaped(value))?,
        }
    }
    Ok(text)
}

/// The flags of an instruction whose result has type `ty`, each after a space.
pub(super) fn flags(out: &mut String, instruction: &Instruction, ty: &Type, llvm: u32) {
    for (name, flag) in instruction.flags.iter_names() {
        if llvm >= flag_since(flag, &instruction.op, ty) {
            out.push(' ');
            out.extend(name.chars().map(|letter| letter.to_ascii_lowercase()));
        }
    }
}

/// The first version of LLVM that reads the flag on an operation whose result has type `ty`.
pub fn flag_since(flag: Flags, op: &Op, ty: &Type) -> u32 {
    match (flag, op) {
        (Flags::VOLATILE | Flags::INBOUNDS, _) => 0,
        (Flags::DISJOINT, _) | (_, Op::Cast(CastOp::ZExt)) => 18,
        (_, Op::Gep(_) | Op::Cast(CastOp::Trunc | CastOp::UiToFp)) => 19,
        (_, Op::ICmp(_) | Op::Cast(_)) => 20,
        _ if matches!(ty, Type::Struct { .. }) => 20,
        _ => 0,
    }
}

/// What a call states before its result's type, each attribute followed by a space.
pub(super) fn of_call_result(out: &mut String, instruction: &Instruction, llvm: u32) -> fmt::Result {
    instruction.metadata.iter().try_for_each(|metadata| match metadata {
        Metadata::Marker(Marker::NoUndef) => out.write_str("noundef "),
        Metadata::NoFpClass(mask) => no_fp_class(out, *mask, llvm),
        _ => Ok(()),
    })
}

/// The metadata after an instruction whose result has type `ty`.
pub(super) fn metadata(out: &mut String, instruction: &Instruction, ty: &Type, llvm: u32) -> fmt::Result {
    instruction.metadata.iter().try_for_each(|metadata| match metadata {
        Metadata::Range(intervals) => match *ty {
            Type::Scalar(int) => range(out, int, intervals),
            Type::Vector(int, _) if llvm >= VECTOR_RANGE_SINCE => range(out, int, intervals),
            _ => Ok(()),
        },
        Metadata::FpMath(ulps) => {
            write!(out, ", !fpmath !{{float {}}}", Bits(Scalar::Float(Float::Single), (*ulps).into()))
        }
        Metadata::NoFpClass(_) | Metadata::TailCall => Ok(()),
        Metadata::Marker(Marker::NoUndef) if !matches!(instruction.op, Op::Load(_)) => Ok(()),
        Metadata::Marker(Marker::NonTemporal) => out.write_str(", !nontemporal !{i32 1}"),
        Metadata::Marker(marker) => write!(out, ", !{} !{{}}", marker.keyword()),
    })
}

fn range(out: &mut String, int: Scalar, intervals: &[(u128, u128)]) -> fmt::Result {
    out.push_str(", !range !{");
    for (index, &(low, high)) in intervals.iter().enumerate() {
        write!(out, "{}{int} {}, {int} {}", comma(index), Bits(int, low), Bits(int, high))?;
    }
    out.write_char('}')
}
