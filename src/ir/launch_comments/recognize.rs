//! Tells launch comments from prose and FileCheck lines that start with the same words.
//!
//! The canonical `ARG 0:` always counts. Any other spelling counts if what follows it could be nothing else.

use super::{LaunchError, at, values};
use regex::Regex;
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keyword {
    Launch,
    Argument(u32),
    Buffer(u32),
}

pub(super) struct Directive {
    pub line: usize,
    pub keyword: Keyword,
    /// What follows the colon, with its continuation lines and without remarks.
    pub text: String,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){pattern}")).expect("the pattern is valid")
}

static LAUNCH: LazyLock<Regex> = LazyLock::new(|| regex(r"^(launch)(?:\s*(:)|\s|$)\s*(.*)"));
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| regex(r"^(arg|buffer)(\s*[0-9]+|\s+[^\s:]+|)(?:\s*(:)|\s)\s*(.*)"));
static KNOWN_SETTING: LazyLock<Regex> = LazyLock::new(|| regex(r"^(groups|size|lds|kernel)\s*="));
static ANY_SETTING: LazyLock<Regex> = LazyLock::new(|| regex(r"^[a-z]+\s*="));
static NEARLY_A_SETTING: LazyLock<Regex> = LazyLock::new(|| regex(r"^($|[0-9=]|(groups|size|lds|kernel)\b)"));
static MEMORY: LazyLock<Regex> = LazyLock::new(|| regex(r"^(buffer|local)\s+[0-9]"));
static SIZE_AND_FILL: LazyLock<Regex> = LazyLock::new(|| regex(r"^[0-9][0-9a-fx]*\s*(=|$)"));
static CHECK_PREFIXES: LazyLock<Regex> = LazyLock::new(|| regex(r"-check-prefix(?:es)?[= ]\s*([^\s|]+)"));

pub(super) fn directives(text: &str) -> Result<Vec<Directive>, LaunchError> {
    let text = text.trim_start_matches('\u{feff}');
    let check_prefixes: rustc_hash::FxHashSet<&str> = CHECK_PREFIXES
        .captures_iter(text)
        .filter_map(|found| found.get(1))
        .flat_map(|list| list.as_str().split(','))
        .collect();
    let mut directives = Vec::new();
    let mut lines = (1..).zip(text.lines().map(comment));
    while let Some((line, first)) = lines.next() {
        let Some(first) = first else { continue };
        if first.split_once(':').is_some_and(|(prefix, _)| check_prefixes.contains(prefix)) {
            continue;
        }
        let Some((keyword, mut rest)) = recognize(first).map_err(at(line))? else { continue };
        let mut text = String::new();
        while let Some(continued) = rest.strip_suffix('\\') {
            text.extend([continued, " "]);
            let next = lines.next().and_then(|(_, comment)| comment);
            rest = next.ok_or_else(|| at(line)("a comment must follow a line that ends in a backslash".into()))?;
        }
        text.push_str(rest);
        directives.push(Directive { line, keyword, text });
    }
    Ok(directives)
}

/// The text of a line that is a comment, without a remark.
fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let text = line.strip_prefix(';').or(line.strip_prefix("//"))?.trim_start_matches([';', '/']);
    Some(text.split_once("<-").map_or(text, |(text, _)| text).trim())
}

fn recognize(comment: &str) -> Result<Option<(Keyword, &str)>, String> {
    if let Some(found) = LAUNCH.captures(comment) {
        let (has_colon, rest) = (found.get(2).is_some(), found.get(3).map_or("", |rest| rest.as_str()));
        let is_meant = KNOWN_SETTING.is_match(rest)
            || has_colon && (ANY_SETTING.is_match(rest) || &found[1] == "LAUNCH" && NEARLY_A_SETTING.is_match(rest));
        return Ok(is_meant.then_some((Keyword::Launch, rest)));
    }
    let Some(found) = NUMBERED.captures(comment) else { return Ok(None) };
    let (word, number) = (&found[1], found[2].trim());
    let (has_colon, rest) = (found.get(3).is_some(), found.get(4).map_or("", |rest| rest.as_str()));
    let is_argument = word.eq_ignore_ascii_case("arg");
    let is_numbered = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
    let is_canonical = is_numbered && matches!(word, "ARG" | "BUFFER") && found[2].starts_with(char::is_whitespace);
    let has_content = if is_argument {
        !rest.is_empty() && values::parse(rest.trim_end_matches('\\')).is_ok()
    } else {
        SIZE_AND_FILL.is_match(rest)
    };
    let is_meant = is_canonical && (has_colon || has_content)
        || is_numbered && has_colon && has_content
        || is_argument && (is_numbered || has_colon) && MEMORY.is_match(rest);
    if !is_meant {
        return Ok(None);
    }
    let number = number.parse().map_err(|_| format!("expected a number after {word}, as in '{word} 0:'"))?;
    Ok(Some((if is_argument { Keyword::Argument(number) } else { Keyword::Buffer(number) }, rest)))
}
