//! What the targets share: handing libFuzzer the coverage of LLVM in place of our own.

use libfuzzer_sys::Corpus;
use std::sync::atomic::{AtomicU8, Ordering};
use wavesmith::campaign::{Input, test_input};

pub const FINDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../artifacts");

/// Several times the blocks and instruction forms that a long campaign reaches, so that few collide.
const COUNTER_BITS: u32 = 20;

// SAFETY: libFuzzer reads and clears this section as plain bytes, between runs.
#[unsafe(link_section = "__libfuzzer_extra_counters")]
#[used]
static COUNTERS: [AtomicU8; 1 << COUNTER_BITS] = [const { AtomicU8::new(0) }; 1 << COUNTER_BITS];

pub fn test(input: Input) -> Corpus {
    let signals = test_input(input, FINDINGS);
    for signal in signals.iter().flatten() {
        COUNTERS[(signal.wrapping_mul(0x9e37_79b9) >> (32 - COUNTER_BITS)) as usize].store(1, Ordering::Relaxed);
    }
    forget_own_coverage();
    if signals.is_some() { Corpus::Keep } else { Corpus::Reject }
}

/// `cargo fuzz` instruments the generator and the emulator, whose paths say nothing about LLVM's.
fn forget_own_coverage() {
    #[cfg(fuzzing)]
    {
        unsafe extern "C" {
            static mut __start___sancov_cntrs: u8;
            static mut __stop___sancov_cntrs: u8;
        }
        let (start, stop) = (&raw mut __start___sancov_cntrs, &raw mut __stop___sancov_cntrs);
        // SAFETY: the linker puts these symbols around the counters, which are bytes that libFuzzer clears likewise.
        unsafe { start.write_bytes(0, stop.addr() - start.addr()) };
    }
}
