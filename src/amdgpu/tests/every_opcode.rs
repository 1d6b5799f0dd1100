//! Random assembler text for every opcode in each of its encodings survives LLVM's assembler, the decoder and the
//! printer unchanged. The text is made from a row's mnemonic and operand types, never from its number or from any
//! bits, so a wrong number, width or field shows.

use super::samples::Sampler;
use super::{assemble, cases};
use crate::amdgpu::decode::{DecodeError, decode};
use crate::amdgpu::isa::{ISAS, Isa};
use crate::target::Target;
use proptest::prelude::*;

fn check(isa: &'static Isa, wave_size: u32, seed: u64) {
    let mut sampler = Sampler::new(isa, wave_size, seed);
    let mut ids = Vec::new();
    let mut lines = Vec::new();
    for opcode in isa.opcodes() {
        lines.extend(sampler.each_encoding(opcode));
        ids.resize(lines.len(), opcode.id);
    }
    let mut wrong = Vec::new();
    for ((line, id), bytes) in lines.iter().zip(ids).zip(assemble(isa, wave_size, &lines)) {
        let decoded = decode(isa, wave_size, &bytes);
        let printed = decoded.map(|instruction| instruction.display(isa).to_string());
        let agrees = decoded.is_ok_and(|instruction| {
            usize::from(instruction.size) == bytes.len() && instruction.operations().any(|half| half.opcode.id == id)
        });
        if !agrees || printed.as_ref() != Ok(line) {
            wrong.push(format!("{line}\n  is {bytes:02x?}, decoded as {printed:?}"));
        }
        assert_eq!(decode(isa, wave_size, &bytes[..bytes.len() - 1]), Err(DecodeError::Truncated), "{line}");
    }
    assert!(wrong.is_empty(), "{} wave{wave_size}:\n{}", isa.name, wrong.join("\n"));
}

proptest! {
    #![proptest_config(cases(4))]

    #[test]
    fn decodes_what_llvm_encodes(seed: u64) {
        for target in Target::all() {
            for &wave_size in target.wave_sizes {
                check(Isa::named(target.name).unwrap(), wave_size, seed);
            }
        }
    }
}

#[test]
fn graphics_formats_are_named_with_their_size() {
    for isa in &ISAS {
        let mut lines =
            vec![("typed buffer", "tbuffer_load_format_x v1, off, s[4:7], s1"), ("export", "exp mrt0 v0, v1, v2, v3")];
        lines.extend(match isa.name {
            "gfx1100" => vec![
                ("image", "image_load v0, v[2:3], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D"),
                ("image", "image_load v0, [v5, v2], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D"),
                ("interpolation", "v_interp_p10_f32 v0, v1, v2, v3"),
                ("LDS parameter", "lds_param_load v1, attr0.x"),
            ],
            _ => vec![
                ("image", "image_load v0, v[2:3], s[0:7] dmask:1"),
                ("interpolation", "v_interp_p1_f32 v1, v0, attr0.x"),
            ],
        });
        let texts: Vec<_> = lines.iter().map(|(_, line)| line.to_string()).collect();
        for ((format, line), bytes) in lines.into_iter().zip(assemble(isa, 64, &texts)) {
            let size = bytes.len() as u8;
            assert_eq!(decode(isa, 64, &bytes), Err(DecodeError::NotModelled { format, size }), "{line}");
        }
    }
}
