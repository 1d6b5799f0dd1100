//! Prints the suffix, operands and modifiers of vector ALU instructions.

use super::{Printer, list};
use crate::amdgpu::instruction::{Detail, Dpp, DppPattern, Encoding, Instruction, Operation, OutputScale};
use crate::amdgpu::opcodes::{Role, Traits};
use crate::amdgpu::operand::{Operand, Place, Rest, Select, Type};
use std::fmt;

impl Printer<'_, '_> {
    pub(super) fn vector(&mut self, instruction: &Instruction) -> fmt::Result {
        let (operation, encoding) = (&instruction.operation, instruction.encoding);
        let is_dpp = matches!(operation.detail, Detail::Dpp(_));
        self.out.write_str(match encoding {
            Encoding::Sdwa => "_sdwa",
            Encoding::Vop32 if is_dpp => "_dpp",
            Encoding::Vop3 | Encoding::Vop3p if is_dpp => "_e64_dpp",
            Encoding::Vop32 if operation.opcode.has_two_lengths() => "_e32",
            Encoding::Vop3 if operation.opcode.has_two_lengths() => "_e64",
            _ => "",
        })?;
        self.vector_operands(encoding, operation)?;
        if let Some(dual) = &instruction.dual {
            write!(self.out, " :: {}", dual.opcode.mnemonic)?;
            self.separator = " ";
            self.vector_operands(encoding, dual)?;
        }
        match encoding {
            Encoding::Vop3 => self.op_sel(operation)?,
            Encoding::Vop3p => self.packed_modifiers(operation)?,
            _ => {}
        }
        self.modifier(operation.clamp, "clamp")?;
        self.out.write_str(match operation.omod {
            OutputScale::One => "",
            OutputScale::Two => " mul:2",
            OutputScale::Four => " mul:4",
            OutputScale::Half => " div:2",
        })?;
        match operation.detail {
            Detail::Dpp(dpp) => self.dpp(dpp),
            _ if encoding == Encoding::Sdwa => self.sdwa(operation),
            _ => Ok(()),
        }
    }

    fn vector_operands(&mut self, encoding: Encoding, operation: &Operation) -> fmt::Result {
        let (opcode, is_vop3p) = (operation.opcode, encoding == Encoding::Vop3p);
        let names_halves = self.layout.true16 && !is_vop3p;
        if operation.dst.is_present() {
            self.item(format_args!("{}{}", operation.dst, half(&operation.dst, names_halves)))?;
        }
        self.operand(&operation.flag)?;
        for (source, slot) in operation.src.iter().zip(&opcode.sources) {
            match (slot.role, source.place) {
                (Role::Destination | Role::Vcc, _) => {}
                _ if encoding == Encoding::Vopd && slot.ty == Type::Mask => {}
                (Role::Literal, Place::Literal(bits)) => self.item(format_args!("{bits:#x}"))?,
                _ if is_vop3p && !opcode.has(Traits::MIX) => self.operand(source)?,
                _ => {
                    // A minus sign would be read as part of a constant.
                    let (neg, end) = match source.neg {
                        true if source.constant().is_some() && !source.abs => ("neg(", ")"),
                        true => ("-", ""),
                        false if source.rest == Rest::SignExtend => ("sext(", ")"),
                        false => ("", ""),
                    };
                    let bar = if source.abs { "|" } else { "" };
                    self.item(format_args!("{neg}{bar}{source}{}{bar}{end}", half(source, names_halves)))?;
                }
            }
        }
        Ok(())
    }

    /// A bit for each source, then the destination's.
    fn op_sel(&mut self, operation: &Operation) -> fmt::Result {
        let has_16_bits = operation.src.iter().chain([&operation.dst]).any(|operand| operand.ty.is_16_bit());
        // Those with no halves to select, such as `v_permlane16_b32`, have two flags there.
        let sources = if has_16_bits { operation.opcode.sources.len() as u32 } else { 2 };
        // A source that is the destination shows the destination's bit.
        let is_tied = |index: u32| {
            operation.opcode.sources.get(index as usize).is_some_and(|slot| slot.role == Role::Destination)
        };
        let positions = (0..sources)
            .map(|index| if is_tied(index) { 3 } else { index })
            .chain((has_16_bits && operation.dst.is_present()).then_some(3));
        let bits = list(positions.map(|position| u32::from(operation.op_sel) >> position & 1));
        // `v_cndmask_b16` has its halves only in its registers' names.
        self.modifier(operation.op_sel != 0 && operation.src[2].ty != Type::Mask, format_args!("op_sel:{bits}"))
    }

    fn packed_modifiers(&mut self, operation: &Operation) -> fmt::Result {
        let (count, is_mix) = (operation.opcode.sources.len(), operation.opcode.has(Traits::MIX));
        let gather = |get: fn(&Operand) -> bool| {
            operation.src.iter().rev().fold(0, |bits, source| bits << 1 | u8::from(!is_mix && get(source)))
        };
        for (name, bits, default) in [
            ("op_sel", operation.op_sel, 0),
            ("op_sel_hi", operation.op_sel_hi, if is_mix { 0 } else { 0b111 }),
            ("neg_lo", gather(|source| source.neg), 0),
            ("neg_hi", gather(|source| source.neg_hi), 0),
        ] {
            let values = list((0..count).map(|position| u32::from(bits) >> position & 1));
            self.modifier((bits ^ default) & ((1 << count) - 1) != 0, format_args!("{name}:{values}"))?;
        }
        Ok(())
    }

    fn sdwa(&mut self, operation: &Operation) -> fmt::Result {
        let unused = match operation.dst.rest {
            Rest::Zero => "PAD",
            Rest::SignExtend => "SEXT",
            Rest::Preserve => "PRESERVE",
        };
        let select = selector(operation.dst.select);
        self.modifier(operation.dst.is_present(), format_args!("dst_sel:{select} dst_unused:UNUSED_{unused}"))?;
        for (index, source) in operation.src[..2].iter().enumerate() {
            self.modifier(source.is_present(), format_args!("src{index}_sel:{}", selector(source.select)))?;
        }
        Ok(())
    }

    fn dpp(&mut self, dpp: Dpp) -> fmt::Result {
        let lanes =
            |bits: u32, count: u32, width: u32| list((0..count).map(move |lane| bits >> (lane * width) & (count - 1)));
        match dpp.pattern {
            DppPattern::Dpp8(bits) => write!(self.out, " dpp8:{}", lanes(bits, 8, 3)),
            DppPattern::QuadPerm(bits) => write!(self.out, " quad_perm:{}", lanes(bits.into(), 4, 2)),
            DppPattern::RowShl(count) => write!(self.out, " row_shl:{count}"),
            DppPattern::RowShr(count) => write!(self.out, " row_shr:{count}"),
            DppPattern::RowRor(count) => write!(self.out, " row_ror:{count}"),
            DppPattern::RowShare(lane) => write!(self.out, " row_share:{lane}"),
            DppPattern::RowXmask(mask) => write!(self.out, " row_xmask:{mask}"),
            DppPattern::WaveShl => self.out.write_str(" wave_shl:1"),
            DppPattern::WaveRol => self.out.write_str(" wave_rol:1"),
            DppPattern::WaveShr => self.out.write_str(" wave_shr:1"),
            DppPattern::WaveRor => self.out.write_str(" wave_ror:1"),
            DppPattern::RowMirror => self.out.write_str(" row_mirror"),
            DppPattern::RowHalfMirror => self.out.write_str(" row_half_mirror"),
            DppPattern::RowBcast15 => self.out.write_str(" row_bcast:15"),
            DppPattern::RowBcast31 => self.out.write_str(" row_bcast:31"),
        }?;
        let has_masks = !matches!(dpp.pattern, DppPattern::Dpp8(_));
        self.modifier(has_masks, format_args!("row_mask:{:#x} bank_mask:{:#x}", dpp.row_mask, dpp.bank_mask))?;
        self.modifier(dpp.bound_ctrl, "bound_ctrl:1")?;
        self.modifier(dpp.fetch_inactive, "fi:1")
    }
}

fn half(operand: &Operand, names_halves: bool) -> &'static str {
    match operand.place {
        Place::Vgpr(_) if names_halves && operand.ty.is_16_bit() => {
            if operand.select == Select::Word1 {
                ".h"
            } else {
                ".l"
            }
        }
        _ => "",
    }
}

fn selector(select: Select) -> &'static str {
    match select {
        Select::Byte0 => "BYTE_0",
        Select::Byte1 => "BYTE_1",
        Select::Byte2 => "BYTE_2",
        Select::Byte3 => "BYTE_3",
        Select::Word0 => "WORD_0",
        Select::Word1 => "WORD_1",
        Select::Whole => "DWORD",
    }
}
