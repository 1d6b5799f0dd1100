//! The instructions that access memory. This file finds each lane's address and the memory that it lies in.

mod atomic;
mod bounds;
mod buffer;
mod global;
mod lds;
mod permute;
mod scalar_load;
mod scratch;
mod transfer;
mod watch;

pub use buffer::BufferDescriptor;
pub use global::{Global, Segment};
pub use lds::Lds;
pub use scratch::{HIDDEN_PRIVATE_BASE, Scratch};
pub use watch::Watch;

use super::context::Context;
use super::garbage::Garbage;
use super::hardware::Hardware;
use super::listing::Listing;
use super::rules::waits::Queue;
use super::stop::{Fidelity, Outcome};
use super::usage::Registers;
use super::vector::Buffers;
use super::wave::{Lanes, MAX_LANES, PRIVATE_BASE, SHARED_BASE, ScalarSource, Slot, Wave};
use crate::amdgpu::instruction::{Detail, Encoding, Instruction, slot};
use crate::amdgpu::operand::Place;
use atomic::Update;
use buffer::BufferAddressing;
use global::Addresses;
use permute::Permute;
use scalar_load::ScalarLoad;
use transfer::{Kind, Meaning, Transfer, each_lane, vgpr};

/// What a wave shares with others.
pub struct Bus<'a, 'launch> {
    pub global: &'a mut Global<'launch>,
    pub lds: &'a mut Lds,
    pub garbage: &'a mut Garbage,
    pub buffers: &'a mut Buffers,
    pub hardware: &'static Hardware,
    pub listing: Listing<'launch>,
}

/// A transfer by some lanes of a wave, at least one.
struct Access<'a> {
    transfer: &'a Transfer,
    lanes: u64,
    context: &'a mut Context,
    /// Of the instruction.
    address: u64,
}

impl Access<'_> {
    fn with<'a>(&'a mut self, transfer: &'a Transfer, lanes: u64) -> Access<'a> {
        Access { transfer, lanes, context: self.context, address: self.address }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct MemoryInstruction {
    work: Work,
    /// The queue in which it takes a place. A flat instruction takes one in the LDS queue as well.
    pub queue: Option<Queue>,
    has_result: bool,
}

#[derive(Clone, Copy, Debug)]
enum Work {
    Vector(Transfer, Addressing),
    Scalar(ScalarLoad),
    Permute(Permute),
    /// There are no caches, so managing them only takes a place in a queue.
    Cache,
}

#[derive(Clone, Copy, Debug)]
enum Addressing {
    Flat {
        address: u8,
        immediate: i32,
    },
    /// With a base, the VGPR is a 32-bit offset from it.
    Global {
        address: u8,
        base: Option<ScalarSource>,
        immediate: i32,
    },
    Scratch {
        offset: Option<u8>,
        base: ScalarSource,
        immediate: i32,
    },
    Lds {
        address: u8,
        immediate: u32,
        second: Option<u32>,
    },
    Buffer(BufferAddressing),
}

fn manages_cache(name: &str) -> bool {
    let name = name.strip_suffix("_vol").unwrap_or(name);
    matches!(
        name,
        "buffer_wbinvl1" | "buffer_gl0_inv" | "buffer_gl1_inv" | "s_dcache_inv" | "s_dcache_wb" | "s_gl1_inv"
    )
}

fn vector_meaning(name: &str) -> Option<Meaning> {
    let (space, rest) = name.split_once('_')?;
    matches!(space, "flat" | "global" | "scratch" | "buffer" | "ds").then(|| Meaning::parse(rest))?
}

pub fn fidelity(name: &str) -> Option<Fidelity> {
    let meaning = vector_meaning(name);
    if meaning.is_some_and(|meaning| meaning.kind == Kind::Atomic(Update::FloatAdd)) && !name.starts_with("ds_") {
        return Some(Fidelity::Approximate);
    }
    let other = manages_cache(name) || permute::meaning(name).is_some() || scalar_load::meaning(name).is_some();
    (meaning.is_some() || other).then_some(Fidelity::Exact)
}

impl MemoryInstruction {
    pub fn prepare(instruction: &Instruction, hardware: &Hardware) -> Option<MemoryInstruction> {
        let operation = &instruction.operation;
        let work = if manages_cache(operation.opcode.name) {
            Work::Cache
        } else if instruction.encoding == Encoding::Smem {
            Work::Scalar(ScalarLoad::prepare(operation)?)
        } else if let Some(permute) = Permute::prepare(operation) {
            Work::Permute(permute)
        } else {
            let meaning = vector_meaning(operation.opcode.name)?;
            Work::Vector(Transfer::new(meaning, operation)?, Addressing::of(instruction, meaning)?)
        };
        let has_result = matches!(operation.dst.place, Place::Vgpr(_) | Place::Scalar(_));
        let queue = match instruction.encoding {
            Encoding::Smem => Some(Queue::Scalar),
            Encoding::Ds => Some(Queue::Lds),
            _ => (has_result || hardware.vm_counts_stores).then_some(Queue::VectorMemory),
        };
        Some(MemoryInstruction { work, queue, has_result })
    }

    /// `address` is the instruction's, and `results` are the registers that it writes.
    pub fn execute(&self, context: &mut Context, bus: &mut Bus, address: u64, results: &Registers) -> Outcome {
        let lanes = context.wave.exec();
        let results = self.has_result.then_some(results);
        let mut delivers = lanes != 0;
        match &self.work {
            Work::Vector(transfer, addressing) => {
                let access = &mut Access { transfer, lanes, context, address };
                let in_lds = if lanes == 0 { 0 } else { bus.access(access, addressing)? };
                if let Addressing::Flat { .. } = addressing {
                    context.waits.issue(Queue::Lds, address, results.filter(|_| in_lds != 0), bus.hardware);
                    delivers = lanes != in_lds;
                }
            }
            Work::Scalar(load) => {
                load.execute(context, bus)?;
                delivers = true;
            }
            Work::Permute(permute) => permute.execute(&mut context.wave, bus.hardware),
            Work::Cache => {}
        }
        if let Some(queue) = self.queue {
            context.waits.issue(queue, address, results.filter(|_| delivers), bus.hardware);
        }
        Ok(())
    }
}

impl Addressing {
    fn of(instruction: &Instruction, meaning: Meaning) -> Option<Addressing> {
        let Detail::Memory(access) = instruction.operation.detail else { return None };
        if access.gds || access.lds || access.tfe {
            return None;
        }
        let sources = &instruction.operation.src;
        let (address, base, immediate) = (vgpr(&sources[slot::ADDRESS]), &sources[slot::BASE], access.offset as i32);
        Some(match (instruction.encoding, base.place) {
            (Encoding::Flat, _) => Addressing::Flat { address: address?, immediate },
            (Encoding::Global, Place::None) => Addressing::Global { address: address?, base: None, immediate },
            (Encoding::Global, _) => Addressing::Global { address: address?, base: ScalarSource::of(base), immediate },
            (Encoding::Scratch, _) => Addressing::Scratch { offset: address, base: ScalarSource::of(base)?, immediate },
            (Encoding::Ds, _) => {
                let second = meaning.two_addresses.then_some(access.offset1 as u32);
                Addressing::Lds { address: address?, immediate: immediate as u32, second }
            }
            (Encoding::Mubuf, Place::Scalar(descriptor)) => Addressing::Buffer(BufferAddressing {
                descriptor: Slot(descriptor),
                scalar_offset: ScalarSource::of(&sources[slot::OFFSET])?,
                immediate: immediate as u32,
                index: address.filter(|_| access.idxen),
                offset: address.filter(|_| access.offen).map(|first| first + u8::from(access.idxen)),
                address: address.filter(|_| access.addr64),
            }),
            _ => return None,
        })
    }
}

impl Bus<'_, '_> {
    /// Returns the lanes of a flat access that went to LDS. All addresses are read before any result is written.
    fn access(&mut self, access: &mut Access, addressing: &Addressing) -> Outcome<u64> {
        let (wave, lanes) = (&access.context.wave, access.lanes);
        match *addressing {
            Addressing::Flat { address, immediate } => return self.access_flat(access, address, immediate),
            Addressing::Global { address, base: None, immediate } => {
                let addresses = pairs(wave, address, lanes, immediate as u64);
                self.access_global(access, &addresses)?;
            }
            Addressing::Global { address, base: Some(base), immediate } => {
                let (base, mut addresses) = (base.read(wave).wrapping_add(immediate as u64), [0; MAX_LANES]);
                let offsets = &wave.vgprs[usize::from(address)];
                each_lane(lanes, |lane| addresses[lane] = base.wrapping_add(offsets[lane].into()));
                self.access_global(access, &addresses)?;
            }
            Addressing::Scratch { offset, base, immediate } => {
                let offsets = offsets(wave, offset, (base.read(wave) as u32).wrapping_add_signed(immediate));
                self.access_scratch(access, self.flat_scratch(access.context), &offsets)?;
            }
            Addressing::Lds { address, immediate, second } => {
                let limit = self.hardware.m0_bounds_lds.then_some(wave.m0());
                let at = |immediate: u32| offsets(wave, Some(address), immediate);
                let (first, second) = (at(immediate), second.map(at));
                self.access_lds(access, &first, limit)?;
                if let Some(second) = second {
                    let transfer = access.transfer.second();
                    self.access_lds(&mut access.with(&transfer, lanes), &second, limit)?;
                }
            }
            Addressing::Buffer(ref addressing) => self.access_buffer(access, addressing)?,
        }
        Ok(0)
    }

    /// The hardware chooses each lane's memory before it adds the immediate.
    fn access_flat(&mut self, access: &mut Access, address: u8, immediate: i32) -> Outcome<u64> {
        let (wave, lanes, transfer) = (&access.context.wave, access.lanes, access.transfer);
        let addresses = pairs(wave, address, lanes, immediate as u64);
        let high_words = &wave.vgprs[usize::from(address) + 1];
        let mut any = 0;
        each_lane(lanes, |lane| any |= high_words[lane]);
        if any < (SHARED_BASE.min(PRIVATE_BASE) >> 32) as u32 {
            return self.access_global(access, &addresses).map(|()| 0);
        }
        let [shared, private] = [SHARED_BASE, PRIVATE_BASE].map(|aperture| {
            let mut inside = 0;
            each_lane(lanes, |lane| inside |= u64::from(u64::from(high_words[lane]) == aperture >> 32) << lane);
            inside
        });
        let offsets = Lanes(addresses.map(|address| address as u32));
        if shared != 0 {
            self.access_lds(&mut access.with(transfer, shared), &offsets, None)?;
        }
        if private != 0 {
            let base = self.flat_scratch(access.context);
            self.access_scratch(&mut access.with(transfer, private), base, &offsets)?;
        }
        if lanes != shared | private {
            self.access_global(&mut access.with(transfer, lanes & !(shared | private)), &addresses)?;
        }
        Ok(shared)
    }
}

/// Each lane's 64-bit value in a pair of VGPRs, plus `added`.
#[inline(always)]
fn pairs(wave: &Wave, first: u8, lanes: u64, added: u64) -> Addresses {
    let (low, high) = (&wave.vgprs[usize::from(first)], &wave.vgprs[usize::from(first) + 1]);
    let mut addresses = [0; MAX_LANES];
    each_lane(lanes, |lane| addresses[lane] = (u64::from(low[lane]) | u64::from(high[lane]) << 32).wrapping_add(added));
    addresses
}

/// Each lane's value in a VGPR, if there is one, plus `added`.
#[inline(always)]
fn offsets(wave: &Wave, register: Option<u8>, added: u32) -> Lanes {
    match register {
        Some(register) => Lanes(wave.vgprs[usize::from(register)].map(|offset| offset.wrapping_add(added))),
        None => Lanes([added; MAX_LANES]),
    }
}
