//! Kernels for the tests of edits, and LLVM's verdict on the results.

use super::{Capabilities, Grid, Recipe, inputs};
use crate::behaviour::Memory;
use crate::compile::{Compiler, Config, Isel, Llvm, OptLevel};
use crate::ir::{Case, Op, print};
use crate::oracle::environment_of;
use crate::reference::Reference;

pub fn config() -> Config {
    Config::new("gfx900".parse().unwrap(), Isel::Sdag, OptLevel::O2)
}

/// With its smallest launch alone, which keeps the tests quick.
pub fn generated(index: u64, capabilities: &Capabilities) -> Case {
    let mut case = Recipe::from_seed(7, index).lower(capabilities);
    case.launches.sort_by_key(|launch| launch.lanes());
    case.launches.truncate(1);
    case
}

pub fn foreign() -> Case {
    let imported = compiler(None).import(include_bytes!("foreign.ll"), "foreign.ll").unwrap().unwrap();
    let kernel = imported.kernels[0].kernel.clone().unwrap();
    let grid = Grid { groups: [1; 3], size: [64, 1, 1], dynamic_lds: 0 };
    Case { launches: inputs(&kernel, Some(grid), 1, 1, environment_of(config())).unwrap(), kernel }
}

/// What the first launch must leave in each buffer, and which bits of that are defined.
pub fn expected_bytes(case: &Case) -> Vec<(Vec<u8>, Vec<u8>)> {
    let launch = &case.launches[0];
    let expected = Reference::new(&case.kernel).run(launch, &Memory::new(launch), environment_of(config()));
    expected.unwrap().regions.into_iter().map(|region| (region.bytes, region.defined)).collect()
}

pub fn compiler(choice: Option<&str>) -> Compiler {
    Compiler::new(&Llvm::find(choice).unwrap())
}

/// Panics unless LLVM parses and verifies the kernel, and knows each of its intrinsics.
pub fn assert_valid(compiler: &mut Compiler, case: &Case, origin: impl std::fmt::Debug) {
    let text = print::kernel(&case.kernel, compiler.llvm().version().major);
    let imported = compiler.import(text.as_bytes(), "k.ll").unwrap();
    let imported = imported.unwrap_or_else(|why| panic!("{origin:?}: {why}\n{text}"));
    let kernel = imported.kernels[0].kernel.as_ref().unwrap_or_else(|why| panic!("{origin:?}: {why}\n{text}"));
    let unknown = kernel.instructions().find(|it| matches!(it.op, Op::CallExternal(_)));
    assert_eq!(unknown, None, "{origin:?}\n{text}");
}
