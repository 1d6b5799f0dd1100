//! The closing summary of a campaign.

use super::{counted, headline, table};
use crate::campaign::{Plan, Summary};
use crate::store::Finding;
use indicatif::HumanCount;
use serde_json::{Value, json};
use std::path::PathBuf;

pub fn text(plan: &Plan, summary: &Summary) -> String {
    let (tally, seconds) = (&summary.tally, summary.elapsed.as_secs_f64());
    let total = tally.total();
    let mut text = format!(
        "{} and {} in {seconds:.0} s ({:.0} a second), seed {}\n\n",
        counted(tally.kernels, "kernel"),
        counted(total.compiles, "compile"),
        total.compiles as f64 / seconds,
        plan.seed,
    );
    let mut rows =
        vec![["configuration", "compiles", "compared", "inconclusive", "failed", "steered"].map(String::from).to_vec()];
    for (&(llvm, target, isel), counts) in &tally.by_config {
        let numbers = [counts.compiles, counts.compared, counts.inconclusive, counts.failed, counts.steered];
        let name = format!("LLVM {} {target} {isel}", plan.matrix.llvms[llvm].version());
        rows.push([name].into_iter().chain(numbers.map(|number| HumanCount(number).to_string())).collect());
    }
    text += &table(&rows);
    if !tally.inconclusive_reasons.is_empty() {
        text += "\nInconclusive:\n";
        text.extend(tally.inconclusive_reasons.iter().map(|(reason, count)| format!("  {count:>6}  {reason}\n")));
    }
    if !summary.avoided.is_empty() {
        text += "\nSteered round, once they proved frequent:\n";
    }
    for avoidance in &summary.avoided {
        text += &format!("  {} on {}\n", avoidance.id, avoidance.scopes.join(", "));
        text.extend(avoidance.what.iter().map(|what| format!("      {what}\n")));
    }
    text + "\n" + &findings(&summary.findings)
}

pub fn findings(findings: &[(Finding, PathBuf, u64)]) -> String {
    if findings.is_empty() {
        return "No findings.\n".to_owned();
    }
    let entry = |(finding, folder, hits): &(Finding, PathBuf, u64)| {
        let (config, size) = (finding.config, counted(finding.instructions as u64, "instruction"));
        format!(
            "  {}: {}\n      {}  ({config}, {size}, {})\n",
            finding.verdict,
            headline(finding),
            folder.display(),
            counted(*hits, "hit")
        )
    };
    format!("{}:\n{}", counted(findings.len() as u64, "finding"), findings.iter().map(entry).collect::<String>())
}

pub fn json(plan: &Plan, summary: &Summary) -> Value {
    let (tally, total) = (&summary.tally, summary.tally.total());
    let configuration = |(&(llvm, target, isel), counts)| {
        let llvm: &crate::compile::Llvm = &plan.matrix.llvms[llvm];
        json!({ "llvm": llvm.version().to_string(), "target": target, "isel": isel, "counts": counts })
    };
    json!({
        "kernels": tally.kernels,
        "compiles": total.compiles,
        "compared": total.compared,
        "inconclusive": total.inconclusive,
        "findings": findings_json(&summary.findings),
        "seed": plan.seed,
        "seconds": summary.elapsed.as_secs_f64(),
        "lanes": total.lanes,
        "configurations": tally.by_config.iter().map(configuration).collect::<Vec<_>>(),
        "inconclusive_reasons": tally.inconclusive_reasons,
        "avoided": summary.avoided,
        "job_seconds": {
            "testing": tally.testing.as_secs_f64(),
            "new_bugs": tally.on_new_bugs.as_secs_f64(),
            "repeats": tally.on_repeats.as_secs_f64(),
        },
    })
}

pub fn findings_json(findings: &[(Finding, PathBuf, u64)]) -> Value {
    let entry = |(finding, folder, hits): &(Finding, PathBuf, u64)| {
        json!({
            "id": finding.signature.id,
            "verdict": finding.verdict,
            "path": folder.to_string_lossy(),
            "title": finding.signature.title,
            "reduction": finding.reduction,
            "hits": hits,
        })
    };
    findings.iter().map(entry).collect()
}
