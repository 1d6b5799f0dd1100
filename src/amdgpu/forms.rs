//! The forms of the instructions that a compiler has emitted: coverage that repeats, and that any `llc` gives.
//!
//! A form is an opcode of one target with its encoding, the kinds of its operands and its modifiers. Register numbers
//! and the values of constants, offsets and counts are no part of it.

use super::instruction::{Detail, DppPattern, Encoding, Instruction, Operation};
use super::isa::Isa;
use super::operand::{FIRST_INLINE_FLOAT, Operand, Place, scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Form {
    /// The same in every run and on every host, and evenly spread over all its bits.
    pub hash: u32,
    /// The position in [`Isa::opcodes`].
    pub opcode: u16,
}

impl Form {
    /// One form, or the two of a VOPD pair.
    pub fn of(instruction: &Instruction, isa: &Isa) -> [Option<Form>; 2] {
        let form = |operation| Form::of_operation(operation, instruction.encoding, isa);
        [Some(form(&instruction.operation)), instruction.dual.as_ref().map(form)]
    }

    fn of_operation(operation: &Operation, encoding: Encoding, isa: &Isa) -> Form {
        let &Operation { opcode, ref dst, ref flag, ref src, clamp, omod, op_sel, op_sel_hi, ref detail } = operation;
        let [low, high] = opcode.code.to_le_bytes();
        let words = [
            [isa.elf_machine, opcode.table as u8, low, high, encoding as u8, 0, 0, 0],
            [clamp.into(), omod as u8, op_sel, op_sel_hi, 0, 0, 0, 0],
            detail_kind(detail),
        ];
        let operands = [dst, flag].into_iter().chain(src).map(operand_kind);
        let hash = words.into_iter().chain(operands).fold(0, |hash: u64, word| {
            (hash.rotate_left(29) ^ u64::from_le_bytes(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        Form { hash: (hash >> 32) as u32, opcode: opcode.id }
    }
}

fn operand_kind(operand: &Operand) -> [u8; 8] {
    let place = match operand.place {
        Place::None => return [0; 8],
        Place::Vgpr(_) => 1,
        Place::Scalar(..scalar::SGPRS) => 2,
        Place::Null => 3,
        Place::Scc | Place::Vccz | Place::Execz => 4,
        Place::SharedBase | Place::SharedLimit => 5,
        Place::PrivateBase | Place::PrivateLimit => 6,
        Place::Inline(FIRST_INLINE_FLOAT..) => 7,
        Place::Inline(_) => 8,
        Place::Literal(_) => 9,
        Place::Immediate(_) => 10,
        // VCC is one more register to the allocator.
        Place::Scalar(scalar::VCC_LO | scalar::VCC_HI) => 2,
        Place::Scalar(special) => special,
    };
    let &Operand { dwords, select, select_hi, rest, abs, neg, neg_hi, .. } = operand;
    [place, dwords, select as u8, select_hi as u8, rest as u8, abs.into(), neg.into(), neg_hi.into()]
}

fn detail_kind(detail: &Detail) -> [u8; 8] {
    let bits = |flags: &[bool]| flags.iter().fold(0, |bits, &flag| bits << 1 | u8::from(flag));
    let sign = |offset: i64| offset.signum() as u8;
    let [a, b, c, d] = match *detail {
        Detail::None => [0; 4],
        Detail::Branch(distance) => [(distance < 0).into(), 0, 0, 0],
        Detail::Wait(counts) => {
            [bits(&[counts.vm, counts.exp, counts.lgkm, counts.vs].map(|it| it == Some(0))), 0, 0, 0]
        }
        Detail::HardwareRegister(register) => [register.id, 0, 0, 0],
        Detail::Memory(it) => [
            sign(it.offset),
            sign(it.offset1),
            bits(&[it.glc, it.slc, it.dlc, it.gds, it.lds, it.tfe]),
            bits(&[it.offen, it.idxen, it.addr64]),
        ],
        Detail::Dpp(dpp) => {
            let flags = [dpp.row_mask == 0xf, dpp.bank_mask == 0xf, dpp.bound_ctrl, dpp.fetch_inactive];
            [pattern_kind(dpp.pattern), bits(&flags), 0, 0]
        }
    };
    [a, b, c, d, 0, 0, 0, 0]
}

fn pattern_kind(pattern: DppPattern) -> u8 {
    use DppPattern::*;
    match pattern {
        QuadPerm(_) => 1,
        RowShl(_) | RowShr(_) | RowRor(_) => 2,
        WaveShl | WaveRol | WaveShr | WaveRor => 3,
        RowMirror | RowHalfMirror => 4,
        RowBcast15 | RowBcast31 => 5,
        RowShare(_) | RowXmask(_) => 6,
        Dpp8(_) => 7,
    }
}
