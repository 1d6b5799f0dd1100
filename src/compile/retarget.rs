//! Takes a module's own choice of target away, so that the configuration wins.
//!
//! This works on the text, since printing a parsed module would change more than that, and could
//! give an older LLVM something that it cannot read. Every line keeps its number.

use regex::bytes::Regex;
use std::sync::LazyLock;

/// Comments and strings are matched too, so that nothing inside them is taken for code.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?s-u);[^\n]*|/\*.*?\*/|\btarget\s+(?:triple|datalayout)\s*=\s*"[^"]*"|"target-(?:cpu|features)"\s*=|"[^"]*""#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn is_bitcode(module: &[u8]) -> bool {
    module.starts_with(b"BC\xC0\xDE") || module.starts_with(&0x0B17_C0DE_u32.to_le_bytes())
}

/// Drops the triple, the data layout and a byte order mark, and disarms `target-cpu` and `target-features`.
pub fn without_target(text: &[u8]) -> Vec<u8> {
    let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
    let mut result = Vec::with_capacity(text.len());
    let mut copied = 0;
    for token in TOKEN.find_iter(text) {
        let bytes = token.as_bytes();
        if bytes.starts_with(b"target") {
            result.extend(&text[copied..token.start()]);
            result.extend(bytes.iter().filter(|&&byte| byte == b'\n'));
            copied = token.end();
        } else if is_target_attribute(bytes) {
            // Removing it could leave an attribute group empty, which does not parse.
            result.extend(&text[copied..token.start()]);
            result.extend(b"\"ignored-");
            copied = token.start() + 1;
        }
    }
    result.extend(&text[copied..]);
    result
}

pub fn has_target_attributes(text: &[u8]) -> bool {
    TOKEN.find_iter(text).any(|token| is_target_attribute(token.as_bytes()))
}

fn is_target_attribute(token: &[u8]) -> bool {
    token.starts_with(b"\"") && token.ends_with(b"=")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_target_changes() {
        let kept =
            "; target triple = \"x\n@s = constant [9 x i8] c\"target-cpu\"\n@\"target triple = \" = global i8 0\n";
        let before = format!(
            "\u{FEFF}target\ttriple =\r\n\"x86_64\"\r\ntarget datalayout=\"e\" ; why\n{kept}\
             attributes #0 = {{ \"a;b\" \"target-cpu\"=\"tahiti\" \"target-features\" = \"+x\" }}"
        );
        let after = format!(
            "\n\r\n ; why\n{kept}\
             attributes #0 = {{ \"a;b\" \"ignored-target-cpu\"=\"tahiti\" \"ignored-target-features\" = \"+x\" }}"
        );
        assert_eq!(String::from_utf8(without_target(before.as_bytes())).unwrap(), after);
        assert_eq!(without_target(after.as_bytes()), after.as_bytes());
        assert!(has_target_attributes(before.as_bytes()) && !has_target_attributes(after.as_bytes()));
    }
}
