//! The rules of the reference interpreter, each on a small kernel.

mod atomics;
mod control;
mod lanes;
mod memory;
mod races;
mod time;

use wavesmith::behaviour::{Expectation, Memory, Omission};
use wavesmith::ir::{Launch, launch_comments};
use wavesmith::reference::{Environment, Reference, Unjudged};
use wavesmith::target::ClockWidths;

const WAVE64: Environment = Environment { wave_size: 64, clocks: ClockWidths { cycle: 64, steady: 64 } };
const WAVE32: Environment = Environment { wave_size: 32, ..WAVE64 };

const BARRIER: &str = r#"
    fence syncscope("workgroup") release
    call void @llvm.amdgcn.s.barrier()
    fence syncscope("workgroup") acquire"#;

/// A kernel with two buffers of 1,024 zero words, `%out` and `%cell`. Its body can use `%t` (the id in the group),
/// `%g` (the group's id) and `%mine` (word `%t` of `%out`). Whatever follows `---` goes outside the kernel.
fn prepare(grid: &str, body: &str) -> (Reference, Launch) {
    let (body, rest) = body.split_once("---").unwrap_or((body, ""));
    let text = format!(
        "; LAUNCH: {grid}
        ; ARG 0: buffer 4096 = 0
        ; ARG 1: buffer 4096 = 0
        define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %cell) {{
        entry:
          %t = call i32 @llvm.amdgcn.workitem.id.x()
          %g = call i32 @llvm.amdgcn.workgroup.id.x()
          %mine = getelementptr i32, ptr addrspace(1) %out, i32 %t
          {body}
          ret void
        }}
        {rest}"
    );
    prepare_file(
        &text
            .replace("ptr1", "ptr addrspace(1)")
            .replace("ptr3", "ptr addrspace(3)")
            .replace("ptr5", "ptr addrspace(5)"),
    )
}

fn prepare_file(text: &str) -> (Reference, Launch) {
    let kernel = crate::import::import(text).kernels.remove(0).kernel.unwrap();
    let launch = launch_comments::parse(text).unwrap()[0].for_kernel(&kernel).unwrap();
    (Reference::new(&kernel).with_step_limit(100_000), launch)
}

fn judge_in(environment: Environment, (mut reference, launch): (Reference, Launch)) -> Result<Expectation, Unjudged> {
    reference.run(&launch, &Memory::new(&launch), environment)
}

fn judge(grid: &str, body: &str) -> Result<Expectation, Unjudged> {
    judge_in(WAVE64, prepare(grid, body))
}

#[track_caller]
fn expect(grid: &str, body: &str) -> Expectation {
    judge(grid, body).unwrap()
}

/// The first words of a region, with -1 for one that is not wholly defined.
fn words(expectation: &Expectation, region: usize, count: usize) -> Vec<i64> {
    let region = &expectation.regions[region];
    let words = region.bytes.as_chunks::<4>().0.iter().zip(region.defined.as_chunks::<4>().0);
    words
        .take(count)
        .map(|(word, defined)| if *defined == [0xff; 4] { u32::from_le_bytes(*word).into() } else { -1 })
        .collect()
}

#[track_caller]
fn assert_out(grid: &str, body: &str, expected: &[i64]) {
    assert_eq!(words(&expect(grid, body), 0, expected.len()), expected, "{body}");
}

/// Asserts that the first word of `%out` is left out, and why.
#[track_caller]
fn assert_open(grid: &str, body: &str, why: Omission) {
    let expectation = expect(grid, body);
    assert_eq!((words(&expectation, 0, 1)[0], Vec::from_iter(expectation.left_out)), (-1, vec![why]), "{body}");
}

#[track_caller]
fn assert_unjudged(grid: &str, body: &str, reason: &str) {
    let message = judge(grid, body).map(|_| ()).expect_err(body).to_string();
    assert!(message.contains(reason), "{message}\n{body}");
}
