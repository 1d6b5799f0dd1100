//! One libLLVM, `llc` or `opt`, and the requests that it is sent.

use super::coverage::{Coverage, NewBlock};
use super::failure::{self, Reading};
use super::worker::protocol::{End, Job, Limits, Machine, Reply, Request, Setup, Task};
use super::worker::{Deadline, Pool};
use super::{Config, EnvironmentError, Options, Outcome, TripleSpelling};
use object::read::elf::ElfFile64;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Library(PathBuf),
    Program(PathBuf),
}

pub struct Tool {
    pub location: Location,
    pub coverage: OnceLock<Coverage>,
    pool: Pool,
}

/// What a task gave, and what it printed on the way.
pub struct Run {
    pub outcome: Outcome<Vec<u8>>,
    pub log: String,
    pub new_blocks: Vec<NewBlock>,
}

/// What a task that succeeds must have written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Object,
    Assembly,
    Ir,
}

impl Location {
    pub fn path(&self) -> &Path {
        let (Location::Library(path) | Location::Program(path)) = self;
        path
    }
}

impl Tool {
    pub fn new(location: Location, deadline: &Deadline) -> Tool {
        Tool {
            pool: Pool::new(location.path().display().to_string(), deadline.clone()),
            location,
            coverage: OnceLock::new(),
        }
    }

    pub fn name(&self) -> String {
        self.location.path().display().to_string()
    }

    pub fn is_library(&self) -> bool {
        matches!(self.location, Location::Library(_))
    }

    /// What it prints when it is given an option such as `--version`.
    pub fn answer_to(&self, option: &str) -> Result<String, EnvironmentError> {
        let arguments = vec![option.to_owned()];
        let task = match &self.location {
            Location::Program(path) => Task::Program { path: path.into(), arguments },
            Location::Library(path) => {
                let setup = Setup { options: arguments, single_use: true, ..Setup::default() };
                Task::Library { path: path.into(), setup, job: Job::Nothing }
            }
        };
        let Run { outcome, log, .. } = self.run(task, &[], &Options::default())?;
        let output = outcome
            .into_result()
            .map_err(|reason| EnvironmentError::CannotRun { program: format!("{} {option}", self.name()), reason })?;
        Ok(String::from_utf8_lossy(&output).into_owned() + &log)
    }

    /// Runs the code generator on a module that names no target. A program must be an `llc`.
    pub fn generate(
        &self,
        module: &[u8],
        config: Config,
        spelling: TripleSpelling,
        product: Product,
        options: &Options,
    ) -> Result<Run, EnvironmentError> {
        let object = product == Product::Object;
        let spelling =
            if object && spelling == TripleSpelling::Amdgcn { TripleSpelling::AmdgcnInFull } else { spelling };
        let mut checks: Vec<String> = options.verify.then(|| "-verify-machineinstrs".into()).into_iter().collect();
        checks.extend(options.bisect_limit.map(|limit| format!("-opt-bisect-limit={limit}")));
        let coverage = self.coverage.get().filter(|_| options.coverage);
        let ticket = coverage.map(Coverage::ticket);
        let task = match &self.location {
            Location::Program(path) => {
                let file_type = if object { "-filetype=obj" } else { "-filetype=asm" }.to_owned();
                program(path, [config.llc_arguments(spelling), checks, vec![file_type]].concat(), options)
            }
            Location::Library(path) => {
                let setup = Setup {
                    options: [config.backend_options(), checks].concat(),
                    stack_trace: options.symbolize,
                    // The count of passes never starts again.
                    single_use: options.bisect_limit.is_some() || options.fresh_process,
                    coverage: coverage.map(|coverage| coverage.plan().clone()),
                };
                Task::Library {
                    path: path.into(),
                    setup,
                    job: Job::Generate {
                        machine: machine(config, spelling),
                        object,
                        ticket: ticket.as_ref().map(|ticket| ticket.number),
                    },
                }
            }
        };
        let mut run = self.checked(self.run(task, module, options)?, product)?;
        run.new_blocks.extend(coverage.zip(ticket).into_iter().flat_map(|(coverage, ticket)| coverage.redeem(ticket)));
        Ok(run)
    }

    /// Runs the configuration's IR passes, if any, and prints the module. A program must be an `opt`.
    pub fn transform(
        &self,
        module: &[u8],
        config: Config,
        spelling: TripleSpelling,
        options: &Options,
    ) -> Result<Run, EnvironmentError> {
        let task = match &self.location {
            Location::Program(path) => {
                program(path, config.opt_arguments(spelling).unwrap_or_else(|| vec!["-S".into()]), options)
            }
            Location::Library(path) => {
                let setup = Setup {
                    options: config.pipeline_options(),
                    stack_trace: options.symbolize,
                    single_use: options.fresh_process,
                    coverage: None,
                };
                // `opt` is given no level for the code generator, and so takes none.
                let machine = Machine { level: 0, ..machine(config, spelling) };
                Task::Library { path: path.into(), setup, job: Job::Transform { machine, pipeline: config.pipeline() } }
            }
        };
        self.checked(self.run(task, module, options)?, Product::Ir)
    }

    /// Whether a worker can take on the breakpoints, which a system's security policy may forbid.
    pub fn try_out(&self, coverage: &Coverage) -> Result<(), String> {
        let setup = Setup { coverage: Some(coverage.plan().clone()), single_use: true, ..Setup::default() };
        let task = Task::Library { path: self.location.path().into(), setup, job: Job::Nothing };
        self.run(task, &[], &Options::default()).map_err(|error| error.to_string())?.outcome.into_result().map(drop)
    }

    /// Does a job that needs no options. The tool must be a library.
    pub fn do_job(&self, job: Job, input: &[u8]) -> Result<Run, EnvironmentError> {
        let task = Task::Library { path: self.location.path().into(), setup: Setup::default(), job };
        self.run(task, input, &Options::default())
    }

    fn run(&self, task: Task, input: &[u8], options: &Options) -> Result<Run, EnvironmentError> {
        let limits = Limits { time: options.time_limit, memory: options.memory_limit };
        let (Reply { end, log }, output) = self.pool.run(&Request { task, limits }, input)?;
        let program = || self.name();
        let outcome = match end {
            End::Exited(0) => Outcome::Done(output),
            End::Flooded => {
                return Err(EnvironmentError::Garbage {
                    program: program(),
                    expected: "ending",
                    excerpt: excerpt(&log),
                });
            }
            _ => match failure::read(&end, &log) {
                Reading::Failure(failure) => Outcome::Failed(failure),
                Reading::Invalid(message) => Outcome::Invalid(message),
                Reading::CannotWrite(reason) => {
                    return Err(EnvironmentError::CannotWrite { program: program(), reason });
                }
                Reading::Unexplained(status) => {
                    return Err(EnvironmentError::Unexplained { program: program(), status, excerpt: excerpt(&log) });
                }
            },
        };
        Ok(Run { outcome, log, new_blocks: Vec::new() })
    }

    /// Makes sure that a program which reports success has written what it was asked for.
    fn checked(&self, run: Run, product: Product) -> Result<Run, EnvironmentError> {
        let (Outcome::Done(output), false) = (&run.outcome, self.is_library()) else { return Ok(run) };
        let program = self.name();
        let mentions = |word: &[u8]| output.windows(word.len()).any(|window| window == word);
        let (is_plausible, expected) = match product {
            Product::Object => (output.starts_with(&object::elf::ELFMAG), "an ELF object"),
            Product::Assembly => (mentions(b"amdhsa"), "AMDGPU assembly"),
            Product::Ir => (mentions(b"ModuleID"), "LLVM IR"),
        };
        if output.is_empty() {
            Err(EnvironmentError::NoOutput { program })
        } else if !is_plausible {
            Err(EnvironmentError::Garbage { program, expected, excerpt: excerpt(&String::from_utf8_lossy(output)) })
        } else if product == Product::Object
            && let Err(error) = ElfFile64::<object::LittleEndian>::parse(&output[..])
        {
            Err(EnvironmentError::BrokenObject { program, reason: error.to_string() })
        } else {
            Ok(run)
        }
    }
}

fn program(path: &Path, mut arguments: Vec<String>, options: &Options) -> Task {
    if !options.symbolize {
        arguments.push("-disable-symbolication".into());
    }
    arguments.extend(["-o".into(), "-".into()]);
    Task::Program { path: path.into(), arguments }
}

fn machine(config: Config, spelling: TripleSpelling) -> Machine {
    Machine {
        triple: spelling.triple(config.target),
        cpu: config.target.name.into(),
        features: config.features(),
        level: config.opt.into(),
    }
}

/// Enough of a text to recognise it in a one-line message.
pub fn excerpt(text: &str) -> String {
    text.trim().lines().next().unwrap_or_default().chars().take(160).collect()
}
