//! The closing summary of a campaign.

use super::{counted, headline, table};
use crate::campaign::{CorpusCounts, Plan, Summary};
use crate::compile::{BlockCount, BlockTotals};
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
    let mut rows = vec![
        ["configuration", "compiles", "compared", "inconclusive", "failed", "steered", "not for this target"]
            .map(String::from)
            .to_vec(),
    ];
    for (&(llvm, target, isel), counts) in &tally.by_config {
        let numbers =
            [counts.compiles, counts.compared, counts.inconclusive, counts.failed, counts.steered, counts.unsuited];
        let name = format!("LLVM {} {target} {isel}", plan.matrix.llvms[llvm].version());
        rows.push([name].into_iter().chain(numbers.map(|number| HumanCount(number).to_string())).collect());
    }
    text += &table(&rows);
    text += &reach(plan, summary);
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

fn reach(plan: &Plan, Summary { reach, corpus, .. }: &Summary) -> String {
    let share = |count: BlockCount| format!("{} of {}", HumanCount(count.seen as u64), HumanCount(count.armed as u64));
    let mut text = "\nReached:\n".to_owned();
    for (llvm, blocks) in plan.matrix.llvms.iter().zip(&reach.blocks) {
        text += &match blocks {
            Ok(BlockTotals { backend: Some(backend), .. }) => {
                format!("  {} blocks of LLVM {}'s AMDGPU backend\n", share(*backend), llvm.version())
            }
            Ok(BlockTotals { all, .. }) => format!("  {} blocks of all of LLVM {}\n", share(*all), llvm.version()),
            Err(reason) => format!("  an unknown part of LLVM {}: {reason}\n", llvm.version()),
        };
    }
    let instructions = reach
        .instructions
        .iter()
        .map(|(target, (missed, reached))| format!("{reached} of {} on {target}", reached + missed.len()));
    text +=
        &format!("  modelled instructions: {} (--json names the rest)\n", instructions.collect::<Vec<_>>().join(", "));
    text += &match reach.features_never_used.as_slice() {
        [] => "  every feature of the generator\n".to_owned(),
        unused => format!("  every feature of the generator but {}\n", unused.join(", ")),
    };
    if plan.feedback {
        let CorpusCounts { size, added, removed, mutants, replayed, skipped_files, files_left_to_replay } = corpus;
        text += &format!("\nCorpus: {size} kernels ({added} added, {removed} removed); {mutants} mutants tested");
        if replayed + skipped_files + files_left_to_replay > 0 {
            text += &format!(
                "; {replayed} kernels replayed, {skipped_files} files unusable, {files_left_to_replay} not yet read"
            );
        }
        text.push('\n');
    }
    text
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
    let count = |count: BlockCount| json!({ "seen": count.seen, "of": count.armed });
    let blocks = |totals: &Result<BlockTotals, String>| match totals {
        Ok(totals) => json!({ "all": count(totals.all), "backend": totals.backend.map(count) }),
        Err(reason) => json!({ "unavailable": reason }),
    };
    let never_reached =
        summary.reach.instructions.iter().map(|(target, (missed, _))| (target.to_string(), json!(missed)));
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
        "coverage": {
            "blocks": summary.reach.blocks.iter().map(blocks).collect::<Vec<_>>(),
            "functions_never_entered": summary.reach.functions_never_entered,
            "forms": summary.reach.forms,
            "instructions_never_reached": never_reached.collect::<serde_json::Map<_, _>>(),
            "features_never_used": summary.reach.features_never_used,
        },
        "corpus": summary.corpus,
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
