//! The memory that the runtime prepares for a launch: the arguments, the dispatch packet and the queue.

use super::garbage::Garbage;
use super::memory::Segment;
use super::stop::Stop;
use super::wave::{PRIVATE_BASE, SHARED_BASE};
use crate::amdgpu::code_object::{ArgumentKind, KernelCode};
use crate::behaviour::address_of;
use crate::ir::{Argument, Launch};

/// Long argument lists straddle a 4 GiB boundary.
pub const KERNARG_ADDRESS: u64 = 0x3d_ffff_ff00;
pub const PACKET_ADDRESS: u64 = 0x3c_9000_0040;
pub const QUEUE_ADDRESS: u64 = 0x3b_a000_0000;

const MAX_KERNARG_BYTES: u64 = 1 << 20;
/// LLVM may load arguments in blocks that reach past the last one.
const KERNARG_BLOCK: usize = 64;
/// The least alignment of the LDS behind a pointer argument.
const LOCAL_ALIGNMENT: u32 = 16;

pub struct Segments {
    pub all: [Segment; 3],
    /// Static and dynamic together.
    pub lds_size: u32,
}

impl Segments {
    pub fn new(
        kernel: &KernelCode,
        launch: &Launch,
        scratch_size: u32,
        garbage: &mut Garbage,
    ) -> Result<Segments, Stop> {
        let mut lds_size = u64::from(kernel.descriptor.group_segment_size) + u64::from(launch.dynamic_lds);
        let arguments = arguments(kernel, launch, &mut lds_size, garbage)?;
        if lds_size > Launch::MAX_LDS_BYTES.into() {
            return Err(Stop::Misfit(format!(
                "it needs {lds_size} bytes of LDS, and there are {}",
                Launch::MAX_LDS_BYTES
            )));
        }
        let mut packet = vec![0; 64];
        // A kernel dispatch with system-wide fences.
        put(&mut packet[0..2], 0x1402);
        put(&mut packet[2..4], launch.dimensions().into());
        for axis in 0..3 {
            put(&mut packet[4 + 2 * axis..][..2], launch.size[axis].into());
            put(&mut packet[12 + 4 * axis..][..4], u64::from(launch.size[axis]) * u64::from(launch.groups[axis]));
        }
        put(&mut packet[24..28], scratch_size.into());
        put(&mut packet[28..32], lds_size);
        put(&mut packet[32..40], kernel.descriptor_address);
        put(&mut packet[40..48], KERNARG_ADDRESS);
        let mut queue = vec![0; 256];
        put(&mut queue[0x40..0x44], SHARED_BASE >> 32);
        put(&mut queue[0x44..0x48], PRIVATE_BASE >> 32);
        let all = [
            Segment { name: "the kernel's arguments", base: KERNARG_ADDRESS, bytes: arguments },
            Segment { name: "the dispatch packet", base: PACKET_ADDRESS, bytes: packet },
            Segment { name: "the queue", base: QUEUE_ADDRESS, bytes: queue },
        ];
        Ok(Segments { all, lds_size: lds_size as u32 })
    }
}

/// Padding is garbage. The LDS of pointer arguments is added to `lds_size`.
fn arguments(kernel: &KernelCode, launch: &Launch, lds_size: &mut u64, garbage: &mut Garbage) -> Result<Vec<u8>, Stop> {
    let parameters = &kernel.metadata.arguments;
    let explicit = parameters.iter().filter(|parameter| !parameter.kind.is_hidden()).count();
    if explicit != launch.arguments.len() {
        return Err(Stop::Misfit(format!(
            "it has {} arguments, and the kernel takes {explicit}",
            launch.arguments.len()
        )));
    }
    let ends = parameters.iter().map(|parameter| u64::from(parameter.offset) + u64::from(parameter.size));
    let size = ends.fold(kernel.metadata.kernarg_size.into(), u64::max);
    if size > MAX_KERNARG_BYTES {
        return Err(Stop::Misfit(format!("the arguments take {size} bytes, and the limit is {MAX_KERNARG_BYTES}")));
    }
    let mut bytes = Vec::new();
    garbage.extend(&mut bytes, (size as usize).next_multiple_of(KERNARG_BLOCK));
    let mut given = launch.arguments.iter();
    for parameter in parameters {
        let field = &mut bytes[parameter.offset as usize..][..parameter.size as usize];
        match if parameter.kind.is_hidden() { None } else { given.next() } {
            None => put(field, hidden(parameter.kind, launch)),
            Some(Argument::Bytes(value)) => put_bytes(field, value),
            Some(Argument::Pointer(pointer)) if pointer.buffer as usize >= launch.buffers.len() => {
                return Err(Stop::Misfit(format!("an argument points into buffer {}, which it lacks", pointer.buffer)));
            }
            Some(Argument::Pointer(pointer)) => put(field, address_of(launch, *pointer)),
            Some(Argument::Local(size)) => {
                let start = lds_size.next_multiple_of(parameter.pointee_align.unwrap_or(0).max(LOCAL_ALIGNMENT).into());
                put(field, start);
                *lds_size = start + u64::from(*size);
            }
        }
    }
    Ok(bytes)
}

fn hidden(kind: ArgumentKind, launch: &Launch) -> u64 {
    match kind {
        ArgumentKind::HiddenBlockCountX => launch.groups[0].into(),
        ArgumentKind::HiddenBlockCountY => launch.groups[1].into(),
        ArgumentKind::HiddenBlockCountZ => launch.groups[2].into(),
        ArgumentKind::HiddenGroupSizeX => launch.size[0].into(),
        ArgumentKind::HiddenGroupSizeY => launch.size[1].into(),
        ArgumentKind::HiddenGroupSizeZ => launch.size[2].into(),
        ArgumentKind::HiddenGridDims => launch.dimensions().into(),
        ArgumentKind::HiddenDynamicLdsSize => launch.dynamic_lds.into(),
        ArgumentKind::HiddenPrivateBase => PRIVATE_BASE >> 32,
        ArgumentKind::HiddenSharedBase => SHARED_BASE >> 32,
        ArgumentKind::HiddenQueuePtr => QUEUE_ADDRESS,
        // Workgroups are whole, the grid starts at zero, and the runtime offers no services.
        _ => 0,
    }
}

fn put(field: &mut [u8], value: u64) {
    put_bytes(field, &value.to_le_bytes());
}

fn put_bytes(field: &mut [u8], value: &[u8]) {
    let (given, missing) = field.split_at_mut(value.len().min(field.len()));
    given.copy_from_slice(&value[..given.len()]);
    missing.fill(0);
}
