//! Branches, calls, barriers and grids.

use super::*;
use wavesmith::ir::{BlockId, Kernel};
use wavesmith::reference::Sample;

#[test]
fn phis_swap_in_a_loop_that_lanes_leave_apart() {
    let body = "br label %loop
      loop: %a = phi i32 [10, %entry], [%b, %loop]  %b = phi i32 [20, %entry], [%a, %loop]
        %i = phi i32 [0, %entry], [%j, %loop]  %j = add i32 %i, 1
        %more = icmp ult i32 %i, %t  br i1 %more, label %loop, label %end
      end: %r = add i32 %b, %i  store i32 %r, ptr1 %mine";
    assert_out("size=3", body, &[20, 11, 22, 0]);
}

#[test]
fn a_switch_enters_an_irreducible_cycle() {
    let body = "switch i32 %t, label %end [i32 0, label %a  i32 1, label %b  i32 2, label %a]
      a: %x = phi i32 [%t, %entry], [%t, %entry], [%y2, %b]  %x2 = add i32 %x, 3  br label %b
      b: %y = phi i32 [%t, %entry], [%x2, %a]  %y2 = mul i32 %y, 2
        %more = icmp ult i32 %y2, 20  br i1 %more, label %a, label %end
      end: %r = phi i32 [7, %entry], [%y2, %b]  store i32 %r, ptr1 %mine";
    assert_out("size=4", body, &[42, 26, 26, 7]);
}

#[test]
fn calls_are_recursive_indirect_and_by_value() {
    let body = "%odd = trunc i32 %t to i1  %f = select i1 %odd, ptr @factorial, ptr @double
        %r = call i32 %f(i32 %t)
        %a = alloca i32, addrspace(5)  store i32 %r, ptr5 %a
        call void @clobber(ptr5 byval(i32) %a)
        %v = load i32, ptr5 %a  store i32 %v, ptr1 %mine
      ---
      define internal i32 @double(i32 %x) { %r = shl i32 %x, 1  ret i32 %r }
      define internal void @clobber(ptr5 byval(i32) %p) { store i32 99, ptr5 %p  ret void }
      define internal i32 @factorial(i32 %n) {
        %base = icmp eq i32 %n, 0  br i1 %base, label %one, label %more
        one: ret i32 1
        more: %m = sub i32 %n, 1  %f = call i32 @factorial(i32 %m)  %r = mul i32 %f, %n  ret i32 %r
      }";
    assert_out("size=6", body, &[0, 1, 4, 6, 8, 120]);
}

#[test]
fn what_cannot_be_judged_is_named() {
    let spin = "br label %spin
      spin: %v = load atomic i32, ptr1 %cell acquire, align 4  %c = trunc i32 %v to i1  br i1 %c, label %end, label %spin
      end:";
    assert_unjudged("size=64", spin, "step limit");
    assert_unjudged("size=1", "br i1 poison, label %a, label %a  a:", "a branch on a value that may be poison");
    assert_unjudged("size=1", "unreachable  a:", "unreachable is reached");
    assert_unjudged("size=1", "call void @llvm.assume(i1 false)", "false assumption");
    assert_unjudged("size=1", "call void @llvm.trap()", "not modelled: llvm.trap");
    assert_unjudged("size=1", "call void @f() --- define internal void @f() { call void @f()  ret void }", "nested");
    let unset = "%a = alloca i32, addrspace(5)  %v = load i32, ptr5 %a  switch i32 %v, label %a0 []  a0:";
    assert_unjudged("size=1", unset, "depends on values read from unset memory");
}

#[test]
fn a_barrier_needs_whole_waves_but_not_those_that_have_ended() {
    let body =
        format!("%c = icmp ult i32 %t, 32  br i1 %c, label %wait, label %end  wait: {BARRIER}  br label %end  end:");
    assert_unjudged("size=64", &body, "part of a wave");
    assert!(judge_in(WAVE32, prepare("size=64", &body)).unwrap().synchronized);
    let apart = format!("%c = icmp ult i32 %t, 64  br i1 %c, label %a, label %b  a: {BARRIER} ret void  b: {BARRIER}");
    assert_unjudged("size=128", &apart, "part of a workgroup");
}

#[test]
fn ids_and_segments_describe_a_grid_of_three_dimensions() {
    let body = "%y = call i32 @llvm.amdgcn.workitem.id.y()  %z = call i32 @llvm.amdgcn.workitem.id.z()
        %gz = call i32 @llvm.amdgcn.workgroup.id.z()
        %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
        %p = getelementptr i8, ptr addrspace(4) %packet, i64 20  %grid_z = load i32, ptr addrspace(4) %p
        %implicit = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
        %q = getelementptr i8, ptr addrspace(4) %implicit, i64 12  %xy = load i32, ptr addrspace(4) %q
        %v = add i32 %xy, %grid_z
        %to = getelementptr [3 x [5 x [7 x i32]]], ptr1 %out, i32 %gz, i32 %z, i32 %y, i32 %t
        store i32 %v, ptr1 %to";
    let mut expected = vec![0x5_0007 + 6; 210];
    expected.push(0);
    assert_out("groups=1,1,2 size=7,5,3", body, &expected);
}

#[test]
fn a_profile_has_samples_and_edges() {
    let text = "; LAUNCH: size=4\n; ARG 0: 5
      define amdgpu_kernel void @k(i32 %n) {
        %t = call i32 @llvm.amdgcn.workitem.id.x()  %c = icmp ult i32 %t, %n  br i1 %c, label %a, label %b
        a: ret void
        b: ret void
      }";
    let kernel: Kernel = crate::import::import(text).kernels.remove(0).kernel.unwrap();
    let (mut reference, launch) = prepare_file(text);
    let (_, profile) = reference.profile(&launch, &Memory::new(&launch), WAVE64, 2).unwrap();
    let samples: Vec<_> = kernel.instructions().map(|i| profile.values[i.id.index()].clone().unwrap()).collect();
    let lane = Sample { bits: vec![2], is_constant: false, bounds: (0, 3) };
    assert_eq!(samples, [lane, Sample { bits: vec![1], is_constant: true, bounds: (1, 1) }]);
    assert_eq!(
        (profile.blocks, Vec::from_iter(profile.edges)),
        (vec![true, true, false], vec![(BlockId(0), BlockId(1))])
    );
}

#[test]
fn an_environment_keeps_only_what_the_kernel_observes() {
    let narrow = Environment { wave_size: 32, clocks: ClockWidths { cycle: 20, steady: 0 } };
    let normalized = |body| prepare("size=1", body).0.normalize(narrow);
    assert_eq!(normalized("store i32 1, ptr1 %mine"), WAVE64);
    assert_eq!(normalized("%b = call i64 @llvm.amdgcn.ballot.i64(i1 true)"), WAVE32);
    assert_eq!(normalized("%c = call i64 @llvm.readcyclecounter()").clocks, ClockWidths { cycle: 20, steady: 64 });
}
