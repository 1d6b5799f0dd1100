//! Final memory: every defined bit is as expected, and every loose float lies in its range.

use super::{Difference, Sides, little_endian};
use crate::behaviour::{LooseFloat, Place, Region};
use crate::ir::Float;

const WORD: usize = 4;

pub(super) fn differences(sides: Sides<'_>) -> impl Iterator<Item = impl FnOnce() -> Difference> {
    let words = sides.expected.regions.iter().enumerate().flat_map(move |(index, region)| {
        let actual = sides.bytes(index).filter(|actual| any_bit_differs(region, actual)).unwrap_or_default();
        let offsets = (0..actual.len().min(region.bytes.len())).step_by(WORD);
        offsets
            .filter_map(move |offset| wrong_word(region, actual, Place { region: index as u32, offset: offset as u32 }))
    });
    let floats = sides.expected.floats.iter().filter_map(move |float| {
        let bits = sides.read(float.place, float.format.bits())?;
        (!allows(float, value_of(float.format, bits))).then_some(Wrong::Float(float, bits))
    });
    words.chain(floats).map(move |wrong| move || wrong.describe(sides))
}

/// Free of early exits, so that it vectorizes: nearly every launch ends here.
fn any_bit_differs(region: &Region, actual: &[u8]) -> bool {
    let bytes = region.bytes.iter().zip(&region.defined).zip(actual);
    bytes.fold(0, |wrong, ((expected, defined), actual)| wrong | (expected ^ actual) & defined) != 0
}

enum Wrong<'a> {
    Word { place: Place, expected: u64, defined: u64, actual: u64 },
    Float(&'a LooseFloat, u64),
}

fn wrong_word<'a>(region: &Region, actual: &[u8], place: Place) -> Option<Wrong<'a>> {
    let start = place.offset as usize;
    let word = |bytes: &[u8]| little_endian(&bytes[start..bytes.len().min(start + WORD)]);
    let (expected, defined, actual) = (word(&region.bytes), word(&region.defined), word(actual));
    ((expected ^ actual) & defined != 0).then_some(Wrong::Word { place, expected, defined, actual })
}

impl Wrong<'_> {
    fn describe(self, sides: Sides) -> Difference {
        match self {
            Wrong::Word { place, expected, defined, actual } => {
                let mut difference =
                    sides.difference(place, partly_defined(expected, defined), format!("{actual:#010x}"));
                let first_wrong_byte = u64::from(((expected ^ actual) & defined).trailing_zeros() / 8);
                difference.address = difference.address.map(|address| address + first_wrong_byte);
                difference
            }
            Wrong::Float(float, bits) => {
                let range = float.range.map(|(least, greatest)| format!("{least:e} to {greatest:e}"));
                let allowed: Vec<String> = range.into_iter().chain(float.nan.then(|| "NaN".to_owned())).collect();
                let actual = format!("{:e} ({bits:#x})", value_of(float.format, bits));
                sides.difference(float.place, format!("{} {}", float.format.keyword(), allowed.join(" or ")), actual)
            }
        }
    }
}

/// Hexadecimal, with `?` for a digit that is wholly open.
fn partly_defined(word: u64, defined: u64) -> String {
    let digits = (0..2 * WORD).rev().map(|digit| match defined >> (4 * digit) & 0xf {
        0 => "?".to_owned(),
        mask => format!("{:x}", word >> (4 * digit) & mask),
    });
    format!("0x{}", digits.collect::<String>())
}

fn value_of(format: Float, bits: u64) -> f64 {
    match format {
        Float::Half => half::f16::from_bits(bits as u16).to_f64(),
        Float::BFloat => half::bf16::from_bits(bits as u16).to_f64(),
        Float::Single => f32::from_bits(bits as u32).into(),
        Float::Double => f64::from_bits(bits),
    }
}

fn allows(float: &LooseFloat, value: f64) -> bool {
    if value.is_nan() {
        return float.nan;
    }
    float.range.is_some_and(|(least, greatest)| least.total_cmp(&value).is_le() && value.total_cmp(&greatest).is_le())
}

#[cfg(test)]
mod tests {
    use super::super::compare;
    use super::*;
    use crate::behaviour::{Behaviour, Expectation, Memory};

    fn behaviour(bytes: &[u8]) -> Behaviour {
        Behaviour { memory: Memory { buffers: vec![bytes.to_vec()] }, ..Behaviour::default() }
    }

    #[test]
    fn only_defined_bits_are_compared() {
        let region = Region { variable: None, bytes: vec![1, 2, 3, 4, 5, 6], defined: vec![0xff, 0, 1, 0xff, 0, 0xff] };
        let expected = Expectation { regions: vec![region], ..Expectation::default() };
        assert_eq!(compare(&expected, &behaviour(&[1, 9, 0xf1, 4, 9, 6])), None);

        let actual = behaviour(&[1, 9, 3, 4, 9, 7]);
        let difference = &compare(&expected, &actual).unwrap().differences[0];
        assert_eq!(difference.location, "buffer 0 + 0x4");
        assert_eq!(difference.address, Some(actual.memory.base(0) + 5));
        assert_eq!((difference.expected.as_str(), difference.actual.as_str()), ("0x????06??", "0x00000709"));
    }

    #[test]
    fn a_loose_float_tells_zeros_and_nans_apart() {
        let accepts = |range, nan, value: f32| {
            let float = LooseFloat { place: Place { region: 0, offset: 0 }, format: Float::Single, range, nan };
            let region = Region { variable: None, bytes: vec![0; 4], defined: vec![0; 4] };
            let expected = Expectation { regions: vec![region], floats: vec![float], ..Expectation::default() };
            compare(&expected, &behaviour(&value.to_le_bytes())).is_none()
        };
        assert!(accepts(Some((0.0, 1.0)), false, 1.0));
        assert!(!accepts(Some((0.0, 1.0)), false, 1.0f32.next_up()));
        assert!(!accepts(Some((0.0, 1.0)), false, -0.0));
        assert!(!accepts(Some((0.0, 1.0)), false, f32::NAN));
        assert!(accepts(None, true, -f32::NAN));
        assert!(!accepts(None, true, f32::INFINITY));
    }
}
