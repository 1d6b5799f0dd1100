//! Tests that run small kernels, assembled or compiled by the Rust toolchain's LLVM.

mod compiled;
mod launch;
mod memory;
mod rules;
mod scalar;

use super::{Machine, Program, Rule, Run, RunOptions, Stop};
use crate::amdgpu::code_object::CodeObject;
use crate::behaviour::Memory;
use crate::compile::{Compiler, Config, Isel, Llvm, OptLevel};
use crate::ir::{Argument, Buffer, Launch, Pointer, Word};
use std::sync::LazyLock;

const TARGETS: [&str; 3] = ["gfx700", "gfx900", "gfx1100"];
const BUFFER_WORDS: u32 = 256;

static LLVM: LazyLock<Llvm> = LazyLock::new(|| Llvm::find(None).unwrap());

/// Word `index` of the input buffer. Its bytes differ, and two have their sign bit set.
fn input(index: u32) -> u32 {
    0x8142_c300 + index
}

/// The kernel gets a pointer to `input` words and one to zeros.
fn launch(groups: u32, lanes: u32) -> Launch {
    let fills = [(0..BUFFER_WORDS).map(|index| Word::Bits(input(index))).collect(), Vec::new()];
    Launch {
        groups: [groups, 1, 1],
        size: [lanes, 1, 1],
        arguments: [0, 1].map(|buffer| Argument::Pointer(Pointer { buffer, offset: 0 })).into(),
        buffers: fills.map(|fill| Buffer { size: 4 * BUFFER_WORDS, fill }).into(),
        dynamic_lds: 0,
    }
}

fn run(object: &CodeObject, launch: &Launch, options: &RunOptions) -> Result<Run, Stop> {
    Machine::new().run(&Program::new(object, "k")?, launch, &Memory::new(launch), options)
}

fn output(run: &Run) -> Vec<u32> {
    run.behaviour.memory.buffers[1].as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

fn config(target: &str) -> Config {
    Config::new(target.parse().unwrap(), Isel::Sdag, OptLevel::O2)
}

/// A kernel in assembly, with 256 bytes of LDS, 16 of scratch, 16 VGPRs and 32 SGPRs.
///
/// The body starts with the input's address in `s[16:17]` and the output's in `s[18:19]`, the lane's id in `v0`,
/// four times that in `v1`, and the addresses of its words of input and output in `v[2:3]` and `v[4:5]`. Scratch is
/// set up. After the body, `v6` is stored to the lane's word of output.
struct Assembly {
    target: &'static str,
    body: String,
    lanes: u32,
}

fn on(target: &'static str, body: &str) -> Assembly {
    Assembly { target, body: body.replace("; ", "\n"), lanes: 32 }
}

impl Assembly {
    fn lanes(self, lanes: u32) -> Assembly {
        Assembly { lanes, ..self }
    }

    fn object(&self) -> CodeObject {
        let scratch_descriptor = "s_add_u32 s0, s0, s9\ns_addc_u32 s1, s1, 0";
        let scratch_directives = ".amdhsa_user_sgpr_private_segment_buffer 1
            .amdhsa_user_sgpr_flat_scratch_init 1
            .amdhsa_system_sgpr_private_segment_wavefront_offset 1
            .amdhsa_reserve_flat_scratch 1";
        let (arguments, setup, directives, add, add_carry) = match self.target {
            "gfx700" => (
                "s[4:5]",
                format!(
                    "{scratch_descriptor}\ns_mov_b32 flat_scratch_lo, s7\ns_add_u32 s6, s6, s9\ns_lshr_b32 flat_scratch_hi, s6, 8"
                ),
                scratch_directives,
                "v_add_i32_e32 LOW, vcc, BASE, v1",
                "v_addc_u32_e32 HIGH, vcc, 0, HIGH, vcc",
            ),
            "gfx900" => (
                "s[4:5]",
                format!("{scratch_descriptor}\ns_add_u32 flat_scratch_lo, s6, s9\ns_addc_u32 flat_scratch_hi, s7, 0"),
                scratch_directives,
                "v_add_co_u32_e32 LOW, vcc, BASE, v1",
                "v_addc_co_u32_e32 HIGH, vcc, 0, HIGH, vcc",
            ),
            _ => (
                "s[0:1]",
                String::new(),
                ".amdhsa_enable_private_segment 1\n.amdhsa_wavefront_size32 1",
                "v_add_co_u32 LOW, vcc_lo, BASE, v1",
                "v_add_co_ci_u32_e32 HIGH, vcc_lo, 0, HIGH, vcc_lo",
            ),
        };
        let addresses = [(2, 16), (4, 18)].map(|(vgpr, sgpr)| {
            format!("v_mov_b32 HIGH, s{}\n{add}\n{add_carry}", sgpr + 1)
                .replace("LOW", &format!("v{vgpr}"))
                .replace("HIGH", &format!("v{}", vgpr + 1))
                .replace("BASE", &format!("s{sgpr}"))
        });
        let (addresses, body) = (addresses.join("\n"), &self.body);
        let text = format!(
            ".text\n.globl k\n.p2align 8\n.type k,@function\nk:
            {setup}
            s_mov_b32 m0, -1
            s_load_dwordx4 s[16:19], {arguments}, 0
            v_lshlrev_b32 v1, 2, v0
            v_mov_b32 v6, 0
            s_waitcnt lgkmcnt(0)
            {addresses}
            {body}
            flat_store_dword v[4:5], v6
            s_endpgm
            .size k, .-k
            .rodata\n.p2align 6\n.amdhsa_kernel k
            .amdhsa_user_sgpr_kernarg_segment_ptr 1
            .amdhsa_group_segment_fixed_size 256
            .amdhsa_private_segment_fixed_size 16
            .amdhsa_next_free_vgpr 16
            .amdhsa_next_free_sgpr 26
            .amdhsa_float_denorm_mode_32 3
            {directives}
            .end_amdhsa_kernel\n{METADATA}"
        );
        let object = Compiler::new(&LLVM).assemble(&text, config(self.target)).unwrap().into_result();
        CodeObject::load(&object.unwrap_or_else(|message| panic!("{}: {message}", self.target))).unwrap()
    }

    fn run_with(&self, options: &RunOptions) -> Result<Run, Stop> {
        run(&self.object(), &launch(1, self.lanes), options)
    }

    fn run(&self) -> Result<Run, Stop> {
        self.run_with(&RunOptions { step_limit: 10_000, ..RunOptions::default() })
    }

    /// The kernel keeps every rule, and each lane's `v6` is as `expected` says.
    #[track_caller]
    fn gives(&self, expected: impl Fn(u32) -> u32) {
        let run = self.run().unwrap_or_else(|stop| panic!("{}: {stop}\n{}", self.target, self.body));
        let expected: Vec<_> = (0..self.lanes).map(expected).collect();
        let actual = &output(&run)[..expected.len()];
        assert!(actual == expected, "{}: {actual:x?}, not {expected:x?}\n{}", self.target, self.body);
    }

    /// The kernel breaks this rule at the instruction that starts with `culprit`.
    #[track_caller]
    fn breaks(&self, rule: Rule, culprit: &str) {
        match self.run() {
            Err(Stop::Illegal(illegal)) if illegal.rule == rule && illegal.instruction.starts_with(culprit) => {}
            other => panic!("{}: {:?}, not {rule:?} at {culprit}\n{}", self.target, other.err(), self.body),
        }
    }
}

const METADATA: &str = "\
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer }
      - { .offset: 8, .size: 8, .value_kind: global_buffer }
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 256
    .private_segment_fixed_size: 16
    .max_flat_workgroup_size: 256
    .wavefront_size: 64
    .sgpr_count: 32
    .vgpr_count: 16
.end_amdgpu_metadata
";
