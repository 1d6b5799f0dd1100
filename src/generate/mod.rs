//! Kernels and inputs to test with.
//!
//! A [`Recipe`] is a flat list of steps. Lowering looks each one up in the table of `steps`, whose emitter adds
//! instructions through the `builder` and asks the `layout` for the memory and arguments that they need. The layout
//! then makes launches that keep every promise made to the emitters, such as a divisor that is never zero.

mod areas;
mod builder;
mod choices;
mod float_mode;
mod inputs;
mod layout;
mod mutate;
mod operands;
mod places;
mod poison_flags;
mod recipe;
mod sources;
mod steps;
mod values;

#[cfg(test)]
pub(crate) mod specimens;
#[cfg(test)]
mod tests;

pub use inputs::{DEFAULT_INPUTS, Grid, NoInputs, inputs};
pub use mutate::{add_flags, mutate};
pub use recipe::{Capabilities, Recipe};
pub use steps::{Feature, Features};
