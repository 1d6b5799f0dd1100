//! Checks a stated launch. One that passes is within the limits, has a group size that the kernel allows, and gives
//! either no argument or, for each parameter, one of the right kind with no more than the parameter can hold.

use super::values::{self, Run};
use super::{LaunchError, StatedLaunch, at};
use crate::ir::{Argument, Float, Function, Kernel, Launch, Scalar, Space, Type};

pub(super) fn limits(launch: &Launch) -> Result<(), String> {
    let buffer_bytes = launch.buffers.iter().map(|buffer| u64::from(buffer.size)).sum();
    let local = |argument: &Argument| if let Argument::Local(size) = *argument { u64::from(size) } else { 0 };
    let lds_bytes = launch.arguments.iter().map(local).sum::<u64>() + u64::from(launch.dynamic_lds);
    let limits = [
        (launch.group_lanes(), Launch::MAX_GROUP_LANES, "lanes in a group"),
        (launch.lanes(), Launch::MAX_LANES, "lanes"),
        (buffer_bytes, Launch::MAX_BUFFER_BYTES, "bytes of buffers"),
        (lds_bytes, Launch::MAX_LDS_BYTES.into(), "bytes of LDS"),
    ];
    match limits.into_iter().find(|(amount, limit, _)| amount > limit) {
        Some((amount, limit, what)) => Err(format!("the launch has {amount} {what}, and the limit is {limit}")),
        None => Ok(()),
    }
}

impl StatedLaunch {
    /// The launch, checked against a kernel, and with each float in the type of its parameter.
    pub fn for_kernel(&self, kernel: &Kernel) -> Result<Launch, LaunchError> {
        let entry = kernel.entry();
        group_size(&self.launch, entry).map_err(at(self.line))?;
        let (given, wanted) = (self.launch.arguments.len(), entry.parameters.len());
        if self.has_arguments() && given != wanted {
            let (line, message) = match self.sources.get(wanted) {
                Some(spare) => (spare.line, format!("ARG {wanted} is one too many")),
                None => (self.line, format!("ARG {given} is missing")),
            };
            let plural = if wanted == 1 { "" } else { "s" };
            return Err(at(line)(format!("{message}: @{} has {wanted} parameter{plural}", entry.name)));
        }
        let mut launch = self.launch.clone();
        for (index, (argument, source)) in launch.arguments.iter_mut().zip(&self.sources).enumerate() {
            let ty = entry.passed_type(index);
            fit(argument, &source.values, ty)
                .map_err(|problem| at(source.line)(format!("ARG {index} of @{} is '{ty}', {problem}", entry.name)))?;
        }
        Ok(launch)
    }
}

impl Launch {
    /// Checks that the launch is within the limits, and has a group size that the kernel's entry point allows.
    pub fn check_size(&self, entry: &Function) -> Result<(), String> {
        limits(self).and_then(|()| group_size(self, entry))
    }
}

fn group_size(launch: &Launch, entry: &Function) -> Result<(), String> {
    if let Some([x, y, z]) = entry.required_group_size.filter(|&required| required != launch.size) {
        return Err(format!("@{} requires size={x},{y},{z}", entry.name));
    }
    let bounds = entry.attribute("amdgpu-flat-work-group-size").and_then(|bounds| {
        let (least, most) = bounds.split_once(',')?;
        Some((least.trim().parse().ok()?, most.trim().parse().ok()?))
    });
    match bounds {
        Some((least, most)) if !(least..=most).contains(&launch.group_lanes()) => {
            Err(format!("@{} allows {least} to {most} lanes in a group, not {}", entry.name, launch.group_lanes()))
        }
        _ => Ok(()),
    }
}

fn fit(argument: &mut Argument, written: &[Run], ty: &Type) -> Result<(), String> {
    let space = match *ty {
        Type::Scalar(Scalar::Pointer(space)) => Some(space),
        _ => None,
    };
    match (argument, space) {
        (Argument::Pointer(_), Some(Space::Flat | Space::Global | Space::Constant))
        | (Argument::Local(_), Some(Space::Local)) => Ok(()),
        (Argument::Bytes(null), Some(_)) if null.iter().all(|&byte| byte == 0) => Ok(()),
        (Argument::Bytes(bytes), None | Some(Space::Private)) => {
            let float = if let Some(Scalar::Float(float)) = ty.scalar() { float } else { Float::Single };
            *bytes = values::argument_bytes(written, float)?;
            let size = ty.alloc_size();
            let fits = match values::lone_integer(written) {
                Some((bits, is_negative)) => values::fits(bits, is_negative, size),
                None => bytes.iter().skip(size as usize).all(|&byte| byte == 0),
            };
            if fits { Ok(()) } else { Err("which is too small for this value".into()) }
        }
        (_, None | Some(Space::Private)) => Err("which takes a value".into()),
        (_, Some(Space::Local)) => Err("which takes 'local SIZE'".into()),
        (_, Some(_)) => Err("which takes 'buffer SIZE' or a pointer into a buffer".into()),
    }
}
