//! A campaign's live line on standard error: redrawn on a terminal, and repeated now and then in a log.

use super::{counted, headline};
use crate::campaign::{Plan, Summary};
use crate::compile::Llvm;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use std::collections::BTreeSet;
use std::time::Duration;

const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    /// Held back until the campaign is under way, so that an error in setting it up stands alone.
    banner: Option<String>,
    bar: ProgressBar,
    logged: Duration,
    announced: BTreeSet<String>,
}

impl Progress {
    pub fn new(plan: &Plan) -> Progress {
        let llvms: Vec<String> = plan.matrix.llvms.iter().map(Llvm::description).collect();
        let banner = Some(format!("testing {} with seed {}", llvms.join(" and "), plan.seed));
        let style = ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
        Progress {
            banner,
            bar: ProgressBar::no_length().with_style(style),
            logged: Duration::ZERO,
            announced: BTreeSet::new(),
        }
    }

    pub fn update(&mut self, summary: &Summary) {
        self.banner.take().into_iter().for_each(|banner| eprintln!("{banner}"));
        for (finding, ..) in &summary.findings {
            if self.announced.insert(finding.signature.id.clone()) {
                self.bar.suspend(|| eprintln!("found {}: {}", finding.signature.id, headline(finding)));
            }
        }
        let total = summary.tally.total();
        let line = format!(
            "{:>4} s  {}  {:.0} compiles/s  {} compared  {} inconclusive  {}",
            summary.elapsed.as_secs(),
            counted(summary.tally.kernels, "kernel"),
            total.compiles as f64 / summary.elapsed.as_secs_f64(),
            HumanCount(total.compared),
            HumanCount(total.inconclusive),
            counted(summary.findings.len() as u64, "finding"),
        );
        if !self.bar.is_hidden() {
            self.bar.set_message(line);
        } else if summary.elapsed >= self.logged + LOG_INTERVAL {
            self.logged = summary.elapsed;
            eprintln!("{line}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
