//! LLVM's float instructions and intrinsics, one entry each.

use super::arithmetic::*;
use super::denormals::Denormals;
use super::intervals::{corner_bounds, corners, widen};
use super::{FloatRule, Point, Setting, amdgcn, classify, convert, is_extreme, sign};
use crate::ir::{BinaryOp, CastOp, Flags, Intrinsic, Literal, Op};
use crate::reference::ops::Action;
use crate::reference::ops::neighbours::{Origin, is_algebraic};
use crate::reference::ops::site::Site;
use crate::reference::ops::steps::{INPUTS, elementwise};
use crate::reference::value::Loose;
use crate::reference::value::format::{decode, least_normal, round};

const ADD: Point = point!(|f, [a, b, _]| round(f, a + b));
const SUBTRACT: Point = point!(|f, [a, b, _]| round(f, a - b));
const MULTIPLY: Point = point!(|f, [a, b, _]| round(f, a * b));

/// What a reciprocal of a square root may be off by, in ulps, when it is computed in one approximate step.
pub const FUSED_RSQ_ERROR: f64 = 3.0;

pub fn prepare(site: &Site) -> Option<Box<dyn Action>> {
    let setting = Setting::of(site)?;
    if let Some(rule) = rewritten(site, setting).or_else(|| rule(&site.instruction.op, setting)) {
        return Some(elementwise(site, rule));
    }
    [sign::prepare, classify::prepare, convert::prepare, amdgcn::prepare]
        .iter()
        .find_map(|prepare| prepare(site, setting))
}

/// The rule that combines two elements in a reduction.
pub fn reduction_rule(site: &Site, op: &Op) -> Option<FloatRule> {
    let setting = Setting { arity: 2, ..Setting::of(site)? };
    let reassociated = setting.flags.contains(Flags::REASSOC)
        || site.context.neighbours.behind(site.instruction).contains(Origin::REASSOCIABLE);
    let plain = rule(op, setting)?;
    Some(match op {
        Op::Binary(_) if reassociated => FloatRule::open(setting),
        Op::Intrinsic(Intrinsic::Minnum) => {
            FloatRule { meaning: Some(|_, sets| in_any_order(sets, legacy_extremum(sets, minimum_number))), ..plain }
        }
        Op::Intrinsic(Intrinsic::Maxnum) => {
            FloatRule { meaning: Some(|_, sets| in_any_order(sets, legacy_extremum(sets, maximum_number))), ..plain }
        }
        _ => plain,
    })
}

/// In a reduction, a signalling NaN may swallow any other elements, depending on their order.
fn in_any_order(sets: &[Loose; INPUTS], result: Loose) -> Loose {
    if sets.iter().any(|set| set.signalling) { Loose::anything(result.format) } else { result }
}

/// The rule for an operation that the compiler may rewrite together with a neighbour, if this is one.
fn rewritten(site: &Site, setting: Setting) -> Option<FloatRule> {
    let (op, operands, neighbours) = (&site.instruction.op, &site.instruction.operands, &site.context.neighbours);
    let (behind, has) = (neighbours.behind(site.instruction), |flag| setting.flags.contains(flag));
    let two_in_one = matches!(op, Op::Intrinsic(Intrinsic::Fma | Intrinsic::Fmuladd));
    let reassociated = has(Flags::REASSOC) && (two_in_one || behind.contains(Origin::ALGEBRA))
        || behind.contains(Origin::REASSOCIABLE);
    let inverted =
        has(Flags::ARCP) && behind.contains(Origin::QUOTIENT) || behind.contains(Origin::RECIPROCAL_QUOTIENT);
    // `(x + x) + y` may become `fma(x, 2, y)`, and `(x + 1) * y` may become `fma(x, y, y)`.
    let doubles = || has(Flags::CONTRACT) && operands[0] == operands[1];
    let distributes = || neighbours.is_contracted_factor(site.instruction) && (0..2).any(|index| is_unit(site, index));
    match op {
        Op::Intrinsic(Intrinsic::VectorReduceFadd | Intrinsic::VectorReduceFmul) => None,
        _ if is_algebraic(op) && reassociated => Some(FloatRule::open(setting)),
        Op::Binary(BinaryOp::FMul | BinaryOp::FDiv) if inverted => Some(FloatRule::open(setting)),
        Op::Binary(BinaryOp::FDiv)
            if behind.contains(Origin::SQUARE_ROOT) && (has(Flags::CONTRACT) || has(Flags::ARCP)) =>
        {
            rule(op, Setting { tolerance: setting.tolerance + FUSED_RSQ_ERROR, ..setting })
        }
        Op::Binary(BinaryOp::FAdd) if doubles() => {
            Some(FloatRule::new(setting, |setting, sets| unrounded_sum(setting, sets, 1.0)))
        }
        Op::Binary(BinaryOp::FAdd) if distributes() => {
            Some(FloatRule::new(setting, |setting, sets| unrounded_sum(setting, sets, 1.0).with_either_zero()))
        }
        Op::Binary(BinaryOp::FSub) if distributes() => {
            Some(FloatRule::new(setting, |setting, sets| unrounded_sum(setting, sets, -1.0).with_either_zero()))
        }
        _ => None,
    }
}

/// Whether an operand is the constant 1 or -1, in its first element.
fn is_unit(site: &Site, index: usize) -> bool {
    let first = site.instruction.operands[index].constant().and_then(|constant| match &constant.value {
        Literal::Members(members) => members.first()?.bits(),
        _ => constant.bits(),
    });
    first.zip(site.format(index)).is_some_and(|(bits, format)| decode(format, bits as u64).abs() == 1.0)
}

fn unrounded_sum(setting: &Setting, sets: &[Loose; INPUTS], sign: f64) -> Loose {
    corner_bounds(setting.output, sets, |[a, b, _]| enclose_sum(setting.output, a, sign * b))
}

/// An operation's rule by its own flags alone.
///
/// A result that may be fused into its reader is given as the two numbers around its unrounded value. The reader
/// is monotone, so its interval then holds the fused result too.
pub(super) fn rule(op: &Op, setting: Setting) -> Option<FloatRule> {
    use {BinaryOp::*, Intrinsic::*};
    let has = |flag| setting.flags.intersects(flag);
    let (monotone, general) = (|point| FloatRule::monotone(setting, point), |meaning| FloatRule::new(setting, meaning));
    Some(match op {
        Op::Binary(FDiv | FRem) | Op::Intrinsic(Sqrt | Exp2 | Log2) if has(Flags::AFN) => FloatRule::open(setting),
        Op::Intrinsic(Exp | Exp10 | Log | Log10 | Sin | Cos | Pow | Powi) => FloatRule::open(setting),
        Op::Intrinsic(Exp2) => amdgcn::approximate(setting, amdgcn::EXP2, None),
        Op::Intrinsic(Log2) => amdgcn::approximate(setting, amdgcn::LOG2, None),

        Op::Binary(FAdd) => monotone(ADD),
        Op::Binary(FSub) => monotone(SUBTRACT),
        Op::Binary(FMul) if has(Flags::CONTRACT) => {
            general(|s, sets| corner_bounds(s.output, sets, |[a, b, _]| enclose_product(s.output, a, b)))
        }
        Op::Binary(FMul) => monotone(MULTIPLY),
        Op::Binary(FDiv) if has(Flags::ARCP) => general(by_reciprocal),
        Op::Binary(FDiv) => monotone(point!(|f, [a, b, _]| round(f, a / b))),
        Op::Binary(FRem) => general(remainder).with_shortcut(point!(|_, [a, b, _]| a % b)),
        Op::Intrinsic(Sqrt) => monotone(amdgcn::SQRT),
        Op::Intrinsic(Fma) => monotone(point!(|f, [a, b, c]| fused_multiply_add(f, a, b, c))),
        Op::Intrinsic(Fmuladd) => {
            general(|s, sets| fused(s, sets).union(unfused(s, sets))).with_shortcut(point!(|f, [a, b, c]| {
                let (product, fused) = (round(f, a * b), fused_multiply_add(f, a, b, c));
                let agree = fused.to_bits() == round(f, product + c).to_bits() && !is_extreme(f, product);
                if agree { fused } else { f64::NAN }
            }))
        }

        Op::Cast(CastOp::FpTrunc) if has(Flags::CONTRACT | Flags::AFN | Flags::REASSOC) => {
            general(|s, sets| corner_bounds(s.output, sets, |[a, ..]| enclose(s.output, a, 0.0)))
        }
        Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => monotone(point!(|f, [a, ..]| round(f, a))),
        Op::Intrinsic(Canonicalize) => canonicalize(setting),
        Op::Intrinsic(Floor) => monotone(point!(|_, [a, ..]| a.floor())),
        Op::Intrinsic(Ceil) => monotone(point!(|_, [a, ..]| a.ceil())),
        Op::Intrinsic(Trunc) => monotone(point!(|_, [a, ..]| a.trunc())),
        Op::Intrinsic(Round) => monotone(point!(|_, [a, ..]| a.round())),
        Op::Intrinsic(Rint | Nearbyint | Roundeven) => monotone(point!(|_, [a, ..]| a.round_ties_even())),

        Op::Intrinsic(Minimum) => monotone(point!(|_, [a, b, _]| minimum(a, b))),
        Op::Intrinsic(Maximum) => monotone(point!(|_, [a, b, _]| maximum(a, b))),
        Op::Intrinsic(Minimumnum) => monotone(point!(|_, [a, b, _]| minimum_number(a, b))),
        Op::Intrinsic(Maximumnum) => monotone(point!(|_, [a, b, _]| maximum_number(a, b))),
        Op::Intrinsic(Minnum) => general(|_, sets| legacy_extremum(sets, minimum_number))
            .with_shortcut(point!(|_, [a, b, _]| if a == b && a == 0.0 { f64::NAN } else { a.min(b) })),
        Op::Intrinsic(Maxnum) => general(|_, sets| legacy_extremum(sets, maximum_number))
            .with_shortcut(point!(|_, [a, b, _]| if a == b && a == 0.0 { f64::NAN } else { a.max(b) })),
        _ => return None,
    })
}

fn fused(setting: &Setting, sets: &[Loose; INPUTS]) -> Loose {
    corners(setting.output, sets, |[a, b, c]| fused_multiply_add(setting.output, a, b, c))
}

/// A product that is rounded, and perhaps flushed, before the sum.
pub(super) fn unfused(setting: &Setting, &[a, b, c]: &[Loose; INPUTS]) -> Loose {
    let (format, zero) = (setting.output, Loose::empty(setting.output).with(0.0));
    let product = between_steps(setting, corners(format, &[a, b, zero], |[a, b, _]| round(format, a * b)));
    corners(format, &[product, c, zero], |[product, c, _]| round(format, product + c))
}

/// A result as the next operation may see it.
fn between_steps(setting: &Setting, set: Loose) -> Loose {
    setting.denormals.0.widen_input(setting.denormals.1.widen_output(set))
}

/// `a / b`, or `a * (1 / b)` with a reciprocal that is as good as the hardware's.
fn by_reciprocal(setting: &Setting, sets @ &[a, b, zero]: &[Loose; INPUTS]) -> Loose {
    let format = setting.output;
    let reciprocal =
        widen(corners(format, &[b, zero, zero], |[b, ..]| round(format, 1.0 / b)), setting.tolerance.max(1.0));
    let product = corners(format, &[a, between_steps(setting, reciprocal), zero], |[a, b, _]| round(format, a * b));
    product.union(corners(format, sets, |[a, b, _]| round(format, a / b)))
}

fn remainder(setting: &Setting, sets: &[Loose; INPUTS]) -> Loose {
    let is_point = |set: &Loose| set.range.is_none_or(|(low, high)| low == high);
    if sets.iter().all(is_point) {
        corners(setting.output, sets, |[a, b, _]| a % b)
    } else {
        Loose::anything(setting.output)
    }
}

/// `minnum` or `maxnum`. LLVM's versions differ on whether -0 is below +0, and on whether a signalling NaN
/// gives a NaN or the other operand, so all of that is allowed.
fn legacy_extremum(sets: &[Loose; INPUTS], choose: fn(f64, f64) -> f64) -> Loose {
    let mut result = corners(sets[0].format, sets, |[a, b, _]| choose(a, b));
    result.nan |= sets[0].signalling || sets[1].signalling;
    let zeros_tie = [0.0, -0.0].into_iter().any(|zero| sets[0].contains(zero) && sets[1].contains(-zero));
    if zeros_tie { result.with_either_zero() } else { result }
}

fn canonicalize(setting: Setting) -> FloatRule {
    if setting.denormals != (Denormals::Flushed, Denormals::Flushed) {
        return FloatRule::monotone(setting, point!(|_, [a, ..]| a));
    }
    let flush = point!(|f, [a, ..]| if a.abs() < least_normal(f) { 0f64.copysign(a) } else { a });
    FloatRule::monotone(Setting { denormals: (Denormals::Kept, Denormals::Kept), ..setting }, flush)
}
