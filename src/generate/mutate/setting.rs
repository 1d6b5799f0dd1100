//! Mutations of what surrounds the instructions: attributes, launches and flags.

use super::flags::add_flags;
use super::mutator::Mutator;
use crate::ir::edit::bytes_of;
use crate::ir::{Argument, Scalar, Type, ValueId, Word};

/// Keys with their values. The budgets leave room for the widest instruction, and for the calling convention.
const ATTRIBUTES: &[(&str, &[&str])] = &[
    ("denormal-fp-math-f32", &["preserve-sign,preserve-sign", "ieee,ieee"]),
    ("denormal-fp-math", &["preserve-sign,preserve-sign", "ieee,ieee"]),
    ("amdgpu-num-vgpr", &["24", "32", "64"]),
    ("amdgpu-num-sgpr", &["48", "64"]),
    ("amdgpu-waves-per-eu", &["1,1", "4,4", "8,8", "10,10"]),
    ("optsize", &[]),
    ("minsize", &[]),
];

/// A word below this may be an index, a size or a trip count.
const SMALL_WORD: u32 = 1 << 12;

/// All functions get the same, since a call does not change the hardware's modes.
pub fn attribute(m: &mut Mutator) -> Option<()> {
    let (key, values) = m.pick(ATTRIBUTES);
    let value = m.rng.choice(values).map(|value| value.to_string());
    let functions = &mut m.case.kernel.functions;
    let is_unfit = match key {
        "optsize" | "minsize" => functions.iter().any(|function| function.attributes.contains_key("optnone")),
        _ => key.starts_with("amdgpu") && functions.len() > 1,
    };
    (!is_unfit).then_some(())?;
    let is_set = functions[0].attributes.get(key) == Some(&value);
    for function in functions {
        match is_set {
            true => function.attributes.remove(key),
            false => function.attributes.insert(key.into(), value.clone()),
        };
    }
    Some(())
}

/// New scalar arguments, and a new part of each buffer.
pub fn launch_values(m: &mut Mutator) -> Option<()> {
    (m.id.index() == 0 && !m.case.launches.is_empty()).then_some(())?;
    m.is_risky = true;
    let mut launches = std::mem::take(&mut m.case.launches);
    let element = m.pick(&[Type::I32, Type::I32, Type::F32]).scalar()?;
    for launch in &mut launches {
        for (index, argument) in launch.arguments.iter_mut().enumerate() {
            if let ref ty @ Type::Scalar(scalar @ (Scalar::Int(_) | Scalar::Float(_))) =
                m.function().types[index].clone()
                && !m.is_fragile(ValueId(index as u32))
                && m.rng.bool()
            {
                *argument = Argument::Bytes(bytes_of(ty, &[m.number(scalar)])?);
            }
        }
        for word in launch.buffers.iter_mut().flat_map(|buffer| &mut buffer.fill) {
            if let Word::Bits(bits @ SMALL_WORD..) = word
                && m.percent(20)
            {
                *bits = m.number(element) as u32;
            }
        }
    }
    m.case.launches = launches;
    Some(())
}

pub fn flags(m: &mut Mutator) -> Option<()> {
    add_flags(&mut m.case, m.rng.u64(..), m.capabilities);
    Some(())
}
