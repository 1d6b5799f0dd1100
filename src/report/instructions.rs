//! The manual's page on which instructions the emulator models.

use crate::amdgpu::emulate::{Fidelity, opcode_fidelities};
use crate::amdgpu::isa::ISAS;
use std::collections::BTreeSet;

const INTRODUCTION: &str = "\
# Instructions

What the emulator does with each opcode that the decoder knows. An approximate instruction gives the correctly
rounded result, where hardware may be off by an ulp, and a finding that ran one says so. One that is not modelled makes
the run `inconclusive`; so do image, export, interpolation and typed buffer instructions.

This page is generated from the opcode tables: `UPDATE_DOCS=1 cargo test instructions_page`.
";

pub fn page() -> String {
    let mut page = INTRODUCTION.to_owned();
    for isa in &ISAS {
        page += &format!("\n## {}\n", isa.name);
        for (fidelity, heading) in [
            (Fidelity::Approximate, "Approximate"),
            (Fidelity::NotModelled, "Not modelled"),
            (Fidelity::Exact, "Exact"),
        ] {
            let opcodes = opcode_fidelities(isa).filter(|row| row.1 == fidelity);
            let names: BTreeSet<String> = opcodes.map(|(opcode, _)| format!("`{}`", opcode.mnemonic)).collect();
            page +=
                &format!("\n### {heading} ({})\n\n{}\n", names.len(), names.into_iter().collect::<Vec<_>>().join(" "));
        }
    }
    page
}

#[cfg(test)]
mod tests {
    #[test]
    fn instructions_page_is_current() {
        let (path, page) = (concat!(env!("CARGO_MANIFEST_DIR"), "/docs/instructions.md"), super::page());
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, &page).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == page, "run `UPDATE_DOCS=1 cargo test instructions_page`");
    }
}
