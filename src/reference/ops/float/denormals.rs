//! A function's denormal modes. They allow flushing to zero, and promise it only for `canonicalize`.

use crate::ir::{Float, Function};
use crate::reference::value::Loose;
use crate::reference::value::format::least_normal;

/// What may happen to a denormal, from the least freedom to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Denormals {
    Kept,
    /// Flushed to the zero of its sign, and surely so by `canonicalize`.
    Flushed,
    /// Kept, or flushed to the zero of its sign.
    MaybeFlushed,
    /// Kept, or flushed to the zero of its sign or to +0.
    Unknown,
}

/// The modes for inputs and for results.
type Pair = (Denormals, Denormals);

#[derive(Clone, Copy, Debug)]
pub struct DenormalModes {
    single: Pair,
    others: Pair,
}

impl DenormalModes {
    pub fn of(function: &Function) -> DenormalModes {
        let parse = |key| {
            let text = function.attribute(key)?;
            let (output, input) = text.split_once(',').unwrap_or((text, text));
            Some((Denormals::parse(input), Denormals::parse(output)))
        };
        let others = parse("denormal-fp-math").unwrap_or((Denormals::Kept, Denormals::Kept));
        DenormalModes { single: parse("denormal-fp-math-f32").unwrap_or(others), others }
    }

    /// Allows what either allows.
    pub fn or(self, other: DenormalModes) -> DenormalModes {
        DenormalModes { single: either(self.single, other.single), others: either(self.others, other.others) }
    }

    pub(super) fn for_format(self, format: Float) -> Pair {
        match format {
            Float::Single => self.single,
            // It is computed as a `float`, whose denormals are its own.
            Float::BFloat => either(self.single, self.others),
            Float::Half | Float::Double => self.others,
        }
    }
}

fn either(a: Pair, b: Pair) -> Pair {
    (a.0.or(b.0), a.1.or(b.1))
}

impl Denormals {
    fn parse(text: &str) -> Denormals {
        match text {
            "" | "ieee" => Denormals::Kept,
            "preserve-sign" => Denormals::Flushed,
            _ => Denormals::Unknown,
        }
    }

    fn or(self, other: Denormals) -> Denormals {
        if self == other { self } else { self.max(other).or_flushed() }
    }

    pub(super) fn or_flushed(self) -> Denormals {
        self.max(Denormals::MaybeFlushed)
    }

    #[inline]
    pub(super) fn widen_input(self, set: Loose) -> Loose {
        self.widen(set, |magnitude| magnitude < least_normal(set.format))
    }

    /// The least normal number counts too, since a result may be flushed before it is rounded up to that.
    #[inline]
    pub(super) fn widen_output(self, set: Loose) -> Loose {
        self.widen(set, |magnitude| magnitude <= least_normal(set.format))
    }

    #[inline]
    fn widen(self, mut set: Loose, is_tiny: impl Fn(f64) -> bool) -> Loose {
        let Some((low, high)) = set.range.filter(|_| self != Denormals::Kept) else { return set };
        if high > 0.0 && is_tiny(low.max(0.0)) {
            set = set.with(0.0);
        }
        if low < 0.0 && is_tiny((-high).max(0.0)) {
            set = set.with(if self == Denormals::Unknown { 0.0 } else { -0.0 });
        }
        set
    }
}
