//! Finding, replacing and removing values.

use crate::ir::{BlockId, Flags, Function, Instruction, IntrinsicKind, Op, Operand, Type, ValueId};

impl Instruction {
    /// Whether it matters even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        match &self.op {
            Op::Load(access) => self.flags.contains(Flags::VOLATILE) || access.atomicity.is_some(),
            Op::Intrinsic(intrinsic) => matches!(intrinsic.kind(), IntrinsicKind::Effect | IntrinsicKind::Barrier),
            Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } | Op::Fence(_) => true,
            Op::Call(_) | Op::CallIndirect | Op::CallExternal(_) => true,
            _ => false,
        }
    }

    /// The index of the operand that is the accessed address.
    pub fn address_operand(&self) -> Option<usize> {
        match self.op {
            Op::Store(_) => Some(1),
            Op::Load(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } => Some(0),
            _ => None,
        }
    }

    pub fn is_phi(&self) -> bool {
        matches!(self.op, Op::Phi(_))
    }
}

/// A place between two instructions: before the one at `index` in `block`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub block: BlockId,
    pub index: usize,
}

impl Cursor {
    pub const ENTRY: Cursor = Cursor { block: BlockId(0), index: 0 };
}

impl Function {
    /// The place just before an instruction.
    pub fn before(&self, id: ValueId) -> Option<Cursor> {
        self.block_ids().find_map(|block| {
            let index = self.blocks[block.index()].instructions.iter().position(|instruction| instruction.id == id)?;
            Some(Cursor { block, index })
        })
    }

    /// The first place where a value can be used.
    pub fn after(&self, id: ValueId) -> Cursor {
        let Some(Cursor { block, index }) = self.before(id) else { return Cursor::ENTRY };
        let phis = self.blocks[block.index()].instructions.iter().take_while(|instruction| instruction.is_phi());
        Cursor { block, index: phis.count().max(index + 1) }
    }

    pub fn end_of(&self, block: BlockId) -> Cursor {
        Cursor { block, index: self.blocks[block.index()].instructions.len() }
    }

    pub fn instruction(&self, id: ValueId) -> Option<&Instruction> {
        self.instructions().find(|instruction| instruction.id == id)
    }

    pub fn instruction_mut(&mut self, id: ValueId) -> Option<&mut Instruction> {
        self.instructions_mut().find(|instruction| instruction.id == id)
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.instructions)
    }

    /// The instruction that defines each value, by `ValueId`.
    pub fn definitions(&self) -> Vec<Option<&Instruction>> {
        let mut definitions = vec![None; self.types.len()];
        for instruction in self.instructions() {
            definitions[instruction.id.index()] = Some(instruction);
        }
        definitions
    }

    /// Inserts an instruction, and moves the cursor past it.
    pub fn insert(&mut self, cursor: &mut Cursor, op: Op, operands: Vec<Operand>, ty: Type) -> Operand {
        let instruction = self.new_instruction(op, operands, ty);
        let result = instruction.result();
        self.blocks[cursor.block.index()].instructions.insert(cursor.index, instruction);
        cursor.index += 1;
        result
    }

    /// Every operand, those of terminators too.
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.blocks.iter().flat_map(|block| {
            block.instructions.iter().flat_map(|instruction| &instruction.operands).chain(block.terminator.operand())
        })
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.blocks.iter_mut().flat_map(|block| {
            let operands = block.instructions.iter_mut().flat_map(|instruction| &mut instruction.operands);
            operands.chain(block.terminator.operand_mut())
        })
    }

    pub fn is_used(&self, id: ValueId) -> bool {
        self.operands().any(|operand| operand.value() == Some(id))
    }

    pub fn replace_uses(&mut self, id: ValueId, replacement: &Operand) {
        for operand in self.operands_mut().filter(|operand| operand.value() == Some(id)) {
            *operand = replacement.clone();
        }
    }

    /// Removes an instruction, and gives its users another value.
    pub fn replace(&mut self, id: ValueId, replacement: &Operand) {
        self.replace_uses(id, replacement);
        self.retain_instructions(|instruction| instruction.id != id);
    }

    pub fn retain_instructions(&mut self, mut keep: impl FnMut(&Instruction) -> bool) {
        for block in &mut self.blocks {
            block.instructions.retain(&mut keep);
        }
    }

    /// Numbers the instructions in order, from `spare` ids past the parameters. That many parameters can then be
    /// added with no other id changing.
    pub fn renumber(&mut self, spare: usize) {
        let mut ids: Vec<ValueId> = (0..self.types.len() as u32).map(ValueId).collect();
        let mut types = self.parameter_types().to_vec();
        types.resize(types.len() + spare, Type::Void);
        for instruction in self.instructions() {
            ids[instruction.id.index()] = ValueId(types.len() as u32);
            types.push(self.types[instruction.id.index()].clone());
        }
        self.types = types;
        self.instructions_mut().for_each(|instruction| instruction.id = ids[instruction.id.index()]);
        for operand in self.operands_mut() {
            if let Operand::Value(id) = operand {
                *id = ids[id.index()];
            }
        }
    }

    /// Removes what no effect and no terminator depends on, cycles of phis included.
    pub fn remove_dead_code(&mut self) {
        let definitions = self.definitions();
        let effects = self.instructions().filter(|instruction| instruction.has_effect()).map(|effect| effect.id);
        let conditions = self.blocks.iter().filter_map(|block| block.terminator.operand()?.value());
        let mut pending: Vec<ValueId> = effects.chain(conditions).collect();
        let mut live = vec![false; self.types.len()];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut live[id.index()], true)
                && let Some(instruction) = definitions[id.index()]
            {
                pending.extend(instruction.operands.iter().filter_map(Operand::value));
            }
        }
        self.retain_instructions(|instruction| live[instruction.id.index()]);
    }
}
