//! Which bits an instruction reads and writes.

use super::{Bench, check};
use crate::amdgpu::emulate::{Fault, Rule};

#[test]
fn sign_modifiers_act_on_the_sign_bit_of_the_operands_size() {
    check(
        "7 9 11w64 | v_cndmask_b32 v0, -v1, |v2|, vcc
            v1=1 v2=ff800001 vcc=2 -> v0@0=80000001 v0@1=7f800001
        7 9 11 | v_add_f64 v[0:1], -|v[2:3]|, 0.5
            d2=-2.0 -> d0=-1.5
            d2=2.0 -> d0=-1.5
        9 | v_add_f16 v0, -v1, |v2|
            v1=80003c00 v2=c200 -> v0=4000
        9 11 | v_pk_add_f16 v0, v1, v2 neg_lo:[1,0] neg_hi:[0,1]
            v1=3c003c00 v2=42004200 -> v0=c0004000",
    );
}

#[test]
fn the_high_half_after_a_16_bit_operation_depends_on_the_opcode() {
    check(
        "7 9 | v_cvt_f16_f32 v0, v1
            v1=1.0 -> v0=00003c00
        9 | v_add_u16 v0, v1, v1
            v1=1234ffff -> v0=0000fffe
        9 | v_mad_legacy_u16 v0, v1, v1, v1
            v1=2 -> v0=00000006
        9 | v_mad_u16 v0, v1, v1, v1
            v1=2 -> v0=dead0006
        9 | v_mad_u16 v0, v1, v1, v1 op_sel:[1,0,0,1]
            v1=30002 -> v0=0008beef
        9 | v_mac_f16 v0, v1, v1
            v0=12343c00 v1=4000 -> v0=12344500
        9 | v_madak_f16 v0, v1, v1, 0x3c00
            v1=4000 -> v0=dead4500
        9 | v_mad_mixlo_f16 v0, v1, v1, v1
            v1=2.0 -> v0=dead4600
        9 | v_mad_mixhi_f16 v0, v1, v1, v1
            v1=2.0 -> v0=4600beef
        11 | v_add_nc_u16 v0.l, v1.l, v1.l
            v1=1234ffff -> v0=deadfffe",
    );
}

#[test]
fn true16_names_either_half() {
    check(
        "11 | v_mov_b16 v10.h, v1.l
            v1=11112222 -> v10=2222beef v138=unset
        11 | v_add_f16 v0.l, v1.h, v2.h
            v1=3c000000 v2=40000000 -> v0=dead4200
        11 | v_fmac_f16 v0.h, v1.l, v1.l
            v0=3c001234 v1=4000 -> v0=45001234
        11 | v_cndmask_b16 v0.h, v1.h, -v1.l, s0
            v1=11112222 s0=1 -> v0@0=a222beef v0@1=1111beef
        11 | v_cmp_eq_u16 vcc_lo, v1.h, v1.l
            v1=50005 v1@1=50006 -> vcc=fffffffd
        11 | v_swap_b16 v0.l, v0.h
            v0=11112222 -> v0=22221111
        11 | v_pack_b32_f16 v0, v0.h, -v0.l
            v0=3c004000 -> v0=c0003c00",
    );
}

#[test]
fn sdwa_selects_extends_and_places() {
    check(
        "9 | v_add_u32_sdwa v0, sext(v1), v1 src0_sel:BYTE_1 src1_sel:WORD_1
            v1=8001f000 -> v0=7ff1
        9 | v_add_u16_sdwa v0, sext(v1), v2 dst_sel:DWORD src0_sel:BYTE_0 src1_sel:DWORD
            v1=180 v2=10000 -> v0=ff80
        9 | v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PAD
            v1=1181 -> v0=00008100
        9 | v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT
            v1=1181 -> v0=ffff8100
        9 | v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE
            v1=1181 -> v0=dead81ef
        9 | v_mov_b32_sdwa v0, v1 dst_sel:WORD_0 dst_unused:UNUSED_PAD
            v1=12345678 -> v0=5678
        9 | v_cvt_f32_u32_sdwa v0, s1 src0_sel:WORD_0
            s1=70003 -> v0=3.0
        9 | v_cvt_f32_f16_sdwa v0, -v1 src0_sel:WORD_1
            v1=3c000000 -> v0=-1.0
        9 | v_cmp_eq_u32_sdwa s[2:3], v1, v2 src0_sel:BYTE_3 src1_sel:BYTE_0
            v1=07000000 v2=ff07 v2@0=0 -> s2=fffffffe s3=ffffffff",
    );
}

#[test]
fn constants_expand_by_type() {
    check(
        "11 | v_add_f64 v[0:1], 0x40080000, v[2:3]
            d2=1.0 -> d0=4.0
        11 | v_ashrrev_i64 v[0:1], 0, 0xffffffff80000001
            -> d0=ffffffff80000001
        11 | v_lshrrev_b64 v[0:1], 0, 0x80000001
            -> d0=80000001
        9 | v_add_f16 v0, 2.0, v1
            v1=3c00 -> v0=4200
        9 11 | v_pk_add_f16 v0, v1, 2.0
            v1=3c003c00 -> v0=3c004200
        9 11 | v_pk_add_f16 v0, v1, 2.0 op_sel_hi:[1,0]
            v1=3c003c00 -> v0=42004200
        9 11 | v_pk_add_u16 v0, v1, -3
            v1=00200010 -> v0=001f000d
        9 11 | v_pk_add_u16 v0, v1, 1.0
            v1=0 -> v0=3f800000",
    );
}

#[test]
fn packed_and_mixed_sources_pick_their_halves() {
    check(
        "9 11 | v_pk_sub_u16 v0, v0, v0 op_sel:[1,0] op_sel_hi:[0,1]
            v0=00050003 -> v0=fffe0002
        11 | v_fma_mix_f32 v0, -v1, |v1|, v2 op_sel:[1,0,0] op_sel_hi:[1,1,0]
            v1=4000c200 v2=0.5 -> v0=-5.5
        9 | v_mad_mix_f32 v0, v1, 1.0, 0 op_sel_hi:[1,1,0]
            v1=1 -> v0=33800000
        11 | v_dot2_f32_f16 v0, v1, v2, v3 neg_hi:[1,0,0]
            v1=40004200 v2=44004500 v3=0.5 -> v0=7.5
        11 | v_dot2_f32_bf16 v0, v1, v2, v3
            v1=40004040 v2=408040a0 v3=0.5 -> v0=23.5",
    );
}

#[test]
fn every_source_is_read_before_any_write() {
    check(
        "11 | v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0
            v0=1 v1=2 -> v0=2 v1=1
        11 | v_dual_cndmask_b32 v0, v1, v2 :: v_dual_add_nc_u32 v3, 0x100, v0
            v0=1 v1=2 v2=3 vcc=1 -> v0@0=3 v0@1=2 v3=101
        9 11 | v_lshlrev_b64 v[1:2], 4, v[0:1]
            d0=123456789 -> d1=1234567890
        9 11 | v_swap_b32 v0, v1
            v0=1 v1=2 exec=1 -> v0@0=2 v1@0=1 v0@1=1 v1@1=2",
    );
}

#[test]
fn a_dual_instruction_must_not_read_one_bank_twice() {
    // `v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v5`, which the assembler refuses.
    let mut bench = Bench::new("11", ".long 0xca100101, 0x00000105");
    assert!(matches!(*bench.execute().unwrap_err(), Fault::Illegal(Rule::IllegalOperands, _)));
}

#[test]
fn indexing_beyond_the_waves_registers_reads_v0_and_writes_nothing() {
    check(
        "7 11 | v_movrels_b32 v1, v2
            m0=3 v5=7 -> v1=7
            m0=6 vgprs=8 v0=9 -> v1=9
        7 11 | v_movreld_b32 v2, v1
            m0=3 v1=7 -> v5=7 v2=unset
            m0=6 vgprs=8 v1=7 -> v8=unset v0=unset
        7 11 | v_movrelsd_b32 v1, v2
            m0=3 v5=7 -> v4=7
        9 | v_mov_b32 v1, v2
            m0=1003 v2=6 v5=7 -> v1=6
            m0=1003 v2=6 v5=7 indexing=on -> v1=7
            m0=8003 v2=6 v5=7 indexing=on -> v4=6 v1=unset",
    );
}
