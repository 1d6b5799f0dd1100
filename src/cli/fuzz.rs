//! `wavesmith fuzz`.

use super::interrupt::interruptibly;
use super::matrix::MatrixFlags;
use super::{Status, default_jobs, jobs_parser, print, print_json};
use crate::campaign::{self, Matrix, Plan};
use crate::report::{self, progress::Progress};
use std::path::PathBuf;
use std::time::Duration;

const DEFAULT_TIME: Duration = Duration::from_secs(60);

/// Generates kernels, compiles and runs them, and writes what it finds
#[derive(clap::Args)]
pub struct Fuzz {
    /// Wall time, such as 90s, 10m or 8h [default: 1m]
    #[arg(long, value_parser = parse_time, conflicts_with = "kernels")]
    time: Option<Duration>,
    /// Stops after this many kernels
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    kernels: Option<u64>,
    /// [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Cores to keep busy, compilers included
    #[arg(long, value_name = "N", default_value_t = default_jobs(), value_parser = jobs_parser())]
    jobs: u16,
    /// Where findings go; those already there are recognised
    #[arg(long, value_name = "DIR", default_value = "artifacts")]
    out: PathBuf,
    /// Saves failures as they are, grouped coarsely
    #[arg(long)]
    no_reduce: bool,
    /// Starts from the kernels in this file or folder too, such as LLVM's own tests; may repeat
    #[arg(long, value_name = "PATH", conflicts_with = "no_feedback")]
    corpus: Vec<PathBuf>,
    /// First replays the corpus in the output folder, and deletes the kernels that reach nothing more
    #[arg(long, conflicts_with = "no_feedback")]
    minimize_corpus: bool,
    /// Compiles with LLVM's defaults alone: no wave64, addr64, debug info and so on
    #[arg(long)]
    no_variants: bool,
    /// Keeps no corpus, which makes the campaign the same for any number of jobs
    #[arg(long)]
    no_feedback: bool,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    matrix: MatrixFlags,
}

/// A bare number is seconds.
fn parse_time(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}

impl Fuzz {
    pub(super) fn execute(self) -> anyhow::Result<Status> {
        let seeds = self.corpus.iter().flat_map(|path| super::paths::expand(path)).map(|input| {
            let file = input?.file;
            anyhow::ensure!(file.exists(), "{}: there is no such file or folder", file.display());
            Ok(file)
        });
        let seeds = seeds.collect::<anyhow::Result<_>>()?;
        let matrix = self.matrix.matrix(self.matrix.llvms()?, &Matrix::ROTATING_LEVELS);
        let plan = Plan {
            matrix: Matrix { with_variants: !self.no_variants, ..matrix },
            seeds,
            minimize: self.minimize_corpus,
            seed: self.seed.unwrap_or_else(|| fastrand::u32(..).into()),
            time: self.time.or(self.kernels.is_none().then_some(DEFAULT_TIME)),
            kernels: self.kernels,
            jobs: self.jobs.into(),
            out: self.out,
            reduce: !self.no_reduce,
            feedback: !self.no_feedback,
        };
        let Matrix { llvms, targets, isels, .. } = &plan.matrix;
        let summary = interruptibly(llvms, || {
            let mut progress = Progress::new(&plan);
            campaign::run(&plan, |summary| progress.update(summary))
        })??;
        match self.json {
            true => print_json(&report::campaign::json(&plan, &summary))?,
            false => print(report::campaign::text(&plan, &summary))?,
        }
        let doubt = summary.tally.doubt(llvms.len() * targets.len() * isels.len());
        doubt.iter().for_each(|doubt| eprintln!("warning: {doubt}"));
        Ok(match (summary.findings.is_empty(), doubt) {
            (false, _) => Status::Finding,
            (true, Some(_)) => Status::Unjudged,
            (true, None) => Status::Clean,
        })
    }
}
