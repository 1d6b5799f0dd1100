//! Finds the branches after which a wave's clock is no longer known.
//!
//! Sleeps and clock reads ignore which lanes are active, so under divergent control the machine may run them when
//! no lane does. That also holds past a uniform branch that encloses the divergent one, since LLVM may merge the two.

use crate::ir::cfg::Cfg;
use crate::ir::uniformity::Uniformity;
use crate::ir::{BlockId, Function, FunctionId, Intrinsic, Kernel, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Timed {
    No,
    Uniformly,
    Divergently,
}

/// For each function.
pub struct Timing(Vec<Timed>);

impl Timing {
    pub fn new(kernel: &Kernel, analyses: &[(Cfg, Uniformity)]) -> Timing {
        let mut timing = Timing(vec![Timed::No; analyses.len()]);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, (function, (cfg, uniformity))) in kernel.functions.iter().zip(analyses).enumerate().rev() {
                let timed = cfg.order().iter().map(|&block| timing.of_block(function, uniformity, block)).max();
                let timed = timed.unwrap_or(Timed::No);
                changed |= std::mem::replace(&mut timing.0[index], timed) != timed && analyses.len() > 1;
            }
        }
        timing
    }

    pub fn is_timed(&self, function: FunctionId) -> bool {
        self.0[function.index()] != Timed::No
    }

    /// For each block, whether its branch controls a sleep or a clock read under divergent control.
    pub fn unsettling_branches(&self, function: &Function, cfg: &Cfg, uniformity: &Uniformity) -> Vec<bool> {
        let loose: Vec<bool> = function
            .block_ids()
            .map(|block| self.of_block(function, uniformity, block) == Timed::Divergently)
            .collect();
        let has_any = loose.contains(&true);
        function
            .block_ids()
            .map(|branch| has_any && cfg.controlled_by(branch).iter().any(|b| loose[b.index()]))
            .collect()
    }

    fn of_block(&self, function: &Function, uniformity: &Uniformity, block: BlockId) -> Timed {
        use Intrinsic::*;
        let timed = function.blocks[block.index()].instructions.iter().map(|instruction| match instruction.op {
            Op::Intrinsic(ReadCycleCounter | ReadSteadyCounter | SMemtime | SMemrealtime | SSleep) => Timed::Uniformly,
            Op::Call(callee) => self.0[callee.index()],
            Op::CallIndirect if self.0[1..].iter().any(|&timed| timed != Timed::No) => Timed::Divergently,
            _ => Timed::No,
        });
        match timed.max().unwrap_or(Timed::No) {
            Timed::Uniformly if !uniformity.has_uniform_control(block) => Timed::Divergently,
            timed => timed,
        }
    }
}
