//! The check behind the `cargo fuzz` targets: a campaign's work on one kernel at a time.
//!
//! A panic is how a target tells libFuzzer of a failure. While fuzzing, only a bug that is not yet in the findings
//! folder panics. When libFuzzer is given files (`run FILE`, `tmin`), the bug that the first one was saved for does.

use super::Result;
use super::feedback::Feedback;
use super::ledger::Ledger;
use super::matrix::{Matrix, Rotation};
use super::tester::{Round, Tested, Tester, UNSTEERED_PERIOD};
use crate::compile::{Compiler, Config, Llvm};
use crate::generate::{self, Recipe};
use crate::ir::{Case, print};
use crate::oracle::{FileError, Inputs, KernelFile, Subject};
use crate::store::{KERNEL_FILE, Store};
use crate::target::Target;
use crate::triage::Releases;
use std::cell::RefCell;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

/// For a file that states no launch.
const INPUTS_A_FILE: usize = 4;

#[derive(Clone, Copy)]
pub enum Input<'a> {
    Recipe(&'a Recipe),
    /// A `.ll` file.
    Text(&'a [u8]),
}

struct Fuzzer {
    matrix: &'static Matrix,
    ledger: &'static Ledger,
    tester: Tester<'static>,
    reader: Compiler,
    out: PathBuf,
    kernels: u64,
    goal: Goal,
    /// The last kernel that was mutated, to splice from.
    donor: Option<Case>,
}

#[derive(PartialEq)]
enum Goal {
    NewBugs,
    /// Choosing a corpus (`cmin`, and between the rounds of `-fork`), where a failure would only lose an input.
    Coverage,
    /// Replaying files.
    AnyBug,
    /// Minimizing an input of this bug.
    Only(String),
}

thread_local! {
    static FUZZER: RefCell<Option<Fuzzer>> = const { RefCell::new(None) };
}

fn with_fuzzer<T>(out: &str, like: Input, work: impl FnOnce(&mut Fuzzer) -> Result<T>) -> T {
    let outcome = FUZZER.with_borrow_mut(|fuzzer| match fuzzer {
        Some(fuzzer) => work(fuzzer),
        None => work(fuzzer.insert(Fuzzer::new(out, like)?)),
    });
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        std::process::exit(2)
    })
}

/// Returns what the input reached, as hashes; `None` if it holds no kernel to test. Findings go to `out`, or to
/// `WAVESMITH_OUT`. `WAVESMITH_LLVM` chooses the LLVM as `--llvm` does.
pub fn test_input(input: Input, out: &str) -> Option<Vec<u32>> {
    let (report, signals) = with_fuzzer(out, input, |fuzzer| {
        let Some(tested) = fuzzer.run(input)? else { return Ok(None) };
        Ok(Some((fuzzer.report(&tested.seen)?, tested.signals)))
    })?;
    report.map_or(Some(signals), |report| panic!("{report}"))
}

/// A mutant of a `.ll` file, or a fresh kernel if it holds none, in at most `most` bytes if fewer launches allow it.
pub fn mutate_text(text: &[u8], seed: u32, most: usize, out: &str) -> Vec<u8> {
    with_fuzzer(out, Input::Text(text), |fuzzer| {
        let (capabilities, parent) = (fuzzer.matrix.capabilities(), fuzzer.read(text)?);
        let mutant = parent.as_ref().and_then(|parent| {
            generate::mutate(parent, fuzzer.donor.as_ref().unwrap_or(parent), seed.into(), &capabilities)
        });
        fuzzer.donor = parent;
        let mut case = mutant.unwrap_or_else(|| Recipe::from_seed(seed.into(), 0).lower(&capabilities));
        loop {
            let text = print::case(&case, capabilities.llvm_major);
            if text.len() <= most || case.launches.pop().is_none() {
                return Ok(text.into_bytes());
            }
        }
    })
}

impl Fuzzer {
    /// Files that libFuzzer was given are of the same kind as `like`.
    fn new(out: &str, like: Input) -> Result<Fuzzer> {
        let arguments: Vec<String> = std::env::args().skip(1).collect();
        let has_flag = |flag: &str| arguments.iter().any(|argument| argument.starts_with(flag));
        let file = arguments.iter().find_map(|argument| std::fs::read(argument).ok());
        let is_merging = has_flag("-merge") || has_flag("-set_cover_merge");
        let goal = match file {
            _ if is_merging => Goal::Coverage,
            Some(_) => Goal::AnyBug,
            None => Goal::NewBugs,
        };

        let out = std::env::var_os("WAVESMITH_OUT").map_or_else(|| PathBuf::from(out), PathBuf::from);
        let llvm = Llvm::find(std::env::var("WAVESMITH_LLVM").ok().as_deref())?;
        let (reader, llvms, targets) = (Compiler::new(&llvm), vec![llvm], Target::all().collect());
        let (isels, opts) = (Matrix::DEFAULT_SELECTORS.to_vec(), Matrix::ROTATING_LEVELS.to_vec());
        // libFuzzer ends the process without returning, so these live as long as it does.
        let matrix: &Matrix = Box::leak(Box::new(Matrix { llvms, targets, isels, opts, with_variants: true }));
        matrix.verify()?;
        let ledger: &Ledger = Box::leak(Box::new(Ledger::open(Store::open(&out)?, &matrix.llvms, None, false)?));
        // A block reports once, which suits only a run that sees each input once.
        let feedback = Box::leak(Box::new(Feedback::new(&matrix.llvms, goal == Goal::NewBugs)));
        let tester = Tester::new(matrix, ledger, feedback, Box::leak(Box::<Releases>::default()), true);
        let mut fuzzer = Fuzzer { matrix, ledger, tester, reader, out, kernels: 0, goal, donor: None };

        if let Some(bytes) = file.filter(|_| has_flag("-minimize_crash_internal_step")) {
            let recipe = Recipe::from_bytes(&bytes);
            let tested = fuzzer.run(if matches!(like, Input::Recipe(_)) {
                Input::Recipe(&recipe)
            } else {
                Input::Text(&bytes)
            })?;
            fuzzer.goal = tested.and_then(|tested| fuzzer.latest(&tested.seen)).map_or(Goal::AnyBug, Goal::Only);
        }
        Ok(fuzzer)
    }

    fn read(&mut self, text: &[u8]) -> Result<Option<Case>> {
        match KernelFile::parse(&mut self.reader, (Path::new("input"), text), None, Inputs::UnlessStated(INPUTS_A_FILE))
        {
            Ok(file) => Ok(file.kernels.iter().find_map(|kernel| kernel.case(self.any_config()).ok())),
            Err(FileError::Input(_)) => Ok(None),
            Err(FileError::Environment(error)) => Err(error.into()),
        }
    }

    fn any_config(&self) -> Config {
        Config::new(self.matrix.targets[0], self.matrix.isels[0], self.matrix.opts[0])
    }

    /// The configurations follow from the input, so that a saved one replays.
    fn run(&mut self, input: Input) -> Result<Option<Tested>> {
        let (case, turn) = match input {
            Input::Recipe(recipe) => (Some(recipe.lower(&self.matrix.capabilities())), recipe.salt().into()),
            Input::Text(text) => (self.read(text)?, rustc_hash::FxBuildHasher.hash_one(text)),
        };
        let Some(mut subject) = case.map(Subject::edited) else { return Ok(None) };
        if !subject.has_something_to_compare(self.any_config()) {
            return Ok(None);
        }
        let batch = if self.goal == Goal::NewBugs { self.kernels } else { UNSTEERED_PERIOD - 1 };
        let round = Round { batch, first_kernel: self.kernels, rotation: Rotation { seed: 0, turn }, end: None };
        self.kernels += 1;
        self.tester.test(vec![subject], round).map(Some)
    }

    /// Of an input's bugs, the one that was found last: the others were known by then, and did not stop libFuzzer.
    fn latest(&self, seen: &[(String, bool)]) -> Option<String> {
        let found = |id: &&String| self.out.join(id).join(KERNEL_FILE).metadata().and_then(|file| file.modified()).ok();
        seen.iter().map(|(id, _)| id).max_by_key(found).cloned()
    }

    /// What to panic with, if anything.
    fn report(&self, seen: &[(String, bool)]) -> Result<Option<String>> {
        let id = match &self.goal {
            Goal::NewBugs => seen.iter().find(|(_, is_new)| *is_new).map(|(id, _)| id.clone()),
            Goal::Coverage => None,
            Goal::AnyBug => self.latest(seen),
            Goal::Only(wanted) => seen.iter().any(|(id, _)| id == wanted).then(|| wanted.clone()),
        };
        if !seen.is_empty() {
            self.ledger.flush()?;
        }
        let Some(id) = id else { return Ok(None) };
        let found = self.ledger.summary().findings.into_iter().find(|(finding, ..)| finding.signature.id == id);
        Ok(found.map(|(finding, folder, _)| {
            format!(
                "{}: {}\n{}",
                finding.verdict,
                finding.signature.title,
                folder.canonicalize().unwrap_or(folder).display()
            )
        }))
    }
}
