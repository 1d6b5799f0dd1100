//! Edits of the launch alone: fewer lanes, smaller buffers, and zeros for the values that do not matter.

use super::passes::halves;
use crate::ir::{Argument, Launch, Word};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InputEdit {
    /// Also moves every buffer's contents down by this many words, in the hope that lane 0 gets another lane's.
    Grid {
        groups: [u32; 3],
        size: [u32; 3],
        shift: usize,
    },
    Resize {
        buffer: usize,
        size: u32,
    },
    /// Repeats a part of the fill.
    Repeat {
        buffer: usize,
        start: usize,
        length: usize,
    },
    Zero {
        buffer: usize,
        words: Vec<usize>,
    },
    Scalar {
        argument: usize,
        value: u8,
    },
}

impl InputEdit {
    pub fn apply(&self, launch: &mut Launch) -> Option<()> {
        match *self {
            InputEdit::Grid { groups, size, shift } => {
                (launch.groups, launch.size) = (groups, size);
                for fill in launch.buffers.iter_mut().map(|buffer| &mut buffer.fill).filter(|fill| !fill.is_empty()) {
                    let words = shift % fill.len();
                    fill.rotate_left(words);
                }
            }
            InputEdit::Resize { buffer, size } => {
                let buffer = &mut launch.buffers[buffer];
                buffer.size = size;
                buffer.fill.truncate(size as usize / 4);
                let stored = launch.buffers.iter().flat_map(|buffer| &buffer.fill);
                let stored =
                    stored.filter_map(|word| if let Word::Pointer(pointer) = word { Some(pointer) } else { None });
                let passed =
                    launch.arguments.iter().filter_map(|it| if let Argument::Pointer(p) = it { Some(p) } else { None });
                stored
                    .chain(passed)
                    .all(|pointer| pointer.offset <= launch.buffers[pointer.buffer as usize].size)
                    .then_some(())?;
            }
            InputEdit::Repeat { buffer, start, length } => {
                let fill = &mut launch.buffers[buffer].fill;
                *fill = fill.get(start..start + length)?.to_vec();
            }
            InputEdit::Zero { buffer, ref words } => {
                words.iter().for_each(|&word| launch.buffers[buffer].fill[word] = Word::Bits(0));
            }
            InputEdit::Scalar { argument, value } => launch.arguments[argument] = Argument::Bytes(vec![value]),
        }
        Some(())
    }
}

/// `lane` is the one that fails, by its index in the launch.
pub fn grids(launch: &Launch, lane: u32) -> Vec<InputEdit> {
    let one = [1; 3];
    let needed = lane % launch.group_lanes() as u32 + 1;
    let mut sizes = vec![1, 2, 4, 8, needed, 32, 64, 128];
    sizes.sort_unstable();
    sizes.retain(|&size| size < launch.size[0] || size == launch.size[0] && launch.size[1..] != [1, 1]);
    let shifted = [1, 2, 4].map(|words| InputEdit::Grid { groups: one, size: one, shift: lane as usize * words });
    let smaller = sizes.iter().map(|&size| (one, [size, 1, 1])).chain([(one, launch.size)]);
    let smaller = smaller.chain(sizes.iter().map(|&size| (launch.groups, [size, 1, 1])));
    shifted.into_iter().chain(smaller.map(|(groups, size)| InputEdit::Grid { groups, size, shift: 0 })).collect()
}

pub fn contents(launch: &Launch) -> Vec<InputEdit> {
    // A wave's worth of single words; beyond that the kernel needs most of its input.
    const MOST_PARTS: usize = 64;
    let mut edits = Vec::new();
    for (buffer, contents) in launch.buffers.iter().enumerate() {
        let powers = || (0..32).map(|shift| 1usize << shift);
        let sizes = powers().skip(2).take_while(|&size| size < contents.size as usize);
        edits.extend(sizes.map(|size| InputEdit::Resize { buffer, size: size as u32 }));
        let lengths = std::iter::once(0).chain(powers()).take_while(|&length| length < contents.fill.len());
        edits.extend(lengths.map(|length| InputEdit::Repeat { buffer, start: 0, length }));
        let is_set = |&word: &usize| matches!(contents.fill[word], Word::Bits(1..));
        let set: Vec<usize> = (0..contents.fill.len()).filter(is_set).collect();
        if let Some((&start, &last)) = set.first().zip(set.last()) {
            edits.push(InputEdit::Repeat { buffer, start, length: last + 1 - start });
        }
        edits.extend(halves(&set).take(MOST_PARTS).map(|words| InputEdit::Zero { buffer, words }));
    }
    for (argument, _) in launch.arguments.iter().enumerate().filter(|(_, it)| matches!(it, Argument::Bytes(_))) {
        edits.extend([0, 1].map(|value| InputEdit::Scalar { argument, value }));
    }
    edits
}
