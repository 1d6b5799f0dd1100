//! Where each family of targets puts the fields that move between generations.

use super::isa::Family;
use super::operand::scalar;
use std::ops::Range;

/// Bits of an instruction's first two dwords: the lowest, and how many. With none it reads as zero.
#[derive(Clone, Copy)]
pub struct Field(pub u32, pub u32);

const ABSENT: Field = Field(0, 0);

const fn bit(position: u32) -> Field {
    Field(position, 1)
}

impl Field {
    pub fn of(self, bits: u64) -> u32 {
        (bits >> self.0) as u32 & self.maximum()
    }

    pub fn is_set(self, bits: u64) -> bool {
        self.of(bits) != 0
    }

    pub fn signed(self, bits: u64) -> i32 {
        (self.of(bits) << (32 - self.1)) as i32 >> (32 - self.1)
    }

    pub fn maximum(self) -> u32 {
        (1 << self.1) - 1
    }
}

/// The formats whose first two bits are set.
#[derive(Clone, Copy)]
pub enum Format {
    Smrd,
    Smem,
    Vop3,
    Vop3p,
    Vopd,
    Ds,
    Mubuf,
    Flat,
    /// Its name and its size in bytes.
    NotModelled(&'static str, u8),
}

pub struct Layout {
    /// The leading bits of each format and how many they are. The first match counts.
    pub formats: &'static [(u32, u32, Format)],
    /// The codes of special registers, with the first one's number in the scalar file.
    pub special_registers: &'static [(Range<u32>, u8)],
    pub null: Option<u32>,
    pub has_apertures: bool,
    pub has_inverse_two_pi: bool,
    pub has_sdwa: bool,
    pub has_dpp: bool,
    /// DPP8, `row_share`, `row_xmask` and `fi` came when the shifts and broadcasts across rows went.
    pub has_dpp8: bool,
    /// Whether VOP3 and VOP3P can have a literal or DPP after them.
    pub vop3_extends: bool,
    /// Whether VGPRs have halves that every 16-bit operand names.
    pub true16: bool,
    pub cmpx_writes_mask: bool,
    pub first_vop1_in_vop3: u16,
    pub vop3: Vop3,
    pub wait: Wait,
    pub smem: Smem,
    pub ds: Ds,
    pub mubuf: Mubuf,
    pub flat: Flat,
    /// The assembler's names for the hardware registers and messages that compiled code uses.
    pub hardware_registers: &'static [(u8, &'static str)],
    pub messages: &'static [(u32, &'static str)],
}

pub struct Vop3 {
    pub opcode: Field,
    pub op_sel: Field,
    pub clamp: Field,
    /// Where a second destination takes the place of `abs` and `op_sel`.
    pub clamp_with_flag: Field,
}

pub struct Wait {
    pub vm: Field,
    pub vm_high: Field,
    pub exp: Field,
    pub lgkm: Field,
}

pub struct Smem {
    /// The bytes in one unit of an immediate offset.
    pub offset_unit: i64,
    pub glc: Field,
    pub dlc: Field,
    /// Bits that enable the immediate and the register offset. Without them, both are always there.
    pub enables: Option<(Field, Field)>,
}

pub struct Ds {
    pub opcode: Field,
    pub gds: Field,
}

pub struct Mubuf {
    pub opcode: Field,
    pub offen: Field,
    pub idxen: Field,
    pub addr64: Field,
    pub slc: Field,
    pub dlc: Field,
    pub lds: Field,
    pub tfe: Field,
}

pub struct Flat {
    /// Signed for global and scratch; flat instructions ignore its top bit.
    pub offset: Field,
    pub segment: Field,
    pub glc: Field,
    pub slc: Field,
    pub dlc: Field,
    pub lds: Field,
    /// Without it, a scratch instruction has a VGPR address just when it has no SGPR one.
    pub scratch_vgpr_enable: Option<Field>,
}

const TYPED_BUFFER: Format = Format::NotModelled("typed buffer", 8);
const IMAGE: Format = Format::NotModelled("image", 8);
const EXPORT: Format = Format::NotModelled("export", 8);
const INTERPOLATION: Format = Format::NotModelled("interpolation", 4);

const GFX7: Layout = Layout {
    formats: &[
        (0b11000, 5, Format::Smrd),
        (0b110100, 6, Format::Vop3),
        (0b110110, 6, Format::Ds),
        (0b110111, 6, Format::Flat),
        (0b111000, 6, Format::Mubuf),
        (0b110010, 6, INTERPOLATION),
        (0b111010, 6, TYPED_BUFFER),
        (0b111100, 6, IMAGE),
        (0b111110, 6, EXPORT),
    ],
    special_registers: &[
        (106..108, scalar::VCC_LO),
        (126..128, scalar::EXEC_LO),
        (124..125, scalar::M0),
        (104..106, scalar::FLAT_SCRATCH_LO),
        (112..124, scalar::TTMP),
    ],
    null: None,
    has_apertures: false,
    has_inverse_two_pi: false,
    has_sdwa: false,
    has_dpp: false,
    has_dpp8: false,
    vop3_extends: false,
    true16: false,
    cmpx_writes_mask: true,
    first_vop1_in_vop3: 384,
    vop3: Vop3 { opcode: Field(17, 9), op_sel: ABSENT, clamp: bit(11), clamp_with_flag: ABSENT },
    wait: Wait { vm: Field(0, 4), vm_high: ABSENT, exp: Field(4, 3), lgkm: Field(8, 4) },
    smem: Smem { offset_unit: 4, glc: ABSENT, dlc: ABSENT, enables: None },
    ds: Ds { opcode: Field(18, 8), gds: bit(17) },
    mubuf: Mubuf {
        opcode: Field(18, 7),
        offen: bit(12),
        idxen: bit(13),
        addr64: bit(15),
        slc: bit(54),
        dlc: ABSENT,
        lds: bit(16),
        tfe: bit(55),
    },
    flat: Flat {
        offset: ABSENT,
        segment: ABSENT,
        glc: bit(16),
        slc: bit(17),
        dlc: ABSENT,
        lds: ABSENT,
        scratch_vgpr_enable: None,
    },
    hardware_registers: &[(1, "HW_REG_MODE")],
    messages: &[],
};

const GFX9: Layout = Layout {
    formats: &[
        (0b110100111, 9, Format::Vop3p),
        (0b110100, 6, Format::Vop3),
        (0b110000, 6, Format::Smem),
        (0b110110, 6, Format::Ds),
        (0b110111, 6, Format::Flat),
        (0b111000, 6, Format::Mubuf),
        (0b110101, 6, INTERPOLATION),
        (0b111010, 6, TYPED_BUFFER),
        (0b111100, 6, IMAGE),
        (0b110001, 6, EXPORT),
    ],
    special_registers: &[
        (106..108, scalar::VCC_LO),
        (126..128, scalar::EXEC_LO),
        (124..125, scalar::M0),
        (102..104, scalar::FLAT_SCRATCH_LO),
        (104..106, scalar::XNACK_MASK_LO),
        (108..124, scalar::TTMP),
    ],
    has_apertures: true,
    has_inverse_two_pi: true,
    has_sdwa: true,
    has_dpp: true,
    first_vop1_in_vop3: 320,
    vop3: Vop3 { opcode: Field(16, 10), op_sel: Field(11, 4), clamp: bit(15), clamp_with_flag: bit(15) },
    wait: Wait { vm_high: Field(14, 2), ..GFX7.wait },
    smem: Smem { offset_unit: 1, glc: bit(16), dlc: ABSENT, enables: Some((bit(17), bit(14))) },
    ds: Ds { opcode: Field(17, 8), gds: bit(16) },
    mubuf: Mubuf { addr64: ABSENT, slc: bit(17), ..GFX7.mubuf },
    flat: Flat { offset: Field(0, 13), segment: Field(14, 2), lds: bit(13), ..GFX7.flat },
    hardware_registers: &[(1, "HW_REG_MODE"), (15, "HW_REG_SH_MEM_BASES")],
    ..GFX7
};

const GFX11: Layout = Layout {
    formats: &[
        (0b110101, 6, Format::Vop3),
        (0b110010, 6, Format::Vopd),
        (0b111101, 6, Format::Smem),
        (0b110110, 6, Format::Ds),
        (0b110111, 6, Format::Flat),
        (0b11001100, 8, Format::Vop3p),
        (0b111000, 6, Format::Mubuf),
        (0b11001101, 8, Format::NotModelled("interpolation", 8)),
        (0b11001110, 8, Format::NotModelled("LDS parameter", 4)),
        (0b111010, 6, TYPED_BUFFER),
        (0b111100, 6, IMAGE),
        (0b111110, 6, EXPORT),
    ],
    special_registers: &[
        (106..108, scalar::VCC_LO),
        (126..128, scalar::EXEC_LO),
        (125..126, scalar::M0),
        (108..124, scalar::TTMP),
    ],
    null: Some(124),
    has_sdwa: false,
    has_dpp8: true,
    vop3_extends: true,
    true16: true,
    cmpx_writes_mask: false,
    first_vop1_in_vop3: 384,
    wait: Wait { vm: Field(10, 6), vm_high: ABSENT, exp: Field(0, 3), lgkm: Field(4, 6) },
    smem: Smem { offset_unit: 1, glc: bit(14), dlc: bit(13), enables: None },
    ds: GFX7.ds,
    mubuf: Mubuf {
        opcode: Field(18, 8),
        offen: bit(54),
        idxen: bit(55),
        addr64: ABSENT,
        slc: bit(12),
        dlc: bit(13),
        lds: ABSENT,
        tfe: bit(53),
    },
    flat: Flat {
        offset: Field(0, 13),
        segment: Field(16, 2),
        glc: bit(14),
        slc: bit(15),
        dlc: bit(13),
        lds: ABSENT,
        scratch_vgpr_enable: Some(bit(55)),
    },
    hardware_registers: &[(1, "HW_REG_MODE"), (15, "HW_REG_SH_MEM_BASES"), (29, "HW_REG_SHADER_CYCLES")],
    messages: &[(3, "MSG_DEALLOC_VGPRS"), (128, "MSG_RTN_GET_DOORBELL"), (131, "MSG_RTN_GET_REALTIME")],
    ..GFX9
};

impl Family {
    pub(super) fn layout(self) -> &'static Layout {
        match self {
            Family::Gfx7 => &GFX7,
            Family::Gfx9 => &GFX9,
            Family::Gfx11 => &GFX11,
        }
    }
}
