//! One instance of an idiom: its choices made, its operands found, and perhaps something changed.
//!
//! An instance is never undefined. If a result may be poison or have several right values, the results are stored and
//! kept from later steps.

use super::operation::{Operation, Role, commutes, is_certain, kin_of, role};
use super::parse::{Atom, Form, Id, Kind, Row, Table};
use crate::generate::builder::{Builder, Value};
use crate::generate::layout::Domain;
use crate::generate::steps::vectors;
use crate::generate::values::float_bits;
use crate::ir::{BinaryOp, CastOp, Flags, Float, Intrinsic, Metadata, Op, Operand, Scalar, Type, sign_extend};

/// The percentage of instances that follow their row to the letter, which the backend is sure to match.
const FAITHFUL: u32 = 45;
/// In the others, the percentage of operations, and of operands, that are changed: about one in all.
const CHANGED: u32 = 7;

/// NaN, infinite, finite, zero, denormal, normal, negative and their like, which have lowerings of their own.
const NAMED_CLASSES: &[u32] = &[3, 1, 2, 0x204, 0x200, 0x1f8, 0x60, 0x90, 0xf0, 0x108, 0x3c, 0x3c0, 0x207, 0x63, 0x3fc];

struct Instance<'a, 'b> {
    b: &'a mut Builder<'b>,
    table: &'a Table,
    /// The row's type.
    ty: Type,
    uniform: bool,
    signed: bool,
    is_faithful: bool,
    fast_math: Flags,
    is_open: bool,
    kinds: Vec<(Kind, Scalar)>,
    /// The outcome of each choice, and each number that was drawn.
    draws: Vec<(Id, usize)>,
    bounds: Vec<(Scalar, [u128; 2])>,
    values: Vec<(Id, Scalar, Value)>,
    /// Integers, and the vectors that they were read as.
    views: Vec<(Value, Value)>,
    variables: Vec<Value>,
}

pub fn row(b: &mut Builder, table: &Table, row: &Row, ty: Type) {
    let allowed = b.style.floats.flags;
    let some = Flags::from_bits_truncate(b.dice.generator().u16(..));
    let mut instance = Instance {
        table,
        ty,
        uniform: b.goes_scalar(),
        signed: b.dice.percent(50),
        is_faithful: b.dice.percent(FAITHFUL),
        fast_math: if b.dice.percent(50) { allowed } else { allowed & some },
        is_open: false,
        kinds: Vec::new(),
        draws: Vec::new(),
        bounds: Vec::new(),
        values: Vec::new(),
        views: Vec::new(),
        variables: Vec::new(),
        b,
    };
    for &(kind, id) in &row.results {
        let scalar = instance.scalar(kind);
        let result = instance.value(id, scalar);
        let result = instance.perhaps_scaled(result);
        if instance.is_open { instance.b.observe(result) } else { instance.b.show(result) }
    }
}

fn is_float(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Float(_))
}

impl Instance<'_, '_> {
    fn is_vector(&self) -> bool {
        matches!(self.ty, Type::Vector(..))
    }

    fn changes(&mut self) -> bool {
        !self.is_faithful && self.b.dice.percent(CHANGED)
    }

    fn scalar(&mut self, kind: Kind) -> Scalar {
        if let Some(known) = self.kinds.iter().find(|known| known.0 == kind) {
            return known.1;
        }
        let own = self.ty.scalar().expect("idioms work on scalars and vectors");
        let (bits, is_vector) = (own.bits(), self.is_vector());
        let scalar = match kind {
            Kind::Fixed(scalar) => return scalar,
            Kind::Row => return own,
            Kind::Bits => Scalar::Int(bits),
            Kind::Half => Scalar::Int(bits / 2),
            Kind::Long => Scalar::Int((2 * bits).min(if is_vector { 64 } else { 128 })),
            Kind::Narrower if is_vector || !self.b.style.odd_widths && bits > 8 => {
                Scalar::Int((bits.next_power_of_two() >> self.b.dice.between(1, 2)).max(8))
            }
            Kind::Narrower => Scalar::Int(self.b.narrower_width(bits)),
            Kind::AnyInteger if is_vector => Scalar::Int(self.b.dice.pick(&[8, 16, 32, 64])),
            Kind::AnyInteger => Scalar::Int(self.b.width()),
            Kind::AnyFloat => {
                let formats = [Float::Half, Float::Single, Float::Double].map(Scalar::Float);
                self.b.dice.pick(&formats.into_iter().filter(|&other| other != own).collect::<Vec<_>>())
            }
        };
        self.kinds.push((kind, scalar));
        scalar
    }

    /// Decides once for the whole instance.
    fn draw(&mut self, id: Id, decide: impl FnOnce(&mut Self) -> usize) -> usize {
        self.draws.iter().find(|known| known.0 == id).map(|known| known.1).unwrap_or_else(|| {
            let outcome = decide(self);
            self.draws.push((id, outcome));
            outcome
        })
    }

    /// Follows choices to the node that stands for this one.
    fn resolve(&mut self, id: Id) -> Id {
        let (table, llvm, is_vector) = (self.table, self.b.menu.capabilities.llvm_major, self.is_vector());
        let chosen = match &table.nodes[id].form {
            Form::Choice(options) => self.draw(id, |it| {
                let allowed = |option: &Id| table.nodes[*option].support.allows(llvm, is_vector);
                it.b.dice.pick(&options.iter().copied().filter(allowed).collect::<Vec<_>>())
            }),
            Form::BySign(sides) => self.draw(id, |it| sides[usize::from(it.signed ^ it.changes())]),
            _ => return id,
        };
        self.resolve(chosen)
    }

    /// The node's value, if it is made of numbers alone.
    fn number(&mut self, id: Id, bits: u32) -> Option<i128> {
        let (id, table) = (self.resolve(id), self.table);
        let mut drawn = |decide: &dyn Fn(&mut Builder) -> u32| self.draw(id, |it| decide(it.b) as usize) as i128;
        Some(match &table.nodes[id].form {
            Form::Number(number) => *number,
            Form::Atom(Atom::OwnBits) => bits.into(),
            Form::Atom(Atom::LogOfBits) => bits.ilog2().into(),
            Form::Atom(Atom::Narrow) => drawn(&|b| b.narrower_width(bits.max(2))),
            Form::Atom(Atom::Offset) => drawn(&|b| b.dice.between(1, bits.max(2) - 1)),
            Form::Atom(Atom::Byte) => drawn(&|b| b.dice.below((bits / 8).max(4))),
            Form::Atom(Atom::Classes) => drawn(&|b| {
                if b.dice.percent(50) { b.dice.pick(NAMED_CLASSES) } else { b.dice.generator().u32(1..0x3ff) }
            }),
            Form::Atom(Atom::RowBits) => self.scalar(Kind::Row).bits().into(),
            Form::Call { operation: Operation::Plain(Op::Binary(op)), arguments, .. } => {
                let (left, right) = (self.number(arguments[0], bits)?, self.number(arguments[1], bits)?);
                match op {
                    BinaryOp::Add => left.wrapping_add(right),
                    BinaryOp::Sub => left.wrapping_sub(right),
                    BinaryOp::Mul => left.wrapping_mul(right),
                    BinaryOp::And => left & right,
                    BinaryOp::Or => left | right,
                    BinaryOp::Xor => left ^ right,
                    BinaryOp::Shl => left.unbounded_shl(right as u32),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// A number as one use sees it, which may be off by one.
    fn nudged(&mut self, id: Id, bits: u32) -> Option<i128> {
        let number = self.number(id, bits)?;
        Some(if self.changes() { number.wrapping_add(self.b.dice.pick(&[1, -1])) } else { number })
    }

    fn literal(&mut self, scalar: Scalar, bits: u128) -> Value {
        self.b.value(Operand::bits(self.ty.with_scalar(scalar), bits))
    }

    /// A node's value as one use sees it.
    fn operand(&mut self, id: Id, scalar: Scalar) -> Value {
        if let Some(number) = self.nudged(id, scalar.bits()) {
            return self.literal(scalar, number as u128);
        }
        if !self.changes() {
            return self.value(id, scalar);
        }
        if self.b.dice.percent(15) {
            return self.variable(scalar);
        }
        let value = self.value(id, scalar);
        match (self.b.dice.below(5), is_float(scalar)) {
            (0 | 1, _) => {
                self.b.observe(value);
                value
            }
            (2, false) => self.b.emit(Op::Freeze, &[value], self.b.ty(value)),
            (3, false) => self.b.binary_with(BinaryOp::Xor, value, -1),
            (_, false) => self.b.binary_with(BinaryOp::Add, value, 1),
            (_, true) => self.with_modifiers(value),
        }
    }

    fn with_modifiers(&mut self, mut value: Value) -> Value {
        let (ty, modifiers) = (self.b.ty(value), self.b.dice.below(5));
        if modifiers >= 2 {
            value = self.b.call(Intrinsic::Fabs, &[value], ty.clone());
        }
        if modifiers <= 2 { self.b.emit(Op::FNeg, &[value], ty) } else { value }
    }

    /// Output modifiers need so rare a mode that each result in it is worth one.
    fn perhaps_scaled(&mut self, result: Value) -> Value {
        let scalar @ Scalar::Float(format) = self.b.scalar(result) else { return result };
        if !self.b.style.floats.has_output_modifiers() || self.b.dice.percent(30) {
            return result;
        }
        let factor = float_bits(format, self.b.dice.pick(&[0.5, 2.0, 4.0]));
        let factor = self.literal(scalar, factor.into());
        let scaled = self.b.binary(BinaryOp::FMul, result, factor);
        self.b.flag_if(true, Flags::NSZ);
        scaled
    }

    fn variable(&mut self, scalar: Scalar) -> Value {
        let uniform = self.uniform || self.b.dice.percent(15);
        let mut value = self.b.fresh(&self.ty.with_scalar(scalar), uniform, &self.variables);
        self.variables.push(value);
        if self.is_vector() && self.b.dice.percent(20) {
            value = vectors::swizzle(self.b, value);
        }
        if is_float(scalar) && self.b.dice.percent(12) { self.with_modifiers(value) } else { value }
    }

    fn value(&mut self, id: Id, scalar: Scalar) -> Value {
        let (id, table, ty) = (self.resolve(id), self.table, self.ty.with_scalar(scalar));
        if let Some(known) = self.values.iter().find(|known| known.0 == id && known.1 == scalar) {
            return known.2;
        }
        let value = match (&table.nodes[id].form, scalar) {
            (Form::Real(real), Scalar::Float(format)) => self.literal(scalar, float_bits(format, *real).into()),
            (Form::Atom(Atom::Operand), _) if scalar.bits() > 1 && self.b.dice.percent(16) => self.b.constant(&ty),
            (Form::Atom(Atom::Variable | Atom::Operand), _) => self.variable(scalar),
            (Form::Atom(Atom::Constant), _) => self.b.constant(&ty),
            (Form::Atom(Atom::Bound(side)), _) => {
                let bits = self.bounds(scalar)[*side];
                self.literal(scalar, bits)
            }
            (Form::Atom(Atom::Length), Scalar::Int(bits @ 2..=64)) if !self.is_vector() => {
                self.b.input(scalar, Domain::Below(bits + 1), self.uniform)
            }
            (Form::Atom(Atom::Amount | Atom::Length), _) => self.b.variable_amount(&ty, self.uniform),
            (Form::Call { name, operation, source, arguments }, _) => {
                let operation = self.perhaps_kin(name).unwrap_or_else(|| operation.clone());
                let source = source.map(|kind| self.scalar(kind));
                self.call(operation, source, arguments, scalar)
            }
            _ => {
                let number = self.number(id, scalar.bits()).expect("only floats are written as reals");
                self.literal(scalar, number as u128)
            }
        };
        self.values.push((id, scalar, value));
        value
    }

    /// Two constants, which are mostly in order.
    fn bounds(&mut self, scalar: Scalar) -> [u128; 2] {
        if let Some(known) = self.bounds.iter().find(|known| known.0 == scalar) {
            return known.1;
        }
        let mut bounds = [(); 2].map(|()| self.b.constant_element(&Type::Scalar(scalar)));
        bounds.sort_by_key(|&bound| match sign_extend(bound, scalar.bits()) {
            ..0 if is_float(scalar) => -(bound as i128),
            signed if self.signed => signed,
            _ => bound as i128,
        });
        if self.b.dice.percent(12) {
            bounds.reverse();
        }
        self.bounds.push((scalar, bounds));
        bounds
    }

    fn perhaps_kin(&mut self, name: &str) -> Option<Operation> {
        let kin = if self.changes() { kin_of(name) } else { return None };
        let other = Operation::named(kin.get(self.b.dice.below(kin.len().max(1) as u32) as usize)?);
        other.support().allows(self.b.menu.capabilities.llvm_major, self.is_vector()).then_some(other)
    }

    fn call(&mut self, operation: Operation, source: Option<Scalar>, arguments: &[Id], scalar: Scalar) -> Value {
        let (ty, from) = (self.ty.with_scalar(scalar), source.unwrap_or(self.scalar(Kind::Row)));
        match operation {
            Operation::Plain(op @ (Op::ICmp(_) | Op::FCmp(_) | Op::Cast(_))) => self.plain(op, from, arguments, scalar),
            Operation::Plain(op) => self.plain(op, source.unwrap_or(scalar), arguments, scalar),
            Operation::Resize(extension) => {
                let value = self.operand(arguments[0], from);
                self.resize(value, extension, scalar)
            }
            Operation::Part => {
                let (whole, length) = (self.operand(arguments[0], from), from.bits() / scalar.bits());
                let known = self.views.iter().find(|view| view.0 == whole && self.b.scalar(view.1) == scalar).copied();
                let vector =
                    known.map_or_else(|| self.b.cast(CastOp::Bitcast, whole, Type::Vector(scalar, length)), |it| it.1);
                self.views.push((whole, vector));
                let index = self.nudged(arguments[1], from.bits()).expect("an index is a number");
                let index = self.b.literal(Type::I32, index.rem_euclid(length.into()) as i64);
                self.b.emit(Op::ExtractElement, &[vector, index], ty)
            }
            Operation::Pack => {
                self.is_open |= is_float(from);
                let elements: Vec<Value> = arguments.iter().map(|&element| self.operand(element, from)).collect();
                let vector = vectors::from_elements(self.b, &elements);
                self.b.cast(CastOp::Bitcast, vector, ty)
            }
            Operation::Member(index) => {
                let pair = self.value(arguments[0], from);
                self.b.emit(Op::ExtractValue(vec![index]), &[pair], ty)
            }
        }
    }

    fn resize(&mut self, value: Value, extension: CastOp, to: Scalar) -> Value {
        let (from, ty) = (self.b.scalar(value), self.ty.with_scalar(to));
        match from.bits().cmp(&to.bits()) {
            _ if from == to => value,
            std::cmp::Ordering::Less => self.b.cast(extension, value, ty),
            std::cmp::Ordering::Greater if is_float(to) => self.b.cast(CastOp::FpTrunc, value, ty),
            std::cmp::Ordering::Greater => self.b.cast(CastOp::Trunc, value, ty),
            std::cmp::Ordering::Equal => {
                let between = self.resize(value, extension, Scalar::Float(Float::Single));
                self.resize(between, extension, to)
            }
        }
    }

    fn plain(&mut self, mut op: Op, from: Scalar, arguments: &[Id], to: Scalar) -> Value {
        use Intrinsic::*;
        if matches!(op, Op::Binary(BinaryOp::LShr | BinaryOp::Shl)) && self.number(arguments[1], from.bits()) == Some(0)
        {
            return self.operand(arguments[0], from);
        }
        if op == Op::Intrinsic(Bswap) && !from.bits().is_multiple_of(16) {
            op = Op::Intrinsic(Bitreverse);
        }
        let mut operands: Vec<Value> =
            arguments.iter().enumerate().map(|(index, &id)| self.argument(role(&op, index), id, from)).collect();
        let first = usize::from(op == Op::Select);
        let may_swap = operands.len() > first + 1 && role(&op, first + 1) == Role::Source;
        if may_swap && (self.changes() || commutes(&op) && self.b.dice.percent(30)) {
            operands.swap(first, first + 1);
        }
        self.is_open |= !is_certain(&op, is_float(from), is_float(to), self.b.style.floats.is_strict());

        let ty = self.ty.with_scalar(to);
        let with = |second| Type::structure([ty.clone(), ty.with_scalar(Scalar::Int(second))]);
        let (own, is_packed) = match op {
            Op::Intrinsic(Frexp) => (with(32), false),
            Op::Intrinsic(intrinsic) if intrinsic.name().ends_with("overflow") => (with(1), false),
            Op::Intrinsic(CvtPkrtz) => (Type::Vector(Scalar::Float(Float::Half), 2), true),
            Op::Intrinsic(CvtPkI16 | CvtPkU16) => (Type::Vector(Scalar::Int(16), 2), true),
            _ => (ty.clone(), false),
        };
        let takes_flags = matches!(op, Op::FCmp(_)) || is_float(to) && own == ty && !matches!(op, Op::Cast(_));
        let may_round =
            matches!(op, Op::Binary(BinaryOp::FDiv) | Op::Intrinsic(Sqrt)) && to == Scalar::Float(Float::Single);
        let result = self.b.emit(op, &operands, own);
        if takes_flags && !self.fast_math.is_empty() && !self.changes() {
            self.b.flag_if(true, self.fast_math);
            self.is_open = true;
        }
        // The errors that OpenCL allows.
        if may_round && self.b.dice.percent(35) {
            let ulps: f32 = self.b.dice.pick(&[1.0, 2.5, 2.5, 3.0]);
            self.b.last().metadata.push(Metadata::FpMath(ulps.to_bits()));
            self.is_open = true;
        }
        if is_packed { self.b.cast(CastOp::Bitcast, result, ty) } else { result }
    }

    fn argument(&mut self, role: Role, id: Id, from: Scalar) -> Value {
        let bits = from.bits();
        let immediate = |it: &mut Self, ty: Type, limit: u32| {
            let number = it.number(id, bits).expect("an immediate is a number").rem_euclid(limit.into());
            it.is_open |= role == Role::Strictness && number == 1;
            it.b.literal(ty, number as i64)
        };
        match role {
            Role::Source => self.operand(id, from),
            Role::Condition => self.operand(id, Scalar::Int(1)),
            Role::Word => self.operand(id, Scalar::Int(32)),
            Role::Strictness => immediate(self, Type::I1, 2),
            Role::Scale => immediate(self, Type::I32, bits),
            Role::Classes => immediate(self, Type::I32, 0x400),
            Role::Amount => match self.nudged(id, bits) {
                Some(amount) => self.literal(from, amount.rem_euclid(bits.into()) as u128),
                None => {
                    let id = self.resolve(id);
                    self.is_open |= !matches!(self.table.nodes[id].form, Form::Atom(Atom::Amount));
                    self.value(id, from)
                }
            },
        }
    }
}
