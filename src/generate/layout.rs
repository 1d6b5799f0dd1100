//! The arguments and buffers of a generated kernel, and the launches that fill them.
//!
//! Each buffer is an array with one record a lane, at `workgroup * group_limit + workitem`. No address depends on
//! the size of the grid, so a launch stays right when it is given fewer workgroups or lanes.

use super::values::{Sampler, constants_of, mask};
use crate::ir::{Argument, Buffer, Kernel, Launch, Pointer, Scalar, Type, Word};
use fastrand::Rng;

/// Enough for every pair of the commonest edge values to meet in some lane.
const LANES: u32 = 1024;
/// Uniform arguments change only between launches, so there should be several.
const LANES_PER_LAUNCH: u32 = 256;
/// The cells repeat after so many records: a prime, so that no stride of lanes sees equal ones.
const DISTINCT_CELLS: u32 = 61;
/// The output starts with this many words, repeated. They are noise, which a dropped store leaves in sight.
const PATTERN_WORDS: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arena {
    /// Only read.
    Input,
    /// Only written.
    Output,
    /// Read and written.
    Cells,
}

/// What an emitter may assume of an argument, or of a slot at the start.
#[derive(Clone, Copy)]
pub enum Domain {
    Any,
    NonZero,
    /// Any elements of this type, side by side.
    Packed(Scalar),
    Below(u32),
    /// From the first up to, but without, the second.
    Within(i64, i64),
    /// What some operation leaves unchanged or cannot change. Most launches have the same in all such slots.
    Identity,
    /// A constant that the compiler cannot see.
    Fixed(i64),
    /// A number of lanes: none, one, some or all of a workgroup's.
    LaneCount,
    /// 0 or 1, with none, one, some or all of each 64 lanes set.
    LaneFlag,
    /// A pointer to this offset from the cell record that `Sharing` gives the lane.
    Cell(Sharing, i32),
}

/// Which lanes use the same record. It is always that of the first of them, which exists in any grid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Owned,
    /// This many adjacent lanes: 2, 4 or 8.
    Neighbours(u32),
    /// The lanes of a workgroup that are a multiple of 32 apart.
    AcrossWaves,
    /// The same workitem of each workgroup.
    AcrossGroups,
    Group,
    Launch,
}

impl Sharing {
    fn record(self, lane: u32, group_limit: u32) -> u32 {
        let item = lane % group_limit;
        match self {
            Sharing::Owned => lane,
            Sharing::Neighbours(count) => lane & !(count - 1),
            Sharing::AcrossWaves => lane - item + item % 32,
            Sharing::AcrossGroups => item,
            Sharing::Group => lane - item,
            Sharing::Launch => 0,
        }
    }
}

pub enum Parameter {
    Buffer(Arena),
    Scalar(Scalar, Domain),
    /// Any bytes, as a vector or an aggregate.
    Bytes(Type),
    ByRef(Type),
    /// A pointer to this many bytes of LDS.
    Local(u32),
}

/// A value in the record of each lane. It has its words to itself.
struct Slot {
    offset: u32,
    scalar: Scalar,
    domain: Domain,
}

#[derive(Default)]
struct Record {
    size: u32,
    align: u32,
    slots: Vec<Slot>,
}

pub struct Layout {
    /// The most lanes that a workgroup may have; a multiple of 8.
    pub group_limit: u32,
    /// The dimensions of the grid.
    pub axes: u32,
    /// The bytes behind the external LDS variable, if there is one.
    pub dynamic_lds: u32,
    pub parameters: Vec<Parameter>,
    records: [Record; 3],
    /// The arenas in use, in the order of the buffers.
    buffers: Vec<Arena>,
    /// The bytes before the first cell record, into which a `Domain::Cell` with a negative offset points.
    margin: u32,
}

impl Layout {
    pub fn new(group_limit: u32, axes: u32) -> Layout {
        let (parameters, records, buffers) = Default::default();
        Layout { group_limit, axes, dynamic_lds: 0, parameters, records, buffers, margin: 0 }
    }

    /// No launch has more lanes' records.
    pub fn most_records(&self) -> u32 {
        (LANES_PER_LAUNCH / self.group_limit).max(2) * self.group_limit
    }

    /// The LDS that a launch adds to the kernel's own.
    pub fn launch_lds(&self) -> impl Iterator<Item = u32> {
        let pointed_to =
            |parameter: &Parameter| if let Parameter::Local(bytes) = *parameter { Some(bytes) } else { None };
        self.parameters.iter().filter_map(pointed_to).chain([self.dynamic_lds]).filter(|&bytes| bytes > 0)
    }

    /// The offset of new bytes in each record.
    pub fn reserve(&mut self, arena: Arena, bytes: u32, align: u32) -> u32 {
        if !self.buffers.contains(&arena) {
            self.buffers.push(arena);
        }
        let record = &mut self.records[arena as usize];
        let offset = record.size.next_multiple_of(align);
        record.size = offset + bytes;
        record.align = record.align.max(align);
        offset
    }

    /// The offset of a new value in each record, `skew` bytes into its first word.
    pub fn slot(&mut self, arena: Arena, scalar: Scalar, domain: Domain, skew: u32) -> u32 {
        let bytes = if scalar.bits() > 32 { 8 } else { 4 };
        let offset = self.reserve(arena, bytes, bytes) + skew;
        self.records[arena as usize].slots.push(Slot { offset, scalar, domain });
        if let Domain::Cell(_, offset @ ..0) = domain {
            self.margin = self.margin.max(offset.unsigned_abs());
        }
        offset
    }

    /// The size of a record so far.
    pub fn stride(&self, arena: Arena) -> u32 {
        let record = &self.records[arena as usize];
        record.size.next_multiple_of(record.align.max(4))
    }

    pub fn launches(&self, kernel: &Kernel, seed: u64) -> Vec<Launch> {
        let constants = constants_of(kernel);
        let mut sampler = Sampler::new(Rng::with_seed(seed), &constants);
        let mut launches = Vec::new();
        let mut lanes = 0;
        while lanes < LANES || launches.len() < 2 {
            let full = launches.is_empty() || sampler.rng.bool();
            let size = if full { self.group_limit } else { sampler.rng.u32(self.group_limit / 4..self.group_limit) };
            let most = (self.most_records() / self.group_limit).min(LANES.saturating_sub(lanes).div_ceil(size).max(1));
            let groups = sampler.rng.u32(1..=most);
            let launch = self.launch(groups, size, &mut sampler);
            lanes += launch.lanes() as u32;
            launches.push(launch);
        }
        launches
    }

    fn launch(&self, groups: u32, size: u32, sampler: &mut Sampler) -> Launch {
        let mut grid = [1; 3];
        grid[sampler.rng.usize(..self.axes as usize)] = groups;
        let mut sides = [size, 1, 1];
        for axis in 1..self.axes as usize {
            sides[axis] = sampler.rng.u32(1..=5).min(sides[0]);
            sides[0] /= sides[axis];
        }
        sides[..self.axes as usize].rotate_left(sampler.rng.usize(..self.axes as usize));
        let size = sides.iter().product();
        let setting = Setting { group_size: size, identity: sampler.rng.usize(..IDENTITIES) };
        let records = (groups - 1) * self.group_limit + size;
        let argument = |parameter: &Parameter| match *parameter {
            Parameter::Buffer(arena) => Argument::Pointer(self.start(arena)),
            Parameter::Local(bytes) => Argument::Local(bytes),
            Parameter::Bytes(ref ty) | Parameter::ByRef(ref ty) => {
                let words = std::iter::repeat_with(|| (sampler.integer(32) as u32).to_le_bytes());
                Argument::Bytes(words.flatten().take(ty.store_size() as usize).collect())
            }
            Parameter::Scalar(scalar, domain) => {
                let bytes = draw(sampler, scalar, domain, setting).to_le_bytes();
                Argument::Bytes(bytes[..scalar.bits().div_ceil(8) as usize].to_vec())
            }
        };
        let arguments = self.parameters.iter().map(argument).collect();
        let buffer = |&arena: &Arena| Buffer {
            size: self.start(arena).offset + records * self.stride(arena),
            fill: match arena {
                Arena::Input => self.fill(arena, records, setting, sampler),
                Arena::Cells => self.fill(arena, records.min(DISTINCT_CELLS), setting, sampler),
                Arena::Output => (0..PATTERN_WORDS).map(|_| Word::Bits(sampler.rng.u32(..))).collect(),
            },
        };
        let buffers = self.buffers.iter().map(buffer).collect();
        Launch { groups: grid, size: sides, arguments, buffers, dynamic_lds: self.dynamic_lds }
    }

    /// Points to the first record.
    fn start(&self, arena: Arena) -> Pointer {
        let buffer = self.buffers.iter().position(|&used| used == arena).expect("a pointer follows a reservation");
        let offset = if arena == Arena::Cells { self.margin.next_multiple_of(self.stride(arena)) } else { 0 };
        Pointer { buffer: buffer as u32, offset }
    }

    fn fill(&self, arena: Arena, records: u32, setting: Setting, sampler: &mut Sampler) -> Vec<Word> {
        let (slots, words) = (&self.records[arena as usize].slots, self.stride(arena) / 4);
        let mut fill = Vec::with_capacity((records * words) as usize);
        let mut flags = vec![0; slots.len()];
        for lane in 0..records {
            let mut word = 0;
            for (slot, flags) in slots.iter().zip(&mut flags) {
                fill.extend((word..slot.offset / 4).map(|_| Word::Bits(0)));
                let bits = slot.scalar.bits();
                word = slot.offset / 4 + bits.div_ceil(32);
                let value = match slot.domain {
                    Domain::Cell(sharing, offset) => {
                        let mut pointer = self.start(Arena::Cells);
                        pointer.offset += sharing.record(lane, self.group_limit) * self.stride(Arena::Cells);
                        pointer.offset = pointer.offset.wrapping_add_signed(offset);
                        fill.push(Word::Pointer(pointer));
                        continue;
                    }
                    Domain::LaneFlag => {
                        if lane % 64 == 0 {
                            *flags = lane_flags(&mut sampler.rng);
                        }
                        *flags >> (lane % 64) & 1
                    }
                    domain => draw(sampler, slot.scalar, domain, setting),
                };
                // Noise around a narrow value shows a load that takes too much.
                let shift = slot.offset % 4 * 8;
                let noise = if bits % 32 == 0 { 0 } else { sampler.rng.u64(..) & !(mask(bits) << shift) };
                let value = value << shift | noise;
                fill.push(Word::Bits(value as u32));
                if bits > 32 {
                    fill.push(Word::Bits((value >> 32) as u32));
                }
            }
            fill.extend((word..words).map(|_| Word::Bits(0)));
        }
        fill
    }
}

/// What holds for one launch.
#[derive(Clone, Copy)]
struct Setting {
    group_size: u32,
    /// Which identity `Domain::Identity` gives; past the last, each value has its own.
    identity: usize,
}

const IDENTITIES: usize = 8;

fn identity(scalar: Scalar, choice: usize, rng: &mut Rng) -> u64 {
    let (all, sign) = (mask(scalar.bits()), 1 << (scalar.bits() - 1));
    let choices = match scalar {
        Scalar::Float(format) => {
            let infinity = (sign - 1) & !mask(format.fraction_bits());
            let nan = infinity | 1 << (format.fraction_bits() - 1);
            [0, sign, infinity, sign | infinity, nan, nan]
        }
        _ => [0, 0, 1, all, sign, sign - 1],
    };
    choices.get(choice).copied().unwrap_or_else(|| choices[rng.usize(..choices.len())])
}

fn draw(sampler: &mut Sampler, scalar: Scalar, domain: Domain, setting: Setting) -> u64 {
    let group_size = setting.group_size;
    match domain {
        Domain::Within(least, end) => sampler.rng.i64(least..end) as u64 & mask(scalar.bits()),
        Domain::Identity => identity(scalar, setting.identity, &mut sampler.rng),
        Domain::Any => sampler.scalar(scalar),
        Domain::NonZero => match sampler.scalar(scalar) {
            0 => 3 & mask(scalar.bits()),
            value => value,
        },
        Domain::Packed(element) => sampler.packed(element, scalar.bits()),
        Domain::Below(limit) => sampler.rng.u32(..limit).into(),
        Domain::Fixed(value) => value as u64 & mask(scalar.bits()),
        Domain::LaneCount => {
            let some = sampler.rng.u32(..=group_size);
            [0, 1, 32, 33, some, some, group_size - 1, group_size][sampler.rng.usize(..8)].into()
        }
        Domain::LaneFlag | Domain::Cell(..) => unreachable!("these differ by lane, so `fill` draws them"),
    }
}

fn lane_flags(rng: &mut Rng) -> u64 {
    let (one, some) = (1 << rng.u32(..64), rng.u64(..));
    [0, u64::MAX, one, !one, one - 1, some, some, some][rng.usize(..8)]
}
