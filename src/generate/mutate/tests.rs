//! Mutants are valid, mostly defined and bounded, and added flags hold.

use super::*;
use crate::generate::specimens::{assert_valid, compiler, expected_bytes, foreign, generated};
use crate::ir::{Flags, Metadata, launch_comments, print};

fn parents(count: u64, capabilities: &Capabilities) -> Vec<Case> {
    (0..count).map(|index| generated(index, capabilities)).chain([foreign()]).collect()
}

fn assert_each_mutation_is_valid(llvm: Option<&str>, count: u64) {
    let mut compiler = compiler(llvm);
    let capabilities = Capabilities { llvm_major: compiler.llvm().version().major };
    let donors = parents(count, &Capabilities::ALL);
    let parents = parents(count, &capabilities);
    let parents: Vec<Case> = parents.iter().map(|case| prepared(case, &capabilities).unwrap()).collect();
    let mut rng = Rng::with_seed(1);
    for &(_, name, mutation) in MUTATIONS {
        let mut changed = 0;
        for parent in parents.iter().chain([&parents[count as usize]; 4]) {
            let donor = &rng.choice(&donors).unwrap().kernel;
            let Some((mut child, _)) = Mutator::apply(mutation, parent, donor, rng.fork(), &capabilities) else {
                continue;
            };
            finish(&mut child);
            assert!(is_within(&child.kernel, &capabilities), "{name}");
            assert_valid(&mut compiler, &child, name);
            changed += u32::from(child != *parent);
        }
        assert!(changed > 0, "'{name}' never changed a kernel");
    }
}

#[test]
fn each_mutation_gives_what_llvm_verifies() {
    assert_each_mutation_is_valid(None, 16);
}

#[test]
#[ignore = "needs LLVM 15 to 22"]
fn each_mutation_gives_what_every_version_verifies() {
    (15..=22).for_each(|major| assert_each_mutation_is_valid(Some(&major.to_string()), 24));
}

#[test]
fn generated_kernels_have_only_what_their_version_has() {
    for capabilities in (15..=22).map(|llvm_major| Capabilities { llvm_major }) {
        for index in 0..40 {
            let kernel = generated(index, &capabilities).kernel;
            assert!(is_within(&kernel, &capabilities), "{capabilities:?}\n{}", print::kernel(&kernel, 22));
        }
    }
}

#[test]
fn most_mutants_are_judged() {
    let parents = parents(40, &Capabilities::ALL);
    let pairs = parents.iter().zip(parents.iter().rev()).cycle().zip(0..100);
    let mutants = pairs.filter_map(|((parent, donor), seed)| mutate(parent, donor, seed, &Capabilities::ALL));
    let judged = mutants.filter(is_judged).count();
    assert!(judged > 85, "{judged} of 100");
}

#[test]
fn lineages_repeat_stay_valid_and_keep_their_size() {
    let mut compiler = compiler(None);
    let capabilities = Capabilities { llvm_major: compiler.llvm().version().major };
    let parents = parents(3, &capabilities);
    for (mut case, donor) in parents.iter().cloned().zip(parents.iter().rev()) {
        let size_limit = MAX_SIZE.max(case.kernel.size());
        for seed in 0..20 {
            let child = mutate(&case, donor, seed, &capabilities);
            assert_eq!(child, mutate(&case, donor, seed, &capabilities));
            case = child.filter(is_judged).unwrap_or(case);
            assert_valid(&mut compiler, &case, seed);
            assert!(case.kernel.size() <= size_limit);
            assert_eq!(case.kernel.divergent_in_scalar_register(), None);
        }
        let comments = launch_comments::parse(&print::case(&case, capabilities.llvm_major)).unwrap();
        assert_eq!(comments[0].for_kernel(&case.kernel).unwrap().buffers.len(), case.launches[0].buffers.len());
    }
}

#[test]
fn added_flags_change_no_expectation() {
    let (mut added, mut ranges) = (Flags::empty(), 0);
    for (parent, seed) in parents(40, &Capabilities::ALL).into_iter().zip(0..) {
        let mut case = parent.clone();
        add_flags(&mut case, seed, &Capabilities::ALL);
        assert!(expected_bytes(&case) == expected_bytes(&parent), "{}", print::kernel(&case.kernel, 22));
        for (new, old) in case.kernel.instructions().zip(parent.kernel.instructions()) {
            added |= new.flags - old.flags;
            ranges += new.metadata[old.metadata.len()..].iter().filter(|it| matches!(it, Metadata::Range(_))).count();
        }
    }
    let wrapping = Flags::NSW | Flags::NUW | Flags::INBOUNDS;
    assert_eq!(added, wrapping | Flags::EXACT | Flags::DISJOINT | Flags::NNEG | Flags::SAMESIGN);
    assert!(ranges > 0);
}
