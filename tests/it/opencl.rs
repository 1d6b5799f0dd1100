//! Real code: the OpenCL C and HIP kernels in `tests/opencl`, as clang builds them.

use crate::import::{assert_fixed_point, expectation, import};
use rayon::prelude::*;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use wavesmith::compile::{Config, Isel, OptLevel};
use wavesmith::ir::{Op, launch_comments, print};

/// With no processor named, the IR serves every target.
const OPENCL_FLAGS: &str = "-target amdgcn-amd-amdhsa -nogpulib -cl-std=CL1.2 \
    -cl-fp32-correctly-rounded-divide-sqrt -Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/amdgcn-amd-amdhsa.bc";
/// HIP needs a processor. The import overrides it.
const HIP_FLAGS: &str = "-x hip --offload-device-only --offload-arch=gfx900 -nogpuinc -nogpulib";

pub fn sources() -> Vec<PathBuf> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/opencl")).unwrap();
    let mut sources: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cl" || extension == "hip"));
    sources.sort();
    sources
}

fn clang(source: &Path, flags: &[&str]) -> Vec<u8> {
    let language = if source.extension().unwrap() == "hip" { HIP_FLAGS } else { OPENCL_FLAGS };
    let mut command = Command::new("clang-22");
    let output =
        command.args(language.split(' ')).args(flags).args(["-emit-llvm", "-o", "-"]).arg(source).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The text of a `.ll` file, with the source's launch comments.
pub fn build(source: &Path, level: &str) -> String {
    let launches = launch_comments::parse(&fs::read_to_string(source).unwrap()).unwrap();
    let comments: String = launches.iter().map(|stated| launch_comments::print(&stated.launch)).collect();
    comments + &String::from_utf8(clang(source, &[level, "-S"])).unwrap()
}

fn judge(text: &str) -> Result<(), String> {
    let [imported] = &import(text).kernels[..] else { return Err("not one kernel".into()) };
    let kernel = imported.kernel.as_ref()?;
    if let Some(call) = kernel.instructions().find(|instruction| matches!(instruction.op, Op::CallExternal(_))) {
        return Err(format!("{:?}", call.op));
    }
    assert_fixed_point(kernel);
    for config in Config::core(OptLevel::O2).filter(|config| config.isel == Isel::Sdag) {
        let expected = expectation(kernel, text, config)?;
        if expected.compared_bytes == 0 || !expected.left_out.is_empty() {
            return Err(format!("{} bytes are compared, without {:?}", expected.compared_bytes, expected.left_out));
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22 and libclc-22"]
fn every_kernel_is_imported_and_judged() {
    let builds: Vec<_> = sources().into_iter().flat_map(|source| [(source.clone(), "-O0"), (source, "-O2")]).collect();
    assert!(builds.len() >= 2 * 24);
    let failure = |(source, level): &(PathBuf, &str)| {
        judge(&build(source, level)).err().map(|why| format!("{} {level}: {why}", source.display()))
    };
    let failures: Vec<String> = builds.par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[ignore = "needs clang-22 and libclc-22"]
fn bitcode_and_debug_info_give_the_same_kernel() {
    let source = sources().into_iter().find(|source| source.ends_with("particles.cl")).unwrap();
    let printed = |flags: &[&str]| {
        let kernel = import(clang(&source, flags)).kernels.remove(0).kernel.unwrap();
        print::kernel(&kernel, print::NEWEST_LLVM)
    };
    let plain = printed(&["-O0", "-S"]);
    assert_eq!(printed(&["-O0", "-c"]), plain);
    assert_eq!(printed(&["-O0", "-g", "-S"]), plain);
}

#[test]
#[ignore = "needs clang-22 and libclc-22"]
fn every_kernel_gets_a_verdict_on_every_configuration() {
    let desk = crate::cli::Desk::new();
    std::fs::create_dir(desk.path().join("built")).unwrap();
    for level in ["0", "2"] {
        sources().par_iter().for_each(|source| {
            let name = source.file_stem().unwrap().to_str().unwrap();
            desk.write(&format!("built/{name}.ll"), build(source, &format!("-O{level}")));
        });
        let ran = desk.wavesmith(&format!("check built --llvm 22 --opt {level} --json"));
        let results = ran.json()["results"].as_array().unwrap().clone();
        assert_eq!(results.len(), sources().len() * 6);
        // On gfx700, LLVM 22 keeps excess precision in half, and a callee that casts a pointer to flat reads the
        // aperture from near address 0. Its GlobalISel has too many bugs to list.
        let reads_aperture =
            |result: &Value| result["defect"]["detail"].as_str().is_some_and(|it| it.contains(" at 0xc"));
        let may_fail = |result: &Value| {
            result["isel"] == "gisel"
                || result["target"] == "gfx700" && (result["file"] == "built/half_layer.ll" || reads_aperture(result))
        };
        let is_wrong =
            |result: &&Value| result["verdict"] == "inconclusive" || result["verdict"] != "pass" && !may_fail(result);
        assert_eq!(results.iter().find(is_wrong), None);
    }
}
