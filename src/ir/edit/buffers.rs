//! New inputs and outputs of a kernel.

use crate::ir::{Access, Argument, Buffer, Case, Launch, Operand, Pointer, Space, Type, ValueId, Word};

/// The fill of an output, which shows a dropped store.
pub const UNWRITTEN: Word = Word::Bits(0xdead_beef);

impl Access {
    /// For an element of a buffer.
    pub fn natural(ty: &Type) -> Access {
        Access::plain(ty.alignment().min(16) as u32)
    }
}

/// A value's bytes in memory, padded to its array stride. `None` unless its elements start at whole bytes.
pub fn bytes_of(ty: &Type, elements: &[u128]) -> Option<Vec<u8>> {
    let scalar = ty.scalar().filter(|scalar| scalar.bits() % 8 == 0 || elements.len() == 1)?;
    let size = scalar.bits().div_ceil(8) as usize;
    let mut bytes: Vec<u8> = elements.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect();
    bytes.resize(ty.alloc_size() as usize, 0);
    Some(bytes)
}

/// The fill that repeats these bytes.
pub fn fill_of(bytes: &[u8]) -> Vec<Word> {
    let whole_words = bytes.repeat(4 >> bytes.len().trailing_zeros().min(2));
    whole_words.as_chunks().0.iter().map(|&word| Word::Bits(u32::from_le_bytes(word))).collect()
}

impl Case {
    /// Adds a pointer argument, and to each launch a buffer of the bytes and the fill that `contents` gives it.
    /// `follow` is as for `add_argument`.
    pub fn add_buffer(
        &mut self,
        follow: &mut ValueId,
        mut contents: impl FnMut(&Launch) -> (u64, Vec<Word>),
    ) -> Operand {
        self.add_argument(Type::pointer(Space::Global), follow, |launch| {
            let (size, fill) = contents(launch);
            let size = size.min(Launch::MAX_BUFFER_BYTES).next_multiple_of(4) as u32;
            launch.buffers.push(Buffer { size, fill });
            Argument::Pointer(Pointer { buffer: launch.buffers.len() as u32 - 1, offset: 0 })
        })
    }
}
