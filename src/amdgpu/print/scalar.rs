//! Prints the operands of scalar ALU and control instructions.

use super::Printer;
use crate::amdgpu::instruction::{Detail, HardwareRegister, Operation, WaitCounts};
use crate::amdgpu::opcodes::{Role, Table};
use crate::amdgpu::operand::Place;
use std::fmt;

const DELAYS: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

impl Printer<'_, '_> {
    pub(super) fn scalar(&mut self, operation: &Operation) -> fmt::Result {
        let opcode = operation.opcode;
        self.operand(&operation.dst)?;
        let mut sources = operation.src.iter();
        for slot in &opcode.sources {
            match (slot.role, operation.detail) {
                (Role::Label, Detail::Branch(distance)) => self.item(distance / 4)?,
                (Role::HardwareRegister, Detail::HardwareRegister(register)) => self.hardware_register(register)?,
                (role, detail) => {
                    let Some(source) = sources.next() else { break };
                    match (source.place, role, detail) {
                        (_, Role::Destination, _) => {}
                        (Place::Literal(bits), Role::Literal, _) => self.item(format_args!("{bits:#x}"))?,
                        (Place::Immediate(bits), Role::Counts, Detail::Wait(counts)) => self.counts(bits, counts)?,
                        (Place::Immediate(bits), ..) if opcode.name == "s_delay_alu" => self.delays(bits)?,
                        (Place::Immediate(0), ..) if opcode.name == "s_endpgm" => {}
                        (Place::Immediate(bits), ..) => match self.layout.messages.iter().find(|row| row.0 == bits) {
                            Some((_, name)) if opcode.name.starts_with("s_sendmsg") => {
                                self.item(format_args!("sendmsg({name})"))?
                            }
                            _ if opcode.table == Table::Sopp && bits < 128 && !is_bit_mask(opcode.name) => {
                                self.item(bits)?
                            }
                            _ => self.item(format_args!("{:#x}", bits as u16))?,
                        },
                        _ => self.operand(source)?,
                    }
                }
            }
        }
        Ok(())
    }

    fn hardware_register(&mut self, HardwareRegister { id, offset, width }: HardwareRegister) -> fmt::Result {
        match self.layout.hardware_registers.iter().find(|row| row.0 == id) {
            Some((_, name)) => self.item(format_args!("hwreg({name}, {offset}, {width})")),
            None => self.item(format_args!("hwreg({id}, {offset}, {width})")),
        }
    }

    fn delays(&mut self, bits: u32) -> fmt::Result {
        let [first, skip, second] = [bits & 0xf, bits >> 4 & 7, bits >> 7].map(|field| field as usize);
        if bits == 0 || first.max(second) >= DELAYS.len() || skip >= SKIPS.len() {
            return self.item(format_args!("{bits:#x}"));
        }
        let fields = [("instid0", first, &DELAYS[..]), ("instskip", skip, &SKIPS), ("instid1", second, &DELAYS)];
        for (position, (field, value, names)) in fields.into_iter().filter(|field| field.1 != 0).enumerate() {
            write!(self.out, "{} {field}({})", if position == 0 { "" } else { " |" }, names[value])?;
        }
        Ok(())
    }

    fn counts(&mut self, bits: u32, counts: WaitCounts) -> fmt::Result {
        let fields = &self.layout.wait;
        let used = [fields.vm, fields.vm_high, fields.exp, fields.lgkm].map(|field| field.maximum() << field.0);
        if counts == WaitCounts::default() || bits & !used.iter().sum::<u32>() != 0 {
            return self.item(format_args!("{bits:#x}"));
        }
        for (name, count) in [("vmcnt", counts.vm), ("expcnt", counts.exp), ("lgkmcnt", counts.lgkm)] {
            self.modifier(count.is_some(), format_args!("{name}({})", count.unwrap_or(0)))?;
        }
        Ok(())
    }
}

fn is_bit_mask(name: &str) -> bool {
    matches!(name, "s_waitcnt_depctr" | "s_clause")
}
