//! Edits that keep a kernel well formed. They may change its meaning; the reference says whether it stays defined.

mod blocks;
mod buffers;
mod calls;
mod kin;
mod operands;
mod retype;
mod symbols;
mod values;

pub use buffers::{UNWRITTEN, bytes_of, fill_of};
pub use kin::binary_operations;
pub use retype::convert_constant;
pub use values::Cursor;

/// Keeps the marked items, and returns the new index of each that was kept.
fn retain_marked<T>(items: &mut Vec<T>, marks: &[bool]) -> Vec<u32> {
    let mut is_marked = marks.iter();
    items.retain(|_| is_marked.next() == Some(&true));
    marks.iter().scan(0, |kept, &mark| Some(std::mem::replace(kept, *kept + u32::from(mark)))).collect()
}
