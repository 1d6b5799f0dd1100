//! Fetches a source: from its place, then its part, its sign modifiers and its denormals.

use super::cross_lane::Route;
use super::float::{Float, Half, with_float};
use super::kernel::{Value, View, rewrite};
use super::table::Flush;
use super::word::{Format, Word};
use crate::amdgpu::emulate::wave::{ScalarSource, VGPR_COUNT, Wave};
use crate::amdgpu::operand::{Operand, Place, Rest, Select, Type};

#[derive(Clone, Copy)]
pub enum Origin {
    Vgpr(u8),
    Scalar(ScalarSource),
}

impl Origin {
    pub fn of(operand: &Operand) -> Option<Origin> {
        match operand.place {
            Place::Vgpr(number) => Some(Origin::Vgpr(number)),
            _ => ScalarSource::of(operand).map(Origin::Scalar),
        }
    }
}

/// The register that `offset` leads to, unless it is not one of the wave's.
#[inline(always)]
pub fn indexed(number: u8, offset: u32, wave: &Wave) -> Option<usize> {
    let number = u32::from(number).wrapping_add(offset) as usize;
    (offset == 0 || number < wave.vgpr_count).then_some(number % VGPR_COUNT)
}

#[derive(Clone, Copy)]
pub struct Source {
    origin: Origin,
    /// Of the operand itself, which for a mixed-precision operation may be narrower than the kernel's.
    format: Format,
    flush: Flush,
    modifiers: Option<Modifiers>,
}

#[derive(Clone, Copy, PartialEq)]
struct Modifiers {
    part: Part,
    /// The sign bits that `abs` clears and `neg` then flips, in the operand's highest dword.
    clear: u32,
    flip: u32,
    half_to_single: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Whole,
    Field(Select, Rest),
    Halves { low: Select, high: Select },
}

impl Source {
    pub fn new(operand: &Operand, wanted: Format, flush: Flush) -> Option<Source> {
        let half_to_single = operand.ty == Type::F16 && wanted == f32::FORMAT;
        let format = if half_to_single { Half::FORMAT } else { wanted };
        let sign = 1u32 << ((format.bits - 1) % 32);
        let bit_if = |set: bool, bit: u32| if set { bit } else { 0 };
        let (part, flip) = if operand.ty.is_packed() {
            let part = Part::Halves { low: operand.select, high: operand.select_hi };
            (part, bit_if(operand.neg, 1 << 15) | bit_if(operand.neg_hi, 1 << 31))
        } else {
            let (shift, width) = operand.select.bits();
            let kernel_selects = shift == 0 && width >= format.bits.min(32);
            let part = if kernel_selects { Part::Whole } else { Part::Field(operand.select, operand.rest) };
            (part, bit_if(operand.neg, sign))
        };
        let modifiers = Modifiers { part, clear: bit_if(operand.abs, sign), flip, half_to_single };
        Some(Source {
            origin: Origin::of(operand)?,
            format,
            flush: match flush {
                _ if !format.is_float => Flush::Never,
                // What an opcode does to singles says nothing of the halves that it widens.
                _ if half_to_single => Flush::ByMode,
                _ => flush,
            },
            modifiers: (modifiers != Modifiers::NONE).then_some(modifiers),
        })
    }

    /// Whether the operand's bits reach the kernel as they are, under any mode that keeps denormals.
    pub fn is_plain(&self) -> bool {
        self.modifiers.is_none() && self.flush != Flush::Always
    }

    /// The operand's own bits. A VGPR stays where it is, and a scalar is spread over `buffer`.
    #[inline(always)]
    pub fn fetch_plain<'a>(&self, wave: &'a Wave, buffer: &'a mut Value) -> View<'a> {
        match self.origin {
            Origin::Vgpr(number) => registers(wave, number.into()),
            Origin::Scalar(source) => {
                self.spread(source.read(wave), buffer);
                buffer.view()
            }
        }
    }

    #[inline(always)]
    pub fn fetch<'a>(&self, wave: &'a Wave, offset: u32, route: Option<&Route>, buffer: &'a mut Value) -> View<'a> {
        let flush = self.flush.applies(self.format, wave.mode, |denormals| denormals.inputs);
        let changes = flush || self.modifiers.is_some() || route.is_some();
        match self.origin {
            Origin::Vgpr(number) => {
                let view = registers(wave, indexed(number, offset, wave).unwrap_or(0));
                if !changes {
                    return view;
                }
                buffer.low = *view.low;
                if self.format.bits > 32 {
                    buffer.high = *view.high;
                }
            }
            Origin::Scalar(source) => self.spread(source.read(wave), buffer),
        }
        if changes {
            self.change(buffer, wave.size, route, flush);
        }
        buffer.view()
    }

    #[inline(always)]
    fn spread(&self, bits: u64, buffer: &mut Value) {
        buffer.low.fill(bits as u32);
        if self.format.bits > 32 {
            buffer.high.fill((bits >> 32) as u32);
        }
    }

    fn change(&self, value: &mut Value, size: usize, route: Option<&Route>, flush: bool) {
        if let Some(route) = route {
            route.gather(&mut value.low, size);
        }
        if let Some(modifiers) = self.modifiers {
            modifiers.apply(value, size, self.format);
        }
        if flush {
            flush_denormals(value, size, self.format);
        }
        if self.modifiers.is_some_and(|modifiers| modifiers.half_to_single) {
            rewrite(value, size, |half: Half| f32::narrow(half.widen()));
        }
    }
}

#[inline(always)]
fn registers(wave: &Wave, first: usize) -> View<'_> {
    View { low: &wave.vgprs[first], high: &wave.vgprs[(first + 1) % VGPR_COUNT] }
}

pub fn flush_denormals(value: &mut Value, size: usize, format: Format) {
    with_float!(format, F => rewrite(value, size, F::flushed));
}

impl Modifiers {
    const NONE: Modifiers = Modifiers { part: Part::Whole, clear: 0, flip: 0, half_to_single: false };

    fn apply(self, value: &mut Value, size: usize, format: Format) {
        let signed = move |word: u32| (word & !self.clear) ^ self.flip;
        match self.part {
            Part::Whole if format.bits > 32 => {
                rewrite(value, size, move |bits: u64| u64::from(signed((bits >> 32) as u32)) << 32 | bits & 0xffff_ffff)
            }
            Part::Whole => rewrite(value, size, signed),
            Part::Field(select, rest) => {
                let (shift, width) = select.bits();
                let kept = if rest == Rest::SignExtend { u32::MAX } else { u32::MAX >> (32 - width) };
                let extended = move |word: i32| (word << (32 - width - shift) >> (32 - width)) as u32;
                rewrite(value, size, move |word: i32| signed(extended(word) & kept));
            }
            Part::Halves { low, high } => {
                let (low, high) = (low.bits().0, high.bits().0);
                rewrite(value, size, move |word: u32| signed(word >> low & 0xffff | word >> high << 16));
            }
        }
    }
}
