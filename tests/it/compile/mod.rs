//! The compiler driver, through its public interface.

#[cfg(target_arch = "x86_64")]
mod coverage;
mod library;
mod llc;
mod misbehaving;

use object::{Object, ObjectSection, ObjectSymbol};
use std::os::unix::fs::PermissionsExt;
use tempfile::TempDir;
use wavesmith::compile::{Compiler, Config, Emit, Failure, Isel, KernelCode, Llvm, OptLevel, Options, Outcome};
use wavesmith::generate::{Capabilities, Recipe};
use wavesmith::ir::{Function, Intrinsic, Kernel, Op, Operand, Terminator, Type};

/// It leaves out an alignment, which then depends on the data layout.
const KERNEL: &str = "\
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %out, i16 %half) #0 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %private = alloca i64, addrspace(5)
  %cell = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  %wide = load i64, ptr addrspace(1) %cell
  store volatile i64 %wide, ptr addrspace(5) %private
  %narrow = trunc i64 %wide to i16
  %product = mul i16 %narrow, %half
  %addend = zext i16 %product to i32
  %old = atomicrmw add ptr addrspace(1) %out, i32 %addend syncscope(\"agent\") monotonic
  store i32 %old, ptr addrspace(1) %cell
  ret void
}
attributes #0 = { nounwind }
";

fn config(target: &str, isel: Isel) -> Config {
    Config::new(target.parse().unwrap(), isel, OptLevel::O2)
}

fn compiler(choice: Option<&str>) -> Compiler {
    Compiler::new(&Llvm::find(choice).unwrap())
}

fn compile(compiler: &mut Compiler, module: impl AsRef<[u8]>, config: Config, emit: Emit) -> Outcome<Vec<u8>> {
    compiler.compile(module.as_ref(), config, emit, &Options::default()).unwrap().outcome
}

fn assembly(compiler: &mut Compiler, module: impl AsRef<[u8]>, config: Config) -> String {
    String::from_utf8(compile(compiler, module, config, Emit::Assembly).into_result().unwrap()).unwrap()
}

fn failure<T>(outcome: &Outcome<T>) -> &Failure {
    let Outcome::Failed(failure) = outcome else { panic!("it did not fail") };
    failure
}

/// [`KERNEL`] as another target's front end might have written it.
fn foreign_kernel() -> String {
    let body = KERNEL.replace("nounwind", r#"nounwind "target-cpu"="gfx1030" "target-features"="+wavefrontsize32""#);
    format!("\u{FEFF}target datalayout = \"e-i64:32\"\r\ntarget triple = \"x86_64-pc-linux\"\r\n{body}")
}

fn generated(llvm: &Llvm, count: u64) -> Vec<Kernel> {
    let capabilities = Capabilities { llvm_major: llvm.version().major };
    (0..count).map(|index| Recipe::from_seed(1, index).lower(&capabilities).kernel).collect()
}

/// A kernel that calls one intrinsic.
fn calling(intrinsic: Intrinsic, operands: Vec<Operand>, result: Type) -> Kernel {
    let mut function = Function::new("k", [], Type::Void);
    let entry = function.block_ids().next().unwrap();
    function.append(entry, Op::Intrinsic(intrinsic), operands, result);
    function.blocks[0].terminator = Terminator::Return(None);
    Kernel { functions: vec![function], globals: Vec::new() }
}

fn sleeping(duration: u128) -> Kernel {
    calling(Intrinsic::SSleep, vec![Operand::bits(Type::I32, duration)], Type::Void)
}

fn function_bytes(object: &[u8], name: &str) -> Vec<u8> {
    let file = object::File::parse(object).unwrap();
    let symbol = file.symbol_by_name(name).unwrap();
    let section = file.section_by_index(symbol.section_index().unwrap()).unwrap();
    section.data_range(symbol.address(), symbol.size()).unwrap().unwrap().to_vec()
}

fn machine_code(outcome: &Outcome<KernelCode>) -> Result<Vec<u8>, String> {
    outcome.clone().into_result().map(|code| function_bytes(&code.object, &code.symbol))
}

/// A shell script called `llc`, and the folder that holds it.
fn script(body: &str) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("llc");
    std::fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    (folder, path.to_str().unwrap().to_owned())
}
