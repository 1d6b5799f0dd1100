//! Worker processes, which contain LLVM's crashes, hangs and global options.
//!
//! A worker is this very executable, started again with a variable that makes it a supervisor
//! before `main` runs. No process outlives the client, and each is waited for, so that `time`
//! counts it.

mod api;
mod meter;
pub(super) mod protocol;
mod session;
mod supervisor;
mod system;

pub(super) use system::memory_file;

use super::EnvironmentError;
use protocol::{End, Reply, Request};
use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Instant;

const ROLE_VARIABLE: &str = "WAVESMITH_WORKER";
/// A task is started again when something outside kills it, but not for ever.
const ATTEMPTS: usize = 4;

extern "C" fn serve_if_asked() {
    if std::env::var_os(ROLE_VARIABLE).is_some() {
        system::exit(supervisor::serve().is_err().into());
    }
}

/// The moment after which no task is waited for.
#[derive(Clone, Default)]
pub(super) struct Deadline(Arc<Mutex<Option<Instant>>>);

impl Deadline {
    pub fn set(&self, deadline: Option<Instant>) {
        *self.0.lock().unwrap() = deadline;
    }

    fn has_passed(&self) -> bool {
        self.0.lock().unwrap().is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// As many workers as tasks have ever run at once.
pub(super) struct Pool {
    /// What the workers run, for messages.
    program: String,
    deadline: Deadline,
    idle: Mutex<Vec<Worker>>,
}

impl Pool {
    pub fn new(program: String, deadline: Deadline) -> Pool {
        Pool { program, deadline, idle: Mutex::default() }
    }

    /// Runs a task, and gives its reply and output.
    pub fn run(&self, request: &Request, input: &[u8]) -> Result<(Reply, Vec<u8>), EnvironmentError> {
        let cannot_run = |reason| EnvironmentError::CannotRun { program: self.program.clone(), reason };
        let mut result = Err(EnvironmentError::Interrupted);
        for _ in 0..ATTEMPTS {
            if self.deadline.has_passed() {
                return Err(EnvironmentError::Interrupted);
            }
            let idle = self.idle.lock().unwrap().pop();
            let worker =
                idle.map_or_else(Worker::start, Ok).map_err(|error| cannot_run(format!("no worker: {error}")))?;
            let Ok((reply, output)) = worker.call(request, input, &self.deadline) else {
                if self.deadline.has_passed() {
                    return Err(EnvironmentError::Interrupted);
                }
                worker.kill();
                result = Err(cannot_run("its worker process keeps dying".into()));
                continue;
            };
            self.idle.lock().unwrap().push(worker);
            match reply.end {
                End::CannotStart(reason) => return Err(cannot_run(reason)),
                // No compiler sends itself these.
                End::Signalled(libc::SIGKILL | libc::SIGTERM | libc::SIGINT | libc::SIGHUP) => {
                    result = Ok((reply, output))
                }
                _ => return Ok((reply, output)),
            }
        }
        result
    }
}

struct Worker {
    process: Child,
    socket: UnixStream,
}

impl Worker {
    fn start() -> io::Result<Worker> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(meter::TICK))?;
        // This path still works after the executable has been replaced by a new build.
        let process = system::without_random_addresses(&mut Command::new("/proc/self/exe"))
            .arg0("wavesmith-llvm")
            .env(ROLE_VARIABLE, "1")
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Worker { process, socket })
    }

    fn call(&self, request: &Request, input: &[u8], deadline: &Deadline) -> io::Result<(Reply, Vec<u8>)> {
        protocol::send(&self.socket, request, input)?;
        protocol::receive(Until { socket: &self.socket, deadline })
    }

    /// Ends what a dead supervisor may have left. Its number stays ours until it is waited for.
    fn kill(self) {
        system::signal(-(self.process.id() as system::Pid), libc::SIGKILL);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Either fails only if the supervisor is gone already.
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = self.process.wait();
    }
}

/// Reads from a socket that has a timeout, until the deadline.
struct Until<'a> {
    socket: &'a UnixStream,
    deadline: &'a Deadline,
}

impl Read for Until<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.socket.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock && !self.deadline.has_passed() => {}
                result => return result,
            }
        }
    }
}
