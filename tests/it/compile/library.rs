//! With the Rust toolchain's libLLVM.

use super::*;
use std::time::Duration;
use wavesmith::compile::{Batch, EnvironmentError, FailureKind, Variant};
use wavesmith::target::Target;

#[test]
fn the_configuration_overrides_the_modules_own_target() {
    let mut compiler = compiler(None);
    for config in Config::core(OptLevel::O2) {
        let expected = assembly(&mut compiler, KERNEL, config);
        assert!(expected.contains(config.target.name));
        assert_eq!(assembly(&mut compiler, foreign_kernel(), config), expected);
    }
}

#[test]
fn every_variant_does_what_its_name_says() {
    let mut compiler = compiler(None);
    for variant in Variant::all() {
        let (target, with, without) = match variant {
            Variant::Wave64 => ("gfx1100", ".wavefront_size: 64", ".wavefront_size: 32"),
            Variant::True16 => ("gfx1100", ".l,", "no such text"),
            Variant::NoTrue16 => ("gfx1100", "v_mul_lo_u16", ".l,"),
            Variant::Addr64 => ("gfx700", "addr64", "flat_load"),
            Variant::FlatScratch => ("gfx900", "scratch_store", "buffer_store"),
            Variant::AtomicDpp => ("gfx900", "row_shr", "s_ff1"),
            Variant::NoAtomicOptimizer => ("gfx900", "global_atomic_add", "v_readlane"),
            // The middle end proves that the kernel needs no queue pointer.
            Variant::MiddleEnd => ("gfx900", "user_sgpr_queue_ptr 0", "user_sgpr_queue_ptr 1"),
            Variant::DebugInfo => ("gfx900", "DEBUG_VALUE", "no such text"),
            Variant::DebugLocations => ("gfx900", ".loc", "DEBUG_VALUE"),
        };
        let code = assembly(&mut compiler, KERNEL, config(target, Isel::Sdag).with(variant));
        assert!(code.contains(with) && !code.contains(without), "{variant}:\n{code}");
    }
    let inapplicable = compiler.llvm().supports(config("gfx700", Isel::Sdag).with(Variant::Wave64));
    assert!(matches!(inapplicable, Err(EnvironmentError::Unsupported { .. })));
}

#[test]
fn a_kernel_has_the_same_code_in_a_batch_as_alone() {
    let mut compiler = compiler(None);
    let kernels = generated(compiler.llvm(), 4);
    let kernels: Vec<&Kernel> = kernels.iter().collect();
    let batch = Batch::new(compiler.llvm(), &kernels);
    for config in Config::core(OptLevel::O2) {
        let together = compiler.compile_batch(&batch, config, &Options::default()).unwrap();
        for (kernel, together) in kernels.iter().zip(&together) {
            let batch = Batch::new(compiler.llvm(), &[kernel]);
            let alone = compiler.compile_batch(&batch, config, &Options::default()).unwrap();
            assert_eq!(machine_code(together), machine_code(&alone[0]), "{config}");
        }
    }
}

#[test]
fn each_failure_in_a_batch_is_pinned_on_its_kernel() {
    let mut compiler = compiler(None);
    // gfx700 has no such counter, and a sleep's operand must be an `i32`.
    let unselectable = calling(Intrinsic::SMemrealtime, Vec::new(), Type::I64);
    let invalid =
        calling(Intrinsic::SSleep, vec![Operand::Constant(wavesmith::ir::Constant::poison(Type::I32))], Type::Void);
    let good: Vec<Kernel> = (1..=4).map(sleeping).collect();
    let kernels = [&unselectable, &good[0], &good[1], &unselectable, &invalid, &good[2], &good[3], &unselectable];
    let batch = Batch::new(compiler.llvm(), &kernels);
    for isel in [Isel::Sdag, Isel::Gisel] {
        let outcomes = compiler.compile_batch(&batch, config("gfx700", isel), &Options::default()).unwrap();
        for (index, duration) in [(1, 1), (2, 2), (5, 3), (6, 4)] {
            let s_sleep = [duration, 0x00, 0x8e, 0xbf];
            assert!(machine_code(&outcomes[index]).unwrap().chunks(4).any(|word| word == s_sleep));
        }
        for index in [0, 3, 7] {
            let failure = failure(&outcomes[index]);
            assert_eq!((failure.kind, failure.function.as_deref()), (FailureKind::CannotSelect, Some("k")));
            assert!(failure.key.ends_with("cannot select llvm.amdgcn.s.memrealtime"), "{}", failure.key);
        }
        assert!(matches!(&outcomes[4], Outcome::Invalid(message) if message.contains("immarg")));
    }
}

#[test]
fn a_process_that_has_seen_many_failures_compiles_like_a_fresh_one() {
    let (mut compiler, config) = (compiler(None), config("gfx700", Isel::Gisel));
    let unselectable = calling(Intrinsic::SMemrealtime, Vec::new(), Type::I64);
    let unselectable = wavesmith::ir::print::kernel(&unselectable, compiler.llvm().version().major);
    let fresh = Options { fresh_process: true, ..Options::default() };
    let modules = [&unselectable, KERNEL];
    let expected =
        modules.map(|module| compiler.compile(module.as_bytes(), config, Emit::Object, &fresh).unwrap().outcome);
    assert!(matches!(expected, [Outcome::Failed(_), Outcome::Done(_)]));
    for _ in 0..80 {
        assert_eq!(modules.map(|module| compile(&mut compiler, module, config, Emit::Object)), expected);
    }
}

#[test]
fn an_error_that_llvm_only_reports_is_a_failure() {
    let module = "@big = addrspace(3) global [70000 x i8] poison
        define amdgpu_kernel void @k() {
          store volatile i8 0, ptr addrspace(3) @big
          ret void
        }";
    let mut compiler = compiler(None);
    let outcome = compile(&mut compiler, module, config("gfx900", Isel::Sdag), Emit::Object);
    assert_eq!(failure(&outcome).key, "local memory (N) exceeds limit (N)");
    assert!(assembly(&mut compiler, KERNEL, config("gfx900", Isel::Sdag)).contains("s_endpgm"));
}

#[test]
fn a_syntax_error_has_the_users_line_number() {
    let module = foreign_kernel().replace("ret void", "frobnicate");
    let line = module.lines().position(|line| line.contains("frobnicate")).unwrap() + 1;
    let outcome = compile(&mut compiler(None), module, config("gfx900", Isel::Sdag), Emit::Object);
    assert!(
        matches!(&outcome, Outcome::Invalid(text) if text.starts_with(&format!("<stdin>:{line}:3: "))),
        "{outcome:?}"
    );
}

#[test]
fn a_long_compile_is_stopped_and_the_worker_goes_on() {
    let steps: String = (0..20_000).map(|i| format!("  %v{} = udiv i64 %v{i}, %d\n", i + 1)).collect();
    let module = format!("define i64 @slow(i64 %v0, i64 %d) {{\n{steps}  ret i64 %v20000\n}}\n");
    let (mut compiler, config) = (compiler(None), config("gfx900", Isel::Sdag));
    let limits = [
        (Options { time_limit: Duration::from_millis(100), ..Options::default() }, FailureKind::Timeout),
        (Options { memory_limit: 1 << 20, ..Options::default() }, FailureKind::Memory),
    ];
    for (options, kind) in limits {
        let compiled = compiler.compile(module.as_bytes(), config, Emit::Object, &options).unwrap();
        assert_eq!((failure(&compiled.outcome).kind, &failure(&compiled.outcome).pass), (kind, &None));
        assert!(assembly(&mut compiler, KERNEL, config).contains("s_endpgm"));
    }
}

#[test]
fn each_bisect_step_counts_from_the_start() {
    let mut compiler = compiler(None);
    let mut last_pass = |limit| {
        let options = Options { bisect_limit: Some(limit), ..Options::default() };
        compiler.compile(KERNEL.as_bytes(), config("gfx900", Isel::Sdag), Emit::Object, &options).unwrap().last_pass
    };
    assert_eq!(last_pass(0), None);
    let last = last_pass(i32::MAX).unwrap();
    assert!(last.number > 20 && !last.name.contains("function"), "{last:?}");
    assert_eq!(last_pass(last.number), Some(last.clone()));
    assert_eq!(last_pass(last.number), Some(last.clone()));
    assert_eq!(last_pass(last.number - 1).unwrap().number, last.number - 1);
}

#[test]
fn assembling_the_assembly_gives_the_objects_code() {
    let mut compiler = compiler(None);
    let wave64 = config("gfx1100", Isel::Sdag).with(Variant::Wave64);
    for config in Target::all().map(|target| config(target.name, Isel::Sdag)).chain([wave64]) {
        let text = assembly(&mut compiler, KERNEL, config);
        let assembled = compiler.assemble(&text, config).unwrap().into_result().unwrap();
        let compiled = compile(&mut compiler, KERNEL, config, Emit::Object).into_result().unwrap();
        for symbol in ["k", "k.kd"] {
            assert_eq!(function_bytes(&assembled, symbol), function_bytes(&compiled, symbol));
        }
    }
    let refused = compiler.assemble("s_nop 0\nv_nonsense v0\n", wave64).unwrap();
    assert!(matches!(&refused, Outcome::Invalid(text) if text.starts_with("<inline asm>:2:1: ")), "{refused:?}");
}

#[test]
fn workers_outlive_the_thread_that_started_them() {
    let llvm = std::thread::spawn(|| Llvm::find(None).unwrap()).join().unwrap();
    std::thread::scope(|scope| {
        for config in Config::core(OptLevel::O0).take(3) {
            let mut compiler = Compiler::new(&llvm);
            scope.spawn(move || assert!(assembly(&mut compiler, KERNEL, config).contains(config.target.name)));
        }
    });
}

#[test]
fn a_library_is_found_by_its_path_its_folder_and_its_version() {
    let default = Llvm::find(None).unwrap();
    assert!(default.is_library());
    for path in default.path().ancestors().take(3) {
        assert_eq!(Llvm::find(path.to_str()).unwrap().version(), default.version());
    }
    let major = default.version().major;
    assert_eq!(Llvm::find(Some(&major.to_string())).unwrap().version().major, major);
}

#[test]
fn what_is_no_llvm_gets_one_line_on_what_was_tried() {
    let folder = TempDir::new().unwrap();
    let junk = folder.path().join("libLLVM.so");
    std::fs::write(&junk, "junk").unwrap();
    let cases = [
        ("99", "no llc-99 on PATH"),
        ("9", "too old"),
        ("no/such/llc", "does not exist"),
        (folder.path().to_str().unwrap(), "holds no bin/llc and no libLLVM"),
        (junk.to_str().unwrap(), "cannot run"),
    ];
    for (choice, expected) in cases {
        let message = Llvm::find(Some(choice)).unwrap_err().to_string();
        assert!(message.contains(expected) && !message.contains('\n'), "{message}");
    }
}
