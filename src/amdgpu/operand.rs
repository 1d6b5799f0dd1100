//! An instruction's operand: where it is, its type, and what is done to it on the way.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub place: Place,
    pub ty: Type,
    /// How many consecutive registers it takes. A lane mask takes one in wave32 and two in wave64.
    pub dwords: u8,
    /// The part that is read or written, whether SDWA, `op_sel` or a true16 register chose it. A 16-bit operand has
    /// `Word0` unless one of them did. For a packed source, the half that the low operation reads.
    pub select: Select,
    /// The half of a packed source that the high operation reads.
    pub select_hi: Select,
    /// For a source, how the selected part is extended. For a destination, what becomes of the other bits: the rules
    /// of each generation for the high half after a 16-bit operation are already applied.
    pub rest: Rest,
    /// Applied before `neg`. Both act on the sign bit.
    pub abs: bool,
    pub neg: bool,
    /// Negates what the high operation reads of a packed source.
    pub neg_hi: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// The instruction has no such operand, or it is `off`.
    None,
    Vgpr(u8),
    /// A register of the scalar file, numbered as in [`scalar`] on every target.
    Scalar(u8),
    /// Reads as zero and drops writes.
    Null,
    Scc,
    Vccz,
    Execz,
    SharedBase,
    SharedLimit,
    PrivateBase,
    PrivateLimit,
    /// An inline constant, by its code. See [`Operand::constant`].
    Inline(u8),
    /// The dword after the instruction. See [`Operand::constant`].
    Literal(u32),
    /// A field of the instruction itself, extended as the opcode does.
    Immediate(u32),
}

/// The numbers of the scalar file. SGPRs come first, under their own numbers.
pub mod scalar {
    pub const SGPRS: u8 = 106;
    pub const VCC_LO: u8 = 106;
    pub const VCC_HI: u8 = 107;
    /// The first of the trap handler's sixteen.
    pub const TTMP: u8 = 108;
    pub const M0: u8 = 125;
    pub const EXEC_LO: u8 = 126;
    pub const EXEC_HI: u8 = 127;
    pub const FLAT_SCRATCH_LO: u8 = 128;
    pub const FLAT_SCRATCH_HI: u8 = 129;
    pub const XNACK_MASK_LO: u8 = 130;
    pub const XNACK_MASK_HI: u8 = 131;
    /// No decoded operand reaches this far, nor past VGPR 255.
    pub const COUNT: usize = 132;
}

/// As much of an operand's type as decides how constants and modifiers apply to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    B16,
    F16,
    Bf16,
    B32,
    F32,
    /// Unsigned or untyped.
    B64,
    I64,
    F64,
    PackedB16,
    PackedF16,
    PackedBf16,
    /// One bit for each lane.
    Mask,
    /// Three dwords or more.
    Wide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rest {
    Zero,
    /// Bits above the part copy its sign; in a destination, those below it are zero.
    SignExtend,
    Preserve,
}

/// The code of the first inline float. They are ±0.5, ±1, ±2, ±4 and 1/(2π).
pub(super) const FIRST_INLINE_FLOAT: u8 = 240;
const INLINE_F16: [u16; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const INLINE_F32: [f32; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f32::from_bits(0x3e22_f983)];
const INLINE_F64: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];

impl Operand {
    pub const NONE: Operand = Operand::new(Place::None, Type::B32, 0);

    /// With no modifiers.
    pub const fn new(place: Place, ty: Type, dwords: u8) -> Operand {
        let select = if ty.is_16_bit() || ty.is_packed() { Select::Word0 } else { Select::Whole };
        let select_hi = if ty.is_packed() { Select::Word1 } else { Select::Whole };
        Operand { place, ty, dwords, select, select_hi, rest: Rest::Zero, abs: false, neg: false, neg_hi: false }
    }

    pub fn is_present(&self) -> bool {
        self.place != Place::None
    }

    /// The bits of a constant operand as if they were in its registers, before any selection or modifier.
    pub fn constant(&self) -> Option<u64> {
        let bits = match self.place {
            Place::Immediate(bits) => bits.into(),
            Place::Literal(bits) => match self.ty {
                Type::F64 => u64::from(bits) << 32,
                Type::I64 => bits as i32 as u64,
                _ => bits.into(),
            },
            Place::Inline(code @ FIRST_INLINE_FLOAT..) => {
                let index = usize::from(code - FIRST_INLINE_FLOAT);
                match self.ty {
                    Type::F16 | Type::PackedF16 => INLINE_F16[index].into(),
                    Type::Bf16 | Type::PackedBf16 => (INLINE_F32[index].to_bits() >> 16).into(),
                    _ if self.dwords == 2 => INLINE_F64[index].to_bits(),
                    // Even for 16-bit integers, which so see the low half of an f32.
                    _ => INLINE_F32[index].to_bits().into(),
                }
            }
            Place::Inline(code) => inline_integer(code) as u64,
            _ => return None,
        };
        Some(if self.dwords == 2 { bits } else { bits & 0xffff_ffff })
    }
}

pub(super) fn inline_integer(code: u8) -> i64 {
    if code <= 192 { i64::from(code) - 128 } else { 192 - i64::from(code) }
}

impl Type {
    pub const fn is_16_bit(self) -> bool {
        matches!(self, Type::B16 | Type::F16 | Type::Bf16)
    }

    pub const fn is_packed(self) -> bool {
        matches!(self, Type::PackedB16 | Type::PackedF16 | Type::PackedBf16)
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::Bf16 | Type::F32 | Type::F64 | Type::PackedF16 | Type::PackedBf16)
    }
}

impl Select {
    /// The lowest bit of the part, and how many bits it has.
    pub const fn bits(self) -> (u32, u32) {
        match self {
            Select::Byte0 => (0, 8),
            Select::Byte1 => (8, 8),
            Select::Byte2 => (16, 8),
            Select::Byte3 => (24, 8),
            Select::Word0 => (0, 16),
            Select::Word1 => (16, 16),
            Select::Whole => (0, 32),
        }
    }
}
