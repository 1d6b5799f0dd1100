//! Edits of calls, and what their arguments must keep to.

use super::Cursor;
use crate::ir::cfg::Cfg;
use crate::ir::uniformity::Uniformity;
use crate::ir::{
    BlockId, Constant, Flags, FunctionId, Instruction, Kernel, Op, Operand, Terminator, Type, ValueAttribute, ValueId,
};

impl Kernel {
    /// Puts a copy of another function in the place of a direct call. A `byval` argument is not copied.
    pub fn inline(&mut self, caller: FunctionId, call: ValueId) -> Option<()> {
        let Instruction { op, operands: arguments, .. } = self.functions[caller.index()].instruction(call)?.clone();
        let Op::Call(callee) = op else { return None };
        let callee = (callee != caller).then(|| self.functions[callee.index()].clone())?;
        let function = &mut self.functions[caller.index()];
        let head = function.before(call)?;
        let tail = function.split_block(head);
        let (first_value, first_block) = (function.types.len() as u32, function.blocks.len() as u32);
        function.types.extend(callee.types);
        function.blocks[head.block.index()].terminator = Terminator::Jump(BlockId(first_block));

        let rename = |operand: &mut Operand| {
            if let Operand::Value(id) = *operand {
                *operand = arguments.get(id.index()).cloned().unwrap_or(Operand::Value(ValueId(first_value + id.0)));
            }
        };
        let (mut returning, mut results) = (Vec::new(), Vec::new());
        for mut block in callee.blocks {
            for instruction in &mut block.instructions {
                instruction.id.0 += first_value;
                instruction.operands.iter_mut().for_each(rename);
                if let Op::Phi(from) = &mut instruction.op {
                    from.iter_mut().for_each(|from| from.0 += first_block);
                }
            }
            block.terminator.operand_mut().map(rename);
            block.terminator.successors_mut().into_iter().for_each(|target| target.0 += first_block);
            if let Terminator::Return(result) = &mut block.terminator {
                returning.push(BlockId(function.blocks.len() as u32));
                results.extend(result.take());
                block.terminator = Terminator::Jump(tail);
            }
            function.blocks.push(block);
        }

        // Outside the entry block, an alloca is dynamic.
        let is_static = |it: &mut Instruction| matches!(it.op, Op::Alloca { .. }) && it.operands.is_empty();
        let allocas: Vec<_> = function.blocks[first_block as usize].instructions.extract_if(.., is_static).collect();
        function.blocks[0].instructions.splice(..0, allocas);

        let result = match callee.result {
            Type::Void => Operand::Constant(Constant::poison(Type::Void)),
            ty => function.insert(&mut Cursor { block: tail, index: 0 }, Op::Phi(returning), results, ty),
        };
        function.replace(call, &result);
        function.remove_unreachable_blocks();
        while function.block_ids().any(|block| function.merge_successor(block)) {}
        Some(())
    }

    /// An `inreg` parameter for which some call may pass a value that differs between lanes.
    /// The compiler then takes one lane's, which the reference does not.
    pub fn divergent_in_scalar_register(&self) -> Option<(FunctionId, usize)> {
        let is_in_register = |attributes: &Vec<ValueAttribute>| attributes.contains(&ValueAttribute::InReg);
        self.functions[1..].iter().flat_map(|callee| &callee.parameters).find(|it| is_in_register(it))?;
        (0..).map(FunctionId).zip(&self.functions).find_map(|(id, function)| {
            let uniformity = Uniformity::new(self, id, &Cfg::new(function));
            let is_divergent = |argument: &Operand| {
                !uniformity.is_uniform(argument)
                    || argument.value().is_some_and(|it| uniformity.leaves_divergent_loop(it))
            };
            function.instructions().find_map(|call| {
                let Op::Call(callee) = call.op else { return None };
                let mut pairs = self.functions[callee.index()].parameters.iter().zip(&call.operands);
                Some((callee, pairs.position(|(attributes, it)| is_in_register(attributes) && is_divergent(it))?))
            })
        })
    }

    /// Makes a function that is only called directly return nothing. The users of its calls get zeros.
    pub fn remove_result(&mut self, id: FunctionId) -> Option<()> {
        (!self.is_address_taken(id)).then_some(())?;
        let callee = &mut self.functions[id.index()];
        let zero = Operand::Constant(Constant::zero(std::mem::replace(&mut callee.result, Type::Void)));
        callee.result_attributes.clear();
        for block in &mut callee.blocks {
            if let Terminator::Return(result) = &mut block.terminator {
                *result = None;
            }
        }
        for function in &mut self.functions {
            let mut calls = Vec::new();
            for call in function.instructions_mut().filter(|instruction| instruction.op == Op::Call(id)) {
                (call.flags, call.metadata) = (Flags::empty(), Vec::new());
                calls.push(call.id);
            }
            for call in calls {
                function.replace_uses(call, &zero);
                function.types[call.index()] = Type::Void;
            }
        }
        Some(())
    }
}
