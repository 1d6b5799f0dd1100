//! What is printed comes back from LLVM unchanged.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavesmith::generate::{Capabilities, Recipe};

/// Every kind of instruction, constant, flag and attribute, spelled as the printer spells it.
const LANGUAGE: &str = include_str!("language.ll");

#[test]
fn the_whole_language_comes_back_as_it_was_written() {
    assert_same_text(&reprint(LANGUAGE), LANGUAGE);
}

#[test]
fn one_instruction_prints_as_in_its_file() {
    let kernel = kernel_in(&TOOLCHAIN, LANGUAGE);
    let text = print::instruction(&kernel, kernel.entry(), &kernel.entry().blocks[0].instructions[5]);
    assert_eq!(text, "%v4 = or disjoint i32 %v3, 1");
}

#[test]
fn a_batch_keeps_its_kernels_apart() {
    let kernel = kernel_in(&TOOLCHAIN, LANGUAGE);
    let mut batch = print::Batch::new(print::NEWEST_LLVM);
    batch.add(&kernel, "a.");
    batch.add(&kernel, "b.");
    let kernels = import(batch.finish()).kernels;
    assert_eq!(kernels.iter().map(|kernel| &kernel.name).collect::<Vec<_>>(), ["a.k", "b.k"]);
    let second = print::kernel(kernels[1].kernel.as_ref().unwrap(), print::NEWEST_LLVM);
    assert_same_text(&second.replace("@b.1st", "@\"1st\"").replace("@b.", "@").replace("@\"b.", "@\""), LANGUAGE);
}

#[test]
#[ignore = "needs LLVM 15 to 22"]
fn every_version_reads_what_is_printed_for_it() {
    let language = kernel_in(&TOOLCHAIN, LANGUAGE);
    for (major, llvm) in versions() {
        let text = print::kernel(&language, major);
        assert_same_text(&print::kernel(&kernel_in(&llvm, &text), major), &text);
        for index in 0..20 {
            assert_survives(&llvm, major, &Recipe::from_seed(1, index));
        }
    }
}

/// The import orders symbols, attributes and metadata in its own way, and leaves out what is not reached.
fn assert_survives(llvm: &Llvm, major: u32, recipe: &Recipe) {
    let case = recipe.lower(&Capabilities { llvm_major: major });
    let (file, generated) = (print::case(&case, major), case.kernel);
    let first = kernel_in(llvm, &file);
    let launches = launch_comments::parse(&file).unwrap().into_iter().map(|stated| stated.for_kernel(&first).unwrap());
    assert_eq!(launches.collect::<Vec<_>>(), case.launches);
    let steps = |kernel: &Kernel| {
        let words = |line: &str| {
            let mut words: Vec<String> = line.split([' ', ',', '(', ')']).map(str::to_owned).collect();
            words.sort();
            words
        };
        print::kernel(kernel, major)
            .lines()
            .skip_while(|line| !line.starts_with("define"))
            .take_while(|&line| line != "}")
            .map(words)
            .collect::<Vec<_>>()
    };
    assert_eq!(first.entry().blocks.len(), generated.entry().blocks.len());
    steps(&first).into_iter().zip(steps(&generated)).for_each(|(back, printed)| assert_eq!(back, printed));
    let text = print::kernel(&first, major);
    assert_same_text(&print::kernel(&kernel_in(llvm, &text), major), &text);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn generated_kernels_come_back(seed: u64) {
        assert_survives(&TOOLCHAIN, TOOLCHAIN.version().major, &Recipe::from_seed(seed, 0));
    }
}
