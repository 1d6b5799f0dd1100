//! Steps that move bytes in ways that the backend must split, merge or expand.

use crate::generate::areas::{Area, vector};
use crate::generate::builder::{Builder, Value};
use crate::generate::layout::{Arena, Sharing};
use crate::ir::{BinaryOp, CastOp, Intrinsic, Marker, Metadata, Scalar, Space, Type};

const WORD: Scalar = Scalar::Int(32);

/// Words in any space, at times behind a flat pointer.
fn words(b: &mut Builder, bytes: u32) -> Area {
    let space = b.any_space(bytes);
    let area = b.area(space, WORD, bytes.div_ceil(4));
    if b.dice.percent(15) { Area { start: b.flat(area.start), ..area } } else { area }
}

/// Words that are only read, which scalar loads can fetch if all lanes share them.
fn inputs(b: &mut Builder, bytes: u32) -> Area {
    let sharing = b.dice.pick(&[Sharing::Group, Sharing::Group, Sharing::Launch, Sharing::Owned]);
    b.noise(Arena::Input, sharing, WORD, bytes.div_ceil(4))
}

/// At times the same area through another pointer, and at times with less alignment than it has.
fn view(b: &mut Builder, area: &Area) -> Area {
    let seen =
        if b.dice.percent(if area.space == Space::Global { 15 } else { 60 }) { b.hidden_area(area) } else { *area };
    Area { align: seen.align.min(b.dice.weighted(&[(6, 16), (1, 4), (1, 2), (1, 1)])), ..seen }
}

/// Of whole bytes, and mostly of a size that no instruction has.
fn odd_type(b: &mut Builder) -> Type {
    if b.dice.percent(55) {
        return Type::int(8 * b.dice.between(2, 16));
    }
    let element = b.dice.pick(&[8, 8, 16, 16, 32, 32, 64]);
    let length = b.dice.pick(&[2, 3, 3, 4, 5, 6, 7, 9, 11, 12]);
    vector(Scalar::Int(element), length.min(384 / element))
}

/// Copies a value of an odd size to any offset in an area, so that the bytes on both sides show an overrun.
pub fn odd(b: &mut Builder) {
    let ty = odd_type(b);
    let bytes = ty.store_size() as u32;
    let skew = |b: &mut Builder| b.dice.weighted(&[(6, 0), (2, 4), (1, 1), (1, 2), (1, 3)]);
    let value = match ty {
        Type::Scalar(Scalar::Int(bits)) if b.dice.percent(55) => {
            let wide = b.load_noise(WORD, 4);
            let wide = b.cast(CastOp::Bitcast, wide, Type::int(128));
            b.resize(wide, bits)
        }
        _ => {
            let from = skew(b);
            let source = if b.dice.percent(50) { inputs(b, from + bytes) } else { words(b, from + bytes) };
            let source = view(b, &source);
            b.load_at(&source, from, ty)
        }
    };
    let to = skew(b);
    let target = words(b, to + bytes + 1);
    let seen = view(b, &target);
    b.store_at(&seen, to, value);
    b.observe_area(&target);
}

/// The offsets of neighbouring pieces: in any order, at times with a gap or of mixed sizes.
fn pieces(b: &mut Builder) -> Vec<(u32, Type)> {
    let (usual, mut end) = (b.dice.weighted(&[(5, 4), (2, 1), (2, 2), (1, 8)]), b.dice.pick(&[0, 0, 4, 8]));
    let mut pieces = Vec::new();
    for _ in 0..b.dice.weighted(&[(3, 2), (2, 3), (4, 4), (1, 6)]) {
        let bytes = if b.dice.percent(12) { b.dice.pick(&[1, 2, 4, 8]) } else { usual };
        end += if b.dice.percent(8) { usual } else { 0 };
        pieces.push((end, Type::int(8 * bytes)));
        end += bytes;
    }
    if b.dice.percent(40) {
        b.dice.generator().shuffle(&mut pieces);
    }
    pieces
}

/// Loads or stores that can become one, unless an access between them is in the way.
pub fn adjacent(b: &mut Builder) {
    let pieces = pieces(b);
    let bytes = pieces.iter().map(|(offset, ty)| offset + ty.store_size() as u32).max().unwrap_or(0);
    let (stores, is_input) = (b.dice.percent(50), b.dice.percent(40));
    let is_input = is_input && !stores;
    let area = if is_input { inputs(b, bytes) } else { words(b, bytes) };
    let seen = view(b, &area);
    let hint =
        b.dice.weighted(&[(8, None), (1, Some(Marker::NonTemporal)), (2, is_input.then_some(Marker::InvariantLoad))]);
    let obstacle = (!is_input && b.dice.percent(25)).then(|| b.dice.pick(&pieces));
    // Stores of one value's parts merge differently from those of unrelated values.
    let whole = (stores && b.dice.percent(40)).then(|| b.divergent(&Type::I64));
    let mut loaded = Vec::new();
    for (index, (offset, ty)) in pieces.into_iter().enumerate() {
        if let (1, Some((offset, ty))) = (index, &obstacle) {
            let value = b.operand(ty, false);
            b.store_at(&area, *offset, value);
        }
        if stores {
            let value = match whole {
                Some(whole) => {
                    let part = b.binary_with(BinaryOp::LShr, whole, (offset % 8 * 8).into());
                    b.resize(part, ty.store_size() as u32 * 8)
                }
                None => b.operand(&ty, false),
            };
            b.store_at(&seen, offset, value);
        } else {
            loaded.push((offset, b.load_at(&seen, offset, ty)));
        }
        b.last().metadata.extend(hint.map(Metadata::Marker));
    }
    if stores {
        b.observe_area(&area);
    } else if b.dice.percent(40) {
        assemble(b, &loaded);
    } else {
        loaded.into_iter().for_each(|(_, value)| b.offer(value));
    }
}

/// Puts loaded pieces together again, in memory's order or in the reverse.
fn assemble(b: &mut Builder, pieces: &[(u32, Value)]) {
    let (bits, reversed) = (b.dice.pick(&[32, 64]), b.dice.percent(25));
    let mut total = None;
    for &(offset, piece) in pieces {
        let width = b.scalar(piece).bits();
        let wide = if width < bits { b.cast(CastOp::ZExt, piece, Type::int(bits)) } else { b.resize(piece, bits) };
        let shift = if reversed { bits.saturating_sub(offset * 8 % bits + width) } else { offset * 8 % bits };
        let placed = b.binary_with(BinaryOp::Shl, wide, shift.into());
        total = Some(total.map_or(placed, |total| b.binary(BinaryOp::Or, total, placed)));
    }
    total.into_iter().for_each(|total| b.offer(total));
}

/// `memcpy`, `memmove` or `memset`. A variable length makes a loop.
pub fn intrinsic(b: &mut Builder) {
    let most = b.dice.pick(&[3, 4, 7, 8, 12, 15, 16, 17, 24, 31, 32, 40, 56]);
    let [from, to] = [(); 2].map(|()| b.dice.pick(&[0, 0, 0, 1, 2, 4, 7]));
    let target = words(b, from.max(to) + most + 1);
    let (is_constant, length_type) = (b.dice.percent(60), b.word_type());
    let length = if is_constant {
        b.literal(length_type, most.into())
    } else {
        let uniform = b.dice.percent(50);
        let length = b.index(0, most + 1, uniform);
        if length_type == Type::I32 { length } else { b.cast(CastOp::ZExt, length, length_type) }
    };
    let is_inline = is_constant && b.dice.percent(20);
    let (intrinsic, source) = match b.dice.below(7) {
        0 | 1 => (if is_inline { Intrinsic::MemsetInline } else { Intrinsic::Memset }, b.operand(&Type::I8, false)),
        2 | 3 => {
            let source = view(b, &target);
            (Intrinsic::Memmove, b.offset(source.start, from.into(), true))
        }
        _ => {
            let source = if b.dice.percent(30) { inputs(b, from + most) } else { words(b, from + most) };
            let source = b.offset(source.start, from.into(), true);
            (if is_inline { Intrinsic::MemcpyInline } else { Intrinsic::Memcpy }, source)
        }
    };
    let (destination, is_volatile) = (b.offset(target.start, to.into(), true), b.literal(Type::I1, 0));
    b.call(intrinsic, &[destination, source, length, is_volatile], Type::Void);
    b.observe_area(&target);
}
