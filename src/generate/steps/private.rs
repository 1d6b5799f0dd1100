//! Steps on arrays in private memory, which LLVM may move to registers or to the LDS, and on vectors used as arrays.

use crate::generate::areas::{Area, vector};
use crate::generate::builder::{Builder, Value};
use crate::generate::layout::Domain;
use crate::ir::{BlockId, Flags, Float, Intrinsic, Op, Scalar, Space, Type};

/// Frame offsets on both sides of what scratch instructions and inline constants can hold.
const FRAME_BYTES: &[u32] = &[64, 256, 1020, 2048, 4092, 4096, 4352];

pub fn element(b: &mut Builder) -> Scalar {
    let [half, single, double] = [Float::Half, Float::Single, Float::Double].map(Scalar::Float);
    let [byte, short, word, long] = [8, 16, 32, 64].map(Scalar::Int);
    b.dice.weighted(&[(12, word), (3, long), (3, short), (3, byte), (2, single), (1, double), (1, half)])
}

/// Loads and stores of elements, and of runs of them. Returns whether anything was stored.
pub fn touch(b: &mut Builder, area: &Area, may_write: bool) -> bool {
    let mut written = false;
    let is_volatile = area.space == Space::Private && b.dice.percent(15);
    for _ in 0..b.dice.weighted(&[(3, 1), (3, 2), (1, 3)]) {
        let run = b.dice.weighted(&[(8, 1), (1, 2), (1, 4)]).min(area.length);
        let uniform = b.dice.percent(35);
        let address = b.any_element(area, area.length - run + 1, uniform);
        let align = area.align_at(area.element_bytes());
        if may_write && b.dice.percent(45) {
            let value =
                if run == 1 { b.operand(&vector(area.element, 1), false) } else { b.load_noise(area.element, run) };
            b.store_aligned(align, value, address);
            b.flag_if(is_volatile, Flags::VOLATILE);
            written = true;
        } else {
            let value = b.load_aligned(align, vector(area.element, run), address);
            b.flag_if(is_volatile, Flags::VOLATILE);
            b.offer(value);
        }
    }
    written
}

pub fn array(b: &mut Builder) {
    let (element, length) = (element(b), b.dice.pick(&[2, 3, 4, 4, 4, 5, 6, 8, 8, 9, 16, 16]));
    let area = b.blank_area(Space::Private, element, length);
    let has_lifetime = b.dice.percent(20);
    let mark = |b: &mut Builder, marker| has_lifetime.then(|| b.call(marker, &[area.start], Type::Void));
    mark(b, Intrinsic::LifetimeStart);
    b.fill(&area);
    let view = if b.dice.percent(10) { Area { start: b.flat(area.start), ..area } } else { area };
    if touch(b, &view, true) {
        b.observe_area(&area);
    }
    mark(b, Intrinsic::LifetimeEnd);
}

/// A few elements at the far end of a large, over-aligned or dynamic allocation.
pub fn large_frame(b: &mut Builder) {
    let (element, skipped) = (element(b), b.dice.pick(FRAME_BYTES) & !7);
    let (bytes, align) = (skipped + 4 * element.bits() / 8, b.dice.weighted(&[(4, 8), (1, 64), (1, 256)]));
    let frame = if b.llvm.since(20) && b.dice.percent(15) {
        dynamic_alloca(b, bytes, align)
    } else {
        b.alloca(Type::array(Type::I8, bytes.into()), align)
    };
    let area =
        Area { start: b.offset(frame, skipped.into(), true), space: Space::Private, align: 8, element, length: 4 };
    b.fill(&area);
    let view = b.hidden_area(&area);
    if touch(b, &view, true) {
        b.observe_area(&area);
    }
}

fn dynamic_alloca(b: &mut Builder, least: u32, align: u32) -> Value {
    b.within(BlockId(0), |b| {
        let words = i64::from(least.div_ceil(4));
        let count = b.argument(Scalar::Int(32), Domain::Within(words, words + 8));
        b.emit(Op::Alloca { ty: Type::I32, align }, &[count], Type::pointer(Space::Private))
    })
}

/// A variable index into a vector that is too long for a chain of selects, so that registers are indexed.
pub fn indexed_vector(b: &mut Builder) {
    let element = b.dice.weighted(&[(5, Scalar::Int(32)), (1, Scalar::Int(64)), (1, Scalar::Float(Float::Single))]);
    let length = b.dice.pick(&[8, 9, 12, 16, 16, 16]);
    let (mut elements, uniform) = (b.load_noise(element, length), b.dice.percent(75));
    if b.dice.percent(40) {
        let (value, index) = (b.operand(&Type::Scalar(element), false), b.index(0, length, uniform));
        elements = b.emit(Op::InsertElement, &[elements, value, index], b.ty(elements));
        if b.dice.percent(50) {
            return b.observe(elements);
        }
    }
    let first = b.dice.pick(&[0, 0, 1, 3]);
    let index = b.index(first.into(), length - first, uniform);
    let value = b.emit(Op::ExtractElement, &[elements, index], Type::Scalar(element));
    b.offer(value);
}
