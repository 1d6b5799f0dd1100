//! Lane ids, addresses, and the loads and stores that bring inputs in and results out.

use super::builder::{Builder, Invariant, Value};
use super::layout::{Arena, Domain, Parameter, Sharing};
use super::steps::MAX_TRIPS;
use crate::ir::{
    Access, BinaryOp, CastOp, Constant, Flags, Global, GlobalId, Intrinsic, Launch, Literal, Op, Operand, Scalar,
    Space, Type,
};

/// The first offsets that some encoding cannot hold: of scalar, buffer, flat and global accesses, old and new.
const OFFSET_LIMITS: &[i64] = &[1024, 2048, 2048, 4096, 4096, 4096, 8192, 1 << 16, 1 << 20, 1 << 23];

/// The most that the LDS may lose to the padding of one variable.
const LDS_PADDING: u64 = 16;

impl Builder<'_> {
    pub fn workitem(&mut self) -> Value {
        self.invariant(Invariant::Workitem, |b| {
            let id = b.call(Intrinsic::WorkitemIdX, &[], Type::I32);
            b.diverge(id)
        })
    }

    pub fn workgroup(&mut self) -> Value {
        self.invariant(Invariant::Workgroup, |b| b.call(Intrinsic::WorkgroupIdX, &[], Type::I32))
    }

    /// From the dispatch packet.
    pub fn group_size(&mut self) -> Value {
        self.invariant(Invariant::GroupSize, |b| {
            let packet = b.call(Intrinsic::DispatchPtr, &[], Type::pointer(Space::Constant));
            let field = b.offset(packet, 4, false);
            let size = b.emit(Op::Load(Access::plain(4)), &[field], Type::I16);
            b.cast(CastOp::ZExt, size, Type::I32)
        })
    }

    pub fn argument(&mut self, scalar: Scalar, domain: Domain) -> Value {
        self.parameter(Type::Scalar(scalar), Parameter::Scalar(scalar, domain))
    }

    /// The same as `Sharing::record`.
    pub fn record_index(&mut self, sharing: Sharing) -> Value {
        self.invariant(Invariant::RecordIndex(sharing), |b| match sharing {
            Sharing::Launch => b.literal(Type::I32, 0),
            Sharing::AcrossGroups => b.workitem(),
            Sharing::Group => {
                let group = b.workgroup();
                b.binary_with(BinaryOp::Mul, group, b.layout.group_limit.into())
            }
            Sharing::Owned | Sharing::AcrossWaves => {
                let (first, item) = (b.record_index(Sharing::Group), b.workitem());
                let item = if sharing == Sharing::Owned { item } else { b.binary_with(BinaryOp::And, item, 31) };
                b.binary(BinaryOp::Add, first, item)
            }
            Sharing::Neighbours(count) => {
                let lane = b.record_index(Sharing::Owned);
                b.binary_with(BinaryOp::And, lane, -i64::from(count))
            }
        })
    }

    pub fn record(&mut self, arena: Arena, sharing: Sharing) -> Value {
        if sharing == Sharing::Launch {
            return self.buffer(arena);
        }
        self.invariant(Invariant::Record(arena, sharing), |b| {
            let index = b.record_index(sharing);
            b.record_at(arena, index)
        })
    }

    pub fn record_at(&mut self, arena: Arena, index: Value) -> Value {
        let buffer = self.buffer(arena);
        let record = self.element(Type::Void, buffer, index, true);
        let id = self.last().id;
        self.unsized_records.push((id, arena));
        record
    }

    fn buffer(&mut self, arena: Arena) -> Value {
        let space = if arena == Arena::Input { self.style.input_space } else { Space::Global };
        self.invariant(Invariant::Buffer(arena), |b| b.parameter(Type::pointer(space), Parameter::Buffer(arena)))
    }

    /// `inside` says that both `base` and the result point into their object.
    pub fn element(&mut self, ty: Type, base: Value, index: Value, inside: bool) -> Value {
        let address = self.emit(Op::Gep(ty), &[base, index], self.ty(base));
        self.flag_if(inside && self.style.inbounds, Flags::INBOUNDS);
        address
    }

    pub fn offset(&mut self, base: Value, bytes: i64, inside: bool) -> Value {
        if bytes == 0 {
            return base;
        }
        let index = self.literal(Type::int(self.scalar(base).bits()), bytes);
        self.element(Type::I8, base, index, inside)
    }

    /// `base + bytes`, though the compiler cannot tell.
    pub fn hidden_offset(&mut self, base: Value, bytes: i64) -> Value {
        let bits = self.dice.pick(&[32, self.scalar(base).bits()]);
        let index = self.argument(Scalar::Int(bits), Domain::Fixed(bytes));
        self.element(Type::I8, base, index, false)
    }

    /// `base + bytes`, written with a constant offset that just fits an encoding or just does not. A hidden offset
    /// makes up the difference, so that the buffer can stay small.
    pub fn far_offset(&mut self, base: Value, bytes: u32, access_size: u32) -> Value {
        let limit = self.dice.pick(OFFSET_LIMITS) * self.dice.pick(&[1, 1, -1]);
        let constant = limit - i64::from(self.dice.pick(&[0, access_size]));
        let base = self.hidden_offset(base, i64::from(bytes) - constant);
        self.offset(base, constant, false)
    }

    /// The address of bytes in a record.
    pub fn field(&mut self, arena: Arena, sharing: Sharing, offset: u32) -> Value {
        let record = self.record(arena, sharing);
        self.offset(record, offset.into(), true)
    }

    /// A naturally aligned load, which may differ between lanes if it is flat or from the LDS.
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        let value = self.emit(Op::Load(Access::plain(ty.alignment() as u32)), &[address], ty);
        let Scalar::Pointer(Space::Global | Space::Constant) = self.scalar(address) else { return self.diverge(value) };
        value
    }

    pub fn store(&mut self, value: Value, address: Value) {
        let align = self.ty(value).alignment() as u32;
        self.emit(Op::Store(Access::plain(align)), &[value, address], Type::Void);
    }

    /// A new slot for a value of whole bytes, which lies anywhere in its word.
    pub fn slot(&mut self, arena: Arena, scalar: Scalar, domain: Domain) -> u32 {
        let bytes = Type::Scalar(scalar).alloc_size() as u32;
        let skew = if bytes < 4 { self.dice.below(4 / bytes) * bytes } else { 0 };
        self.layout.slot(arena, scalar, domain, skew)
    }

    /// Loads a new input of whole bytes.
    pub fn load_input(&mut self, scalar: Scalar, domain: Domain, sharing: Sharing) -> Value {
        let offset = self.slot(Arena::Input, scalar, domain);
        let address = self.field(Arena::Input, sharing, offset);
        self.load(Type::Scalar(scalar), address)
    }

    /// Extends a value to whole bytes, since a store leaves the other bits of its last byte open.
    pub fn storable(&mut self, value: Value) -> Value {
        match self.scalar(value).bits() {
            bits if bits % 8 == 0 => value,
            bits => {
                let wider = self.dice.pick(&[8, 32]).max(bits.next_power_of_two());
                self.resize(value, wider)
            }
        }
    }

    /// A new place in the output for a value of whole bytes.
    pub fn output_offset(&mut self, value: Value) -> u32 {
        let ty = self.ty(value);
        self.layout.reserve(Arena::Output, ty.store_size() as u32, ty.alignment() as u32)
    }

    /// Stores a value where nothing else goes. In a loop, the last one stays.
    pub fn observe(&mut self, value: Value) {
        let value = self.storable(value);
        let offset = self.output_offset(value);
        let address = self.field(Arena::Output, Sharing::Owned, offset);
        self.store(value, address);
    }

    /// Stores a value unchanged, in each trip of the loops around it to another place. That is the only way to judge
    /// one that the reference cannot predict.
    pub fn observe_each(&mut self, value: Value) {
        let mut ty = self.ty(value);
        let counters: Vec<Value> = self.loops().map(|around| around.counter).collect();
        let bytes = ty.store_size() as u32;
        let offset = self.layout.reserve(Arena::Output, bytes * MAX_TRIPS.pow(counters.len() as u32), bytes);
        let mut address = self.field(Arena::Output, Sharing::Owned, offset);
        for counter in counters {
            address = self.element(ty.clone(), address, counter, true);
            ty = Type::array(ty, MAX_TRIPS.into());
        }
        self.store(value, address);
    }

    /// Stores every value from `start` on in the pool that nothing has used, so that none is dead.
    pub fn observe_unused(&mut self, start: usize) {
        for index in start..self.pool.len() {
            if !self.is_used(self.pool[index]) {
                self.observe(self.pool[index]);
            }
        }
    }

    /// Ends a path through the kernel. Each stores something, so every launch has something to compare.
    pub fn store_results(&mut self) {
        if self.pool.iter().all(|&value| self.is_used(value)) {
            let value = self.variable(&Type::I32, false);
            self.observe(value);
        }
        self.observe_unused(0);
    }

    pub fn free_lds(&self) -> u32 {
        let used: u64 = self.globals.iter().map(|global| global.ty.alloc_size() + LDS_PADDING).sum();
        u64::from(Launch::MAX_LDS_BYTES).saturating_sub(used) as u32
    }

    /// A new array in the LDS, of at most `free_lds` bytes.
    pub fn lds_array(&mut self, element: Type, length: u32) -> Value {
        let id = GlobalId(self.globals.len() as u32);
        let align = self.dice.pick(&[element.alignment() as u32, LDS_PADDING as u32]);
        let ty = Type::array(element, length.into());
        self.globals.push(Global {
            name: format!("lds{}", id.0),
            initializer: Some(Constant::poison(ty.clone())),
            ty,
            space: Space::Local,
            align,
            is_constant: false,
            is_internal: true,
        });
        self.value(Operand::Constant(Constant { ty: Type::pointer(Space::Local), value: Literal::Global(id, 0) }))
    }
}
