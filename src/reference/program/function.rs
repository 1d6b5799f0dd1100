//! Lays out one function: its frame, its stations, and what the attributes of its parameters and result promise.

use super::constants::Constants;
use super::timing::Timing;
use super::{Action, Edge, Exit, MAX_ELEMENTS, Routine, Slot, Statement, Station, Traits};
use crate::ir::cfg::Cfg;
use crate::ir::uniformity::Uniformity;
use crate::ir::{
    BlockId, Function, FunctionId, Instruction, Kernel, Marker, Metadata, Op, Operand, Scalar, Terminator, Type,
    ValueAttribute, ValueId,
};
use crate::reference::ops::Context;
use crate::reference::pointers::Promise;
use crate::reference::store::Provenance;
use crate::reference::value::{element_count, layout};

pub struct Lowering<'a, 'b> {
    pub kernel: &'a Kernel,
    id: FunctionId,
    pub function: &'a Function,
    pub context: Context<'a>,
    constants: &'b mut Constants<'a>,
    pub traits: &'b mut Traits,
    /// These three are by `ValueId`.
    slots: Vec<Slot>,
    pub definitions: Vec<Option<&'a Instruction>>,
    pub is_used: Vec<bool>,
    frame_size: usize,
}

impl<'a, 'b> Lowering<'a, 'b> {
    pub fn new(
        kernel: &'a Kernel,
        id: FunctionId,
        constants: &'b mut Constants<'a>,
        traits: &'b mut Traits,
    ) -> Result<Self, String> {
        let function = &kernel.functions[id.index()];
        let count = function.types.len();
        let mut lowering = Lowering {
            kernel,
            id,
            function,
            context: Context::new(function).within(kernel).called_from(kernel.entry()),
            constants,
            traits,
            slots: vec![Slot::default(); count],
            definitions: vec![None; count],
            is_used: vec![false; count],
            frame_size: 0,
        };
        for value in (0..function.parameters.len()).chain(function.instructions().map(|i| i.id.index())) {
            lowering.slots[value] = lowering.reserve(element_count(&function.types[value]))?;
        }
        function.instructions().for_each(|i| lowering.definitions[i.id.index()] = Some(i));
        let operands = function.instructions().flat_map(|instruction| &instruction.operands);
        let operands = operands.chain(function.blocks.iter().filter_map(|block| block.terminator.operand()));
        operands.filter_map(Operand::value).for_each(|value| lowering.is_used[value.index()] = true);
        Ok(lowering)
    }

    pub fn routine(mut self, cfg: &Cfg, uniformity: &Uniformity, timing: &Timing) -> Result<Routine, String> {
        let function = self.function;
        let result = self.reserve(element_count(&function.result))?;
        let places = Places::new(function, cfg);
        let unsettling = timing.unsettling_branches(function, cfg, uniformity);
        let mut stations = Vec::with_capacity(places.order.len() + 1);
        for &(id, is_block) in &places.order {
            if !is_block {
                let again = Edge { station: places.block[id.index()], block: None, moves: Vec::new() };
                stations.push(junction(id, Vec::new(), Exit::Jump(again)));
                continue;
            }
            let block = &function.blocks[id.index()];
            let mut statements = Vec::with_capacity(block.instructions.len());
            let parameters = 0..if id == BlockId(0) { function.parameters.len() as u32 } else { 0 };
            parameters.clone().for_each(|parameter| self.parameter(ValueId(parameter), &mut statements));
            for instruction in &block.instructions {
                self.instruction(instruction, uniformity, &mut statements)?;
            }
            let values = parameters.map(ValueId).chain(block.instructions.iter().map(|instruction| instruction.id));
            let values = values.filter(|value| is_plain_data(&function.types[value.index()]));
            stations.push(Station {
                block: id,
                values: Some(values.map(|value| (value, self.slots[value.index()])).collect()),
                cost: 1 + statements.iter().map(|statement| u64::from(statement.result.length.max(1))).sum::<u64>(),
                statements,
                exit: self.exit(id, cfg, &places, result)?,
                has_uniform_control: uniformity.has_uniform_control(id),
                has_certain_convergence: uniformity.has_certain_convergence(id),
                unsettles_time: unsettling[id.index()],
            });
        }
        let mut promises = Vec::new();
        promise(&function.result_attributes, &function.result, result, None, Vec::new(), &mut promises);
        stations.push(junction(BlockId(0), promises, Exit::Leave));
        Ok(Routine {
            parameter_types: function.parameter_types().to_vec(),
            result_type: function.result.clone(),
            parameters: self.slots[..function.parameters.len()].to_vec(),
            result,
            frame_size: self.frame_size,
            stations,
            is_timed: timing.is_timed(self.id),
        })
    }

    pub fn slot(&mut self, operand: &'a Operand) -> Result<Slot, String> {
        match operand {
            Operand::Value(value) => Ok(self.slots[value.index()]),
            Operand::Constant(constant) => self.constants.slot(constant, &self.kernel.globals),
        }
    }

    pub fn slot_of(&self, value: ValueId) -> Slot {
        self.slots[value.index()]
    }

    fn reserve(&mut self, length: usize) -> Result<Slot, String> {
        let start = self.frame_size;
        self.frame_size = start.saturating_add(length);
        if self.frame_size > MAX_ELEMENTS {
            return Err(format!("a function whose values have more than {MAX_ELEMENTS} scalars"));
        }
        Ok(Slot { start: start as u32, length: length as u32, is_constant: false })
    }

    fn parameter(&self, value: ValueId, statements: &mut Vec<Statement>) {
        let (function, index) = (self.function, value.index());
        let (attributes, result) = (&function.parameters[index], self.slots[index]);
        if let Some(ty) =
            attributes.iter().find_map(|a| if let ValueAttribute::ByVal(ty) = a { Some(ty) } else { None })
        {
            let action = Action::ByValue {
                size: ty.alloc_size(),
                align: stated_alignment(attributes).unwrap_or(ty.alignment()),
            };
            statements.push(Statement { action, operands: Vec::new(), result, value: Some(value) });
            return;
        }
        // The launch itself is checked for the entry point, which also covers the pointers in its buffers.
        let is_no_alias =
            |index: usize| self.id.0 != 0 && function.parameters[index].contains(&ValueAttribute::NoAlias);
        let rivals = (0..function.parameters.len()).filter(|&other| {
            let is_pointer = matches!(function.types[other], Type::Scalar(Scalar::Pointer(_)));
            other != index && is_pointer && (is_no_alias(index) || is_no_alias(other))
        });
        let rivals = rivals.map(|other| self.slots[other]).collect();
        promise(attributes, &function.types[index], result, Some(value), rivals, statements);
    }

    fn exit(&mut self, from: BlockId, cfg: &Cfg, places: &Places, result: Slot) -> Result<Exit, String> {
        Ok(match &self.function.blocks[from.index()].terminator {
            Terminator::Unreachable => Exit::Unreachable,
            Terminator::Return(value) => {
                let moves = value.iter().map(|value| Ok((result, self.slot(value)?))).collect::<Result<_, String>>()?;
                Exit::Jump(Edge { station: places.order.len(), block: None, moves })
            }
            Terminator::Jump(to) => Exit::Jump(self.edge(from, *to, places)?),
            Terminator::Branch { condition, then, otherwise } => Exit::Branch {
                condition: self.slot(condition)?,
                then: self.edge(from, *then, places)?,
                otherwise: self.edge(from, *otherwise, places)?,
            },
            Terminator::Switch { value, cases, .. } => {
                let targets = cfg.successors(from);
                let edge = |target: &BlockId| targets.iter().position(|other| other == target).unwrap_or(0);
                let mut cases: Vec<_> = cases.iter().map(|(bits, target)| (*bits, edge(target))).collect();
                cases.sort_unstable();
                let edges = targets.iter().map(|&to| self.edge(from, to, places)).collect::<Result<_, _>>()?;
                Exit::Switch { value: self.slot(value)?, cases, edges }
            }
        })
    }

    /// Lanes that take an edge wait at its end, so they can be given their phis at once.
    fn edge(&mut self, from: BlockId, to: BlockId, places: &Places) -> Result<Edge, String> {
        let (mut moves, mut deferred) = (Vec::<(Slot, Slot)>::new(), Vec::new());
        for phi in &self.function.blocks[to.index()].instructions {
            let Op::Phi(blocks) = &phi.op else { break };
            let position = blocks.iter().position(|&block| block == from).ok_or("a phi that lacks a predecessor")?;
            let (target, source) = (self.slot_of(phi.id), self.slot(&phi.operands[position])?);
            if target == source || target.length == 0 {
                continue;
            }
            // A phi that reads an earlier one must see its old value.
            if deferred.iter().any(|&(earlier, _)| earlier == source) {
                let saved = self.reserve(source.length as usize)?;
                moves.push((saved, source));
                deferred.push((target, saved));
            } else {
                deferred.push((target, source));
            }
        }
        moves.append(&mut deferred);
        let is_forward = places.block[to.index()] > places.block[from.index()];
        let station = if is_forward { places.block[to.index()] } else { places.repeat[to.index()] };
        Ok(Edge { station, block: Some(to), moves })
    }
}

/// The order of the stations. Lanes that go round a cycle wait after its last block, so that the others finish the
/// iteration first; lanes that leave it wait beyond that. So lanes meet wherever they can.
struct Places {
    /// Each block, and with `false` the end of the cycle that it heads.
    order: Vec<(BlockId, bool)>,
    /// By `BlockId`, the index of either station.
    block: Vec<usize>,
    repeat: Vec<usize>,
}

impl Places {
    fn new(function: &Function, cfg: &Cfg) -> Places {
        let count = function.blocks.len();
        let mut places = Places { order: Vec::new(), block: vec![0; count], repeat: vec![0; count] };
        for (position, &block) in cfg.order().iter().enumerate() {
            places.block[block.index()] = places.order.len();
            places.order.push((block, true));
            let around = cfg.cycles_around(block).map(|cycle| &cfg.cycles()[cycle]);
            for cycle in around.take_while(|cycle| cycle.span.end == position + 1) {
                places.repeat[cycle.header.index()] = places.order.len();
                places.order.push((cycle.header, false));
            }
        }
        places
    }
}

fn junction(block: BlockId, statements: Vec<Statement>, exit: Exit) -> Station {
    Station {
        block,
        values: None,
        statements,
        exit,
        cost: 0,
        has_uniform_control: true,
        has_certain_convergence: true,
        unsettles_time: false,
    }
}

fn is_plain_data(ty: &Type) -> bool {
    match ty {
        Type::Array(member, _) => is_plain_data(member),
        Type::Struct { fields, .. } => fields.iter().all(is_plain_data),
        _ => *ty != Type::Void && ty.space().is_none(),
    }
}

pub fn stated_alignment(attributes: &[ValueAttribute]) -> Option<u64> {
    attributes.iter().find_map(|attribute| match *attribute {
        ValueAttribute::Align(align) => Some(align.into()),
        _ => None,
    })
}

/// Adds the statements that hold a parameter, or with no `value` a function's result, to its attributes.
fn promise(
    attributes: &[ValueAttribute],
    ty: &Type,
    result: Slot,
    value: Option<ValueId>,
    rivals: Vec<Slot>,
    statements: &mut Vec<Statement>,
) {
    let mut promise = Promise { lifts_restrictions: value.is_none(), ..Promise::default() };
    let mut metadata = Vec::new();
    for attribute in attributes {
        match *attribute {
            ValueAttribute::NoUndef => metadata.push(Metadata::Marker(Marker::NoUndef)),
            ValueAttribute::Range(start, end) => metadata.push(Metadata::Range(vec![(start, end)])),
            ValueAttribute::NoFpClass(classes) => metadata.push(Metadata::NoFpClass(classes)),
            ValueAttribute::NonNull => promise.non_null = true,
            ValueAttribute::Align(align) => promise.align = align.into(),
            ValueAttribute::Dereferenceable(size) => promise.dereferenceable = size,
            ValueAttribute::ReadOnly => promise.restrictions |= Provenance::NO_WRITE,
            ValueAttribute::WriteOnly => promise.restrictions |= Provenance::NO_READ,
            _ => {}
        }
    }
    if ty.space().is_some() && (promise != Promise::default() || !rivals.is_empty()) {
        statements.push(Statement { action: Action::Promise(promise), operands: rivals, result, value });
    }
    statements.extend(constraint(metadata, ty, result, value));
}

pub fn constraint(mut metadata: Vec<Metadata>, ty: &Type, result: Slot, value: Option<ValueId>) -> Option<Statement> {
    metadata.retain(|entry| {
        matches!(entry, Metadata::Range(_) | Metadata::NoFpClass(_) | Metadata::Marker(Marker::NoUndef))
    });
    (!metadata.is_empty()).then(|| {
        let scalars = layout(ty).into_iter().map(|(scalar, _)| scalar).collect();
        Statement { action: Action::Constrain(metadata, scalars), operands: Vec::new(), result, value }
    })
}
