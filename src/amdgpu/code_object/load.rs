//! Reads an ELF file into a code object.

use super::CodeObject;

#[derive(Debug, thiserror::Error)]
#[error("cannot load the code object: {0}")]
pub struct LoadError(String);

impl CodeObject {
    pub fn load(_file: &[u8]) -> Result<CodeObject, LoadError> {
        Err(LoadError("no loader".into()))
    }
}
