//! Reads one kernel with all the functions and globals that it reaches.

use super::api::{Api, Value};
use super::listing::Listing;
use super::types::{self, Types};
use super::{ImportedKernel, Reason, Role};
use crate::ir::{FunctionId, Global, GlobalId, Intrinsic, Kernel, Launch, Op};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// For the instructions and constants of all of a file's kernels together. Each has its own copy of what it reaches.
const MAX_VALUES: u64 = 1 << 22;

/// From this version on, the implicit arguments have the layout that is modelled.
const IMPLICIT_ARGUMENTS_SINCE: u128 = 500;

pub struct Reader<'a> {
    pub api: &'a Api<'a>,
    pub listing: &'a Listing<'a>,
    pub types: Types<'a>,
    /// The promises of the current kernel that are left out.
    pub unchecked: BTreeSet<String>,
    functions: Numbering,
    globals: Numbering,
    values_left: u64,
    code_object_version: Option<u128>,
}

/// Numbers values in the order in which they are met.
#[derive(Default)]
struct Numbering {
    values: Vec<Value>,
    numbers: FxHashMap<Value, u32>,
}

impl Numbering {
    fn number(&mut self, value: Value) -> u32 {
        *self.numbers.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() as u32 - 1
        })
    }
}

impl<'a> Reader<'a> {
    pub fn new(api: &'a Api<'a>, listing: &'a Listing<'a>) -> Reader<'a> {
        Reader {
            api,
            listing,
            types: Types::new(api),
            unchecked: BTreeSet::new(),
            functions: Numbering::default(),
            globals: Numbering::default(),
            values_left: MAX_VALUES,
            code_object_version: ["amdhsa_code_object_version", "amdgpu_code_object_version"]
                .into_iter()
                .find_map(|flag| listing.module_flag(flag)),
        }
    }

    pub fn read(&mut self, entry: Value, wraps: Option<String>) -> ImportedKernel {
        (self.functions, self.globals) = Default::default();
        let kernel = self.kernel(entry);
        let unchecked = std::mem::take(&mut self.unchecked).into_iter().collect();
        ImportedKernel { name: self.api.name(entry), wraps, kernel, unchecked }
    }

    fn kernel(&mut self, entry: Value) -> Result<Kernel, Reason> {
        if Role::of(self.api, entry) == Role::Shader {
            return Err("graphics shaders are out of scope".into());
        }
        if self.api.name(entry).is_empty() {
            return Err("the kernel has no name".into());
        }
        self.functions.number(entry);
        let mut kernel = Kernel { functions: Vec::new(), globals: Vec::new() };
        loop {
            if let Some(&function) = self.functions.values.get(kernel.functions.len()) {
                kernel.functions.push(self.function(function, kernel.functions.len())?);
            } else if let Some(&variable) = self.globals.values.get(kernel.globals.len()) {
                kernel.globals.push(self.global(variable, kernel.globals.len())?);
            } else {
                break;
            }
        }
        if self.code_object_version.is_some_and(|version| version < IMPLICIT_ARGUMENTS_SINCE)
            && kernel.instructions().any(|instruction| instruction.op == Op::Intrinsic(Intrinsic::ImplicitargPtr))
        {
            return Err("the implicit arguments of code object versions before 5 are not modelled".into());
        }
        Ok(kernel)
    }

    fn global(&mut self, variable: Value, index: usize) -> Result<Global, Reason> {
        let api = self.api;
        let name = name_or(api, variable, "global", index);
        if api.variable_is_thread_local(variable) != 0 {
            return Err(format!("the thread-local variable @{name} is not modelled"));
        }
        let ty = self.types.stored(api.global_type(variable))?;
        if ty.alloc_size() > Launch::MAX_BUFFER_BYTES {
            return Err(format!("@{name} has over {} MiB", Launch::MAX_BUFFER_BYTES >> 20));
        }
        let initializer = api.variable_initializer(variable).filter(|_| api.is_defined(variable)).map(|value| {
            let constant = self.literal(value, 0)?;
            constant.ok_or_else(|| format!("the constant expression that initializes @{name} is not modelled"))
        });
        Ok(Global {
            initializer: initializer.transpose()?,
            space: types::space(api.pointer_space(api.type_of(variable)))?,
            align: Some(api.alignment(variable)).filter(|&align| align != 0).unwrap_or(ty.alignment() as u32),
            is_constant: api.variable_is_constant(variable) != 0,
            is_internal: api.is_internal(variable),
            name,
            ty,
        })
    }

    /// The id of a defined function, which will be read in its turn.
    pub fn function_id(&mut self, function: Value) -> Result<FunctionId, Reason> {
        if Role::of(self.api, function) != Role::Plain {
            return Err(format!("the entry point @{} is used as a function", self.api.name(function)));
        }
        Ok(FunctionId(self.functions.number(function)))
    }

    /// The id of a variable, which will be read in its turn.
    pub fn global_id(&mut self, variable: Value) -> GlobalId {
        GlobalId(self.globals.number(variable))
    }

    pub fn count_value(&mut self) -> Result<(), Reason> {
        let left = self.values_left.checked_sub(1);
        self.values_left = left.ok_or_else(|| format!("the file's kernels hold over {MAX_VALUES} values together"))?;
        Ok(())
    }
}

/// A global's name, or one made from its index if it has none.
pub fn name_or(api: &Api, global: Value, kind: &str, index: usize) -> String {
    Some(api.name(global)).filter(|name| !name.is_empty()).unwrap_or_else(|| format!("unnamed.{kind}.{index}"))
}
