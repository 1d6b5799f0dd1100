//! Calls of functions, intrinsics and inline assembly.

use super::Reason;
use super::api::{Api, Value};
use super::function::Body;
use super::listing::Line;
use crate::ir::{CastOp, Intrinsic, Op, Operand, Type};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// The starts of the names of intrinsics that change nothing that a launch can observe.
const HINTS: &[&str] = &[
    "dbg.",
    "donothing",
    "sideeffect",
    "pseudoprobe",
    "var.annotation",
    "fake.use",
    "prefetch",
    "experimental.noalias.scope.decl",
    "amdgcn.sched.barrier",
    "amdgcn.sched.group.barrier",
    "amdgcn.iglp.opt",
    "amdgcn.s.setprio",
    "amdgcn.s.nop",
    "amdgcn.s.waitcnt",
];

/// A part of an AMDGPU intrinsic's name, and what it belongs to.
const OUT_OF_SCOPE: &[(&str, &str)] = &[
    (".image.", "images"),
    (".buffer.", "buffer resources"),
    (".tbuffer.", "buffer resources"),
    (".interp.", "graphics shaders"),
    (".exp.", "graphics shaders"),
];

static INTRINSICS: LazyLock<FxHashMap<&str, Intrinsic>> = LazyLock::new(|| {
    let named = Intrinsic::ALL.iter().map(|&intrinsic| (intrinsic.name(), intrinsic));
    named.chain([(Intrinsic::OLD_LDEXP, Intrinsic::Ldexp)]).collect()
});

type Call = (Op, Vec<Operand>);

impl Body<'_, '_> {
    /// `None` for a hint.
    pub fn call(&mut self, call: Value, line: Line, result: &Type) -> Result<Option<Call>, Reason> {
        let api = self.reader.api;
        let mut callee = api.callee(call);
        while api.as_alias(callee).is_some() {
            callee = api.operand(callee, 0);
        }
        if api.as_assembly(callee).is_some() {
            return self.assembly(call, line, result);
        }
        let name = api.as_function(callee).map(|function| api.name(function));
        let intrinsic_name = name.as_deref().and_then(|name| name.strip_prefix("llvm."));
        if *result == Type::Void && intrinsic_name.is_some_and(|name| HINTS.iter().any(|hint| name.starts_with(hint))) {
            return Ok(None);
        }
        let intrinsic = intrinsic_name.and_then(|name| intrinsic(api, callee, name));
        if api.operand_count(call) > api.call_argument_count(call) + 1 || line.0.contains("\"() ]") {
            if intrinsic != Some(Intrinsic::Assume) {
                return Err("operand bundles are not modelled".into());
            }
            self.reader.unchecked.insert("the operand bundles of llvm.assume".into());
        }
        if api.function_is_variadic(api.call_type(call)) != 0 {
            return Err("variadic calls, such as those of printf, are not modelled".into());
        }
        let mut values: Vec<Value> = arguments(api, call).collect();
        let op = match (intrinsic, name) {
            (Some(intrinsic), _) => {
                // Before LLVM 22, a size came first.
                if matches!(intrinsic, Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) && values.len() == 2 {
                    values.remove(0);
                }
                Op::Intrinsic(intrinsic)
            }
            (None, Some(name)) if api.is_defined(callee) => {
                if api.call_type(call) != api.global_type(callee)
                    || api.call_convention(call) != api.function_convention(callee)
                    || self.reader.spare_abi_attribute(call, Some(callee)).is_some()
                {
                    return Err(format!("@{name} is called with another type or convention than it has"));
                }
                Op::Call(self.reader.function_id(callee)?)
            }
            (None, Some(name)) => {
                let with_name = |why| format!("{why}, in a call of @{name}");
                return Ok(Some((external(&name)?, self.operands(values.into_iter()).map_err(with_name)?)));
            }
            (None, None) => {
                self.check_indirect(call)?;
                values.insert(0, callee);
                Op::CallIndirect
            }
        };
        Ok(Some((op, self.operands(values.into_iter())?)))
    }

    /// An indirect call has no place for a convention or for attributes.
    fn check_indirect(&self, call: Value) -> Result<(), Reason> {
        let api = self.reader.api;
        if api.call_convention(call) != 0 {
            return Err("an indirect call with a calling convention is not modelled".into());
        }
        match self.reader.spare_abi_attribute(call, None) {
            Some(keyword) => Err(format!("an indirect call with {keyword} is not modelled")),
            None => Ok(()),
        }
    }

    /// Assembly that holds only comments does nothing, or hands on an operand that is tied to its result.
    fn assembly(&mut self, call: Value, line: Line, result: &Type) -> Result<Option<Call>, Reason> {
        let refusal = || "inline assembly is not modelled".to_owned();
        let (text, constraints) = line.assembly().ok_or_else(refusal)?;
        let mut statements = text.split("\\0A").map(|statement| statement.replace("\\09", " "));
        if !statements.all(|statement| statement.trim().chars().next().is_none_or(|first| first == ';')) {
            return Err(refusal());
        }
        let constraints: Vec<&str> = constraints.split(',').filter(|constraint| !constraint.starts_with('~')).collect();
        if !constraints.iter().any(|constraint| constraint.starts_with('=')) {
            return Ok(None);
        }
        let operands = self.operands(arguments(self.reader.api, call))?;
        match (&constraints[..], &operands[..]) {
            // A scalar register would hand on one lane's value.
            (["=v", "0"], [value]) if self.function.type_of(value) == result && result.scalar().is_some() => {
                let is_plain = line.flags().is_empty() && line.attachments().iter().all(|(kind, _)| *kind != "range");
                is_plain.then_some(Some((Op::Cast(CastOp::Bitcast), operands))).ok_or_else(refusal)
            }
            _ => Err(refusal()),
        }
    }
}

fn arguments(api: &Api, call: Value) -> impl Iterator<Item = Value> {
    api.operands(call).take(api.call_argument_count(call) as usize)
}

/// LLVM says where the types in a name begin: `amdgcn.rcp.legacy` is not `amdgcn.rcp`.
fn intrinsic(api: &Api, callee: Value, name: &str) -> Option<Intrinsic> {
    let id = Some(api.function_intrinsic(callee)).filter(|&id| id != 0)?;
    let stems = std::iter::successors(Some(name), |stem| Some(stem.rsplit_once('.')?.0));
    stems.filter(|stem| api.intrinsic_id(&format!("llvm.{stem}")) == id).find_map(|stem| INTRINSICS.get(stem).copied())
}

fn external(name: &str) -> Result<Op, Reason> {
    match OUT_OF_SCOPE.iter().find(|(part, _)| name.starts_with("llvm.amdgcn.") && name.contains(part)) {
        Some((_, topic)) => Err(format!("{topic} are out of scope (@{name})")),
        None => Ok(Op::CallExternal(name.to_owned())),
    }
}
