//! Fuzzes our own loader, decoder and printer: no bytes may make them panic.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| wavesmith::amdgpu::fuzz_entry(bytes));
