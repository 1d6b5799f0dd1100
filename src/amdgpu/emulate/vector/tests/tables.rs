//! The meanings against the decoder's opcode tables.

use crate::amdgpu::decode::decode;
use crate::amdgpu::emulate::vector::table::{Entry, Meaning, Shape, lookup};
use crate::amdgpu::emulate::vector::word::Format;
use crate::amdgpu::emulate::vector::{Buffers, prepare};
use crate::amdgpu::emulate::wave::Wave;
use crate::amdgpu::isa::{ISAS, Isa};
use crate::amdgpu::opcodes::{Opcode, Slot, Traits};
use crate::amdgpu::operand::Type;

fn vector_opcodes() -> impl Iterator<Item = (&'static Isa, &'static Opcode)> {
    let all = ISAS.iter().flat_map(|isa| isa.opcodes().iter().map(move |opcode| (isa, opcode)));
    all.filter(|(_, opcode)| opcode.name.starts_with("v_"))
}

#[test]
fn only_opcodes_for_graphics_and_matrices_are_not_modelled() {
    let left_out = ["v_cube", "v_wmma", "v_mullit", "v_screen_partition", "v_movrelsd_2", "v_swaprel"];
    for (isa, opcode) in vector_opcodes() {
        let is_left_out = left_out.iter().any(|prefix| opcode.name.starts_with(prefix));
        assert_eq!(lookup(isa, opcode).is_none(), is_left_out, "{} on {}", opcode.name, isa.name);
    }
}

fn format_of(slot: &Slot, halved: bool) -> Format {
    let bits = if slot.ty.is_16_bit() || slot.ty.is_packed() && halved { 16 } else { 32 * u32::from(slot.dwords) };
    let is_float = matches!(slot.ty, Type::F16 | Type::F32 | Type::F64) || slot.ty == Type::PackedF16 && halved;
    Format { bits, is_float }
}

#[test]
fn meanings_have_the_types_that_the_decoder_gives() {
    for (isa, opcode) in vector_opcodes() {
        let Some(Entry::Lanewise(Meaning { sources, result, shape, .. })) = lookup(isa, opcode) else { continue };
        assert_eq!(matches!(shape, Shape::WritesExec), opcode.has(Traits::EXEC), "{}", opcode.name);
        let halved = opcode.result.is_some_and(|slot| slot.ty.is_packed());
        let slots = opcode.sources.iter().filter(|slot| slot.ty != Type::Mask);
        let decoded: Vec<_> = slots.map(|slot| format_of(slot, halved)).collect();
        let taken: Vec<_> = sources.iter().flatten().copied().collect();
        match shape {
            Shape::Pack => assert_eq!(taken.repeat(2), decoded, "{}", opcode.name),
            Shape::Permute(_) | Shape::Quad(_) => assert_eq!(taken[0], decoded[0], "{}", opcode.name),
            _ => {
                assert_eq!(taken, decoded, "{}", opcode.name);
                assert_eq!(*result, opcode.result.map(|slot| format_of(&slot, halved)), "{}", opcode.name);
            }
        }
    }
}

/// Inactive lanes hold anything, and so may the code of a broken compiler.
#[test]
fn no_bits_in_code_or_registers_cause_a_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut buffers = Buffers::default();
    for isa in &ISAS {
        let mut wave = Wave::new(64);
        let mut executed = 0;
        for round in 0..100_000 {
            if round % 500 == 0 {
                let mut word = || [0, u32::MAX, 1 << 31, u32::MAX >> 1, rng.u32(..), rng.u32(..)][rng.usize(..6)];
                wave.vgprs.iter_mut().flat_map(|lanes| &mut lanes.0).for_each(|lane| *lane = word());
                wave.scalars.fill_with(word);
                (wave.mode.0, wave.gpr_indexing) = (rng.u32(..0x400) & !0xf, rng.u8(..8) == 0);
            }
            // The top bits choose between the short formats, VOP3 and VOP3P.
            let format = [rng.u32(..0x20), 0x1f, 0x33, 0x34, 0x35][rng.usize(..5)];
            let code = rng.u128(..) & !(0x3f << 26) | u128::from(format) << 26;
            let decoded = decode(isa, 64, &code.to_le_bytes()).ok();
            if let Some(instruction) = decoded.and_then(|instruction| prepare(&instruction, isa)) {
                executed += u32::from(instruction.execute(&mut wave, &mut buffers).is_ok());
            }
        }
        assert!(executed > 10_000, "only {executed} instructions ran on {}", isa.name);
    }
}
