//! Owned and contended cells.

use super::*;
use wavesmith::behaviour::{Place, Update};
use wavesmith::ir::AtomicOp;

#[test]
fn an_owned_cell_is_exact() {
    let body = "%p = getelementptr i32, ptr1 %cell, i32 %t  store i32 1, ptr1 %p
        %a = atomicrmw max ptr1 %p, i32 %t monotonic
        %pair = cmpxchg ptr1 %p, i32 2, i32 50 monotonic monotonic
        %b = atomicrmw nand ptr1 %p, i32 -1 monotonic  %r = add i32 %a, %b  store i32 %r, ptr1 %mine";
    let expectation = expect("size=4", body);
    assert_eq!((words(&expectation, 0, 4), expectation.cells.len()), (vec![2, 2, 51, 4], 0));
}

#[test]
fn contention_found_in_a_later_group_makes_earlier_results_symbols() {
    let body = "%v = add i32 %g, 5  %old = atomicrmw umax ptr1 %cell, i32 %v monotonic
        %p = getelementptr i32, ptr1 %out, i32 %g  store i32 %old, ptr1 %p";
    let expectation = expect("groups=3 size=1", body);
    assert_eq!((words(&expectation, 0, 3), words(&expectation, 1, 1)), (vec![-1; 3], vec![7]));
    let update = |lane: u32| Update {
        lane,
        op: AtomicOp::UMax,
        operand: u64::from(lane) + 5,
        returned: Some(Place { region: 0, offset: 4 * lane }),
    };
    assert_eq!((&expectation.cells[0].updates[..], expectation.cells[0].last), (&[0, 1, 2].map(update)[..], None));
    assert!(expectation.left_out.is_empty() && expectation.synchronized);
}

#[test]
fn a_final_value_is_exact_only_if_the_order_cannot_matter() {
    let twice = |first: &str, second: &str| {
        expect(
            "size=4",
            &format!(
                "%a = atomicrmw {first} ptr1 %out, i32 %t monotonic  %b = atomicrmw {second} ptr1 %out, i32 1 monotonic"
            ),
        )
    };
    assert_eq!(words(&twice("add", "sub"), 0, 1), [2]);
    for mixed in [twice("add", "xor"), twice("xchg", "xchg"), twice("max", "umax")] {
        assert_eq!((words(&mixed, 0, 1), mixed.cells[0].last), (vec![-1], Some(Place { region: 0, offset: 0 })));
    }
    assert_open("size=2", "%a = cmpxchg ptr1 %out, i32 0, i32 %t monotonic monotonic", Omission::AtomicOrder);
    let computed = "%a = atomicrmw add ptr1 %cell, i32 1 monotonic  %b = add i32 %a, 1  store i32 %b, ptr1 %mine";
    assert_open("size=2", computed, Omission::AtomicOrder);
}

#[test]
fn a_barrier_divides_a_cell_only_within_its_group() {
    let body = format!(
        "%a = atomicrmw add ptr1 %cell, i32 1 monotonic  {BARRIER}
        %first = icmp eq i32 %t, 0  br i1 %first, label %one, label %end
        one: %b = atomicrmw xchg ptr1 %cell, i32 0 monotonic  %p = getelementptr i32, ptr1 %out, i32 %g
          store i32 %b, ptr1 %p  br label %end
        end:"
    );
    assert_out("size=70", &body, &[70]);
    let both = expect("groups=2 size=70", &body);
    assert_eq!((words(&both, 0, 2), both.cells.len(), both.cells[0].updates.len()), (vec![-1; 2], 1, 142));
}

#[test]
fn atomics_race_outside_their_scope_and_with_plain_stores() {
    let scoped = r#"%a = atomicrmw add ptr1 %out, i32 1 syncscope("workgroup") monotonic"#;
    assert_out("size=128", scoped, &[128]);
    assert_open("groups=2 size=128", scoped, Omission::DataRace);
    let plain = "%old = atomicrmw add ptr1 %cell, i32 1 monotonic
        %late = icmp eq i32 %g, 1  br i1 %late, label %a, label %b
        a: store i32 5, ptr1 %cell  ret void
        b: store i32 %old, ptr1 %out";
    assert_open("groups=2 size=1", plain, Omission::DataRace);
}

#[test]
fn a_float_sum_is_exact_or_an_interval() {
    assert_out("size=64", "%a = atomicrmw fadd ptr1 %out, float 0.5 monotonic", &[32f32.to_bits().into()]);
    let rounded = expect("size=64", "%a = atomicrmw fadd ptr1 %out, float 0x3FB99999A0000000 monotonic");
    let (low, high) = rounded.floats[0].range.unwrap();
    let sequential = f64::from((0..64).map(|_| 0.1f32).sum::<f32>());
    assert!(low < sequential && sequential < high && high - low < 1e-3, "{low} {high}");
    assert_out(
        "size=64",
        "%v = uitofp i32 %t to float  %a = atomicrmw fmax ptr1 %out, float %v monotonic",
        &[63f32.to_bits().into()],
    );
}
