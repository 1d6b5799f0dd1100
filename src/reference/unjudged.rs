//! Why the IR gives a launch no expectation.

use super::ops;
use super::value::{Element, lanes};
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

/// Why a wave cannot go on; an `Unjudged` that does not yet know its site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// With the lane's index in the wave.
    Undefined(&'static str, usize),
    Open(&'static str, Omission),
    NotModelled(String),
    StepLimit,
}

impl Stop {
    /// Fails if any lane is in `mask`.
    pub fn undefined_in(mask: u64, what: &'static str) -> Result<(), Stop> {
        lanes(mask).next().map_or(Ok(()), |lane| Err(Stop::Undefined(what, lane)))
    }

    /// Fails if any lane is in `mask`: those where `value`, which decides `what`, is not known.
    pub fn unknown_in(mask: u64, value: &Element, what: &'static str) -> Result<(), Stop> {
        lanes(mask).find_map(|lane| value.get(lane).omission()).map_or(Ok(()), |why| Err(Stop::Open(what, why)))
    }

    /// `first_lane` is the index in the launch of the wave's lane 0.
    pub fn at(self, site: Site, first_lane: u32) -> Unjudged {
        match self {
            Stop::Undefined(what, lane) => Unjudged::Undefined { what, site, lane: first_lane + lane as u32 },
            Stop::Open(what, why) => Unjudged::DependsOnOpenValue { what, why, site },
            Stop::NotModelled(name) => Unjudged::NotModelled(name),
            Stop::StepLimit => Unjudged::StepLimit,
        }
    }
}

impl From<ops::Undefined> for Stop {
    fn from(undefined: ops::Undefined) -> Stop {
        Stop::Undefined(undefined.what, undefined.lane)
    }
}
