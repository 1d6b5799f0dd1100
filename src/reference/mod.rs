//! What the IR means.

pub mod ops;
pub mod value;
