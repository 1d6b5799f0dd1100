//! A workgroup's LDS.

use super::bounds::{check_alignment, describe, load_widened, may_be_widened};
use super::transfer::{Places, Transfer, each_lane};
use super::{Access, Bus};
use crate::amdgpu::emulate::context::Context;
use crate::amdgpu::emulate::garbage::Garbage;
use crate::amdgpu::emulate::rules::lds_order::{Direction, Footprint, LdsOrder};
use crate::amdgpu::emulate::rules::waits::Queue;
use crate::amdgpu::emulate::stop::{Fault, Outcome, Rule};
use crate::amdgpu::emulate::wave::{Lanes, lanes_in};

#[derive(Default)]
pub struct Lds {
    bytes: Vec<u8>,
    pub order: LdsOrder,
    checks_order: bool,
}

impl Lds {
    pub fn reset(&mut self, size: u32, checks_order: bool, garbage: &mut Garbage) {
        self.bytes.clear();
        garbage.extend(&mut self.bytes, size as usize);
        self.order.reset();
        self.checks_order = checks_order;
    }

    /// Tells the order's checker which of a wave's accesses are complete.
    #[inline]
    pub fn settle(&mut self, context: &Context) {
        if self.checks_order {
            self.order.complete(context.number, context.waits.outstanding(Queue::Lds).start);
        }
    }
}

impl Bus<'_, '_> {
    /// `limit` is M0's bound, where there is one.
    pub(super) fn access_lds(&mut self, access: &mut Access, offsets: &Lanes, limit: Option<u32>) -> Outcome {
        let Access { transfer, lanes, .. } = *access;
        if !self.hardware.unaligned_lds || transfer.direction() == Direction::Update {
            check_alignment(transfer.size.next_power_of_two(), lanes, |lane| offsets[lane].into())?;
        }
        let allocated = self.lds.bytes.len() as u32;
        let end = limit.map_or(allocated, |limit| limit.min(allocated));
        let fits = |offset: u32| u64::from(offset) + u64::from(transfer.size) <= end.into();
        let mut highest = 0;
        each_lane(lanes, |lane| highest = highest.max(offsets[lane]));
        let mut inside = lanes;
        if !fits(highest) {
            for lane in lanes_in(lanes).filter(|&lane| !fits(offsets[lane])) {
                let offset = offsets[lane];
                if transfer.direction() != Direction::Read || !may_be_widened(offset.into(), transfer.size, end.into())
                {
                    return Err(outside(transfer, lane, offset, end, allocated));
                }
                let bytes = &self.lds.bytes[offset.min(end) as usize..end as usize];
                load_widened(transfer, &mut access.context.wave, lane, bytes, self.garbage);
                inside &= !(1 << lane);
            }
        }
        if inside != 0 {
            let places = Places { offsets, lanes: inside, stride: 4, in_lds: true };
            transfer.apply(&mut access.context.wave, &mut self.lds.bytes, &places);
        }
        if self.lds.checks_order { self.check_order(access, offsets) } else { Ok(()) }
    }

    fn check_order(&mut self, access: &Access, offsets: &Lanes) -> Outcome {
        let outstanding = access.context.waits.outstanding(Queue::Lds);
        // A wave that never waits still completes its accesses as the counter fills.
        if outstanding.end.is_multiple_of(16) {
            self.lds.settle(access.context);
        }
        let footprint = Footprint {
            offsets: *offsets,
            lanes: access.lanes,
            size: access.transfer.size,
            direction: access.transfer.direction(),
            wave: access.context.number,
            address: access.address,
            position: outstanding.end,
        };
        self.lds.order.record(footprint).map_err(|(earlier, offset)| {
            let (wave, site) = (earlier.wave, self.listing.site(earlier.address));
            let detail = format!("it touches LDS byte {offset:#x}, and wave {wave} has not waited for {site}");
            Fault::illegal(Rule::LdsPendingAtBarrier, detail)
        })
    }
}

#[cold]
fn outside(transfer: &Transfer, lane: usize, offset: u32, end: u32, allocated: u32) -> Box<Fault> {
    let access = describe(format_args!("lane {lane}"), transfer.direction(), transfer.size, offset.into());
    let bound = if end < allocated { format!(", of which M0 allows {end}") } else { String::new() };
    Fault::illegal(Rule::OutsideLds, format!("{access}, and LDS has {allocated} bytes{bound}"))
}
