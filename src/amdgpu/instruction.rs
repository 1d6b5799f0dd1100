//! A decoded instruction, with the differences between generations and encodings resolved.
//!
//! Sources are in the assembler's order, with implicit ones made explicit:
//!
//! | Kind | `dst` | `flag` | `src` |
//! |---|---|---|---|
//! | Scalar ALU | result | | as written; SCC and a saved EXEC stay implicit |
//! | `s_addk_i32`, `s_mulk_i32` | result | | the destination, the immediate |
//! | Other SOPK and SOPP | result | | the register if it is read, then the immediate, extended |
//! | `s_setreg_*` | | | the value; the field is a `Detail::HardwareRegister` |
//! | Vector ALU | result, even a scalar one | carry out, `v_div_scale`'s flag | as written |
//! | Comparisons | | the mask; absent if `v_cmpx` writes EXEC alone | as written |
//! | `v_cndmask`, carry in | result | carry out | the mask is `src[2]` |
//! | `v_div_fmas` | result | | VCC is `src[3]` |
//! | `v_fmac`, `v_mac`, `v_dot2acc` | result | | the destination is also `src[2]` |
//! | `v_fmamk`, `v_fmaak` and kin | result | | always `src[0] * src[1] + src[2]` |
//! | Memory | what is loaded or returned, if anything | | at `ADDRESS`, `DATA`, `DATA1`, `BASE`, `OFFSET` |

use super::opcodes::{Opcode, Traits};
use super::operand::Operand;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instruction {
    /// In bytes, with any literal.
    pub size: u8,
    pub encoding: Encoding,
    pub operation: Operation,
    /// The second half of a VOPD pair. Both halves read their sources before either writes.
    pub dual: Option<Operation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    /// VOP1, VOP2 or VOPC.
    Vop32,
    Vop3,
    Vop3p,
    Vopd,
    Sdwa,
    Ds,
    Mubuf,
    Flat,
    Global,
    Scratch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operation {
    pub opcode: &'static Opcode,
    pub dst: Operand,
    /// A lane mask that is written.
    pub flag: Operand,
    pub src: [Operand; 4],
    pub clamp: bool,
    pub omod: OutputScale,
    /// The raw `op_sel` bits, which `v_permlane16` and kin use as flags. Selection of halves is in the operands.
    pub op_sel: u8,
    pub op_sel_hi: u8,
    pub detail: Detail,
}

/// Where a memory instruction's sources are in `Operation::src`. Any may be absent.
pub mod slot {
    /// The VGPRs with each lane's address. A buffer instruction's index comes before its offset.
    pub const ADDRESS: usize = 0;
    /// A flat or buffer compare-and-swap has the new value first, then the one to compare with.
    pub const DATA: usize = 1;
    /// An LDS instruction's second value.
    pub const DATA1: usize = 2;
    /// The SGPRs with a base address or a buffer's descriptor.
    pub const BASE: usize = 2;
    /// The scalar that is added, in bytes.
    pub const OFFSET: usize = 3;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OutputScale {
    #[default]
    One,
    Two,
    Four,
    Half,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    None,
    /// The distance in bytes from the end of this instruction.
    Branch(i32),
    /// Of `s_waitcnt` and of `s_waitcnt_vscnt` and kin.
    Wait(WaitCounts),
    HardwareRegister(HardwareRegister),
    Memory(MemoryAccess),
    /// `src[0]` comes from another lane.
    Dpp(Dpp),
}

/// How many operations of each kind may still be pending. A field that holds its maximum waits for nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WaitCounts {
    pub vm: Option<u8>,
    pub exp: Option<u8>,
    pub lgkm: Option<u8>,
    pub vs: Option<u8>,
}

/// A bit field of a hardware register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HardwareRegister {
    pub id: u8,
    pub offset: u8,
    pub width: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryAccess {
    /// In bytes, already scaled. For `ds_swizzle_b32` it is the pattern.
    pub offset: i64,
    /// The second offset of a two-address LDS instruction, likewise.
    pub offset1: i64,
    /// A scalar load spells out `offset` beside a register offset. That changes its bytes even if `offset` is zero.
    pub both_offsets: bool,
    pub glc: bool,
    pub slc: bool,
    pub dlc: bool,
    pub gds: bool,
    /// The load goes to LDS and not to registers.
    pub lds: bool,
    pub tfe: bool,
    pub offen: bool,
    pub idxen: bool,
    pub addr64: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dpp {
    pub pattern: DppPattern,
    /// DPP8 has all rows and banks enabled.
    pub row_mask: u8,
    pub bank_mask: u8,
    /// The encoded bit: a lane whose source is invalid reads zero, where otherwise it would not be written.
    pub bound_ctrl: bool,
    pub fetch_inactive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DppPattern {
    /// Two bits for each lane of four, lowest first.
    QuadPerm(u8),
    RowShl(u8),
    RowShr(u8),
    RowRor(u8),
    WaveShl,
    WaveRol,
    WaveShr,
    WaveRor,
    RowMirror,
    RowHalfMirror,
    RowBcast15,
    RowBcast31,
    RowShare(u8),
    RowXmask(u8),
    /// Three bits for each lane of eight, lowest first.
    Dpp8(u32),
}

impl Instruction {
    /// One operation, or the two of a VOPD pair.
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        std::iter::once(&self.operation).chain(&self.dual)
    }

    /// Where a direct branch or call at `address` goes.
    pub fn branch_target(&self, address: u64) -> Option<u64> {
        let Detail::Branch(distance) = self.operation.detail else { return None };
        Some(address.wrapping_add(self.size.into()).wrapping_add_signed(distance.into()))
    }
}

impl Operation {
    /// With no operands or modifiers.
    pub fn new(opcode: &'static Opcode) -> Operation {
        Operation {
            opcode,
            dst: Operand::NONE,
            flag: Operand::NONE,
            src: [Operand::NONE; 4],
            clamp: false,
            omod: OutputScale::One,
            op_sel: 0,
            op_sel_hi: 0,
            detail: Detail::None,
        }
    }

    /// For a two-address LDS instruction, the bytes in one unit of its encoded offsets.
    pub(super) fn pair_stride(&self) -> Option<i64> {
        let element = 4 * i64::from(self.src[slot::DATA].dwords.max(self.dst.dwords / 2));
        let elements = if self.opcode.has(Traits::PAIR64) { 64 } else { 1 };
        self.opcode.has(Traits::PAIR | Traits::PAIR64).then_some(element * elements)
    }
}
