//! Block coverage by breakpoints.

use super::*;
use std::collections::HashSet;
use std::time::Duration;
use wavesmith::compile::{Batch, FailureKind, NewBlock, SeenBlocks};

fn covered() -> Options {
    Options { coverage: true, ..Options::default() }
}

fn armed(choice: Option<&str>) -> Compiler {
    let compiler = compiler(choice);
    compiler.llvm().enable_coverage().unwrap();
    compiler
}

fn seen(compiler: &Compiler) -> usize {
    compiler.llvm().coverage().unwrap().totals().all.seen
}

/// A kernel that does one operation on two doubles.
fn computing(operation: &str) -> Kernel {
    let module = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, double %a, double %b) {{
          %c = {operation} double %a, %b
          store double %c, ptr addrspace(1) %out
          ret void
        }}"
    );
    compiler(None).import(module.as_bytes(), "k.ll").unwrap().unwrap().kernels.remove(0).kernel.unwrap()
}

/// How many new blocks each kernel is credited with.
fn credits<const N: usize>(compiler: &mut Compiler, kernels: [&Kernel; N], options: Options) -> [usize; N] {
    let batch = Batch::new(compiler.llvm(), &kernels);
    compiler.compile_batch(&batch, config("gfx700", Isel::Sdag), &options).unwrap();
    let mut counts = [0; N];
    compiler.take_new_blocks().into_iter().for_each(|NewBlock { kernel, .. }| counts[kernel] += 1);
    counts
}

fn credits_what_is_new(choice: Option<&str>) {
    let (mut compiler, add, divide) = (armed(choice), computing("fadd"), computing("fdiv"));
    let seen_at_first = seen(&compiler);
    assert_eq!(credits(&mut compiler, [&add], Options::default()), [0]);
    assert_eq!(seen(&compiler), seen_at_first);
    let [first, ..] = credits(&mut compiler, [&add; 3], covered());
    assert!(first > 10_000, "{choice:?}: {first}");

    let [before, new, after] = credits(&mut compiler, [&add, &divide, &add], covered());
    assert!(new > 300 && before + after < new / 5, "{choice:?}: {before}, {new}, {after}");
    // Another process finds the breakpoints gone.
    let repeated = credits(&mut compiler, [&add, &divide, &add], Options { fresh_process: true, ..covered() });
    assert!(repeated.iter().sum::<usize>() < new / 5, "{choice:?}: {repeated:?}");

    // gfx700 has no such counter, so LLVM dies on this kernel.
    let fatal = calling(Intrinsic::SMemrealtime, Vec::new(), Type::I64);
    let [survivor, fatal] = credits(&mut compiler, [&add, &fatal], covered());
    assert!(fatal > 100 && survivor < fatal / 2, "{choice:?}: {survivor}, {fatal}");
}

fn changes_no_outcome(choice: Option<&str>) {
    let compiler = armed(choice);
    let mut kernels = generated(compiler.llvm(), 3);
    kernels.push(calling(Intrinsic::SMemrealtime, Vec::new(), Type::I64));
    let batch = Batch::new(compiler.llvm(), &kernels.iter().collect::<Vec<_>>());
    let compare = |config| {
        let mut compiler = Compiler::new(compiler.llvm());
        let [with, without] = [covered(), Options::default()].map(|options| {
            let outcomes = compiler.compile_batch(&batch, config, &options).unwrap();
            outcomes.iter().map(machine_code).collect::<Vec<_>>()
        });
        assert_eq!(with, without, "{choice:?}, {config}");
        compiler.take_new_blocks()
    };
    // The workers race for the same breakpoints, and only one may win each.
    let won: Vec<NewBlock> = std::thread::scope(|scope| {
        let threads: Vec<_> = Config::core(OptLevel::O2).map(|config| scope.spawn(move || compare(config))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert!(won.len() > 10_000);
    assert_eq!(won.iter().map(|new| new.block).collect::<HashSet<_>>().len(), won.len());
    let in_backend = won.iter().filter(|new| new.is_in_backend).count();
    let backend = compiler.llvm().coverage().unwrap().totals().backend.unwrap_or_default();
    assert!((backend.seen / 2..=backend.seen).contains(&in_backend), "{in_backend} of {backend:?}");
}

#[test]
fn a_kernel_is_credited_with_what_is_new_in_it() {
    credits_what_is_new(None);
}

#[test]
fn breakpoints_change_no_code_and_no_failure() {
    changes_no_outcome(None);
}

#[test]
#[ignore = "needs LLVM 15, 16, 19 and 22"]
fn stripped_libraries_are_covered_too() {
    for major in ["15", "16", "19", "22"] {
        credits_what_is_new(Some(major));
        changes_no_outcome(Some(major));
    }
}

#[test]
fn a_crash_and_a_hang_stay_what_they_are() {
    let mut compiler = armed(None);
    let overflows_the_stack = format!("@deep = external global {}", "[1 x ".repeat(1 << 20));
    let steps: String = (0..20_000).map(|i| format!("  %v{} = udiv i64 %v{i}, %d\n", i + 1)).collect();
    let slow = format!("define i64 @slow(i64 %v0, i64 %d) {{\n{steps}  ret i64 %v20000\n}}\n");
    for (module, milliseconds, kind) in
        [(overflows_the_stack, 5000, FailureKind::Signal), (slow, 100, FailureKind::Timeout)]
    {
        let [with, without] = [true, false].map(|coverage| {
            let options = Options { coverage, time_limit: Duration::from_millis(milliseconds), ..Options::default() };
            let compiled = compiler.compile(module.as_bytes(), config("gfx900", Isel::Sdag), Emit::Object, &options);
            failure(&compiled.unwrap().outcome).clone()
        });
        assert_eq!((with.kind, with.key), (kind, without.key));
    }
}

#[test]
fn a_campaign_resumes_with_what_it_has_seen() {
    let (mut first, mut second, add) = (armed(None), armed(None), computing("fadd"));
    let [fresh] = credits(&mut first, [&add], covered());
    let (before, after) = (first.llvm().coverage().unwrap(), second.llvm().coverage().unwrap());
    let backend = before.totals().backend.unwrap();
    assert!((2_000..backend.armed / 4).contains(&backend.seen), "{backend:?}");
    let unentered = before.never_entered(200);
    assert!(unentered.is_sorted_by(|a, b| a.blocks >= b.blocks));
    let is_unentered = |name| unentered.iter().any(|function| function.name == name);
    assert!(is_unentered("llvm::AMDGPULegalizerInfo::legalizeIntrinsic"), "{unentered:#?}");
    assert!(!is_unentered("llvm::SITargetLowering::PerformDAGCombine"));

    assert!(!after.import(&SeenBlocks { identity: "another library".into(), ..before.export() }));
    assert_eq!(after.totals().backend.unwrap().seen, 0);
    assert!(after.import(&before.export()));
    assert_eq!((after.totals(), after.export()), (before.totals(), before.export()));
    let [resumed] = credits(&mut second, [&add], covered());
    assert!(resumed < fresh / 100, "{resumed} of {fresh}");
}

#[test]
#[ignore = "needs llc-22"]
fn an_llc_has_no_block_coverage_and_compiles_all_the_same() {
    let mut compiler = compiler(Some("llc-22"));
    assert!(compiler.llvm().enable_coverage().is_err_and(|error| error.to_string().contains("needs a libLLVM")));
    assert_eq!(credits(&mut compiler, [&sleeping(1)], covered()), [0]);
}
