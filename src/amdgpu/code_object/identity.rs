//! What a kernel reaches, and an identity for its machine code that does not depend on where it lies.
//!
//! Both follow relocations. One to a local symbol gives only an address, which a folded offset may have moved out of
//! that symbol. The identity then takes whatever lies there.

use super::link::Reference;
use super::{CodeObject, Descriptor, KernelCode, KernelMetadata, Symbol, SymbolKind};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Equal for kernels with the same code, descriptor and arguments that reach the same functions and data. Of all
/// names, only those of writable variables and undefined symbols count.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    /// Each symbol that is reached, with its relocated fields described and not filled in.
    contents: Vec<u8>,
    target: &'static str,
    version: u8,
    descriptor: Descriptor,
    metadata: KernelMetadata,
}

impl CodeObject {
    /// The kernel's function, then every symbol that it refers to, directly or not. A reference to a local variable
    /// may mean any in its section, so all of those count.
    pub fn reached(&self, kernel: &KernelCode) -> Vec<&Symbol> {
        let (mut order, positions) = self.walk(kernel);
        let references = order.iter().flat_map(|&index| self.references_in(&self.symbols[index]));
        let sections: BTreeSet<u64> = references.filter_map(|reference| reference.section).collect();
        for section in
            sections.into_iter().filter_map(|start| self.section_at(start)).filter(|section| section.writable)
        {
            let first_from = |address| self.symbols.partition_point(|symbol| symbol.addresses.start < address);
            let variables = first_from(section.addresses.start)..first_from(section.addresses.end);
            order.extend(variables.filter(|index| !positions.contains_key(index)));
        }
        order.into_iter().map(|index| &self.symbols[index]).collect()
    }

    pub fn identity(&self, kernel: &KernelCode) -> Identity {
        let (order, positions) = self.walk(kernel);
        let mut contents = Vec::new();
        for symbol in order.into_iter().map(|index| &self.symbols[index]) {
            let name =
                if matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Undefined) { &symbol.name } else { "" };
            let bytes = self.bytes(symbol.addresses.clone()).unwrap_or_default();
            let references = self.references_in(symbol);
            let header = [symbol.kind as usize, name.len(), bytes.len(), references.len()];
            contents.extend(header.into_iter().flat_map(usize::to_le_bytes).chain(name.bytes()));
            let start = contents.len();
            contents.extend_from_slice(bytes);
            for reference in references {
                let offset = reference.address - symbol.addresses.start;
                let field = &mut contents[start..start + bytes.len()][offset as usize..];
                field.iter_mut().take(reference.size.into()).for_each(|byte| *byte = 0);
                let (position, target) = match self.symbol_index_at(reference.target) {
                    Some(index) => (positions[&index] as u64, reference.target - self.symbols[index].addresses.start),
                    None => (u64::MAX, reference.target),
                };
                let words = [offset, reference.kind.into(), position, target, reference.addend as u64];
                contents.extend(words.into_iter().flat_map(u64::to_le_bytes));
            }
        }
        let metadata = KernelMetadata { symbol: String::new(), ..kernel.metadata.clone() };
        Identity { contents, target: self.isa.name, version: self.version, descriptor: kernel.descriptor, metadata }
    }

    /// The indices of the symbols that are reached, breadth first, and the position of each in that order.
    fn walk(&self, kernel: &KernelCode) -> (Vec<usize>, FxHashMap<usize, usize>) {
        let mut order = Vec::from_iter(self.symbol_index_at(kernel.code.start));
        let mut positions: FxHashMap<_, _> = order.iter().map(|&index| (index, 0)).collect();
        let mut next = 0;
        while let Some(&index) = order.get(next) {
            let references = self.references_in(&self.symbols[index]);
            for target in references.iter().filter_map(|reference| self.symbol_index_at(reference.target)) {
                positions.entry(target).or_insert_with(|| {
                    order.push(target);
                    order.len() - 1
                });
            }
            next += 1;
        }
        (order, positions)
    }

    fn references_in(&self, symbol: &Symbol) -> &[Reference] {
        let first_from = |address| self.references.partition_point(|reference| reference.address < address);
        &self.references[first_from(symbol.addresses.start)..first_from(symbol.addresses.end)]
    }
}
