//! Sets up the objects of a launch: globals, the kernel's arguments, the runtime's segments, buffers and LDS.

use super::Unjudged;
use super::program::{Program, constant_lanes, stated_alignment};
use super::store::{Bytes, Note, Object, Origin, Provenance, Segment, Shape, Store};
use super::value::{Element, LANES, Lane};
use crate::behaviour::{Memory, Omission, address_of};
use crate::ir::{Argument, Function, Global, Launch, Literal, Space, Type, ValueAttribute, Word};

/// For a global variable, and for the kernel's arguments together.
const MAX_OBJECT_BYTES: u64 = 16 << 20;
/// What the runtime gives the kernel's arguments, and the LDS behind a pointer argument.
const RUNTIME_ALIGNMENT: u64 = 16;
/// LLVM turns the LDS into one structure whose initializer is poison.
const UNSET_LDS: Note = Note::Poison(Omission::UnsetMemory);

/// Fails unless the launch fits the kernel.
pub fn check(program: &Program, launch: &Launch, initial: &Memory) -> Result<(), Unjudged> {
    let entry = &program.signature;
    launch.check_size(entry).map_err(Unjudged::InvalidLaunch)?;
    let fits = |(argument, ty): (&Argument, &Type)| match argument {
        Argument::Pointer(pointer) => {
            (pointer.buffer as usize) < launch.buffers.len()
                && ty.space().is_some_and(|space| space.pointer_bits() == 64)
        }
        Argument::Local(_) => ty.space() == Some(Space::Local),
        Argument::Bytes(_) => true,
    };
    let types = (0..entry.parameters.len()).map(|index| entry.passed_type(index));
    let sizes = initial.buffers.iter().map(Vec::len);
    let problem = match () {
        _ if launch.lanes() == 0 => "it has no lane",
        _ if launch.arguments.len() != types.len() || !launch.arguments.iter().zip(types.clone()).all(fits) => {
            "its arguments do not fit the kernel's parameters"
        }
        _ if !sizes.eq(launch.buffers.iter().map(|buffer| buffer.size as usize)) => {
            "the memory is not that of its buffers"
        }
        _ => "",
    };
    if !problem.is_empty() {
        return Err(Unjudged::InvalidLaunch(problem.into()));
    }
    let argument_bytes = types.fold(0u64, |total, ty| total.saturating_add(ty.alloc_size()));
    if program.globals.iter().map(|global| global.ty.alloc_size()).fold(0, u64::saturating_add).max(argument_bytes)
        > MAX_OBJECT_BYTES
    {
        return Err(Unjudged::NotModelled(format!("more than {MAX_OBJECT_BYTES} bytes of globals or of arguments")));
    }
    if program.globals.iter().filter(|global| is_dynamic_lds(global)).count() > 1 {
        return Err(Unjudged::NotModelled("several external LDS variables, which share their address".into()));
    }
    Ok(())
}

fn is_dynamic_lds(global: &Global) -> bool {
    global.space == Space::Local && global.initializer.is_none()
}

/// Gives every object its initial contents, and `arguments` the values of the entry point's parameters.
/// The marks of earlier passes stay.
pub fn reset(store: &mut Store, program: &Program, launch: &Launch, initial: &Memory, arguments: &mut Vec<Element>) {
    let (entry, segments) = (&program.signature, program.globals.len());
    store.buffers = segments + Segment::COUNT..segments + Segment::COUNT + launch.buffers.len();
    let locals = launch.arguments.iter().filter(|argument| matches!(argument, Argument::Local(_))).count();
    store.objects.resize_with(store.buffers.end + locals, Object::default);

    for (object, global) in store.objects.iter_mut().zip(&program.globals) {
        reset_global(object, global, program, launch);
    }
    for (segment, size, align, fields) in runtime_segments(launch) {
        let object = &mut store.objects[segments + segment as usize];
        object.describe(Space::Global, 0, align, true);
        object.bytes.reset_unset(size, Note::open(Omission::Address));
        for (offset, width, value) in fields {
            object.bytes.write(offset * 8, width, Lane::Exact(value.into()), &mut store.loose);
        }
    }
    for (index, object) in store.objects[store.buffers.clone()].iter_mut().enumerate() {
        object.describe(Space::Global, initial.base(index), u64::MAX, is_frozen(entry, launch, index as u32));
        object.bytes.reset_to(&initial.buffers[index]);
    }
    reset_arguments(store, program, launch, arguments);
    for object in store.objects.iter_mut().filter(|object| !object.is_constant && object.space == Space::Global) {
        object.shadow.reset(object.bytes.data().len());
    }
}

/// Gives a workgroup its own LDS. Returns how many bytes that is.
pub fn reset_lds(store: &mut Store) -> u64 {
    let sizes = store.objects.iter_mut().filter(|object| object.space == Space::Local).map(|object| {
        let size = object.bytes.data().len();
        object.bytes.forget(0..size);
        object.shadow.reset(size);
        size as u64
    });
    sizes.sum()
}

impl Object {
    fn describe(&mut self, space: Space, base: u64, align: u64, is_constant: bool) {
        (self.space, self.base, self.align, self.is_constant) = (space, base, align, is_constant);
    }
}

fn reset_global(object: &mut Object, global: &Global, program: &Program, launch: &Launch) {
    let space = if global.space == Space::Local { Space::Local } else { Space::Global };
    object.describe(space, 0, u64::from(global.align).max(1), global.is_constant || global.space == Space::Constant);
    let size = if is_dynamic_lds(global) { launch.dynamic_lds as usize } else { global.ty.alloc_size() as usize };
    match &global.initializer {
        _ if space == Space::Local => object.bytes.reset_unset(size, UNSET_LDS),
        Some(zero) if zero.value == Literal::Zero => object.bytes.reset_to(&vec![0; size]),
        initializer => {
            object.bytes.reset_unset(size, Note::open(Omission::UnsetMemory));
            if let Some(initializer) = initializer {
                let mut lanes = Vec::new();
                constant_lanes(initializer, &program.globals, &mut |lane| lanes.push(lane));
                object.bytes.initialize(&Shape::new(&global.ty), &lanes);
            }
        }
    }
}

/// An offset in bytes, a width in bits, and a value.
type Field = (usize, u32, u32);

/// The size, the alignment, and the fields that the launch decides, as code object version 5 lays them out.
fn runtime_segments(launch: &Launch) -> [(Segment, usize, u64, Vec<Field>); 2] {
    let mut packet = vec![(2, 16, launch.dimensions()), (10, 16, 0)];
    let mut implicit = vec![(64, 16, launch.dimensions())];
    for (axis, (size, groups)) in launch.size.into_iter().zip(launch.groups).enumerate() {
        packet.extend([(4 + 2 * axis, 16, size), (12 + 4 * axis, 32, size * groups)]);
        // Workgroups are whole, so none has a remainder, and the grid starts at zero.
        implicit.extend([
            (4 * axis, 32, groups),
            (12 + 2 * axis, 16, size),
            (18 + 2 * axis, 16, 0),
            (40 + 8 * axis, 64, 0),
        ]);
    }
    [(Segment::DispatchPacket, 64, 64, packet), (Segment::ImplicitArguments, 256, 8, implicit)]
}

/// Whether writing a buffer may break a parameter's attribute, whichever pointer it is written through.
fn is_frozen(entry: &Function, launch: &Launch, buffer: u32) -> bool {
    let parameters = || {
        let all = entry.parameters.iter().zip(&launch.arguments);
        all.filter(|(_, argument)| matches!(argument, Argument::Pointer(pointer) if pointer.buffer == buffer))
    };
    let has = |attribute| parameters().any(|(attributes, _)| attributes.contains(&attribute));
    let is_shared = || {
        let mut words = launch.buffers.iter().flat_map(|buffer| &buffer.fill);
        parameters().count() > 1 || words.any(|word| matches!(word, Word::Pointer(pointer) if pointer.buffer == buffer))
    };
    has(ValueAttribute::NoAlias) && is_shared() || has(ValueAttribute::ReadOnly) && !is_shared()
}

fn reset_arguments(store: &mut Store, program: &Program, launch: &Launch, values: &mut Vec<Element>) {
    let (entry, segment) = (&program.signature, program.globals.len() + Segment::Arguments as usize);
    let mut bytes: Bytes = std::mem::take(&mut store.objects[segment].bytes);
    bytes.reset_unset(0, Note::open(Omission::UnsetMemory));
    values.clear();
    let (mut local, mut greatest_align) = (store.buffers.end, RUNTIME_ALIGNMENT);
    for (index, argument) in launch.arguments.iter().enumerate() {
        let (ty, attributes) = (entry.passed_type(index), &entry.parameters[index]);
        let by_reference = attributes.iter().any(|attribute| matches!(attribute, ValueAttribute::ByRef(_)));
        let align = stated_alignment(attributes).filter(|_| by_reference).unwrap_or(ty.alignment());
        greatest_align = greatest_align.max(align);
        let (start, size) = (bytes.data().len().next_multiple_of(align as usize), ty.alloc_size() as usize);
        bytes.resize(start + size);
        match argument {
            Argument::Bytes(given) => {
                let padded = given.iter().copied().chain(std::iter::repeat(0));
                (start..start + size).zip(padded).for_each(|(offset, byte)| bytes.set(offset, byte, Note::EXACT));
            }
            Argument::Pointer(pointer) => {
                bytes.write(start * 8, 64, Lane::Exact(address_of(launch, *pointer).into()), &mut store.loose);
            }
            Argument::Local(size) => {
                let object = &mut store.objects[local];
                object.describe(
                    Space::Local,
                    0,
                    stated_alignment(attributes).unwrap_or(1).max(RUNTIME_ALIGNMENT),
                    false,
                );
                object.bytes.reset_unset(*size as usize, UNSET_LDS);
                bytes.write(
                    start * 8,
                    32,
                    Provenance::new(Origin::Object(local), Space::Local).at_offset(0),
                    &mut store.loose,
                );
                local += 1;
            }
        }
        if by_reference {
            values.push(Element::splat(
                Provenance::new(Origin::Object(segment), Space::Constant).at_offset(start as u64),
            ));
        } else {
            let (shape, first) = (Shape::new(ty), values.len());
            values.resize_with(first + shape.elements.len(), Element::default);
            bytes.load(&shape, &[start as u32; LANES], u64::MAX, &mut values[first..], &store.loose);
            store.give_provenance(&shape, &mut values[first..], u64::MAX);
        }
    }
    store.objects[segment].describe(Space::Global, 0, greatest_align, true);
    store.objects[segment].bytes = bytes;
}
