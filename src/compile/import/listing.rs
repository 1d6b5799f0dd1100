//! LLVM's own print of a module, as the source of what the C API has no getter for in some version.
//!
//! The print is canonical, with one instruction a line. It is made once, since printing a single instruction takes
//! time linear in the module.

use super::api::{Module, Value};
use crate::ir::Flags;
use regex::Regex;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

pub struct Listing<'a> {
    functions: FxHashMap<Value, FunctionText<'a>>,
    /// The inside of each tuple of metadata, by its name such as `!0`.
    nodes: FxHashMap<&'a str, &'a str>,
}

pub struct FunctionText<'a> {
    /// The attributes that are not strings, with spaces between.
    pub keywords: &'a str,
    /// The `define` line.
    pub head: &'a str,
    /// One for each instruction.
    pub lines: Vec<Line<'a>>,
}

impl<'a> Listing<'a> {
    pub fn new(module: &Module, print: &'a str) -> Listing<'a> {
        let (mut functions, mut nodes) = (Vec::<FunctionText>::new(), FxHashMap::default());
        let (mut previous, mut start) = ("", 0);
        for line in print.split('\n') {
            if line.starts_with("define ") {
                let keywords = previous.strip_prefix("; Function Attrs: ").unwrap_or_default();
                functions.push(FunctionText { keywords, head: line, lines: Vec::new() });
            } else if let Some(function) = functions.last_mut()
                && let Some(text) = line.strip_prefix("  ").filter(|text| !text.starts_with([' ', ']']))
            {
                // A switch goes on to its closing bracket.
                let rest = &print[start + 2..];
                let cases = if text.starts_with("switch ") { rest.split("\n  ]").next() } else { None };
                function.lines.push(Line(cases.unwrap_or(text)));
            } else if let Some((name, node)) = line.split_once(" = ").filter(|_| line.starts_with('!')) {
                let tuple = node.trim_start_matches("distinct ").strip_prefix("!{");
                nodes.extend(tuple.map(|tuple| (name, tuple.trim_end_matches('}'))));
            }
            (previous, start) = (line, start + line.len() + 1);
        }
        let bodies = module.functions().filter(|&function| module.api.is_declaration(function) == 0);
        Listing { functions: bodies.zip(functions).collect(), nodes }
    }

    pub fn function(&self, function: Value) -> Option<&FunctionText<'a>> {
        self.functions.get(&function)
    }

    /// The values in a tuple of scalar constants, without their types.
    pub fn constants(&self, node: &str) -> impl Iterator<Item = &'a str> {
        let members = self.nodes.get(node).copied().unwrap_or_default().split(", ");
        members.filter_map(|member| Some(member.split_once(' ')?.1))
    }

    /// The number that a module flag has.
    pub fn module_flag(&self, name: &str) -> Option<u128> {
        let key = format!("!\"{name}\", i32 ");
        self.nodes.values().find_map(|node| integer(node.split_once(&key)?.1))
    }
}

/// The text of one instruction.
#[derive(Clone, Copy)]
pub struct Line<'a>(pub &'a str);

impl<'a> Line<'a> {
    fn after_name(self) -> &'a str {
        let after_name = match self.0.strip_prefix('%') {
            Some(named) if named.starts_with('"') => named[1..].split_once("\" = "),
            Some(named) => named.split_once(" = "),
            None => None,
        };
        after_name.map_or(self.0, |(_, rest)| rest)
    }

    /// The words from the opcode on.
    fn words(self) -> impl Iterator<Item = &'a str> {
        self.after_name().split(' ').skip_while(|word| matches!(*word, "tail" | "musttail" | "notail"))
    }

    pub fn is_tail_call(self) -> bool {
        self.after_name().starts_with("tail ")
    }

    pub fn opcode(self) -> &'a str {
        self.words().next().unwrap_or_default()
    }

    /// The flags after the opcode.
    pub fn flags(self) -> Flags {
        self.words().skip(1).map_while(flag).collect()
    }

    /// The first word after the flags: a predicate, or the operation of an `atomicrmw`.
    pub fn keyword(self) -> &'a str {
        self.words().skip(1).find(|word| flag(word).is_none()).unwrap_or_default()
    }

    pub fn is_weak(self) -> bool {
        self.words().nth(1) == Some("weak")
    }

    pub fn is_atomic(self) -> bool {
        !matches!(self.opcode(), "load" | "store") || self.words().nth(1) == Some("atomic")
    }

    /// An atomic instruction's scope, which is empty for the system's.
    pub fn scope(self) -> &'a str {
        self.0.split_once(" syncscope(\"").and_then(|(_, rest)| rest.split('"').next()).unwrap_or_default()
    }

    /// An atomic instruction's orderings, from the last one backwards.
    pub fn orderings(self) -> impl Iterator<Item = &'a str> {
        let mut parts = self.0.rsplit(", ").skip_while(|part| part.starts_with('!') || part.starts_with("align "));
        parts.next().unwrap_or_default().rsplit(' ')
    }

    /// The kind and node of each metadata attachment.
    pub fn attachments(self) -> Vec<(&'a str, &'a str)> {
        let mut attachments: Vec<_> =
            self.0.rsplit(", ").map_while(|part| part.strip_prefix('!')?.split_once(' ')).collect();
        attachments.reverse();
        attachments
    }

    /// The values of a switch's cases.
    pub fn cases(self) -> impl Iterator<Item = Option<u128>> {
        self.0.lines().skip(1).map(|case| integer(case.trim_start().split([' ', ',']).nth(1)?))
    }

    /// The text and the constraints of a call of inline assembly.
    pub fn assembly(self) -> Option<(&'a str, &'a str)> {
        static ASSEMBLY: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#" asm [a-z ]*"([^"]*)", "([^"]*)""#).expect("the pattern is valid"));
        let (_, [text, constraints]) = ASSEMBLY.captures(self.0)?.extract();
        Some((text, constraints))
    }
}

fn flag(word: &str) -> Option<Flags> {
    match word {
        "atomic" | "weak" => Some(Flags::empty()),
        "fast" => {
            Some(Flags::REASSOC | Flags::NNAN | Flags::NINF | Flags::NSZ | Flags::ARCP | Flags::CONTRACT | Flags::AFN)
        }
        _ => Flags::all().iter_names().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|(_, flag)| flag),
    }
}

/// The bounds of the `range` attributes in a line, in order and sign-extended.
pub fn ranges(line: &str) -> impl Iterator<Item = (u128, u128)> {
    static RANGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""[^"]*"| range\(i[0-9]+ (-?[0-9]+), (-?[0-9]+)\)"#).expect("the pattern is valid")
    });
    RANGE.captures_iter(line).filter_map(|found| Some((integer(found.get(1)?.as_str())?, integer(&found[2])?)))
}

/// An integer as LLVM prints it, sign-extended.
pub fn integer(text: &str) -> Option<u128> {
    text.parse::<i128>().ok().map(|value| value as u128).or_else(|| text.parse::<bool>().ok().map(u128::from))
}

/// A `float` as LLVM prints it.
pub fn float(text: &str) -> Option<f32> {
    let double = match text.strip_prefix("0x") {
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None => text.parse().ok()?,
    };
    Some(double as f32)
}
