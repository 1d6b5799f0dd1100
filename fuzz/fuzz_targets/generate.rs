//! Fuzzes LLVM with generated kernels.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use wavesmith::campaign::Input;
use wavesmith::generate::Recipe;

fuzz_target!(|recipe: Recipe| -> Corpus { wavesmith_fuzz::test(Input::Recipe(&recipe)) });
