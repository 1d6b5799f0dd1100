//! What the IR means.

mod integer_update;
pub mod ops;
mod profile;
mod unjudged;
pub mod value;

pub use integer_update::integer_update;
pub use profile::{Profile, Sample};
pub use unjudged::{Site, Unjudged};

use crate::behaviour::{Expectation, Memory};
use crate::ir::{Kernel, Launch};
use crate::target::ClockWidths;

/// What a kernel can tell about the machine that it runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Environment {
    pub wave_size: u32,
    pub clocks: ClockWidths,
}

/// A prepared kernel, with the buffers that its launches reuse.
pub struct Reference {}

impl Reference {
    pub fn new(_kernel: &Kernel) -> Reference {
        Reference {}
    }

    /// Replaces what the kernel cannot observe by defaults. Environments with the same result share expectations.
    pub fn normalize(&self, environment: Environment) -> Environment {
        environment
    }

    /// `initial` is `Memory::new(launch)`, or other contents for the same buffers.
    pub fn run(
        &mut self,
        _launch: &Launch,
        _initial: &Memory,
        _environment: Environment,
    ) -> Result<Expectation, Unjudged> {
        Err(Unjudged::NotModelled("execution".into()))
    }

    /// As `run`, and samples values in `lane`, an index in the whole launch.
    pub fn profile(
        &mut self,
        launch: &Launch,
        initial: &Memory,
        environment: Environment,
        _lane: u32,
    ) -> Result<(Expectation, Profile), Unjudged> {
        Ok((self.run(launch, initial, environment)?, Profile::default()))
    }
}
