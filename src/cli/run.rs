//! `wavesmith run`.

use super::matrix::ConfigFlags;
use super::paths::has_extension;
use super::{Status, print, print_json};
use crate::amdgpu::code_object::CodeObject;
use crate::amdgpu::emulate::{Machine, Program, RunOptions, Stop, Traced};
use crate::behaviour::Memory;
use crate::compile::{Compiler, Config, Emit, Options, Outcome, Variant};
use crate::ir::Launch;
use crate::oracle::{Inputs, KernelFile, Verdict, read_file, read_launches};
use crate::report;
use anyhow::{Context, Result, anyhow, bail};
use serde_json::json;
use std::path::PathBuf;
use std::time::Instant;

/// Runs one launch in the emulator, on the first of the chosen configurations
#[derive(clap::Args)]
pub struct Run {
    /// A .ll or .bc file, or machine code as .s or .o
    file: PathBuf,
    /// Prints each instruction with the registers that it changed
    #[arg(long)]
    trace: bool,
    /// [default: the one that the launch names, or the first]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Takes the launch comments from this file [default for X.o: X.s or X.ll]
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,
    /// Chooses the garbage in registers and memory, and the order of waves
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The most instructions that all waves together may run
    #[arg(long, value_name = "N", default_value_t = 1_000_000_000)]
    steps: u64,
    /// Prints one JSON object; a trace then goes to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    configs: ConfigFlags,
}

struct Code {
    object: Vec<u8>,
    kernel: Option<String>,
    launch: Launch,
}

/// Why nothing ran to its end.
struct Halt(Verdict, String);

impl Run {
    pub(super) fn execute(self) -> Result<Status> {
        let config = self.configs.configs(None)[0];
        let code = if has_extension(&self.file, &["s", "o", "co", "hsaco"]) {
            Ok(self.machine_code(config)?)
        } else {
            self.compile(config)?
        };
        let halt = match code {
            Ok(code) => self.launch(&code)?.err(),
            Err(halt) => Some(halt),
        };
        let Some(Halt(verdict, reason)) = halt else { return Ok(Status::Clean) };
        match self.json {
            true => print_json(
                &json!({ "wave_instructions": 0, "emulation_seconds": 0.0, "verdict": verdict, "reason": reason }),
            )?,
            false => print(format_args!("{verdict}: {reason}\n"))?,
        }
        Ok(if verdict == Verdict::Inconclusive { Status::Unjudged } else { Status::Finding })
    }

    fn compiler(&self) -> Result<Compiler> {
        Ok(Compiler::new(&self.configs.matrix.llvms()?[0]))
    }

    fn compile(&self, config: Config) -> Result<Result<Code, Halt>> {
        let (mut compiler, name) = (self.compiler()?, self.file.display());
        let file = KernelFile::load(&mut compiler, &self.file, self.launch.as_deref(), Inputs::UnlessStated(1))?;
        let kernel = match &self.kernel {
            Some(wanted) => file.kernels.iter().find(|kernel| kernel.name() == wanted),
            None => file.kernels.iter().min_by_key(|kernel| !kernel.is_stated(0)),
        };
        let kernel = kernel.ok_or_else(|| anyhow!("{name}: there is no such kernel"))?;
        let launch = match kernel.case(config) {
            Ok(case) => case.launches.into_iter().next().context("there is no launch")?,
            Err(reason) => return Ok(Err(Halt(Verdict::Inconclusive, reason))),
        };
        Ok(match compiler.compile(file.module.as_bytes(), config, Emit::Object, &Options::default())?.outcome {
            Outcome::Done(object) => Ok(Code { object, kernel: Some(kernel.imported.name.clone()), launch }),
            Outcome::Failed(failure) if failure.kind.is_limit() => Err(Halt(Verdict::CompileTimeout, failure.title)),
            Outcome::Failed(failure) => Err(Halt(Verdict::Crash, failure.title)),
            Outcome::Invalid(message) => bail!("{name}: {message}"),
        })
    }

    fn machine_code(&self, mut config: Config) -> Result<Code> {
        let (mut object, name) = (read_file(&self.file)?, self.file.display());
        let sources = ["s", "ll"].map(|extension| self.file.with_extension(extension));
        let mut stated = Vec::new();
        for path in self.launch.iter().chain([&self.file]).chain(sources.iter().filter(|path| path.is_file())) {
            if stated.is_empty() {
                stated = read_launches(path, &read_file(path)?)?;
            }
        }
        let stated =
            stated.into_iter().find(|launch| self.kernel.as_ref().is_none_or(|kernel| launch.applies_to(kernel)));
        let stated =
            stated.ok_or_else(|| anyhow!("{name}: no launch comments; give a file that has them with --launch"))?;
        if has_extension(&self.file, &["s"]) {
            let text = String::from_utf8_lossy(&object);
            let directive = |name: &str| text.lines().find_map(|line| Some(line.trim().strip_prefix(name)?.trim()));
            let stated_target =
                directive(".amdgcn_target").and_then(|id| id.trim_matches('"').split(':').next()?.rsplit('-').next());
            if let Some(target) = stated_target.filter(|_| self.configs.matrix.target.is_empty()) {
                config.target = target.parse()?;
            }
            if directive(".amdhsa_wavefront_size32") == Some("0") {
                config = config.with(Variant::Wave64);
            }
            let assembled = self.compiler()?.assemble(text.trim_start_matches('\u{feff}'), config)?.into_result();
            object = assembled.map_err(|message| anyhow!("{name}: {message}"))?;
        }
        Ok(Code { object, kernel: self.kernel.clone().or(stated.kernel), launch: stated.launch })
    }

    fn launch(&self, code: &Code) -> Result<Result<(), Halt>> {
        let name = self.file.display();
        let object = CodeObject::load(&code.object).map_err(|error| anyhow!("{name}: {error}"))?;
        let kernel = code.kernel.as_ref().map_or(object.kernels.first(), |kernel| object.kernel(kernel));
        let kernel = &kernel.ok_or_else(|| anyhow!("{name}: there is no such kernel"))?.name;
        let trace = |step: &Traced| if self.json { eprintln!("{step}") } else { drop(print(format_args!("{step}\n"))) };
        let trace = self.trace.then_some(&trace as &dyn Fn(&Traced));
        let options = RunOptions { seed: self.seed, step_limit: self.steps, trace, ..RunOptions::default() };
        let (initial, mut machine, start) = (Memory::new(&code.launch), Machine::new(), Instant::now());
        let run = match Program::new(&object, kernel)
            .and_then(|program| machine.run(&program, &code.launch, &initial, &options))
        {
            Ok(run) => run,
            Err(stop @ Stop::Illegal(_)) => return Ok(Err(Halt(Verdict::IllegalExecution, stop.to_string()))),
            Err(stop @ Stop::NotModelled { .. }) => return Ok(Err(Halt(Verdict::Inconclusive, stop.to_string()))),
            Err(stop @ Stop::Misfit(_)) => bail!("{name}: {stop}"),
        };
        let (seconds, count) = (start.elapsed().as_secs_f64(), run.wave_instructions);
        if self.json {
            let hex = |bytes: &Vec<u8>| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
            let buffers: Vec<String> = run.behaviour.memory.buffers.iter().map(hex).collect();
            print_json(&json!({ "wave_instructions": count, "emulation_seconds": seconds, "buffers": buffers }))?;
        } else {
            print(report::run::text(&initial, &run))?;
            print(format_args!(
                "{kernel} on {}: {count} wave instructions in {:.3} ms\n",
                object.isa.name,
                seconds * 1e3
            ))?;
        }
        Ok(Ok(()))
    }
}
