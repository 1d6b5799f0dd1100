//! Kernels and inputs to test with.

use crate::ir::{Case, Function, Kernel, Terminator, Type};

/// What the chosen LLVM can compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub llvm_major: u32,
}

/// The choices that make a kernel and its launches.
#[derive(Clone, Debug, arbitrary::Arbitrary)]
pub struct Recipe(u64, u64);

impl Recipe {
    /// The `index`th recipe of a campaign.
    pub fn from_seed(seed: u64, index: u64) -> Recipe {
        Recipe(seed, index)
    }

    pub fn lower(&self, _capabilities: &Capabilities) -> Case {
        let mut function = Function::new(format!("k{}", self.0 ^ self.1), [], Type::Void);
        function.blocks[0].terminator = Terminator::Return(None);
        Case { kernel: Kernel { functions: vec![function], globals: Vec::new() }, launches: Vec::new() }
    }
}
