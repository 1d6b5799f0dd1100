//! What every recipe promises, and what seeded ones must reach.

use super::*;
use crate::behaviour::{Memory, Omission, SLEEP_MASK};
use crate::compile::{Compiler, Config, Emit, Isel, Llvm, OptLevel, Options, Variant};
use crate::ir::{
    AtomicOp, Case, Intrinsic, Kernel, Launch, Metadata, Op, Scalar, Type, ValueAttribute, launch_comments, print,
};
use crate::reference::{Environment, Reference};
use crate::target::Target;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

fn seeded(count: u64) -> impl Iterator<Item = Case> {
    (0..count).map(|index| Recipe::from_seed(1, index).lower(&Capabilities::ALL))
}

/// Noise of any length, and the runs and repeats that libFuzzer is fond of.
fn any_bytes() -> impl Strategy<Value = Vec<u8>> {
    let sparse = prop_oneof![Just(0), Just(255), any::<u8>()];
    prop_oneof![
        3 => vec(any::<u8>(), 0..1200),
        1 => vec(sparse, 0..1200),
        1 => vec(any::<u8>(), 0..=32).prop_map(|bytes| bytes.repeat(64)),
    ]
}

fn for_any_recipe(cases: u32, check: impl FnMut(&Case)) {
    let config = ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let check = RefCell::new(check);
    let outcome = TestRunner::new(config).run(&any_bytes(), |bytes| {
        check.borrow_mut()(&Recipe::from_bytes(&bytes).lower(&Capabilities::ALL));
        Ok(())
    });
    outcome.unwrap();
    for bytes in [&[][..], &[0; Recipe::MAX_BYTES], &[255; Recipe::MAX_BYTES]] {
        check.borrow_mut()(&Recipe::from_bytes(bytes).lower(&Capabilities::ALL));
    }
}

fn assert_judged(kernel: &Kernel, launches: &[Launch]) {
    let mut reference = Reference::new(kernel);
    let environments: BTreeSet<Environment> = Target::all()
        .flat_map(|target| {
            target.wave_sizes.iter().map(move |&wave_size| Environment { wave_size, clocks: target.clocks })
        })
        .map(|environment| reference.normalize(environment))
        .collect();
    let text = || print::kernel(kernel, print::NEWEST_LLVM);
    for launch in launches {
        let memory = Memory::new(launch);
        for &environment in &environments {
            let expected =
                reference.run(launch, &memory, environment).unwrap_or_else(|why| panic!("{why}\n{}", text()));
            assert!(expected.compared_bytes > 0, "nothing is compared\n{}", text());
            // Only what is stored and not used again may be unknown.
            let allowed = [Omission::AtomicOrder, Omission::DivergentClock, Omission::FloatFreedom, Omission::Poison];
            assert!(expected.left_out.iter().all(|why| allowed.contains(why)), "{:?}\n{}", expected.left_out, text());
        }
    }
}

#[test]
fn any_bytes_give_a_kernel_that_llvm_verifies() {
    let mut compiler = Compiler::new(&Llvm::find(None).unwrap());
    for_any_recipe(300, |case| {
        let text = print::kernel(&case.kernel, compiler.llvm().version().major);
        let imported = compiler.import(text.as_bytes(), "k.ll").unwrap().unwrap_or_else(|why| panic!("{why}\n{text}"));
        assert_eq!(imported.kernels.iter().map(|kernel| kernel.name.as_str()).collect::<Vec<_>>(), ["k"]);
    });
}

#[test]
fn any_bytes_give_launches_that_are_judged() {
    for_any_recipe(100, |case| assert_judged(&case.kernel, &case.launches));
}

#[test]
fn launches_stay_judged_in_a_smaller_grid() {
    for (case, size) in seeded(150).zip([1, 2, 7, 33, 65].into_iter().cycle()) {
        let mut launch = case.launches[0].clone();
        (launch.groups, launch.size[0]) = (launch.groups.map(|count| count.div_ceil(2)), launch.size[0].min(size));
        assert_judged(&case.kernel, &[launch]);
    }
}

#[test]
fn a_case_has_several_launches_and_1024_to_2048_lanes() {
    for_any_recipe(100, |case| {
        let lanes: u64 = case.launches.iter().map(Launch::lanes).sum();
        assert!(case.launches.len() >= 2 && (1024..=2048).contains(&lanes), "{lanes}");
    });
}

#[test]
fn a_seed_and_an_index_name_one_recipe() {
    assert_eq!(seeded(3).collect::<Vec<_>>(), seeded(3).collect::<Vec<_>>());
    let recipes = (0..8).flat_map(|seed| (0..8).map(move |index| Recipe::from_seed(seed, index)));
    let kernels: BTreeSet<_> =
        recipes.map(|recipe| print::kernel(&recipe.lower(&Capabilities::ALL).kernel, 22)).collect();
    assert_eq!(kernels.len(), 64);
}

#[test]
fn debug_prints_the_kernel_and_its_launches() {
    let recipe = Recipe::from_seed(1, 0);
    let (text, case) = (format!("{recipe:?}"), recipe.lower(&Capabilities::ALL));
    let stated = launch_comments::parse(&text).unwrap();
    assert!(text.starts_with(&print::kernel(&case.kernel, print::NEWEST_LLVM)));
    assert_eq!(stated.iter().map(|launch| launch.for_kernel(&case.kernel).unwrap()).collect::<Vec<_>>(), case.launches);
}

#[test]
fn every_feature_appears_and_the_core_ones_often() {
    let used: Vec<Features> =
        (0..500).map(|index| Recipe::from_seed(1, index).lower_with_features(&Capabilities::ALL).1).collect();
    for feature in Feature::all() {
        let is_core = ["counter", "atomic", "sleep", "lds-pair"].iter().any(|core| feature.name().ends_with(core));
        let percent = used.iter().filter(|features| features.contains(feature)).count() / 5;
        assert!(percent >= if is_core { 10 } else { 2 }, "{feature:?} is in {percent}% of kernels");
    }
}

#[test]
fn kernels_are_of_moderate_size_and_have_hardly_any_dead_code() {
    let (mut size, mut dead) = (0, 0);
    for Case { kernel, .. } in seeded(300) {
        let mut live = kernel.clone();
        live.remove_dead_code();
        dead += kernel.size() - live.size();
        size += kernel.size();
    }
    assert!((100..=130).contains(&(size / 300)), "{}", size / 300);
    assert!(dead * 200 < size, "{dead} of {size}");
}

#[test]
fn sleeps_and_atomics_come_in_every_form() {
    let (mut sleeps, mut atomics, mut orders) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for Case { kernel, .. } in seeded(1000) {
        for instruction in kernel.entry().instructions() {
            let ty = |index: usize| kernel.entry().type_of(&instruction.operands[index]).clone();
            match instruction.op {
                Op::Intrinsic(Intrinsic::SSleep) => sleeps.extend(instruction.operands[0].constant().unwrap().bits()),
                Op::AtomicRmw(op @ (AtomicOp::Max | AtomicOp::UMax | AtomicOp::Min | AtomicOp::UMin), access)
                    if access.align >= 4 =>
                {
                    atomics.insert((op, ty(0), ty(1), kernel.entry().is_used(instruction.id)));
                    orders.extend(access.atomicity.map(|atomicity| (atomicity.ordering, atomicity.scope)));
                }
                _ => {}
            }
        }
    }
    assert!((0..=SLEEP_MASK.into()).all(|length| sleeps.contains(&length)) && sleeps.len() > 128);
    // Operations, address spaces, widths, and used or not; orderings and scopes.
    assert_eq!((atomics.len(), orders.len()), (4 * 3 * 2 * 2, 5 * 5));
}

#[test]
fn integers_come_in_every_width_class() {
    let types: BTreeSet<Type> = seeded(300).flat_map(|case| case.kernel.entry().types.clone()).collect();
    for bits in [1, 2, 8, 16, 23, 24, 31, 32, 33, 48, 63, 64] {
        assert!(types.contains(&Type::Scalar(Scalar::Int(bits))), "i{bits}");
    }
}

#[test]
fn an_llvm_without_the_steady_counter_gets_none() {
    let reads_it = |llvm_major| {
        (0..100).any(|index| {
            let case = Recipe::from_seed(1, index).lower(&Capabilities { llvm_major });
            case.kernel.instructions().any(|instruction| instruction.op == Op::Intrinsic(Intrinsic::ReadSteadyCounter))
        })
    };
    assert_eq!((reads_it(18), reads_it(19)), (false, true));
}

#[test]
#[ignore = "needs llc-22"]
fn the_core_features_become_their_instructions() {
    let everywhere = [
        r"s_sleep \d+\n\ts_sleep",
        r"_atomic_(smax|max_i32) ",
        r"_atomic_(\w+_x2|m\w+_[iu]64) ",
        r"_atomic_cmpswap",
        r"flat_atomic_",
        r"ds_max(_rtn)?_i32",
        r"ds_(read2|load_2addr)_b32 .*offset0:\d+ offset1:",
        r"ds_(read2|load_2addr)_b64",
        r"ds_(read2st64|load_2addr_stride64)_b32",
        r"ds_(read2st64|load_2addr_stride64)_b64",
        r"ds_(write2|store_2addr)_b32",
        r"ds_(write2|store_2addr)_b64",
        r"ds_(write2st64|store_2addr_stride64)_b32",
        r"ds_(write2st64|store_2addr_stride64)_b64",
        r"offset1:255",
        r"s_barrier",
    ];
    let mut compiler = Compiler::new(&Llvm::find(Some("22")).unwrap());
    for (target, own) in [
        ("gfx700", [r"buffer_atomic_\w+ .* addr64 offset:", "s_memtime"]),
        ("gfx900", ["s_memrealtime", "s_memtime"]),
        ("gfx1100", ["MSG_RTN_GET_REALTIME", "HW_REG_SHADER_CYCLES"]),
    ] {
        let mut config = Config::new(target.parse().unwrap(), Isel::Sdag, OptLevel::O2);
        if target == "gfx700" {
            config = config.with(Variant::Addr64);
        }
        let compile = |case: Case| {
            let text = print::kernel(&case.kernel, 22);
            let compiled = compiler.compile(text.as_bytes(), config, Emit::Assembly, &Options::default()).unwrap();
            String::from_utf8(compiled.outcome.into_result().ok()?).ok()
        };
        let listings: Vec<String> = seeded(240).filter_map(compile).collect();
        for pattern in everywhere.iter().chain(&own) {
            let pattern = regex::Regex::new(pattern).unwrap();
            assert!(listings.iter().filter(|listing| pattern.is_match(listing)).count() >= 3, "{target}: {pattern}");
        }
    }
}

#[test]
fn every_atomic_operation_and_every_way_to_pass_a_value_appears() {
    let (mut operations, mut attributes, mut tail_calls) = (BTreeSet::new(), HashSet::new(), 0);
    for Case { kernel, .. } in seeded(1500) {
        for instruction in kernel.instructions() {
            if let Op::AtomicRmw(op, _) = instruction.op {
                operations.insert(op);
            }
            tail_calls += usize::from(instruction.metadata.contains(&Metadata::TailCall));
        }
        let parameters = kernel.functions.iter().flat_map(|function| &function.parameters);
        attributes.extend(parameters.flatten().map(std::mem::discriminant));
    }
    assert_eq!(operations.len(), AtomicOp::ALL.len());
    use ValueAttribute::*;
    for attribute in [InReg, SignExt, ZeroExt, ByRef(Type::I8), ByVal(Type::I8), StructRet(Type::I8)] {
        assert!(attributes.contains(&std::mem::discriminant(&attribute)), "{attribute:?}");
    }
    assert!(tail_calls > 0);
}

#[test]
fn only_kernels_that_permute_lanes_leave_out_a_target() {
    let mut unsuited = 0;
    for index in 0..400 {
        let (case, features) = Recipe::from_seed(1, index).lower_with_features(&Capabilities::ALL);
        assert!(Target::all().any(|target| case.kernel.suits(target.generation)));
        if !Target::all().all(|target| case.kernel.suits(target.generation)) {
            assert!(features.iter().any(|feature| feature.name() == "permute"));
            unsuited += 1;
        }
    }
    assert!((1..20).contains(&unsuited), "{unsuited}");
}
