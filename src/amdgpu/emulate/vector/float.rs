//! The three float formats behind one trait, without branches, so that loops over them vectorize.

use super::word::{Format, Word};
use std::cmp::Ordering;
use std::ops::{Add, Mul, Sub};

pub trait Float: Word + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    const FRACTION_BITS: u32;

    const SIGN: u64 = 1 << (Self::FORMAT.bits - 1);
    const LEAST_NORMAL: u64 = 1 << Self::FRACTION_BITS;
    const INFINITE: u64 = Self::SIGN - Self::LEAST_NORMAL;
    const QUIET: u64 = Self::LEAST_NORMAL >> 1;
    const BIAS: i32 = (Self::INFINITE >> (Self::FRACTION_BITS + 1)) as i32;
    const ONE: u64 = (Self::BIAS as u64) << Self::FRACTION_BITS;
    /// What an invalid operation gives.
    const INVALID: u64 = Self::SIGN | Self::INFINITE | Self::QUIET;

    /// Exact.
    fn widen(self) -> f64;

    /// Rounds once, to nearest even.
    fn narrow(wide: f64) -> Self;

    fn fma(self, factor: Self, addend: Self) -> Self;

    #[inline(always)]
    fn magnitude(self) -> u64 {
        self.bits() & !Self::SIGN
    }

    #[inline(always)]
    fn sign(self) -> u64 {
        self.bits() & Self::SIGN
    }

    #[inline(always)]
    fn exponent_field(self) -> i32 {
        (self.magnitude() >> Self::FRACTION_BITS) as i32
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self.magnitude() == 0
    }

    #[inline(always)]
    fn is_infinite(self) -> bool {
        self.magnitude() == Self::INFINITE
    }

    #[inline(always)]
    fn is_finite(self) -> bool {
        self.magnitude() < Self::INFINITE
    }

    #[inline(always)]
    fn is_nan(self) -> bool {
        self.magnitude() > Self::INFINITE
    }

    #[inline(always)]
    fn is_signalling(self) -> bool {
        self.is_nan() & (self.bits() & Self::QUIET == 0)
    }

    #[inline(always)]
    fn quieted(self) -> Self {
        Self::of_bits(self.bits() | if self.is_nan() { Self::QUIET } else { 0 })
    }

    /// A denormal becomes the zero of its sign.
    #[inline(always)]
    fn flushed(self) -> Self {
        Self::of_bits(if self.magnitude() < Self::LEAST_NORMAL { self.sign() } else { self.bits() })
    }

    /// Times two to the `exponent`, rounded once.
    #[inline(always)]
    fn scaled(self, exponent: i32) -> Self {
        // Far enough to take any f32 out of its range, and none out of f64's.
        Self::narrow(self.widen() * power_of_two(exponent.clamp(-400, 400)))
    }
}

/// For the exponents of normal numbers.
#[inline(always)]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + f64::BIAS) as u64) << f64::FRACTION_BITS)
}

/// Evaluates `$body` with `$float` naming the float type of `$format`.
macro_rules! with_float {
    ($format:expr, $float:ident => $body:expr) => {
        match $format.bits {
            16 => {
                type $float = $crate::amdgpu::emulate::vector::float::Half;
                $body
            }
            32 => {
                type $float = f32;
                $body
            }
            _ => {
                type $float = f64;
                $body
            }
        }
    };
}
pub(super) use with_float;

macro_rules! host_float_words {
    ($($float:ident as $unsigned:ident),*) => {$(
        impl Word for $float {
            const NAME: &'static str = stringify!($float);
            const FORMAT: Format = Format { bits: $unsigned::BITS, is_float: true };

            #[inline(always)]
            fn of_bits(bits: u64) -> Self {
                Self::from_bits(bits as $unsigned)
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }
        }
    )*};
}

host_float_words!(f32 as u32, f64 as u64);

impl Float for f32 {
    const FRACTION_BITS: u32 = 23;

    #[inline(always)]
    fn widen(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn narrow(wide: f64) -> f32 {
        wide as f32
    }

    #[inline(always)]
    fn fma(self, factor: f32, addend: f32) -> f32 {
        self.mul_add(factor, addend)
    }
}

impl Float for f64 {
    const FRACTION_BITS: u32 = 52;

    #[inline(always)]
    fn widen(self) -> f64 {
        self
    }

    #[inline(always)]
    fn narrow(wide: f64) -> f64 {
        wide
    }

    #[inline(always)]
    fn fma(self, factor: f64, addend: f64) -> f64 {
        self.mul_add(factor, addend)
    }

    fn scaled(self, exponent: i32) -> f64 {
        libm::scalbn(self, exponent)
    }
}

/// An IEEE half. The `half` crate's will not do: it rounds an f64 twice, and tests the CPU in every conversion.
#[derive(Clone, Copy, Debug)]
pub struct Half(pub u16);

impl Word for Half {
    const NAME: &'static str = "f16";
    const FORMAT: Format = Format { bits: 16, is_float: true };

    #[inline(always)]
    fn of_bits(bits: u64) -> Half {
        Half(bits as u16)
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        self.0.into()
    }
}

impl Half {
    /// How many more fraction bits an f64 has.
    const DROPPED_BITS: u32 = f64::FRACTION_BITS - Half::FRACTION_BITS;
    /// Added to a half's bits in an f64's position, it makes them that f64's.
    const REBIAS: u64 = ((f64::BIAS - Half::BIAS) as u64) << f64::FRACTION_BITS;
    /// The f64 whose last place is worth as much as a denormal half's.
    const DENORMAL_ANCHOR: f64 = (1 << 28) as f64;
}

impl Float for Half {
    const FRACTION_BITS: u32 = 10;

    #[inline(always)]
    fn widen(self) -> f64 {
        let magnitude = self.magnitude();
        let aligned = magnitude << Half::DROPPED_BITS;
        let denormal = f64::from_bits(Half::DENORMAL_ANCHOR.to_bits() | magnitude) - Half::DENORMAL_ANCHOR;
        let finite = if magnitude < Half::LEAST_NORMAL { denormal.to_bits() } else { aligned + Half::REBIAS };
        f64::from_bits(self.sign() << 48 | if self.is_finite() { finite } else { aligned | f64::INFINITE })
    }

    #[inline(always)]
    fn narrow(wide: f64) -> Half {
        let magnitude = wide.magnitude();
        let denormal = (wide.abs() + Half::DENORMAL_ANCHOR).to_bits();
        let to_even = (1 << (Half::DROPPED_BITS - 1)) - 1 + (magnitude >> Half::DROPPED_BITS & 1);
        let normal = (magnitude.wrapping_sub(Half::REBIAS).wrapping_add(to_even)) >> Half::DROPPED_BITS;
        let nan = magnitude >> Half::DROPPED_BITS | Half::INFINITE | Half::QUIET;
        let number = if wide.abs() < power_of_two(1 - Half::BIAS) { denormal } else { normal.min(Half::INFINITE) };
        Half::of_bits(wide.sign() >> 48 | if wide.is_nan() { nan } else { number } & (Half::SIGN - 1))
    }

    /// The product is exact in an f64. So is the sum, unless one term is too small to move the other past a tie.
    #[inline(always)]
    fn fma(self, factor: Half, addend: Half) -> Half {
        Half::narrow(self.widen() * factor.widen() + addend.widen())
    }
}

macro_rules! half_operators {
    ($($operator:ident::$method:ident),*) => {$(
        impl $operator for Half {
            type Output = Half;

            #[inline(always)]
            fn $method(self, other: Half) -> Half {
                Half::narrow(self.widen().$method(other.widen()))
            }
        }
    )*};
}

half_operators!(Add::add, Sub::sub, Mul::mul);

impl PartialEq for Half {
    #[inline(always)]
    fn eq(&self, other: &Half) -> bool {
        self.widen() == other.widen()
    }
}

impl PartialOrd for Half {
    #[inline(always)]
    fn partial_cmp(&self, other: &Half) -> Option<Ordering> {
        self.widen().partial_cmp(&other.widen())
    }
}
