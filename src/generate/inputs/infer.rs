//! Follows arguments and loaded values through a kernel, to learn what they are used for.

use super::needs::{Needs, Object, Parameter, Roles, Source, View, leaves};
use crate::ir::cfg::Cfg;
use crate::ir::{
    BinaryOp, CastOp, Function, Instruction, Intrinsic, IntrinsicKind, Kernel, Launch, Op, Operand, Scalar, Space,
    Terminator, Type, ValueAttribute, sign_extend,
};

/// Each pass carries facts once more round a loop, through a variable or into a function listed earlier.
const PASSES: usize = 4;
/// So that a set of sources, with `LANE_ID`, is one word. Further ones are filled with noise.
const MAX_SOURCES: usize = 127;
const LANE_ID: u128 = 1 << MAX_SOURCES;
const MAX_VIEWS: usize = 32;
/// An index of no more bits stays in a buffer of moderate size, whatever it was made from.
const HARMLESS_BITS: u32 = 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Origin {
    #[default]
    Unknown,
    /// Points to `offset` plus some multiple of `stride`.
    Address { object: usize, offset: i64, stride: u64 },
    /// Points to an `alloca`, through which unoptimized code passes every value.
    Variable { function: usize, value: usize },
    /// Holds `width` bits of a source from its `first_bit`, shifted left by `at`.
    Bits { source: usize, first_bit: u64, width: u64, at: u64 },
}

#[derive(Clone, Copy, Default)]
struct Fact {
    origin: Origin,
    /// The sources that the value grows with.
    inputs: u128,
}

impl Fact {
    /// The first origin stands for all, which is right for a pointer that moves through its buffer.
    fn merge(self, other: Fact) -> Fact {
        let origin = match (self.origin, other.origin) {
            (Origin::Unknown, origin) => origin,
            (
                Origin::Address { object, offset, stride },
                Origin::Address { object: same, offset: to, stride: step },
            ) if object == same => {
                Origin::Address { object, offset, stride: gcd(gcd(stride, step), offset.abs_diff(to)) }
            }
            (origin, _) => origin,
        };
        Fact { origin, inputs: self.inputs | other.inputs }
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

struct Inference<'a> {
    kernel: &'a Kernel,
    needs: Needs,
    /// For each value of each function. `contents` is for the memory of an `alloca`.
    facts: Vec<Vec<Fact>>,
    contents: Vec<Vec<Fact>>,
    results: Vec<Fact>,
    function: usize,
}

pub fn needs(kernel: &Kernel) -> Needs {
    let local = || kernel.globals.iter().filter(|global| global.space == Space::Local);
    let used = local().fold(0u64, |sum, global| {
        sum.saturating_add(global.ty.alloc_size()).saturating_add(u64::from(global.align).max(16))
    });
    let needs = Needs {
        parameters: Vec::new(),
        objects: Vec::new(),
        sources: Vec::new(),
        free_lds: u64::from(Launch::MAX_LDS_BYTES).saturating_sub(used) as u32,
        has_dynamic_lds: local().any(|global| global.initializer.is_none()),
    };
    let facts: Vec<_> = kernel.functions.iter().map(|function| vec![Fact::default(); function.types.len()]).collect();
    let results = vec![Fact::default(); facts.len()];
    let mut inference = Inference { kernel, needs, contents: facts.clone(), facts, results, function: 0 };
    inference.parameters();
    let graphs: Vec<Cfg> = kernel.functions.iter().map(Cfg::new).collect();
    for _ in 0..PASSES {
        for (index, cfg) in graphs.iter().enumerate() {
            inference.function = index;
            inference.blocks(cfg);
        }
    }
    inference.needs
}

impl<'a> Inference<'a> {
    fn function(&self) -> &'a Function {
        &self.kernel.functions[self.function]
    }

    fn fact(&self, operand: &Operand) -> Fact {
        operand.value().map_or_else(Fact::default, |value| self.facts[self.function][value.index()])
    }

    fn new_object(&mut self, fixed_size: Option<u64>) -> usize {
        self.needs.objects.push(Object { fixed_size, ..Object::default() });
        self.needs.objects.len() - 1
    }

    fn parameters(&mut self) {
        let entry = self.kernel.entry();
        for (index, (ty, attributes)) in entry.parameter_types().iter().zip(&entry.parameters).enumerate() {
            let by_reference = attributes.iter().find_map(|attribute| match attribute {
                ValueAttribute::ByRef(ty) => Some(ty.alloc_size()),
                _ => None,
            });
            let start = |object| Fact { origin: Origin::Address { object, offset: 0, stride: 0 }, inputs: 0 };
            let (parameter, fact) = match ty {
                _ if by_reference.is_some() => {
                    let object = self.new_object(by_reference);
                    (Parameter::Value(object), start(object))
                }
                Type::Scalar(Scalar::Pointer(Space::Local)) => (Parameter::Local, Fact::default()),
                _ if points_to_buffer(ty) => {
                    let object = self.new_object(None);
                    for attribute in attributes {
                        if let ValueAttribute::Dereferenceable(bytes) = *attribute {
                            self.needs.objects[object].reach.1 = bytes.try_into().unwrap_or(i64::MAX);
                        }
                    }
                    (Parameter::Buffer(object), start(object))
                }
                _ => {
                    let object = self.new_object(Some(ty.store_size()));
                    (Parameter::Value(object), self.read(start(object), ty))
                }
            };
            self.needs.parameters.push(parameter);
            self.facts[0][index] = fact;
        }
    }

    fn blocks(&mut self, cfg: &Cfg) {
        for &id in cfg.order() {
            let block = &self.function().blocks[id.index()];
            for instruction in &block.instructions {
                self.facts[self.function][instruction.id.index()] = self.instruction(instruction);
            }
            let Some(operand) = block.terminator.operand() else { continue };
            let leaves_loop = |cycle| cfg.successors(id).iter().any(|&next| !cfg.cycle_contains(cycle, next));
            if let Terminator::Return(_) = block.terminator {
                self.results[self.function] = self.results[self.function].merge(self.fact(operand));
            } else if cfg.cycles_around(id).any(leaves_loop) {
                self.give_role(operand, Roles::TRIPS);
            }
        }
    }

    fn instruction(&mut self, instruction: &Instruction) -> Fact {
        let (operands, ty) = (&instruction.operands, &self.function().types[instruction.id.index()]);
        let merged = operands.iter().fold(Fact::default(), |all, operand| all.merge(self.fact(operand)));
        match &instruction.op {
            Op::Alloca { .. } => {
                operands.iter().for_each(|count| self.give_role(count, Roles::INDEX));
                Fact { origin: Origin::Variable { function: self.function, value: instruction.id.index() }, inputs: 0 }
            }
            Op::Gep(element) => self.gep(element, operands),
            Op::Load(_) => self.read(self.fact(&operands[0]), ty),
            Op::AtomicRmw(..) | Op::CmpXchg { .. } => {
                let old = self.read(self.fact(&operands[0]), self.function().type_of(&operands[1]));
                Fact { origin: Origin::Unknown, ..old }
            }
            Op::Store(_) => {
                let (value, address) = (self.fact(&operands[0]), self.fact(&operands[1]));
                if let Origin::Variable { function, value: variable } = address.origin {
                    self.contents[function][variable] = self.contents[function][variable].merge(value);
                } else {
                    self.touch(address, self.function().type_of(&operands[0]).store_size());
                    self.look_at(&operands[0], false);
                }
                Fact::default()
            }
            Op::Call(callee) => {
                let parameters = self.kernel.functions[callee.index()].parameters.len();
                for (index, operand) in operands.iter().enumerate().take(parameters) {
                    self.facts[callee.index()][index] = self.facts[callee.index()][index].merge(self.fact(operand));
                }
                self.results[callee.index()]
            }
            Op::Phi(_) | Op::Freeze | Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast) => merged,
            Op::Select if points_to_buffer(ty) => self.fact(&operands[1]).merge(self.fact(&operands[2])),
            Op::Intrinsic(intrinsic) if intrinsic.kind() == IntrinsicKind::LaneId => {
                Fact { origin: Origin::Unknown, inputs: LANE_ID }
            }
            _ => {
                let origin = self.bit_field(instruction, ty).unwrap_or_else(|| {
                    self.compute(instruction);
                    Origin::Unknown
                });
                Fact { origin, inputs: if self.is_small(instruction) { 0 } else { merged.inputs } }
            }
        }
    }

    fn gep(&mut self, element: &Type, operands: &[Operand]) -> Fact {
        let (mut ty, mut moved, mut step) = (Type::array(element.clone(), 0), 0i64, 0);
        for index in &operands[1..] {
            self.give_role(index, Roles::INDEX);
            let constant = index.constant().and_then(|c| Some(sign_extend(c.bits()?, c.ty.scalar()?.bits()) as i64));
            let Some(member) = ty.member(constant.unwrap_or(0) as u64) else { break };
            match (constant, &ty) {
                (Some(field), Type::Struct { .. }) => {
                    moved = moved.wrapping_add(ty.field_offset(field as usize) as i64)
                }
                (Some(count), _) => moved = moved.wrapping_add(count.wrapping_mul(member.alloc_size() as i64)),
                (None, _) => step = gcd(step, member.alloc_size()),
            }
            ty = member;
        }
        let origin = match self.fact(&operands[0]).origin {
            Origin::Address { object, offset, stride } => {
                let widest = &mut self.needs.objects[object].stride;
                *widest = step.max(*widest);
                Origin::Address { object, offset: offset.wrapping_add(moved), stride: gcd(stride, step) }
            }
            origin => origin,
        };
        Fact { origin, inputs: 0 }
    }

    fn touch(&mut self, address: Fact, bytes: u64) {
        if let Origin::Address { object, offset, stride } = address.origin {
            let object = &mut self.needs.objects[object];
            object.reach = (object.reach.0.min(offset), object.reach.1.max(offset.saturating_add_unsigned(bytes)));
            object.stride = object.stride.max(stride);
        }
    }

    fn read(&mut self, address: Fact, ty: &Type) -> Fact {
        self.touch(address, ty.store_size());
        let (object, offset, stride) = match address.origin {
            Origin::Variable { function, value } => return self.contents[function][value],
            Origin::Address { object, offset, stride: 0 } => (object, offset, 0),
            Origin::Address { object, offset, stride } => {
                // With a byte index, the access is the better guess at the step.
                let stride = stride.max(ty.store_size()).min(u32::MAX.into());
                (object, offset.rem_euclid(stride as i64), stride)
            }
            _ => return Fact::default(),
        };
        let sources = &self.needs.sources;
        let same =
            |known: &Source| (known.object, known.offset, known.stride, &known.ty) == (object, offset, stride, ty);
        let source = match sources.iter().position(same) {
            Some(known) => known,
            None if sources.len() == MAX_SOURCES => return Fact::default(),
            None => {
                let in_buffer = self.needs.objects[object].fixed_size.is_none();
                let target = (in_buffer && points_to_buffer(ty)).then(|| self.new_object(None));
                let (ty, roles, views) = (ty.clone(), Roles::empty(), Vec::new());
                self.needs.sources.push(Source { object, offset, stride, ty, roles, views, target });
                self.needs.sources.len() - 1
            }
        };
        let origin = match self.needs.sources[source].target {
            Some(object) => Origin::Address { object, offset: 0, stride: 0 },
            None => Origin::Bits { source, first_bit: 0, width: bits_of(ty), at: 0 },
        };
        Fact { origin, inputs: 1 << source }
    }

    /// The part of a source that is left, if the instruction only moves or drops bits.
    fn bit_field(&self, instruction: &Instruction, ty: &Type) -> Option<Origin> {
        let first = instruction.operands.first()?;
        let Origin::Bits { source, first_bit, width, at } = self.fact(first).origin else { return None };
        let constant = || instruction.operands.get(1)?.constant()?.bits();
        let amount = || u64::try_from(constant()?).ok().filter(|&amount| amount < 1 << 16);
        let bits = bits_of(ty);
        // The operand's bits that survive, and where the lowest of them goes.
        let (low, high, to) = match instruction.op {
            Op::ExtractElement => (amount()? * bits, (amount()? + 1) * bits, 0),
            Op::ExtractValue(ref path) if path.len() == 1 => {
                let whole = self.function().type_of(first);
                let start = match whole {
                    Type::Struct { .. } => whole.field_offset(path[0] as usize),
                    _ => ty.alloc_size().checked_mul(path[0].into())?,
                };
                (start.checked_mul(8)?, start.checked_mul(8)?.checked_add(bits)?, 0)
            }
            _ if !matches!(ty, Type::Scalar(_)) => return None,
            Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt) => (0, bits, 0),
            Op::Binary(BinaryOp::LShr | BinaryOp::AShr) => (amount()?, bits, 0),
            Op::Binary(BinaryOp::Shl) => (0, bits.checked_sub(amount()?)?, amount()?),
            Op::Binary(BinaryOp::And) => {
                let low = constant()?.trailing_zeros().into();
                (low, (u128::BITS - constant()?.leading_zeros()).into(), low)
            }
            _ => return None,
        };
        let (start, end) = (low.max(at), high.min(at.saturating_add(width)));
        (start < end).then(|| Origin::Bits {
            source,
            first_bit: first_bit + (start - at),
            width: end - start,
            at: to + (start - low),
        })
    }

    /// Whether the result is small whatever the operands are.
    fn is_small(&self, instruction: &Instruction) -> bool {
        let Some(first) = instruction.operands.first() else { return false };
        let bits = bits_of(self.function().type_of(first));
        let constant = instruction.operands.get(1).and_then(|operand| operand.constant()?.bits());
        match (&instruction.op, constant) {
            (Op::Binary(BinaryOp::And | BinaryOp::URem), Some(limit)) => limit <= 1 << HARMLESS_BITS,
            (Op::Binary(BinaryOp::LShr), Some(amount)) => amount >= bits.saturating_sub(HARMLESS_BITS.into()).into(),
            (Op::Cast(CastOp::ZExt), _) => bits <= HARMLESS_BITS.into(),
            _ => false,
        }
    }

    /// Notes what an instruction that computes with its operands tells about them.
    fn compute(&mut self, instruction: &Instruction) {
        use {BinaryOp::*, Intrinsic::*};
        let operands = &instruction.operands;
        for (index, operand) in operands.iter().enumerate() {
            self.look_at(operand, index == 1 && matches!(instruction.op, Op::Binary(UDiv | SDiv | URem | SRem)));
        }
        match instruction.op {
            Op::Binary(Shl | LShr | AShr) | Op::ExtractElement => self.give_role(&operands[1], Roles::SHIFT),
            Op::InsertElement => self.give_role(&operands[2], Roles::SHIFT),
            Op::Intrinsic(Memcpy | MemcpyInline | Memmove | Memset | MemsetInline) => {
                self.give_role(&operands[2], Roles::INDEX);
                let length = operands[2].constant().and_then(|length| length.bits()).unwrap_or(0);
                operands[..2].iter().for_each(|pointer| self.touch(self.fact(pointer), length as u64));
            }
            Op::ICmp(_) => {
                for (id, limit) in [(0, 1), (1, 0)] {
                    if self.fact(&operands[id]).inputs & LANE_ID != 0 {
                        self.give_role(&operands[limit], Roles::BOUND);
                    }
                }
            }
            _ => {}
        }
    }

    fn look_at(&mut self, operand: &Operand, is_divisor: bool) {
        let Origin::Bits { source, first_bit, width, at } = self.fact(operand).origin else { return };
        let ty = self.function().type_of(operand);
        let mut seen = Vec::new();
        if at == 0 && width == bits_of(ty) {
            leaves(ty, first_bit, &mut seen);
        } else {
            leaves(&Type::int(width.min(128) as u32), first_bit, &mut seen);
        }
        let views = &mut self.needs.sources[source].views;
        for view in seen.into_iter().map(|view| View { is_divisor, ..view }) {
            if !views.contains(&view) && views.len() < MAX_VIEWS {
                views.push(view);
            }
        }
    }

    fn give_role(&mut self, operand: &Operand, role: Roles) {
        let mut inputs = self.fact(operand).inputs & !LANE_ID;
        while inputs != 0 {
            self.needs.sources[inputs.trailing_zeros() as usize].roles |= role;
            inputs &= inputs - 1;
        }
    }
}

fn points_to_buffer(ty: &Type) -> bool {
    matches!(ty, Type::Scalar(Scalar::Pointer(Space::Global | Space::Constant | Space::Flat)))
}

fn bits_of(ty: &Type) -> u64 {
    match ty.scalar() {
        Some(scalar) => u64::from(scalar.bits()) * u64::from(ty.vector_length()),
        None => ty.store_size().saturating_mul(8),
    }
}
