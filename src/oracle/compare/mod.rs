//! Whether what the machine code did is among the things that the IR allows.
//!
//! A mismatch is reported only if no execution of the IR explains the behaviour. What the expectation leaves
//! open is never looked at.

mod atomics;
mod memory;
mod timeline;

use crate::behaviour::{Behaviour, Expectation, Place};
use serde::{Deserialize, Serialize};

/// Enough differences to show a pattern across lanes, and few enough to read.
const DIFFERENCES_KEPT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MismatchKind {
    Memory,
    AtomicOrder,
    Timeline,
}

impl MismatchKind {
    pub fn describe(self) -> &'static str {
        match self {
            MismatchKind::Memory => "wrong value",
            MismatchKind::AtomicOrder => "impossible atomic result",
            MismatchKind::Timeline => "wrong sleeps, clock reads or volatile accesses",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mismatch {
    pub kind: MismatchKind,
    /// The first few of `count`.
    pub differences: Vec<Difference>,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    pub location: String,
    /// Of the first wrong byte, if it lies in a buffer.
    pub address: Option<u64>,
    pub expected: String,
    pub actual: String,
}

pub fn compare(expected: &Expectation, actual: &Behaviour) -> Option<Mismatch> {
    let sides = Sides { expected, actual };
    // A wrong timeline also shifts the clock values in memory, so it is the better explanation.
    collect(MismatchKind::Timeline, timeline::differences(sides))
        .or_else(|| collect(MismatchKind::Memory, memory::differences(sides)))
        .or_else(|| collect(MismatchKind::AtomicOrder, atomics::differences(sides)))
}

fn collect(kind: MismatchKind, mut found: impl Iterator<Item = impl FnOnce() -> Difference>) -> Option<Mismatch> {
    let differences: Vec<Difference> = found.by_ref().take(DIFFERENCES_KEPT).map(|describe| describe()).collect();
    (!differences.is_empty()).then(|| Mismatch { kind, count: differences.len() + found.count(), differences })
}

#[derive(Clone, Copy)]
struct Sides<'a> {
    expected: &'a Expectation,
    actual: &'a Behaviour,
}

impl<'a> Sides<'a> {
    /// A region's final bytes. `None` for a variable that the machine code does not have.
    fn bytes(self, region: usize) -> Option<&'a [u8]> {
        match &self.expected.regions[region].variable {
            None => self.actual.memory.buffers.get(region),
            Some(name) => self.actual.variables.get(name),
        }
        .map(Vec::as_slice)
    }

    fn read(self, place: Place, bits: u32) -> Option<u64> {
        let bytes = self.bytes(place.region as usize)?.get(place.offset as usize..)?;
        Some(little_endian(bytes.get(..bits.div_ceil(8) as usize)?))
    }

    fn difference(self, place: Place, expected: String, actual: String) -> Difference {
        let Place { region, offset } = place;
        let (location, address) = match &self.expected.regions[region as usize].variable {
            Some(name) => (format!("@{name} + {offset:#x}"), None),
            None => {
                let address = self.actual.memory.base(region as usize) + u64::from(offset);
                (format!("buffer {region} + {offset:#x}"), Some(address))
            }
        };
        Difference { location, address, expected, actual }
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
