//! Each of the machine's rules, broken and just kept.

use super::*;

#[test]
fn a_load_must_be_waited_for_before_its_result_is_read_or_overwritten() {
    for target in TARGETS {
        let loads = "flat_load_dword v7, v[2:3]; flat_load_dword v8, v[2:3]";
        on(target, &format!("{loads}; s_waitcnt vmcnt(1); v_mov_b32 v6, v7")).gives(input);
        on(target, &format!("{loads}; s_waitcnt vmcnt(1); v_mov_b32 v6, v8")).breaks(Rule::MissingWait, "v_mov");
        on(target, &format!("{loads}; s_waitcnt lgkmcnt(0); v_mov_b32 v7, 0")).breaks(Rule::MissingWait, "v_mov");
        on(target, "flat_load_dword v6, v[2:3]").breaks(Rule::MissingWait, "flat_store");
    }
}

#[test]
fn the_message_names_the_register_the_counter_and_the_load() {
    let stop = on("gfx900", "ds_read_b32 v7, v1; v_mov_b32 v6, v7").run().unwrap_err().to_string();
    assert!(stop.contains("it reads v7, and no wait on lgkmcnt covers `ds_read_b32 v7, v1` at 0x"), "{stop}");
}

#[test]
fn a_load_may_overwrite_only_one_that_returns_before_it() {
    let wait = "s_waitcnt vmcnt(0) lgkmcnt(0)";
    on("gfx900", &format!("global_load_dword v6, v[4:5], off; global_load_dword v6, v[2:3], off; {wait}")).gives(input);
    on("gfx900", &format!("ds_read_b32 v6, v1; global_load_dword v6, v[2:3], off; {wait}"))
        .breaks(Rule::MissingWait, "global_load");
    on("gfx900", "s_load_dword s20, s[16:17], 0; s_load_dword s20, s[18:19], 0").breaks(Rule::MissingWait, "s_load");
}

#[test]
fn stores_count_in_vmcnt_only_before_gfx11() {
    let body = "flat_load_dword v6, v[2:3]; flat_store_dword v[4:5], v0; s_waitcnt vmcnt(1)";
    on("gfx700", body).gives(input);
    on("gfx900", body).gives(input);
    on("gfx1100", body).breaks(Rule::MissingWait, "flat_store");
}

#[test]
fn scalar_loads_return_in_any_order_and_lds_in_order() {
    for target in TARGETS {
        let loads = "s_load_dword s20, s[16:17], 0; s_load_dword s21, s[16:17], 0";
        on(target, &format!("{loads}; s_waitcnt lgkmcnt(0); v_mov_b32 v6, s20")).gives(|_| input(0));
        on(target, &format!("{loads}; s_waitcnt lgkmcnt(1); v_mov_b32 v6, s20")).breaks(Rule::MissingWait, "v_mov");
        let read = "ds_write_b32 v1, v0; ds_read_b32 v6, v1";
        on(target, &format!("{read}; ds_write_b32 v1, v1; s_waitcnt lgkmcnt(1)")).gives(|lane| lane);
        on(target, &format!("{read}; s_load_dword s20, s[16:17], 0; s_waitcnt lgkmcnt(1)"))
            .breaks(Rule::MissingWait, "flat_store");
    }
}

#[test]
fn a_flat_load_needs_the_wait_of_the_memory_that_it_went_to() {
    for target in ["gfx900", "gfx1100"] {
        let load = "ds_write_b32 v1, v0; s_mov_b64 s[20:21], src_shared_base; v_mov_b32 v8, v1; v_mov_b32 v9, s21; \
                    flat_load_dword v6, v[8:9]";
        on(target, &format!("{load}; s_waitcnt lgkmcnt(0)")).gives(|lane| lane);
        on(target, &format!("{load}; s_waitcnt vmcnt(0)")).breaks(Rule::MissingWait, "flat_store");
    }
}

#[test]
fn a_full_counter_implies_a_wait() {
    let after = |stores: usize| format!("flat_load_dword v6, v[2:3]{}", "; flat_store_dword v[4:5], v0".repeat(stores));
    on("gfx700", &after(15)).gives(input);
    on("gfx700", &after(14)).breaks(Rule::MissingWait, "flat_store");
}

#[test]
fn a_branch_on_vcc_reads_it() {
    let body = |wait| format!("s_load_dwordx2 vcc, s[16:17], 0; {wait}; s_cbranch_vccz next; next:");
    on("gfx900", &body("s_waitcnt lgkmcnt(0)")).gives(|_| 0);
    on("gfx900", &body("s_nop 0")).breaks(Rule::MissingWait, "s_cbranch_vccz");
}

#[test]
fn lds_must_be_complete_at_a_barrier_if_another_wave_then_touches_it() {
    let broken_runs = |wait: &str, partner: u32, barriers_order_lds: bool| {
        let body = format!(
            "ds_write_b32 v1, v0; {wait}; s_barrier; v_xor_b32 v7, {partner}, v1; ds_read_b32 v6, v7; s_waitcnt lgkmcnt(0)"
        );
        let object = on("gfx1100", &body).object();
        let runs = (0..32)
            .map(|seed| run(&object, &launch(1, 64), &RunOptions { seed, barriers_order_lds, ..Default::default() }));
        let stops: Vec<_> = runs.filter_map(Result::err).collect();
        assert!(
            stops
                .iter()
                .all(|stop| matches!(stop, Stop::Illegal(illegal) if illegal.rule == Rule::LdsPendingAtBarrier))
        );
        stops.len()
    };
    let (other_wave, own_wave) = (128, 4);
    assert_eq!(broken_runs("s_nop 0", other_wave, true), 32);
    assert_eq!(broken_runs("s_waitcnt lgkmcnt(0)", other_wave, true), 0);
    assert_eq!(broken_runs("s_nop 0", own_wave, true), 0);
    assert_eq!(broken_runs("s_nop 0", other_wave, false), 0);
}

#[test]
fn an_access_stays_in_its_buffer() {
    let at = |offset: i32, access: &str| on("gfx900", &format!("{access} offset:{offset}; s_waitcnt vmcnt(0)"));
    let last = 4 * (BUFFER_WORDS as i32 - 32);
    at(last, "global_load_dword v6, v[2:3], off").gives(|lane| input(BUFFER_WORDS - 32 + lane));
    at(last + 1, "global_load_dword v6, v[2:3], off").breaks(Rule::OutsideBuffer, "global_load");
    at(last + 4, "global_load_dword v6, v[2:3], off").breaks(Rule::OutsideBuffer, "global_load");
    at(-1, "global_load_ubyte v6, v[2:3], off").breaks(Rule::OutsideBuffer, "global_load");
    at(last + 3, "global_store_byte v[2:3], v0, off").gives(|_| 0);
    at(last + 4, "global_store_byte v[2:3], v0, off").breaks(Rule::OutsideBuffer, "global_store");
    on("gfx900", "s_load_dword s20, s[16:17], 0x3fc").gives(|_| 0);
    on("gfx900", "s_load_dword s20, s[16:17], 0x400").breaks(Rule::OutsideBuffer, "s_load");
    for target in TARGETS {
        on(target, "v_mov_b32 v5, v3").breaks(Rule::OutsideBuffer, "flat_store");
    }
}

#[test]
fn a_widened_load_reads_garbage_past_the_end_and_a_store_is_never_widened() {
    let mut launch = launch(1, 1);
    launch.buffers[0].size = 12;
    let results = |access: &str| {
        let object = on("gfx900", &format!("{access}; s_waitcnt vmcnt(0) lgkmcnt(0); v_mov_b32 v6, v11")).object();
        [0, 1].map(|seed| run(&object, &launch, &RunOptions { seed, ..Default::default() }).map(|run| output(&run)[0]))
    };
    let scalar = "s_load_dwordx4 s[20:23], s[16:17], 0; s_waitcnt lgkmcnt(0); v_mov_b32 v11, s23";
    for load in ["global_load_dwordx4 v[8:11], v[2:3], off", scalar] {
        let [first, second] = results(load).map(Result::unwrap);
        assert_ne!(first, second);
    }
    assert_eq!(results("global_load_dwordx4 v[9:12], v[2:3], off")[0], Ok(input(2)));
    for stray in ["global_store_dwordx4 v[2:3], v[8:11], off", "global_load_dwordx4 v[8:11], v[2:3], off offset:4"] {
        assert!(matches!(&results(stray)[0], Err(Stop::Illegal(illegal)) if illegal.rule == Rule::OutsideBuffer));
    }
}

#[test]
fn arguments_are_read_only() {
    let load = "global_load_dword v7, v6, s[4:5] offset:8; s_waitcnt vmcnt(0); v_sub_u32 v6, s18, v7";
    on("gfx900", load).gives(|_| 0);
    on("gfx900", "global_store_dword v6, v0, s[4:5]").breaks(Rule::ReadOnlyWrite, "global_store");
}

#[test]
fn an_access_stays_in_lds() {
    for target in TARGETS {
        on(target, "ds_write_b32 v1, v0 offset:128").gives(|_| 0);
        on(target, "ds_write_b32 v1, v0 offset:132").breaks(Rule::OutsideLds, "ds_");
        on(target, "ds_read2_b32 v[8:9], v1 offset1:32").gives(|_| 0);
        on(target, "ds_read2_b32 v[8:9], v1 offset1:33").breaks(Rule::OutsideLds, "ds_");
    }
}

#[test]
fn m0_bounds_lds_on_gfx700_alone() {
    on("gfx700", "s_mov_b32 m0, 128; ds_write_b32 v1, v0").gives(|_| 0);
    on("gfx700", "s_mov_b32 m0, 124; ds_write_b32 v1, v0").breaks(Rule::OutsideLds, "ds_write");
    on("gfx900", "s_mov_b32 m0, 0; ds_write_b32 v1, v0").gives(|_| 0);
}

#[test]
fn an_access_stays_in_the_lanes_scratch() {
    for target in ["gfx700", "gfx900"] {
        on(target, "buffer_store_dword v0, off, s[0:3], 0 offset:12").gives(|_| 0);
        on(target, "buffer_store_dword v0, off, s[0:3], 0 offset:16").breaks(Rule::OutsideScratch, "buffer_store");
        // A stack pointer that is not scaled by the wave's size reaches another lane's scratch.
        on(target, "buffer_store_dword v0, off, s[0:3], 4").breaks(Rule::OutsideScratch, "buffer_store");
    }
    on("gfx1100", "scratch_store_b64 off, v[0:1], off offset:8").gives(|_| 0);
    on("gfx1100", "scratch_store_b64 off, v[0:1], off offset:12").breaks(Rule::OutsideScratch, "scratch_store");
    on("gfx900", "s_mov_b32 flat_scratch_hi, 0; scratch_store_dword v6, v0, off")
        .breaks(Rule::OutsideScratch, "scratch_");
}

#[test]
fn atomics_and_the_lds_of_gfx700_need_alignment() {
    on("gfx900", "global_atomic_add v[2:3], v0, off offset:4").gives(|_| 0);
    on("gfx900", "global_atomic_add v[2:3], v0, off offset:2").breaks(Rule::Misaligned, "global_atomic");
    on("gfx900", "ds_add_u64 v6, v[0:1] offset:4").breaks(Rule::Misaligned, "ds_add");
    on("gfx900", "ds_write_b64 v6, v[0:1] offset:4").gives(|_| 0);
    on("gfx700", "ds_write_b64 v6, v[0:1] offset:8").gives(|_| 0);
    on("gfx700", "ds_write_b64 v6, v[0:1] offset:4").breaks(Rule::Misaligned, "ds_write");
}

#[test]
fn registers_stay_within_those_declared() {
    for target in TARGETS {
        on(target, "v_mov_b32 v15, 0").gives(|_| 0);
        on(target, "v_mov_b32 v16, 0").breaks(Rule::UndeclaredRegister, "v_mov");
        on(target, "flat_load_dwordx2 v[15:16], v[2:3]").breaks(Rule::UndeclaredRegister, "flat_load");
    }
    // Of 32 SGPRs, VCC and FLAT_SCRATCH take four and six.
    for (target, last) in [("gfx700", 27), ("gfx900", 25)] {
        on(target, &format!("s_mov_b32 s{last}, 0")).gives(|_| 0);
        on(target, &format!("s_mov_b32 s{}, 0", last + 1)).breaks(Rule::UndeclaredRegister, "s_mov");
    }
    on("gfx1100", "s_mov_b32 s105, 0").gives(|_| 0);
}

#[test]
fn a_kernel_ends_within_the_step_limit() {
    let kernel = on("gfx900", "s_nop 0");
    let needed = kernel.run().unwrap().wave_instructions;
    let with = |step_limit| kernel.run_with(&RunOptions { step_limit, ..Default::default() });
    assert_eq!(with(needed).unwrap().wave_instructions, needed);
    assert!(matches!(with(needed - 1), Err(Stop::Illegal(illegal)) if illegal.rule == Rule::NoEnd));
    on("gfx900", "again: s_branch again").breaks(Rule::NoEnd, "s_branch");
}

#[test]
fn a_jump_stays_in_the_code() {
    let jump = |high| {
        format!(
            "s_getpc_b64 s[20:21]; s_add_u32 s20, s20, 16; s_add_u32 s21, s21, {high}; s_setpc_b64 s[20:21]; s_trap 2"
        )
    };
    for target in TARGETS {
        on(target, &jump(0)).gives(|_| 0);
        on(target, &jump(1)).breaks(Rule::JumpOutsideCode, "s_setpc");
        on(
            target,
            "s_branch end; .subsection 1; .type end,@function; end: s_nop 7; .size end, 4; s_endpgm; .subsection 0",
        )
        .breaks(Rule::JumpOutsideCode, "s_nop 7");
        on(target, "s_branch 2000").breaks(Rule::JumpOutsideCode, "s_branch");
    }
}

#[test]
fn bad_bytes_and_traps_matter_only_if_a_wave_comes_to_them() {
    for target in TARGETS {
        on(target, "s_cbranch_execnz past; .long 0xffffffff; past:").gives(|_| 0);
        on(target, "s_cbranch_execz past; .long 0xffffffff; past:").breaks(Rule::Undecodable, ".long 0xffffffff");
        on(target, "s_trap 3").gives(|_| 0);
        on(target, "s_trap 2").breaks(Rule::Trap, "s_trap");
    }
}

#[test]
fn an_instruction_that_is_not_modelled_is_named() {
    let name = |body| match on("gfx900", body).run() {
        Err(Stop::NotModelled { name }) => name,
        other => panic!("{:?}", other.err()),
    };
    assert_eq!(name("s_sethalt 1"), "s_sethalt");
    assert_eq!(name("ds_write_b32 v1, v0 gds"), "`ds_write_b32 v1, v0 gds`");
}
