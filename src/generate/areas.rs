//! Memory that one lane owns, in any address space, and the ways to address its elements.

use super::builder::{Builder, Value};
use super::layout::{Arena, Domain, Sharing};
use super::places::{MAX_ALIGN, alignment};
use crate::ir::{BinaryOp, BlockId, CastOp, Flags, Op, Scalar, Space, Type};

#[derive(Clone, Copy)]
pub struct Area {
    pub start: Value,
    /// Where the bytes are, even if `start` is a flat pointer.
    pub space: Space,
    pub align: u32,
    /// Of whole bytes, a power of two.
    pub element: Scalar,
    pub length: u32,
}

impl Area {
    pub fn element_bytes(&self) -> u32 {
        self.element.bits() / 8
    }

    /// All the elements as one value.
    pub fn whole(&self) -> Type {
        vector(self.element, self.length)
    }

    pub fn align_at(&self, offset: u32) -> u32 {
        1 << (self.align | offset).trailing_zeros()
    }
}

/// One element makes a scalar.
pub fn vector(element: Scalar, length: u32) -> Type {
    if length == 1 { Type::Scalar(element) } else { Type::Vector(element, length) }
}

impl Builder<'_> {
    /// Any space that can be written, as far as it has room for `bytes` in each lane.
    pub fn any_space(&mut self, bytes: u32) -> Space {
        match self.dice.pick(&[Space::Global, Space::Private, Space::Local]) {
            Space::Local if self.free_lds() < bytes.next_multiple_of(MAX_ALIGN) * self.layout.group_limit => {
                Space::Global
            }
            space => space,
        }
    }

    /// New bytes in a record, which the launch fills with any words.
    pub fn noise(&mut self, arena: Arena, sharing: Sharing, element: Scalar, length: u32) -> Area {
        let bytes = element.bits() / 8 * length;
        let align = self.dice.pick(&[4, MAX_ALIGN]).max(element.bits() / 8);
        let offset = self.layout.reserve(arena, 0, align);
        for _ in 0..bytes.div_ceil(4) {
            self.layout.slot(arena, Scalar::Int(32), Domain::Any, 0);
        }
        Area { start: self.field(arena, sharing, offset), space: Space::Global, align, element, length }
    }

    /// A divergent vector of any bits.
    pub fn load_noise(&mut self, element: Scalar, length: u32) -> Value {
        let source = self.noise(Arena::Cells, Sharing::Owned, element, length);
        self.load_at(&source, 0, source.whole())
    }

    /// It comes first, since one that follows an instruction which expands into branches is no longer static.
    pub fn alloca(&mut self, ty: Type, align: u32) -> Value {
        self.within(BlockId(0), |b| {
            let start = b.emit(Op::Alloca { ty, align }, &[], Type::pointer(Space::Private));
            b.hoist_last();
            start
        })
    }

    /// An area that must be written before it is read. The LDS must have room for it.
    pub fn blank_area(&mut self, space: Space, element: Scalar, length: u32) -> Area {
        let member = Type::Scalar(element);
        let array = Type::array(member.clone(), length.into());
        let mut align = self.dice.pick(&[alignment(&member), MAX_ALIGN]);
        let start = match space {
            Space::Private => {
                let ty = match self.dice.below(8) {
                    _ if length == 1 => member,
                    5 => Type::Vector(element, length),
                    6 if length.is_multiple_of(2) => Type::array(Type::array(member, (length / 2).into()), 2),
                    7 => Type::structure([member.clone(), Type::array(member, (length - 1).into())]),
                    _ => array,
                };
                self.alloca(ty, align)
            }
            Space::Local => {
                let all = self.lds_aligned(align, Type::array(array.clone(), self.layout.group_limit.into()));
                align = 1 << (u64::from(align) | array.alloc_size()).trailing_zeros();
                let item = self.workitem();
                self.element(array, all, item, true)
            }
            _ => return self.noise(Arena::Cells, Sharing::Owned, element, length),
        };
        Area { start, space, align, element, length }
    }

    /// An area in which every element has a value.
    pub fn area(&mut self, space: Space, element: Scalar, length: u32) -> Area {
        let area = self.blank_area(space, element, length);
        if space != Space::Global {
            self.fill(&area);
        }
        area
    }

    pub fn fill(&mut self, area: &Area) {
        if area.length == 1 || area.length <= 4 && self.dice.percent(35) {
            for index in 0..area.length {
                let value = self.operand(&Type::Scalar(area.element), false);
                self.store_at(area, index * area.element_bytes(), value);
            }
        } else {
            let value = self.load_noise(area.element, area.length);
            self.store_at(area, 0, value);
        }
    }

    /// Makes what the area holds part of the result. Global memory is so already.
    pub fn observe_area(&mut self, area: &Area) {
        if area.space != Space::Global {
            let value = self.load_at(area, 0, area.whole());
            self.observe(value);
        }
    }

    pub fn load_at(&mut self, area: &Area, offset: u32, ty: Type) -> Value {
        let address = self.offset(area.start, offset.into(), true);
        self.load_aligned(area.align_at(offset), ty, address)
    }

    pub fn store_at(&mut self, area: &Area, offset: u32, value: Value) {
        let address = self.offset(area.start, offset.into(), true);
        self.store_aligned(area.align_at(offset), value, address);
    }

    /// The same area, through a pointer that the compiler cannot match with the first.
    pub fn hidden_area(&mut self, area: &Area) -> Area {
        Area { start: self.hidden_offset(area.start, 0), ..*area }
    }

    /// An `i32` from `first` on that has `count` values.
    pub fn index(&mut self, first: i64, count: u32, uniform: bool) -> Value {
        if count < 2 || self.dice.percent(50) {
            return self.input(Scalar::Int(32), Domain::Within(first, first + i64::from(count)), uniform);
        }
        let any = self.variable(&Type::I32, uniform);
        let index = self.binary_with(BinaryOp::And, any, (1 << count.ilog2()) - 1);
        if first == 0 { index } else { self.binary_with(BinaryOp::Add, index, first) }
    }

    /// The address of one of the first `count` elements, in one step or in two that may go opposite ways.
    pub fn any_element(&mut self, area: &Area, count: u32, uniform: bool) -> Value {
        let (member, size) = (Type::Scalar(area.element), i64::from(area.element_bytes()));
        let detour = self.dice.pick(&[1, 1, 2, -1, 3, 64]);
        let step = |b: &mut Self, base: Value, elements: i64, inside: bool| {
            if b.dice.percent(50) {
                return b.offset(base, elements * size, inside);
            }
            let index = b.literal(Type::I32, elements);
            b.element(member.clone(), base, index, inside)
        };
        match self.dice.below(10) {
            0 => {
                let index = self.dice.below(count);
                step(self, area.start, index.into(), true)
            }
            1 | 2 => {
                let index = self.index(0, count, uniform);
                let index = if self.dice.percent(30) { self.cast(CastOp::ZExt, index, Type::I64) } else { index };
                self.element(member, area.start, index, true)
            }
            3 => {
                let (zero, index) = (self.literal(Type::I32, 0), self.index(0, count, uniform));
                let array = Type::array(member, area.length.into());
                let address = self.emit(Op::Gep(array), &[area.start, zero, index], self.ty(area.start));
                self.flag_if(self.style.inbounds, Flags::INBOUNDS);
                address
            }
            4 => {
                let index = self.index(0, count, uniform);
                let bytes = self.binary_with(BinaryOp::Mul, index, size);
                self.element(Type::I8, area.start, bytes, true)
            }
            5..=7 => {
                let index = self.index(detour, count, uniform);
                let beyond = self.element(member.clone(), area.start, index, detour == 1);
                step(self, beyond, -detour, detour == 1)
            }
            _ => {
                let beyond = step(self, area.start, detour, detour == 1);
                let index = self.index(-detour, count, uniform);
                self.element(member, beyond, index, detour == 1)
            }
        }
    }
}
