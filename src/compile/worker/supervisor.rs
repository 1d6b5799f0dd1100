//! The process between a client and LLVM. It runs one task at a time, under limits, in a child.
//!
//! It loads libLLVM once and never uses it, so that a fresh child costs only a fork. It leads its
//! own process group, out of reach of the terminal's Ctrl-C. When the client's end of the socket
//! closes, however that came about, it kills and reaps all that it started.

use super::api::Api;
use super::meter::{Meter, TICK};
use super::protocol::{self, Answer, End, Job, Limits, Reply, Request, Setup, Task};
use super::session;
use super::system::{self, Pid};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::time::Instant;

/// Enough for each selector with each atomic optimizer, with and without the verifier.
const MOST_CHILDREN: usize = 16;
/// A child that has grown to this is replaced, whether LLVM leaked or one module was huge.
const RETIRING_BYTES: u64 = 384 << 20;
/// Of a longer log, this much of the beginning and of the end is kept.
const LOG_PART: u64 = 4 << 20;

struct Supervisor {
    client: UnixStream,
    /// Becomes readable when a child ends.
    child_ended: UnixStream,
    /// Every child writes its messages here; only one is at work at a time.
    log: File,
    api: Option<Api>,
    /// The least recently used comes first.
    children: Vec<Child>,
}

struct Child {
    pid: Pid,
    setup: Setup,
    socket: UnixStream,
    has_abandoned: bool,
}

/// Serves the client on standard input until it goes away.
pub fn serve() -> io::Result<()> {
    system::become_supervisor()?;
    let (child_ended, notifier) = UnixStream::pair()?;
    signal_hook::low_level::pipe::register(libc::SIGCHLD, notifier)?;
    let client = io::stdin().as_fd().try_clone_to_owned()?.into();
    let mut supervisor =
        Supervisor { client, child_ended, log: system::memory_file()?, api: None, children: Vec::new() };
    while supervisor.answer().is_ok() {}
    for child in &supervisor.children {
        system::signal(child.pid, libc::SIGKILL);
    }
    for child in &supervisor.children {
        system::reap(child.pid, true)?;
    }
    end_descendants();
    Ok(())
}

impl Supervisor {
    fn answer(&mut self) -> io::Result<()> {
        let (Request { task, limits }, input) = protocol::receive(&self.client)?;
        self.clear_log()?;
        let result = match task {
            Task::Program { path, arguments } => self.run_program(&path, &arguments, &input, limits),
            Task::Library { path, setup, job } => self.run_job(&path, setup, &job, &input, limits),
        };
        let (end, output) = result.unwrap_or_else(|error| (End::CannotStart(error.to_string()), Vec::new()));
        protocol::send(&self.client, &Reply { end, log: self.read_log()? }, &output)
    }

    fn run_program(
        &self,
        path: &OsStr,
        arguments: &[String],
        input: &[u8],
        limits: Limits,
    ) -> io::Result<(End, Vec<u8>)> {
        let (mut stdin, mut stdout) = (system::memory_file()?, system::memory_file()?);
        stdin.write_all(input)?;
        stdin.rewind()?;
        let mut command = Command::new(path);
        command.args(arguments).env_remove(super::ROLE_VARIABLE);
        let pid = system::spawn(command.stdin(stdin).stdout(stdout.try_clone()?).stderr(self.log.try_clone()?))?;

        let mut meter = Meter::new(limits);
        let ended = self.watch(pid, None, || meter.tick(&system::group_members(), size(&self.log) + size(&stdout)));
        end_descendants();
        let end = meter.passed_limit().unwrap_or(end_of(ended?.expect("only its end stops the watch")));
        let mut output = Vec::new();
        if end == End::Exited(0) {
            stdout.rewind()?;
            stdout.read_to_end(&mut output)?;
        }
        Ok((end, output))
    }

    fn run_job(
        &mut self,
        path: &OsStr,
        setup: Setup,
        job: &Job,
        input: &[u8],
        limits: Limits,
    ) -> io::Result<(End, Vec<u8>)> {
        let child = self.child(path, setup)?;
        // This fails if the child has ended already, and then its status says more than the error.
        let _ = protocol::send(&child.socket, job, input);

        let mut meter = Meter::new(limits);
        let ended = self.watch(child.pid, Some(&child.socket), || meter.tick(&[child.pid], size(&self.log)));
        let passed_limit = meter.passed_limit();
        let status = match ended {
            Err(error) => return child.retire().and(Err(error)),
            Ok(Some(status)) => status,
            Ok(None) => match protocol::receive(&child.socket) {
                Err(_) => child.wait()?,
                Ok((Answer { status, has_abandoned }, output)) => {
                    let has_grown = system::usage(child.pid).is_none_or(|usage| usage.resident_bytes > RETIRING_BYTES);
                    if child.setup.single_use || passed_limit.is_some() || has_grown {
                        child.retire()?;
                    } else {
                        self.children.push(Child { has_abandoned, ..child });
                    }
                    return Ok((passed_limit.unwrap_or(End::Exited(status)), output));
                }
            },
        };
        if child.has_abandoned && passed_limit.is_none() {
            // What the abandoned job left behind may be the cause, and it shows in the stack dump.
            self.clear_log()?;
            return self.run_job(path, child.setup, job, input, limits);
        }
        Ok((passed_limit.unwrap_or(end_of(status)), Vec::new()))
    }

    /// Takes the child that has this setup, or makes one.
    fn child(&mut self, path: &OsStr, setup: Setup) -> io::Result<Child> {
        if let Some(index) = self.children.iter().position(|child| child.setup == setup) {
            return Ok(self.children.remove(index));
        }
        if self.children.len() == MOST_CHILDREN {
            self.children.remove(0).retire()?;
        }
        let api = match &mut self.api {
            Some(api) => api,
            unloaded => unloaded.insert(Api::load(path).map_err(io::Error::other)?),
        };
        let (socket, theirs) = UnixStream::pair()?;
        let pid = system::fork(|| {
            system::redirect(libc::STDOUT_FILENO, self.log.as_fd())?;
            system::redirect(libc::STDERR_FILENO, self.log.as_fd())?;
            session::serve(api, &setup, &theirs)
        })?;
        Ok(Child { pid, setup, socket, has_abandoned: false })
    }

    /// Waits until the process ends, which gives its status, or until the socket can be read.
    fn watch(&self, pid: Pid, socket: Option<&UnixStream>, mut tick: impl FnMut()) -> io::Result<Option<ExitStatus>> {
        let mut next_tick = Instant::now() + TICK;
        loop {
            let files = [Some(&self.client), Some(&self.child_ended), socket].map(|file| file.map(AsFd::as_fd));
            let [client_left, child_ended, answered] =
                system::poll(files, next_tick.saturating_duration_since(Instant::now()))?;
            if client_left {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            if answered {
                return Ok(None);
            }
            if child_ended {
                let _notifications = (&self.child_ended).read(&mut [0; 64])?;
            }
            if let Some(status) = system::reap(pid, false)? {
                return Ok(Some(status));
            }
            if Instant::now() >= next_tick {
                tick();
                next_tick = Instant::now() + TICK;
            }
        }
    }

    fn clear_log(&mut self) -> io::Result<()> {
        self.log.set_len(0)?;
        self.log.rewind()
    }

    fn read_log(&self) -> io::Result<String> {
        let size = size(&self.log);
        let mut bytes = vec![0; size.min(2 * LOG_PART) as usize];
        let (head, tail) = bytes.split_at_mut(size.min(LOG_PART) as usize);
        self.log.read_exact_at(head, 0)?;
        self.log.read_exact_at(tail, size - tail.len() as u64)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl Child {
    fn wait(&self) -> io::Result<ExitStatus> {
        Ok(system::reap(self.pid, true)?.expect("a blocking wait gives a status"))
    }

    fn retire(self) -> io::Result<()> {
        system::signal(self.pid, libc::SIGKILL);
        self.wait().map(drop)
    }
}

/// Kills and reaps whatever a program has left running.
fn end_descendants() {
    // The wait fails once no child is left.
    while let Ok(reaped) = system::reap(-1, false) {
        if reaped.is_none() {
            let members = system::group_members();
            if members.is_empty() {
                // What remains has left the group on purpose, as a compiler cache's server does.
                return;
            }
            members.into_iter().for_each(|pid| system::signal(pid, libc::SIGKILL));
            let _ = system::reap(-1, true);
        }
    }
}

fn end_of(status: ExitStatus) -> End {
    match (status.code(), status.signal()) {
        // That is how a shell or a wrapper script passes a signal on.
        (Some(code @ 129..160), _) => End::Signalled(code - 128),
        (Some(code), _) => End::Exited(code),
        (None, signal) => End::Signalled(signal.unwrap_or_default()),
    }
}

fn size(file: &File) -> u64 {
    file.metadata().map_or(0, |metadata| metadata.len())
}
