//! Right values for each rule. These tests check that the reference says as much as it should; that it says no
//! more than is true is checked against the host CPU.

mod apfloat;
mod floats;
mod integers;
mod structure;

use super::{Context, Undefined};
use crate::behaviour::Omission;
use crate::ir::*;
use crate::reference::value::{Element, Lane, Lane::Exact, Loose, element_count};

const UNSET: Omission = Omission::UnsetMemory;
const FREEDOM: Omission = Omission::FloatFreedom;

/// A function of one block with its arguments, built up an operation at a time.
struct Bench {
    function: Function,
    arguments: Vec<Vec<Lane>>,
}

impl Bench {
    fn new(arguments: &[(Type, &[Lane])]) -> Bench {
        let function = Function::new("test", arguments.iter().map(|(ty, _)| ty.clone()), Type::Void);
        Bench { function, arguments: arguments.iter().map(|(_, lanes)| lanes.to_vec()).collect() }
    }

    fn scalars(ty: &Type, arguments: &[Lane]) -> Bench {
        Bench::new(&arguments.chunks(1).map(|lane| (ty.clone(), lane)).collect::<Vec<_>>())
    }

    fn attribute(mut self, key: &str, value: &str) -> Bench {
        self.function.attributes.insert(key.into(), Some(value.into()));
        self
    }

    /// Adds an operation on the values with these numbers.
    fn then(mut self, op: Op, values: &[u32], result: Type) -> Bench {
        self.function.append(BlockId(0), op, values.iter().map(|&id| Operand::Value(ValueId(id))).collect(), result);
        self
    }

    /// Adds an operation on all the arguments.
    fn apply(self, op: Op, result: Type) -> Bench {
        let all: Vec<u32> = (0..self.arguments.len() as u32).collect();
        self.then(op, &all, result)
    }

    fn edit(mut self, edit: impl FnOnce(&mut Instruction)) -> Bench {
        edit(self.function.blocks[0].instructions.last_mut().unwrap());
        self
    }

    fn flags(self, flags: Flags) -> Bench {
        self.edit(|last| last.flags = flags)
    }

    fn metadata(self, metadata: Metadata) -> Bench {
        self.edit(|last| last.metadata.push(metadata))
    }

    /// Puts a constant among the last operation's operands.
    fn constant(self, position: usize, ty: Type, bits: u128) -> Bench {
        self.edit(|last| last.operands.insert(position, Operand::bits(ty, bits)))
    }

    /// The last value. One lane runs; the others hold zeros, and must be left alone.
    fn run(&self) -> Result<Vec<Lane>, Undefined> {
        const LANE: usize = 37;
        let in_lane = |value| {
            let mut element = Element::ZERO;
            element.set(LANE, value);
            element
        };
        let mut values: Vec<Vec<Element>> =
            self.arguments.iter().map(|lanes| lanes.iter().copied().map(in_lane).collect()).collect();
        let context = Context::new(&self.function);
        for instruction in self.function.instructions() {
            let value = |operand: &Operand| match operand {
                Operand::Value(id) => values[id.index()].clone(),
                Operand::Constant(constant) => vec![in_lane(Exact(constant.bits().unwrap()))],
            };
            let operands: Vec<_> = instruction.operands.iter().map(value).collect();
            let mut result = vec![Element::splat(Lane::Address(7)); element_count(&self.function.types[values.len()])];
            let operation = context.prepare(instruction).unwrap();
            operation.execute(&operands.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut result, 1 << LANE)?;
            assert!(result.iter().all(|element| element.get(0) == Lane::Address(7)));
            values.push(result);
        }
        Ok(values.pop().unwrap().iter().map(|element| element.get(LANE)).collect())
    }

    fn value(&self) -> Lane {
        self.run().unwrap()[0]
    }
}

fn single(number: f32) -> Lane {
    Exact(number.to_bits().into())
}

fn between(low: f32, high: f32) -> Lane {
    Lane::Loose(Loose::empty(Float::Single).with(low.into()).with(high.into()))
}

#[test]
fn every_pure_intrinsic_has_a_meaning() {
    use Intrinsic::*;
    let needs_memory = [Ptrmask, IsShared, IsPrivate];
    for &name in Intrinsic::ALL {
        let prepares = |ty: Type| {
            let bench =
                Bench::scalars(&ty, &[Exact(0); 3]).apply(Op::Intrinsic(name), Type::structure([ty.clone(), ty]));
            Context::new(&bench.function).prepare(&bench.function.blocks[0].instructions[0]).is_some()
        };
        let is_lane_local = name.kind() == IntrinsicKind::Pure && !needs_memory.contains(&name);
        assert_eq!(prepares(Type::I32) || prepares(Type::F32), is_lane_local, "{name:?}");
    }
}
