//! The part of LLVM's C API that reads IR, as LLVM 15 and all later versions have it.
//!
//! Handles are plain pointers into a [`Module`]. This folder uses them only while it borrows that module, and
//! applies each getter only to the kind of value or type that its name states.

#![allow(unsafe_code)]

use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

macro_rules! handles {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(NonNull<c_void>);
    )*};
}

// LLVM's blocks are values too, at the same address.
handles!(Value, Ty, Attribute, Use, ModuleHandle, Handle);

/// Declares C functions. Those under `getters` take handles and numbers alone, and become methods.
macro_rules! api {
    (
        getters { $($getter:ident = $symbol:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)* }
        raw { $($raw:ident = $raw_symbol:ident($($raw_ty:ty),*) $(-> $raw_result:ty)?;)* }
    ) => {
        pub struct Api<'a> {
            $($getter: unsafe extern "C" fn($($ty),*) $(-> $result)?,)*
            $($raw: unsafe extern "C" fn($($raw_ty),*) $(-> $raw_result)?,)*
            /// Only LLVM 15 and 16 can keep typed pointers.
            set_opaque_pointers: Option<unsafe extern "C" fn(Handle, c_int)>,
            library: PhantomData<&'a Library>,
        }

        impl<'a> Api<'a> {
            pub fn load(library: &'a Library) -> Result<Api<'a>, String> {
                let missing = |symbol| format!("this LLVM cannot read IR: it lacks {symbol}");
                // SAFETY: each type is the function's signature in `llvm-c`, and `'a` keeps the library loaded.
                unsafe {
                    Ok(Api {
                        $($getter: *library.get(stringify!($symbol)).map_err(|_| missing(stringify!($symbol)))?,)*
                        $($raw: *library.get(stringify!($raw_symbol)).map_err(|_| missing(stringify!($raw_symbol)))?,)*
                        set_opaque_pointers: library.get("LLVMContextSetOpaquePointers").ok().map(|symbol| *symbol),
                        library: PhantomData,
                    })
                }
            }

            $(pub fn $getter(&self, $($argument: $ty),*) $(-> $result)? {
                // SAFETY: the handles are live and of the right kind, by the rule at the top of this file.
                unsafe { (self.$getter)($($argument),*) }
            })*
        }
    };
}

api! {
    getters {
        first_function = LLVMGetFirstFunction(module: ModuleHandle) -> Option<Value>;
        next_function = LLVMGetNextFunction(function: Value) -> Option<Value>;
        first_global = LLVMGetFirstGlobal(module: ModuleHandle) -> Option<Value>;
        next_global = LLVMGetNextGlobal(global: Value) -> Option<Value>;
        first_alias = LLVMGetFirstGlobalAlias(module: ModuleHandle) -> Option<Value>;
        next_alias = LLVMGetNextGlobalAlias(alias: Value) -> Option<Value>;
        first_block = LLVMGetFirstBasicBlock(function: Value) -> Option<Value>;
        next_block = LLVMGetNextBasicBlock(block: Value) -> Option<Value>;
        first_instruction = LLVMGetFirstInstruction(block: Value) -> Option<Value>;
        next_instruction = LLVMGetNextInstruction(instruction: Value) -> Option<Value>;
        first_parameter = LLVMGetFirstParam(function: Value) -> Option<Value>;
        next_parameter = LLVMGetNextParam(parameter: Value) -> Option<Value>;
        first_use = LLVMGetFirstUse(value: Value) -> Option<Use>;

        type_of = LLVMTypeOf(value: Value) -> Ty;
        type_kind = LLVMGetTypeKind(ty: Ty) -> c_uint;
        int_width = LLVMGetIntTypeWidth(ty: Ty) -> c_uint;
        pointer_space = LLVMGetPointerAddressSpace(ty: Ty) -> c_uint;
        element_type = LLVMGetElementType(sequence: Ty) -> Ty;
        vector_length = LLVMGetVectorSize(ty: Ty) -> c_uint;
        field_count = LLVMCountStructElementTypes(ty: Ty) -> c_uint;
        field_type = LLVMStructGetTypeAtIndex(ty: Ty, index: c_uint) -> Ty;
        struct_is_packed = LLVMIsPackedStruct(ty: Ty) -> c_int;
        struct_is_opaque = LLVMIsOpaqueStruct(ty: Ty) -> c_int;
        function_result = LLVMGetReturnType(ty: Ty) -> Ty;
        function_is_variadic = LLVMIsFunctionVarArg(ty: Ty) -> c_int;
        type_context = LLVMGetTypeContext(ty: Ty) -> Handle;
        int_type = LLVMIntTypeInContext(context: Handle, bits: c_uint) -> Ty;

        as_constant = LLVMIsAConstant(value: Value) -> Option<Value>;
        as_expression = LLVMIsAConstantExpr(value: Value) -> Option<Value>;
        as_int = LLVMIsAConstantInt(value: Value) -> Option<Value>;
        as_float = LLVMIsAConstantFP(value: Value) -> Option<Value>;
        as_function = LLVMIsAFunction(value: Value) -> Option<Value>;
        as_variable = LLVMIsAGlobalVariable(value: Value) -> Option<Value>;
        as_alias = LLVMIsAGlobalAlias(value: Value) -> Option<Value>;
        as_assembly = LLVMIsAInlineAsm(value: Value) -> Option<Value>;
        is_undef = LLVMIsUndef(value: Value) -> c_int;
        is_poison = LLVMIsPoison(value: Value) -> c_int;
        is_null = LLVMIsNull(value: Value) -> c_int;
        narrow_int_bits = LLVMConstIntGetZExtValue(int: Value) -> u64;
        constant_bitcast = LLVMConstBitCast(constant: Value, ty: Ty) -> Value;
        constant_member = LLVMGetAggregateElement(constant: Value, index: c_uint) -> Option<Value>;
        expression_opcode = LLVMGetConstOpcode(expression: Value) -> c_uint;

        global_type = LLVMGlobalGetValueType(global: Value) -> Ty;
        is_declaration = LLVMIsDeclaration(global: Value) -> c_int;
        linkage = LLVMGetLinkage(global: Value) -> c_uint;
        set_linkage = LLVMSetLinkage(global: Value, linkage: c_uint);
        delete_variable = LLVMDeleteGlobal(variable: Value);
        variable_initializer = LLVMGetInitializer(variable: Value) -> Option<Value>;
        variable_is_constant = LLVMIsGlobalConstant(variable: Value) -> c_int;
        variable_is_thread_local = LLVMIsThreadLocal(variable: Value) -> c_int;
        alignment = LLVMGetAlignment(global_or_access: Value) -> c_uint;
        function_convention = LLVMGetFunctionCallConv(function: Value) -> c_uint;
        function_intrinsic = LLVMGetIntrinsicID(function: Value) -> c_uint;
        function_is_broken = LLVMVerifyFunction(function: Value, action: c_uint) -> c_int;

        opcode = LLVMGetInstructionOpcode(instruction: Value) -> c_uint;
        operand_count = LLVMGetNumOperands(user: Value) -> c_uint;
        operand = LLVMGetOperand(user: Value, index: c_uint) -> Value;
        successor_count = LLVMGetNumSuccessors(terminator: Value) -> c_uint;
        successor = LLVMGetSuccessor(terminator: Value, index: c_uint) -> Value;
        phi_block = LLVMGetIncomingBlock(phi: Value, index: c_uint) -> Value;
        icmp_predicate = LLVMGetICmpPredicate(comparison: Value) -> c_uint;
        mask_element = LLVMGetMaskValue(shuffle: Value, index: c_uint) -> c_int;
        gep_element_type = LLVMGetGEPSourceElementType(gep: Value) -> Ty;
        allocated_type = LLVMGetAllocatedType(alloca: Value) -> Ty;
        callee = LLVMGetCalledValue(call: Value) -> Value;
        call_type = LLVMGetCalledFunctionType(call: Value) -> Ty;
        call_convention = LLVMGetInstructionCallConv(call: Value) -> c_uint;
        call_argument_count = LLVMGetNumArgOperands(call: Value) -> c_uint;

        function_attribute = LLVMGetEnumAttributeAtIndex(function: Value, place: c_uint, kind: c_uint) -> Option<Attribute>;
        call_attribute = LLVMGetCallSiteEnumAttribute(call: Value, place: c_uint, kind: c_uint) -> Option<Attribute>;
        attribute_number = LLVMGetEnumAttributeValue(attribute: Attribute) -> u64;
        attribute_type = LLVMGetTypeAttributeValue(attribute: Attribute) -> Ty;
    }
    raw {
        create_context = LLVMContextCreate() -> Handle;
        dispose_context = LLVMContextDispose(Handle);
        create_buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(*const u8, usize, *const c_char) -> Handle;
        parse = LLVMParseIRInContext(Handle, Handle, *mut Option<ModuleHandle>, *mut *mut c_char) -> c_int;
        verify = LLVMVerifyModule(ModuleHandle, c_uint, *mut *mut c_char) -> c_int;
        dispose_message = LLVMDisposeMessage(*mut c_char);
        print_module = LLVMPrintModuleToString(ModuleHandle) -> *mut c_char;
        print_value = LLVMPrintValueToString(Value) -> *mut c_char;
        print_type = LLVMPrintTypeToString(Ty) -> *mut c_char;
        value_name = LLVMGetValueName2(Value, *mut usize) -> *const u8;
        index_count = LLVMGetNumIndices(Value) -> c_uint;
        index_list = LLVMGetIndices(Value) -> *const c_uint;
        find_intrinsic = LLVMLookupIntrinsicID(*const u8, usize) -> c_uint;
        find_attribute_kind = LLVMGetEnumAttributeKindForName(*const u8, usize) -> c_uint;
        attribute_count = LLVMGetAttributeCountAtIndex(Value, c_uint) -> c_uint;
        attribute_list = LLVMGetAttributesAtIndex(Value, c_uint, *mut Option<Attribute>);
        is_string_attribute = LLVMIsStringAttribute(Attribute) -> c_int;
        attribute_key = LLVMGetStringAttributeKind(Attribute, *mut c_uint) -> *const u8;
        attribute_text = LLVMGetStringAttributeValue(Attribute, *mut c_uint) -> *const u8;
        create_pass_options = LLVMCreatePassBuilderOptions() -> Handle;
        dispose_pass_options = LLVMDisposePassBuilderOptions(Handle);
        run_passes = LLVMRunPasses(ModuleHandle, *const c_char, Option<Handle>, Handle) -> Option<Handle>;
        consume_error = LLVMConsumeError(Handle);
    }
}

/// The place of a result's attributes. Those of the parameters follow.
pub const RESULT_PLACE: c_uint = 0;
const FUNCTION_PLACE: c_uint = c_uint::MAX;
/// The verifier's action that neither prints nor aborts.
pub const RETURN_STATUS: c_uint = 2;

pub mod linkage {
    pub const EXTERNAL: u32 = 0;
    pub const AVAILABLE_EXTERNALLY: u32 = 1;
    pub const LINK_ONCE_ANY: u32 = 2;
    pub const LINK_ONCE_ODR: u32 = 3;
    pub const APPENDING: u32 = 7;
    pub const INTERNAL: u32 = 8;
    pub const PRIVATE: u32 = 9;
}

impl Api<'_> {
    pub fn knows_typed_pointers(&self) -> bool {
        self.set_opaque_pointers.is_some()
    }

    pub fn blocks(&self, function: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(self.first_block(function), |&block| self.next_block(block))
    }

    pub fn instructions(&self, block: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(self.first_instruction(block), |&instruction| self.next_instruction(instruction))
    }

    pub fn parameters(&self, function: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(self.first_parameter(function), |&parameter| self.next_parameter(parameter))
    }

    pub fn operands(&self, user: Value) -> impl Iterator<Item = Value> {
        (0..self.operand_count(user)).map(move |index| self.operand(user, index))
    }

    /// Whether the module's code holds this function or variable.
    pub fn is_defined(&self, global: Value) -> bool {
        self.is_declaration(global) == 0 && self.linkage(global) != linkage::AVAILABLE_EXTERNALLY
    }

    pub fn is_internal(&self, global: Value) -> bool {
        matches!(self.linkage(global), linkage::INTERNAL | linkage::PRIVATE)
    }

    pub fn name(&self, value: Value) -> String {
        let mut length = 0;
        // SAFETY: LLVM returns the name's bytes and stores their number.
        unsafe { text((self.value_name)(value, &mut length), length) }
    }

    pub fn print_constant(&self, constant: Value) -> String {
        // SAFETY: the handle is live, and the string is ours.
        unsafe { self.take_message((self.print_value)(constant)) }
    }

    /// A type as the module's text spells it.
    pub fn print_type(&self, ty: Ty) -> String {
        // SAFETY: the handle is live, and the string is ours.
        let text = unsafe { self.take_message((self.print_type)(ty)) };
        text.split(" = type ").next().unwrap_or_default().to_owned()
    }

    /// The indices of an `extractvalue` or `insertvalue`.
    pub fn indices(&self, instruction: Value) -> Vec<u32> {
        // SAFETY: such an instruction holds at least one index, and as many as it says.
        unsafe { std::slice::from_raw_parts((self.index_list)(instruction), (self.index_count)(instruction) as usize) }
            .to_vec()
    }

    /// LLVM's number for an intrinsic, or 0.
    pub fn intrinsic_id(&self, name: &str) -> c_uint {
        // SAFETY: the pointer and length are those of a string.
        unsafe { (self.find_intrinsic)(name.as_ptr(), name.len()) }
    }

    /// LLVM's number for an attribute's keyword, if this version has it.
    pub fn attribute_kind(&self, keyword: &str) -> Option<c_uint> {
        // SAFETY: the pointer and length are those of a string.
        Some(unsafe { (self.find_attribute_kind)(keyword.as_ptr(), keyword.len()) }).filter(|&kind| kind != 0)
    }

    /// A function's `"key"="value"` attributes.
    pub fn string_attributes(&self, function: Value) -> Vec<(String, String)> {
        // SAFETY: the list has room for as many attributes as LLVM counts, and each getter stores its text's length.
        unsafe {
            let mut list = vec![None; (self.attribute_count)(function, FUNCTION_PLACE) as usize];
            (self.attribute_list)(function, FUNCTION_PLACE, list.as_mut_ptr());
            let strings = list.into_iter().flatten().filter(|&attribute| (self.is_string_attribute)(attribute) != 0);
            let pairs = strings.map(|attribute| {
                let mut length = 0;
                let key = text((self.attribute_key)(attribute, &mut length), length as usize);
                (key, text((self.attribute_text)(attribute, &mut length), length as usize))
            });
            pairs.collect()
        }
    }

    /// # Safety
    /// `message` is null, or a string that LLVM has handed over.
    unsafe fn take_message(&self, message: *mut c_char) -> String {
        if message.is_null() {
            return String::new();
        }
        // SAFETY: the string is terminated, and is not used after it is freed.
        unsafe {
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            (self.dispose_message)(message);
            text
        }
    }
}

/// # Safety
/// `bytes` points to `length` bytes, unless that is 0.
unsafe fn text(bytes: *const u8, length: usize) -> String {
    // SAFETY: as the caller promises.
    let bytes = if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(bytes, length) } };
    String::from_utf8_lossy(bytes).into_owned()
}

/// A module, with a context of its own.
pub struct Module<'a> {
    pub api: &'a Api<'a>,
    context: Handle,
    handle: ModuleHandle,
}

impl<'a> Module<'a> {
    /// The name that LLVM's messages give to the input.
    pub const NAME: &'static CStr = c"input";

    pub fn parse(api: &'a Api<'a>, bytes: &[u8]) -> Result<Module<'a>, String> {
        let (mut handle, mut message) = (None, ptr::null_mut());
        // SAFETY: LLVM copies the bytes, and the parser takes over the buffer. The context owns the module.
        unsafe {
            let context = (api.create_context)();
            if let Some(set_opaque_pointers) = api.set_opaque_pointers {
                set_opaque_pointers(context, 1);
            }
            let buffer = (api.create_buffer)(bytes.as_ptr(), bytes.len(), Self::NAME.as_ptr());
            (api.parse)(context, buffer, &mut handle, &mut message);
            handle.map(|handle| Module { api, context, handle }).ok_or_else(|| {
                (api.dispose_context)(context);
                api.take_message(message)
            })
        }
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut message = ptr::null_mut();
        // SAFETY: the module is live, and the message is ours.
        let (is_broken, message) = unsafe {
            ((self.api.verify)(self.handle, RETURN_STATUS, &mut message) != 0, self.api.take_message(message))
        };
        if is_broken { Err(message) } else { Ok(()) }
    }

    pub fn print(&self) -> String {
        // SAFETY: the module is live, and the string is ours.
        unsafe { self.api.take_message((self.api.print_module)(self.handle)) }
    }

    /// Removes what is internal and not used. Says whether LLVM could.
    pub fn remove_dead_globals(&mut self) -> bool {
        // SAFETY: the pass needs no target machine, and the options and the error are each freed once.
        unsafe {
            let options = (self.api.create_pass_options)();
            let error = (self.api.run_passes)(self.handle, c"globaldce".as_ptr(), None, options);
            (self.api.dispose_pass_options)(options);
            error.map(|error| (self.api.consume_error)(error)).is_none()
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = Value> {
        std::iter::successors(self.api.first_function(self.handle), |&function| self.api.next_function(function))
    }

    /// The functions, variables and aliases.
    pub fn globals(&self) -> impl Iterator<Item = Value> {
        let variables = std::iter::successors(self.api.first_global(self.handle), |&last| self.api.next_global(last));
        let aliases = std::iter::successors(self.api.first_alias(self.handle), |&last| self.api.next_alias(last));
        self.functions().chain(variables).chain(aliases)
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and takes its module with it.
        unsafe { (self.api.dispose_context)(self.context) }
    }
}
