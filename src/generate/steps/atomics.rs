//! Steps that take an atomic maximum or minimum.
//!
//! A cell that one lane owns gives ordinary values. A contended one sees a single operation, in a scope that covers
//! all contenders, so its last value is known; what each lane got back is only stored.

use super::lds::{barrier, barrier_if_repeated};
use crate::generate::builder::{Builder, Value};
use crate::generate::layout::{Arena, Domain, Sharing};
use crate::ir::{
    Access, AtomicOp, Atomicity, BinaryOp, CastOp, Marker, Metadata, Op, Ordering, Scalar, Scope, Space, Type,
};

/// Constant offsets from a loaded pointer: none, small ones, and both sides of the encodings' limits.
const POINTER_OFFSETS: &[u32] = &[0, 8, 16, 40, 400, 400, 1000, 2040, 2048, 4088, 4088, 4096];

/// Which of these a global or flat atomic has decides whether it is native or becomes a compare-and-swap loop.
const PROMISES: &[(u32, &[Marker])] = &[
    (3, &[]),
    (2, &[Marker::NoFineGrainedMemory]),
    (1, &[Marker::NoRemoteMemory]),
    (4, &[Marker::NoFineGrainedMemory, Marker::NoRemoteMemory]),
];

/// The narrowest scope that covers the lanes.
fn scope_of(sharing: Sharing) -> Scope {
    match sharing {
        Sharing::Owned => Scope::SingleThread,
        Sharing::Neighbours(_) => Scope::Wavefront,
        Sharing::AcrossWaves | Sharing::Group => Scope::Workgroup,
        Sharing::AcrossGroups | Sharing::Launch => Scope::Agent,
    }
}

fn update(b: &mut Builder, ty: &Type, address: Value, sharing: Sharing) -> Value {
    let op = b.dice.weighted(&[(5, AtomicOp::Max), (2, AtomicOp::UMax), (2, AtomicOp::Min), (1, AtomicOp::UMin)]);
    let operand = match b.dice.below(8) {
        0 => b.constant(ty),
        1 | 2 => b.variable(ty, true),
        _ => b.divergent(ty),
    };
    let atomicity = Atomicity {
        ordering: b.dice.pick(&Ordering::ALL[1..]),
        scope: b.dice.pick(&Scope::ALL[scope_of(sharing) as usize..]),
        one_address_space: b.dice.percent(15),
    };
    let access = Access { align: ty.alignment() as u32, atomicity: Some(atomicity) };
    let old = b.emit(Op::AtomicRmw(op, access), &[address, operand], ty.clone());
    if b.scalar(address) != Scalar::Pointer(Space::Local) {
        b.last().metadata = b.dice.weighted(PROMISES).iter().copied().map(Metadata::Marker).collect();
    }
    b.diverge(old)
}

fn flat(b: &mut Builder, address: Value) -> Value {
    b.cast(CastOp::AddrSpaceCast, address, Type::pointer(Space::Flat))
}

/// A new cell in global memory, through a global or a flat pointer.
fn global_cell(b: &mut Builder, ty: &Type, sharing: Sharing) -> Value {
    let scalar = ty.scalar().expect("cells are integers");
    if b.dice.percent(50) {
        // Or most cells would have no constant offset.
        b.layout.reserve(Arena::Cells, 4, 4);
    }
    let offset = b.slot(Arena::Cells, scalar, Domain::Any);
    match b.dice.below(10) {
        0..=2 => b.field(Arena::Cells, sharing, offset),
        3 => {
            let record = b.record(Arena::Cells, sharing);
            b.far_offset(record, offset, scalar.bits() / 8)
        }
        4 => {
            let address = b.field(Arena::Cells, sharing, offset);
            flat(b, address)
        }
        // Only a loaded pointer stays flat: LLVM sees through a cast.
        route => {
            let space = if route < 8 { Space::Global } else { Space::Flat };
            let constant = b.dice.pick(POINTER_OFFSETS);
            let domain = Domain::Cell(sharing, offset as i32 - constant as i32);
            let holder = if matches!(sharing, Sharing::Group | Sharing::Launch) { sharing } else { Sharing::Owned };
            let pointer = b.load_input(Scalar::Pointer(space), domain, holder);
            b.offset(pointer, constant.into(), true)
        }
    }
}

fn update_owned(b: &mut Builder, ty: &Type, address: Value) {
    for _ in 0..b.dice.weighted(&[(4, 1), (1, 2)]) {
        let old = update(b, ty, address, Sharing::Owned);
        if b.dice.percent(60) {
            b.offer(old);
        }
    }
}

fn update_contended(b: &mut Builder, ty: &Type, address: Value, sharing: Sharing) {
    let old = update(b, ty, address, sharing);
    if b.dice.percent(60) {
        b.observe_each(old);
    }
}

pub fn owned(b: &mut Builder) {
    let ty = b.word_type();
    let address = global_cell(b, &ty, Sharing::Owned);
    update_owned(b, &ty, address);
}

pub fn contended(b: &mut Builder) {
    let ty = b.word_type();
    // A compare-and-swap loop may take a trip for each contender, so most cells have few. One address for a whole
    // wave is what the atomic optimizer looks for.
    let sharing = b.dice.weighted(&[
        (3, Sharing::Neighbours(2)),
        (3, Sharing::Neighbours(4)),
        (1, Sharing::Neighbours(8)),
        (3, Sharing::AcrossWaves),
        (3, Sharing::AcrossGroups),
        (2, Sharing::Group),
        (1, Sharing::Launch),
    ]);
    let address = global_cell(b, &ty, sharing);
    update_contended(b, &ty, address, sharing);
}

/// A new array in the LDS, and the lane's element of it, which has been given a value.
fn lds_cells(b: &mut Builder, ty: &Type) -> (Value, Value) {
    let (initial, item) = (b.operand(ty, false), b.workitem());
    let skipped = b.dice.pick(&[0, 0, 1, 100]);
    let array = b.lds_array(ty.clone(), skipped + b.layout.group_limit);
    let array = b.offset(array, i64::from(skipped) * ty.alloc_size() as i64, true);
    let own = b.element(ty.clone(), array, item, true);
    b.store(initial, own);
    (array, own)
}

pub fn owned_in_lds(b: &mut Builder) {
    let ty = b.word_type();
    let (_, own) = lds_cells(b, &ty);
    let address = match b.dice.below(8) {
        0 => flat(b, own),
        // Some lanes' flat pointers lead to the LDS, and the others' to global memory.
        1 | 2 => {
            let offset = b.slot(Arena::Cells, ty.scalar().expect("cells are integers"), Domain::Any);
            let global = b.field(Arena::Cells, Sharing::Owned, offset);
            let (condition, local, global) = (b.branch_condition(false), flat(b, own), flat(b, global));
            b.select(condition, local, global)
        }
        _ => own,
    };
    update_owned(b, &ty, address);
    let last = b.load(ty, own);
    b.observe(last);
}

pub fn contended_in_lds(b: &mut Builder) {
    let ty = b.word_type();
    let (array, own) = lds_cells(b, &ty);
    let sharing = b.dice.pick(&[Sharing::Neighbours(2), Sharing::Neighbours(4), Sharing::AcrossWaves, Sharing::Group]);
    let address = match sharing {
        Sharing::Group => array,
        _ => {
            let kept = if let Sharing::Neighbours(count) = sharing { -i64::from(count) } else { 31 };
            let item = b.workitem();
            let first = b.binary_with(BinaryOp::And, item, kept);
            b.element(ty.clone(), array, first, true)
        }
    };
    barrier(b);
    update_contended(b, &ty, address, sharing);
    barrier(b);
    let address = b.dice.pick(&[own, address]);
    let last = b.load(ty, address);
    barrier_if_repeated(b);
    b.observe(last);
}
