//! `wavesmith gen`.

use super::{Status, print};
use crate::generate::Capabilities;
use crate::ir::print::NEWEST_LLVM;

use anyhow::anyhow;
use rayon::prelude::*;
use std::path::PathBuf;

/// Writes the kernels that a campaign would start from, one .ll each
#[derive(clap::Args)]
pub struct Gen {
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[arg(long, value_name = "N", default_value_t = 100)]
    kernels: u64,
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Writes only what this major version of LLVM can compile
    #[arg(long, value_name = "MAJOR", default_value_t = NEWEST_LLVM)]
    llvm: u32,
}

impl Gen {
    pub(super) fn execute(self) -> anyhow::Result<Status> {
        let capabilities = Capabilities { llvm_major: self.llvm };
        let write = |index| {
            let (case, _) = crate::campaign::generated(self.seed, index, &capabilities);
            std::fs::write(
                self.out.join(format!("{}-{index:06}.ll", self.seed)),
                crate::ir::print::case(&case, self.llvm),
            )
        };
        std::fs::create_dir_all(&self.out)
            .and_then(|()| (0..self.kernels).into_par_iter().try_for_each(write))
            .map_err(|error| anyhow!("cannot write to {}: {error}", self.out.display()))?;
        print(format_args!("wrote {} kernels to {}\n", self.kernels, self.out.display()))?;
        Ok(Status::Clean)
    }
}
