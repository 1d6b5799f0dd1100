//! Steps with atomic operations and fences.
//!
//! A cell that one lane owns gives ordinary values. A contended one sees a single operation, in a scope that covers
//! all contenders, so its last value is known; what each lane got back is only stored.

use super::graphs::exit_value;
use super::lds::{self, barrier, barrier_if_repeated};
use crate::generate::builder::{Builder, Value};
use crate::generate::layout::{Arena, Domain, Sharing};
use crate::ir::{
    Access, AtomicOp, Atomicity, BinaryOp, CastOp, Float, Marker, Metadata, Op, Ordering, Scalar, Scope, Space, Type,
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Update(AtomicOp),
    CompareExchange,
    Load,
    Store,
}

/// Chooses what is done to a cell, and its type.
pub type Family = fn(&mut Builder) -> Plan;

#[derive(Clone)]
pub struct Plan {
    operation: Operation,
    ty: Type,
    /// Of the cell and of the operands.
    domain: Domain,
}

impl Plan {
    fn update(op: AtomicOp, ty: Type) -> Plan {
        Plan { operation: Operation::Update(op), ty, domain: Domain::Any }
    }

    /// What the launch stores for a value of the type.
    fn scalar(&self) -> Scalar {
        if let Type::Scalar(scalar) = self.ty { scalar } else { Scalar::Int(32) }
    }

    fn is_float(&self) -> bool {
        matches!(self.ty.scalar(), Some(Scalar::Float(_)))
    }

    fn input(&self, b: &mut Builder, uniform: bool) -> Value {
        let value = b.input(self.scalar(), self.domain, uniform);
        if b.ty(value) == self.ty { value } else { b.cast(CastOp::Bitcast, value, self.ty.clone()) }
    }

    fn operand(&self, b: &mut Builder) -> Value {
        let (ty, is_plain) = (&self.ty, !self.is_float() && matches!(self.domain, Domain::Any));
        match (b.dice.below(10), ty) {
            (0, Type::Scalar(_)) => b.constant(ty),
            (1 | 2, _) if is_plain => b.variable(ty, true),
            (1 | 2, _) => self.input(b, true),
            (3, Type::Scalar(_)) => exit_value(b, ty),
            // Sums of small whole numbers are exact in any order.
            (4..=6, Type::Scalar(_)) if self.is_float() && matches!(self.domain, Domain::Any) => {
                let whole = b.index(-4, 8, false);
                b.cast(CastOp::SiToFp, whole, ty.clone())
            }
            _ if is_plain => b.divergent(ty),
            _ => self.input(b, false),
        }
    }
}

/// Those of the operations that this LLVM has; each comes with its first version.
fn available(b: &mut Builder, operations: &[(u32, AtomicOp, u32)]) -> AtomicOp {
    let known: Vec<_> = operations.iter().filter(|row| b.llvm.since(row.2)).map(|row| (row.0, row.1)).collect();
    b.dice.weighted(&known)
}

pub fn extremum(b: &mut Builder) -> Plan {
    let op = b.dice.weighted(&[(5, AtomicOp::Max), (2, AtomicOp::UMax), (2, AtomicOp::Min), (1, AtomicOp::UMin)]);
    Plan::update(op, b.word_type())
}

/// From LLVM 16 on, bytes and halves become a loop on the word around them.
fn int_type(b: &mut Builder) -> Type {
    let narrow = u32::from(b.llvm.since(16));
    Type::int(b.dice.weighted(&[(8, 32), (4, 64), (narrow, 16), (narrow, 8)]))
}

pub fn integer(b: &mut Builder) -> Plan {
    use AtomicOp::*;
    let old = [(6, Add), (4, Sub), (2, And), (2, Or), (3, Xor), (2, Xchg), (1, Nand), (1, Max), (1, Min), (1, UMin)];
    let new = [(1, UIncWrap, 16), (1, UDecWrap, 16), (1, USubCond, 20), (1, USubSat, 20)];
    let op = available(b, &[&old.map(|(weight, op)| (weight, op, 0))[..], &new].concat());
    Plan::update(op, int_type(b))
}

pub fn float(b: &mut Builder) -> Plan {
    use AtomicOp::*;
    let op =
        available(b, &[(5, FAdd, 0), (2, FSub, 0), (3, FMax, 0), (3, FMin, 0), (1, FMaximum, 21), (1, FMinimum, 21)]);
    let half = Type::float(Float::Half);
    let packed = if b.llvm.since(19) { Type::Vector(Scalar::Float(Float::Half), 2) } else { Type::F32 };
    Plan::update(op, b.dice.weighted(&[(9, Type::F32), (4, Type::F64), (b.llvm.since(16).into(), half), (1, packed)]))
}

pub fn exchange(b: &mut Builder) -> Plan {
    let operation = b.dice.weighted(&[(2, Operation::CompareExchange), (1, Operation::Load), (1, Operation::Store)]);
    // With few values to choose from, a comparison often succeeds.
    let domain = if operation == Operation::CompareExchange { Domain::Identity } else { Domain::Any };
    Plan { operation, ty: int_type(b), domain }
}

fn atomicity(b: &mut Builder, orderings: &[Ordering], sharing: Sharing) -> Atomicity {
    Atomicity {
        ordering: b.dice.pick(orderings),
        scope: b.dice.pick(&Scope::ALL[scope_of(sharing) as usize..]),
        one_address_space: b.dice.percent(15),
    }
}

pub fn fence(b: &mut Builder) {
    let atomicity = atomicity(b, &Ordering::ALL[2..], Sharing::Owned);
    b.emit(Op::Fence(atomicity), &[], Type::Void);
}

/// Returns what the cell held, unless the operation is a store.
fn update(b: &mut Builder, plan: &Plan, address: Value, sharing: Sharing) -> Option<Value> {
    use Ordering::*;
    let ty = plan.ty.clone();
    let access = |b: &mut Builder, orderings: &[Ordering]| Access {
        align: plan.ty.alignment() as u32,
        atomicity: Some(atomicity(b, orderings, sharing)),
    };
    let old = match plan.operation {
        Operation::Update(op) => {
            let (operand, access) = (plan.operand(b), access(b, &Ordering::ALL[1..]));
            let old = b.emit(Op::AtomicRmw(op, access), &[address, operand], ty);
            if b.scalar(address) != Scalar::Pointer(Space::Local) {
                let flushes = (plan.is_float() && b.dice.percent(50)).then_some(Marker::IgnoreDenormalMode);
                b.last().metadata =
                    b.dice.weighted(PROMISES).iter().copied().chain(flushes).map(Metadata::Marker).collect();
            }
            old
        }
        Operation::CompareExchange => {
            let (expected, new, access) = (plan.operand(b), b.operand(&ty, false), access(b, &Ordering::ALL[1..]));
            let op = Op::CmpXchg { access, failure: b.dice.pick(&[Monotonic, Acquire, SeqCst]), weak: false };
            let both = b.emit(op, &[address, expected, new], Type::structure([ty.clone(), Type::I1]));
            let both = b.diverge(both);
            if b.dice.percent(60) {
                let success = b.emit(Op::ExtractValue(vec![1]), &[both], Type::I1);
                b.offer(success);
            }
            let old = b.emit(Op::ExtractValue(vec![0]), &[both], ty);
            b.observe(old);
            old
        }
        Operation::Load => {
            let access = access(b, &[Unordered, Monotonic, Acquire, SeqCst]);
            let old = b.emit(Op::Load(access), &[address], ty);
            b.observe(old);
            old
        }
        Operation::Store => {
            let (operand, access) = (plan.operand(b), access(b, &[Unordered, Monotonic, Release, SeqCst]));
            b.emit(Op::Store(access), &[operand, address], Type::Void);
            return None;
        }
    };
    Some(b.diverge(old))
}

/// A new cell in global memory, through a global or a flat pointer.
fn global_cell(b: &mut Builder, plan: &Plan, sharing: Sharing) -> Value {
    let scalar = plan.scalar();
    if b.dice.percent(50) {
        // Or most cells would have no constant offset.
        b.layout.reserve(Arena::Cells, 4, 4);
    }
    let offset = b.slot(Arena::Cells, scalar, plan.domain);
    match b.dice.below(10) {
        0..=2 => b.field(Arena::Cells, sharing, offset),
        3 => {
            let record = b.record(Arena::Cells, sharing);
            b.far_offset(record, offset, scalar.bits() / 8)
        }
        4 => {
            let address = b.field(Arena::Cells, sharing, offset);
            b.flat(address)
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

fn update_owned(b: &mut Builder, plan: &Plan, address: Value) {
    for _ in 0..b.dice.weighted(&[(4, 1), (1, 2)]) {
        match update(b, plan, address, Sharing::Owned).filter(|_| b.dice.percent(60)) {
            // Memory's own arithmetic may have flushed it, so it is not exact.
            Some(old) if plan.is_float() => b.observe(old),
            Some(old) => b.offer(old),
            None => {}
        }
    }
}

fn update_contended(b: &mut Builder, plan: &Plan, address: Value, sharing: Sharing) {
    if let Some(old) = update(b, plan, address, sharing).filter(|_| b.dice.percent(60)) {
        b.observe_each(old);
    }
}

pub fn owned(b: &mut Builder, family: Family) {
    let plan = family(b);
    let address = global_cell(b, &plan, Sharing::Owned);
    update_owned(b, &plan, address);
}

pub fn contended(b: &mut Builder, family: Family) {
    // A compare-and-swap loop may take a trip for each contender, so most cells have few.
    let sharing = b.dice.weighted(&[
        (3, Sharing::Neighbours(2)),
        (3, Sharing::Neighbours(4)),
        (1, Sharing::Neighbours(8)),
        (3, Sharing::AcrossWaves),
        (3, Sharing::AcrossGroups),
        (2, Sharing::Group),
        (1, Sharing::Launch),
    ]);
    let plan = family(b);
    contend(b, &plan, sharing);
}

fn contend(b: &mut Builder, plan: &Plan, sharing: Sharing) {
    // Only an update's result can be checked whatever the order.
    let sharing = if matches!(plan.operation, Operation::Update(_)) { sharing } else { Sharing::Owned };
    let address = global_cell(b, plan, sharing);
    update_contended(b, plan, address, sharing);
}

pub fn anywhere(b: &mut Builder, family: Family) {
    match b.dice.below(10) {
        0 | 1 if lds::has_room(b) => owned_in_lds(b, family),
        2 | 3 if lds::may_exchange(b) => contended_in_lds(b, family),
        0..=6 => owned(b, family),
        _ => contended(b, family),
    }
}

/// One address for a whole wave is what the atomic optimizer looks for. It combines the operands first, starting
/// from the operation's identity, and must know whether they are uniform.
pub fn of_a_wave(b: &mut Builder) {
    let family = b.dice.weighted::<Family>(&[(5, integer), (4, float), (1, extremum)]);
    let mut plan = family(b);
    if b.dice.percent(if plan.is_float() { 60 } else { 20 }) {
        plan.domain = Domain::Identity;
    }
    if lds::may_exchange(b) && b.dice.percent(40) {
        contend_in_lds(b, &plan, Sharing::Group);
    } else {
        contend(b, &plan, Sharing::Group);
    }
}

/// A new array in the LDS, and the lane's element of it, which has been given a value.
fn lds_cells(b: &mut Builder, plan: &Plan) -> (Value, Value) {
    let ty = &plan.ty;
    let is_plain = !plan.is_float() && matches!(plan.domain, Domain::Any);
    let (initial, item) = (if is_plain { b.operand(ty, false) } else { plan.input(b, false) }, b.workitem());
    let skipped = b.dice.pick(&[0, 0, 1, 100]);
    // A narrow atomic touches its whole word.
    let array = b.lds_aligned(8, Type::array(ty.clone(), (skipped + b.layout.group_limit).next_multiple_of(4).into()));
    let array = b.offset(array, i64::from(skipped) * ty.alloc_size() as i64, true);
    let own = b.element(ty.clone(), array, item, true);
    b.store(initial, own);
    (array, own)
}

pub fn owned_in_lds(b: &mut Builder, family: Family) {
    let plan = family(b);
    let (_, own) = lds_cells(b, &plan);
    let address = match b.dice.below(8) {
        0 => b.flat(own),
        // Some lanes' flat pointers lead to the LDS, and the others' to global memory.
        1 | 2 => {
            let offset = b.slot(Arena::Cells, plan.scalar(), plan.domain);
            let other = b.field(Arena::Cells, Sharing::Owned, offset);
            let (condition, local, other) = (b.branch_condition(false), b.flat(own), b.flat(other));
            b.select(condition, local, other)
        }
        _ => own,
    };
    update_owned(b, &plan, address);
    let last = b.load(plan.ty, own);
    b.observe(last);
}

pub fn contended_in_lds(b: &mut Builder, family: Family) {
    let plan = family(b);
    let sharing = b.dice.pick(&[Sharing::Neighbours(2), Sharing::Neighbours(4), Sharing::AcrossWaves, Sharing::Group]);
    contend_in_lds(b, &plan, if matches!(plan.operation, Operation::Update(_)) { sharing } else { Sharing::Owned });
}

fn contend_in_lds(b: &mut Builder, plan: &Plan, sharing: Sharing) {
    let (array, own) = lds_cells(b, plan);
    let address = match sharing {
        Sharing::Owned => own,
        Sharing::Group => array,
        _ => {
            let kept = if let Sharing::Neighbours(count) = sharing { -i64::from(count) } else { 31 };
            let item = b.workitem();
            let first = b.binary_with(BinaryOp::And, item, kept);
            b.element(plan.ty.clone(), array, first, true)
        }
    };
    barrier(b);
    update_contended(b, plan, address, sharing);
    barrier(b);
    let address = b.dice.pick(&[own, address]);
    let last = b.load(plan.ty.clone(), address);
    barrier_if_repeated(b);
    b.observe(last);
}
