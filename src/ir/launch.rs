//! One launch of a kernel: the grid, the arguments and the memory that it starts with.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Launch {
    /// Workgroups in x, y and z.
    pub groups: [u32; 3],
    /// Lanes of a workgroup in x, y and z. Waves are filled in that order, x fastest.
    pub size: [u32; 3],
    /// One for each parameter of the kernel.
    pub arguments: Vec<Argument>,
    pub buffers: Vec<Buffer>,
    /// Bytes of LDS behind an external LDS global.
    pub dynamic_lds: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Argument {
    /// For a global, constant or flat pointer.
    Pointer(Pointer),
    /// For an LDS pointer: this many bytes of LDS, which each workgroup gets unset.
    Local(u32),
    /// Any other value, `byref` ones too, as it lies in memory. Missing bytes are zero and spare ones are ignored.
    Bytes(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pointer {
    /// An index into `Launch::buffers`.
    pub buffer: u32,
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Buffer {
    /// In bytes.
    pub size: u32,
    /// Repeated until the buffer is full. Empty means zeros.
    pub fill: Vec<Word>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Word {
    /// Four bytes.
    Bits(u32),
    /// Eight bytes.
    Pointer(Pointer),
}

impl Launch {
    /// The hardware's limit on a workgroup.
    pub const MAX_GROUP_LANES: u64 = 1024;
    pub const MAX_LANES: u64 = 1 << 20;
    pub const MAX_BUFFERS: usize = 1024;
    /// For all buffers together.
    pub const MAX_BUFFER_BYTES: u64 = 64 << 20;
    pub const MAX_LDS_BYTES: u32 = 64 << 10;

    pub fn group_count(&self) -> u64 {
        volume(self.groups)
    }

    pub fn group_lanes(&self) -> u64 {
        volume(self.size)
    }

    pub fn lanes(&self) -> u64 {
        self.group_count().saturating_mul(self.group_lanes())
    }

    /// The grid's dimensions, as the dispatch packet states them: up to the last one that is in use.
    pub fn dimensions(&self) -> u32 {
        (1..3).rev().find(|&axis| self.groups[axis] > 1 || self.size[axis] > 1).map_or(1, |axis| axis as u32 + 1)
    }
}

fn volume(extent: [u32; 3]) -> u64 {
    extent.iter().fold(1, |product, &side| product.saturating_mul(side.into()))
}
