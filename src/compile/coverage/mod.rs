//! Block coverage of an unmodified libLLVM, by one-shot breakpoints.
//!
//! The library's code is copied into shared memory, with a breakpoint on each basic block. A worker that compiles
//! under [`Options::coverage`](super::Options::coverage) runs that copy. The first to reach a block takes the
//! breakpoint away for all, so a block costs one signal in the life of an [`Llvm`](super::Llvm), and a fork costs no
//! more than before. All other compiles run the library's own code, and neither see nor use up a block.

mod board;
mod functions;
mod sweep;
pub(super) mod trap;

pub(super) use board::Plan;

use board::{Board, Credit};
use functions::{Function, Library};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU16, Ordering};

/// A basic block, by its address in the library's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Block(pub u32);

/// A block that no compile had reached until LLVM worked on this kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NewBlock {
    /// The index in its batch.
    pub kernel: usize,
    pub block: Block,
    /// Elsewhere in LLVM, a handful of new blocks may be no more than a collision in an inlined hash table. That is
    /// rare in the backend. A stripped library does not tell, so there it is always false.
    pub is_in_backend: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockCount {
    pub seen: usize,
    pub armed: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockTotals {
    pub all: BlockCount,
    /// In the AMDGPU code generator. A stripped library does not tell where that is.
    pub backend: Option<BlockCount>,
}

/// What a campaign keeps in order to resume.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeenBlocks {
    /// The [`Coverage::identity`] for which the blocks hold.
    pub identity: String,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnenteredFunction {
    /// Demangled, without parameters.
    pub name: String,
    pub blocks: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no block coverage: {0}")]
pub struct CoverageUnavailable(pub String);

/// The breakpoints of one library, and which of them have been hit.
pub struct Coverage {
    library: Library,
    /// The addresses that were armed, in order.
    blocks: Vec<u32>,
    identity: String,
    board: Board,
    plan: Plan,
    next_ticket: AtomicU16,
}

/// Tells one compile's hits from those of the compiles that run beside it.
pub(super) struct Ticket {
    pub number: u16,
    hits_before: usize,
}

impl Coverage {
    pub(super) fn new(path: &Path) -> Result<Coverage, CoverageUnavailable> {
        if !cfg!(target_arch = "x86_64") {
            return Err(CoverageUnavailable("it needs an x86-64 host".into()));
        }
        let unavailable = |error: anyhow::Error| CoverageUnavailable(format!("{}: {error}", path.display()));
        let library = Library::read(path).map_err(unavailable)?;
        let blocks = sweep::blocks(library.functions.iter().map(|it| (it.addresses.start, library.code(it))));
        let (board, plan) = Board::create(&library, &blocks).map_err(|error| unavailable(error.into()))?;
        // Not every library has a build id, and the blocks also depend on how they are found.
        let mut digest = Sha256::new_with_prefix(library.bytes.len().to_le_bytes());
        for blocks in blocks.chunks(1 << 12) {
            digest.update(blocks.iter().map(|block| block.to_le_bytes()).collect::<Vec<_>>().as_flattened());
        }
        let identity = digest.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Coverage { library, blocks, identity, board, plan, next_ticket: AtomicU16::new(0) })
    }

    /// Sixteen hex digits that are equal when blocks mean the same.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    pub fn totals(&self) -> BlockTotals {
        let mut backend = BlockCount::default();
        self.backend().for_each(|(_, count)| backend.add(count));
        BlockTotals {
            all: BlockCount { seen: self.board.hit_count(), armed: self.blocks.len() },
            backend: self.library.has_symbols.then_some(backend),
        }
    }

    /// The backend's functions that no compile has entered, at most `most` of them and the largest first.
    pub fn never_entered(&self, most: usize) -> Vec<UnenteredFunction> {
        let mut functions: FxHashMap<&[u8], BlockCount> = FxHashMap::default();
        for (name, count) in self.backend() {
            // The parts of a split function are called `f.cold` and the like.
            functions.entry(name.split(|&byte| byte == b'.').next().unwrap_or(name)).or_default().add(count);
        }
        let mut unentered: Vec<_> = functions.into_iter().filter(|(_, count)| count.seen == 0).collect();
        unentered.sort_unstable_by_key(|&(name, count)| (Reverse(count.armed), name));
        let described =
            |(name, count): (_, BlockCount)| UnenteredFunction { name: demangle(name), blocks: count.armed };
        unentered.into_iter().take(most).map(described).collect()
    }

    pub fn export(&self) -> SeenBlocks {
        let mut blocks: Vec<Block> = self.board.hits_from(0).map(|(address, _)| Block(address)).collect();
        blocks.sort_unstable();
        SeenBlocks { identity: self.identity.clone(), blocks }
    }

    /// Counts the blocks as seen. It says false, and does nothing, if they are another library's.
    pub fn import(&self, seen: &SeenBlocks) -> bool {
        let is_ours = seen.identity == self.identity;
        for &Block(address) in seen.blocks.iter().filter(|_| is_ours) {
            if self.blocks.binary_search(&address).is_ok()
                && let Some(original) = self.plan.original(&self.library.bytes, address)
            {
                self.board.hit(address, original, Credit::NOBODY);
            }
        }
        is_ours
    }

    pub(super) fn plan(&self) -> &Plan {
        &self.plan
    }

    pub(super) fn ticket(&self) -> Ticket {
        Ticket { number: self.next_ticket.fetch_add(1, Ordering::Relaxed), hits_before: self.board.hit_count() }
    }

    /// What the kernels of a compile that has ended were the first to reach, however it ended.
    pub(super) fn redeem(&self, ticket: Ticket) -> impl Iterator<Item = NewBlock> {
        self.board.hits_from(ticket.hits_before).filter_map(move |(address, credit)| {
            let kernel = credit.kernel_under(ticket.number)?;
            let after = self.library.functions.partition_point(|function| function.addresses.start <= address);
            let function = self.library.functions[..after].last()?;
            let is_in_backend = function.backend_name.is_some();
            (!function.is_container).then_some(NewBlock { kernel, block: Block(address), is_in_backend })
        })
    }

    fn backend(&self) -> impl Iterator<Item = (&[u8], BlockCount)> {
        self.library.functions.iter().filter_map(|Function { addresses, backend_name, .. }| {
            Some((backend_name.as_deref()?, self.count(addresses)))
        })
    }

    fn count(&self, addresses: &Range<u32>) -> BlockCount {
        let first = self.blocks.partition_point(|&block| block < addresses.start);
        let mut count = BlockCount::default();
        for &block in self.blocks[first..].iter().take_while(|&&block| block < addresses.end) {
            count.add(BlockCount { seen: (!self.board.is_armed(block)).into(), armed: 1 });
        }
        count
    }
}

impl BlockCount {
    fn add(&mut self, other: BlockCount) {
        self.seen += other.seen;
        self.armed += other.armed;
    }
}

fn demangle(name: &[u8]) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let demangled = cpp_demangle::Symbol::new(name).ok().and_then(|name| name.demangle_with_options(&options).ok());
    demangled.unwrap_or_else(|| String::from_utf8_lossy(name).into_owned())
}
