//! Launch comments to launches.

use super::recognize::{Directive, Keyword, directives};
use super::values::{self, Base, Run, Value, unsigned};
use super::{ArgumentSource, LaunchError, StatedLaunch, at, check};
use crate::ir::{Argument, Buffer, Float, Launch, Pointer, Word};
use regex::Regex;
use std::collections::BTreeMap;
use std::sync::LazyLock;

const DEFAULT_GROUP_LANES: u32 = 64;
/// For all the values of a file together, since a repeat count makes many bytes out of a short line.
const MAX_STATED_BYTES: u64 = Launch::MAX_BUFFER_BYTES;

static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(\w+)\s*=\s*(@?"[^"]*"|[^\s,]+(?:\s*[,xX]\s*[0-9][^\s,]*)*)[\s,]*"#).expect("the pattern is valid")
});

/// The launches that the text of a `.ll`, `.s` or source file states, in order.
pub fn parse(text: &str) -> Result<Vec<StatedLaunch>, LaunchError> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut budget = MAX_STATED_BYTES;
    for directive in directives(text)? {
        if blocks.last().is_none_or(|block| directive.keyword == Keyword::Launch && block.has_settings) {
            blocks.push(Block::new(directive.line));
        }
        let last = blocks.len() - 1;
        blocks[last].add(&directive, &mut budget).map_err(at(directive.line))?;
    }
    blocks.into_iter().map(Block::resolve).collect()
}

/// What an `ARG` or `BUFFER` line says.
struct Entry {
    line: usize,
    shape: Shape,
    values: Vec<Run>,
}

#[derive(Clone, Copy)]
enum Shape {
    Buffer(u32),
    Local(u32),
    Values,
}

/// The lines of one launch.
struct Block {
    stated: StatedLaunch,
    has_settings: bool,
    arguments: BTreeMap<u32, Entry>,
    buffers: BTreeMap<u32, Entry>,
}

impl Block {
    fn new(line: usize) -> Block {
        let size = [DEFAULT_GROUP_LANES, 1, 1];
        let launch = Launch { groups: [1; 3], size, arguments: Vec::new(), buffers: Vec::new(), dynamic_lds: 0 };
        let stated = StatedLaunch { kernel: None, launch, line, sources: Vec::new() };
        Block { stated, has_settings: false, arguments: BTreeMap::new(), buffers: BTreeMap::new() }
    }

    fn add(&mut self, directive: &Directive, budget: &mut u64) -> Result<(), String> {
        let text = directive.text.trim();
        let (entries, word, number, (shape, values)) = match directive.keyword {
            Keyword::Launch => return self.settings(text, directive.line),
            Keyword::Argument(index) => (&mut self.arguments, "ARG", index, argument(text)?),
            Keyword::Buffer(number) => (&mut self.buffers, "BUFFER", number, buffer(text)?),
        };
        for run in &values {
            *budget = budget
                .checked_sub(run.value.size(Float::Single) * u64::from(run.count))
                .ok_or_else(|| format!("the file's launches spell out over {} MiB", MAX_STATED_BYTES >> 20))?;
        }
        match entries.insert(number, Entry { line: directive.line, shape, values }) {
            Some(first) => Err(format!("{word} {number} was already given on line {}", first.line)),
            None => Ok(()),
        }
    }

    fn settings(&mut self, mut text: &str, line: usize) -> Result<(), String> {
        (self.has_settings, self.stated.line) = (true, line);
        let mut seen = Vec::new();
        while !text.is_empty() {
            let found = SETTING
                .captures(text)
                .ok_or_else(|| format!("expected a setting such as size=64, not '{text:.40}'"))?;
            let (key, value) = (found[1].to_ascii_lowercase(), &found[2]);
            let launch = &mut self.stated.launch;
            match key.as_str() {
                _ if seen.contains(&key) => return Err(format!("{key} is given twice")),
                "groups" => launch.groups = extent(&key, value)?,
                "size" => launch.size = extent(&key, value)?,
                "lds" => launch.dynamic_lds = byte_count(value)?,
                "kernel" => self.stated.kernel = Some(value.trim_start_matches('@').trim_matches('"').to_owned()),
                _ => return Err(format!("unknown setting '{key:.40}': the settings are groups, size, lds and kernel")),
            }
            seen.push(key);
            text = &text[found[0].len()..];
        }
        Ok(())
    }

    fn resolve(self) -> Result<StatedLaunch, LaunchError> {
        let layout = Layout::new(&self)?;
        let mut stated = self.stated.clone();
        for &(_, size, entry) in &layout.buffers {
            let fill = layout.fill(&entry.values).map_err(at(entry.line))?;
            stated.launch.buffers.push(Buffer { size, fill });
        }
        for (expected, (&index, entry)) in (0..).zip(&self.arguments) {
            if index != expected {
                return Err(at(entry.line)(format!("ARG {expected} is missing")));
            }
            let argument = match (entry.shape, &entry.values[..]) {
                (Shape::Buffer(_), _) => layout.pointer(Base::Argument(index), 0).map(Argument::Pointer),
                (Shape::Local(size), _) => Ok(Argument::Local(size)),
                (Shape::Values, &[Run { value: Value::Pointer(base, offset), count: 1 }]) => {
                    layout.pointer(base, offset).map(Argument::Pointer)
                }
                (Shape::Values, runs) => values::argument_bytes(runs, Float::Single).map(Argument::Bytes),
            };
            stated.launch.arguments.push(argument.map_err(at(entry.line))?);
            let values = if matches!(entry.shape, Shape::Values) { entry.values.clone() } else { Vec::new() };
            stated.sources.push(ArgumentSource { line: entry.line, values });
        }
        check::limits(&stated.launch).map_err(at(stated.line))?;
        Ok(stated)
    }
}

/// The buffers of a launch in order, each with its size.
struct Layout<'a> {
    buffers: Vec<(Base, u32, &'a Entry)>,
}

impl<'a> Layout<'a> {
    /// A `BUFFER` gets the index that it asks for, if there are that many. The arguments' buffers fill the gaps.
    fn new(block: &'a Block) -> Result<Layout<'a>, LaunchError> {
        let sized = |base, entry: &'a Entry| match entry.shape {
            Shape::Buffer(size) => Some((base, size, entry)),
            _ => None,
        };
        let mut inline = block.arguments.iter().filter_map(|(&index, entry)| sized(Base::Argument(index), entry));
        let mut buffers = Vec::new();
        for (&number, entry) in &block.buffers {
            buffers.extend(inline.by_ref().take((number as usize).saturating_sub(buffers.len())));
            buffers.extend(sized(Base::Buffer(number), entry));
        }
        buffers.extend(inline);
        if buffers.len() > Launch::MAX_BUFFERS {
            return Err(at(block.stated.line)(format!("a launch may have at most {} buffers", Launch::MAX_BUFFERS)));
        }
        Ok(Layout { buffers })
    }

    fn pointer(&self, base: Base, offset: u32) -> Result<Pointer, String> {
        let found = self.buffers.iter().position(|buffer| buffer.0 == base);
        let index = found.ok_or_else(|| format!("{base} names no buffer of this launch"))?;
        let size = self.buffers[index].1;
        if offset > size {
            return Err(format!("{base}+{offset} is past the end of a buffer of {size} bytes"));
        }
        Ok(Pointer { buffer: index as u32, offset })
    }

    fn fill(&self, runs: &[Run]) -> Result<Vec<Word>, String> {
        let (mut words, mut bytes) = (Vec::new(), Vec::new());
        for run in runs {
            if let Value::Pointer(base, offset) = run.value {
                drain_words(&mut bytes, &mut words)?;
                words.extend(std::iter::repeat_n(Word::Pointer(self.pointer(base, offset)?), run.count as usize));
            } else {
                run.encode(Float::Single, &mut bytes)?;
            }
        }
        // A fill repeats anyway, so narrow values may be repeated up to a whole word.
        while words.is_empty() && bytes.len() % 4 != 0 {
            bytes.extend_from_within(..);
        }
        drain_words(&mut bytes, &mut words)?;
        Ok(words)
    }
}

fn drain_words(bytes: &mut Vec<u8>, words: &mut Vec<Word>) -> Result<(), String> {
    let (whole, []) = bytes.as_chunks() else {
        return Err("the values around a pointer must make whole 32-bit words".into());
    };
    words.extend(whole.iter().map(|&word| Word::Bits(u32::from_le_bytes(word))));
    bytes.clear();
    Ok(())
}

fn argument(text: &str) -> Result<(Shape, Vec<Run>), String> {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    match word.to_ascii_lowercase().as_str() {
        "" => Err("expected a value, 'buffer SIZE' or 'local SIZE'".into()),
        "buffer" => buffer(rest),
        "local" => Ok((Shape::Local(byte_count(rest)?), Vec::new())),
        _ => Ok((Shape::Values, values::parse(text)?)),
    }
}

fn buffer(text: &str) -> Result<(Shape, Vec<Run>), String> {
    let (size, fill) = match text.split_once('=') {
        Some((_, fill)) if fill.trim().is_empty() => return Err("expected the buffer's words after '='".into()),
        Some((size, fill)) => (size, values::parse(fill)?),
        None => (text, Vec::new()),
    };
    Ok((Shape::Buffer(byte_count(size)?), fill))
}

fn byte_count(text: &str) -> Result<u32, String> {
    unsigned(text.trim()).ok_or_else(|| format!("expected a size in bytes, under 4 GiB, not '{:.40}'", text.trim()))
}

fn extent(key: &str, text: &str) -> Result<[u32; 3], String> {
    let is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    let separators: &[char] = if is_hexadecimal || text.contains(',') { &[','] } else { &['x', 'X'] };
    let sides: Option<Vec<u32>> = text.split(separators).map(|side| unsigned(side.trim()).filter(|&n| n > 0)).collect();
    match sides {
        Some(sides) if sides.len() <= 3 => Ok([0, 1, 2].map(|axis| sides.get(axis).copied().unwrap_or(1))),
        _ => Err(format!("{key} takes one to three positive numbers, as in {key}=4,2, not '{text:.40}'")),
    }
}
