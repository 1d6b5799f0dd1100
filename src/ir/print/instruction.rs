//! The blocks and instructions of one function.

use super::attribute::{self, Attributes, Convention};
use super::value::{Bits, Mangled, Name, Symbols};
use super::{Declarations, comma};
use crate::ir::{
    Access, Atomicity, BlockId, Function, Instruction, Intrinsic, Metadata, Op, Operand, Overload, Scalar, Scope,
    Terminator, Type,
};
use std::fmt::{self, Display, Write};

const LDEXP_SINCE: u32 = 17;

pub(super) struct Body<'a> {
    symbols: Symbols<'a>,
    function: &'a Function,
    llvm: u32,
    /// The number in each instruction's name, by its id.
    numbers: Vec<u32>,
}

impl<'a> Body<'a> {
    pub fn new(symbols: Symbols<'a>, function: &'a Function, llvm: u32) -> Body<'a> {
        let mut numbers = vec![u32::MAX; function.types.len()];
        let named = function.instructions().filter(|instruction| function.types[instruction.id.index()] != Type::Void);
        for (number, instruction) in (0..).zip(named) {
            numbers[instruction.id.index()] = number;
        }
        Body { symbols, function, llvm, numbers }
    }

    pub fn blocks(&self, out: &mut String, declarations: &mut Declarations) -> fmt::Result {
        for (index, block) in self.function.blocks.iter().enumerate() {
            writeln!(out, "{}bb{index}:", if index == 0 { "" } else { "\n" })?;
            for instruction in &block.instructions {
                out.push_str("  ");
                self.instruction_in(out, instruction, Some(BlockId(index as u32)), declarations)?;
                out.push('\n');
            }
            out.push_str("  ");
            self.terminator(out, &block.terminator)?;
            out.push('\n');
        }
        Ok(())
    }

    /// An instruction apart from its block, so that a phi lists each predecessor once.
    pub fn instruction(&self, out: &mut String, it: &Instruction, declarations: &mut Declarations) -> fmt::Result {
        self.instruction_in(out, it, None, declarations)
    }

    fn instruction_in(
        &self,
        out: &mut String,
        instruction: &Instruction,
        block: Option<BlockId>,
        declarations: &mut Declarations,
    ) -> fmt::Result {
        let ty = &self.function.types[instruction.id.index()];
        if *ty != Type::Void {
            write!(out, "{} = ", self.bare(&instruction.result()))?;
        }
        if instruction.metadata.contains(&Metadata::TailCall) {
            out.push_str("tail ");
        }
        out.push_str(instruction.op.keyword());
        attribute::flags(out, instruction, ty, self.llvm);
        if !matches!(instruction.op, Op::Fence(_)) {
            out.push(' ');
        }
        let operands = &instruction.operands[..];
        let list = self.list(operands);
        match &instruction.op {
            Op::Binary(_) => write!(out, "{}", self.pair(operands)),
            Op::ICmp(predicate) => write!(out, "{} {}", predicate.keyword(), self.pair(operands)),
            Op::FCmp(predicate) => write!(out, "{} {}", predicate.keyword(), self.pair(operands)),
            Op::FNeg | Op::Select | Op::Freeze | Op::ExtractElement | Op::InsertElement => write!(out, "{list}"),
            Op::Cast(_) => write!(out, "{list} to {ty}"),
            Op::Phi(predecessors) => self.phi(out, ty, operands, predecessors, block),
            Op::Shuffle(mask) => write!(out, "{list}, <{} x i32> <{}>", mask.len(), shuffle_mask(mask)),
            Op::ExtractValue(indices) | Op::InsertValue(indices) => {
                write!(out, "{list}")?;
                indices.iter().try_for_each(|index| write!(out, ", {index}"))
            }
            Op::Gep(element) => write!(out, "{element}, {list}"),
            Op::Alloca { ty, align } => write!(out, "{ty}{}{list}, align {align}, addrspace(5)", comma(operands.len())),
            Op::Load(access) => write!(out, "{ty}, {list}{}", after_operands(*access, None)),
            Op::Store(access) => write!(out, "{list}{}", after_operands(*access, None)),
            Op::AtomicRmw(op, access) => write!(out, "{} {list}{}", op.keyword(), after_operands(*access, None)),
            Op::CmpXchg { access, failure, .. } => {
                write!(out, "{list}{}", after_operands(*access, Some(failure.keyword())))
            }
            Op::Fence(atomicity) => write!(out, "{}", scope_and_ordering(*atomicity)),
            Op::Call(callee) => self.call(out, instruction, &self.symbols.kernel.functions[callee.index()]),
            Op::CallIndirect => {
                attribute::of_call_result(out, instruction, self.llvm)?;
                // The callee may be one that works across lanes.
                write!(out, "{ty} {}({}) convergent", self.bare(&operands[0]), self.list(&operands[1..]))
            }
            Op::Intrinsic(intrinsic) => self.intrinsic(out, instruction, *intrinsic, declarations),
            Op::CallExternal(name) => self.declared_call(out, instruction, Name::new(name), operands, declarations),
        }?;
        attribute::metadata(out, instruction, ty, self.llvm)
    }

    fn terminator(&self, out: &mut String, terminator: &Terminator) -> fmt::Result {
        match terminator {
            Terminator::Return(None) => out.write_str("ret void"),
            Terminator::Return(Some(value)) => write!(out, "ret {}", self.typed(value)),
            Terminator::Jump(target) => write!(out, "br label %bb{}", target.0),
            Terminator::Branch { condition, then, otherwise } => {
                write!(out, "br {}, label %bb{}, label %bb{}", self.typed(condition), then.0, otherwise.0)
            }
            Terminator::Switch { value, default, cases } => {
                let int = Scalar::Int(self.function.type_of(value).scalar().map_or(32, Scalar::bits));
                writeln!(out, "switch {}, label %bb{} [", self.typed(value), default.0)?;
                for (case, target) in cases {
                    writeln!(out, "    {int} {}, label %bb{}", Bits(int, *case), target.0)?;
                }
                out.write_str("  ]")
            }
            Terminator::Unreachable => out.write_str("unreachable"),
        }
    }

    /// LLVM wants one entry for each edge.
    fn phi(
        &self,
        out: &mut String,
        ty: &Type,
        values: &[Operand],
        predecessors: &[BlockId],
        block: Option<BlockId>,
    ) -> fmt::Result {
        write!(out, "{ty} ")?;
        let entries = values.iter().zip(predecessors).flat_map(|entry| {
            let successors = self.function.blocks[entry.1.index()].terminator.successors();
            let edges = successors.into_iter().filter(|&successor| Some(successor) == block).count();
            std::iter::repeat_n(entry, edges.max(1))
        });
        for (index, (value, predecessor)) in entries.enumerate() {
            write!(out, "{}[ {}, %bb{} ]", comma(index), self.bare(value), predecessor.0)?;
        }
        Ok(())
    }

    fn call(&self, out: &mut String, instruction: &Instruction, callee: &Function) -> fmt::Result {
        write!(out, "{}", Convention(callee.convention))?;
        attribute::of_call_result(out, instruction, self.llvm)?;
        let attributes = Attributes::abi(&callee.result_attributes, &callee.result, self.llvm);
        write!(out, "{attributes}{} {}(", callee.result, self.symbols.name(&callee.name))?;
        for (index, (argument, attributes)) in instruction.operands.iter().zip(&callee.parameters).enumerate() {
            let ty = self.function.type_of(argument);
            write!(out, "{}{ty} {}{}", comma(index), Attributes::abi(attributes, ty, self.llvm), self.bare(argument))?;
        }
        out.write_char(')')
    }

    fn intrinsic(
        &self,
        out: &mut String,
        instruction: &Instruction,
        intrinsic: Intrinsic,
        declarations: &mut Declarations,
    ) -> fmt::Result {
        let result = &self.function.types[instruction.id.index()];
        let name = fmt::from_fn(|f| {
            if intrinsic == Intrinsic::Ldexp && self.llvm < LDEXP_SINCE && matches!(result, Type::Scalar(_)) {
                return write!(f, "@llvm.{}.{}", Intrinsic::OLD_LDEXP, Mangled(result));
            }
            write!(f, "@llvm.{}", intrinsic.name())?;
            if intrinsic.was_only_i32() && *result == Type::I32 {
                return Ok(());
            }
            intrinsic.overloads().iter().try_for_each(|overload| match *overload {
                Overload::Result => write!(f, ".{}", Mangled(result)),
                Overload::Member(index) => {
                    write!(f, ".{}", Mangled(&result.member(index as u64).unwrap_or(Type::Void)))
                }
                Overload::Argument(index) => {
                    write!(f, ".{}", Mangled(self.function.type_of(&instruction.operands[index])))
                }
            })
        });
        match (intrinsic, &instruction.operands[..]) {
            // Before LLVM 22 these took a size, where -1 meant the whole object.
            (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, [pointer]) => {
                let arguments = [Operand::bits(Type::I64, u128::MAX), pointer.clone()];
                self.declared_call(out, instruction, name, &arguments, declarations)
            }
            (_, arguments) => self.declared_call(out, instruction, name, arguments, declarations),
        }
    }

    fn declared_call(
        &self,
        out: &mut String,
        instruction: &Instruction,
        name: impl Display,
        arguments: &[Operand],
        declarations: &mut Declarations,
    ) -> fmt::Result {
        let result = &self.function.types[instruction.id.index()];
        attribute::of_call_result(out, instruction, self.llvm)?;
        write!(out, "{result} ")?;
        let start = out.len();
        write!(out, "{name}")?;
        let name = &out[start..];
        if !declarations.names.contains(name) {
            declarations.names.insert(name.to_owned());
            write!(declarations.text, "declare {result} {name}(")?;
            for (index, argument) in arguments.iter().enumerate() {
                write!(declarations.text, "{}{}", comma(index), self.function.type_of(argument))?;
            }
            declarations.text.push_str(")\n");
        }
        write!(out, "({})", self.list(arguments))
    }

    fn bare(&self, operand: &Operand) -> impl Display {
        fmt::from_fn(move |f| match operand {
            Operand::Value(id) if id.index() < self.function.parameters.len() => write!(f, "%arg{}", id.0),
            Operand::Value(id) => write!(f, "%v{}", self.numbers[id.index()]),
            Operand::Constant(constant) => self.symbols.constant(f, constant),
        })
    }

    fn typed(&self, operand: &Operand) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{} {}", self.function.type_of(operand), self.bare(operand)))
    }

    /// Two operands of one type.
    fn pair(&self, operands: &[Operand]) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{}, {}", self.typed(&operands[0]), self.bare(&operands[1])))
    }

    fn list(&self, operands: &[Operand]) -> impl Display {
        fmt::from_fn(move |f| {
            let mut operands = operands.iter().enumerate();
            operands.try_for_each(|(index, operand)| write!(f, "{}{}", comma(index), self.typed(operand)))
        })
    }
}

fn shuffle_mask(mask: &[Option<u32>]) -> impl Display {
    fmt::from_fn(move |f| {
        mask.iter().enumerate().try_for_each(|(index, element)| match element {
            Some(element) => write!(f, "{}i32 {element}", comma(index)),
            None => write!(f, "{}i32 poison", comma(index)),
        })
    })
}

fn after_operands(access: Access, failure: Option<&str>) -> impl Display {
    fmt::from_fn(move |f| {
        if let Some(atomicity) = access.atomicity {
            scope_and_ordering(atomicity).fmt(f)?;
        }
        if let Some(failure) = failure {
            write!(f, " {failure}")?;
        }
        write!(f, ", align {}", access.align)
    })
}

fn scope_and_ordering(atomicity: Atomicity) -> impl Display {
    fmt::from_fn(move |f| {
        match (atomicity.scope, atomicity.one_address_space) {
            (Scope::System, false) => {}
            (Scope::System, true) => f.write_str(" syncscope(\"one-as\")")?,
            (scope, false) => write!(f, " syncscope(\"{}\")", scope.keyword())?,
            (scope, true) => write!(f, " syncscope(\"{}-one-as\")", scope.keyword())?,
        }
        write!(f, " {}", atomicity.ordering.keyword())
    })
}
