//! Memory: the objects of a launch, and the way from a wave's pointers to their bytes.

mod access;
mod atomics;
mod bytes;
mod cells;
mod float_sum;
mod order;
mod provenance;
mod races;
mod stack;

pub use atomics::{Atomic, AtomicKind, Atomics};
pub use bytes::{Bytes, Note, Offsets, Shape};
pub use order::{Barriers, Reach, WaveOrder};
pub use provenance::{Origin, Provenance};
pub use races::Findings;
pub use stack::Stack;

use super::masks::{each_lane, equal_lanes, nonzero_lanes};
use super::unjudged::Stop;
use super::value::{Element, LANES, Lane, Loose, lanes};
use crate::behaviour::{Memory, Omission};
use crate::ir::{Scalar, Space};
use races::Shadow;

/// Memory that more than one lane can reach.
#[derive(Debug)]
pub struct Object {
    pub bytes: Bytes,
    pub shadow: Shadow,
    /// `Global` or `Local`.
    pub space: Space,
    /// The low word of a pointer to its start.
    pub base: u64,
    pub align: u64,
    /// Writing it is undefined, so it has no races.
    pub is_constant: bool,
}

impl Default for Object {
    fn default() -> Object {
        let (bytes, shadow) = Default::default();
        Object { bytes, shadow, space: Space::Global, base: 0, align: 1, is_constant: true }
    }
}

#[derive(Debug, Default)]
pub struct Store {
    /// The kernel's globals, the segments, the buffers, and the LDS arguments.
    pub objects: Vec<Object>,
    pub buffers: std::ops::Range<usize>,
    /// The floats that `Note::Part` refers to.
    pub loose: Vec<Loose>,
    pub atomics: Atomics,
    pub barriers: Barriers,
    pub findings: Findings,
    /// Those of the last access.
    targets: Targets,
    /// Holds the bytes of a copy on their way.
    carried: Vec<(u8, Note)>,
}

/// The read-only objects that follow the kernel's globals.
#[derive(Clone, Copy, Debug)]
pub enum Segment {
    Arguments,
    ImplicitArguments,
    DispatchPacket,
}

impl Segment {
    pub const COUNT: usize = 3;
}

/// What memory needs to know about a wave.
#[derive(Debug, Default)]
pub struct WaveMemory {
    pub stack: Stack,
    pub order: WaveOrder,
    /// The index in the launch of its lane 0.
    pub first_lane: u32,
}

/// What an instruction asks of its pointer.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub size: u64,
    pub align: u64,
    pub reads: bool,
    pub writes: bool,
    /// The access promises that the bytes never change.
    pub is_invariant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Home {
    Object(usize),
    Stack,
}

#[derive(Clone, Debug)]
struct Targets {
    /// With the lanes that go there.
    homes: Vec<(Home, u64)>,
    offsets: Offsets,
}

impl Default for Targets {
    fn default() -> Targets {
        Targets { homes: Vec::new(), offsets: [0; LANES] }
    }
}

/// The bounds of an object or an allocation, in terms of a pointer's low word.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// `Global`, `Local` or `Private`.
    pub space: Space,
    pub base: u64,
    pub size: u64,
    pub align: u64,
}

impl Extent {
    /// The end counts, as it does for `inbounds`.
    pub fn holds(&self, low: u64) -> bool {
        low.wrapping_sub(self.base) <= self.size
    }
}

impl Store {
    /// Starts a launch of a kernel with that many atomic instructions.
    pub fn forget_findings(&mut self, atomics: usize) {
        self.objects.iter_mut().for_each(|object| object.shadow.marks.clear());
        self.atomics.meets_contention.clear();
        self.atomics.meets_contention.resize(atomics, false);
    }

    pub fn start_pass(&mut self) {
        self.loose.clear();
        self.atomics.start_pass();
        (self.barriers, self.findings) = Default::default();
    }

    pub fn extent(&self, stack: &Stack, provenance: Provenance) -> Option<Extent> {
        match provenance.origin() {
            Origin::Object(index) => {
                let Object { space, base, align, ref bytes, .. } = self.objects[index];
                Some(Extent { space, base, size: bytes.data().len() as u64, align })
            }
            Origin::Stack(serial) => stack.get(serial).map(|allocation| Extent {
                space: Space::Private,
                base: 0,
                size: allocation.size as u64,
                align: allocation.align,
            }),
            Origin::Nothing | Origin::Function(_) => None,
        }
    }

    /// The pointer that some bits are, when they are loaded or cast as one.
    pub fn pointer_from(&self, value: Lane, space: Space) -> Lane {
        match value {
            Lane::Exact(bits) => Lane::Exact(self.provenance_at(bits as u64, space).bits(bits as u64)),
            Lane::Address(bits) if !Provenance::of(bits).is_for(space) => {
                Lane::open(space.pointer_bits(), Omission::Address)
            }
            other => other,
        }
    }

    fn provenance_at(&self, address: u64, space: Space) -> Provenance {
        let buffer = Memory::window(address).filter(|&buffer| buffer < self.buffers.len());
        Provenance::new(buffer.map_or(Origin::Nothing, |buffer| Origin::Object(self.buffers.start + buffer)), space)
    }

    /// Makes pointers of the loaded bits that have a pointer's type.
    pub fn give_provenance(&self, shape: &Shape, value: &mut [Element], mask: u64) {
        for (&(scalar, _), element) in shape.elements.iter().zip(value) {
            let Scalar::Pointer(space) = scalar else { continue };
            let exact = mask & !element.inexact();
            let mut high = [0; LANES];
            each_lane(exact, |lane| high[lane] = self.provenance_at(element.low()[lane], space).0.into());
            element.write_high(exact, &high);
            lanes(mask & !exact).for_each(|lane| element.set(lane, self.pointer_from(element.get(lane), space)));
        }
    }

    /// The lowest lane of the last access that went to a buffer, and its address.
    pub fn first_buffer_access(&self) -> Option<(usize, u64)> {
        self.targets.homes.iter().find_map(|&(home, mask)| match (home, lanes(mask).next()?) {
            (Home::Object(index), lane) if self.buffers.contains(&index) => {
                Some((lane, self.objects[index].base + u64::from(self.targets.offsets[lane])))
            }
            _ => None,
        })
    }

    /// Sets `targets`, if the access is defined in every lane.
    fn locate(&mut self, stack: &Stack, pointer: &Element, request: &Request, active: u64) -> Result<(), Stop> {
        Stop::unknown_in(active & pointer.uncertain(), pointer, "an address")?;
        self.targets.homes.clear();
        let low = pointer.low();
        for (high, mask) in equal_lanes(pointer.high(), active) {
            let provenance = Provenance(high as u32);
            let refuse = |condition: bool, what| Stop::undefined_in(if condition { mask } else { 0 }, what);
            let Some(extent) = self.extent(stack, provenance) else {
                return refuse(true, "an access through a pointer to no object");
            };
            let (home, start, stride) = match provenance.origin() {
                Origin::Object(index) => {
                    let message = "a write to memory that is constant, readonly, or shared with a noalias argument";
                    refuse(request.writes && self.objects[index].is_constant, message)?;
                    (Home::Object(index), 0, 0)
                }
                Origin::Stack(serial) if let Some(allocation) = stack.get(serial) => {
                    Stop::undefined_in(mask & !allocation.alive, "an access outside an alloca's lifetime")?;
                    refuse(request.is_invariant, races::CHANGES_INVARIANT)?;
                    (Home::Stack, allocation.start as u32, allocation.size as u32)
                }
                _ => return refuse(true, "an access through a pointer to no object"),
            };
            let forbids_writes = request.is_invariant || provenance.0 & Provenance::NO_WRITE != 0;
            refuse(
                request.writes && forbids_writes,
                "a write through a pointer that is constant, readonly, or shared with a noalias argument",
            )?;
            refuse(request.reads && provenance.0 & Provenance::NO_READ != 0, "a read through a writeonly pointer")?;

            // Sizes are far below 2^63, so an offset is in bounds if neither it nor the room after it is negative.
            let room = extent.size.wrapping_sub(request.size.min(extent.size + 1));
            let offset = |lane: usize| low[lane].wrapping_sub(extent.base);
            let outside = nonzero_lanes(mask, |lane| (offset(lane) | room | room.wrapping_sub(offset(lane))) >> 63);
            Stop::undefined_in(outside, "an access out of bounds")?;
            refuse(extent.align < request.align, "an access that is more aligned than its object")?;
            Stop::undefined_in(nonzero_lanes(mask, |lane| low[lane] & (request.align - 1)), "a misaligned access")?;
            each_lane(mask, |lane| self.targets.offsets[lane] = start + lane as u32 * stride + offset(lane) as u32);
            self.targets.homes.push((home, mask));
        }
        Ok(())
    }
}
