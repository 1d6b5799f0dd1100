//! Pointers, objects, and the bytes in them.

use super::*;

const LDS: &str =
    "--- @lds = addrspace(3) global [64 x i32] poison, align 4  @next = addrspace(3) global i32 poison, align 4";

#[test]
fn accesses_that_are_undefined() {
    for (body, reason) in [
        ("%p = getelementptr i8, ptr1 %out, i32 4096  store i8 0, ptr1 %p", "out of bounds"),
        ("%p = getelementptr i8, ptr1 %out, i32 -1  store i8 0, ptr1 %p", "out of bounds"),
        ("%p = getelementptr i8, ptr1 %out, i64 17179869312  store i8 0, ptr1 %p", "out of bounds"),
        ("%p = getelementptr i32, ptr3 @lds, i32 64  store i32 0, ptr3 %p  store i32 0, ptr3 @next", "out of bounds"),
        ("%p = getelementptr i8, ptr1 %out, i32 2  store i32 0, ptr1 %p, align 4", "misaligned"),
        ("store i64 0, ptr3 @lds, align 8", "more aligned than its object"),
        ("store i32 0, ptr1 null", "no object"),
        (
            "%p = getelementptr inbounds i8, ptr1 %out, i32 -1  %q = getelementptr i8, ptr1 %p, i32 1  store i8 0, ptr1 %q",
            "poison",
        ),
        (
            "%p = getelementptr i8, ptr1 %out, i32 1  %q = getelementptr nuw i8, ptr1 %p, i32 -1  store i8 0, ptr1 %q",
            "poison",
        ),
        ("%v = load i32, ptr1 %out, !invariant.load !{}  store i32 1, ptr1 %out", "constant or invariant"),
        (
            "store i32 1, ptr1 %out  %c = addrspacecast ptr1 %out to ptr addrspace(4)  %v = load i32, ptr addrspace(4) %c",
            "constant",
        ),
        ("%v = load i32, ptr3 @lds, !noundef !{}", "noundef"),
        ("%a = alloca i32, addrspace(5)  store i32 0, ptr5 %a  call void @llvm.lifetime.start.p5(ptr5 %a)", "lifetime"),
        (
            "%p = getelementptr i8, ptr1 %out, i32 3  call void @llvm.memcpy.p1.p1.i32(ptr1 %p, ptr1 %out, i32 4, i1 0)",
            "overlap",
        ),
    ] {
        assert_unjudged("size=1", &format!("{body} {LDS}"), reason);
    }
    let escape = "%p = call ptr5 @f()  %a = alloca i32, addrspace(5)  store i32 0, ptr5 %p
      --- define internal ptr5 @f() { %a = alloca i32, addrspace(5)  ret ptr5 %a }";
    assert_unjudged("size=1", escape, "no object");
    let read_only =
        "call void @f(ptr1 %out) --- define internal void @f(ptr1 readonly %p) { store i8 0, ptr1 %p  ret void }";
    assert_unjudged("size=1", read_only, "readonly");
}

#[test]
fn a_noalias_argument_does_not_share_a_buffer_that_is_written() {
    let file = |second: &str| {
        prepare_file(&format!(
            "; LAUNCH: size=1\n; ARG 0: buffer 64 = 0\n; ARG 1: {second}
            define amdgpu_kernel void @k(ptr noalias %a, ptr %b) {{ %v = load i32, ptr %a  store i32 %v, ptr %b  ret void }}"
        ))
    };
    assert!(judge_in(WAVE64, file("buffer 64 = 0")).is_ok());
    assert!(matches!(judge_in(WAVE64, file("&arg0+0")), Err(Unjudged::Undefined { .. })));
}

#[test]
fn a_pointer_may_stray_and_be_stored_and_cast() {
    let body = format!(
        "%far = getelementptr i32, ptr3 @lds, i32 -1000  %near = getelementptr i32, ptr3 %far, i32 1001
        store i32 5, ptr3 %near
        %flat = addrspacecast ptr3 %near to ptr
        %a = alloca ptr, addrspace(5)  %b = alloca ptr, addrspace(5)  store ptr %flat, ptr5 %a
        call void @llvm.memcpy.p5.p5.i32(ptr5 %b, ptr5 %a, i32 8, i1 0)
        %number = load i64, ptr5 %b  %back = inttoptr i64 %number to ptr  %v = load i32, ptr %back
        %shared = call i1 @llvm.amdgcn.is.shared(ptr %back)  %set = icmp ne ptr %back, null
        %later = icmp ugt ptr3 %near, @lds  %c = and i1 %shared, %set  %d = and i1 %c, %later
        %r = select i1 %d, i32 %v, i32 0  store i32 %r, ptr1 %mine {LDS}"
    );
    assert_out("size=1", &body, &[5]);
    assert_out("size=1", "%p = addrspacecast ptr null to ptr3  store ptr3 %p, ptr1 %out", &[0xffff_ffff]);
}

#[test]
fn what_the_compiler_chooses_is_left_out() {
    assert_open("size=1", &format!("store ptr3 @lds, ptr1 %out {LDS}"), Omission::Address);
    assert_open(
        "size=1",
        &format!("%n = ptrtoint ptr3 @lds to i32  %m = add i32 %n, 1  store i32 %m, ptr1 %out {LDS}"),
        Omission::Address,
    );
    assert_open(
        "size=1",
        &format!("%c = icmp eq ptr3 @lds, null  %m = zext i1 %c to i32  store i32 %m, ptr1 %out {LDS}"),
        Omission::Address,
    );
    assert_open("size=1", &format!("%v = load i32, ptr3 @lds  store i32 %v, ptr1 %out {LDS}"), Omission::UnsetMemory);
}

#[test]
fn padding_is_not_defined() {
    let expectation =
        expect("size=1", "store { i1, i17, <3 x i2> } { i1 1, i17 -1, <3 x i2> <i2 1, i2 2, i2 3> }, ptr1 %out");
    let region = &expectation.regions[0];
    assert_eq!(region.defined[..13], [1, 0, 0, 0, 0xff, 0xff, 1, 0, 0x3f, 0, 0, 0, 0xff]);
    assert_eq!((region.bytes[8] & 0x3f, expectation.compared_bytes), (0b11_10_01, 5));
    let reload = |stored| {
        format!(
            "store {stored}, ptr1 %cell  %v = load i17, ptr1 %cell  %w = zext i17 %v to i32  store i32 %w, ptr1 %out"
        )
    };
    assert_out("size=1", &reload("i17 -1"), &[0x1ffff]);
    assert_out("size=1", &reload("i32 -1"), &[-1]);
}

#[test]
fn globals_have_their_initializers_and_are_compared() {
    let body = "%p = getelementptr [2 x ptr addrspace(4)], ptr addrspace(4) @table, i32 0, i32 %t
        %q = load ptr addrspace(4), ptr addrspace(4) %p  %v = load i32, ptr addrspace(4) %q
        %to = getelementptr i32, ptr1 @seen, i32 %t  store i32 %v, ptr1 %to
      ---
      @a = addrspace(4) constant i32 3  @b = addrspace(4) constant i32 4
      @table = addrspace(4) constant [2 x ptr addrspace(4)] [ptr addrspace(4) @b, ptr addrspace(4) @a]
      @seen = addrspace(1) global [3 x i32] [i32 7, i32 8, i32 9]";
    let expectation = expect("size=2", body);
    assert_eq!((expectation.regions[2].variable.as_deref(), words(&expectation, 2, 3)), (Some("seen"), vec![4, 3, 9]));
    assert_eq!((expectation.regions.len(), expectation.compared_bytes), (3, 8));
}

#[test]
fn fills_and_moves_have_a_length_for_each_lane() {
    let body = "call void @llvm.memset.p1.i32(ptr1 %mine, i8 7, i32 %t, i1 0)
        %p = getelementptr i8, ptr1 %mine, i32 1  call void @llvm.memmove.p1.p1.i32(ptr1 %p, ptr1 %mine, i32 3, i1 0)";
    assert_out("size=3", body, &[0, 0x0707, 0x07_0707]);
}

#[test]
fn arguments_come_by_reference_through_pointers_in_buffers_and_as_lds() {
    let text = "; LAUNCH: size=1 lds=4\n; ARG 0: buffer 8 = 0\n; ARG 1: buffer 8 = &arg0+4\n; ARG 2: 5 6\n; ARG 3: local 4
      @dynamic = external addrspace(3) global [0 x i32], align 4
      define amdgpu_kernel void @k(ptr %out, ptr %table, ptr addrspace(4) byref([2 x i32]) %pair, ptr addrspace(3) %local) {
        %p = getelementptr i32, ptr addrspace(4) %pair, i32 1  %v = load i32, ptr addrspace(4) %p
        store i32 %v, ptr addrspace(3) %local  store i32 1, ptr addrspace(3) @dynamic
        %w = load i32, ptr addrspace(3) %local  %to = load ptr, ptr %table  store i32 %w, ptr %to
        ret void
      }";
    assert_eq!(words(&judge_in(WAVE64, prepare_file(text)).unwrap(), 0, 2), [0, 6]);
}
