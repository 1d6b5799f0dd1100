//! What memory instructions load, store and return.

use super::*;

const WAIT: &str = "s_waitcnt vmcnt(0) lgkmcnt(0)";

#[test]
fn narrow_loads_extend_or_keep_the_other_half() {
    let cases = [
        ("ubyte", 0xc3),
        ("sbyte", 0xffff_ffc3),
        ("ushort", 0x42c3),
        ("ubyte_d16", 0x1111_00c3),
        ("sbyte_d16", 0x1111_ffc3),
        ("sbyte_d16_hi", 0xffc3_2222),
        ("short_d16_hi", 0x42c3_2222),
    ];
    for target in ["gfx900", "gfx1100"] {
        for (width, expected) in cases {
            let body = format!("v_mov_b32 v6, 0x11112222; global_load_{width} v6, v[2:3], off offset:1; {WAIT}");
            on(target, &body).gives(|_| expected);
        }
    }
}

#[test]
fn narrow_stores_touch_only_their_bytes() {
    let body = "v_mov_b32 v7, 0x11223344; ds_write_b32 v1, v6; ds_write_b8_d16_hi v1, v7; ds_write_b16 v1, v7 offset:2";
    for target in ["gfx900", "gfx1100"] {
        on(target, &format!("{body}; ds_read_b32 v6, v1; {WAIT}")).gives(|_| 0x3344_0022);
    }
}

#[test]
fn a_load_may_overwrite_its_own_address() {
    for target in TARGETS {
        on(target, &format!("flat_load_dwordx2 v[2:3], v[2:3]; {WAIT}; v_mov_b32 v6, v3"))
            .gives(|lane| input(lane + 1));
        let pair = "ds_write2_b32 v1, v0, v1 offset1:32; ds_read2_b32 v[1:2], v1 offset0:32";
        on(target, &format!("{pair}; {WAIT}; v_xor_b32 v6, v1, v2")).gives(|lane| (4 * lane) ^ lane);
    }
}

#[test]
fn inactive_lanes_access_nothing() {
    let body = "v_cmp_gt_u32 vcc, 5, v0; v_cndmask_b32 v3, 0, v3, vcc; s_and_saveexec_b64 s[20:21], vcc; \
                flat_load_dword v6, v[2:3]; s_mov_b64 exec, s[20:21]";
    on("gfx900", &format!("{body}; {WAIT}")).lanes(64).gives(|lane| if lane < 5 { input(lane) } else { 0 });
}

#[test]
fn scalar_offsets_are_dwords_on_gfx700_and_lose_their_low_bits() {
    let load = |offset| format!("s_mov_b32 s21, 14; s_load_dword s20, s[16:17], {offset}; {WAIT}; v_mov_b32 v6, s20");
    on("gfx700", &load("4")).gives(|_| input(4));
    on("gfx900", &load("4")).gives(|_| input(1));
    on("gfx700", &load("s21")).gives(|_| input(3));
}

#[test]
fn each_atomic_returns_the_old_value_and_leaves_the_new() {
    let (minus_one, minus_zero, nan) = (u32::MAX, 0x8000_0000, 0x7fc0_0000);
    let cases = [
        ("add_rtn_u32 v7, v1, v8", minus_one, 2, 1),
        ("sub_rtn_u32 v7, v1, v8", 1, 2, minus_one),
        ("rsub_rtn_u32 v7, v1, v8", 1, 3, 2),
        ("inc_rtn_u32 v7, v1, v8", 4, 5, 5),
        ("inc_rtn_u32 v7, v1, v8", 5, 5, 0),
        ("dec_rtn_u32 v7, v1, v8", 0, 5, 5),
        ("dec_rtn_u32 v7, v1, v8", 5, 5, 4),
        ("dec_rtn_u32 v7, v1, v8", 6, 4, 4),
        ("max_rtn_i32 v7, v1, v8", 1, minus_one, 1),
        ("max_rtn_u32 v7, v1, v8", 1, minus_one, minus_one),
        ("min_rtn_i32 v7, v1, v8", 1, minus_one, minus_one),
        ("min_rtn_u32 v7, v1, v8", 1, minus_one, 1),
        ("xor_rtn_b32 v7, v1, v8", 3, 6, 5),
        ("mskor_rtn_b32 v7, v1, v8, v10", 0xff, 0xf0, 0x4f),
        ("wrxchg_rtn_b32 v7, v1, v8", 1, 2, 2),
        ("cmpst_rtn_b32 v7, v1, v8, v10", 1, 1, 0x40),
        ("cmpst_rtn_b32 v7, v1, v8, v10", 0x40, 1, 0x40),
        ("cmpst_rtn_f32 v7, v1, v8, v10", 0, minus_zero, 0x40),
        ("add_rtn_f32 v7, v1, v8", 1, 2, 3),
        ("add_rtn_f32 v7, v1, v8", 1.5f32.to_bits(), 2f32.to_bits(), 3.5f32.to_bits()),
        ("min_rtn_f32 v7, v1, v8", 0, minus_zero, minus_zero),
        ("max_rtn_f32 v7, v1, v8", nan, minus_zero, minus_zero),
        ("max_rtn_f32 v7, v1, v8", 1, nan, 1),
        ("max_rtn_f32 v7, v1, v8", 1, 0x7f80_0001, nan | 1),
    ];
    let mut body = String::from("v_mov_b32 v10, 0x40; ");
    for (index, (update, old, operand, _)) in cases.iter().enumerate() {
        body += &format!(
            "v_mov_b32 v9, {old}; v_mov_b32 v8, {operand}; ds_write_b32 v1, v9; ds_{update}; ds_read_b32 v8, v1; {WAIT}; \
             global_store_dwordx2 v[4:5], v[7:8], off offset:{}; ",
            4 + 8 * index
        );
    }
    let words = output(&on("gfx900", &body).lanes(1).run().unwrap());
    for (case, words) in cases.iter().zip(words[1..].chunks(2)) {
        assert_eq!(words, [case.1, case.3], "{case:x?}");
    }
}

#[test]
fn compare_and_swap_takes_the_new_value_first_except_in_older_lds() {
    let lds = "ds_write_b32 v1, v0; ds_cmpstore_b32 v1, v1, v0; ds_read_b32 v6, v1";
    on("gfx1100", &format!("{lds}; {WAIT}")).gives(|lane| 4 * lane);
    for target in TARGETS {
        let swap = "v_mov_b32 v8, v0; v_mov_b32 v9, 0; flat_atomic_cmpswap v[4:5], v[8:9]; flat_load_dword v6, v[4:5]";
        on(target, &format!("{swap}; {WAIT}")).gives(|lane| lane);
    }
}

#[test]
fn lanes_that_share_a_cell_update_it_in_turn() {
    let body = "v_mov_b32 v7, 0; v_mov_b32 v8, 0x80000000; v_mov_b32 v9, 0; \
                global_atomic_add_x2 v[10:11], v7, v[8:9], s[18:19] offset:512 glc; s_waitcnt vmcnt(0); v_mov_b32 v6, v11";
    on("gfx900", body).gives(|lane| lane / 2);
}

#[test]
fn all_views_of_scratch_agree() {
    let flat_load = format!("v_mov_b32 v8, 8; v_mov_b32 v9, 0x20000; flat_load_dword v6, v[8:9]; {WAIT}");
    for target in ["gfx700", "gfx900"] {
        // The scalar offset counts bytes of the whole wave.
        let store = "s_movk_i32 s20, 0x100; buffer_store_dword v0, off, s[0:3], s20 offset:4";
        on(target, &format!("{store}; {flat_load}")).lanes(64).gives(|lane| lane);
    }
    let store = "s_mov_b32 s20, 4; v_mov_b32 v7, 4; scratch_store_b64 v7, v[0:1], s20 offset:-4";
    on("gfx1100", &format!("{store}; {flat_load}")).gives(|lane| 4 * lane);
}

#[test]
fn an_unaligned_scratch_access_stays_in_its_lane() {
    let body = "v_mov_b32 v7, v0; scratch_store_b64 off, v[6:7], off; scratch_load_b32 v6, off, off offset:1";
    on("gfx1100", &format!("{body}; {WAIT}")).gives(|lane| lane << 24);
}

#[test]
fn a_flat_access_chooses_its_memory_for_each_lane_before_adding_the_offset() {
    let to_lds = "ds_write_b32 v1, v0; s_mov_b64 s[20:21], src_shared_base; v_mov_b32 v9, s21";
    let mixed = "v_cmp_gt_u32 vcc, 7, v0; v_cndmask_b32 v2, v2, v1, vcc; v_cndmask_b32 v3, v3, v9, vcc";
    on("gfx900", &format!("{to_lds}; {mixed}; flat_load_dword v6, v[2:3] offset:4; {WAIT}"))
        .gives(|lane| if lane < 7 { lane + 1 } else { input(lane + 1) });
    on("gfx900", &format!("{to_lds}; v_mov_b32 v8, -4; v_add_u32 v9, -1, v9; flat_load_dword v6, v[8:9] offset:4"))
        .breaks(Rule::OutsideBuffer, "flat_load");
}

#[test]
fn addr64_adds_the_base_and_skips_the_range_check() {
    let body = "s_mov_b64 s[20:21], s[16:17]; s_mov_b32 s22, 0; s_mov_b32 s23, 0xf000; v_mov_b32 v2, 0; \
                buffer_load_dword v6, v[1:2], s[20:23], 4 addr64 offset:8";
    on("gfx700", &format!("{body}; {WAIT}")).gives(|lane| input(lane + 3));
}

#[test]
fn a_buffer_is_checked_one_dword_at_a_time() {
    let descriptor = "s_mov_b64 s[20:21], s[16:17]; s_mov_b32 s22, 40; s_mov_b32 s23, 0x31027000";
    for target in TARGETS {
        let load = format!("{descriptor}; buffer_load_dwordx2 v[7:8], v1, s[20:23], 0 offen; {WAIT}");
        on(target, &format!("{load}; v_mov_b32 v6, v7")).gives(|lane| if lane < 10 { input(lane) } else { 0 });
        on(target, &format!("{load}; v_mov_b32 v6, v8")).gives(|lane| if lane < 9 { input(lane + 1) } else { 0 });
        let scalar = format!("{descriptor}; s_mov_b32 s12, 36; s_buffer_load_dwordx2 s[10:11], s[20:23], s12; {WAIT}");
        on(target, &format!("{scalar}; s_xor_b32 s10, s10, s11; v_mov_b32 v6, s10")).gives(|_| input(9));
    }
}

#[test]
fn permutes_wrap_and_give_zero_for_inactive_lanes() {
    let gather = format!("v_or_b32 v7, 64, v0; ds_bpermute_b32 v6, v1, v7 offset:4; {WAIT}");
    on("gfx900", &gather).gives(|lane| if lane < 31 { 65 + lane } else { 0 });
    on("gfx1100", &gather).gives(|lane| 64 + (lane + 1) % 32);
    on("gfx900", &format!("ds_permute_b32 v6, v1, v0 offset:4; {WAIT}")).lanes(64).gives(|lane| (lane + 63) % 64);
}

#[test]
fn swizzles_follow_their_patterns() {
    let swizzle = |pattern| on("gfx900", &format!("ds_swizzle_b32 v6, v0 offset:{pattern}; {WAIT}")).lanes(64);
    swizzle("swizzle(QUAD_PERM, 3, 2, 1, 0)").gives(|lane| lane ^ 3);
    swizzle("swizzle(SWAP, 16)").gives(|lane| lane ^ 16);
    swizzle("swizzle(BROADCAST, 8, 5)").gives(|lane| lane & !7 | 5);
    swizzle("0xc020").gives(|lane| lane & 32 | ((lane + 1) % 32));
    swizzle("0xe000").gives(|lane| lane & 32 | lane.reverse_bits() >> 27);
}
