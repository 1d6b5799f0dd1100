//! The departures from LLVM's defaults that a configuration may ask for, one row each.

use super::UnknownChoice;
use crate::target::{Target, TargetRow};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub enum Variant {
    Wave64,
    True16,
    NoTrue16,
    /// Global memory through `buffer_* addr64` instead of `flat_*`.
    Addr64,
    /// Private memory through `scratch_*` instead of `buffer_*`.
    FlatScratch,
    AtomicDpp,
    NoAtomicOptimizer,
    /// LLVM's `-O2` middle end runs first.
    MiddleEnd,
    /// Every instruction gets a location, and every value a variable.
    DebugInfo,
    DebugLocations,
}

#[derive(Clone, Copy)]
pub(super) enum Effect {
    Feature(&'static str),
    Option(&'static str),
    Passes { pipeline: &'static str, option: Option<&'static str> },
}

struct Row {
    variant: Variant,
    name: &'static str,
    /// Rows that decide the same thing exclude each other.
    decides: &'static str,
    targets: fn(&TargetRow) -> bool,
    /// The first major version of LLVM in which it works.
    since: u32,
    effect: Effect,
}

/// In the order of `Variant`, which is also the order in which passes run.
const ROWS: &[Row] = &[
    Row {
        variant: Variant::Wave64,
        name: "wave64",
        decides: "wave size",
        targets: |target| target.wave_sizes[1..].contains(&64),
        since: 15,
        effect: Effect::Feature("+wavefrontsize64"),
    },
    Row {
        variant: Variant::True16,
        name: "true16",
        decides: "16-bit registers",
        targets: |target| target.generation >= 11,
        // The feature is older, but most operations had no pattern for it.
        since: 21,
        effect: Effect::Feature("+real-true16"),
    },
    Row {
        variant: Variant::NoTrue16,
        name: "no-true16",
        decides: "16-bit registers",
        targets: |target| target.generation >= 11,
        since: 18,
        effect: Effect::Feature("-real-true16"),
    },
    Row {
        variant: Variant::Addr64,
        name: "addr64",
        decides: "global addressing",
        targets: |target| target.generation == 7,
        since: 15,
        effect: Effect::Feature("-flat-for-global"),
    },
    Row {
        variant: Variant::FlatScratch,
        name: "flat-scratch",
        decides: "private addressing",
        // Older targets have no scratch instructions, and newer ones always use them.
        targets: |target| (9..=10).contains(&target.generation),
        since: 15,
        effect: Effect::Feature("+enable-flat-scratch"),
    },
    Row {
        variant: Variant::AtomicDpp,
        name: "atomic-dpp",
        decides: "atomic optimizer",
        targets: |target| target.generation >= 8,
        since: 17,
        effect: Effect::Option("-amdgpu-atomic-optimizer-strategy=DPP"),
    },
    Row {
        variant: Variant::NoAtomicOptimizer,
        name: "no-atomic-optimizer",
        decides: "atomic optimizer",
        targets: |_| true,
        since: 17,
        effect: Effect::Option("-amdgpu-atomic-optimizer-strategy=None"),
    },
    Row {
        variant: Variant::MiddleEnd,
        name: "middle-end",
        decides: "middle end",
        targets: |_| true,
        since: 15,
        effect: Effect::Passes { pipeline: "default<O2>", option: None },
    },
    Row {
        variant: Variant::DebugInfo,
        name: "debug-info",
        decides: "debug info",
        targets: |_| true,
        since: 15,
        effect: Effect::Passes { pipeline: "debugify", option: None },
    },
    Row {
        variant: Variant::DebugLocations,
        name: "debug-locations",
        decides: "debug info",
        targets: |_| true,
        since: 15,
        effect: Effect::Passes { pipeline: "debugify", option: Some("-debugify-level=locations") },
    },
];

impl Variant {
    pub fn all() -> impl Iterator<Item = Variant> {
        ROWS.iter().map(|row| row.variant)
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// Whether it means anything on the target. [`super::Llvm::supports`] also asks the compiler.
    pub fn applies_to(self, target: Target) -> bool {
        (self.row().targets)(&target)
    }

    pub(super) fn since(self) -> u32 {
        self.row().since
    }

    pub(super) fn effect(self) -> Effect {
        self.row().effect
    }

    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Variant {
    type Err = UnknownChoice;

    fn from_str(text: &str) -> Result<Variant, UnknownChoice> {
        Variant::all().find(|variant| variant.name() == text.trim()).ok_or_else(|| UnknownChoice {
            what: "variant",
            given: text.into(),
            choices: Variant::all().map(Variant::name).collect::<Vec<_>>().join(", "),
        })
    }
}

impl TryFrom<String> for Variant {
    type Error = UnknownChoice;

    fn try_from(text: String) -> Result<Variant, UnknownChoice> {
        text.parse()
    }
}

impl From<Variant> for &str {
    fn from(variant: Variant) -> &'static str {
        variant.name()
    }
}

/// A set of variants of which none contradicts another.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Vec<Variant>", into = "Vec<Variant>")]
pub struct Variants(u32);

impl Variants {
    pub const NONE: Variants = Variants(0);

    /// Adds a variant, in place of any that contradicts it.
    pub fn with(self, variant: Variant) -> Variants {
        let rivals = Variant::all().filter(|other| other.row().decides == variant.row().decides);
        Variants(rivals.fold(self, Variants::without).0 | 1 << variant as u32)
    }

    pub fn without(self, variant: Variant) -> Variants {
        Variants(self.0 & !(1 << variant as u32))
    }

    pub fn contains(self, variant: Variant) -> bool {
        self.0 & 1 << variant as u32 != 0
    }

    pub fn is_empty(self) -> bool {
        self == Variants::NONE
    }

    pub fn iter(self) -> impl Iterator<Item = Variant> {
        Variant::all().filter(move |&variant| self.contains(variant))
    }
}

impl FromIterator<Variant> for Variants {
    fn from_iter<I: IntoIterator<Item = Variant>>(variants: I) -> Variants {
        variants.into_iter().fold(Variants::NONE, Variants::with)
    }
}

impl From<Vec<Variant>> for Variants {
    fn from(variants: Vec<Variant>) -> Variants {
        variants.into_iter().collect()
    }
}

impl From<Variants> for Vec<Variant> {
    fn from(variants: Variants) -> Vec<Variant> {
        variants.iter().collect()
    }
}

impl fmt::Debug for Variants {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_in_the_order_of_the_enum() {
        for (index, row) in ROWS.iter().enumerate() {
            assert_eq!(row.variant as usize, index, "{}", row.name);
        }
    }
}
