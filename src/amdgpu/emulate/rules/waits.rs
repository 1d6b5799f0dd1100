//! Checks that no register is read or written while a memory instruction may still write it.
//!
//! A result counts as delivered once an `s_waitcnt` proves it so for every order that the hardware allows. Vector
//! memory, LDS and messages each return in order among themselves, and scalar memory in any order. A flat access
//! holds a place in both the vector memory and the LDS order, but must be waited for only where its lanes went.
//! A load may overwrite an earlier one of the same order, since it lands later.

use crate::amdgpu::emulate::hardware::Hardware;
use crate::amdgpu::emulate::usage::{Registers, Usage};
use crate::amdgpu::instruction::WaitCounts;
use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    VectorMemory,
    Lds,
    Message,
    Scalar,
}

impl Queue {
    const ALL: [Queue; 4] = [Queue::VectorMemory, Queue::Lds, Queue::Message, Queue::Scalar];

    pub fn counter(self) -> &'static str {
        if self == Queue::VectorMemory { "vmcnt" } else { "lgkmcnt" }
    }
}

struct Pending {
    /// How many instructions entered the queue before this one.
    position: u64,
    address: u64,
    results: Registers,
}

#[derive(Default)]
struct Line {
    issued: u64,
    completed: u64,
    /// Only those that have results.
    pending: VecDeque<Pending>,
}

#[derive(Default)]
pub struct Waits {
    lines: [Line; 4],
    /// The union of all pending results.
    results: Registers,
    any_results: bool,
}

/// An instruction touches registers that another may yet write.
pub struct Hazard {
    pub registers: Registers,
    /// Of the instruction that was not waited for.
    pub address: u64,
    pub queue: Queue,
}

impl Waits {
    pub fn reset(&mut self) {
        for line in &mut self.lines {
            line.pending.clear();
            (line.issued, line.completed) = (0, 0);
        }
        self.gather();
    }

    /// The cheap test that nearly every instruction passes. Only if it fails can there be a `hazard`.
    #[inline(always)]
    pub fn may_block(&self, touched: &Registers) -> bool {
        self.any_results && self.results.intersects(touched)
    }

    /// `own` is the queue through which the instruction itself writes.
    pub fn hazard(&self, usage: &Usage, own: Option<Queue>) -> Option<Hazard> {
        Queue::ALL.into_iter().find_map(|queue| {
            let lands_later = own == Some(queue) && queue != Queue::Scalar;
            let touched = if lands_later { usage.reads } else { usage.reads | usage.writes };
            let pending = self.lines[queue as usize].pending.iter().rfind(|load| load.results.intersects(&touched))?;
            Some(Hazard { registers: pending.results.common(&touched), address: pending.address, queue })
        })
    }

    /// Enters the instruction at `address` in a queue, with the registers that it will write.
    #[inline]
    pub fn issue(&mut self, queue: Queue, address: u64, results: Option<&Registers>, hardware: &Hardware) {
        let line = &mut self.lines[queue as usize];
        if let Some(&results) = results {
            line.pending.push_back(Pending { position: line.issued, address, results });
            self.results |= results;
            self.any_results = true;
        }
        line.issued += 1;
        let capacity = match queue {
            Queue::VectorMemory => hardware.max_vm_count,
            Queue::Lds | Queue::Message => hardware.max_lgkm_count,
            // Which of them have returned is unknown however many there are. Each pending one has its own registers.
            Queue::Scalar => return,
        };
        if line.complete_all_but(capacity) {
            self.gather();
        }
    }

    pub fn wait(&mut self, counts: WaitCounts) {
        let allowed = [counts.vm, counts.lgkm, counts.lgkm, counts.lgkm.filter(|&count| count == 0)];
        let mut delivered = false;
        for (line, allowed) in self.lines.iter_mut().zip(allowed) {
            delivered |= allowed.is_some_and(|allowed| line.complete_all_but(allowed.into()));
        }
        if delivered {
            self.gather();
        }
    }

    /// The positions in a queue of the instructions that are not known to be complete.
    pub fn outstanding(&self, queue: Queue) -> std::ops::Range<u64> {
        self.lines[queue as usize].completed..self.lines[queue as usize].issued
    }

    fn gather(&mut self) {
        (self.results, self.any_results) = Default::default();
        for pending in self.lines.iter().flat_map(|line| &line.pending) {
            self.results |= pending.results;
            self.any_results = true;
        }
    }
}

impl Line {
    /// Returns whether that delivered any result.
    #[inline]
    fn complete_all_but(&mut self, youngest: usize) -> bool {
        self.completed = self.completed.max(self.issued.saturating_sub(youngest as u64));
        let before = self.pending.len();
        while self.pending.pop_front_if(|pending| pending.position < self.completed).is_some() {}
        self.pending.len() < before
    }
}
