//! Fuzzes LLVM with generated kernels.

#![no_main]

use wavesmith::generate::Recipe;

libfuzzer_sys::fuzz_target!(|recipe: Recipe| {
    wavesmith::campaign::test_recipe(&recipe, concat!(env!("CARGO_MANIFEST_DIR"), "/../artifacts"));
});
