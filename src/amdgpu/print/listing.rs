//! Prints whole functions.

use crate::amdgpu::code_object::{CodeObject, IMAGE_BASE, KernelCode, SymbolKind};
use crate::amdgpu::decode::decode_all;
use std::fmt::{self, Display};

impl CodeObject {
    /// A kernel and the functions that it reaches, an instruction a line, each with its offset in the image.
    pub fn listing(&self, kernel: &KernelCode) -> impl Display {
        fmt::from_fn(move |out| {
            for function in self.reached(kernel).into_iter().filter(|symbol| symbol.kind == SymbolKind::Function) {
                writeln!(out, "{}:", function.name)?;
                let code = self.bytes(function.addresses.clone()).unwrap_or_default();
                for (offset, decoded) in decode_all(self.isa, kernel.descriptor.wave_size(), code) {
                    let offset = function.addresses.start - IMAGE_BASE + offset as u64;
                    match decoded {
                        Ok(instruction) => writeln!(out, "  {offset:06x}  {}", instruction.display(self.isa))?,
                        Err(error) => writeln!(out, "  {offset:06x}  ; {error}")?,
                    }
                }
            }
            Ok(())
        })
    }
}
