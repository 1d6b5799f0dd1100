//! Prepares a user's text for LLVM's parser, and finds its lines in LLVM's messages.

use super::api::{Api, Module, RETURN_STATUS};
use super::types::MAX_DEPTH;
use crate::compile::retarget;
use crate::ir::print::{Name, TRIPLE};
use regex::Regex;
use std::fmt::Write;
use std::sync::LazyLock;

/// The parser needs it for the alignments that a file leaves out. This is the oldest one, which all versions read.
const DATA_LAYOUT: &str = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-i64:64-v16:16-v24:32-\
    v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7";
const HEADER_LINES: usize = 2;

/// LLVM's parser recurses on brackets. Twice the limit on types leaves room for functions and expressions.
const MAX_BRACKET_DEPTH: u32 = 2 * MAX_DEPTH;
/// LLVM's parser spells out the elements of a `splat`.
const MAX_VECTOR_LENGTH: u64 = 1 << 16;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static USER_TRIPLE: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?m)^[ \t]*target\s+triple\s*=\s*"([^"\n]*)""#));
static NESTING: LazyLock<Regex> = LazyLock::new(|| regex(r#";.*|/\*(?s:.*?)\*/|"[^"]*"|<\s*([0-9]+)|[<(\[{}\])>]"#));

/// A message, and the line that it is about.
pub struct Fault {
    pub line: Option<usize>,
    pub message: String,
}

pub struct Source {
    /// The user's lines, without their choice of target.
    pub text: String,
    pub notes: Vec<String>,
}

impl Source {
    pub fn new(bytes: &[u8]) -> Result<Source, Fault> {
        let text = decode(bytes);
        check_nesting(&text)?;
        let mut notes = Vec::new();
        if let Some(found) = USER_TRIPLE.captures(&text) {
            let (triple, parts) = (&found[1], found[1].split('-').collect::<Vec<_>>());
            if !(matches!(parts[0], "" | "unknown" | "amdgcn") || parts[0].starts_with("amdgpu")) {
                let line = Some(line_at(&text, found.get_match().start()));
                return Err(Fault { line, message: format!("the module is for {triple}, not for AMDGPU") });
            }
            if parts.get(2).is_some_and(|system| !matches!(*system, "" | "unknown" | "amdhsa")) {
                notes.push(format!("the triple {triple} is replaced by {TRIPLE}"));
            }
        }
        if retarget::has_target_attributes(text.as_bytes()) {
            notes.push("its target-cpu and target-features attributes are ignored".to_owned());
        }
        Ok(Source { text: decode(&retarget::without_target(text.as_bytes())), notes })
    }

    pub fn parse<'a>(&self, api: &'a Api<'a>) -> Result<Module<'a>, Fault> {
        let header = format!("target triple = \"{TRIPLE}\"\ntarget datalayout = \"{DATA_LAYOUT}\"\n");
        Module::parse(api, (header + &self.text).as_bytes()).map_err(|message| parser_fault(&message))
    }

    /// Where the verifier's message is about. LLVM keeps no lines, so this looks for the instruction that it quotes.
    pub fn verifier_fault(&self, module: &Module, message: &str) -> Fault {
        let api = module.api;
        let mut bodies = module.functions().filter(|&function| api.is_declaration(function) == 0);
        let broken = bodies.find(|&function| api.function_is_broken(function, RETURN_STATUS) != 0);
        let quoted = message.lines().nth(1).unwrap_or_default().trim();
        let mut lines = (1..).zip(self.text.lines().map(str::trim));
        let line = if let Some(function) = broken {
            let name = format!("{}(", Name::new(&api.name(function)));
            lines.find(|(_, text)| text.starts_with("define") && text.contains(&name)).map(|(head, _)| {
                let body = lines.take_while(|(_, text)| !text.starts_with('}'));
                let instruction = message.lines().find(|line| line.starts_with("  ")).unwrap_or_default().trim();
                most_alike(body, instruction).unwrap_or(head)
            })
        } else {
            let name = quoted.split(' ').find(|word| word.starts_with('@'));
            name.and_then(|name| lines.find(|(_, text)| !text.starts_with(';') && text.contains(name))).map(|it| it.0)
        };
        Fault { line, ..verifier_fault(message) }
    }
}

/// The verifier's first complaint and what it quotes, on one line.
pub fn verifier_fault(message: &str) -> Fault {
    let mut lines = message.lines().map(str::trim);
    let complaint = lines.next().unwrap_or_default();
    let quoted = lines.next().map_or(String::new(), |quoted| format!(" ({quoted:.120})"));
    Fault { line: None, message: format!("{complaint}{quoted}") }
}

/// Takes apart `NAME:LINE:COLUMN: error: MESSAGE`, where bitcode has no line and column.
pub fn parser_fault(message: &str) -> Fault {
    let first = message.lines().find(|line| line.contains(": error: ")).unwrap_or(message.trim());
    let (place, message) = first.split_once(": error: ").unwrap_or(("", first));
    let line = place.split(':').nth(1).and_then(|line| line.parse::<usize>().ok()?.checked_sub(HEADER_LINES));
    Fault { line, message: message.to_owned() }
}

/// The line that shares the longest start with an instruction, if they share its first word.
fn most_alike<'a>(lines: impl Iterator<Item = (usize, &'a str)>, instruction: &str) -> Option<usize> {
    let shared = |text: &str| text.split_whitespace().zip(instruction.split(' ')).take_while(|(a, b)| a == b).count();
    let likeness = lines.map(|(number, text)| (shared(text), std::cmp::Reverse(number)));
    likeness.max().filter(|&(words, _)| words > 0).map(|(_, number)| number.0)
}

/// A byte that is not UTF-8 can only be in a comment or string, where its escape means the same.
fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            write!(text, "\\{byte:02X}").expect("writing to a string cannot fail");
        }
    }
    text
}

fn check_nesting(text: &str) -> Result<(), Fault> {
    let mut depth = 0u32;
    for found in NESTING.find_iter(text) {
        let fault = |message| Err(Fault { line: Some(line_at(text, found.start())), message });
        match found.as_str().as_bytes()[0] {
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' | b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => continue,
        }
        if depth > MAX_BRACKET_DEPTH {
            return fault(format!("brackets are nested over {MAX_BRACKET_DEPTH} deep"));
        }
        if found.as_str()[1..].trim().parse::<u64>().is_ok_and(|length| length > MAX_VECTOR_LENGTH) {
            return fault(format!("a vector has over {MAX_VECTOR_LENGTH} elements"));
        }
    }
    Ok(())
}

fn line_at(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}
