//! AMDGPU's integer intrinsics.

use super::{Formula, IntRule, Width};
use crate::ir::{Intrinsic, low_mask, sign_extend};
use crate::reference::ops::Action;
use crate::reference::ops::site::Site;
use crate::reference::ops::steps::{Source, Step, Steps, elementwise, pair};

pub fn prepare(name: Intrinsic, site: &Site) -> Option<Box<dyn Action>> {
    use Intrinsic::*;
    let rule = |value| IntRule::new(Width::of(site), value);
    let value = match name {
        Ubfe => {
            formula!(|w, [a, offset, size]| w.lshr(a, offset % u128::from(w.bits())) & low_mask(size as u32 % w.bits()))
        }
        Sbfe => formula!(|w, [a, offset, size]| match size as u32 % w.bits() {
            0 => 0,
            size => sign_extend(w.ashr(a, offset % u128::from(w.bits())), size) as u128,
        }),
        Sffbh => formula!(|w, [a, ..]| match if w.negative(a) { a ^ w.ones() } else { a } {
            0 => w.ones(),
            differing => w.leading_zeros(differing).into(),
        }),
        Alignbyte => formula!(|_, [high, low, bytes]| (high << 32 | low) >> (bytes % 4 * 8)),
        Perm => formula!(|_, [high, low, selectors]| bytewise(|at| pick(high << 32 | low, field(selectors, 8, at)))),
        Lerp => formula!(|_, [a, b, up]| bytewise(|at| (field(a, 8, at) + field(b, 8, at) + field(up, 8, at) % 2) / 2)),
        SadU8 => formula!(|_, [a, b, sum]| sum + differences(a, b, 8, false)),
        SadHiU8 => formula!(|_, [a, b, sum]| sum + (differences(a, b, 8, false) << 16)),
        SadU16 => formula!(|_, [a, b, sum]| sum + differences(a, b, 16, false)),
        MsadU8 => formula!(|_, [a, b, sum]| sum + differences(a, b, 8, true)),
        MulI24 => formula!(|_, [a, b, _]| (sign_extend(a, 24) * sign_extend(b, 24)) as u128),
        MulU24 => formula!(|_, [a, b, _]| field(a, 24, 0) * field(b, 24, 0)),
        MulhiI24 => formula!(|_, [a, b, _]| ((sign_extend(a, 24) * sign_extend(b, 24)) >> 32) as u128),
        MulhiU24 => formula!(|_, [a, b, _]| (field(a, 24, 0) * field(b, 24, 0)) >> 32),
        CvtPkI16 => return Some(pair(rule(formula!(|w, [a, ..]| w.signed(a).clamp(-0x8000, 0x7fff) as u128)))),
        CvtPkU16 => return Some(pair(rule(formula!(|_, [a, ..]| a.min(0xffff))))),
        Sdot2 | Udot2 => return Some(dot2(name == Sdot2, site.switch(3))),
        Sdot4 => return Some(same_signs(site, true, formula!(|w, inputs| dot(w, inputs, 8, true)))),
        Sdot8 => return Some(same_signs(site, true, formula!(|w, inputs| dot(w, inputs, 4, true)))),
        Udot4 => return Some(same_signs(site, false, formula!(|w, inputs| dot(w, inputs, 8, false)))),
        Udot8 => return Some(same_signs(site, false, formula!(|w, inputs| dot(w, inputs, 4, false)))),
        Sudot4 => return Some(mixed_signs(site, formula!(|w, inputs| dot(w, inputs, 8, true)))),
        Sudot8 => return Some(mixed_signs(site, formula!(|w, inputs| dot(w, inputs, 4, true)))),
        _ => return None,
    };
    Some(elementwise(site, rule(value)))
}

/// Field number `index`, of `size` bits.
fn field(word: u128, size: u32, index: u32) -> u128 {
    word >> (size * index) & low_mask(size)
}

fn bytewise(byte: impl Fn(u32) -> u128) -> u128 {
    (0..4).map(|index| byte(index) << (8 * index)).sum()
}

/// The byte that a selector of `perm` stands for.
fn pick(bytes: u128, selector: u128) -> u128 {
    match selector as u32 {
        index @ 0..8 => field(bytes, 8, index),
        index @ 8..12 => (field(bytes, 16, index - 8) >> 15) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}

/// The sum of the fields' absolute differences. If `masked`, fields that are zero in `b` do not count.
fn differences(a: u128, b: u128, size: u32, masked: bool) -> u128 {
    let fields = (0..32 / size).map(|index| (field(a, size, index), field(b, size, index)));
    fields.filter(|&(_, b)| !masked || b != 0).map(|(a, b)| a.abs_diff(b)).sum()
}

fn extend(value: u128, size: u32, signed: bool) -> i128 {
    if signed { sign_extend(value, size) } else { value as i128 }
}

/// The switches of a dot product say: the first factors are signed, the second factors are, the sum is clamped.
fn products(width: Width, a: u128, b: u128, size: u32) -> i128 {
    let factor = |word, index, signed| extend(field(word, size, index), size, signed);
    let product = |index| factor(a, index, width.switches[0]) * factor(b, index, width.switches[1]);
    (0..width.bits() / size).map(product).sum()
}

fn finish(width: Width, sum: i128, signed: bool) -> u128 {
    let (least, greatest) = if signed { (i32::MIN.into(), i32::MAX.into()) } else { (0, u32::MAX.into()) };
    (if width.switches[2] { sum.clamp(least, greatest) } else { sum }) as u128
}

fn dot(width: Width, [a, b, sum]: [u128; 3], size: u32, signed: bool) -> u128 {
    finish(width, products(width, a, b, size) + extend(sum, 32, signed), signed)
}

fn same_signs(site: &Site, signed: bool, value: Formula) -> Box<dyn Action> {
    elementwise(site, IntRule::new(Width { switches: [signed, signed, site.switch(3)], ..Width::of(site) }, value))
}

fn mixed_signs(site: &Site, value: Formula) -> Box<dyn Action> {
    let width = Width { switches: [0, 2, 5].map(|operand| site.switch(operand)), ..Width::new([32; 3], 32) };
    let step = Step { rule: 0, inputs: [1, 3, 4].map(|operand| Source::Operand(operand, 0)), output: 0 };
    Box::new(Steps { rules: vec![Box::new(IntRule::new(width, value))], steps: vec![step] })
}

/// The factors come as vectors, so the sum takes two steps, and has 64 bits between them.
fn dot2(signed: bool, clamp: bool) -> Box<dyn Action> {
    let rule = |sum, result, value| {
        Box::new(IntRule::new(Width { switches: [signed, signed, clamp], ..Width::new([16, 16, sum], result) }, value))
    };
    let first = formula!(|w, [a, b, sum]| (products(w, a, b, 16) + extend(sum, 32, w.switches[0])) as u128);
    let second = formula!(|w, [a, b, sum]| finish(w, products(w, a, b, 16) + sign_extend(sum, 64), w.switches[0]));
    let step = |rule, sum| Step { rule, inputs: [Source::Operand(0, rule), Source::Operand(1, rule), sum], output: 0 };
    Box::new(Steps {
        rules: vec![rule(32, 64, first), rule(64, 32, second)],
        steps: vec![step(0, Source::Operand(2, 0)), step(1, Source::Accumulator)],
    })
}
