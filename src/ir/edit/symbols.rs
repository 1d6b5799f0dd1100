//! Adding and removing parameters, functions, globals and buffers, with everything that refers to them by index.

use crate::ir::{
    Argument, Case, Constant, Function, FunctionId, GlobalId, Kernel, Launch, Literal, Op, Operand, Pointer, Type,
    ValueId, Word,
};

impl Function {
    /// Parameters have the first ids, so the value that had the next one gets a fresh id. All others keep theirs.
    fn add_parameter(&mut self, ty: Type) -> Operand {
        let id = ValueId(self.parameters.len() as u32);
        self.types.push(ty);
        let last = ValueId(self.types.len() as u32 - 1);
        self.types.swap(id.index(), last.index());
        self.replace_uses(id, &Operand::Value(last));
        if let Some(displaced) = self.instruction_mut(id) {
            displaced.id = last;
        }
        self.parameters.push(Vec::new());
        Operand::Value(id)
    }

    /// Only the later parameters get other ids.
    fn remove_parameter(&mut self, index: usize) {
        let count = self.parameters.len();
        self.parameters.remove(index);
        self.types[index..count].rotate_left(1);
        for operand in self.operands_mut() {
            if let Operand::Value(id) = operand
                && (index..count).contains(&id.index())
            {
                id.0 -= 1;
            }
        }
    }
}

impl Case {
    /// Adds a parameter to the kernel. The id of the instruction that it displaces changes, so `follow` is updated.
    pub fn add_argument(
        &mut self,
        ty: Type,
        follow: &mut ValueId,
        mut argument: impl FnMut(&mut Launch) -> Argument,
    ) -> Operand {
        for launch in &mut self.launches {
            let argument = argument(launch);
            launch.arguments.push(argument);
        }
        let entry = &mut self.kernel.functions[0];
        let parameter = entry.add_parameter(ty);
        if parameter.value() == Some(*follow) {
            *follow = ValueId(entry.types.len() as u32 - 1);
        }
        parameter
    }

    /// Removes an unused parameter of a function that is only called directly.
    pub fn remove_argument(&mut self, function: FunctionId, index: usize) -> bool {
        let is_address_taken = self.kernel.is_address_taken(function);
        let callee = &mut self.kernel.functions[function.index()];
        if is_address_taken || index >= callee.parameters.len() || callee.is_used(ValueId(index as u32)) {
            return false;
        }
        callee.remove_parameter(index);
        let instructions = self.kernel.functions.iter_mut().flat_map(Function::instructions_mut);
        for call in instructions.filter(|instruction| instruction.op == Op::Call(function)) {
            call.operands.remove(index);
        }
        for launch in self.launches.iter_mut().filter(|_| function == FunctionId(0)) {
            launch.arguments.remove(index);
            launch.remove_unused_buffers();
        }
        true
    }
}

impl Launch {
    fn remove_unused_buffers(&mut self) {
        let roots = self.arguments.iter_mut().filter_map(argument_pointer).map(|pointer| pointer.buffer).collect();
        let numbers = keep_reachable(&mut self.buffers, roots, |buffer| {
            buffer.fill.iter_mut().filter_map(word_pointer).map(|pointer| pointer.buffer).collect()
        });
        let stored = self.buffers.iter_mut().flat_map(|buffer| &mut buffer.fill).filter_map(word_pointer);
        for pointer in self.arguments.iter_mut().filter_map(argument_pointer).chain(stored) {
            pointer.buffer = numbers[pointer.buffer as usize];
        }
    }
}

fn argument_pointer(argument: &mut Argument) -> Option<&mut Pointer> {
    if let Argument::Pointer(pointer) = argument { Some(pointer) } else { None }
}

fn word_pointer(word: &mut Word) -> Option<&mut Pointer> {
    if let Word::Pointer(pointer) = word { Some(pointer) } else { None }
}

impl Kernel {
    /// Removes dead instructions, and the functions and globals that only they referred to.
    pub fn remove_dead_code(&mut self) {
        self.functions.iter_mut().for_each(Function::remove_dead_code);
        let functions = self.functions.len() as u32;
        let mut symbols: Vec<Symbol> = self.functions.drain(..).map(Symbol::Function).collect();
        symbols.extend(self.globals.drain(..).map(Symbol::Global));
        let numbers = keep_reachable(&mut symbols, vec![0], |symbol| {
            let mut used = Vec::new();
            symbol.visit_references(&mut |index, is_global| used.push(*index + if is_global { functions } else { 0 }));
            used
        });
        let kept_functions = symbols.iter().filter(|symbol| matches!(symbol, Symbol::Function(_))).count() as u32;
        for mut symbol in symbols {
            symbol.visit_references(&mut |index, is_global| {
                *index = match is_global {
                    true => numbers[(functions + *index) as usize] - kept_functions,
                    false => numbers[*index as usize],
                }
            });
            match symbol {
                Symbol::Function(function) => self.functions.push(function),
                Symbol::Global(global) => self.globals.push(global),
            }
        }
    }

    pub(super) fn is_address_taken(&mut self, function: FunctionId) -> bool {
        let mut is_taken = false;
        let initializers = self.globals.iter_mut().filter_map(|global| global.initializer.as_mut());
        for constant in self.functions.iter_mut().flat_map(constants).chain(initializers) {
            visit_leaves(constant, &mut |literal| is_taken |= *literal == Literal::Function(function));
        }
        is_taken
    }
}

enum Symbol {
    Function(Function),
    Global(crate::ir::Global),
}

impl Symbol {
    /// Visits the index of each function and global that this refers to, saying whether it is a global.
    fn visit_references(&mut self, visit: &mut dyn FnMut(&mut u32, bool)) {
        let used: Vec<&mut Constant> = match self {
            Symbol::Global(global) => global.initializer.iter_mut().collect(),
            Symbol::Function(function) => {
                for instruction in function.instructions_mut() {
                    if let Op::Call(FunctionId(index)) = &mut instruction.op {
                        visit(index, false);
                    }
                }
                constants(function).collect()
            }
        };
        for constant in used {
            visit_leaves(constant, &mut |literal| match literal {
                Literal::Function(FunctionId(index)) => visit(index, false),
                Literal::Global(GlobalId(index), _) => visit(index, true),
                _ => {}
            });
        }
    }
}

fn constants(function: &mut Function) -> impl Iterator<Item = &mut Constant> {
    function.operands_mut().filter_map(|operand| match operand {
        Operand::Constant(constant) => Some(constant),
        Operand::Value(_) => None,
    })
}

fn visit_leaves(constant: &mut Constant, visit: &mut dyn FnMut(&mut Literal)) {
    match &mut constant.value {
        Literal::Members(members) => members.iter_mut().for_each(|member| visit_leaves(member, visit)),
        leaf => visit(leaf),
    }
}

/// Keeps the items that the roots lead to, in order, and returns the new index of each that was kept.
fn keep_reachable<T>(items: &mut Vec<T>, mut pending: Vec<u32>, mut next: impl FnMut(&mut T) -> Vec<u32>) -> Vec<u32> {
    let mut reached = vec![false; items.len()];
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut reached[index as usize], true) {
            pending.extend(next(&mut items[index as usize]));
        }
    }
    super::retain_marked(items, &reached)
}
