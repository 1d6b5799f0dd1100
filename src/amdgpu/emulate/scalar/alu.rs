//! Scalar arithmetic, logic and comparisons.

use super::{Destination, ScalarSource, Slot, Wave};
use crate::amdgpu::instruction::Operation;

/// Takes the sources, zero-extended, and SCC. Bits of the result beyond the destination are dropped.
type Function = fn(u64, u64, &mut bool) -> u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    /// SCC is as the function leaves it.
    Plain,
    /// SCC says whether the result is not zero.
    Tested,
    /// The second source is the destination's old value.
    Updating,
    /// The second source is EXEC, which gets the result. The destination gets the old EXEC.
    SavingExec,
    /// As `SavingExec`, but the destination gets the new EXEC.
    WritingExec,
}

#[derive(Clone, Copy, Debug)]
pub struct Alu {
    form: Form,
    function: Function,
    sources: [ScalarSource; 2],
    destination: Destination,
}

impl Alu {
    pub fn prepare(operation: &Operation) -> Option<Alu> {
        let (form, function) = meaning(operation.opcode.name)?;
        let sources = [ScalarSource::of(&operation.src[0])?, ScalarSource::of(&operation.src[1])?];
        Some(Alu { form, function, sources, destination: Destination::of(&operation.dst) })
    }

    #[inline(always)]
    pub fn execute(&self, wave: &mut Wave) {
        let exec = Destination { slot: Slot::EXEC, ..self.destination };
        let first = self.sources[0].read(wave);
        let second = match self.form {
            Form::Plain | Form::Tested => self.sources[1].read(wave),
            Form::Updating => self.destination.read(wave),
            Form::SavingExec | Form::WritingExec => exec.read(wave),
        };
        let result = self.destination.truncate((self.function)(first, second, &mut wave.scc));
        self.destination.write(wave, if self.form == Form::SavingExec { second } else { result });
        if matches!(self.form, Form::SavingExec | Form::WritingExec) {
            exec.write(wave, result);
        }
        if !matches!(self.form, Form::Plain | Form::Updating) {
            wave.scc = result != 0;
        }
    }
}

pub fn is_modelled(name: &str) -> bool {
    meaning(name).is_some()
}

fn meaning(name: &str) -> Option<(Form, Function)> {
    let name = name.strip_prefix("s_")?;
    if let Some(comparison) = name.strip_prefix("cmp_").or_else(|| name.strip_prefix("cmpk_")) {
        return Some((Form::Plain, compare(comparison)?));
    }
    let untyped = name.strip_suffix("_b32").or_else(|| name.strip_suffix("_b64")).unwrap_or(name);
    let (form, operator) = match (untyped.strip_suffix("_saveexec"), untyped.strip_suffix("_wrexec")) {
        (Some(operator), _) => (Form::SavingExec, operator),
        (_, Some(operator)) => (Form::WritingExec, operator),
        _ => (Form::Tested, untyped),
    };
    (bitwise(operator).map(|function| (form, function)))
        .or_else(|| Some((Form::Plain, plain(name)?)))
        .or_else(|| Some((Form::Tested, tested(name)?)))
        .or_else(|| Some((Form::Updating, updating(name)?)))
}

fn bitwise(operator: &str) -> Option<Function> {
    Some(match operator {
        "not" => |a, _, _| !a,
        "and" => |a, b, _| a & b,
        "or" => |a, b, _| a | b,
        "xor" => |a, b, _| a ^ b,
        "nand" => |a, b, _| !(a & b),
        "nor" => |a, b, _| !(a | b),
        "xnor" => |a, b, _| !(a ^ b),
        "and_not0" => |a, b, _| !a & b,
        "and_not1" => |a, b, _| a & !b,
        "or_not0" => |a, b, _| !a | b,
        "or_not1" => |a, b, _| a | !b,
        _ => return None,
    })
}

fn compare(comparison: &str) -> Option<Function> {
    Some(match comparison {
        "eq_i32" | "eq_u32" | "eq_u64" => |a, b, scc| flag(scc, a == b),
        "lg_i32" | "lg_u32" | "lg_u64" => |a, b, scc| flag(scc, a != b),
        "gt_i32" => |a, b, scc| flag(scc, signed(a) > signed(b)),
        "ge_i32" => |a, b, scc| flag(scc, signed(a) >= signed(b)),
        "lt_i32" => |a, b, scc| flag(scc, signed(a) < signed(b)),
        "le_i32" => |a, b, scc| flag(scc, signed(a) <= signed(b)),
        "gt_u32" => |a, b, scc| flag(scc, a > b),
        "ge_u32" => |a, b, scc| flag(scc, a >= b),
        "lt_u32" => |a, b, scc| flag(scc, a < b),
        "le_u32" => |a, b, scc| flag(scc, a <= b),
        _ => return None,
    })
}

fn plain(name: &str) -> Option<Function> {
    Some(match name {
        "mov_b32" | "mov_b64" | "movk_i32" => |a, _, _| a,
        "cselect_b32" | "cselect_b64" => |a, b, scc| if *scc { a } else { b },
        "add_u32" => |a, b, scc| carry(a + b, scc),
        "addc_u32" => |a, b, scc| carry(a + b + u64::from(*scc), scc),
        "sub_u32" => |a, b, scc| carry(a.wrapping_sub(b), scc),
        "subb_u32" => |a, b, scc| carry(a.wrapping_sub(b + u64::from(*scc)), scc),
        "add_i32" | "addk_i32" => |a, b, scc| overflow(signed(a) + signed(b), scc),
        "sub_i32" => |a, b, scc| overflow(signed(a) - signed(b), scc),
        "lshl1_add_u32" => |a, b, scc| carry((a << 1) + b, scc),
        "lshl2_add_u32" => |a, b, scc| carry((a << 2) + b, scc),
        "lshl3_add_u32" => |a, b, scc| carry((a << 3) + b, scc),
        "lshl4_add_u32" => |a, b, scc| carry((a << 4) + b, scc),
        "mul_i32" | "mulk_i32" => |a, b, _| a * b,
        "mul_hi_u32" => |a, b, _| (a * b) >> 32,
        "mul_hi_i32" => |a, b, _| ((signed(a) * signed(b)) >> 32) as u64,
        "min_i32" => |a, b, scc| choose(signed(a) < signed(b), a, b, scc),
        "max_i32" => |a, b, scc| choose(signed(a) > signed(b), a, b, scc),
        "min_u32" => |a, b, scc| choose(a < b, a, b, scc),
        "max_u32" => |a, b, scc| choose(a > b, a, b, scc),
        "bitcmp0_b32" => |a, b, scc| flag(scc, a >> (b & 31) & 1 == 0),
        "bitcmp1_b32" => |a, b, scc| flag(scc, a >> (b & 31) & 1 == 1),
        "bitcmp0_b64" => |a, b, scc| flag(scc, a >> (b & 63) & 1 == 0),
        "bitcmp1_b64" => |a, b, scc| flag(scc, a >> (b & 63) & 1 == 1),
        "bfm_b32" => |a, b, _| ((1 << (a & 31)) - 1) << (b & 31),
        "bfm_b64" => |a, b, _| ((1 << (a & 63)) - 1) << (b & 63),
        "brev_b32" => |a, _, _| a.reverse_bits() >> 32,
        "brev_b64" => |a, _, _| a.reverse_bits(),
        "sext_i32_i8" => |a, _, _| a as i8 as u64,
        "sext_i32_i16" => |a, _, _| a as i16 as u64,
        "ctz_i32_b32" | "ctz_i32_b64" => |a, _, _| position(a, u64::trailing_zeros),
        "ff0_i32_b32" => |a, _, _| position(a ^ 0xffff_ffff, u64::trailing_zeros),
        "ff0_i32_b64" => |a, _, _| position(!a, u64::trailing_zeros),
        "clz_i32_u32" => |a, _, _| position(a << 32, u64::leading_zeros),
        "clz_i32_u64" => |a, _, _| position(a, u64::leading_zeros),
        "cls_i32" => |a, _, _| position((a ^ (signed(a) >> 31) as u64) << 32, u64::leading_zeros),
        "cls_i32_i64" => |a, _, _| position(a ^ (a as i64 >> 63) as u64, u64::leading_zeros),
        "pack_ll_b32_b16" => |a, b, _| a & 0xffff | b << 16,
        "pack_lh_b32_b16" => |a, b, _| a & 0xffff | b & 0xffff_0000,
        "pack_hl_b32_b16" => |a, b, _| a >> 16 | b << 16,
        "pack_hh_b32_b16" => |a, b, _| a >> 16 | b & 0xffff_0000,
        "bitreplicate_b64_b32" => |a, _, _| (0..32).map(|bit| ((a >> bit & 1) * 3) << (2 * bit)).sum(),
        _ => return None,
    })
}

fn tested(name: &str) -> Option<Function> {
    Some(match name {
        "lshl_b32" => |a, b, _| a << (b & 31),
        "lshl_b64" => |a, b, _| a << (b & 63),
        "lshr_b32" => |a, b, _| a >> (b & 31),
        "lshr_b64" => |a, b, _| a >> (b & 63),
        "ashr_i32" => |a, b, _| (signed(a) >> (b & 31)) as u64,
        "ashr_i64" => |a, b, _| (a as i64 >> (b & 63)) as u64,
        "bfe_u32" => |a, b, _| field((a >> (b & 31)).into(), b, false),
        "bfe_u64" => |a, b, _| field((a >> (b & 63)).into(), b, false),
        "bfe_i32" => |a, b, _| field((signed(a) >> (b & 31)).into(), b, true),
        "bfe_i64" => |a, b, _| field((a as i64 >> (b & 63)).into(), b, true),
        "abs_i32" => |a, _, _| signed(a).unsigned_abs(),
        "absdiff_i32" => |a, b, _| signed(a.wrapping_sub(b)).unsigned_abs(),
        "bcnt0_i32_b32" => |a, _, _| (32 - a.count_ones()).into(),
        "bcnt0_i32_b64" => |a, _, _| a.count_zeros().into(),
        "bcnt1_i32_b32" | "bcnt1_i32_b64" => |a, _, _| a.count_ones().into(),
        "wqm_b32" | "wqm_b64" => |a, _, _| quads(a).map(|quad| 0xf << (4 * quad)).sum(),
        "quadmask_b32" | "quadmask_b64" => |a, _, _| quads(a).map(|quad| 1 << quad).sum(),
        _ => return None,
    })
}

fn updating(name: &str) -> Option<Function> {
    Some(match name {
        "cmov_b32" | "cmov_b64" | "cmovk_i32" => |a, old, scc| if *scc { a } else { old },
        "bitset0_b32" => |a, old, _| old & !(1 << (a & 31)),
        "bitset0_b64" => |a, old, _| old & !(1 << (a & 63)),
        "bitset1_b32" => |a, old, _| old | 1 << (a & 31),
        "bitset1_b64" => |a, old, _| old | 1 << (a & 63),
        _ => return None,
    })
}

fn signed(word: u64) -> i64 {
    (word as i32).into()
}

fn flag(scc: &mut bool, value: bool) -> u64 {
    *scc = value;
    0
}

fn carry(exact: u64, scc: &mut bool) -> u64 {
    *scc = exact >> 32 != 0;
    exact
}

fn overflow(exact: i64, scc: &mut bool) -> u64 {
    *scc = i32::try_from(exact).is_err();
    exact as u64
}

fn choose(first: bool, a: u64, b: u64, scc: &mut bool) -> u64 {
    *scc = first;
    if first { a } else { b }
}

/// -1 if there is no bit to find.
fn position(bits: u64, count: fn(u64) -> u32) -> u64 {
    if bits == 0 { u64::MAX } else { count(bits).into() }
}

/// The low bits of `shifted`, as many as `control` says. A width beyond the operand's takes all that there are.
fn field(shifted: i128, control: u64, signed: bool) -> u64 {
    let spare = match control >> 16 & 0x7f {
        0 => return 0,
        width => 128 - width,
    };
    if signed { (shifted << spare >> spare) as u64 } else { ((shifted as u128) << spare >> spare) as u64 }
}

/// The groups of four bits in which any is set.
fn quads(bits: u64) -> impl Iterator<Item = u32> {
    (0..16).filter(move |quad| bits >> (4 * quad) & 0xf != 0)
}
