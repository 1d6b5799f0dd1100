//! Compiled kernels, which hold the launch to the ABI as LLVM has it.

use super::*;
use crate::compile::{Emit, Options, Variant};

/// Runs `k` of the module on every target, selector, wave size and way of addressing, at -O0 and -O2.
fn each_run(module: &str, launch: &Launch, check: impl Fn(&Run, Config)) {
    let variants = [("gfx1100", Variant::Wave64), ("gfx700", Variant::Addr64), ("gfx900", Variant::FlatScratch)];
    let others = variants.map(|(target, variant)| config(target).with(variant));
    for config in Config::core(OptLevel::O0).chain(Config::core(OptLevel::O2)).chain(others) {
        let compiled = Compiler::new(&LLVM).compile(module.as_bytes(), config, Emit::Object, &Options::default());
        let object = CodeObject::load(&compiled.unwrap().outcome.into_result().unwrap()).unwrap();
        let options = RunOptions { barriers_order_lds: true, ..RunOptions::default() };
        check(&run(&object, launch, &options).unwrap_or_else(|stop| panic!("{config}: {stop}")), config);
    }
}

#[test]
fn ids_sizes_and_arguments_arrive_under_every_code_object_version() {
    let launch = Launch {
        groups: [2, 1, 2],
        size: [5, 4, 3],
        arguments: vec![Argument::Bytes(vec![0x7f]), Argument::Pointer(Pointer { buffer: 1, offset: 0 })],
        ..launch(1, 1)
    };
    for (version, size_x) in [(400, "%packet, i64 4"), (500, "%hidden, i64 12"), (600, "%hidden, i64 12")] {
        let module = format!(
            "define amdgpu_kernel void @k(i8 %byte, ptr addrspace(1) %out) {{
              %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
              %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
              %size.at = getelementptr i8, ptr addrspace(4) {size_x}
              %size.16 = load i16, ptr addrspace(4) %size.at
              %size = zext i16 %size.16 to i32
              %grid.at = getelementptr i8, ptr addrspace(4) %packet, i64 20
              %grid.z = load i32, ptr addrspace(4) %grid.at
              %x = call i32 @llvm.amdgcn.workitem.id.x()
              %y = call i32 @llvm.amdgcn.workitem.id.y()
              %z = call i32 @llvm.amdgcn.workitem.id.z()
              %group.x = call i32 @llvm.amdgcn.workgroup.id.x()
              %group.z = call i32 @llvm.amdgcn.workgroup.id.z()
              %a = mul i32 %group.z, 2
              %b = add i32 %a, %group.x
              %c = mul i32 %b, 3
              %d = add i32 %c, %z
              %e = mul i32 %d, 4
              %f = add i32 %e, %y
              %g = mul i32 %f, %size
              %index = add i32 %g, %x
              %wide = zext i8 %byte to i32
              %value = add i32 %wide, %grid.z
              %to = getelementptr i32, ptr addrspace(1) %out, i32 %index
              %old = atomicrmw add ptr addrspace(1) %to, i32 %value monotonic
              ret void
            }}
            !llvm.module.flags = !{{!0}}
            !0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}}}"
        );
        let expected: Vec<_> = (0..BUFFER_WORDS).map(|index| if index < 240 { 0x7f + 6 } else { 0 }).collect();
        each_run(&module, &launch, |run, config| assert_eq!(output(run), expected, "{config}, version {version}"));
    }
}

#[test]
fn recursion_reaches_its_callers_scratch_lds_and_variables_through_flat_pointers() {
    let module = "
        @shared = internal addrspace(3) global [128 x i32] poison
        @table = private addrspace(4) constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]
        @calls = addrspace(1) global i32 1000

        define internal i32 @sum(ptr %from, i32 %depth) noinline {
          %local = alloca i32, addrspace(5)
          %count = atomicrmw add ptr addrspace(1) @calls, i32 1 monotonic
          %value = load i32, ptr %from
          %done = icmp eq i32 %depth, 0
          br i1 %done, label %end, label %deeper
        deeper:
          %entry = getelementptr i32, ptr addrspace(4) @table, i32 %depth
          %added = load i32, ptr addrspace(4) %entry
          %more = add i32 %value, %added
          store i32 %more, ptr addrspace(5) %local
          %flat = addrspacecast ptr addrspace(5) %local to ptr
          %less = sub i32 %depth, 1
          %result = call i32 @sum(ptr %flat, i32 %less)
          ret i32 %result
        end:
          ret i32 %value
        }

        define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %mine = getelementptr i32, ptr addrspace(3) @shared, i32 %id
          store i32 %id, ptr addrspace(3) %mine
          fence syncscope(\"workgroup\") release
          call void @llvm.amdgcn.s.barrier()
          fence syncscope(\"workgroup\") acquire
          %partner = sub i32 99, %id
          %theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %partner
          %flat = addrspacecast ptr addrspace(3) %theirs to ptr
          %depth = and i32 %id, 3
          %result = call i32 @sum(ptr %flat, i32 %depth)
          %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
          store i32 %result, ptr addrspace(1) %to
          ret void
        }

        ; From version 5 on, SelectionDAG for gfx700 makes a callee load the apertures from the addresses 0xc0 and 0xc4.
        !llvm.module.flags = !{!0}
        !0 = !{i32 1, !\"amdhsa_code_object_version\", i32 400}";
    let expected: Vec<_> = (0..100).map(|id| 99 - id + [0, 2, 5, 9][id as usize % 4]).collect();
    each_run(module, &launch(1, 100), |run, config| {
        assert_eq!(output(run)[..100], expected, "{config}");
        assert_eq!(run.behaviour.variables["calls"], 1250u32.to_le_bytes(), "{config}");
    });
}

#[test]
fn static_dynamic_and_argument_lds_do_not_overlap() {
    let module = "
        @fixed = internal addrspace(3) global [3 x i32] poison
        @dynamic = external addrspace(3) global [0 x i32], align 8

        define amdgpu_kernel void @k(ptr addrspace(3) %first, ptr addrspace(3) %second, ptr addrspace(1) %out) {
          store volatile <3 x i32> splat (i32 1), ptr addrspace(3) @fixed, align 4
          store volatile <3 x i32> splat (i32 2), ptr addrspace(3) @dynamic, align 4
          store volatile <3 x i32> splat (i32 4), ptr addrspace(3) %first, align 4
          store volatile <3 x i32> splat (i32 8), ptr addrspace(3) %second, align 4
          %a = load volatile <3 x i32>, ptr addrspace(3) @fixed, align 4
          %b = load volatile <3 x i32>, ptr addrspace(3) @dynamic, align 4
          %c = load volatile <3 x i32>, ptr addrspace(3) %first, align 4
          %d = load volatile <3 x i32>, ptr addrspace(3) %second, align 4
          %ab = or <3 x i32> %a, %b
          %cd = or <3 x i32> %c, %d
          %all = or <3 x i32> %ab, %cd
          store <3 x i32> %all, ptr addrspace(1) %out
          ret void
        }";
    let arguments = vec![Argument::Local(12), Argument::Local(12), Argument::Pointer(Pointer { buffer: 1, offset: 0 })];
    let launch = Launch { arguments, dynamic_lds: 12, ..launch(1, 1) };
    each_run(module, &launch, |run, config| assert_eq!(output(run)[..4], [15, 15, 15, 0], "{config}"));
}
