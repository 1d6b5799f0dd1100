//! Which values and which control flow are the same for all lanes of a wave.
//!
//! The analysis errs on one side: "uniform" means that every supported LLVM treats it so, even after it has
//! expanded instructions, removed empty blocks and structurized the function. All else only *may* be divergent.
//! A callee is analysed as if the whole wave called it.

use super::cfg::Cfg;
use super::{
    BinaryOp, BlockId, CastOp, Function, FunctionId, Instruction, Intrinsic, IntrinsicKind, Kernel, Op, Operand,
    Scalar, Space, ValueId,
};

#[derive(Clone, Debug)]
pub struct Uniformity {
    values: Vec<ValueFacts>,
    blocks: Vec<BlockFacts>,
}

#[derive(Clone, Copy, Debug, Default)]
struct ValueFacts {
    divergent: bool,
    leaves_divergent_loop: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct BlockFacts {
    divergent_condition: bool,
    divergent_branch: bool,
    divergent_control: bool,
    join: bool,
    divergent_phis: bool,
    loose: bool,
}

impl Uniformity {
    /// `cfg` is that of the function.
    pub fn new(kernel: &Kernel, function: FunctionId, cfg: &Cfg) -> Uniformity {
        let is_entry = function == FunctionId(0);
        let function = &kernel.functions[function.index()];
        let mut values = vec![ValueFacts::default(); function.types.len()];
        values[..function.parameters.len()].iter_mut().for_each(|parameter| parameter.divergent = !is_entry);
        let mut home = vec![BlockId(0); function.types.len()];
        for (id, block) in function.block_ids().zip(&function.blocks) {
            block.instructions.iter().for_each(|instruction| home[instruction.id.index()] = id);
        }
        let mut analysis = Analysis {
            function,
            cfg,
            home,
            facts: Uniformity { values, blocks: vec![BlockFacts::default(); function.blocks.len()] },
            splits: function.blocks.iter().map(|b| b.instructions.iter().any(|i| may_branch(function, i))).collect(),
            divergent_exit: vec![false; cfg.cycles().len()],
            calm: cfg.order().iter().map(|&b| (b, cfg.controlled_by(b))).filter(|(_, r)| !r.is_empty()).collect(),
        };
        while analysis.propagate_values() | analysis.entangle() {}
        analysis.facts
    }

    /// Where the value is defined. A use after a divergent loop may still be divergent.
    pub fn is_uniform(&self, operand: &Operand) -> bool {
        operand.value().is_none_or(|value| !self.values[value.index()].divergent)
    }

    /// Whether the value is used outside a loop that lanes may leave in different iterations.
    pub fn leaves_divergent_loop(&self, value: ValueId) -> bool {
        self.values[value.index()].leaves_divergent_loop
    }

    /// Whether the block ends in a branch on a value that may be divergent.
    pub fn has_divergent_condition(&self, block: BlockId) -> bool {
        self.blocks[block.index()].divergent_condition
    }

    /// Whether the wave runs the block with all of its lanes, and exactly when the IR says.
    pub fn has_uniform_control(&self, block: BlockId) -> bool {
        !self.blocks[block.index()].divergent_control
    }

    /// Whether lanes that a divergent condition parted may enter the block by different edges.
    pub fn is_divergent_join(&self, block: BlockId) -> bool {
        self.blocks[block.index()].join
    }

    /// Whether it is certain which lanes run the block together. It is not where parted lanes may meet before
    /// their branch's post-dominator, nor in an irreducible cycle under divergent control.
    pub fn has_certain_convergence(&self, block: BlockId) -> bool {
        !self.blocks[block.index()].loose
    }
}

struct Analysis<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    /// The block that defines each value.
    home: Vec<BlockId>,
    facts: Uniformity,
    /// Blocks in which, or at whose end, the compiled code may branch divergently.
    splits: Vec<bool>,
    /// For each cycle.
    divergent_exit: Vec<bool>,
    /// The branches that so far control no splitting block, with the blocks that they control.
    calm: Vec<(BlockId, Vec<BlockId>)>,
}

impl Analysis<'_> {
    /// One pass over the function. Returns whether it found more divergence.
    fn propagate_values(&mut self) -> bool {
        let mut changed = false;
        for &id in self.cfg.order() {
            let block = &self.function.blocks[id.index()];
            for instruction in &block.instructions {
                let mut inherited = false;
                instruction.operands.iter().for_each(|operand| inherited |= self.is_divergent_use(operand, id));
                let divergent = match instruction.op {
                    Op::Phi(_) => inherited || self.facts.blocks[id.index()].divergent_phis,
                    _ => fixed_divergence(self.function, instruction).unwrap_or(inherited),
                };
                changed |= divergent && set(&mut self.facts.values[instruction.id.index()].divergent);
            }
            let divergent = block.terminator.operand().is_some_and(|operand| self.is_divergent_use(operand, id));
            if divergent
                && self.cfg.successors(id).len() > 1
                && set(&mut self.facts.blocks[id.index()].divergent_condition)
            {
                self.diverge(id);
                changed = true;
            }
        }
        changed
    }

    fn is_divergent_use(&mut self, operand: &Operand, user: BlockId) -> bool {
        let Some(value) = operand.value() else { return false };
        let around = self.cfg.cycles_around(self.home[value.index()]);
        let leaves = around.take_while(|&cycle| !self.cfg.cycle_contains(cycle, user)).any(|c| self.divergent_exit[c]);
        let facts = &mut self.facts.values[value.index()];
        facts.leaves_divergent_loop |= leaves;
        facts.divergent || leaves
    }

    /// Records what follows if the compiled code treats a branch as divergent.
    fn diverge(&mut self, branch: BlockId) {
        let cfg = self.cfg;
        self.splits[branch.index()] = true;
        self.facts.blocks[branch.index()].divergent_branch = true;
        let parts_lanes = self.facts.has_divergent_condition(branch);
        let end = cfg.immediate_post_dominator(branch);
        let mut arms_reaching = vec![0u32; self.function.blocks.len()];
        for &arm in cfg.successors(branch) {
            cfg.reached_before(&[arm], end).iter().for_each(|block| arms_reaching[block.index()] += 1);
        }
        for &block in cfg.order() {
            let arms = arms_reaching[block.index()];
            let facts = &mut self.facts.blocks[block.index()];
            let is_join = (arms > 1 || Some(block) == end) && cfg.predecessors(block).len() > 1;
            let is_irreducible = || cfg.cycles_around(block).any(|cycle| !cfg.cycles()[cycle].is_reducible);
            facts.divergent_control |= arms > 0;
            facts.divergent_phis |= is_join;
            facts.join |= is_join && parts_lanes;
            facts.loose |= parts_lanes && (arms > 1 || arms > 0 && is_irreducible());
            if arms > 0 || Some(block) == end {
                let left = cfg.cycles_around(branch).take_while(|&cycle| !cfg.cycle_contains(cycle, block));
                left.for_each(|cycle| self.divergent_exit[cycle] = true);
            }
        }
    }

    /// The structurizer guards a second arm, and a loop's repetition, by a phi of which way the wave came. If a
    /// divergent branch joins at that phi, the guard is divergent though the original condition was not.
    /// Returns whether any branch was newly found to control a splitting block.
    fn entangle(&mut self) -> bool {
        let cfg = self.cfg;
        let holds_split = |(_, region): &mut (BlockId, Vec<BlockId>)| region.iter().any(|b| self.splits[b.index()]);
        let found: Vec<BlockId> = self.calm.extract_if(.., holds_split).map(|(branch, _)| branch).collect();
        for &branch in &found {
            let arms = cfg.successors(branch);
            match cfg.immediate_post_dominator(branch) {
                _ if self.facts.blocks[branch.index()].divergent_branch => {}
                // A branch with one arm keeps its own condition.
                Some(end) if arms.len() == 2 && arms.contains(&end) => {
                    self.facts.blocks[end.index()].divergent_phis |= cfg.predecessors(end).len() > 1;
                    for cycle in cfg.cycles_around(branch).take_while(|&cycle| !cfg.cycle_contains(cycle, end)) {
                        self.divergent_exit[cycle] |= !arms.contains(&cfg.cycles()[cycle].header);
                    }
                }
                _ => self.diverge(branch),
            }
        }
        !found.is_empty()
    }
}

/// Sets a flag, and returns whether it was clear.
fn set(flag: &mut bool) -> bool {
    !std::mem::replace(flag, true)
}

/// Whether the result is divergent, if that does not just follow from the operands.
fn fixed_divergence(function: &Function, instruction: &Instruction) -> Option<bool> {
    use Intrinsic::*;
    let space = || function.type_of(&instruction.operands[0]).space();
    match instruction.op {
        Op::Load(_) if matches!(space(), Some(Space::Private | Space::Flat)) => Some(true),
        // With a scratch base that differs between lanes, so does the flat address.
        Op::Cast(CastOp::AddrSpaceCast) if space() == Some(Space::Private) => Some(true),
        Op::AtomicRmw(..) | Op::CmpXchg { .. } | Op::Call(_) | Op::CallIndirect | Op::CallExternal(_) => Some(true),
        Op::Intrinsic(Readfirstlane | Readlane | Ballot | AmdgcnIcmp | AmdgcnFcmp) => Some(false),
        Op::Intrinsic(intrinsic) => {
            matches!(intrinsic.kind(), IntrinsicKind::LaneId | IntrinsicKind::CrossLane).then_some(true)
        }
        _ => None,
    }
}

/// Whether LLVM may expand or inline the instruction into branches before it structurizes the function.
fn may_branch(function: &Function, instruction: &Instruction) -> bool {
    use {BinaryOp::*, CastOp::*, Intrinsic::*};
    let bits = |ty: &super::Type| ty.scalar().map_or(0, Scalar::bits);
    let widest = || bits(&function.types[instruction.id.index()]).max(bits(function.type_of(&instruction.operands[0])));
    match instruction.op {
        Op::AtomicRmw(..) | Op::CmpXchg { .. } | Op::Call(_) | Op::CallIndirect | Op::CallExternal(_) => true,
        Op::Intrinsic(Memcpy | MemcpyInline | Memmove | Memset | MemsetInline) | Op::Binary(FRem) => true,
        Op::Binary(UDiv | SDiv | URem | SRem) => widest() > 32,
        Op::Cast(FpToUi | FpToSi | UiToFp | SiToFp) | Op::Intrinsic(FptosiSat | FptouiSat) => widest() > 64,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::cfg::tests::graph;
    use crate::ir::{Terminator, Type};

    /// A graph in which the listed blocks branch on the lane's id.
    fn branching(edges: &[&[u32]], divergent: &[usize]) -> Function {
        let mut function = graph(edges);
        let lane = function.append(BlockId(0), Op::Intrinsic(Intrinsic::WorkitemIdX), vec![], Type::I32).result();
        divergent.iter().for_each(|&block| *function.blocks[block].terminator.operand_mut().unwrap() = lane.clone());
        function
    }

    fn analyse(function: Function) -> Uniformity {
        let cfg = Cfg::new(&function);
        Uniformity::new(&Kernel { functions: vec![function], globals: vec![] }, FunctionId(0), &cfg)
    }

    fn blocks_where(facts: &Uniformity, test: impl Fn(&Uniformity, BlockId) -> bool) -> Vec<u32> {
        (0..facts.blocks.len() as u32).filter(|&block| test(facts, BlockId(block))).collect()
    }

    #[test]
    fn a_uniform_loop_round_a_divergent_branch_stays_uniform() {
        let facts = analyse(branching(&[&[1], &[2, 3], &[3], &[1, 4], &[]], &[1]));
        assert_eq!(blocks_where(&facts, Uniformity::has_uniform_control), [0, 1, 3, 4]);
        assert_eq!(blocks_where(&facts, Uniformity::is_divergent_join), [3]);
    }

    #[test]
    fn the_arm_beside_a_divergent_branch_is_not_uniform() {
        let edges: &[&[u32]] = &[&[1, 3], &[2, 4], &[4], &[4], &[]];
        assert_eq!(blocks_where(&analyse(branching(edges, &[1])), Uniformity::has_uniform_control), [0, 4]);
        assert_eq!(blocks_where(&analyse(branching(edges, &[])), Uniformity::has_uniform_control), [0, 1, 2, 3, 4]);
    }

    #[test]
    fn convergence_is_uncertain_before_the_post_dominator() {
        let short_circuit = analyse(branching(&[&[1, 2], &[2, 3], &[3], &[]], &[0]));
        assert_eq!(blocks_where(&short_circuit, Uniformity::has_certain_convergence), [0, 1, 3]);
        let break_arm = analyse(branching(&[&[1], &[2, 3], &[1, 4], &[4], &[]], &[1]));
        assert_eq!(blocks_where(&break_arm, Uniformity::has_certain_convergence), [0, 1, 2, 4]);
    }

    #[test]
    fn a_uniform_value_is_divergent_after_a_divergent_loop() {
        let mut function = branching(&[&[1], &[1, 2], &[3, 4], &[4], &[]], &[1]);
        let time = function.append(BlockId(1), Op::Intrinsic(Intrinsic::ReadCycleCounter), vec![], Type::I64).id;
        let Terminator::Switch { value, .. } = &mut function.blocks[2].terminator else { panic!() };
        *value = Operand::Value(time);
        let facts = analyse(function);
        assert!(facts.is_uniform(&Operand::Value(time)) && facts.leaves_divergent_loop(time));
        assert_eq!(blocks_where(&facts, Uniformity::has_divergent_condition), [1, 2]);
    }
}
