//! The memory that a client shares with all its workers: the library's code with the breakpoints that are left, and
//! a log of those that were hit. It outlives a worker that crashes, and takes no lock that one could die holding.
#![allow(unsafe_code)]

use super::functions::Library;
use crate::compile::worker::memory_file;
use memmap2::MmapRaw;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

/// `int3`.
pub const BREAKPOINT: u8 = 0xcc;
const PAGE: u32 = 4096;
/// A shorter stretch with no breakpoint is copied too, since each span costs every new worker a system call.
const LEAST_GAP: u32 = 1 << 20;

pub struct Board {
    pub file: File,
    /// The code at its addresses in the library, and then the log.
    memory: MmapRaw,
    log_start: usize,
}

/// What a worker needs to join in.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    board: PathBuf,
    /// When the library that was copied was written.
    pub modified: SystemTime,
    /// In order, and never empty.
    pub spans: Vec<Span>,
}

/// Whole pages of code that the board has a copy of.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    /// Where it starts in the library's file.
    offset: u32,
}

/// The compile and the kernel that hit a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Credit(u32);

impl Credit {
    pub const NOBODY: Credit = Credit(0);

    pub fn new(ticket: u16, kernel: usize) -> Credit {
        let number = u16::try_from(kernel).ok().and_then(|kernel| kernel.checked_add(1));
        number.map_or(Credit::NOBODY, |number| Credit(u32::from(ticket) << 16 | u32::from(number)))
    }

    pub fn kernel_under(self, ticket: u16) -> Option<usize> {
        usize::from(self.0 as u16).checked_sub(1).filter(|_| self.0 >> 16 == u32::from(ticket))
    }
}

impl Plan {
    /// The byte that the library has at this address, if it lies in a span.
    pub fn original(&self, library: &[u8], address: u32) -> Option<u8> {
        let span = self.spans.iter().find(|span| (span.start..span.end).contains(&address))?;
        library.get((span.offset + (address - span.start)) as usize).copied()
    }

    fn log_start(&self) -> usize {
        self.spans.last().map_or(0, |span| span.end as usize)
    }
}

impl Board {
    pub fn create(library: &Library, blocks: &[u32]) -> io::Result<(Board, Plan)> {
        let file = memory_file()?;
        let board = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into();
        let plan = Plan { board, modified: library.modified, spans: spans(library) };
        file.set_len((plan.log_start() + size_of::<u64>() * (1 + blocks.len())) as u64)?;

        // Writing in pieces that fit the cache is cheaper than a page fault for each page of the board.
        let (mut piece, mut blocks) = (Vec::new(), blocks.iter().peekable());
        for span in &plan.spans {
            let code = &library.bytes[span.offset as usize..];
            let mut start = span.start;
            for original in code[..code.len().min((span.end - span.start) as usize)].chunks(256 << 10) {
                original.clone_into(&mut piece);
                let end = start + piece.len() as u32;
                while let Some(block) = blocks.next_if(|&&block| block < end) {
                    piece[(block - start) as usize] = BREAKPOINT;
                }
                file.write_all_at(&piece, start.into())?;
                start = end;
            }
        }
        Ok((Board::map(file, &plan)?, plan))
    }

    pub fn open(plan: &Plan) -> io::Result<Board> {
        Board::map(File::options().read(true).write(true).open(&plan.board)?, plan)
    }

    fn map(file: File, plan: &Plan) -> io::Result<Board> {
        Ok(Board { memory: MmapRaw::map_raw(&file)?, file, log_start: plan.log_start() })
    }

    /// Takes a breakpoint away and logs it, unless someone else was first. A signal handler may call this.
    pub fn hit(&self, address: u32, original: u8, credit: Credit) {
        if self.code()[address as usize].swap(original, Relaxed) == BREAKPOINT {
            let (count, entries) = self.log();
            if let Some(entry) = entries.get(count.fetch_add(1, Relaxed) as usize) {
                entry.store(u64::from(credit.0) << 32 | u64::from(address), Relaxed);
            }
        }
    }

    pub fn is_armed(&self, address: u32) -> bool {
        self.code()[address as usize].load(Relaxed) == BREAKPOINT
    }

    pub fn hit_count(&self) -> usize {
        let (count, entries) = self.log();
        entries.len().min(count.load(Relaxed) as usize)
    }

    /// The hits after the first so many, but for any that a worker is logging at this moment.
    pub fn hits_from(&self, first: usize) -> impl Iterator<Item = (u32, Credit)> {
        let entries = self.log().1[..self.hit_count()].iter().skip(first).map(|entry| entry.load(Relaxed));
        entries.filter(|&entry| entry != 0).map(|entry| (entry as u32, Credit((entry >> 32) as u32)))
    }

    fn code(&self) -> &[AtomicU8] {
        // SAFETY: the mapping is longer than this, lives as long as `self`, and is only ever changed atomically.
        unsafe { std::slice::from_raw_parts(self.memory.as_ptr().cast(), self.log_start) }
    }

    /// The number of hits, and room for one entry for each block.
    fn log(&self) -> (&AtomicU64, &[AtomicU64]) {
        let length = (self.memory.len() - self.log_start) / size_of::<u64>();
        // SAFETY: as for the code, and the log starts on a page.
        let words = unsafe { std::slice::from_raw_parts(self.memory.as_ptr().add(self.log_start).cast(), length) };
        (&words[0], &words[1..])
    }
}

fn spans(library: &Library) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for function in &library.functions {
        let within_page = function.addresses.start % PAGE;
        let (start, end) = (function.addresses.start - within_page, function.addresses.end.next_multiple_of(PAGE));
        let offset = function.offset.saturating_sub(within_page);
        match spans.last_mut() {
            Some(last) if start < last.end + LEAST_GAP && last.offset + (start - last.start) == offset => {
                last.end = end
            }
            _ => spans.push(Span { start, end, offset }),
        }
    }
    spans
}
