//! The machine's rules that need more than one instruction to check. Bounds are checked where memory is accessed.

pub mod allocation;
pub mod lds_order;
pub mod waits;
