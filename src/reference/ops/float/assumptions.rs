//! The fast-math flags that speak of single values: `nnan`, `ninf` and `nsz`.

use super::broken;
use crate::ir::{Flags, Float};
use crate::reference::ops::Action;
use crate::reference::ops::site::{Site, format_of};
use crate::reference::ops::structure::total;
use crate::reference::value::{Lane, Loose, lanes, layout};

#[derive(Clone, Copy)]
pub struct Assumptions {
    pub(super) format: Float,
    pub(super) flags: Flags,
}

impl Assumptions {
    /// `None` if the result is not made of floats of one format, or if the flags assume nothing.
    pub fn on_result(site: &Site) -> Option<Assumptions> {
        let (format, flags) = (format_of(site.result())?, site.fast_math());
        let uniform = || layout(site.result_type()).iter().all(|&(scalar, _)| scalar == site.result());
        (flags.intersects(Flags::NNAN | Flags::NINF | Flags::NSZ) && uniform()).then_some(Assumptions { format, flags })
    }

    /// The set as the operation may treat it, or `None` if a member would be poison.
    #[inline]
    pub(super) fn admit(self, set: Loose) -> Option<Loose> {
        if self.flags.contains(Flags::NNAN) && set.nan || self.flags.contains(Flags::NINF) && set.may_be_infinite() {
            return None;
        }
        Some(if self.flags.contains(Flags::NSZ) { set.with_either_zero() } else { set })
    }

    /// The poison that an operand gives, if it may break an assumption.
    pub fn broken_by(self, lane: Lane) -> Option<Lane> {
        self.admit(Loose::of(lane, self.format)).is_none().then(|| broken(&[lane]))
    }

    /// A value after passing through an instruction with these flags. A NaN keeps its bits.
    pub fn apply(self, lane: Lane) -> Lane {
        let set = Loose::of(lane, self.format);
        match (lane, self.admit(set)) {
            (Lane::Poison(_), _) => lane,
            (_, None) => broken(&[lane]),
            (_, Some(same)) if same == set => lane,
            (_, Some(wider)) => wider.into_lane(),
        }
    }
}

pub fn result_flags(site: &Site) -> Option<Box<dyn Action>> {
    let assumptions = Assumptions::on_result(site)?;
    Some(total(move |_, result, active| {
        for element in result {
            lanes(active).for_each(|lane| element.set(lane, assumptions.apply(element.get(lane))));
        }
    }))
}
