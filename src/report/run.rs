//! What `run` says: the memory that a launch changed, and its sleeps and clock reads.

use crate::amdgpu::emulate::Run;
use crate::behaviour::Memory;
use std::fmt::Write;

const WORDS_A_LINE: usize = 8;
/// Of one buffer or variable, and of the waves' events.
const MOST_LINES: usize = 64;

pub fn text(initial: &Memory, run: &Run) -> String {
    let mut text = String::new();
    for (index, (before, after)) in initial.buffers.iter().zip(&run.behaviour.memory.buffers).enumerate() {
        text += &changes(&format!("buffer {index}"), Some(before), after);
    }
    for (name, bytes) in &run.behaviour.variables {
        text += &changes(&format!("@{name}"), None, bytes);
    }
    for (wave, events) in
        run.behaviour.waves.iter().enumerate().filter(|(_, events)| !events.is_empty()).take(MOST_LINES)
    {
        let _ =
            writeln!(text, "wave {wave}: {}", events.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "));
    }
    text
}

fn changes(name: &str, before: Option<&[u8]>, after: &[u8]) -> String {
    let lines = (0..).step_by(4 * WORDS_A_LINE).zip(after.chunks(4 * WORDS_A_LINE));
    let mut changed =
        lines.filter(|&(offset, line)| before.is_none_or(|before| before[offset..][..line.len()] != *line));
    let mut text = String::new();
    for (offset, line) in changed.by_ref().take(MOST_LINES) {
        let word = |bytes: &[u8]| bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect::<String>();
        let _ = writeln!(text, "  {offset:#06x}  {}", line.chunks(4).map(word).collect::<Vec<_>>().join(" "));
    }
    match changed.count() {
        _ if text.is_empty() => format!("{name}: unchanged\n"),
        0 => format!("{name}:\n{text}"),
        more => format!("{name}:\n{text}  and {more} more changed lines; --json has all\n"),
    }
}
