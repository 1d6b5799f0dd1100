//! Lays a relocatable ELF file out as an image.
//!
//! Any bytes give a code object or an error, in time and memory about linear in their number and `MAX_IMAGE_SIZE`.

use super::metadata::{self, KernelMetadata};
use super::{CodeObject, Descriptor, IMAGE_BASE, KernelCode, MAX_IMAGE_SIZE, Section};
use crate::amdgpu::isa::Isa;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable};
use rustc_hash::FxHashMap;

pub(super) type Elf = FileHeader64<LE>;

/// Lies between sections, so that a short overrun is in none.
const GAP: u64 = 64;
const METADATA_NOTE: u32 = 32;

#[derive(Debug, thiserror::Error)]
#[error("cannot load the code object: {0}")]
pub struct LoadError(String);

pub(super) type Result<T> = std::result::Result<T, LoadError>;

pub(super) fn error(message: impl ToString) -> LoadError {
    LoadError(message.to_string())
}

impl From<object::Error> for LoadError {
    fn from(cause: object::Error) -> LoadError {
        error(cause)
    }
}

impl CodeObject {
    pub fn load(file: &[u8]) -> Result<CodeObject> {
        let header = Elf::parse(file)?;
        header.endian()?;
        if header.e_machine(LE) != elf::EM_AMDGPU {
            return Err(error("it is not for AMDGPU"));
        }
        if header.e_type(LE) != elf::ET_REL {
            return Err(error("it is not a relocatable object, as llc writes"));
        }
        let flags = header.e_flags(LE).0;
        let isa = Isa::from_elf_flags(flags)
            .ok_or_else(|| error(format_args!("its processor, {:#x}, is not one of the targets", flags as u8)))?;
        let version = match (header.e_ident.os_abi.0, header.e_ident.abi_version) {
            (64, abi @ 2..=4) => abi + 2,
            _ => return Err(error("it is not an amdhsa code object of version 4, 5 or 6")),
        };

        let table = header.sections(LE, file)?;
        let stored = table.iter().filter_map(|section| section.file_range(LE));
        if stored.fold(0, |total, (_, size)| size.saturating_add(total)) > file.len() as u64 {
            return Err(error("its sections are larger than the file"));
        }
        let (image, sections, symbols, kernels, references) = Default::default();
        let mut object = CodeObject { isa, version, image, sections, symbols, kernels, references };
        let names = table.section(header.section_strings_index(LE, file)?)?.data(LE, file)?;
        let placed = table.iter().map(|section| object.place(section, names, file)).collect::<Result<Vec<_>>>()?;
        object.link(file, &table, &placed)?;
        object.kernels = object.find_kernels(kernel_metadata(file, &table)?)?;
        Ok(object)
    }

    /// Copies a section into the image if it belongs there.
    fn place(&mut self, header: &elf::SectionHeader64<LE>, names: &[u8], file: &[u8]) -> Result<Option<Section>> {
        let has = |flag: elf::SectionFlags| header.sh_flags(LE).0 & flag.0 != 0;
        if !has(elf::SHF_ALLOC) || header.sh_type(LE) == elf::SHT_NOTE {
            return Ok(None);
        }
        let (size, alignment) = (header.sh_size(LE), header.sh_addralign(LE));
        // Constants that hold addresses are writable only until they are relocated.
        let is_constant =
            names.get(header.sh_name(LE) as usize..).is_some_and(|name| name.starts_with(b".data.rel.ro"));
        let section =
            self.add_section(size, alignment, has(elf::SHF_WRITE) && !is_constant, has(elf::SHF_EXECINSTR))?;
        self.write(section.addresses.start, header.data(LE, file)?);
        Ok(Some(section))
    }

    /// Appends zeros to the image.
    pub(super) fn add_section(
        &mut self,
        size: u64,
        alignment: u64,
        writable: bool,
        executable: bool,
    ) -> Result<Section> {
        let start = (self.image.len() as u64 + GAP).checked_next_multiple_of(alignment.max(GAP));
        let end = start.and_then(|start| start.checked_add(size)).filter(|&end| end <= MAX_IMAGE_SIZE);
        let end = end.ok_or_else(|| error(format_args!("it takes over {} MiB of memory", MAX_IMAGE_SIZE >> 20)))?;
        self.image.resize(end as usize, 0);
        let section = Section { addresses: IMAGE_BASE + end - size..IMAGE_BASE + end, writable, executable };
        self.sections.push(section.clone());
        Ok(section)
    }

    /// The caller knows that the bytes fit in a section.
    pub(super) fn write(&mut self, address: u64, bytes: &[u8]) {
        self.image[(address - IMAGE_BASE) as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    fn find_kernels(&self, listed: Vec<KernelMetadata>) -> Result<Vec<KernelCode>> {
        let addresses: FxHashMap<&str, u64> =
            self.symbols.iter().map(|symbol| (symbol.name.as_str(), symbol.addresses.start)).collect();
        let kernel = |metadata: KernelMetadata| {
            let lacks = |what| error(format_args!("kernel {:?} has no {what}", metadata.symbol));
            let descriptor_address = *addresses.get(metadata.symbol.as_str()).ok_or_else(|| lacks("descriptor"))?;
            let bytes = self.bytes(descriptor_address..descriptor_address + Descriptor::SIZE as u64);
            let (descriptor, distance) =
                Descriptor::parse(bytes.and_then(<[u8]>::first_chunk).ok_or_else(|| lacks("whole descriptor"))?);
            let entry = descriptor_address.wrapping_add_signed(distance);
            self.bytes(entry..entry).ok_or_else(|| lacks("code"))?;
            // A kernel that is only `unreachable` may have no instructions.
            let code = entry..self.symbol_at(entry).map_or(entry, |function| function.addresses.end);
            let name = metadata.symbol.strip_suffix(".kd").unwrap_or(&metadata.symbol).to_owned();
            Ok(KernelCode { name, code, descriptor_address, descriptor, metadata })
        };
        listed.into_iter().map(kernel).collect()
    }
}

/// The kernels of the first metadata note.
fn kernel_metadata(file: &[u8], table: &SectionTable<Elf>) -> Result<Vec<KernelMetadata>> {
    for section in table.iter() {
        let Some(mut notes) = section.notes(LE, file)? else { continue };
        while let Some(note) = notes.next()? {
            if note.name() == b"AMDGPU" && note.n_type(LE).0 == METADATA_NOTE {
                return metadata::kernels(note.desc()).map_err(|cause| error(format_args!("bad metadata: {cause}")));
            }
        }
    }
    Ok(Vec::new())
}
