//! Kernels as LLVM IR text.
//!
//! The text is for one major version of LLVM. Flags, attributes and metadata which that version cannot parse are
//! left out; they only make promises, so the kernel stays at least as defined. Of two spellings the older one is
//! used, since newer versions upgrade it. An operation that the version lacks is printed all the same.

mod attribute;
mod instruction;
mod value;

pub use attribute::flag_since;
pub use value::Name;

use super::{Case, Function, Global, Instruction, Kernel, launch_comments};
use attribute::{Attributes, Convention};
use instruction::Body;
use rustc_hash::FxHashSet;
use std::fmt::{self, Write};
use value::{AddressSpace, Symbols};

pub const TRIPLE: &str = "amdgcn-amd-amdhsa";
/// The oldest version that text can be printed for.
pub const OLDEST_LLVM: u32 = 15;
/// The first version for which nothing is left out.
pub const NEWEST_LLVM: u32 = 22;

/// A stand-alone file that holds one kernel.
pub fn kernel(kernel: &Kernel, llvm: u32) -> String {
    let mut batch = Batch::new(llvm);
    batch.add(kernel, "");
    batch.finish()
}

/// A stand-alone file that holds a kernel and its launches.
pub fn case(case: &Case, llvm: u32) -> String {
    let comments: String = case.launches.iter().map(|launch| launch_comments::print(launch) + "\n").collect();
    comments + &kernel(&case.kernel, llvm)
}

/// One instruction of one of the kernel's functions, as [`kernel`] prints it. This takes time linear in the function.
pub fn instruction(kernel: &Kernel, function: &Function, instruction: &Instruction) -> String {
    let mut text = String::new();
    let body = Body::new(Symbols { kernel, prefix: "" }, function, NEWEST_LLVM);
    infallible(body.instruction(&mut text, instruction, &mut Declarations::default()));
    text
}

/// A module that holds any number of kernels.
pub struct Batch {
    llvm: u32,
    text: String,
    declarations: Declarations,
    attribute_groups: Vec<String>,
}

impl Batch {
    pub fn new(llvm: u32) -> Batch {
        let mut text = String::with_capacity(16 << 10);
        infallible(writeln!(text, "target triple = \"{TRIPLE}\""));
        Batch { llvm, text, declarations: Declarations::default(), attribute_groups: Vec::new() }
    }

    /// Adds a kernel, with `prefix` before the name of each of its functions and globals.
    pub fn add(&mut self, kernel: &Kernel, prefix: &str) {
        let symbols = Symbols { kernel, prefix };
        if !kernel.globals.is_empty() {
            self.text.push('\n');
        }
        for global in &kernel.globals {
            infallible(self.global(symbols, global));
        }
        for (index, function) in kernel.functions.iter().enumerate() {
            infallible(self.function(symbols, function, index == 0));
        }
    }

    pub fn finish(mut self) -> String {
        if !self.declarations.text.is_empty() {
            self.text.push('\n');
            self.text.push_str(&self.declarations.text);
        }
        if !self.attribute_groups.is_empty() {
            self.text.push('\n');
        }
        for (number, group) in self.attribute_groups.iter().enumerate() {
            infallible(writeln!(self.text, "attributes #{number} = {{{group} }}"));
        }
        self.text
    }

    fn global(&mut self, symbols: Symbols, global: &Global) -> fmt::Result {
        let linkage = match global.initializer {
            None => " external",
            Some(_) if global.is_internal => " internal",
            Some(_) => "",
        };
        let keyword = if global.is_constant { "constant" } else { "global" };
        let (name, space) = (symbols.name(&global.name), AddressSpace(global.space));
        write!(self.text, "{name} ={linkage}{space} {keyword} {}", global.ty)?;
        if let Some(initializer) = &global.initializer {
            self.text.push(' ');
            symbols.constant(&mut self.text, initializer)?;
        }
        if global.align != 0 {
            write!(self.text, ", align {}", global.align)?;
        }
        writeln!(self.text)
    }

    fn function(&mut self, symbols: Symbols, function: &Function, is_entry: bool) -> fmt::Result {
        let llvm = self.llvm;
        self.text.push_str("\ndefine ");
        if is_entry {
            self.text.push_str("amdgpu_kernel ");
        } else {
            let linkage = if function.is_internal { "internal " } else { "" };
            write!(self.text, "{linkage}{}", Convention(function.convention))?;
        }
        let attributes = Attributes::all(&function.result_attributes, &function.result, llvm);
        write!(self.text, "{attributes}{} {}(", function.result, symbols.name(&function.name))?;
        for (index, (ty, attributes)) in function.parameter_types().iter().zip(&function.parameters).enumerate() {
            write!(self.text, "{}{ty} {}%arg{index}", comma(index), Attributes::all(attributes, ty, llvm))?;
        }
        self.text.push(')');
        if !function.attributes.is_empty() {
            let number = self.attribute_group(attribute::of_function(function)?);
            write!(self.text, " #{number}")?;
        }
        if let Some([x, y, z]) = function.required_group_size {
            write!(self.text, " !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}")?;
        }
        self.text.push_str(" {\n");
        Body::new(symbols, function, llvm).blocks(&mut self.text, &mut self.declarations)?;
        self.text.write_str("}\n")
    }

    fn attribute_group(&mut self, group: String) -> usize {
        self.attribute_groups.iter().position(|known| *known == group).unwrap_or_else(|| {
            self.attribute_groups.push(group);
            self.attribute_groups.len() - 1
        })
    }
}

/// The functions that a module calls and does not define, in the order of their first calls.
#[derive(Default)]
struct Declarations {
    names: FxHashSet<String>,
    text: String,
}

/// What goes before an item of a list.
fn comma(index: usize) -> &'static str {
    if index == 0 { "" } else { ", " }
}

fn infallible(result: fmt::Result) {
    result.expect("writing to a string cannot fail");
}
