//! Decodes the vector ALU formats, and works out which part of its register each operand means.

use super::operands::{FIRST_VGPR, LITERAL, MASK};
use super::{Decoder, Result};
use crate::amdgpu::instruction::{Detail, Dpp, DppPattern, Encoding, Instruction, Operation, OutputScale};
use crate::amdgpu::layout::Field;
use crate::amdgpu::opcodes::{Role, Slot, Table, Traits};
use crate::amdgpu::operand::{Operand, Place, Rest, Select, Type};

/// In place of the first source, these announce another dword.
const DPP8: u32 = 233;
const DPP8_FETCH_INACTIVE: u32 = 234;
const SDWA: u32 = 249;
const DPP16: u32 = 250;

const SCALES: [OutputScale; 4] = [OutputScale::One, OutputScale::Two, OutputScale::Four, OutputScale::Half];

fn half(high: bool) -> Select {
    if high { Select::Word1 } else { Select::Word0 }
}

fn is_wide(operation: &Operation) -> bool {
    operation.opcode.sources.iter().chain(&operation.opcode.result).any(|slot| slot.dwords > 1)
}

impl Decoder<'_> {
    /// VOP1, VOP2 and VOPC, with any SDWA or DPP.
    pub(super) fn vop32(&mut self, table: Table, code: Field) -> Result<Instruction> {
        let mut operation = self.operation(table, code)?;
        let mut first = self.field(0, 9);
        if first == SDWA && self.layout.has_sdwa {
            return self.sdwa(operation);
        }
        let dpp = self.dpp(&mut operation, &mut first)?;
        // gfx7 has `v_readlane` and `v_writelane` here, with a scalar in the field for a VGPR.
        let second_is_scalar = operation.opcode.sources.get(1).is_some_and(|slot| slot.role == Role::Scalar);
        let second = self.field(9, 8) + if second_is_scalar { 0 } else { FIRST_VGPR };
        self.short_operands(&mut operation, self.field(17, 8), [first, second])?;
        if let Some(modifiers) = dpp {
            for (source, at) in operation.src.iter_mut().zip([20, 22]).filter(|(source, _)| source.is_present()) {
                (source.neg, source.abs) = (Field(at, 1).is_set(modifiers), Field(at + 1, 1).is_set(modifiers));
            }
        }
        self.finish_vector(Encoding::Vop32, operation)
    }

    /// The operands of a format that has fields for a destination and two sources, and VCC for any mask.
    fn short_operands(&mut self, operation: &mut Operation, destination: u32, codes: [u32; 2]) -> Result<()> {
        if let Some(slot) = operation.opcode.result {
            operation.dst = match slot.role {
                Role::Scalar => self.scalar_register(destination, slot)?,
                _ => self.short_source(FIRST_VGPR + destination, slot)?,
            };
        }
        if self.writes_mask(operation) {
            operation.flag = self.vcc();
        }
        let mut next = 0;
        for (index, &slot) in operation.opcode.sources.iter().enumerate() {
            operation.src[index] = match slot.role {
                _ if slot.ty == Type::Mask => self.vcc(),
                Role::Destination => continue,
                Role::Literal => self.source(LITERAL, slot)?,
                _ => {
                    next += 1;
                    self.short_source(codes[next - 1], slot)?
                }
            };
        }
        Ok(())
    }

    /// With true16, the top bit of a 16-bit operand's VGPR number picks the half.
    fn short_source(&mut self, code: u32, slot: Slot) -> Result<Operand> {
        if self.layout.true16 && slot.ty.is_16_bit() && code >= FIRST_VGPR {
            return Ok(Operand { select: half(code & 0x80 != 0), ..self.source(code & !0x80, slot)? });
        }
        self.source(code, slot)
    }

    fn writes_mask(&self, operation: &Operation) -> bool {
        operation.opcode.writes_mask && (self.layout.cmpx_writes_mask || !operation.opcode.has(Traits::EXEC))
    }

    fn sdwa(&mut self, mut operation: Operation) -> Result<Instruction> {
        self.bits |= u64::from(self.next_dword()?) << 32;
        let codes =
            [(32, 55), (9, 63)].map(|(at, scalar)| self.field(at, 8) + u32::from(!self.bit(scalar)) * FIRST_VGPR);
        self.short_operands(&mut operation, self.field(17, 8), codes)?;
        if self.literal.is_some() || operation.opcode.has(Traits::SHORT) || is_wide(&operation) {
            return Err(self.invalid("SDWA cannot extend this instruction"));
        }
        for (source, at) in operation.src.iter_mut().zip([48, 56]).filter(|(source, _)| source.is_present()) {
            source.select = self.sdwa_select(at)?;
            source.rest = if self.bit(at + 3) { Rest::SignExtend } else { Rest::Zero };
            (source.neg, source.abs) = (self.bit(at + 4), self.bit(at + 5));
        }
        if operation.dst.is_present() {
            let rest = [Rest::Zero, Rest::SignExtend, Rest::Preserve].get(self.field(43, 2) as usize);
            operation.dst.rest = *rest.ok_or(self.invalid("dst_unused is reserved"))?;
            operation.dst.select = self.sdwa_select(40)?;
            operation.clamp = self.bit(45);
            operation.omod = SCALES[self.field(46, 2) as usize];
        } else if operation.flag.is_present() && self.bit(47) {
            operation.flag = self.scalar_register(self.field(40, 7), MASK)?;
        }
        resolve_sources(&mut operation);
        self.finish(Encoding::Sdwa, operation)
    }

    fn sdwa_select(&self, at: u32) -> Result<Select> {
        use Select::*;
        let select = [Byte0, Byte1, Byte2, Byte3, Word0, Word1, Whole].get(self.field(at, 3) as usize);
        select.copied().ok_or(self.invalid("an SDWA selector is reserved"))
    }

    /// If `first` announces DPP, reads its dword and puts the real source in `first`. Returns a DPP16 dword.
    fn dpp(&mut self, operation: &mut Operation, first: &mut u32) -> Result<Option<u64>> {
        let has_dpp8 = self.layout.has_dpp8;
        let is_dpp8 = has_dpp8 && matches!(*first, DPP8 | DPP8_FETCH_INACTIVE);
        if !is_dpp8 && (*first != DPP16 || !self.layout.has_dpp) {
            return Ok(None);
        }
        if is_wide(operation) || operation.opcode.sources.iter().any(|slot| slot.role == Role::Literal) {
            return Err(self.invalid("DPP cannot extend this instruction"));
        }
        let word = u64::from(self.next_dword()?);
        operation.detail = Detail::Dpp(if is_dpp8 {
            let (pattern, fetch_inactive) = (DppPattern::Dpp8(Field(8, 24).of(word)), *first == DPP8_FETCH_INACTIVE);
            Dpp { pattern, row_mask: 0xf, bank_mask: 0xf, bound_ctrl: false, fetch_inactive }
        } else {
            Dpp {
                pattern: dpp_pattern(Field(8, 9).of(word), has_dpp8).ok_or(self.invalid("dpp_ctrl is reserved"))?,
                row_mask: Field(28, 4).of(word) as u8,
                bank_mask: Field(24, 4).of(word) as u8,
                bound_ctrl: Field(19, 1).is_set(word),
                fetch_inactive: has_dpp8 && Field(18, 1).is_set(word),
            }
        });
        *first = FIRST_VGPR + Field(0, 8).of(word);
        Ok((!is_dpp8).then_some(word))
    }

    /// The sources of VOP3 and VOP3P, with their `neg` bits.
    fn long_sources(&mut self, operation: &mut Operation) -> Result<()> {
        let mut codes = [32, 41, 50].map(|at| self.field(at, 9));
        if self.layout.vop3_extends {
            self.dpp(operation, &mut codes[0])?;
        }
        let takes_literal = self.layout.vop3_extends && operation.detail == Detail::None;
        for (index, &slot) in operation.opcode.sources.iter().enumerate() {
            let slot = if index == 2 { self.accumulator(operation, slot) } else { slot };
            operation.src[index] = match slot.role {
                Role::Destination => continue,
                Role::Vcc => self.vcc(),
                _ if takes_literal => self.source(codes[index], slot)?,
                _ => self.source_without_literal(codes[index], slot)?,
            };
            operation.src[index].neg = slot.ty != Type::Mask && self.bit(61 + index as u32);
        }
        Ok(())
    }

    fn accumulator(&self, operation: &Operation, slot: Slot) -> Slot {
        if operation.opcode.has(Traits::MATRIX) {
            Slot { dwords: slot.dwords / self.mask_dwords, ..slot }
        } else {
            slot
        }
    }

    pub(super) fn vop3(&mut self) -> Result<Instruction> {
        let fields = &self.layout.vop3;
        let mut operation = self.operation(Table::Vop3, fields.opcode)?;
        let opcode = operation.opcode;
        self.long_sources(&mut operation)?;
        operation.omod = SCALES[self.field(59, 2) as usize];
        match opcode.result {
            Some(slot) if slot.role == Role::Scalar => operation.dst = self.scalar_register(self.field(0, 8), slot)?,
            Some(slot) => operation.dst = self.vgpr(self.field(0, 8), slot)?,
            None if self.writes_mask(&operation) => operation.flag = self.scalar_register(self.field(0, 8), MASK)?,
            None => {}
        }
        if opcode.result.is_some() && opcode.writes_mask {
            operation.flag = self.scalar_register(self.field(8, 7), MASK)?;
            operation.clamp = fields.clamp_with_flag.is_set(self.bits);
            return self.finish_vector(Encoding::Vop3, operation);
        }
        operation.clamp = fields.clamp.is_set(self.bits);
        if self.layout.true16 || opcode.has(Traits::OP_SEL) {
            operation.op_sel = fields.op_sel.of(self.bits) as u8;
        }
        for (index, source) in operation.src[..3].iter_mut().enumerate() {
            source.abs = source.is_present() && source.ty != Type::Mask && self.bit(8 + index as u32);
            if source.ty.is_16_bit() {
                source.select = half(operation.op_sel & 1 << index != 0);
            }
        }
        if operation.dst.ty.is_16_bit() {
            operation.dst.select = half(operation.op_sel & 8 != 0);
        }
        self.finish_vector(Encoding::Vop3, operation)
    }

    pub(super) fn vop3p(&mut self) -> Result<Instruction> {
        let mut operation = self.operation(Table::Vop3p, Field(16, 7))?;
        let opcode = operation.opcode;
        self.long_sources(&mut operation)?;
        if let Some(slot) = opcode.result {
            operation.dst = self.vgpr(self.field(0, 8), self.accumulator(&operation, slot))?;
        }
        if opcode.has(Traits::HIGH) {
            operation.dst.select = Select::Word1;
        }
        operation.clamp = self.bit(15);
        operation.op_sel = self.field(11, 3) as u8;
        operation.op_sel_hi = (self.field(59, 2) | self.field(14, 1) << 2) as u8;
        for (index, source) in operation.src[..opcode.sources.len()].iter_mut().enumerate() {
            let (low, high) = (operation.op_sel & 1 << index != 0, operation.op_sel_hi & 1 << index != 0);
            let neg_hi = self.bit(8 + index as u32);
            if opcode.has(Traits::MIX) {
                source.abs = neg_hi;
                if high {
                    (source.ty, source.select) = (Type::F16, half(low));
                }
            } else {
                source.neg_hi = neg_hi;
                if source.ty.is_packed() {
                    (source.select, source.select_hi) = (half(low), half(high));
                }
            }
        }
        self.finish_vector(Encoding::Vop3p, operation)
    }

    pub(super) fn vopd(&mut self) -> Result<Instruction> {
        if self.mask_dwords != 1 {
            return Err(self.invalid("VOPD exists only in wave32"));
        }
        let mut x = self.operation(Table::Vopd, Field(22, 4))?;
        let mut y = self.operation(Table::Vopd, Field(17, 5))?;
        let x_destination = self.field(56, 8);
        let y_destination = self.field(49, 7) << 1 | !x_destination & 1;
        for (operation, destination, at) in [(&mut x, x_destination, 0), (&mut y, y_destination, 32)] {
            self.short_operands(operation, destination, [self.field(at, 9), FIRST_VGPR + self.field(at + 9, 8)])?;
            resolve_sources(operation);
        }
        Ok(Instruction { size: self.size, encoding: Encoding::Vopd, operation: x, dual: Some(y) })
    }

    fn finish_vector(&self, encoding: Encoding, mut operation: Operation) -> Result<Instruction> {
        let keeps_half = self.layout.true16 || operation.opcode.has(Traits::KEEP | Traits::OP_SEL | Traits::MIX);
        if operation.dst.ty.is_16_bit() && keeps_half {
            operation.dst.rest = Rest::Preserve;
        }
        resolve_sources(&mut operation);
        self.finish(encoding, operation)
    }
}

/// Fills in what the opcode alone says of its sources, once the destination is known.
fn resolve_sources(operation: &mut Operation) {
    for (source, slot) in operation.src.iter_mut().zip(&operation.opcode.sources) {
        if slot.role == Role::Destination {
            *source = Operand::new(operation.dst.place, slot.ty, slot.dwords);
            if slot.ty.is_16_bit() && operation.dst.select == Select::Word1 {
                source.select = Select::Word1;
            }
        }
        if operation.opcode.has(Traits::SPLAT) && slot.ty.is_packed() && matches!(source.place, Place::Inline(_)) {
            (source.select, source.select_hi) = (Select::Word0, Select::Word0);
        }
    }
}

fn dpp_pattern(control: u32, has_dpp8: bool) -> Option<DppPattern> {
    let low = (control & 0xf) as u8;
    Some(match (control, has_dpp8) {
        (0x000..=0x0ff, _) => DppPattern::QuadPerm(control as u8),
        (0x101..=0x10f, _) => DppPattern::RowShl(low),
        (0x111..=0x11f, _) => DppPattern::RowShr(low),
        (0x121..=0x12f, _) => DppPattern::RowRor(low),
        (0x130, false) => DppPattern::WaveShl,
        (0x134, false) => DppPattern::WaveRol,
        (0x138, false) => DppPattern::WaveShr,
        (0x13c, false) => DppPattern::WaveRor,
        (0x140, _) => DppPattern::RowMirror,
        (0x141, _) => DppPattern::RowHalfMirror,
        (0x142, false) => DppPattern::RowBcast15,
        (0x143, false) => DppPattern::RowBcast31,
        (0x150..=0x15f, true) => DppPattern::RowShare(low),
        (0x160..=0x16f, true) => DppPattern::RowXmask(low),
        _ => return None,
    })
}
