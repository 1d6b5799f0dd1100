//! The 64 bytes that tell the hardware how to start a kernel.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Descriptor {
    /// Bytes of LDS for each workgroup.
    pub group_segment_size: u32,
    /// Bytes of scratch for each lane.
    pub private_segment_size: u32,
    pub kernarg_size: u32,
    /// `COMPUTE_PGM_RSRC1`, and likewise the next two.
    pub rsrc1: u32,
    pub rsrc2: u32,
    pub rsrc3: u32,
    /// `KERNEL_CODE_PROPERTIES`, whose low seven bits enable the user SGPRs.
    pub properties: u16,
    pub kernarg_preload: u16,
}

impl Descriptor {
    pub const SIZE: usize = 64;

    /// Also returns the distance from the descriptor to the kernel's first instruction.
    pub(super) fn parse(bytes: &[u8; Descriptor::SIZE]) -> (Descriptor, i64) {
        let word = |at: usize| u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]);
        let descriptor = Descriptor {
            group_segment_size: word(0),
            private_segment_size: word(4),
            kernarg_size: word(8),
            rsrc3: word(44),
            rsrc1: word(48),
            rsrc2: word(52),
            properties: word(56) as u16,
            kernarg_preload: (word(56) >> 16) as u16,
        };
        (descriptor, (u64::from(word(20)) << 32 | u64::from(word(16))) as i64)
    }

    pub fn wave_size(&self) -> u32 {
        if self.properties & 1 << 10 != 0 { 32 } else { 64 }
    }
}
