//! A user's kernel file: its module as they wrote it, its kernels as we read them, and the launches to try.

use super::{Judge, Judgement, Rigour, Source, Subject, environment_of};
use crate::compile::import::{ImportedKernel, MAX_FILE_BYTES};
use crate::compile::{Compiler, Config, EnvironmentError, is_bitcode};
use crate::generate::{self, Grid, NoInputs};
use crate::ir::launch_comments::{self, StatedLaunch};
use crate::ir::{Case, Kernel, Launch};
use crate::reference::{Environment, Reference};
use std::io::Read;
use std::path::Path;
use std::sync::Mutex;

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The message names the file.
    #[error("{0}")]
    Input(String),
    #[error(transparent)]
    Environment(#[from] EnvironmentError),
}

/// How many launches to generate for each grid.
#[derive(Clone, Copy)]
pub enum Inputs {
    UnlessStated(usize),
    Always(usize),
}

impl Default for Inputs {
    fn default() -> Inputs {
        Inputs::UnlessStated(generate::DEFAULT_INPUTS)
    }
}

pub struct KernelFile {
    pub module: String,
    pub kernels: Vec<FileKernel>,
    /// What was overridden in the file.
    pub notes: Vec<String>,
}

pub struct FileKernel {
    pub imported: ImportedKernel,
    stated: Vec<Launch>,
    /// The grids for which inputs are generated, and how many for each. `None` leaves the grid open too.
    generated: Vec<(Option<Grid>, usize)>,
    cases: Mutex<Vec<(Environment, Result<Case, String>)>>,
}

pub fn read_file(path: &Path) -> Result<Vec<u8>, FileError> {
    let fail = |reason: String| FileError::Input(format!("{}: {reason}", path.display()));
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    match read.map_err(|error| fail(error.to_string()))? {
        0..=MAX_FILE_BYTES => Ok(bytes),
        _ => Err(fail(format!("the file has over {} MiB", MAX_FILE_BYTES >> 20))),
    }
}

/// The launch comments of a text file; bitcode and objects have none.
pub fn read_launches(path: &Path, bytes: &[u8]) -> Result<Vec<StatedLaunch>, FileError> {
    if is_bitcode(bytes) || bytes.starts_with(&object::elf::ELFMAG) {
        return Ok(Vec::new());
    }
    // LLVM ends a comment at a lone carriage return too.
    launch_comments::parse(&String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n"))
        .map_err(|error| FileError::Input(format!("{}:{error}", path.display())))
}

impl KernelFile {
    /// `launch_file` holds the launch comments if the file itself does not.
    pub fn load(
        compiler: &mut Compiler,
        path: &Path,
        launch_file: Option<&Path>,
        inputs: Inputs,
    ) -> Result<KernelFile, FileError> {
        KernelFile::parse(compiler, (path, &read_file(path)?), launch_file, inputs)
    }

    /// The path only names the bytes in messages.
    pub fn parse(
        compiler: &mut Compiler,
        (path, bytes): (&Path, &[u8]),
        launch_file: Option<&Path>,
        inputs: Inputs,
    ) -> Result<KernelFile, FileError> {
        let imported =
            compiler.import(bytes, &path.display().to_string())?.map_err(|error| FileError::Input(error.0))?;
        let (launch_path, launches) = match launch_file {
            Some(file) => (file, read_launches(file, &read_file(file)?)?),
            None => (path, read_launches(path, bytes)?),
        };
        let in_launch_file = |message: String| FileError::Input(format!("{}:{message}", launch_path.display()));
        let is_for = |launch: &StatedLaunch, kernel: &ImportedKernel| match &kernel.wraps {
            // A wrapper's parameters are ours, so a launch must name it to mean it.
            Some(function) => launch.kernel.as_ref().is_some_and(|name| name == function || *name == kernel.name),
            None => launch.applies_to(&kernel.name),
        };
        if let Some(stray) =
            launches.iter().find(|launch| !imported.kernels.iter().any(|kernel| is_for(launch, kernel)))
        {
            let kernel =
                stray.kernel.as_ref().map_or_else(|| "kernel".to_owned(), |name| format!("kernel named {name}"));
            return Err(in_launch_file(format!("{}: there is no {kernel} to launch", stray.line)));
        }
        if imported.kernels.is_empty() {
            return Err(FileError::Input(format!("{}: the file defines no kernel and no function", path.display())));
        }
        let (Inputs::UnlessStated(count) | Inputs::Always(count)) = inputs;
        let mut kernels = Vec::new();
        for imported in imported.kernels {
            let (mut stated, mut generated) = (Vec::new(), Vec::new());
            for launch in launches.iter().filter(|launch| is_for(launch, &imported)) {
                let Ok(kernel) = &imported.kernel else { continue };
                let is_whole = launch.has_arguments() || kernel.entry().parameters.is_empty();
                if is_whole {
                    stated.push(launch.for_kernel(kernel).map_err(|error| in_launch_file(error.to_string()))?);
                }
                if !is_whole || matches!(inputs, Inputs::Always(_)) {
                    generated.push((Some(Grid::of(&launch.launch)), count));
                }
            }
            if stated.is_empty() && generated.is_empty() {
                generated.push((None, count));
            }
            kernels.push(FileKernel { imported, stated, generated, cases: Mutex::default() });
        }
        Ok(KernelFile { module: imported.module, kernels, notes: imported.notes })
    }

    /// One judgement for each kernel. `subjects` may be shared by the configurations of one target and wave size.
    pub fn judge(
        &self,
        judge: &mut Judge,
        subjects: &mut [Result<Subject, String>],
        config: Config,
    ) -> Result<Vec<Judgement>, EnvironmentError> {
        let names: Vec<String> = self.kernels.iter().map(|kernel| kernel.imported.name.clone()).collect();
        let mut subjects: Vec<_> =
            subjects.iter_mut().map(|subject| subject.as_mut().map_err(|reason| reason.as_str())).collect();
        judge.judge(
            Source::Module { text: &self.module, kernels: &names },
            &mut subjects,
            config,
            Rigour::thorough(true),
        )
    }

    pub fn subjects(&self, config: Config) -> Vec<Result<Subject, String>> {
        self.kernels.iter().map(|kernel| kernel.case(config).map(Subject::new)).collect()
    }
}

impl FileKernel {
    /// The user's name for it: a wrapper goes by the function that it calls.
    pub fn name(&self) -> &str {
        self.imported.wraps.as_deref().unwrap_or(&self.imported.name)
    }

    /// Whether the launch with this index is the file's own.
    pub fn is_stated(&self, launch: usize) -> bool {
        launch < self.stated.len()
    }

    /// The kernel alone, which is enough to crash a compiler.
    pub fn unlaunched(&self) -> Result<Case, String> {
        Ok(Case { kernel: self.imported.kernel.clone()?, launches: Vec::new() })
    }

    /// The kernel with its stated and generated launches, or why it cannot be judged.
    pub fn case(&self, config: Config) -> Result<Case, String> {
        let kernel = self.imported.kernel.as_ref().map_err(String::clone)?;
        let environment = Reference::new(kernel).normalize(environment_of(config));
        let mut cases = self.cases.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some((_, case)) = cases.iter().find(|known| known.0 == environment) {
            return case.clone();
        }
        cases.push_mut((environment, self.generate(kernel, environment))).1.clone()
    }

    fn generate(&self, kernel: &Kernel, environment: Environment) -> Result<Case, String> {
        let mut launches = self.stated.clone();
        for (seed, &(grid, count)) in (0..).zip(&self.generated) {
            match generate::inputs(kernel, grid, count, seed, environment) {
                Ok(generated) => launches.extend(generated),
                Err(NoInputs::NothingCompared { launch, .. }) => launches.push(*launch),
                Err(NoInputs::Unjudged(reason)) if self.stated.is_empty() => return Err(reason.to_string()),
                Err(NoInputs::Unjudged(_)) => {}
            }
        }
        Ok(Case { kernel: kernel.clone(), launches })
    }
}
