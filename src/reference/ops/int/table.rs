//! LLVM's integer instructions and intrinsics, one entry each.

use super::inexact::Spread::*;
use super::{Formula, IntRule, Width, amdgcn, fixed_point};
use crate::ir::{BinaryOp, CastOp, Flags, IntPredicate, Intrinsic, Op, low_mask, sign_extend};
use crate::reference::ops::Action;
use crate::reference::ops::site::Site;
use crate::reference::ops::steps::{elementwise, fieldwise};

const ADD: Formula = formula!(|_, [a, b, _]| a.wrapping_add(b));
const SUB: Formula = formula!(|_, [a, b, _]| a.wrapping_sub(b));
const MUL: Formula = formula!(|_, [a, b, _]| a.wrapping_mul(b));
const SAME: Formula = formula!(|_, [a, ..]| a);
const UADD_OVERFLOWS: Formula = formula!(|w, [a, b, _]| w.uadd_overflows(a, b));
const SADD_OVERFLOWS: Formula = formula!(|w, [a, b, _]| w.sadd_overflows(a, b));
const USUB_OVERFLOWS: Formula = formula!(|_, [a, b, _]| a < b);
const SSUB_OVERFLOWS: Formula = formula!(|w, [a, b, _]| w.ssub_overflows(a, b));
const UMUL_OVERFLOWS: Formula = formula!(|w, [a, b, _]| w.umul_overflows(a, b));
const SMUL_OVERFLOWS: Formula = formula!(|w, [a, b, _]| w.smul_overflows(a, b));
const SHIFTS_TOO_FAR: Formula = formula!(|w, [_, b, _]| b >= w.bits().into());
const SHIFTS_OUT_ONES: Formula = formula!(|w, [a, b, _]| w.shl(w.lshr(a, b), b) != a);
const IS_ZERO: Formula = formula!(|_, [a, ..]| a == 0);

pub fn prepare(site: &Site) -> Option<Box<dyn Action>> {
    let (width, flags) = (Width::of(site), site.instruction.flags);
    let rule = match site.instruction.op {
        Op::Binary(op) => binary(op, width, flags)?,
        Op::Cast(op) => cast(op, width, flags)?,
        Op::ICmp(predicate) => compare(predicate, width, flags),
        Op::Intrinsic(name) => match intrinsic(name, width, site.switch(1)) {
            Some(rule) => rule,
            None => return with_overflow(name, site).or_else(|| amdgcn::prepare(name, site)),
        },
        _ => return None,
    };
    Some(elementwise(site, rule))
}

/// The rule that combines two elements in a reduction.
pub fn reduction_rule(site: &Site, op: &Op) -> Option<IntRule> {
    let bits = site.result().bits();
    let width = Width::new([bits; 3], bits);
    match *op {
        Op::Binary(op) => binary(op, width, Flags::empty()),
        Op::Intrinsic(name) => intrinsic(name, width, false),
        _ => None,
    }
}

fn binary(op: BinaryOp, width: Width, flags: Flags) -> Option<IntRule> {
    let rule = |value| IntRule::new(width, value);
    let (nuw, nsw, exact) = (flags.contains(Flags::NUW), flags.contains(Flags::NSW), flags.contains(Flags::EXACT));
    let shift = |value| rule(value).spreading(Moved { amount: 1 }).poison_if(true, SHIFTS_TOO_FAR);
    let divide = |value| {
        rule(value).spreading(Division).undefined_if(formula!(|_, [_, b, _]| b == 0), "a divisor may be zero or poison")
    };
    let overflows = formula!(|w, [a, b, _]| a == w.sign() && b == w.ones());
    let divide_signed = |value| divide(value).undefined_if(overflows, "a signed division may overflow");
    Some(match op {
        BinaryOp::Add => rule(ADD).spreading(Sum).poison_if(nuw, UADD_OVERFLOWS).poison_if(nsw, SADD_OVERFLOWS),
        BinaryOp::Sub => rule(SUB).spreading(Sum).poison_if(nuw, USUB_OVERFLOWS).poison_if(nsw, SSUB_OVERFLOWS),
        BinaryOp::Mul => rule(MUL).spreading(Product).poison_if(nuw, UMUL_OVERFLOWS).poison_if(nsw, SMUL_OVERFLOWS),
        BinaryOp::UDiv => divide(formula!(|w, [a, b, _]| w.divide(a, b).0))
            .poison_if(exact, formula!(|w, [a, b, _]| w.divide(a, b).1 != 0)),
        BinaryOp::SDiv => divide_signed(formula!(|w, [a, b, _]| w.divide_signed(a, b).0))
            .poison_if(exact, formula!(|w, [a, b, _]| w.divide_signed(a, b).1 != 0)),
        BinaryOp::URem => divide(formula!(|w, [a, b, _]| w.divide(a, b).1)),
        BinaryOp::SRem => divide_signed(formula!(|w, [a, b, _]| w.divide_signed(a, b).1)),
        BinaryOp::Shl => shift(formula!(|w, [a, b, _]| w.shl(a, b)))
            .poison_if(nuw, formula!(|w, [a, b, _]| w.ushl_overflows(a, b)))
            .poison_if(nsw, formula!(|w, [a, b, _]| w.sshl_overflows(a, b))),
        BinaryOp::LShr => shift(formula!(|w, [a, b, _]| w.lshr(a, b))).poison_if(exact, SHIFTS_OUT_ONES),
        BinaryOp::AShr => shift(formula!(|w, [a, b, _]| w.ashr(a, b))).poison_if(exact, SHIFTS_OUT_ONES),
        BinaryOp::And => rule(formula!(|_, [a, b, _]| a & b)).spreading(And),
        BinaryOp::Or => rule(formula!(|_, [a, b, _]| a | b))
            .spreading(Or)
            .poison_if(flags.contains(Flags::DISJOINT), formula!(|_, [a, b, _]| a & b != 0)),
        BinaryOp::Xor => rule(formula!(|_, [a, b, _]| a ^ b)).spreading(Xor),
        BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv | BinaryOp::FRem => return None,
    })
}

fn cast(op: CastOp, width: Width, flags: Flags) -> Option<IntRule> {
    let resize = IntRule::new(width, SAME).spreading(Resized);
    let changes_signed_value = formula!(|w, [a, ..]| w.signed(a) != sign_extend(a, w.result));
    Some(match op {
        CastOp::Trunc => resize
            .poison_if(flags.contains(Flags::NUW), formula!(|w, [a, ..]| a > low_mask(w.result)))
            .poison_if(flags.contains(Flags::NSW), changes_signed_value),
        CastOp::ZExt => resize.poison_if(flags.contains(Flags::NNEG), formula!(|w, [a, ..]| w.negative(a))),
        CastOp::SExt => IntRule::new(width, formula!(|w, [a, ..]| w.signed(a) as u128)).spreading(Moved { amount: 1 }),
        CastOp::PtrToInt | CastOp::IntToPtr => resize,
        _ => return None,
    })
}

fn compare(predicate: IntPredicate, width: Width, flags: Flags) -> IntRule {
    let (unsigned, signed) = (Order { signed: false }, Order { signed: true });
    let (value, spread) = match predicate {
        IntPredicate::Eq => (formula!(|_, [a, b, _]| a == b), Equality),
        IntPredicate::Ne => (formula!(|_, [a, b, _]| a != b), Equality),
        IntPredicate::Ugt => (formula!(|_, [a, b, _]| a > b), unsigned),
        IntPredicate::Uge => (formula!(|_, [a, b, _]| a >= b), unsigned),
        IntPredicate::Ult => (formula!(|_, [a, b, _]| a < b), unsigned),
        IntPredicate::Ule => (formula!(|_, [a, b, _]| a <= b), unsigned),
        IntPredicate::Sgt => (formula!(|w, [a, b, _]| w.biased(a) > w.biased(b)), signed),
        IntPredicate::Sge => (formula!(|w, [a, b, _]| w.biased(a) >= w.biased(b)), signed),
        IntPredicate::Slt => (formula!(|w, [a, b, _]| w.biased(a) < w.biased(b)), signed),
        IntPredicate::Sle => (formula!(|w, [a, b, _]| w.biased(a) <= w.biased(b)), signed),
    };
    let signs_differ = formula!(|w, [a, b, _]| w.negative(a ^ b));
    IntRule::new(width, value).spreading(spread).poison_if(flags.contains(Flags::SAMESIGN), signs_differ)
}

/// `strict` is the second operand of `abs`, `ctlz` and `cttz`, which makes their edge case poison.
fn intrinsic(name: Intrinsic, width: Width, strict: bool) -> Option<IntRule> {
    use Intrinsic::*;
    let rule = |value| IntRule::new(width, value);
    let permute = |value| rule(value).spreading(Moved { amount: 2 });
    Some(match name {
        Abs => rule(formula!(|w, [a, ..]| w.magnitude(a))).poison_if(strict, formula!(|w, [a, ..]| a == w.sign())),
        Smax => rule(formula!(|w, [a, b, _]| w.biased(w.biased(a).max(w.biased(b))))),
        Smin => rule(formula!(|w, [a, b, _]| w.biased(w.biased(a).min(w.biased(b))))),
        Umax => rule(formula!(|_, [a, b, _]| a.max(b))).spreading(Rising),
        Umin => rule(formula!(|_, [a, b, _]| a.min(b))).spreading(Rising),
        Scmp => rule(formula!(|w, [a, b, _]| w.biased(a).cmp(&w.biased(b)) as i128 as u128)),
        Ucmp => rule(formula!(|_, [a, b, _]| a.cmp(&b) as i128 as u128)),
        Bitreverse => permute(formula!(|w, [a, ..]| a.reverse_bits() >> (128 - w.bits()))),
        Bswap => permute(formula!(|w, [a, ..]| a.swap_bytes() >> (128 - w.bits()))),
        Ctpop => rule(formula!(|_, [a, ..]| a.count_ones())),
        Ctlz => rule(formula!(|w, [a, ..]| w.leading_zeros(a))).poison_if(strict, IS_ZERO),
        Cttz => rule(formula!(|w, [a, ..]| a.trailing_zeros().min(w.bits()))).poison_if(strict, IS_ZERO),
        Fshl => permute(formula!(|w, [a, b, c]| w.funnel(a, b, w.divide(c, w.bits().into()).1))),
        Fshr => permute(formula!(|w, [a, b, c]| w.funnel(a, b, u128::from(w.bits()) - w.divide(c, w.bits().into()).1))),
        UaddSat => rule(formula!(|w, [a, b, _]| if w.uadd_overflows(a, b) { w.ones() } else { a.wrapping_add(b) })),
        UsubSat => rule(formula!(|_, [a, b, _]| a.saturating_sub(b))),
        SaddSat => rule(formula!(|w, [a, b, _]| w.saturate(w.sadd_overflows(a, b), a, a.wrapping_add(b)))),
        SsubSat => rule(formula!(|w, [a, b, _]| w.saturate(w.ssub_overflows(a, b), a, a.wrapping_sub(b)))),
        UshlSat => rule(formula!(|w, [a, b, _]| if w.ushl_overflows(a, b) { w.ones() } else { w.shl(a, b) }))
            .poison_if(true, SHIFTS_TOO_FAR),
        SshlSat => rule(formula!(|w, [a, b, _]| w.saturate(w.sshl_overflows(a, b), a, w.shl(a, b))))
            .poison_if(true, SHIFTS_TOO_FAR),
        SmulFix | UmulFix | SmulFixSat | UmulFixSat => {
            fixed_point::multiply(width, matches!(name, SmulFix | SmulFixSat), matches!(name, SmulFixSat | UmulFixSat))
        }
        _ => return None,
    })
}

fn with_overflow(name: Intrinsic, site: &Site) -> Option<Box<dyn Action>> {
    let (value, overflows) = match name {
        Intrinsic::SaddWithOverflow => (ADD, SADD_OVERFLOWS),
        Intrinsic::UaddWithOverflow => (ADD, UADD_OVERFLOWS),
        Intrinsic::SsubWithOverflow => (SUB, SSUB_OVERFLOWS),
        Intrinsic::UsubWithOverflow => (SUB, USUB_OVERFLOWS),
        Intrinsic::SmulWithOverflow => (MUL, SMUL_OVERFLOWS),
        Intrinsic::UmulWithOverflow => (MUL, UMUL_OVERFLOWS),
        _ => return None,
    };
    let width = Width::of(site);
    let (value, flag) = (IntRule::new(width, value), IntRule::new(Width { result: 1, ..width }, overflows));
    Some(fieldwise(site, vec![Box::new(value), Box::new(flag)]))
}
