//! How the generations differ in running what the decoder has already made alike, one row each.

use crate::amdgpu::isa::{Family, Isa};

#[derive(Debug)]
pub struct Hardware {
    /// The three work-item ids share `v0`, at ten bits each.
    pub packed_ids: bool,
    pub flat_scratch: FlatScratch,
    /// `None` where every wave gets all the SGPRs.
    pub sgpr_reserves: Option<SgprReserves>,
    pub m0_bounds_lds: bool,
    pub unaligned_lds: bool,
    /// `ds_permute_b32` and `ds_bpermute_b32` work within groups of this many lanes.
    pub permute_lanes: usize,
    /// `ds_swizzle_b32` has the rotate and FFT patterns.
    pub swizzle_rotates: bool,
    pub range_check: RangeCheck,
    /// `vmcnt` counts stores too, since there is no `vscnt`.
    pub vm_counts_stores: bool,
    /// The most that `vmcnt` holds. A wave stalls rather than pass it.
    pub max_vm_count: usize,
    pub max_lgkm_count: usize,
    /// The ids of the hardware registers with the apertures and with the cycle counter.
    pub memory_bases_register: Option<u8>,
    pub cycles_register: Option<u8>,
    /// The message with which a wave gives up its VGPRs just before it ends.
    pub deallocation_message: Option<u64>,
}

/// What the FLAT_SCRATCH register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlatScratch {
    /// The kernel puts a size in the low half, and in the high half an offset in units of 256 bytes.
    Offset,
    /// The kernel puts an address there.
    Absolute,
    /// The hardware puts the address there.
    Architected,
}

/// How many of a wave's last SGPRs are lost once it uses each of these registers.
#[derive(Clone, Copy, Debug)]
pub struct SgprReserves {
    pub vcc: usize,
    pub flat_scratch: usize,
}

/// How a buffer instruction's address is checked against its descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeCheck {
    WithScalarOffset,
    WithoutScalarOffset,
    /// As the descriptor's OOB_SELECT field says.
    Selected,
}

impl Hardware {
    pub fn of(isa: &Isa) -> &'static Hardware {
        match isa.family {
            Family::Gfx7 => &GFX7,
            Family::Gfx9 => &GFX9,
            Family::Gfx11 => &GFX11,
        }
    }
}

const GFX7: Hardware = Hardware {
    packed_ids: false,
    flat_scratch: FlatScratch::Offset,
    sgpr_reserves: Some(SgprReserves { vcc: 2, flat_scratch: 4 }),
    m0_bounds_lds: true,
    unaligned_lds: false,
    permute_lanes: 64,
    swizzle_rotates: false,
    range_check: RangeCheck::WithScalarOffset,
    vm_counts_stores: true,
    max_vm_count: 15,
    max_lgkm_count: 15,
    memory_bases_register: None,
    cycles_register: None,
    deallocation_message: None,
};

const GFX9: Hardware = Hardware {
    flat_scratch: FlatScratch::Absolute,
    sgpr_reserves: Some(SgprReserves { vcc: 2, flat_scratch: 6 }),
    m0_bounds_lds: false,
    unaligned_lds: true,
    swizzle_rotates: true,
    range_check: RangeCheck::WithoutScalarOffset,
    max_vm_count: 63,
    memory_bases_register: Some(15),
    ..GFX7
};

const GFX11: Hardware = Hardware {
    packed_ids: true,
    flat_scratch: FlatScratch::Architected,
    sgpr_reserves: None,
    permute_lanes: 32,
    range_check: RangeCheck::Selected,
    vm_counts_stores: false,
    max_lgkm_count: 63,
    cycles_register: Some(29),
    deallocation_message: Some(3),
    ..GFX9
};
