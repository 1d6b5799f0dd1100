//! Clocks, sleeps and volatile accesses.

use super::*;
use wavesmith::behaviour::{Clock, Lanes, Place, Step, WaveTime};

const SLEEP: Step = Step::Sleep { immediate: 1, lanes: Lanes::Uniform };

#[test]
fn clocks_are_exact_under_uniform_control() {
    let body = "call void @llvm.amdgcn.s.sleep(i32 129)
        %c = call i64 @llvm.readcyclecounter()  %s = call i64 @llvm.readsteadycounter()
        %sum = add i64 %c, %s  %v = trunc i64 %sum to i32  store volatile i32 %v, ptr1 %mine";
    let narrow = Environment { wave_size: 32, clocks: ClockWidths { cycle: 20, steady: 0 } };
    let (reference, launch) = prepare("size=33", body);
    let address = Memory::new(&launch).base(0) + 128;
    let expectation = judge_in(narrow, (reference, launch)).unwrap();
    let mut time = WaveTime::new(1);
    time.sleep(1);
    assert_eq!(words(&expectation, 0, 33)[32], time.read(Clock::Cycle) as i64 & 0xf_ffff);
    let read = Step::ClockRead { clock: Clock::Cycle, stored: None, lanes: Lanes::Uniform };
    assert_eq!(expectation.waves[1], [SLEEP, read, Step::Store { address, lane: 0 }]);
    assert_eq!(expectation.watched, [address - 128, address]);
}

#[test]
fn an_arm_that_no_lane_takes_unsettles_the_clock() {
    let body = |id: &str| {
        format!(
            "%never = icmp eq i32 {id}, 999  br i1 %never, label %arm, label %end
            arm: call void @nap()  br label %end
            end: %c = call i64 @llvm.readcyclecounter()  store i64 %c, ptr1 %out
            --- define internal void @nap() {{ call void @llvm.amdgcn.s.sleep(i32 1)  ret void }}"
        )
    };
    let read = |stored| Step::ClockRead { clock: Clock::Cycle, stored, lanes: Lanes::Uniform };
    assert_eq!(expect("size=1", &body("%g")).waves, [[read(None)]]);
    assert_eq!(expect("size=1", &body("%t")).waves, [[Step::Divergence, read(Some(Place { region: 0, offset: 0 }))]]);
}

#[test]
fn a_divergent_branch_without_time_leaves_it_alone() {
    let body = "%c = icmp ult i32 %t, 2  br i1 %c, label %quiet, label %join
        quiet: store i32 1, ptr1 %mine  br label %join
        join: call void @llvm.amdgcn.s.sleep(i32 1)  br i1 %c, label %nap, label %end
        nap: call void @llvm.amdgcn.s.sleep(i32 2)  br label %end
        end:";
    assert_eq!(
        expect("size=4", body).waves,
        [[SLEEP, Step::Divergence, Step::Sleep { immediate: 2, lanes: Lanes::Divergent(3) }]]
    );
}
