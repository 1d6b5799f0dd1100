//! Steps that access global memory in other ways than plain inputs and results do.

use crate::generate::builder::{Builder, Value};
use crate::generate::layout::{Arena, Domain, Sharing};
use crate::ir::{Flags, Op, Scalar, Type};

fn access_type(b: &mut Builder) -> Scalar {
    Scalar::Int(b.dice.weighted(&[(4, 32), (2, 64), (1, 16), (1, 8)]))
}

/// A load or a store whose constant offset is at the limit of an encoding.
pub fn far_access(b: &mut Builder) {
    let scalar = access_type(b);
    let (ty, bytes) = (Type::Scalar(scalar), scalar.bits() / 8);
    if b.dice.percent(50) {
        let value = b.variable(&ty, false);
        let (offset, record) = (b.output_offset(value), b.record(Arena::Output, Sharing::Owned));
        let address = b.far_offset(record, offset, bytes);
        b.store(value, address);
    } else {
        let sharing = if b.goes_scalar() { Sharing::Group } else { Sharing::Owned };
        let (offset, record) = (b.slot(Arena::Input, scalar, Domain::Any), b.record(Arena::Input, sharing));
        let address = b.far_offset(record, offset, bytes);
        let value = b.load(ty, address);
        b.offer(value);
    }
}

/// Loads or stores that must all happen, in order, even where one repeats another.
pub fn volatile_access(b: &mut Builder) {
    let scalar = access_type(b);
    let ty = Type::Scalar(scalar);
    let offset = b.slot(Arena::Cells, scalar, Domain::Any);
    let address = b.field(Arena::Cells, Sharing::Owned, offset);
    for _ in 0..b.dice.weighted(&[(3, 1), (1, 2)]) {
        if b.dice.percent(50) {
            let value = b.operand(&ty, false);
            b.store(value, address);
            b.flag_if(true, Flags::VOLATILE);
        } else {
            let value = b.load(ty.clone(), address);
            b.flag_if(true, Flags::VOLATILE);
            b.offer(value);
        }
    }
}

/// Overwrites part of a cell and reads a part back, in any widths, sometimes with less alignment than there is.
pub fn reload(b: &mut Builder) {
    let offset = b.slot(Arena::Cells, Scalar::Int(64), Domain::Any);
    let record = b.record(Arena::Cells, Sharing::Owned);
    let byte = b.dice.below(8);
    let part = |b: &mut Builder, record: Value| {
        let bytes = access_type(b).bits() / 8;
        (Type::int(bytes * 8), b.offset(record, (offset + byte / bytes * bytes).into(), false))
    };
    let (ty, address) = part(b, record);
    let value = b.variable(&ty, false);
    b.store(value, address);
    understate_alignment(b);
    let record = if b.dice.percent(65) { b.hidden_offset(record, 0) } else { record };
    let (ty, address) = part(b, record);
    let value = b.load(ty, address);
    understate_alignment(b);
    b.offer(value);
}

fn understate_alignment(b: &mut Builder) {
    let most = b.dice.weighted(&[(5, 8), (1, 4), (1, 2), (1, 1)]);
    if let Op::Load(access) | Op::Store(access) = &mut b.last().op {
        access.align = access.align.min(most);
    }
}
