//! Giving a web of connected values another integer width or vector length.

use crate::ir::{
    Argument, Case, CastOp, Constant, Function, FunctionId, Instruction, Intrinsic, IntrinsicKind, Literal, Metadata,
    Op, Operand, Scalar, Type, ValueId, low_mask, sign_extend,
};
use std::cmp::Ordering;

/// What changes in each type of a web.
enum Reshape {
    /// This type alone gets other integers.
    Width(Type, u32),
    /// Every vector gets this length, or becomes a scalar.
    Length(Option<u32>),
}

impl Reshape {
    fn new(from: &Type, to: &Type) -> Option<Reshape> {
        let length = |ty: &Type| if let Type::Vector(_, length) = *ty { Some(length) } else { None };
        match (from.scalar()?, to.scalar()?) {
            (Scalar::Int(2..), Scalar::Int(bits @ 2..)) if length(from) == length(to) => {
                Some(Reshape::Width(from.clone(), bits))
            }
            (old, new) => (old == new && length(from).is_some()).then(|| Reshape::Length(length(to))),
        }
    }

    /// `None` for a type that it leaves alone.
    fn of(&self, ty: &Type) -> Option<Type> {
        match (self, ty) {
            (Reshape::Width(from, bits), _) => (ty == from).then(|| ty.with_scalar(Scalar::Int(*bits))),
            (Reshape::Length(length), &Type::Vector(scalar, _)) if ty.is_number() => {
                Some(length.map_or(Type::Scalar(scalar), |length| Type::Vector(scalar, length)))
            }
            (Reshape::Length(_), _) => None,
        }
    }

    /// Whether an operation needs its operands and its result to change together.
    fn ties(&self, op: &Op) -> bool {
        matches!(self, Reshape::Length(_)) || !matches!(op, Op::Cast(_) | Op::Load(_) | Op::Store(_) | Op::Gep(_))
    }
}

impl Case {
    /// Gives `start` another width or another length, and with it every value that must agree. Returns `None`, with
    /// the case half edited, if one of them cannot change.
    pub fn retype(&mut self, id: FunctionId, start: ValueId, to: &Type) -> Option<()> {
        let function = &mut self.kernel.functions[id.index()];
        let reshape = Reshape::new(&function.types[start.index()], to)?;
        let web = web_of(function, start, &reshape);
        let in_web = |operand: &Operand| operand.value().is_some_and(|id| web[id.index()]);
        let in_terminator = function.blocks.iter().any(|block| block.terminator.operand().is_some_and(in_web));
        if in_terminator || id != FunctionId(0) && web[..function.parameters.len()].contains(&true) {
            return None;
        }
        let old = function.clone();
        for (ty, _) in function.types.iter_mut().zip(&web).filter(|(_, in_web)| **in_web) {
            *ty = reshape.of(ty)?;
        }
        for index in (0..function.parameters.len()).filter(|&index| web[index]) {
            function.parameters[index].clear();
            for launch in &mut self.launches {
                if let Argument::Bytes(bytes) = &mut launch.arguments[index] {
                    bytes.resize(function.types[index].store_size() as usize, 0);
                }
            }
        }
        let mut copies = Vec::new();
        for instruction in function.instructions_mut() {
            if web[instruction.id.index()] || instruction.operands.iter().any(in_web) {
                let copied = match reshape {
                    Reshape::Width(_, bits) => change_width(&old, instruction, web[instruction.id.index()], bits),
                    Reshape::Length(length) => change_length(&old, instruction, length),
                }?;
                copies.extend(copied.map(|index| (instruction.id, index)));
                for operand in instruction.operands.iter_mut().filter(|_| reshape.ties(&instruction.op)) {
                    if let Operand::Constant(constant) = operand
                        && let Some(ty) = reshape.of(&constant.ty)
                    {
                        *constant = convert_constant(constant, &ty);
                    }
                }
                instruction.metadata.retain(|metadata| matches!(metadata, Metadata::Marker(_)));
            }
        }
        for (id, index) in copies {
            function.replace(id, &function.instruction(id)?.operands[index].clone());
        }
        Some(())
    }
}

fn web_of(function: &Function, start: ValueId, reshape: &Reshape) -> Vec<bool> {
    let mut web = vec![false; function.types.len()];
    web[start.index()] = true;
    loop {
        let mut grew = false;
        for instruction in function.instructions().filter(|instruction| reshape.ties(&instruction.op)) {
            let values = instruction.operands.iter().filter_map(Operand::value).chain([instruction.id]);
            let tied = values.filter(|id| reshape.of(&function.types[id.index()]).is_some());
            if tied.clone().any(|id| web[id.index()]) {
                tied.for_each(|id| grew |= !std::mem::replace(&mut web[id.index()], true));
            }
        }
        if !grew {
            return web;
        }
    }
}

/// If an instruction can follow its web: the index of the operand that it has become a copy of, if any.
type Followed = Option<Option<usize>>;

/// `old` is the function as it was.
fn change_width(old: &Function, instruction: &mut Instruction, result_changes: bool, bits: u32) -> Followed {
    let result = &old.types[instruction.id.index()];
    let follows = match instruction.op {
        Op::Binary(_) | Op::Freeze | Op::Phi(_) | Op::Select | Op::ICmp(_) | Op::Gep(_) => true,
        Op::Load(access) | Op::Store(access) => access.atomicity.is_none(),
        Op::AtomicRmw(..) => bits == 32,
        Op::Cast(CastOp::UiToFp | CastOp::SiToFp | CastOp::FpToUi | CastOp::FpToSi) => true,
        Op::Intrinsic(intrinsic) => result_changes && takes_any_width(old, instruction, intrinsic, bits),
        Op::Cast(cast @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
            let other = if result_changes { old.type_of(&instruction.operands[0]) } else { result }.scalar()?.bits();
            instruction.set_op(Op::Cast(match if result_changes { other.cmp(&bits) } else { bits.cmp(&other) } {
                Ordering::Equal => return Some(Some(0)),
                Ordering::Greater => CastOp::Trunc,
                Ordering::Less if cast == CastOp::SExt => CastOp::SExt,
                Ordering::Less => CastOp::ZExt,
            }));
            true
        }
        _ => false,
    };
    follows.then_some(None)
}

fn takes_any_width(old: &Function, call: &Instruction, intrinsic: Intrinsic, bits: u32) -> bool {
    let fits = |(index, operand)| match call.is_immediate(index) {
        true => *old.type_of(operand) == Type::I1,
        false => *old.type_of(operand) == old.types[call.id.index()],
    };
    intrinsic.is_generic()
        && call.operands.iter().enumerate().all(fits)
        && (intrinsic != Intrinsic::Bswap || bits.is_multiple_of(16))
}

fn change_length(old: &Function, instruction: &mut Instruction, length: Option<u32>) -> Followed {
    let result = &old.types[instruction.id.index()];
    let first = instruction.operands.first().map_or(&Type::Void, |operand| old.type_of(operand)).clone();
    let is_vector = |ty: &Type| matches!(ty, Type::Vector(..)) && ty.is_number();
    let last = instruction.operands.len().saturating_sub(1);
    let follows = match (&mut instruction.op, length) {
        (Op::Binary(_) | Op::FNeg | Op::Freeze | Op::Phi(_), _) => true,
        (Op::Select, _) => is_vector(result),
        (Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_), _) => {
            is_vector(&first) && is_vector(result) && first.vector_length() == result.vector_length()
        }
        (Op::Load(access) | Op::Store(access), _) => access.atomicity.is_none(),
        (Op::ExtractElement, None) => return Some(Some(0)),
        (Op::InsertElement, None) => return Some(Some(1)),
        (Op::ExtractElement | Op::InsertElement, Some(length)) => {
            if let Operand::Constant(Constant { value: Literal::Bits(index), .. }) = &mut instruction.operands[last] {
                *index %= u128::from(length);
            }
            true
        }
        (Op::Shuffle(mask), None) => return Some(Some((mask[0].unwrap_or(0) / first.vector_length()) as usize)),
        (Op::Shuffle(mask), Some(new)) => {
            let (old, sources) = (first.vector_length(), mask.iter().cycle().take(new as usize));
            *mask = sources.map(|source| source.map(|source| source / old * new + source % old % new)).collect();
            true
        }
        (Op::Intrinsic(intrinsic), _) if intrinsic.name().starts_with("vector.reduce") => {
            return Some(length.is_none().then_some(last));
        }
        (Op::Intrinsic(intrinsic), _) => intrinsic.is_generic() && is_vector(result),
        _ => false,
    };
    follows.then_some(None)
}

impl Intrinsic {
    /// Whether it is arithmetic that every target has.
    pub fn is_generic(self) -> bool {
        self.kind() == IntrinsicKind::Pure && !self.name().starts_with("amdgcn")
    }
}

/// Keeps small numbers of either sign, the extremes of the signed range, and a vector's first elements.
pub fn convert_constant(constant: &Constant, to: &Type) -> Constant {
    match (&constant.value, to) {
        (Literal::Members(members), Type::Vector(scalar, length)) => {
            let members = members.iter().cycle().take(*length as usize);
            let value =
                Literal::Members(members.map(|member| convert_constant(member, &Type::Scalar(*scalar))).collect());
            Constant { ty: to.clone(), value }
        }
        (Literal::Members(members), _) => convert_constant(&members[0], to),
        (&Literal::Bits(value), _) => {
            let width = |ty: &Type| ty.scalar().map_or(1, Scalar::bits);
            let (old, new) = (width(&constant.ty), width(to));
            let value = match value {
                _ if old > 8 && value == low_mask(old - 1) => low_mask(new - 1),
                _ if old > 8 && value == 1 << (old - 1) => 1 << (new - 1),
                _ => sign_extend(value, old) as u128,
            };
            Constant::splat(to.clone(), value)
        }
        _ => Constant::zero(to.clone()),
    }
}
