//! Starts waves as the kernel's descriptor asks. Every register that it does not ask for starts as garbage.

use super::context::Context;
use super::garbage::Garbage;
use super::hardware::FlatScratch;
use super::memory::{BufferDescriptor, HIDDEN_PRIVATE_BASE};
use super::options::RunOptions;
use super::program::Program;
use super::segments::{KERNARG_ADDRESS, PACKET_ADDRESS, QUEUE_ADDRESS};
use super::stop::Stop;
use super::wave::{Bias, Mode, Slot, Wave};
use crate::amdgpu::operand::scalar;
use crate::behaviour::WaveTime;
use crate::ir::Launch;

/// Where the queue's scratch starts after `HIDDEN_PRIVATE_BASE`, under even and odd seeds. Prologues add a wave's
/// offset to it and leave SCC as that sets it, so the sum must be zero for some waves and carry for others.
const QUEUE_SCRATCH_OFFSETS: [u32; 2] = [0, 0x0ff0_0000];
/// Bytes for each lane beyond the declared ones, for a kernel with recursion or with allocas of unknown size.
const DYNAMIC_STACK: u32 = 64 << 10;
/// More than any of the targets can give a lane.
const MAX_SCRATCH: u32 = 256 << 10;

/// Bits of `COMPUTE_PGM_RSRC2`.
const PRIVATE_SEGMENT: u32 = 0;
const GROUP_ID_X: u32 = 7;
const GROUP_INFO: u32 = 10;

pub struct Dispatch<'a> {
    program: &'a Program<'a>,
    launch: &'a Launch,
    bias: Bias,
    /// Of the seed. What has just two values follows it, so that any two seeds in a row try both.
    parity: usize,
    /// Zero is garbage too, and random words almost never give it: a prologue that shifts an unset SGPR would
    /// always set SCC. One even seed in four has it.
    zeroes_sgprs: bool,
    pub waves_per_group: usize,
    /// Bytes for each lane.
    pub scratch_size: u32,
    user_sgprs: Vec<u32>,
}

impl<'a> Dispatch<'a> {
    pub fn new(program: &'a Program<'a>, launch: &'a Launch, options: &RunOptions) -> Result<Dispatch<'a>, Stop> {
        let (descriptor, metadata) = (&program.kernel.descriptor, &program.kernel.metadata);
        let most = Launch::MAX_GROUP_LANES.min(metadata.max_group_size.into());
        if launch.group_lanes() > most {
            let lanes = launch.group_lanes();
            return Err(Stop::Misfit(format!("its workgroups have {lanes} lanes, and the kernel allows {most}")));
        }
        if !(1..=Launch::MAX_LANES).contains(&launch.lanes()) {
            return Err(Stop::Misfit(format!("it has {} lanes, and needs 1 to {}", launch.lanes(), Launch::MAX_LANES)));
        }
        if descriptor.private_segment_size > MAX_SCRATCH {
            return Err(Stop::NotModelled { name: format!("scratch of over {MAX_SCRATCH} bytes a lane") });
        }
        if descriptor.kernarg_preload != 0 {
            return Err(Stop::NotModelled { name: "preloading of kernel arguments".to_owned() });
        }
        let stack = if metadata.uses_dynamic_stack { DYNAMIC_STACK } else { 0 };
        let enabled = descriptor.rsrc2 >> PRIVATE_SEGMENT & 1 != 0;
        let scratch_size = if enabled { descriptor.private_segment_size.next_multiple_of(4) + stack } else { 0 };
        let parity = options.seed as usize % 2;
        let waves_per_group = launch.group_lanes().div_ceil(program.wave_size().into()) as usize;
        Ok(Dispatch {
            program,
            launch,
            bias: options.bias,
            parity,
            zeroes_sgprs: options.seed % 8 == 2,
            waves_per_group,
            scratch_size,
            user_sgprs: user_sgprs(program, QUEUE_SCRATCH_OFFSETS[parity], scratch_size),
        })
    }

    /// Makes `context` the wave with this index in this workgroup.
    pub fn start(&self, context: &mut Context, group: usize, index: usize, garbage: &mut Garbage) {
        let number = group * self.waves_per_group + index;
        context.number = number;
        context.time = WaveTime::new(number);
        context.waits.reset();
        context.events.clear();
        // A launch that stopped early leaves its notes behind.
        context.wave.take_approximated().for_each(drop);
        let scratch_offset = ((number % 16 + self.parity) as u32) << 24;
        let scratch = HIDDEN_PRIVATE_BASE + u64::from(QUEUE_SCRATCH_OFFSETS[self.parity] + scratch_offset);
        let guessed = self.program.kernel.metadata.uses_dynamic_stack;
        context.scratch.reset(scratch, self.scratch_size, guessed);

        let wave = &mut context.wave;
        let rsrc1 = self.program.kernel.descriptor.rsrc1;
        let bit = |index: u32| rsrc1 >> index & 1;
        wave.mode = Mode(rsrc1 >> 12 & 0xff | bit(21) << 8 | bit(23) << 9 | bit(26) << 23);
        (wave.size, wave.vgpr_count) = (self.program.wave_size() as usize, self.program.allocation.vgprs);
        (wave.gpr_indexing, wave.bias) = (false, self.bias);
        wave.scc = (number + self.parity) % 2 == 1;
        scramble(wave, garbage);
        if self.zeroes_sgprs {
            wave.scalars[..scalar::COUNT].fill(0);
        }
        self.set_sgprs(wave, group, index, scratch_offset);
        self.set_lanes(wave, index);
    }

    fn set_sgprs(&self, wave: &mut Wave, group: usize, index: usize, scratch_offset: u32) {
        let rsrc2 = self.program.kernel.descriptor.rsrc2;
        let user_count = (rsrc2 >> 1 & 31) as usize;
        wave.scalars.iter_mut().zip(&self.user_sgprs).take(user_count).for_each(|(sgpr, value)| *sgpr = *value);
        let [x, y, z] = coordinates(group as u32, self.launch.groups);
        let info = u32::from(index == 0) << 31 | self.waves_per_group as u32;
        let ids = [(GROUP_ID_X, x), (GROUP_ID_X + 1, y), (GROUP_ID_X + 2, z), (GROUP_INFO, info)];
        let offset = (self.program.hardware.flat_scratch != FlatScratch::Architected).then_some(scratch_offset);
        let system = ids.into_iter().chain(offset.map(|offset| (PRIVATE_SEGMENT, offset)));
        let enabled = system.filter(|(bit, _)| rsrc2 >> bit & 1 != 0);
        wave.scalars[user_count..].iter_mut().zip(enabled).for_each(|(sgpr, (_, value))| *sgpr = value);
    }

    /// Sets EXEC and the work-item ids.
    fn set_lanes(&self, wave: &mut Wave, index: usize) {
        let first = index * wave.size;
        let count = wave.size.min(self.launch.group_lanes() as usize - first);
        wave.set_scalar64(Slot::EXEC, u64::MAX >> (64 - count));
        let axes = 1 + (self.program.kernel.descriptor.rsrc2 >> 11 & 3).min(2) as usize;
        let (size, mut id) = (self.launch.size, coordinates(first as u32, self.launch.size));
        for lane in 0..count {
            if self.program.hardware.packed_ids {
                wave.vgprs[0][lane] = (0..axes).fold(0, |packed, axis| packed | id[axis] << (10 * axis));
            } else {
                (0..axes).for_each(|axis| wave.vgprs[axis][lane] = id[axis]);
            }
            id = if id[0] + 1 < size[0] {
                [id[0] + 1, id[1], id[2]]
            } else {
                coordinates((first + lane + 1) as u32, size)
            };
        }
    }
}

fn scramble(wave: &mut Wave, garbage: &mut Garbage) {
    for vgpr in &mut wave.vgprs[..wave.vgpr_count] {
        garbage.fill(&mut vgpr[..wave.size]);
    }
    garbage.fill(&mut wave.scalars[..scalar::COUNT]);
    // M0 bounds LDS and indexes registers, where a huge value would often do no harm.
    wave.set_scalar(Slot::M0, wave.m0() >> (garbage.word() % 32));
}

/// The values that the descriptor enables, in order.
fn user_sgprs(program: &Program, scratch_offset: u32, scratch_size: u32) -> Vec<u32> {
    let scratch = HIDDEN_PRIVATE_BASE + u64::from(scratch_offset);
    let pair = |value: u64| [value as u32, (value >> 32) as u32];
    let flat_scratch = match program.hardware.flat_scratch {
        FlatScratch::Offset => [scratch_offset, scratch_size],
        FlatScratch::Absolute | FlatScratch::Architected => pair(scratch),
    };
    let dispatch_id = pair(0);
    let all: [&[u32]; 7] = [
        &BufferDescriptor::for_scratch(scratch),
        &pair(PACKET_ADDRESS),
        &pair(QUEUE_ADDRESS),
        &pair(KERNARG_ADDRESS),
        &dispatch_id,
        &flat_scratch,
        &[scratch_size],
    ];
    let enabled = all.into_iter().enumerate().filter(|(bit, _)| program.kernel.descriptor.properties >> bit & 1 != 0);
    enabled.flat_map(|(_, words)| words).copied().collect()
}

fn coordinates(index: u32, extent: [u32; 3]) -> [u32; 3] {
    [index % extent[0], index / extent[0] % extent[1], index / extent[0] / extent[1]]
}
