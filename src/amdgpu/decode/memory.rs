//! Decodes the scalar memory, LDS, buffer and flat formats.

use super::operands::{LITERAL, immediate, untyped};
use super::{Decoder, Result};
use crate::amdgpu::instruction::{Detail, Encoding, Instruction, MemoryAccess, Operation, slot};
use crate::amdgpu::layout::Field;
use crate::amdgpu::opcodes::{Role, Slot, Table, Traits};

/// In place of a flat instruction's SGPR address.
const OFF: u32 = 127;

fn source(operation: &Operation, index: usize) -> Option<Slot> {
    operation.opcode.sources.get(index).copied().filter(|slot| slot.role != Role::Unused)
}

/// What goes to registers.
fn result(operation: &Operation, access: &MemoryAccess) -> Option<Slot> {
    operation.opcode.result.filter(|_| !access.lds && (access.glc || !operation.opcode.has(Traits::ATOMIC)))
}

impl Decoder<'_> {
    fn finish_access(&self, encoding: Encoding, operation: Operation, access: MemoryAccess) -> Result<Instruction> {
        self.finish(encoding, Operation { detail: Detail::Memory(access), ..operation })
    }

    pub(super) fn smrd(&mut self) -> Result<Instruction> {
        let mut operation = self.operation(Table::Smem, Field(22, 5))?;
        let mut access = MemoryAccess::default();
        if let Some(slot) = operation.opcode.result {
            operation.dst = self.scalar_register(self.field(15, 7), slot)?;
        }
        if let Some(base) = source(&operation, slot::BASE) {
            operation.src[slot::BASE] = self.scalar_register(self.field(9, 6) * 2, base)?;
            match self.field(0, 8) {
                dwords if self.bit(8) => access.offset = i64::from(dwords) * self.layout.smem.offset_unit,
                LITERAL => access.offset = i64::from(self.literal()?) * self.layout.smem.offset_unit,
                code => operation.src[slot::OFFSET] = self.scalar_register(code, untyped(1))?,
            }
        }
        self.finish_access(Encoding::Smem, operation, access)
    }

    pub(super) fn smem(&mut self) -> Result<Instruction> {
        let fields = &self.layout.smem;
        let mut operation = self.operation(Table::Smem, Field(18, 8))?;
        let (glc, dlc) = (fields.glc.is_set(self.bits), fields.dlc.is_set(self.bits));
        let mut access = MemoryAccess { glc, dlc, ..MemoryAccess::default() };
        let data = self.field(6, 7);
        if let Some(slot) = result(&operation, &access) {
            operation.dst = self.scalar_register(data, slot)?;
        }
        if let Some(slot) = source(&operation, slot::DATA) {
            operation.src[slot::DATA] =
                if slot.role == Role::Unsigned { immediate(data) } else { self.scalar_register(data, slot)? };
        }
        if let Some(base) = source(&operation, slot::BASE) {
            operation.src[slot::BASE] = self.scalar_register(self.field(0, 6) * 2, base)?;
            let enables = fields.enables.map(|(first, second)| (first.is_set(self.bits), second.is_set(self.bits)));
            let (has_immediate, register) = match enables {
                None => (true, Some(self.field(57, 7)).filter(|&code| Some(code) != self.layout.null)),
                Some((has_immediate, true)) => (has_immediate, Some(self.field(57, 7))),
                Some((true, false)) => (true, None),
                Some((false, false)) => (false, Some(self.field(32, 7))),
            };
            if has_immediate {
                access.offset = Field(32, 21).signed(self.bits).into();
            }
            if let Some(code) = register {
                operation.src[slot::OFFSET] = self.scalar_register(code, untyped(1))?;
                access.both_offsets = access.offset != 0 || has_immediate && enables.is_some();
            }
        }
        self.finish_access(Encoding::Smem, operation, access)
    }

    pub(super) fn ds(&mut self) -> Result<Instruction> {
        let mut operation = self.operation(Table::Ds, self.layout.ds.opcode)?;
        if let Some(slot) = operation.opcode.result {
            operation.dst = self.vgpr(self.field(56, 8), slot)?;
        }
        for index in [slot::ADDRESS, slot::DATA, slot::DATA1] {
            if let Some(slot) = source(&operation, index) {
                operation.src[index] = self.vgpr(self.field(32 + 8 * index as u32, 8), slot)?;
            }
        }
        let mut access = MemoryAccess { gds: self.layout.ds.gds.is_set(self.bits), ..MemoryAccess::default() };
        if operation.opcode.has(Traits::GDS) && !access.gds {
            return Err(self.invalid("the opcode needs the gds bit"));
        }
        (access.offset, access.offset1) = match operation.pair_stride() {
            Some(stride) => (i64::from(self.field(0, 8)) * stride, i64::from(self.field(8, 8)) * stride),
            None => (self.field(0, 16).into(), 0),
        };
        self.finish_access(Encoding::Ds, operation, access)
    }

    pub(super) fn mubuf(&mut self) -> Result<Instruction> {
        let fields = &self.layout.mubuf;
        let mut operation = self.operation(Table::Mubuf, fields.opcode)?;
        let access = MemoryAccess {
            offset: self.field(0, 12).into(),
            glc: self.bit(14),
            slc: fields.slc.is_set(self.bits),
            dlc: fields.dlc.is_set(self.bits),
            lds: fields.lds.is_set(self.bits),
            tfe: fields.tfe.is_set(self.bits),
            offen: fields.offen.is_set(self.bits),
            idxen: fields.idxen.is_set(self.bits),
            addr64: fields.addr64.is_set(self.bits),
            ..MemoryAccess::default()
        };
        if let Some(slot) = result(&operation, &access) {
            operation.dst = self.vgpr(self.field(40, 8), untyped(slot.dwords + u8::from(access.tfe)))?;
        }
        if let Some(slot) = source(&operation, slot::DATA) {
            operation.src[slot::DATA] = self.vgpr(self.field(40, 8), slot)?;
        }
        if source(&operation, slot::ADDRESS).is_some() {
            let dwords = u8::from(access.offen) + u8::from(access.idxen);
            if access.addr64 && dwords > 0 {
                return Err(self.invalid("addr64 excludes offen and idxen"));
            }
            if access.addr64 || dwords > 0 {
                let slot = untyped(if access.addr64 { 2 } else { dwords });
                operation.src[slot::ADDRESS] = self.vgpr(self.field(32, 8), slot)?;
            }
            operation.src[slot::BASE] = self.scalar_register(self.field(48, 5) * 4, untyped(4))?;
            operation.src[slot::OFFSET] = self.source_without_literal(self.field(56, 8), untyped(1))?;
        }
        self.finish_access(Encoding::Mubuf, operation, access)
    }

    pub(super) fn flat(&mut self) -> Result<Instruction> {
        let fields = &self.layout.flat;
        let (encoding, table) = match fields.segment.of(self.bits) {
            0 => (Encoding::Flat, Table::Flat),
            1 => (Encoding::Scratch, Table::Scratch),
            2 => (Encoding::Global, Table::Global),
            _ => return Err(self.invalid("the segment is reserved")),
        };
        let mut operation = self.operation(table, Field(18, 7))?;
        let access = MemoryAccess {
            offset: match table {
                Table::Flat => (fields.offset.of(self.bits) & fields.offset.maximum() >> 1).into(),
                _ => fields.offset.signed(self.bits).into(),
            },
            glc: fields.glc.is_set(self.bits),
            slc: fields.slc.is_set(self.bits),
            dlc: fields.dlc.is_set(self.bits),
            lds: fields.lds.is_set(self.bits),
            ..MemoryAccess::default()
        };
        let base = self.field(48, 7);
        let has_base = table != Table::Flat && base != OFF && Some(base) != self.layout.null;
        let (base_dwords, address_dwords) = match table {
            Table::Scratch => (1, fields.scratch_vgpr_enable.map_or(!has_base, |bit| bit.is_set(self.bits)).into()),
            _ => (2, if has_base { 1 } else { 2 }),
        };
        if has_base {
            operation.src[slot::BASE] = self.scalar_register(base, untyped(base_dwords))?;
        }
        if address_dwords > 0 && source(&operation, slot::ADDRESS).is_some() {
            operation.src[slot::ADDRESS] = self.vgpr(self.field(32, 8), untyped(address_dwords))?;
        }
        if let Some(slot) = source(&operation, slot::DATA) {
            operation.src[slot::DATA] = self.vgpr(self.field(40, 8), slot)?;
        }
        if let Some(slot) = result(&operation, &access) {
            operation.dst = self.vgpr(self.field(56, 8), slot)?;
        }
        self.finish_access(encoding, operation, access)
    }
}
