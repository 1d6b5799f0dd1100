//! An amdhsa code object, loaded: its sections laid out in one relocated image, with its kernels and symbols.

mod descriptor;
mod identity;
mod link;
mod load;
mod metadata;

pub use descriptor::Descriptor;
pub use identity::Identity;
pub use load::LoadError;
pub use metadata::{Argument, ArgumentKind, KernelMetadata};

use super::isa::Isa;
use std::ops::Range;

/// Where every image starts. The low word has its sign bit set, which catches a sign extension.
pub const IMAGE_BASE: u64 = 0x7f_8000_0000;
/// No image is larger, in bytes.
pub const MAX_IMAGE_SIZE: u64 = 64 << 20;

#[derive(Debug)]
pub struct CodeObject {
    pub isa: &'static Isa,
    /// The code object version: 4, 5 or 6.
    pub version: u8,
    /// The initial bytes from `IMAGE_BASE` on.
    pub image: Vec<u8>,
    /// In order of address.
    pub sections: Vec<Section>,
    /// Functions, variables and undefined symbols, in order of address. None overlap: aliases are left out.
    pub symbols: Vec<Symbol>,
    pub kernels: Vec<KernelCode>,
    /// In order of address.
    references: Vec<link::Reference>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub addresses: Range<u64>,
    pub writable: bool,
    pub executable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub addresses: Range<u64>,
    pub kind: SymbolKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Function,
    Constant,
    /// Writable.
    Variable,
    /// It has addresses past the image's end, so that only a use of it is an error.
    Undefined,
}

#[derive(Clone, Debug)]
pub struct KernelCode {
    pub name: String,
    /// The kernel's own function, from its first instruction.
    pub code: Range<u64>,
    pub descriptor_address: u64,
    pub descriptor: Descriptor,
    pub metadata: KernelMetadata,
}

impl CodeObject {
    pub fn kernel(&self, name: &str) -> Option<&KernelCode> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// The initial bytes at these addresses, if all are in the image.
    pub fn bytes(&self, addresses: Range<u64>) -> Option<&[u8]> {
        let offset = |address: u64| usize::try_from(address.checked_sub(IMAGE_BASE)?).ok();
        self.image.get(offset(addresses.start)?..offset(addresses.end)?)
    }

    pub fn section_at(&self, address: u64) -> Option<&Section> {
        let after = self.sections.partition_point(|section| section.addresses.start <= address);
        self.sections[..after].last().filter(|section| section.addresses.contains(&address))
    }

    pub fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        self.symbol_index_at(address).map(|index| &self.symbols[index])
    }

    fn symbol_index_at(&self, address: u64) -> Option<usize> {
        let index = self.symbols.partition_point(|symbol| symbol.addresses.start <= address).checked_sub(1)?;
        self.symbols[index].addresses.contains(&address).then_some(index)
    }
}
