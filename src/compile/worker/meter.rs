//! Holds a running task to its limits, by looking at it a few times a second.
//!
//! Resource limits would not do: a sanitized `llc` reserves terabytes, a wrapper script's children
//! each get their own allowance, and a task that sleeps for ever uses no CPU time.

use super::protocol::{End, Limits};
use super::system::{self, Pid};
use std::time::Duration;

/// Most tasks end before the first look, and a runaway gains about 200 MB between two.
pub const TICK: Duration = Duration::from_millis(100);
/// Output beyond this is garbage: the largest module that is accepted gives far less.
const OUTPUT_LIMIT: u64 = 256 << 20;
/// The time that LLVM gets to say where it was stopped.
const GRACE: Duration = Duration::from_millis(300);

pub struct Meter {
    limits: Limits,
    /// A long-lived child comes with the CPU time of its earlier jobs.
    cpu_before: Option<Duration>,
    cpu: Duration,
    asleep: Duration,
    /// The limit that was passed, and the time used by then.
    passed: Option<(End, Duration)>,
}

impl Meter {
    pub fn new(limits: Limits) -> Meter {
        Meter { limits, cpu_before: None, cpu: Duration::ZERO, asleep: Duration::ZERO, passed: None }
    }

    /// Charges one tick to the task's processes, and stops them once they pass a limit.
    pub fn tick(&mut self, processes: &[Pid], output_bytes: u64) {
        let usages: Vec<_> = processes.iter().filter_map(|&pid| system::usage(pid)).collect();
        let cpu: Duration = usages.iter().map(|usage| usage.cpu).sum();
        self.cpu = self.cpu.max(cpu.saturating_sub(*self.cpu_before.get_or_insert(cpu)));
        if !usages.iter().any(|usage| usage.is_busy) {
            self.asleep += TICK;
        }
        let time = self.cpu + self.asleep;
        let memory: u64 = usages.iter().map(|usage| usage.resident_bytes).sum();
        let signal_all = |signal| processes.iter().for_each(|&pid| system::signal(pid, signal));
        let end = match &self.passed {
            Some((End::OutOfTime, since)) if time < *since + GRACE => return,
            Some(_) => return signal_all(libc::SIGKILL),
            None if output_bytes > OUTPUT_LIMIT => End::Flooded,
            None if memory > self.limits.memory => End::OutOfMemory,
            None if time > self.limits.time => End::OutOfTime,
            None => return,
        };
        self.passed = Some((end, time));
        // On this signal LLVM prints the function that it is working on.
        signal_all(libc::SIGABRT);
    }

    pub fn passed_limit(self) -> Option<End> {
        self.passed.map(|(end, _)| end)
    }
}
