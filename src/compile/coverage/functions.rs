//! Finds the functions of a libLLVM that are worth breakpoints: their ranges in `.eh_frame`, which even a stripped
//! library has, and what they are for in their mangled names, where there are any.
#![allow(unsafe_code)]

use anyhow::{Context, Result, ensure};
use gimli::{BaseAddresses, CieOrFde, EhFrame, UnwindSection};
use memmap2::Mmap;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use regex::bytes::Regex;
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

const BACKEND: &str = "AMDGPU|GCN|[0-9]SI[A-Z]";
const NOT_BACKEND: &str = "R600|AsmParser|Disassembler|InstPrinter";
/// What no compile for AMDGPU depends on. Leaving it out saves time at the start.
const IRRELEVANT: &str = "\
    [0-9](AArch64|ARM|AVR|BPF|CSKY|Hexagon|Lanai|LoongArch|M68k|MSP430|Mips|NVPTX|PPC|R600|RISCV|SPIRV|Sparc|SystemZ\
    |WebAssembly|X86|XCore|Xtensa|LLParser|LLLexer)|4llvm(3orc|3pdb|4yaml|6object|7jitlink|7objcopy|8codeview)\
    |^isl_|5polly";
/// Which way these go depends on addresses and on what earlier compiles have left, more than on the kernel.
const CONTAINERS: &str = "\
    ^_ZN?K?(St|Ss|9__gnu_cxx|4llvm[0-9]+((Small)?Dense(Map|Set)|Small(Vector|PtrSet|Set)|SetVector|MapVector\
    |StringMap|FoldingSet|ValueMap|ValueHandleBase|BumpPtrAllocator|hashing|detail12DenseSet))";

pub struct Library {
    pub bytes: Mmap,
    pub modified: SystemTime,
    /// Whether it names all its functions, and not only those that it exports.
    pub has_symbols: bool,
    /// In order of address. None overlap.
    pub functions: Vec<Function>,
}

/// A function, or one part of a function that was split into hot and cold.
pub struct Function {
    pub addresses: Range<u32>,
    /// Where it starts in the file.
    pub offset: u32,
    /// The mangled name, if it belongs to the backend.
    pub backend_name: Option<Box<[u8]>>,
    /// Only the backend's containers are armed, and only for its totals.
    pub is_container: bool,
}

impl Library {
    pub fn read(path: &Path) -> Result<Library> {
        let (bytes, modified) = map(path)?;
        let elf = ElfFile64::<LittleEndian>::parse(&*bytes)?;
        let has_symbols = elf.symbol_table().is_some();
        let symbols = if has_symbols { elf.symbols() } else { elf.dynamic_symbols() };
        let mut names: Vec<(u64, &[u8])> = (symbols.filter(|symbol| symbol.kind() == SymbolKind::Text))
            .filter_map(|symbol| Some((symbol.address(), symbol.name_bytes().ok()?)))
            .collect();
        names.sort_by_key(|&(address, _)| address);
        let sections: Vec<_> = (elf.sections().filter(|section| section.kind() == SectionKind::Text))
            .filter_map(|section| Some((section.address(), section.file_range()?)))
            .collect();

        let [backend, not_backend, irrelevant, containers] =
            [BACKEND, NOT_BACKEND, IRRELEVANT, CONTAINERS].map(|pattern| Regex::new(pattern).expect("it is valid"));
        let mut functions: Vec<Function> = Vec::new();
        let mut names = &names[..];
        for Range { start, end } in unwind_ranges(&elf)? {
            while names.first().is_some_and(|&(address, _)| address < start) {
                names = &names[1..];
            }
            // A linker gives identical functions one address.
            let aliases = || names.iter().take_while(|&&(address, _)| address == start).map(|&(_, name)| name);
            let backend_name =
                aliases().find(|name| has_symbols && backend.is_match(name) && !not_backend.is_match(name));
            let is_container = aliases().any(|name| containers.is_match(name));
            let is_wanted = match aliases().next() {
                // BOLT leaves the old copy of each function that it moves, with no name.
                None => !has_symbols,
                Some(_) => backend_name.is_some() || !is_container && !aliases().all(|name| irrelevant.is_match(name)),
            };
            let section = sections.iter().find(|&&(address, (_, size))| address <= start && end - address <= size);
            if let Some(&(address, (offset, _))) = section
                && is_wanted
                && functions.last().is_none_or(|last| u64::from(last.addresses.end) <= start)
            {
                let offset = offset.saturating_add(start - address);
                ensure!(offset.saturating_add(end - start) <= bytes.len() as u64, "it is truncated");
                ensure!(end.max(offset) < 1 << 31, "it has code beyond 2 GiB");
                let (addresses, backend_name) = (start as u32..end as u32, backend_name.map(Box::from));
                functions.push(Function { addresses, offset: offset as u32, backend_name, is_container });
            }
        }
        ensure!(!functions.is_empty(), "its unwind tables describe no function");
        Ok(Library { bytes, modified, has_symbols, functions })
    }

    pub fn code(&self, function: &Function) -> &[u8] {
        &self.bytes[function.offset as usize..][..function.addresses.len()]
    }
}

/// A library's bytes, and when they were written.
pub fn map(path: &Path) -> std::io::Result<(Mmap, SystemTime)> {
    let file = File::open(path)?;
    // SAFETY: a library that is in use is not changed in place, which the dynamic loader relies on too.
    Ok((unsafe { Mmap::map(&file) }?, file.metadata()?.modified()?))
}

/// In order, and none is empty.
fn unwind_ranges(elf: &ElfFile64<LittleEndian>) -> Result<Vec<Range<u64>>> {
    let section = elf.section_by_name(".eh_frame").context("it has no unwind tables")?;
    let frames = EhFrame::new(section.data()?, gimli::LittleEndian);
    let bases = BaseAddresses::default().set_eh_frame(section.address());
    let (mut entries, mut ranges) = (frames.entries(&bases), Vec::new());
    while let Some(entry) = entries.next()? {
        if let CieOrFde::Fde(partial) = entry {
            let description = partial.parse(EhFrame::cie_from_offset)?;
            ranges.push(description.initial_address()..description.end_address());
        }
    }
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    Ok(ranges)
}
