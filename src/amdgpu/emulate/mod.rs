//! Runs a kernel's machine code, a whole wave per instruction, and holds it to the machine's rules.

mod options;
mod stop;
pub mod usage;
pub mod wave;

pub use options::*;
pub use stop::*;
pub use wave::Bias;
