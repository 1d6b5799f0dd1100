//! LLVM's types as ours, within limits on nesting and size.

use super::Reason;
use super::api::{Api, Ty};
use crate::ir::{Float, MAX_INT_BITS, Scalar, Space, Type};
use rustc_hash::FxHashMap;

pub const MAX_DEPTH: u32 = 64;
/// For a type with every named structure spelled out. It bounds the time that printing and layout take.
const MAX_PARTS: u64 = 1 << 14;
/// For the scalars in one value. A type in memory may have any number.
pub const MAX_VALUE_SCALARS: u64 = 1 << 12;

const GDS_SPACE: u32 = 2;
const BUFFER_SPACES: [u32; 3] = [7, 8, 9];

#[derive(Clone)]
struct Measured {
    ty: Type,
    depth: u32,
    parts: u64,
    scalars: u64,
}

pub struct Types<'a> {
    api: &'a Api<'a>,
    known: FxHashMap<Ty, Measured>,
}

impl<'a> Types<'a> {
    pub fn new(api: &'a Api<'a>) -> Types<'a> {
        Types { api, known: FxHashMap::default() }
    }

    /// The type of something in memory.
    pub fn stored(&mut self, ty: Ty) -> Result<Type, Reason> {
        Ok(self.measure(ty, 0)?.ty)
    }

    /// The type of a value.
    pub fn value(&mut self, ty: Ty) -> Result<Type, Reason> {
        let measured = self.measure(ty, 0)?;
        if measured.scalars > MAX_VALUE_SCALARS {
            return Err(format!("a value has over {MAX_VALUE_SCALARS} elements"));
        }
        Ok(measured.ty)
    }

    fn measure(&mut self, ty: Ty, nesting: u32) -> Result<Measured, Reason> {
        let too_deep = || format!("a type is nested over {MAX_DEPTH} deep");
        if let Some(known) = self.known.get(&ty) {
            return Ok(known.clone());
        }
        if nesting > MAX_DEPTH {
            return Err(too_deep());
        }
        let measured = self.convert(ty, nesting)?;
        if measured.depth > MAX_DEPTH {
            return Err(too_deep());
        }
        if measured.parts > MAX_PARTS {
            return Err(format!("a type has over {MAX_PARTS} parts"));
        }
        self.known.insert(ty, measured.clone());
        Ok(measured)
    }

    /// The numbers are those of `LLVMTypeKind`.
    fn convert(&mut self, ty: Ty, nesting: u32) -> Result<Measured, Reason> {
        let api = self.api;
        let leaf = |ty, scalars| Measured { ty, depth: 0, parts: 1, scalars };
        let unsupported = || format!("the type {:.60} is not modelled", api.print_type(ty));
        Ok(match api.type_kind(ty) {
            0 => leaf(Type::Void, 0),
            1 => leaf(Type::float(Float::Half), 1),
            2 => leaf(Type::F32, 1),
            3 => leaf(Type::F64, 1),
            18 => leaf(Type::float(Float::BFloat), 1),
            8 if api.int_width(ty) <= MAX_INT_BITS => leaf(Type::int(api.int_width(ty)), 1),
            12 => leaf(Type::Scalar(Scalar::Pointer(space(api.pointer_space(ty))?)), 1),
            13 => {
                let element = self.measure(api.element_type(ty), nesting)?.ty.scalar().ok_or_else(unsupported)?;
                leaf(Type::Vector(element, api.vector_length(ty)), api.vector_length(ty).into())
            }
            11 => {
                let element = self.measure(api.element_type(ty), nesting + 1)?;
                // The getter that every version has gives only 32 bits.
                let spelling = api.print_type(ty);
                let length = spelling[1..].split(' ').next().and_then(|length| length.parse().ok());
                let length: u64 = length.ok_or_else(unsupported)?;
                let scalars = element.scalars.max(1).saturating_mul(length);
                Measured {
                    ty: Type::array(element.ty, length),
                    depth: element.depth + 1,
                    parts: element.parts + 1,
                    scalars,
                }
            }
            10 if api.struct_is_opaque(ty) == 0 => {
                let fields = (0..api.field_count(ty)).map(|index| self.measure(api.field_type(ty, index), nesting + 1));
                let fields = fields.collect::<Result<Vec<_>, _>>()?;
                Measured {
                    depth: fields.iter().map(|field| field.depth).max().unwrap_or(0) + 1,
                    parts: fields.iter().map(|field| field.parts).sum::<u64>() + 1,
                    scalars: fields.iter().map(|field| field.scalars).fold(0, u64::saturating_add),
                    ty: Type::Struct {
                        fields: fields.into_iter().map(|field| field.ty).collect(),
                        packed: api.struct_is_packed(ty) != 0,
                    },
                }
            }
            _ => return Err(unsupported()),
        })
    }
}

pub fn space(number: u32) -> Result<Space, Reason> {
    Space::from_number(number).ok_or_else(|| match number {
        GDS_SPACE => "the GDS (address space 2) is not modelled".to_owned(),
        _ if BUFFER_SPACES.contains(&number) => format!("buffer resources (address space {number}) are out of scope"),
        _ => format!("address space {number} is not modelled"),
    })
}
