//! The edits of calls, allocas and globals.

use super::edit::{Change, Edit};
use super::passes::{Context, halves};
use crate::ir::{Constant, Function, Global, GlobalId, Instruction, Literal, Op, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GlobalEdit {
    /// Keeps this many elements of an array.
    Shorten(u64),
    ZeroAll,
    ZeroMembers(Vec<usize>),
}

impl GlobalEdit {
    pub fn apply(&self, global: &mut Global) -> Option<()> {
        let initializer = global.initializer.as_mut()?;
        match (self, &mut initializer.value) {
            (GlobalEdit::Shorten(length), value) => {
                global.ty = Type::array(global.ty.member(0)?, *length);
                if let Literal::Members(members) = value {
                    members.truncate(*length as usize);
                }
                initializer.ty = global.ty.clone();
            }
            // The LDS can have no other initializer.
            (_, Literal::Undef | Literal::Poison) => return None,
            (GlobalEdit::ZeroMembers(indices), Literal::Members(members)) => {
                indices.iter().for_each(|&index| members[index] = Constant::zero(members[index].ty.clone()));
            }
            _ => *initializer = Constant::zero(global.ty.clone()),
        }
        Some(())
    }
}

pub fn calls(context: &Context) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function) in context.functions() {
        for call in function.instructions() {
            match call.op {
                Op::Call(_) => edits.push(Edit::Inline(id, call.id)),
                Op::CallIndirect => {
                    let callees = context.functions().skip(1).filter(|(_, callee)| suits(function, call, callee));
                    edits.extend(callees.map(|(callee, _)| Edit::In(id, Change::CallDirectly(call.id, callee))));
                }
                _ => {}
            }
        }
        edits.extend((function.result != Type::Void).then_some(Edit::RemoveResult(id)));
    }
    edits
}

fn suits(caller: &Function, call: &Instruction, callee: &Function) -> bool {
    callee.result == caller.types[call.id.index()]
        && call.operands[1..].iter().map(|argument| caller.type_of(argument)).eq(callee.parameter_types())
}

pub fn variables(context: &Context) -> Vec<Edit> {
    // Beyond this, the kernel needs most of a table.
    const MOST_PARTS: usize = 64;
    let mut edits = Vec::new();
    for (id, function) in context.functions() {
        for instruction in function.instructions() {
            if let Op::Alloca { ty: ty @ Type::Array(element, _), align } = &instruction.op {
                let alloca = |length| Op::Alloca { ty: Type::Array(element.clone(), length), align: *align };
                edits.extend(shorter(ty).map(|length| Edit::In(id, Change::SetOp(instruction.id, alloca(length)))));
            }
        }
    }
    for (id, global) in (0..).map(GlobalId).zip(&context.case.kernel.globals) {
        let set: Vec<usize> = match global.initializer.as_ref().map(|initializer| &initializer.value) {
            Some(Literal::Members(members)) => (0..members.len()).filter(|&it| members[it].bits() != Some(0)).collect(),
            _ => Vec::new(),
        };
        let zeros = [GlobalEdit::ZeroAll].into_iter().chain(halves(&set).take(MOST_PARTS).map(GlobalEdit::ZeroMembers));
        edits.extend(shorter(&global.ty).map(GlobalEdit::Shorten).chain(zeros).map(|edit| Edit::Global(id, edit)));
    }
    edits
}

/// The powers of two below an array's length.
fn shorter(ty: &Type) -> impl Iterator<Item = u64> + use<> {
    let length = if let Type::Array(_, length) = *ty { length } else { 0 };
    (0..u64::BITS).map(|shift| 1 << shift).take_while(move |&power| power < length)
}
