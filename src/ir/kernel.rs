//! Kernels, functions, blocks and globals.

use super::{Constant, Flags, Instruction, Intrinsic, Launch, Op, Operand, Space, Terminator, Type};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indices! {
    /// An index into `Function::types`. The parameters come first, in order.
    ValueId,
    /// An index into `Function::blocks`; 0 is the entry.
    BlockId,
    /// An index into `Kernel::functions`; 0 is the kernel's entry point.
    FunctionId,
    /// An index into `Kernel::globals`.
    GlobalId
}

/// A kernel with the launches that test it: what a `.ll` file with launch comments holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    pub kernel: Kernel,
    pub launches: Vec<Launch>,
}

/// One `amdgpu_kernel` with all the functions and globals that it reaches.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Kernel {
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
}

impl Kernel {
    pub fn entry(&self) -> &Function {
        &self.functions[0]
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.functions.iter().flat_map(Function::instructions)
    }

    /// An intrinsic that the kernel calls, and that a target of this generation does not have.
    pub fn intrinsic_lacking_on(&self, generation: u32) -> Option<Intrinsic> {
        self.instructions().find_map(|instruction| match instruction.op {
            Op::Intrinsic(intrinsic) if !intrinsic.generations().contains(&generation) => Some(intrinsic),
            _ => None,
        })
    }

    /// Takes back every promise not to call an intrinsic.
    pub fn allow(&mut self, intrinsic: Intrinsic) {
        for function in &mut self.functions {
            function.attributes.retain(|key, _| Some(key.as_str()) != intrinsic.ruled_out_by());
        }
    }

    pub fn suits(&self, generation: u32) -> bool {
        self.intrinsic_lacking_on(generation).is_none()
    }

    /// The number of instructions as LLVM counts them, terminators included.
    pub fn size(&self) -> usize {
        self.functions.iter().flat_map(|function| &function.blocks).map(|block| block.instructions.len() + 1).sum()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Global {
    pub name: String,
    pub ty: Type,
    pub space: Space,
    pub align: u32,
    /// `None` for an external declaration; in the LDS, that is the launch's dynamic part.
    pub initializer: Option<Constant>,
    pub is_constant: bool,
    /// With internal linkage the host cannot see it, so LLVM may drop or change it.
    pub is_internal: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub is_internal: bool,
    /// LLVM's number for a callee's calling convention; 0 is C. The entry point is always `amdgpu_kernel`.
    pub convention: u32,
    /// The attributes of each parameter. Its type is in `types`.
    pub parameters: Vec<Vec<ValueAttribute>>,
    pub result: Type,
    pub result_attributes: Vec<ValueAttribute>,
    /// `"key"="value"`, or with `None` a bare keyword such as `noinline`.
    pub attributes: BTreeMap<String, Option<String>>,
    /// `!reqd_work_group_size`.
    pub required_group_size: Option<[u32; 3]>,
    /// The type of every value. Editing leaves unused entries behind.
    pub types: Vec<Type>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ValueAttribute {
    NoAlias,
    NoUndef,
    NonNull,
    ReadOnly,
    WriteOnly,
    InReg,
    SignExt,
    ZeroExt,
    Align(u32),
    Dereferenceable(u64),
    ByRef(Type),
    ByVal(Type),
    StructRet(Type),
    Range(u128, u128),
    NoFpClass(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Block {
    /// Phis first.
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
}

impl Function {
    /// A function with one block, which does nothing and is not yet terminated.
    pub fn new(name: impl Into<String>, parameters: impl IntoIterator<Item = Type>, result: Type) -> Function {
        let types: Vec<Type> = parameters.into_iter().collect();
        let mut function = Function {
            name: name.into(),
            is_internal: false,
            convention: 0,
            parameters: vec![Vec::new(); types.len()],
            result,
            result_attributes: Vec::new(),
            attributes: BTreeMap::new(),
            required_group_size: None,
            types,
            blocks: Vec::new(),
        };
        function.add_block();
        function
    }

    pub fn parameter_types(&self) -> &[Type] {
        &self.types[..self.parameters.len()]
    }

    /// The type that a launch supplies: for a `byref` parameter, what it points to.
    pub fn passed_type(&self, parameter: usize) -> &Type {
        let by_reference = self.parameters[parameter].iter().find_map(|attribute| match attribute {
            ValueAttribute::ByRef(ty) => Some(ty),
            _ => None,
        });
        by_reference.unwrap_or(&self.types[parameter])
    }

    pub fn type_of<'a>(&'a self, operand: &'a Operand) -> &'a Type {
        match operand {
            Operand::Value(id) => &self.types[id.index()],
            Operand::Constant(constant) => &constant.ty,
        }
    }

    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.get(key)?.as_deref()
    }

    pub fn block_ids(&self) -> impl Iterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// Adds an empty block that ends in `unreachable`.
    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block { instructions: Vec::new(), terminator: Terminator::Unreachable });
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Makes an instruction with a fresh id, which the caller puts into a block.
    pub fn new_instruction(&mut self, op: Op, operands: Vec<Operand>, ty: Type) -> Instruction {
        self.types.push(ty);
        let id = ValueId(self.types.len() as u32 - 1);
        Instruction { id, op, operands, flags: Flags::empty(), metadata: Vec::new() }
    }

    /// Appends an instruction to a block. Flags and metadata can be set on what is returned.
    pub fn append(&mut self, block: BlockId, op: Op, operands: Vec<Operand>, ty: Type) -> &mut Instruction {
        let instruction = self.new_instruction(op, operands, ty);
        self.blocks[block.index()].instructions.push_mut(instruction)
    }
}

impl Instruction {
    pub fn result(&self) -> Operand {
        Operand::Value(self.id)
    }
}
