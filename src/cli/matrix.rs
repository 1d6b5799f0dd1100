//! The flags that choose LLVMs and configurations.

use crate::campaign::Matrix;
use crate::compile::{Config, EnvironmentError, Isel, Llvm, OptLevel, Variant};
use crate::target::Target;

#[derive(clap::Args)]
#[command(next_help_heading = "Compilers and configurations")]
pub struct MatrixFlags {
    /// An installed major version, an install or build folder, an llc or a libLLVM; may repeat [default: the Rust
    /// toolchain's libLLVM]
    #[arg(long, value_name = "LLVM")]
    llvm: Vec<String>,
    /// [default: gfx700,gfx900,gfx1100]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub target: Vec<Target>,
    /// Of sdag, gisel and gisel-new [default: sdag,gisel]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    isel: Vec<Isel>,
    /// Of 0 to 3 [default: 2; a campaign rotates through all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    opt: Vec<OptLevel>,
}

/// For the commands that do not rotate variants by themselves.
#[derive(clap::Args)]
pub struct ConfigFlags {
    #[command(flatten)]
    pub matrix: MatrixFlags,
    /// Departures from LLVM's defaults, each on the targets that have it: wave64, true16, no-true16, addr64,
    /// flat-scratch, atomic-dpp, no-atomic-optimizer, middle-end, debug-info, debug-locations
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Compilers and configurations")]
    pub variant: Vec<Variant>,
}

/// What was given, each once, or else the default.
fn chosen<T: PartialEq + Copy>(given: &[T], default: impl IntoIterator<Item = T>) -> Vec<T> {
    if given.is_empty() {
        return default.into_iter().collect();
    }
    given.iter().enumerate().filter(|(index, item)| !given[..*index].contains(item)).map(|(_, &item)| item).collect()
}

impl MatrixFlags {
    pub fn llvms(&self) -> Result<Vec<Llvm>, EnvironmentError> {
        match self.llvm.as_slice() {
            [] => Ok(vec![Llvm::find(None)?]),
            choices => choices.iter().map(|choice| Llvm::find(Some(choice))).collect(),
        }
    }

    pub fn matrix(&self, llvms: Vec<Llvm>, default_levels: &[OptLevel]) -> Matrix {
        Matrix {
            llvms,
            targets: chosen(&self.target, Target::all()),
            isels: chosen(&self.isel, Matrix::DEFAULT_SELECTORS),
            opts: chosen(&self.opt, default_levels.iter().copied()),
            with_variants: true,
        }
    }
}

impl ConfigFlags {
    /// A finding brings its `own` configuration, of which each flag overrides one part.
    pub fn configs(&self, own: Option<Config>) -> Vec<Config> {
        let flags = &self.matrix;
        let matrix = match own {
            None => flags.matrix(Vec::new(), &[OptLevel::O2]),
            Some(own) => Matrix {
                targets: chosen(&flags.target, [own.target]),
                isels: chosen(&flags.isel, [own.isel]),
                ..flags.matrix(Vec::new(), &[own.opt])
            },
        };
        let variants = own.iter().flat_map(|own| own.variants.iter()).chain(self.variant.iter().copied());
        let variants: Vec<Variant> = variants.collect();
        let vary = |config: Config| {
            variants.iter().copied().filter(|it| it.applies_to(config.target)).fold(config, Config::with)
        };
        matrix.configs().map(vary).collect()
    }
}
