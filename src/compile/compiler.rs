//! Compiling, assembling and importing whole modules.

use super::batch::FailureRates;
use super::import::{ImportError, Imported};
use super::tool::{Product, Run};
use super::worker::protocol::Job;
use super::{Compiled, Config, Emit, EnvironmentError, Llvm, NewBlock, Options, Outcome, PassRun, Variants, retarget};
use serde::de::DeserializeOwned;

/// One thread's way to an LLVM. It is cheap to make, since the workers belong to the [`Llvm`].
pub struct Compiler {
    pub(super) llvm: Llvm,
    pub(super) failure_rates: FailureRates,
    new_blocks: Vec<NewBlock>,
}

impl Compiler {
    pub fn new(llvm: &Llvm) -> Compiler {
        Compiler { llvm: llvm.clone(), failure_rates: FailureRates::default(), new_blocks: Vec::new() }
    }

    pub fn llvm(&self) -> &Llvm {
        &self.llvm
    }

    /// The blocks that the kernels of this compiler's batches were the first to reach under [`Options::coverage`],
    /// since the last call. One that is first reached outside the passes on a single function goes to no kernel.
    pub fn take_new_blocks(&mut self) -> Vec<NewBlock> {
        std::mem::take(&mut self.new_blocks)
    }

    /// Compiles IR text or bitcode as it is, except that the configuration overrides its target.
    /// LLVM's messages call the module `<stdin>`.
    pub fn compile(
        &mut self,
        module: &[u8],
        config: Config,
        emit: Emit,
        options: &Options,
    ) -> Result<Compiled, EnvironmentError> {
        self.llvm.supports(config)?;
        if !retarget::is_bitcode(module) {
            return self.compile_untargeted(&retarget::without_target(module), config, emit, options);
        }
        let printer = self.llvm.optimizer()?;
        let plain = Config { variants: Variants::NONE, ..config };
        let text = match printer.tool.transform(module, plain, printer.spelling, options)?.outcome {
            Outcome::Done(text) => text,
            outcome => return Ok(Compiled { outcome, last_pass: None }),
        };
        // An `llc` may not read a newer LLVM's text, but it overrides the triple of bitcode by itself.
        let is_newer = printer.version.major > self.llvm.version().major;
        if is_newer && emit != Emit::Ir && !retarget::has_target_attributes(&text) {
            return self.compile_untargeted(module, config, emit, options);
        }
        self.compile_untargeted(&retarget::without_target(&text), config, emit, options)
    }

    pub(super) fn compile_untargeted(
        &mut self,
        module: &[u8],
        config: Config,
        emit: Emit,
        options: &Options,
    ) -> Result<Compiled, EnvironmentError> {
        // The passes' result goes on as text even within one library: the order of a value's uses
        // sways the code generator, and only then is it the order that `opt -S | llc` gives.
        let transformed;
        let mut module = module;
        if config.pipeline().is_some() {
            let optimizer = self.llvm.optimizer()?;
            match optimizer.tool.transform(module, config, optimizer.spelling, options)?.outcome {
                Outcome::Done(text) => transformed = retarget::without_target(&text),
                outcome => return Ok(Compiled { outcome, last_pass: None }),
            }
            module = &transformed;
        }
        let product = match emit {
            Emit::Object => Product::Object,
            Emit::Assembly => Product::Assembly,
            Emit::Ir => return Ok(Compiled { outcome: Outcome::Done(module.to_vec()), last_pass: None }),
        };
        let backend = self.llvm.backend();
        let Run { outcome, log, new_blocks } =
            backend.tool.generate(module, config, backend.spelling, product, options)?;
        self.new_blocks.extend(new_blocks);
        Ok(Compiled { outcome, last_pass: last_pass(&log) })
    }

    /// Reads the kernels of a `.ll` or `.bc` file. `file` names it in messages.
    pub fn import(&mut self, module: &[u8], file: &str) -> Result<Result<Imported, ImportError>, EnvironmentError> {
        self.read(Job::Import { file: file.into() }, module, file)
    }

    /// An [`Imported::module`] with nothing left but one kernel and what it reaches.
    pub fn isolate(&mut self, module: &str, kernel: &str) -> Result<Result<String, ImportError>, EnvironmentError> {
        self.read(Job::Isolate { kernel: kernel.into() }, module.as_bytes(), kernel)
    }

    fn read<T: DeserializeOwned>(
        &self,
        job: Job,
        input: &[u8],
        name: &str,
    ) -> Result<Result<T, ImportError>, EnvironmentError> {
        let reason = match self.llvm.library()?.tool.do_job(job, input)?.outcome {
            Outcome::Done(reply) => match rmp_serde::from_slice(&reply) {
                Ok(result) => return Ok(result),
                Err(error) => error.to_string(),
            },
            Outcome::Failed(failure) => format!("LLVM failed while reading it: {}", failure.title),
            Outcome::Invalid(message) => message,
        };
        Ok(Err(ImportError(format!("{name}: {reason}"))))
    }
}

/// Reads lines such as `BISECT: running pass (12) Early CSE on function (k)`.
fn last_pass(log: &str) -> Option<PassRun> {
    let line = log.lines().rev().find_map(|line| line.strip_prefix("BISECT: running pass ("))?;
    let (number, rest) = line.split_once(") ")?;
    let units = [" on function (", " on module (", " on SCC (", " on loop", " on region", " on basic block"];
    let end = units.iter().filter_map(|unit| rest.find(unit)).min().or_else(|| rest.rfind(" on "))?;
    Some(PassRun { number: number.parse().ok()?, name: rest[..end].into() })
}
