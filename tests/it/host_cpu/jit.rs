//! Compiles IR for x86 with the Rust toolchain's libLLVM, and runs it in this process.

#![allow(unsafe_code)]

use libloading::Library;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::{LazyLock, Mutex};
use wavesmith::compile::Llvm;
use wavesmith::ir::print::TRIPLE;

type Handle = *mut c_void;

/// The bytes that each argument and each result of a program has to itself.
pub const SLOT: usize = 128;

/// Calls a function of LLVM's C API. It must be used in an `unsafe` block.
macro_rules! call {
    ($llvm:expr, $name:ident($($argument:expr => $ty:ty),*) $(-> $result:ty)?) => {
        $llvm.get::<unsafe extern "C" fn($($ty),*) $(-> $result)?>(stringify!($name)).unwrap()($($argument),*)
    };
}

static LLVM: LazyLock<Mutex<Library>> = LazyLock::new(|| {
    let path = Llvm::find(None).unwrap().path().to_owned();
    // SAFETY: the library is LLVM, and each call has the signature that its headers in `llvm-c` declare.
    unsafe {
        let llvm = Library::new(path).unwrap();
        for target in ["X86", "AMDGPU"] {
            for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
                llvm.get::<unsafe extern "C" fn()>(format!("LLVMInitialize{target}{part}")).unwrap()();
            }
        }
        for library in [c"libm.so.6", c"libgcc_s.so.1"] {
            assert_eq!(call!(llvm, LLVMLoadLibraryPermanently(library.as_ptr() => *const c_char) -> i32), 0);
        }
        for (name, address) in conversions() {
            call!(llvm, LLVMAddSymbol(name.as_ptr() => *const c_char, address => *const ()));
        }
        Mutex::new(llvm)
    }
});

/// The run-time library's 16-bit conversions, which older systems lack. A 16-bit float is passed in the low
/// bits of the register that would hold an `f32`.
fn conversions() -> [(&'static CStr, *const ()); 9] {
    fn convert<From: FloatConvert<To>, To: Float>(bits: u64) -> f32 {
        f32::from_bits(From::from_bits(bits.into()).convert(&mut false).value.to_bits() as u32)
    }
    extern "C" fn from_single<To: Float>(x: f32) -> f32
    where
        Single: FloatConvert<To>,
    {
        convert::<Single, To>(x.to_bits().into())
    }
    extern "C" fn from_double<To: Float>(x: f64) -> f32
    where
        Double: FloatConvert<To>,
    {
        convert::<Double, To>(x.to_bits())
    }
    extern "C" fn from_half(x: f32) -> f32 {
        convert::<Half, Single>((x.to_bits() & 0xffff).into())
    }
    extern "C" fn half_from_signed(x: i128) -> f32 {
        f32::from_bits(Half::from_i128(x).value.to_bits() as u32)
    }
    extern "C" fn half_from_unsigned(x: u128) -> f32 {
        f32::from_bits(Half::from_u128(x).value.to_bits() as u32)
    }
    extern "C" fn half_to_integer(x: f32) -> i128 {
        from_half(x) as i128
    }
    [
        (c"__truncsfhf2", from_single::<Half> as _),
        (c"__truncsfbf2", from_single::<BFloat> as _),
        (c"__truncdfhf2", from_double::<Half> as _),
        (c"__truncdfbf2", from_double::<BFloat> as _),
        (c"__extendhfsf2", from_half as _),
        (c"__floattihf", half_from_signed as _),
        (c"__floatuntihf", half_from_unsigned as _),
        (c"__fixhfti", half_to_integer as _),
        (c"__fixunshfti", half_to_integer as _),
    ]
}

/// A compiled `void (ptr, ptr)` that reads slots of its first argument and writes slots of its second.
pub struct Native(unsafe extern "C" fn(*const u8, *mut u8));

impl Native {
    /// The slices must have all the slots that the program uses, and the inputs must not make it undefined.
    pub fn run(&self, inputs: &[[u8; SLOT]], outputs: &mut [[u8; SLOT]]) {
        // SAFETY: the code touches only those slots, and is never freed.
        unsafe { self.0(inputs.as_ptr().cast(), outputs.as_mut_ptr().cast()) }
    }
}

/// Compiles a module that was printed for AMDGPU. With `fold`, `instcombine` first runs on it as on GPU code.
pub fn compile(text: &str, names: &[String], fold: bool) -> Vec<Native> {
    let llvm = LLVM.lock().unwrap();
    let c = |text: &str| CString::new(text).unwrap();
    let mut message: *mut c_char = null_mut();
    // SAFETY: each call has the signature that LLVM's headers declare, and each string outlives its call.
    unsafe {
        let context = call!(llvm, LLVMContextCreate() -> Handle);
        let buffer = call!(llvm, LLVMCreateMemoryBufferWithMemoryRangeCopy(
            text.as_ptr() => *const u8, text.len() => usize, c"host".as_ptr() => *const c_char) -> Handle);
        let (mut module, mut engine) = (null_mut(), null_mut());
        let failed = call!(llvm, LLVMParseIRInContext(
            context => Handle, buffer => Handle, &mut module => *mut Handle, &mut message => *mut *mut c_char) -> i32);
        assert!(failed == 0, "{:?}", CStr::from_ptr(message));
        let failed = call!(llvm, LLVMVerifyModule(module => Handle, 2 => i32, &mut message => *mut *mut c_char) -> i32);
        assert!(failed == 0, "{:?}", CStr::from_ptr(message));
        if fold {
            let (triple, mut target) = (c(TRIPLE), null_mut());
            call!(llvm, LLVMGetTargetFromTriple(
                triple.as_ptr() => *const c_char, &mut target => *mut Handle, &mut message => *mut *mut c_char) -> i32);
            let machine = call!(llvm, LLVMCreateTargetMachine(
                target => Handle, triple.as_ptr() => *const c_char, c"gfx1100".as_ptr() => *const c_char,
                c"".as_ptr() => *const c_char, 2 => i32, 0 => i32, 0 => i32) -> Handle);
            let options = call!(llvm, LLVMCreatePassBuilderOptions() -> Handle);
            let error = call!(llvm, LLVMRunPasses(module => Handle, c"instcombine".as_ptr() => *const c_char,
                machine => Handle, options => Handle) -> Handle);
            assert!(error.is_null());
            let folded = CStr::from_ptr(call!(llvm, LLVMPrintModuleToString(module => Handle) -> *const c_char));
            let left =
                folded.to_str().unwrap().lines().find(|line| line.contains("call ") && line.contains(".amdgcn."));
            assert_eq!(left, None, "LLVM does not fold this");
        }
        call!(llvm, LLVMSetTarget(module => Handle, c"x86_64-unknown-linux-gnu".as_ptr() => *const c_char));
        call!(llvm, LLVMSetDataLayout(module => Handle, c"".as_ptr() => *const c_char));
        let failed = call!(llvm, LLVMCreateJITCompilerForModule(
            &mut engine => *mut Handle, module => Handle, 0 => u32, &mut message => *mut *mut c_char) -> i32);
        assert!(failed == 0, "{:?}", CStr::from_ptr(message));
        let find = |name: &String| {
            let name = c(name);
            call!(llvm, LLVMGetFunctionAddress(engine => Handle, name.as_ptr() => *const c_char) -> Option<unsafe extern "C" fn(*const u8, *mut u8)>)
        };
        let functions = names.iter().map(|name| Native(find(name).unwrap())).collect();
        let failed =
            call!(llvm, LLVMExecutionEngineGetErrMsg(engine => Handle, &mut message => *mut *mut c_char) -> i32);
        assert!(failed == 0, "{:?}", CStr::from_ptr(message));
        functions
    }
}
