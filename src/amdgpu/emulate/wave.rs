//! The registers of one wave: all that an ALU instruction can read or change.

use crate::amdgpu::operand::{Operand, Place, scalar};
use std::fmt;
use std::ops::{Deref, DerefMut};

pub const MAX_LANES: usize = 64;
pub const VGPR_COUNT: usize = 256;

/// One VGPR. A wave of 32 lanes uses the first half, and the second half means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(64))]
pub struct Lanes(pub [u32; MAX_LANES]);

impl Lanes {
    pub const ZERO: Lanes = Lanes([0; MAX_LANES]);
}

impl Deref for Lanes {
    type Target = [u32; MAX_LANES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Lanes {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// A place in the wave's scalar register file, numbered as in `Place::Scalar`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub u8);

impl Slot {
    pub const SGPR_COUNT: u8 = scalar::SGPRS;
    pub const VCC: Slot = Slot(scalar::VCC_LO);
    pub const FLAT_SCRATCH: Slot = Slot(scalar::FLAT_SCRATCH_LO);
    pub const XNACK_MASK: Slot = Slot(scalar::XNACK_MASK_LO);
    pub const M0: Slot = Slot(scalar::M0);
    pub const EXEC: Slot = Slot(scalar::EXEC_LO);
    /// Where writes to `null` go, with room for the widest of them. Reads of `null` must not come here.
    pub const DISCARD: Slot = Slot(192);

    /// Where a scalar result goes. That of an absent operand is discarded.
    pub fn written_by(operand: &Operand) -> Slot {
        if let Place::Scalar(number) = operand.place { Slot(number) } else { Slot::DISCARD }
    }

    #[inline(always)]
    pub fn plus(self, dwords: u8) -> Slot {
        Slot(self.0.wrapping_add(dwords))
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let pair = match Slot(self.0 & !1) {
            _ if *self == Slot::M0 => return f.write_str("m0"),
            Slot(..Slot::SGPR_COUNT) => return write!(f, "s{}", self.0),
            Slot::VCC => "vcc",
            Slot::EXEC => "exec",
            Slot::FLAT_SCRATCH => "flat_scratch",
            Slot::XNACK_MASK => "xnack_mask",
            _ => return write!(f, "ttmp{}", self.0 - scalar::TTMP),
        };
        write!(f, "{pair}_{}", ["lo", "hi"][usize::from(self.0 & 1)])
    }
}

/// The flat addresses from which LDS and scratch are seen, for 4 GiB each.
pub const SHARED_BASE: u64 = 1 << 48;
pub const PRIVATE_BASE: u64 = 2 << 48;

/// An operand that has one value for the whole wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarSource {
    Register(Slot),
    Pair(Slot),
    Constant(u64),
    Scc,
    Vccz,
    Execz,
}

impl ScalarSource {
    /// `None` for a VGPR. An absent operand is zero.
    pub fn of(operand: &Operand) -> Option<ScalarSource> {
        let wide = operand.dwords >= 2;
        let constant = |bits: u64| ScalarSource::Constant(if wide { bits } else { bits & 0xffff_ffff });
        Some(match operand.place {
            Place::Vgpr(_) => return None,
            Place::Scalar(number) if wide => ScalarSource::Pair(Slot(number)),
            Place::Scalar(number) => ScalarSource::Register(Slot(number)),
            Place::None | Place::Null => constant(0),
            Place::Scc => ScalarSource::Scc,
            Place::Vccz => ScalarSource::Vccz,
            Place::Execz => ScalarSource::Execz,
            Place::SharedBase => constant(SHARED_BASE),
            Place::SharedLimit => constant(SHARED_BASE | 0xffff_ffff),
            Place::PrivateBase => constant(PRIVATE_BASE),
            Place::PrivateLimit => constant(PRIVATE_BASE | 0xffff_ffff),
            Place::Inline(_) | Place::Literal(_) | Place::Immediate(_) => ScalarSource::Constant(operand.constant()?),
        })
    }

    #[inline(always)]
    pub fn read(self, wave: &Wave) -> u64 {
        match self {
            ScalarSource::Register(slot) => wave.scalar(slot).into(),
            ScalarSource::Pair(slot) => wave.scalar64(slot),
            ScalarSource::Constant(bits) => bits,
            ScalarSource::Scc => wave.scc.into(),
            ScalarSource::Vccz => (wave.vcc() == 0).into(),
            ScalarSource::Execz => (wave.exec() == 0).into(),
        }
    }
}

/// The MODE register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode(pub u32);

/// Which denormals of one format are kept rather than flushed to zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Denormals {
    pub inputs: bool,
    pub outputs: bool,
}

impl Mode {
    /// Round to nearest even, keep denormals, IEEE and DX10_CLAMP: what LLVM gives a kernel by default.
    pub const KERNEL_DEFAULT: Mode = Mode(0x3f0);

    /// 0 is to nearest even, 1 upward, 2 downward and 3 toward zero.
    pub fn round_f32(self) -> u32 {
        self.0 & 3
    }

    pub fn round_f16_f64(self) -> u32 {
        self.0 >> 2 & 3
    }

    pub fn denormals_f32(self) -> Denormals {
        Denormals { inputs: self.bit(4), outputs: self.bit(5) }
    }

    pub fn denormals_f16_f64(self) -> Denormals {
        Denormals { inputs: self.bit(6), outputs: self.bit(7) }
    }

    pub fn dx10_clamp(self) -> bool {
        self.bit(8)
    }

    pub fn ieee(self) -> bool {
        self.bit(9)
    }

    /// Whether an f16 overflow gives the greatest finite number.
    pub fn f16_overflow_clamps(self) -> bool {
        self.bit(23)
    }

    fn bit(self, index: u32) -> bool {
        self.0 >> index & 1 != 0
    }
}

/// What `s_set_gpr_idx_on` adds to the VGPR numbers of vector ALU instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GprIndex {
    pub offset: u32,
    pub sources: [bool; 3],
    pub destination: bool,
}

/// Moves the result of every approximate instruction, to show whether a verdict rests on its last bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bias {
    UlpDown,
    #[default]
    None,
    UlpUp,
}

#[derive(Clone)]
pub struct Wave {
    /// Those from `vgpr_count` up mean nothing.
    pub vgprs: Box<[Lanes; VGPR_COUNT]>,
    /// Indexed by `Slot`.
    pub scalars: [u32; 256],
    pub scc: bool,
    pub mode: Mode,
    /// Set between `s_set_gpr_idx_on` and `s_set_gpr_idx_off`.
    pub gpr_indexing: bool,
    /// 32 or 64 lanes.
    pub size: usize,
    /// How many VGPRs the wave was given. Indexing beyond them reads `v0` and writes nothing.
    pub vgpr_count: usize,
    pub bias: Bias,
    approximated: Vec<&'static str>,
}

impl Wave {
    /// A wave with every lane active and every register zero.
    pub fn new(size: usize) -> Wave {
        let vgprs = vec![Lanes::ZERO; VGPR_COUNT].try_into().expect("the length is the array's");
        let mut wave = Wave {
            vgprs,
            scalars: [0; 256],
            scc: false,
            mode: Mode::KERNEL_DEFAULT,
            gpr_indexing: false,
            size,
            vgpr_count: VGPR_COUNT,
            bias: Bias::None,
            approximated: Vec::new(),
        };
        wave.set_mask(Slot::EXEC, u64::MAX);
        wave
    }

    #[inline(always)]
    pub fn scalar(&self, slot: Slot) -> u32 {
        self.scalars[usize::from(slot.0)]
    }

    #[inline(always)]
    pub fn scalar64(&self, slot: Slot) -> u64 {
        u64::from(self.scalar(slot)) | u64::from(self.scalar(slot.plus(1))) << 32
    }

    #[inline(always)]
    pub fn set_scalar(&mut self, slot: Slot, value: u32) {
        self.scalars[usize::from(slot.0)] = value;
    }

    #[inline(always)]
    pub fn set_scalar64(&mut self, slot: Slot, value: u64) {
        self.set_scalar(slot, value as u32);
        self.set_scalar(slot.plus(1), (value >> 32) as u32);
    }

    /// One bit for each lane of the wave.
    #[inline(always)]
    pub fn all_lanes(&self) -> u64 {
        u64::MAX >> (MAX_LANES - self.size)
    }

    /// A lane mask: one register in wave32, a pair in wave64.
    #[inline(always)]
    pub fn mask(&self, slot: Slot) -> u64 {
        self.scalar64(slot) & self.all_lanes()
    }

    /// In wave32 the next register is left alone, since it may hold ordinary data.
    #[inline(always)]
    pub fn set_mask(&mut self, slot: Slot, mask: u64) {
        if self.size == MAX_LANES { self.set_scalar64(slot, mask) } else { self.set_scalar(slot, mask as u32) }
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.mask(Slot::EXEC)
    }

    #[inline(always)]
    pub fn vcc(&self) -> u64 {
        self.mask(Slot::VCC)
    }

    #[inline(always)]
    pub fn m0(&self) -> u32 {
        self.scalar(Slot::M0)
    }

    #[inline(always)]
    pub fn gpr_index(&self) -> Option<GprIndex> {
        self.gpr_indexing.then(|| {
            let enabled = |bit: u32| self.m0() >> (12 + bit) & 1 != 0;
            GprIndex { offset: self.m0() & 0xff, sources: [0, 1, 2].map(enabled), destination: enabled(3) }
        })
    }

    /// Records that the wave ran an instruction whose result hardware gives only approximately.
    pub fn note_approximate(&mut self, name: &'static str) {
        if !self.approximated.contains(&name) {
            self.approximated.push(name);
        }
    }

    /// The names noted since the last call.
    pub fn take_approximated(&mut self) -> impl Iterator<Item = &'static str> {
        self.approximated.drain(..)
    }
}

/// The numbers of the lanes in a mask, from the lowest.
#[inline(always)]
pub fn lanes_in(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % MAX_LANES)?;
        mask &= mask - 1;
        Some(lane)
    })
}
