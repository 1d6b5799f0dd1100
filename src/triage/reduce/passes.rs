//! Which edits to try, and in which order: those that remove the most come first.

use super::Failing;
use super::cut::Spread;
use super::edit::{Change, Edit};
use super::{input, symbols};
use crate::compile::Config;
use crate::ir::cfg::Cfg;
use crate::ir::{
    Case, Constant, Function, FunctionId, Instruction, Literal, Op, Operand, Scalar, Terminator, Type, ValueId,
};
use crate::oracle::Subject;
use crate::reference::Profile;
use std::cell::OnceCell;
use std::collections::BTreeSet;

pub type Pass = fn(&Context) -> Vec<Edit>;

pub const PASSES: &[Pass] = &[
    |_| vec![Edit::RemoveDeadCode],
    effects,
    control,
    symbols::calls,
    grid,
    earlier_values,
    values,
    grid,
    addresses,
    decoration,
    types,
    operations,
    operands,
    symbols::variables,
    |context| context.case.launches.iter().flat_map(input::contents).map(Edit::Input).collect(),
];

pub struct Context<'a> {
    pub case: &'a Case,
    config: Config,
    /// The lane that shows the failure, or else the first.
    lane: u32,
    is_wrong_result: bool,
    profile: OnceCell<Option<Profile>>,
}

impl<'a> Context<'a> {
    pub fn new(failing: &'a Failing, config: Config) -> Context<'a> {
        let lane = failing.defect.run().and_then(|run| run.instruction.as_ref()?.lane);
        Context {
            case: &failing.case,
            config,
            lane: lane.unwrap_or(0),
            is_wrong_result: lane.is_some(),
            profile: OnceCell::new(),
        }
    }

    /// What a value of the entry function was in the failing lane.
    fn sample(&self, function: FunctionId, value: ValueId) -> Option<&[u128]> {
        let profile = self.profile.get_or_init(|| Subject::new(self.case.clone()).profile(self.config, self.lane));
        Some(&profile.as_ref().filter(|_| function.0 == 0)?.values.get(value.index())?.as_ref()?.bits)
    }

    fn sampled_constant(&self, function: FunctionId, value: ValueId) -> Option<Operand> {
        let ty = self.case.kernel.functions[function.index()].types[value.index()].clone();
        let element = Type::Scalar(ty.scalar()?);
        let mut members: Vec<Constant> =
            self.sample(function, value)?.iter().map(|&bits| Constant::splat(element.clone(), bits)).collect();
        Some(Operand::Constant(if ty == element {
            members.pop()?
        } else {
            Constant { ty, value: Literal::Members(members) }
        }))
    }

    pub fn functions(&self) -> impl Iterator<Item = (FunctionId, &'a Function)> + use<'a> {
        (0..).map(FunctionId).zip(&self.case.kernel.functions)
    }

    fn in_each_function<I: IntoIterator<Item = Change>>(
        &self,
        changes: impl Fn(FunctionId, &'a Function) -> I,
    ) -> Vec<Edit> {
        self.functions()
            .flat_map(|(id, function)| changes(id, function).into_iter().map(move |change| Edit::In(id, change)))
            .collect()
    }
}

/// The whole, its halves, its quarters and so on down to single items.
pub fn halves<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let lengths = std::iter::successors(Some(items.len().max(1)), |&length| (length > 1).then(|| length.div_ceil(2)));
    lengths.flat_map(|length| items.chunks(length).rev().map(<[T]>::to_vec))
}

fn ids(function: &Function, filter: impl Fn(&Instruction) -> bool) -> Vec<ValueId> {
    function.instructions().filter(|instruction| filter(instruction)).map(|instruction| instruction.id).collect()
}

fn effects(context: &Context) -> Vec<Edit> {
    context.in_each_function(|_, function| {
        let roots = ids(function, |instruction| instruction.has_effect() || !function.is_used(instruction.id));
        halves(&roots).map(Change::Remove).collect::<Vec<_>>()
    })
}

fn control(context: &Context) -> Vec<Edit> {
    context.in_each_function(|_, function| {
        let mut changes = Vec::new();
        let result =
            (function.result != Type::Void).then(|| Operand::Constant(Constant::zero(function.result.clone())));
        for (id, block) in function.block_ids().zip(&function.blocks) {
            let jumps = block.terminator.successors().into_iter().rev().map(Terminator::Jump);
            let terminators =
                std::iter::once(Terminator::Return(result.clone())).chain(jumps).chain(fewer_cases(&block.terminator));
            changes.extend(terminators.map(|terminator| Change::Terminate(id, terminator)));
            changes.extend([Change::MergeSuccessor(id), Change::Bypass(id)]);
        }
        changes
    })
}

fn fewer_cases(terminator: &Terminator) -> Vec<Terminator> {
    let Terminator::Switch { value, default, cases } = terminator else { return Vec::new() };
    let without = |dropped: Vec<_>| cases.iter().copied().filter(|case| !dropped.contains(case)).collect();
    halves(cases)
        .map(|dropped| Terminator::Switch { value: value.clone(), default: *default, cases: without(dropped) })
        .collect()
}

fn grid(context: &Context) -> Vec<Edit> {
    let launches = context.case.launches.iter().filter(|_| context.case.kernel.entry().required_group_size.is_none());
    launches.flat_map(|launch| input::grids(launch, context.lane)).map(Edit::Input).collect()
}

/// Looks for the first value that is wrong, or that crashes the compiler, on the way to the last effect.
fn earlier_values(context: &Context) -> Vec<Edit> {
    let function = context.case.kernel.entry();
    let Some(effect) = function.instructions().filter(|instruction| instruction.has_effect()).last() else {
        return Vec::new();
    };
    let is_computed = |instruction: &Instruction| {
        !instruction.operands.is_empty()
            && !matches!(instruction.op, Op::Load(_) | Op::Gep(_))
            && instruction.id != effect.id
    };
    ids(function, is_computed).into_iter().map(|value| Edit::Expose { effect: effect.id, value }).collect()
}

/// From the last value back, since a late cut frees the most.
fn values(context: &Context) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function) in context.functions() {
        let cfg = Cfg::new(function);
        let instructions: Vec<&Instruction> = function.instructions().collect();
        for instruction in instructions.into_iter().rev() {
            let (value, ty) = (instruction.id, &function.types[instruction.id.index()]);
            if *ty == Type::Void {
                continue;
            }
            let replace = |operand| Edit::In(id, Change::Replace(value, operand));
            let constant = context.sampled_constant(id, value);
            edits.extend(
                constant
                    .or_else(|| ty.scalar().is_none().then(|| Operand::Constant(Constant::zero(ty.clone()))))
                    .map(replace),
            );
            let stand_in = ty.scalar().filter(|scalar| id.0 == 0 && !matches!(scalar, Scalar::Pointer(_)));
            let ones = stand_in.map(|_| vec![1; ty.vector_length() as usize]);
            if let Some(bits) = context.sample(id, value).map(<[u128]>::to_vec).or(ones) {
                edits.extend([Spread::Uniform, Spread::PerLane].map(|spread| Edit::Cut(value, bits.clone(), spread)));
            }
            edits.extend(available_for(function, &cfg, instruction, context.is_wrong_result).into_iter().map(replace));
        }
    }
    edits
}

/// Values of the same type that can stand where this one does: its operands, and theirs.
fn available_for(function: &Function, cfg: &Cfg, instruction: &Instruction, needs_its_input: bool) -> Vec<Operand> {
    let mut operands = instruction.operands.clone();
    let sources = instruction.operands.iter().filter_map(|operand| function.instruction(operand.value()?));
    operands.extend(sources.flat_map(|source| source.operands.iter().cloned()));
    // A phi's operands need not dominate it.
    let available = function.before(instruction.id).map_or(Vec::new(), |cursor| function.available_at(cfg, cursor));
    operands.retain(|operand| operand.value().is_none_or(|id| available.contains(&id)));
    let ty = &function.types[instruction.id.index()];
    if !needs_its_input || matches!(ty.scalar(), Some(Scalar::Pointer(_))) {
        operands.extend((0..function.parameters.len() as u32).map(|index| Operand::Value(ValueId(index))));
    }
    operands.retain(|operand| function.type_of(operand) == ty && *operand != instruction.result());
    operands
}

fn addresses(context: &Context) -> Vec<Edit> {
    let accesses = ids(context.case.kernel.entry(), |instruction| instruction.address_operand().is_some());
    accesses
        .into_iter()
        .flat_map(|id| [Spread::Uniform, Spread::PerLane].map(|spread| Edit::Redirect(id, spread)))
        .collect()
}

fn decoration(context: &Context) -> Vec<Edit> {
    let mut edits = context.in_each_function(|_, function| {
        let all = ids(function, |_| true);
        halves(&all).map(Change::Undecorate).chain([Change::RemoveParameterAttributes]).collect::<Vec<_>>()
    });
    let keys: BTreeSet<String> = context.functions().flat_map(|(_, it)| it.attributes.keys().cloned()).collect();
    edits.splice(..0, halves(&Vec::from_iter(keys)).map(Edit::RemoveAttributes));
    for (id, function) in context.functions() {
        edits.extend((0..function.parameters.len()).rev().map(|index| Edit::RemoveArgument(id, index)));
    }
    edits
}

fn types(context: &Context) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function) in context.functions() {
        for value in (0..function.parameters.len() as u32).map(ValueId).chain(ids(function, |_| true)) {
            let plainer = plainer_types(&function.types[value.index()]);
            edits.extend(plainer.into_iter().map(|ty| Edit::Retype(id, value, ty)));
        }
    }
    edits
}

fn plainer_types(ty: &Type) -> Vec<Type> {
    let mut types = Vec::new();
    if let Type::Vector(scalar, length) = *ty {
        types.push(Type::Scalar(scalar));
        types.extend(
            [2, 4].into_iter().filter(|&shorter| shorter < length).map(|shorter| Type::Vector(scalar, shorter)),
        );
    }
    if let Some(Scalar::Int(bits @ 2..)) = ty.scalar() {
        let widths = [32, 64, 16, 8].into_iter().take_while(|&width| width != bits);
        types.extend(widths.map(|width| ty.with_scalar(Scalar::Int(width))));
    }
    types
}

fn operations(context: &Context) -> Vec<Edit> {
    context.in_each_function(|_, function| {
        function.instructions().flat_map(|instruction| {
            let kin = instruction.simpler_kin(&function.types[instruction.id.index()]);
            let neutral = instruction.has_effect().then_some(Change::Neutralize(instruction.id));
            neutral.into_iter().chain(kin.into_iter().map(|op| Change::SetOp(instruction.id, op)))
        })
    })
}

fn operands(context: &Context) -> Vec<Edit> {
    context.in_each_function(|id, function| {
        let mut changes = Vec::new();
        for instruction in function.instructions() {
            for (index, operand) in instruction.operands.iter().enumerate() {
                let ty = function.type_of(operand);
                let is_pointer = matches!(ty.scalar(), Some(Scalar::Pointer(_)));
                if is_pointer && operand.constant().is_none_or(|constant| constant.value != Literal::Undef)
                    || is_fixed(instruction, index)
                {
                    continue;
                }
                let plain = [Operand::Constant(Constant::zero(ty.clone())), Operand::bits(ty.clone(), 1)];
                let sampled = operand.value().and_then(|value| context.sampled_constant(id, value));
                let simpler = plain.into_iter().take(if is_pointer { 1 } else { 2 }).chain(sampled);
                changes.extend(simpler.map(|operand| Change::SetOperand(instruction.id, index, operand)));
            }
        }
        changes
    })
}

/// Whether another constant could change the instruction's type or make it invalid. 0 and 1 suit an intrinsic's.
fn is_fixed(instruction: &Instruction, index: usize) -> bool {
    instruction.is_immediate(index) && !matches!(instruction.op, Op::Intrinsic(_) | Op::Alloca { .. })
}
