//! Steps that go through the LDS, and barriers. Each has an array of its own, which it writes before it reads.

use crate::generate::builder::{Builder, Value};
use crate::generate::layout::{Arena, Domain, Sharing};
use crate::ir::{Atomicity, BinaryOp, Flags, Float, Intrinsic, Op, Ordering, Scalar, Scope, Type};

/// What one step may take: each lane's elements, 7 apart, of 8 bytes, and the offsets.
const LANE_BYTES: u32 = 56;
const OFFSET_BYTES: u32 = 10 << 10;

/// The largest offset that `ds_read2` and `ds_write2` encode, in elements or, as `st64`, in strides.
const MAX_OFFSET: u32 = 255;
const STRIDE: u32 = 64;

pub fn has_room(b: &Builder) -> bool {
    b.free_lds() >= b.layout.group_limit * LANE_BYTES + OFFSET_BYTES
}

pub fn may_exchange(b: &Builder) -> bool {
    has_room(b) && b.control_is_uniform()
}

/// Orders all memory accesses of the workgroup before it with all after it.
pub fn barrier(b: &mut Builder) {
    let scope = b.dice.weighted(&[(10, Scope::Workgroup), (1, Scope::Agent), (1, Scope::System)]);
    let fence = |b: &mut Builder, least: Ordering| {
        let ordering = b.dice.weighted(&[(6, least), (1, Ordering::AcqRel), (1, Ordering::SeqCst)]);
        b.emit(Op::Fence(Atomicity { ordering, scope, one_address_space: false }), &[], Type::Void);
    };
    fence(b, Ordering::Release);
    b.call(Intrinsic::SBarrier, &[], Type::Void);
    fence(b, Ordering::Acquire);
}

/// Keeps a loop's next trip from overwriting what other lanes have yet to read.
pub fn barrier_if_repeated(b: &mut Builder) {
    if b.loops().next().is_some() {
        barrier(b);
    }
}

/// Another workitem, mostly of another wave, which exists however small the workgroup is.
fn partner(b: &mut Builder) -> Value {
    let item = b.workitem();
    match b.dice.below(4) {
        0 => b.binary_with(BinaryOp::LShr, item, 1),
        1 => {
            let distance = b.dice.pick(&[1, 32, 64, 65]);
            let distance = b.literal(Type::I32, distance);
            b.call(Intrinsic::UsubSat, &[item, distance], Type::I32)
        }
        _ => {
            let (size, negated) = (b.group_size(), b.binary_with(BinaryOp::Xor, item, -1));
            b.binary(BinaryOp::Add, size, negated)
        }
    }
}

/// Each lane hands a value to another, through the LDS or through global memory.
pub fn exchange(b: &mut Builder) {
    let scalar = Scalar::Int(b.dice.weighted(&[(5, 32), (2, 64), (1, 16), (1, 8)]));
    let ty = Type::Scalar(scalar);
    let (value, partner) = (b.divergent(&ty), partner(b));
    let (own, other) = if b.dice.percent(20) {
        let offset = b.slot(Arena::Cells, scalar, Domain::Any);
        let first = b.record_index(Sharing::Group);
        let index = b.binary(BinaryOp::Add, first, partner);
        let other = b.record_at(Arena::Cells, index);
        (b.field(Arena::Cells, Sharing::Owned, offset), b.offset(other, offset.into(), true))
    } else {
        let (array, item) = (b.lds_array(ty.clone(), b.layout.group_limit), b.workitem());
        (b.element(ty.clone(), array, item, true), b.element(ty.clone(), array, partner, true))
    };
    b.store(value, own);
    barrier(b);
    let received = b.load(ty, other);
    barrier_if_repeated(b);
    b.offer(received);
}

/// Two elements for each lane, at the same two offsets from the lane's base.
struct Pair {
    element: Type,
    array: Value,
    /// The elements from one lane's base to the next.
    pitch: u32,
    /// In elements.
    offsets: [u32; 2],
}

/// A base, and the constant number of elements that must be added to it to get the lane's true one.
#[derive(Clone, Copy)]
struct View {
    base: Value,
    bias: u32,
}

impl Pair {
    fn new(b: &mut Builder, distance: u32) -> Pair {
        let element =
            b.dice.weighted(&[(9, Type::I32), (2, Type::F32), (4, Type::I64), (1, Type::float(Float::Double))]);
        let (bytes, lanes) = (element.alloc_size() as u32, b.layout.group_limit);
        let small = b.dice.between(1, 40);
        let first = if distance.is_multiple_of(STRIDE) {
            b.dice.weighted(&[(5, 0), (3, STRIDE), (1, 3 * STRIDE), (1, small)])
        } else {
            let last_fit = MAX_OFFSET.saturating_sub(distance);
            b.dice.weighted(&[(4, 0), (7, small), (2, last_fit), (1, last_fit + 1)])
        };
        // The farthest that `st64` reaches takes all of the LDS, which is slow to set up.
        let farthest = MAX_OFFSET * STRIDE;
        let offsets = if (farthest + lanes) * bytes <= b.free_lds() && b.dice.percent(4) {
            [0, farthest]
        } else {
            [first, first + distance]
        };
        // No lane's second element may be another's first.
        let distance = offsets[1] - offsets[0];
        let pitch = (1..).find(|pitch| distance % pitch != 0 || distance / pitch >= lanes).unwrap_or(1);
        let array = b.lds_array(element.clone(), (lanes - 1) * pitch + offsets[1] + 1);
        Pair { element, array, pitch, offsets }
    }

    fn view(&self, b: &mut Builder, item: Value) -> View {
        let row =
            if self.pitch == 1 { self.element.clone() } else { Type::array(self.element.clone(), self.pitch.into()) };
        View { base: b.element(row, self.array, item, true), bias: 0 }
    }

    /// The same elements, though the compiler cannot tell and so cannot forward a store. Its constant offsets are
    /// sometimes raised to either side of a limit.
    fn hidden(&self, b: &mut Builder, view: View) -> View {
        let limit = b.dice.weighted(&[
            (12, 0),
            (1, MAX_OFFSET),
            (1, MAX_OFFSET + 1),
            (1, MAX_OFFSET * STRIDE),
            (1, (MAX_OFFSET + 1) * STRIDE),
        ]);
        let bias = limit.saturating_sub(self.offsets[1]);
        View { base: b.hidden_offset(view.base, -i64::from(bias) * self.element.alloc_size() as i64), bias }
    }

    fn address(&self, b: &mut Builder, view: View, which: usize) -> Value {
        match view.bias + self.offsets[which] {
            0 => view.base,
            offset => {
                let index = b.literal(Type::I32, offset.into());
                b.element(self.element.clone(), view.base, index, view.bias == 0)
            }
        }
    }

    /// In either order.
    fn addresses(&self, b: &mut Builder, view: View) -> [Value; 2] {
        let first = usize::from(b.dice.percent(25));
        [self.address(b, view, first), self.address(b, view, 1 - first)]
    }

    /// Two views of the lane's own elements, which the compiler cannot match.
    fn own_views(&self, b: &mut Builder) -> [View; 2] {
        let item = b.workitem();
        let plain = self.view(b, item);
        let hidden = self.hidden(b, plain);
        b.dice.pick(&[[plain, hidden], [hidden, plain]])
    }

    fn values(&self, b: &mut Builder) -> [Value; 2] {
        let first = b.divergent(&self.element);
        [first, if b.dice.percent(8) { first } else { b.operand(&self.element, false) }]
    }

    fn write(&self, b: &mut Builder, view: View) {
        let (values, addresses) = (self.values(b), self.addresses(b, view));
        b.store(values[0], addresses[0]);
        b.store(values[1], addresses[1]);
    }

    fn read(&self, b: &mut Builder, view: View) {
        let values = self.addresses(b, view).map(|address| b.load(self.element.clone(), address));
        keep(b, &values);
    }
}

/// Stores what was read, apart, so that a swap shows.
fn keep(b: &mut Builder, values: &[Value]) {
    for &value in values {
        b.observe(value);
        b.pool.push(value);
    }
}

/// A distance that one instruction can span.
fn mergeable_distance(b: &mut Builder) -> u32 {
    let (small, any, strides) = (b.dice.between(2, 32), b.dice.between(2, MAX_OFFSET), b.dice.between(1, 8));
    b.dice.weighted(&[(1, 1), (7, small), (2, any), (1, MAX_OFFSET), (6, strides * STRIDE)])
}

/// Two stores and two loads that should become `ds_write2` and `ds_read2`.
pub fn pair(b: &mut Builder) {
    let distance = mergeable_distance(b);
    let pair = Pair::new(b, distance);
    if b.control_is_uniform() && b.dice.percent(35) {
        let (item, partner) = (b.workitem(), partner(b));
        let (own, other) = (pair.view(b, item), pair.view(b, partner));
        pair.write(b, own);
        barrier(b);
        pair.read(b, other);
        barrier_if_repeated(b);
    } else {
        let [written, read] = pair.own_views(b);
        pair.write(b, written);
        pair.read(b, read);
    }
}

/// Accesses that look like a pair, but must stay apart.
pub fn near_miss(b: &mut Builder) {
    let kind = b.dice.below(5);
    let distance = match kind {
        0 => b.dice.pick(&[MAX_OFFSET + 2, MAX_OFFSET + 3, 5 * STRIDE - 1, 5 * STRIDE + 1]),
        _ => mergeable_distance(b),
    };
    let pair = Pair::new(b, distance);
    let [written, read] = pair.own_views(b);
    let ty = pair.element.clone();
    if kind == 0 {
        // Too far apart.
        pair.write(b, written);
        return pair.read(b, read);
    }
    let values = pair.values(b);
    let (to, from) =
        ([0, 1].map(|which| pair.address(b, written, which)), [0, 1].map(|which| pair.address(b, read, which)));
    b.store(values[0], to[0]);
    // A load between the stores needs the first.
    let early = (kind == 1).then(|| b.load(ty.clone(), from[0]));
    b.store(values[1], to[1]);
    b.flag_if(kind == 2, Flags::VOLATILE);
    let first = early.unwrap_or_else(|| b.load(ty.clone(), from[0]));
    let second = match (kind, b.scalar(first)) {
        // Only the upper half, so width and alignment differ.
        (3, Scalar::Int(bits)) => {
            let half = b.offset(from[1], (bits / 16).into(), false);
            b.load(Type::int(bits / 2), half)
        }
        // A store between the loads changes the second.
        (3 | 4, _) => {
            b.store(first, to[1]);
            b.load(ty, from[1])
        }
        _ => b.load(ty, from[1]),
    };
    b.flag_if(kind == 2, Flags::VOLATILE);
    keep(b, &[first, second]);
}
