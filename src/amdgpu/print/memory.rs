//! Prints the operands and modifiers of memory instructions.

use super::Printer;
use crate::amdgpu::instruction::{Detail, Encoding, MemoryAccess, Operation, slot};
use crate::amdgpu::opcodes::Role;
use std::fmt;

impl Printer<'_, '_> {
    pub(super) fn memory(&mut self, encoding: Encoding, operation: &Operation) -> fmt::Result {
        let Detail::Memory(access) = operation.detail else { return Ok(()) };
        match encoding {
            Encoding::Smem => self.smem(operation, &access)?,
            Encoding::Ds => self.ds(operation, &access)?,
            Encoding::Mubuf => self.mubuf(operation, &access)?,
            _ => self.flat(encoding, operation, &access)?,
        }
        let MemoryAccess { gds, glc, slc, dlc, lds, tfe, .. } = access;
        let flags = [(gds, "gds"), (glc, "glc"), (slc, "slc"), (dlc, "dlc"), (lds, "lds"), (tfe, "tfe")];
        flags.into_iter().try_for_each(|(set, name)| self.modifier(set, name))
    }

    fn offset(&mut self, name: &str, offset: i64) -> fmt::Result {
        self.modifier(offset != 0, format_args!("{name}:{offset}"))
    }

    /// For formats that load into the registers that they store from.
    fn data(&mut self, operation: &Operation) -> fmt::Result {
        let data = &operation.src[slot::DATA];
        self.operand(if data.is_present() { data } else { &operation.dst })
    }

    fn smem(&mut self, operation: &Operation, access: &MemoryAccess) -> fmt::Result {
        self.data(operation)?;
        if !operation.src[slot::BASE].is_present() {
            return Ok(());
        }
        self.operand(&operation.src[slot::BASE])?;
        let sign = if access.offset < 0 { "-" } else { "" };
        let offset = access.offset.abs() / self.layout.smem.offset_unit;
        if !operation.src[slot::OFFSET].is_present() {
            return self.item(format_args!("{sign}{offset:#x}"));
        }
        self.operand(&operation.src[slot::OFFSET])?;
        self.modifier(access.both_offsets, format_args!("offset:{sign}{offset:#x}"))
    }

    fn ds(&mut self, operation: &Operation, access: &MemoryAccess) -> fmt::Result {
        self.operand(&operation.dst)?;
        operation.src.iter().try_for_each(|source| self.operand(source))?;
        match operation.pair_stride() {
            Some(stride) => {
                self.offset("offset0", access.offset / stride)?;
                self.offset("offset1", access.offset1 / stride)
            }
            None => self.offset("offset", access.offset),
        }
    }

    fn mubuf(&mut self, operation: &Operation, access: &MemoryAccess) -> fmt::Result {
        if operation.opcode.sources.is_empty() {
            return Ok(());
        }
        self.data(operation)?;
        [slot::ADDRESS, slot::BASE, slot::OFFSET].into_iter().try_for_each(|index| self.item(operation.src[index]))?;
        self.modifier(access.idxen, "idxen")?;
        self.modifier(access.offen, "offen")?;
        self.modifier(access.addr64, "addr64")?;
        self.offset("offset", access.offset)
    }

    fn flat(&mut self, encoding: Encoding, operation: &Operation, access: &MemoryAccess) -> fmt::Result {
        self.operand(&operation.dst)?;
        if operation.opcode.sources.first().is_some_and(|slot| slot.role != Role::Unused) {
            self.item(operation.src[slot::ADDRESS])?;
        }
        self.operand(&operation.src[slot::DATA])?;
        if encoding != Encoding::Flat {
            self.item(operation.src[slot::BASE])?;
        }
        self.offset("offset", access.offset)
    }
}
