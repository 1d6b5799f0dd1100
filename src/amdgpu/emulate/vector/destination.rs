//! Finishes a result and writes it: output modifiers and denormals, then its part of the register.

use super::float::{Float, with_float};
use super::kernel::{Results, Value, rewrite, update_lanes};
use super::source::{flush_denormals, indexed};
use super::table::{Flush, Meaning};
use super::word::Format;
use crate::amdgpu::emulate::wave::{Bias, VGPR_COUNT, Wave};
use crate::amdgpu::instruction::{Operation, OutputScale};
use crate::amdgpu::operand::{Operand, Place, Rest};

/// What happens to a float result before it is written.
#[derive(Clone, Copy)]
pub struct Finish {
    format: Format,
    flush: Flush,
    approximate: bool,
    omod: OutputScale,
    clamp: bool,
}

impl Finish {
    /// `None` unless the result is a float.
    pub fn new(meaning: &Meaning, operation: &Operation) -> Option<Finish> {
        Some(Finish {
            format: meaning.result.filter(|format| format.is_float)?,
            flush: meaning.flush_result,
            approximate: meaning.approximate,
            omod: operation.omod,
            clamp: operation.clamp,
        })
    }

    #[inline(always)]
    pub fn apply(&self, value: &mut Value, wave: &Wave) {
        let flush = self.flush.applies(self.format, wave.mode, |denormals| denormals.outputs);
        if flush || self.approximate || self.clamp || self.omod != OutputScale::One {
            with_float!(self.format, F => self.change::<F>(value, wave, flush));
        }
    }

    fn change<F: Float>(&self, value: &mut Value, wave: &Wave, flush: bool) {
        let (size, mode, bias) = (wave.size, wave.mode, wave.bias);
        if self.approximate && bias != Bias::None {
            rewrite(value, size, |x: F| biased(x, bias));
        }
        if flush {
            flush_denormals(value, size, self.format);
        }
        let exponent = match self.omod {
            OutputScale::One => 0,
            OutputScale::Two => 1,
            OutputScale::Four => 2,
            OutputScale::Half => -1,
        };
        let without_denormals = flush || Flush::ByMode.applies(self.format, mode, |denormals| denormals.outputs);
        if exponent != 0 && without_denormals && !mode.ieee() {
            // Adding zero makes -0 into +0.
            rewrite(value, size, |x: F| x.scaled(exponent).flushed() + F::of_bits(0));
        }
        if self.clamp {
            rewrite(value, size, |x: F| clamped(x, mode.dx10_clamp()));
        }
    }
}

/// One ulp further from zero or nearer to it. The manuals' examples show zeros, infinities, NaNs and powers of two
/// as exact, so these stay, as does the greatest number, which a clamping opcode gives.
fn biased<F: Float>(x: F, bias: Bias) -> F {
    let stays = x.magnitude().is_multiple_of(F::LEAST_NORMAL) || x.magnitude() >= F::INFINITE - 1;
    match bias {
        Bias::UlpUp if !stays => F::of_bits(x.bits() + 1),
        Bias::UlpDown if !stays => F::of_bits(x.bits() - 1),
        _ => x,
    }
}

#[inline(always)]
fn clamped<F: Float>(x: F, nan_to_zero: bool) -> F {
    match x.is_nan() {
        true if !nan_to_zero => x,
        false if x.sign() == 0 => F::of_bits(x.bits().min(F::ONE)),
        _ => F::of_bits(0),
    }
}

#[derive(Clone, Copy)]
pub struct Destination {
    number: u8,
    placement: Placement,
}

#[derive(Clone, Copy)]
enum Placement {
    Dword,
    Pair,
    Field { shift: u8, width: u8, rest: Rest },
}

impl Destination {
    pub fn new(operand: &Operand, format: Format) -> Option<Destination> {
        let Place::Vgpr(number) = operand.place else { return None };
        let (shift, width) = operand.select.bits();
        let placement = match operand.rest {
            _ if format.bits > 32 => Placement::Pair,
            _ if width == 32 => Placement::Dword,
            Rest::Zero if shift == 0 && width >= format.bits => Placement::Dword,
            rest => Placement::Field { shift: shift as u8, width: width as u8, rest },
        };
        Some(Destination { number, placement })
    }

    #[inline(always)]
    pub fn write(&self, wave: &mut Wave, offset: u32, results: &Results) {
        let Some(number) = indexed(self.number, offset, wave) else { return };
        let (size, enabled, Value { low, high }) = (wave.size, results.enabled, &results.value);
        match self.placement {
            Placement::Dword => update_lanes(&mut wave.vgprs[number], size, enabled, |lane, _| low[lane]),
            Placement::Pair => {
                update_lanes(&mut wave.vgprs[number], size, enabled, |lane, _| low[lane]);
                update_lanes(&mut wave.vgprs[(number + 1) % VGPR_COUNT], size, enabled, |lane, _| high[lane]);
            }
            Placement::Field { shift, width, rest } => {
                let field = u32::MAX >> (32 - width) << shift;
                let written = if rest == Rest::SignExtend { u32::MAX } else { field };
                let preserved = if rest == Rest::Preserve { !field } else { 0 };
                let extended = |word: u32| ((word << (32 - width)) as i32 >> (32 - width - shift)) as u32;
                let merged = |lane: usize, old: u32| old & preserved | extended(low[lane]) & written;
                update_lanes(&mut wave.vgprs[number], size, enabled, merged);
            }
        }
    }
}
