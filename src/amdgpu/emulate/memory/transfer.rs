//! Moves data between VGPRs and bytes: every width of load, store and atomic update, for every kind of memory.

use super::atomic::{Cell, Update};
use crate::amdgpu::emulate::rules::lds_order::Direction;
use crate::amdgpu::emulate::wave::{Lanes, MAX_LANES, Wave, lanes_in};
use crate::amdgpu::instruction::{Operation, slot};
use crate::amdgpu::operand::{Operand, Place};

/// The most bytes that one lane moves at one address.
pub const MAX_SIZE: usize = 16;

/// What the part of a name after `global_`, `ds_` and the like says.
#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    pub kind: Kind,
    /// In bytes, for each address.
    pub size: u32,
    pub two_addresses: bool,
    /// The operands of a compare-and-swap come with the compared one first.
    compared_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Load { signed: bool, part: Part },
    Store(Part),
    Atomic(Update),
}

/// The part of a VGPR that a narrow access uses. A load of a half keeps the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Whole,
    Low,
    High,
}

impl Meaning {
    /// Names are words in no fixed order, as in `load_d16_hi_u8`, `load_u8_d16_hi` and `max_rtn_i32`.
    pub fn parse(name: &str) -> Option<Meaning> {
        let mut words = name.strip_prefix("atomic_").unwrap_or(name).split('_');
        let operator = words.next()?;
        let (mut part, mut two_addresses, mut format) = (Part::Whole, false, None);
        for word in words {
            match word {
                "d16" => part = Part::Low,
                "hi" => part = Part::High,
                "2addr" => two_addresses = true,
                "rtn" | "stride64" => {}
                _ => {
                    let (kind, bits) = word.split_at_checked(1)?;
                    format = Some((kind, bits.parse::<u32>().ok()?));
                }
            }
        }
        let (kind, bits) = format?;
        let kind = match operator {
            "load" => Kind::Load { signed: kind == "i", part },
            "store" => Kind::Store(part),
            _ => Kind::Atomic(Update::named(operator, kind)?),
        };
        Some(Meaning { kind, size: bits / 8, two_addresses, compared_first: operator == "cmpst" })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub kind: Kind,
    /// In bytes.
    pub size: u32,
    /// The first VGPR that is written, if any is.
    result: Option<u8>,
    /// The first VGPR of each operand.
    data: [u8; 2],
    name: &'static str,
}

/// Where the lanes' data lies in a slice of bytes.
pub struct Places<'a> {
    pub offsets: &'a Lanes,
    pub lanes: u64,
    /// From one dword of a lane's data to its next.
    pub stride: usize,
    pub in_lds: bool,
}

impl Transfer {
    /// For an instruction with two addresses, the transfer at the first.
    pub fn new(meaning: Meaning, operation: &Operation) -> Option<Transfer> {
        let first = vgpr(&operation.src[slot::DATA]);
        let mut data = [if matches!(meaning.kind, Kind::Load { .. }) { 0 } else { first? }; 2];
        if meaning.two_addresses || matches!(meaning.kind, Kind::Atomic(update) if update.has_second_operand()) {
            // LDS instructions name the second operand, and the others have it after the first.
            data[1] = vgpr(&operation.src[slot::DATA1]).or(data[0].checked_add((meaning.size / 4) as u8))?;
        }
        if meaning.compared_first {
            data.reverse();
        }
        let (result, name) = (vgpr(&operation.dst), operation.opcode.mnemonic);
        Some(Transfer { kind: meaning.kind, size: meaning.size, result, data, name })
    }

    /// The transfer at an instruction's second address.
    pub fn second(&self) -> Transfer {
        let result = self.result.map(|first| first + (self.size / 4) as u8);
        Transfer { result, data: [self.data[1]; 2], ..*self }
    }

    /// The transfer cut into the pieces that a buffer's range check keeps or drops, with their offsets.
    pub fn pieces(&self) -> impl Iterator<Item = (u32, Transfer)> {
        let size = if self.direction() == Direction::Update { self.size } else { self.size.min(4) };
        (0..(self.size / size) as u8).map(move |index| {
            let (result, data) = (self.result.map(|first| first + index), self.data.map(|first| first + index));
            (u32::from(index) * size, Transfer { size, result, data, ..*self })
        })
    }

    pub fn direction(&self) -> Direction {
        match self.kind {
            Kind::Load { .. } => Direction::Read,
            Kind::Store(_) => Direction::Write,
            Kind::Atomic(_) => Direction::Update,
        }
    }

    /// All the places must lie inside `bytes`.
    #[inline]
    pub fn apply(&self, wave: &mut Wave, bytes: &mut [u8], places: &Places) {
        match self.kind {
            Kind::Load { .. } => self.load(wave, bytes, places),
            Kind::Store(part) => self.store(wave, bytes, places, part),
            Kind::Atomic(update) => self.update(wave, bytes, places, update),
        }
    }

    /// Applies the transfer to one lane's bytes, which the caller has gathered.
    pub fn apply_to_lane(&self, wave: &mut Wave, lane: usize, bytes: &mut [u8; MAX_SIZE], in_lds: bool) {
        self.apply(wave, bytes, &Places { offsets: &Lanes::ZERO, lanes: 1 << lane, stride: 4, in_lds });
    }

    /// As `apply` for a load, which needs no writable bytes. Anything else does nothing.
    pub fn load(&self, wave: &mut Wave, bytes: &[u8], places: &Places) {
        let (Kind::Load { signed, part }, Some(result)) = (self.kind, self.result) else { return };
        let Places { offsets, lanes, stride, .. } = *places;
        if self.size < 4 {
            let register = &mut wave.vgprs[usize::from(result)];
            let (kept, shift) = match part {
                Part::Whole => (0, 0),
                Part::Low => (0xffff_0000, 0),
                Part::High => (0xffff, 16),
            };
            let spare = 32 - 8 * self.size;
            return each_lane(lanes, |lane| {
                let at = offsets[lane] as usize;
                let raw = if self.size == 1 { bytes[at].into() } else { u16::from_le_bytes(read(bytes, at)) };
                let value = if signed { (i32::from(raw) << spare >> spare) as u32 } else { raw.into() };
                register[lane] = register[lane] & kept | value << shift & !kept;
            });
        }
        let row = places.row();
        for dword in 0..self.size as usize / 4 {
            let (register, bytes) = (&mut wave.vgprs[usize::from(result) + dword], &bytes[dword * stride..]);
            match &row {
                Some(row) => (register.iter_mut().zip(bytes[row.clone()].as_chunks().0))
                    .for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes)),
                None => {
                    each_lane(lanes, |lane| register[lane] = u32::from_le_bytes(read(bytes, offsets[lane] as usize)))
                }
            }
        }
    }

    fn store(&self, wave: &Wave, bytes: &mut [u8], places: &Places, part: Part) {
        let Places { offsets, lanes, stride, .. } = *places;
        let first = usize::from(self.data[0]);
        let narrow = |lane: usize| wave.vgprs[first][lane] >> if part == Part::High { 16 } else { 0 };
        match self.size {
            1 => return each_lane(lanes, |lane| bytes[offsets[lane] as usize] = narrow(lane) as u8),
            2 => return each_lane(lanes, |lane| write(bytes, offsets[lane], (narrow(lane) as u16).to_le_bytes())),
            _ => {}
        }
        let row = places.row();
        for dword in 0..self.size as usize / 4 {
            let (register, bytes) = (&wave.vgprs[first + dword], &mut bytes[dword * stride..]);
            match &row {
                Some(row) => (bytes[row.clone()].as_chunks_mut().0.iter_mut().zip(register.iter()))
                    .for_each(|(bytes, word)| *bytes = word.to_le_bytes()),
                None => each_lane(lanes, |lane| write(bytes, offsets[lane], register[lane].to_le_bytes())),
            }
        }
    }

    fn update(&self, wave: &mut Wave, bytes: &mut [u8], places: &Places, update: Update) {
        let cell = Cell::new(update, self.size * 8, places.in_lds, wave);
        let dwords = self.size as usize / 4;
        let joined =
            |word: &dyn Fn(usize) -> u32| u64::from(word(0)) | if dwords == 2 { u64::from(word(1)) << 32 } else { 0 };
        for lane in lanes_in(places.lanes) {
            let at = |dword: usize| places.offsets[lane] + (dword * places.stride) as u32;
            let old = joined(&|dword| u32::from_le_bytes(read(bytes, at(dword) as usize)));
            let [operand, second] =
                self.data.map(|first| joined(&|dword| wave.vgprs[usize::from(first) + dword][lane]));
            if update == Update::FloatAdd && !places.in_lds && (cell.is_denormal(old) || cell.is_denormal(operand)) {
                wave.note_approximate(self.name);
            }
            let new = update.apply(old, operand, second, cell);
            for dword in 0..dwords {
                write(bytes, at(dword), ((new >> (32 * dword)) as u32).to_le_bytes());
                if let Some(result) = self.result {
                    wave.vgprs[usize::from(result) + dword][lane] = (old >> (32 * dword)) as u32;
                }
            }
        }
    }
}

impl Places<'_> {
    /// The bytes of the first dwords, if a whole wave's lie side by side, as those of a spill or of `a[id]` do.
    #[inline]
    fn row(&self) -> Option<std::ops::Range<usize>> {
        let count = self.lanes.trailing_ones() as usize;
        if self.lanes != u64::MAX && self.lanes != u64::from(u32::MAX) {
            return None;
        }
        let first = self.offsets[0];
        let mut stray = 0;
        each_lane(self.lanes, |lane| stray |= self.offsets[lane].wrapping_sub(4 * lane as u32) ^ first);
        (stray == 0).then_some(first as usize..first as usize + 4 * count)
    }
}

pub fn vgpr(operand: &Operand) -> Option<u8> {
    if let Place::Vgpr(number) = operand.place { Some(number) } else { None }
}

/// Whole waves get loops of a fixed length, which vectorize.
#[inline(always)]
pub fn each_lane(lanes: u64, action: impl FnMut(usize)) {
    match lanes {
        u64::MAX => (0..MAX_LANES).for_each(action),
        0xffff_ffff => (0..MAX_LANES / 2).for_each(action),
        _ => lanes_in(lanes).for_each(action),
    }
}

#[inline(always)]
fn read<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes[at..at + N].try_into().expect("the range has that length")
}

#[inline(always)]
fn write<const N: usize>(bytes: &mut [u8], at: u32, value: [u8; N]) {
    bytes[at as usize..at as usize + N].copy_from_slice(&value);
}
