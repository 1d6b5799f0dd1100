//! The text that the compiler is given: our own print of some kernels, or a user's module as it is.

use crate::compile::{Batch, Compiler, Config, Emit, EnvironmentError, KernelCode, Options, Outcome};

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Batch(&'a Batch<'a>),
    Module { text: &'a str, kernels: &'a [String] },
}

impl Source<'_> {
    /// One outcome for each kernel.
    pub(super) fn compile(
        self,
        compiler: &mut Compiler,
        config: Config,
        options: &Options,
    ) -> Result<Vec<Outcome<KernelCode>>, EnvironmentError> {
        let (text, kernels) = match self {
            Source::Batch(batch) => return compiler.compile_batch(batch, config, options),
            Source::Module { text, kernels } => (text, kernels),
        };
        let whole = compile_module(compiler, text, kernels, config, options)?;
        let Some(Outcome::Failed(failure)) = whole.first().filter(|_| kernels.len() > 1) else { return Ok(whole) };
        let mut apart = Vec::new();
        for kernel in kernels {
            apart.extend(match compiler.isolate(text, kernel)? {
                Ok(alone) => compile_module(compiler, &alone, std::slice::from_ref(kernel), config, options)?,
                Err(_) => vec![Outcome::Failed(failure.clone())],
            });
        }
        // The failure needs several kernels together, or code that no kernel reaches.
        if !apart.iter().any(|outcome| matches!(outcome, Outcome::Failed(_))) {
            let named = kernels.iter().position(|kernel| Some(kernel) == failure.function.as_ref());
            apart[named.unwrap_or(0)] = Outcome::Failed(failure.clone());
        }
        Ok(apart)
    }
}

fn compile_module(
    compiler: &mut Compiler,
    text: &str,
    kernels: &[String],
    config: Config,
    options: &Options,
) -> Result<Vec<Outcome<KernelCode>>, EnvironmentError> {
    Ok(match compiler.compile(text.as_bytes(), config, Emit::Object, options)?.outcome.product() {
        Ok(object) => {
            let object: std::sync::Arc<[u8]> = object.into();
            let code = |symbol: &String| KernelCode {
                object: object.clone(),
                symbol: symbol.clone(),
                global_prefix: String::new(),
            };
            kernels.iter().map(code).map(Outcome::Done).collect()
        }
        Err(outcome) => vec![outcome; kernels.len()],
    })
}
