//! What `check` says: a table of kernels by configuration, and then the reasons.

use super::table;
use crate::compile::Config;
use crate::oracle::{Defect, FailedRun, Judgement};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fmt::Write;

/// The differences shown for one mismatch.
const DIFFERENCES_SHOWN: usize = 3;

pub struct Checked {
    pub file: String,
    pub kernel: String,
    pub llvm: String,
    pub config: Config,
    pub judgement: Judgement,
    /// Promises in the kernel that the reference does not hold it to.
    pub unchecked: Vec<String>,
    /// The launch comments of the launch that fails, if it was generated.
    pub failing_launch: Option<String>,
}

pub fn json(results: &[Checked], errors: &[String]) -> Value {
    let entry = |result: &Checked| {
        let Config { target, isel, opt, variants } = result.config;
        let mut entry = json!({
            "file": result.file, "kernel": result.kernel, "target": target, "isel": isel, "opt": opt,
            "verdict": result.judgement.verdict(), "llvm": result.llvm, "variants": variants,
        });
        match &result.judgement {
            Judgement::Pass(agreement) => {
                entry["lanes"] = agreement.lanes.into();
                entry["left_out"] = agreement.left_out.iter().map(|omission| omission.describe()).collect();
            }
            Judgement::Defect(defect) => entry["defect"] = json!(defect),
            Judgement::Inconclusive(reason) => entry["reason"] = reason.as_str().into(),
        }
        if let Some(launch) = &result.failing_launch {
            entry["launch"] = launch.as_str().into();
        }
        entry
    };
    json!({ "results": results.iter().map(entry).collect::<Vec<_>>(), "errors": errors })
}

/// The results of one file, in the order of kernel, LLVM and level.
pub fn text(results: &[Checked]) -> String {
    let Some(first) = results.first() else { return String::new() };
    let columns: BTreeSet<_> = results.iter().map(|result| (result.config.target, result.config.isel)).collect();
    let has_several_llvms = results.iter().any(|result| result.llvm != first.llvm);
    let label = |result: &Checked| {
        let variants: String = result.config.variants.iter().map(|variant| format!(" +{variant}")).collect();
        let llvm = if has_several_llvms { format!(" LLVM {}", result.llvm) } else { String::new() };
        format!("  {}{llvm} {}{variants}", result.kernel, result.config.opt)
    };
    let mut rows = vec![
        [String::new()].into_iter().chain(columns.iter().map(|(target, isel)| format!("{target} {isel}"))).collect(),
    ];
    for row in results.chunk_by(|a, b| (&a.kernel, &a.llvm, a.config.opt) == (&b.kernel, &b.llvm, b.config.opt)) {
        let cell = |column| row.iter().find(|result| (result.config.target, result.config.isel) == column);
        let cells = columns
            .iter()
            .map(|&column| cell(column).map_or_else(String::new, |it| it.judgement.verdict().to_string()));
        rows.push([label(&row[0])].into_iter().chain(cells).collect());
    }
    let title = if has_several_llvms { first.file.clone() } else { format!("{} (LLVM {})", first.file, first.llvm) };
    let mut text = format!("{title}\n{}", table(&rows));
    for kernel in results.chunk_by(|a, b| (&a.kernel, &a.llvm) == (&b.kernel, &b.llvm)) {
        text += &reasons(kernel);
    }
    text
}

/// Configurations with the same explanation share it.
fn reasons(results: &[Checked]) -> String {
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for result in results {
        let explanation = explain(result);
        match groups.iter_mut().find(|group| group.0 == explanation) {
            Some(group) => group.1.push(result.config.to_string()),
            None => groups.push((explanation, vec![result.config.to_string()])),
        }
    }
    let entry = |(explanation, configs): &(String, Vec<String>)| {
        let place = if configs.len() == results.len() && configs.len() > 1 {
            String::new()
        } else {
            format!(" on {}", configs.join(", "))
        };
        format!(
            "\n  {}{place}:\n{}",
            results[0].kernel,
            explanation.lines().map(|line| format!("    {line}\n")).collect::<String>()
        )
    };
    groups.iter().filter(|group| !group.0.is_empty()).map(entry).collect()
}

fn explain(result: &Checked) -> String {
    let mut text = match &result.judgement {
        Judgement::Pass(agreement) => {
            let left_out = agreement.left_out.iter().map(|omission| format!("not compared: {}\n", omission.describe()));
            let skipped = agreement
                .skipped
                .first()
                .map(|reason| format!("launches not judged: {} ({reason})\n", agreement.skipped.len()));
            let only_code = (agreement.lanes == 0).then(|| "nothing to compare but the machine code\n".to_owned());
            return left_out.chain(skipped).chain(only_code).collect();
        }
        Judgement::Inconclusive(reason) => return format!("inconclusive: {reason}"),
        Judgement::Defect(defect) => self::defect(defect),
    };
    if result.judgement.defect().is_some_and(|defect| defect.run().is_some()) {
        text.extend(
            result.unchecked.iter().map(|promise| format!("this assumes that the input keeps a promise: {promise}\n")),
        );
    }
    const LAUNCH_LINES_SHOWN: usize = 12;
    if let Some(launch) = &result.failing_launch {
        match launch.lines().count() {
            0..=LAUNCH_LINES_SHOWN => text += launch,
            _ => text += "the input was generated: `wavesmith reduce` shrinks it, and --json has it in full\n",
        }
    }
    text
}

pub(super) fn defect(defect: &Defect) -> String {
    let mut text = format!("{}: {}\n", defect.verdict(), defect.symptom());
    match defect {
        Defect::WrongResult { mismatch, run } => {
            for difference in mismatch.differences.iter().take(DIFFERENCES_SHOWN) {
                let address = difference.address.map(|address| format!(" ({address:#x})")).unwrap_or_default();
                let _ = writeln!(
                    text,
                    "{}{address}: expected {}, actual {}",
                    difference.location, difference.expected, difference.actual
                );
            }
            if mismatch.count > DIFFERENCES_SHOWN {
                let _ = writeln!(text, "and {} more", mismatch.count - DIFFERENCES_SHOWN);
            }
            text + &evidence("the first was stored by", run)
        }
        Defect::IllegalExecution { detail, run, .. } => format!("{text}{detail}\n{}", evidence("in", run)),
        Defect::DebugInfoChangesCode | Defect::Compiler(_) => text,
    }
}

fn evidence(lead: &str, run: &FailedRun) -> String {
    let instruction = run.instruction.iter().map(|instruction| {
        let lane = instruction.lane.map(|lane| format!(", lane {lane}")).unwrap_or_default();
        format!("{lead} `{}` at {:#x}, wave {}{lane}\n", instruction.text, instruction.offset, instruction.wave)
    });
    let approximation = run.approximation.iter().map(|approximation| {
        let verb = if approximation.fails_one_ulp_lower && approximation.fails_one_ulp_higher {
            "survives"
        } else {
            "does not survive"
        };
        format!("it runs the approximate {}, and {verb} one ulp either way\n", approximation.instructions.join(", "))
    });
    instruction.chain(approximation).collect()
}
