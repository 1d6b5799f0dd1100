//! One run of a kernel over a wave, from fetch to write-back.

use super::Buffers;
use super::cross_lane::{Route, Shuffle};
use super::destination::{Destination, Finish};
use super::kernel::{Inputs, Kernel, Negated, Results, Value, View, vectorized};
use super::source::Source;
use super::table::{Meaning, Shape};
use crate::amdgpu::emulate::stop::{Fault, Outcome};
use crate::amdgpu::emulate::wave::{Lanes, ScalarSource, Slot, Wave};
use crate::amdgpu::instruction::{Detail, Operation};
use crate::amdgpu::operand::Type;

pub struct Step {
    kernel: Kernel,
    sources: [Option<Source>; 3],
    reads_floats: bool,
    flags_from: Option<ScalarSource>,
    negated: Negated,
    shuffle: Option<Box<Shuffle>>,
    /// Whether the shuffle moves the first source, besides choosing the lanes that are written.
    shuffles_source: bool,
    /// Whether M0 is added to the numbers of the source and of the destination.
    relative: (bool, bool),
    finish: Option<Finish>,
    destination: Option<Destination>,
    flags_to: Option<Slot>,
    writes_exec: bool,
    /// The opcode's name, if hardware gives its result only approximately.
    approximate: Option<&'static str>,
}

/// What is added to an instruction's VGPR numbers.
#[derive(Clone, Copy, Default)]
pub struct Offsets {
    pub sources: [u32; 3],
    pub destination: u32,
}

impl Offsets {
    #[inline(always)]
    pub fn of_index_mode(wave: &Wave) -> Offsets {
        let Some(index) = wave.gpr_index() else { return Offsets::default() };
        let offset = |enabled: bool| if enabled { index.offset } else { 0 };
        Offsets { sources: index.sources.map(offset), destination: offset(index.destination) }
    }
}

impl Step {
    /// `None` if some operand is not modelled.
    pub fn new(meaning: &Meaning, operation: &Operation) -> Option<Step> {
        let mut sources = [None; 3];
        for (position, source) in sources.iter_mut().enumerate() {
            let Some(format) = meaning.sources[position] else { break };
            let mut operand = operation.src[position];
            operand.neg &= !matches!(meaning.shape, Shape::NegIsArgument);
            *source = Some(Source::new(&operand, format, meaning.flush_sources[position])?);
        }
        let shuffle = match (meaning.shape, operation.detail) {
            (Shape::Permute(permute), _) => Some(Shuffle::permute(permute, operation)?),
            (_, Detail::Dpp(dpp)) => Some(Shuffle::dpp(dpp)),
            _ => None,
        };
        Some(Step {
            kernel: meaning.saturating.filter(|_| operation.clamp).unwrap_or(meaning.kernel),
            sources,
            reads_floats: meaning.sources.iter().flatten().any(|format| format.is_float),
            flags_from: operation.src.iter().find(|operand| operand.ty == Type::Mask).and_then(ScalarSource::of),
            negated: Negated([operation.src[0].neg, operation.src[1].neg]),
            shuffle: shuffle.map(Box::new),
            shuffles_source: true,
            relative: match meaning.shape {
                Shape::Relative { source, destination } => (source, destination),
                _ => (false, false),
            },
            finish: Finish::new(meaning, operation),
            destination: match meaning.result {
                Some(format) => Some(Destination::new(&operation.dst, format)?),
                None => None,
            },
            flags_to: operation.flag.is_present().then(|| Slot::written_by(&operation.flag)),
            writes_exec: matches!(meaning.shape, Shape::WritesExec),
            approximate: meaning.approximate.then_some(operation.opcode.name),
        })
    }

    /// Whether the sources are read from where they are named, as they are.
    pub fn is_plain(&self) -> bool {
        self.shuffle.is_none() && self.relative == (false, false) && self.sources.iter().flatten().all(Source::is_plain)
    }

    pub fn reading_own_lane(self) -> Step {
        Step { shuffles_source: false, ..self }
    }

    #[inline(always)]
    fn offsets(&self, wave: &Wave) -> Offsets {
        if !wave.gpr_indexing && self.relative == (false, false) {
            return Offsets::default();
        }
        let mut offsets = Offsets::of_index_mode(wave);
        if self.relative.0 {
            offsets.sources[0] = wave.m0();
        }
        if self.relative.1 {
            offsets.destination = wave.m0();
        }
        offsets
    }

    #[inline(always)]
    fn fetch<'a, const PLAIN: bool>(
        &self,
        position: usize,
        wave: &'a Wave,
        route: Option<&Route>,
        buffer: &'a mut Value,
    ) -> View<'a> {
        match &self.sources[position] {
            None => View { low: &Lanes::ZERO, high: &Lanes::ZERO },
            Some(source) if PLAIN => source.fetch_plain(wave, buffer),
            Some(source) => source.fetch(wave, self.offsets(wave).sources[position], route, buffer),
        }
    }

    #[inline(always)]
    fn compute<const PLAIN: bool>(&self, wave: &Wave, buffers: &mut [Value; 3], results: &mut Results) -> Outcome {
        let mode = wave.mode;
        // The index mode has special cases for the opcodes that read their destination, and LLVM indexes only moves.
        if !PLAIN && wave.gpr_indexing && self.sources[2].is_some() {
            return Err(Fault::not_modelled("an indexed operation of three sources"));
        }
        let route = self.shuffle.as_ref().filter(|_| !PLAIN).map(|shuffle| shuffle.route(wave));
        let [first, second, third] = buffers;
        let sources = [
            self.fetch::<PLAIN>(0, wave, route.as_ref().filter(|_| self.shuffles_source), first),
            self.fetch::<PLAIN>(1, wave, None, second),
            self.fetch::<PLAIN>(2, wave, None, third),
        ];
        let flags = self.flags_from.map_or(0, |source| source.read(wave));
        (self.kernel)(&Inputs { sources, flags, negated: self.negated, mode, size: wave.size }, results);
        results.enabled = route.map_or(wave.exec(), |route| route.enabled);
        if let Some(finish) = &self.finish {
            if mode.round_f32() | mode.round_f16_f64() != 0 || mode.f16_overflow_clamps() {
                return Err(Fault::not_modelled("a rounding mode other than to nearest even"));
            }
            finish.apply(&mut results.value, wave);
        }
        Ok(())
    }

    #[inline(always)]
    fn commit<const PLAIN: bool>(&self, wave: &mut Wave, results: &Results) {
        if let Some(destination) = &self.destination {
            destination.write(wave, if PLAIN { 0 } else { self.offsets(wave).destination }, results);
        }
        // A mask is written whole: lanes that take no part get zero.
        let flags = results.flags & results.enabled;
        if let Some(slot) = self.flags_to {
            wave.set_mask(slot, flags);
        }
        if self.writes_exec {
            wave.set_mask(Slot::EXEC, flags);
        }
        if let Some(name) = self.approximate.filter(|_| results.enabled != 0) {
            wave.note_approximate(name);
        }
    }
}

vectorized! {
    /// Every step reads before any writes.
    pub fn run(steps: &[Step], wave: &mut Wave, buffers: &mut Buffers) -> Outcome {
        for (step, results) in steps.iter().zip(&mut buffers.results) {
            step.compute::<false>(wave, &mut buffers.sources, results)?;
        }
        for (step, results) in steps.iter().zip(&buffers.results) {
            step.commit::<false>(wave, results);
        }
        Ok(())
    }
}

vectorized! {
    /// As `run` for one step that `is_plain`, without the tests that such a step does not need.
    pub fn run_plain(step: &Step, wave: &mut Wave, buffers: &mut Buffers) -> Outcome {
        let keeps_denormals = wave.mode.denormals_f32().inputs & wave.mode.denormals_f16_f64().inputs;
        if wave.gpr_indexing || step.reads_floats && !keeps_denormals {
            return run(std::slice::from_ref(step), wave, buffers);
        }
        step.compute::<true>(wave, &mut buffers.sources, &mut buffers.results[0])?;
        step.commit::<true>(wave, &buffers.results[0]);
        Ok(())
    }
}
