//! Constants. An expression that no literal can hold becomes instructions at the start of the function.

use super::api::{Api, Value};
use super::function::Body;
use super::reader::Reader;
use super::{Reason, listing, opcode, types};
use crate::ir::{Constant, IntPredicate, Literal, Op, Operand, Scalar, Space, Type, low_mask, sign_extend};

/// Leaves room for expressions inside the deepest aggregate.
const MAX_DEPTH: u32 = 2 * types::MAX_DEPTH;
const FIRST_INT_PREDICATE: u32 = 32;

impl Reader<'_> {
    /// `None` if it holds an expression that must be computed.
    pub fn literal(&mut self, value: Value, depth: u32) -> Result<Option<Constant>, Reason> {
        let api = self.api;
        if depth > MAX_DEPTH {
            return Err(format!("a constant is nested over {MAX_DEPTH} deep"));
        }
        self.count_value()?;
        let ty = self.types.stored(api.type_of(value))?;
        let literal = if api.is_poison(value) != 0 {
            Some(Literal::Poison)
        } else if api.is_undef(value) != 0 {
            Some(Literal::Undef)
        } else if api.is_null(value) != 0 {
            Some(Constant::zero(ty.clone()).value)
        } else if api.as_expression(value).is_some() {
            self.address(value, &ty, depth)?
        } else if let Type::Scalar(scalar) = ty {
            self.scalar(value, scalar, depth)?
        } else {
            let members = members(api, value, &ty)?.into_iter().map(|member| self.literal(member, depth + 1));
            members.collect::<Result<Option<Vec<_>>, _>>()?.map(Literal::Members)
        };
        Ok(literal.map(|value| Constant { ty, value }))
    }

    fn scalar(&mut self, value: Value, scalar: Scalar, depth: u32) -> Result<Option<Literal>, Reason> {
        let api = self.api;
        Ok(Some(if api.as_int(value).is_some() && scalar.bits() <= 64 {
            Literal::Bits(api.narrow_int_bits(value).into())
        } else if api.as_int(value).is_some() {
            let bits = api.print_constant(value).rsplit(' ').next().and_then(listing::integer);
            Literal::Bits(bits.ok_or_else(|| unsupported(api, value))? & low_mask(scalar.bits()))
        } else if api.as_float(value).is_some() {
            // Through an integer, which keeps a signalling NaN as it is.
            let int = api.int_type(api.type_context(api.type_of(value)), scalar.bits());
            Literal::Bits(api.narrow_int_bits(api.constant_bitcast(value, int)).into())
        } else if api.as_variable(value).is_some() {
            Literal::Global(self.global_id(value), 0)
        } else if api.as_alias(value).is_some() {
            return Ok(self.literal(api.operand(value, 0), depth + 1)?.map(|aliasee| aliasee.value));
        } else if api.as_function(value).is_none() {
            return Err(unsupported(api, value));
        } else if api.is_defined(value) {
            Literal::Function(self.function_id(value)?)
        } else {
            return Err(format!("the address of the external function @{} is taken", api.name(value)));
        }))
    }

    /// An expression that is a number as a pointer, or a place in a global.
    fn address(&mut self, expression: Value, ty: &Type, depth: u32) -> Result<Option<Literal>, Reason> {
        let api = self.api;
        let Type::Scalar(Scalar::Pointer(space)) = *ty else { return Ok(None) };
        let Some(base) = self.literal(api.operand(expression, 0), depth + 1)? else { return Ok(None) };
        Ok(match (api.expression_opcode(expression), base.value) {
            (opcode::INT_TO_PTR, Literal::Bits(bits)) => Some(Literal::Bits(bits & low_mask(space.pointer_bits()))),
            (opcode::ADDRSPACE_CAST, place @ Literal::Global(..)) if space == Space::Flat => Some(place),
            (opcode::GEP, Literal::Global(id, start)) => {
                let offset = self.offset(expression, depth)?.map(|offset| offset.wrapping_add(start));
                offset.map(|offset| Literal::Global(id, sign_extend(offset as u128, space.pointer_bits()) as i64))
            }
            _ => None,
        })
    }

    /// What a `getelementptr` expression adds, if its indices are numbers.
    fn offset(&mut self, gep: Value, depth: u32) -> Result<Option<i64>, Reason> {
        let api = self.api;
        let mut outer = Type::array(self.types.stored(api.gep_element_type(gep))?, 0);
        let mut offset = 0i64;
        for index in api.operands(gep).skip(1) {
            let Some(Constant { ty: Type::Scalar(int), value: Literal::Bits(bits) }) =
                self.literal(index, depth + 1)?
            else {
                return Ok(None);
            };
            let index = sign_extend(bits, int.bits()) as i64;
            let Some(member) = outer.member(index as u64) else { return Ok(None) };
            offset = offset.wrapping_add(match outer {
                Type::Struct { .. } => outer.field_offset(index as usize) as i64,
                _ => index.wrapping_mul(member.alloc_size() as i64),
            });
            outer = member;
        }
        Ok(Some(offset))
    }
}

impl Body<'_, '_> {
    pub fn operand(&mut self, value: Value) -> Result<Operand, Reason> {
        self.nested_operand(value, 0)
    }

    fn nested_operand(&mut self, value: Value, depth: u32) -> Result<Operand, Reason> {
        let api = self.reader.api;
        if let Some(&id) = self.values.get(&value) {
            return Ok(Operand::Value(id));
        }
        let ty = self.reader.types.value(api.type_of(value))?;
        api.as_constant(value).ok_or_else(|| format!("an operand of type {ty} is not modelled"))?;
        if let Some(constant) = self.reader.literal(value, depth)? {
            return Ok(Operand::Constant(constant));
        }
        let computed = if api.as_alias(value).is_some() {
            self.nested_operand(api.operand(value, 0), depth + 1)?
        } else if api.as_expression(value).is_some() {
            self.expression(value, ty, depth)?
        } else {
            self.aggregate(value, ty, depth)?
        };
        self.values.extend(computed.value().map(|id| (value, id)));
        Ok(computed)
    }

    fn expression(&mut self, expression: Value, ty: Type, depth: u32) -> Result<Operand, Reason> {
        let api = self.reader.api;
        let op = match api.expression_opcode(expression) {
            opcode::GEP => Op::Gep(self.reader.types.stored(api.gep_element_type(expression))?),
            opcode::ICMP => {
                Op::ICmp(IntPredicate::ALL[(api.icmp_predicate(expression) - FIRST_INT_PREDICATE) as usize])
            }
            code => opcode::simple(code).ok_or_else(|| unsupported(api, expression))?,
        };
        let operands = api.operands(expression).map(|operand| self.nested_operand(operand, depth + 1));
        let operands = operands.collect::<Result<_, _>>()?;
        Ok(self.compute_at_start(op, operands, ty))
    }

    fn aggregate(&mut self, aggregate: Value, ty: Type, depth: u32) -> Result<Operand, Reason> {
        let mut whole = Operand::Constant(Constant::poison(ty.clone()));
        for (index, member) in (0..).zip(members(self.reader.api, aggregate, &ty)?) {
            let mut operands = vec![whole, self.nested_operand(member, depth + 1)?];
            let op = if let Type::Vector(..) = ty {
                operands.push(Operand::bits(Type::I32, index.into()));
                Op::InsertElement
            } else {
                Op::InsertValue(vec![index])
            };
            whole = self.compute_at_start(op, operands, ty.clone());
        }
        Ok(whole)
    }

    fn compute_at_start(&mut self, op: Op, operands: Vec<Operand>, ty: Type) -> Operand {
        self.prologue.push_mut(self.function.new_instruction(op, operands, ty)).result()
    }
}

fn members(api: &Api, aggregate: Value, ty: &Type) -> Result<Vec<Value>, Reason> {
    let count = match ty {
        Type::Array(_, length) => *length as u32,
        Type::Struct { fields, .. } => fields.len() as u32,
        _ => ty.vector_length(),
    };
    (0..count).map(|index| api.constant_member(aggregate, index).ok_or_else(|| unsupported(api, aggregate))).collect()
}

fn unsupported(api: &Api, constant: Value) -> Reason {
    format!("the constant '{:.60}' is not modelled", api.print_constant(constant).trim())
}
