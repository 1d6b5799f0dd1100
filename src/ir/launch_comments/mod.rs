//! Launch comments: how a file says to launch its kernels, while it stays valid input for llc and lit.
//!
//! ```text
//! ; LAUNCH: kernel=scan groups=2,3 size=64 lds=256   <- each setting is optional; 2x3 is 2,3
//! ; ARG 0: buffer 4096 = 0x8000 1                    <- 4096 bytes, filled by repeating these 32-bit words
//! ; ARG 1: buffer 64 = 7*3 -1 1.5 \                  <- three sevens; a backslash continues the line
//! ;   &arg0+16 &buffer5                              <- pointers, of eight bytes each
//! ; ARG 2: &arg0+128                                 <- a pointer into another argument's buffer
//! ; ARG 3: local 512                                 <- bytes of LDS
//! ; ARG 4: -4000                                     <- a lone integer fills a parameter of any width
//! ; ARG 5: 1 2i16 3i8 4i8 0.5f64                     <- a vector or structure, as it lies in memory
//! ; BUFFER 5: 256                                    <- a buffer that is no argument, here of zeros
//! ```
//!
//! A comment starts with `;` or `//`. Each `LAUNCH` line starts another launch; with no such line, the grid is one
//! group of 64. An integer is always a bit pattern. A float with no suffix is a `float`, except in an argument
//! whose parameter is known to have another float type.

mod check;
mod parse;
mod print;
mod recognize;
mod values;

#[cfg(test)]
mod tests;

pub use parse::parse;
pub use print::print;

use super::Launch;

/// A launch as a file states it.
#[derive(Clone, Debug, PartialEq)]
pub struct StatedLaunch {
    /// The kernel that it is for; `None` for every kernel of the file.
    pub kernel: Option<String>,
    /// Within the limits of [`Launch`], and its pointers are within their buffers. Where the kernel's types are
    /// known, take it from [`StatedLaunch::for_kernel`] instead.
    pub launch: Launch,
    /// Where it starts, counted from 1.
    pub line: usize,
    sources: Vec<ArgumentSource>,
}

/// How an argument was written.
#[derive(Clone, Debug, PartialEq)]
struct ArgumentSource {
    line: usize,
    values: Vec<values::Run>,
}

impl StatedLaunch {
    /// Without `ARG` lines it gives the grid alone, and the inputs are to be generated.
    pub fn has_arguments(&self) -> bool {
        !self.launch.arguments.is_empty()
    }

    pub fn applies_to(&self, kernel: &str) -> bool {
        self.kernel.as_deref().is_none_or(|name| name == kernel)
    }
}

/// Displays as `LINE: MESSAGE`, to follow the file's name and a colon.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {message}")]
pub struct LaunchError {
    pub line: usize,
    pub message: String,
}

fn at(line: usize) -> impl Fn(String) -> LaunchError {
    move |message| LaunchError { line, message }
}
