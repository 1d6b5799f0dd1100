//! Launches to launch comments.

use super::values::Base;
use crate::ir::{Argument, Buffer, Launch, Pointer, Word};

const COLUMNS: usize = 120;
/// Shorter runs read better spelled out.
const SHORTEST_RUN: usize = 4;

/// The comment lines that [`super::parse`] reads back as this very launch.
pub fn print(launch: &Launch) -> String {
    let bases = bases(launch);
    let mut text = format!("; LAUNCH: groups={} size={}", extent(launch.groups), extent(launch.size));
    if launch.dynamic_lds != 0 {
        text += &format!(" lds={}", launch.dynamic_lds);
    }
    text.push('\n');
    for (index, argument) in (0..).zip(&launch.arguments) {
        let words = match argument {
            Argument::Pointer(pointer) if bases[pointer.buffer as usize] == Base::Argument(index) => {
                [vec!["buffer".to_owned()], buffer(&launch.buffers[pointer.buffer as usize], &bases)].concat()
            }
            Argument::Pointer(target) => vec![pointer(*target, &bases)],
            Argument::Local(size) => vec![format!("local {size}")],
            Argument::Bytes(value) => bytes(value),
        };
        wrap(&mut text, format!("; ARG {index}:"), &words);
    }
    for (base, contents) in bases.iter().zip(&launch.buffers) {
        if let Base::Buffer(number) = base {
            wrap(&mut text, format!("; BUFFER {number}:"), &buffer(contents, &bases));
        }
    }
    text
}

/// Where each buffer is written. Those on `ARG` lines must be in order, since their order gives their indices.
fn bases(launch: &Launch) -> Vec<Base> {
    let mut bases: Vec<Base> = (0..launch.buffers.len() as u32).map(Base::Buffer).collect();
    let mut next = 0;
    for (index, argument) in (0..).zip(&launch.arguments) {
        if let Argument::Pointer(Pointer { buffer, offset: 0 }) = *argument
            && buffer >= next
        {
            bases[buffer as usize] = Base::Argument(index);
            next = buffer + 1;
        }
    }
    bases
}

fn extent(extent: [u32; 3]) -> String {
    match extent {
        [x, 1, 1] => format!("{x}"),
        [x, y, 1] => format!("{x},{y}"),
        [x, y, z] => format!("{x},{y},{z}"),
    }
}

fn buffer(buffer: &Buffer, bases: &[Base]) -> Vec<String> {
    let head = if buffer.fill.is_empty() { format!("{}", buffer.size) } else { format!("{} =", buffer.size) };
    let fill = runs(&buffer.fill, |word| match word {
        Word::Bits(bits) => number(bits),
        Word::Pointer(target) => pointer(target, bases),
    });
    [vec![head], fill].concat()
}

fn pointer(pointer: Pointer, bases: &[Base]) -> String {
    let base = bases[pointer.buffer as usize];
    if pointer.offset == 0 { format!("{base}") } else { format!("{base}+{}", pointer.offset) }
}

fn bytes(bytes: &[u8]) -> Vec<String> {
    if bytes.is_empty() {
        return vec!["0*0".to_owned()];
    }
    if let Ok(value @ ..0) = bytes.try_into().map(i128::from_le_bytes) {
        return vec![value.to_string()];
    }
    let (words, rest) = bytes.as_chunks();
    let (halves, rest) = rest.as_chunks();
    let mut values = runs(words, |word| number(u32::from_le_bytes(word)));
    values.extend(halves.iter().map(|&half| number(u16::from_le_bytes(half).into()) + "i16"));
    values.extend(rest.iter().map(|&byte| number(byte.into()) + "i8"));
    values
}

fn number(bits: u32) -> String {
    if bits < 10_000 { format!("{bits}") } else { format!("{bits:#010x}") }
}

fn runs<T: Copy + PartialEq>(values: &[T], spell: impl Fn(T) -> String) -> Vec<String> {
    let runs = values.chunk_by(T::eq).flat_map(|run| match run.len() {
        count @ ..SHORTEST_RUN => vec![spell(run[0]); count],
        count => vec![format!("{}*{count}", spell(run[0]))],
    });
    runs.collect()
}

fn wrap(text: &mut String, mut line: String, words: &[String]) {
    for word in words {
        if line.len() + " ".len() + word.len() + " \\".len() > COLUMNS {
            text.extend([&line, " \\\n"]);
            line = ";  ".to_owned();
        }
        line.extend([" ", word]);
    }
    text.extend([&line, "\n"]);
}
