//! The check behind the fuzz target for the loader, the decoder and the printer.

use super::code_object::CodeObject;
use super::decode::decode_all;
use super::isa::ISAS;
use std::hint::black_box;

/// More would only repeat the same work on shared functions.
const MAX_KERNELS: usize = 8;
/// A zero-filled section can be far larger than the file.
const MAX_LISTED_IMAGE: usize = 1 << 20;

/// Takes `bytes` as a code object or, if they are no ELF file, as code for every target. Whatever they are, it must not panic.
pub fn fuzz_entry(bytes: &[u8]) {
    match CodeObject::load(bytes) {
        Ok(object) => {
            for kernel in object.kernels.iter().take(MAX_KERNELS) {
                black_box(object.identity(kernel));
                if object.image.len() <= MAX_LISTED_IMAGE {
                    black_box(object.listing(kernel).to_string());
                }
            }
        }
        Err(error) => drop(black_box(error.to_string())),
    }
    if bytes.starts_with(&object::elf::ELFMAG) {
        return;
    }
    for (isa, wave_size) in ISAS.iter().flat_map(|isa| [(isa, 32), (isa, 64)]) {
        for instruction in decode_all(isa, wave_size, bytes).filter_map(|(_, decoded)| decoded.ok()) {
            black_box(instruction.display(isa).to_string());
        }
    }
}
