//! Straight-line programs of lane-local operations, and how the reference and the host run them.

use super::jit::SLOT;
use wavesmith::ir::*;
use wavesmith::reference::ops::Context;
use wavesmith::reference::value::{Element, Lane, element_count, layout};

/// One block. Each instruction's result that is a scalar or a vector is compared.
#[derive(Clone)]
pub struct Program(pub Function);

impl Program {
    pub fn new(parameters: impl IntoIterator<Item = Type>) -> Program {
        Program(Function::new("", parameters, Type::Void))
    }

    /// One operation on its own parameters, then on `constants`. A structure's fields are taken out.
    pub fn single(op: Op, parameters: &[&Type], constants: &[Operand], result: &Type) -> Program {
        let mut program = Program::new(parameters.iter().copied().cloned());
        let operands = (0..parameters.len()).map(parameter).chain(constants.iter().cloned());
        program.push(op, operands.collect(), result.clone(), Flags::empty());
        program
    }

    pub fn push(&mut self, op: Op, operands: Vec<Operand>, ty: Type, flags: Flags) -> Operand {
        let instruction = self.0.append(BlockId(0), op, operands, ty.clone());
        instruction.flags = flags;
        let result = instruction.result();
        if matches!(ty, Type::Struct { .. }) {
            for (index, field) in (0..).map_while(|index| Some((index, ty.member(index.into())?))) {
                self.push(Op::ExtractValue(vec![index]), vec![result.clone()], field, Flags::empty());
            }
        }
        result
    }

    pub fn with_flags(mut self, flags: Flags) -> Program {
        self.0.blocks[0].instructions[0].flags = flags;
        self
    }

    pub fn results(&self) -> impl Iterator<Item = (usize, &Type)> {
        self.0.types.iter().enumerate().skip(self.0.parameters.len()).filter(|(_, ty)| ty.scalar().is_some())
    }

    /// The program between loads and stores, each value in the slot of its number.
    pub fn for_host(&self, name: String) -> Function {
        let pointer = Type::pointer(Space::Flat);
        let mut host = Function::new(name, [pointer.clone(), pointer.clone()], Type::Void);
        host.attributes = self.0.attributes.clone();
        let slot = |host: &mut Function, base, index: usize| {
            let operands = vec![parameter(base), Operand::bits(Type::I32, (index * SLOT) as u128)];
            host.append(BlockId(0), Op::Gep(Type::I8), operands, pointer.clone()).result()
        };
        let mut values = Vec::new();
        for (index, ty) in self.0.parameter_types().iter().enumerate() {
            let address = slot(&mut host, 0, index);
            values.push(host.append(BlockId(0), Op::Load(Access::plain(1)), vec![address], ty.clone()).result());
        }
        for instruction in self.0.instructions() {
            let rename = |operand: &Operand| operand.value().map_or(operand, |id| &values[id.index()]).clone();
            let (operands, ty) = (instruction.operands.iter().map(rename).collect(), &self.0.types[values.len()]);
            let copy = host.append(BlockId(0), instruction.op.clone(), operands, ty.clone());
            copy.flags = instruction.flags;
            values.push(copy.result());
        }
        for (index, _) in self.results() {
            let operands = vec![values[index].clone(), slot(&mut host, 1, index)];
            host.append(BlockId(0), Op::Store(Access::plain(1)), operands, Type::Void);
        }
        host.blocks[0].terminator = Terminator::Return(None);
        host
    }

    /// Every value by the reference, and those of the `active` lanes that are free of undefined behaviour.
    pub fn interpret(&self, mut values: Vec<Vec<Element>>, mut active: u64) -> (Vec<Vec<Element>>, u64) {
        let context = Context::new(&self.0);
        for instruction in self.0.instructions() {
            let operation = context.prepare(instruction).unwrap();
            let value = |operand: &Operand| match operand {
                Operand::Value(id) => values[id.index()].clone(),
                Operand::Constant(constant) => elements(constant),
            };
            let operands: Vec<_> = instruction.operands.iter().map(value).collect();
            let operands: Vec<_> = operands.iter().map(Vec::as_slice).collect();
            let mut result = vec![Element::ZERO; element_count(&self.0.types[values.len()])];
            while let Err(undefined) = operation.execute(&operands, &mut result, active) {
                active &= !(1 << undefined.lane);
            }
            values.push(result);
        }
        (values, active)
    }
}

pub fn parameter(index: usize) -> Operand {
    Operand::Value(ValueId(index as u32))
}

fn elements(constant: &Constant) -> Vec<Element> {
    match &constant.value {
        Literal::Members(members) => members.iter().flat_map(elements).collect(),
        Literal::Bits(bits) => vec![Element::splat(Lane::Exact(*bits))],
        Literal::Zero => vec![Element::ZERO; element_count(&constant.ty)],
        other => panic!("no program here has the constant {other:?}"),
    }
}

pub fn to_slot(ty: &Type, elements: &[u128]) -> [u8; SLOT] {
    let mut slot = [0; SLOT];
    for ((scalar, offset), element) in layout(ty).into_iter().zip(elements) {
        for bit in 0..scalar.bits() as usize {
            let position = offset as usize + bit;
            slot[position / 8] |= ((element >> bit) as u8 & 1) << (position % 8);
        }
    }
    slot
}

pub fn from_slot(slot: &[u8; SLOT], scalar: Scalar, index: usize) -> u128 {
    let positions = index * scalar.bits() as usize..(index + 1) * scalar.bits() as usize;
    positions.rev().fold(0, |value, position| value << 1 | u128::from(slot[position / 8] >> (position % 8) & 1))
}
