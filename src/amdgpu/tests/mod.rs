//! The loader, decoder and printer, against the LLVM of the Rust toolchain.

mod every_opcode;
mod forms;
mod meanings;
mod objects;
mod samples;
mod vector_samples;

use super::code_object::CodeObject;
use super::isa::Isa;
use crate::compile::{Compiler, Config, Isel, Llvm, OptLevel, Variant};
use proptest::test_runner::{Config as Cases, RngSeed};
use std::sync::LazyLock;

static LLVM: LazyLock<Llvm> = LazyLock::new(|| Llvm::find(None).unwrap());

fn cases(cases: u32) -> Cases {
    Cases { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Cases::default() }
}

fn config(isa: &Isa, wave_size: u32) -> Config {
    let config = Config::new(isa.name.parse().unwrap(), Isel::Sdag, OptLevel::O2);
    if config.wave_size() == wave_size { config } else { config.with(Variant::Wave64) }
}

/// The bytes of each line, as LLVM alone delimits them.
fn assemble(isa: &Isa, wave_size: u32, lines: &[String]) -> Vec<Vec<u8>> {
    let text: String =
        lines.iter().enumerate().map(|(n, line)| format!("l{n}: {line}\n.size l{n}, .-l{n}\n")).collect();
    let outcome = Compiler::new(&LLVM).assemble(&text, config(isa, wave_size)).unwrap();
    let object = CodeObject::load(&outcome.into_result().unwrap_or_else(|message| panic!("{message}"))).unwrap();
    let symbols = object.symbols.iter().filter(|symbol| symbol.name.starts_with('l'));
    let encodings: Vec<_> = symbols.map(|symbol| object.bytes(symbol.addresses.clone()).unwrap().to_vec()).collect();
    assert_eq!(encodings.len(), lines.len());
    encodings
}
