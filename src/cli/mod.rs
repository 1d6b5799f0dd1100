//! The command line: one file a subcommand.

mod check;
mod fuzz;
mod generate;
mod interrupt;
mod matrix;
mod paths;
mod reduce;
mod run;

use clap::{Parser, Subcommand};
use std::io::Write;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  wavesmith fuzz --time 10m                  test the Rust toolchain's own LLVM
  wavesmith fuzz --llvm ~/llvm/build         test your build
  wavesmith check kernel.ll --opt 0,2        is this kernel compiled correctly?
  wavesmith run kernel.ll --trace            watch it run
  wavesmith reduce kernel.ll                 shrink it while it still fails

Exit status: 0 no finding, 1 a finding, 2 bad usage, input or environment, 3 something could not be judged.";

/// Finds wrong code in LLVM's GPU backends, with no GPU and no patched LLVM.
#[derive(Parser)]
#[command(name = "wavesmith", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Fuzz(fuzz::Fuzz),
    Check(check::Check),
    Run(run::Run),
    Gen(generate::Gen),
    Reduce(reduce::Reduce),
}

/// Where several apply, the last one here wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Clean,
    Unjudged,
    Finding,
    Error,
}

pub fn main() -> ExitCode {
    let status = Cli::try_parse().map_or_else(usage, |cli| {
        let outcome = match cli.command {
            Command::Fuzz(command) => command.execute(),
            Command::Check(command) => command.execute(),
            Command::Run(command) => command.execute(),
            Command::Gen(command) => command.execute(),
            Command::Reduce(command) => command.execute(),
        };
        outcome.unwrap_or_else(|error| complain(&error))
    });
    ExitCode::from(match status {
        Status::Clean => 0,
        Status::Finding => 1,
        Status::Error => 2,
        Status::Unjudged => 3,
    })
}

/// A wrong value needs one line; for anything else the usage helps.
fn usage(error: clap::Error) -> Status {
    if error.kind() != clap::error::ErrorKind::ValueValidation {
        error.exit();
    }
    eprintln!("{}", error.to_string().lines().next().unwrap_or_default());
    Status::Error
}

fn complain(error: &dyn std::fmt::Display) -> Status {
    eprintln!("error: {error}");
    Status::Error
}

/// Writes to standard output. A reader that has left, such as `head`, is no error.
fn print(text: impl std::fmt::Display) -> anyhow::Result<()> {
    match write!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            anyhow::bail!("cannot write the output: {error}")
        }
        _ => Ok(()),
    }
}

fn print_json(value: &serde_json::Value) -> anyhow::Result<()> {
    print(format_args!("{value}\n"))
}

fn default_jobs() -> u16 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_JOBS.into()) as u16)
}

const MAX_JOBS: u16 = 1024;

fn jobs_parser() -> impl clap::builder::TypedValueParser<Value = u16> {
    clap::value_parser!(u16).range(1..=MAX_JOBS.into())
}
