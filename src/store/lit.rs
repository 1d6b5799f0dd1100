//! Kernels as files: with launch comments for wavesmith, and RUN lines for lit.

use crate::compile::FailureKind;
use crate::ir::print;
use crate::triage::{Dossier, Reduction};
use std::fmt::Write;

/// The stock tools that compile `file` as the finding was compiled.
pub(super) fn command(dossier: &Dossier, file: &str) -> String {
    // A pipeline's angle brackets would be redirections.
    let quote = |word: String| if word.contains('<') { format!("'{word}'") } else { word };
    let mut llc = dossier.config.llc_arguments(dossier.spelling);
    if dossier.failing.defect.failure().is_some_and(|failure| failure.kind == FailureKind::MachineVerifier) {
        llc.push("-verify-machineinstrs".to_owned());
    }
    match dossier.config.opt_arguments(dossier.spelling) {
        Some(opt) => {
            format!("opt {} < {file} | llc {}", opt.into_iter().map(quote).collect::<Vec<_>>().join(" "), llc.join(" "))
        }
        None => format!("llc {} < {file}", llc.join(" ")),
    }
}

/// A crash's test passes once the bug is fixed. Wrong code's records that code, as a test that is committed ahead
/// of its fix does.
pub(super) fn test(dossier: &Dossier) -> String {
    let mut text = format!("; RUN: {} | FileCheck %s\n\n", command(dossier, "%s"));
    let _ = writeln!(
        text,
        "; Found by the wavesmith fuzzer in LLVM {}: {}",
        dossier.llvm,
        one_line(&dossier.signature.title)
    );
    let name = &dossier.failing.case.kernel.entry().name;
    let wrong_code = dossier
        .bad
        .as_ref()
        .filter(|_| dossier.failing.defect.run().is_some() && dossier.reduction == Reduction::Reduced);
    let lines: Vec<&str> = match wrong_code {
        Some(listing) => {
            text.push_str("; FIXME: The checks show the wrong code.\n");
            let body = listing.text.split_once(&format!("\n{name}:")).map_or("", |(_, body)| body);
            instructions(body.split(".Lfunc_end").next().unwrap_or(body)).filter(|line| !line.ends_with(':')).collect()
        }
        None => Vec::new(),
    };
    let _ = writeln!(text, "\n; CHECK-LABEL: {{{{^}}}}{name}:");
    text.extend(lines.iter().map(|line| format!("; CHECK: {line}\n")));
    format!("{text}\n{}", print::case(&dossier.failing.case, dossier.llvm.major))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The instructions and branch labels of an assembly listing, without directives, metadata and comments.
pub fn instructions(assembly: &str) -> impl Iterator<Item = &str> {
    let code = assembly.split(".amdgpu_metadata").next().unwrap_or(assembly);
    code.lines().filter_map(|line| {
        let text = line.split(';').next()?.trim();
        let is_instruction = line.starts_with('\t') && text.starts_with(|first: char| first.is_ascii_lowercase());
        (is_instruction || text.starts_with(".LBB")).then_some(text)
    })
}
