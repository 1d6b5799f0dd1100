//! Fuzzes LLVM with mutants of a corpus of `.ll` files.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use wavesmith::campaign::{Input, mutate_text};

fuzz_target!(|text: &[u8]| -> Corpus { wavesmith_fuzz::test(Input::Text(text)) });

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mutant = mutate_text(&data[..size], seed, most, wavesmith_fuzz::FINDINGS);
    if mutant.len() > most {
        return size.min(most);
    }
    data[..mutant.len()].copy_from_slice(&mutant);
    mutant.len()
});
