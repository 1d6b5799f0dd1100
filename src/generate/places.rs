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

/// No record or area is aligned further, however large the vectors in it.
pub const MAX_ALIGN: u32 = 16;

pub const WORKITEM_IDS: [Intrinsic; 3] = [Intrinsic::WorkitemIdX, Intrinsic::WorkitemIdY, Intrinsic::WorkitemIdZ];
pub const WORKGROUP_IDS: [Intrinsic; 3] = [Intrinsic::WorkgroupIdX, Intrinsic::WorkgroupIdY, Intrinsic::WorkgroupIdZ];

pub fn alignment(ty: &Type) -> u32 {
    (ty.alignment() as u32).min(MAX_ALIGN)
}

impl Builder<'_> {
    /// The lane's index in its workgroup.
    pub fn workitem(&mut self) -> Value {
        self.invariant(Invariant::Workitem, |b| {
            let last = b.layout.axes as usize - 1;
            let mut index = b.call(WORKITEM_IDS[last], &[], Type::I32);
            for axis in (0..last).rev() {
                let (side, id) = (b.group_side(axis), b.call(WORKITEM_IDS[axis], &[], Type::I32));
                let before = b.binary(BinaryOp::Mul, index, side);
                index = b.binary(BinaryOp::Add, before, id);
            }
            b.diverge(index)
        })
    }

    /// The workgroups of a launch lie along one axis, so the other ids are zero.
    pub fn workgroup(&mut self) -> Value {
        self.invariant(Invariant::Workgroup, |b| {
            b.over_axes(BinaryOp::Add, |b, axis| b.call(WORKGROUP_IDS[axis], &[], Type::I32))
        })
    }

    pub fn group_size(&mut self) -> Value {
        self.invariant(Invariant::GroupSize, |b| b.over_axes(BinaryOp::Mul, Self::group_side))
    }

    fn over_axes(&mut self, op: BinaryOp, term: impl Fn(&mut Self, usize) -> Value) -> Value {
        let first = term(self, 0);
        (1..self.layout.axes as usize).fold(first, |total, axis| {
            let next = term(self, axis);
            self.binary(op, total, next)
        })
    }

    /// From the dispatch packet.
    pub fn group_side(&mut self, axis: usize) -> Value {
        let packet = self.call(Intrinsic::DispatchPtr, &[], Type::pointer(Space::Constant));
        let field = self.offset(packet, 4 + 2 * axis as i64, false);
        let side = self.emit(Op::Load(Access::plain(if axis == 1 { 2 } else { 4 })), &[field], Type::I16);
        self.cast(CastOp::ZExt, side, Type::I32)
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

    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.load_aligned(alignment(&ty), ty, address)
    }

    /// The result may differ between lanes unless it is from global memory.
    pub fn load_aligned(&mut self, align: u32, ty: Type, address: Value) -> Value {
        let value = self.emit(Op::Load(Access::plain(align)), &[address], ty);
        let Scalar::Pointer(Space::Global | Space::Constant) = self.scalar(address) else { return self.diverge(value) };
        value
    }

    pub fn store(&mut self, value: Value, address: Value) {
        self.store_aligned(alignment(&self.ty(value)), value, address);
    }

    pub fn store_aligned(&mut self, align: u32, value: Value, address: Value) {
        self.emit(Op::Store(Access::plain(align)), &[value, address], Type::Void);
    }

    pub fn flat(&mut self, address: Value) -> Value {
        self.cast(CastOp::AddrSpaceCast, address, Type::pointer(Space::Flat))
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
        self.layout.reserve(Arena::Output, ty.store_size() as u32, alignment(&ty))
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
        let variables = self.globals.iter().filter(|global| global.space == Space::Local);
        let sizes = variables.map(|global| global.ty.alloc_size() as u32).chain(self.layout.launch_lds());
        Launch::MAX_LDS_BYTES.saturating_sub(sizes.map(|bytes| bytes + MAX_ALIGN).sum())
    }

    /// A new array in the LDS, of at most `free_lds` bytes.
    pub fn lds_array(&mut self, element: Type, length: u32) -> Value {
        let align = self.dice.pick(&[alignment(&element), MAX_ALIGN]);
        self.lds_aligned(align, Type::array(element, length.into()))
    }

    /// Mostly a variable, and at times memory that the launch provides.
    pub fn lds_aligned(&mut self, align: u32, ty: Type) -> Value {
        if self.callee.as_ref().is_some_and(|callee| !callee.names_lds) {
            return self.import(|b| b.lds_aligned(align, ty));
        }
        let bytes = ty.alloc_size() as u32;
        let (ty, initializer) = match self.dice.below(32) {
            31 => return self.parameter(Type::pointer(Space::Local), Parameter::Local(bytes)),
            // Before LLVM 17 only a kernel can name the dynamic part.
            30 if self.layout.dynamic_lds == 0 && self.callee.is_none() => {
                self.layout.dynamic_lds = bytes;
                (Type::array(Type::I8, 0), None)
            }
            _ => (ty.clone(), Some(Constant::poison(ty))),
        };
        let is_internal = initializer.is_some();
        let name = "lds".into();
        self.global(Global { name, ty, space: Space::Local, align, initializer, is_constant: false, is_internal })
    }

    /// Adds a global, with a number after its name, and returns its address.
    pub fn global(&mut self, mut global: Global) -> Value {
        let id = GlobalId(self.globals.len() as u32);
        global.name += &id.0.to_string();
        let address = Constant { ty: Type::pointer(global.space), value: Literal::Global(id, 0) };
        self.globals.push(global);
        self.value(Operand::Constant(address))
    }
}
