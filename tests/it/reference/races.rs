//! Happens-before.

use super::*;

/// Each lane writes its word of the LDS, and after `between` reads that of lane `%t ^ partner`.
fn exchange(between: &str, partner: u32) -> String {
    format!(
        "%p = getelementptr i32, ptr3 @lds, i32 %t  store i32 %t, ptr3 %p
        {between}
        %u = xor i32 %t, {partner}  %q = getelementptr i32, ptr3 @lds, i32 %u
        %v = load i32, ptr3 %q  store i32 %v, ptr1 %mine
        --- @lds = addrspace(3) global [128 x i32] poison, align 4"
    )
}

#[test]
fn a_barrier_orders_as_far_as_its_fences_say() {
    let fenced = expect("size=128", &exchange(BARRIER, 64));
    assert_eq!((words(&fenced, 0, 2), fenced.synchronized), (vec![64, 65], true));
    for weaker in [
        String::new(),
        BARRIER.replace(" release", " acquire"),
        BARRIER.replace(" acquire", " release"),
        BARRIER.replace("workgroup", "wavefront"),
        BARRIER.replace("s.barrier", "wave.barrier"),
    ] {
        let expectation = expect("size=128", &exchange(&weaker, 64));
        assert_eq!((words(&expectation, 0, 128), expectation.synchronized), (vec![-1; 128], false), "{weaker}");
    }
}

#[test]
fn the_lanes_of_a_wave_are_separate_threads() {
    assert_open("size=64", &exchange("", 1), Omission::DataRace);
    assert_out(
        "size=64",
        &exchange(&BARRIER.replace("s.barrier", "wave.barrier").replace("workgroup", "wavefront"), 1),
        &[1, 0],
    );
    assert_open("size=2", "store i32 1, ptr1 %out", Omission::DataRace);
    assert_out(
        "size=4",
        "%p = getelementptr i8, ptr1 %out, i32 %t  %b = trunc i32 %t to i8  store i8 %b, ptr1 %p",
        &[0x0302_0100],
    );
}

#[test]
fn a_late_write_voids_an_early_read() {
    let body = format!(
        "%last = icmp eq i32 %g, 2  br i1 %last, label %write, label %read
        write: {BARRIER}  store i32 9, ptr1 %cell  ret void
        read: %v = load i32, ptr1 %cell  %p = getelementptr i32, ptr1 %out, i32 %g  store i32 %v, ptr1 %p  {BARRIER}"
    );
    let expectation = expect("groups=3 size=1", &body);
    assert_eq!((words(&expectation, 0, 3), words(&expectation, 1, 1)), (vec![-1, -1, 0], vec![9]));
}

#[test]
fn an_ordered_write_repairs_bytes_that_were_raced_on() {
    let body = format!(
        "store i32 %t, ptr1 %out  {BARRIER}
        %first = icmp eq i32 %t, 0  br i1 %first, label %a, label %b  a: store i32 7, ptr1 %out  br label %b  b:"
    );
    assert_out("size=128", &body, &[7]);
    assert_open("groups=2 size=128", &body, Omission::DataRace);
}
