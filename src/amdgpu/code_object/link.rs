//! Gives an object's symbols their addresses and applies its relocations.

use super::load::{Elf, Result, error};
use super::{CodeObject, IMAGE_BASE, MAX_IMAGE_SIZE, Section, Symbol, SymbolKind};
use object::LittleEndian as LE;
use object::elf;
use object::read::elf::{SectionHeader, SectionTable, Sym, SymbolTable};
use std::collections::BTreeMap;

/// The addresses that each undefined symbol gets.
const UNDEFINED_SIZE: u64 = 1 << 20;
/// Names may overlap in the file, so its size does not bound them.
const MAX_NAME_BYTES: usize = 16 << 20;

/// A relocated field.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reference {
    pub address: u64,
    pub size: u8,
    pub kind: u32,
    /// An address in the symbol that is meant, and how far from there the field points.
    pub target: u64,
    pub addend: i64,
    /// The start of the section, if the file names only that and no symbol.
    pub section: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Formula {
    Absolute,
    Relative,
    /// Relative, to the symbol's slot in the global offset table.
    Got,
    Branch,
}

/// For each type of relocation: its formula, its size, the bits that it drops, and what LLVM adds to its addend so
/// that the result counts from the preceding `s_getpc_b64` or the descriptor's start.
fn relocation(kind: u32) -> Option<(Formula, u8, u32, i64)> {
    Some(match kind {
        1 | 6 => (Formula::Absolute, 4, 0, 0),
        2 => (Formula::Absolute, 4, 32, 0),
        3 => (Formula::Absolute, 8, 0, 0),
        4 => (Formula::Relative, 4, 0, 0),
        5 => (Formula::Relative, 8, 0, 16),
        7 | 8 => (Formula::Got, 4, 0, 4),
        9 => (Formula::Got, 4, 32, 12),
        10 => (Formula::Relative, 4, 0, 4),
        11 => (Formula::Relative, 4, 32, 12),
        14 => (Formula::Branch, 2, 0, 0),
        _ => return None,
    })
}

impl Section {
    fn symbol_kind(&self) -> SymbolKind {
        match (self.executable, self.writable) {
            (true, _) => SymbolKind::Function,
            (false, true) => SymbolKind::Variable,
            (false, false) => SymbolKind::Constant,
        }
    }
}

impl CodeObject {
    /// `placed` says where each section of `table` is, if it is in the image.
    pub(super) fn link(&mut self, file: &[u8], table: &SectionTable<Elf>, placed: &[Option<Section>]) -> Result<()> {
        let symbols = table.symbols(LE, file, elf::SHT_SYMTAB)?;
        let addresses = self.define_symbols(&symbols, placed)?;
        let got = self.add_section(8 * addresses.len() as u64, 8, false, false)?.addresses.start;
        for header in table.iter() {
            let Some(Some(section)) = placed.get(header.sh_info(LE) as usize) else { continue };
            if header.sh_type(LE) == elf::SHT_REL {
                return Err(error("its relocations have no addends"));
            }
            for entry in header.rela(LE, file)?.map_or(&[][..], |(entries, _)| entries) {
                let (kind, index) = (entry.r_type(LE, false).0, entry.r_sym(LE, false) as usize);
                if kind == 0 {
                    continue;
                }
                let (formula, size, shift, bias) =
                    relocation(kind).ok_or_else(|| error(format_args!("relocation type {kind} is unknown")))?;
                let address = section.addresses.start.saturating_add(entry.r_offset.get(LE));
                if address.saturating_add(size.into()) > section.addresses.end {
                    return Err(error("a relocation lies outside its section"));
                }
                let symbol = *addresses.get(index).ok_or_else(|| error("a relocation's symbol does not exist"))?;
                let (addend, slot) = (entry.r_addend.get(LE), got + 8 * index as u64);
                let value = match formula {
                    Formula::Absolute => symbol.wrapping_add_signed(addend),
                    Formula::Relative => symbol.wrapping_add_signed(addend).wrapping_sub(address),
                    Formula::Branch => symbol.wrapping_add_signed(addend).wrapping_sub(address + 4) >> 2,
                    Formula::Got => {
                        self.write(slot, &symbol.to_le_bytes());
                        slot.wrapping_add_signed(addend).wrapping_sub(address)
                    }
                };
                self.write(address, &(value >> shift).to_le_bytes()[..size.into()]);
                // A local symbol is given as an offset in its section.
                let (target, addend, section) = match symbols.symbols()[index].st_type() {
                    elf::STT_SECTION => (symbol.wrapping_add_signed(addend.wrapping_sub(bias)), 0, Some(symbol)),
                    _ => (symbol, addend, None),
                };
                self.references.push(Reference { address, size, kind, target, addend, section });
            }
        }
        self.references.sort_by_key(|reference| reference.address);
        self.settle_symbols();
        Ok(())
    }

    /// Returns the address of each entry.
    fn define_symbols(&mut self, table: &SymbolTable<Elf>, placed: &[Option<Section>]) -> Result<Vec<u64>> {
        let mut name_bytes = 0;
        let mut addresses = Vec::with_capacity(table.len());
        for (index, entry) in table.enumerate() {
            let (value, size, number) = (entry.st_value(LE), entry.st_size(LE), entry.st_shndx(LE));
            let (start, size, kind) = match table.symbol_section(LE, entry, index)? {
                Some(section) => match placed.get(section.0) {
                    Some(Some(section)) => {
                        let start = section.addresses.start.saturating_add(value);
                        if start.saturating_add(size) > section.addresses.end {
                            return Err(error("a symbol lies outside its section"));
                        }
                        (start, size, Some(section.symbol_kind()).filter(|_| entry.st_type() != elf::STT_SECTION))
                    }
                    _ => (0, 0, None),
                },
                None if number == elf::SHN_ABS => (value, 0, None),
                None if number == elf::SHN_COMMON => {
                    (self.add_section(size, value, true, false)?.addresses.start, size, Some(SymbolKind::Variable))
                }
                // A weak symbol that nothing defines is null.
                None if index.0 == 0 || entry.st_bind() == elf::STB_WEAK => (0, 0, None),
                None => {
                    let start = IMAGE_BASE + MAX_IMAGE_SIZE + index.0 as u64 * UNDEFINED_SIZE;
                    (start, UNDEFINED_SIZE, Some(SymbolKind::Undefined))
                }
            };
            addresses.push(start);
            if let Some(kind) = kind {
                let name = table.symbol_name(LE, entry)?;
                name_bytes += name.len();
                if name_bytes > MAX_NAME_BYTES {
                    return Err(error(format_args!("its symbols' names take over {} MiB", MAX_NAME_BYTES >> 20)));
                }
                self.symbols.push(Symbol {
                    name: String::from_utf8_lossy(name).into(),
                    addresses: start..start + size,
                    kind,
                });
            }
        }
        Ok(addresses)
    }

    /// Leaves the symbols sorted and disjoint, with one at every address in a section that is referred to. Private
    /// functions and data have no symbol in the file, and hand-written ones may have no size.
    fn settle_symbols(&mut self) {
        let mut candidates = std::mem::take(&mut self.symbols);
        let mut unnamed = BTreeMap::new();
        for target in self.references.iter().map(|reference| reference.target) {
            unnamed.extend(self.section_at(target).map(|section| (target, section.symbol_kind())));
        }
        candidates.extend(unnamed.into_iter().map(|(at, kind)| Symbol {
            name: String::new(),
            addresses: at..at,
            kind,
        }));
        // Of those that start together the largest wins, then the first.
        candidates.sort_by_key(|symbol| (symbol.addresses.start, !symbol.addresses.end));
        candidates.dedup_by(|later, kept| later.addresses.start < kept.addresses.end.max(kept.addresses.start + 1));

        let mut next = u64::MAX;
        for symbol in candidates.iter_mut().rev() {
            let start = symbol.addresses.start;
            if symbol.addresses.is_empty() {
                symbol.addresses.end = self.section_at(start).map_or(start, |section| section.addresses.end.min(next));
            }
            if symbol.name.is_empty() {
                symbol.name = format!(".L{:x}", start - IMAGE_BASE);
            }
            next = start;
        }
        self.symbols = candidates;
    }
}
