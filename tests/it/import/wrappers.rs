//! Plain functions get kernels that call them.

use super::*;
use wavesmith::compile::{Emit, OptLevel, Options};

const FUNCTIONS: &str = r#"
%pair = type { i32, i64 }
define signext i1 @values(i7 zeroext %odd, i32 inreg %uniform, %pair %both, <2 x i1> %bits) #0 {
  %first = extractvalue %pair %both, 0
  %less = icmp slt i32 %first, %uniform
  ret i1 %less
}
define fastcc void @"with pointers"(ptr %flat, ptr addrspace(3) %lds, ptr addrspace(5) %private, ptr addrspace(4) %table) {
  %value = load i32, ptr addrspace(4) %table
  store i32 %value, ptr %flat
  store i32 %value, ptr addrspace(3) %lds
  store i32 %value, ptr addrspace(5) %private
  ret void
}
define void @in_memory(ptr addrspace(5) sret(%pair) %result, ptr addrspace(5) byval([40 x i32]) align 16 %copy, ptr addrspace(3) inreg %shared) {
  %value = call i32 @served(ptr addrspace(3) %shared)
  store i32 %value, ptr addrspace(5) %result
  ret void
}
define internal i32 @served(ptr addrspace(3) %shared) {
  %value = load i32, ptr addrspace(3) %shared
  ret i32 %value
}
@values.wrapper = addrspace(1) global i8 0
declare i32 @llvm.amdgcn.workitem.id.x()
attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }"#;

#[test]
fn each_kind_of_parameter_gets_an_argument() {
    let imported = import(FUNCTIONS);
    assert!(imported.module.starts_with(FUNCTIONS));
    let wrapped: Vec<_> = imported.kernels.iter().map(|kernel| kernel.wraps.as_deref().unwrap()).collect();
    assert_eq!(wrapped, ["values", "with pointers", "in_memory"]);
    let kernel = |index: usize| imported.kernels[index].kernel.as_ref().unwrap();
    assert_eq!(kernel(0).entry().name, "values.wrapper_");
    assert_eq!(kernel(0).entry().attribute("denormal-fp-math-f32"), Some("preserve-sign,preserve-sign"));
    let printed = |index| print::kernel(kernel(index), print::NEWEST_LLVM);
    assert_holds(&printed(0), &["trunc i8 ", "getelementptr i32, ptr addrspace(1) %arg1, i32 0", "zext i1 "]);
    assert_holds(&printed(1), &["addrspacecast", "addrspace(3) global [64 x [8 x <4 x i32>]]", "call fastcc void"]);
    assert_holds(&printed(2), &["alloca [16 x <4 x i32>]", "@llvm.amdgcn.s.barrier"]);

    let config = Config::core(OptLevel::O2).next().unwrap();
    let compiled =
        Compiler::new(&TOOLCHAIN).compile(imported.module.as_bytes(), config, Emit::Object, &Options::default());
    compiled.unwrap().outcome.into_result().unwrap();
}

#[test]
fn each_lane_has_its_own_arguments_and_results() {
    let kernels = import(FUNCTIONS).kernels;
    let run = |index: usize, buffers: &[&str]| {
        let arguments = buffers.iter().enumerate().map(|(index, buffer)| format!("; ARG {index}: buffer {buffer}\n"));
        let comments = format!("; LAUNCH: groups=2\n{}", arguments.collect::<String>());
        let config = Config::core(OptLevel::O2).next().unwrap();
        expectation(kernels[index].kernel.as_ref().unwrap(), &comments, config).unwrap().regions
    };
    let values = run(0, &["128 = -1", "4 = 5", "2048 = 4*4 5*4", "256", "128 = -1"]);
    assert_eq!((&values[4].bytes, &values[4].defined), (&[1, 0].repeat(64), &vec![0xff; 128]));

    let slices = run(1, &["16384 = 9i8", "16384 = 9i8", "16384 = 9i8", "16384 = 1i8*128 2i8*128"]);
    let expected = [&[1; 4][..], &[9; 124], &[2; 4], &[9; 124]].concat().repeat(64);
    assert!(slices[..3].iter().all(|region| region.bytes == expected && region.defined == [0xff; 16384]));

    let shared = run(2, &["16384", "32768", "16384 = 7*32 8*32"]);
    assert!(shared[0].bytes.chunks(128).all(|slice| slice[0] == 7) && shared[0].defined == [0xff; 16384]);
}
