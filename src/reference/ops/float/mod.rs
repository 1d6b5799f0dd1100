//! Float operations. Each is a function from sets of floats to a set of floats; this file puts the flags,
//! the denormal modes and the allowed error around it.

/// Defines a `Point` from its correctly rounded value on `(Float, [f64; N])`, in the result's format.
macro_rules! point {
    (|$format:pat_param, $inputs:pat_param| $value:expr) => {{
        use $crate::reference::ops::float::{Point, for_each_lane};
        #[inline(always)]
        fn value($format: $crate::ir::Float, $inputs: [f64; 3]) -> f64 {
            $value
        }
        Point { value, wave: |setting, inputs, output| for_each_lane(setting, inputs, output, value) }
    }};
}

mod amdgcn;
mod arithmetic;
mod assumptions;
mod atomic;
mod classify;
mod convert;
mod denormals;
mod intervals;
mod sign;
mod table;

pub use assumptions::{Assumptions, result_flags};
pub use atomic::FloatUpdate;
pub use classify::possible_classes;
pub use denormals::DenormalModes;
pub use table::{prepare, reduction_rule};

use super::site::{Site, format_of};
use super::steps::{INPUTS, Rule, poison_among, reason_among};
use crate::behaviour::Omission;
use crate::ir::{Flags, Float, Metadata};
use crate::reference::value::format::{decode, encode, least_normal};
use crate::reference::value::{LANES, Lane, Loose, Words, low_bits};
use denormals::Denormals;

/// A function of numbers, which may be NaNs.
#[derive(Clone, Copy, Debug)]
struct Point {
    value: fn(Float, [f64; INPUTS]) -> f64,
    wave: fn(&Setting, [&Words; INPUTS], &mut [u64]) -> u64,
}

/// Returns the lanes that have a NaN anywhere, or a number that the flags or flushing may affect.
#[inline(always)]
fn for_each_lane(
    setting: &Setting,
    [a, b, c]: [&Words; INPUTS],
    output: &mut [u64],
    value: fn(Float, [f64; INPUTS]) -> f64,
) -> u64 {
    let (careful, mut declined) = (setting.is_careful(), [0; LANES]);
    macro_rules! run {
        ($from:expr, $to:expr) => {
            for ((((output, declined), &a), &b), &c) in output.iter_mut().zip(&mut declined).zip(a).zip(b).zip(c) {
                let [a, b, c] = [decode($from, a), decode($from, b), decode($from, c)];
                let result = value($to, [a, b, c]);
                let special = |format, x: f64| x.is_nan() | careful & is_extreme(format, x);
                *declined = u64::from(special($from, a) | special($from, b) | special($from, c) | special($to, result));
                *output = encode($to, result);
            }
        };
    }
    // With the formats as constants, the loop vectorizes.
    match (setting.input, setting.output) {
        (Float::Single, Float::Single) => run!(Float::Single, Float::Single),
        (Float::Double, Float::Double) => run!(Float::Double, Float::Double),
        (from, to) => run!(from, to),
    }
    low_bits(&declined)
}

/// Whether a number is infinite, or is not zero but may be flushed to it.
#[inline(always)]
fn is_extreme(format: Float, number: f64) -> bool {
    number.is_infinite() | (number != 0.0) & (number.abs() <= least_normal(format))
}

/// What a rule knows of the place where it runs.
#[derive(Clone, Copy, Debug)]
struct Setting {
    /// The format of the float inputs.
    input: Float,
    /// The format of the result, if that is a float.
    output: Float,
    /// How many of the first inputs are floats.
    arity: usize,
    flags: Flags,
    /// The denormal modes of the inputs and of the result.
    denormals: (Denormals, Denormals),
    /// How far the result may lie from the correctly rounded one, in units in the last place.
    tolerance: f64,
}

impl Setting {
    fn new(input: Float, output: Float, arity: usize, modes: DenormalModes) -> Setting {
        let denormals = (modes.for_format(input).0, modes.for_format(output).1);
        Setting { input, output, arity, flags: Flags::empty(), denormals, tolerance: 0.0 }
    }

    /// `None` if neither the first operand nor the result is a float.
    fn of(site: &Site) -> Option<Setting> {
        let input = site.format(0).or(format_of(site.result()))?;
        let arity = (0..INPUTS).take_while(|&index| site.format(index).is_some()).count();
        let setting = Setting::new(input, format_of(site.result()).unwrap_or(input), arity, site.context.denormals);
        let allowed_error = site.instruction.metadata.iter().find_map(|entry| match entry {
            Metadata::FpMath(bits) => Some(f32::from_bits(*bits).into()),
            _ => None,
        });
        Some(Setting { flags: site.fast_math(), ..setting }.within(allowed_error.unwrap_or(0.0)))
    }

    /// Allows an error of `ulps` from the true value, which itself lies up to half a unit from the rounded one.
    fn within(self, ulps: f64) -> Setting {
        Setting {
            tolerance: if ulps > 0.5 { self.tolerance.max((ulps + 0.5).floor()) } else { self.tolerance },
            ..self
        }
    }

    /// For hardware that flushes whatever the mode is.
    fn flushing(self) -> Setting {
        Setting { denormals: (self.denormals.0.or_flushed(), self.denormals.1.or_flushed()), ..self }
    }

    fn assumptions(self, format: Float) -> Assumptions {
        Assumptions { format, flags: self.flags }
    }

    /// Whether an exact result needs more than that no NaN is involved.
    fn is_careful(self) -> bool {
        self.flags.contains(Flags::NINF) || self.denormals != (Denormals::Kept, Denormals::Kept)
    }

    /// The floats that the operation may see, or the poison that it gives.
    #[inline]
    fn read(&self, inputs: &[Lane; INPUTS]) -> Result<[Loose; INPUTS], Lane> {
        poison_among(inputs).map_or(Ok(()), Err)?;
        let mut sets = [Loose::empty(self.input).with(0.0); INPUTS];
        for (set, &input) in sets.iter_mut().zip(&inputs[..self.arity]) {
            let seen = self.denormals.0.widen_input(Loose::of(input, self.input));
            *set = self.assumptions(self.input).admit(seen).ok_or_else(|| broken(inputs))?;
        }
        Ok(sets)
    }

    /// The state of a result that is in `set` when it is correctly rounded.
    #[inline]
    fn write(&self, inputs: &[Lane; INPUTS], sets: &[Loose; INPUTS], mut set: Loose) -> Lane {
        set.signalling |= set.nan && sets.iter().any(|input| input.signalling);
        let is_pole = |set: &Loose| set.only().is_some_and(|number| number == 0.0 || number.is_infinite());
        if self.tolerance > 0.0 && !(is_pole(&set) && sets[..self.arity].iter().any(is_pole)) {
            set = intervals::widen(set, self.tolerance);
        }
        let Some(set) = self.assumptions(self.output).admit(self.denormals.1.widen_output(set)) else {
            return if set.range.is_some() && set.only().is_none() {
                Lane::Poison(reason_among(inputs))
            } else {
                broken(inputs)
            };
        };
        match set.into_lane() {
            exact @ Lane::Exact(_) => exact,
            loose if reason_among(inputs) == Omission::FloatFreedom => loose,
            _ => Lane::open(self.output.bits(), reason_among(inputs)),
        }
    }
}

/// The poison that a broken assumption gives: certain for exact inputs, possible for others.
fn broken(inputs: &[Lane]) -> Lane {
    if inputs.iter().all(|input| input.exact().is_some()) { Lane::POISON } else { Lane::Poison(reason_among(inputs)) }
}

/// The results of an operation for all members of its inputs, before any allowed error or flushing of the result.
type Meaning = fn(&Setting, &[Loose; INPUTS]) -> Loose;

/// An operation from floats to a float.
#[derive(Clone, Copy, Debug)]
pub struct FloatRule {
    setting: Setting,
    /// The value for exact inputs, or a NaN where only `meaning` can say.
    point: Option<Point>,
    /// Without one, `point` says all, and is monotone in each input on each side of zero.
    meaning: Option<Meaning>,
}

impl FloatRule {
    fn monotone(setting: Setting, point: Point) -> FloatRule {
        FloatRule { setting, point: Some(point), meaning: None }
    }

    fn new(setting: Setting, meaning: Meaning) -> FloatRule {
        FloatRule { setting, point: None, meaning: Some(meaning) }
    }

    /// An operation for whose error no bound is stated.
    fn open(setting: Setting) -> FloatRule {
        FloatRule::new(setting, |setting, _| Loose::anything(setting.output))
    }

    fn with_shortcut(self, point: Point) -> FloatRule {
        FloatRule { point: Some(point), ..self }
    }

    fn apply(&self, inputs: &[Lane; INPUTS]) -> Lane {
        let setting = &self.setting;
        let sets = match setting.read(inputs) {
            Ok(sets) => sets,
            Err(poison) => return poison,
        };
        let set = match (self.meaning, self.point) {
            (Some(meaning), _) => meaning(setting, &sets),
            (None, Some(point)) => intervals::corners(setting.output, &sets, |x| (point.value)(setting.output, x)),
            (None, None) => Loose::anything(setting.output),
        };
        setting.write(inputs, &sets, set)
    }
}

impl Rule for FloatRule {
    fn lane(&self, inputs: &[Lane; INPUTS]) -> Result<Lane, &'static str> {
        Ok(self.apply(inputs))
    }

    fn wave(&self, inputs: [&Words; INPUTS], output: &mut [u64]) -> u64 {
        let setting = self.setting;
        // With `nsz`, the sign of a zero that goes in may decide more than the sign of a zero that comes out.
        let plain = setting.tolerance == 0.0 && !setting.flags.contains(Flags::NSZ);
        match self.point {
            Some(point) if plain => (point.wave)(&setting, inputs, output),
            _ => u64::MAX,
        }
    }
}
