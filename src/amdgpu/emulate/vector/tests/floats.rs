//! Float results under each mode, worked out from the manuals.

use super::{Bench, check};
use crate::amdgpu::emulate::Fault;

#[test]
fn the_division_helpers_scale_by_exponent_fields() {
    check(
        "7 9 11w64 | v_div_scale_f32 v0, vcc, v1, v1, v2
            v1=3.0 v2=5.0 vcc=1 -> v0=3.0 vcc=0
            v1=1.0 v2=6f800000 -> v0=5f800000 vcc=ffffffffffffffff
            v1=1.0 v2=6f000000 -> v0=1.0 vcc=0
            v1=7e800000 v2=7e800000 -> v0=5e800000 vcc=0
            v1=7e800000 v2=1.0 -> v0=5e800000 vcc=ffffffffffffffff
            v1=00400000 v2=00800000 -> v0=20000000 vcc=0
            v1=1.0 v2=0 -> v0=ffc00000
        7 9 11w64 | v_div_scale_f32 v0, vcc, v2, v1, v2
            v1=1.0 v2=0f800000 -> v0=2f800000 vcc=ffffffffffffffff
            v1=7e800000 v2=1.0 -> v0=1.0 vcc=ffffffffffffffff
        7 9 11w64 | v_div_fmas_f32 v0, v1, v2, v3
            v1=0 v2=0 v3=2.0 vcc=1 -> v0@0=60000000 v0@1=2.0
            v1=0 v2=0 v3=1.0 vcc=1 -> v0@0=1f800000
            v1=1 v2=1 v3=14800000 vcc=1 -> v0@0=1
            v1=0 v2=0 v3=14800000 vcc=1 -> v0@0=0
            v1=00400000 v2=4.0 v3=0 mode=3c0 -> v0=01000000
        7 9 11w64 | v_div_fmas_f64 v[0:1], v[2:3], v[4:5], v[6:7]
            d2=0 d4=0 d6=2.0 vcc=1 -> d0@0=4800000000000000
        7 9 11 | v_div_fixup_f32 v0, v1, v2, v3
            v1=7fc00000 v2=-0.25 v3=7f000000 -> v0=ff800000
            v1=2.0 v2=-1.0 v3=2.0 -> v0=-2.0
            v1=1.0 v2=0 v3=0 -> v0=ffc00000
            v1=1.0 v2=80000000 v3=1.0 -> v0=ff800000
            v1=1.0 v2=7f800000 v3=-1.0 -> v0=80000000
            v1=1.0 v2=1.0 v3=7f800001 -> v0=7fc00001",
    );
}

#[test]
fn approximate_results_move_with_the_bias_and_are_recorded() {
    check(
        "7 9 11 | v_rcp_iflag_f32 v0, v1
            v1=3.0 -> v0=3eaaaaab
            v1=3.0 bias=up -> v0=3eaaaaac
            v1=-3.0 bias=down -> v0=beaaaaaa
            v1=-2.0 bias=up -> v0=-0.5
            v1=0 bias=down -> v0=7f800000
        7 9 11 | v_mul_f32 v0, v1, v1
            v1=3.0 bias=up -> v0=9.0",
    );
    for (text, exec, recorded) in
        [("v_rcp_f32 v0, v1", "1", true), ("v_rcp_f32 v0, v1", "0", false), ("v_add_f32 v0, v1, v1", "1", false)]
    {
        let mut bench = Bench::new("9", text);
        bench.set("exec", exec);
        bench.execute().unwrap();
        assert_eq!(bench.wave.take_approximated().next(), recorded.then_some("v_rcp_f32"));
    }
}

#[test]
fn transcendentals_match_the_manuals_examples() {
    check(
        "7 9 11 | v_sqrt_f32 v0, v1
            v1=ff800000 -> v0=ffc00000
            v1=80000000 -> v0=80000000
        7 9 11 | v_rsq_f32 v0, v1
            v1=80000000 -> v0=ff800000
            v1=4.0 -> v0=0.5
        7 9 11 | v_log_f32 v0, v1
            v1=-1.0 -> v0=ffc00000
            v1=80000000 -> v0=ff800000
            v1=8.0 -> v0=3.0
        7 9 11 | v_exp_f32 v0, v1
            v1=ff800000 -> v0=0
            v1=3.0 -> v0=8.0
        9 11 | v_sin_f32 v0, v1
            v1=0.25 -> v0=1.0
            v1=0.875 -> v0=bf3504f3
            v1=80000000 -> v0=80000000
            v1=ff7fffff -> v0=0
            v1=7f800000 -> v0=ffc00000
        9 11 | v_cos_f32 v0, v1
            v1=0.25 -> v0=0
            v1=-0.5 -> v0=-1.0
            v1=ff7fffff -> v0=1.0
        9 | v_sin_f16 v0, v1
            v1=3400 -> v0=3c00
            v1=fc00 -> v0=fe00
        7 | v_rsq_clamp_f32 v0, v1
            v1=0 -> v0=7f7fffff
        7 | v_rcp_legacy_f32 v0, v1
            v1=0 -> v0=0",
    );
}

#[test]
fn each_format_flushes_inputs_and_outputs_by_its_own_bits() {
    check(
        "7 9 11 | v_mul_f32 v0, v1, v2
            v1=80400000 v2=4.0 -> v0=81000000
            v1=80400000 v2=4.0 mode=3e0 -> v0=80000000
            v1=80400000 v2=4.0 mode=310 -> v0=81000000
            v1=80800000 v2=0.5 mode=3d0 -> v0=80000000
            v1=80800000 v2=0.5 mode=320 -> v0=80400000
        7 9 11 | v_add_f64 v[0:1], v[2:3], v[2:3]
            d2=1 mode=3c0 -> d0=2
            d2=1 mode=330 -> d0=0
        9 11 | v_pk_add_f16 v0, v1, v1
            v1=80010001 mode=3c0 -> v0=80020002
            v1=80010001 mode=330 -> v0=80000000
        7 9 11w64 | v_cmp_eq_f32 vcc, 0, v1
            v1=1 -> vcc=0
            v1=1 mode=3c0 -> vcc=ffffffffffffffff",
    );
}

#[test]
fn some_opcodes_ignore_the_denormal_mode() {
    check(
        "7 9 | v_mad_f32 v0, v1, v2, v3
            v1=00400000 v2=4.0 v3=0 -> v0=0
            v1=00800000 v2=0.5 v3=00800000 -> v0=00800000
        7 9 11 | v_rcp_f32 v0, v1
            v1=00400000 -> v0=7f800000
            v1=7f000000 -> v0=0
        7 9 11 | v_sqrt_f32 v0, v1
            v1=00400000 -> v0=0
        9 11 | v_sin_f32 v0, v1
            v1=1 -> v0=6
        7 | v_max_f32 v0, v1, v1
            v1=1 mode=300 -> v0=1
        9 11 | v_max_f32 v0, v1, v1
            v1=1 mode=300 -> v0=0
        7 | v_cvt_f32_f16 v0, v1
            v1=1 mode=300 -> v0=33800000
        9 | v_cvt_f32_f16 v0, v1
            v1=1 mode=330 -> v0=0
        7 9 11w64 | v_cmp_class_f32 vcc, v1, v2
            v1=1 v2=80 mode=300 -> vcc=ffffffffffffffff
        7 9 11w64 | v_cndmask_b32 v0, v1, v1, vcc
            v1=1 mode=300 -> v0=1",
    );
}

/// (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, whose last term a rounded product loses.
#[test]
fn mad_rounds_twice_and_fma_once() {
    check(
        "7 9 | v_mad_f32 v0, v1, v1, -1.0
            v1=3f800800 -> v0=3a000000
        7 9 | v_mac_f32 v0, v1, v1
            v0=-1.0 v1=3f800800 -> v0=3a000000
        7 9 | v_madak_f32 v0, v1, v1, 0xbf800000
            v1=3f800800 -> v0=3a000000
        7 9 | v_madmk_f32 v0, v1, 0x3f800800, v2
            v1=3f800800 v2=-1.0 -> v0=3a000000
        7 9 11 | v_fma_f32 v0, v1, v1, -1.0
            v1=3f800800 -> v0=3a000400
        11 | v_fmac_f32 v0, v1, v1
            v0=-1.0 v1=3f800800 -> v0=3a000400",
    );
}

/// 1.5 * 683 is 1024.5, a tie, which an addend too small for a single must still break.
#[test]
fn a_half_fma_rounds_once_and_a_mixed_one_twice() {
    check(
        "9 | v_fma_f16 v0, v1, v2, v3
            v0=0 v1=3e00 v2=6156 v3=1 -> v0=6401
            v0=0 v1=3e00 v2=6156 v3=0 -> v0=6400
        11 | v_fma_mixlo_f16 v0, v1, v2, v3 op_sel_hi:[1,1,1]
            v0=0 v1=3e00 v2=6156 v3=1 -> v0=6400",
    );
}

#[test]
fn minimum_and_maximum_order_zeros_and_tell_nans_apart() {
    check(
        "7 9 11 | v_min_f32 v0, v1, v2
            v1=0 v2=80000000 -> v0=80000000
            v1=80000000 v2=0 -> v0=80000000
            v1=-1.0 v2=-2.0 -> v0=-2.0
            v1=7fc00000 v2=1.0 -> v0=1.0
            v1=1.0 v2=ffc00000 -> v0=1.0
            v1=1.0 v2=7f800001 -> v0=7fc00001
            v1=1.0 v2=7f800001 mode=1f0 -> v0=1.0
        7 9 11 | v_max_f64 v[0:1], v[2:3], v[4:5]
            d2=-0.0 d4=0.0 -> d0=0
            d2=7ff0000000000001 d4=1.0 -> d0=7ff8000000000001
        7 9 11 | v_mul_f32 v0, 1.0, v1
            v1=7f800001 -> v0=7fc00001
        7 9 11 | v_med3_f32 v0, v1, v2, v3
            v1=3.0 v2=1.0 v3=2.0 -> v0=2.0
            v1=3.0 v2=1.0 v3=7fc00000 -> v0=1.0
        7 | v_min_legacy_f32 v0, v1, v2
            v1=7fc00000 v2=1.0 -> v0=1.0
            v1=1.0 v2=7f800001 -> v0=7f800001
            v1=80000000 v2=0 -> v0=0
        7 | v_max_legacy_f32 v0, v1, v2
            v1=7fc00000 v2=1.0 -> v0=1.0
            v1=80000000 v2=0 -> v0=80000000
        7 9 11 | v_mul_legacy_f32 v0, v1, v2
            v1=80000000 v2=7f800000 -> v0=0",
    );
}

#[test]
fn output_modifiers_depend_on_the_mode() {
    check(
        "7 9 11 | v_add_f32 v0, v1, v1 mul:4
            v1=1.0 mode=100 -> v0=8.0
            v1=1.0 mode=300 -> v0=2.0
            v1=1.0 mode=120 -> v0=2.0
            v1=80000000 mode=100 -> v0=0
        7 9 11 | v_max_f32 v0, v1, v1 div:2
            v1=1.0 mode=100 -> v0=0.5
        7 9 11 | v_add_f32 v0, v1, v1 clamp
            v1=0.25 -> v0=0.5
            v1=2.0 -> v0=1.0
            v1=80000000 -> v0=0
            v1=7fc00000 -> v0=0
            v1=7fc00000 mode=2f0 -> v0=7fc00000
        9 11 | v_pk_max_f16 v0, v1, v1 clamp
            v1=bc004000 -> v0=00003c00",
    );
}

#[test]
fn conversions_to_integers_saturate() {
    check(
        "7 9 11 | v_cvt_i32_f32 v0, v1
            v1=-1.75 -> v0=ffffffff
            v1=4f000000 -> v0=7fffffff
            v1=ff800000 -> v0=80000000
            v1=ffc00000 -> v0=0
        7 9 11 | v_cvt_u32_f64 v0, v[2:3]
            d2=-1.0 -> v0=0
            d2=4294967294.9 -> v0=fffffffe
            d2=1.0e30 -> v0=ffffffff
        9 | v_cvt_i16_f16 v0, v1
            v1=fbff -> v0=8000
        7 9 11 | v_cvt_flr_i32_f32 v0, v1
            v1=-0.25 -> v0=ffffffff
        7 9 11 | v_cvt_rpi_i32_f32 v0, v1
            v1=-1.5 -> v0=ffffffff
            v1=2.5 -> v0=3
        7 9 11 | v_cvt_pk_i16_i32 v0, v1, v2
            v1=10000 v2=fffe0000 -> v0=80007fff
        7 9 11 | v_cvt_pknorm_i16_f32 v0, v1, v2
            v1=-2.0 v2=0.25 -> v0=20008001
        7 9 11 | v_cvt_pk_u8_f32 v0, v1, v2, v3
            v1=2.5 v2=5 v3=aabbccdd -> v0=aabb02dd
        9 | v_sat_pk_u8_i16 v0, v1
            v1=ffff0100 -> v0=00ff
        7 9 11 | v_cvt_pkrtz_f16_f32 v0, v1, -v2
            v1=3f803fff v2=1.0e10 -> v0=fbff3c01
        7 9 11 | v_cvt_f32_ubyte2 v0, v1
            v1=01fe0304 -> v0=254.0",
    );
}

#[test]
fn floats_are_taken_apart() {
    check(
        "7 9 11 | v_frexp_mant_f32 v0, v1
            v1=-12.0 -> v0=-0.75
            v1=3 -> v0=0.75
            v1=ff800000 -> v0=ff800000
        7 9 11 | v_frexp_exp_i32_f64 v0, v[2:3]
            d2=12.0 -> v0=4
            d2=1 -> v0=fffffbcf
            d2=0 -> v0=0
        9 | v_ldexp_f16 v0, v1, v2
            v1=3c00 v2=1ffff -> v0=3800
        7 9 11 | v_ldexp_f32 v0, v1, v2
            v1=1 v2=7fffffff -> v0=7f800000
            v1=1.5 v2=ffffff6b -> v0=2
        7 9 11 | v_fract_f32 v0, v1
            v1=-1.25 -> v0=0.75
            v1=-1.0e-20 -> v0=3f7fffff
        7 9 11 | v_rndne_f32 v0, v1
            v1=-0.5 -> v0=80000000
            v1=1.5 -> v0=2.0
            v1=7f800001 -> v0=7fc00001
        7 9 11 | v_trig_preop_f64 v[0:1], v[2:3], v4
            d2=1.0 v4=0 -> d0=3fe45f306dc9c882
            d2=1.0 v4=1 -> d0=3c94a7f09d5f47d4
            d2=1.0 v4=1f -> d0=0",
    );
}

#[test]
fn predicates_and_classes_cover_nans() {
    let operands = "v2=1.0 v1=1.0 v1@0=0.0 v1@2=2.0 v1@3=7fc00000 exec=f";
    for (predicate, accepted) in [("lt", 1), ("lg", 5), ("ge", 6), ("o", 7), ("u", 8), ("nge", 9), ("neq", 13)] {
        check(&format!("7 9 11w64 | v_cmp_{predicate}_f32 vcc, v1, v2 \n {operands} -> vcc={accepted:x}"));
    }
    let members = ["7c01", "fe00", "fc00", "8400", "83ff", "8000", "0", "1", "7bff", "7c00"];
    let lanes: String = members.iter().enumerate().map(|(lane, bits)| format!("v1@{lane}={bits} ")).collect();
    let cases: String = (0..10).map(|class| format!("\n{lanes} exec=3ff v2={0:x} -> vcc={0:x}", 1 << class)).collect();
    check(&format!("9 | v_cmp_class_f16 vcc, v1, v2 {cases}"));
}

#[test]
fn other_rounding_modes_are_not_guessed_at() {
    let mut bench = Bench::new("9", "v_cvt_f16_f32 v0, v1");
    bench.set("mode", "3f4");
    assert!(matches!(*bench.execute().unwrap_err(), Fault::NotModelled(_)));
}
