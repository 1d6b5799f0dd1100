//! Why the IR gives a launch no expectation.

use crate::behaviour::Omission;
use crate::ir::{BlockId, FunctionId, ValueId};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unjudged {
    /// `lane` is an index in the whole launch.
    #[error("undefined behaviour: {what}, in lane {lane} at {site}")]
    Undefined { what: &'static str, site: Site, lane: u32 },
    /// The launch does not fit the kernel's parameters or attributes, or the hardware's limits.
    #[error("invalid launch: {0}")]
    InvalidLaunch(String),
    #[error("not modelled: {0}")]
    NotModelled(String),
    /// `what` is a branch or an address, for example.
    #[error("{what} at {site} depends on {}", why.describe())]
    DependsOnOpenValue { what: &'static str, why: Omission, site: Site },
    #[error("no end within the reference's step limit")]
    StepLimit,
}

/// A place in a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub function: FunctionId,
    pub block: BlockId,
    /// `None` for the block's terminator.
    pub instruction: Option<ValueId>,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.instruction {
            Some(value) => write!(f, "value {} in block {}", value.0, self.block.0)?,
            None => write!(f, "the end of block {}", self.block.0)?,
        }
        if self.function.0 > 0 { write!(f, " of function {}", self.function.0) } else { Ok(()) }
    }
}
