//! Attributes and metadata. Each is kept, left out as a hint, noted as an unchecked promise, or refused.

use super::Reason;
use super::api::{Attribute, RESULT_PLACE, Value};
use super::listing::{self, FunctionText, Line};
use super::reader::Reader;
use crate::ir::{Function, Marker, Metadata, Type, ValueAttribute, low_mask};

/// Every version of LLVM can read these.
const KEPT_KEYWORDS: &[&str] = &[
    "alwaysinline",
    "cold",
    "convergent",
    "hot",
    "inlinehint",
    "minsize",
    "mustprogress",
    "nobuiltin",
    "noduplicate",
    "nofree",
    "noinline",
    "nomerge",
    "norecurse",
    "noreturn",
    "nosync",
    "nounwind",
    "null_pointer_is_valid",
    "optnone",
    "optsize",
    "speculatable",
    "strictfp",
    "willreturn",
];
const REFUSED_KEYWORDS: &[&str] = &["naked", "returns_twice", "denormal_fpenv"];

/// In the order in which they are kept.
const VALUE_KEYWORDS: &[&str] = &[
    "noalias",
    "noundef",
    "nonnull",
    "readonly",
    "writeonly",
    "inreg",
    "signext",
    "zeroext",
    "align",
    "dereferenceable",
    "byref",
    "byval",
    "sret",
    "range",
    "nofpclass",
    "inalloca",
    "preallocated",
    "swifterror",
];
/// These change how a value is passed.
pub const ABI_KEYWORDS: &[&str] = &["inreg", "signext", "zeroext", "byref", "byval", "sret"];
/// These make some values poison.
const RESTRICTING_KEYWORDS: &[&str] = &["range", "nofpclass", "align"];

/// Metadata that lets LLVM assume something of the kernel. Any other kind that is not kept is a hint.
const PROMISES: &[&str] = &[
    "tbaa",
    "tbaa.struct",
    "alias.scope",
    "noalias",
    "noalias.addrspace",
    "nonnull",
    "align",
    "dereferenceable",
    "dereferenceable_or_null",
    "nofpclass",
    "invariant.group",
    "callees",
    "mmra",
    "llvm.access.group",
    "amdgpu.uniform",
    "amdgpu.noclobber",
    "structurizecfg.uniform",
];

impl Reader<'_> {
    pub fn function_attributes(&mut self, from: Value, text: &FunctionText, to: &mut Function) -> Result<(), Reason> {
        for keyword in text.keywords.split([' ', '(']) {
            if REFUSED_KEYWORDS.contains(&keyword) {
                return Err(format!("the attribute {keyword} is not modelled"));
            }
            if KEPT_KEYWORDS.contains(&keyword) {
                to.attributes.insert(keyword.to_owned(), None);
            }
        }
        // Those that name a processor were renamed before parsing.
        let strings =
            self.api.string_attributes(from).into_iter().filter(|(key, _)| !key.starts_with("ignored-target-"));
        to.attributes.extend(strings.map(|(key, value)| (key, Some(value))));

        if let Some((_, rest)) = text.head.split_once(" !reqd_work_group_size ") {
            let sides = self.listing.constants(rest.split(' ').next().unwrap_or_default());
            let sides: Vec<u32> = sides.filter_map(|side| side.parse().ok()).collect();
            to.required_group_size = Some(sides.try_into().map_err(|_| "!reqd_work_group_size is malformed")?);
        }

        let mut ranges = listing::ranges(text.head);
        to.result_attributes = self.value_attributes(from, RESULT_PLACE, &to.result, &mut ranges)?;
        for (index, attributes) in to.parameters.iter_mut().enumerate() {
            *attributes = self.value_attributes(from, index as u32 + 1, &to.types[index], &mut ranges)?;
        }
        Ok(())
    }

    fn value_attributes(
        &mut self,
        function: Value,
        place: u32,
        ty: &Type,
        ranges: &mut impl Iterator<Item = (u128, u128)>,
    ) -> Result<Vec<ValueAttribute>, Reason> {
        let api = self.api;
        let present = VALUE_KEYWORDS.iter().filter_map(|&keyword| {
            Some((keyword, api.function_attribute(function, place, api.attribute_kind(keyword)?)?))
        });
        let attributes = present.map(|(keyword, attribute)| {
            Ok(match keyword {
                "noalias" => ValueAttribute::NoAlias,
                "noundef" => ValueAttribute::NoUndef,
                "nonnull" => ValueAttribute::NonNull,
                "readonly" => ValueAttribute::ReadOnly,
                "writeonly" => ValueAttribute::WriteOnly,
                "inreg" => ValueAttribute::InReg,
                "signext" => ValueAttribute::SignExt,
                "zeroext" => ValueAttribute::ZeroExt,
                "align" => ValueAttribute::Align(api.attribute_number(attribute).min(1 << 31) as u32),
                "dereferenceable" => ValueAttribute::Dereferenceable(api.attribute_number(attribute)),
                "byref" => ValueAttribute::ByRef(self.types.stored(api.attribute_type(attribute))?),
                "byval" => ValueAttribute::ByVal(self.types.stored(api.attribute_type(attribute))?),
                "sret" => ValueAttribute::StructRet(self.types.stored(api.attribute_type(attribute))?),
                "nofpclass" => ValueAttribute::NoFpClass(api.attribute_number(attribute) as u32),
                "range" => {
                    let (low, high) = narrowed(ranges.next().ok_or("a range attribute cannot be read")?, ty);
                    ValueAttribute::Range(low, high)
                }
                _ => return Err(format!("the attribute {keyword} is not modelled")),
            })
        });
        attributes.collect()
    }

    fn call_attribute(&self, call: Value, place: u32, keyword: &str) -> Option<Attribute> {
        self.api.call_attribute(call, place, self.api.attribute_kind(keyword)?)
    }

    /// An attribute that changes how a value is passed, which the call has and its callee, if known, lacks.
    pub fn spare_abi_attribute(&self, call: Value, callee: Option<Value>) -> Option<&'static str> {
        let api = self.api;
        ABI_KEYWORDS.iter().copied().find(|keyword| {
            let is_spare = |place, kind| {
                api.call_attribute(call, place, kind).is_some()
                    && callee.and_then(|callee| api.function_attribute(callee, place, kind)).is_none()
            };
            let kind = api.attribute_kind(keyword);
            kind.is_some_and(|kind| (RESULT_PLACE..=api.call_argument_count(call)).any(|place| is_spare(place, kind)))
        })
    }

    /// The metadata of an instruction whose result has type `ty`.
    pub fn metadata(&mut self, line: Line, ty: &Type) -> Result<Vec<Metadata>, Reason> {
        let mut metadata = Vec::new();
        for (kind, node) in line.attachments() {
            let malformed = || format!("!{kind} cannot be read");
            if kind == "range" {
                let bounds: Option<Vec<u128>> = self.listing.constants(node).map(listing::integer).collect();
                let bounds = bounds.ok_or_else(malformed)?;
                let intervals = bounds.as_chunks().0.iter().map(|&[low, high]| narrowed((low, high), ty));
                metadata.push(Metadata::Range(intervals.collect()));
            } else if kind == "fpmath" {
                let ulps = self.listing.constants(node).next().and_then(listing::float).ok_or_else(malformed)?;
                metadata.push(Metadata::FpMath(ulps.to_bits()));
            } else if let Some(marker) = Marker::from_keyword(kind) {
                metadata.push(Metadata::Marker(marker));
            } else if PROMISES.contains(&kind) {
                self.unchecked.insert(format!("!{kind}"));
            }
        }
        Ok(metadata)
    }

    /// Adds the attributes of a call's result to its metadata.
    pub fn call_metadata(&mut self, call: Value, line: Line, ty: &Type, metadata: &mut Vec<Metadata>) {
        let api = self.api;
        if self.call_attribute(call, RESULT_PLACE, "noundef").is_some() {
            metadata.push(Metadata::Marker(Marker::NoUndef));
        }
        if let Some(classes) = self.call_attribute(call, RESULT_PLACE, "nofpclass") {
            metadata.push(Metadata::NoFpClass(api.attribute_number(classes) as u32));
        }
        if self.call_attribute(call, RESULT_PLACE, "range").is_some() {
            let has_range = metadata.iter().any(|known| matches!(known, Metadata::Range(_)));
            // Metadata can hold neither a second range nor an empty one.
            match listing::ranges(line.0).next().filter(|(low, high)| low != high && !has_range) {
                Some(range) => metadata.push(Metadata::Range(vec![narrowed(range, ty)])),
                None => self.unchecked.extend(["range on a call".to_owned()]),
            }
        }
        for keyword in RESTRICTING_KEYWORDS {
            if (1..=api.call_argument_count(call)).any(|place| self.call_attribute(call, place, keyword).is_some()) {
                self.unchecked.insert(format!("{keyword} on a call's argument"));
            }
        }
    }
}

fn narrowed((low, high): (u128, u128), ty: &Type) -> (u128, u128) {
    let mask = ty.scalar().map_or(u128::MAX, |int| low_mask(int.bits()));
    (low & mask, high & mask)
}
