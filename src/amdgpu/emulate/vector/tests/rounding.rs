//! Rounding, checked on seeded values against `rustc_apfloat`, which shares no code with the host's arithmetic.

use super::Bench;
use crate::amdgpu::emulate::wave::MAX_LANES;
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

const WAVES: usize = 200;

/// Few bits set or few clear make ties and cancellations common, and the exponents favour both ends and the middle.
fn sample<F: Float>(rng: &mut fastrand::Rng) -> u64 {
    let fraction_bits = F::PRECISION - 1;
    let greatest = (1u64 << (F::BITS - F::PRECISION)) - 1;
    let sparse = rng.u64(..) & rng.u64(..) & rng.u64(..) & u64::MAX << rng.usize(..fraction_bits);
    let fraction = [sparse, !sparse, rng.u64(..)][rng.usize(..3)] % (1 << fraction_bits);
    let near = |centre: u64, rng: &mut fastrand::Rng| rng.u64(centre.saturating_sub(28)..=greatest.min(centre + 28));
    let exponent = [near(0, rng), near(greatest / 2, rng), near(greatest, rng), rng.u64(..=greatest)][rng.usize(..4)];
    u64::from(rng.bool()) << (F::BITS - 1) | exponent << fraction_bits | fraction
}

/// The sources are `v[2:3]`, `v[4:5]` and `v[6:7]`, or their low halves. Any NaN matches any other.
fn compare<R: Float>(text: &str, draw: impl Fn(&mut fastrand::Rng) -> [u64; 3], expected: impl Fn([u64; 3]) -> R) {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut bench = Bench::new("9", text);
    bench.set("vcc", "ffffffffffffffff");
    for _ in 0..WAVES {
        let operands: [[u64; 3]; MAX_LANES] = std::array::from_fn(|_| draw(&mut rng));
        for (lane, sources) in operands.iter().enumerate() {
            for (register, bits) in [2, 4, 6].into_iter().zip(sources) {
                bench.wave.vgprs[register][lane] = *bits as u32;
                bench.wave.vgprs[register + 1][lane] = (bits >> 32) as u32;
            }
        }
        bench.execute().unwrap();
        for (lane, sources) in operands.into_iter().enumerate() {
            let bits = bench.get(super::Location::LanePair(0, lane)) & u64::MAX >> (64 - R::BITS);
            let (actual, expected) = (of::<R>(bits), expected(sources));
            let agree = actual.bitwise_eq(expected) || actual.is_nan() && expected.is_nan();
            assert!(agree, "{text} of {sources:x?} is {:x}, not {bits:x}", expected.to_bits());
        }
    }
}

fn of<F: Float>(bits: u64) -> F {
    F::from_bits(bits.into())
}

fn floats<F: Float>(rng: &mut fastrand::Rng) -> [u64; 3] {
    [(); 3].map(|()| sample::<F>(rng))
}

fn fma<F: Float>(sources: [u64; 3]) -> F {
    let [a, b, c] = sources.map(of::<F>);
    a.mul_add(b, c).value
}

fn converted<From: FloatConvert<To>, To: Float>(x: From, round: Round) -> To {
    x.convert_r(round, &mut false).value
}

#[test]
fn arithmetic_rounds_to_nearest_even() {
    compare("v_add_f16 v0, v2, v4", floats::<Half>, |[a, b, _]| (of::<Half>(a) + of(b)).value);
    compare("v_sub_f16 v0, v2, v4", floats::<Half>, |[a, b, _]| (of::<Half>(a) - of(b)).value);
    compare("v_mul_f16 v0, v2, v4", floats::<Half>, |[a, b, _]| (of::<Half>(a) * of(b)).value);
    compare("v_fma_f16 v0, v2, v4, v6", floats::<Half>, fma::<Half>);
    compare("v_fma_f32 v0, v2, v4, v6", floats::<Single>, fma::<Single>);
    compare("v_fma_f64 v[0:1], v[2:3], v[4:5], v[6:7]", floats::<Double>, fma::<Double>);
    compare("v_rcp_f16 v0, v2", floats::<Half>, |[x, ..]| (of::<Half>(0x3c00) / of(x)).value);
    for (name, round) in [("floor", Round::TowardNegative), ("rndne", Round::NearestTiesToEven)] {
        let expected = |[x, ..]: [u64; 3]| of::<Half>(x).round_to_integral(round).value;
        compare(&format!("v_{name}_f16 v0, v2"), floats::<Half>, expected);
    }
}

#[test]
fn conversions_round_once() {
    let nearest = Round::NearestTiesToEven;
    compare::<Half>("v_cvt_f16_f32 v0, v2", floats::<Single>, |[x, ..]| converted(of::<Single>(x), nearest));
    compare::<Single>("v_cvt_f32_f16 v0, v2", floats::<Half>, |[x, ..]| converted(of::<Half>(x), nearest));
    compare::<Single>("v_cvt_f32_f64 v0, v[2:3]", floats::<Double>, |[x, ..]| converted(of::<Double>(x), nearest));
    let toward_zero = |[x, ..]: [u64; 3]| converted(of::<Single>(x), Round::TowardZero);
    compare::<Half>("v_cvt_pkrtz_f16_f32 v0, v2, v4", floats::<Single>, toward_zero);
    compare("v_cvt_f16_u16 v0, v2", floats::<Half>, |[n, ..]| Half::from_u128(n.into()).value);
    compare("v_cvt_f32_i32 v0, v2", floats::<Single>, |[n, ..]| Single::from_i128((n as i32).into()).value);
}

#[test]
fn ldexp_rounds_once() {
    fn check<F: Float>(text: &str) {
        let reach = 3 * F::MAX_EXP;
        let draw = |rng: &mut fastrand::Rng| [sample::<F>(rng), rng.i32(-reach..reach) as u64, 0];
        compare(text, draw, |[x, exponent, _]| of::<F>(x).scalbn(exponent as i32));
    }
    check::<Half>("v_ldexp_f16 v0, v2, v4");
    check::<Single>("v_ldexp_f32 v0, v2, v4");
    check::<Double>("v_ldexp_f64 v[0:1], v[2:3], v4");
}

#[test]
fn div_fmas_rounds_after_it_scales() {
    fn check<F: FloatConvert<Quad>>(text: &str, step: i32)
    where
        Quad: FloatConvert<F>,
    {
        compare::<F>(text, floats::<F>, |sources| {
            let [a, b, c] = sources.map(|bits| converted::<F, Quad>(of(bits), Round::TowardZero));
            // Rounding to odd in the wider format keeps the last rounding right.
            let sum = a.mul_add_r(b, c, Round::TowardZero);
            let odd = Quad::from_bits(sum.value.to_bits() | u128::from(sum.status == rustc_apfloat::Status::INEXACT));
            converted(odd.scalbn(if c.ilogb() > 0 { step } else { -step }), Round::NearestTiesToEven)
        });
    }
    check::<Single>("v_div_fmas_f32 v0, v2, v4, v6", 64);
    check::<Double>("v_div_fmas_f64 v[0:1], v[2:3], v[4:5], v[6:7]", 128);
}
