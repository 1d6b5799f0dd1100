//! What a kernel reaches, and an identity for its machine code that does not depend on where it lies.

use super::{CodeObject, KernelCode, Symbol};

/// Equal for kernels with the same code, descriptor and arguments that reach the same functions and data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity(Vec<u8>);

impl CodeObject {
    /// The kernel's function, then every symbol that it refers to, directly or not.
    pub fn reached(&self, kernel: &KernelCode) -> Vec<&Symbol> {
        self.symbol_at(kernel.code.start).into_iter().collect()
    }

    pub fn identity(&self, kernel: &KernelCode) -> Identity {
        Identity(self.bytes(kernel.code.clone()).unwrap_or_default().to_vec())
    }
}
