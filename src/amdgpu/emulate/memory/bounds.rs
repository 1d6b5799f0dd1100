//! Which accesses near the end of a region are legal, and which must be aligned.

use super::transfer::{MAX_SIZE, Transfer, each_lane};
use crate::amdgpu::emulate::garbage::Garbage;
use crate::amdgpu::emulate::rules::lds_order::Direction;
use crate::amdgpu::emulate::stop::{Fault, Outcome, Rule};
use crate::amdgpu::emulate::wave::{Wave, lanes_in};

/// The widest load that LLVM makes of a narrower one, in bytes.
const WIDEST_LOAD: u64 = 64;

/// Whether a load that passes `end` may be a legal one that the compiler widened, since its alignment proved that
/// this cannot fault: three dwords to four, or a byte to a dword. One widened beyond what an instruction can load
/// is cut up again, and its last piece may lie wholly outside.
pub fn may_be_widened(address: u64, size: u32, end: u64) -> bool {
    let alignment = 1 << address.trailing_zeros().min(WIDEST_LOAD.ilog2());
    let size = u64::from(size);
    let block =
        if size.min(alignment) >= MAX_SIZE as u64 { WIDEST_LOAD } else { alignment.min(size.next_power_of_two()) };
    address.saturating_add(size) <= end.next_multiple_of(block)
}

/// Gives a lane what is `inside` of a widened load, and garbage for the rest.
pub fn load_widened(transfer: &Transfer, wave: &mut Wave, lane: usize, inside: &[u8], garbage: &mut Garbage) {
    let mut bytes = [0; MAX_SIZE];
    bytes.copy_from_slice(garbage.take(MAX_SIZE));
    bytes[..inside.len()].copy_from_slice(inside);
    transfer.apply_to_lane(wave, lane, &mut bytes, false);
}

/// Hardware faults on a misaligned atomic update, and takes any other access as it is.
#[inline(always)]
pub fn check_atomic_alignment(transfer: &Transfer, lanes: u64, address: impl Fn(usize) -> u64) -> Outcome {
    if transfer.direction() == Direction::Update { check_alignment(transfer.size, lanes, address) } else { Ok(()) }
}

#[inline(always)]
pub fn check_alignment(alignment: u32, lanes: u64, address: impl Fn(usize) -> u64) -> Outcome {
    let low_bits = |lane: usize| address(lane) as u32 & (alignment - 1);
    let mut any = 0;
    each_lane(lanes, |lane| any |= low_bits(lane));
    if any == 0 {
        return Ok(());
    }
    let lane = lanes_in(lanes).find(|&lane| low_bits(lane) != 0).expect("some lane set a bit");
    let detail = format!("lane {lane} accesses {:#x}, which is no multiple of {alignment}", address(lane));
    Err(Fault::illegal(Rule::Misaligned, detail))
}

/// The start of a message on a stray access.
pub fn describe(who: impl std::fmt::Display, direction: Direction, size: u32, address: u64) -> String {
    let verb = match direction {
        Direction::Read => "reads",
        Direction::Write => "writes",
        Direction::Update => "updates",
    };
    format!("{who} {verb} {size} {} at {address:#x}", if size == 1 { "byte" } else { "bytes" })
}
