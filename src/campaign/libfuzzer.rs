//! The check behind the `cargo fuzz` targets: a campaign's work on one kernel at a time.
//!
//! A panic is how a target tells libFuzzer of a failure. While fuzzing, only a bug that is not yet in the findings
//! folder panics. When libFuzzer is given files (`run FILE`, `tmin`), the bug that the first one was saved for does.

use super::ledger::Ledger;
use super::matrix::{Matrix, Rotation};
use super::tester::{Round, Tested, Tester};
use crate::compile::Llvm;
use crate::generate::Recipe;
use crate::store::Store;
use crate::target::Target;
use crate::triage::Releases;
use std::cell::RefCell;
use std::path::{Path, PathBuf};

struct Fuzzer {
    matrix: &'static Matrix,
    ledger: &'static Ledger,
    tester: Tester<'static>,
    out: PathBuf,
    kernels: u64,
    goal: Goal,
}

enum Goal {
    NewBugs,
    /// Replaying files.
    AnyBug,
    /// Minimizing an input of this bug.
    Only(String),
}

thread_local! {
    static FUZZER: RefCell<Option<Fuzzer>> = const { RefCell::new(None) };
}

/// Findings go to `out`, or to `WAVESMITH_OUT`. `WAVESMITH_LLVM` chooses the LLVM as `--llvm` does.
pub fn test_recipe(recipe: &Recipe, out: &str) {
    let report = FUZZER.with_borrow_mut(|fuzzer| match fuzzer {
        Some(fuzzer) => fuzzer.test(recipe),
        None => fuzzer.insert(Fuzzer::new(out)?).test(recipe),
    });
    match report {
        Ok(None) => {}
        Ok(Some(report)) => panic!("{report}"),
        Err(error) => {
            eprintln!("error: {error}");
            std::process::exit(2);
        }
    }
}

impl Fuzzer {
    fn new(out: &str) -> super::Result<Fuzzer> {
        let out = std::env::var_os("WAVESMITH_OUT").map_or_else(|| PathBuf::from(out), PathBuf::from);
        let llvms = vec![Llvm::find(std::env::var("WAVESMITH_LLVM").ok().as_deref())?];
        let (isels, opts) = (Matrix::DEFAULT_SELECTORS.to_vec(), Matrix::ROTATING_LEVELS.to_vec());
        // libFuzzer ends the process without returning, so these live as long as it does.
        let matrix: &Matrix = Box::leak(Box::new(Matrix { llvms, targets: Target::all().collect(), isels, opts }));
        matrix.verify()?;
        let ledger: &Ledger = Box::leak(Box::new(Ledger::open(Store::open(&out)?, &matrix.llvms, None, false)?));
        let tester = Tester::new(matrix, ledger, Box::leak(Box::<Releases>::default()), true);
        let mut fuzzer = Fuzzer { matrix, ledger, tester, out, kernels: 0, goal: Goal::NewBugs };

        let arguments: Vec<String> = std::env::args().skip(1).collect();
        if let Some(input) = arguments.iter().find_map(|argument| std::fs::read(argument).ok()) {
            fuzzer.goal = Goal::AnyBug;
            if arguments.iter().any(|argument| argument.starts_with("-minimize_crash_internal_step")) {
                let seen = fuzzer.run(&Recipe::from_bytes(&input))?.seen;
                fuzzer.goal = fuzzer.latest(&seen).map_or(Goal::AnyBug, Goal::Only);
            }
        }
        Ok(fuzzer)
    }

    fn run(&mut self, recipe: &Recipe) -> super::Result<Tested> {
        let case = recipe.lower(&self.matrix.capabilities());
        let turn = recipe.salt().into();
        let batch = if matches!(self.goal, Goal::NewBugs) { self.kernels } else { super::tester::UNSTEERED_PERIOD - 1 };
        let round = Round { batch, first_kernel: self.kernels, rotation: Rotation { seed: 0, turn }, end: None };
        self.kernels += 1;
        self.tester.test(vec![case], round)
    }

    /// Of an input's bugs, the one that was found last: the others were known by then, and did not stop libFuzzer.
    fn latest(&self, seen: &[(String, bool)]) -> Option<String> {
        let found = |id: &&String| {
            self.out.join(id).join(crate::store::KERNEL_FILE).metadata().and_then(|file| file.modified()).ok()
        };
        seen.iter().map(|(id, _)| id).max_by_key(found).cloned()
    }

    fn test(&mut self, recipe: &Recipe) -> super::Result<Option<String>> {
        let seen = self.run(recipe)?.seen;
        let id = match &self.goal {
            Goal::NewBugs => seen.iter().find(|(_, is_new)| *is_new).map(|(id, _)| id.clone()),
            Goal::AnyBug => self.latest(&seen),
            Goal::Only(wanted) => seen.iter().any(|(id, _)| id == wanted).then(|| wanted.clone()),
        };
        let Some(id) = id else { return self.ledger.flush_if_due().map(|()| None) };
        self.ledger.flush()?;
        let describe = |(finding, folder, _): (crate::store::Finding, PathBuf, u64)| {
            (finding.signature.id == id)
                .then(|| format!("{}: {}\n{}", finding.verdict, finding.signature.title, shown(&folder)))
        };
        Ok(self.ledger.summary().findings.into_iter().find_map(describe))
    }
}

fn shown(folder: &Path) -> String {
    folder.canonicalize().as_deref().unwrap_or(folder).display().to_string()
}
