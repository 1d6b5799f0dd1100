//! Writes random assembler text for vector ALU opcodes, within what LLVM's assembler allows each.

use super::samples::{Sampler, line, registers};
use crate::amdgpu::isa::Family;
use crate::amdgpu::opcodes::{Opcode, Role, Slot, Table, Traits};
use crate::amdgpu::operand::Type;

#[derive(Clone, Copy, PartialEq)]
enum Extension {
    None,
    Sdwa,
    Dpp16,
    Dpp8,
}

fn list<T: ToString>(values: impl IntoIterator<Item = T>) -> String {
    format!("[{}]", values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(","))
}

fn is_any(opcode: &Opcode, parts: &[&str]) -> bool {
    parts.iter().any(|part| opcode.name.contains(part))
}

impl Sampler {
    pub fn vector(&mut self, opcode: &Opcode) -> Vec<String> {
        if opcode.table == Table::Vopd {
            return if self.wave_size == 32 { self.vopd(opcode) } else { Vec::new() };
        }
        let narrow = opcode.sources.iter().chain(&opcode.result).all(|slot| slot.dwords < 2);
        let extends = narrow
            && !opcode.sources.is_empty()
            && !is_any(opcode, &["lane", "swap", "amk_", "aak_", "madmk", "madak"]);
        let mut forms = Vec::new();
        let is_short = !matches!(opcode.table, Table::Vop3 | Table::Vop3p);
        for long in [false, true].into_iter().filter(|&long| long != is_short || opcode.has_two_lengths()) {
            forms.push((long, Extension::None));
            if extends && self.family == Family::Gfx9 && !long {
                forms.extend((!is_any(opcode, &["mac_"])).then_some((long, Extension::Sdwa)));
                forms.extend((opcode.table != Table::Vopc).then_some((long, Extension::Dpp16)));
            }
            let lacks_dpp =
                is_any(opcode, &["v_pk_", "dot4", "dot8", "mul_lo_u32", "div_fixup_f32", "div_fmas", "div_scale"])
                    || matches!(
                        opcode.name,
                        "v_mul_hi_u32" | "v_mul_hi_i32" | "v_fmac_dx9_zero_f32" | "v_fma_dx9_zero_f32"
                    );
            if extends && self.family == Family::Gfx11 && !lacks_dpp {
                forms.extend([(long, Extension::Dpp16), (long, Extension::Dpp8)]);
            }
        }
        forms.into_iter().map(|(long, extension)| self.vector_form(opcode, long, extension)).collect()
    }

    fn vector_form(&mut self, opcode: &Opcode, long: bool, extension: Extension) -> String {
        let is_vop3p = opcode.table == Table::Vop3p;
        let is_new = self.family == Family::Gfx11;
        let picks_halves = !is_vop3p && (is_new || self.family == Family::Gfx9 && opcode.has(Traits::OP_SEL));
        let has_signs =
            (long || matches!(extension, Extension::Sdwa | Extension::Dpp16)) && (!is_vop3p || opcode.has(Traits::MIX));
        let mut operands = Vec::new();
        let mut result_is_high = false;
        if let Some(slot) = opcode.result {
            result_is_high = picks_halves && slot.ty.is_16_bit() && self.rng.bool();
            operands.push(match slot.role {
                Role::Scalar => self.sgprs(1),
                _ if opcode.has(Traits::MATRIX) => self.accumulator(),
                _ => self.vgpr_part(slot, long, is_new && !is_vop3p, result_is_high),
            });
        }
        if opcode.writes_mask && !(is_new && opcode.has(Traits::EXEC)) {
            operands.push(self.mask(long || extension == Extension::Sdwa && opcode.result.is_none()));
        }
        // One scalar is all that the constant bus carries.
        let mut bus_is_free = opcode.sources.iter().all(|slot| matches!(slot.role, Role::Any | Role::Destination));
        let mut op_sel = Vec::new();
        for (index, &slot) in opcode.sources.iter().enumerate() {
            let is_high = picks_halves && slot.ty.is_16_bit() && self.rng.bool();
            let may_be_scalar = slot.role == Role::Any
                && (extension == Extension::Sdwa || extension == Extension::None && (long || index == 0))
                && !is_high
                && !is_any(opcode, &["movrel", "qsad", "pk_fmac"]);
            op_sel.push(u8::from(if slot.role == Role::Destination { result_is_high } else { is_high }));
            let text = match slot.role {
                Role::Destination | Role::Vcc => continue,
                _ if slot.ty == Type::Mask => self.mask(long),
                Role::Literal => self.literal(if slot.ty.is_16_bit() { 16 } else { 32 }),
                Role::Scalar if index == 0 || opcode.result.is_some_and(|slot| slot.role == Role::Scalar) => {
                    self.sgprs(1)
                }
                Role::Scalar => self.rng.u8(..32).to_string(),
                _ if opcode.has(Traits::MATRIX) && index == 2 => self.accumulator(),
                _ if may_be_scalar && self.rng.bool() => {
                    let takes_literal = extension == Extension::None && (is_new || !long) && !opcode.has(Traits::MIX);
                    self.vector_scalar(slot, std::mem::take(&mut bus_is_free), takes_literal)
                }
                _ => self.vgpr_part(slot, long, is_new && !is_vop3p, is_high),
            };
            let is_float = matches!(slot.ty, Type::F16 | Type::F32 | Type::F64) && slot.role != Role::Literal;
            operands.push(match self.rng.u8(..4) {
                0 if long && slot.ty == Type::F64 && text.starts_with("0x") && !opcode.name.contains("div_scale") => {
                    self.pick(&["|1.5|", "neg(-0.375)"])
                }
                0 if slot.ty == Type::F64 && text.starts_with("0x") => text,
                0 if has_signs && is_float && !opcode.name.contains("div_scale") => {
                    format!("{}|{text}|", self.maybe(true, "-"))
                }
                1 if has_signs && is_float && text.starts_with(['v', 's']) => format!("-{text}"),
                2 if extension == Extension::Sdwa
                    && !is_float
                    && slot.ty != Type::Mask
                    && !is_any(opcode, &["cndmask", "ldexp"]) =>
                {
                    format!("sext({text})")
                }
                _ => text,
            });
        }

        let mut modifiers = String::new();
        op_sel.extend(opcode.result.map(|_| u8::from(result_is_high)));
        if long && op_sel.contains(&1) && opcode.name != "v_cndmask_b16" {
            modifiers += &format!(" op_sel:{}", list(op_sel));
        } else if opcode.name.contains("permlane") && long {
            modifiers += &self.pick(&[" op_sel:[1,0]", " op_sel:[0,1]"]);
        } else if is_vop3p {
            modifiers += &self.packed_modifiers(opcode);
        }
        if long || extension == Extension::Sdwa {
            let is_float = opcode.result.is_some_and(|slot| slot.ty == Type::F32 || slot.ty == Type::F64);
            let is_old_carry = self.family == Family::Gfx7 && opcode.writes_mask;
            let clamps = is_float || is_any(opcode, &["v_add_co", "v_add_nc", "v_pk_add"]);
            modifiers += &self.maybe(clamps && !is_old_carry, " clamp");
            if is_float && !is_vop3p {
                modifiers += &self.pick(&["", " mul:2", " mul:4", " div:2"]);
            }
        }
        modifiers += &match extension {
            Extension::None => String::new(),
            Extension::Sdwa => self.sdwa_modifiers(opcode),
            Extension::Dpp16 => self.dpp16_modifiers(),
            Extension::Dpp8 => format!(" dpp8:{}{}", list((0..8).map(|_| self.rng.u8(..8))), self.maybe(true, " fi:1")),
        };
        let suffix = match (extension, long) {
            (Extension::None, _) if !opcode.has_two_lengths() => "",
            (Extension::None, false) => "_e32",
            (Extension::None, true) => "_e64",
            (Extension::Sdwa, _) => "_sdwa",
            (_, false) => "_dpp",
            (_, true) => "_e64_dpp",
        };
        line(&format!("{}{suffix}", opcode.mnemonic), &operands, &modifiers)
    }

    fn vgpr_part(&mut self, slot: Slot, long: bool, names_halves: bool, is_high: bool) -> String {
        if !names_halves || !slot.ty.is_16_bit() {
            return self.vgprs(slot.dwords);
        }
        format!("v{}.{}", self.rng.u32(..if long { 256 } else { 128 }), if is_high { 'h' } else { 'l' })
    }

    fn accumulator(&mut self) -> String {
        self.vgprs(if self.wave_size == 32 { 8 } else { 4 })
    }

    fn mask(&mut self, is_free: bool) -> String {
        match (is_free, self.wave_size) {
            (true, _) => self.sgprs((self.wave_size / 32) as u8),
            (false, 32) => "vcc_lo".into(),
            (false, _) => "vcc".into(),
        }
    }

    fn vector_scalar(&mut self, slot: Slot, bus_is_free: bool, takes_literal: bool) -> String {
        match self.rng.u8(..4) {
            0 if bus_is_free => self.scalar_register(slot.dwords),
            1 if bus_is_free && takes_literal => {
                self.literal(if slot.ty.is_16_bit() || slot.ty.is_packed() { 16 } else { 32 })
            }
            2 if slot.ty.is_float() && self.family != Family::Gfx7 => self.pick(&["0.5", "-1.0", "2.0", "-4.0"]),
            // gfx7 has no inline constants of 16 bits.
            _ if self.family == Family::Gfx7 && slot.ty == Type::F16 => self.vgprs(1),
            _ => self.inline_integer(),
        }
    }

    fn packed_modifiers(&mut self, opcode: &Opcode) -> String {
        let names: &[_] = match opcode.sources[0].ty {
            _ if opcode.has(Traits::MIX) => &[("op_sel", 0), ("op_sel_hi", 0)],
            _ if opcode.name.contains("_iu") => return self.maybe(true, " neg_lo:[1,0,0]"),
            _ if !opcode.name.starts_with("v_pk_") => &[],
            Type::PackedF16 => &[("op_sel", 0), ("op_sel_hi", 1), ("neg_lo", 0), ("neg_hi", 0)],
            _ => &[("op_sel", 0), ("op_sel_hi", 1)],
        };
        let mut modifiers = String::new();
        for &(name, default) in names {
            let bits: Vec<_> = opcode.sources.iter().map(|_| self.rng.u8(..2)).collect();
            if bits.iter().any(|&bit| bit != default) {
                modifiers += &format!(" {name}:{}", list(bits));
            }
        }
        modifiers
    }

    fn sdwa_modifiers(&mut self, opcode: &Opcode) -> String {
        let parts = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
        let mut modifiers = String::new();
        if opcode.result.is_some() {
            let unused = self.pick(&["PAD", "SEXT", "PRESERVE"]);
            modifiers += &format!(" dst_sel:{} dst_unused:UNUSED_{unused}", self.pick(&parts));
        }
        for index in 0..opcode.sources.len().min(2) {
            modifiers += &format!(" src{index}_sel:{}", self.pick(&parts));
        }
        modifiers
    }

    fn dpp16_modifiers(&mut self) -> String {
        let is_new = self.family == Family::Gfx11;
        let pattern = match self.rng.u8(..4) {
            0 => format!("quad_perm:{}", list((0..4).map(|_| self.rng.u8(..4)))),
            1 => format!("{}:{}", self.pick(&["row_shl", "row_shr", "row_ror"]), self.rng.u8(1..16)),
            2 => self.pick(&["row_mirror", "row_half_mirror"]),
            _ if is_new => format!("{}:{}", self.pick(&["row_share", "row_xmask"]), self.rng.u8(..16)),
            _ => self.pick(&["wave_shl:1", "wave_rol:1", "wave_shr:1", "wave_ror:1", "row_bcast:15", "row_bcast:31"]),
        };
        let (rows, banks) = (self.rng.u8(..16), self.rng.u8(..16));
        let (bound, inactive) = (self.maybe(true, " bound_ctrl:1"), self.maybe(is_new, " fi:1"));
        format!(" {pattern} row_mask:{rows:#x} bank_mask:{banks:#x}{bound}{inactive}")
    }

    /// The opcode as the second half of a pair, and as the first if it can be.
    fn vopd(&mut self, opcode: &Opcode) -> Vec<String> {
        let firsts = self.isa.opcodes().iter().filter(|row| row.table == Table::Vopd && row.sources[0].ty == Type::F32);
        let firsts: Vec<_> = firsts.collect();
        let other = firsts[self.rng.usize(..firsts.len())];
        let only_second = matches!(opcode.name, "v_add_nc_u32" | "v_lshlrev_b32" | "v_and_b32");
        let pairs = [(other, opcode), (opcode, other)].into_iter().take(if only_second { 1 } else { 2 });
        let pair = |(x, y): (&Opcode, &Opcode)| {
            let (literal, bank) = (self.literal(32), self.rng.u32(..4));
            // The halves' registers must lie in different banks.
            format!("{} :: {}", self.vopd_half(x, bank, &literal), self.vopd_half(y, bank ^ 1, &literal))
        };
        pairs.map(pair).collect()
    }

    fn vopd_half(&mut self, opcode: &Opcode, bank: u32, literal: &str) -> String {
        let mut operands = vec![registers("v", self.rng.u32(..64) * 4 + bank, 1)];
        for (index, slot) in opcode.sources.iter().enumerate() {
            operands.push(match slot.role {
                Role::Any if index == 0 && !slot.ty.is_packed() && self.rng.bool() => {
                    self.pick(&["1.0", "17", literal])
                }
                Role::Any => registers("v", self.rng.u32(..64) * 4 + bank, 1),
                Role::Literal => literal.to_owned(),
                _ => continue,
            });
        }
        line(opcode.mnemonic, &operands, "")
    }
}
