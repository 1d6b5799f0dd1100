//! The control-flow graph of a function: order, dominators, post-dominators and cycles.
//!
//! Blocks that the entry cannot reach are in no order, no cycle and no list of predecessors.

use super::{BlockId, Function};
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Cfg {
    successors: Vec<Vec<BlockId>>,
    predecessors: Vec<Vec<BlockId>>,
    order: Vec<BlockId>,
    position: Vec<Option<usize>>,
    dominator: Vec<Option<usize>>,
    /// The index past the last block stands for leaving the function.
    post_dominator: Vec<Option<usize>>,
    cycles: Vec<Cycle>,
    innermost: Vec<Option<usize>>,
}

/// A strongly connected set of blocks. Its child cycles are those that remain without its header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cycle {
    pub header: BlockId,
    /// Its blocks, as positions in `Cfg::order`. The header is the first.
    pub span: Range<usize>,
    /// An index into `Cfg::cycles`.
    pub parent: Option<usize>,
    /// Whether the header is its only entry, which makes it a natural loop.
    pub is_reducible: bool,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let mut listed_by = vec![usize::MAX; count];
        let mut successors = Vec::with_capacity(count);
        for (index, block) in function.blocks.iter().enumerate() {
            let mut targets = block.terminator.successors();
            targets.retain(|target| std::mem::replace(&mut listed_by[target.index()], index) != index);
            successors.push(targets);
        }
        let depth_first = reverse_post_order(&successors, BlockId(0));
        let mut predecessors = vec![Vec::new(); count];
        for &block in &depth_first {
            for target in &successors[block.index()] {
                predecessors[target.index()].push(block);
            }
        }
        let mut cfg = Cfg {
            dominator: immediate_dominators(&depth_first, &predecessors),
            post_dominator: immediate_post_dominators(&depth_first, &successors, &predecessors),
            successors,
            predecessors,
            order: Vec::with_capacity(count),
            position: vec![None; count],
            cycles: Vec::new(),
            innermost: vec![None; count],
        };
        cfg.nest(depth_first);
        cfg
    }

    /// Each successor once.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block.index()]
    }

    /// Each reachable predecessor once.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }

    /// A reverse post-order in which each cycle's blocks are adjacent. Only edges to a header lead backwards.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// The block's index in `order`.
    pub fn position(&self, block: BlockId) -> Option<usize> {
        self.position[block.index()]
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.position(block).is_some()
    }

    pub fn immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.dominator[block.index()].map(|index| BlockId(index as u32))
    }

    /// `None` if the paths from the block meet only by leaving the function, or never leave it.
    pub fn immediate_post_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.post_dominator[block.index()].filter(|&index| index < self.successors.len()).map(|i| BlockId(i as u32))
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        std::iter::successors(Some(below), |&block| self.immediate_dominator(block)).any(|block| block == above)
    }

    /// A block post-dominates itself.
    pub fn post_dominates(&self, later: BlockId, earlier: BlockId) -> bool {
        std::iter::successors(Some(earlier), |&block| self.immediate_post_dominator(block)).any(|block| block == later)
    }

    /// A cycle is listed before those inside it.
    pub fn cycles(&self) -> &[Cycle] {
        &self.cycles
    }

    /// The indices of the cycles that hold the block, from the innermost outwards.
    pub fn cycles_around(&self, block: BlockId) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost[block.index()], |&cycle| self.cycles[cycle].parent)
    }

    pub fn cycle_contains(&self, cycle: usize, block: BlockId) -> bool {
        self.position(block).is_some_and(|position| self.cycles[cycle].span.contains(&position))
    }

    /// The blocks whose execution a branch decides, directly or through other branches: those after it
    /// and before its immediate post-dominator. A loop's exit test controls itself.
    pub fn controlled_by(&self, branch: BlockId) -> Vec<BlockId> {
        match self.successors(branch) {
            [] | [_] => Vec::new(),
            arms => self.reached_before(arms, self.immediate_post_dominator(branch)),
        }
    }

    /// The blocks on paths from `starts` that have not passed `end`.
    pub fn reached_before(&self, starts: &[BlockId], end: Option<BlockId>) -> Vec<BlockId> {
        let mut seen = vec![false; self.successors.len()];
        let mut is_new = |block: &BlockId| Some(*block) != end && !std::mem::replace(&mut seen[block.index()], true);
        let mut reached: Vec<BlockId> = starts.iter().copied().filter(&mut is_new).collect();
        let mut next = 0;
        while let Some(&block) = reached.get(next) {
            reached.extend(self.successors(block).iter().copied().filter(&mut is_new));
            next += 1;
        }
        reached
    }

    /// Splits the graph into strongly connected components, and each of those again without its header.
    fn nest(&mut self, depth_first: Vec<BlockId>) {
        let mut rank = vec![0; self.successors.len()];
        depth_first.iter().enumerate().for_each(|(index, block)| rank[block.index()] = index);
        let mut levels = vec![(None, depth_first.into_iter())];
        while let Some((parent, blocks)) = levels.last_mut() {
            let parent: Option<usize> = *parent;
            let Some(first) = blocks.find(|block| self.position[block.index()].is_none()) else {
                levels.pop();
                continue;
            };
            let start = self.order.len();
            self.position[first.index()] = Some(start);
            self.order.push(first);

            // As in Kosaraju's algorithm, the unplaced blocks that reach the first one are its component.
            let cycle = self.cycles.len();
            let mut members = vec![first];
            let mut next = 0;
            while let Some(&block) = members.get(next) {
                for &before in &self.predecessors[block.index()] {
                    if self.position[before.index()].is_none() && self.innermost[before.index()] == parent {
                        self.innermost[before.index()] = Some(cycle);
                        members.push(before);
                    }
                }
                next += 1;
            }
            if members.len() > 1 || self.successors(first).contains(&first) {
                self.innermost[first.index()] = Some(cycle);
                let is_inside = |block: &BlockId| self.innermost[block.index()] == Some(cycle);
                let is_reducible = members[1..].iter().all(|&block| self.predecessors(block).iter().all(is_inside));
                self.cycles.push(Cycle { header: first, span: start..start + members.len(), parent, is_reducible });
                members.sort_by_key(|block| rank[block.index()]);
                levels.push((Some(cycle), members.into_iter()));
            }
        }
    }
}

/// Of two arms, the first comes first.
fn reverse_post_order(successors: &[Vec<BlockId>], root: BlockId) -> Vec<BlockId> {
    let mut seen = vec![false; successors.len()];
    seen[root.index()] = true;
    let mut order = Vec::new();
    let mut path = vec![(root, successors[root.index()].iter())];
    while let Some((block, targets)) = path.last_mut() {
        if let Some(&target) = targets.rfind(|target| !seen[target.index()]) {
            seen[target.index()] = true;
            path.push((target, successors[target.index()].iter()));
        } else {
            order.push(*block);
            path.pop();
        }
    }
    order.reverse();
    order
}

/// Cooper, Harvey and Kennedy's iteration. `order` is a reverse post-order.
fn immediate_dominators(order: &[BlockId], predecessors: &[Vec<BlockId>]) -> Vec<Option<usize>> {
    let mut rank = vec![usize::MAX; predecessors.len()];
    order.iter().enumerate().for_each(|(index, block)| rank[block.index()] = index);
    // By rank. A block's parent has a lower rank, once it is known.
    let mut parent = vec![usize::MAX; order.len()];
    parent[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, block) in order.iter().enumerate().skip(1) {
            let ranks = predecessors[block.index()].iter().map(|before| rank[before.index()]);
            let known = ranks.filter(|&before| parent.get(before).is_some_and(|&above| above != usize::MAX));
            let common = known.reduce(|mut a, mut b| {
                while a != b {
                    (a, b) = (parent[a.max(b)], a.min(b));
                }
                a
            });
            if let Some(common) = common {
                changed |= std::mem::replace(&mut parent[index], common) != common;
            }
        }
    }
    let mut dominators = vec![None; predecessors.len()];
    for (block, &above) in order.iter().zip(&parent).skip(1) {
        dominators[block.index()] = Some(order[above].index());
    }
    dominators
}

fn immediate_post_dominators(
    reachable: &[BlockId],
    successors: &[Vec<BlockId>],
    predecessors: &[Vec<BlockId>],
) -> Vec<Option<usize>> {
    let exit = BlockId(successors.len() as u32);
    let mut backwards = predecessors.to_vec();
    backwards.push(reachable.iter().copied().filter(|block| successors[block.index()].is_empty()).collect());
    // As in LLVM, an endless loop counts as a way out, so that nothing beside it post-dominates the branch to it.
    let mut ends = vec![false; backwards.len()];
    reverse_post_order(&backwards, exit).iter().for_each(|block| ends[block.index()] = true);
    backwards[exit.index()].extend(reachable.iter().filter(|block| !ends[block.index()]));

    let mut forwards = successors.to_vec();
    backwards[exit.index()].iter().for_each(|block| forwards[block.index()].push(exit));
    forwards.push(Vec::new());
    immediate_dominators(&reverse_post_order(&backwards, exit), &forwards)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::ir::{Operand, Terminator, Type};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// A function whose blocks have these successors, and branch on a constant.
    pub fn graph(edges: &[impl AsRef<[u32]>]) -> Function {
        let mut function = Function::new("f", [], Type::Void);
        edges[1..].iter().for_each(|_| _ = function.add_block());
        for (block, targets) in function.blocks.iter_mut().zip(edges) {
            block.terminator = match targets.as_ref() {
                [] => Terminator::Return(None),
                [target] => Terminator::Jump(BlockId(*target)),
                [default, cases @ ..] => Terminator::Switch {
                    value: Operand::bits(Type::I32, 0),
                    default: BlockId(*default),
                    cases: (0..).zip(cases.iter().copied().map(BlockId)).collect(),
                },
            };
        }
        function
    }

    #[test]
    fn a_cycle_with_two_entries_is_irreducible() {
        let cfg = Cfg::new(&graph(&[&[1, 2][..], &[2], &[1, 3], &[3, 4], &[]]));
        let cycles: Vec<_> = cfg.cycles().iter().map(|cycle| (cycle.span.clone(), cycle.is_reducible)).collect();
        assert_eq!(cycles, [(1..3, false), (3..4, true)]);
        assert_eq!(cfg.immediate_post_dominator(BlockId(0)), Some(BlockId(2)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn agrees_with_the_definitions(edges in prop::collection::vec(prop::collection::vec(1..9u32, 0..4), 9)) {
            let cfg = Cfg::new(&graph(&edges));
            let all_end = cfg.order().iter().all(|&block| {
                cfg.reached_before(&[block], None).iter().any(|&end| cfg.successors(end).is_empty())
            });
            prop_assert_eq!(cfg.order().len(), cfg.reached_before(&[BlockId(0)], None).len());
            for &a in cfg.order() {
                for &b in cfg.order() {
                    prop_assert_eq!(cfg.dominates(a, b), !cfg.reached_before(&[BlockId(0)], Some(a)).contains(&b));
                    let escapes = cfg.reached_before(&[b], Some(a)).iter().any(|&end| cfg.successors(end).is_empty());
                    prop_assert!(!all_end || cfg.post_dominates(a, b) != escapes);
                }
                let returns = cfg.reached_before(cfg.successors(a), None).contains(&a);
                prop_assert_eq!(cfg.cycles_around(a).next().is_some(), returns);
                for cycle in 0..cfg.cycles().len() {
                    prop_assert_eq!(cfg.cycles_around(a).any(|around| around == cycle), cfg.cycle_contains(cycle, a));
                }
                for &b in cfg.successors(a) {
                    let repeats = cfg.cycles_around(a).any(|cycle| cfg.cycles()[cycle].header == b);
                    prop_assert_eq!(cfg.position(b) <= cfg.position(a), repeats);
                }
            }
        }
    }
}
