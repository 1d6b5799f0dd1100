//! The contents of memory: each byte's value, or what is known instead.

use super::Provenance;
use crate::behaviour::Omission;
use crate::ir::{Scalar, Type, low_mask};
use crate::reference::masks::each_lane;
use crate::reference::value::{Element, LANES, Lane, Loose, lanes, layout};
use std::ops::Range;

/// Where each lane's access starts.
pub type Offsets = [u32; LANES];

const INITIAL: u8 = 0;
const WRITTEN: u8 = 1;
/// This bit is set in the states of bytes that are not exact.
const UNSET: u8 = 2;
const NOTED: u8 = 3;

/// Loose floats that are stored beyond this many become open, so that a long loop needs bounded memory.
const MAX_LOOSE: usize = 1 << 20;

/// What is known about one byte.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note {
    /// `padding` is those of the `unknown` bits that lie beyond the stored type.
    Bits {
        unknown: u8,
        padding: u8,
        why: Omission,
    },
    Poison(Omission),
    /// Byte `index` of a value of `size` bytes that means something only as a whole.
    Part {
        kind: Whole,
        index: u8,
        size: u8,
        id: u32,
    },
}

/// The `id` of a part is an address's provenance, a symbol's id, or an index into the list of loose floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whole {
    Address,
    Symbol(Omission),
    Loose,
}

impl Note {
    pub const EXACT: Note = Note::Bits { unknown: 0, padding: 0, why: Omission::Poison };
    const PADDING: Note = Note::Bits { unknown: 0xff, padding: 0xff, why: Omission::Poison };

    pub const fn open(why: Omission) -> Note {
        Note::Bits { unknown: 0xff, padding: 0, why }
    }

    /// The bits that are not known, and why.
    pub fn unknown(self) -> (u8, Omission) {
        match self {
            Note::Bits { unknown, why, .. } => (unknown, why),
            Note::Poison(why) | Note::Part { kind: Whole::Symbol(why), .. } => (0xff, why),
            Note::Part { kind: Whole::Address, .. } => (0xff, Omission::Address),
            Note::Part { kind: Whole::Loose, .. } => (0xff, Omission::FloatFreedom),
        }
    }
}

/// How a type lies in memory.
#[derive(Clone, Debug)]
pub struct Shape {
    /// With their offsets in bits.
    pub elements: Vec<(Scalar, usize)>,
    pub size: usize,
    has_padding: bool,
    /// The bytes in which a value ends early, with the bits that remain.
    tails: Vec<(usize, u8)>,
}

impl Shape {
    pub fn new(ty: &Type) -> Shape {
        let elements: Vec<_> = layout(ty).into_iter().map(|(scalar, start)| (scalar, start as usize)).collect();
        let size = ty.store_size() as usize;
        let tails = elements.iter().enumerate().filter_map(|(index, &(scalar, start))| {
            let end = start + scalar.bits() as usize;
            let is_last = elements.get(index + 1).is_none_or(|next| next.1 != end);
            (is_last && !end.is_multiple_of(8)).then_some((end / 8, 0xff << (end % 8)))
        });
        let whole_bytes: usize = elements.iter().map(|(scalar, _)| scalar.bits() as usize / 8).sum();
        Shape { size, has_padding: whole_bytes != size, tails: tails.collect(), elements }
    }
}

#[derive(Clone, Debug)]
pub struct Bytes {
    data: Vec<u8>,
    states: Vec<u8>,
    /// Valid where the state is `NOTED`, and no longer than that needs.
    notes: Vec<Note>,
    unset: Note,
    /// While this is set, no state needs reading.
    all_exact: bool,
}

impl Default for Bytes {
    fn default() -> Bytes {
        let unset = Note::open(Omission::UnsetMemory);
        Bytes { data: Vec::new(), states: Vec::new(), notes: Vec::new(), unset, all_exact: true }
    }
}

impl Bytes {
    pub fn reset_to(&mut self, contents: &[u8]) {
        contents.clone_into(&mut self.data);
        self.states.clear();
        self.states.resize(contents.len(), INITIAL);
        self.all_exact = true;
    }

    /// Makes it `size` bytes that read as `unset` until they are written.
    pub fn reset_unset(&mut self, size: usize, unset: Note) {
        self.unset = unset;
        self.resize(0);
        self.resize(size);
    }

    /// New bytes are unset.
    pub fn resize(&mut self, size: usize) {
        self.data.resize(size, 0);
        self.states.resize(size, UNSET);
        self.all_exact = false;
    }

    pub fn forget(&mut self, range: Range<usize>) {
        self.states[range].fill(UNSET);
    }

    /// Makes a constant's scalars the initial contents.
    pub fn initialize(&mut self, shape: &Shape, scalars: &[Lane]) {
        if shape.has_padding {
            self.fill(0..shape.size, 0, Note::PADDING);
        }
        for (&(scalar, start), &value) in shape.elements.iter().zip(scalars) {
            self.write(start, scalar.bits(), value, &mut Vec::new());
        }
        self.states.iter_mut().filter(|state| **state == WRITTEN).for_each(|state| *state = INITIAL);
    }

    pub fn data(&self) -> &[u8] {
        &self.data
    }

    pub fn exactly_written(&self) -> usize {
        let count = |chunk: &[u8]| chunk.iter().fold(0u8, |count, &state| count + u8::from(state == WRITTEN));
        self.states.chunks(128).map(|chunk| usize::from(count(chunk))).sum()
    }

    /// The offsets of the bytes that are not exact.
    pub fn inexact(&self) -> impl Iterator<Item = usize> {
        const CHUNK: usize = 64;
        let chunks = self.states[..if self.all_exact { 0 } else { self.states.len() }].chunks(CHUNK).enumerate();
        chunks
            .filter(|(_, chunk)| chunk.iter().fold(0, |any, state| any | state) & UNSET != 0)
            .flat_map(|(index, chunk)| (index * CHUNK..).zip(chunk))
            .filter_map(|(offset, state)| (state & UNSET != 0).then_some(offset))
    }

    pub fn is_unset(&self, offset: usize) -> bool {
        self.states[offset] == UNSET
    }

    #[inline]
    pub fn note(&self, offset: usize) -> Note {
        match self.states[offset] {
            UNSET => self.unset,
            NOTED => self.notes[offset],
            _ => Note::EXACT,
        }
    }

    #[inline]
    pub fn set(&mut self, offset: usize, value: u8, note: Note) {
        self.data[offset] = value;
        if let Note::Bits { unknown: 0, .. } = note {
            self.states[offset] = WRITTEN;
            return;
        }
        if self.notes.len() <= offset {
            self.notes.resize((offset + 1).next_multiple_of(1024), Note::EXACT);
        }
        (self.states[offset], self.notes[offset], self.all_exact) = (NOTED, note, false);
    }

    pub fn fill(&mut self, range: Range<usize>, value: u8, note: Note) {
        range.for_each(|offset| self.set(offset, value, note));
    }

    /// The address, symbol or loose float whose bytes all lie in order at `offset`, and its size.
    pub fn whole(&self, offset: usize, loose: &[Loose]) -> Option<(Lane, usize)> {
        let Note::Part { kind, index: 0, size, id } = self.note(offset) else { return None };
        let data = self.data.get(offset..offset + usize::from(size))?;
        let is_intact =
            (1..size).all(|index| self.note(offset + usize::from(index)) == Note::Part { kind, index, size, id });
        let value = match kind {
            Whole::Address => Provenance(id).at_offset(number(data) as u64),
            Whole::Symbol(why) => Lane::Symbol { id, why },
            Whole::Loose => Lane::Loose(loose[id as usize]),
        };
        is_intact.then_some((value, data.len()))
    }

    /// The scalar that starts at a bit.
    pub fn read(&self, start: usize, scalar: Scalar, loose: &[Loose]) -> Lane {
        let width = scalar.bits() as usize;
        if (start | width).is_multiple_of(8) {
            let range = start / 8..(start + width) / 8;
            if self.states[range.clone()].iter().all(|state| state & UNSET == 0) {
                return Lane::Exact(number(&self.data[range]));
            }
            match (self.whole(range.start, loose).filter(|whole| whole.1 == range.len()), scalar) {
                (Some((Lane::Loose(float), _)), _) if scalar == Scalar::Float(float.format) => {
                    return Lane::Loose(float);
                }
                (Some((Lane::Loose(_), _)), Scalar::Float(_) | Scalar::Pointer(_)) | (None, _) => {}
                (Some((value, _)), _) => return value,
            }
        }
        let (mut bits, mut unknown, mut reason) = (0, 0, Omission::Poison);
        for (offset, skipped, position, mask) in pieces(start, width) {
            let note = self.note(offset);
            if let Note::Poison(why) = note {
                return Lane::Poison(why);
            }
            let (open, why) = note.unknown();
            bits |= u128::from((self.data[offset] & mask) >> skipped) << position;
            unknown |= u128::from((open & mask) >> skipped) << position;
            reason = if open & mask != 0 { why } else { reason };
        }
        Lane::partly(bits, unknown, reason)
    }

    /// Writes a scalar at a bit. One that shares a byte must be written over padding.
    pub fn write(&mut self, start: usize, width: u32, value: Lane, loose: &mut Vec<Loose>) {
        let is_whole_bytes = start.is_multiple_of(8) && width.is_multiple_of(8) && width <= 64;
        let whole = match value {
            _ if !is_whole_bytes => None,
            Lane::Exact(bits) => {
                let range = start / 8..(start + width as usize) / 8;
                self.data[range.clone()].copy_from_slice(&bits.to_le_bytes()[..range.len()]);
                return self.states[range].fill(WRITTEN);
            }
            Lane::Address(bits) => Some((Whole::Address, Provenance::of(bits).0, bits as u64)),
            Lane::Symbol { id, why } => Some((Whole::Symbol(why), id, 0)),
            Lane::Loose(float) if loose.len() < MAX_LOOSE => {
                loose.push(float);
                Some((Whole::Loose, loose.len() as u32 - 1, 0))
            }
            _ => None,
        };
        if let Some((kind, id, data)) = whole {
            let size = (width / 8) as u8;
            for (index, byte) in (0..size).zip(data.to_le_bytes()) {
                self.set(start / 8 + usize::from(index), byte, Note::Part { kind, index, size, id });
            }
            return;
        }
        let (bits, open) = value.known_bits(width);
        for (offset, skipped, position, mask) in pieces(start, width as usize) {
            let piece = |bits: u128| ((bits >> position) as u8) << skipped & mask;
            let note = match (value, if mask == 0xff { Note::EXACT } else { self.note(offset) }) {
                (Lane::Poison(why), _) => Note::Poison(why),
                (_, Note::Bits { unknown, padding, why }) => Note::Bits {
                    unknown: unknown & !mask | piece(open),
                    padding: padding & !mask,
                    why: value.omission().unwrap_or(why),
                },
                (_, other) => other,
            };
            self.set(offset, self.data[offset] & !mask | piece(bits), note);
        }
    }

    pub fn load(&self, shape: &Shape, offsets: &Offsets, mask: u64, value: &mut [Element], loose: &[Loose]) {
        for (&(scalar, start), element) in shape.elements.iter().zip(&mut *value) {
            let remaining = match (start % 8, scalar.bits()) {
                (0, 8) => self.load_exact::<1>(start / 8, offsets, mask, element),
                (0, 16) => self.load_exact::<2>(start / 8, offsets, mask, element),
                (0, 32) => self.load_exact::<4>(start / 8, offsets, mask, element),
                (0, 64) => self.load_exact::<8>(start / 8, offsets, mask, element),
                _ => mask,
            };
            lanes(remaining)
                .for_each(|lane| element.set(lane, self.read(offsets[lane] as usize * 8 + start, scalar, loose)));
        }
        // A type that ends inside a byte may only be loaded from where it was stored; LLVM relies on zeros there.
        for &(tail, spare) in &shape.tails {
            for lane in lanes(mask) {
                let offset = offsets[lane] as usize + tail;
                let Note::Bits { unknown, padding, why } = self.note(offset) else { continue };
                if (self.data[offset] | unknown) & !padding & spare != 0 {
                    value.iter_mut().for_each(|element| element.set(lane, Lane::Poison(why)));
                }
            }
        }
    }

    pub fn store(&mut self, shape: &Shape, offsets: &Offsets, mask: u64, value: &[Element], loose: &mut Vec<Loose>) {
        if shape.has_padding {
            let starts = lanes(mask).map(|lane| offsets[lane] as usize);
            starts.for_each(|start| self.fill(start..start + shape.size, 0, Note::PADDING));
        }
        for (&(scalar, start), element) in shape.elements.iter().zip(value) {
            let exact = mask & !element.inexact();
            let done = match (start % 8, scalar.bits()) {
                (0, 8) => self.store_exact::<1>(start / 8, offsets, exact, element),
                (0, 16) => self.store_exact::<2>(start / 8, offsets, exact, element),
                (0, 32) => self.store_exact::<4>(start / 8, offsets, exact, element),
                (0, 64) => self.store_exact::<8>(start / 8, offsets, exact, element),
                _ => 0,
            };
            for lane in lanes(mask & !done) {
                self.write(offsets[lane] as usize * 8 + start, scalar.bits(), element.get(lane), loose);
            }
        }
    }

    /// Returns the lanes that met an inexact byte, and so are still to be loaded.
    fn load_exact<const N: usize>(&self, start: usize, offsets: &Offsets, mask: u64, element: &mut Element) -> u64 {
        let word = |bytes: &[u8], lane: usize| {
            let mut word = [0; 8];
            word[..N].copy_from_slice(&bytes[offsets[lane] as usize + start..][..N]);
            u64::from_le_bytes(word)
        };
        let mut words = [0; LANES];
        each_lane(mask, |lane| words[lane] = word(&self.data, lane));
        element.write(mask, &words);
        let mut inexact = 0;
        if !self.all_exact {
            let unset = u64::from_le_bytes([UNSET; 8]);
            each_lane(mask, |lane| inexact |= u64::from(word(&self.states, lane) & unset != 0) << lane);
        }
        inexact
    }

    /// Returns `mask`.
    fn store_exact<const N: usize>(&mut self, start: usize, offsets: &Offsets, mask: u64, element: &Element) -> u64 {
        let (data, states) = (&mut self.data[..], &mut self.states[..]);
        each_lane(mask, |lane| {
            let offset = offsets[lane] as usize + start;
            data[offset..offset + N].copy_from_slice(&element.low()[lane].to_le_bytes()[..N]);
            states[offset..offset + N].copy_from_slice(&[WRITTEN; N]);
        });
        mask
    }
}

fn number(little_endian: &[u8]) -> u128 {
    little_endian.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

/// For each byte that a range of bits touches: its offset, how many of its low bits come before the range,
/// how many bits of the range come before it, and the mask of its bits that are in the range.
fn pieces(start: usize, width: usize) -> impl Iterator<Item = (usize, usize, usize, u8)> {
    (start / 8..(start + width).div_ceil(8)).map(move |offset| {
        let (from, to) = (start.max(offset * 8), (start + width).min(offset * 8 + 8));
        (offset, from % 8, from - start, (low_mask((to - from) as u32) as u8) << (from % 8))
    })
}
