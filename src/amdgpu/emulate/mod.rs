//! Runs a kernel's machine code, a whole wave per instruction, and holds it to the machine's rules.
//!
//! A [`Program`] is one kernel of a code object, and a [`Machine`] runs any number of launches of any programs.
//! Memory is sequentially consistent and every instruction takes effect at once; what real hardware might do
//! differently, because of a missing wait or a stray address, is caught by the rules instead.

mod action;
mod context;
mod dispatch;
mod execute;
mod garbage;
mod hardware;
mod listing;
mod machine;
mod memory;
mod options;
mod program;
mod rules;
mod scalar;
mod segments;
mod stop;
#[cfg(test)]
mod tests;
mod trace;
mod usage;
mod vector;
mod wave;

pub use action::opcode_fidelities;
pub use machine::Machine;
pub use options::*;
pub use program::Program;
pub use stop::*;
pub use wave::Bias;
