//! Recipes: any bytes make one, and every one lowers to a kernel that can be judged.

use super::builder::Builder;
use super::choices::{ChoiceBytes, Choices, Step};
use super::steps::{self, Features};
use crate::ir::{Case, launch_comments, print};
use arbitrary::{Arbitrary, Unstructured};
use fastrand::Rng;
use std::fmt;

/// Enough to fill the largest budget with the smallest steps.
const MAX_STEPS: usize = 96;

/// What the chosen LLVM can compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub llvm_major: u32,
}

impl Capabilities {
    /// With everything that the generator can use.
    pub const ALL: Capabilities = Capabilities { llvm_major: u32::MAX };

    /// Whether what came with this major version is there.
    pub fn since(&self, major: u32) -> bool {
        self.llvm_major >= major
    }

    /// Older versions take `llvm.readsteadycounter` for an ordinary function.
    pub fn has_steady_counter(&self) -> bool {
        self.since(19)
    }
}

/// The choices that make a kernel and its launches.
#[derive(Clone, PartialEq, Eq, Arbitrary)]
pub struct Recipe {
    #[arbitrary(with = budget)]
    budget: usize,
    /// Seeds the subset of features that the steps are taken from.
    features: u32,
    /// Seeds the launches.
    inputs: u32,
    /// What holds for the whole kernel, such as its workgroup size.
    style: ChoiceBytes,
    #[arbitrary(with = whole_steps)]
    steps: Vec<Step>,
}

/// No step starts once the kernel has this many instructions. Closing what is open adds about 10, for a mean of 115:
/// enough for features to meet, and little enough to compile in about 5 ms.
fn budget(bytes: &mut Unstructured) -> arbitrary::Result<usize> {
    Ok(66 + usize::from(u8::arbitrary(bytes)?) * 80 / 256)
}

/// Takes all the bytes there are, where a derived `Vec` would stop after one step on average.
fn whole_steps(bytes: &mut Unstructured) -> arbitrary::Result<Vec<Step>> {
    (0..bytes.len().div_ceil(Step::BYTES).min(MAX_STEPS)).map(|_| Step::arbitrary(bytes)).collect()
}

impl Recipe {
    /// Further bytes are ignored.
    pub const MAX_BYTES: usize = 1 + 2 * size_of::<u32>() + size_of::<ChoiceBytes>() + MAX_STEPS * Step::BYTES;

    pub fn from_bytes(bytes: &[u8]) -> Recipe {
        Recipe::arbitrary(&mut Unstructured::new(bytes)).expect("missing bytes read as zeros")
    }

    /// Bits that no step depends on, from which a lone recipe's configurations can be chosen.
    pub fn salt(&self) -> u32 {
        self.inputs
    }

    /// The `index`th recipe of a campaign.
    pub fn from_seed(seed: u64, index: u64) -> Recipe {
        let mut bytes = [0; Recipe::MAX_BYTES];
        // Each number is scrambled, since the generator's streams for nearby seeds are related.
        let campaign = Rng::with_seed(seed).u64(..);
        Rng::with_seed(campaign ^ index).fork().fill(&mut bytes);
        Recipe::from_bytes(&bytes)
    }

    /// A kernel named `k` that is valid, ends, has no race and no undefined behaviour, and stores something that can
    /// be compared. All that still holds when a launch is given fewer workgroups or fewer lanes in each.
    pub fn lower(&self, capabilities: &Capabilities) -> Case {
        self.lower_with_features(capabilities).0
    }

    /// Also tells which features the kernel uses.
    pub fn lower_with_features(&self, capabilities: &Capabilities) -> (Case, Features) {
        // A later step can spoil what an earlier one relied on. The kernel is then built anew, without relying on it.
        let (mut time_is_lost, mut lanes_are_lost) = (false, false);
        let (kernel, layout, features) = loop {
            let menu = steps::Menu::new(self.features.into(), capabilities);
            let mut builder = Builder::new(Choices::new(self.style), &self.steps, menu, self.budget, *capabilities);
            (builder.time_is_lost, builder.lanes_are_lost) = (time_is_lost, lanes_are_lost);
            steps::run(&mut builder, self.steps.len());
            builder.store_results();
            let (features, readings) = (builder.features, std::mem::take(&mut builder.exact_readings));
            let (kernel, layout) = builder.finish();
            if !lanes_are_lost && !steps::lanes_are_certain(&kernel) {
                lanes_are_lost = true;
            } else if !time_is_lost && !steps::readings_are_exact(&kernel, &readings) {
                time_is_lost = true;
            } else {
                break (kernel, layout, features);
            }
        };
        let launches = layout.launches(&kernel, self.inputs.into());
        (Case { kernel, launches }, features)
    }
}

/// The runnable `.ll` file, which is what `cargo fuzz fmt` shows.
impl fmt::Debug for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let case = self.lower(&Capabilities::ALL);
        f.write_str(&print::kernel(&case.kernel, print::NEWEST_LLVM))?;
        case.launches.iter().try_for_each(|launch| write!(f, "\n{}", launch_comments::print(launch)))
    }
}
