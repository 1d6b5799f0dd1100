//! Results in the forms that people and programs read.

pub mod campaign;
pub mod check;
pub mod instructions;
pub mod progress;
pub mod run;

use crate::store::Finding;
use crate::triage::Reduction;

/// A finding's title, marked if it is not finished.
fn headline(finding: &Finding) -> String {
    let mark = match finding.reduction {
        Reduction::Reduced => "",
        Reduction::Interrupted => " [partly reduced]",
        Reduction::Unreduced => " [not reduced]",
        Reduction::Flaky => " [flaky]",
    };
    format!("{}{mark}", finding.signature.title)
}

/// Left-aligned columns, two spaces apart.
fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<String> = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}
