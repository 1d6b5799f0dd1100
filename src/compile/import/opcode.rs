//! The numbers of `LLVMOpcode`, which are the same in every version.

use crate::ir::{BinaryOp, CastOp, Op};

pub const RET: u32 = 1;
pub const BR: u32 = 2;
pub const SWITCH: u32 = 3;
pub const UNREACHABLE: u32 = 7;
pub const ALLOCA: u32 = 26;
pub const LOAD: u32 = 27;
pub const STORE: u32 = 28;
pub const GEP: u32 = 29;
pub const INT_TO_PTR: u32 = 40;
pub const ICMP: u32 = 42;
pub const FCMP: u32 = 43;
pub const PHI: u32 = 44;
pub const CALL: u32 = 45;
pub const SHUFFLE: u32 = 52;
pub const EXTRACT_VALUE: u32 = 53;
pub const INSERT_VALUE: u32 = 54;
pub const FENCE: u32 = 55;
pub const CMPXCHG: u32 = 56;
pub const ATOMIC_RMW: u32 = 57;
pub const ADDRSPACE_CAST: u32 = 60;

/// The operation, if the opcode says all there is to it.
pub fn simple(opcode: u32) -> Option<Op> {
    use BinaryOp::*;
    use CastOp::*;
    const BINARY: [BinaryOp; 18] =
        [Add, FAdd, Sub, FSub, Mul, FMul, UDiv, SDiv, FDiv, URem, SRem, FRem, Shl, LShr, AShr, And, Or, Xor];
    const CASTS: [CastOp; 12] =
        [Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt, PtrToInt, IntToPtr, Bitcast];
    Some(match opcode {
        8..=25 => Op::Binary(BINARY[opcode as usize - 8]),
        30..=41 => Op::Cast(CASTS[opcode as usize - 30]),
        46 => Op::Select,
        50 => Op::ExtractElement,
        51 => Op::InsertElement,
        ADDRSPACE_CAST => Op::Cast(AddrSpaceCast),
        66 => Op::FNeg,
        68 => Op::Freeze,
        // `ptrtoaddr` gives the same number, in the address spaces that are modelled.
        69 => Op::Cast(PtrToInt),
        _ => return None,
    })
}
