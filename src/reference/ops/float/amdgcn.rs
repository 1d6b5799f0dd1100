//! AMDGPU's float intrinsics, held to what the ISA manuals state and LLVM's constant folder does.

use super::arithmetic::{fused_multiply_add, maximum, minimum, round_toward_zero, two_sum};
use super::intervals::{corner_bounds, corners, on_one_stretch};
use super::table::{FUSED_RSQ_ERROR, unfused};
use super::{FloatRule, Point, Setting, is_extreme};
use crate::ir::{Flags, Float, Intrinsic};
use crate::reference::ops::Action;
use crate::reference::ops::neighbours::Origin;
use crate::reference::ops::site::Site;
use crate::reference::ops::steps::{INPUTS, elementwise, pair, poison_among, reason_among};
use crate::reference::ops::structure::total;
use crate::reference::value::format::{encode, round, step};
use crate::reference::value::{Lane, Loose, lanes};

pub(super) const SQRT: Point = point!(|f, [a, ..]| round(f, a.sqrt()));
pub(super) const EXP2: Point = point!(|f, [a, ..]| round(f, libm::exp2(a)));
pub(super) const LOG2: Point = point!(|f, [a, ..]| round(f, libm::log2(a)));

/// The stated error of the `double` reciprocal, square root and reciprocal square root, in ulps.
const DOUBLE_ERROR: Option<f64> = Some((1 << 29) as f64);

pub(super) fn prepare(site: &Site, setting: Setting) -> Option<Box<dyn Action>> {
    use Intrinsic::*;
    let rule = match site.intrinsic()? {
        Rcp => {
            let mut rule = approximate(setting, point!(|f, [a, ..]| round(f, 1.0 / a)), DOUBLE_ERROR);
            if site.context.neighbours.behind(site.instruction).contains(Origin::SQUARE_ROOT) {
                rule.setting.tolerance += FUSED_RSQ_ERROR * rule.setting.tolerance;
            }
            rule
        }
        Rsq => approximate(setting, point!(|f, [a, ..]| round(f, 1.0 / a.sqrt())), DOUBLE_ERROR),
        AmdgcnSqrt => approximate(setting, SQRT, DOUBLE_ERROR),
        AmdgcnLog => approximate(setting, LOG2, None),
        AmdgcnExp2 => approximate(setting, EXP2, None),
        AmdgcnSin | AmdgcnCos => FloatRule::open(setting),
        Fract => FloatRule::new(setting, |s, sets| {
            on_one_stretch(sets[0], f64::floor, |a| minimum(round(s.output, a - a.floor()), step(s.output, 1.0, false)))
        }),
        Fmed3 => FloatRule::new(setting, median),
        FmulLegacy => FloatRule::monotone(
            setting,
            point!(|f, [a, b, _]| if a == 0.0 || b == 0.0 { 0.0 } else { round(f, a * b) }),
        ),
        // With a zero factor the manual gives the addend itself, and LLVM adds +0 to it.
        FmaLegacy => FloatRule::new(setting, |s, sets| {
            corner_bounds(s.output, sets, |[a, b, c]| {
                if a == 0.0 || b == 0.0 { [c, c + 0.0] } else { [fused_multiply_add(s.output, a, b, c); 2] }
            })
        }),
        FmadFtz => FloatRule::new(setting.flushing(), unfused),
        CvtPkrtz => {
            let point = point!(|f, [a, ..]| round_toward_zero(f, a));
            return Some(pair(FloatRule::monotone(Setting { arity: 1, ..setting }, point)));
        }
        Fdot2 => return Some(dot_product(setting.flags, site.switch(3))),
        _ => return None,
    };
    Some(elementwise(site, rule))
}

/// A transcendental instruction. Those for `float` flush denormals in every mode.
pub(super) fn approximate(setting: Setting, point: Point, double_error: Option<f64>) -> FloatRule {
    match (setting.output, double_error) {
        (Float::Half, _) => FloatRule::monotone(setting.within(0.51), point),
        (Float::Single, _) => FloatRule::monotone(setting.within(1.0).flushing(), point),
        // Our own value may be a unit off here.
        (Float::Double, Some(ulps)) => FloatRule::monotone(setting.within(ulps + 1.0), point),
        _ => FloatRule::open(setting),
    }
}

/// Given a NaN, the hardware and each version of LLVM's folder pick different operands. Zeros tie either way.
fn median(setting: &Setting, sets @ &[a, b, c]: &[Loose; INPUTS]) -> Loose {
    let all = a.union(b).union(c);
    if all.nan {
        return all;
    }
    let result = corners(setting.output, sets, |[a, b, c]| maximum(minimum(a, b), minimum(maximum(a, b), c)));
    let occurs = |zero| sets.iter().any(|set| set.contains(zero));
    if occurs(0.0) && occurs(-0.0) { result.with_either_zero() } else { result }
}

/// `fdot2`. Its order and its rounding are not stated, so it is known only where neither matters.
fn dot_product(flags: Flags, clamp: bool) -> Box<dyn Action> {
    total(move |operands, result, active| {
        for lane in lanes(active) {
            let inputs = [(0, 0), (1, 0), (0, 1), (1, 1), (2, 0)].map(|(operand, at)| operands[operand][at].get(lane));
            let known = exact_dot_product(inputs).filter(|sum| !clamp || (0.0..=1.0).contains(sum));
            let value = match known {
                Some(sum) => Lane::Exact(encode(Float::Single, sum).into()),
                None if flags.intersects(Flags::NNAN | Flags::NINF) => Lane::Poison(reason_among(&inputs)),
                None => Lane::open(32, reason_among(&inputs)),
            };
            result[0].set(lane, poison_among(&inputs).unwrap_or(value));
        }
    })
}

/// The sum, if it is not zero, nothing is denormal, and no partial sum needs rounding.
fn exact_dot_product(inputs: [Lane; 5]) -> Option<f64> {
    let number = |index: usize, format| Loose::of(inputs[index], format).only().filter(|&x| !is_extreme(format, x));
    let product = |index| Some(number(index, Float::Half)? * number(index + 1, Float::Half)?);
    let (p, q, c) = (product(0)?, product(2)?, number(4, Float::Single)?);
    let add = |a, b| Some(two_sum(a, b)).filter(|&(sum, lost)| lost == 0.0 && round(Float::Single, sum) == sum);
    add(p, c).and(add(q, c))?;
    add(add(p, q)?.0, c).map(|(sum, _)| sum).filter(|&sum| sum != 0.0)
}
