//! `wavesmith check`.

use super::matrix::ConfigFlags;
use super::paths::{self, Input};
use super::{Status, complain, default_jobs, jobs_parser, print, print_json};
use crate::compile::{Compiler, Config, EnvironmentError, Llvm, Variant};
use crate::ir::launch_comments;
use crate::oracle::{FileError, Inputs, Judge, KernelFile, Verdict};
use crate::report::check::{self as report, Checked};
use rayon::prelude::*;
use std::path::PathBuf;

const MOST_INPUTS: i64 = 10_000;
/// Files are checked in parallel and printed in order, this many a job at a time.
const FILES_A_JOB: usize = 16;

/// Says whether kernels are compiled correctly
#[derive(clap::Args)]
pub struct Check {
    /// A .ll or .bc file, a finding's folder, or a folder of these
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Generates this many launches, even if the file states its own
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MOST_INPUTS))]
    inputs: Option<u32>,
    /// Takes the launch comments from this file
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,
    /// Compiles with debug info, which must not change the machine code
    #[arg(long)]
    debug_info: bool,
    /// Exits with 0 if this verdict is given and with 1 if not, as llvm-reduce wants of a test
    #[arg(long, value_name = "VERDICT", value_parser = parse_verdict)]
    expect: Option<Verdict>,
    /// Cores to keep busy, compilers included
    #[arg(long, value_name = "N", default_value_t = default_jobs(), value_parser = jobs_parser())]
    jobs: u16,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    configs: ConfigFlags,
}

fn parse_verdict(text: &str) -> serde_json::Result<Verdict> {
    serde_json::from_value(text.into())
}

impl Check {
    pub(super) fn execute(mut self) -> anyhow::Result<Status> {
        self.configs.variant.extend(self.debug_info.then_some(Variant::DebugInfo));
        let llvms = self.configs.matrix.llvms()?;
        let inputs: Vec<_> = self.paths.iter().flat_map(|path| paths::expand(path)).collect();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.into()).build()?;
        let (mut results, mut errors) = (Vec::new(), Vec::new());
        for chunk in inputs.chunks(FILES_A_JOB * usize::from(self.jobs)) {
            let check = |input: &anyhow::Result<Input>| {
                self.check_file(input.as_ref().map_err(|error| FileError::Input(error.to_string()))?, &llvms)
            };
            for outcome in pool.install(|| chunk.par_iter().with_max_len(1).map(check).collect::<Vec<_>>()) {
                match outcome {
                    Ok(checked) if self.json => results.extend(checked),
                    Ok(checked) => {
                        print(format_args!(
                            "{}{}",
                            if results.is_empty() { "" } else { "\n" },
                            report::text(&checked)
                        ))?;
                        results.extend(checked);
                    }
                    Err(FileError::Environment(error)) => return Err(error.into()),
                    Err(FileError::Input(message)) => {
                        complain(&message);
                        errors.push(message);
                    }
                }
            }
        }
        if self.json {
            print_json(&report::json(&results, &errors))?;
        }
        let mut verdicts = results.iter().map(|result| result.judgement.verdict());
        Ok(match self.expect {
            _ if !errors.is_empty() => Status::Error,
            Some(expected) if verdicts.any(|verdict| verdict == expected) => Status::Clean,
            Some(_) => Status::Finding,
            None => verdicts.map(status_of).max().unwrap_or(Status::Unjudged),
        })
    }

    fn check_file(&self, input: &Input, llvms: &[Llvm]) -> Result<Vec<Checked>, FileError> {
        let mut configs = self.configs.configs(input.finding.as_ref().map(|finding| finding.config));
        configs.sort();
        let mut results = Vec::new();
        for (position, llvm) in llvms.iter().enumerate() {
            let inputs = self.inputs.map_or_else(Inputs::default, |count| Inputs::Always(count as usize));
            let file = KernelFile::load(&mut Compiler::new(llvm), &input.file, self.launch.as_deref(), inputs)?;
            if position == 0 && !self.json {
                file.notes.iter().for_each(|note| eprintln!("note: {}: {note}", input.file.display()));
            }
            let by_target = configs.par_chunk_by(|a, b| a.target == b.target);
            let checked =
                by_target.map(|configs| check_target(input, &file, llvm, configs)).collect::<Result<Vec<_>, _>>()?;
            results.extend(
                checked
                    .into_iter()
                    .flatten()
                    .map(|(kernel, checked)| ((kernel, position, checked.config.opt), checked)),
            );
        }
        results.sort_by_key(|(order, _)| *order);
        Ok(results.into_iter().map(|(_, checked)| checked).collect())
    }
}

/// Each result comes with its kernel's index in the file.
fn check_target(
    input: &Input,
    file: &KernelFile,
    llvm: &Llvm,
    configs: &[Config],
) -> Result<Vec<(usize, Checked)>, EnvironmentError> {
    let (mut judge, mut subjects, mut results) = (Judge::new(llvm), file.subjects(configs[0]), Vec::new());
    for &config in configs {
        let judgements = file.judge(&mut judge, &mut subjects, config)?;
        for (index, (judgement, kernel)) in judgements.into_iter().zip(&file.kernels).enumerate() {
            let failed = judgement.defect().and_then(|defect| defect.run()).filter(|run| !kernel.is_stated(run.launch));
            let failing_launch =
                failed.zip(subjects[index].as_ref().ok()).map(|(run, subject)| &subject.case().launches[run.launch]);
            results.push((
                index,
                Checked {
                    file: input.file.display().to_string(),
                    kernel: kernel.name().to_owned(),
                    llvm: llvm.version().to_string(),
                    config,
                    unchecked: kernel.imported.unchecked.clone(),
                    failing_launch: failing_launch.map(launch_comments::print),
                    judgement,
                },
            ));
        }
    }
    Ok(results)
}

fn status_of(verdict: Verdict) -> Status {
    match verdict {
        Verdict::Pass => Status::Clean,
        Verdict::Inconclusive => Status::Unjudged,
        _ => Status::Finding,
    }
}
