//! Notes the accesses of global memory that the caller asked about.

use super::Access;
use super::global::Addresses;
use crate::amdgpu::emulate::rules::lds_order::Direction;
use crate::amdgpu::emulate::wave::lanes_in;
use crate::behaviour::Event;

pub struct Watch<'a> {
    /// Sorted.
    watched: &'a [u64],
    last_store_to: Option<u64>,
    pub last_store: Option<Store>,
}

#[derive(Clone, Copy)]
pub struct Store {
    /// Of the instruction.
    pub address: u64,
    pub wave: usize,
    pub lane: usize,
}

impl<'a> Watch<'a> {
    pub fn new(watched: &'a [u64], last_store_to: Option<u64>) -> Watch<'a> {
        Watch { watched, last_store_to, last_store: None }
    }

    #[inline(always)]
    pub(super) fn is_on(&self) -> bool {
        !self.watched.is_empty() || self.last_store_to.is_some()
    }

    /// Adds one event for each watched byte that the instruction touches, however many lanes do.
    pub(super) fn observe(&mut self, access: &mut Access, addresses: &Addresses) {
        let (size, writes) = (access.transfer.size, access.transfer.direction() != Direction::Read);
        let events = &mut access.context.events;
        let first_new = events.len();
        for lane in lanes_in(access.lanes) {
            for byte in self.within(addresses[lane], size) {
                let event = if writes { Event::Store(byte) } else { Event::Load(byte) };
                if !events[first_new..].contains(&event) {
                    events.push(event);
                }
            }
            if writes && self.last_store_to.is_some_and(|byte| byte.wrapping_sub(addresses[lane]) < size.into()) {
                self.last_store = Some(Store { address: access.address, wave: access.context.number, lane });
            }
        }
    }

    pub(super) fn within(&self, address: u64, size: u32) -> impl Iterator<Item = u64> + use<'a> {
        let from = &self.watched[self.watched.partition_point(|&byte| byte < address)..];
        from.iter().copied().take_while(move |byte| byte.wrapping_sub(address) < size.into())
    }
}
