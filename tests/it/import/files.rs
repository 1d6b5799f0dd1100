//! Users' files: lit tests as they are, what cannot be represented, and bad input.

use super::*;
use wavesmith::compile::import::MAX_FILE_BYTES;

const LIT_TEST: &str = r#"; RUN: llc -march=amdgcn -mcpu=tahiti < %s | FileCheck %s
source_filename = "test.cl"
target datalayout = "e-p:32:32"
target triple = "amdgcn-mesa-mesa3d"
%pair = type { i8, i64 }
@only_first = addrspace(3) global i32 undef
@llvm.used = appending global [1 x i8*] [i8* bitcast (void ()* @helper to i8*)], section "llvm.metadata"

define amdgpu_kernel void @first(%pair addrspace(1)* %out) #0 {
  %field = getelementptr %pair, %pair addrspace(1)* %out, i32 1, i32 1
  store i64 1, i64 addrspace(1)* %field
  call void @helper()
  ret void
}
define void @helper() {
  store i32 1, i32 addrspace(3)* @only_first
  ret void
}
define spir_kernel void @second(i32 addrspace(3)* addrspace(1)* %in) {
  %pointer = load i32 addrspace(3)*, i32 addrspace(3)* addrspace(1)* %in
  ret void
}
define i32 @plain(i32 addrspace(1)* %in) {
  %value = load i32, i32 addrspace(1)* %in
  ret i32 %value
}
attributes #0 = { "target-cpu"="tahiti" }
"#;

fn body(lines: &str) -> String {
    format!("define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {{\n{lines}\nret void\n}}\n")
}

fn assert_reads_the_lit_test(llvm: &Llvm, bytes: &[u8]) {
    let imported = try_import(llvm, bytes).unwrap();
    let names: Vec<_> = imported.kernels.iter().map(|kernel| (&*kernel.name, kernel.wraps.as_deref())).collect();
    assert_eq!(names, [("first", None), ("second", None), ("plain.wrapper", Some("plain"))]);
    assert_eq!(imported.notes.len(), 2, "{:?}", imported.notes);
    let printed = |index: usize| print::kernel(imported.kernels[index].kernel.as_ref().unwrap(), print::NEWEST_LLVM);
    assert_holds(&printed(0), &["getelementptr { i8, i64 }", "%v0, align 8", "define void @helper", "@only_first ="]);
    assert_holds(&printed(1), &["load ptr addrspace(3), ptr addrspace(1) %arg0, align 4"]);
    assert!(!printed(0).contains("tahiti") && !imported.module.contains("\"target-cpu\""));

    let isolated = |name| Compiler::new(llvm).isolate(&imported.module, name).unwrap();
    for (index, name) in ["first", "second"].into_iter().enumerate() {
        let alone = try_import(llvm, isolated(name).unwrap()).unwrap();
        assert_eq!(alone.kernels, imported.kernels[index..=index]);
    }
    assert!(!isolated("second").unwrap().contains("only_first"));
    assert_eq!(isolated("third").unwrap_err().0, "cannot isolate @third: the module does not define it");
}

#[test]
fn a_lit_test_is_read_as_it_is() {
    assert_reads_the_lit_test(&TOOLCHAIN, LIT_TEST.as_bytes());
    let foreign = [b"\xef\xbb\xbf; caf\xe9\r\n", LIT_TEST.replace('\n', "\r\n").as_bytes()].concat();
    assert_reads_the_lit_test(&TOOLCHAIN, &foreign);
    let own_text = body("%kept.name = add i32 %n, 1 ; and a comment");
    assert_eq!(import(&own_text).module, own_text);
}

#[test]
#[ignore = "needs LLVM 15 to 22"]
fn every_version_reads_a_lit_test() {
    versions().for_each(|(_, llvm)| assert_reads_the_lit_test(&llvm, LIT_TEST.as_bytes()));
}

#[test]
fn constant_expressions_become_places_or_instructions() {
    let globals = "@g = addrspace(3) global { i8, [4 x i16] } poison\n@a = alias i8, ptr addrspace(3) @g\n";
    let stores =
        "store i8 0, ptr addrspace(3) getelementptr ({ i8, [4 x i16] }, ptr addrspace(3) @a, i32 1, i32 1, i32 -2)
        store <2 x i32> <i32 7, i32 add (i32 ptrtoint (ptr addrspace(3) @g to i32), i32 1)>, ptr addrspace(1) %p
        store i8 0, ptr addrspace(5) addrspacecast (ptr null to ptr addrspace(5))";
    assert_holds(
        &reprint(&(globals.to_owned() + &body(stores))),
        &[
            "getelementptr (i8, ptr addrspace(3) @g, i32 8)",
            "%v1 = ptrtoint ptr addrspace(3) @g to i32\n  %v2 = add i32 %v1, 1",
            "insertelement <2 x i32> %v0, i32 %v2, i32 1",
            "addrspacecast ptr null to ptr addrspace(5)",
        ],
    );
}

#[test]
fn hints_are_dropped_and_promises_are_named() {
    let lines = r#"call void asm sideeffect "; use $0", "v,~{v1}"(i32 %n)
        call void @llvm.amdgcn.sched.barrier(i32 0)
        %same = call i32 asm "", "=v,0"(i32 %n)
        store i32 %same, ptr addrspace(1) %p, !noalias !{}, !whatever !{}
        %other = call float @llvm.amdgcn.rcp.legacy(float 1.0)
        %bounded = call range(i32 0, 5) i32 @llvm.umin.i32(i32 %n, i32 4)"#;
    let imported = &import(body(lines)).kernels[0];
    assert_eq!(imported.unchecked, ["!noalias"]);
    assert_holds(
        &print::kernel(imported.kernel.as_ref().unwrap(), print::NEWEST_LLVM),
        &["bb0:\n  %v0 = bitcast i32 %arg1 to i32\n  store", "@llvm.amdgcn.rcp.legacy(", "!range !{i32 0, i32 5}"],
    );
}

#[test]
fn what_cannot_be_represented_has_a_reason() {
    let chain = |depth: u32, fields: &str| -> String {
        let types =
            (1..=depth).map(|n| format!("%t{n} = type {{ {} }}\n", fields.replace('_', &format!("%t{}", n - 1))));
        format!(
            "%t0 = type {{ i8 }}\n{}{}",
            types.collect::<String>(),
            body(&format!("alloca %t{depth}, addrspace(5)"))
        )
    };
    for (text, expected) in [
        ("define amdgpu_ps void @k() {\nret void\n}".to_owned(), "graphics shaders are out of scope"),
        (body("load i8, ptr addrspace(7) poison"), "buffer resources (address space 7) are out of scope"),
        (
            body("call float @llvm.amdgcn.image.load.1d(i32 1, i32 0, <8 x i32> poison, i32 0, i32 0)"),
            "images are out of scope",
        ),
        (body("call void asm \"s_nop 0\", \"\"()"), "inline assembly"),
        (body("call i32 asm \"; def $0\", \"=v\"()"), "inline assembly"),
        (body("zext i32 %n to i129"), "the type i129"),
        (body("fence syncscope(\"cluster\") acquire"), "syncscope(\"cluster\")"),
        (body("call void null(i32 inreg 1)"), "an indirect call with inreg"),
        (body("call void null() [ \"x\"() ]"), "operand bundles"),
        (body("call void @f(i32 1)") + "define void @f() {\nret void\n}", "another type or convention"),
        (body("load [5000 x i8], ptr addrspace(1) %p"), "over 4096 elements"),
        (body("load i8, ptr @g") + "@g = global [4294967297 x i8] zeroinitializer", "@g has over 64 MiB"),
        (body("call void @f(i32 inreg 1)") + "define void @f(i32) {\nret void\n}", "another type or convention"),
        (format!("define void @f({}) {{\nret void\n}}", ["ptr addrspace(3)"; 5].join(",")), "so many pointers"),
        (
            body("call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()")
                + "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 400}",
            "code object versions before 5",
        ),
        (chain(64, "_"), "nested over 64 deep"),
        (chain(15, "_, _"), "parts"),
        ("define void @f(...) {\nret void\n}".to_owned(), "cannot be wrapped"),
    ] {
        let reason = import(&text).kernels[0].kernel.clone().expect_err(&text);
        assert_holds(&reason, &[expected]);
    }
    assert!(import(chain(63, "_")).kernels[0].kernel.is_ok());
}

#[test]
fn a_bad_file_gets_one_line_with_its_place() {
    let nested = format!("\n@g = external global {}i8{}", "[1 x ".repeat(100_000), "]".repeat(100_000));
    for (bytes, expected) in [
        (body("%x = add i32 %n, %missing").into_bytes(), "test.ll:2: use of undefined value '%missing'"),
        (
            body("%a = add i32 1, 2\n%x = add i32 %y, 1\n%y = add i32 1, 1").into_bytes(),
            "test.ll:4: Instruction does not dominate",
        ),
        (b"\ndefine amdgpu_kernel i32 @k() {\nret i32 0\n}".to_vec(), "test.ll:2: Calling convention requires void"),
        (b"\ntarget triple = \"x86_64-linux\"".to_vec(), "test.ll:2: the module is for x86_64-linux"),
        (nested.into_bytes(), "test.ll:2: brackets are nested"),
        (body("freeze <4000000000 x i8> splat (i8 1)").into_bytes(), "test.ll:2: a vector has over"),
        (b"BC\xc0\xde\x01\x02\x03\x04".to_vec(), "test.ll: "),
        (b"\x7fELF\x02\x01\xff\0".to_vec(), "test.ll:1: expected top-level entity"),
        (vec![b' '; MAX_FILE_BYTES + 1], "test.ll: the file has over 64 MiB"),
    ] {
        let message = try_import(&TOOLCHAIN, bytes).expect_err(expected);
        assert!(message.starts_with(expected) && !message.contains('\n'), "{message}");
    }
    assert_eq!(import("").kernels, []);
}
