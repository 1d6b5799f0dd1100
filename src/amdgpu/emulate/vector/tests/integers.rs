//! Integer results, worked out from the manuals.

use super::check;

#[test]
fn sums_wrap_or_saturate() {
    check(
        "9 | v_add_u32 v0, v1, v2
            v1=ffffffff v2=2 vcc=5 -> v0=1 vcc=5
        7 | v_add_i32 v0, vcc, v1, v2
            v1=ffffffff v2=2 -> v0=1 vcc=ffffffffffffffff
        9 | v_add_u32 v0, v1, v2 clamp
            v1=ffffffff v2=2 -> v0=ffffffff
        9 | v_subrev_u32 v0, v1, v2 clamp
            v1=3 v2=2 -> v0=0
            v1=2 v2=3 -> v0=1
        9 | v_add_i32 v0, v1, v2 clamp
            v1=7fffffff v2=1 -> v0=7fffffff
        11 | v_sub_nc_i32 v0, v1, v2 clamp
            v1=80000000 v2=1 -> v0=80000000
        9 11 | v_pk_add_i16 v0, v1, v2 clamp
            v1=80007fff v2=ffff0001 -> v0=80007fff
        9 11 | v_xad_u32 v0, v1, v2, v3
            v1=f0 v2=ff v3=1 -> v0=10
        9 11 | v_lshl_add_u32 v0, v1, v2, v3
            v1=3 v2=24 v3=1 -> v0=31
        9 11 | v_add_lshl_u32 v0, v1, v2, v3
            v1=3 v2=1 v3=24 -> v0=40",
    );
}

#[test]
fn carries_chain() {
    check(
        "9 | v_addc_co_u32 v0, vcc, v1, v2, vcc
            v1=5 v2=ffffffff vcc=1 -> v0@0=5 v0@1=4 vcc=ffffffffffffffff
            v1=ffffffff v2=0 vcc=2 -> v0@0=ffffffff v0@1=0 vcc=2
        9 | v_subb_co_u32 v0, s[0:1], v1, v2, s[2:3]
            v1=7 v2=7 s2=0 s3=1 -> v0@0=0 v0@32=ffffffff s0=0 s1=1
        7 | v_subbrev_u32 v0, vcc, v1, v2, vcc
            v1=1 v2=7 vcc=1 -> v0@0=5 v0@1=6 vcc=0
        9 | v_add_co_u32 v0, vcc, v1, v2
            v1=ffffffff v2=0 vcc=ff -> v0=ffffffff vcc=0
        11 | v_sub_co_u32 v0, s0, v1, v2 clamp
            v1=1 v2=2 s1=7 -> v0=0 s0=ffffffff s1=7",
    );
}

#[test]
fn products_take_the_bits_that_they_name() {
    check(
        "7 9 11 | v_mul_u32_u24 v0, v1, v2
            v1=ff800000 v2=1000002 -> v0=1000000
        7 9 11 | v_mul_i32_i24 v0, v1, v2
            v1=800000 v2=2 -> v0=ff000000
        7 9 11 | v_mul_hi_u32_u24 v0, v1, v2
            v1=ffffffff v2=ffffffff -> v0=ffff
        7 9 11 | v_mul_hi_i32_i24 v0, v1, v2
            v1=ffffff v2=1 -> v0=ffffffff
        7 9 11 | v_mul_hi_i32 v0, v1, v2
            v1=80000000 v2=4 -> v0=fffffffe
        9 11 | v_mad_i32_i24 v0, v1, v2, v3 clamp
            v1=800000 v2=800000 v3=ffffffff -> v0=7fffffff
        9 11 | v_mad_i32_i16 v0, v1, v2, v3
            v1=1ffff v2=3 v3=1 -> v0=fffffffe
        7 9 11w64 | v_mad_u64_u32 v[0:1], vcc, v2, v3, v[4:5]
            v2=ffffffff v3=ffffffff d4=200000000 -> d0=1 vcc=ffffffffffffffff
            v2=2 v3=3 d4=ffffffff -> d0=100000005 vcc=0
        7 9 11w64 | v_mad_i64_i32 v[0:1], vcc, v2, v3, v[4:5]
            v2=ffffffff v3=3 d4=1 -> d0=fffffffffffffffe",
    );
}

#[test]
fn orderings_follow_signedness() {
    check(
        "7 9 11 | v_med3_i32 v0, v1, v2, v3
            v1=ffffffff v2=5 v3=2 -> v0=2
        7 9 11 | v_med3_u32 v0, v1, v2, v3
            v1=ffffffff v2=5 v3=2 -> v0=5
        11 | v_minmax_i32 v0, v1, v2, v3
            v1=1 v2=5 v3=7 -> v0=7
        11 | v_maxmin_u32 v0, v1, v2, v3
            v1=1 v2=5 v3=7 -> v0=5
        7 9 11w64 | v_cmp_lt_i64 vcc, v[0:1], v[2:3]
            d0=8000000000000000 d2=1 -> vcc=ffffffffffffffff
        7 9 11w64 | v_cmp_le_u64 vcc, v[0:1], v[2:3]
            d0=100000000 d2=ffffffff d2@3=100000000 -> vcc=8",
    );
}

#[test]
fn counts_of_bits_wrap() {
    check(
        "7 9 11 | v_lshlrev_b32 v0, v1, v2
            v1=21 v2=3 -> v0=6
        7 | v_ashr_i64 v[0:1], v[2:3], v4
            d2=8000000000000000 v4=61 -> d0=ffffffffc0000000
        9 11 | v_pk_ashrrev_i16 v0, v1, v2
            v1=110004 v2=80008000 -> v0=c000f800
        7 9 11 | v_bfe_u32 v0, v1, v2, v3
            v1=abcd1234 v2=10 v3=8 -> v0=cd
            v1=abcd1234 v2=0 v3=20 -> v0=0
            v1=abcd1234 v2=1c v3=8 -> v0=a
        7 9 11 | v_bfe_i32 v0, v1, v2, v3
            v1=abcd1234 v2=10 v3=8 -> v0=ffffffcd
            v1=abcd1234 v2=8 v3=8 -> v0=12
            v1=ffffffff v2=0 v3=20 -> v0=0
            v1=abcd1234 v2=1c v3=8 -> v0=fffffffa
        7 9 11 | v_bfm_b32 v0, v1, v2
            v1=4 v2=28 -> v0=f00
        7 9 11 | v_alignbit_b32 v0, v1, v2, v3
            v1=11223344 v2=55667788 v3=24 -> v0=45566778",
    );
}

#[test]
fn the_manuals_known_errors_are_not_followed() {
    check(
        "7 9 11 | v_bcnt_u32_b32 v0, v1, v2
            v1=f1 v2=10 -> v0=15
        7 9 11 | v_sad_u32 v0, v1, v2, v3
            v1=1 v2=fffffff0 v3=2 -> v0=fffffff1
        7 9 11 | v_alignbyte_b32 v0, v1, v2, v3
            v1=11223344 v2=55667788 v3=5 -> v0=44556677",
    );
}

#[test]
fn searches_for_a_bit_give_minus_one_if_there_is_none() {
    check(
        "7 9 11 | v_ffbh_u32 v0, v1
            v1=0 -> v0=ffffffff
            v1=100000ff -> v0=3
        7 9 11 | v_ffbl_b32 v0, v1
            v1=0 -> v0=ffffffff
            v1=ffff0000 -> v0=10
        7 9 11 | v_ffbh_i32 v0, v1
            v1=0 -> v0=ffffffff
            v1=ffffffff -> v0=ffffffff
            v1=80000000 -> v0=1
            v1=0fffffff -> v0=4
            v1=fffffffe -> v0=1f",
    );
}

#[test]
fn bytes_are_shuffled_and_summed() {
    check(
        "9 11 | v_perm_b32 v0, v1, v2, v3
            v1=87060504 v2=03028100 v3=07040301 -> v0=87040381
            v1=87060504 v2=03028100 v3=0b0a0908 -> v0=ff0000ff
            v1=87060504 v2=03028100 v3=0c0dff0c -> v0=00ffff00
        7 9 11 | v_lerp_u8 v0, v1, v2, v3
            v1=ff010100 v2=ff020200 v3=01000101 -> v0=ff010200
        7 9 11 | v_sad_u8 v0, v1, v2, v3
            v1=ff000501 v2=00ff0102 v3=1000 -> v0=1203
        7 9 11 | v_sad_hi_u8 v0, v1, v2, v3
            v1=5 v2=2 v3=1 -> v0=30001
        7 9 11 | v_sad_u16 v0, v1, v2, v3
            v1=ffff0001 v2=00000003 v3=0 -> v0=10001
        7 9 11 | v_msad_u8 v0, v1, v2, v3
            v1=ff000501 v2=00ff0102 v3=0 -> v0=104
        7 9 11 | v_qsad_pk_u16_u8 v[0:1], v[2:3], v4, v[6:7]
            d2=0807060504030201 v4=0 d6=ffff000000000100 -> d0=00150012000e010a
        7 9 11 | v_mqsad_u32_u8 v[8:11], v[2:3], v4, v[12:15]
            d2=0807060504030201 v4=1 v12=10 v13=20 v14=30 v15=40 -> v8=10 v9=21 v10=32 v11=43
        11 | v_dot4_u32_u8 v0, v1, v2, v3
            v1=ff000102 v2=ff000304 v3=1 -> v0=fe0d
        11 | v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,0,0]
            v1=ff000000 v2=ff000000 v3=0 -> v0=ffffff01
        11 | v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,1,0] clamp
            v1=ff000000 v2=ff000000 v3=7fffffff -> v0=7fffffff
        11 | v_dot8_i32_iu4 v0, v1, v2, v3 neg_lo:[0,1,0]
            v1=f0000002 v2=80000003 v3=0 -> v0=ffffff8e",
    );
}
