//! Metadata and attributes that restrict a value.

use super::Undefined;
use super::float::possible_classes;
use crate::behaviour::Omission;
use crate::ir::{Marker, Metadata, Scalar};
use crate::reference::value::{Element, Lane, lanes};

/// Applies `!range`, `nofpclass` and `!noundef` to the result of a load or a call, or to an argument.
pub fn constrain(metadata: &[Metadata], scalar: Scalar, value: &mut [Element], active: u64) -> Result<(), Undefined> {
    for entry in metadata {
        match (entry, scalar) {
            (Metadata::Range(ranges), Scalar::Int(width)) => poison_unless(value, active, |lane| {
                let (least, greatest) = lane.bounds(width);
                ranges.iter().any(|&(start, end)| {
                    if start <= end { start <= least && greatest < end } else { start <= least || greatest < end }
                })
            }),
            (Metadata::NoFpClass(excluded), Scalar::Float(format)) => {
                poison_unless(value, active, |lane| possible_classes(lane, format) & excluded == 0);
            }
            _ => {}
        }
    }
    if metadata.contains(&Metadata::Marker(Marker::NoUndef)) {
        for element in value {
            if let Some(lane) = lanes(element.uncertain() & active).find(|&lane| may_be_undef(element.get(lane))) {
                return Err(Undefined { lane, what: "a `noundef` value may be undef or poison" });
            }
        }
    }
    Ok(())
}

fn poison_unless(value: &mut [Element], active: u64, allowed: impl Fn(Lane) -> bool) {
    for element in value {
        for lane in lanes(active) {
            let held = element.get(lane);
            if !allowed(held) {
                element.set(lane, Lane::Poison(held.omission().unwrap_or(Omission::Poison)));
            }
        }
    }
}

fn may_be_undef(lane: Lane) -> bool {
    use Omission::{DataRace, Poison, UnsetMemory};
    matches!(lane, Lane::Poison(_) | Lane::Open { why: Poison | UnsetMemory | DataRace, .. })
}
