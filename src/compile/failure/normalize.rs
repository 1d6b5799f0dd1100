//! Takes out of LLVM's messages whatever differs between two cases of one bug.

use regex::{Captures, Regex};

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("the pattern is valid"));
        &*PATTERN
    }};
}
pub(super) use pattern;

/// The first group of the first match.
pub fn capture<'a>(pattern: &Regex, text: &'a str) -> Option<&'a str> {
    pattern.captures(text)?.iter().skip(1).flatten().next().map(|group| group.as_str())
}

/// A message without its names, addresses and numbers.
pub fn phrase(message: &str) -> String {
    let variable = pattern!(
        r#"\(in function: .*|\b(?:in|for|of) function:? (?:'[^']*'|[^ ]+)|(^|[ (])(?:'[^']*'|"[^"]*")|[%$@](?:"[^"]*"|[A-Za-z0-9_.$-]+)"#
    );
    let named = variable.replace_all(message, |found: &Captures| match found.get(1) {
        Some(before) => format!("{}_", before.as_str()),
        None if found[0].contains("function") && found[0].contains(' ') => String::new(),
        None => "_".into(),
    });
    let plain = pattern!(r"0x[0-9a-fA-F]+|[0-9]+").replace_all(&named, "N");
    plain.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches(['.', '!', ':', ' ']).to_owned()
}

/// What an instruction of GlobalISel or a node of SelectionDAG does, and on which class of type.
pub struct Operation {
    pub name: String,
    /// Widths, lengths and address spaces are left out: one missing rule usually covers many.
    pub class: Option<&'static str>,
}

impl Operation {
    /// Reads `%0:vgpr_32(s16) = G_TRUNC %9:vgpr_32(s32)`, as machine IR is printed.
    pub fn of_instruction(text: &str) -> Option<Operation> {
        if let Some(name) = capture(pattern!(r"intrinsic\(@(llvm\.[A-Za-z0-9_.]+)"), text) {
            return Some(Operation { name: name.into(), class: None });
        }
        let name = capture(pattern!(r"(?:^|= |: )(?:[a-z-]+ )*([A-Z][A-Za-z0-9_]+)(?: |$)"), text)?;
        let operands = text.split(" :: ").next().unwrap_or_default();
        let ty = capture(pattern!(r"%[^ ,(]+\((<[^>]+>|[a-z]+[0-9]+)\)"), operands);
        // A debug instruction does nothing with its operand, whatever its type.
        Some(Operation { name: without_widths(name), class: ty.filter(|_| !name.starts_with("DBG_")).map(class) })
    }

    /// Reads `t5: i64,ch = ReadSteadyCounter t0` or `intrinsic %llvm.amdgcn.perm`.
    pub fn of_node(text: &str) -> Option<Operation> {
        if let Some(name) = capture(pattern!(r"intrinsic %(llvm\.[A-Za-z0-9_.]+)"), text) {
            return Some(Operation { name: name.into(), class: None });
        }
        let node = pattern!(r"([a-z][a-z0-9]*)[a-z0-9,]* = ([A-Za-z_][A-Za-z0-9_:]*)").captures(text)?;
        Some(Operation { name: node[2].into(), class: (&node[1] != "ch").then(|| class(&node[1])) })
    }
}

impl std::fmt::Display for Operation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.class {
            Some(class) => write!(f, "{} ({class})", self.name),
            None => f.write_str(&self.name),
        }
    }
}

fn class(ty: &str) -> &'static str {
    match ty {
        "s1" | "i1" => "boolean",
        _ if ty.starts_with(['<', 'v']) => "vector",
        _ if ty.starts_with('p') => "pointer",
        _ => "scalar",
    }
}

/// `V_AND_B32_e64` and `V_AND_B16_t16_e32` both become `V_AND`. A generic opcode has no width.
fn without_widths(opcode: &str) -> String {
    if opcode.starts_with("G_") {
        return opcode.into();
    }
    pattern!(r"_(?:[BIUF]|V|e|t|fake|gfx)[0-9]+|X[0-9]+").replace_all(opcode, "").into_owned()
}

/// A C++ function's own name, without its result, namespaces, template arguments and parameters.
pub fn function_name(signature: &str) -> String {
    let mut depth = 0_u32;
    let signature = signature.replace("(anonymous namespace)::", "").replace("{anonymous}::", "");
    let outside_brackets = signature.chars().filter(|&c| {
        let was_outside = depth == 0;
        depth = (depth + u32::from(c == '<')).saturating_sub((c == '>').into());
        was_outside && depth == 0
    });
    let outside: String = outside_brackets.collect();
    let name = outside.split('(').next().unwrap_or_default().split_whitespace().last().unwrap_or_default();
    name.trim_start_matches(['*', '&']).replace("llvm::", "")
}
