//! `wavesmith reduce`.

use super::interrupt::interruptibly;
use super::matrix::ConfigFlags;
use super::paths::{self, Input};
use super::{Status, complain, print, print_json};
use crate::compile::{EnvironmentError, Llvm};
use crate::oracle::{FileError, Inputs, Judge, Judgement, KernelFile};
use crate::report;
use crate::store::{Finding, Origin, Store};
use crate::triage::reduce::Failing;
use crate::triage::{Investigator, Known, Reduction, Releases, Triage};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Shrinks a failing kernel, and writes it as a finding
#[derive(clap::Args)]
pub struct Reduce {
    /// A .ll or .bc file, a finding's folder, or a folder of these
    path: PathBuf,
    /// [default: beside the finding, or artifacts]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Takes the launch comments from this file
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,
    /// Does not try the other installed LLVMs
    #[arg(long)]
    no_releases: bool,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    configs: ConfigFlags,
}

struct Work<'a> {
    command: &'a Reduce,
    releases: Releases,
    findings: Vec<(Finding, PathBuf, u64)>,
    status: Status,
}

impl Reduce {
    pub(super) fn execute(self) -> Result<Status> {
        let llvms = self.configs.matrix.llvms()?;
        let releases = if self.no_releases { Releases::none() } else { Releases::default() };
        let mut work = Work { command: &self, releases, findings: Vec::new(), status: Status::Clean };
        let outcome = interruptibly(&llvms, || -> Result<()> {
            for input in paths::expand(&self.path) {
                let outcome = input.and_then(|input| llvms.iter().try_for_each(|llvm| work.reduce(&input, llvm)));
                match outcome {
                    Err(error) if error.is::<EnvironmentError>() => return Err(error),
                    Err(error) => work.status = complain(&error),
                    Ok(()) => {}
                }
            }
            Ok(())
        })?;
        match outcome {
            Err(error) if matches!(error.downcast_ref(), Some(EnvironmentError::Interrupted)) => {
                work.status = work.status.max(Status::Unjudged);
            }
            outcome => outcome?,
        }
        work.findings.sort_by(|a, b| a.0.by_rank(&b.0));
        match self.json {
            true => print_json(&serde_json::json!({ "findings": report::campaign::findings_json(&work.findings) }))?,
            false => print(report::campaign::findings(&work.findings))?,
        }
        Ok(work.status)
    }
}

impl Work<'_> {
    fn reduce(&mut self, input: &Input, llvm: &Llvm) -> Result<()> {
        let folder = input.file.parent().filter(|_| input.finding.is_some());
        let home = folder.map(|folder| folder.canonicalize()).transpose()?;
        let beside = home.as_deref().and_then(Path::parent).filter(|_| self.command.out.is_none());
        let out = beside.or(self.command.out.as_deref()).unwrap_or(Path::new("artifacts"));
        let mut judge = Judge::new(llvm);
        let file =
            match KernelFile::load(judge.compiler(), &input.file, self.command.launch.as_deref(), Inputs::default()) {
                Err(FileError::Environment(error)) => return Err(error.into()),
                file => file?,
            };
        let (store, mut known, mut saved) = (Store::open(out)?, Known::default(), Vec::new());
        for config in self.command.configs.configs(input.finding.as_ref().map(|finding| finding.config)) {
            let mut subjects = file.subjects(config);
            let judgements = file.judge(&mut judge, &mut subjects, config)?;
            for (index, ((judgement, subject), kernel)) in
                (0..).zip(judgements.into_iter().zip(subjects).zip(&file.kernels))
            {
                let mut warn = |what: &dyn std::fmt::Display| {
                    eprintln!("warning: {}: {} on {config}: {what}", input.file.display(), kernel.name());
                    self.status = self.status.max(Status::Unjudged);
                };
                let (defect, case) =
                    match (judgement, subject.map(|subject| subject.into_case()).or_else(|_| kernel.unlaunched())) {
                        (Judgement::Pass(_), _) => continue,
                        (Judgement::Inconclusive(reason), _) => {
                            warn(&format_args!("inconclusive: {reason}"));
                            continue;
                        }
                        (Judgement::Defect(defect), Err(reason)) => {
                            warn(&format_args!(
                                "{}, but only llvm-reduce can reduce this kernel: {reason}",
                                defect.verdict()
                            ));
                            self.status = self.status.max(Status::Finding);
                            continue;
                        }
                        (Judgement::Defect(defect), Ok(case)) => (*defect, case),
                    };
                let investigator = Investigator { judge: &mut judge, releases: &self.releases };
                let sightings = Triage { investigator, known: &mut known, reduce: true }.examine(
                    Failing { case, defect },
                    config,
                    index,
                )?;
                for dossier in sightings.into_iter().filter_map(|sighting| sighting.dossier) {
                    let origin = input.finding.as_ref().map(|finding| finding.origin.clone());
                    saved.push(store.save(
                        &dossier,
                        origin.unwrap_or_else(|| Origin::File { path: input.file.display().to_string() }),
                    )?);
                    self.status = self.status.max(Status::Finding);
                }
            }
        }
        self.record(input, &store, (&saved, &known, llvm), home.as_deref().filter(|_| beside.is_some()))
    }

    /// `home` is the folder of the finding that was reduced in place. If it was unfinished, its successor gets its hits.
    fn record(
        &mut self,
        input: &Input,
        store: &Store,
        (saved, known, llvm): (&[Finding], &Known, &Llvm),
        home: Option<&Path>,
    ) -> Result<()> {
        let is_superseded = |old: &&Finding| {
            let has_successor = saved.first().is_some_and(|new| new.reduction > old.reduction);
            old.reduction != Reduction::Reduced
                && has_successor
                && saved.iter().all(|new| new.signature.id != old.signature.id)
        };
        let superseded = input.finding.as_ref().filter(is_superseded).zip(home);
        for (index, id) in saved.iter().map(|finding| &finding.signature.id).enumerate() {
            let finding = store.update(id, |finding| {
                finding.hits = (finding.hits + superseded.filter(|_| index == 0).map_or(0, |(old, _)| old.hits)).max(1);
                known
                    .steering(id)
                    .into_iter()
                    .for_each(|new| finding.steering.entry(llvm.version().to_string()).or_default().merge(new));
            })?;
            self.findings.retain(|earlier| earlier.1 != store.folder(id));
            self.findings.push((finding.clone(), store.folder(id), finding.hits));
        }
        Ok(superseded.map_or(Ok(()), |(_, folder)| store.remove(folder))?)
    }
}
