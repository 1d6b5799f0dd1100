//! The configurations to test, and how a campaign rotates through levels and variants.

use crate::compile::{Config, EnvironmentError, Isel, Llvm, OptLevel, Variant};
use crate::generate::Capabilities;
use crate::target::Target;

/// In percent of the configurations to which each applies.
const VARIANT_SHARES: &[(Variant, u32)] = &[
    // These two reach whole instruction families that the defaults never use.
    (Variant::Addr64, 45),
    (Variant::Wave64, 35),
    (Variant::True16, 10),
    (Variant::NoTrue16, 15),
    (Variant::FlatScratch, 25),
    (Variant::AtomicDpp, 25),
    (Variant::NoAtomicOptimizer, 10),
    // These about double the cost of a compile.
    (Variant::MiddleEnd, 2),
    (Variant::DebugInfo, 1),
    (Variant::DebugLocations, 1),
];
/// The machine verifier doubles the cost too, and its errors are rarely rare.
const VERIFIER_SHARE: u32 = 1;

#[derive(Clone)]
pub struct Matrix {
    pub llvms: Vec<Llvm>,
    pub targets: Vec<Target>,
    pub isels: Vec<Isel>,
    pub opts: Vec<OptLevel>,
    /// Whether a campaign rotates through variants too.
    pub with_variants: bool,
}

/// Decides a batch's level and variants.
#[derive(Clone, Copy)]
pub(super) struct Rotation {
    pub seed: u64,
    pub turn: u64,
}

impl Matrix {
    pub const ROTATING_LEVELS: [OptLevel; 4] = [OptLevel::O2, OptLevel::O0, OptLevel::O3, OptLevel::O1];
    pub const DEFAULT_SELECTORS: [Isel; 2] = [Isel::Sdag, Isel::Gisel];

    /// Every combination, with no variant.
    pub fn configs(&self) -> impl Iterator<Item = Config> {
        self.opts.iter().flat_map(|&opt| self.configs_at(opt))
    }

    fn configs_at(&self, opt: OptLevel) -> impl Iterator<Item = Config> {
        self.targets.iter().flat_map(move |&target| self.isels.iter().map(move |&isel| Config::new(target, isel, opt)))
    }

    /// Fails if an LLVM lacks one of the configurations.
    pub fn verify(&self) -> Result<(), EnvironmentError> {
        self.llvms.iter().try_for_each(|llvm| self.configs().try_for_each(|config| llvm.supports(config)))
    }

    /// What all the LLVMs can compile.
    pub fn capabilities(&self) -> Capabilities {
        Capabilities { llvm_major: self.llvms.iter().map(|llvm| llvm.version().major).min().unwrap_or(u32::MAX) }
    }

    pub(super) fn batch_size(&self) -> usize {
        self.llvms.iter().map(Llvm::batch_size).max().unwrap_or(1)
    }

    /// One configuration for each target and selector, and whether to run the machine verifier on it.
    pub(super) fn rotated(&self, rotation: Rotation) -> Vec<(Config, bool)> {
        let mut rng = fastrand::Rng::with_seed(rotation.seed ^ rotation.turn.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let vary = |mut config: Config| {
            for &(variant, share) in VARIANT_SHARES {
                let is_drawn = rng.u32(0..100) < share && self.with_variants && variant.applies_to(config.target);
                if is_drawn && self.llvms.iter().all(|llvm| llvm.supports(config.with(variant)).is_ok()) {
                    config = config.with(variant);
                }
            }
            (config, rng.u32(0..100) < VERIFIER_SHARE)
        };
        self.configs_at(self.opts[(rotation.turn % self.opts.len() as u64) as usize]).map(vary).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_variant_has_a_share() {
        assert!(Variant::all().all(|variant| VARIANT_SHARES.iter().any(|row| row.0 == variant && row.1 > 0)));
    }
}
