//! The child in which libLLVM does its work. It reports as `llc` does, with a status and messages
//! on standard error, so that one reader serves both.
#![allow(unsafe_code)]

use super::api::{Api, Message, Ref, Text};
use super::protocol::{self, Answer, Job, Machine, Setup};
use super::system;
use crate::compile::coverage::trap;
use crate::compile::{batch, import, retarget};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_int, c_uint};
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::ptr::{null, null_mut};
use std::rc::Rc;

/// What `llc` calls a module that it reads from standard input.
const MODULE_NAME: &CStr = c"<stdin>";
/// `LLVMReturnStatusAction`.
const RETURN_STATUS: c_int = 2;
/// `LLVMAttributeFunctionIndex`.
const FUNCTION_INDEX: c_uint = !0;
/// `LLVMDiagnosticSeverity`, in order.
const SEVERITIES: [&str; 4] = ["error", "warning", "remark", "note"];

/// Each abandoned job keeps some tens of kilobytes of the stack for good.
const MOST_ABANDONED: u32 = 64;

thread_local! {
    /// For the fatal error handler, which is given no argument of ours.
    static SESSION: Cell<*const Session<'static>> = const { Cell::new(null()) };
}

struct Session<'a> {
    api: &'a Api,
    supervisor: &'a UnixStream,
    /// Making one, with its subtarget, costs more than compiling a small kernel.
    machines: RefCell<FxHashMap<Machine, Rc<TargetMachine>>>,
    abandoned: Cell<u32>,
}

struct TargetMachine {
    handle: Ref,
    /// One line of IR that gives a module this machine's data layout and triple.
    heading: String,
}

/// A context of its own for one module, so that nothing piles up from one job to the next.
struct Context<'a> {
    api: &'a Api,
    handle: Ref,
    /// Emitting reports success even after an error, once there is a diagnostic handler.
    saw_error: Cell<bool>,
}

/// Does the supervisor's jobs until it is killed.
///
/// Value names are kept: discarding them gains nothing, and once a module is parsed it makes LLVM
/// 15 and 16 corrupt their heap.
pub fn serve(api: &Api, setup: &Setup, supervisor: &UnixStream) -> io::Result<()> {
    let options: Vec<CString> = setup.options.iter().map(|option| c_string(option)).collect();
    let arguments: Vec<_> =
        [c"llvm".as_ptr()].into_iter().chain(options.iter().map(|option| option.as_ptr())).collect();
    if setup.coverage.is_some() {
        trap::prepare();
    }
    // SAFETY: `arguments` holds C strings, which live as long as LLVM is used.
    unsafe {
        (api.LLVMEnablePrettyStackTrace)();
        (api.LLVMParseCommandLineOptions)(arguments.len() as c_int, arguments.as_ptr(), c"".as_ptr());
    }
    if setup.stack_trace {
        api.print_stack_on_crash();
    }
    if let Some(plan) = &setup.coverage {
        trap::arm(plan, &api.library).inspect_err(|error| report(&format!("cannot set breakpoints: {error}")))?;
    }
    system::exit_quickly();
    system::keep_freed_memory();
    let session = Session { api, supervisor, machines: RefCell::default(), abandoned: Cell::new(0) };
    if !setup.stack_trace {
        SESSION.set((&raw const session).cast());
        // SAFETY: LLVM is only called from within `work`, while the session lives.
        unsafe { (api.LLVMInstallFatalErrorHandler)(on_fatal_error) };
    }
    session.work()
}

/// GlobalISel gives up on many kernels, in an orderly way, and a new process would cost several
/// compiles each time. So the job is abandoned where it stands, and the work goes on from here.
extern "C" fn on_fatal_error(reason: Text) {
    // SAFETY: LLVM lends a C string, and `serve` has set the session, which is only ever shared.
    let (reason, session) = unsafe { (CStr::from_ptr(reason).to_string_lossy(), &*SESSION.get()) };
    report(&format!("LLVM ERROR: {reason}"));
    if reason.contains(" (in function: ") && session.abandoned.get() < MOST_ABANDONED {
        session.abandoned.update(|count| count + 1);
        // This only ends when the supervisor has gone.
        let _ = session.answer(1, &[]).and_then(|()| session.work());
        system::exit(1);
    }
}

impl Session<'_> {
    fn work(&self) -> io::Result<()> {
        loop {
            let (job, input) = protocol::receive(self.supervisor)?;
            match self.run(job, &input) {
                Ok(output) => self.answer(0, &output)?,
                Err(message) => {
                    report(&message);
                    self.answer(1, &[])?;
                }
            }
        }
    }

    fn answer(&self, status: i32, output: &[u8]) -> io::Result<()> {
        protocol::send(self.supervisor, &Answer { status, has_abandoned: self.abandoned.get() > 0 }, output)
    }

    fn run(&self, job: Job, input: &[u8]) -> Result<Vec<u8>, String> {
        let api = self.api;
        let encoded = match job {
            Job::Nothing => return Ok(Vec::new()),
            Job::Generate { machine, object, ticket } => {
                return Context::new(api).generate(&*self.machine(machine)?, input, object, ticket);
            }
            Job::Transform { machine, pipeline } => {
                return Context::new(api).transform(&*self.machine(machine)?, input, pipeline.as_deref());
            }
            Job::Import { file } => rmp_serde::to_vec(&import::read_module(&api.library, input, &file)),
            Job::Isolate { kernel } => {
                rmp_serde::to_vec(&import::isolate(&api.library, &String::from_utf8_lossy(input), &kernel))
            }
        };
        encoded.map_err(|error| format!("error: {error}"))
    }

    fn machine(&self, machine: Machine) -> Result<Rc<TargetMachine>, String> {
        if let Some(known) = self.machines.borrow().get(&machine) {
            return Ok(known.clone());
        }
        let made = Rc::new(TargetMachine::new(self.api, &machine)?);
        self.machines.borrow_mut().insert(machine, made.clone());
        Ok(made)
    }
}

impl TargetMachine {
    fn new(api: &Api, machine: &Machine) -> Result<TargetMachine, String> {
        let [triple, cpu, features] = [&machine.triple, &machine.cpu, &machine.features].map(|text| c_string(text));
        let (mut target, mut message) = (null_mut(), null_mut());
        // SAFETY: the strings and out-parameters are live, and each reference comes from the call before.
        unsafe {
            if (api.LLVMGetTargetFromTriple)(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(format!("error: {}", take(api, message)));
            }
            // The zeros are the default relocation and code models.
            let level = machine.level.into();
            let handle =
                (api.LLVMCreateTargetMachine)(target, triple.as_ptr(), cpu.as_ptr(), features.as_ptr(), level, 0, 0);
            (api.LLVMSetTargetMachineAsmVerbosity)(handle, 1);
            let data = (api.LLVMCreateTargetDataLayout)(handle);
            let layout = take(api, (api.LLVMCopyStringRepOfTargetData)(data));
            (api.LLVMDisposeTargetData)(data);
            let heading = format!("target datalayout = \"{layout}\" target triple = \"{}\"\n", machine.triple);
            Ok(TargetMachine { handle, heading })
        }
    }
}

impl<'a> Context<'a> {
    /// It is boxed because LLVM keeps its address.
    fn new(api: &'a Api) -> Box<Context<'a>> {
        // SAFETY: the handler's argument outlives the LLVM context, which `drop` disposes of.
        unsafe {
            let context = Box::new(Context { api, handle: (api.LLVMContextCreate)(), saw_error: Cell::new(false) });
            (api.LLVMContextSetDiagnosticHandler)(context.handle, diagnose, (&raw const *context).cast_mut().cast());
            context
        }
    }

    /// Parses and verifies a module, which the context then owns.
    fn parse(&self, machine: &TargetMachine, input: &[u8]) -> Result<Ref, String> {
        let api = self.api;
        // The layout must be known while parsing, since it decides the alignments that are left out.
        let heading = if retarget::is_bitcode(input) { "" } else { &machine.heading };
        let source = [heading.as_bytes(), input].concat();
        let (mut module, mut message) = (null_mut(), null_mut());
        // SAFETY: the buffer is a copy that the parser takes over, and the out-parameters are live.
        unsafe {
            let buffer = (api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(
                source.as_ptr().cast(),
                source.len(),
                MODULE_NAME.as_ptr(),
            );
            if (api.LLVMParseIRInContext)(self.handle, buffer, &mut module, &mut message) != 0 {
                return Err(one_line_up(take(api, message)));
            }
            let is_broken = (api.LLVMVerifyModule)(module, RETURN_STATUS, &mut message) != 0;
            let complaints = take(api, message);
            if is_broken {
                return Err(format!("{complaints}error: '<stdin>': input module cannot be verified"));
            }
        }
        Ok(module)
    }

    fn generate(
        &self,
        machine: &TargetMachine,
        input: &[u8],
        object: bool,
        ticket: Option<u16>,
    ) -> Result<Vec<u8>, String> {
        let (api, module) = (self.api, self.parse(machine, input)?);
        let (mut buffer, mut message) = (null_mut(), null_mut());
        // SAFETY: the module is valid, and the buffer is read before it is disposed of.
        unsafe {
            // `llc` tells LLVM that AMDGPU has no C library. The C API does not in every version, and
            // would then take a function called `sqrtf` for the standard one.
            let key = c"no-builtins";
            let attribute = (api.LLVMCreateStringAttribute)(
                self.handle,
                key.as_ptr(),
                key.count_bytes() as c_uint,
                c"".as_ptr(),
                0,
            );
            let (mut function, mut owners) = ((api.LLVMGetFirstFunction)(module), Vec::new());
            while !function.is_null() {
                if (api.LLVMIsDeclaration)(function) == 0 {
                    (api.LLVMAddAttributeAtIndex)(function, FUNCTION_INDEX, attribute);
                    let name = CStr::from_ptr((api.LLVMGetValueName2)(function, &mut 0)).to_string_lossy();
                    owners.extend(batch::split_prefix(&name).map(|(kernel, _)| (function, kernel)));
                }
                function = (api.LLVMGetNextFunction)(function);
            }
            if let Some(ticket) = ticket {
                trap::credit(ticket, owners.into_iter());
            }

            if (api.LLVMTargetMachineEmitToMemoryBuffer)(
                machine.handle,
                module,
                object.into(),
                &mut message,
                &mut buffer,
            ) != 0
            {
                return Err(format!("error: {}", take(api, message)));
            }
            let start = (api.LLVMGetBufferStart)(buffer).cast::<u8>();
            let output = std::slice::from_raw_parts(start, (api.LLVMGetBufferSize)(buffer)).to_vec();
            (api.LLVMDisposeMemoryBuffer)(buffer);
            self.unless_error(output)
        }
    }

    fn transform(&self, machine: &TargetMachine, input: &[u8], pipeline: Option<&str>) -> Result<Vec<u8>, String> {
        let (api, module) = (self.api, self.parse(machine, input)?);
        // SAFETY: the module is valid, and the error's text is read before it is disposed of.
        unsafe {
            if let Some(pipeline) = pipeline {
                let options = (api.LLVMCreatePassBuilderOptions)();
                let error = (api.LLVMRunPasses)(module, c_string(pipeline).as_ptr(), machine.handle, options);
                (api.LLVMDisposePassBuilderOptions)(options);
                if !error.is_null() {
                    let text = (api.LLVMGetErrorMessage)(error);
                    let message = format!("error: {}", CStr::from_ptr(text).to_string_lossy());
                    (api.LLVMDisposeErrorMessage)(text);
                    return Err(message);
                }
            }
            self.unless_error(take(api, (api.LLVMPrintModuleToString)(module)).into_bytes())
        }
    }

    /// The handler has printed the error already.
    fn unless_error(&self, output: Vec<u8>) -> Result<Vec<u8>, String> {
        if self.saw_error.get() { Err(String::new()) } else { Ok(output) }
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing that the context owns is used after this.
        unsafe { (self.api.LLVMContextDispose)(self.handle) };
    }
}

extern "C" fn diagnose(diagnostic: Ref, context: Ref) {
    // SAFETY: `context` is what `Context::new` registered, and LLVM lends the diagnostic for this call.
    unsafe {
        let context = &*context.cast::<Context>();
        let severity = SEVERITIES[(context.api.LLVMGetDiagInfoSeverity)(diagnostic) as usize];
        if severity == "error" {
            context.saw_error.set(true);
        }
        // The code generator makes remarks that nobody has asked for.
        if severity != "remark" {
            report(&format!("{severity}: {}", take(context.api, (context.api.LLVMGetDiagInfoDescription)(diagnostic))));
        }
    }
}

fn report(message: &str) {
    // If the log cannot be written, the status still tells that the job failed.
    let _ = writeln!(io::stderr(), "{}", message.trim_end());
}

/// Corrects the line number of a parser's message for the heading.
fn one_line_up(message: String) -> String {
    let corrected = message.strip_prefix("<stdin>:").and_then(|rest| {
        let (line, rest) = rest.split_once(':')?;
        Some(format!("<stdin>:{}:{rest}", line.parse::<u64>().ok()?.checked_sub(1)?))
    });
    corrected.unwrap_or(message)
}

/// # Safety
/// `message` is null or a string that LLVM has handed over.
unsafe fn take(api: &Api, message: Message) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        (api.LLVMDisposeMessage)(message);
        text
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("options and names come from tables")
}
