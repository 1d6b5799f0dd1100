//! Where a reduced kernel fails: on which configurations, in which releases, and from which pass on.

use super::Result;
use super::facts::Family;
use super::reduce::Failing;
use crate::compile::{Config, Emit, Isel, Llvm, OptLevel, Options};
use crate::ir::{Kernel, print};
use crate::oracle::{Defect, Judge, Judgement, Rigour, Seeds, Subject, Verdict};
use crate::target::Target;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blame {
    /// The library that was asked in place of a slow `llc`, because it fails in the same way.
    pub stand_in: Option<String>,
    pub configurations: Vec<Trial<Config>>,
    /// The other installed LLVMs, by version, on the finding's configuration.
    pub releases: Vec<Trial<String>>,
    /// `None` if it fails with every optional pass off.
    pub pass: Option<BlamedPass>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial<T> {
    pub on: T,
    pub verdict: Verdict,
    /// Whether it failed as the finding does.
    pub same: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlamedPass {
    pub name: String,
    /// The least `-opt-bisect-limit` with which it fails.
    pub limit: i32,
}

/// The LLVMs that are installed under their major versions. They are looked for when first needed.
#[derive(Default)]
pub struct Releases {
    all: OnceLock<Vec<Llvm>>,
    libraries: Mutex<BTreeMap<u32, Option<Llvm>>>,
}

impl Releases {
    pub fn none() -> Releases {
        Releases { all: OnceLock::from(Vec::new()), ..Releases::default() }
    }

    /// For an `llc`, a library of its major version. One compile of a small kernel takes a thirtieth of the time there.
    pub(super) fn stand_in(&self, llvm: &Llvm) -> Option<Llvm> {
        let major = Some(llvm.version().major).filter(|_| !llvm.is_library())?;
        let find = || {
            let mut found =
                [Some(major.to_string()), None].into_iter().filter_map(|choice| Llvm::find(choice.as_deref()).ok());
            found.find(|other| other.is_library() && other.version().major == major)
        };
        self.libraries.lock().unwrap_or_else(PoisonError::into_inner).entry(major).or_insert_with(find).clone()
    }

    pub(super) fn all(&self) -> &[Llvm] {
        // Leaves room for the releases of the next years.
        let majors = print::OLDEST_LLVM..=print::NEWEST_LLVM + 6;
        self.all.get_or_init(|| majors.filter_map(|major| Llvm::find(Some(&major.to_string())).ok()).collect())
    }
}

/// A reduced kernel compiles in milliseconds, so a hang need not be waited out.
pub(super) const BRIEF: Duration = Duration::from_secs(2);

/// For a small kernel.
pub(super) fn brief(failing: &Failing) -> Rigour {
    let mut rigour = impatient(&failing.defect);
    rigour.compile.time_limit = rigour.compile.time_limit.min(BRIEF);
    Rigour { seeds: Seeds::Two(failing.defect.run().map_or(0, |run| run.seed)), ..rigour }
}

/// For edits of a kernel that hangs the compiler, of which many will hang it too. The last is given its full time.
pub(super) fn impatient(defect: &Defect) -> Rigour {
    let mut rigour = Rigour::to_repeat(defect);
    if defect.verdict() == Verdict::CompileTimeout {
        rigour.compile.time_limit = Duration::from_millis(400);
    }
    rigour
}

/// Every target, selector and level that this LLVM has, with the variants that apply. The order is fixed, so that
/// the first to fail does not depend on where a bug was found.
fn grid(llvm: &Llvm, found: Config) -> impl Iterator<Item = Config> {
    let selectors = Isel::ALL.into_iter().filter(move |&isel| isel != Isel::GiselNew || isel == found.isel);
    let levels = [OptLevel::O0, OptLevel::O2, OptLevel::O1, OptLevel::O3];
    let configs = selectors.flat_map(move |isel| {
        levels.into_iter().flat_map(move |opt| {
            Target::all().map(move |target| {
                let variants = found.variants.iter().filter(|variant| variant.applies_to(target)).collect();
                Config { target, isel, opt, variants }
            })
        })
    });
    configs.filter(|&config| llvm.supports(config).is_ok())
}

fn trial<T>(on: T, judgement: &Judgement, failing: &Failing) -> Trial<T> {
    Trial { on, verdict: judgement.verdict(), same: judgement.defect().is_some_and(|it| it.is_like(&failing.defect)) }
}

pub(super) fn first_failing(judge: &mut Judge, failing: &Failing, found: Config) -> Result<Config> {
    let mut subject = Subject::new(failing.case.clone());
    let likely = |config: &Config| matches!(config.opt, OptLevel::O0 | OptLevel::O2) || config.opt == found.opt;
    for config in grid(&judge.llvm().clone(), found).filter(likely).take_while(|&config| config != found) {
        if trial((), &judge.judge_all(&mut [&mut subject], config, brief(failing))?[0], failing).same {
            return Ok(config);
        }
    }
    Ok(found)
}

/// `first` is the first configuration that fails.
pub(super) fn family(judge: &mut Judge, failing: &Failing, essence: &Kernel, first: Config) -> Result<Option<Family>> {
    for family in Family::ALL.into_iter().filter(|family| family.is_in(essence)) {
        let is_confined = match family.control(first) {
            Some(control) if control == first || judge.llvm().supports(control).is_err() => false,
            Some(control) => !trial((), &judge.judge_case(&failing.case, control, brief(failing))?, failing).same,
            None => true,
        };
        if is_confined {
            return Ok(Some(family));
        }
    }
    Ok(None)
}

pub(super) fn configurations(judge: &mut Judge, failing: &Failing, found: Config) -> Result<Vec<Trial<Config>>> {
    let mut subject = Subject::new(failing.case.clone());
    let mut configs: Vec<Config> = grid(judge.llvm(), found).collect();
    configs.sort();
    let judge_on =
        |config| Ok(trial(config, &judge.judge_all(&mut [&mut subject], config, brief(failing))?[0], failing));
    configs.into_iter().map(judge_on).collect()
}

/// A release that cannot be driven, or lacks the configuration, is left out.
pub(super) fn releases(releases: &Releases, failing: &Failing, config: Config) -> Vec<Trial<String>> {
    let judge_with = |llvm: &Llvm| {
        let judgement = Judge::new(llvm).judge_case(&failing.case, config, brief(failing)).ok()?;
        Some(trial(llvm.version().to_string(), &judgement, failing))
    };
    releases.all().iter().filter_map(judge_with).collect()
}

/// Bisects on `-opt-bisect-limit`.
pub(super) fn pass(judge: &mut Judge, failing: &Failing, config: Config) -> Result<Option<BlamedPass>> {
    let rigour = brief(failing);
    let limited = |limit| Rigour { compile: Options { bisect_limit: Some(limit), ..rigour.compile }, ..rigour };
    let text = print::kernel(&failing.case.kernel, judge.llvm().version().major);
    let last_pass = |judge: &mut Judge, limit| -> Result<_> {
        Ok(judge.compiler().compile(text.as_bytes(), config, Emit::Object, &limited(limit).compile)?.last_pass)
    };
    let mut subject = Subject::new(failing.case.clone());
    let mut fails = |judge: &mut Judge, limit| -> Result<bool> {
        Ok(trial((), &judge.judge_all(&mut [&mut subject], config, limited(limit))?[0], failing).same)
    };
    if failing.defect.verdict() == Verdict::CompileTimeout || fails(judge, 0)? {
        return Ok(None);
    }
    let Some(all) = last_pass(judge, i32::MAX)? else { return Ok(None) };
    let (mut good, mut bad) = (0, all.number);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        *if fails(judge, middle)? { &mut bad } else { &mut good } = middle;
    }
    Ok(last_pass(judge, bad)?.map(|run| BlamedPass { name: run.name, limit: bad }))
}
