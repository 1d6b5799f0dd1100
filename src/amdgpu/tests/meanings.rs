//! What decoded fields mean, which a round trip through text cannot show. The values are from the ISA manuals.

use super::assemble;
use crate::amdgpu::decode::{DecodeError, decode};
use crate::amdgpu::instruction::{Detail, Instruction, MemoryAccess, Operation, WaitCounts, slot};
use crate::amdgpu::isa::{ISAS, Isa};
use crate::amdgpu::operand::{Place, Rest, Select, Type, scalar};

fn instruction(target: &str, text: &str) -> Instruction {
    let isa = Isa::named(target).unwrap();
    let wave_size = if target == "gfx1100" { 32 } else { 64 };
    decode(isa, wave_size, &assemble(isa, wave_size, &[text.into()])[0]).unwrap()
}

fn operation(target: &str, text: &str) -> Operation {
    instruction(target, text).operation
}

fn access(target: &str, text: &str) -> MemoryAccess {
    let Detail::Memory(access) = operation(target, text).detail else { panic!("{text} is no access") };
    access
}

#[test]
fn a_meaning_has_one_name() {
    for (target, text, name) in [
        ("gfx700", "v_add_i32 v0, vcc, v1, v2", "v_add_co_u32"),
        ("gfx900", "v_add_i32 v0, v1, v2", "v_add_nc_i32"),
        ("gfx900", "v_add_u32 v0, v1, v2", "v_add_nc_u32"),
        ("gfx700", "v_subbrev_u32 v0, vcc, v1, v2, vcc", "v_subrev_co_ci_u32"),
        ("gfx900", "ds_cmpst_b32 v0, v1, v2", "ds_cmpst_b32"),
        ("gfx700", "flat_atomic_smax_x2 v[0:1], v[2:3]", "flat_atomic_max_i64"),
    ] {
        assert_eq!(operation(target, text).opcode.name, name);
    }
}

#[test]
fn a_name_has_the_same_operands_everywhere() {
    let mut first = std::collections::HashMap::new();
    for row in ISAS.iter().flat_map(Isa::opcodes) {
        let signature = (row.result, row.writes_mask, &row.sources);
        assert_eq!(*first.entry(row.name).or_insert(signature), signature, "{}", row.name);
    }
}

#[test]
fn constants_expand_by_type() {
    for (text, bits) in [
        ("v_trunc_f64 v[0:1], 0x40490000", 0x4049_0000_0000_0000),
        ("v_trunc_f64 v[0:1], -4.0", (-4f64).to_bits()),
        ("v_trunc_f64 v[0:1], 0.15915494309189532", 0x3fc4_5f30_6dc9_c882),
        ("v_trunc_f32 v0, 0.15915494", 0x3e22_f983),
        ("v_trunc_f16 v0, 1.0", 0x3c00),
        ("v_pk_add_f16 v0, 2.0, v1", 0x4000),
        ("s_mov_b64 s[0:1], -16", -16i64 as u64),
        ("s_mov_b32 s0, -16", 0xffff_fff0),
        ("s_mov_b64 s[0:1], 0x80000000", 0x8000_0000),
        ("s_ashr_i64 s[0:1], 0x80000000, 1", 0xffff_ffff_8000_0000),
        ("s_movk_i32 s0, 0x8000", 0xffff_8000),
    ] {
        assert_eq!(operation("gfx900", text).src[0].constant(), Some(bits), "{text}");
    }
    assert_eq!(operation("gfx900", "s_cmpk_lt_u32 s0, 0x8000").src[1].constant(), Some(0x8000));
}

#[test]
fn a_literal_that_could_be_inline_prints_as_a_literal() {
    for text in ["s_add_u32 s0, s0, lit(0x0)", "s_addc_u32 s1, s1, lit(0xffffffff)"] {
        let decoded = instruction("gfx900", text);
        assert_eq!((decoded.size, decoded.display(&ISAS[1]).to_string()), (8, text.into()));
    }
}

#[test]
fn the_other_half_follows_the_generation_and_the_opcode() {
    for (target, text, select, rest) in [
        ("gfx700", "v_cvt_f16_f32 v0, v1", Select::Word0, Rest::Zero),
        ("gfx900", "v_add_u16 v0, v1, v2", Select::Word0, Rest::Zero),
        ("gfx900", "v_add_f16_e64 v0, v1, v2", Select::Word0, Rest::Zero),
        ("gfx900", "v_mad_legacy_u16 v0, v1, v2, v3", Select::Word0, Rest::Zero),
        ("gfx900", "v_mad_u16 v0, v1, v2, v3", Select::Word0, Rest::Preserve),
        ("gfx900", "v_mac_f16 v0, v1, v2", Select::Word0, Rest::Preserve),
        ("gfx900", "v_fma_f16 v0, v1, v2, v3 op_sel:[0,0,0,1]", Select::Word1, Rest::Preserve),
        ("gfx900", "v_mad_mixhi_f16 v0, v1, v2, v3", Select::Word1, Rest::Preserve),
        ("gfx1100", "v_add_f16 v10.h, v1.l, v2.l", Select::Word1, Rest::Preserve),
        ("gfx1100", "v_add_nc_u16 v10.l, v1.h, v2.l", Select::Word0, Rest::Preserve),
    ] {
        let dst = operation(target, text).dst;
        assert_eq!((dst.select, dst.rest), (select, rest), "{text}");
    }
}

#[test]
fn sources_select_their_halves() {
    let packed = operation("gfx900", "v_pk_add_f16 v0, v1, v2 op_sel:[1,0] op_sel_hi:[0,1]").src;
    assert_eq!((packed[0].select, packed[0].select_hi), (Select::Word1, Select::Word0));
    assert_eq!((packed[1].select, packed[1].select_hi), (Select::Word0, Select::Word1));
    let mixed = operation("gfx1100", "v_fma_mix_f32 v0, v1, v2, v3 op_sel:[1,0,0] op_sel_hi:[1,1,0]").src;
    let expected = [(Type::F16, Select::Word1), (Type::F16, Select::Word0), (Type::F32, Select::Whole)];
    assert_eq!([0, 1, 2].map(|index| (mixed[index].ty, mixed[index].select)), expected);
    assert_eq!(operation("gfx900", "v_mad_u32_u16 v0, v1, v2, v3 op_sel:[0,1,0,0]").src[1].select, Select::Word1);
    assert_eq!(operation("gfx1100", "v_dot2acc_f32_f16 v0, 1.0, v2").src[0].select_hi, Select::Word0);
}

#[test]
fn implicit_operands_are_explicit() {
    let vcc = Place::Scalar(scalar::VCC_LO);
    let accumulator = operation("gfx1100", "v_fmac_f16 v7.h, v1.l, v2.l").src[2];
    assert_eq!((accumulator.place, accumulator.select), (Place::Vgpr(7), Select::Word1));
    assert_eq!(operation("gfx700", "v_div_fmas_f32 v0, v1, v2, v3").src[3].place, vcc);
    assert_eq!(operation("gfx900", "s_addk_i32 s9, 1").src[0].place, Place::Scalar(9));
    assert_eq!(operation("gfx900", "v_cmpx_lt_u32 vcc, v0, v1").flag.place, vcc);
    assert_eq!(operation("gfx1100", "v_cmpx_lt_u32 v0, v1").flag.place, Place::None);
    let pair = instruction("gfx1100", "v_dual_fmac_f32 v4, v0, v1 :: v_dual_cndmask_b32 v7, v1, v2");
    assert_eq!((pair.operation.src[2].place, pair.dual.unwrap().src[2].place), (Place::Vgpr(4), vcc));
}

#[test]
fn offsets_are_in_bytes() {
    for (target, text, offsets) in [
        ("gfx700", "s_load_dword s0, s[2:3], 0x4", (16, 0)),
        ("gfx700", "s_load_dword s0, s[2:3], 0x40000000", (1 << 32, 0)),
        ("gfx900", "s_load_dword s0, s[2:3], -0x4", (-4, 0)),
        ("gfx700", "ds_read2_b32 v[0:1], v2 offset0:1 offset1:255", (4, 1020)),
        ("gfx900", "ds_write2_b64 v0, v[2:3], v[4:5] offset0:1 offset1:3", (8, 24)),
        ("gfx1100", "ds_load_2addr_stride64_b64 v[0:3], v4 offset0:1 offset1:3", (512, 1536)),
        ("gfx900", "ds_wrxchg2st64_rtn_b32 v[0:1], v2, v3, v4 offset1:2", (0, 512)),
    ] {
        let access = access(target, text);
        assert_eq!((access.offset, access.offset1), offsets, "{text}");
    }
    assert_eq!(instruction("gfx900", "back: s_branch back").branch_target(0x100), Some(0x100));
}

#[test]
fn an_atomic_has_a_result_only_with_glc() {
    let text = "buffer_atomic_cmpswap v[4:5], off, s[0:3], 0";
    assert!(!operation("gfx700", text).dst.is_present());
    let returning = operation("gfx700", &format!("{text} glc"));
    assert_eq!((returning.dst.place, returning.dst.dwords, returning.src[slot::DATA].dwords), (Place::Vgpr(4), 1, 2));
}

#[test]
fn counters_that_are_not_named_do_not_wait() {
    let none = WaitCounts::default();
    for isa in &ISAS {
        assert_eq!(
            operation(isa.name, "s_waitcnt lgkmcnt(3)").detail,
            Detail::Wait(WaitCounts { lgkm: Some(3), ..none })
        );
    }
    let stores = operation("gfx1100", "s_waitcnt_vscnt null, 0x2").detail;
    assert_eq!(stores, Detail::Wait(WaitCounts { vs: Some(2), ..none }));
}

#[test]
fn impossible_operands_are_errors() {
    for (words, expected) in [
        ([0xbe81_0102_u32, 0], "scalar registers are misaligned"),
        ([0x7ffe_2f00, 0], "an operand runs past the last VGPR"),
        ([0xbe80_007d, 0], "a scalar register does not exist"),
        ([0xd101_0000, 0xff], "this format takes no literal"),
        ([0x7e01_fe00, 0], "the opcode is unknown"),
    ] {
        let decoded = decode(&ISAS[1], 64, words.map(u32::to_le_bytes).as_flattened());
        assert_eq!(decoded, Err(DecodeError::Invalid { word: words[0], reason: expected }));
    }
}
