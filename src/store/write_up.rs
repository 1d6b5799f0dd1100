//! `report.md`: a finding as a maintainer wants to read it.

use super::{KERNEL_FILE, lit};
use crate::ir::print;
use crate::oracle::{Defect, FailedRun, Mismatch};
use crate::triage::{Blame, Dossier, Listing, Reduction};
use std::fmt::{self, Write};

/// Longer text is left to the files beside the report.
const MOST_LINES: usize = 80;

pub(super) fn markdown(dossier: &Dossier) -> String {
    let mut text = String::new();
    write(&mut text, dossier).expect("writing to a string cannot fail");
    text
}

fn write(out: &mut String, dossier: &Dossier) -> fmt::Result {
    let Dossier { signature, failing, llvm, config, .. } = dossier;
    writeln!(out, "# AMDGPU: {}\n", code(&signature.title))?;
    write!(out, "A fuzzer, wavesmith, produced this report.")?;
    if failing.defect.run().is_some() {
        write!(
            out,
            " The machine code ran in its emulator and not on a GPU; the expected values come from its interpreter of the IR."
        )?;
    }
    writeln!(out, "\n\n- LLVM {llvm}, `{config}`\n- Verdict: `{}`", failing.defect.verdict())?;
    writeln!(out, "- {}\n", state(dossier))?;
    writeln!(out, "## To reproduce\n\n{}", fenced("sh", &lit::command(dossier, KERNEL_FILE)))?;
    writeln!(out, "The `LAUNCH` and `ARG` comments give the input; `wavesmith check` on this folder runs it again.\n")?;
    writeln!(out, "{}", fenced("llvm", &print::case(&failing.case, llvm.major)))?;
    writeln!(out, "## What goes wrong\n")?;
    match &failing.defect {
        Defect::WrongResult { mismatch, run } => {
            differences(out, mismatch)?;
            evidence(out, run, "The first wrong value is stored by")?;
        }
        Defect::IllegalExecution { rule, detail, run } => {
            writeln!(out, "The code breaks a rule of the machine: {rule} ({}).\n", code(detail))?;
            evidence(out, run, "The instruction is")?;
        }
        Defect::DebugInfoChangesCode => writeln!(out, "The machine code differs with and without debug info.\n")?,
        Defect::Compiler(failure) => writeln!(out, "{}", fenced("text", &failure.message))?,
    }
    if let Some(bad) = &dossier.bad {
        assembly(out, bad, dossier.good.as_ref())?;
    }
    dossier.blame.iter().try_for_each(|it| blame(out, it))
}

fn state(dossier: &Dossier) -> String {
    let (from, to) = (dossier.original.kernel.size(), dossier.failing.case.kernel.size());
    match dossier.reduction {
        Reduction::Reduced => format!("Reduced from {from} instructions (`original.ll`) to {to}"),
        Reduction::Interrupted => {
            format!("Partly reduced, from {from} instructions to {to}; `wavesmith reduce` finishes it")
        }
        Reduction::Unreduced => {
            "Not reduced, and it may stand for several bugs; `wavesmith reduce` reduces it".to_owned()
        }
        Reduction::Flaky => "Flaky: it did not fail again when compiled alone".to_owned(),
    }
}

fn differences(out: &mut String, mismatch: &Mismatch) -> fmt::Result {
    writeln!(out, "| Where | Expected | Actual |\n|---|---|---|")?;
    for difference in &mismatch.differences {
        let cells =
            [&difference.location, &difference.expected, &difference.actual].map(|cell| code(cell).replace('|', "\\|"));
        writeln!(out, "| {} |", cells.join(" | "))?;
    }
    match mismatch.count - mismatch.differences.len() {
        0 => writeln!(out),
        more => writeln!(out, "\n{more} more differ.\n"),
    }
}

fn evidence(out: &mut String, run: &FailedRun, lead: &str) -> fmt::Result {
    if let Some(instruction) = &run.instruction {
        let lane = instruction.lane.map(|lane| format!(", lane {lane}")).unwrap_or_default();
        writeln!(
            out,
            "{lead} {} at {:#x}, in wave {}{lane}.\n",
            code(&instruction.text),
            instruction.offset,
            instruction.wave
        )?;
    }
    let Some(approximation) = &run.approximation else {
        return writeln!(out, "The verdict rests on no approximate instruction.\n");
    };
    let outcome = |fails| if fails { "still wrong" } else { "right" };
    writeln!(
        out,
        "The code runs {}, which the hardware only approximates; the emulator rounds correctly. With results one ulp lower the outcome is {}, and one ulp higher it is {}.\n",
        code(&approximation.instructions.join(", ")),
        outcome(approximation.fails_one_ulp_lower),
        outcome(approximation.fails_one_ulp_higher),
    )
}

fn assembly(out: &mut String, bad: &Listing, good: Option<&Listing>) -> fmt::Result {
    let lines =
        |listing: &Listing| lit::instructions(&listing.text).map(|line| format!("{line}\n")).collect::<String>();
    let Some(good) = good else { return writeln!(out, "## The code\n\n{}", fenced("asm", &lines(bad))) };
    writeln!(out, "## The code\n\n`-` is `good.s` ({}), and `+` is `bad.s`.\n", good.origin)?;
    let (good, bad) = (lines(good), lines(bad));
    let diff = similar::TextDiff::from_lines(&good, &bad);
    writeln!(out, "{}", fenced("diff", &diff.unified_diff().context_radius(8).to_string()))
}

fn blame(out: &mut String, blame: &Blame) -> fmt::Result {
    writeln!(out, "## Blame\n")?;
    blame
        .stand_in
        .iter()
        .try_for_each(|library| writeln!(out, "Measured with {}, which fails in the same way.\n", code(library)))?;
    match &blame.pass {
        Some(pass) => {
            writeln!(out, "It first fails when {} runs (`-opt-bisect-limit={}`).\n", code(&pass.name), pass.limit)?
        }
        None => writeln!(out, "`-opt-bisect-limit` names no pass: the failure needs no optional one.\n")?,
    }
    writeln!(out, "| Configuration | O0 | O1 | O2 | O3 |\n|---|---|---|---|---|")?;
    let cell = |verdict, same| if same { format!("**{verdict}**") } else { format!("{verdict}") };
    for row in blame.configurations.chunk_by(|a, b| (a.on.target, a.on.isel) == (b.on.target, b.on.isel)) {
        let cells: Vec<String> = row.iter().map(|trial| cell(trial.verdict, trial.same)).collect();
        writeln!(out, "| {} {} | {} |", row[0].on.target, row[0].on.isel, cells.join(" | "))?;
    }
    if !blame.releases.is_empty() {
        writeln!(out, "\n| Installed LLVM | Verdict |\n|---|---|")?;
    }
    blame.releases.iter().try_for_each(|trial| writeln!(out, "| {} | {} |", trial.on, cell(trial.verdict, trial.same)))
}

/// More backticks than the text has in a row, so that it stays text.
fn backticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|character| character != '`').map(|run| run.len() + 1).max().unwrap_or(0).max(least))
}

fn code(text: &str) -> String {
    let (ticks, padding) = (backticks(text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{padding}{}{padding}{ticks}", text.replace('\n', " "))
}

fn fenced(language: &str, text: &str) -> String {
    let fence = backticks(text, 3);
    let mut lines: Vec<&str> = text.trim().lines().take(MOST_LINES + 1).collect();
    if let Some(last) = lines.get_mut(MOST_LINES) {
        *last = "...";
    }
    format!("{fence}{language}\n{}\n{fence}\n", lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compiler_message_cannot_leave_its_quotes() {
        assert_eq!(code("a `b` <i>\n# c"), "`` a `b` <i> # c ``");
        assert_eq!(fenced("text", "```\n<script>"), "````text\n```\n<script>\n````\n");
    }
}
