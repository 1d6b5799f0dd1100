//! With installed releases of LLVM: an `llc` and its library must agree.

use super::*;
use std::io::Write;
use std::process::{Command, Stdio};
use wavesmith::compile::{Batch, Variant};
use wavesmith::target::Target;

/// A function that has the name of one from the C library.
const LIBRARY_CALL: &str = "\
declare float @sqrtf(float) nounwind readnone
define float @f(float %x) {
  %root = call float @sqrtf(float %x)
  ret float %root
}
";

fn both_ways(major: u32) -> [Compiler; 2] {
    let compilers = [major.to_string(), format!("llc-{major}")].map(|choice| compiler(Some(&choice)));
    assert_eq!(compilers.each_ref().map(|compiler| compiler.llvm().is_library()), [true, false]);
    compilers
}

/// Each variant once, with the selectors and levels in turn.
fn variants() -> impl Iterator<Item = Config> {
    Variant::all().enumerate().map(|(index, variant)| {
        let target = Target::all().filter(|&target| variant.applies_to(target)).last().unwrap();
        Config::new(target, Isel::ALL[index % 2], OptLevel::ALL[(index + 1) % 4]).with(variant)
    })
}

fn run(program: &str, arguments: &[String], input: &[u8]) -> Vec<u8> {
    let mut child = Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    output.stdout
}

#[test]
#[ignore = "needs llc-15 to llc-22"]
fn every_release_gives_the_same_objects_and_keys_both_ways() {
    for major in 15..=22 {
        let mut compilers = both_ways(major);

        let unselectable =
            wavesmith::ir::print::kernel(&calling(Intrinsic::SMemrealtime, Vec::new(), Type::I64), major);
        let mut cases = vec![(LIBRARY_CALL.to_owned(), config("gfx900", Isel::Sdag))];
        cases.extend([Isel::Sdag, Isel::Gisel].map(|isel| (unselectable.clone(), config("gfx700", isel))));
        cases.extend(variants().map(|config| (foreign_kernel(), config)));
        for (module, config) in cases {
            let [library, llc] = compilers.each_mut().map(|compiler| {
                compiler.llvm().supports(config).ok()?;
                Some(compile(compiler, &module, config, Emit::Object).into_result())
            });
            assert!(library == llc, "LLVM {major}, {config}");
            // GlobalISel has crashes of its own in older releases.
            assert!(
                module != foreign_kernel() || config.isel != Isel::Sdag || !matches!(library, Some(Err(_))),
                "LLVM {major}, {config}: {library:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_generated_batch_gives_the_same_code_both_ways() {
    let mut compilers = both_ways(22);
    let kernels = generated(compilers[0].llvm(), 8);
    let batch = Batch::new(compilers[0].llvm(), &kernels.iter().collect::<Vec<_>>());
    for config in Config::core(OptLevel::O2).chain(variants()) {
        let [library, llc] = compilers.each_mut().map(|compiler| {
            let outcomes = compiler.compile_batch(&batch, config, &Options::default()).unwrap();
            outcomes.iter().map(machine_code).collect::<Vec<_>>()
        });
        assert!(library == llc, "{config}");
    }
}

#[test]
#[ignore = "needs llc-22 and opt-22"]
fn the_stock_tools_replay_a_configuration() {
    let mut compiler = compiler(Some("22"));
    let spelling = compiler.llvm().triple_spelling();
    for config in variants().map(|config| Config { isel: Isel::Sdag, ..config }) {
        let transformed = config.opt_arguments(spelling).map(|arguments| run("opt-22", &arguments, KERNEL.as_bytes()));
        let prepared =
            compile(&mut compiler, foreign_kernel().replace("\r\n", ""), config, Emit::Ir).into_result().unwrap();
        for module in [transformed.unwrap_or(KERNEL.into()), prepared] {
            let replayed = String::from_utf8(run("llc-22", &config.llc_arguments(spelling), &module)).unwrap();
            assert_eq!(replayed, assembly(&mut compiler, KERNEL, config), "{config}");
        }
    }
}

#[test]
#[ignore = "needs llc-15, llc-22 and their opt"]
fn bitcode_compiles_like_its_text() {
    let config = config("gfx900", Isel::Sdag);
    for major in [15, 22] {
        let arguments = ["-mtriple=amdgcn-amd-amdhsa".into(), "-mcpu=gfx1100".into(), "-o".into(), "-".into()];
        let bitcode = run(&format!("opt-{major}"), &arguments, LIBRARY_CALL.as_bytes());
        for mut compiler in both_ways(major) {
            assert_eq!(assembly(&mut compiler, &bitcode, config), assembly(&mut compiler, LIBRARY_CALL, config));
        }
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_wrapper_script_borrows_a_library_for_what_llc_cannot_do() {
    let (_folder, path) = script(r#"exec llc-22 "$@""#);
    let (mut compiler, config) = (compiler(Some(&path)), config("gfx900", Isel::Sdag));
    assert!(assembly(&mut compiler, KERNEL, config.with(Variant::DebugLocations)).contains(".loc"));
    assert!(matches!(compiler.assemble("s_endpgm", config), Ok(Outcome::Done(_))));
}

#[test]
#[ignore = "needs llc-22 and opt-22"]
fn a_build_with_no_library_runs_passes_with_its_own_opt() {
    let (folder, path) = script(r#"exec llc-22 "$@""#);
    let (_elsewhere, opt) = script(r#"opt-22 "$@" | sed s/@k\(/@through_opt\(/"#);
    std::os::unix::fs::symlink(opt, folder.path().join("opt")).unwrap();
    let config = config("gfx900", Isel::Sdag).with(Variant::MiddleEnd);
    let expected = assembly(&mut compiler(Some("22")), KERNEL.replace("@k(", "@through_opt("), config);
    assert_eq!(assembly(&mut compiler(Some(&path)), KERNEL, config), expected);
}
