//! Adding and removing edges and blocks.

use super::Cursor;
use crate::ir::{Block, BlockId, Function, Instruction, Op, Terminator};

impl Function {
    /// One entry for each block that has an edge to `block`.
    fn blocks_before(&self, block: BlockId) -> Vec<BlockId> {
        self.block_ids().filter(|from| self.blocks[from.index()].terminator.successors().contains(&block)).collect()
    }

    /// Moves all that follows a place, which is past the phis, to a new block. The old one jumps there.
    pub fn split_block(&mut self, at: Cursor) -> BlockId {
        let tail = self.add_block();
        let head = &mut self.blocks[at.block.index()];
        let instructions = head.instructions.split_off(at.index);
        let terminator = std::mem::replace(&mut head.terminator, Terminator::Jump(tail));
        self.blocks[tail.index()] = Block { instructions, terminator };
        rename_predecessor(self.instructions_mut(), at.block, tail);
        tail
    }

    /// Leads the edges from one block to another through a new, empty one.
    pub fn split_edge(&mut self, from: BlockId, to: BlockId) {
        let middle = self.add_block();
        self.blocks[middle.index()].terminator = Terminator::Jump(to);
        self.redirect_edges(from, to, middle);
        rename_predecessor(&mut self.blocks[to.index()].instructions, from, middle);
    }

    fn redirect_edges(&mut self, from: BlockId, old: BlockId, new: BlockId) {
        let edges = self.blocks[from.index()].terminator.successors_mut();
        edges.into_iter().filter(|target| **target == old).for_each(|target| *target = new);
    }

    /// Replaces a terminator by one with a subset of its edges, and removes what can no longer be reached.
    pub fn prune_terminator(&mut self, block: BlockId, terminator: Terminator) {
        self.blocks[block.index()].terminator = terminator;
        self.remove_unreachable_blocks();
    }

    /// Also drops each phi's entries for edges that are gone. Blocks are numbered anew.
    pub fn remove_unreachable_blocks(&mut self) {
        let successors: Vec<Vec<BlockId>> = self.blocks.iter().map(|block| block.terminator.successors()).collect();
        let mut reached = vec![false; self.blocks.len()];
        let mut pending = vec![BlockId(0)];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut reached[block.index()], true) {
                pending.extend(&successors[block.index()]);
            }
        }
        let kept: Vec<BlockId> = self.block_ids().filter(|block| reached[block.index()]).collect();
        let numbers = super::retain_marked(&mut self.blocks, &reached);
        let renumber = |block: BlockId| BlockId(numbers[block.index()]);
        for (id, block) in kept.into_iter().zip(&mut self.blocks) {
            for Instruction { op, operands, .. } in &mut block.instructions {
                let Op::Phi(from) = op else { break };
                let entries = from.drain(..).zip(operands.drain(..));
                let live = entries.filter(|(from, _)| reached[from.index()] && successors[from.index()].contains(&id));
                (*from, *operands) = live.map(|(from, value)| (renumber(from), value)).unzip();
            }
            for successor in block.terminator.successors_mut() {
                *successor = renumber(*successor);
            }
        }
    }

    /// Appends the block that `block` jumps to, if nothing else leads there.
    pub fn merge_successor(&mut self, block: BlockId) -> bool {
        let Terminator::Jump(next) = self.blocks[block.index()].terminator else { return false };
        if next == block || self.blocks_before(next) != [block] {
            return false;
        }
        while let Some(phi) = self.blocks[next.index()].instructions.first().filter(|first| first.is_phi()) {
            self.replace(phi.id, &phi.operands[0].clone());
        }
        let moved = std::mem::take(&mut self.blocks[next.index()].instructions);
        self.blocks[block.index()].instructions.extend(moved);
        rename_predecessor(self.instructions_mut(), next, block);
        self.prune_terminator(block, self.blocks[next.index()].terminator.clone());
        true
    }

    /// Sends the edges into an empty block on to where it jumps, if no phi has to tell them apart.
    pub fn bypass(&mut self, block: BlockId) -> bool {
        let Terminator::Jump(next) = self.blocks[block.index()].terminator else { return false };
        let (sources, other_sources) = (self.blocks_before(block), self.blocks_before(next));
        let has_phis = self.blocks[next.index()].instructions.first().is_some_and(Instruction::is_phi);
        let is_ambiguous = has_phis && sources.iter().any(|source| other_sources.contains(source));
        if next == block || sources.is_empty() || is_ambiguous || !self.blocks[block.index()].instructions.is_empty() {
            return false;
        }
        for Instruction { op, operands, .. } in &mut self.blocks[next.index()].instructions {
            let Op::Phi(from) = op else { break };
            if let Some(entry) = from.iter().position(|&from| from == block) {
                from.extend(&sources);
                operands.resize(from.len(), operands[entry].clone());
            }
        }
        for source in sources {
            self.redirect_edges(source, block, next);
        }
        self.remove_unreachable_blocks();
        true
    }
}

fn rename_predecessor<'a>(instructions: impl IntoIterator<Item = &'a mut Instruction>, old: BlockId, new: BlockId) {
    for instruction in instructions {
        if let Op::Phi(from) = &mut instruction.op {
            from.iter_mut().filter(|from| **from == old).for_each(|from| *from = new);
        }
    }
}
