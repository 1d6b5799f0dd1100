//! Every row of the table of intrinsics, against LLVM.

use super::*;
use std::collections::BTreeSet;
use wavesmith::ir::{Intrinsic, Op};

/// A result, arguments and the intrinsics that have them. The types differ wherever LLVM allows, so that a wrong
/// overload shows. An argument with `=` is that constant.
const SIGNATURES: &[(&str, &str, &str)] = &[
    ("i16", "i16", "bitreverse bswap ctpop"),
    ("i16", "i16, i1=true", "abs ctlz cttz"),
    ("i16", "i16, i16", "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat expect"),
    ("i8", "i16, i16", "scmp ucmp"),
    ("<2 x i16>", "<2 x i16>, <2 x i16>, <2 x i16>", "fshl fshr"),
    ("{ i16, i1 }", "i16, i16", "sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow"),
    ("{ i16, i1 }", "i16, i16", "smul.with.overflow umul.with.overflow"),
    ("i16", "i16, i16, i32=3", "smul.fix umul.fix smul.fix.sat umul.fix.sat"),
    ("ptr addrspace(3)", "ptr addrspace(3), i32", "ptrmask"),
    ("bfloat", "bfloat", "fabs canonicalize sqrt floor ceil trunc rint nearbyint round roundeven arithmetic.fence"),
    ("half", "half", "exp exp2 exp10 log log2 log10 sin cos"),
    ("double", "double, double", "copysign minnum maxnum minimum maximum minimumnum maximumnum pow"),
    ("float", "float, float, float", "fma fmuladd amdgcn.fmed3 amdgcn.fma.legacy amdgcn.fmad.ftz"),
    ("i64", "float", "lround llround lrint llrint fptosi.sat fptoui.sat"),
    ("float", "float, i32", "ldexp powi"),
    ("{ float, i32 }", "float", "frexp"),
    ("i1", "float, i32=3", "is.fpclass amdgcn.class"),
    ("i8", "<4 x i8>", "vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or vector.reduce.xor"),
    ("i8", "<4 x i8>", "vector.reduce.smax vector.reduce.smin vector.reduce.umax vector.reduce.umin"),
    ("half", "<2 x half>", "vector.reduce.fmax vector.reduce.fmin vector.reduce.fmaximum vector.reduce.fminimum"),
    ("half", "half, <2 x half>", "vector.reduce.fadd vector.reduce.fmul"),
    ("void", "ptr addrspace(1), ptr, i64=8, i1=false", "memcpy memcpy.inline memmove"),
    ("void", "ptr addrspace(1), i8, i64=8, i1=false", "memset memset.inline"),
    ("void", "ptr addrspace(5)=%slot", "lifetime.start lifetime.end"),
    ("void", "i1", "assume"),
    ("void", "", "trap amdgcn.s.barrier amdgcn.wave.barrier"),
    ("i64", "", "readcyclecounter readsteadycounter amdgcn.s.memtime amdgcn.s.memrealtime"),
    ("void", "i32=1", "amdgcn.s.sleep"),
    ("i32", "", "amdgcn.workitem.id.x amdgcn.workitem.id.y amdgcn.workitem.id.z amdgcn.wavefrontsize"),
    ("i32", "", "amdgcn.workgroup.id.x amdgcn.workgroup.id.y amdgcn.workgroup.id.z"),
    ("i32", "i32, i32", "amdgcn.mbcnt.lo amdgcn.mbcnt.hi amdgcn.ds.bpermute amdgcn.ds.permute"),
    ("ptr addrspace(4)", "", "amdgcn.dispatch.ptr amdgcn.implicitarg.ptr amdgcn.kernarg.segment.ptr"),
    ("i64", "i1", "amdgcn.ballot"),
    ("i1", "i64", "amdgcn.inverse.ballot"),
    ("i64", "i16, i16, i32=32", "amdgcn.icmp"),
    ("i64", "float, float, i32=1", "amdgcn.fcmp"),
    ("i64", "i64", "amdgcn.readfirstlane amdgcn.permlane64"),
    ("i64", "i64, i32", "amdgcn.readlane"),
    ("i64", "i64, i32, i64", "amdgcn.writelane"),
    ("i32", "i32, i32=1", "amdgcn.ds.swizzle amdgcn.mov.dpp8"),
    ("i64", "i64, i32=1, i32=15, i32=15, i1=true", "amdgcn.mov.dpp"),
    ("i64", "i64, i64, i32=1, i32=15, i32=15, i1=true", "amdgcn.update.dpp"),
    ("i64", "i64, i64, i32, i32, i1=true, i1=true", "amdgcn.permlane16 amdgcn.permlanex16"),
    ("i64", "i64, i32=0", "amdgcn.wave.reduce.add amdgcn.wave.reduce.sub amdgcn.wave.reduce.min"),
    ("i64", "i64, i32=0", "amdgcn.wave.reduce.max amdgcn.wave.reduce.umin amdgcn.wave.reduce.umax"),
    ("i64", "i64, i32=0", "amdgcn.wave.reduce.and amdgcn.wave.reduce.or amdgcn.wave.reduce.xor"),
    ("i64", "i64, i32, i32", "amdgcn.ubfe amdgcn.sbfe"),
    ("i32", "i32", "amdgcn.sffbh"),
    ("i32", "i32, i32, i32", "amdgcn.alignbyte amdgcn.perm amdgcn.lerp"),
    ("i32", "i32, i32, i32", "amdgcn.sad.u8 amdgcn.sad.hi.u8 amdgcn.sad.u16 amdgcn.msad.u8"),
    ("i64", "i32, i32", "amdgcn.mul.i24 amdgcn.mul.u24"),
    ("i32", "i32, i32", "amdgcn.mulhi.i24 amdgcn.mulhi.u24"),
    ("i32", "<2 x i16>, <2 x i16>, i32, i1=true", "amdgcn.sdot2 amdgcn.udot2"),
    ("i32", "i32, i32, i32, i1=true", "amdgcn.sdot4 amdgcn.udot4 amdgcn.sdot8 amdgcn.udot8"),
    ("i32", "i1=true, i32, i1=true, i32, i32, i1=true", "amdgcn.sudot4 amdgcn.sudot8"),
    ("float", "<2 x half>, <2 x half>, float, i1=true", "amdgcn.fdot2"),
    ("float", "float", "amdgcn.fract amdgcn.frexp.mant amdgcn.rcp amdgcn.rsq amdgcn.sqrt"),
    ("float", "float", "amdgcn.log amdgcn.exp2 amdgcn.sin amdgcn.cos"),
    ("i32", "double", "amdgcn.frexp.exp"),
    ("float", "float, float", "amdgcn.fmul.legacy"),
    ("<2 x half>", "float, float", "amdgcn.cvt.pkrtz"),
    ("<2 x i16>", "i32, i32", "amdgcn.cvt.pk.i16 amdgcn.cvt.pk.u16"),
    ("i1", "ptr", "amdgcn.is.shared amdgcn.is.private"),
];

/// Those that older versions have for `i32` alone, in that form.
const OLD_SIGNATURES: &[(&str, &str, &str)] = &[
    ("i32", "i32", "amdgcn.readfirstlane amdgcn.permlane64"),
    ("i32", "i32, i32", "amdgcn.readlane amdgcn.mul.i24 amdgcn.mul.u24"),
    ("i32", "i32, i32, i32", "amdgcn.writelane"),
    ("i32", "i32, i32, i32, i32, i1=true, i1=true", "amdgcn.permlane16 amdgcn.permlanex16"),
    ("float", "float, i32", "ldexp"),
    ("void", "ptr addrspace(5)=%slot", "lifetime.start lifetime.end"),
];

/// A kernel with a call of each. The names hold no types, so LLVM adds them.
fn calls(signatures: &[(&str, &str, &str)]) -> String {
    let mut text = "define amdgpu_kernel void @k() {\n%slot = alloca i32, addrspace(5)\n".to_owned();
    for (result, arguments, names) in signatures {
        let spell = |it: &str| if it.contains('=') { it.replace('=', " ") } else { format!("{it} poison") };
        let arguments: Vec<String> = arguments.split_terminator(", ").map(spell).collect();
        text.extend(names.split(' ').map(|name| format!("call {result} @llvm.{name}({})\n", arguments.join(", "))));
    }
    text + "ret void\n}\n"
}

fn intrinsics(kernel: &Kernel) -> BTreeSet<Intrinsic> {
    let ops = kernel.instructions().map(|instruction| &instruction.op);
    ops.filter_map(|op| if let Op::Intrinsic(intrinsic) = op { Some(*intrinsic) } else { None }).collect()
}

#[test]
fn every_row_is_verified_and_named_as_llvm_names_it() {
    let kernel = kernel_in(&TOOLCHAIN, &calls(SIGNATURES));
    let found = intrinsics(&kernel);
    assert_eq!(Intrinsic::ALL.iter().filter(|row| !found.contains(row)).collect::<Vec<_>>(), [&Intrinsic::Abs; 0]);
    assert_fixed_point(&kernel);

    let declared = |text: &str| -> BTreeSet<String> {
        let declarations = text.lines().filter(|line| line.starts_with("declare"));
        declarations.map(|line| line.split_once('@').unwrap().1.split('(').next().unwrap().to_owned()).collect()
    };
    let ours = declared(&print::kernel(&kernel, print::NEWEST_LLVM));
    let theirs = declared(&Compiler::new(&TOOLCHAIN).isolate(&calls(SIGNATURES), "k").unwrap().unwrap());
    assert_eq!(ours.symmetric_difference(&theirs).collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[ignore = "needs LLVM 15 to 22"]
fn every_version_knows_the_intrinsics_that_changed() {
    let kernel = kernel_in(&TOOLCHAIN, &calls(OLD_SIGNATURES));
    assert_eq!(intrinsics(&kernel).len(), 11);
    for (major, llvm) in versions() {
        assert_eq!(intrinsics(&kernel_in(&llvm, &print::kernel(&kernel, major))), intrinsics(&kernel), "LLVM {major}");
    }
}
