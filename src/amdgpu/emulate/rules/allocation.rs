//! Checks that an instruction names only registers that the kernel's descriptor gives the wave.
//!
//! The descriptor counts in granules, so a few more than the compiler meant to declare are legal. Before gfx10,
//! VCC and FLAT_SCRATCH are the last of the wave's SGPRs, which code that uses them therefore loses.

use crate::amdgpu::code_object::Descriptor;
use crate::amdgpu::emulate::hardware::Hardware;
use crate::amdgpu::emulate::stop::{Fault, Rule};
use crate::amdgpu::emulate::usage::Registers;
use crate::amdgpu::emulate::wave::{Slot, VGPR_COUNT};

const SGPR_GRANULE: usize = 8;
/// A granule of VGPRs holds this many words: four registers in wave64, and eight in wave32.
const VGPR_GRANULE_WORDS: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    pub vgprs: usize,
    sgprs: usize,
    reserved_sgprs: usize,
}

impl Allocation {
    pub fn declared(descriptor: &Descriptor, hardware: &Hardware) -> Allocation {
        let granules = |shift: u32, mask: u32| (descriptor.rsrc1 >> shift & mask) as usize + 1;
        let vgprs = granules(0, 0x3f) * VGPR_GRANULE_WORDS / descriptor.wave_size() as usize;
        let sgprs = hardware.sgpr_reserves.map_or(Slot::SGPR_COUNT.into(), |_| granules(6, 0xf) * SGPR_GRANULE);
        Allocation { vgprs: vgprs.min(VGPR_COUNT), sgprs, reserved_sgprs: 0 }
    }

    /// What is left for code that names the registers in `used`.
    pub fn reserving(self, used: &Registers, hardware: &Hardware) -> Allocation {
        let Some(reserves) = hardware.sgpr_reserves else { return self };
        let needed = [(Slot::VCC, reserves.vcc), (Slot::FLAT_SCRATCH, reserves.flat_scratch)]
            .into_iter()
            .filter(|&(pair, _)| used.has_scalar(pair) || used.has_scalar(pair.plus(1)))
            .map(|(_, count)| count);
        Allocation { reserved_sgprs: needed.fold(self.reserved_sgprs, usize::max), ..self }
    }

    /// The registers that code may not name.
    pub fn excess(&self) -> Registers {
        let sgprs = self.sgprs - self.reserved_sgprs;
        let mut excess = Registers::default();
        excess.add_vgprs(self.vgprs, VGPR_COUNT);
        excess.add_scalars(Slot(sgprs as u8), usize::from(Slot::SGPR_COUNT).saturating_sub(sgprs));
        excess
    }

    /// For an instruction that names some of the `excess`.
    pub fn fault(&self, used: &Registers) -> Box<Fault> {
        let Allocation { vgprs, sgprs, reserved_sgprs } = self;
        let excess = used.common(&self.excess());
        let declared = match excess.vgprs().next() {
            Some(_) => format!("{vgprs} VGPRs"),
            None => format!("{sgprs} SGPRs, of which VCC and FLAT_SCRATCH take {reserved_sgprs}"),
        };
        Fault::illegal(Rule::UndeclaredRegister, format!("it uses {excess}, and the descriptor declares {declared}"))
    }
}
