//! One way to compile a kernel, and the stock command line that does the same.

use super::variant::{Effect, Variant, Variants};
use crate::target::Target;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Config {
    pub target: Target,
    pub isel: Isel,
    pub opt: OptLevel,
    #[serde(default)]
    pub variants: Variants,
}

/// The instruction selector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Isel {
    Sdag,
    Gisel,
    /// GlobalISel with `-new-reg-bank-select`.
    GiselNew,
}

/// The code generator's optimization level, 0 to 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub enum OptLevel {
    O0,
    O1,
    O2,
    O3,
}

/// How an LLVM wants the target triple written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TripleSpelling {
    /// `amdgcn-amd-amdhsa`, as in every release up to 22.
    #[default]
    Amdgcn,
    /// The same with its fourth part. `llvm-mc` adds that part, and then refuses assembly that lacks it, so an `llc`
    /// that makes its objects by way of assembly works only with this spelling.
    AmdgcnInFull,
    /// `amdgpu9.00-amd-amdhsa`, with the processor's version in it.
    Versioned,
}

/// A name or number that is not one of the choices.
#[derive(Debug, thiserror::Error)]
#[error("unknown {what} '{given}': the choices are {choices}")]
pub struct UnknownChoice {
    pub(super) what: &'static str,
    pub(super) given: String,
    pub(super) choices: String,
}

impl Config {
    pub fn new(target: Target, isel: Isel, opt: OptLevel) -> Config {
        Config { target, isel, opt, variants: Variants::NONE }
    }

    /// Every target with SelectionDAG and with GlobalISel.
    pub fn core(opt: OptLevel) -> impl Iterator<Item = Config> {
        Target::all().flat_map(move |target| [Isel::Sdag, Isel::Gisel].map(|isel| Config::new(target, isel, opt)))
    }

    /// Adds a variant, in place of any that contradicts it.
    pub fn with(self, variant: Variant) -> Config {
        Config { variants: self.variants.with(variant), ..self }
    }

    pub fn without(self, variant: Variant) -> Config {
        Config { variants: self.variants.without(variant), ..self }
    }

    pub fn without_debug_info(self) -> Config {
        self.without(Variant::DebugInfo).without(Variant::DebugLocations)
    }

    pub fn has(self, variant: Variant) -> bool {
        self.variants.contains(variant)
    }

    pub fn wave_size(self) -> u32 {
        if self.has(Variant::Wave64) { 64 } else { self.target.wave_sizes[0] }
    }

    /// The arguments with which stock `llc` compiles this way, after [`Config::opt_arguments`] if any.
    pub fn llc_arguments(self, spelling: TripleSpelling) -> Vec<String> {
        let mut arguments = self.machine_arguments(spelling);
        arguments.push(format!("-{}", self.opt));
        arguments.extend(self.backend_options());
        arguments
    }

    /// The arguments of the stock `opt` whose output `llc` must be given, if a variant asks for IR passes.
    pub fn opt_arguments(self, spelling: TripleSpelling) -> Option<Vec<String>> {
        let pipeline = self.pipeline()?;
        let mut arguments = self.machine_arguments(spelling);
        arguments.push(format!("-passes={pipeline}"));
        arguments.extend(self.pipeline_options());
        arguments.push("-S".into());
        Some(arguments)
    }

    fn machine_arguments(self, spelling: TripleSpelling) -> Vec<String> {
        let mut arguments =
            vec![format!("-mtriple={}", spelling.triple(self.target)), format!("-mcpu={}", self.target)];
        let features = self.features();
        if !features.is_empty() {
            arguments.push(format!("-mattr={features}"));
        }
        arguments
    }

    /// The subtarget features, as `-mattr` takes them.
    pub(super) fn features(self) -> String {
        let features = self.variants.iter().filter_map(|variant| match variant.effect() {
            Effect::Feature(feature) => Some(feature),
            _ => None,
        });
        features.collect::<Vec<_>>().join(",")
    }

    /// The options that LLVM keeps in global variables while it generates code.
    pub(super) fn backend_options(self) -> Vec<String> {
        // A fallback would compare SelectionDAG with itself.
        let selector: &[&str] = match self.isel {
            Isel::Sdag => &["-global-isel=0"],
            Isel::Gisel => &["-global-isel=1", "-global-isel-abort=1"],
            Isel::GiselNew => &["-global-isel=1", "-global-isel-abort=1", "-new-reg-bank-select"],
        };
        let variants = self.variants.iter().filter_map(|variant| match variant.effect() {
            Effect::Option(option) => Some(option),
            _ => None,
        });
        selector.iter().copied().chain(variants).map(String::from).collect()
    }

    /// The IR passes to run before the code generator.
    pub(super) fn pipeline(self) -> Option<String> {
        let passes = self.variants.iter().filter_map(|variant| match variant.effect() {
            Effect::Passes { pipeline, .. } => Some(pipeline),
            _ => None,
        });
        Some(passes.collect::<Vec<_>>().join(",")).filter(|pipeline| !pipeline.is_empty())
    }

    pub(super) fn pipeline_options(self) -> Vec<String> {
        let options = self.variants.iter().filter_map(|variant| match variant.effect() {
            Effect::Passes { option, .. } => option.map(String::from),
            _ => None,
        });
        options.collect()
    }
}

impl fmt::Display for Config {
    /// As in `gfx1100 gisel O2 +wave64`.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let variants: String = self.variants.iter().map(|variant| format!(" +{variant}")).collect();
        f.pad(&format!("{} {} {}{variants}", self.target, self.isel, self.opt))
    }
}

impl TripleSpelling {
    pub fn triple(self, target: Target) -> String {
        match self {
            TripleSpelling::Amdgcn => "amdgcn-amd-amdhsa".into(),
            TripleSpelling::AmdgcnInFull => "amdgcn-amd-amdhsa-unknown".into(),
            TripleSpelling::Versioned => {
                let version = target.name.trim_start_matches("gfx");
                let (major, rest) = version.split_at(version.len() - 2);
                format!("amdgpu{major}.{rest}-amd-amdhsa")
            }
        }
    }
}

impl Isel {
    pub const ALL: [Isel; 3] = [Isel::Sdag, Isel::Gisel, Isel::GiselNew];

    pub fn name(self) -> &'static str {
        match self {
            Isel::Sdag => "sdag",
            Isel::Gisel => "gisel",
            Isel::GiselNew => "gisel-new",
        }
    }
}

impl fmt::Display for Isel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Isel {
    type Err = UnknownChoice;

    fn from_str(text: &str) -> Result<Isel, UnknownChoice> {
        Isel::ALL.into_iter().find(|isel| isel.name() == text.trim()).ok_or_else(|| UnknownChoice {
            what: "selector",
            given: text.into(),
            choices: Isel::ALL.map(Isel::name).join(", "),
        })
    }
}

impl OptLevel {
    pub const ALL: [OptLevel; 4] = [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::O3];
}

impl From<OptLevel> for u8 {
    fn from(level: OptLevel) -> u8 {
        level as u8
    }
}

impl TryFrom<u8> for OptLevel {
    type Error = UnknownChoice;

    fn try_from(number: u8) -> Result<OptLevel, UnknownChoice> {
        number.to_string().parse()
    }
}

impl FromStr for OptLevel {
    type Err = UnknownChoice;

    /// Takes `2` and `O2`.
    fn from_str(text: &str) -> Result<OptLevel, UnknownChoice> {
        let digits = text.trim().strip_prefix('O').unwrap_or(text.trim());
        digits.parse().ok().and_then(|number: usize| OptLevel::ALL.get(number).copied()).ok_or_else(|| UnknownChoice {
            what: "optimization level",
            given: text.into(),
            choices: "0, 1, 2, 3".into(),
        })
    }
}

impl fmt::Display for OptLevel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("O{}", *self as u8))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> Config {
        Config::new("gfx1100".parse().unwrap(), Isel::GiselNew, OptLevel::O1).with(Variant::Wave64)
    }

    #[test]
    fn the_stored_form_is_readable_and_reads_back() {
        let config = example().with(Variant::DebugInfo);
        let json = r#"{"target":"gfx1100","isel":"gisel-new","opt":1,"variants":["wave64","debug-info"]}"#;
        assert_eq!(serde_json::to_string(&config).unwrap(), json);
        assert_eq!(serde_json::from_str::<Config>(json).unwrap(), config);
        assert_eq!(config.to_string(), "gfx1100 gisel-new O1 +wave64 +debug-info");
        assert!(serde_json::from_str::<Config>(&json.replace(":1,", ":4,")).is_err());
        assert!(serde_json::from_str::<Config>(&json.replace("wave64", "wave16")).is_err());
    }

    #[test]
    fn replay_arguments_spell_out_every_choice() {
        let config = example().with(Variant::NoTrue16).with(Variant::AtomicDpp).with(Variant::DebugLocations);
        assert_eq!(
            config.llc_arguments(TripleSpelling::Amdgcn).join(" "),
            "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64,-real-true16 -O1 -global-isel=1 \
             -global-isel-abort=1 -new-reg-bank-select -amdgpu-atomic-optimizer-strategy=DPP"
        );
        assert_eq!(
            config.opt_arguments(TripleSpelling::Versioned).unwrap().join(" "),
            "-mtriple=amdgpu11.00-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64,-real-true16 -passes=debugify \
             -debugify-level=locations -S"
        );
        assert_eq!(example().opt_arguments(TripleSpelling::Amdgcn), None);
    }

    #[test]
    fn a_variant_replaces_its_opposite() {
        let config = example().with(Variant::True16).with(Variant::NoTrue16);
        assert_eq!(config.variants.iter().collect::<Vec<_>>(), [Variant::Wave64, Variant::NoTrue16]);
        assert_eq!((config.wave_size(), config.without(Variant::Wave64).wave_size()), (64, 32));
    }
}
