//! What a function reaches, and cutting a module down to that.

use super::api::{Api, Module, Value, linkage};
use rustc_hash::FxHashSet;

/// The constants that `roots` lead to, functions and variables among them.
pub fn reached(api: &Api, roots: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
    let mut pending: Vec<Value> = roots.into_iter().collect();
    let mut reached: FxHashSet<Value> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        let users = match api.as_function(value) {
            Some(function) => api.blocks(function).flat_map(|block| api.instructions(block)).collect(),
            None => vec![value],
        };
        let operands = users.into_iter().flat_map(|user| api.operands(user));
        pending.extend(operands.filter(|&operand| api.as_constant(operand).is_some() && reached.insert(operand)));
    }
    reached
}

/// Removes all that `kernel` does not reach, and changes nothing that it does. Says whether LLVM could.
pub fn keep_only(module: &mut Module, kernel: Value) -> bool {
    let api = module.api;
    let reached = reached(api, [kernel]);
    let others: Vec<Value> = module.globals().filter(|global| !reached.contains(global)).collect();
    for global in others.into_iter().filter(|&global| api.is_declaration(global) == 0) {
        // Lists such as `llvm.used` would keep their members alive.
        if api.linkage(global) == linkage::APPENDING && api.first_use(global).is_none() {
            api.delete_variable(global);
        } else {
            api.set_linkage(global, linkage::INTERNAL);
        }
    }
    api.set_linkage(kernel, linkage::EXTERNAL);
    module.remove_dead_globals()
}
