//! The part of LLVM's C API that compiling needs. It is the same from LLVM 15 to 22.
#![allow(unsafe_code)]

use libloading::Library;
use std::error::Error;
use std::ffi::{OsStr, c_char, c_int, c_uint, c_void};

/// Any of LLVM's opaque references.
pub type Ref = *mut c_void;
pub type Text = *const c_char;
/// A string that the caller must give to `LLVMDisposeMessage`.
pub type Message = *mut c_char;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            pub library: Library,
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            fn bind(library: Library) -> Result<Api, String> {
                Ok(Api {
                    // SAFETY: the types are those in LLVM's headers, and the library lives as long as the table.
                    $($name: *unsafe { library.get(stringify!($name)) }
                        .map_err(|_| concat!("it has no function ", stringify!($name)))?,)*
                    library,
                })
            }
        }
    };
}

functions! {
    LLVMContextCreate() -> Ref;
    LLVMContextDispose(Ref);
    LLVMContextSetDiagnosticHandler(Ref, extern "C" fn(Ref, Ref), Ref);
    LLVMGetDiagInfoDescription(Ref) -> Message;
    LLVMGetDiagInfoSeverity(Ref) -> c_int;
    LLVMDisposeMessage(Message);
    LLVMEnablePrettyStackTrace();
    LLVMInstallFatalErrorHandler(extern "C" fn(Text));
    LLVMParseCommandLineOptions(c_int, *const Text, Text);

    LLVMCreateMemoryBufferWithMemoryRangeCopy(Text, usize, Text) -> Ref;
    LLVMGetBufferStart(Ref) -> Text;
    LLVMGetBufferSize(Ref) -> usize;
    LLVMDisposeMemoryBuffer(Ref);

    LLVMParseIRInContext(Ref, Ref, *mut Ref, *mut Message) -> c_int;
    LLVMVerifyModule(Ref, c_int, *mut Message) -> c_int;
    LLVMPrintModuleToString(Ref) -> Message;
    LLVMGetFirstFunction(Ref) -> Ref;
    LLVMGetNextFunction(Ref) -> Ref;
    LLVMGetValueName2(Ref, *mut usize) -> Text;
    LLVMIsDeclaration(Ref) -> c_int;
    LLVMCreateStringAttribute(Ref, Text, c_uint, Text, c_uint) -> Ref;
    LLVMAddAttributeAtIndex(Ref, c_uint, Ref);

    LLVMCreatePassBuilderOptions() -> Ref;
    LLVMDisposePassBuilderOptions(Ref);
    LLVMRunPasses(Ref, Text, Ref, Ref) -> Ref;
    LLVMGetErrorMessage(Ref) -> *mut c_char;
    LLVMDisposeErrorMessage(*mut c_char);

    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUAsmParser();
    LLVMGetTargetFromTriple(Text, *mut Ref, *mut Message) -> c_int;
    LLVMCreateTargetMachine(Ref, Text, Text, Text, c_int, c_int, c_int) -> Ref;
    LLVMSetTargetMachineAsmVerbosity(Ref, c_int);
    LLVMCreateTargetDataLayout(Ref) -> Ref;
    LLVMCopyStringRepOfTargetData(Ref) -> Message;
    LLVMDisposeTargetData(Ref);
    LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, *mut Message, *mut Ref) -> c_int;
}

impl Api {
    /// Loads the library and registers its AMDGPU backend.
    pub fn load(path: &OsStr) -> Result<Api, String> {
        // SAFETY: the user chose this library, and this process exists to contain whatever it does.
        let library = unsafe { Library::new(path) };
        let api = Api::bind(library.map_err(|error| error.source().unwrap_or(&error).to_string())?)?;
        // SAFETY: these take nothing and may be called at any time.
        unsafe {
            (api.LLVMInitializeAMDGPUTargetInfo)();
            (api.LLVMInitializeAMDGPUTarget)();
            (api.LLVMInitializeAMDGPUTargetMC)();
            (api.LLVMInitializeAMDGPUAsmPrinter)();
            (api.LLVMInitializeAMDGPUAsmParser)();
        }
        Ok(api)
    }

    /// Has a crash print its stack, as LLVM's own tools do. The C API has no call for that.
    pub fn print_stack_on_crash(&self) {
        // `llvm::sys::PrintStackTraceOnErrorSignal(StringRef, bool)`
        const SYMBOL: &str = "_ZN4llvm3sys28PrintStackTraceOnErrorSignalENS_9StringRefEb";
        const PROGRAM: &std::ffi::CStr = c"wavesmith";
        // SAFETY: the mangled name fixes the signature, and a `StringRef` is passed as its pointer and length.
        unsafe {
            if let Ok(function) = self.library.get::<unsafe extern "C" fn(Text, usize, bool)>(SYMBOL) {
                function(PROGRAM.as_ptr(), PROGRAM.count_bytes(), false);
            }
        }
    }
}
