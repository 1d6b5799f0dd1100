//! The numbers and pointers in an argument or a fill, and their bytes.

use crate::ir::Float;
use std::fmt;

/// A buffer, as a pointer names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Base {
    Argument(u32),
    Buffer(u32),
}

impl fmt::Display for Base {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Base::Argument(index) => write!(f, "&arg{index}"),
            Base::Buffer(number) => write!(f, "&buffer{number}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    /// `bits` is in two's complement, and `size` is the bytes that a suffix asks for.
    Int {
        bits: u128,
        is_negative: bool,
        size: Option<usize>,
    },
    Float(f64, Option<Float>),
    Pointer(Base, u32),
}

/// A value and how often it is repeated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Run {
    pub value: Value,
    pub count: u32,
}

const INT_SUFFIXES: [(&str, usize); 5] = [("i8", 1), ("i16", 2), ("i32", 4), ("i64", 8), ("i128", 16)];
const FLOAT_SUFFIXES: [(&str, Float); 4] =
    [("bf16", Float::BFloat), ("f16", Float::Half), ("f32", Float::Single), ("f64", Float::Double)];

pub(super) fn parse(text: &str) -> Result<Vec<Run>, String> {
    let mut words: Vec<String> = Vec::new();
    for word in text.split(|letter: char| letter.is_whitespace() || letter == ',').filter(|word| !word.is_empty()) {
        let word = word.to_ascii_lowercase();
        match words.last_mut() {
            Some(last)
                if last.ends_with(['*', '+'])
                    || word.starts_with('*')
                    || last.starts_with('&') && word.starts_with('+') =>
            {
                last.push_str(&word);
            }
            _ => words.push(word),
        }
    }
    let run = |word: &str| {
        let (value, count) = word.split_once('*').unwrap_or((word, "1"));
        Some(Run { value: parse_value(value)?, count: unsigned(count)? })
    };
    let runs =
        words.iter().map(|word| run(word).ok_or_else(|| format!("expected a number or a pointer, not '{word:.40}'")));
    runs.collect()
}

fn parse_value(word: &str) -> Option<Value> {
    if let Some(pointer) = word.strip_prefix('&') {
        let (base, offset) = pointer.split_once('+').unwrap_or((pointer, "0"));
        let base = match base.strip_prefix("arg") {
            Some(index) => Base::Argument(index.parse().ok()?),
            None => Base::Buffer(base.strip_prefix("buffer")?.parse().ok()?),
        };
        return Some(Value::Pointer(base, unsigned(offset)?));
    }
    let (digits, size) = without_suffix(word, &INT_SUFFIXES);
    let (digits, has_minus) = digits.strip_prefix('-').map_or((digits, false), |digits| (digits, true));
    if let Some(magnitude) = unsigned::<u128>(digits) {
        let bits = if has_minus { 0i128.checked_sub_unsigned(magnitude)? as u128 } else { magnitude };
        return Some(Value::Int { bits, is_negative: has_minus && magnitude != 0, size });
    }
    let (digits, float) = without_suffix(word, &FLOAT_SUFFIXES);
    // An integer too wide for 128 bits must not pass for a float.
    let is_integer = float.is_none() && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    digits.parse().ok().filter(|_| !is_integer).map(|value| Value::Float(value, float))
}

fn without_suffix<'a, T: Copy>(word: &'a str, suffixes: &[(&str, T)]) -> (&'a str, Option<T>) {
    let found = suffixes.iter().find_map(|&(suffix, meaning)| Some((word.strip_suffix(suffix)?, Some(meaning))));
    found.unwrap_or((word, None))
}

/// A decimal or hexadecimal number.
pub(super) fn unsigned<T: TryFrom<u128>>(word: &str) -> Option<T> {
    let number = match word.strip_prefix("0x").or(word.strip_prefix("0X")) {
        Some(digits) => u128::from_str_radix(digits, 16),
        None => word.parse(),
    };
    number.ok()?.try_into().ok()
}

/// Whether an integer, read as signed or as unsigned, fits in so many bytes.
pub(super) fn fits(bits: u128, is_negative: bool, size: u64) -> bool {
    let needed = if is_negative { 129 - bits.leading_ones() } else { 128 - bits.leading_zeros() };
    u64::from(needed) <= size.saturating_mul(8)
}

impl Run {
    /// Appends its bytes. `float` is the type of a float that has no suffix.
    pub fn encode(&self, float: Float, bytes: &mut Vec<u8>) -> Result<(), String> {
        let bits = match self.value {
            Value::Int { bits, is_negative, .. } if fits(bits, is_negative, self.value.size(float)) => bits,
            Value::Int { bits, is_negative, .. } => {
                let number = if is_negative { (bits as i128).to_string() } else { format!("{bits:#x}") };
                let width = self.value.size(float) * 8;
                return Err(format!("{number} does not fit in {width} bits; a suffix such as i64 widens it"));
            }
            Value::Float(value, suffix) => match suffix.unwrap_or(float) {
                Float::Half => half::f16::from_f64(value).to_bits().into(),
                Float::BFloat => half::bf16::from_f64(value).to_bits().into(),
                Float::Single => (value as f32).to_bits().into(),
                Float::Double => value.to_bits().into(),
            },
            Value::Pointer(..) => return Err("a pointer must be a whole argument, or lie in a buffer".into()),
        };
        let one = &bits.to_le_bytes()[..self.value.size(float) as usize];
        (0..self.count).for_each(|_| bytes.extend_from_slice(one));
        Ok(())
    }
}

impl Value {
    pub fn size(&self, float: Float) -> u64 {
        match *self {
            Value::Int { size, .. } => size.unwrap_or(4) as u64,
            Value::Float(_, suffix) => u64::from(suffix.unwrap_or(float).bits() / 8),
            Value::Pointer(..) => 8,
        }
    }
}

/// An argument that is one integer with no suffix: its bits, and whether it is negative.
pub(super) fn lone_integer(runs: &[Run]) -> Option<(u128, bool)> {
    match *runs {
        [Run { value: Value::Int { bits, is_negative, size: None }, count: 1 }] => Some((bits, is_negative)),
        _ => None,
    }
}

pub(super) fn argument_bytes(runs: &[Run], float: Float) -> Result<Vec<u8>, String> {
    if let Some((bits, _)) = lone_integer(runs) {
        // A negative number comes out with all 16 bytes, and so is right for every width.
        let size = [4, 8].into_iter().find(|&size| fits(bits, false, size)).unwrap_or(16);
        return Ok(bits.to_le_bytes()[..size as usize].to_vec());
    }
    let mut bytes = Vec::new();
    runs.iter().try_for_each(|run| run.encode(float, &mut bytes))?;
    Ok(bytes)
}
