//! The system calls that workers need and the standard library lacks.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::Duration;

pub type Pid = libc::pid_t;

/// Runs before `main` in every executable that links this crate, so that any of them can be a worker.
#[used]
// SAFETY: the entry is a C function that ignores its arguments and does not unwind.
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = super::serve_if_asked;

fn checked(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// LLVM hashes addresses, so with random ones the same compile takes other paths, and its coverage differs.
pub fn without_random_addresses(command: &mut Command) -> &mut Command {
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            // A sandbox may refuse, which only makes coverage noisier.
            libc::personality(libc::ADDR_NO_RANDOMIZE as _);
            Ok(())
        })
    }
}

/// Sets this process up to supervise: no core dumps, and orphans become its children.
pub fn become_supervisor() -> io::Result<()> {
    // SAFETY: the calls get plain values and pointers to live data.
    unsafe {
        checked(libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }))?;
        checked(libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1))?;
        checked(libc::prctl(libc::PR_SET_NAME, c"wavesmith-llvm".as_ptr()))?;
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
    }
    Ok(())
}

/// Runs `body` in a copy of this process, which dies with it and never returns to the caller.
/// Only a supervisor may call this.
pub fn fork(body: impl FnOnce() -> io::Result<()>) -> io::Result<Pid> {
    let parent = std::process::id();
    // SAFETY: a supervisor runs before `main` and starts no thread, so the copy inherits no held lock.
    let pid = checked(unsafe { libc::fork() })?;
    if pid == 0 {
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| die_with(parent).and_then(|()| body())));
        exit(if matches!(result, Ok(Ok(()))) { 0 } else { 1 });
    }
    Ok(pid)
}

/// Starts a program that dies with this thread. The caller must [`reap`] it.
pub fn spawn(command: &mut Command) -> io::Result<Pid> {
    let parent = std::process::id();
    // SAFETY: `die_with` only makes system calls, and does not allocate.
    unsafe { command.pre_exec(move || die_with(parent)) };
    Ok(command.spawn()?.id() as Pid)
}

fn die_with(parent: u32) -> io::Result<()> {
    // SAFETY: the call gets plain values.
    checked(unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) })?;
    if std::os::unix::process::parent_id() == parent { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
}

/// Ends the process without running destructors, of which LLVM has thousands.
pub fn exit(status: c_int) -> ! {
    // SAFETY: the call gets a plain value.
    unsafe { libc::_exit(status) }
}

/// Keeps freed memory, which the next function would only fault in again.
pub fn keep_freed_memory() {
    // SAFETY: the calls get plain values.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 128 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
    }
}

/// Makes a later call of C's `exit` skip the destructors that are registered by now. LLVM exits on
/// most fatal errors, and tearing it down would cost as much as a compile.
pub fn exit_quickly() {
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    extern "C" fn handler(status: c_int, _: *mut c_void) {
        exit(status)
    }
    // SAFETY: the declaration is glibc's, and the handler ignores its argument.
    unsafe { on_exit(handler, std::ptr::null_mut()) };
}

/// Signals a process, or with a negative number a process group. One that is gone already is no error.
pub fn signal(pid: Pid, signal: c_int) {
    // SAFETY: the call gets plain values.
    unsafe { libc::kill(pid, signal) };
}

/// Waits for a child to end, or with -1 for any. Without `block`, gives `None` while it runs.
pub fn reap(pid: Pid, block: bool) -> io::Result<Option<ExitStatus>> {
    let mut status = 0;
    loop {
        // SAFETY: `status` is live and writable.
        match checked(unsafe { libc::waitpid(pid, &mut status, if block { 0 } else { libc::WNOHANG }) }) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            reaped => return Ok((reaped? != 0).then(|| ExitStatus::from_raw(status))),
        }
    }
}

/// The other processes in the group that this process leads.
pub fn group_members() -> Vec<Pid> {
    let leader = std::process::id() as Pid;
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<Pid>().ok());
    // SAFETY: the call gets a plain value.
    pids.filter(|&pid| pid != leader && unsafe { libc::getpgid(pid) } == leader).collect()
}

/// Waits until one of the files can be read or is closed, or a signal comes, and says which can.
pub fn poll<const N: usize>(files: [Option<BorrowedFd>; N], timeout: Duration) -> io::Result<[bool; N]> {
    let entry = |file: Option<BorrowedFd>| libc::pollfd {
        fd: file.map_or(-1, |file| file.as_raw_fd()),
        events: libc::POLLIN,
        revents: 0,
    };
    let mut entries = files.map(entry);
    let milliseconds = timeout.as_micros().div_ceil(1000) as c_int;
    // SAFETY: `entries` holds `N` initialized entries.
    match checked(unsafe { libc::poll(entries.as_mut_ptr(), N as libc::nfds_t, milliseconds) }) {
        Err(error) if error.kind() != io::ErrorKind::Interrupted => Err(error),
        _ => Ok(entries.map(|entry| entry.revents != 0)),
    }
}

/// A file that lives in memory, so that no kill and no full disk can leave anything behind.
pub fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a C string, and nothing else owns the new descriptor.
    unsafe { Ok(File::from_raw_fd(checked(libc::memfd_create(c"wavesmith".as_ptr(), libc::MFD_CLOEXEC))?)) }
}

/// Makes standard input (0), output (1) or error (2) refer to the file.
pub fn redirect(standard: c_int, file: BorrowedFd) -> io::Result<()> {
    // SAFETY: the standard descriptors have no owner that could be surprised.
    checked(unsafe { libc::dup2(file.as_raw_fd(), standard) }).map(drop)
}

/// What a process is using, as `/proc` tells it.
pub struct Usage {
    /// Its own and that of the children it has waited for.
    pub cpu: Duration,
    pub resident_bytes: u64,
    /// Running, waiting for a core, or waiting for the disk.
    pub is_busy: bool,
}

pub fn usage(pid: Pid) -> Option<Usage> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
    // proc(5) numbers the fields from 1, and the state is the third.
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    // SAFETY: the calls get plain values.
    let (ticks_per_second, page_size) =
        unsafe { (libc::sysconf(libc::_SC_CLK_TCK), libc::sysconf(libc::_SC_PAGESIZE)) };
    let ticks = (14..=17).map(field).sum::<Option<u64>>()?;
    Some(Usage {
        cpu: Duration::from_millis(ticks * 1000 / ticks_per_second as u64),
        resident_bytes: field(24)? * page_size as u64,
        is_busy: matches!(fields[0], "R" | "D"),
    })
}
