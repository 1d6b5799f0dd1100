//! Kernels that call a plain function, so that it can be judged.
//!
//! A wrapper runs in groups of 64. It has a buffer for each parameter, and one more for the result. Each lane
//! loads its own argument, or for a pointer gets its own slice of the buffer; `inreg` ones take lane 0's. A slice
//! in the LDS or in private memory is copied there before the call, and back after it.

use super::api::{Api, Attribute, Module, RESULT_PLACE, Value, linkage};
use super::attribute::ABI_KEYWORDS;
use super::types::Types;
use super::{Reason, Role, reach};
use crate::ir::print::Name;
use crate::ir::{Launch, Scalar, Space, Type};
use rustc_hash::FxHashSet;

const GROUP_LANES: u64 = 64;
/// The least that a pointer points to. Several such slices for each lane fit in the LDS.
const SLICE_BYTES: u64 = 128;
const MAX_SLICE_BYTES: u64 = 4096;
/// Leaves half of the LDS to the function.
const MAX_LDS_BYTES: u64 = Launch::MAX_LDS_BYTES as u64 / 2;
/// Slices are copied in pieces of this size.
const PIECE_BYTES: u64 = 16;

/// Clang leaves such a copy of each OpenCL kernel's body.
const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";
/// A kernel sets the float mode for all that it calls.
const MODE_ATTRIBUTES: [&str; 4] = ["denormal-fp-math", "denormal-fp-math-f32", "amdgpu-ieee", "amdgpu-dx10-clamp"];
const INTRINSICS: [(&str, &str); 3] =
    [("i32", "llvm.amdgcn.workitem.id.x"), ("i32", "llvm.amdgcn.workgroup.id.x"), ("void", "llvm.amdgcn.s.barrier")];

pub struct Wrapper {
    pub name: String,
    pub function: String,
    pub text: Result<String, Reason>,
}

/// A wrapper for each function that no kernel reaches, unless it only serves other code.
pub fn wrappers(module: &Module) -> Vec<Wrapper> {
    let api = module.api;
    let defined = || module.functions().filter(|&function| api.is_defined(function));
    let reached = reach::reached(api, defined().filter(|&function| Role::of(api, function) != Role::Plain));
    let serves_others = |function| {
        let is_discardable = api.is_internal(function)
            || matches!(api.linkage(function), linkage::LINK_ONCE_ANY | linkage::LINK_ONCE_ODR);
        is_discardable && (api.first_use(function).is_some() || !reached.is_empty())
            || api.name(function).starts_with(KERNEL_BODY_PREFIX)
    };
    let mut taken: FxHashSet<String> = module.globals().map(|global| api.name(global)).collect();
    let mut types = Types::new(api);
    let plain = defined().filter(|function| !reached.contains(function) && !serves_others(*function));
    let wrappers = plain.map(|callee| {
        let function = api.name(callee);
        let name = unused_name(&mut taken, format!("{function}.wrapper"));
        let writer = Writer { api, types: &mut types, taken: &mut taken, name: &name, parts: Parts::default() };
        Wrapper { text: writer.wrap(callee), name, function }
    });
    wrappers.collect()
}

/// What goes after the module's text.
pub fn appendix(module: &Module, wrappers: &[Wrapper]) -> String {
    let mut text: String = wrappers.iter().filter_map(|wrapper| wrapper.text.as_deref().ok()).collect();
    for (result, name) in INTRINSICS {
        if text.contains(name) && !module.functions().any(|function| module.api.name(function) == name) {
            text += &format!("\ndeclare {result} @{name}()\n");
        }
    }
    text
}

fn unused_name(taken: &mut FxHashSet<String>, mut name: String) -> String {
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

#[derive(Default)]
struct Parts {
    globals: String,
    lds_bytes: u64,
    parameters: Vec<String>,
    before_call: Vec<String>,
    after_call: Vec<String>,
}

struct Writer<'r, 'a> {
    api: &'a Api<'a>,
    types: &'r mut Types<'a>,
    taken: &'r mut FxHashSet<String>,
    name: &'r str,
    parts: Parts,
}

impl Writer<'_, '_> {
    fn wrap(mut self, callee: Value) -> Result<String, Reason> {
        let api = self.api;
        let (function, signature) = (api.name(callee), api.global_type(callee));
        if function.is_empty() || api.function_is_variadic(signature) != 0 {
            return Err("a function that is variadic or has no name cannot be wrapped".into());
        }
        let mut arguments = Vec::new();
        for (index, parameter) in (0..).zip(api.parameters(callee)) {
            let value = self.argument(callee, index, parameter)?;
            let (ty, attributes) = (api.print_type(api.type_of(parameter)), self.abi_attributes(callee, index + 1));
            arguments.push(format!("{ty} {attributes}{value}"));
        }
        let result = api.function_result(signature);
        let (ty, spelling) = (self.types.value(result)?, api.print_type(result));
        let call = format!(
            "{}call cc {} {}{spelling} {}({})",
            if ty == Type::Void { "" } else { "%result = " },
            api.function_convention(callee),
            self.abi_attributes(callee, RESULT_PLACE),
            Name::new(&function),
            arguments.join(", "),
        );
        // LLVM prints a numbered structure by its address when it prints it alone.
        if call.contains("%\"type 0x") {
            return Err("a function with a numbered structure in its type cannot be wrapped".into());
        }
        if ty != Type::Void {
            self.store_result(&ty, &spelling);
        }
        Ok(self.finish(callee, call))
    }

    fn finish(self, callee: Value, call: String) -> String {
        let Parts { globals, parameters, before_call, after_call, .. } = self.parts;
        let is_word = |value: &str| value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b",-".contains(&byte));
        let modes = self.api.string_attributes(callee).into_iter().filter(|(key, value)| {
            MODE_ATTRIBUTES.contains(&key.as_str()) && is_word(value) && !value.contains("dynamic")
        });
        let modes: String = modes.map(|(key, value)| format!(" \"{key}\"=\"{value}\"")).collect();
        let body: String =
            before_call.iter().chain([&call]).chain(&after_call).map(|line| format!("  {line}\n")).collect();
        format!(
            "\n{globals}define amdgpu_kernel void {}({}) \"amdgpu-flat-work-group-size\"=\"{GROUP_LANES},{GROUP_LANES}\"\
             {modes} !reqd_work_group_size !{{i32 {GROUP_LANES}, i32 1, i32 1}} {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, {GROUP_LANES}
  %index = add i32 %first, %lane
{body}  ret void
}}
",
            Name::new(self.name),
            parameters.join(", "),
        )
    }

    fn abi_attributes(&self, callee: Value, place: u32) -> String {
        let api = self.api;
        let spelled = ABI_KEYWORDS.iter().chain(&["align"]).filter_map(|&keyword| {
            let attribute = self.attribute(callee, place, keyword)?;
            Some(match keyword {
                "byref" | "byval" | "sret" => format!("{keyword}({}) ", api.print_type(api.attribute_type(attribute))),
                "align" => format!("align {} ", api.attribute_number(attribute)),
                _ => format!("{keyword} "),
            })
        });
        spelled.collect()
    }

    fn attribute(&self, callee: Value, place: u32, keyword: &str) -> Option<Attribute> {
        self.api.function_attribute(callee, place, self.api.attribute_kind(keyword)?)
    }

    /// Makes an argument, and returns its name.
    fn argument(&mut self, callee: Value, index: u32, parameter: Value) -> Result<String, Reason> {
        let ty = self.types.value(self.api.type_of(parameter))?;
        let is_uniform = self.attribute(callee, index + 1, "inreg").is_some();
        let name = format!("%arg{index}");
        if let Type::Scalar(Scalar::Pointer(space)) = ty {
            let bytes = self.slice_bytes(callee, index + 1)?;
            self.parts.lds_bytes += if space == Space::Local { bytes * GROUP_LANES } else { 0 };
            if self.parts.lds_bytes > MAX_LDS_BYTES {
                return Err("a function with so many pointers into the LDS cannot be wrapped".into());
            }
            return Ok(self.slice(name, space, bytes, is_uniform));
        }
        let spelling = self.api.print_type(self.api.type_of(parameter));
        let wide = whole_bytes(&ty).map(|wide| wide.to_string());
        let stored = wide.as_ref().unwrap_or(&spelling);
        self.buffer(&name, Space::Global, stored, is_uniform);
        self.parts.before_call.push(format!("{name}.value = load {stored}, ptr addrspace(1) {name}.place"));
        if wide.is_none() {
            return Ok(format!("{name}.value"));
        }
        self.parts.before_call.push(format!("{name}.narrow = trunc {stored} {name}.value to {spelling}"));
        Ok(format!("{name}.narrow"))
    }

    fn store_result(&mut self, ty: &Type, spelling: &str) {
        let (stored, value) = match whole_bytes(ty) {
            Some(wide) => {
                self.parts.after_call.push(format!("%result.wide = zext {spelling} %result to {wide}"));
                (wide.to_string(), "%result.wide")
            }
            None => (spelling.to_owned(), "%result"),
        };
        self.buffer("%out", Space::Global, &stored, false);
        self.parts.after_call.push(format!("store {stored} {value}, ptr addrspace(1) %out.place"));
    }

    /// Adds a parameter, and `NAME.place` for the lane's element in it.
    fn buffer(&mut self, name: &str, space: Space, element: &str, is_uniform: bool) {
        let (pointer, index) = (Type::pointer(space), if is_uniform { "0" } else { "%index" });
        self.parts.parameters.push(format!("{pointer} {name}"));
        self.parts.before_call.push(format!("{name}.place = getelementptr {element}, {pointer} {name}, i32 {index}"));
    }

    fn slice_bytes(&mut self, callee: Value, place: u32) -> Result<u64, Reason> {
        let api = self.api;
        let mut bytes = self.attribute(callee, place, "dereferenceable").map_or(0, |it| api.attribute_number(it));
        if let Some(typed) = ["byref", "byval", "sret"].iter().find_map(|it| self.attribute(callee, place, it)) {
            bytes = bytes.max(self.types.stored(api.attribute_type(typed))?.alloc_size());
        }
        if bytes > MAX_SLICE_BYTES {
            return Err(format!("a function with a pointer to over {MAX_SLICE_BYTES} bytes cannot be wrapped"));
        }
        Ok(bytes.max(1).next_multiple_of(SLICE_BYTES))
    }

    fn slice(&mut self, name: String, space: Space, bytes: u64, is_uniform: bool) -> String {
        let slice = format!("[{} x <4 x i32>]", bytes / PIECE_BYTES);
        let is_copied = matches!(space, Space::Local | Space::Private);
        let home = if space == Space::Constant { space } else { Space::Global };
        self.buffer(&name, home, &slice, is_uniform && !is_copied);
        let (place, own, pointer) = (format!("{name}.place"), format!("{name}.own"), Type::pointer(space));
        let mut argument = own.clone();
        self.parts.before_call.push(match space {
            Space::Global | Space::Constant => return place,
            Space::Flat => format!("{own} = addrspacecast ptr addrspace(1) {place} to ptr"),
            Space::Private => format!("{own} = alloca {slice}, align {SLICE_BYTES}, addrspace(5)"),
            Space::Local => {
                let lds = Name::new(&unused_name(self.taken, format!("{}.lds", self.name))).to_string();
                self.parts.globals += &format!(
                    "{lds} = internal addrspace(3) global [{GROUP_LANES} x {slice}] undef, align {SLICE_BYTES}\n"
                );
                if is_uniform {
                    argument.clone_from(&lds);
                }
                format!("{own} = getelementptr {slice}, {pointer} {lds}, i32 %lane")
            }
        });
        if is_copied {
            let copy = |value: &str, from: &str, to: &str| {
                [format!("{name}.{value} = load {slice}, {from}"), format!("store {slice} {name}.{value}, {to}")]
            };
            let (outside, inside) = (format!("ptr addrspace(1) {place}"), format!("{pointer} {own}"));
            let barrier = if argument == own { &[][..] } else { &BARRIER }.iter().map(|&line| line.to_owned());
            self.parts.before_call.extend(copy("in", &outside, &inside).into_iter().chain(barrier.clone()));
            self.parts.after_call.extend(barrier.chain(copy("back", &inside, &outside)));
        }
        argument
    }
}

const BARRIER: [&str; 3] = [
    "fence syncscope(\"workgroup\") release",
    "call void @llvm.amdgcn.s.barrier()",
    "fence syncscope(\"workgroup\") acquire",
];

/// A wider type for integers of an odd width, whose spare bits in memory the LangRef leaves open.
fn whole_bytes(ty: &Type) -> Option<Type> {
    match ty.scalar()? {
        Scalar::Int(bits) if bits % 8 != 0 => Some(ty.with_scalar(Scalar::Int(bits.next_power_of_two().max(8)))),
        _ => None,
    }
}
