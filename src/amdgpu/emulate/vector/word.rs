//! The types that one lane's operand can have.

/// What operand fetch and write-back need to know of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub bits: u32,
    pub is_float: bool,
}

pub trait Word: Copy + PartialOrd + 'static {
    /// As mnemonics spell it.
    const NAME: &'static str;
    const FORMAT: Format;

    /// Ignores the bits above the type's.
    fn of_bits(bits: u64) -> Self;

    /// Zero-extended.
    fn bits(self) -> u64;
}

/// An integer of at most 32 bits.
pub trait Integer: Word + Ord + Into<i64> {
    const LEAST: Self;
    const GREATEST: Self;

    /// The nearest value that the type has.
    #[inline(always)]
    fn saturating_from(exact: i64) -> Self {
        Self::of_bits(exact.clamp(Self::LEAST.into(), Self::GREATEST.into()) as u64)
    }
}

macro_rules! integer_words {
    ($($integer:ident as $unsigned:ident),*) => {$(
        impl Word for $integer {
            const NAME: &'static str = stringify!($integer);
            const FORMAT: Format = Format { bits: Self::BITS, is_float: false };

            #[inline(always)]
            fn of_bits(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                (self as $unsigned).into()
            }
        }
    )*};
}

integer_words!(u8 as u8, u16 as u16, i16 as u16, u32 as u32, i32 as u32, u64 as u64, i64 as u64);

macro_rules! integers {
    ($($integer:ident),*) => {$(
        impl Integer for $integer {
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;
        }
    )*};
}

integers!(u8, u16, i16, u32, i32);
