//! What each kind of instruction makes of EXEC and of other lanes.

use super::check;

#[test]
fn inactive_lanes_keep_their_registers_and_get_zero_in_masks() {
    check(
        "7 9 11w64 | v_mov_b32 v0, 1
            exec=8000000000000002 -> v0@0=unset v0@1=1 v0@62=unset v0@63=1
        7 9 11w64 | v_cmp_eq_u32 vcc, v0, v0
            exec=500000003 vcc=f0 -> vcc=500000003
        9 | v_add_co_u32 v0, vcc, v1, v1
            exec=3 vcc=f0 -> vcc=3",
    );
}

#[test]
fn cmpx_writes_a_mask_too_only_before_gfx11() {
    check(
        "7 9 | v_cmpx_gt_u32 vcc, 0x102, v1
            v1=lane exec=fe vcc=ff -> exec=2 vcc=2
        11 | v_cmpx_gt_u32 0x102, v1
            v1=lane exec=fe vcc=ff -> exec=2 vcc=ff",
    );
}

#[test]
fn wave32_leaves_the_high_halves_of_masks_alone() {
    check(
        "11 | v_cmp_eq_u32 vcc_lo, v0, v0
            vcc=1234567800000000 exec=ffffffff00000005 -> vcc=1234567800000005
        11 | v_cmpx_eq_u32 v0, v0
            exec=1234567800000005 -> exec=1234567800000005",
    );
}

#[test]
fn access_to_one_lane_ignores_exec() {
    check(
        "7 9 11w64 | v_readlane_b32 s0, v1, s1
            v1=lane s1=61 exec=0 -> s0=121
        11 | v_readlane_b32 s0, v1, s1
            v1=lane s1=61 -> s0=101
        7 9 11 | v_readfirstlane_b32 s0, v1
            v1=lane exec=30 -> s0=104
            v1=lane exec=0 -> s0=100
        7 9 11 | v_writelane_b32 v0, s1, 3
            s1=7 exec=0 -> v0@3=7 v0@2=unset",
    );
}

#[test]
fn mbcnt_counts_the_bits_below_each_lane() {
    check(
        "7 9 11w64 | v_mbcnt_lo_u32_b32 v0, -1, v1
            v1=10 -> v0@0=10 v0@31=2f v0@32=30 v0@63=30
        7 9 11w64 | v_mbcnt_hi_u32_b32 v0, -1, v1
            v1=10 -> v0@0=10 v0@31=10 v0@32=10 v0@33=11 v0@63=2f",
    );
}

#[test]
fn dpp_skips_or_zeroes_a_lane_without_a_source() {
    check(
        "9 11 | v_mov_b32_dpp v0, v1 row_shr:1
            v1=lane -> v0@0=unset v0@1=100 v0@16=unset v0@17=110
            v1=lane exec=d -> v0@1=unset v0@2=unset v0@3=102
        9 | v_mov_b32_dpp v0, v1 row_shr:1 bound_ctrl:0
            v1=lane exec=d -> v0@0=0 v0@1=unset v0@2=0 v0@3=102
        11 | v_mov_b32_dpp v0, v1 row_shr:1 fi:1
            v1=lane exec=d -> v0@0=unset v0@2=101
        9 11 | v_mov_b32_dpp v0, v1 row_mirror row_mask:0x2 bank_mask:0x4
            v1=lane -> v0@8=unset v0@23=unset v0@24=117 v0@27=114 v0@28=unset
        11 | v_mov_b32_dpp v0, v1 dpp8:[7,0,1,2,3,4,5,6]
            v1=lane -> v0@8=10f v0@9=108
            v1=lane exec=1 -> v0@0=0
        11 | v_cmp_eq_u32_dpp vcc_lo, v0, v0 row_shl:1
            vcc=ffffffff -> vcc=7fff7fff
        11 | v_cvt_pk_u16_u32_e64_dpp v0, v1, v1 row_shr:1
            v1=lane -> v0@0=unset v0@1=01010100",
    );
}

#[test]
fn dpp_patterns_find_their_lanes() {
    check(
        "9 11 | v_sub_f32_dpp v0, -v0, v0 quad_perm:[1,0,3,3]
            v0=1.0 v0@5=2.0 -> v0@4=-3.0 v0@5=-3.0 v0@6=-2.0
        9 11 | v_mov_b32_dpp v0, v1 row_shl:2
            v1=lane -> v0@13=10f v0@14=unset
        9 11 | v_mov_b32_dpp v0, v1 row_ror:2
            v1=lane -> v0@17=11f v0@18=110
        9 11 | v_mov_b32_dpp v0, v1 row_half_mirror
            v1=lane -> v0@9=10e
        9 | v_mov_b32_dpp v0, v1 wave_shl:1
            v1=lane -> v0@15=110 v0@63=unset
        9 | v_mov_b32_dpp v0, v1 wave_rol:1
            v1=lane -> v0@63=100
        9 | v_mov_b32_dpp v0, v1 wave_shr:1
            v1=lane -> v0@0=unset v0@32=11f
        9 | v_mov_b32_dpp v0, v1 wave_ror:1
            v1=lane -> v0@0=13f
        9 | v_mov_b32_dpp v0, v1 row_bcast:15 row_mask:0xa
            v1=lane -> v0@16=10f v0@32=unset v0@63=12f
        9 | v_mov_b32_dpp v0, v1 row_bcast:31 row_mask:0xc
            v1=lane -> v0@31=unset v0@32=11f v0@63=11f
        11 | v_mov_b32_dpp v0, v1 row_share:3
            v1=lane -> v0@0=103 v0@31=113
        11 | v_mov_b32_dpp v0, v1 row_xmask:9
            v1=lane -> v0@17=118",
    );
}

#[test]
fn permlane_reads_within_and_across_rows() {
    check(
        "11 11w64 | v_permlane16_b32 v0, v1, s0, s1
            v1=lane s0=f2 s1=50000000 -> v0@0=102 v0@17=11f v0@31=115
            v1=lane s0=f2 exec=1 -> v0@0=unset
        11 | v_permlane16_b32 v0, v1, s0, s1 op_sel:[1,0]
            v1=lane s0=f2 exec=1 -> v0@0=102
        11 | v_permlane16_b32 v0, v1, s0, s1 op_sel:[0,1]
            v1=lane s0=f2 exec=1 -> v0@0=0
        11w64 | v_permlanex16_b32 v0, v1, -1, -1
            v1=lane -> v0@0=11f v0@16=10f v0@32=13f v0@63=12f
        11w64 | v_permlane64_b32 v0, v1
            v1=lane exec=100000002 -> v0@0=unset v0@1=121 v0@32=100
        11 | v_permlane64_b32 v0, v1
            v1=lane -> v0=unset",
    );
}
