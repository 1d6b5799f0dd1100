//! Decodes the scalar ALU and control formats.

use super::operands::{LITERAL, immediate};
use super::{Decoder, Result};
use crate::amdgpu::instruction::{Detail, Encoding, HardwareRegister, Instruction, WaitCounts};
use crate::amdgpu::layout::Field;
use crate::amdgpu::opcodes::{Counter, Role, Table};

impl Decoder<'_> {
    /// SOP1, SOP2 and SOPC.
    pub(super) fn scalar_alu(&mut self, encoding: Encoding, table: Table, code: Field) -> Result<Instruction> {
        let mut operation = self.operation(table, code)?;
        if let Some(slot) = operation.opcode.result {
            operation.dst = self.scalar_register(self.field(16, 7), slot)?;
        }
        for (index, &slot) in operation.opcode.sources.iter().enumerate() {
            let code = self.field(8 * index as u32, 8);
            operation.src[index] = if slot.role == Role::Unsigned { immediate(code) } else { self.source(code, slot)? };
        }
        self.finish(encoding, operation)
    }

    /// SOPK and SOPP.
    pub(super) fn scalar_immediate(&mut self, encoding: Encoding, table: Table, code: Field) -> Result<Instruction> {
        let mut operation = self.operation(table, code)?;
        let (register, unsigned, signed) = (self.field(16, 7), self.field(0, 16), Field(0, 16).signed(self.bits));
        if let Some(slot) = operation.opcode.result {
            operation.dst = self.scalar_register(register, slot)?;
        }
        let mut count = 0;
        for &slot in &operation.opcode.sources {
            operation.src[count] = match slot.role {
                Role::Label => {
                    operation.detail = Detail::Branch(signed * 4);
                    continue;
                }
                Role::HardwareRegister => {
                    let [id, offset, last] = [self.field(0, 6), self.field(6, 5), self.field(11, 5)].map(|f| f as u8);
                    operation.detail = Detail::HardwareRegister(HardwareRegister { id, offset, width: last + 1 });
                    continue;
                }
                Role::Counts => {
                    operation.detail = Detail::Wait(self.wait_counts());
                    immediate(unsigned)
                }
                Role::Count(counter) => {
                    operation.detail = Detail::Wait(self.wait_count(counter));
                    immediate(unsigned)
                }
                Role::Signed => immediate(signed as u32),
                Role::Unsigned => immediate(unsigned),
                Role::Literal => self.source(LITERAL, slot)?,
                _ => self.scalar_register(register, slot)?,
            };
            count += 1;
        }
        self.finish(encoding, operation)
    }

    fn wait_counts(&self) -> WaitCounts {
        let fields = &self.layout.wait;
        let vm = fields.vm.of(self.bits) | fields.vm_high.of(self.bits) << fields.vm.1;
        WaitCounts {
            vm: count(vm, fields.vm.1 + fields.vm_high.1),
            exp: count(fields.exp.of(self.bits), fields.exp.1),
            lgkm: count(fields.lgkm.of(self.bits), fields.lgkm.1),
            vs: None,
        }
    }

    fn wait_count(&self, counter: Counter) -> WaitCounts {
        let only = |wanted, bits| count(self.field(0, bits), bits).filter(|_| counter == wanted);
        let (vm, exp, lgkm) = (only(Counter::Vm, 6), only(Counter::Exp, 3), only(Counter::Lgkm, 6));
        WaitCounts { vm, exp, lgkm, vs: only(Counter::Vs, 6) }
    }
}

/// A counter cannot pass its maximum, so waiting for that is no wait.
fn count(value: u32, bits: u32) -> Option<u8> {
    (value != (1 << bits) - 1).then_some(value as u8)
}
