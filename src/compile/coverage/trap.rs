//! The worker's side: runs the board's copy of the code in place of the library's, and answers its breakpoints.
#![allow(unsafe_code)]

use super::board::{BREAKPOINT, Board, Credit, Plan};
use super::functions;
use libloading::Library;
use memmap2::Mmap;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

/// `llvm::SavePrettyStackState()`, which gives the innermost entry of what a crash prints as "Stack dump".
const INNERMOST_ENTRY: &str = "_ZN4llvm20SavePrettyStackStateEv";

/// How an entry that says "Running pass" begins. Any other lies on the stack too, so as much of it can be read.
#[repr(C)]
struct StackEntry {
    _vtable: usize,
    outer: *const StackEntry,
    _pass: usize,
    /// The function, or whatever else the pass runs on.
    unit: usize,
}

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

struct Armed {
    board: Board,
    plan: Plan,
    original: Mmap,
    /// Where the library is loaded.
    base: usize,
    innermost_entry: unsafe extern "C" fn() -> *const StackEntry,
    llvms_handler: libc::sighandler_t,
    has_trapped: AtomicBool,
}

static ARMED: OnceLock<Armed> = OnceLock::new();
/// The address of each function of the module in hand, in order, and who is credited while a pass runs on it.
static CREDITS: Mutex<Vec<(usize, Credit)>> = Mutex::new(Vec::new());

/// Must come before LLVM installs its signal handlers. In a crash it puts back what it found, and then runs on
/// through more breakpoints.
pub fn prepare() {
    catch_traps();
}

/// Must come after LLVM has installed its signal handlers, in a process with one thread.
pub fn arm(plan: &Plan, library: &Library) -> io::Result<()> {
    // SAFETY: the mangled name fixes the signature.
    let innermost_entry: unsafe extern "C" fn() -> *const StackEntry =
        *unsafe { library.get(INNERMOST_ENTRY) }.map_err(io::Error::other)?;
    // SAFETY: the address lies in a loaded library, so the call fills `info` in, with a name that lives on.
    let (base, path) = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(innermost_entry as *const c_void, &mut info);
        (info.dli_fbase as usize, OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()))
    };
    let (original, modified) = functions::map(path.as_ref())?;
    if modified != plan.modified {
        return Err(io::Error::other("the library has changed since its blocks were found"));
    }
    let (board, plan, has_trapped) = (Board::open(plan)?, plan.clone(), AtomicBool::new(false));
    let llvms_handler = catch_traps();
    let armed =
        ARMED.get_or_init(|| Armed { board, plan, original, base, innermost_entry, llvms_handler, has_trapped });
    for span in &armed.plan.spans {
        // SAFETY: the pages are replaced by equal ones, but for breakpoints, which `on_trap` now answers.
        let mapped = unsafe {
            libc::mmap(
                (base + span.start as usize) as *mut c_void,
                (span.end - span.start) as usize,
                libc::PROT_READ | libc::PROT_EXEC,
                libc::MAP_SHARED | libc::MAP_FIXED,
                armed.board.file.as_raw_fd(),
                span.start.into(),
            )
        };
        if mapped == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

/// From now on, what is hit while a pass runs on one of these functions goes to the kernel whose index is beside it.
pub fn credit(ticket: u16, functions: impl Iterator<Item = (*mut c_void, usize)>) {
    let mut credits: Vec<_> =
        functions.map(|(function, kernel)| (function as usize, Credit::new(ticket, kernel))).collect();
    credits.sort_unstable_by_key(|&(function, _)| function);
    *CREDITS.lock().unwrap() = credits;
}

/// Gives the handler that was there before.
fn catch_traps() -> libc::sighandler_t {
    // SAFETY: all zeros are a valid action, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let (mut ours, mut before): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        ours.sa_sigaction = on_trap as Handler as libc::sighandler_t;
        // The handler calls into LLVM, and a breakpoint that is hit while its signal is blocked is fatal.
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER;
        libc::sigaction(libc::SIGTRAP, &ours, &mut before);
        before.sa_sigaction
    }
}

extern "C" fn on_trap(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let armed = ARMED.get();
    // SAFETY: the kernel lends both for this call.
    let (is_breakpoint, next) = unsafe { ((*info).si_code == libc::SI_KERNEL, program_counter(&mut *context.cast())) };
    if is_breakpoint && armed.is_some_and(|armed| armed.take_breakpoint(*next as usize - 1)) {
        *next -= 1;
        return;
    }
    // As without breakpoints, LLVM's handler gets the first real trap and the next one is fatal.
    let is_ours = |handler| handler == on_trap as Handler as libc::sighandler_t;
    match armed.filter(|armed| !is_ours(armed.llvms_handler) && !armed.has_trapped.swap(true, Ordering::Relaxed)) {
        // SAFETY: it was installed for this signal, and ignores the arguments that it does not take.
        Some(armed) => unsafe { std::mem::transmute::<usize, Handler>(armed.llvms_handler)(signal, info, context) },
        // SAFETY: the calls get plain values.
        None => unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        },
    }
}

#[cfg(target_arch = "x86_64")]
fn program_counter(context: &mut libc::ucontext_t) -> &mut i64 {
    &mut context.uc_mcontext.gregs[libc::REG_RIP as usize]
}

#[cfg(not(target_arch = "x86_64"))]
fn program_counter(_: &mut libc::ucontext_t) -> &mut i64 {
    unreachable!("only x86-64 code is armed")
}

impl Armed {
    /// False if the breakpoint at this address is not ours.
    fn take_breakpoint(&self, address: usize) -> bool {
        let Ok(address) = u32::try_from(address.wrapping_sub(self.base)) else { return false };
        let original = self.plan.original(&self.original, address).filter(|&byte| byte != BREAKPOINT);
        original.inspect(|&original| self.board.hit(address, original, self.credit())).is_some()
    }

    fn credit(&self) -> Credit {
        // The lock is taken if asking LLVM has hit a breakpoint itself.
        let Ok(credits) = CREDITS.try_lock() else { return Credit::NOBODY };
        // SAFETY: the function only reads a variable. Each entry is live, and linked in only once it has its link.
        let (mut entry, outer) = unsafe { ((self.innermost_entry)().as_ref(), |it: &StackEntry| it.outer.as_ref()) };
        while let Some(current) = entry {
            if let Ok(index) = credits.binary_search_by_key(&current.unit, |&(function, _)| function) {
                return credits[index].1;
            }
            entry = outer(current);
        }
        Credit::NOBODY
    }
}
