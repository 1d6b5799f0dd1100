//! The GPUs that can be tested, one row each, as far as a kernel's author can tell them apart.
//!
//! How a target encodes and executes instructions is the emulator's business alone.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::str::FromStr;

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TargetRow {
    /// Orders targets from the oldest to the newest.
    pub generation: u32,
    pub name: &'static str,
    /// LLVM's other names for the same processor.
    pub aliases: &'static [&'static str],
    /// The wave sizes that it can run; the first is LLVM's default.
    pub wave_sizes: &'static [u32],
    pub clocks: ClockWidths,
    pub has_16_bit_arithmetic: bool,
}

/// How many low bits of each counter a target has. The other bits read as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClockWidths {
    pub cycle: u32,
    /// With no bits, a read is the constant 0 and no event at all.
    pub steady: u32,
}

const ROWS: &[TargetRow] = &[
    TargetRow {
        generation: 7,
        name: "gfx700",
        aliases: &["kaveri"],
        wave_sizes: &[64],
        clocks: ClockWidths { cycle: 64, steady: 0 },
        has_16_bit_arithmetic: false,
    },
    TargetRow {
        generation: 9,
        name: "gfx900",
        aliases: &[],
        wave_sizes: &[64],
        clocks: ClockWidths { cycle: 64, steady: 64 },
        has_16_bit_arithmetic: true,
    },
    TargetRow {
        generation: 11,
        name: "gfx1100",
        aliases: &[],
        wave_sizes: &[32, 64],
        clocks: ClockWidths { cycle: 20, steady: 64 },
        has_16_bit_arithmetic: true,
    },
];

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target(&'static TargetRow);

impl Target {
    pub fn all() -> impl Iterator<Item = Target> {
        ROWS.iter().map(Target)
    }
}

impl std::ops::Deref for Target {
    type Target = TargetRow;

    fn deref(&self) -> &TargetRow {
        self.0
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unknown target '{0}': the targets are {known}", known = Target::all().map(|t| t.name).collect::<Vec<_>>().join(", "))]
pub struct UnknownTarget(String);

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(text: &str) -> Result<Self, UnknownTarget> {
        let name = text.trim().to_ascii_lowercase();
        Target::all()
            .find(|target| target.name == name || target.aliases.contains(&name.as_str()))
            .ok_or_else(|| UnknownTarget(text.to_owned()))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name)
    }
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for Target {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
