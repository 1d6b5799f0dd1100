//! Floats with several right values.

use crate::behaviour::{LooseFloat, Place};
use crate::ir::{Float, low_mask};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loose {
    pub format: Float,
    /// The least and the greatest number, with -0 below +0. `None` if it must be a NaN.
    pub range: Option<(f64, f64)>,
    /// Whether it may be any NaN.
    pub nan: bool,
}

impl Loose {
    /// What to expect where this value was stored.
    pub fn at(self, place: Place) -> LooseFloat {
        LooseFloat { place, format: self.format, range: self.range, nan: self.nan }
    }

    pub(super) fn known_bits(self) -> (u128, u128) {
        (0, low_mask(self.format.bits()))
    }
}
