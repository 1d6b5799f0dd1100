//! Asks an LLVM what it can do, since it accepts much that it then ignores.

use super::Llvm;
use crate::compile::tool::{Product, Tool, excerpt};
use crate::compile::{Config, EnvironmentError, Isel, OptLevel, Options, TripleSpelling};
use crate::target::Target;

impl Llvm {
    /// Whether it compiles for this configuration; if not, the error is
    /// [`EnvironmentError::Unsupported`], with the reason. Each question is put to LLVM only once.
    pub fn supports(&self, config: Config) -> Result<(), EnvironmentError> {
        match self.objection(config)? {
            Some(reason) => {
                Err(EnvironmentError::Unsupported { llvm: self.description(), config: config.to_string(), reason })
            }
            None => Ok(()),
        }
    }

    fn objection(&self, config: Config) -> Result<Option<String>, EnvironmentError> {
        // Each choice is probed alone, so that a whole matrix takes a few probes.
        let plain = Config { target: config.target, ..baseline() };
        let mut probes = vec![plain];
        if config.isel == Isel::GiselNew {
            probes.push(Config { isel: config.isel, ..baseline() });
        }
        for variant in config.variants.iter() {
            if !variant.applies_to(config.target) {
                return Ok(Some(format!("{variant} does not apply to {}", config.target)));
            }
            if self.version().major < variant.since() {
                return Ok(Some(format!("{variant} needs LLVM {}", variant.since())));
            }
            probes.push(plain.with(variant));
        }
        // Finding this LLVM took that probe already.
        for probe in probes.into_iter().filter(|&probe| probe != baseline()) {
            let mut known = self.0.probes.lock().unwrap();
            let complaint = match known.get(&probe) {
                Some(complaint) => complaint.clone(),
                None => self.probe(probe)?,
            };
            known.insert(probe, complaint.clone());
            if complaint.is_some() {
                return Ok(complaint);
            }
        }
        Ok(None)
    }

    fn probe(&self, config: Config) -> Result<Option<String>, EnvironmentError> {
        if config.pipeline().is_some() {
            let (ours, theirs) = (self.version().major, self.optimizer()?.version.major);
            return Ok((theirs > ours).then(|| {
                format!(
                    "there is no opt or libLLVM {ours} to run IR passes, and it cannot read what LLVM {theirs} prints"
                )
            }));
        }
        // The C API ignores an option that it does not know.
        let usual = Config { isel: Isel::Gisel, ..baseline() }.backend_options();
        for option in config.backend_options().iter().filter(|_| self.is_library()) {
            let name = option.split('=').next().unwrap_or_default();
            if !usual.iter().any(|usual| usual.starts_with(name)) && !self.help()?.contains(name) {
                return Ok(Some(format!("it has no option {name}")));
            }
        }
        let complaint = compile_nothing(&self.backend().tool, config, self.triple_spelling())?;
        Ok(complaint.err())
    }

    fn help(&self) -> Result<&str, EnvironmentError> {
        if self.0.help.get().is_none() {
            let help = self.backend().tool.answer_to("--help-hidden")?;
            self.0.help.get_or_init(|| help);
        }
        Ok(self.0.help.get().map_or("", String::as_str))
    }
}

/// The spelling that the tool takes without a warning, or else why it does not compile at all.
pub fn triple_spelling(tool: &Tool) -> Result<TripleSpelling, String> {
    let attempt = |spelling| compile_nothing(tool, baseline(), spelling).map_err(|error| error.to_string());
    match attempt(TripleSpelling::Amdgcn)? {
        Ok(log) if !log.contains("amdgcn") => Ok(TripleSpelling::Amdgcn),
        _ if matches!(attempt(TripleSpelling::Versioned), Ok(Ok(_))) => Ok(TripleSpelling::Versioned),
        Ok(_) => Ok(TripleSpelling::Amdgcn),
        Err(complaint) => Err(format!("{} cannot compile an empty module for AMDGPU: {complaint}", tool.name())),
    }
}

/// A configuration that every LLVM with the backend has, and whose pipeline is the shortest.
fn baseline() -> Config {
    let target = Target::all().find(|target| target.clocks.steady > 0).expect("a target has both clocks");
    Config::new(target, Isel::Sdag, OptLevel::O0)
}

/// Compiles an empty module, and gives the warnings or else the complaint.
fn compile_nothing(
    tool: &Tool,
    config: Config,
    spelling: TripleSpelling,
) -> Result<Result<String, String>, EnvironmentError> {
    let run = match tool.generate(b"\n", config, spelling, Product::Assembly, &Options::default()) {
        // That is how `llc` refuses an option.
        Err(EnvironmentError::Unexplained { excerpt, .. }) if !excerpt.is_empty() => return Ok(Err(excerpt)),
        run => run?,
    };
    // An unknown processor or feature is only a warning.
    Ok(match run.log.lines().find(|line| line.contains("is not a recognized")) {
        Some(warning) => Err(excerpt(warning)),
        None => run.outcome.into_result().map(|_| run.log),
    })
}
