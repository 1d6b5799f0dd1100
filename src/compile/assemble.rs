//! Assembling. The C API has no assembler, so the text goes in as a module's inline assembly.

use super::tool::Product;
use super::{Compiler, Config, EnvironmentError, FailureKind, Isel, Options, Outcome};
use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian, Object};
use std::fmt::Write;

/// `NT_AMDGPU_METADATA`.
const METADATA_NOTE: u32 = 32;

impl Compiler {
    /// Assembles text for the configuration's target and features. Messages call it `<inline asm>`.
    pub fn assemble(&mut self, text: &str, config: Config) -> Result<Outcome<Vec<u8>>, EnvironmentError> {
        let library = self.llvm.library()?;
        let config = Config { isel: Isel::Sdag, ..config };
        // The configuration has the last word on the target, however the text spells it.
        let lines = text.trim_start_matches('\u{FEFF}').lines();
        let lines: Vec<&str> =
            lines.map(|line| if line.trim().starts_with(".amdgcn_target") { "" } else { line }).collect();
        let module = as_module(&lines.join("\n"));
        let run =
            library.tool.generate(module.as_bytes(), config, library.spelling, Product::Object, &Options::default())?;
        Ok(match run.outcome {
            Outcome::Done(mut object) => {
                hide_second_metadata(&mut object);
                Outcome::Done(object)
            }
            Outcome::Failed(failure) if failure.kind == FailureKind::Refusal => Outcome::Invalid(failure.message),
            outcome => outcome,
        })
    }
}

fn as_module(text: &str) -> String {
    let mut module = String::from("module asm \"");
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => module.push(byte.into()),
            _ => write!(module, "\\{byte:02X}").expect("writing to a string cannot fail"),
        }
    }
    module.push_str("\"\n");
    // The module has the last word on the version in the ELF header.
    let directive = text.lines().find_map(|line| line.trim().strip_prefix(".amdhsa_code_object_version"));
    if let Some(version) = directive.and_then(|rest| rest.split_whitespace().next()?.parse::<u8>().ok()) {
        module += "!llvm.module.flags = !{!0}\n";
        module += &format!("!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}00}}\n");
    }
    module
}

/// LLVM adds the empty module's metadata after the text's own. This gives that note the type 0, which means nothing.
fn hide_second_metadata(object: &mut [u8]) -> Option<()> {
    let file = ElfFile64::<LittleEndian>::parse(&*object).ok()?;
    let section = file.section_by_name(".note")?;
    let notes = section.elf_section_header().notes(LittleEndian, &*object).ok()??;
    let mut metadata = notes.map_while(Result::ok).filter(|note| note.n_type(LittleEndian).0 == METADATA_NOTE);
    // The type is the word before the name.
    let name = object.element_offset(metadata.nth(1)?.name().first()?)?;
    object[name - 4..name].fill(0);
    Some(())
}
