//! The meanings of a target's opcodes, and the words in which they are declared.

use super::cross_lane::{LaneAccess, Permute};
use super::kernel::{Answer, Kernel, LaneFunction, over_wave};
use super::meanings;
use super::word::Format;
use crate::amdgpu::emulate::wave::{Denormals, Mode};
use crate::amdgpu::isa::{ISAS, Isa};
use crate::amdgpu::opcodes::Opcode;
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

#[derive(Clone, Copy)]
pub enum Entry {
    Nothing,
    Lanewise(Meaning),
    OneLane(LaneAccess),
}

#[derive(Clone, Copy)]
pub struct Meaning {
    pub kernel: Kernel,
    /// What runs in its place under `clamp`. Without one, `clamp` acts on a float result and on no other.
    pub saturating: Option<Kernel>,
    pub sources: [Option<Format>; 3],
    pub result: Option<Format>,
    pub flush_sources: [Flush; 3],
    pub flush_result: Flush,
    pub approximate: bool,
    pub shape: Shape,
}

/// When a denormal becomes zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flush {
    ByMode,
    Always,
    Never,
}

/// How an instruction's operands reach its kernel.
#[derive(Clone, Copy)]
pub enum Shape {
    /// In order. If the destination is packed, the kernel runs on each half.
    Plain,
    /// As `Plain`, and the flags become EXEC too.
    WritesExec,
    /// As `Plain`, but `neg` negates nothing: the kernel takes `Negated`.
    NegIsArgument,
    /// The kernel makes the low half of the result from the first source, and the high half from the second.
    Pack,
    /// The kernel runs from the source to the destination and the other way.
    Swap,
    /// M0 is added to register numbers.
    Relative { source: bool, destination: bool },
    /// The first source comes from the lane that the others choose.
    Permute(Permute),
    /// The last source and the destination have four dwords, and each has a kernel of its own.
    Quad([Kernel; 4]),
}

impl Flush {
    /// Whether a denormal of `format` is flushed, where `keeps` picks the mode's bit for inputs or for outputs.
    #[inline(always)]
    pub fn applies(self, format: Format, mode: Mode, keeps: impl Fn(Denormals) -> bool) -> bool {
        match self {
            Flush::ByMode => !keeps(if format.bits == 32 { mode.denormals_f32() } else { mode.denormals_f16_f64() }),
            Flush::Always => true,
            Flush::Never => false,
        }
    }
}

impl Meaning {
    pub fn saturating<A>(&mut self, function: impl LaneFunction<A>) -> &mut Meaning {
        self.saturating = Some(over_wave(function));
        self
    }

    pub fn flush(&mut self, flush: Flush) -> &mut Meaning {
        self.flush_result = flush;
        self.flush_sources([flush; 3])
    }

    pub fn flush_sources(&mut self, flush: [Flush; 3]) -> &mut Meaning {
        self.flush_sources = flush;
        self
    }

    pub fn approximate(&mut self) -> &mut Meaning {
        self.approximate = true;
        self
    }

    pub fn shape(&mut self, shape: Shape) -> &mut Meaning {
        self.shape = shape;
        self
    }
}

/// Entries by `Opcode::name`. A family of names may be declared in full, though a target has only some of them.
#[derive(Default)]
pub struct Table {
    positions: FxHashMap<String, usize>,
    entries: Vec<Entry>,
}

impl Table {
    /// Gives one meaning to some names, which spaces separate.
    pub fn add<A, F: LaneFunction<A>>(&mut self, names: impl AsRef<str>, function: F) -> &mut Meaning {
        self.add_kernel(names.as_ref(), over_wave(function), F::SOURCES, F::Answer::RESULT)
    }

    fn add_kernel(
        &mut self,
        names: &str,
        kernel: Kernel,
        arguments: &[Option<Format>],
        result: Option<Format>,
    ) -> &mut Meaning {
        let meaning = Meaning {
            kernel,
            saturating: None,
            sources: std::array::from_fn(|position| arguments.get(position).copied().flatten()),
            result,
            flush_sources: [Flush::ByMode; 3],
            flush_result: Flush::ByMode,
            approximate: false,
            shape: Shape::Plain,
        };
        let Entry::Lanewise(meaning) = self.insert(names, Entry::Lanewise(meaning)) else { unreachable!() };
        meaning
    }

    pub fn insert(&mut self, names: &str, entry: Entry) -> &mut Entry {
        for name in names.split(' ') {
            let earlier = self.positions.insert(name.to_owned(), self.entries.len());
            assert!(earlier.is_none(), "{name} has two meanings");
        }
        self.entries.push_mut(entry)
    }
}

pub fn lookup(isa: &Isa, opcode: &Opcode) -> Option<&'static Entry> {
    static BY_ID: [OnceLock<Vec<Option<Entry>>>; ISAS.len()] = [const { OnceLock::new() }; ISAS.len()];
    let entries = BY_ID[isa.index()].get_or_init(|| {
        let table = meanings::of(isa);
        isa.opcodes().iter().map(|opcode| table.positions.get(opcode.name).map(|&at| table.entries[at])).collect()
    });
    entries.get(usize::from(opcode.id))?.as_ref()
}
