//! The grids that a kernel may be written for.

use crate::ir::{Intrinsic, Kernel, Launch, Op, Space, Type};

/// Several waves, a partial wave, the usual limit, one wave of each size, and on down to a lane that cannot race.
const GROUP_LANES: &[u32] = &[128, 100, 256, 64, 32, 8, 2, 1];

/// The shape of a launch, as in [`Launch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub groups: [u32; 3],
    pub size: [u32; 3],
    /// With 0, a kernel that needs dynamic LDS gets a share of what is free.
    pub dynamic_lds: u32,
}

impl Grid {
    pub fn of(launch: &Launch) -> Grid {
        Grid { groups: launch.groups, size: launch.size, dynamic_lds: launch.dynamic_lds }
    }

    pub fn lanes(&self) -> u64 {
        self.groups.iter().chain(&self.size).fold(1, |product, &side| product.saturating_mul(side.into()))
    }
}

/// Never empty. The likeliest and the largest come first.
pub fn candidates(kernel: &Kernel) -> Vec<Grid> {
    use Intrinsic::*;
    let uses = |intrinsic| kernel.instructions().any(|instruction| instruction.op == Op::Intrinsic(intrinsic));
    let dimensions = if uses(WorkitemIdZ) { 3 } else { 1 + u32::from(uses(WorkitemIdY)) };
    let several = [WorkgroupIdX, WorkgroupIdY, WorkgroupIdZ].map(|id| 1 + u32::from(uses(id)));
    let sizes = match kernel.entry().required_group_size {
        Some(size) => vec![size],
        None => {
            let (least, most) = stated_limits(kernel);
            let usual = GROUP_LANES.iter().map(|&lanes| spread(lanes.clamp(least, most), dimensions));
            let fits = |size: &[u32; 3]| (least..=most).contains(&size[0].saturating_mul(size[1]));
            tiles(kernel, dimensions).filter(fits).take(2).chain(usual).collect()
        }
    };
    let mut grids = Vec::new();
    // Workgroups may race with one another, so each size is also tried alone.
    for (size, groups) in sizes.into_iter().flat_map(|size| [(size, several), (size, [1; 3])]) {
        let grid = Grid { groups, size, dynamic_lds: 0 };
        if !grids.contains(&grid) {
            grids.push(grid);
        }
    }
    grids
}

fn stated_limits(kernel: &Kernel) -> (u32, u32) {
    let hardware = Launch::MAX_GROUP_LANES as u32;
    let stated = kernel.entry().attribute("amdgpu-flat-work-group-size").and_then(|limits| {
        let (least, most) = limits.split_once(',')?;
        Some((least.trim().parse().ok()?, most.trim().parse().ok()?))
    });
    stated.filter(|&(least, most)| 1 <= least && least <= most && most <= hardware).unwrap_or((1, hardware))
}

/// An array in the LDS often has one element for each lane, and perhaps a column of padding.
fn tiles(kernel: &Kernel, dimensions: u32) -> impl Iterator<Item = [u32; 3]> {
    kernel.globals.iter().filter(|global| global.space == Space::Local).filter_map(move |global| {
        let Type::Array(row, length) = &global.ty else { return None };
        let length = u32::try_from(*length).ok().filter(|&length| length > 2)?;
        match **row {
            Type::Array(_, columns @ 1..=1024) if dimensions > 1 => Some([1 << columns.ilog2(), length, 1]),
            _ if dimensions > 1 => Some([length.isqrt(), length.isqrt(), 1]),
            _ => Some([length, 1, 1]).filter(|_| length >= 32),
        }
    })
}

/// Sides that are as equal as halving makes them.
fn spread(lanes: u32, dimensions: u32) -> [u32; 3] {
    let mut size = [lanes, 1, 1];
    for axis in (1..dimensions as usize).cycle() {
        if !size[0].is_multiple_of(2) || size[0] / 2 <= size[axis] {
            break;
        }
        size[0] /= 2;
        size[axis] *= 2;
    }
    size
}
