//! Steps on pointers that may lead to several objects or to none, and on global variables.

use super::control::{choose, guarded};
use super::private::{element, touch};
use crate::generate::areas::Area;
use crate::generate::builder::{Builder, Value};
use crate::generate::layout::Sharing;
use crate::generate::places::MAX_ALIGN;
use crate::ir::{CastOp, Constant, Flags, Global, IntPredicate, Intrinsic, Literal, Scalar, Space, Type};

/// How far a pointer strays before a constant offset brings it back. From an object near the start of the LDS or of
/// the stack, that takes it out of its aperture.
const DETOURS: &[i64] = &[4, 16, 256, 2040, 2040, 4088, -4, -2048];

pub fn chosen(b: &mut Builder) {
    let first = b.any_space(2 * 32);
    let second = if b.dice.percent(30) { first } else { b.any_space(2 * 32) };
    chosen_from(b, [first, second]);
}

/// Accesses through a pointer to either of two areas.
pub fn chosen_from(b: &mut Builder, spaces: [Space; 2]) {
    let (element, length) = (element(b), b.dice.pick(&[1, 1, 2, 4]));
    let areas = spaces.map(|space| b.area(space, element, length));
    let is_flat = spaces[0] != spaces[1] || b.dice.percent(15);
    let starts = areas.map(|area| if is_flat { b.flat(area.start) } else { area.start });
    let uniform = b.dice.percent(50);
    let mut start = choose(b, uniform, starts);
    if b.dice.percent(if is_flat { 60 } else { 15 }) {
        let detour = b.dice.pick(DETOURS);
        let astray = b.hidden_offset(start, -detour);
        start = b.offset(astray, detour, false);
    }
    let either = Area { start, space: Space::Flat, align: areas[0].align.min(areas[1].align), element, length };
    let written =
        if length > 1 { touch(b, &either, true) } else { touch_once(b, &either, !spaces.contains(&Space::Global)) };
    if written {
        areas.iter().for_each(|area| b.observe_area(area));
    }
}

/// Returns whether it stored.
fn touch_once(b: &mut Builder, area: &Area, may_be_volatile: bool) -> bool {
    let (stores, is_volatile) = (b.dice.percent(35), may_be_volatile && b.dice.percent(50));
    let value = if stores { b.operand(&area.whole(), false) } else { b.load_at(area, 0, area.whole()) };
    if stores {
        b.store_at(area, 0, value);
    }
    b.flag_if(is_volatile, Flags::VOLATILE);
    if !stores {
        b.offer(value);
    }
    stores
}

/// Asks where a flat pointer leads, which may be nowhere, and follows it if it can.
pub fn tested(b: &mut Builder) {
    let space = b.any_space(4);
    let area = b.area(space, Scalar::Int(32), 1);
    let (target, null, uniform) = (b.flat(area.start), b.literal(Type::pointer(Space::Flat), 0), b.dice.percent(30));
    let pointer = choose(b, uniform, [target, null]);
    let narrowed = |b: &mut Builder| b.cast(CastOp::AddrSpaceCast, pointer, Type::pointer(space));
    let flag = match b.dice.below(4) {
        0 => b.call(Intrinsic::IsShared, &[pointer], Type::I1),
        1 => b.call(Intrinsic::IsPrivate, &[pointer], Type::I1),
        2 => {
            let narrowed = narrowed(b);
            b.compare(IntPredicate::Eq, narrowed, area.start)
        }
        _ => {
            let narrowed = narrowed(b);
            let again = b.flat(narrowed);
            b.compare(IntPredicate::Eq, again, null)
        }
    };
    let flag = b.diverge(flag);
    b.offer(flag);
    let exists = b.compare(IntPredicate::Ne, pointer, null);
    let exists = b.diverge(exists);
    guarded(b, exists, |b| {
        let start = if b.dice.percent(50) { narrowed(b) } else { pointer };
        let value = b.load_at(&Area { start, ..area }, 0, Type::I32);
        b.observe(value);
    });
}

fn define(b: &mut Builder, name: &str, space: Space, is_constant: bool, initializer: Constant) -> Value {
    let (ty, is_internal) = (initializer.ty.clone(), b.dice.percent(70));
    let initializer = Some(initializer);
    b.global(Global { name: name.into(), ty, space, align: MAX_ALIGN, initializer, is_constant, is_internal })
}

/// Looks values up in a constant array.
pub fn table(b: &mut Builder) {
    let (element, length) = (element(b), b.dice.pick(&[2, 3, 4, 7, 8, 16]));
    let member = Type::Scalar(element);
    let members = (0..length).map(|_| Constant::splat(member.clone(), b.constant_element(&member))).collect();
    let initializer = Constant { ty: Type::array(member, length.into()), value: Literal::Members(members) };
    let space = b.dice.pick(&[Space::Constant, Space::Constant, Space::Global]);
    let mut start = define(b, "table", space, true, initializer);
    if b.dice.percent(15) {
        start = b.flat(start);
    }
    touch(b, &Area { start, space: Space::Global, align: MAX_ALIGN, element, length }, false);
}

/// Each lane changes its own elements of a global variable.
pub fn variable(b: &mut Builder) {
    let element = element(b);
    let row = Type::array(Type::Scalar(element), 2);
    let rows = Type::array(row.clone(), b.layout.most_records().into());
    let (all, lane) =
        (define(b, "variable", Space::Global, false, Constant::zero(rows)), b.record_index(Sharing::Owned));
    let start = b.element(row, all, lane, true);
    // It may be internal, and then only what is copied out counts.
    let area = Area { start, space: Space::Flat, align: element.bits() / 4, element, length: 2 };
    let (value, address) = (b.divergent(&Type::Scalar(element)), b.any_element(&area, 2, false));
    b.store(value, address);
    b.observe_area(&area);
}
