//! Functions, blocks and instructions.

use super::api::Value;
use super::listing::Line;
use super::reader::{Reader, name_or};
use super::{Reason, opcode};
use crate::ir::{
    Access, AtomicOp, Atomicity, Block, BlockId, FloatPredicate, Function, Instruction, IntPredicate, Metadata, Op,
    Operand, Ordering, Scope, Space, Terminator, Type, ValueId, low_mask,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// A function that is being read.
pub struct Body<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    pub function: Function,
    pub values: FxHashMap<Value, ValueId>,
    /// Computes the constant expressions.
    pub prologue: Vec<Instruction>,
    blocks: FxHashMap<Value, BlockId>,
}

impl Reader<'_> {
    /// Reads the function that gets this index in its kernel.
    pub fn function(&mut self, from: Value, index: usize) -> Result<Function, Reason> {
        let api = self.api;
        let (name, signature) = (name_or(api, from, "function", index), api.global_type(from));
        if api.function_is_variadic(signature) != 0 {
            return Err(format!("the variadic function @{name} is not modelled"));
        }
        let parameters = api.parameters(from).map(|parameter| self.types.value(api.type_of(parameter)));
        let parameters = parameters.collect::<Result<Vec<_>, _>>()?;
        let mut function = Function::new(name, parameters, self.types.value(api.function_result(signature))?);
        if index != 0 {
            function.is_internal = api.is_internal(from);
            function.convention = api.function_convention(from);
        }

        let instructions: Vec<Value> = api.blocks(from).flat_map(|block| api.instructions(block)).collect();
        let text = self.listing.function(from).filter(|text| text.lines.len() == instructions.len());
        let text = text.ok_or_else(|| format!("LLVM's print of @{} cannot be followed", function.name))?;
        self.function_attributes(from, text, &mut function)?;
        // A value may be used above its definition.
        for &instruction in &instructions {
            self.count_value()?;
            function.types.push(self.types.value(api.type_of(instruction))?);
        }
        let values = api.parameters(from).chain(instructions.iter().copied()).zip((0..).map(ValueId)).collect();
        let blocks = api.blocks(from).zip((0..).map(BlockId)).collect();
        Body { reader: self, function, values, prologue: Vec::new(), blocks }.read(&instructions, &text.lines)
    }
}

impl Body<'_, '_> {
    fn read(mut self, instructions: &[Value], lines: &[Line]) -> Result<Function, Reason> {
        let (mut blocks, mut current) = (Vec::new(), Vec::new());
        for (&value, &line) in instructions.iter().zip(lines) {
            if self.reader.api.next_instruction(value).is_some() {
                current.extend(self.instruction(value, line)?);
            } else {
                let terminator = self.terminator(value, line)?;
                blocks.push(Block { instructions: std::mem::take(&mut current), terminator });
            }
        }
        blocks[0].instructions.splice(..0, self.prologue);
        Ok(Function { blocks, ..self.function })
    }

    fn terminator(&mut self, value: Value, line: Line) -> Result<Terminator, Reason> {
        let api = self.reader.api;
        self.reader.metadata(line, &Type::Void)?;
        let targets: Vec<BlockId> =
            (0..api.successor_count(value)).map(|index| self.blocks[&api.successor(value, index)]).collect();
        Ok(match (api.opcode(value), &targets[..]) {
            (opcode::RET, _) => Terminator::Return(api.operands(value).next().map(|it| self.operand(it)).transpose()?),
            (opcode::UNREACHABLE, _) => Terminator::Unreachable,
            (opcode::BR, &[target]) => Terminator::Jump(target),
            (opcode::BR, &[then, otherwise]) => {
                Terminator::Branch { condition: self.operand(api.operand(value, 0))?, then, otherwise }
            }
            (opcode::SWITCH, &[default, ref targets @ ..]) => {
                let value = self.operand(api.operand(value, 0))?;
                let mask = self.function.type_of(&value).scalar().map_or(0, |int| low_mask(int.bits()));
                let cases = line.cases().zip(targets).map(|(case, &target)| Some((case? & mask, target)));
                Terminator::Switch { value, default, cases: cases.collect::<Option<_>>().ok_or_else(|| unknown(line))? }
            }
            _ => return Err(unknown(line)),
        })
    }

    /// `None` for a hint.
    fn instruction(&mut self, value: Value, line: Line) -> Result<Option<Instruction>, Reason> {
        let id = self.values[&value];
        let ty = self.function.types[id.index()].clone();
        let mut metadata = self.reader.metadata(line, &ty)?;
        let (op, operands) = match self.reader.api.opcode(value) {
            opcode::PHI => self.phi(value)?,
            opcode::CALL => {
                let Some(call) = self.call(value, line, &ty)? else { return Ok(None) };
                self.reader.call_metadata(value, line, &ty, &mut metadata);
                if matches!(call.0, Op::Call(_)) && line.is_tail_call() {
                    metadata.push(Metadata::TailCall);
                }
                call
            }
            code => {
                let op = self.operation(code, value, line, &ty)?;
                let mut operands = self.operands(self.reader.api.operands(value))?;
                if code == opcode::ALLOCA && operands == [Operand::bits(Type::I32, 1)] {
                    operands.clear();
                }
                (op, operands)
            }
        };
        Ok(Some(Instruction { id, op, operands, flags: line.flags(), metadata }))
    }

    pub fn operands(&mut self, values: impl Iterator<Item = Value>) -> Result<Vec<Operand>, Reason> {
        values.map(|value| self.operand(value)).collect()
    }

    fn phi(&mut self, phi: Value) -> Result<(Op, Vec<Operand>), Reason> {
        let api = self.reader.api;
        let (mut seen, mut predecessors, mut operands) = (FxHashSet::default(), Vec::new(), Vec::new());
        for (index, value) in (0..).zip(api.operands(phi)) {
            let predecessor = self.blocks[&api.phi_block(phi, index)];
            if seen.insert(predecessor) {
                predecessors.push(predecessor);
                operands.push(self.operand(value)?);
            }
        }
        Ok((Op::Phi(predecessors), operands))
    }

    fn operation(&mut self, code: u32, value: Value, line: Line, ty: &Type) -> Result<Op, Reason> {
        let api = self.reader.api;
        let unknown_keyword = || format!("'{} {}' is not modelled", line.opcode(), line.keyword());
        let access = |later_orderings| {
            let atomicity = line.is_atomic().then(|| atomicity(line, later_orderings)).transpose()?;
            Ok::<_, Reason>(Access { align: api.alignment(value), atomicity })
        };
        Ok(match code {
            opcode::ICMP => Op::ICmp(IntPredicate::from_keyword(line.keyword()).ok_or_else(unknown_keyword)?),
            opcode::FCMP => Op::FCmp(FloatPredicate::from_keyword(line.keyword()).ok_or_else(unknown_keyword)?),
            opcode::SHUFFLE => Op::Shuffle(
                (0..ty.vector_length()).map(|index| api.mask_element(value, index).try_into().ok()).collect(),
            ),
            opcode::EXTRACT_VALUE => Op::ExtractValue(api.indices(value)),
            opcode::INSERT_VALUE => Op::InsertValue(api.indices(value)),
            opcode::GEP => Op::Gep(self.reader.types.stored(api.gep_element_type(value))?),
            opcode::ALLOCA if *ty == Type::pointer(Space::Private) => {
                Op::Alloca { ty: self.reader.types.stored(api.allocated_type(value))?, align: api.alignment(value) }
            }
            opcode::ALLOCA => return Err("an alloca outside address space 5 is not modelled".into()),
            opcode::LOAD => Op::Load(access(0)?),
            opcode::STORE => Op::Store(access(0)?),
            opcode::ATOMIC_RMW => {
                Op::AtomicRmw(AtomicOp::from_keyword(line.keyword()).ok_or_else(unknown_keyword)?, access(0)?)
            }
            opcode::CMPXCHG => {
                Op::CmpXchg { access: access(1)?, failure: atomicity(line, 0)?.ordering, weak: line.is_weak() }
            }
            opcode::FENCE => Op::Fence(atomicity(line, 0)?),
            _ => opcode::simple(code).ok_or_else(|| unknown(line))?,
        })
    }
}

fn atomicity(line: Line, later_orderings: usize) -> Result<Atomicity, Reason> {
    let ordering =
        line.orderings().nth(later_orderings).and_then(Ordering::from_keyword).ok_or_else(|| unknown(line))?;
    let name = line.scope();
    let one_address_space = name.strip_suffix("one-as").map(|scope| scope.trim_end_matches('-'));
    let scope = Scope::from_keyword(one_address_space.unwrap_or(name));
    let scope = scope.ok_or_else(|| format!("syncscope(\"{name}\") is not modelled"))?;
    Ok(Atomicity { ordering, scope, one_address_space: one_address_space.is_some() })
}

fn unknown(line: Line) -> Reason {
    format!("the instruction '{}' is not modelled", line.opcode())
}
