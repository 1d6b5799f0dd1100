//! Printing and importing, against LLVM's own parser and verifier.

mod files;
mod intrinsics;
mod round_trip;
mod wrappers;

use std::sync::LazyLock;
use wavesmith::behaviour::{Expectation, Memory};
use wavesmith::compile::import::Imported;
use wavesmith::compile::{Compiler, Config, Llvm};
use wavesmith::ir::{Kernel, launch_comments, print};
use wavesmith::reference::{Environment, Reference};

static TOOLCHAIN: LazyLock<Llvm> = LazyLock::new(|| Llvm::find(None).unwrap());

fn versions() -> impl Iterator<Item = (u32, Llvm)> {
    (print::OLDEST_LLVM..=print::NEWEST_LLVM).map(|major| (major, Llvm::find(Some(&major.to_string())).unwrap()))
}

fn try_import(llvm: &Llvm, bytes: impl AsRef<[u8]>) -> Result<Imported, String> {
    Compiler::new(llvm).import(bytes.as_ref(), "test.ll").unwrap().map_err(|error| error.to_string())
}

pub fn import(bytes: impl AsRef<[u8]>) -> Imported {
    try_import(&TOOLCHAIN, bytes).unwrap()
}

/// The first kernel of a module.
fn kernel_in(llvm: &Llvm, text: &str) -> Kernel {
    let imported = try_import(llvm, text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    imported.kernels[0].kernel.clone().unwrap_or_else(|reason| panic!("{reason}\n{text}"))
}

/// What the reference makes of a kernel under the first launch in `comments`.
pub fn expectation(kernel: &Kernel, comments: &str, config: Config) -> Result<Expectation, String> {
    let launch = launch_comments::parse(comments).unwrap()[0].for_kernel(kernel).map_err(|error| error.to_string())?;
    let environment = Environment { wave_size: config.wave_size(), clocks: config.target.clocks };
    Reference::new(kernel).run(&launch, &Memory::new(&launch), environment).map_err(|why| why.to_string())
}

fn reprint(text: &str) -> String {
    print::kernel(&kernel_in(&TOOLCHAIN, text), print::NEWEST_LLVM)
}

/// Asserts that a kernel comes back from LLVM as it was printed.
pub fn assert_fixed_point(kernel: &Kernel) {
    let text = print::kernel(kernel, print::NEWEST_LLVM);
    assert_same_text(&reprint(&text), &text);
}

#[track_caller]
fn assert_same_text(actual: &str, expected: &str) {
    actual.lines().zip(expected.lines()).for_each(|(actual, expected)| assert_eq!(actual, expected));
    assert_eq!(actual, expected);
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}
