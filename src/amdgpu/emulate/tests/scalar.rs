//! Scalar instructions, on values at the edges of their definitions.

use super::*;
use crate::behaviour::{Clock, Event, WaveTime};

/// An instruction, its two sources and SCC before it, then the result and SCC after it. `D`, `A` and `B` are single
/// registers, and `DD`, `AA` and `BB` pairs. The result starts as `OLD`.
type Case = (&'static str, u64, u64, bool, u64, bool);

const OLD: u64 = 0x0000_0000_0000_00f0;
const MIN: u64 = 0x8000_0000;
const ONES: u64 = 0xffff_ffff;

const CASES: &[Case] = &[
    ("s_add_u32 D, A, B", ONES, 2, false, 1, true),
    ("s_addc_u32 D, A, B", ONES, 0, true, 0, true),
    ("s_addc_u32 D, A, B", 1, 2, true, 4, false),
    ("s_sub_u32 D, A, B", 1, 2, false, ONES, true),
    ("s_subb_u32 D, A, B", 5, ONES, true, 5, true),
    ("s_subb_u32 D, A, B", 5, 4, true, 0, false),
    ("s_add_i32 D, A, B", ONES, 2, true, 1, false),
    ("s_add_i32 D, A, B", MIN - 1, 1, false, MIN, true),
    ("s_sub_i32 D, A, B", 0, MIN, false, MIN, true),
    ("s_addk_i32 D, 0xff00", 0, 0, true, 0xffff_fff0, false),
    ("s_mulk_i32 D, 0xffff", 0, 0, true, 0xffff_ff10, true),
    ("s_mul_hi_i32 D, A, B", ONES, 2, false, ONES, false),
    ("s_mul_hi_u32 D, A, B", ONES, ONES, false, ONES - 1, false),
    ("s_lshl2_add_u32 D, A, B", 0x4000_0001, 3, false, 7, true),
    ("s_min_i32 D, A, B", ONES, 1, false, ONES, true),
    ("s_min_u32 D, A, B", ONES, 1, true, 1, false),
    ("s_max_i32 D, A, B", 3, 3, true, 3, false),
    ("s_absdiff_i32 D, A, B", MIN, 1, false, MIN - 1, true),
    ("s_abs_i32 D, A", MIN, 0, false, MIN, true),
    ("s_lshl_b32 D, A, B", MIN, 33, true, 0, false),
    ("s_lshl_b64 DD, AA, B", 3, 127, false, 1 << 63, true),
    ("s_ashr_i32 D, A, B", MIN, 63, false, ONES, true),
    ("s_ashr_i64 DD, AA, B", 1 << 63, 32, false, ONES << 32 | MIN, true),
    ("s_bfe_u32 D, A, B", 0x1234_5678, 0x20_0004, false, 0x0123_4567, true),
    ("s_bfe_u32 D, A, B", ONES, 4, true, 0, false),
    ("s_bfe_i32 D, A, B", 0x80, 0x4_0004, false, 0xffff_fff8, true),
    ("s_bfe_i32 D, A, B", MIN, 0x10_0018, false, 0xffff_ff80, true),
    ("s_bfe_i64 DD, AA, B", MIN, 0x20_0000, false, ONES << 32 | MIN, true),
    ("s_bfe_u64 DD, AA, B", u64::MAX, 0x40_0000, false, u64::MAX, true),
    ("s_bfm_b32 D, A, B", 36, 30, false, 0xc000_0000, false),
    ("s_bfm_b64 DD, A, B", 4, 30, false, 0x3_c000_0000, false),
    ("s_nand_b32 D, A, B", ONES, ONES, true, 0, false),
    ("s_andn2_b64 DD, AA, BB", 3 << 32, 1 << 32, false, 2 << 32, true),
    ("s_orn2_b32 D, A, B", 1, ONES - 2, false, 3, true),
    ("s_not_b32 D, A", ONES, 0, true, 0, false),
    ("s_brev_b32 D, A", 6, 0, false, 0x6000_0000, false),
    ("s_bcnt0_i32_b32 D, A", 7, 0, false, 29, true),
    ("s_bcnt1_i32_b64 D, AA", 7 << 31, 0, false, 3, true),
    ("s_ff1_i32_b64 D, AA", 1 << 40, 0, false, 40, false),
    ("s_ff1_i32_b32 D, A", 0, 0, false, ONES, false),
    ("s_ff0_i32_b32 D, A", ONES, 0, false, ONES, false),
    ("s_flbit_i32_b32 D, A", 0xcccc, 0, false, 16, false),
    ("s_flbit_i32 D, A", 0xffff_3333, 0, false, 16, false),
    ("s_flbit_i32 D, A", ONES, 0, false, ONES, false),
    ("s_flbit_i32_i64 D, AA", 1, 0, false, 63, false),
    ("s_sext_i32_i8 D, A", 0x180, 0, false, 0xffff_ff80, false),
    ("s_pack_lh_b32_b16 D, A, B", 0x1111_2222, 0x3333_4444, false, 0x3333_2222, false),
    ("s_pack_hh_b32_b16 D, A, B", 0x1111_2222, 0x3333_4444, false, 0x3333_1111, false),
    ("s_wqm_b64 DD, AA", 1 << 62 | 2, 0, false, 0xf << 60 | 0xf, true),
    ("s_quadmask_b32 D, A", 0x8000_0010, 0, false, 0x82, true),
    ("s_bitreplicate_b64_b32 DD, A", MIN | 2, 0, false, 3 << 62 | 12, false),
    ("s_bitset0_b32 D, A", 36, 0, true, 0xe0, true),
    ("s_bitset1_b64 DD, A", 36, 0, false, 1 << 36 | OLD, false),
    ("s_cmov_b32 D, A", 1, 0, false, OLD, false),
    ("s_cmovk_i32 D, 0x8000", 0, 0, true, 0xffff_8000, true),
    ("s_cselect_b64 DD, AA, -2", 1, 0, false, u64::MAX - 1, false),
    ("s_cmp_lt_i32 A, B", ONES, 0, false, OLD, true),
    ("s_cmp_lt_u32 A, B", ONES, 0, true, OLD, false),
    ("s_cmp_lg_u64 AA, BB", 1 << 32, 0, false, OLD, true),
    ("s_cmpk_eq_i32 A, 0xffff", ONES, 0, false, OLD, true),
    ("s_cmpk_eq_u32 A, 0xffff", ONES, 0, true, OLD, false),
    ("s_bitcmp1_b64 AA, B", 1 << 33, 33, false, OLD, true),
    ("s_mov_b64 exec, BB; s_and_saveexec_b64 DD, AA", 6, 3, false, 3, true),
    ("s_mov_b64 exec, BB; s_andn2_saveexec_b64 DD, AA; s_mov_b64 DD, exec", 6, 3, false, 4, true),
    ("s_mov_b64 exec, BB; s_andn1_wrexec_b64 DD, AA", 7, 3, true, 0, false),
    ("s_mov_b32 m0, 2; s_movrels_b32 D, A", 1, 9, false, 9, false),
    ("s_mov_b32 m0, 4; s_movreld_b32 A, B", 1, 9, false, 9, false),
    ("s_setreg_b32 hwreg(HW_REG_MODE, 4, 2), A; s_getreg_b32 D, hwreg(HW_REG_MODE, 0, 10)", 5, 0, false, 0x3d0, false),
];

#[test]
fn each_instruction_gives_its_result_and_scc() {
    let mut body = String::new();
    for (index, &(instruction, a, b, scc, ..)) in CASES.iter().enumerate() {
        for (register, value) in [(10, a), (12, b), (14, OLD)] {
            body += &format!("s_mov_b32 s{register}, {}; s_mov_b32 s{}, {}; ", value as u32, register + 1, value >> 32);
        }
        let operands = [
            (" DD", " s[14:15]"),
            (" AA", " s[10:11]"),
            (" BB", " s[12:13]"),
            (" D", " s14"),
            (" A", " s10"),
            (" B", " s12"),
        ];
        let instruction =
            operands.iter().fold(instruction.to_owned(), |text, (name, operand)| text.replace(name, operand));
        body += &format!(
            "s_cmp_eq_u32 1, {}; {instruction}; s_cselect_b32 s10, 1, 0; s_mov_b64 exec, 1; v_mov_b32 v8, s14; \
             v_mov_b32 v9, s15; v_mov_b32 v10, s10; global_store_dwordx3 v[4:5], v[8:10], off offset:{}; ",
            u32::from(scc),
            4 + 12 * index
        );
    }
    let words = output(&on("gfx900", &body).lanes(1).run().unwrap());
    for (case, words) in CASES.iter().zip(words[1..].chunks(3)) {
        assert_eq!((u64::from(words[0]) | u64::from(words[1]) << 32, words[2] == 1), (case.4, case.5), "{case:x?}");
    }
}

#[test]
fn wave32_leaves_the_high_halves_of_exec_and_vcc_out() {
    let body = "s_mov_b32 vcc_lo, 0; s_mov_b32 vcc_hi, 1; s_cbranch_vccnz past; s_mov_b32 s21, 7; \
                s_and_saveexec_b32 s20, 5; v_mov_b32 v6, s21; s_mov_b32 exec_lo, s20; past:";
    on("gfx1100", body).gives(|lane| if lane == 0 || lane == 2 { 7 } else { 0 });
}

#[test]
fn a_call_returns_to_the_next_instruction() {
    let body = "s_call_b64 s[20:21], callee; v_or_b32 v6, 2, v6; s_branch past; callee: v_mov_b32 v6, 1; \
                s_setpc_b64 s[20:21]; past:";
    on("gfx900", body).gives(|_| 3);
}

#[test]
fn indexing_offsets_the_chosen_vgprs_until_it_is_turned_off() {
    let body = "v_mov_b32 v8, 8; v_mov_b32 v10, 3; s_set_gpr_idx_on 2, gpr_idx(SRC0); v_mov_b32 v6, v8; \
                s_set_gpr_idx_off; v_or_b32 v6, v8, v6";
    on("gfx900", body).gives(|_| 11);
}

#[test]
fn clock_reads_and_sleeps_are_events() {
    let events = |target, body| on(target, body).run().unwrap().behaviour.waves.concat();
    let mut time = WaveTime::new(0);
    let cycles = time.read(Clock::Cycle);
    time.sleep(5);
    let steady = time.read(Clock::Steady);
    let expected = |cycles, steady| {
        [Event::ClockRead(Clock::Cycle, cycles), Event::Sleep(5), Event::ClockRead(Clock::Steady, steady)]
    };
    assert_eq!(events("gfx900", "s_memtime s[20:21]; s_sleep 133; s_memrealtime s[22:23]"), expected(cycles, steady));
    assert_eq!(
        events(
            "gfx1100",
            "s_getreg_b32 s20, hwreg(HW_REG_SHADER_CYCLES); s_sleep 5; s_sendmsg_rtn_b32 s21, sendmsg(MSG_RTN_GET_REALTIME)"
        ),
        expected(cycles & 0xf_ffff, steady & ONES)
    );
    on("gfx700", "s_memtime s[20:21]; s_waitcnt lgkmcnt(0); v_mov_b32 v6, s21").gives(|_| (cycles >> 32) as u32);
    on("gfx700", "s_memtime s[20:21]; v_mov_b32 v6, s21").breaks(Rule::MissingWait, "v_mov");
}
