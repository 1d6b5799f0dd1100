//! Writes random assembler text for scalar and memory opcodes, spelled as the printer should spell it.

use crate::amdgpu::isa::{Family, Isa};
use crate::amdgpu::opcodes::{Opcode, Role, Slot, Table, Traits};
use fastrand::Rng;

pub struct Sampler {
    pub isa: &'static Isa,
    pub family: Family,
    pub wave_size: u32,
    pub rng: Rng,
}

pub fn line(mnemonic: &str, operands: &[String], modifiers: &str) -> String {
    let space = if operands.is_empty() { "" } else { " " };
    format!("{mnemonic}{space}{}{modifiers}", operands.join(", "))
}

pub fn registers(prefix: &str, first: u32, count: u8) -> String {
    if count == 1 { format!("{prefix}{first}") } else { format!("{prefix}[{first}:{}]", first + u32::from(count) - 1) }
}

fn used(opcode: &Opcode, index: usize) -> Option<Slot> {
    opcode.sources.get(index).copied().filter(|slot| slot.role != Role::Unused)
}

impl Sampler {
    pub fn new(isa: &'static Isa, wave_size: u32, seed: u64) -> Sampler {
        Sampler { isa, family: isa.family, wave_size, rng: Rng::with_seed(seed) }
    }

    pub fn each_encoding(&mut self, opcode: &Opcode) -> Vec<String> {
        let (operands, modifiers) = match opcode.table {
            Table::Sop1 | Table::Sop2 | Table::Sopc | Table::Sopk | Table::Sopp => self.scalar(opcode),
            Table::Smem => self.smem(opcode),
            Table::Ds => self.ds(opcode),
            Table::Mubuf => self.mubuf(opcode),
            Table::Flat | Table::Global | Table::Scratch => self.flat(opcode),
            _ => return self.vector(opcode),
        };
        vec![line(opcode.mnemonic, &operands, &modifiers)]
    }

    pub fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].to_owned()
    }

    /// The text, or half the time nothing.
    pub fn maybe(&mut self, allowed: bool, text: &str) -> String {
        if allowed && self.rng.bool() { text.to_owned() } else { String::new() }
    }

    pub fn vgprs(&mut self, count: u8) -> String {
        registers("v", self.rng.u32(..=256 - u32::from(count)), count)
    }

    pub fn sgprs(&mut self, count: u8) -> String {
        let alignment = u32::from(count.min(4));
        registers("s", self.rng.u32(..=u32::from(self.isa.sgprs - count)) / alignment * alignment, count)
    }

    pub fn scalar_register(&mut self, count: u8) -> String {
        let own = match self.family {
            Family::Gfx11 => ["null", "null"],
            _ => ["flat_scratch_hi", "flat_scratch"],
        };
        match count {
            1 if self.rng.bool() => self.pick(&["vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "m0", "ttmp5", own[0]]),
            2 if self.rng.bool() => self.pick(&["vcc", "exec", "ttmp[2:3]", own[1]]),
            _ => self.sgprs(count),
        }
    }

    pub fn inline_integer(&mut self) -> String {
        self.rng.i32(-16..=64).to_string()
    }

    /// Odd and large, so that it is no inline constant.
    pub fn literal(&mut self, bits: u32) -> String {
        format!("{:#x}", self.rng.u32(0x100..=u32::MAX >> (33 - bits)) | 1)
    }

    fn scalar_source(&mut self, dwords: u8, literal: &str) -> String {
        match self.rng.u8(..6) {
            0 => self.inline_integer(),
            1 => self.pick(&["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "src_scc"]),
            2 => literal.to_owned(),
            3 if self.family >= Family::Gfx9 => {
                self.pick(&["src_shared_base", "src_shared_limit", "src_private_base", "src_private_limit"])
            }
            _ => self.scalar_register(dwords),
        }
    }

    fn scalar(&mut self, opcode: &Opcode) -> (Vec<String>, String) {
        // The assembler allows that one no literal.
        let literal = if opcode.name == "s_cbranch_g_fork" { "7".into() } else { self.literal(32) };
        let mut operands = Vec::from_iter(opcode.result.map(|slot| self.sgprs(slot.dwords)));
        for slot in &opcode.sources {
            operands.push(match slot.role {
                Role::Destination => continue,
                Role::Any if !opcode.name.starts_with("s_movrel") => self.scalar_source(slot.dwords, &literal),
                Role::Any | Role::Scalar if opcode.name.starts_with("s_waitcnt") => "null".into(),
                Role::Any | Role::Scalar => self.sgprs(slot.dwords),
                Role::Literal => literal.clone(),
                Role::Label => self.rng.i16(..).to_string(),
                Role::HardwareRegister => {
                    format!(
                        "hwreg({}, {}, {})",
                        self.pick(&["HW_REG_MODE", "41"]),
                        self.rng.u8(..32),
                        self.rng.u8(1..=32)
                    )
                }
                Role::Counts => {
                    let most_vm = if self.family == Family::Gfx7 { 15 } else { 63 };
                    let most_lgkm = if self.family == Family::Gfx11 { 63 } else { 15 };
                    let (vm, exp, lgkm) = (self.rng.u8(..most_vm), self.rng.u8(..7), self.rng.u8(..most_lgkm));
                    format!("vmcnt({vm}) expcnt({exp}) lgkmcnt({lgkm})")
                }
                _ if opcode.name == "s_delay_alu" => self.pick(&[
                    "instid0(TRANS32_DEP_3)",
                    "instid0(SALU_CYCLE_1) | instskip(SKIP_3) | instid1(VALU_DEP_4)",
                    "0xffff",
                ]),
                _ if opcode.name == "s_set_gpr_idx_mode" => self.rng.u8(..16).to_string(),
                _ if matches!(opcode.table, Table::Sop1 | Table::Sopc) => format!("{:#x}", self.rng.u8(4..16)),
                _ => format!("{:#x}", self.rng.u16(0x100..)),
            });
        }
        (operands, String::new())
    }

    fn smem(&mut self, opcode: &Opcode) -> (Vec<String>, String) {
        let data = used(opcode, 1).or(opcode.result);
        let mut operands = Vec::from_iter(data.map(|slot| match slot.role {
            Role::Unsigned => format!("{:#x}", self.rng.u8(..8)),
            _ => self.sgprs(slot.dwords),
        }));
        let Some(base) = used(opcode, 2) else { return (operands, String::new()) };
        operands.push(self.sgprs(base.dwords));
        let is_old = self.family == Family::Gfx7;
        let most = if self.rng.bool() {
            0x100
        } else if is_old {
            u32::MAX
        } else {
            1 << 20
        };
        let sign = self.maybe(!is_old && base.dwords == 2, "-");
        let offset = format!("{sign}{:#x}", self.rng.u32(1..most));
        let mut modifiers = String::new();
        if self.rng.bool() {
            operands.push(self.sgprs(1));
            modifiers += &self.maybe(!is_old, &format!(" offset:{offset}"));
        } else {
            operands.push(offset);
        }
        let caches = data.is_some_and(|slot| slot.role != Role::Unsigned);
        modifiers += &self.maybe(caches && !is_old, " glc");
        (operands, modifiers + &self.maybe(caches && self.family == Family::Gfx11, " dlc"))
    }

    fn ds(&mut self, opcode: &Opcode) -> (Vec<String>, String) {
        let slots = opcode.result.into_iter().chain((0..3).filter_map(|index| used(opcode, index)));
        let operands = slots.map(|slot| self.vgprs(slot.dwords)).collect();
        let offsets = match opcode.name {
            "ds_nop" => return (operands, String::new()),
            _ if opcode.has(Traits::PAIR | Traits::PAIR64) => {
                format!(" offset0:{} offset1:{}", self.rng.u8(1..), self.rng.u8(1..))
            }
            _ => format!(" offset:{}", self.rng.u16(1..)),
        };
        let has_gds = !opcode.name.contains("permute") && !opcode.name.contains("bvh");
        (operands, offsets + &if opcode.has(Traits::GDS) { " gds".into() } else { self.maybe(has_gds, " gds") })
    }

    fn cache_bits(&mut self, glc: bool) -> String {
        let dlc = self.maybe(self.family == Family::Gfx11, " dlc");
        format!("{}{}{dlc}", if glc { " glc" } else { "" }, self.maybe(true, " slc"))
    }

    fn mubuf(&mut self, opcode: &Opcode) -> (Vec<String>, String) {
        let Some(data) = used(opcode, 1).or(opcode.result) else { return Default::default() };
        let modes = [("", 0), (" offen", 1), (" idxen", 1), (" idxen offen", 2), (" addr64", 2)];
        let (mode, dwords) = modes[self.rng.usize(..if self.family == Family::Gfx7 { 5 } else { 4 })];
        let address = if dwords == 0 { "off".into() } else { self.vgprs(dwords) };
        let offset = if self.rng.bool() { self.sgprs(1) } else { self.inline_integer() };
        let tfe = self.maybe(opcode.name.contains("load"), " tfe");
        let operands = vec![self.vgprs(data.dwords + u8::from(!tfe.is_empty())), address, self.sgprs(4), offset];
        let glc = self.rng.bool();
        (operands, format!("{mode} offset:{}{}{tfe}", self.rng.u16(1..4096), self.cache_bits(glc)))
    }

    fn flat(&mut self, opcode: &Opcode) -> (Vec<String>, String) {
        let (glc, has_base) = (self.rng.bool(), opcode.table != Table::Flat && self.rng.bool());
        let result = opcode.result.filter(|_| glc || !opcode.has(Traits::ATOMIC));
        let mut operands = Vec::from_iter(result.map(|slot| self.vgprs(slot.dwords)));
        let is_scratch = opcode.table == Table::Scratch;
        let is_off = is_scratch && if self.family == Family::Gfx11 { self.rng.bool() } else { has_base };
        if used(opcode, 0).is_some() {
            operands.push(if is_off { "off".into() } else { self.vgprs(if is_scratch || has_base { 1 } else { 2 }) });
        }
        operands.extend(used(opcode, 1).map(|slot| self.vgprs(slot.dwords)));
        if opcode.table != Table::Flat {
            operands.push(if has_base { self.sgprs(if is_scratch { 1 } else { 2 }) } else { "off".into() });
        }
        let offset = format!(" offset:{}{}", self.maybe(opcode.table != Table::Flat, "-"), self.rng.u16(1..4096));
        (operands, self.maybe(self.family != Family::Gfx7, &offset) + &self.cache_bits(glc))
    }
}
