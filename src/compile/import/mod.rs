//! Reads `.ll` and `.bc` files through LLVM's own parser and verifier.
//!
//! A kernel that is read means what it means in the file, but for the promises in [`ImportedKernel::unchecked`].
//! One that cannot be represented gets a reason. LLVM may abort on a hostile file, so call this in a worker process.

mod api;
mod attribute;
mod call;
mod constant;
mod function;
mod listing;
mod opcode;
mod reach;
mod reader;
mod source;
mod types;
mod wrapper;

use super::retarget;
use crate::ir::Kernel;
use api::{Api, Module, Value};
use libloading::Library;
use listing::Listing;
use reader::Reader;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use source::{Fault, Source};

pub const MAX_FILE_BYTES: usize = 64 << 20;

/// Why a kernel cannot be judged.
type Reason = String;

/// What a file holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    /// The module to compile: the user's own text, or LLVM's print of their bitcode, with the wrappers appended.
    /// It names no target, so that the configuration decides.
    pub module: String,
    /// In the file's order; the wrappers come last.
    pub kernels: Vec<ImportedKernel>,
    /// What was overridden in the file, one line each.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImportedKernel {
    /// Its symbol in the module.
    pub name: String,
    /// For a wrapper, the user's function that it calls.
    pub wraps: Option<String>,
    /// The kernel, or the reason why it cannot be judged.
    pub kernel: Result<Kernel, String>,
    /// Promises such as `!tbaa`, which the compiler gets but `kernel` lacks. Inputs that break one go unnoticed.
    pub unchecked: Vec<String>,
}

/// Why nothing could be read from a file. The message names the file, and the line if LLVM does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct ImportError(pub String);

/// Reads the text or bitcode in `bytes`. `file` names it in messages.
pub fn read_module(llvm: &Library, bytes: &[u8], file: &str) -> Result<Imported, ImportError> {
    read(&Api::load(llvm).map_err(ImportError)?, bytes).map_err(|fault| match fault.line {
        Some(line) => ImportError(format!("{file}:{line}: {}", fault.message)),
        None => ImportError(format!("{file}: {}", fault.message)),
    })
}

/// An [`Imported::module`] with nothing left but one kernel and what it reaches, as this LLVM prints it.
pub fn isolate(llvm: &Library, module: &str, kernel: &str) -> Result<String, ImportError> {
    let api = Api::load(llvm).map_err(ImportError)?;
    let failure = |why: &str| ImportError(format!("cannot isolate @{kernel}: {why}"));
    let source = Source::new(module.as_bytes());
    let mut module = source.and_then(|source| source.parse(&api)).map_err(|fault| failure(&fault.message))?;
    let entry = module.functions().find(|&function| api.is_defined(function) && api.name(function) == kernel);
    if !reach::keep_only(&mut module, entry.ok_or_else(|| failure("the module does not define it"))?) {
        return Err(failure("this LLVM lacks the pass globaldce"));
    }
    Ok(module.print())
}

fn read(api: &Api, bytes: &[u8]) -> Result<Imported, Fault> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Fault { line: None, message: format!("the file has over {} MiB", MAX_FILE_BYTES >> 20) });
    }
    if retarget::is_bitcode(bytes) {
        let module = Module::parse(api, bytes).map_err(|message| source::parser_fault(&message))?;
        module.verify().map_err(|message| source::verifier_fault(&message))?;
        return read_text(api, module.print().as_bytes()).map_err(|fault| Fault { line: None, ..fault });
    }
    read_text(api, bytes)
}

fn read_text(api: &Api, bytes: &[u8]) -> Result<Imported, Fault> {
    let mut source = Source::new(bytes)?;
    let mut module = source.parse(api)?;
    module.verify().map_err(|message| source.verifier_fault(&module, &message))?;

    let wrappers = wrapper::wrappers(&module);
    let appendix = wrapper::appendix(&module, &wrappers);
    if !appendix.is_empty() {
        let unfit =
            |fault: Fault| Fault { line: None, message: format!("cannot wrap its functions: {}", fault.message) };
        // A wrapper's `ptr` may not follow typed pointers there.
        if api.knows_typed_pointers() && source.text.contains('*') {
            source.text = Source::new(module.print().as_bytes())?.text;
        }
        source.text.extend(["\n", &appendix]);
        module = source.parse(api).map_err(unfit)?;
        module.verify().map_err(|message| unfit(source::verifier_fault(&message)))?;
    }

    let print = module.print();
    let listing = Listing::new(&module, &print);
    let mut reader = Reader::new(api, &listing);
    let wrapped: FxHashMap<&str, &String> =
        wrappers.iter().map(|wrapper| (&*wrapper.name, &wrapper.function)).collect();
    let entries =
        module.functions().filter(|&function| api.is_defined(function) && Role::of(api, function) != Role::Plain);
    let mut kernels: Vec<ImportedKernel> =
        entries.map(|entry| reader.read(entry, wrapped.get(&*api.name(entry)).map(|&name| name.clone()))).collect();
    kernels.extend(wrappers.into_iter().filter_map(|wrapper| {
        let kernel = Err(wrapper.text.err()?);
        Some(ImportedKernel { name: wrapper.name, wraps: Some(wrapper.function), kernel, unchecked: Vec::new() })
    }));
    Ok(Imported { module: source.text, kernels, notes: source.notes })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Kernel,
    Shader,
    Plain,
}

impl Role {
    /// The numbers are those of LLVM's calling conventions: `spir_kernel` and `amdgpu_kernel`, then `amdgpu_vs`
    /// and its kin.
    fn of(api: &Api, function: Value) -> Role {
        match api.function_convention(function) {
            76 | 91 => Role::Kernel,
            87..=90 | 93 | 95 | 96 | 104 | 105 | 124 => Role::Shader,
            _ => Role::Plain,
        }
    }
}
