//! The bytes of one launch, drawn to suit a kernel's needs, in a form in which parts can be drawn again.

use super::Grid;
use super::needs::{Needs, Object, Parameter, Roles, Source, View, leaves};
use crate::generate::values::{Sampler, mask};
use crate::ir::{Argument, Buffer, Launch, Pointer, Scalar, Word};
use std::collections::BTreeMap;
use std::ops::Range;

/// A buffer repeats after this many rows, or bytes, and no argument is larger.
const MAX_ROWS: u64 = 4096;
const MAX_DRAWN_BYTES: u64 = 64 << 10;
/// For a kernel whose few lanes loop over a buffer.
const MIN_ROWS: u64 = 64;
/// For each buffer, unless the grid itself needs more.
const MAX_ROOM: u64 = 1 << 20;
/// Pointers keep the alignment of their buffer.
const POINTER_ALIGNMENT: u64 = 128;
/// For each LDS argument: the largest workgroup's worth of the largest vectors in common use.
const LOCAL_BYTES: u32 = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Temper {
    /// Sizes, indices and trip counts stay as they are.
    Extreme,
    /// Small, positive and varied.
    Mild,
    Ones,
    Zeros,
}

#[derive(Clone)]
pub struct Draft<'a> {
    needs: &'a Needs,
    pub grid: Grid,
    /// Most kernels give a lane one row of each buffer.
    rows: u64,
    contents: Vec<Contents>,
}

#[derive(Clone)]
struct Contents {
    /// What lies from the pointer on, and repeats in both directions.
    bytes: Vec<u8>,
    /// The bytes before the pointer.
    margin: u64,
    size: u64,
    /// The distance between the loaded pointers that lead here.
    pitch: u64,
}

impl<'a> Draft<'a> {
    pub fn new(needs: &'a Needs, grid: Grid, room: u32, temper: Temper, sampler: &mut Sampler) -> Draft<'a> {
        let rows = grid.lanes().clamp(MIN_ROWS, MAX_ROWS);
        let limit = Launch::MAX_BUFFER_BYTES / needs.objects.len().max(1) as u64;
        let contents = needs.objects.iter().enumerate().map(|(index, object)| {
            let is_loaded = needs.sources.iter().any(|source| source.target == Some(index));
            // Mostly each pointer gets memory of its own; otherwise lanes contend.
            let pointers = if is_loaded && sampler.rng.u8(..4) != 0 { rows } else { 1 };
            let mut contents = Contents::new(object, grid.lanes().max(MIN_ROWS), pointers, room.into(), limit);
            if temper != Temper::Zeros {
                sampler.rng.fill(&mut contents.bytes);
            }
            contents
        });
        let mut draft = Draft { needs, grid, rows, contents: contents.collect() };
        draft.redraw(0..needs.objects.len() + rows as usize, temper, sampler);
        draft
    }

    /// What can be drawn again is numbered: first, for each object, what all lanes read; then each row of all buffers.
    pub fn parts(&self) -> [Range<usize>; 2] {
        let objects = self.contents.len();
        [objects..objects + self.rows as usize, 0..objects]
    }

    pub fn redraw(&mut self, part: Range<usize>, temper: Temper, sampler: &mut Sampler) {
        let needs = self.needs;
        let mut sources: Vec<&Source> = needs.sources.iter().filter(|source| source.target.is_none()).collect();
        // Where sources overlap, the one that must be small is drawn last.
        sources.sort_by_key(|source| is_limited(source));
        let mut plans: Vec<Plan> = sources.into_iter().map(Plan::new).collect();
        plans.retain(|plan| temper != Temper::Extreme || !is_limited(plan.source));
        for unit in part {
            for plan in &plans {
                let (source, object) = (plan.source, &needs.objects[plan.source.object]);
                let bytes = &mut self.contents[source.object].bytes;
                let (row, length) = (object.stride.max(source.stride), bytes.len() as u64);
                let starts = match unit.checked_sub(needs.objects.len()) {
                    None if unit == source.object && source.stride == 0 => 0..1,
                    Some(index) if source.stride != 0 => index as u64 * row..length.min((index as u64 + 1) * row),
                    _ => continue,
                };
                for start in starts.step_by(source.stride.max(1) as usize) {
                    let position = source.offset.rem_euclid(length as i64) as u64 + start;
                    plan.draw(bytes, position * 8, temper, self.grid, sampler);
                }
            }
        }
    }

    pub fn launch(&self) -> Launch {
        let needs = self.needs;
        let buffers: Vec<usize> =
            (0..needs.objects.len()).filter(|&at| needs.objects[at].fixed_size.is_none()).collect();
        let pointer = |object: usize, index: u64| {
            let Contents { margin, size, pitch, .. } = self.contents[object];
            let offset = (margin + index % self.rows * pitch).min(size - 1);
            Pointer { buffer: buffers.partition_point(|&other| other < object) as u32, offset: offset as u32 }
        };
        let locals = needs.parameters.iter().filter(|parameter| matches!(parameter, Parameter::Local)).count() as u32;
        let free_lds = needs.free_lds.saturating_sub(self.grid.dynamic_lds);
        let share = (free_lds / (locals + u32::from(needs.has_dynamic_lds)).max(1)).min(LOCAL_BYTES) & !255;
        let argument = |parameter: &Parameter| match *parameter {
            Parameter::Buffer(object) => Argument::Pointer(pointer(object, 0)),
            Parameter::Local => Argument::Local(share),
            Parameter::Value(object) => {
                let Contents { bytes, size, .. } = &self.contents[object];
                Argument::Bytes(bytes[..*size as usize].to_vec())
            }
        };
        Launch {
            groups: self.grid.groups,
            size: self.grid.size,
            arguments: needs.parameters.iter().map(argument).collect(),
            buffers: buffers.iter().map(|&object| self.buffer(object, &pointer)).collect(),
            dynamic_lds: if needs.has_dynamic_lds && self.grid.dynamic_lds == 0 {
                share
            } else {
                self.grid.dynamic_lds
            },
        }
    }

    fn buffer(&self, object: usize, pointer: &dyn Fn(usize, u64) -> Pointer) -> Buffer {
        let Contents { bytes, margin, size, .. } = &self.contents[object];
        let length = bytes.len() as u64;
        let mut pointers = BTreeMap::new();
        for source in self.needs.sources.iter().filter(|source| source.object == object) {
            let Some(target) = source.target else { continue };
            let first = source.offset.rem_euclid(length as i64) as u64 + margin;
            for index in 0..length.checked_div(source.stride).unwrap_or(1) {
                pointers.insert((first + index * source.stride) % length, pointer(target, index));
            }
        }
        let mut rotated = bytes.clone();
        rotated.rotate_right((margin % length) as usize);
        let (words, mut fill, mut next) = (rotated.as_chunks().0, Vec::new(), 0);
        while let Some(&word) = words.get(next) {
            let pointer = pointers.get(&(next as u64 * 4)).filter(|_| next + 1 < words.len());
            fill.push(pointer.map_or(Word::Bits(u32::from_le_bytes(word)), |&pointer| Word::Pointer(pointer)));
            next += if pointer.is_some() { 2 } else { 1 };
        }
        Buffer { size: *size as u32, fill }
    }
}

impl Contents {
    /// `pointers` is how many different ones lead to the object, and `limit` bounds its size.
    fn new(object: &Object, lanes: u64, pointers: u64, room: u64, limit: u64) -> Contents {
        if let Some(size) = object.fixed_size {
            let size = size.min(MAX_DRAWN_BYTES);
            return Contents { bytes: vec![0; size.max(1) as usize], margin: 0, size, pitch: 0 };
        }
        let [before, after, stride] =
            [object.reach.0.unsigned_abs(), object.reach.1.unsigned_abs(), object.stride].map(|bytes| bytes.min(limit));
        let needed = (after + lanes.min(Launch::MAX_LANES) * stride).max(1).next_multiple_of(16);
        let pitch = if pointers > 1 { needed.min(MAX_ROOM / pointers) & !15 } else { 0 };
        let spare = (needed.max(POINTER_ALIGNMENT) * (room - 1)).min(MAX_ROOM);
        let margin = (before + spare / 4).min(limit / 4).next_multiple_of(POINTER_ALIGNMENT);
        let size = (margin + pitch * (pointers - 1) + needed + spare).min(limit);
        // A whole number of rows and of pointers, so that what repeats stays in step.
        let unit = (stride.max(1) * 8).min(MAX_DRAWN_BYTES);
        let drawn = (size - margin).min(after.max(pitch * pointers).max(lanes.min(MAX_ROWS) * stride)).max(8);
        let length = (drawn.div_ceil(unit) * unit).min(MAX_DRAWN_BYTES / unit * unit);
        Contents { bytes: vec![0; length as usize], margin, size, pitch }
    }
}

fn is_limited(source: &Source) -> bool {
    source.roles.intersects(Roles::INDEX | Roles::TRIPS)
}

/// How to draw a source.
struct Plan<'a> {
    source: &'a Source,
    leaves: Vec<View>,
}

impl<'a> Plan<'a> {
    fn new(source: &'a Source) -> Plan<'a> {
        let mut found = Vec::new();
        leaves(&source.ty, 0, &mut found);
        Plan { source, leaves: found }
    }

    /// Draws the whole value, and then again those parts of it that the kernel picks out.
    fn draw(&self, bytes: &mut [u8], first_bit: u64, temper: Temper, grid: Grid, sampler: &mut Sampler) {
        let views = if is_limited(self.source) { &[][..] } else { &self.source.views };
        let (later, earlier) = views.split_at(sampler.rng.usize(..=views.len()));
        let parts = earlier.iter().chain(later).filter(|view| !self.leaves.contains(view));
        let divisors = views.iter().filter(|view| view.is_divisor);
        for view in self.leaves.iter().chain(parts.filter(|view| !view.is_divisor)).chain(divisors) {
            let value = match self.number(view.scalar, temper, grid, sampler) & mask(view.scalar.bits()) {
                0 if view.is_divisor => 3,
                value => value,
            };
            write_bits(bytes, first_bit.saturating_add(view.first_bit), view.scalar.bits(), value);
        }
    }

    fn number(&self, scalar: Scalar, temper: Temper, grid: Grid, sampler: &mut Sampler) -> u64 {
        let (roles, is_uniform, rng) = (self.source.roles, self.source.stride == 0, &mut sampler.rng);
        let width = u64::from(grid.groups[0]) * u64::from(grid.size[0]);
        let pick = |rng: &mut fastrand::Rng, options: &[u64]| options[rng.usize(..options.len())];
        match (temper, scalar) {
            (Temper::Zeros, _) | (_, Scalar::Pointer(_)) => 0,
            (Temper::Extreme, Scalar::Float(format)) => sampler.float(format),
            (_, Scalar::Float(format)) => {
                let (fraction, one) = (format.fraction_bits(), mask(format.bits() - 2) & !mask(format.fraction_bits()));
                if temper == Temper::Ones { one } else { one + (rng.u64(..48) << (fraction - 4)) }
            }
            (Temper::Ones, _) => 1,
            // The side of a matrix, the length of a vector, or a count of passes.
            _ if is_uniform && is_limited(self.source) => {
                let few = rng.u64(1..8);
                pick(rng, &[width, width, grid.lanes(), grid.size[0].into(), 16, 32, few, few])
            }
            _ if is_limited(self.source) => rng.u64(..16),
            _ if roles.contains(Roles::BOUND) && (temper == Temper::Mild || rng.u8(..4) != 0) => {
                let some = rng.u64(1..=width.max(1));
                pick(rng, &[grid.lanes(), grid.lanes(), width, width.saturating_sub(1), some, some])
            }
            (Temper::Mild, _) => rng.u64(1..16),
            (_, Scalar::Int(bits)) if roles.contains(Roles::SHIFT) && rng.u8(..4) != 0 => {
                let (limit, any) = (pick(rng, &[bits.into(), bits.into(), 8, 16, 32, 64]), rng.u64(..=u64::from(bits)));
                pick(rng, &[0, 1, limit - 1, limit, any, any, any, any])
            }
            (_, Scalar::Int(bits)) => sampler.integer(bits),
        }
    }
}

/// Positions wrap round, as the contents repeat.
fn write_bits(bytes: &mut [u8], first_bit: u64, width: u32, value: u64) {
    let (start, shift) = ((first_bit / 8) as usize % bytes.len(), first_bit % 8);
    let (field, value) = (u128::from(mask(width)) << shift, u128::from(value) << shift);
    for index in 0..(shift as usize + width as usize).div_ceil(8) {
        let byte = &mut bytes[(start + index) % bytes.len()];
        let (field, value) = ((field >> (8 * index)) as u8, (value >> (8 * index)) as u8);
        *byte = *byte & !field | value & field;
    }
}
