//! Intrinsics across lanes.

use super::*;

#[test]
fn each_intrinsic_takes_the_right_lane() {
    for (call, expected) in [
        ("readfirstlane(i32 %x)", [100, 100, 100, 100]),
        ("readlane(i32 %x, i32 17)", [117, 117, 117, 117]),
        ("readlane(i32 %x, i32 %t)", [-1; 4]),
        ("readlane(i32 %x, i32 40)", [-1; 4]),
        ("writelane(i32 5, i32 1, i32 %x)", [100, 5, 115, 116]),
        ("mbcnt.lo(i32 21845, i32 10)", [10, 11, 18, 18]),
        ("ds.bpermute(i32 %next, i32 %x)", [101, 102, 116, 117]),
        ("ds.permute(i32 %next, i32 %x)", [131, 100, 114, 115]),
        ("ds.swizzle(i32 %x, i32 2079)", [102, 103, 113, 118]),
        ("ds.swizzle(i32 %x, i32 32795)", [103, 102, 112, 119]),
        ("update.dpp(i32 7, i32 %x, i32 257, i32 15, i32 15, i1 0)", [101, 102, 7, 117]),
        ("update.dpp(i32 7, i32 %x, i32 273, i32 1, i32 15, i1 1)", [0, 100, 114, 7]),
        ("update.dpp(i32 7, i32 %x, i32 289, i32 15, i32 1, i1 0)", [115, 100, 7, 131]),
        ("mov.dpp8(i32 %x, i32 23)", [107, 102, 108, 123]),
        ("permlanex16(i32 7, i32 %x, i32 33, i32 0, i1 0, i1 0)", [117, 118, 116, 101]),
        ("wave.reduce.add(i32 %t, i32 0)", [496; 4]),
        ("wave.reduce.umin(i32 %x, i32 0)", [100; 4]),
    ] {
        let body = format!(
            "%x = add i32 %t, 100  %u = add i32 %t, 1  %w = and i32 %u, 31  %next = shl i32 %w, 2
            %r = call i32 @llvm.amdgcn.{call}  store i32 %r, ptr1 %mine"
        );
        let all = words(&expect("size=32", &body), 0, 32);
        assert_eq!([0, 1, 15, 16].map(|lane| all[lane]), expected, "{call}");
    }
}

#[test]
fn a_ballot_is_exact_only_where_convergence_is_certain() {
    let body = |second: &str| {
        format!(
            "%a = icmp eq i32 %t, 0  %b = icmp eq i32 %t, 2  br i1 %a, label %then, label %other
            other: br i1 %b, label %{second}, label %end
            then: %m = call i64 @llvm.amdgcn.icmp.i64.i32(i32 %t, i32 9, i32 36)  %r = trunc i64 %m to i32
              store i32 %r, ptr1 %mine  br label %end
            end: %all = call i64 @llvm.amdgcn.ballot.i64(i1 true)  %s = trunc i64 %all to i32
              %p = getelementptr i32, ptr1 %cell, i32 %t  store i32 %s, ptr1 %p"
        )
    };
    assert_out("size=4", &body("end"), &[1]);
    assert_open("size=4", &body("then"), Omission::InactiveLane);
    assert_eq!(words(&expect("size=4", &body("then")), 1, 4), [15; 4]);
}
